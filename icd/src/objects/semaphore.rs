//! `VkSemaphore`. A binary semaphore is a timeline that counts its signals.

use std::iter;
use std::sync::atomic::{AtomicU64, Ordering};

use super::prelude::*;

pub struct Semaphore {
    pub timeline: bool,
    value: AtomicU64,
    /// Of a binary semaphore, how many signals and waits have been submitted.
    signals: AtomicU64,
    waits: AtomicU64,
}

object_kind!(Semaphore, vk::Semaphore, "semaphore", "VUID-vkDestroySemaphore-semaphore-parameter");

impl Semaphore {
    pub fn value(&self) -> u64 {
        self.value.load(Ordering::Acquire)
    }

    pub fn signal(&self, value: u64) {
        self.value.fetch_max(value, Ordering::AcqRel);
    }

    /// For a binary semaphore, with no submit.
    pub fn signal_from_host(&self) {
        self.signal(self.enqueue_signal(0));
    }

    /// Of a binary semaphore, the submitted signals that no submitted wait consumes.
    pub fn unconsumed_signals(&self) -> u64 {
        self.signals.load(Ordering::Relaxed).saturating_sub(self.waits.load(Ordering::Relaxed))
    }

    /// The value that a submitted wait waits for.
    pub fn enqueue_wait(&self, timeline_value: u64) -> u64 {
        if self.timeline { timeline_value } else { self.waits.fetch_add(1, Ordering::Relaxed) + 1 }
    }

    /// The value that a submitted signal sets.
    pub fn enqueue_signal(&self, timeline_value: u64) -> u64 {
        if self.timeline { timeline_value } else { self.signals.fetch_add(1, Ordering::Relaxed) + 1 }
    }
}

pub fn create(device: &Device, info: &Input<vk::SemaphoreCreateInfo>, handle: &mut vk::Semaphore) -> Result {
    let timeline = info
        .chained::<vk::SemaphoreTypeCreateInfo>()
        .filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    let value = AtomicU64::new(timeline.map_or(0, |kind| kind.initial_value));
    device
        .create(Semaphore { timeline: timeline.is_some(), value, signals: 0.into(), waits: 0.into() }, handle)
}

impl Object<Semaphore> {
    fn expect_timeline(&self, vuid: &'static str) -> Result<&Self> {
        require!(self.timeline, vuid, [self], "{self} is not a timeline semaphore");
        Ok(self)
    }
}

/// The host has seen the semaphore at `value` or above.
fn observe(device: &Device, semaphore: &Object<Semaphore>, value: u64) {
    if value > 0 && semaphore.value() >= value {
        device.notify(|observer| observer.host_sees(device, semaphore.header(), value));
    }
}

pub fn counter_value(device: &Device, semaphore: vk::Semaphore, value: &mut u64) -> Result {
    let objects = device.objects.read();
    let semaphore = objects
        .get(semaphore, "VUID-vkGetSemaphoreCounterValue-semaphore-parameter")?
        .expect_timeline("VUID-vkGetSemaphoreCounterValue-semaphore-03255")?;
    *value = semaphore.value();
    observe(device, semaphore, *value);
    device.signals.ensure_not_lost()
}

pub fn signal(device: &Device, info: &Input<vk::SemaphoreSignalInfo>) -> Result {
    let objects = device.objects.read();
    let semaphore = objects
        .get(info.semaphore, "VUID-VkSemaphoreSignalInfo-semaphore-parameter")?
        .expect_timeline("VUID-VkSemaphoreSignalInfo-semaphore-03257")?;
    let current = semaphore.value();
    let value = info.value;
    advise!(
        device.reporter,
        value > current,
        "VUID-VkSemaphoreSignalInfo-value-03258",
        [semaphore],
        "{semaphore} is at {current}, and cannot go to {value}"
    );
    device.notify(|observer| observer.host_signals());
    semaphore.signal(value);
    device.signals.notify();
    Ok(())
}

pub fn wait(device: &Device, info: &Input<vk::SemaphoreWaitInfo>, timeout: u64) -> Result {
    let mut semaphores = Vec::new();
    for &handle in info.semaphores() {
        let semaphore = device.get(handle, "VUID-VkSemaphoreWaitInfo-pSemaphores-parameter")?;
        semaphore.expect_timeline("VUID-VkSemaphoreWaitInfo-pSemaphores-03256")?;
        semaphores.push(semaphore);
    }
    let needed = if info.flags.contains(vk::SemaphoreWaitFlags::ANY) {
        semaphores.len().min(1)
    } else {
        semaphores.len()
    };
    let reached = || {
        iter::zip(&semaphores, info.values())
            .filter(|(semaphore, value)| semaphore.value() >= **value)
            .count()
    };
    device.signals.wait(timeout, || reached() >= needed)?;
    iter::zip(&semaphores, info.values()).for_each(|(semaphore, value)| observe(device, semaphore, *value));
    Ok(())
}
