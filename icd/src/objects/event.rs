//! `VkEvent`.

use std::sync::atomic::{AtomicBool, Ordering};

use super::prelude::*;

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
    let event = device.get(event, "VUID-vkGetEventStatus-event-parameter")?;
    device.signals.ensure_not_lost()?;
    if !event.is_set() {
        return Err(vk::Result::EVENT_RESET.into());
    }
    device.notify(|observer| observer.host_sees(device, event.header(), u64::MAX));
    Err(vk::Result::EVENT_SET.into())
}

pub fn set(device: &Device, event: vk::Event) -> Result {
    device.notify(|observer| observer.host_signals());
    device.get(event, "VUID-vkSetEvent-event-parameter").map(|event| event.store(device, true))
}

pub fn reset(device: &Device, event: vk::Event) -> Result {
    device.get(event, "VUID-vkResetEvent-event-parameter").map(|event| event.store(device, false))
}
