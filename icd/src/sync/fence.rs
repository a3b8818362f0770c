//! `VkFence`.

use std::sync::Weak;
use std::sync::atomic::{AtomicBool, Ordering};

use antidote::Mutex;
use smallvec::SmallVec;

use crate::prelude::*;
use crate::queue::Queue;

/// An hour. Whoever is willing to wait this long will not mind overrunning the timeout.
const PATIENT_TIMEOUT: u64 = 3_600_000_000_000;

pub struct Fence {
    signaled: AtomicBool,
    /// The queue that will signal it.
    pending_on: Mutex<Option<Weak<Queue>>>,
}

object_kind!(Fence, vk::Fence, "fence", "VUID-vkDestroyFence-fence-parameter");

impl Fence {
    pub fn is_signaled(&self) -> bool {
        self.signaled.load(Ordering::Acquire)
    }

    pub fn is_pending(&self) -> bool {
        self.pending_on.lock().is_some()
    }

    pub fn enqueue(&self, queue: Weak<Queue>) {
        *self.pending_on.lock() = Some(queue);
        self.signaled.store(false, Ordering::Release);
    }

    pub fn signal(&self) {
        *self.pending_on.lock() = None;
        self.signaled.store(true, Ordering::Release);
    }
}

pub fn create(device: &Device, info: &Input<vk::FenceCreateInfo>, handle: &mut vk::Fence) -> Result {
    let signaled = AtomicBool::new(info.flags.contains(vk::FenceCreateFlags::SIGNALED));
    device.create(Fence { signaled, pending_on: Mutex::default() }, handle)
}

fn get_all(device: &Device, fences: &[vk::Fence], vuid: &'static str) -> Result<SmallVec<[Ref<Fence>; 4]>> {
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
    device.signals.ensure_not_lost()?;
    if observe(device, &fence) { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
}

/// Whether the fence is signalled, which the host then knows.
fn observe(device: &Device, fence: &Object<Fence>) -> bool {
    fence.is_signaled().then(|| device.host_sees(fence.header(), u64::MAX)).is_some()
}

pub fn wait(device: &Device, fences: &[vk::Fence], wait_all: vk::Bool32, timeout: u64) -> Result {
    let fences = get_all(device, fences, "VUID-vkWaitForFences-pFences-parameter")?;
    let needed = if wait_all == vk::FALSE { fences.len().min(1) } else { fences.len() };
    if timeout >= PATIENT_TIMEOUT && needed == fences.len() {
        for fence in &fences {
            let queue = fence.pending_on.lock().as_ref().and_then(Weak::upgrade);
            queue.inspect(|queue| queue.help_until(|| !fence.is_pending()));
        }
    }
    device.signals.wait(timeout, || fences.iter().filter(|fence| fence.is_signaled()).count() >= needed)?;
    fences.iter().for_each(|fence| _ = observe(device, fence));
    Ok(())
}
