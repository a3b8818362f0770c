use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};

use crate::DefaultFloatMode;

/// A private set of worker threads. They start on first use and are joined on drop, because the loader
/// may unload the library right after.
pub struct Pool {
    threads: usize,
    workers: OnceLock<Option<Workers>>,
}

struct Workers {
    pool: rayon::ThreadPool,
    handles: Vec<JoinHandle<()>>,
}

impl Pool {
    /// A pool in which `threads` threads compute, counting the caller.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), workers: OnceLock::new() }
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
        let next = AtomicUsize::new(0);
        let work = |worker| {
            let _mode = DefaultFloatMode::enter();
            loop {
                let task = next.fetch_add(1, Ordering::Relaxed);
                if task >= tasks {
                    break;
                }
                body(task, worker);
            }
        };
        let team = self.threads.min(tasks);
        match (team > 1).then(|| self.workers.get_or_init(|| Workers::start(self.threads - 1))) {
            Some(Some(workers)) => workers.pool.in_place_scope(|scope| {
                let work = &work;
                (1..team).for_each(|worker| scope.spawn(move |_| work(worker)));
                work(0);
            }),
            _ => work(0),
        }
    }
}

impl Workers {
    /// `None` when the process may not start threads; the caller then does all the work.
    fn start(count: usize) -> Option<Self> {
        let mut handles = Vec::new();
        let builder = rayon::ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            handles.push(thread::Builder::new().name("softtensor-work".into()).spawn(|| worker.run())?);
            Ok(())
        });
        let pool = builder.build().ok()?;
        Some(Self { pool, handles })
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Some(Workers { pool, handles }) = self.workers.take().flatten() {
            drop(pool);
            // A worker's panic has already reached the caller of `for_each`.
            handles.into_iter().for_each(|handle| drop(handle.join()));
        }
    }
}
