//! Reads and checks submissions.

use std::sync::Arc;

use hashbrown::HashMap;
use vk::PipelineStageFlags2 as Stages;

use super::check::check_recording;
use super::queue::enqueue;
use crate::objects::command_buffer::Recording;
use crate::objects::prelude::*;
use crate::objects::queue::{Batch, Queue, SemaphoreSignal, SemaphoreWait};

/// The VUIDs that differ between the two submit commands.
struct SubmitRules {
    fence: &'static str,
    fence_signaled: &'static str,
    fence_pending: &'static str,
    wait_semaphore: &'static str,
    signal_semaphore: &'static str,
    never_signaled: &'static str,
    command_buffer: &'static str,
    executable: &'static str,
    primary: &'static str,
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

/// One call of either command.
struct Submission<'a> {
    queue: &'a Queue,
    device: &'a Device,
    rules: &'static SubmitRules,
}

pub fn submit(queue: &Queue, submits: &[Input<vk::SubmitInfo>], fence: vk::Fence) -> Result {
    let call = Submission { queue, device: &queue.device, rules: &SUBMIT };
    let mut batches = Vec::new();
    for submit in submits {
        let protected = submit
            .chained::<vk::ProtectedSubmitInfo>()
            .is_some_and(|chained| chained.protected_submit != vk::FALSE);
        let mut batch = call.new_batch(submit, protected)?;
        // Binary semaphores need no values.
        let timeline = submit.chained::<vk::TimelineSemaphoreSubmitInfo>();
        let wait_values = timeline.map_or(&[][..], |timeline| timeline.wait_semaphore_values());
        let signal_values = timeline.map_or(&[][..], |timeline| timeline.signal_semaphore_values());
        for (index, &semaphore) in submit.wait_semaphores().iter().enumerate() {
            let value = wait_values.get(index).copied().unwrap_or(0);
            let stages = submit.wait_dst_stage_mask().get(index);
            let stages =
                stages.map_or(Stages::ALL_COMMANDS, |stages| Stages::from_raw(stages.as_raw().into()));
            batch.waits.try_push(call.wait(semaphore, value, stages)?)?;
        }
        for &buffer in submit.command_buffers() {
            batch.recordings.try_push(call.recording(buffer, protected)?)?;
        }
        for (index, &semaphore) in submit.signal_semaphores().iter().enumerate() {
            let value = signal_values.get(index).copied().unwrap_or(0);
            batch.signals.try_push(call.signal(semaphore, value)?)?;
        }
        batches.try_push(batch)?;
    }
    call.accept(batches, fence)
}

pub fn submit2(queue: &Queue, submits: &[Input<vk::SubmitInfo2>], fence: vk::Fence) -> Result {
    let call = Submission { queue, device: &queue.device, rules: &SUBMIT_2 };
    let mut batches = Vec::new();
    for submit in submits {
        let protected = submit.flags.contains(vk::SubmitFlags::PROTECTED);
        let mut batch = call.new_batch(submit, protected)?;
        for info in submit.wait_semaphore_infos() {
            batch.waits.try_push(call.wait(info.semaphore, info.value, info.stage_mask)?)?;
        }
        for info in submit.command_buffer_infos() {
            batch.recordings.try_push(call.recording(info.command_buffer, protected)?)?;
        }
        for info in submit.signal_semaphore_infos() {
            batch.signals.try_push(call.signal(info.semaphore, info.value)?)?;
        }
        batches.try_push(batch)?;
    }
    call.accept(batches, fence)
}

impl Submission<'_> {
    fn new_batch<T: vk::TaggedStructure>(&self, submit: &Input<T>, protected: bool) -> Result<Batch> {
        ensure_room(0)?;
        // A frame boundary is a note for tools, so all that it asks of a driver is to accept it.
        if let Some(boundary) = submit.chained::<vk::FrameBoundaryTensorsARM>() {
            for &tensor in boundary.tensors() {
                self.device.get(tensor, "VUID-VkFrameBoundaryTensorsARM-pTensors-parameter")?;
            }
        }
        let queue = self.queue;
        require!(
            !protected || queue.flags.contains(vk::DeviceQueueCreateFlags::PROTECTED),
            self.rules.protected_queue,
            [queue],
            "a protected submit needs a protected queue, which {} is not",
            queue.header()
        );
        Ok(Batch::default())
    }

    fn wait(&self, semaphore: vk::Semaphore, value: u64, stages: Stages) -> Result<SemaphoreWait> {
        Ok(SemaphoreWait { semaphore: self.device.get(semaphore, self.rules.wait_semaphore)?, value, stages })
    }

    fn signal(&self, semaphore: vk::Semaphore, value: u64) -> Result<SemaphoreSignal> {
        Ok(SemaphoreSignal { semaphore: self.device.get(semaphore, self.rules.signal_semaphore)?, value })
    }

    fn recording(&self, handle: vk::CommandBuffer, protected: bool) -> Result<Arc<Recording>> {
        let rules = self.rules;
        let buffer = self.device.command_buffers.get(handle, rules.command_buffer)?;
        let name = buffer.header();
        require!(
            buffer.protected == protected,
            rules.protection[usize::from(protected)],
            [buffer],
            "{name} is {}, but its submit is {}",
            protection(buffer.protected),
            protection(protected)
        );
        require!(
            !buffer.secondary,
            rules.primary,
            [buffer],
            "{name} is secondary, but only primary command buffers can be submitted"
        );
        let recording = buffer.executable(rules.executable)?;
        check_recording(self.device, &recording, name, rules.executable)?;
        Ok(recording)
    }

    fn accept(&self, mut batches: Vec<Batch>, fence: vk::Fence) -> Result {
        let Self { queue, device, rules } = *self;
        device.signals.ensure_not_lost()?;
        self.check_binary_waits(&batches)?;
        if let Some(fence) = device.get_optional(fence, rules.fence)? {
            require!(
                !fence.is_pending(),
                rules.fence_pending,
                [fence],
                "{fence} belongs to a submit that has not finished"
            );
            advise!(
                device.reporter,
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
        ensure_room_for::<Batch>(batches.len())?;
        device.faults.submit().inspect_err(|_| device.signals.lose_device())?;
        enqueue(queue, batches)
    }

    /// A wait for a binary semaphore that nothing will signal would hang the queue.
    fn check_binary_waits(&self, batches: &[Batch]) -> Result {
        let mut available = HashMap::new();
        for batch in batches {
            let waits = batch.waits.iter().map(|wait| (&wait.semaphore, -1));
            let signals = batch.signals.iter().map(|signal| (&signal.semaphore, 1));
            for (semaphore, change) in waits.chain(signals).filter(|(semaphore, _)| !semaphore.timeline) {
                available.try_reserve(1)?;
                let count = available
                    .entry(semaphore.handle())
                    .or_insert_with(|| semaphore.unconsumed_signals() as i64);
                *count += change;
                require!(
                    *count >= 0,
                    self.rules.never_signaled,
                    [semaphore],
                    "no submitted work signals the binary {semaphore}"
                );
            }
        }
        Ok(())
    }
}
