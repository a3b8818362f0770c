//! Runs a queue's batches in order, and waits for them.
//!
//! Each queue has a thread, so work proceeds whatever the application does next. An application thread that
//! blocks on the queue's work may run that work itself, which saves handing it over and back.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use softtensor_tensor::{DefaultFloatMode, os};

use super::commands::run_recording;
use crate::core::error::Message;
use crate::core::signals::spin_until;
use crate::objects::fence;
use crate::objects::prelude::*;
use crate::objects::queue::{Batch, Queue};

/// An application thread with less stack than this leaves the work to the queue's thread.
const STACK_FOR_WORK: usize = 1 << 20;
/// An hour. Whoever is willing to wait this long will not mind overrunning the timeout.
const PATIENT_TIMEOUT: u64 = 3_600_000_000_000;

/// Accepts checked batches. Nothing can fail once the thread exists, so a refused submit changes nothing.
pub(super) fn enqueue(queue: &Queue, batches: Vec<Batch>) -> Result {
    let mut thread = queue.thread.lock();
    let thread = match &mut *thread {
        Some(thread) => thread,
        empty => empty.insert(start_thread(queue.share())?),
    };
    for batch in batches {
        queue.device.notify(|observer| observer.batch_submitted(queue));
        queue.push(batch);
    }
    thread.thread().unpark();
    Ok(())
}

fn start_thread(queue: Arc<Queue>) -> Result<JoinHandle<()>> {
    thread::Builder::new().name("softtensor-queue".into()).spawn(move || serve(&queue)).map_err(|cause| {
        let text = format!("cannot start the queue's thread: {cause}");
        Error::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, Message::new("out-of-memory", &[], text))
    })
}

fn serve(queue: &Queue) {
    while !queue.device.signals.is_lost() {
        if queue.pending.is_empty() {
            thread::park();
            continue;
        }
        // A helping thread may leave batches behind, so wait for it rather than go to sleep.
        let runner = queue.runner.lock();
        let expects_more = run_pending(queue, || false);
        drop(runner);
        if expects_more {
            spin_until(|| !queue.pending.is_empty(), Duration::MAX);
        }
    }
}

/// Runs pending batches on this thread until `done` holds, unless another thread is at it already.
fn help_until(queue: &Queue, done: impl Fn() -> bool) {
    if os::remaining_stack() >= STACK_FOR_WORK
        && let Ok(_runner) = queue.runner.try_lock()
    {
        run_pending(queue, done);
    }
}

/// Returns whether the last batch that it ran had no fence. Whoever waits for a fence runs the next batch itself;
/// others would have to wake the queue's thread for it.
fn run_pending(queue: &Queue, done: impl Fn() -> bool) -> bool {
    let _mode = DefaultFloatMode::enter();
    let device = &queue.device;
    let mut ended_without_fence = false;
    while !done()
        && !device.signals.is_lost()
        && let Some(batch) = queue.pending.pop()
    {
        ended_without_fence = batch.fence.is_none();
        let outcome = catch_unwind(AssertUnwindSafe(|| run_batch(queue, batch)));
        if let Err(error) = outcome.unwrap_or_else(|panic| Err(Error::from_panic("submitted work", panic))) {
            let _ = device.reporter.failure(error);
            device.signals.lose_device();
        }
    }
    ended_without_fence
}

fn run_batch(queue: &Queue, mut batch: Batch) -> Result {
    let device = &queue.device;
    device.signals.wait(u64::MAX, || batch.waits.iter().all(|wait| wait.semaphore.value() >= wait.value))?;
    device.notify(|observer| observer.batch_started(queue, &batch));
    let start = Instant::now();
    let command_buffers = batch.recordings.len();
    // Each recording is dropped before anyone hears of the end, so memory that is freed then goes at once.
    for recording in batch.recordings.drain(..) {
        run_recording(queue, &recording)?;
    }
    device.notify(|observer| observer.batch_finished(queue, &batch, command_buffers, start));
    queue.finish(batch);
    Ok(())
}

pub fn wait_idle(queue: &Queue) -> Result {
    let device = &queue.device;
    help_until(queue, || false);
    device.signals.wait(u64::MAX, || queue.is_idle())?;
    // The last batch counts as finished just before its runner signals its fence and semaphores.
    drop(queue.runner.lock());
    device.notify(|observer| observer.host_sees(device, queue.header(), u64::MAX));
    Ok(())
}

pub fn wait_device_idle(device: &Device) -> Result {
    device.queues().iter().try_for_each(|queue| wait_idle(queue))
}

pub fn wait_for_fences(device: &Device, fences: &[vk::Fence], wait_all: vk::Bool32, timeout: u64) -> Result {
    let fences = fence::get_all(device, fences, "VUID-vkWaitForFences-pFences-parameter")?;
    let needed = if wait_all == vk::FALSE { fences.len().min(1) } else { fences.len() };
    if timeout >= PATIENT_TIMEOUT && needed == fences.len() {
        for fence in &fences {
            if let Some(queue) = fence.pending_queue() {
                help_until(&queue, || !fence.is_pending());
            }
        }
    }
    device.signals.wait(timeout, || fences.iter().filter(|fence| fence.is_signaled()).count() >= needed)?;
    for fence in &fences {
        fence::observe(device, fence);
    }
    Ok(())
}
