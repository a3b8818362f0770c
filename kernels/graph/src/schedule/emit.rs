//! Turning a group into a kernel.

use std::collections::HashMap;

use num_integer::gcd;
use smallvec::{SmallVec, smallvec};
use softtensor_operators::{
    Conv, ConvOperands, Instruction, Op, Pooling, Producer, Product, Refold, Resize, Tiled, Winograd,
};
use softtensor_tensor::Element;

use super::Scheduler;
use super::bands::Layer;
use super::blocking::Stage;
use super::fusion::{Group, Input, Member, Tiling};
use crate::Error;
use crate::ir::{BufferId, View};
use crate::lower::primitives::{Primitive, Value};

/// The program of a group, while it is written.
#[derive(Default)]
struct ProgramBuilder {
    instructions: Vec<Instruction>,
    /// The instruction that gives each member.
    positions: HashMap<Value, usize>,
    read: Vec<BufferId>,
    written: Vec<BufferId>,
}

impl ProgramBuilder {
    fn push(&mut self, instruction: Instruction) -> usize {
        self.instructions.push(instruction);
        self.instructions.len() - 1
    }
}

fn loads(member: &Member) -> impl Iterator<Item = &View> {
    member.inputs.iter().filter_map(|input| if let Input::Load(view) = input { Some(view) } else { None })
}

/// Packed weights, with the parts of each word as one element. A narrow float stands alone.
fn as_words(packed: &View) -> View {
    let element = match packed.dims[4] {
        1 => packed.element,
        8 => Element::I64,
        _ => Element::I32,
    };
    View { offset: packed.offset, ..View::packed(packed.buffer, element, &packed.dims[..4]) }
}

fn conv_operands(product: Product, views: &[&View]) -> ConvOperands {
    let [input, bias] = [views[0], views[2]].map(View::clone);
    ConvOperands { product, input, weights: as_words(views[1]), bias, row_bias: None }
}

impl Scheduler<'_> {
    /// Turns a group into a kernel that stores each member that is needed elsewhere.
    pub(super) fn close(&mut self, group: usize) {
        let Group { members, mut tiling } = std::mem::take(&mut self.groups[group]);
        let mut program = ProgramBuilder::default();
        for member in &members {
            self.group_of[member.value.0] = None;
            self.compute(&mut program, member);
            let is_this_member =
                |input: &&Input| matches!(input, Input::Member(value) if *value == member.value);
            let inner_uses = members.iter().flat_map(|other| &other.inputs).filter(is_this_member).count();
            if self.usage[member.value.0].uses > inner_uses {
                self.store(&mut program, member.value, &mut tiling);
            }
        }
        self.emit_group(&members, tiling, program);
    }

    fn compute(&self, program: &mut ProgramBuilder, member: &Member) {
        program.read.extend(loads(member).map(|view| view.buffer));
        let mut operands = || -> SmallVec<[usize; 3]> {
            let operand = |input: &Input| match input {
                Input::Member(value) => program.positions[value],
                Input::Load(view) => match self.prims.uniform_lane(view) {
                    Some(lane) => program.push(Instruction::Constant(lane)),
                    None => program.push(Instruction::Load(view.clone())),
                },
            };
            member.inputs.iter().map(operand).collect()
        };
        let instruction = match &self.prims[member.value].primitive {
            Primitive::Map(op) => Instruction::Apply(op.clone(), operands()),
            &Primitive::ReduceRows(reducer) => Instruction::Reduce(reducer, operands()[0]),
            _ => Instruction::Produced,
        };
        let position = program.push(instruction);
        program.positions.insert(member.value, position);
    }

    fn store(&mut self, program: &mut ProgramBuilder, value: Value, tiling: &mut Tiling) {
        let view = self.place_member(value, tiling);
        let mut position = program.positions[&value];
        if self.usage[value.0].escapes && view.element.is_float() {
            position = program.push(Instruction::Apply(Op::Canonical, smallvec![position]));
        }
        program.written.push(view.buffer);
        program.push(Instruction::Store(position, view));
    }

    /// Where to store a member: in its placement, if the group's rows fit there.
    fn place_member(&mut self, value: Value, tiling: &mut Tiling) -> View {
        if tiling.is_per_row(self.prims[value].elements()) {
            return self.destination(value, |_| true);
        }
        let view = self.destination(value, |placement| {
            let takes_vectors = placement.run() > 1 || tiling.columns == Some(1);
            takes_vectors && tiling.allows_run(placement.run(), tiling.columns)
        });
        tiling.run = gcd(tiling.run, view.run());
        view
    }

    fn emit_group(&mut self, members: &[Member], tiling: Tiling, program: ProgramBuilder) {
        let ProgramBuilder { instructions, read, written, .. } = program;
        let buffers = [read, written].concat();
        let mut operators: Vec<_> =
            members.iter().filter_map(|member| self.prims[member.value].operator).collect();
        operators.sort_by_key(|operator| operator.index);
        operators.dedup();

        let head = members.iter().find(|member| self.prims[member.value].primitive.is_producer());
        let views: Vec<_> = head.into_iter().flat_map(loads).collect();
        let columns = tiling.columns.unwrap_or(tiling.run);
        let rows = tiling.elements / columns;
        let mut stage = Stage::is_worth_keeping(&buffers, &self.prims.buffers).then(|| {
            Box::new(Stage {
                product: None,
                instructions: instructions.clone(),
                elements: tiling.elements,
                columns: tiling.columns,
            })
        });
        let producer = match head.map(|member| self.prims[member.value].primitive.clone()) {
            Some(Primitive::Conv { product, window_axes }) => {
                let row_bias = views.get(3).map(|&view| view.clone());
                let operands = ConvOperands { row_bias, ..conv_operands(product, &views) };
                let has_window = views[0].dims.iter().rev().skip(1).take(window_axes).any(|&taps| taps > 1);
                stage = stage.filter(|_| !has_window && operands.groups() == 1);
                if let Some(stage) = &mut stage {
                    stage.product = Some(operands.clone());
                }
                let layer = Layer::new(&operands, window_axes, &instructions).map(Box::new);
                return match Conv::new(operands, window_axes, instructions, &mut self.offset_tables) {
                    Ok(kernel) => {
                        let step = self.emit(kernel, buffers, operators);
                        step.stage = stage;
                        step.layer = layer;
                    }
                    Err(_) => self.failure = Some(Error::OutOfMemory(views[1].dims[2] * size_of::<isize>())),
                };
            }
            Some(Primitive::Winograd(product, tiling)) => {
                let plain_weights = views.get(3).map(|view| as_words(view));
                let kernel =
                    Winograd::new(conv_operands(product, &views), plain_weights, tiling, instructions);
                self.emit(kernel, buffers, operators);
                return;
            }
            Some(Primitive::Pool(reduction)) => Producer::Pooling(Pooling::new(views[0].clone(), reduction)),
            Some(Primitive::Resize { samplings, is_bilinear }) => {
                Producer::Resize(Resize::new(views[0].clone(), samplings, is_bilinear))
            }
            Some(Primitive::Refold(reducer)) => {
                Producer::Refold(Refold::new(reducer, views[0].clone(), views[1]))
            }
            _ => Producer::None,
        };
        let kernel = Tiled::new(producer, instructions, rows, columns);
        self.emit(kernel, buffers, operators).stage = stage.filter(|_| head.is_none());
    }
}
