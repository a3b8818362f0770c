//! Fences, semaphores and events. Each is an atomic value; threads wait for any of them on the device's [`Signals`].

pub mod event;
pub mod fence;
pub mod semaphore;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::prelude::*;

/// About the cost of sleeping and being woken, so a wait never takes more than twice the best.
const SPIN: Duration = Duration::from_micros(30);

/// Waits without sleeping, for a short while and at most for `timeout`.
pub fn spin_until(over: impl Fn() -> bool, timeout: Duration) {
    let start = Instant::now();
    while !over() && start.elapsed() < SPIN.min(timeout) {
        std::thread::yield_now();
    }
}

#[derive(Default)]
pub struct Signals {
    lock: Mutex<()>,
    changed: Condvar,
    lost: AtomicBool,
}

impl Signals {
    /// Call after changing anything that a thread may be waiting for.
    pub fn notify(&self) {
        drop(self.lock.lock());
        self.changed.notify_all();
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
            let (start, timeout) = (Instant::now(), Duration::from_nanos(timeout));
            spin_until(over, timeout);
            let waiting = self.changed.wait_while_for(
                &mut self.lock.lock(),
                |()| !over(),
                timeout.saturating_sub(start.elapsed()),
            );
            if waiting.timed_out() && !over() {
                return Err(vk::Result::TIMEOUT.into());
            }
        }
        self.ensure_not_lost()
    }
}
