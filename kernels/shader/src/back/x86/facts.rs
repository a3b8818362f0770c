//! What instruction selection needs to know about the IR's values.

use std::rc::Rc;

use crate::analysis::Ranges;
use crate::ir::{Alu, Function, Node, Op, Ty, Value, operand};
use crate::runtime::Footprint;

pub struct Facts {
    /// For each value, the end of the innermost construct around it. Up to there it is never garbage.
    pub scope_end: Vec<usize>,
    /// The number of loops around each value.
    pub loop_depth: Vec<u16>,
    /// Whether each value is computed in a general-purpose register.
    pub is_scalar: Vec<bool>,
    /// The lanes of the 32-bit and boolean values that depend on the lane's number alone.
    pub lanes: Vec<Option<Rc<[u32]>>>,
    ranges: Ranges,
}

fn has_scalar_form(op: Op) -> bool {
    use Alu::*;
    match op {
        Op::Alu(alu) => matches!(
            alu,
            Add | Sub
                | Mul
                | UMulHigh
                | UDiv
                | And
                | Or
                | Xor
                | Shl
                | Shr
                | Sar
                | UMin
                | UMax
                | SMin
                | SMax
                | LeadingZeros
                | CountOnes
                | Eq
                | Ne
                | ULt
                | ULe
                | SLt
                | SLe
                | Select
                | ZeroExtend
                | SignExtend
                | Narrow
        ),
        Op::Shuffle | Op::Ballot => false,
        _ => true,
    }
}

impl Facts {
    pub fn new(function: &Function, shape: &Footprint) -> Self {
        let count = function.insts.len();
        let mut facts = Self {
            scope_end: vec![0; count],
            loop_depth: vec![0; count],
            is_scalar: vec![true; count],
            lanes: vec![None; count],
            ranges: Ranges::new(shape.lanes, shape.waves),
        };
        let (mut ends, mut loops) = (vec![function.body.len()], 0);
        for (position, &node) in function.body.iter().enumerate() {
            loops = loops + u16::from(node == Node::Loop) - u16::from(node == Node::EndLoop);
            match node {
                Node::Inst(value) => {
                    facts.scope_end[value.index()] = ends[ends.len() - 1];
                    facts.loop_depth[value.index()] = loops;
                    facts.lanes[value.index()] = facts.evaluate(function, value, shape.lanes);
                }
                Node::If(_) | Node::Loop => ends.push(function.end_of(position)),
                Node::EndIf | Node::EndLoop => drop(ends.pop()),
                Node::While(_) => {}
            }
        }
        facts.choose_registers(function);
        facts
    }

    /// A limit on the low 32 bits of `value` at `position`, whatever undefined values hold.
    pub fn maximum_at(&mut self, function: &Function, value: Value, position: usize) -> u32 {
        let range = self.ranges.at(function, &|value| self.scope_end[value.index()] > position, value);
        range.filter(|&(least, _)| least >= 0).map_or(u32::MAX, |(_, most)| most as u32)
    }

    fn evaluate(&self, function: &Function, value: Value, lanes: u32) -> Option<Rc<[u32]>> {
        let inst = &function[value];
        let is_known = |arg: &Value| self.lanes[arg.index()].is_some() || function.constant(*arg).is_some();
        match inst.op {
            Op::Lane => Some((0..lanes).collect()),
            Op::Alu(alu) if inst.ty != Ty::B64 && inst.args.iter().all(is_known) => (0..lanes as usize)
                .map(|lane| {
                    let mut operands = [0; 3];
                    for (operand, &arg) in operands.iter_mut().zip(&inst.args) {
                        *operand = function
                            .constant(arg)
                            .or_else(|| Some(self.lanes[arg.index()].as_ref()?[lane].into()))?;
                    }
                    Some(alu.evaluate(function[*inst.args.last()?].ty, operands)? as u32)
                })
                .collect(),
            _ => None,
        }
    }

    /// Uniform integers go into general-purpose registers, unless they come from floats. A uniform load
    /// goes there only if something there wants it.
    fn choose_registers(&mut self, function: &Function) {
        // The second round sees what the first found for the values that phis take next.
        for value in function.values().chain(function.values()) {
            let inst = &function[value];
            let follows_operands = matches!(inst.op, Op::Alu(_) | Op::Phi)
                && !matches!(inst.op, Op::Alu(Alu::UDiv | Alu::UMulHigh));
            self.is_scalar[value.index()] = !function.is_varying(value)
                && has_scalar_form(inst.op)
                && (!follows_operands || inst.args.iter().all(|arg| self.is_scalar[arg.index()]));
        }
        let mut is_wanted = vec![false; function.insts.len()];
        for value in function.values() {
            let inst = &function[value];
            match inst.op {
                Op::Load(..) | Op::Store(_) => is_wanted[inst.args[operand::SHIFT].index()] = true,
                _ if self.is_scalar[value.index()] => {
                    inst.args.iter().for_each(|arg| is_wanted[arg.index()] = true)
                }
                _ => {}
            }
        }
        for value in function.values() {
            if matches!(function[value].op, Op::Load(access, _) if access.bytes >= 4)
                && !is_wanted[value.index()]
            {
                self.is_scalar[value.index()] = false;
            }
        }
    }
}
