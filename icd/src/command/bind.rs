//! The commands that bind pipelines, descriptors and push constants.

use softtensor_shader::MAX_PUSH_CONSTANTS;
use vk::PipelineBindPoint as BindPoint;

use super::state::{Change, Point};
use super::{Command, Recorder};
use crate::physical::limits::MAX_BOUND_SETS;
use crate::pipeline::{Code, Pipeline};
use crate::prelude::*;

/// As much of a bind point's state as checking a dispatch needs. The masks have a bit for each set.
#[derive(Clone, Copy, Default)]
pub struct Bound {
    pub pipeline: vk::Pipeline,
    pub used_sets: u32,
    pub takes_buffers: bool,
    /// The sets that are bound in a way that suits a pipeline that takes descriptor sets, and one that takes buffers.
    pub suitable: [u32; 2],
}

const _: () = assert!(MAX_BOUND_SETS <= u32::BITS as usize);

pub(super) fn place(point: BindPoint, set: usize) -> Result<(Point, u8)> {
    match point {
        BindPoint::COMPUTE if set < MAX_BOUND_SETS => Ok((Point::Compute, set as u8)),
        BindPoint::DATA_GRAPH_ARM if set < MAX_BOUND_SETS => Ok((Point::Graph, set as u8)),
        _ => Err(no_place(point, set)),
    }
}

#[cold]
fn no_place(point: BindPoint, set: usize) -> Error {
    if set >= MAX_BOUND_SETS {
        let vuid = "VUID-vkCmdBindDescriptorSets-firstSet-00360";
        return invalid!(vuid, [], "set {set} is beyond the limit of {MAX_BOUND_SETS}");
    }
    invalid!(
        "VUID-vkCmdBindDescriptorSets-pipelineBindPoint-00361",
        [],
        "the queue has no bind point {point:?}"
    )
}

impl Recorder {
    pub(super) fn change(&mut self, change: Change) -> Result {
        if let Change::Set { point, set, .. }
        | Change::Pushed { point, set, .. }
        | Change::Buffer { point, set, .. } = change
        {
            let [for_sets, for_buffers] = &mut self.bound[point as usize].suitable;
            let mark = |mask: &mut u32, on: bool| *mask = *mask & !(1 << set) | u32::from(on) << set;
            mark(for_sets, !matches!(change, Change::Buffer { .. }));
            mark(for_buffers, !matches!(change, Change::Set { .. }));
        }
        self.push(Command::Change(change))
    }
}

pub fn pipeline(recorder: &mut Recorder, point: BindPoint, handle: vk::Pipeline) -> Result {
    let pipeline = recorder.get(handle, "VUID-vkCmdBindPipeline-pipeline-parameter")?;
    let point = match (point, &pipeline.code) {
        (BindPoint::COMPUTE, Code::Shader(_)) => Point::Compute,
        (BindPoint::DATA_GRAPH_ARM, Code::Graph(_)) => Point::Graph,
        _ => return Err(wrong_point(pipeline, point)),
    };
    let (used_sets, takes_buffers) = (pipeline.used_sets, pipeline.uses_descriptor_buffers);
    let bound = &mut recorder.bound[point as usize];
    *bound = Bound { pipeline: handle, used_sets, takes_buffers, ..*bound };
    Ok(())
}

#[cold]
fn wrong_point(pipeline: &Object<Pipeline>, point: BindPoint) -> Error {
    let (vuid, kind) = match point {
        BindPoint::COMPUTE => ("VUID-vkCmdBindPipeline-pipelineBindPoint-00779", "compute"),
        BindPoint::DATA_GRAPH_ARM => ("VUID-vkCmdBindPipeline-pipelineBindPoint-09911", "data graph"),
        _ => {
            let vuid = "VUID-vkCmdBindPipeline-pipelineBindPoint-00778";
            return invalid!(vuid, [], "the queue has no bind point {point:?}");
        }
    };
    invalid!(vuid, [pipeline], "{pipeline} is not a {kind} pipeline")
}

pub fn descriptor_sets(
    recorder: &mut Recorder,
    point: BindPoint,
    _: vk::PipelineLayout,
    first: u32,
    sets: &[vk::DescriptorSet],
    offsets: &[u32],
) -> Result {
    let mut remaining = offsets;
    for (index, &object) in sets.iter().enumerate() {
        let set = recorder.get(object, "VUID-vkCmdBindDescriptorSets-pDescriptorSets-parameter")?;
        let own;
        (own, remaining) = remaining.split_at_checked(set.layout.dynamic_offsets).ok_or_else(|| {
            invalid!(
                "VUID-vkCmdBindDescriptorSets-dynamicOffsetCount-00359",
                [set],
                "{} dynamic offsets are too few for {set}",
                offsets.len()
            )
        })?;
        let ((point, set), offsets) = (
            place(point, first as usize + index)?,
            recorder.recording.offsets.try_extend(own.iter().cloned())?,
        );
        recorder.change(Change::Set { point, set, object, offsets })?;
    }
    Ok(())
}

fn push_bytes(recorder: &mut Recorder, offset: u32, bytes: &[u8], vuid: &'static str) -> Result {
    let (offset, size) = (offset as usize, bytes.len());
    require!(
        offset + size <= MAX_PUSH_CONSTANTS as usize,
        vuid,
        [],
        "{size} bytes at offset {offset} exceed the limit of {MAX_PUSH_CONSTANTS}"
    );
    let bytes = recorder.recording.bytes.try_extend(bytes.iter().cloned())?;
    recorder.change(Change::PushConstants { offset, bytes })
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
    recorder.descriptor_buffers.clear();
    recorder.descriptor_buffers.try_extend(infos.iter().map(|info| info.address))?;
    Ok(())
}

pub fn descriptor_buffer_offsets(
    recorder: &mut Recorder,
    point: BindPoint,
    _: vk::PipelineLayout,
    first: u32,
    buffers: &[u32],
    offsets: &[u64],
) -> Result {
    for (index, (&buffer, &offset)) in buffers.iter().zip(offsets).enumerate() {
        let address = *recorder.descriptor_buffers.get(buffer as usize).ok_or_else(|| {
            invalid!(
                "VUID-vkCmdSetDescriptorBufferOffsetsEXT-pBufferIndices-08065",
                [],
                "no descriptor buffer is bound at index {buffer}"
            )
        })?;
        let (point, set) = place(point, first as usize + index)?;
        recorder.change(Change::Buffer { point, set, address: address.wrapping_add(offset) })?;
    }
    Ok(())
}

pub fn embedded_samplers(
    recorder: &mut Recorder,
    point: BindPoint,
    _: vk::PipelineLayout,
    set: u32,
) -> Result {
    let (point, set) = place(point, set as usize)?;
    recorder.change(Change::Buffer { point, set, address: 0 })
}

pub fn resource_heap(recorder: &mut Recorder, info: &Input<vk::BindHeapInfoEXT>) -> Result {
    recorder.change(Change::ResourceHeap(info.heap_range))
}

pub fn sampler_heap(recorder: &mut Recorder, info: &Input<vk::BindHeapInfoEXT>) -> Result {
    recorder.change(Change::SamplerHeap(info.heap_range))
}

/// A secondary command buffer starts with the heaps that it is told of.
pub fn inherit(recorder: &mut Recorder, info: &Input<vk::CommandBufferInheritanceInfo>) -> Result {
    let Some(heaps) = info.chained::<vk::CommandBufferInheritanceDescriptorHeapInfoEXT>() else {
        return Ok(());
    };
    heaps.resource_heap_bind_info().map_or(Ok(()), |info| resource_heap(recorder, info))?;
    heaps.sampler_heap_bind_info().map_or(Ok(()), |info| sampler_heap(recorder, info))
}
