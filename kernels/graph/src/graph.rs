//! A compiled graph, and running it.

use std::time::Instant;

use softtensor_operators::{BufferId, Context, Memory, OVERREAD, View};
use softtensor_tensor::{Element, Isa, Layout, MAX_RANK, Pool, Span, TensorRef, copy, copy_bytes};

use crate::arena::{Arena, Tenant, plan};
use crate::error::{ensure, limit};
use crate::inspect::Purpose;
use crate::ir::Buffer;
use crate::schedule::{Action, Schedule, Step, schedule};
use crate::{
    Event, Inspection, MAX_EXPANDED_BYTES, MAX_EXPANSION, Operator, PortInfo, Request, Result, read,
};

#[derive(Clone, Copy)]
enum Location {
    Unused,
    Port(usize),
    Transient {
        offset: usize,
        size: usize,
    },
    /// In the graph's own memory.
    Kept {
        offset: usize,
        size: usize,
    },
    /// In memory that lasts as long as compilation.
    Temporary {
        offset: usize,
        size: usize,
    },
}

/// A graph that is ready to run, in any number of sessions at once.
pub struct Graph {
    isa: Isa,
    ports: Vec<PortInfo>,
    steps: Vec<Step>,
    locations: Vec<Location>,
    constants: Arena,
    transient: Scratch,
}

/// How the memory of a session, or of constant folding, is divided.
#[derive(Clone, Copy)]
struct Scratch {
    /// The bytes of its buffers, which come first.
    buffers: usize,
    /// The bytes of each thread's workspace.
    workspace: usize,
    threads: usize,
}

impl Scratch {
    fn new(buffers: usize, steps: &[Step], pool: &Pool) -> Self {
        let workspace = steps.iter().filter_map(Step::kernel).map(|kernel| kernel.workspace()).max();
        Self { buffers, workspace: workspace.unwrap_or(0), threads: pool.threads() }
    }

    /// Where the workspace of a thread starts.
    fn offset(&self, worker: usize) -> usize {
        self.buffers + worker * self.workspace
    }

    fn size(&self) -> usize {
        self.offset(self.threads)
    }
}

/// The memory of one run, or of constant folding.
struct Spaces<'a> {
    graph: &'a Graph,
    tensors: &'a [TensorRef<'a>],
    scratch: Span<'a>,
    division: Scratch,
    /// The data that constants start from, while it is there.
    given: &'a [Buffer<'a>],
}

impl Memory for Spaces<'_> {
    fn span(&self, buffer: BufferId) -> Span<'_> {
        if let Some(span) = self.given.get(buffer).and_then(Buffer::data) {
            return span;
        }
        match self.graph.locations[buffer] {
            Location::Unused => Span::EMPTY,
            Location::Port(index) => self.tensors[index].span(),
            Location::Kept { offset, size } => self.graph.constants.span().clamped(offset, size + OVERREAD),
            Location::Transient { offset, size } | Location::Temporary { offset, size } => {
                self.scratch.clamped(offset, size + OVERREAD)
            }
        }
    }
}

/// For each buffer, the first and the last of `steps` that touches it.
fn lifetimes(steps: &[Step], buffers: usize) -> Vec<Option<(usize, usize)>> {
    let mut lifetimes = vec![None; buffers];
    for (index, step) in steps.iter().enumerate() {
        step.buffers.iter().for_each(|&buffer| lifetimes[buffer].get_or_insert((index, index)).1 = index);
    }
    lifetimes
}

impl Graph {
    pub fn compile(request: &Request, pool: &Pool) -> Result<Self> {
        Self::compile_inspected(request, Inspection::default(), pool)
    }

    /// Compiles a graph that tells the observer of [`Self::run_observed`] more than its timings.
    pub fn compile_inspected(request: &Request, inspection: Inspection, pool: &Pool) -> Result<Self> {
        let _mode = softtensor_tensor::DefaultFloatMode::enter();
        let (ir, ports) = read::read(request, inspection)?;
        let Schedule { setup, steps, buffers } = schedule(ir);
        let (in_setup, in_run) = (lifetimes(&setup, buffers.len()), lifetimes(&steps, buffers.len()));
        let mut locations = vec![Location::Unused; buffers.len()];
        let [mut transient, mut kept, mut temporary] = [const { Vec::new() }; 3];
        for (index, buffer) in buffers.iter().enumerate() {
            let tenant = |(first, last)| Tenant { buffer: index, size: buffer.size(), first, last };
            match (buffer, in_run[index]) {
                (&Buffer::Port(port), _) => locations[index] = Location::Port(port),
                (Buffer::Computed { is_constant: false, .. }, lifetime) => {
                    transient.extend(lifetime.map(tenant))
                }
                (_, Some(_)) => kept.push(tenant((0, 0))),
                (Buffer::Computed { .. }, None) => temporary.extend(in_setup[index].map(tenant)),
                (_, None) => {}
            }
        }
        let mut place = |tenants, location: fn(usize, usize) -> Location| {
            plan(tenants, |buffer, offset| locations[buffer] = location(offset, buffers[buffer].size()))
        };
        let transient_size = place(transient, |offset, size| Location::Transient { offset, size });
        let kept_size = place(kept, |offset, size| Location::Kept { offset, size });
        let temporary_size = place(temporary, |offset, size| Location::Temporary { offset, size });
        let given: usize = buffers.iter().filter_map(Buffer::data).map(Span::len).sum();
        let (needed, allowed) = (kept_size + temporary_size, MAX_EXPANDED_BYTES + MAX_EXPANSION * given);
        limit!(
            needed <= allowed,
            "{given} bytes of constants expand to {needed}, and the limit is {allowed}"
        );
        let (transient, division) =
            (Scratch::new(transient_size, &steps, pool), Scratch::new(temporary_size, &setup, pool));
        let (constants, scratch) = (Arena::new(kept_size)?, Arena::new(division.size())?);
        let graph = Self { isa: request.isa, ports, steps, locations, constants, transient };
        for (buffer, location) in buffers.iter().zip(&graph.locations) {
            if let (Some(data), &Location::Kept { offset, size }) = (buffer.data(), location) {
                copy_bytes(pool, data, graph.constants.span().clamped(offset, size));
            }
        }
        let memory =
            Spaces { graph: &graph, tensors: &[], scratch: scratch.span(), division, given: &buffers };
        graph.execute(&setup, pool, &memory, None);
        Ok(graph)
    }

    /// The tensors that [`Self::run`] takes, in order.
    pub fn ports(&self) -> &[PortInfo] {
        &self.ports
    }

    /// The bytes of memory that a session needs, never zero, on a pool no larger than the one that compiled the
    /// graph. It is quickest when aligned to 64 bytes.
    pub fn transient_size(&self) -> usize {
        self.transient.size()
    }

    /// Allocates nothing, unless a tensor has other strides than the application declared.
    pub fn run(&self, pool: &Pool, tensors: &[TensorRef], transient: Span) -> Result<()> {
        self.dispatch(pool, tensors, transient, None)
    }

    pub fn run_observed(
        &self,
        pool: &Pool,
        tensors: &[TensorRef],
        transient: Span,
        observer: &mut dyn FnMut(Event),
    ) -> Result<()> {
        self.dispatch(pool, tensors, transient, Some(observer))
    }

    fn dispatch(
        &self,
        pool: &Pool,
        tensors: &[TensorRef],
        scratch: Span,
        observer: Option<&mut dyn FnMut(Event)>,
    ) -> Result<()> {
        ensure!(
            tensors.len() == self.ports.len(),
            "{} tensors for {} ports",
            tensors.len(),
            self.ports.len()
        );
        let needed = self.transient.offset(pool.threads());
        ensure!(
            scratch.len() >= needed,
            "the session has {} bytes of memory and needs {needed}",
            scratch.len()
        );
        for (tensor, PortInfo { port, element, layout, .. }) in tensors.iter().zip(&self.ports) {
            let (bound, dims) = (tensor.element(), tensor.layout().dims());
            ensure!(
                dims == layout.dims() && bound.size() == element.size(),
                "{port} is declared as {element:?} {:?}, but the tensor bound there is {bound:?} {dims:?}",
                layout.dims()
            );
        }
        let differs = |index: &usize| tensors[*index].layout() != &self.ports[*index].layout;
        let strays = (0..tensors.len())
            .filter(differs)
            .map(|index| Ok((index, Arena::new(self.ports[index].layout.size())?)));
        let strays = strays.collect::<Result<Vec<_>>>()?;
        let mut staged = if strays.is_empty() { Vec::new() } else { tensors.to_vec() };
        for (index, arena) in &strays {
            let declared = TensorRef::new(arena.span(), tensors[*index].element(), self.ports[*index].layout);
            staged[*index] = declared.expect("the arena has the layout's size");
        }
        let strays_of = |is_output| {
            strays.iter().map(|stray| stray.0).filter(move |&index| self.ports[index].is_output == is_output)
        };
        strays_of(false).for_each(|index| copy(self.isa, pool, &tensors[index], &staged[index]));
        let memory = Spaces {
            graph: self,
            tensors: if strays.is_empty() { tensors } else { &staged },
            scratch,
            division: self.transient,
            given: &[],
        };
        self.execute(&self.steps, pool, &memory, observer);
        strays_of(true).for_each(|index| copy(self.isa, pool, &staged[index], &tensors[index]));
        Ok(())
    }

    fn execute(&self, steps: &[Step], pool: &Pool, memory: &Spaces, observer: Option<&mut dyn FnMut(Event)>) {
        let run = |steps: &[Step]| {
            pool.together(&|member| {
                let workspace = memory
                    .scratch
                    .clamped(memory.division.offset(member.worker()), memory.division.workspace);
                let context = Context { isa: self.isa, member, memory, workspace };
                steps.iter().filter_map(Step::kernel).for_each(|kernel| kernel.run(&context));
            })
        };
        let Some(observer) = observer else { return run(steps) };
        for step in steps {
            match &step.action {
                Action::Run(_) => {
                    let start = Instant::now();
                    run(std::slice::from_ref(step));
                    observer(Event::Step { operators: &step.operators, start, end: Instant::now() });
                }
                Action::Show(view, purpose) => show(memory, view, step.operators[0], *purpose, observer),
            }
        }
    }
}

/// Tells the observer about a packed view.
fn show(memory: &Spaces, view: &View, operator: Operator, purpose: Purpose, observer: &mut dyn FnMut(Event)) {
    let span = memory.span(view.buffer).clamped(view.offset as usize, view.elements() * view.element.size());
    match purpose {
        Purpose::Result { output, is_wide } => {
            let element = if is_wide { Element::I64 } else { view.element };
            let layout = Layout::packed(&view.dims[..view.dims.len() - usize::from(is_wide)], element.size());
            let tensor = layout.and_then(|layout| TensorRef::new(span, element, layout));
            observer(Event::Result { operator, output, tensor: tensor.expect("results are valid tensors") });
        }
        Purpose::Requirement(condition) => {
            let Some(mut index) = (0..span.len()).find(|&index| span.read(index) != Some(0u8)) else {
                return;
            };
            let position = &mut [0; MAX_RANK][..view.dims.len()];
            for (coordinate, dim) in position.iter_mut().zip(&view.dims).rev() {
                (*coordinate, index) = (index % dim, index / dim);
            }
            observer(Event::Violation { operator, condition, position });
        }
    }
}
