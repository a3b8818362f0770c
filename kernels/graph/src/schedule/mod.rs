//! From primitives to kernels, and to addresses for their buffers.
//!
//! Views cost nothing until a consumer cannot use their strides. Arithmetic gathers in groups, which
//! become kernels only when something needs one of their values in memory.

mod analysis;
mod bands;
mod blocking;
mod emit;
mod fusion;
mod memory;
mod offsets;
mod steps;

use softtensor_operators::{BlockMatch, BlockSearch, Fft, Indexed, Kernel, OffsetTables, Transfer};

use self::analysis::Usage;
use self::bands::join_in_bands;
use self::blocking::join_in_blocks;
use self::fusion::Group;
pub(crate) use self::memory::{Location, MemoryPlan};
pub(crate) use self::steps::{Action, Step};
use self::steps::{Padding, merge_fills};
use crate::ir::{Buffer, BufferId, Range, Sweep, View};
use crate::lower::primitives::{Primitive, Primitives, Region, Value};
use crate::{Error, Operator, Result};

pub(crate) struct Schedule<'a> {
    /// What depends on constants alone.
    pub setup: Vec<Step>,
    pub steps: Vec<Step>,
    pub buffers: Vec<Buffer<'a>>,
}

struct Scheduler<'a> {
    prims: Primitives<'a>,
    usage: Vec<Usage>,
    /// Where each value is, once it is in memory.
    views: Vec<Option<View>>,
    groups: Vec<Group>,
    /// The group in which each value is waiting.
    group_of: Vec<Option<usize>>,
    offset_tables: OffsetTables,
    setup: Vec<Step>,
    steps: Vec<Step>,
    /// Set when a kernel cannot be made, which voids the schedule.
    failure: Option<Error>,
}

pub(crate) fn schedule(mut prims: Primitives, threads: usize) -> Result<Schedule> {
    prims.ensure_room_to_schedule()?;
    let count = prims.nodes.len();
    let depths = analysis::depths(&prims);
    let mut needed = vec![false; count];
    let goals =
        prims.probes.iter().map(|probe| probe.value).chain(prims.outputs.iter().map(|output| output.0));
    let orders: Vec<_> = goals.map(|goal| analysis::post_order(&prims, &depths, goal, &mut needed)).collect();
    let usage = analysis::usage(&mut prims, &needed);
    let probes = std::mem::take(&mut prims.probes);
    let outputs = std::mem::take(&mut prims.outputs);

    let mut scheduler = Scheduler {
        prims,
        usage,
        views: vec![None; count],
        groups: Vec::new(),
        group_of: vec![None; count],
        offset_tables: OffsetTables::default(),
        setup: Vec::new(),
        steps: Vec::new(),
        failure: None,
    };
    for (goal, order) in orders.into_iter().enumerate() {
        order.into_iter().for_each(|value| scheduler.visit(value));
        if let Some(probe) = probes.get(goal) {
            let view = scheduler.view(probe.value);
            let buffers = vec![view.buffer];
            let operators = probe.operator.into_iter().collect();
            let action = Action::Show(view, probe.purpose);
            scheduler.steps.push(Step::new(action, buffers, operators));
        }
    }
    for (value, port) in outputs {
        let view = scheduler.view(value);
        scheduler.transfer(&view, &port, value);
    }
    let Scheduler { prims, setup, mut steps, failure, .. } = scheduler;
    join_in_bands(&mut steps, &prims.buffers, threads);
    join_in_blocks(&mut steps, &prims.buffers, threads);
    let steps = merge_fills(steps, &prims.buffers);
    failure.map_or(Ok(Schedule { setup, steps, buffers: prims.buffers }), Err)
}

/// The windows of `[N, spatial axes, C]`, as `[N, outputs, taps, C]`.
fn patches(image: View, axes: &[Sweep], dims: &[usize]) -> View {
    let spatial = || axes.iter().zip(&image.strides[1..]);
    let skipped: isize = spatial().map(|(sweep, stride)| stride * sweep.start as isize).sum();
    let outputs = spatial().map(|(sweep, stride)| stride * sweep.stride as isize);
    let taps = spatial().map(|(sweep, stride)| stride * sweep.dilation as isize);
    let strides =
        [image.strides[0]].into_iter().chain(outputs).chain(taps).chain([image.strides[axes.len() + 1]]);
    View { offset: image.offset + skipped, dims: dims.into(), strides: strides.collect(), ..image }
}

impl Scheduler<'_> {
    /// Adds a kernel that writes to the last of `buffers`.
    fn emit(
        &mut self,
        kernel: impl Kernel + 'static,
        buffers: Vec<BufferId>,
        operators: Vec<Operator>,
    ) -> &mut Step {
        self.add_step(Step::new(Action::Run(Box::new(kernel)), buffers, operators))
    }

    fn add_step(&mut self, step: Step) -> &mut Step {
        let written = &self.prims.buffers[*step.buffers.last().expect("a kernel writes something")];
        let is_setup = matches!(written, Buffer::Computed { is_constant: true, .. });
        let steps = if is_setup { &mut self.setup } else { &mut self.steps };
        steps.push(step);
        steps.last_mut().expect("a step was just added")
    }

    /// Adds a kernel that works for one value.
    fn emit_for(&mut self, value: Value, kernel: impl Kernel + 'static, buffers: Vec<BufferId>) {
        self.emit(kernel, buffers, self.prims[value].operator.into_iter().collect());
    }

    fn transfer(&mut self, from: &View, to: &View, value: Value) {
        if !from.coincides_with(to) {
            self.emit_for(value, Transfer::new(from, to), vec![from.buffer, to.buffer]);
        }
    }

    /// The value's placement if that is `usable`, or else a new packed buffer.
    fn destination(&mut self, value: Value, usable: impl FnOnce(&View) -> bool) -> View {
        let placement = self.usage[value.0].placement.clone().filter(usable);
        let view = placement.unwrap_or_else(|| analysis::allocate(&mut self.prims, value));
        self.views[value.0] = Some(view.clone());
        view
    }

    /// Copies a value to a new packed buffer, where later consumers find it too.
    fn pack(&mut self, value: Value) -> View {
        let from = self.view(value);
        let to = self.destination(value, |_| false);
        self.transfer(&from, &to, value);
        to
    }

    /// Where a value is, after any work that it takes to put it in memory.
    fn view(&mut self, mut value: Value) -> View {
        let mut chain = Vec::new();
        while self.views[value.0].is_none() && self.prims[value].primitive.is_view() {
            chain.push(value);
            value = self.prims[value].inputs[0];
        }
        if let Some(group) = self.group_of[value.0] {
            self.close(group);
        }
        let mut view = self.views[value.0].clone().expect("inputs are visited before their consumers");
        for value in chain.into_iter().rev() {
            let node = &self.prims[value];
            view = match &node.primitive {
                Primitive::Permute(order) => view.permuted(order),
                Primitive::Slice(region) => view.sliced(region),
                Primitive::Broadcast => view.broadcast(&node.dims),
                Primitive::Patches(axes) => patches(view, axes, &node.dims),
                _ => view.reshaped(&node.dims).unwrap_or_else(|| self.copy_reshaped(&view, value)),
            };
            self.views[value.0] = Some(view.clone());
        }
        view
    }

    fn input_views(&mut self, value: Value) -> Vec<View> {
        self.prims[value].inputs.clone().into_iter().map(|input| self.view(input)).collect()
    }

    fn copy_reshaped(&mut self, from: &View, value: Value) -> View {
        let to = self.destination(value, |placement| placement.reshaped(&from.dims).is_some());
        let target = to.reshaped(&from.dims).expect("packed views take any shape");
        self.transfer(from, &target, value);
        to
    }

    fn visit(&mut self, value: Value) {
        match self.prims[value].primitive.clone() {
            Primitive::Stored(view) => self.views[value.0] = Some(view),
            Primitive::Dense { run, overread } => self.make_dense(value, run, overread),
            Primitive::Assemble { regions, .. } => self.assemble(value, &regions),
            Primitive::Gather => self.move_rows(value, false),
            Primitive::Scatter => self.move_rows(value, true),
            Primitive::Fft { is_inverse, along_rows } => self.transform(value, is_inverse, along_rows),
            Primitive::BlockMatch(search) => self.match_blocks(value, *search),
            Primitive::Map(_) | Primitive::ReduceRows(_) => self.fuse(value),
            primitive if primitive.is_producer() => self.open_with_producer(value),
            primitive => assert!(primitive.is_view()),
        }
    }

    fn make_dense(&mut self, value: Value, run: usize, overread: bool) {
        let input = self.prims[value].inputs[0];
        let view = self.view(input);
        let is_foreign = matches!(self.prims.buffers[view.buffer], Buffer::Port(_) | Buffer::Borrowed(_));
        let fits = view.is_dense_over(run) && !(overread && is_foreign);
        self.views[value.0] = Some(if fits { view } else { self.pack(input) });
    }

    /// Copies the pieces that were not made in place. Those that repeat one element share a kernel.
    fn assemble(&mut self, value: Value, regions: &[Region]) {
        let pieces = self.input_views(value);
        let whole = self.destination(value, |_| true);
        let mut padding = Padding::new(&whole);
        for (piece, region) in pieces.iter().zip(regions) {
            let part = whole.sliced(region);
            if !padding.add(piece, &part) {
                self.transfer(piece, &part, value);
            }
        }
        if !padding.parts.is_empty() {
            let buffers = padding.parts.iter().map(|[fill, _]| fill.buffer).chain([whole.buffer]).collect();
            let operators = self.prims[value].operator.into_iter().collect();
            self.add_step(Step::new(Action::Fill(Box::new(padding)), buffers, operators));
        }
    }

    fn move_rows(&mut self, value: Value, scatters: bool) {
        let inputs = self.input_views(value);
        let columns = self.prims[value].columns();
        let output = self.destination(value, |placement| placement.is_dense_over(columns));
        let kernel = if scatters {
            self.transfer(&inputs[0], &output, value);
            Indexed::new(&output, &inputs[1], &inputs[2], true)
        } else {
            Indexed::new(&inputs[0], &inputs[1], &output, false)
        };
        self.emit_for(value, kernel, inputs.iter().chain([&output]).map(|view| view.buffer).collect());
    }

    fn match_blocks(&mut self, value: Value, search: BlockSearch) {
        let inputs = self.input_views(value);
        let columns = self.prims[value].columns();
        let output = self.destination(value, |placement| placement.is_dense_over(columns));
        let buffers = vec![inputs[0].buffer, inputs[1].buffer, output.buffer];
        self.emit_for(value, BlockMatch::new(search, &inputs[0], &inputs[1], output), buffers);
    }

    fn transform(&mut self, value: Value, is_inverse: bool, along_rows: bool) {
        let inputs = self.input_views(value);
        let output = self.destination(value, |_| false);
        let buffers = inputs.iter().chain([&output]).map(|view| view.buffer).collect();
        let groups = inputs[0].dims[0];
        let order = if along_rows { [0, 2, 1] } else { [0, 1, 2] };
        let parts = [0, 1].map(|part| inputs[part].permuted(&order));
        let outputs = [0, groups].map(|start| output.sliced(&[Range::new(start, groups)]).permuted(&order));
        self.emit_for(value, Fft::new(parts, inputs.get(2), outputs, is_inverse), buffers);
    }
}
