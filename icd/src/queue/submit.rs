//! Reads and checks submissions.

use std::iter;

use hashbrown::HashMap;
use smallvec::SmallVec;
use vk::PipelineStageFlags2 as Stages;

use super::{Batch, Queue};
use crate::prelude::*;

/// The VUIDs that differ between the two submit commands.
pub struct SubmitRules {
    fence: &'static str,
    fence_signaled: &'static str,
    fence_pending: &'static str,
    wait_semaphore: &'static str,
    signal_semaphore: &'static str,
    never_signaled: &'static str,
    command_buffer: &'static str,
    pub executable: &'static str,
    pub primary: &'static str,
    protection: [&'static str; 2],
    protected_queue: &'static str,
}

const SUBMIT: SubmitRules = SubmitRules {
    fence: "VUID-vkQueueSubmit-fence-parameter",
    fence_signaled: "VUID-vkQueueSubmit-fence-00063",
    fence_pending: "VUID-vkQueueSubmit-fence-00064",
    wait_semaphore: "VUID-VkSubmitInfo-pWaitSemaphores-parameter",
    signal_semaphore: "VUID-VkSubmitInfo-pSignalSemaphores-parameter",
    never_signaled: "VUID-vkQueueSubmit-pWaitSemaphores-03238",
    command_buffer: "VUID-VkSubmitInfo-pCommandBuffers-parameter",
    executable: "VUID-vkQueueSubmit-pCommandBuffers-00070",
    primary: "VUID-VkSubmitInfo-pCommandBuffers-00075",
    protection: ["VUID-VkSubmitInfo-pNext-04120", "VUID-VkSubmitInfo-pNext-04148"],
    protected_queue: "VUID-vkQueueSubmit-queue-06448",
};

const SUBMIT_2: SubmitRules = SubmitRules {
    fence: "VUID-vkQueueSubmit2-fence-parameter",
    fence_signaled: "VUID-vkQueueSubmit2-fence-04894",
    fence_pending: "VUID-vkQueueSubmit2-fence-04895",
    wait_semaphore: "VUID-VkSemaphoreSubmitInfo-semaphore-parameter",
    signal_semaphore: "VUID-VkSemaphoreSubmitInfo-semaphore-parameter",
    never_signaled: "VUID-vkQueueSubmit2-semaphore-03873",
    command_buffer: "VUID-VkCommandBufferSubmitInfo-commandBuffer-parameter",
    executable: "VUID-vkQueueSubmit2-commandBuffer-03874",
    primary: "VUID-VkCommandBufferSubmitInfo-commandBuffer-03890",
    protection: ["VUID-VkSubmitInfo2-flags-03887", "VUID-VkSubmitInfo2-flags-03886"],
    protected_queue: "VUID-vkQueueSubmit2-queue-06447",
};

type Batches = SmallVec<[Batch; 1]>;

pub fn submit(queue: &Queue, submits: &[Input<vk::SubmitInfo>], fence: vk::Fence) -> Result {
    fn with_values<'a>(
        semaphores: &'a [vk::Semaphore],
        values: Option<&'a [u64]>,
    ) -> impl Iterator<Item = (vk::Semaphore, u64)> {
        iter::zip(semaphores, values.into_iter().flatten().chain(iter::repeat(&0)))
            .map(|(&semaphore, &value)| (semaphore, value))
    }
    ensure_room_for::<Batch>(submits.len())?;
    let batches = submits.iter().map(|submit| {
        ensure_room_for_items([
            submit.wait_semaphore_count,
            submit.command_buffer_count,
            submit.signal_semaphore_count,
        ])?;
        check_frame_boundary(&queue.device, submit)?;
        let stages =
            submit.wait_dst_stage_mask().iter().map(|stages| Stages::from_raw(stages.as_raw().into()));
        let stages = stages.chain(iter::repeat(Stages::ALL_COMMANDS));
        let timeline = submit.chained::<vk::TimelineSemaphoreSubmitInfo>();
        queue.batch(
            &SUBMIT,
            submit
                .chained::<vk::ProtectedSubmitInfo>()
                .is_some_and(|chained| chained.protected_submit != vk::FALSE),
            with_values(submit.wait_semaphores(), timeline.map(|timeline| timeline.wait_semaphore_values()))
                .zip(stages),
            submit.command_buffers().iter().copied(),
            with_values(
                submit.signal_semaphores(),
                timeline.map(|timeline| timeline.signal_semaphore_values()),
            ),
        )
    });
    queue.accept(&SUBMIT, batches.collect::<Result<_>>()?, fence)
}

pub fn submit2(queue: &Queue, submits: &[Input<vk::SubmitInfo2>], fence: vk::Fence) -> Result {
    ensure_room_for::<Batch>(submits.len())?;
    let batches = submits.iter().map(|submit| {
        ensure_room_for_items([
            submit.wait_semaphore_info_count,
            submit.command_buffer_info_count,
            submit.signal_semaphore_info_count,
        ])?;
        check_frame_boundary(&queue.device, submit)?;
        queue.batch(
            &SUBMIT_2,
            submit.flags.contains(vk::SubmitFlags::PROTECTED),
            submit.wait_semaphore_infos().iter().map(|info| ((info.semaphore, info.value), info.stage_mask)),
            submit.command_buffer_infos().iter().map(|info| info.command_buffer),
            submit.signal_semaphore_infos().iter().map(|info| (info.semaphore, info.value)),
        )
    });
    queue.accept(&SUBMIT_2, batches.collect::<Result<_>>()?, fence)
}

/// For the waits, the command buffers and the signals of one batch, none of which takes more than three words.
fn ensure_room_for_items(counts: [u32; 3]) -> Result {
    ensure_room_for::<[u64; 3]>(counts.into_iter().map(|count| count as usize).sum())
}

/// A frame boundary is a note for tools, so all that it asks of a driver is to accept it.
fn check_frame_boundary<T: vk::TaggedStructure>(device: &Device, submit: &Input<T>) -> Result {
    let tensors =
        submit.chained::<vk::FrameBoundaryTensorsARM>().map_or(&[][..], |boundary| boundary.tensors());
    tensors.iter().try_for_each(|&tensor| {
        device.get(tensor, "VUID-VkFrameBoundaryTensorsARM-pTensors-parameter").map(drop)
    })
}

impl Queue {
    fn batch(
        &self,
        rules: &SubmitRules,
        protected: bool,
        waits: impl Iterator<Item = ((vk::Semaphore, u64), Stages)>,
        command_buffers: impl Iterator<Item = vk::CommandBuffer>,
        signals: impl Iterator<Item = (vk::Semaphore, u64)>,
    ) -> Result<Batch> {
        let device = &self.device;
        let capable = self.flags.contains(vk::DeviceQueueCreateFlags::PROTECTED);
        require!(
            capable || !protected,
            rules.protected_queue,
            [self],
            "a protected submit needs a protected queue, which {} is not",
            self.header
        );
        let wait = |((handle, value), stages)| Ok((device.get(handle, rules.wait_semaphore)?, value, stages));
        let signal = |(handle, value)| Ok((device.get(handle, rules.signal_semaphore)?, value));
        let recording = |handle| {
            let buffer = device.command_buffers.get(handle, rules.command_buffer)?;
            let vuid = rules.protection[usize::from(protected)];
            require!(
                buffer.protected == protected,
                vuid,
                [buffer],
                "{} is {}, but its submit is {}",
                buffer.header(),
                protection(buffer.protected),
                protection(protected)
            );
            buffer.submittable(rules)
        };
        Ok(Batch {
            waits: waits.map(wait).collect::<Result<_>>()?,
            recordings: command_buffers.map(recording).collect::<Result<_>>()?,
            signals: signals.map(signal).collect::<Result<_>>()?,
            ..Batch::default()
        })
    }

    fn accept(&self, rules: &SubmitRules, mut batches: Batches, fence: vk::Fence) -> Result {
        self.device.signals.ensure_not_lost()?;
        check_binary_waits(rules, &batches)?;
        if let Some(fence) = self.device.get_optional(fence, rules.fence)? {
            require!(
                !fence.is_pending(),
                rules.fence_pending,
                [fence],
                "{fence} belongs to a submit that has not finished"
            );
            advise!(
                self.device.reporter,
                !fence.is_signaled(),
                rules.fence_signaled,
                [fence],
                "{fence} was not reset before this submit"
            );
            match batches.last_mut() {
                Some(last) => last.fence = Some(fence),
                None => batches.push(Batch { fence: Some(fence), ..Batch::default() }),
            }
        }
        self.device.faults.submit().inspect_err(|_| self.device.signals.lose_device())?;
        self.enqueue(batches.into_iter())
    }
}

/// A wait for a binary semaphore that nothing will signal would hang the queue.
fn check_binary_waits(rules: &SubmitRules, batches: &[Batch]) -> Result {
    let mut available = HashMap::new();
    for batch in batches {
        let steps = batch
            .waits
            .iter()
            .map(|wait| (&wait.0, -1))
            .chain(batch.signals.iter().map(|signal| (&signal.0, 1)));
        for (semaphore, change) in steps.filter(|(semaphore, _)| !semaphore.timeline) {
            let count =
                available.entry(semaphore.handle()).or_insert_with(|| semaphore.unconsumed_signals() as i64);
            *count += change;
            require!(
                *count >= 0,
                rules.never_signaled,
                [semaphore],
                "no submitted work signals the binary {semaphore}"
            );
        }
    }
    Ok(())
}
