//! A team that goes through many short phases together.
//!
//! Between cores that share no cache, each line handed over costs about 200 ns, and a fork and join hands
//! over a dozen. Here every member works out the phases for itself, so only the counts of tasks travel.

use std::cell::Cell;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crossbeam::utils::CachePadded;

use super::{Pool, wait};
use crate::prefetch;

/// The most runs of neighbouring tasks that a phase is cut into.
const MAX_SHARES: usize = 32;

/// Tasks are numbered through all phases.
#[derive(Default)]
struct Progress {
    finished: CachePadded<AtomicUsize>,
    /// For each share, one more than the last task claimed.
    claimed: [CachePadded<AtomicUsize>; MAX_SHARES],
    has_panicked: AtomicBool,
}

/// One thread's part in [`Pool::together`].
pub struct Member<'a> {
    progress: &'a Progress,
    threads: usize,
    worker: usize,
    /// Only the caller has it.
    recruit: Option<&'a dyn Fn(usize)>,
    /// The tasks of the phases so far.
    passed: Cell<usize>,
    /// How many of those are known to have finished.
    known: Cell<usize>,
    /// Tasks that this member has finished, but not yet counted in `progress`.
    unreported: Cell<usize>,
}

impl Pool {
    /// Calls `script` on the caller, and on each helper that comes, in the default floating-point mode.
    /// Every call must ask for the same phases. A helper that is late, or never comes, holds nobody up.
    pub fn together(&self, script: &(dyn Fn(&Member) + Sync)) {
        let progress = &Progress::default();
        let threads = self.threads;
        let play = |worker, recruit: Option<&dyn Fn(usize)>| {
            let [passed, known, unreported] = Default::default();
            script(&Member { progress, threads, worker, recruit, passed, known, unreported });
        };
        self.lead(&|worker| play(worker, None), |recruit| play(0, Some(recruit)));
    }
}

impl Member<'_> {
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// This member's number, below [`Self::threads`]. The caller's is 0.
    pub fn worker(&self) -> usize {
        self.worker
    }

    /// Has the team call `body` once for each task, after all tasks of earlier phases have finished. A member
    /// starts on the same share in every phase, so what one leaves in a core's cache is there for the next.
    pub fn phase(&self, tasks: usize, body: &dyn Fn(usize)) {
        let first = self.passed.replace(self.passed.get() + tasks);
        let shares = self.threads.min(tasks).min(MAX_SHARES);
        if let Some(recruit) = self.recruit {
            recruit(tasks);
        }
        if shares <= 1 {
            // The caller does these alone, and several in a row cost no handover.
            if self.recruit.is_some() && self.wait_for(first) {
                (0..tasks).for_each(body);
                self.unreported.set(self.unreported.get() + tasks);
                self.known.set(first + tasks);
            }
            return;
        }
        self.report();
        if !self.wait_for(first) {
            return;
        }

        for share in (self.worker..self.worker + shares).map(|share| share % shares) {
            if self.known.get() >= first + tasks {
                break;
            }
            let [start, end] = [share, share + 1].map(|edge| first + tasks * edge / shares);
            let claim = |next: usize| (next < end).then(|| next.max(start) + 1);
            while let Ok(next) = self.progress.claimed[share].fetch_update(Relaxed, Relaxed, claim) {
                body(next.max(start) - first);
                self.unreported.set(self.unreported.get() + 1);
                if next.max(start) + 1 == end {
                    break;
                }
            }
            // Whoever looked for work here took this line. It returns while the report is on its way.
            prefetch::for_writing(&self.progress.claimed[self.worker % shares], 1);
            self.report();
        }
    }

    fn report(&self) {
        if let count @ 1.. = self.unreported.take() {
            self.known.set(self.progress.finished.fetch_add(count, AcqRel) + count);
        }
    }

    /// Waits until this many tasks have finished. False if they never will.
    fn wait_for(&self, count: usize) -> bool {
        if self.known.get() < count {
            wait(|| {
                self.known.set(self.progress.finished.load(Acquire));
                self.known.get() >= count || self.progress.has_panicked.load(Relaxed)
            });
        }
        self.known.get() >= count
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.progress.has_panicked.store(true, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    #[test]
    fn each_phase_sees_all_of_the_one_before() {
        let pool = Pool::new(5);
        let check = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            let phases: Vec<_> = (0..60)
                .map(|_| Vec::from_iter((0..random.usize(..12)).map(|_| AtomicUsize::new(0))))
                .collect();
            let all_ran_once =
                |phases: &[Vec<AtomicUsize>]| phases.iter().flatten().all(|runs| runs.load(Relaxed) == 1);
            pool.together(&|member| {
                for (index, phase) in phases.iter().enumerate() {
                    member.phase(phase.len(), &|task| {
                        assert!(all_ran_once(&phases[..index]));
                        phase[task].fetch_add(1, Relaxed);
                    });
                }
            });
            assert!(all_ran_once(&phases));
        };
        std::thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(|| (0..300).for_each(check))));
    }

    #[test]
    fn a_panic_in_any_member_releases_the_others() {
        let pool = Pool::new(2);
        let both_inside = std::sync::Barrier::new(2);
        for culprit in [0, 1] {
            let script = |member: &Member| {
                member.phase(2, &|_| {
                    both_inside.wait();
                    assert_ne!(member.worker, culprit);
                });
                member.phase(2, &|_| {});
            };
            assert!(catch_unwind(AssertUnwindSafe(|| pool.together(&script))).is_err());
        }
    }
}
