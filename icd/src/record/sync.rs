//! Barriers and events.

use std::ops::Range;

use super::Recorder;
use crate::objects::command_buffer::{ALL_MEMORY, Barrier, Command, Scope, host_addresses};
use crate::objects::memory::Bindable;
use crate::objects::object::HandleOf;
use crate::objects::prelude::*;

/// The barriers of one command. They are checked in any case, and kept only for an observer that asks.
struct BarrierList(Option<Vec<Barrier>>);

impl BarrierList {
    fn new(recorder: &Recorder) -> Self {
        Self(recorder.device.interests.barriers.then(Vec::new))
    }

    fn add(&mut self, [before, after]: [Scope; 2], bytes: Range<usize>) -> Result {
        if let Some(list) = &mut self.0 {
            list.try_push(Barrier { before, after, bytes })?;
        }
        Ok(())
    }

    fn record(self, recorder: &mut Recorder, events: &[vk::Event]) -> Result {
        for &event in events {
            recorder.get(event, "VUID-vkCmdWaitEvents-pEvents-parameter")?;
            recorder.push(Command::WaitEvent(event))?;
        }
        let Some(barriers) = self.0.or_else(|| recorder.is_rendering().then(Vec::new)) else { return Ok(()) };
        recorder.push(Command::Barriers { barriers, events: try_collect(events.iter().copied())? })
    }
}

/// Records what a transfer of ownership between two queue `families` means for a resource that the recording has.
fn change_owner<H: HandleOf<Object: Bindable>>(
    recorder: &mut Recorder,
    resource: H,
    families: [u32; 2],
) -> Result {
    let outside = [vk::QUEUE_FAMILY_EXTERNAL, vk::QUEUE_FAMILY_FOREIGN_EXT];
    let [is_acquired, is_released] = families.map(|family| outside.contains(&family));
    if is_acquired == is_released {
        return Ok(());
    }
    let regions =
        recorder.recording.objects[resource].memory_bindings().iter().filter_map(|part| part.region());
    let dma_bufs = regions.filter(|region| region.memory.is_dma_buf()).map(|region| region.memory.handle());
    for memory in Vec::from_iter(dma_bufs) {
        recorder.get(memory, "VUID-vkEndCommandBuffer-commandBuffer-00059")?;
        recorder.push(Command::ChangeOwner { memory, is_acquired })?;
    }
    Ok(())
}

/// Each part of the image's memory.
fn image_bytes(
    recorder: &mut Recorder,
    image: vk::Image,
    vuid: &'static str,
) -> Result<impl Iterator<Item = Range<usize>>> {
    Ok(recorder.get(image, vuid)?.memory_bindings().iter().map(|part| host_addresses(part.span())))
}

fn tensor_bytes(recorder: &mut Recorder, barrier: &vk::TensorMemoryBarrierARM) -> Result<Range<usize>> {
    let rules =
        ["VUID-VkTensorMemoryBarrierARM-tensor-parameter", "VUID-VkTensorMemoryBarrierARM-tensor-09758"];
    recorder.get_bound(barrier.tensor, rules)?;
    let tensor = &recorder.recording.objects[barrier.tensor];
    let families = [barrier.src_queue_family_index, barrier.dst_queue_family_index];
    let known = families.iter().all(|&family| family == 0 || family >= vk::QUEUE_FAMILY_FOREIGN_EXT);
    advise!(
        recorder.device.reporter,
        known,
        "VUID-VkTensorMemoryBarrierARM-tensor-09756",
        [tensor],
        "the barrier of {tensor} names the queue families {families:?}, but there is only family 0"
    );
    Ok(host_addresses(tensor.memory_binding().span()))
}

fn read_dependency(recorder: &mut Recorder, info: &Input<vk::DependencyInfo>) -> Result<BarrierList> {
    let mut list = BarrierList::new(recorder);
    // The four kinds of barrier have members of the same names, but no common type.
    macro_rules! add {
        ($barrier:expr, $bytes:expr) => {{
            let before = Scope { stages: $barrier.src_stage_mask, accesses: $barrier.src_access_mask };
            let after = Scope { stages: $barrier.dst_stage_mask, accesses: $barrier.dst_access_mask };
            list.add([before, after], $bytes)?
        }};
    }
    for barrier in info.memory_barriers() {
        add!(barrier, ALL_MEMORY);
    }
    for barrier in info.buffer_memory_barriers() {
        let buffer = recorder.get(barrier.buffer, "VUID-VkBufferMemoryBarrier2-buffer-parameter")?;
        add!(barrier, host_addresses(buffer.span(barrier.offset, barrier.size)));
        change_owner(
            recorder,
            barrier.buffer,
            [barrier.src_queue_family_index, barrier.dst_queue_family_index],
        )?;
    }
    for barrier in info.image_memory_barriers() {
        for bytes in image_bytes(recorder, barrier.image, "VUID-VkImageMemoryBarrier2-image-parameter")? {
            add!(barrier, bytes);
        }
        change_owner(
            recorder,
            barrier.image,
            [barrier.src_queue_family_index, barrier.dst_queue_family_index],
        )?;
    }
    let listed =
        info.all_chained::<vk::TensorDependencyInfoARM>().flat_map(|list| list.tensor_memory_barriers());
    for barrier in listed.chain(info.all_chained()) {
        add!(barrier, tensor_bytes(recorder, barrier)?);
        change_owner(
            recorder,
            barrier.tensor,
            [barrier.src_queue_family_index, barrier.dst_queue_family_index],
        )?;
    }
    Ok(list)
}

pub fn pipeline_barrier(
    recorder: &mut Recorder,
    before: vk::PipelineStageFlags,
    after: vk::PipelineStageFlags,
    _: vk::DependencyFlags,
    memory: &[Input<vk::MemoryBarrier>],
    buffers: &[Input<vk::BufferMemoryBarrier>],
    images: &[Input<vk::ImageMemoryBarrier>],
) -> Result {
    wait_events(recorder, &[], before, after, memory, buffers, images)
}

pub fn pipeline_barrier2(recorder: &mut Recorder, info: &Input<vk::DependencyInfo>) -> Result {
    read_dependency(recorder, info)?.record(recorder, &[])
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
    let scopes = |source, destination| [Scope::widened(before, source), Scope::widened(after, destination)];
    let mut list = BarrierList::new(recorder);
    for barrier in memory {
        list.add(scopes(barrier.src_access_mask, barrier.dst_access_mask), ALL_MEMORY)?;
    }
    // The stages are ordered even with no barrier in the lists.
    list.add(scopes(vk::AccessFlags::NONE, vk::AccessFlags::NONE), ALL_MEMORY)?;
    for barrier in buffers {
        let buffer = recorder.get(barrier.buffer, "VUID-VkBufferMemoryBarrier-buffer-parameter")?;
        let bytes = host_addresses(buffer.span(barrier.offset, barrier.size));
        list.add(scopes(barrier.src_access_mask, barrier.dst_access_mask), bytes)?;
        change_owner(
            recorder,
            barrier.buffer,
            [barrier.src_queue_family_index, barrier.dst_queue_family_index],
        )?;
    }
    for barrier in images {
        for bytes in image_bytes(recorder, barrier.image, "VUID-VkImageMemoryBarrier-image-parameter")? {
            list.add(scopes(barrier.src_access_mask, barrier.dst_access_mask), bytes)?;
        }
        change_owner(
            recorder,
            barrier.image,
            [barrier.src_queue_family_index, barrier.dst_queue_family_index],
        )?;
    }
    list.record(recorder, events)
}

pub fn wait_events2(
    recorder: &mut Recorder,
    events: &[vk::Event],
    infos: &[Input<vk::DependencyInfo>],
) -> Result {
    for (&event, info) in events.iter().zip(infos) {
        read_dependency(recorder, info)?.record(recorder, &[event])?;
    }
    Ok(())
}

pub fn set_event<Stages>(recorder: &mut Recorder, event: vk::Event, _: Stages) -> Result {
    recorder.get(event, "VUID-vkCmdSetEvent-event-parameter")?;
    recorder.push(Command::SetEvent { event, value: true })
}

pub fn reset_event<Stages>(recorder: &mut Recorder, event: vk::Event, _: Stages) -> Result {
    recorder.get(event, "VUID-vkCmdResetEvent-event-parameter")?;
    recorder.push(Command::SetEvent { event, value: false })
}
