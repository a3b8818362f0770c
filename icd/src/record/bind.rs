//! The commands that bind pipelines, descriptors and push constants.

use softtensor_shader::MAX_PUSH_CONSTANTS;

use super::Recorder;
use crate::core::capabilities::SHADER_STAGES;
use crate::core::limits::MAX_BOUND_SETS;
use crate::objects::command_buffer::{Command, SetSource, StateChange};
use crate::objects::pipeline::{BindPoint, Pipeline};
use crate::objects::prelude::*;

fn bind_point(point: vk::PipelineBindPoint, vuid: &'static str) -> Result<BindPoint> {
    BindPoint::from_vulkan(point).ok_or_else(|| invalid!(vuid, [], "the queue has no bind point {point:?}"))
}

/// Calls `bind` for each bind point that has one of the stages.
pub(super) fn for_stages(
    stages: vk::ShaderStageFlags,
    bind: impl FnMut(vk::PipelineBindPoint) -> Result,
) -> Result {
    let points = [
        (vk::ShaderStageFlags::ALL_GRAPHICS, vk::PipelineBindPoint::GRAPHICS),
        (vk::ShaderStageFlags::COMPUTE, vk::PipelineBindPoint::COMPUTE),
    ];
    points.into_iter().filter(|&(own, _)| stages.intersects(own)).map(|(_, point)| point).try_for_each(bind)
}

pub(super) fn bind_set(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    set: usize,
    source: SetSource,
) -> Result {
    require!(
        set < MAX_BOUND_SETS,
        "VUID-vkCmdBindDescriptorSets-firstSet-00360",
        [],
        "set {set} is beyond the limit of {MAX_BOUND_SETS}"
    );
    let point = bind_point(point, "VUID-vkCmdBindDescriptorSets-pipelineBindPoint-00361")?;
    let summary = &mut recorder.bound.points[point];
    let bit = 1 << set;
    summary.bound_as_sets |= bit;
    summary.bound_as_buffers |= bit;
    match source {
        SetSource::Set { .. } => summary.bound_as_buffers &= !bit,
        SetSource::Buffer(_) => summary.bound_as_sets &= !bit,
        SetSource::Pushed { .. } => {}
    }
    recorder.push(Command::SetState(StateChange::BindSet { point, set, source }))
}

/// The pipeline at a bind point, once each set that it uses is bound in the way that it takes.
pub(super) fn ready_pipeline<'a>(recorder: &'a Recorder, point: BindPoint) -> Result<&'a Object<Pipeline>> {
    let rules = point.rules();
    let summary = recorder.bound.points[point];
    let Some(handle) = summary.pipeline else {
        return Err(invalid!(rules.pipeline_bound, [], "no pipeline is bound"));
    };
    let pipeline = &recorder.recording.objects[handle];
    let suitable =
        if pipeline.uses_descriptor_buffers { summary.bound_as_buffers } else { summary.bound_as_sets };
    let unsuitable = pipeline.used_sets & !suitable;
    if unsuitable == 0 {
        return Ok(pipeline);
    }
    let set = unsuitable.trailing_zeros();
    let bit = 1 << set;
    require!(
        summary.bound_as_buffers & bit == 0,
        rules.takes_sets,
        [pipeline],
        "set {set} is in a descriptor buffer, but {pipeline} lacks the flag for those"
    );
    require!(
        summary.bound_as_sets & bit == 0,
        rules.takes_descriptor_buffers,
        [pipeline],
        "set {set} is a descriptor set, but {pipeline} takes descriptor buffers"
    );
    Err(invalid!(rules.set_bound, [pipeline], "{pipeline} uses set {set}, which is not bound"))
}

/// The flags let a GPU compile for one kind of work. Here a pipeline serves both anyway.
fn advise_on_protection(recorder: &Recorder, pipeline: &Object<Pipeline>) {
    use vk::PipelineCreateFlags2KHR as Flags;
    let is_protected = recorder.recording.protected;
    let (forbidden, vuid) = if is_protected {
        (Flags::NO_PROTECTED_ACCESS_EXT, "VUID-vkCmdBindPipeline-pipelineProtectedAccess-07408")
    } else {
        (Flags::PROTECTED_ACCESS_ONLY_EXT, "VUID-vkCmdBindPipeline-pipelineProtectedAccess-07409")
    };
    advise!(
        recorder.device.reporter,
        !pipeline.flags.contains(forbidden),
        vuid,
        [pipeline],
        "the command buffer is {}, but {pipeline} was created with {forbidden:?}",
        protection(is_protected)
    );
}

pub fn pipeline(recorder: &mut Recorder, point: vk::PipelineBindPoint, handle: vk::Pipeline) -> Result {
    let pipeline = recorder.get(handle, "VUID-vkCmdBindPipeline-pipeline-parameter")?;
    let point = bind_point(point, "VUID-vkCmdBindPipeline-pipelineBindPoint-00778")?;
    let rules = point.rules();
    require!(
        pipeline.bind_point() == point,
        rules.right_pipeline,
        [pipeline],
        "{pipeline} is not a {} pipeline",
        rules.name
    );
    advise_on_protection(recorder, &recorder.recording.objects[handle]);
    recorder.bound.points[point].pipeline = Some(handle);
    if point == BindPoint::Graphics {
        recorder.bound.graphics.current_values = None;
    }
    Ok(())
}

pub fn descriptor_sets(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    sets: &[vk::DescriptorSet],
    offsets: &[u32],
) -> Result {
    let mut remaining = offsets;
    for (number, &handle) in (first as usize..).zip(sets) {
        let set = recorder.get(handle, "VUID-vkCmdBindDescriptorSets-pDescriptorSets-parameter")?;
        let Some(own) = remaining.split_off(..set.layout.dynamic_offsets) else {
            let vuid = "VUID-vkCmdBindDescriptorSets-dynamicOffsetCount-00359";
            return Err(invalid!(vuid, [set], "{} dynamic offsets are too few for {set}", offsets.len()));
        };
        let dynamic_offsets = try_collect(own.iter().copied())?;
        bind_set(recorder, point, number, SetSource::Set { set: handle, dynamic_offsets })?;
    }
    Ok(())
}

pub fn descriptor_sets2(recorder: &mut Recorder, info: &Input<vk::BindDescriptorSetsInfoKHR>) -> Result {
    for_stages(info.stage_flags, |point| {
        descriptor_sets(
            recorder,
            point,
            info.layout,
            info.first_set,
            info.descriptor_sets(),
            info.dynamic_offsets(),
        )
    })
}

fn push_bytes(
    recorder: &mut Recorder,
    stages: vk::ShaderStageFlags,
    offset: u32,
    bytes: &[u8],
    vuid: &'static str,
) -> Result {
    let offset = offset as usize;
    let size = bytes.len();
    require!(
        offset + size <= MAX_PUSH_CONSTANTS as usize,
        vuid,
        [],
        "{size} bytes at offset {offset} exceed the limit of {MAX_PUSH_CONSTANTS}"
    );
    recorder.push(Command::SetState(StateChange::PushConstants { stages, offset, bytes: bytes.to_vec() }))
}

pub fn push_constants(
    recorder: &mut Recorder,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    bytes: &[u8],
) -> Result {
    push_bytes(recorder, stages, offset, bytes, "VUID-vkCmdPushConstants-size-00371")
}

pub fn push_constants2(recorder: &mut Recorder, info: &Input<vk::PushConstantsInfoKHR>) -> Result {
    push_constants(recorder, info.layout, info.stage_flags, info.offset, info.values())
}

pub fn push_data(recorder: &mut Recorder, info: &Input<vk::PushDataInfoEXT>) -> Result {
    push_bytes(
        recorder,
        SHADER_STAGES,
        info.offset,
        info.data().address(),
        "VUID-VkPushDataInfoEXT-offset-11243",
    )
}

pub fn descriptor_buffers(
    recorder: &mut Recorder,
    infos: &[Input<vk::DescriptorBufferBindingInfoEXT>],
) -> Result {
    recorder.bound.descriptor_buffers = try_collect(infos.iter().map(|info| info.address))?;
    Ok(())
}

pub fn descriptor_buffer_offsets(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    buffers: &[u32],
    offsets: &[u64],
) -> Result {
    for (set, (&buffer, &offset)) in (first as usize..).zip(buffers.iter().zip(offsets)) {
        let Some(address) = recorder.bound.descriptor_buffers.get(buffer as usize) else {
            let vuid = "VUID-vkCmdSetDescriptorBufferOffsetsEXT-pBufferIndices-08065";
            return Err(invalid!(vuid, [], "no descriptor buffer is bound at index {buffer}"));
        };
        bind_set(recorder, point, set, SetSource::Buffer(address.wrapping_add(offset)))?;
    }
    Ok(())
}

pub fn descriptor_buffer_offsets2(
    recorder: &mut Recorder,
    info: &Input<vk::SetDescriptorBufferOffsetsInfoEXT>,
) -> Result {
    for_stages(info.stage_flags, |point| {
        descriptor_buffer_offsets(
            recorder,
            point,
            info.layout,
            info.first_set,
            info.buffer_indices(),
            info.offsets(),
        )
    })
}

pub fn embedded_samplers(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    set: u32,
) -> Result {
    bind_set(recorder, point, set as usize, SetSource::Buffer(0))
}

pub fn embedded_samplers2(
    recorder: &mut Recorder,
    info: &Input<vk::BindDescriptorBufferEmbeddedSamplersInfoEXT>,
) -> Result {
    for_stages(info.stage_flags, |point| embedded_samplers(recorder, point, info.layout, info.set))
}

pub fn resource_heap(recorder: &mut Recorder, info: &Input<vk::BindHeapInfoEXT>) -> Result {
    recorder.push(Command::SetState(StateChange::ResourceHeap(info.heap_range)))
}

pub fn sampler_heap(recorder: &mut Recorder, info: &Input<vk::BindHeapInfoEXT>) -> Result {
    recorder.push(Command::SetState(StateChange::SamplerHeap(info.heap_range)))
}

/// A secondary command buffer starts with the heaps that it is told of.
pub fn inherit(recorder: &mut Recorder, info: &Input<vk::CommandBufferInheritanceInfo>) -> Result {
    let Some(heaps) = info.chained::<vk::CommandBufferInheritanceDescriptorHeapInfoEXT>() else {
        return Ok(());
    };
    heaps.resource_heap_bind_info().map_or(Ok(()), |info| resource_heap(recorder, info))?;
    heaps.sampler_heap_bind_info().map_or(Ok(()), |info| sampler_heap(recorder, info))
}
