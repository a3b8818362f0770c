//! `VkFence`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use antidote::Mutex;

use super::prelude::*;
use super::queue::Queue;

/// A caller that asks again within this time, so often in a row, has nothing else to do.
const POLL_GAP: Duration = Duration::from_micros(100);
const SPINNING_POLLS: u32 = 4;
/// The longest that such a caller then sleeps in a poll, in nanoseconds.
const POLL_SLEEP: u64 = 1_000_000;

pub struct Fence {
    signaled: AtomicBool,
    /// The queue that will signal it.
    pending_on: Mutex<Option<Weak<Queue>>>,
    /// When the latest poll returned, and how many had come in quick succession.
    polls: Mutex<Option<(Instant, u32)>>,
}

object_kind!(Fence, vk::Fence, "fence", "VUID-vkDestroyFence-fence-parameter");

impl Fence {
    pub fn is_signaled(&self) -> bool {
        self.signaled.load(Ordering::Acquire)
    }

    pub fn is_pending(&self) -> bool {
        self.pending_on.lock().is_some()
    }

    pub fn pending_queue(&self) -> Option<Arc<Queue>> {
        self.pending_on.lock().as_ref()?.upgrade()
    }

    pub fn enqueue(&self, queue: Weak<Queue>) {
        *self.pending_on.lock() = Some(queue);
        *self.polls.lock() = None;
        self.signaled.store(false, Ordering::Release);
    }

    pub fn signal(&self) {
        *self.pending_on.lock() = None;
        self.signaled.store(true, Ordering::Release);
    }
}

pub fn create(device: &Device, info: &Input<vk::FenceCreateInfo>, handle: &mut vk::Fence) -> Result {
    let signaled = AtomicBool::new(info.flags.contains(vk::FenceCreateFlags::SIGNALED));
    device.create(Fence { signaled, pending_on: Mutex::default(), polls: Mutex::default() }, handle)
}

pub fn get_all(device: &Device, fences: &[vk::Fence], vuid: &'static str) -> Result<Vec<Ref<Fence>>> {
    fences.iter().map(|&fence| device.get(fence, vuid)).collect()
}

pub fn reset(device: &Device, fences: &[vk::Fence]) -> Result {
    for fence in get_all(device, fences, "VUID-vkResetFences-pFences-parameter")? {
        advise!(
            device.reporter,
            !fence.is_pending(),
            "VUID-vkResetFences-pFences-01123",
            [fence],
            "{fence} is reset before its submit has finished"
        );
        fence.signaled.store(false, Ordering::Release);
    }
    Ok(())
}

pub fn status(device: &Device, fence: vk::Fence) -> Result {
    let fence = device.get(fence, "VUID-vkGetFenceStatus-fence-parameter")?;
    if fence.is_pending() {
        rest_if_spinning(device, &fence);
    }
    device.signals.ensure_not_lost()?;
    if observe(device, &fence) { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
}

/// A thread that spins on a fence would take a core from the work that it awaits. The signal ends its sleep at once.
fn rest_if_spinning(device: &Device, fence: &Fence) {
    let recent = fence.polls.lock().filter(|(returned, _)| returned.elapsed() < POLL_GAP);
    let count = recent.map_or(1, |(_, count)| count.saturating_add(1));
    if count > SPINNING_POLLS {
        // The caller sees for itself how the wait ended.
        _ = device.signals.wait(POLL_SLEEP, || fence.is_signaled());
    }
    *fence.polls.lock() = Some((Instant::now(), count));
}

/// Whether the fence is signalled, which the host then knows.
pub fn observe(device: &Device, fence: &Object<Fence>) -> bool {
    let signaled = fence.is_signaled();
    if signaled {
        device.notify(|observer| observer.host_sees(device, fence.header(), u64::MAX));
    }
    signaled
}
