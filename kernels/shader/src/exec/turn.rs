//! The lock under which a thread may update device memory atomically with plain instructions.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Bit 0 is the lock. The other bits count the threads that use locked instructions instead, and change
/// only under the lock. Generated code takes the lock by itself when the whole word is zero.
static STATE: AtomicU32 = AtomicU32::new(0);
const HELD: u32 = 1;
const LOCKING_THREAD: u32 = 2;
/// The lock is held for a fraction of a microsecond, unless its holder was preempted.
const SPINS_BEFORE_YIELDING: u32 = 200;

/// Holds the lock.
pub struct Turn {
    state_after: u32,
}

impl Turn {
    pub fn take() -> Self {
        let mut spins = 0..SPINS_BEFORE_YIELDING;
        loop {
            let state = STATE.load(Relaxed);
            if state & HELD == 0 && STATE.compare_exchange_weak(state, state | HELD, Acquire, Relaxed).is_ok()
            {
                return Self { state_after: state };
            }
            if spins.next().is_some() { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }

    /// Whether no other thread can be making atomic updates.
    pub fn is_alone(&self) -> bool {
        self.state_after == 0
    }

    /// The word for generated code to try. A thread that must not take turns gets one that is never zero.
    #[cfg(target_arch = "x86_64")]
    pub fn word(takes_turns: bool) -> &'static AtomicU32 {
        static NEVER_FREE: AtomicU32 = AtomicU32::new(HELD);
        if takes_turns { &STATE } else { &NEVER_FREE }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        STATE.store(self.state_after, Release);
    }
}

/// Announces, for as long as it lives, that this thread uses locked instructions.
pub struct Locking(());

impl Locking {
    pub fn new() -> Self {
        Turn::take().state_after += LOCKING_THREAD;
        Self(())
    }
}

impl Drop for Locking {
    fn drop(&mut self) {
        Turn::take().state_after -= LOCKING_THREAD;
    }
}
