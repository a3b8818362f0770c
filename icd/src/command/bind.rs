//! The commands that bind pipelines, descriptors and push constants.

use std::ffi::c_void;
use std::sync::Arc;

use vk::PipelineBindPoint as Point;

use super::Recorder;
use crate::descriptor::Descriptor;
use crate::descriptor::bound::{Bindings, BoundSet};
use crate::descriptor::set::Update;
use crate::physical::limits::MAX_BOUND_SETS;
use crate::pipeline::{Code, Pipeline};
use crate::prelude::*;

#[derive(Default)]
pub struct BindPoint {
    pub pipeline: Option<Ref<Pipeline>>,
    /// Dispatches share these until the next change.
    pub bindings: Arc<Bindings>,
}

#[derive(Default)]
pub struct BoundState {
    pub compute: BindPoint,
    pub graph: BindPoint,
    descriptor_buffers: Vec<vk::DeviceAddress>,
}

impl BoundState {
    fn point(&mut self, point: Point) -> Result<&mut BindPoint> {
        match point {
            Point::COMPUTE => Ok(&mut self.compute),
            Point::DATA_GRAPH_ARM => Ok(&mut self.graph),
            _ => Err(invalid!(
                "VUID-vkCmdBindDescriptorSets-pipelineBindPoint-00361",
                [],
                "the queue has no bind point {point:?}"
            )),
        }
    }

    fn set(&mut self, point: Point, set: usize) -> Result<&mut BoundSet> {
        require!(
            set < MAX_BOUND_SETS,
            "VUID-vkCmdBindDescriptorSets-firstSet-00360",
            [],
            "set {set} is beyond the limit of {MAX_BOUND_SETS}"
        );
        let sets = &mut Arc::make_mut(&mut self.point(point)?.bindings).sets;
        sets.resize(sets.len().max(set + 1), BoundSet::Nothing);
        Ok(&mut sets[set])
    }

    /// Graphs have no push constants and no heaps.
    fn shader_bindings(&mut self) -> &mut Bindings {
        Arc::make_mut(&mut self.compute.bindings)
    }
}

pub fn pipeline(recorder: &mut Recorder, point: Point, pipeline: vk::Pipeline) -> Result {
    let pipeline = recorder.get(pipeline, "VUID-vkCmdBindPipeline-pipeline-parameter")?;
    match point {
        Point::DATA_GRAPH_ARM => drop(pipeline.graph("VUID-vkCmdBindPipeline-pipelineBindPoint-09911")?),
        Point::COMPUTE => require!(
            matches!(pipeline.code, Code::Shader(_)),
            "VUID-vkCmdBindPipeline-pipelineBindPoint-00779",
            [pipeline],
            "{pipeline} is not a compute pipeline"
        ),
        _ => {
            return Err(invalid!(
                "VUID-vkCmdBindPipeline-pipelineBindPoint-00778",
                [],
                "the queue has no bind point {point:?}"
            ));
        }
    }
    recorder.state.point(point)?.pipeline = Some(pipeline);
    Ok(())
}

pub fn descriptor_sets(
    recorder: &mut Recorder,
    point: Point,
    _: vk::PipelineLayout,
    first: u32,
    sets: &[vk::DescriptorSet],
    offsets: &[u32],
) -> Result {
    let mut remaining = offsets;
    for (index, &set) in sets.iter().enumerate() {
        let set = recorder.get(set, "VUID-vkCmdBindDescriptorSets-pDescriptorSets-parameter")?;
        let own;
        (own, remaining) = remaining.split_at_checked(set.layout.dynamic_offsets).ok_or_else(|| {
            invalid!(
                "VUID-vkCmdBindDescriptorSets-dynamicOffsetCount-00359",
                [set],
                "{} dynamic offsets are too few for {set}",
                offsets.len()
            )
        })?;
        *recorder.state.set(point, first as usize + index)? = BoundSet::Set(set, own.into());
    }
    Ok(())
}

fn push_with(
    recorder: &mut Recorder,
    point: Point,
    layout: vk::PipelineLayout,
    set: u32,
    change: impl FnOnce(&mut Update) -> Result,
) -> Result {
    let device = &recorder.device;
    let pipeline_layout = device.get(layout, "VUID-vkCmdPushDescriptorSet-layout-parameter")?;
    let layout = pipeline_layout.set(set).ok_or_else(|| {
        invalid!(
            "VUID-vkCmdPushDescriptorSet-set-00364",
            [pipeline_layout],
            "{pipeline_layout} has no set {set}"
        )
    })?;
    let bound = recorder.state.set(point, set as usize)?;
    // Earlier pushes stay, as long as their layout has the same shape.
    let mut contents = match std::mem::take(bound) {
        BoundSet::Pushed(_, contents) if contents.len() == layout.descriptors => contents,
        _ => Arc::new(vec![Descriptor::Unwritten; layout.descriptors]),
    };
    change(&mut Update { device, layout, contents: Arc::make_mut(&mut contents) })?;
    *bound = BoundSet::Pushed(layout.clone(), contents);
    Ok(())
}

pub fn push_descriptors(
    recorder: &mut Recorder,
    point: Point,
    layout: vk::PipelineLayout,
    set: u32,
    writes: &[Input<vk::WriteDescriptorSet>],
) -> Result {
    push_with(recorder, point, layout, set, |update| writes.iter().try_for_each(|write| update.write(write)))
}

pub fn push_with_template(
    recorder: &mut Recorder,
    template: vk::DescriptorUpdateTemplate,
    layout: vk::PipelineLayout,
    set: u32,
    data: *const c_void,
) -> Result {
    let template = recorder
        .device
        .get(template, "VUID-vkCmdPushDescriptorSetWithTemplate-descriptorUpdateTemplate-parameter")?;
    push_with(recorder, template.bind_point, layout, set, |update| template.apply(update, data))
}

fn push_bytes(recorder: &mut Recorder, offset: u32, bytes: &[u8], vuid: &'static str) -> Result {
    let push = &mut recorder.state.shader_bindings().push;
    let (size, limit) = (bytes.len(), push.len());
    let place = push.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..size));
    place
        .ok_or_else(|| invalid!(vuid, [], "{size} bytes at offset {offset} exceed the limit of {limit}"))?
        .copy_from_slice(bytes);
    Ok(())
}

pub fn push_constants(
    recorder: &mut Recorder,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    bytes: &[u8],
) -> Result {
    if !stages.contains(vk::ShaderStageFlags::COMPUTE) {
        return Ok(());
    }
    push_bytes(recorder, offset, bytes, "VUID-vkCmdPushConstants-size-00371")
}

pub fn push_data(recorder: &mut Recorder, info: &Input<vk::PushDataInfoEXT>) -> Result {
    push_bytes(recorder, info.offset, info.data().address(), "VUID-VkPushDataInfoEXT-offset-11243")
}

pub fn descriptor_buffers(
    recorder: &mut Recorder,
    infos: &[Input<vk::DescriptorBufferBindingInfoEXT>],
) -> Result {
    recorder.state.descriptor_buffers = infos.iter().map(|info| info.address).collect();
    Ok(())
}

pub fn descriptor_buffer_offsets(
    recorder: &mut Recorder,
    point: Point,
    _: vk::PipelineLayout,
    first: u32,
    buffers: &[u32],
    offsets: &[u64],
) -> Result {
    for (index, (&buffer, &offset)) in buffers.iter().zip(offsets).enumerate() {
        let address = *recorder.state.descriptor_buffers.get(buffer as usize).ok_or_else(|| {
            invalid!(
                "VUID-vkCmdSetDescriptorBufferOffsetsEXT-pBufferIndices-08065",
                [],
                "no descriptor buffer is bound at index {buffer}"
            )
        })?;
        *recorder.state.set(point, first as usize + index)? = BoundSet::Buffer(address.wrapping_add(offset));
    }
    Ok(())
}

pub fn embedded_samplers(recorder: &mut Recorder, point: Point, _: vk::PipelineLayout, set: u32) -> Result {
    recorder.state.set(point, set as usize).map(|bound| *bound = BoundSet::Buffer(0))
}

pub fn resource_heap(recorder: &mut Recorder, info: &Input<vk::BindHeapInfoEXT>) -> Result {
    recorder.state.shader_bindings().resource_heap = info.heap_range;
    Ok(())
}

pub fn sampler_heap(recorder: &mut Recorder, info: &Input<vk::BindHeapInfoEXT>) -> Result {
    recorder.state.shader_bindings().sampler_heap = info.heap_range;
    Ok(())
}

impl BoundState {
    /// A secondary command buffer starts with the heaps that it is told of.
    pub fn inheriting(info: Option<&Input<vk::CommandBufferInheritanceInfo>>) -> Self {
        let mut state = Self::default();
        if let Some(heaps) =
            info.and_then(|info| info.chained::<vk::CommandBufferInheritanceDescriptorHeapInfoEXT>())
        {
            let range = |bound: Option<&Input<vk::BindHeapInfoEXT>>| {
                bound.map(|bound| bound.heap_range).unwrap_or_default()
            };
            let bindings = state.shader_bindings();
            (bindings.resource_heap, bindings.sampler_heap) =
                (range(heaps.resource_heap_bind_info()), range(heaps.sampler_heap_bind_info()));
        }
        state
    }
}
