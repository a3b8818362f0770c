//! Barriers, events and timestamps.
//!
//! A queue runs its commands one after another in coherent memory, so a barrier needs only to be checked.

use super::{Command, Recorder};
use crate::prelude::*;
use crate::query::Queries;

pub fn pipeline_barrier(
    recorder: &mut Recorder,
    _: vk::PipelineStageFlags,
    _: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    _: &[Input<vk::MemoryBarrier>],
    buffers: &[Input<vk::BufferMemoryBarrier>],
    images: &[Input<vk::ImageMemoryBarrier>],
) -> Result {
    buffers.iter().try_for_each(|barrier| {
        recorder.get(barrier.buffer, "VUID-VkBufferMemoryBarrier-buffer-parameter").map(drop)
    })?;
    images.iter().try_for_each(|barrier| {
        recorder.get(barrier.image, "VUID-VkImageMemoryBarrier-image-parameter").map(drop)
    })
}

pub fn pipeline_barrier2(recorder: &mut Recorder, info: &Input<vk::DependencyInfo>) -> Result {
    for barrier in info.buffer_memory_barriers() {
        recorder.get(barrier.buffer, "VUID-VkBufferMemoryBarrier2-buffer-parameter")?;
    }
    for barrier in info.image_memory_barriers() {
        recorder.get(barrier.image, "VUID-VkImageMemoryBarrier2-image-parameter")?;
    }
    let listed =
        info.all_chained::<vk::TensorDependencyInfoARM>().flat_map(|list| list.tensor_memory_barriers());
    for barrier in listed.chain(info.all_chained::<vk::TensorMemoryBarrierARM>()) {
        let tensor = recorder.get_bound(
            barrier.tensor,
            ["VUID-VkTensorMemoryBarrierARM-tensor-parameter", "VUID-VkTensorMemoryBarrierARM-tensor-09758"],
        )?;
        let families = [barrier.src_queue_family_index, barrier.dst_queue_family_index];
        let known = families.iter().all(|&family| family == 0 || family >= vk::QUEUE_FAMILY_FOREIGN_EXT);
        advise!(
            recorder.device.reporter,
            known,
            "VUID-VkTensorMemoryBarrierARM-tensor-09756",
            [tensor],
            "the barrier of {tensor} names the queue families {families:?}, but there is only family 0"
        );
    }
    Ok(())
}

pub fn set_event<Stages>(recorder: &mut Recorder, event: vk::Event, _: Stages) -> Result {
    let event = recorder.get(event, "VUID-vkCmdSetEvent-event-parameter")?;
    recorder.push(Command::StoreEvent(event, true))
}

pub fn reset_event<Stages>(recorder: &mut Recorder, event: vk::Event, _: Stages) -> Result {
    let event = recorder.get(event, "VUID-vkCmdResetEvent-event-parameter")?;
    recorder.push(Command::StoreEvent(event, false))
}

fn wait_for(recorder: &mut Recorder, events: &[vk::Event]) -> Result {
    events.iter().try_for_each(|&event| {
        let event = recorder.get(event, "VUID-vkCmdWaitEvents-pEvents-parameter")?;
        recorder.push(Command::WaitEvent(event))
    })
}

pub fn wait_events(
    recorder: &mut Recorder,
    events: &[vk::Event],
    before: vk::PipelineStageFlags,
    after: vk::PipelineStageFlags,
    memory: &[Input<vk::MemoryBarrier>],
    buffers: &[Input<vk::BufferMemoryBarrier>],
    images: &[Input<vk::ImageMemoryBarrier>],
) -> Result {
    wait_for(recorder, events)?;
    pipeline_barrier(recorder, before, after, vk::DependencyFlags::empty(), memory, buffers, images)
}

pub fn wait_events2(
    recorder: &mut Recorder,
    events: &[vk::Event],
    infos: &[Input<vk::DependencyInfo>],
) -> Result {
    wait_for(recorder, events)?;
    infos.iter().try_for_each(|info| pipeline_barrier2(recorder, info))
}

fn queries(
    recorder: &mut Recorder,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    rules: [&'static str; 2],
) -> Result<Queries> {
    Queries::new(&recorder.device, pool, first, count, rules)
        .inspect(|queries| recorder.depend_on(&queries.pool))
}

pub fn reset_queries(recorder: &mut Recorder, pool: vk::QueryPool, first: u32, count: u32) -> Result {
    let queries = queries(
        recorder,
        pool,
        first,
        count,
        ["VUID-vkCmdResetQueryPool-queryPool-parameter", "VUID-vkCmdResetQueryPool-firstQuery-09437"],
    )?;
    recorder.push(Command::ResetQueries(queries))
}

pub fn write_timestamp<Stage>(recorder: &mut Recorder, _: Stage, pool: vk::QueryPool, query: u32) -> Result {
    let queries = queries(
        recorder,
        pool,
        query,
        1,
        ["VUID-vkCmdWriteTimestamp-queryPool-parameter", "VUID-vkCmdWriteTimestamp-query-04904"],
    )?;
    recorder.push(Command::WriteTimestamp(queries))
}

#[allow(clippy::too_many_arguments, reason = "they are Vulkan's")]
pub fn copy_queries(
    recorder: &mut Recorder,
    pool: vk::QueryPool,
    first: u32,
    count: u32,
    buffer: vk::Buffer,
    offset: u64,
    stride: u64,
    flags: vk::QueryResultFlags,
) -> Result {
    let queries = queries(
        recorder,
        pool,
        first,
        count,
        [
            "VUID-vkCmdCopyQueryPoolResults-queryPool-parameter",
            "VUID-vkCmdCopyQueryPoolResults-firstQuery-09437",
        ],
    )?;
    let rules = [
        "VUID-vkCmdCopyQueryPoolResults-dstBuffer-parameter",
        "VUID-vkCmdCopyQueryPoolResults-dstBuffer-00826",
        "VUID-vkCmdCopyQueryPoolResults-dstBuffer-00824",
    ];
    let destination = recorder.get_range(
        buffer,
        offset,
        queries.results_size(stride, flags).min(vk::WHOLE_SIZE - 1),
        rules,
    )?;
    recorder.push(Command::CopyQueries { queries, destination, stride, flags })
}
