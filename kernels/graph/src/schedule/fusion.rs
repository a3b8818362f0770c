//! Gathering arithmetic into groups that run as one kernel.
//!
//! The members of a group agree element for element in row-major order, whatever their shapes, so fusion
//! sees through reshapes. A group that reduces rows also has members with one element for each row.

use std::collections::HashMap;

use num_integer::gcd;
use softtensor_operators::{
    Conv, ConvOperands, Instruction, LANES, MAX_LIVE_VALUES, Op, Pooling, Product, Resize, Source, Tiled,
    View, Winograd,
};
use softtensor_tensor::Element;

use super::Scheduler;
use crate::ir::{Kind, Value};

/// Leaves registers for a member's operands.
const MAX_MEMBERS: usize = MAX_LIVE_VALUES - 5;

#[derive(Clone)]
enum Input {
    Member(Value),
    Load(View),
}

/// What a group asks of the way that it is cut into rows.
#[derive(Clone, Copy, Default)]
struct Geometry {
    elements: usize,
    /// The length of a row, if a source or a reduction sets it.
    columns: Option<usize>,
    /// The length of a row must divide this.
    run: usize,
    has_source: bool,
    reduces: bool,
    members: usize,
    is_constant: bool,
}

impl Geometry {
    fn merged(self, other: Self) -> Option<Self> {
        let merged = Self {
            columns: self.columns.or(other.columns),
            run: gcd(self.run, other.run),
            has_source: self.has_source || other.has_source,
            reduces: self.reduces || other.reduces,
            members: self.members + other.members,
            ..self
        };
        let rows_fit = match merged.columns {
            Some(columns) => {
                other.columns.is_none_or(|other| other == columns) && merged.run.is_multiple_of(columns)
            }
            None => merged.run >= LANES.min(self.run).min(other.run),
        };
        let sources_fit = !(self.has_source && other.has_source || merged.has_source && merged.reduces);
        let alike = (self.elements, self.is_constant) == (other.elements, other.is_constant);
        (rows_fit && sources_fit && alike && merged.members <= MAX_MEMBERS).then_some(merged)
    }

    /// Whether a value of this many elements has one for each row.
    fn is_per_row(&self, elements: usize) -> bool {
        self.reduces && self.columns.is_some_and(|columns| elements * columns == self.elements)
    }
}

#[derive(Default)]
pub(super) struct Group {
    members: Vec<(Value, Vec<Input>)>,
    geometry: Geometry,
}

fn conv_operands(product: Product, views: Vec<View>) -> ConvOperands {
    let [input, packed, bias] = views.try_into().expect("a convolution has three inputs");
    let weights =
        View { offset: packed.offset, ..View::packed(packed.buffer, Element::I32, &packed.dims[..4]) };
    ConvOperands { product, input, weights, bias }
}

impl Scheduler<'_> {
    /// What a node asks for by itself.
    fn geometry(&self, value: Value) -> Geometry {
        let node = &self.ir[value];
        let reduces = matches!(node.kind, Kind::ReduceRows(_));
        let has_source = node.kind.is_source();
        let full = if reduces { &self.ir[node.inputs[0]] } else { node };
        let (elements, columns) = (full.elements(), (reduces || has_source).then(|| full.columns()));
        Geometry {
            elements,
            columns,
            run: elements,
            has_source,
            reduces,
            members: 1,
            is_constant: node.is_constant,
        }
    }

    fn open(&mut self, group: Group) {
        group.members.iter().for_each(|(member, _)| self.group_of[member.0] = Some(self.groups.len()));
        self.groups.push(group);
    }

    pub(super) fn open_source(&mut self, value: Value) {
        let inputs =
            self.ir[value].inputs.clone().into_iter().map(|input| Input::Load(self.view(input))).collect();
        self.open(Group { members: vec![(value, inputs)], geometry: self.geometry(value) });
    }

    /// The waiting value that `input` stands for, with its group, if the group's registers hold it as
    /// `consumer` needs it.
    fn link(&self, consumer: Value, input: Value) -> Option<(Value, usize)> {
        let unshaped = |value: Value| {
            if self.ir[value].kind == Kind::Reshape { self.ir[value].inputs[0] } else { value }
        };
        let outer = unshaped(input);
        let spread = (self.ir[outer].kind == Kind::Broadcast).then(|| self.ir[outer].inputs[0]);
        let member = spread.map_or(outer, unshaped);
        let group = self.group_of[member.0]?;
        let (geometry, elements) = (&self.groups[group].geometry, self.ir[member].elements());
        let fits = match spread {
            None => elements == geometry.elements || matches!(self.ir[consumer].kind, Kind::Map(_)),
            Some(narrow) => {
                let (narrow, wide) = (&self.ir[narrow].dims, &self.ir[outer].dims);
                let shared = narrow.iter().zip(wide).take_while(|(narrow, wide)| narrow == wide).count();
                let along_rows = narrow[shared..].iter().all(|&dim| dim == 1);
                along_rows && geometry.is_per_row(elements) && self.ir[outer].elements() == geometry.elements
            }
        };
        (fits && geometry.is_constant == self.ir[consumer].is_constant).then_some((member, group))
    }

    /// Adds an elementwise operation or a row reduction to the groups of its inputs, or starts a group.
    pub(super) fn join(&mut self, value: Value) {
        let inputs = self.ir[value].inputs.clone();
        loop {
            // Loading one input may seal the group of another.
            while let Some(&input) = inputs
                .iter()
                .find(|&&input| self.views[input.0].is_none() && self.link(value, input).is_none())
            {
                self.view(input);
            }
            let mut groups: Vec<_> =
                inputs.iter().filter_map(|&input| Some(self.link(value, input)?.1)).collect();
            groups.sort_unstable();
            groups.dedup();
            let mut own = self.geometry(value);
            let per_row = groups
                .iter()
                .map(|&group| self.groups[group].geometry)
                .find(|group| group.is_per_row(own.elements));
            let per_row = per_row.filter(|_| !own.reduces);
            let mut operands = Vec::new();
            for &input in &inputs {
                operands.push(match self.link(value, input) {
                    Some((member, _)) => Input::Member(member),
                    None if per_row.is_some() => Input::Load(self.view(input)),
                    None => {
                        let mut view = self.view(input);
                        let is_scattered = view.run() == 1 && own.elements > 1;
                        if is_scattered
                            || own.columns.is_some_and(|columns| !view.run().is_multiple_of(columns))
                        {
                            view = self.pack(input);
                        }
                        own.run = gcd(own.run, view.run());
                        Input::Load(view)
                    }
                });
            }
            if let Some(group) = per_row {
                own = Geometry { elements: group.elements, run: group.elements, ..own };
            }
            match groups.iter().try_fold(own, |merged, &group| merged.merged(self.groups[group].geometry)) {
                Some(geometry) => {
                    let mut members: Vec<_> = groups
                        .iter()
                        .flat_map(|&group| std::mem::take(&mut self.groups[group].members))
                        .collect();
                    members.push((value, operands));
                    return self.open(Group { members, geometry });
                }
                None => {
                    let sourced = groups.iter().find(|&&group| self.groups[group].geometry.has_source);
                    self.give_up(*sourced.unwrap_or(&groups[0]));
                }
            }
        }
    }

    /// Seals a group that cannot take its next consumer. If it ends by widening a value, the narrow value
    /// is stored instead, and widened again by the consumer.
    fn give_up(&mut self, group: usize) {
        let size = |value: Value| self.ir[value].element.size();
        let widens = |(value, inputs): &mut (Value, Vec<Input>)| {
            matches!(self.ir[*value].kind, Kind::Map(_))
                && matches!(inputs[0], Input::Member(input) if size(input) < size(*value))
                && self.ir[*value].inputs[1..].iter().all(|&input| self.ir[input].is_constant)
        };
        let widened = self.groups[group].members.pop_if(widens);
        self.seal(group);
        if let Some((value, _)) = widened {
            self.group_of[value.0] = None;
            self.join(value);
        }
    }

    /// Turns a group into a kernel that stores each member that is needed elsewhere.
    pub(super) fn seal(&mut self, group: usize) {
        let Group { members, mut geometry } = std::mem::take(&mut self.groups[group]);
        let (mut instructions, mut positions, mut buffers) = (Vec::new(), HashMap::new(), Vec::new());
        let mut push = |instruction| {
            instructions.push(instruction);
            instructions.len() - 1
        };
        let mut source = None;
        for (value, inputs) in &members {
            self.group_of[value.0] = None;
            let loads = || {
                inputs
                    .iter()
                    .filter_map(|input| if let Input::Load(view) = input { Some(view) } else { None })
            };
            buffers.extend(loads().map(|view| view.buffer));
            let mut operands = inputs.iter().map(|input| match input {
                Input::Member(member) => positions[member],
                Input::Load(view) => push(match view.is_uniform().then(|| self.ir.lane(view, 0)).flatten() {
                    Some(lane) => Instruction::Constant(lane),
                    None => Instruction::Load(view.clone()),
                }),
            });
            let instruction = match &self.ir[*value].kind {
                Kind::Map(op) => Instruction::Apply(op.clone(), operands.collect()),
                &Kind::ReduceRows(reducer) => {
                    Instruction::Reduce(reducer, operands.next().expect("a reduction has an input"))
                }
                kind => {
                    source = Some((kind.clone(), loads().cloned().collect::<Vec<_>>()));
                    Instruction::Source
                }
            };
            let mut position = push(instruction);
            positions.insert(*value, position);
            let inner_uses = members
                .iter()
                .flat_map(|member| &member.1)
                .filter(|input| matches!(input, Input::Member(member) if member == value));
            if self.facts[value.0].uses > inner_uses.count() {
                let view = self.store_for(*value, &mut geometry);
                if self.facts[value.0].escapes && view.element.is_float() {
                    position = push(Instruction::Apply(Op::Canonical, [position].into_iter().collect()));
                }
                buffers.push(view.buffer);
                push(Instruction::Store(position, view));
            }
        }
        let mut operators: Vec<_> =
            members.iter().filter_map(|(value, _)| self.ir[*value].operator).collect();
        operators.sort_by_key(|operator| operator.index);
        operators.dedup();
        let columns = geometry.columns.unwrap_or(geometry.run);
        let source = match source {
            Some((Kind::Conv(product, window_axes), views)) => {
                let kernel = Conv::new(conv_operands(product, views), window_axes, instructions);
                return self.emit(kernel, buffers, operators);
            }
            Some((Kind::Winograd(product, squares), views)) => {
                let kernel = Winograd::new(conv_operands(product, views), squares, instructions);
                return self.emit(kernel, buffers, operators);
            }
            Some((Kind::Pool(reducer, windows), views)) => {
                Source::Pooling(Pooling::new(views[0].clone(), reducer, windows))
            }
            Some((Kind::Resize(samplings, bilinear), views)) => {
                Source::Resize(Resize::new(views[0].clone(), samplings, bilinear))
            }
            _ => Source::None,
        };
        self.emit(Tiled::new(source, instructions, geometry.elements / columns, columns), buffers, operators);
    }

    /// Where to store a member: its home, if the group's rows fit there.
    fn store_for(&mut self, value: Value, geometry: &mut Geometry) -> View {
        if geometry.is_per_row(self.ir[value].elements()) {
            return self.destination(value, |_| true);
        }
        let with = |view: &View| {
            geometry.merged(Geometry { run: view.run(), has_source: false, members: 0, ..*geometry })
        };
        let view = self.destination(value, |home| {
            with(home).is_some() && (home.run() > 1 || geometry.columns == Some(1))
        });
        geometry.run = gcd(geometry.run, view.run());
        view
    }
}
