//! `VkQueue`: runs submitted batches in order.
//!
//! Each queue has a thread, so work proceeds whatever the application does next. An application thread that
//! blocks on the queue's work may run that work itself, which saves handing it over and back.

pub mod submit;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use antidote::Mutex;
use crossbeam::queue::SegQueue;
use serde_json::json;
use smallvec::SmallVec;
use softtensor_tensor::{DefaultFloatMode, os};

use crate::boundary::{Dispatchable, LoaderSlot};
use crate::command::Recording;
use crate::error::Message;
use crate::inspect::hazards::Clock;
use crate::object::Header;
use crate::prelude::*;
use crate::reporter::Reporter;
use crate::sync::fence::Fence;
use crate::sync::semaphore::Semaphore;
use crate::sync::spin_until;

/// An application thread with less stack than this leaves the work to the queue's thread.
const STACK_FOR_WORK: usize = 1 << 20;

#[derive(Default)]
pub struct Batch {
    /// Each with the value that it must reach, and the stages that wait for that.
    waits: SmallVec<[(Ref<Semaphore>, u64, vk::PipelineStageFlags2); 1]>,
    recordings: SmallVec<[Arc<Recording>; 2]>,
    signals: SmallVec<[(Ref<Semaphore>, u64); 1]>,
    fence: Option<Ref<Fence>>,
    /// What the host had seen end when it submitted the batch, if hazards are checked.
    submitted_at: Clock,
}

#[repr(C)]
pub struct Queue {
    loader: LoaderSlot,
    header: Header,
    this: Weak<Queue>,
    device: Arc<Device>,
    pub flags: vk::DeviceQueueCreateFlags,
    pub index: u32,
    /// Among all the queues of the device.
    number: usize,
    pending: SegQueue<Batch>,
    /// Held by the thread that takes and runs batches.
    runner: Mutex<()>,
    submitted: AtomicU64,
    completed: AtomicU64,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Dispatchable for Queue {
    type Handle = vk::Queue;

    fn reporter(&self) -> &Reporter {
        &self.device.reporter
    }

    fn is_inherited(&self) -> bool {
        self.device.is_inherited()
    }
}

impl Queue {
    pub fn new(
        device: Arc<Device>,
        flags: vk::DeviceQueueCreateFlags,
        index: u32,
        number: usize,
    ) -> Arc<Self> {
        Arc::new_cyclic(|this: &Weak<Self>| Self {
            loader: LoaderSlot::default(),
            header: Header::new(vk::ObjectType::QUEUE, "queue", this.as_ptr().addr() as u64),
            this: this.clone(),
            device,
            flags,
            index,
            number,
            pending: SegQueue::new(),
            runner: Mutex::default(),
            submitted: AtomicU64::new(0),
            completed: AtomicU64::new(0),
            thread: Mutex::default(),
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn is_idle(&self) -> bool {
        self.completed.load(Ordering::Acquire) >= self.submitted.load(Ordering::Acquire)
    }

    pub fn wait_idle(&self) -> Result {
        self.help_until(|| false);
        self.device.signals.wait(u64::MAX, || self.is_idle())?;
        // The last batch counts as completed just before its runner signals its fence and semaphores.
        drop(self.runner.lock());
        self.device.host_sees(&self.header, u64::MAX);
        Ok(())
    }

    /// Runs pending batches on this thread until `done` holds, unless another thread is at it already.
    pub fn help_until(&self, done: impl Fn() -> bool) {
        if os::remaining_stack() >= STACK_FOR_WORK
            && let Ok(_runner) = self.runner.try_lock()
        {
            self.run_pending(done);
        }
    }

    /// Joins the thread. The device must have been marked lost, which ends any work.
    pub fn stop(&self) {
        if let Some(thread) = self.thread.lock().take() {
            thread.thread().unpark();
            // `run_pending` catches every panic.
            let _ = thread.join();
        }
    }

    /// Accepts checked batches. Nothing can fail once the thread exists, so a refused submit changes nothing.
    fn enqueue(&self, batches: impl Iterator<Item = Batch>) -> Result {
        let mut thread = self.thread.lock();
        let thread = match &mut *thread {
            Some(thread) => thread,
            empty => {
                empty.insert(self.this.upgrade().expect("a queue that is in use is alive").start_thread()?)
            }
        };
        for mut batch in batches {
            self.device.track(|hazards| batch.submitted_at = hazards.host_clock());
            batch.waits.iter_mut().for_each(|(semaphore, value, _)| *value = semaphore.enqueue_wait(*value));
            batch.signals.iter_mut().for_each(|(semaphore, value)| *value = semaphore.enqueue_signal(*value));
            batch.fence.iter().for_each(|fence| fence.enqueue(self.this.clone()));
            self.submitted.fetch_add(1, Ordering::Release);
            self.pending.push(batch);
        }
        thread.thread().unpark();
        Ok(())
    }

    fn start_thread(self: Arc<Self>) -> Result<JoinHandle<()>> {
        let serve = move || {
            while !self.device.signals.is_lost() {
                // A helper may leave batches behind, so wait for it rather than go to sleep.
                if self.pending.is_empty() {
                    thread::park();
                    continue;
                }
                let runner = self.runner.lock();
                let had_fence = self.run_pending(|| false);
                drop(runner);
                // Whoever waits for a fence runs the next batch itself. Others would have to wake this thread.
                if !had_fence {
                    spin_until(|| !self.pending.is_empty(), Duration::MAX);
                }
            }
        };
        thread::Builder::new().name("softtensor-queue".into()).spawn(serve).map_err(|cause| {
            let text = format!("cannot start the queue's thread: {cause}");
            Error::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, Message::new("out-of-memory", &[], text))
        })
    }

    /// Returns false if it ran a batch, and the last had no fence.
    fn run_pending(&self, done: impl Fn() -> bool) -> bool {
        let _mode = DefaultFloatMode::enter();
        let (signals, mut had_fence) = (&self.device.signals, true);
        while !done()
            && !signals.is_lost()
            && let Some(batch) = self.pending.pop()
        {
            had_fence = batch.fence.is_some();
            let outcome = catch_unwind(AssertUnwindSafe(|| self.run(batch)));
            if let Err(error) =
                outcome.unwrap_or_else(|panic| Err(Error::from_panic("submitted work", panic)))
            {
                let _ = self.device.reporter.failure(error);
                signals.lose_device();
            }
        }
        had_fence
    }

    fn run(&self, Batch { waits, recordings, signals, fence, submitted_at }: Batch) -> Result {
        let (device, number) = (&self.device, self.number);
        device
            .signals
            .wait(u64::MAX, || waits.iter().all(|(semaphore, value, _)| semaphore.value() >= *value))?;
        device.track(|hazards| {
            hazards.start_batch(number, &submitted_at);
            waits.iter().for_each(|(semaphore, value, stages)| {
                hazards.wait_for_semaphore(number, semaphore.header().raw_handle(), *value, *stages)
            });
        });
        let (start, count) =
            (device.inspector.as_ref().map(|inspector| (inspector, Instant::now())), recordings.len());
        // Each recording is dropped before anyone hears of the end, so memory that is freed then goes at once.
        recordings.into_iter().try_for_each(|recording| recording.execute(device, number))?;
        if let Some((inspector, start)) = start {
            inspector.trace(device, number, "submit", (start, Instant::now()), || {
                ("submit".into(), json!({ "command buffers": count }))
            });
        }
        device.track(|hazards| {
            let ends =
                fence.iter().map(|fence| fence.header()).chain([&self.header]).map(|header| (header, 0));
            let values = signals.iter().map(|(semaphore, value)| (semaphore.header(), *value));
            ends.chain(values).for_each(|(header, value)| hazards.signal(number, header.raw_handle(), value));
        });
        self.completed.fetch_add(1, Ordering::Release);
        signals.iter().for_each(|(semaphore, value)| semaphore.signal(*value));
        fence.inspect(|fence| fence.signal());
        self.device.signals.notify();
        Ok(())
    }
}
