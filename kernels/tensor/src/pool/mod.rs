//! A device's threads, and three ways to use them.
//!
//! Coarse work goes through rayon's parallel iterators, in [`Pool::par_for_each`]. The other two are for dispatches,
//! which may last microseconds; `docs/graphs.md` has the measurement that keeps them. In both, a
//! caller posts its job on a board and starts on it. Rayon's threads run helpers that watch the board
//! for a short while after each job, so a job that follows soon costs no wake-up. A caller waits only for
//! helpers that are inside its job, never for one that has yet to be scheduled.

mod coarse;
mod team;

use std::any::Any;
use std::cell::OnceCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam::utils::CachePadded;

pub use self::coarse::Crew;
pub use self::team::Member;
use crate::DefaultFloatMode;

/// How many callers can have help at once. Any further ones work alone.
const SLOTS: usize = 8;

/// A waiting thread offers its core to others after each this many polls.
const POLLS_PER_YIELD: u32 = 128;
/// How long a thread polls before it sleeps.
const PATIENCE: Duration = Duration::from_micros(100);

/// A private set of worker threads. They start on first use and are joined on drop, because the loader
/// may unload the library right after.
pub struct Pool {
    threads: usize,
    helpers: OnceLock<Option<Helpers>>,
    /// Apart from the helpers, which could keep a thread from its share of an iterator for any length of time.
    coarse: OnceLock<Option<Threads>>,
}

/// A rayon pool that can be joined.
struct Threads {
    pool: rayon::ThreadPool,
    handles: Vec<JoinHandle<()>>,
}

struct Helpers {
    threads: Threads,
    board: Arc<Board>,
}

#[derive(Default)]
struct Board {
    slots: [CachePadded<JobSlot>; SLOTS],
    /// The helpers that are running or about to.
    helpers: CachePadded<AtomicUsize>,
}

#[derive(Default)]
struct JobSlot {
    /// From the top: a count of jobs posted, [`TAKEN`], [`OPEN`], and the number of helpers inside.
    state: AtomicU64,
    job: AtomicPtr<()>,
}

/// Helpers may enter.
const OPEN: u64 = 1 << 22;
/// A caller owns the slot.
const TAKEN: u64 = OPEN << 1;
const NEXT_JOB: u64 = TAKEN << 1;
const VISITORS: u64 = OPEN - 1;

struct Job<'a> {
    /// Takes the worker's number.
    work: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Pool {
    /// A pool in which `threads` threads compute, counting the caller.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), helpers: OnceLock::new(), coarse: OnceLock::new() }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `body(task, worker)` for each task below `tasks`, in the default floating-point mode. Tasks
    /// start in order. Calls that overlap in time have different `worker` numbers, all below `threads()`.
    pub fn for_each(&self, tasks: usize, body: impl Fn(usize, usize) + Sync) {
        self.run(tasks, &body);
    }

    fn run(&self, tasks: usize, body: &(dyn Fn(usize, usize) + Sync)) {
        let next = CachePadded::new(AtomicUsize::new(0));
        let work = |worker| {
            while let Some(task) = Some(next.fetch_add(1, Relaxed)).filter(|&task| task < tasks) {
                body(task, worker);
            }
        };
        self.lead(&work, |recruit| {
            recruit(tasks);
            work(0);
        });
    }

    /// Calls `lead`, which may ask for a team of some size. Each helper that comes calls `work` once.
    fn lead(&self, work: &(dyn Fn(usize) + Sync), lead: impl FnOnce(&dyn Fn(usize))) {
        let _mode = DefaultFloatMode::enter();
        let job = Job { work, panic: Mutex::new(None) };
        let posted = OnceCell::new();
        lead(&|team| {
            if team.min(self.threads) > 1
                && let Some(helpers) = self.helpers.get_or_init(|| Helpers::start(self.threads - 1))
                && posted.get_or_init(|| helpers.board.post(&job)).is_some()
            {
                helpers.summon(team.min(self.threads) - 1);
            }
        });
        drop(posted);
        if let Some(payload) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
            panic::resume_unwind(payload);
        }
    }
}

/// Takes a job off the board when dropped, also during a panic.
struct Posted<'a>(&'a JobSlot);

impl Drop for Posted<'_> {
    fn drop(&mut self) {
        self.0.state.fetch_and(!OPEN, SeqCst);
        wait(|| self.0.state.load(Acquire) & VISITORS == 0);
        self.0.state.fetch_and(!TAKEN, Release);
    }
}

/// Polls for a short while, and then only between naps.
fn wait(mut ready: impl FnMut() -> bool) {
    if !poll(&mut ready) {
        while !ready() {
            thread::sleep(PATIENCE / 2);
        }
    }
}

/// Whether `ready` came true within [`PATIENCE`].
fn poll(mut ready: impl FnMut() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..POLLS_PER_YIELD {
            if ready() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
        thread::yield_now();
    }
}

impl Board {
    /// `None` if every slot is taken.
    fn post<'a>(&'a self, job: &'a Job) -> Option<Posted<'a>> {
        let slot = self.slots.iter().find(|slot| slot.state.fetch_or(TAKEN, Acquire) & TAKEN == 0)?;
        slot.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        slot.state.fetch_add(NEXT_JOB + OPEN, SeqCst);
        Some(Posted(slot))
    }

    /// Joins each open job that is not in `seen`, and tells whether there was one.
    fn visit(&self, worker: usize, seen: &mut [u64; SLOTS]) -> bool {
        let mut found = false;
        for (slot, seen) in self.slots.iter().zip(seen) {
            let enter = |state| (state & OPEN != 0 && state / NEXT_JOB != *seen).then_some(state + 1);
            let Ok(state) = slot.state.fetch_update(SeqCst, SeqCst, enter) else { continue };
            (*seen, found) = (state / NEXT_JOB, true);
            // SAFETY: the slot was open, and its caller keeps the job alive until all visitors have left.
            let job = unsafe { &*slot.job.load(Relaxed).cast::<Job>() };
            if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| (job.work)(worker))) {
                *job.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
            }
            slot.state.fetch_sub(1, Release);
        }
        found
    }

    fn help(&self) {
        let worker = 1 + rayon::current_thread_index().expect("helpers run on the pool's threads");
        let mut seen = [0; SLOTS];
        loop {
            while poll(|| self.visit(worker, &mut seen)) {}
            self.helpers.fetch_sub(1, SeqCst);
            // A caller that posted just now may have counted on this helper.
            if !self.visit(worker, &mut seen) {
                return;
            }
            self.helpers.fetch_add(1, SeqCst);
        }
    }
}

impl Threads {
    /// `None` when the process may not start threads; the caller then does all the work.
    fn start(count: usize) -> Option<Self> {
        let mut handles = Vec::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            handles.push(thread::Builder::new().name("softtensor-work".into()).spawn(|| {
                let _mode = DefaultFloatMode::enter();
                worker.run();
            })?);
            Ok(())
        });
        let pool = builder.build().ok()?;
        Some(Self { pool, handles })
    }

    fn join(self) {
        drop(self.pool);
        // A worker's panic has already reached the caller whose job it was.
        self.handles.into_iter().for_each(|handle| drop(handle.join()));
    }
}

impl Helpers {
    fn start(count: usize) -> Option<Self> {
        Some(Self { threads: Threads::start(count)?, board: Arc::default() })
    }

    /// Sees to it that at least `count` helpers watch the board.
    fn summon(&self, count: usize) {
        while self.board.helpers.fetch_update(SeqCst, SeqCst, |now| (now < count).then_some(now + 1)).is_ok()
        {
            let board = Arc::clone(&self.board);
            self.threads.pool.spawn(move || board.help());
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let helpers = self.helpers.take().flatten().map(|helpers| helpers.threads);
        helpers.into_iter().chain(self.coarse.take().flatten()).for_each(Threads::join);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    #[test]
    fn many_callers_each_get_every_task_once_on_distinct_workers() {
        let pool = Pool::new(3);
        let call = |tasks: usize| {
            let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
            let busy: [AtomicBool; 3] = Default::default();
            let body = |task: usize, worker: usize| {
                assert!(!busy[worker].swap(true, SeqCst));
                runs[task].fetch_add(1, SeqCst);
                busy[worker].store(false, SeqCst);
            };
            pool.for_each(tasks, body);
            pool.for_each(tasks, body);
            assert!(runs.iter().all(|count| count.load(SeqCst) == 2));
        };
        thread::scope(|scope| (0..SLOTS + 2).for_each(|_| _ = scope.spawn(|| (0..300).for_each(call))));
    }

    #[test]
    fn a_helpers_panic_reaches_the_caller_and_the_pool_goes_on() {
        let pool = Pool::new(2);
        let both_inside = std::sync::Barrier::new(2);
        let run = |fail: bool| {
            panic::catch_unwind(AssertUnwindSafe(|| {
                pool.for_each(2, |_, worker| {
                    both_inside.wait();
                    assert!(!fail || worker == 0);
                });
            }))
        };
        assert!(run(true).is_err() && run(false).is_ok());
    }
}
