//! What kernels run on: memory, and threads that share their tasks.

use std::ops::Range;

use softtensor_tensor::{Isa, ReadSpan, Span};

use crate::BufferId;

/// The buffers of one run.
pub trait Memory: Sync {
    /// Any buffer, to read.
    fn source(&self, buffer: BufferId) -> ReadSpan<'_>;
    /// A buffer that kernels may write. Any other is empty.
    fn destination(&self, buffer: BufferId) -> Span<'_>;
}

/// What one thread does a task with.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub(crate) isa: Isa,
    pub(crate) memory: &'a dyn Memory,
    /// It keeps nothing from one task to the next.
    pub(crate) workspace: Span<'a>,
}

impl<'a> Context<'a> {
    /// # Safety
    ///
    /// Kernels access memory plainly. While one runs with this context, nothing else may use `workspace`, and
    /// only the other tasks of that kernel may write what it reads or access what it writes.
    pub unsafe fn new(isa: Isa, memory: &'a dyn Memory, workspace: Span<'a>) -> Self {
        Self { isa, memory, workspace }
    }
}

/// Spreads the tasks of a kernel over threads.
pub trait Executor {
    fn isa(&self) -> Isa;
    fn threads(&self) -> usize;
    /// Has `body` called once for each task below `tasks`, after all the tasks of earlier kernels.
    fn run(&self, tasks: usize, body: &(dyn Fn(usize, &Context) + Sync));
}

/// A task shorter than this many cycles costs more to hand over than it saves.
const MIN_TASK_CYCLES: usize = 2000;
/// Enough tasks for threads to even out their differences in speed.
const TASKS_PER_THREAD: usize = 8;
/// A thread gets several tasks only if they are this long, as one that is taken over moves its data too.
const MIN_SPARE_TASK_CYCLES: usize = 100_000;

impl dyn Executor + '_ {
    /// How many tasks to cut work of about `cycles` into.
    pub(crate) fn task_count(&self, cycles: usize) -> usize {
        match self.threads() {
            1 => 1,
            threads if cycles < threads * MIN_TASK_CYCLES => (cycles / MIN_TASK_CYCLES).max(1),
            threads => threads * (cycles / threads / MIN_SPARE_TASK_CYCLES).clamp(1, TASKS_PER_THREAD),
        }
    }

    /// Calls `body` on ranges that together cover `units` pieces of work of about `cycles` each.
    pub(crate) fn split(&self, units: usize, cycles: usize, body: &(dyn Fn(Range<usize>, &Context) + Sync)) {
        let tasks = self.task_count(units.saturating_mul(cycles)).min(units);
        self.run(tasks, &|task, context| body(share(units, tasks, task), context));
    }
}

/// Part `index` of `total` cut into `parts` nearly equal ones.
pub(crate) fn share(total: usize, parts: usize, index: usize) -> Range<usize> {
    total * index / parts..total * (index + 1) / parts
}
