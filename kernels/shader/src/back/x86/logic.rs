//! Rotations and three-way logic, which take one AVX-512 instruction each. Hashes are made of them.

use iced_x86::Code::*;
use smallvec::SmallVec;

use super::asm::Arg::Imm8;
use super::mir::Operand::{Any, Fixed, Update, Use};
use super::mir::View::Whole;
use super::mir::{Action, Class, Var};
use super::select::Selector;
use crate::ir::{Alu, Op, Value};

/// The truth table of each operand of `vpternlog`.
const OPERANDS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The operands that an expression has come to.
type Leaves = SmallVec<[Value; 3]>;

impl Selector<'_> {
    /// The number that `value` rotates left, and by how much.
    pub fn rotation(&self, value: Value) -> Option<(Value, u8)> {
        let inst = &self.function[value];
        let (Op::Alu(Alu::Or | Alu::Xor | Alu::Add), &[a, b]) = (inst.op, &inst.args[..]) else {
            return None;
        };
        let shifted = |value: Value, alu| {
            let inst = Some(&self.function[value]).filter(|inst| inst.op == Op::Alu(alu))?;
            Some((inst.args[0], self.bits(inst.args[1])? % u64::from(inst.ty.width())))
        };
        [(a, b), (b, a)].into_iter().find_map(|(left, right)| {
            let ((source, up), (other, down)) = (shifted(left, Alu::Shl)?, shifted(right, Alu::Shr)?);
            (source == other && up + down == inst.ty.width().into()).then_some((source, up as u8))
        })
    }

    /// Part `index` of `value` in one instruction, if that does the work of several.
    pub fn merged_logic(&mut self, value: Value, index: usize) -> Option<Var> {
        if let Some((source, count)) = self.rotation(value) {
            let codes = [EVEX_Vprold_zmm_k1z_zmmm512b32_imm8, EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8];
            let source = self.part(source, index);
            return Some(self.apply_immediate(codes[usize::from(self.is_wide(value))], source, count));
        }
        let (mut leaves, mut operations) = (Leaves::new(), 0);
        let table = (1..=3).rev().find_map(|depth| {
            (leaves, operations) = Default::default();
            self.truth_table(value, depth, &mut leaves, &mut operations)
        })?;
        let parts: SmallVec<[Var; 3]> = leaves.iter().map(|&leaf| self.part(leaf, index)).collect();
        let [a, b, c] = [0, 1, 2].map(|position| parts.get(position).or(parts.first()).copied());
        let result = Some(self.variable(Class::Vector)).filter(|_| operations > 1)?;
        let operands = [Update(result, a?, Whole), Use(b?, Whole), Any(c?, Whole), Fixed(Imm8(table))];
        // The width matters if the instruction is given a mask.
        let codes =
            [EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, EVEX_Vpternlogq_zmm_k1z_zmm_zmmm512b64_imm8];
        self.push(Action::One(codes[usize::from(self.is_wide(value))]), &operands);
        Some(result)
    }

    /// `None` if `value` is not logic, or if its first `depth` levels have more than three operands.
    fn truth_table(&self, value: Value, depth: u32, leaves: &mut Leaves, operations: &mut u32) -> Option<u8> {
        let inst = &self.function[value];
        let Op::Alu(alu @ (Alu::And | Alu::Or | Alu::Xor)) = inst.op else { return None };
        *operations += 1;
        let [a, b] = [inst.args[0], inst.args[1]].map(|arg| {
            let is_inner = depth > 1
                && matches!(self.function[arg].op, Op::Alu(Alu::And | Alu::Or | Alu::Xor))
                && self.function.is_varying(arg)
                && self.is_fusible(arg, value)
                && self.rotation(arg).is_none();
            if is_inner {
                return self.truth_table(arg, depth - 1, leaves, operations);
            }
            if self.bits(arg) == Some(inst.ty.ones()) {
                return Some(u8::MAX);
            }
            leaves.extend((!leaves.contains(&arg)).then_some(arg));
            OPERANDS.get(leaves.iter().position(|&leaf| leaf == arg)?).copied()
        });
        alu.evaluate(inst.ty, [a?.into(), b?.into(), 0]).map(|table| table as u8)
    }
}
