//! Filling the borders of a padded tensor in one step.

use fearless_simd::prelude::*;
use softtensor_tensor::Isa;

use crate::access::{Extent, Rows};
use crate::machine::{Machine, VECTOR_BYTES, with_machine, write_first};
use crate::{Context, Executor, Kernel, View};

/// Longer runs are worth dividing among threads, which a [`Transfer`](super::Transfer) does.
const MAX_RUN_BYTES: usize = 256 << 10;
/// Threads do not divide the work on a tensor smaller than this for each.
const MIN_SHARE_BYTES: usize = 8 << 10;

/// Runs of adjacent bytes that all get one element.
struct Border {
    fill: Extent,
    extent: Extent,
    runs: Rows,
    run_bytes: usize,
    /// Where it starts in the tensor, and how far it reaches.
    start: usize,
    reach: usize,
}

/// Each thread fills the part of the borders next to what it computes of the tensor, so that no line has to
/// move between cores.
pub struct Borders {
    whole: View,
    borders: Vec<Border>,
}

impl Borders {
    pub fn new(whole: &View) -> Self {
        Self { whole: whole.clone(), borders: Vec::new() }
    }

    /// Takes on a copy to a part of the tensor, if it is of the right kind.
    pub fn add(&mut self, from: &View, to: &View) -> bool {
        let mut axes = to.runs().into_vec();
        let size = to.element.size();
        let run_bytes = size * axes.pop_if(|axis| axis.1 == size as isize).map_or(1, |axis| axis.0);
        let is_packed = self.whole.is_dense_over(self.whole.elements());
        let fits = is_packed && from.is_uniform() && (2 * size..=MAX_RUN_BYTES).contains(&run_bytes);
        if fits {
            assert!(from.element.size() == size && size <= 4);
            self.borders.push(Border {
                fill: Extent::new(from, 0),
                extent: Extent::new(to, 0),
                runs: Rows::new(&axes),
                run_bytes,
                start: to.offset.abs_diff(self.whole.offset),
                reach: to.offset_of(to.elements() - 1).abs_diff(to.offset) + size,
            });
        }
        fits
    }

    fn bytes(&self) -> usize {
        self.whole.elements() * self.whole.element.size()
    }

    fn fill_share(&self, task: usize, tasks: usize, context: &Context) {
        let size = self.whole.element.size();
        for border in &self.borders {
            let edge = |task: usize| border.runs_before(self.bytes() / tasks * task);
            let runs = edge(task)..if task + 1 == tasks { border.runs.count() } else { edge(task + 1) };
            with_machine!(context.isa, simd => border.fill(simd, context, size, runs));
        }
    }
}

impl Border {
    /// About how many runs lie before a byte of the tensor.
    fn runs_before(&self, byte: usize) -> usize {
        let share = byte.saturating_sub(self.start) as f64 / self.reach as f64;
        ((share * self.runs.count() as f64).round() as usize).min(self.runs.count())
    }

    fn fill<S: Machine>(&self, simd: S, context: &Context, size: usize, runs: std::ops::Range<usize>) {
        let fill = self.fill.resolve(context.memory);
        let base = self.extent.resolve_mut(context.memory);
        // SAFETY: the extent holds one element.
        let word = [0, 1, 2, 3].map(|byte| unsafe { fill.add(byte & (size - 1)).read() });
        simd.vectorize(
            #[inline(always)]
            move || {
                let pattern = simd.ints(i32::from_ne_bytes(word)).to_array();
                for run in runs {
                    let start = base.wrapping_offset(self.runs.locate(run).0);
                    for done in (0..self.run_bytes).step_by(VECTOR_BYTES) {
                        // SAFETY: the rest of a run of the view.
                        unsafe { write_first(simd, start.add(done), self.run_bytes - done, pattern) };
                    }
                }
            },
        );
    }
}

impl Kernel for Borders {
    fn run(&self, executor: &dyn Executor) {
        let tasks = (self.bytes() / MIN_SHARE_BYTES).clamp(1, executor.threads());
        executor.run(tasks, &|task, context| self.fill_share(task, tasks, context));
    }
}

/// A kernel each of whose tasks also fills a share of some borders, which saves threads from waiting for each other once
/// more. The kernel must not touch the borders, or write what they are filled with.
pub struct WithBorders {
    pub kernel: Box<dyn Kernel>,
    pub borders: Borders,
}

impl Kernel for WithBorders {
    fn run(&self, executor: &dyn Executor) {
        self.kernel.run(&FillingExecutor { inner: executor, borders: &self.borders });
    }

    fn workspace(&self) -> usize {
        self.kernel.workspace()
    }
}

struct FillingExecutor<'a> {
    inner: &'a dyn Executor,
    borders: &'a Borders,
}

impl Executor for FillingExecutor<'_> {
    fn isa(&self) -> Isa {
        self.inner.isa()
    }

    fn threads(&self) -> usize {
        self.inner.threads()
    }

    fn run(&self, tasks: usize, body: &(dyn Fn(usize, &Context) + Sync)) {
        let borders = self.borders;
        self.inner.run(tasks, &|task, context| {
            body(task, context);
            borders.fill_share(task, tasks, context);
        });
    }
}
