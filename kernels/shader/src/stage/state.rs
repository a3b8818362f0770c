//! Reading the state that code is specialised for from the bound descriptors.

use crate::ir::{Resource, ResourceKind, field, region};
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
    for (handle, (&Resource { kind, .. }, record)) in (region::FIRST_DESCRIPTOR..).zip(bound.clone()) {
        let is_huge = record.span().len() >= HUGE_BYTES;
        match kind {
            ResourceKind::Tensor { .. } => {
                state.has_huge_tensors |= record.fields[usize::from(field::HUGE)] != 0;
                if record.fields[usize::from(field::ROLLING)] != 0 {
                    state.rolling_tensors.insert(handle);
                }
            }
            ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => state.has_huge_buffers |= is_huge,
            _ => {}
        }
        state.writes_uniforms |= kind == ResourceKind::UniformBuffer && is_written(record);
    }
    state.may_find_rolling_tensors = bindings.resources.may_hold_rolling_tensors()
        && interface.resources.iter().any(|resource| matches!(resource.kind, ResourceKind::Tensor { .. }));
    state.views = bindings.views.iter().map(|(handle, view)| (*handle, ViewState::of(view))).collect();
    state.samplers = bindings.samplers.iter().copied().collect();
    state
}
