//! `VkQueue`: the batches that have been submitted and have yet to end.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;

use antidote::Mutex;
use crossbeam::queue::SegQueue;

use super::command_buffer::Recording;
use super::fence::Fence;
use super::prelude::*;
use super::semaphore::Semaphore;
use crate::core::handle::{Dispatchable, Header, LoaderSlot};
use crate::core::reporter::Reporter;

#[derive(Default)]
pub struct Batch {
    pub waits: Vec<SemaphoreWait>,
    pub recordings: Vec<Arc<Recording>>,
    pub signals: Vec<SemaphoreSignal>,
    pub fence: Option<Ref<Fence>>,
}

pub struct SemaphoreWait {
    pub semaphore: Ref<Semaphore>,
    pub value: u64,
    pub stages: vk::PipelineStageFlags2,
}

pub struct SemaphoreSignal {
    pub semaphore: Ref<Semaphore>,
    pub value: u64,
}

#[repr(C)]
pub struct Queue {
    loader: LoaderSlot,
    header: Header,
    this: Weak<Queue>,
    pub device: Arc<Device>,
    pub flags: vk::DeviceQueueCreateFlags,
    pub index: u32,
    /// Among all the queues of the device.
    pub number: usize,
    pub pending: SegQueue<Batch>,
    /// Held by the thread that takes and runs batches.
    pub runner: Mutex<()>,
    /// Started by the first submit.
    pub thread: Mutex<Option<JoinHandle<()>>>,
    /// How many batches are pending or running.
    unfinished: AtomicU64,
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
            thread: Mutex::default(),
            unfinished: AtomicU64::new(0),
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("a queue that is in use is alive")
    }

    pub fn is_idle(&self) -> bool {
        self.unfinished.load(Ordering::Acquire) == 0
    }

    /// Adds a checked batch, and gives its binary semaphores their values.
    pub fn push(&self, mut batch: Batch) {
        for wait in &mut batch.waits {
            wait.value = wait.semaphore.enqueue_wait(wait.value);
        }
        for signal in &mut batch.signals {
            signal.value = signal.semaphore.enqueue_signal(signal.value);
        }
        if let Some(fence) = &batch.fence {
            fence.enqueue(self.this.clone());
        }
        self.unfinished.fetch_add(1, Ordering::Release);
        self.pending.push(batch);
    }

    /// Tells everyone who waits that a batch has ended.
    pub fn finish(&self, batch: Batch) {
        self.unfinished.fetch_sub(1, Ordering::Release);
        for signal in &batch.signals {
            signal.semaphore.signal(signal.value);
        }
        if let Some(fence) = &batch.fence {
            fence.signal();
        }
        self.device.signals.notify();
    }

    /// Joins the thread. The device must have been marked lost, which ends any work.
    pub fn stop(&self) {
        if let Some(thread) = self.thread.lock().take() {
            thread.thread().unpark();
            // The thread catches every panic of the work that it runs.
            let _ = thread.join();
        }
    }
}
