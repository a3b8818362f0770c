//! Checks a dispatch's descriptors at the submit.
//!
//! Those in sets may change until then. Those in application memory may change until the work runs, so of
//! them only that memory is checked.

use std::fmt::Display;

use softtensor_graph::PortInfo;
use softtensor_tensor::TensorRef;

use super::{Dispatch, GRAPH};
use crate::command::state::BoundSet;
use crate::descriptor::layout::{Binding, SetLayout};
use crate::descriptor::{Descriptor, Written};
use crate::object::Header;
use crate::pipeline::{Code, Pipeline, Use};
use crate::prelude::*;
use crate::tensor::Tensor;
use crate::tensor::view::TensorView;

impl Dispatch<'_> {
    /// A descriptor that refers to something destroyed breaks the rule `vuid`.
    pub fn check_descriptors(&self, device: &Device, vuid: &'static str) -> Result {
        let pipeline = self.pipeline;
        self.check_storage(device, vuid)?;
        for (position, used) in pipeline.uses.iter().enumerate() {
            let bound = &self.bindings.sets[used.set as usize];
            let Some(layout) = bound.layout() else { continue };
            let declared = self.bound_binding(layout, used)?;
            let port =
                if let Code::Graph(graph) = &pipeline.code { Some(&graph.ports()[position]) } else { None };
            // A shader need not touch these, so they may hold anything.
            let optional =
                port.is_none() && declared.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND);
            if optional || declared.is_inline() {
                continue;
            }
            for element in used.elements.start..used.elements.end.min(declared.descriptors() as u32) {
                let Some(descriptor) = bound.descriptor(declared.first + element as usize) else { break };
                let place = format_args!(
                    "set {}, binding {}, element {element} of {pipeline}",
                    used.set, used.binding
                );
                let late = descriptor.late_object(device, declared.ty);
                if let Some(dead) = late.as_deref().or_else(|| descriptor.dead_object()) {
                    return Err(invalid!(
                        vuid,
                        [pipeline, dead],
                        "{place} refers to {dead}, which has been {}",
                        dead.fate()
                    ));
                }
                if let Some(port) = port {
                    check_port(
                        pipeline,
                        port,
                        descriptor.get::<TensorView>().and_then(|view| view.elements()),
                    )?;
                }
                if let Some((resource, placement)) = descriptor.resource() {
                    self.check_protection(resource, placement.needs.protected, used.written, place)?;
                }
                self.advise_on(device, &descriptor, declared, place);
            }
        }
        Ok(())
    }

    /// The descriptor buffers and heaps that the pipeline reads must still have their memory.
    fn check_storage(&self, device: &Device, vuid: &'static str) -> Result {
        let (pipeline, bindings) = (self.pipeline, self.bindings);
        if !pipeline.uses_descriptor_buffers && pipeline.heap_mappings.is_none() {
            return Ok(());
        }
        let buffers = pipeline.uses.iter().filter_map(|used| match bindings.sets[used.set as usize] {
            BoundSet::Buffer(address) => Some(("descriptor buffer", address)),
            _ => None,
        });
        let heaps = [
            ("resource heap", bindings.resource_heap.address),
            ("sampler heap", bindings.sampler_heap.address),
        ];
        let addresses = device.addresses.snapshot();
        for (kind, address) in buffers.chain(heaps.into_iter().filter(|_| pipeline.heap_mappings.is_some())) {
            require!(
                !addresses.was_freed(address),
                vuid,
                [pipeline],
                "the {kind} of {pipeline}, at {address:#x}, is in memory that has been freed"
            );
        }
        Ok(())
    }

    /// The binding as the bound set declares it, which must be as the pipeline's layout does.
    fn bound_binding<'s>(
        &self,
        layout: &'s Object<SetLayout>,
        &Use { set, binding, .. }: &Use,
    ) -> Result<&'s Binding> {
        let pipeline = self.pipeline;
        let wanted = pipeline.layout.as_ref().and_then(|layout| layout.binding(set, binding));
        layout
            .binding(binding)
            .filter(|declared| wanted.is_some_and(|wanted| wanted.ty == declared.ty))
            .ok_or_else(|| {
                let vuid = self.rule(self.work.rules().set_bound);
                invalid!(
                    vuid,
                    [pipeline, layout],
                    "set {set} has {layout}, whose binding {binding} is not what {pipeline} uses"
                )
            })
    }

    /// Protected data must not reach an unprotected resource or command buffer.
    pub(super) fn check_protection(
        &self,
        resource: &Header,
        is_protected: bool,
        written: bool,
        place: impl Display,
    ) -> Result {
        let leaks = if self.protected { written && !is_protected } else { is_protected };
        require!(
            !leaks,
            self.rule(self.work.rules().protection[usize::from(self.protected)]),
            [self.pipeline, resource],
            "{resource}, at {place}, is {}, but the command buffer is {}",
            protection(is_protected),
            protection(self.protected)
        );
        Ok(())
    }

    pub(super) fn advise_on_usage(&self, device: &Device, tensor: &Object<Tensor>) {
        let (usage, name, vuid) = self.work.rules().usage;
        if !tensor.description.usage.intersects(usage) {
            tensor.expect_usage(device, usage, name, &self.rule(vuid));
        }
    }

    fn advise_on(&self, device: &Device, descriptor: &Descriptor, declared: &Binding, place: impl Display) {
        if let Some(view) = descriptor.get::<TensorView>() {
            self.advise_on_usage(device, &view.tensor);
        }
        let immutable = declared.ty == vk::DescriptorType::SAMPLER && !declared.immutable_samplers.is_empty();
        advise!(
            device.reporter,
            immutable || descriptor.written != Written::NOTHING,
            &self.rule(self.work.rules().descriptor_valid),
            [self.pipeline],
            "{place} was never written, and acts as null"
        );
    }
}

/// The tensor that is bound to a graph's port must be like the one that the pipeline was created for.
pub fn check_port<'a>(
    pipeline: &Object<Pipeline>,
    info: &PortInfo,
    tensor: Option<TensorRef<'a>>,
) -> Result<TensorRef<'a>> {
    let (port, vuid) = (info.port, GRAPH.descriptor_valid);
    let tensor = tensor.ok_or_else(|| invalid!(vuid, [pipeline], "{port} of {pipeline} holds no tensor"))?;
    let (shape, element) = (tensor.layout().dims(), tensor.element());
    let same_type = element == info.element
        || (element.is_integer() && info.element.is_integer() && element.size() == info.element.size());
    require!(
        shape == info.layout.dims() && same_type,
        vuid,
        [pipeline],
        "{port} of {pipeline} takes {:?} {:?}, but holds {element:?} {shape:?}",
        info.element,
        info.layout.dims()
    );
    Ok(tensor)
}
