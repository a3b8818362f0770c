//! Barriers and events.
//!
//! A queue runs its commands one after another in coherent memory, so only the hazard check needs barriers.

use std::ops::Range;

use vk::{AccessFlags2, PipelineStageFlags2};

use super::{Command, Recorder};
use crate::inspect::addresses;
use crate::inspect::hazards::{Barrier, Scope};
use crate::memory::Bindable;
use crate::prelude::*;

const ALL_MEMORY: Range<usize> = 0..usize::MAX;

/// The barriers of one command, while they are read.
struct Barriers<'a> {
    recorder: &'a mut Recorder,
    /// `None` unless hazards are checked.
    list: Option<Vec<Barrier>>,
}

/// Both generations of barriers have the same members and the same bits, in fields of different widths.
macro_rules! add_barrier {
    ($barriers:expr, $src_stages:expr, $dst_stages:expr, $barrier:expr, $bytes:expr) => {{
        let bytes = $bytes;
        let scope = |stages: u64, accesses: u64| Scope {
            stages: PipelineStageFlags2::from_raw(stages),
            accesses: AccessFlags2::from_raw(accesses),
        };
        if let Some(list) = &mut $barriers.list {
            let before = scope($src_stages.as_raw().into(), $barrier.src_access_mask.as_raw().into());
            list.try_push(Barrier {
                before,
                after: scope($dst_stages.as_raw().into(), $barrier.dst_access_mask.as_raw().into()),
                bytes,
            })?;
        }
    }};
}

impl<'a> Barriers<'a> {
    fn with(recorder: &'a mut Recorder, read: impl FnOnce(Self) -> Result) -> Result {
        /// Apart, so that the ordinary path has no list to look after.
        #[cold]
        fn listing<'a>(recorder: &'a mut Recorder, read: impl FnOnce(Barriers<'a>) -> Result) -> Result {
            read(Barriers { recorder, list: Some(Vec::new()) })
        }
        if recorder.checks_hazards { listing(recorder, read) } else { read(Self { recorder, list: None }) }
    }

    fn buffer(
        &mut self,
        buffer: vk::Buffer,
        offset: u64,
        size: u64,
        vuid: &'static str,
    ) -> Result<Range<usize>> {
        Ok(addresses(self.recorder.get(buffer, vuid)?.span(offset, size)))
    }

    fn image(&mut self, image: vk::Image, vuid: &'static str) -> Result<Range<usize>> {
        Ok(addresses(self.recorder.get(image, vuid)?.placement().span()))
    }

    fn tensor(&mut self, barrier: &vk::TensorMemoryBarrierARM) -> Result<Range<usize>> {
        let rules =
            ["VUID-VkTensorMemoryBarrierARM-tensor-parameter", "VUID-VkTensorMemoryBarrierARM-tensor-09758"];
        self.recorder.get_bound(barrier.tensor, rules)?;
        let tensor = &self.recorder.recording.objects[barrier.tensor];
        let families = [barrier.src_queue_family_index, barrier.dst_queue_family_index];
        let known = families.iter().all(|&family| family == 0 || family >= vk::QUEUE_FAMILY_FOREIGN_EXT);
        advise!(
            self.recorder.device.reporter,
            known,
            "VUID-VkTensorMemoryBarrierARM-tensor-09756",
            [tensor],
            "the barrier of {tensor} names the queue families {families:?}, but there is only family 0"
        );
        Ok(addresses(tensor.placement().span()))
    }

    fn read_first_generation(
        mut self,
        [before, after]: [vk::PipelineStageFlags; 2],
        memory: &[Input<vk::MemoryBarrier>],
        buffers: &[Input<vk::BufferMemoryBarrier>],
        images: &[Input<vk::ImageMemoryBarrier>],
    ) -> Result<Self> {
        // The stages are ordered even with no barrier in the lists.
        for barrier in memory.iter().map(|barrier| **barrier).chain([vk::MemoryBarrier::default()]) {
            add_barrier!(self, before, after, barrier, ALL_MEMORY);
        }
        for barrier in buffers {
            add_barrier!(
                self,
                before,
                after,
                barrier,
                self.buffer(
                    barrier.buffer,
                    barrier.offset,
                    barrier.size,
                    "VUID-VkBufferMemoryBarrier-buffer-parameter"
                )?
            );
        }
        for barrier in images {
            add_barrier!(
                self,
                before,
                after,
                barrier,
                self.image(barrier.image, "VUID-VkImageMemoryBarrier-image-parameter")?
            );
        }
        Ok(self)
    }

    fn read(mut self, info: &Input<vk::DependencyInfo>) -> Result<Self> {
        macro_rules! add_each {
            ($list:expr, $barrier:ident => $bytes:expr) => {
                for $barrier in $list {
                    add_barrier!(self, $barrier.src_stage_mask, $barrier.dst_stage_mask, $barrier, $bytes);
                }
            };
        }
        add_each!(info.memory_barriers(), barrier => ALL_MEMORY);
        add_each!(info.buffer_memory_barriers(), barrier => {
            self.buffer(barrier.buffer, barrier.offset, barrier.size, "VUID-VkBufferMemoryBarrier2-buffer-parameter")?
        });
        add_each!(info.image_memory_barriers(), barrier => {
            self.image(barrier.image, "VUID-VkImageMemoryBarrier2-image-parameter")?
        });
        let listed =
            info.all_chained::<vk::TensorDependencyInfoARM>().flat_map(|list| list.tensor_memory_barriers());
        add_each!(listed.chain(info.all_chained()), barrier => self.tensor(barrier)?);
        Ok(self)
    }

    fn record(self, events: &[vk::Event]) -> Result {
        for &event in events {
            self.recorder.get(event, "VUID-vkCmdWaitEvents-pEvents-parameter")?;
            self.recorder.push(Command::WaitEvent(event))?;
        }
        let Some(list) = self.list else { return Ok(()) };
        let lists = self.recorder.recording.rare_mut();
        let command = Command::Barriers(
            lists.barriers.try_extend(list.iter().cloned())?,
            lists.events.try_extend(events.iter().cloned())?,
        );
        self.recorder.push(command)
    }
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
    Barriers::with(recorder, move |barriers| barriers.read(info)?.record(&[]))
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
    Barriers::with(recorder, move |barriers| {
        barriers.read_first_generation([before, after], memory, buffers, images)?.record(events)
    })
}

pub fn wait_events2(
    recorder: &mut Recorder,
    events: &[vk::Event],
    infos: &[Input<vk::DependencyInfo>],
) -> Result {
    events.iter().zip(infos).try_for_each(|(&event, info)| {
        Barriers::with(recorder, |barriers| barriers.read(info)?.record(&[event]))
    })
}

pub fn set_event<Stages>(recorder: &mut Recorder, event: vk::Event, _: Stages) -> Result {
    recorder.get(event, "VUID-vkCmdSetEvent-event-parameter")?;
    recorder.push(Command::StoreEvent(event, true))
}

pub fn reset_event<Stages>(recorder: &mut Recorder, event: vk::Event, _: Stages) -> Result {
    recorder.get(event, "VUID-vkCmdResetEvent-event-parameter")?;
    recorder.push(Command::StoreEvent(event, false))
}
