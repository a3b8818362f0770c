//! A compiled graph.

use std::time::Instant;

use softtensor_operators::Memory;
use softtensor_tensor::{Crew, DefaultFloatMode, Isa, Pool, Span, TensorRef, copy, copy_bytes};

use crate::arena::Arena;
use crate::error::ensure;
use crate::execute::{Execution, TransientLayout};
use crate::inspect::show;
use crate::lower::lower;
use crate::outline::describe_operators;
use crate::read::{Outputs, read};
use crate::schedule::{Action, Location, MemoryPlan, Schedule, Step, schedule};
use crate::{Error, Event, Inspection, OperatorInfo, PortInfo, Request, Result};

/// Fewer constants than this are packed sooner than threads wake.
const MIN_PARALLEL_SETUP_BYTES: usize = 256 << 10;

/// A graph that is ready to run, in any number of sessions at once.
pub struct Graph {
    isa: Isa,
    ports: Vec<PortInfo>,
    warnings: Vec<Error>,
    operators: Vec<OperatorInfo>,
    steps: Vec<Step>,
    locations: Vec<Location>,
    constants: Arena,
    session: TransientLayout,
    threads: usize,
}

impl Graph {
    pub fn compile(request: &Request, pool: &Pool) -> Result<Self> {
        Self::compile_inspected(request, Inspection::default(), pool)
    }

    /// Compiles a graph that tells the observer of [`Self::run_observed`] more than its timings.
    pub fn compile_inspected(request: &Request, inspection: Inspection, pool: &Pool) -> Result<Self> {
        let _mode = DefaultFloatMode::enter();
        let (dataflow, warnings) = read(request, Outputs::Described)?;
        let operators = if inspection.operators { describe_operators(&dataflow) } else { Vec::new() };
        let (primitives, ports) = lower(dataflow, request.isa, inspection)?;
        let mut schedule = schedule(primitives, pool.threads())?;
        let plan = schedule.plan_memory();
        let constants = fold_constants(&schedule, &plan, request.isa, pool)?;
        Ok(Self {
            isa: request.isa,
            ports,
            warnings,
            operators,
            session: TransientLayout::new(plan.session_bytes, &schedule.steps),
            steps: schedule.steps,
            locations: plan.locations,
            constants,
            threads: pool.threads(),
        })
    }

    /// The tensors that [`Self::run`] takes, in order.
    pub fn ports(&self) -> &[PortInfo] {
        &self.ports
    }

    /// By their indices. Empty unless the inspection asked for them.
    pub fn operators(&self) -> &[OperatorInfo] {
        &self.operators
    }

    /// The rules that the request broke although its meaning was clear.
    pub fn warnings(&self) -> &[Error] {
        &self.warnings
    }

    /// The bytes of memory that a session needs, never zero, on a pool no larger than the one that compiled the
    /// graph. It is quickest when aligned to 64 bytes.
    pub fn transient_size(&self) -> usize {
        self.session.size(self.threads)
    }

    /// Allocates nothing, unless a tensor has other strides than the application declared.
    ///
    /// # Safety
    ///
    /// Meanwhile nothing else may write the inputs, or access the outputs or `transient`, and none of those may
    /// overlap an output or `transient`. Even so, no value in them is ever trusted as an offset.
    pub unsafe fn run(&self, pool: &Pool, tensors: &[TensorRef], transient: Span) -> Result<()> {
        // SAFETY: the caller's promise.
        self.dispatch(pool, tensors, transient, &mut |run| unsafe { run.on_team(pool, &self.steps) })
    }

    /// # Safety
    ///
    /// As for [`Self::run`].
    pub unsafe fn run_observed(
        &self,
        pool: &Pool,
        tensors: &[TensorRef],
        transient: Span,
        observer: &mut dyn FnMut(Event),
    ) -> Result<()> {
        self.dispatch(pool, tensors, transient, &mut |run| {
            for step in &self.steps {
                if let Action::Show(view, purpose) = &step.action {
                    show(run.destination(view.buffer), view, step.operators[0], *purpose, observer);
                    continue;
                }
                let start = Instant::now();
                // SAFETY: the caller's promise.
                unsafe { run.on_team(pool, std::slice::from_ref(step)) };
                observer(Event::Step { operators: &step.operators, start, end: Instant::now() });
            }
        })
    }

    fn check_bindings(&self, pool: &Pool, tensors: &[TensorRef], transient: Span) -> Result<()> {
        ensure!(
            tensors.len() == self.ports.len(),
            "{} tensors for {} ports",
            tensors.len(),
            self.ports.len()
        );
        let needed = self.session.size(pool.threads());
        ensure!(
            transient.len() >= needed,
            "the session has {} bytes of memory and needs {needed}",
            transient.len()
        );
        for (tensor, PortInfo { port, element, layout, .. }) in tensors.iter().zip(&self.ports) {
            let bound = tensor.element();
            let dims = tensor.layout().dims();
            ensure!(
                dims == layout.dims() && bound.size() == element.size(),
                "{port} is declared as {element:?} {:?}, but the tensor bound there is {bound:?} {dims:?}",
                layout.dims()
            );
        }
        Ok(())
    }

    /// Calls `execute` on ports with the declared strides. A tensor with other strides goes by way of a copy.
    fn dispatch(
        &self,
        pool: &Pool,
        tensors: &[TensorRef],
        transient: Span,
        execute: &mut dyn FnMut(&Execution),
    ) -> Result<()> {
        self.check_bindings(pool, tensors, transient)?;
        let mut copies = Vec::new();
        for (index, (tensor, info)) in tensors.iter().zip(&self.ports).enumerate() {
            if *tensor.layout() != info.layout {
                copies.push((index, Arena::new(info.layout.size())?));
            }
        }
        let mut staged = if copies.is_empty() { Vec::new() } else { tensors.to_vec() };
        for &(index, ref arena) in &copies {
            let info = &self.ports[index];
            staged[index] =
                TensorRef::new(arena.span(), info.element, info.layout).expect("the arena has its size");
            if !info.is_output {
                copy(self.isa, pool, &tensors[index], &staged[index]);
            }
        }
        execute(&Execution {
            isa: self.isa,
            locations: &self.locations,
            ports: if copies.is_empty() { tensors } else { &staged },
            kept: self.constants.span(),
            transient,
            layout: self.session,
            given: &[],
        });
        for &(index, _) in copies.iter().filter(|(index, _)| self.ports[*index].is_output) {
            copy(self.isa, pool, &staged[index], &tensors[index]);
        }
        Ok(())
    }
}

/// Runs the setup, and returns the constants that dispatches read.
fn fold_constants(schedule: &Schedule, plan: &MemoryPlan, isa: Isa, pool: &Pool) -> Result<Arena> {
    let layout = TransientLayout::new(plan.setup_bytes, &schedule.setup);
    let kept = Arena::new(plan.kept_bytes)?;
    let transient = Arena::new(layout.size(pool.threads()))?;
    for (buffer, location) in schedule.buffers.iter().zip(&plan.locations) {
        if let (Some(data), &Location::Kept { offset, size }) = (buffer.data(), location) {
            copy_bytes(pool, data, kept.span().clamped(offset, size));
        }
    }
    let run = Execution {
        isa,
        locations: &plan.locations,
        ports: &[],
        kept: kept.span(),
        transient: transient.span(),
        layout,
        given: &schedule.buffers,
    };
    // SAFETY: both arenas are new, and the given data is only read.
    let setup = |crew: &Crew| unsafe { run.on_crew(crew, &schedule.setup) };
    if plan.kept_bytes + plan.setup_bytes < MIN_PARALLEL_SETUP_BYTES {
        setup(&Crew::ALONE);
    } else {
        pool.install(setup);
    }
    Ok(kept)
}
