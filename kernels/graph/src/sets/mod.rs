//! Instruction sets. Each checks an instruction, and gives its operation and the shapes of its results.
//!
//! A set never sees the shapes that a module declares for the results, so the rules that check an instruction are
//! also those that infer them. Only the sets name opcodes, and they know nothing of the CPU.

mod motion_engine;
mod tosa;

use smallvec::SmallVec;
use softtensor_tensor::Element;

use crate::error::ensure;
use crate::ir::{Dataflow, Operation, TensorId, TensorType};
use crate::{Error, Result};

/// The extended instruction sets that graphs may use.
static SETS: [&dyn InstructionSet; 2] = [&tosa::Tosa, &motion_engine::MotionEngine];

pub(crate) trait InstructionSet: Sync {
    /// What a module imports it as.
    fn name(&self) -> &'static str;
    fn signature(&self, opcode: u32) -> Option<Signature>;
    /// The instruction has as many operands as its signature says.
    fn check(&self, instruction: &Instruction) -> Result<Checked>;
}

pub(crate) fn find(name: &str) -> Result<&'static dyn InstructionSet> {
    SETS.into_iter().find(|set| set.name() == name).ok_or_else(|| {
        let names = SETS.map(InstructionSet::name);
        Error::Unsupported(format!("the instruction set {name:?} is not one of {names:?}"))
    })
}

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    pub name: &'static str,
    /// These come before the inputs.
    pub attributes: usize,
    /// `None` for one or more.
    pub inputs: Option<usize>,
    pub results: usize,
}

pub(crate) struct Instruction<'i, 'a> {
    pub graph: &'i Dataflow<'a>,
    pub opcode: u32,
    /// A scalar is a constant of rank 0.
    pub attributes: &'i [TensorId],
    pub inputs: &'i [TensorId],
    /// What even a type without a shape says about the first result.
    pub result_element: Element,
    pub result_rank: Option<usize>,
}

impl Instruction<'_, '_> {
    /// The lanes of a constant of `count` elements.
    fn lanes(&self, id: TensorId, name: &str, count: usize) -> Result<impl Iterator<Item = i32>> {
        let found = self.graph[id].ty.elements();
        ensure!(found == count, "{name} must have {count} elements, not {found}");
        let dynamic =
            || Error::Unsupported(format!("{name} must be a constant, as EXT-DYNAMIC is not offered"));
        self.graph.lanes(id).ok_or_else(dynamic)
    }

    fn attribute(&self, index: usize, name: &str, count: usize) -> Result<Vec<i32>> {
        Ok(self.lanes(self.attributes[index], name, count)?.collect())
    }
}

pub(crate) struct Checked {
    pub operation: Operation,
    /// Those inputs that the operation takes, in its order.
    pub inputs: SmallVec<[TensorId; 3]>,
    /// They may pass the limits of a tensor.
    pub results: SmallVec<[TensorType; 2]>,
    /// How the instruction bends a rule although its meaning is clear.
    pub slips: Vec<String>,
}
