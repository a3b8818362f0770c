//! Reading the state that code is specialised for from the bound descriptors.

use crate::ir::{Resource, ResourceKind};
use crate::library::image::ViewState;
use crate::passes::DescriptorState;
use crate::runtime::{Bindings, HUGE_BYTES, Record};

pub fn descriptor_state(bindings: &Bindings) -> DescriptorState {
    let interface = bindings.interface;
    let resources =
        interface.descriptors.iter().map(|descriptor| &interface.resources[descriptor.resource as usize]);
    let bound = resources.zip(&bindings.records);
    let is_written = |uniforms: &Record| {
        bound.clone().any(|(resource, record)| resource.written && record.span().overlaps(uniforms.span()))
    };

    let mut state = DescriptorState::default();
    for (&Resource { kind, .. }, record) in bound.clone() {
        let is_huge = record.span().len() >= HUGE_BYTES;
        match kind {
            ResourceKind::Tensor { .. } => state.has_huge_tensors |= is_huge,
            ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => state.has_huge_buffers |= is_huge,
            _ => {}
        }
        state.writes_uniforms |= kind == ResourceKind::UniformBuffer && is_written(record);
    }
    state.views = bindings.views.iter().map(|(handle, view)| (*handle, ViewState::of(view))).collect();
    state.samplers = bindings.samplers.iter().copied().collect();
    state
}
