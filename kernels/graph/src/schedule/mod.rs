//! From primitives to kernels.
//!
//! Views cost nothing until a consumer cannot use their strides. Arithmetic gathers in groups, which
//! become kernels only when something needs one of their values in memory.

mod analysis;
mod fusion;

use softtensor_operators::{Borders, BufferId, Fft, Indexed, Kernel, Range, Transfer, View};

use self::analysis::Facts;
use self::fusion::Group;
use crate::Operator;
use crate::inspect::Purpose;
use crate::ir::{Buffer, Ir, Kind, Value};

pub(crate) enum Action {
    Run(Box<dyn Kernel>),
    Show(View, Purpose),
}

pub(crate) struct Step {
    pub action: Action,
    /// Every buffer that it reads or writes.
    pub buffers: Vec<BufferId>,
    pub operators: Vec<Operator>,
}

impl Step {
    pub fn kernel(&self) -> Option<&dyn Kernel> {
        if let Action::Run(kernel) = &self.action { Some(kernel.as_ref()) } else { None }
    }
}

pub(crate) struct Schedule<'a> {
    /// What depends on constants alone.
    pub setup: Vec<Step>,
    pub steps: Vec<Step>,
    pub buffers: Vec<Buffer<'a>>,
}

struct Scheduler<'a> {
    ir: Ir<'a>,
    facts: Vec<Facts>,
    /// Where each value is, once it is in memory.
    views: Vec<Option<View>>,
    groups: Vec<Group>,
    /// The group in which each value is waiting.
    group_of: Vec<Option<usize>>,
    setup: Vec<Step>,
    steps: Vec<Step>,
}

pub(crate) fn schedule(mut ir: Ir) -> Schedule {
    let count = ir.nodes.len();
    let (depths, mut needed) = (analysis::depths(&ir), vec![false; count]);
    let goals = ir.probes.iter().map(|probe| probe.value).chain(ir.outputs.iter().map(|output| output.0));
    let orders: Vec<_> = goals.map(|goal| analysis::order(&ir, &depths, goal, &mut needed)).collect();
    let facts = analysis::facts(&mut ir, &needed);
    let (probes, outputs) = (std::mem::take(&mut ir.probes), std::mem::take(&mut ir.outputs));
    let (views, group_of) = (vec![None; count], vec![None; count]);
    let mut scheduler =
        Scheduler { ir, facts, views, groups: vec![], group_of, setup: vec![], steps: vec![] };
    for (goal, order) in orders.into_iter().enumerate() {
        order.into_iter().for_each(|value| scheduler.visit(value));
        if let Some(probe) = probes.get(goal) {
            let view = scheduler.view(probe.value);
            let (buffers, operators) = (vec![view.buffer], probe.operator.into_iter().collect());
            scheduler.steps.push(Step { action: Action::Show(view, probe.purpose), buffers, operators });
        }
    }
    for (value, port) in outputs {
        let view = scheduler.view(value);
        scheduler.transfer(&view, &port, scheduler.ir[value].operator);
    }
    Schedule { setup: scheduler.setup, steps: scheduler.steps, buffers: scheduler.ir.buffers }
}

impl Scheduler<'_> {
    /// Adds a kernel that writes to the last of `buffers`.
    fn emit(&mut self, kernel: impl Kernel + 'static, buffers: Vec<BufferId>, operators: Vec<Operator>) {
        let written = &self.ir.buffers[*buffers.last().expect("a kernel writes something")];
        let is_setup = matches!(written, Buffer::Computed { is_constant: true, .. });
        let steps = if is_setup { &mut self.setup } else { &mut self.steps };
        steps.push(Step { action: Action::Run(Box::new(kernel)), buffers, operators });
    }

    fn transfer(&mut self, from: &View, to: &View, operator: Option<Operator>) {
        if !from.coincides_with(to) {
            self.emit(Transfer::new(from, to), vec![from.buffer, to.buffer], operator.into_iter().collect());
        }
    }

    /// The value's home if that is `usable`, or else a new packed buffer.
    fn destination(&mut self, value: Value, usable: impl FnOnce(&View) -> bool) -> View {
        let view = self.facts[value.0].home.clone().filter(usable).unwrap_or_else(|| self.ir.allocate(value));
        self.views[value.0] = Some(view.clone());
        view
    }

    /// Copies a value to a new packed buffer, where later consumers find it too.
    fn pack(&mut self, value: Value) -> View {
        let from = self.view(value);
        let to = self.destination(value, |_| false);
        self.transfer(&from, &to, self.ir[value].operator);
        to
    }

    /// Where a value is, after any work that it takes to put it in memory.
    fn view(&mut self, mut value: Value) -> View {
        let mut chain = Vec::new();
        while self.views[value.0].is_none() && self.ir[value].kind.is_view() {
            chain.push(value);
            value = self.ir[value].inputs[0];
        }
        if let Some(group) = self.group_of[value.0] {
            self.seal(group);
        }
        let mut view = self.views[value.0].clone().expect("inputs are visited before their consumers");
        for value in chain.into_iter().rev() {
            let node = &self.ir[value];
            view = match &node.kind {
                Kind::Permute(order) => view.permuted(order),
                Kind::Slice(region) => view.sliced(region),
                Kind::Broadcast => view.broadcast(&node.dims),
                Kind::Patches(axes) => {
                    let spatial = || axes.iter().zip(&view.strides[1..]);
                    let outputs = spatial().map(|(taps, step)| step * taps.stride as isize);
                    let taps = spatial().map(|(taps, step)| step * taps.dilation as isize);
                    let strides = [view.strides[0]]
                        .into_iter()
                        .chain(outputs)
                        .chain(taps)
                        .chain([view.strides[axes.len() + 1]]);
                    View { dims: node.dims.clone(), strides: strides.collect(), ..view }
                }
                _ => view.reshaped(&node.dims).unwrap_or_else(|| self.copy_reshaped(&view, value)),
            };
            self.views[value.0] = Some(view.clone());
        }
        view
    }

    fn copy_reshaped(&mut self, from: &View, value: Value) -> View {
        let to = self.destination(value, |home| home.reshaped(&from.dims).is_some());
        let target = to.reshaped(&from.dims).expect("packed views take any shape");
        self.transfer(from, &target, self.ir[value].operator);
        to
    }

    fn visit(&mut self, value: Value) {
        let node = self.ir[value].clone();
        match &node.kind {
            Kind::Reshape | Kind::Permute(_) | Kind::Slice(_) | Kind::Broadcast | Kind::Patches(_) => {}
            Kind::Stored(view) => self.views[value.0] = Some(view.clone()),
            &Kind::Dense { run, overread } => {
                let view = self.view(node.inputs[0]);
                let is_foreign =
                    matches!(self.ir.buffers[view.buffer], Buffer::Port(_) | Buffer::Borrowed(_));
                let fits = view.is_dense_over(run) && !(overread && is_foreign);
                self.views[value.0] = Some(if fits { view } else { self.pack(node.inputs[0]) });
            }
            Kind::Assemble { regions, .. } => {
                let pieces: Vec<_> = node.inputs.iter().map(|&input| self.view(input)).collect();
                let whole = self.destination(value, |_| true);
                let (mut borders, mut buffers) = (Borders::new(&whole), Vec::new());
                for (piece, region) in pieces.iter().zip(regions) {
                    let part = whole.sliced(region);
                    if borders.add(piece, &part) {
                        buffers.push(piece.buffer);
                    } else {
                        self.transfer(piece, &part, node.operator);
                    }
                }
                if !buffers.is_empty() {
                    buffers.push(whole.buffer);
                    self.emit(borders, buffers, node.operator.into_iter().collect());
                }
            }
            Kind::Gather | Kind::Scatter => {
                let inputs: Vec<_> = node.inputs.iter().map(|&input| self.view(input)).collect();
                let output = self.destination(value, |home| home.is_dense_over(node.columns()));
                let kernel = if node.kind == Kind::Gather {
                    Indexed::new(&inputs[0], &inputs[1], &output, false)
                } else {
                    self.transfer(&inputs[0], &output, node.operator);
                    Indexed::new(&output, &inputs[1], &inputs[2], true)
                };
                let buffers = inputs.iter().chain([&output]).map(|view| view.buffer).collect();
                self.emit(kernel, buffers, node.operator.into_iter().collect());
            }
            &Kind::Fft(inverse) => {
                let (inputs, output) =
                    ([0, 1].map(|part| self.view(node.inputs[part])), self.destination(value, |_| false));
                let (buffers, groups) =
                    (vec![inputs[0].buffer, inputs[1].buffer, output.buffer], inputs[0].dims[0]);
                let outputs = [0, groups].map(|start| output.sliced(&[Range::new(start, groups)]));
                self.emit(Fft::new(inputs, outputs, inverse), buffers, node.operator.into_iter().collect());
            }
            Kind::Pool(..) | Kind::Resize(..) | Kind::Conv(..) | Kind::Winograd(..) => {
                self.open_source(value)
            }
            Kind::Map(_) | Kind::ReduceRows(_) => self.join(value),
        }
    }
}
