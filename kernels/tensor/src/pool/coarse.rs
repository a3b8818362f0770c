//! Work that is long enough not to mind waking threads, on rayon's parallel iterators.

use std::marker::PhantomData;

use rayon::prelude::*;

use super::{Pool, Threads};
use crate::DefaultFloatMode;

/// The threads that a call of [`Pool::install`] has: the pool's, or only the caller.
pub struct Crew {
    threads: usize,
    /// Off its own thread, an iterator would start rayon's global pool, which nothing joins.
    same_thread: PhantomData<*const ()>,
}

impl Crew {
    /// The calling thread alone.
    pub const ALONE: Self = Self { threads: 1, same_thread: PhantomData };

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `body(task, worker)` for each task below `tasks`. Calls on different threads have different
    /// `worker` numbers, all below `threads()`.
    pub fn for_each(&self, tasks: usize, body: &(dyn Fn(usize, usize) + Sync)) {
        if self.threads == 1 {
            return (0..tasks).for_each(|task| body(task, 0));
        }
        let worker = || rayon::current_thread_index().expect("a crew runs on the pool's threads");
        (0..tasks).into_par_iter().for_each(|task| body(task, worker()));
    }
}

impl Pool {
    /// Runs `work` on the pool, in the default floating-point mode, while the caller sleeps.
    pub fn install(&self, work: impl FnOnce(&Crew) + Send) {
        if self.threads > 1
            && let Some(threads) = self.coarse.get_or_init(|| Threads::start(self.threads))
        {
            return threads.pool.install(|| work(&Crew { threads: self.threads, same_thread: PhantomData }));
        }
        let _mode = DefaultFloatMode::enter();
        work(&Crew::ALONE);
    }

    /// Calls `body` for each task below `tasks`, in any order and in the default floating-point mode. It is for
    /// work of 100 microseconds or more. Calls may nest.
    pub fn par_for_each(&self, tasks: usize, body: impl Fn(usize) + Sync) {
        if tasks == 1 {
            let _mode = DefaultFloatMode::enter();
            return body(0);
        }
        self.install(|crew| crew.for_each(tasks, &|task, _| body(task)));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn nested_calls_of_either_kind_run_each_task_once() {
        for pool in [Pool::new(1), Pool::new(3)] {
            let runs: Vec<_> = (0..100).map(|_| AtomicUsize::new(0)).collect();
            pool.par_for_each(10, |outer| {
                pool.par_for_each(10, |inner| _ = runs[10 * outer + inner].fetch_add(1, Relaxed));
                pool.for_each(10, |inner, _| _ = runs[10 * outer + inner].fetch_add(1, Relaxed));
            });
            assert!(runs.iter().all(|count| count.load(Relaxed) == 2));
        }
    }
}
