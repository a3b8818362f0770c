//! A reader-writer lock that costs one favoured thread no atomic operation.
//!
//! Two atomic operations take longer than recording a command or writing a descriptor, and nearly always one
//! thread makes all such calls. That thread has a [`Seat`], which it takes with a plain store before it checks
//! that it is still favoured. Any other thread takes an ordinary lock, withdraws the favour, has the kernel put a
//! memory barrier into every thread, and waits until the seat is empty. The barrier stands in for the fence that
//! the favoured thread leaves out: either its store is seen, or it sees that the favour is gone.

use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, compiler_fence};
use std::sync::{Arc, LazyLock};

use parking_lot::{RwLock, RwLockWriteGuard};
use rustix::thread::{MembarrierCommand, membarrier, membarrier_query};

/// A thread that locks this many times in a row is favoured. Withdrawing the favour costs a fraction of those.
const STREAK: u32 = 1024;

static HAS_BARRIER: LazyLock<bool> =
    LazyLock::new(|| membarrier_query().contains_command(MembarrierCommand::PrivateExpedited));

static NOBODY: Seat = Seat { thread: 0, free_for: AtomicUsize::new(0) };

/// Each thread has its own, so one that is slow to notice that it lost the favour cannot disturb the next.
struct Seat {
    thread: usize,
    /// The thread, or 0 while that is seated.
    free_for: AtomicUsize,
}

impl Seat {
    #[inline(always)]
    fn leave(&self) {
        self.free_for.store(this_thread(), Release);
    }
}

type Alone<'a> = RwLockWriteGuard<'a, Vec<Arc<Seat>>>;

/// A thread must not lock it again while it holds it.
pub struct BiasedLock<T> {
    /// `NOBODY`, or one of the seats.
    favoured: AtomicPtr<Seat>,
    value: UnsafeCell<T>,
    /// Seats are never removed.
    ordinary: RwLock<Vec<Arc<Seat>>>,
    last_thread: AtomicUsize,
    streak: AtomicU32,
}

// SAFETY: the guards give the value to one writer or to any number of readers, as those of `RwLock` do.
unsafe impl<T: Send + Sync> Sync for BiasedLock<T> {}

pub struct Guard<'a, T, const WRITES: bool> {
    lock: &'a BiasedLock<T>,
    /// `None` if it holds the ordinary lock instead.
    seat: Option<&'a Seat>,
    same_thread: PhantomData<*const ()>,
}

/// A number that is not 0, and that no other live thread has.
#[inline(always)]
fn this_thread() -> usize {
    // In a shared library, a thread-local variable costs a call.
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the ABI keeps the address of the thread's control block at the start of that block.
    unsafe {
        let block;
        std::arch::asm!("mov {}, fs:0", out(reg) block, options(pure, nomem, nostack, preserves_flags));
        block
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: the function has no preconditions.
    unsafe {
        libc::pthread_self() as usize
    }
}

fn nobody() -> *mut Seat {
    ptr::from_ref(&NOBODY).cast_mut()
}

/// Registering can take milliseconds, so it waits until a process needs a barrier, which most never do.
fn barrier_in_every_thread() -> rustix::io::Result<()> {
    let barrier = || membarrier(MembarrierCommand::PrivateExpedited);
    barrier().or_else(|_| membarrier(MembarrierCommand::RegisterPrivateExpedited).and_then(|()| barrier()))
}

impl<T: Default> Default for BiasedLock<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> BiasedLock<T> {
    pub fn new(value: T) -> Self {
        Self {
            favoured: AtomicPtr::new(nobody()),
            value: UnsafeCell::new(value),
            ordinary: RwLock::default(),
            last_thread: AtomicUsize::new(0),
            streak: AtomicU32::new(0),
        }
    }

    #[inline(always)]
    pub fn read(&self) -> Guard<'_, T, false> {
        self.guard(self.take_seat().or_else(|| self.lock_to_read()))
    }

    #[inline(always)]
    pub fn write(&self) -> Guard<'_, T, true> {
        self.guard(self.take_seat().or_else(|| self.lock_to_write()))
    }

    /// As `write`, and favours this thread at once.
    pub fn claim(&self) -> Guard<'_, T, true> {
        self.guard(self.take_seat().or_else(|| self.lock_alone(true, std::mem::forget)))
    }

    pub fn favours_this_thread(&self) -> bool {
        self.favoured().thread == this_thread()
    }

    #[inline(always)]
    fn guard<'a, const WRITES: bool>(&'a self, seat: Option<&'a Seat>) -> Guard<'a, T, WRITES> {
        Guard { lock: self, seat, same_thread: PhantomData }
    }

    #[inline(always)]
    fn favoured(&self) -> &Seat {
        // SAFETY: it points to a static, or to a seat that lasts as long as the lock.
        unsafe { &*self.favoured.load(Acquire) }
    }

    #[inline(always)]
    fn take_seat(&self) -> Option<&Seat> {
        let seat = self.favoured();
        if seat.free_for.load(Relaxed) != this_thread() {
            return None;
        }
        seat.free_for.store(0, Relaxed);
        compiler_fence(SeqCst);
        if !ptr::eq(self.favoured(), seat) {
            seat.leave();
            return None;
        }
        Some(seat)
    }

    /// Whether this thread has earned the favour. Races only spoil the count.
    fn extend_streak(&self) -> bool {
        let thread = this_thread();
        let streak = if self.last_thread.load(Relaxed) == thread { self.streak.load(Relaxed) + 1 } else { 1 };
        self.last_thread.store(thread, Relaxed);
        self.streak.store(streak % STREAK, Relaxed);
        streak == STREAK
    }

    #[cold]
    fn lock_to_read(&self) -> Option<&Seat> {
        let (shared, earned) = (self.ordinary.read(), self.extend_streak());
        if !earned && ptr::eq(self.favoured(), &NOBODY) {
            std::mem::forget(shared);
            return None;
        }
        drop(shared);
        self.lock_alone(earned, |alone| std::mem::forget(Alone::downgrade(alone)))
    }

    #[cold]
    fn lock_to_write(&self) -> Option<&Seat> {
        self.lock_alone(self.extend_streak(), std::mem::forget)
    }

    /// Seats this thread if it is to have the `favour`, and else lets `keep` hold on to the ordinary lock.
    fn lock_alone<'a>(&'a self, favour: bool, keep: fn(Alone<'a>)) -> Option<&'a Seat> {
        let (mut seats, thread) = (self.ordinary.write(), this_thread());
        self.withdraw_favour();
        if !favour || !*HAS_BARRIER {
            keep(seats);
            return None;
        }
        let index = seats.iter().position(|seat| seat.thread == thread).unwrap_or_else(|| {
            seats.push(Arc::new(Seat { thread, free_for: AtomicUsize::new(0) }));
            seats.len() - 1
        });
        seats[index].free_for.store(0, Relaxed);
        self.favoured.store(Arc::as_ptr(&seats[index]).cast_mut(), Release);
        Some(self.favoured())
    }

    /// The caller holds the ordinary lock alone.
    fn withdraw_favour(&self) {
        let seat = self.favoured();
        if ptr::eq(seat, &NOBODY) {
            return;
        }
        assert!(seat.thread != this_thread(), "a thread took a lock that it holds");
        self.favoured.store(nobody(), SeqCst);
        if let Err(cause) = barrier_in_every_thread() {
            self.favoured.store(ptr::from_ref(seat).cast_mut(), Release);
            panic!("the kernel refused a memory barrier: {cause}");
        }
        while seat.free_for.load(Acquire) == 0 {
            std::thread::yield_now();
        }
    }
}

impl<T> Guard<'_, T, true> {
    /// Unlocks, and gives up any favour, which spares the next thread the barrier.
    pub fn resign(self) {
        // The seat is left only after this, so nobody else can have been favoured yet.
        self.lock.favoured.store(nobody(), Release);
    }
}

impl<T, const WRITES: bool> Guard<'_, T, WRITES> {
    #[cold]
    fn unlock(lock: &BiasedLock<T>) {
        // SAFETY: a guard with no seat stands for a forgotten guard of the ordinary lock, of the same kind.
        unsafe { if WRITES { lock.ordinary.force_unlock_write() } else { lock.ordinary.force_unlock_read() } }
    }
}

impl<T, const WRITES: bool> Drop for Guard<'_, T, WRITES> {
    #[inline(always)]
    fn drop(&mut self) {
        match self.seat {
            Some(seat) => seat.leave(),
            None => Self::unlock(self.lock),
        }
    }
}

impl<T, const WRITES: bool> Deref for Guard<'_, T, WRITES> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: every guard keeps writers out.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T, true> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: a writer is seated or holds the ordinary lock alone, and both keep all others out.
        unsafe { &mut *self.lock.value.get() }
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn threads_that_keep_taking_the_favour_from_each_other_lose_no_write() {
        let lock = BiasedLock::new([0u64; 2]);
        let work = |seed| {
            let (mut random, mut writes) = (fastrand::Rng::with_seed(seed), 0);
            for _ in 0..400_000 {
                let choice = random.u8(..);
                if choice >= 128 {
                    let [first, second] = *lock.read();
                    assert_eq!(first, second);
                    continue;
                }
                let mut pair = if choice < 2 { lock.claim() } else { lock.write() };
                pair[0] += 1;
                black_box(&mut *pair)[1] += 1;
                writes += 1;
                if choice == 2 {
                    pair.resign();
                }
            }
            writes
        };
        let writes: u64 = std::thread::scope(|scope| {
            let threads = [0, 1, 2, 3].map(|seed| scope.spawn(move || work(seed)));
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        assert_eq!(*lock.read(), [writes; 2]);
    }
}
