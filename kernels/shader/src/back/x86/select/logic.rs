//! Rotations and three-way logic, which take one AVX-512 instruction each. Hashes are made of them.

use iced_x86::Code::*;
use smallvec::SmallVec;

use super::selector::Selector;
use crate::back::machine::ir::Operand::{Any, Fixed, Update, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Class, VReg};
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::operation::Operation;
use crate::ir::{Alu, Op, Value};

/// The truth table of each operand of `vpternlog`.
const OPERANDS: [u8; 3] = [0xf0, 0xcc, 0xaa];

/// The operands that an expression has come to.
type Leaves = SmallVec<[Value; 3]>;

/// The number that `value` rotates left, and by how much.
pub fn rotation(s: &Selector, value: Value) -> Option<(Value, u8)> {
    let inst = &s.function[value];
    let (Op::Alu(Alu::Or | Alu::Xor | Alu::Add), &[a, b]) = (inst.op, &inst.args[..]) else {
        return None;
    };
    let shifted = |value: Value, alu| {
        let inst = Some(&s.function[value]).filter(|inst| inst.op == Op::Alu(alu))?;
        Some((inst.args[0], s.bits(inst.args[1])? % u64::from(inst.ty.width())))
    };
    [(a, b), (b, a)].into_iter().find_map(|(left, right)| {
        let ((source, up), (other, down)) = (shifted(left, Alu::Shl)?, shifted(right, Alu::Shr)?);
        (source == other && up + down == inst.ty.width().into()).then_some((source, up as u8))
    })
}

/// Part `index` of `value` in one instruction, if that does the work of several.
pub fn merged_logic(s: &mut Selector, value: Value, index: usize) -> Option<VReg> {
    if let Some((source, count)) = rotation(s, value) {
        let codes = [EVEX_Vprold_zmm_k1z_zmmm512b32_imm8, EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8];
        let source = s.part(source, index);
        return Some(s.apply_immediate(codes[usize::from(s.is_wide(value))], source, count));
    }
    let (mut leaves, mut operations) = (Leaves::new(), 0);
    let table = (1..=3).rev().find_map(|depth| {
        (leaves, operations) = Default::default();
        truth_table(s, value, depth, &mut leaves, &mut operations)
    })?;
    let parts: SmallVec<[VReg; 3]> = leaves.iter().map(|&leaf| s.part(leaf, index)).collect();
    let [a, b, c] = [0, 1, 2].map(|position| parts.get(position).or(parts.first()).copied());
    let result = Some(s.vreg(Class::Vector)).filter(|_| operations > 1)?;
    let operands = [Update(result, a?, Whole), Use(b?, Whole), Any(c?, Whole), Fixed(Imm8(table))];
    // The width matters if the instruction is given a mask.
    let codes = [EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8, EVEX_Vpternlogq_zmm_k1z_zmm_zmmm512b64_imm8];
    s.push(Operation::Plain(codes[usize::from(s.is_wide(value))]), &operands);
    Some(result)
}

/// `None` if `value` is not logic, or if its first `depth` levels have more than three operands.
fn truth_table(
    s: &Selector,
    value: Value,
    depth: u32,
    leaves: &mut Leaves,
    operations: &mut u32,
) -> Option<u8> {
    let inst = &s.function[value];
    let Op::Alu(alu @ (Alu::And | Alu::Or | Alu::Xor)) = inst.op else { return None };
    *operations += 1;
    let [a, b] = [inst.args[0], inst.args[1]].map(|arg| {
        let is_inner = depth > 1
            && matches!(s.function[arg].op, Op::Alu(Alu::And | Alu::Or | Alu::Xor))
            && s.function.is_varying(arg)
            && s.is_fusible(arg, value)
            && rotation(s, arg).is_none();
        if is_inner {
            return truth_table(s, arg, depth - 1, leaves, operations);
        }
        if s.bits(arg) == Some(inst.ty.ones()) {
            return Some(u8::MAX);
        }
        leaves.extend((!leaves.contains(&arg)).then_some(arg));
        OPERANDS.get(leaves.iter().position(|&leaf| leaf == arg)?).copied()
    });
    alu.evaluate(inst.ty, [a?.into(), b?.into(), 0]).map(|table| table as u8)
}
