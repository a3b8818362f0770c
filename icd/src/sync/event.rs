//! `VkEvent`.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::prelude::*;

pub struct Event(AtomicBool);

object_kind!(Event, vk::Event, "event", "VUID-vkDestroyEvent-event-parameter");

impl Event {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    pub fn store(&self, device: &Device, set: bool) {
        self.0.store(set, Ordering::Release);
        device.signals.notify();
    }
}

pub fn create(device: &Device, _: &Input<vk::EventCreateInfo>, handle: &mut vk::Event) -> Result {
    device.create(Event(AtomicBool::new(false)), handle)
}

pub fn status(device: &Device, event: vk::Event) -> Result {
    let set = device.get(event, "VUID-vkGetEventStatus-event-parameter")?.is_set();
    device.signals.ensure_not_lost()?;
    Err(if set { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET }.into())
}

pub fn set(device: &Device, event: vk::Event) -> Result {
    device.get(event, "VUID-vkSetEvent-event-parameter").map(|event| event.store(device, true))
}

pub fn reset(device: &Device, event: vk::Event) -> Result {
    device.get(event, "VUID-vkResetEvent-event-parameter").map(|event| event.store(device, false))
}
