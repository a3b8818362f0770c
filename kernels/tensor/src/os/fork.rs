//! Living with `fork`. A child inherits the memory but only one thread, so a lock that another thread held stays
//! locked for ever, and work that another thread was doing never ends.
//!
//! Windows has no `fork`, but leaves a process in the same state when it exits: it ends the other threads before the
//! destructors of libraries run.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many forks lie between this process and the one that loaded the library.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// `fork` holds this, so nothing that it guards is half done in the child.
static GATE: Mutex<()> = Mutex::new(());

thread_local! {
    static HELD_ACROSS_FORK: Cell<Option<MutexGuard<'static, ()>>> = const { Cell::new(None) };
}

extern "C" fn before_fork() {
    HELD_ACROSS_FORK.set(Some(GATE.lock().unwrap_or_else(PoisonError::into_inner)));
}

extern "C" fn in_parent() {
    HELD_ACROSS_FORK.take();
}

extern "C" fn in_child() {
    GENERATION.fetch_add(1, Ordering::Relaxed);
    HELD_ACROSS_FORK.take();
}

fn watch_forks() {
    // Not a `Once`, which a child could inherit in the middle of its call.
    static WATCHING: AtomicBool = AtomicBool::new(false);
    if !WATCHING.swap(true, Ordering::AcqRel) {
        super::on_fork(before_fork, in_parent, in_child);
    }
}

fn close_gate() -> MutexGuard<'static, ()> {
    watch_forks();
    GATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `body` while no thread can fork, for instance to initialise a static. `body` must not lock a
/// [`ForkSafeMutex`].
pub fn without_fork<R>(body: impl FnOnce() -> R) -> R {
    let _gate = close_gate();
    body()
}

/// Tells a process from its forked descendants and from what `exit` leaves of it, with no system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    pub fn current() -> Self {
        watch_forks();
        Self(GENERATION.load(Ordering::Relaxed))
    }

    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == GENERATION.load(Ordering::Relaxed) && !super::has_ended_threads()
    }
}

/// A mutex that a forked child never inherits locked. All of them share one lock, so hold only one at a time.
#[derive(Default)]
pub struct ForkSafeMutex<T>(Mutex<T>);

pub struct ForkSafeGuard<'a, T> {
    // Fields drop in order, so the value is unlocked before the gate opens.
    value: MutexGuard<'a, T>,
    _gate: MutexGuard<'static, ()>,
}

impl<T> ForkSafeMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> ForkSafeGuard<'_, T> {
        let gate = close_gate();
        ForkSafeGuard { value: self.0.lock().unwrap_or_else(PoisonError::into_inner), _gate: gate }
    }
}

impl<T> Deref for ForkSafeGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for ForkSafeGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
