//! Rewrites that save passes over a tile and change no result.

use super::Instruction::{self, Apply, Store};
use crate::{NanMode, Op, Reducer};

/// For each instruction whose effect reaches a store, the last instruction that needs it.
pub(crate) fn liveness(instructions: &[Instruction]) -> Vec<Option<usize>> {
    let mut last_uses = vec![None; instructions.len()];
    for (index, instruction) in instructions.iter().enumerate().rev() {
        if matches!(instruction, Store(..)) {
            last_uses[index] = Some(index);
        }
        if last_uses[index].is_some() {
            instruction.operands().iter().for_each(|&operand| _ = last_uses[operand].get_or_insert(index));
        }
    }
    last_uses
}

/// The one live instruction that uses `value`, if it does so once.
pub(crate) fn sole_user(instructions: &[Instruction], value: usize) -> Option<usize> {
    let last_uses = liveness(instructions);
    let live = instructions.iter().zip(&last_uses).filter(|(_, last_use)| last_use.is_some());
    let uses = live.flat_map(|(instruction, _)| instruction.operands()).filter(|&&operand| operand == value);
    last_uses[value].filter(|_| uses.count() == 1)
}

/// Makes the value at `user` the source, for a kernel that has taken over that instruction's work.
pub(crate) fn adopt_source(instructions: &mut [Instruction], source: usize, user: usize) {
    instructions[source] = Instruction::Constant(0);
    instructions[user] = Instruction::Source;
}

pub(crate) fn simplify(instructions: &mut [Instruction]) {
    for index in 0..instructions.len() {
        for slot in 0..instructions[index].operands().len() {
            if let Apply(Op::Identity, original) = &instructions[instructions[index].operands()[slot]] {
                instructions[index].operands_mut()[slot] = original[0];
            }
        }
    }
    for index in 0..instructions.len() {
        absorb_addend(instructions, index);
        let Some(&first) = instructions[index].operands().first() else { continue };
        let is_sole_user = sole_user(instructions, first) == Some(index);
        let (earlier, later) = instructions.split_at_mut(index);
        let Apply(previous, inputs) = &mut earlier[first] else { continue };
        match (&mut *previous, &mut later[0]) {
            // Storing rounds.
            (Op::Round(element), Store(operand, view)) if *element == view.element => *operand = inputs[0],
            (Op::Rescale(rescale) | Op::RescaleHigh(rescale, _), &mut Apply(Op::Clamp(min, max), _))
                if is_sole_user =>
            {
                (rescale.min, rescale.max) = (rescale.min.clamp(min, max), rescale.max.clamp(min, max));
                later[0] = std::mem::replace(&mut earlier[first], Instruction::Constant(0));
            }
            // Rounding goes last, where a store may absorb it. It keeps order, and a clamp's bounds.
            (
                Op::Round(element),
                Apply(next @ (Op::FloatClamp(_, _, NanMode::Propagate) | Op::Canonical), _),
            ) if is_sole_user && element.size() == 2 => {
                std::mem::swap(previous, next);
            }
            _ => {}
        }
    }
}

/// Lets a scaled byte take the other term of the sum at `index` as its addend.
fn absorb_addend(instructions: &mut [Instruction], index: usize) {
    let Apply(Op::Combine(Reducer::Add), terms) = instructions[index].clone() else { return };
    for (scaled, other) in [(terms[0], terms[1]), (terms[1], terms[0])] {
        if let Apply(op @ Op::RescaleByte(_), operands) = &instructions[scaled]
            && instructions[operands[1]] == Instruction::Constant(0)
            && sole_user(instructions, scaled) == Some(index)
        {
            instructions[index] = Apply(op.clone(), [operands[0], other].into_iter().collect());
            return;
        }
    }
}
