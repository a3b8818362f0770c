//! `VkFence`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use antidote::Mutex;

use super::prelude::*;
use super::queue::Queue;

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

    pub fn pending_queue(&self) -> Option<Arc<Queue>> {
        self.pending_on.lock().as_ref()?.upgrade()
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
    device.signals.ensure_not_lost()?;
    if observe(device, &fence) { Ok(()) } else { Err(vk::Result::NOT_READY.into()) }
}

/// Whether the fence is signalled, which the host then knows.
pub fn observe(device: &Device, fence: &Object<Fence>) -> bool {
    let signaled = fence.is_signaled();
    if signaled {
        device.notify(|observer| observer.host_sees(device, fence.header(), u64::MAX));
    }
    signaled
}
