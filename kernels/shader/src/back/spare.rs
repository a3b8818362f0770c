//! Scratch memory that waits for an executable's next run.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::runtime::Scratch;

const LISTS: usize = 16;

/// A draw makes thousands of short runs. With one list, each would fetch the lock and the memory from another core.
#[derive(Default)]
pub struct SpareScratch(Box<[List; LISTS]>);

#[derive(Default)]
#[repr(align(128))]
struct List(Mutex<Vec<Scratch>>);

impl SpareScratch {
    /// The list of this thread, which shares it with few others.
    pub fn own(&self) -> MutexGuard<'_, Vec<Scratch>> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static NUMBER: usize = THREADS.fetch_add(1, Relaxed));
        self.0[NUMBER.with(|number| number % LISTS)].0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
