//! Failures on request, so that applications can test their error paths.

use std::sync::atomic::{AtomicU64, Ordering};

use super::error::Message;
use super::prelude::*;
use super::settings::Settings;

pub struct Faults {
    allocation: Trigger,
    submit: Trigger,
}

struct Trigger {
    /// The one call that fails, counted from 1.
    failing: Option<u64>,
    calls: AtomicU64,
}

impl Trigger {
    fn count(&self, code: vk::Result, what: &str, variable: &str) -> Result {
        match self.failing {
            Some(failing) if self.calls.fetch_add(1, Ordering::Relaxed) + 1 == failing => Err(Error::new(
                code,
                Message::new("injected-fault", &[], format!("{what} {failing} fails, as {variable} asks")),
            )),
            _ => Ok(()),
        }
    }
}

impl Faults {
    pub fn new(settings: &Settings) -> Self {
        let trigger = |failing| Trigger { failing, calls: AtomicU64::new(0) };
        Self { allocation: trigger(settings.fail_allocation), submit: trigger(settings.fail_submit) }
    }

    pub fn allocate(&self) -> Result {
        self.allocation.count(
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            "allocation",
            "SOFTTENSOR_FAIL_ALLOCATION",
        )
    }

    pub fn submit(&self) -> Result {
        self.submit.count(vk::Result::ERROR_DEVICE_LOST, "submit", "SOFTTENSOR_FAIL_SUBMIT")
    }
}
