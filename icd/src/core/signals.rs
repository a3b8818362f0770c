//! How threads wait. Fences, semaphores, events and queries are atomic values, and all waits on a device share one
//! condition variable.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use antidote::{Condvar, Mutex};

use super::prelude::*;

/// About the cost of sleeping and being woken, so a wait never takes more than twice the best.
const SPIN: Duration = Duration::from_micros(30);

/// Waits without sleeping, for a short while and at most for `timeout`.
pub fn spin_until(over: impl Fn() -> bool, timeout: Duration) {
    let start = Instant::now();
    while !over() && start.elapsed() < SPIN.min(timeout) {
        std::thread::yield_now();
    }
}

pub struct Signals {
    /// How many threads sleep on `changed`. Waking nobody would still cost a system call.
    sleepers: Mutex<usize>,
    changed: Condvar,
    lost: AtomicBool,
}

impl Signals {
    pub fn new() -> Self {
        Self { sleepers: Mutex::new(0), changed: Condvar::new(), lost: AtomicBool::new(false) }
    }

    /// Call after changing anything that a thread may be waiting for.
    pub fn notify(&self) {
        if *self.sleepers.lock() > 0 {
            self.changed.notify_all();
        }
    }

    /// Ends every wait, now and later.
    pub fn lose_device(&self) {
        self.lost.store(true, Ordering::Release);
        self.notify();
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    pub fn ensure_not_lost(&self) -> Result {
        if self.is_lost() { Err(vk::Result::ERROR_DEVICE_LOST.into()) } else { Ok(()) }
    }

    /// Blocks until `ready` holds, `timeout` nanoseconds pass (`VK_TIMEOUT`) or the device is lost.
    pub fn wait(&self, timeout: u64, ready: impl Fn() -> bool) -> Result {
        let over = || ready() || self.is_lost();
        if !over() {
            let start = Instant::now();
            let timeout = Duration::from_nanos(timeout);
            spin_until(over, timeout);
            let mut sleepers = self.sleepers.lock();
            while !over() {
                let left = timeout.checked_sub(start.elapsed()).ok_or(vk::Result::TIMEOUT)?;
                *sleepers += 1;
                sleepers = self.changed.wait_timeout(sleepers, left).0;
                *sleepers -= 1;
            }
        }
        self.ensure_not_lost()
    }
}
