//! The checks that wait for the submit: objects may be destroyed and sets updated until then.
//!
//! Descriptors in application memory may change until the work runs, so of them only that memory is checked here.

use std::fmt::Display;

use hashbrown::HashSet;
use softtensor_graph::PortInfo;
use softtensor_tensor::BackedTensor;

use super::optical_flow::check_connection;
use super::state::{BoundPipeline, BoundSet, replay};
use crate::core::handle::Header;
use crate::objects::command_buffer::{Command, Recording};
use crate::objects::descriptor::RawDescriptor;
use crate::objects::descriptor_set::DescriptorSet;
use crate::objects::descriptor_set_layout::{LayoutBinding, SetLayout};
use crate::objects::image_view::ImageView;
use crate::objects::pipeline::{BindPoint, DescriptorUse, Pipeline};
use crate::objects::prelude::*;
use crate::objects::tensor::Tensor;
use crate::objects::tensor_view::TensorView;

/// `buffer` is the command buffer that is submitted. Anything destroyed breaks the rule `vuid`.
pub fn check_recording(
    device: &Device,
    recording: &Recording,
    buffer: &Header,
    vuid: &'static str,
) -> Result {
    if let Some(dead) = recording.objects.dead_object() {
        return Err(invalid!(
            vuid,
            [buffer, dead],
            "{buffer} uses {dead}, which has been {}",
            dead.destroyed_or_freed()
        ));
    }
    let mut checked_arrays = HashSet::new();
    replay(device, recording, |recorded, bound| match (&recorded.command, bound) {
        (Command::Secondary(secondary), _) => check_recording(device, secondary, buffer, vuid),
        (_, Some(bound)) => {
            check_descriptor_memory(&bound, vuid)?;
            check_sets(&bound, vuid, &mut checked_arrays)
        }
        _ => Ok(()),
    })
}

/// The descriptor buffers and heaps that the pipeline reads must still have their memory.
fn check_descriptor_memory(bound: &BoundPipeline, vuid: &'static str) -> Result {
    let pipeline = bound.pipeline;
    let check = |kind: &str, address: u64| {
        let freed = bound.device.addresses.snapshot().was_freed(address);
        require!(
            !freed,
            vuid,
            [pipeline],
            "the {kind} of {pipeline}, at {address:#x}, is in memory that has been freed"
        );
        Ok(())
    };
    for used in &pipeline.uses {
        if let BoundSet::Buffer(address) = bound.sets[used.set as usize] {
            check("descriptor buffer", address)?;
        }
    }
    if pipeline.uses_heaps() {
        check("resource heap", bound.shared.resource_heap.address)?;
        check("sampler heap", bound.shared.sampler_heap.address)?;
    }
    Ok(())
}

/// A long array is checked once for each pipeline, use and set, however many commands have it bound.
const LONG_ARRAY: usize = 16;
type CheckedArrays = HashSet<(vk::Pipeline, usize, *const DescriptorSet)>;

fn check_sets(bound: &BoundPipeline, vuid: &'static str, checked_arrays: &mut CheckedArrays) -> Result {
    let pipeline = bound.pipeline;
    for (position, used) in pipeline.uses.iter().enumerate() {
        let set = &bound.sets[used.set as usize];
        let Some(layout) = set.layout() else { continue };
        let binding = bound_binding(bound, layout, used)?;
        // A graph has one use for each port, and optical flow one for each connection.
        let port = pipeline.ports().get(position);
        // A shader need not touch these, so they may hold anything.
        let optional = pipeline.bind_point() != BindPoint::Graph
            && binding.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND);
        if optional || binding.is_inline() {
            continue;
        }
        if let BoundSet::Set(set, ..) = *set
            && binding.descriptors() >= LONG_ARRAY
        {
            checked_arrays.try_reserve(1)?;
            if !checked_arrays.insert((pipeline.handle(), position, set)) {
                continue;
            }
        }
        for element in used.elements.start..used.elements.end.min(binding.descriptors() as u32) {
            let Some(descriptor) = set.descriptor(binding.first + element as usize) else { break };
            let place =
                format_args!("set {}, binding {}, element {element} of {pipeline}", used.set, used.binding);
            let tombstone = descriptor.destroyed_object(bound.device, binding.ty);
            if let Some(dead) = tombstone.as_deref().or_else(|| descriptor.dead_object()) {
                return Err(invalid!(
                    vuid,
                    [pipeline, dead],
                    "{place} refers to {dead}, which has been {}",
                    dead.destroyed_or_freed()
                ));
            }
            let view = descriptor.get::<TensorView>();
            if let Some(port) = port {
                check_port(pipeline, port, view.and_then(|view| view.elements()))?;
            }
            if let Some(node) = pipeline.optical_flow() {
                let texels = descriptor.get::<ImageView>().and_then(|view| view.texels());
                check_connection(pipeline, node, &node.connections[position], texels)?;
            }
            if let Some((resource, memory_binding)) = descriptor.resource() {
                check_protection(
                    bound,
                    resource,
                    memory_binding.requirements.protected,
                    used.written,
                    place,
                )?;
            }
            if let Some(view) = view {
                advise_on_usage(bound, &view.tensor);
            }
            let immutable =
                binding.ty == vk::DescriptorType::SAMPLER && !binding.immutable_samplers.is_empty();
            advise!(
                bound.device.reporter,
                immutable || descriptor.raw != RawDescriptor::NOTHING,
                &bound.rule(bound.rules().descriptor_valid),
                [pipeline],
                "{place} was never written, and acts as null"
            );
        }
    }
    Ok(())
}

/// The binding as the bound set declares it, which must be as the pipeline's layout does.
fn bound_binding<'a>(
    bound: &BoundPipeline,
    layout: &'a Object<SetLayout>,
    &DescriptorUse { set, binding, .. }: &DescriptorUse,
) -> Result<&'a LayoutBinding> {
    let pipeline = bound.pipeline;
    let wanted = pipeline.layout.as_ref().and_then(|layout| layout.binding(set, binding));
    match (layout.binding(binding), wanted) {
        (Some(declared), Some(wanted)) if declared.ty == wanted.ty => Ok(declared),
        _ => Err(invalid!(
            bound.rule(bound.rules().set_bound),
            [pipeline, layout],
            "set {set} has {layout}, whose binding {binding} is not what {pipeline} uses"
        )),
    }
}

/// Protected data must not reach an unprotected resource or command buffer.
pub fn check_protection(
    bound: &BoundPipeline,
    resource: &Header,
    is_protected: bool,
    written: bool,
    place: impl Display,
) -> Result {
    let leaks = if bound.protected { written && !is_protected } else { is_protected };
    require!(
        !leaks,
        bound.rule(bound.rules().protection[usize::from(bound.protected)]),
        [bound.pipeline, resource],
        "{resource}, at {place}, is {}, but the command buffer is {}",
        protection(is_protected),
        protection(bound.protected)
    );
    Ok(())
}

pub fn advise_on_usage(bound: &BoundPipeline, tensor: &Object<Tensor>) {
    let rules = bound.rules();
    advise!(
        bound.device.reporter,
        tensor.description.usage.intersects(rules.tensor_usage),
        &bound.rule(rules.has_tensor_usage),
        [tensor],
        "{tensor} lacks the {} usage",
        rules.tensor_usage_name
    );
}

/// The tensor that is bound to a graph's port must be like the one that the pipeline was created for.
pub fn check_port<'a>(
    pipeline: &Object<Pipeline>,
    info: &PortInfo,
    tensor: Option<BackedTensor<'a>>,
) -> Result<BackedTensor<'a>> {
    let port = info.port;
    let vuid = BindPoint::Graph.rules().descriptor_valid;
    let tensor = tensor.ok_or_else(|| invalid!(vuid, [pipeline], "{port} of {pipeline} holds no tensor"))?;
    let shape = tensor.dims();
    let element = tensor.window().element();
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
