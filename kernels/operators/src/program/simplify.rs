//! Rewrites that save passes over a tile and change no result.

use half::{bf16, f16};
use smallvec::smallvec;
use softtensor_tensor::Element;

use super::Chain;
use super::Instruction::{self, Apply, Constant, Load, Reduce, Store};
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

/// Makes the value at `user` the produced one, for a kernel that has taken over that instruction's work.
pub(crate) fn absorb_into_producer(instructions: &mut [Instruction], produced: usize, user: usize) {
    instructions[produced] = Constant(0);
    instructions[user] = Instruction::Produced;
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
        // Only neighbours merge, so that operands stay in registers for at most one more operation.
        let neighbour = instructions[..index]
            .iter()
            .rposition(|earlier| matches!(earlier, Apply(op, _) if *op != Op::Identity));
        if let Some(neighbour) =
            neighbour.filter(|&neighbour| sole_user(instructions, neighbour) == Some(index))
            && let Some(merged) = merge(instructions, neighbour, index)
        {
            (instructions[neighbour], instructions[index]) = (Constant(0), merged);
        }
        if let Some(cheaper) =
            any_from_maximum(instructions, index).or_else(|| select_product(instructions, index))
        {
            instructions[index] = cheaper;
        }
        let Some(&first) = instructions[index].operands().first() else { continue };
        let is_sole_user = sole_user(instructions, first) == Some(index);
        let (earlier, later) = instructions.split_at_mut(index);
        let Apply(previous, inputs) = &mut earlier[first] else { continue };
        match (&mut *previous, &mut later[0]) {
            // Storing rounds.
            (Op::Round(element), Store(operand, view)) if *element == view.element => *operand = inputs[0],
            // Rounding goes last, where a store may absorb it.
            (Op::Round(element), Apply(next, _))
                if is_sole_user && commutes_with_rounding(next, *element) =>
            {
                std::mem::swap(previous, next);
            }
            _ => {}
        }
    }
}

/// A row holds something other than minus infinity exactly if its maximum does, provided that NaN propagates.
///
/// A safe softmax asks that of its scores, whose maximum it has taken already.
fn any_from_maximum(instructions: &[Instruction], index: usize) -> Option<Instruction> {
    let Reduce(Reducer::Max, test) = instructions[index] else { return None };
    let Apply(Op::FloatNotEqual, operands) = &instructions[test] else { return None };
    let [row, bound] = operands[..] else { return None };
    if instructions[bound] != Constant(f32::NEG_INFINITY.to_bits() as i32) {
        return None;
    }
    let is_the_row = |other: usize| match (&instructions[other], &instructions[row]) {
        (Load(a), Load(b)) => {
            (a.buffer, a.offset, a.element, a.runs()) == (b.buffer, b.offset, b.element, b.runs())
        }
        _ => other == row,
    };
    let maximum = instructions[..index].iter().position(|earlier| {
        matches!(*earlier, Reduce(Reducer::FloatMax(NanMode::Propagate), other) if is_the_row(other))
    })?;
    Some(Apply(Op::FloatNotEqual, smallvec![maximum, bound]))
}

/// One pass for a choice between a constant and a product that nothing else needs.
fn select_product(instructions: &[Instruction], index: usize) -> Option<Instruction> {
    let Apply(Op::Select, operands) = &instructions[index] else { return None };
    let Apply(Op::Combine(Reducer::FloatMul), factors) = &instructions[operands[1]] else { return None };
    let Constant(other) = instructions[operands[2]] else { return None };
    (sole_user(instructions, operands[1]) == Some(index))
        .then(|| Apply(Op::ProductOr(other), smallvec![operands[0], factors[0], factors[1]]))
}

/// Whether an operation gives the same before rounding to `element` as after.
fn commutes_with_rounding(op: &Op, element: Element) -> bool {
    let round = match element {
        Element::F16 => |value| f16::from_f32(value).to_f32(),
        Element::Bf16 => |value| bf16::from_f32(value).to_f32(),
        _ => return false,
    };
    match *op {
        Op::Canonical => true,
        // Rounding keeps order, but the bounds may be those of a wider type that the value was cast to.
        Op::FloatClamp(min, max, NanMode::Propagate) => round(min) == min && round(max) == max,
        _ => false,
    }
}

/// One instruction for the one at `first` and its only user.
fn merge(instructions: &[Instruction], first: usize, user: usize) -> Option<Instruction> {
    let (Apply(mut op, mut operands), Apply(next, inputs)) =
        (instructions[first].clone(), &instructions[user])
    else {
        return None;
    };
    match (&mut op, next) {
        (Op::Rescale(rescale) | Op::RescaleHigh(rescale, _), &Op::Clamp(min, max)) => {
            (rescale.min, rescale.max) = (rescale.min.clamp(min, max), rescale.max.clamp(min, max));
        }
        (Op::Blend(blend), &Op::Clamp(min, max)) => {
            (blend.min, blend.max) = (blend.min.clamp(min, max), blend.max.clamp(min, max));
        }
        (Op::FloatSub, Op::Exp) => op = Op::ExpOfDifference,
        (Op::FloatEqual, Op::Xor) if instructions[inputs[1]] == Constant(1) => op = Op::FloatNotEqual,
        (Op::RescaleByte(_), Op::Combine(Reducer::Add)) if instructions[operands[1]] == Constant(0) => {
            operands[1] = *inputs.iter().find(|&&input| input != first)?;
        }
        _ => {
            let (chain, chained) = match op {
                Op::Chain(chain) => (chain, [operands[0], operands[1], operands[2]]),
                _ => {
                    let &start =
                        operands.iter().find(|&&operand| !matches!(instructions[operand], Constant(_)))?;
                    Chain::EMPTY.then([start; 3], instructions, start, first)?
                }
            };
            let (chain, chained) = chain.then(chained, instructions, first, user)?;
            return Some(Apply(Op::Chain(chain), chained.into()));
        }
    }
    Some(Apply(op, operands))
}
