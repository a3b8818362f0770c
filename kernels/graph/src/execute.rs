//! Running the kernels of a graph: the memory that they see, and the threads that they get.

use softtensor_operators::{Context, Executor, Memory, OVERREAD};
use softtensor_tensor::{Crew, Isa, Member, Pool, ReadSpan, Span, TensorRef};

use crate::ir::{Buffer, BufferId};
use crate::schedule::{Location, Step};

/// How the memory of a session, or of the setup, is divided.
#[derive(Clone, Copy)]
pub(crate) struct TransientLayout {
    /// The bytes of its buffers, which come first.
    buffers: usize,
    /// The bytes of each thread's workspace.
    workspace: usize,
}

impl TransientLayout {
    pub fn new(buffers: usize, steps: &[Step]) -> Self {
        let workspace = steps.iter().filter_map(Step::kernel).map(|kernel| kernel.workspace()).max();
        Self { buffers, workspace: workspace.unwrap_or(0) }
    }

    pub fn size(&self, threads: usize) -> usize {
        self.buffers + threads * self.workspace
    }
}

/// All that one dispatch, or the setup, runs on.
pub(crate) struct Execution<'a> {
    pub isa: Isa,
    pub locations: &'a [Location],
    pub ports: &'a [TensorRef<'a>],
    pub kept: Span<'a>,
    pub transient: Span<'a>,
    pub layout: TransientLayout,
    /// The data that constants start from, during the setup.
    pub given: &'a [Buffer<'a>],
}

impl Memory for Execution<'_> {
    fn source(&self, buffer: BufferId) -> ReadSpan<'_> {
        self.given.get(buffer).and_then(Buffer::data).unwrap_or_else(|| self.destination(buffer).read_only())
    }

    fn destination(&self, buffer: BufferId) -> Span<'_> {
        match self.locations[buffer] {
            Location::Elsewhere => Span::EMPTY,
            Location::Port(index) => self.ports[index].span(),
            Location::Kept { offset, size } => self.kept.clamped(offset, size + OVERREAD),
            Location::Transient { offset, size } => self.transient.clamped(offset, size + OVERREAD),
        }
    }
}

impl Execution<'_> {
    /// Runs the steps of a dispatch, which may be very short, on a team.
    ///
    /// # Safety
    ///
    /// Nothing else may write the run's memory meanwhile, or read what the steps write.
    pub unsafe fn on_team(&self, pool: &Pool, steps: &[Step]) {
        pool.together(&|member| run_kernels(steps, &TeamExecutor { run: self, member }));
    }

    /// Runs the steps with a parallel iterator for each.
    ///
    /// # Safety
    ///
    /// As for [`Self::on_team`].
    pub unsafe fn on_crew(&self, crew: &Crew, steps: &[Step]) {
        run_kernels(steps, &CrewExecutor { run: self, crew });
    }

    fn context(&self, worker: usize) -> Context<'_> {
        let workspace = self.transient.clamped(self.layout.size(worker), self.layout.workspace);
        // SAFETY: the callers of `on_team` and `on_crew` lend the memory, kernels run one after another, and
        // a worker does one task at a time in a workspace of its own.
        unsafe { Context::new(self.isa, self, workspace) }
    }
}

fn run_kernels(steps: &[Step], executor: &dyn Executor) {
    steps.iter().filter_map(Step::kernel).for_each(|kernel| kernel.run(executor));
}

struct TeamExecutor<'a> {
    run: &'a Execution<'a>,
    member: &'a Member<'a>,
}

impl Executor for TeamExecutor<'_> {
    fn isa(&self) -> Isa {
        self.run.isa
    }

    fn threads(&self) -> usize {
        self.member.threads()
    }

    fn run(&self, tasks: usize, body: &(dyn Fn(usize, &Context) + Sync)) {
        let context = self.run.context(self.member.worker());
        self.member.phase(tasks, &|task| body(task, &context));
    }
}

struct CrewExecutor<'a> {
    run: &'a Execution<'a>,
    crew: &'a Crew,
}

impl Executor for CrewExecutor<'_> {
    fn isa(&self) -> Isa {
        self.run.isa
    }

    fn threads(&self) -> usize {
        self.crew.threads()
    }

    fn run(&self, tasks: usize, body: &(dyn Fn(usize, &Context) + Sync)) {
        let run = self.run;
        self.crew.for_each(tasks, &|task, worker| body(task, &run.context(worker)));
    }
}
