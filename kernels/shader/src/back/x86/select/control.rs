//! Branches, loops and the questions that they ask of a whole wave.

use iced_x86::Code::*;

use super::scalar;
use super::selector::{Selector, VRegs};
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Update, Use};
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::machine::ir::{Class, Phi, VReg};
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::asm::Condition;
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::{Pseudo, Statement};
use crate::ir::{Alu, Op, Value};

pub fn branch(s: &mut Selector, condition: Value, statement: fn(Condition) -> Statement) {
    let holds = test_any(s, condition);
    s.code.body.push(statement(holds));
}

pub fn end_if(s: &mut Selector) {
    let is_unlikely = s.ends_unlikely_if();
    s.code.body.push(Statement::EndIf { is_unlikely });
}

/// Sets the flags, and returns the condition on them that says that `value` holds in some lane.
pub fn test_any(s: &mut Selector, value: Value) -> Condition {
    if s.is_scalar(value) {
        return scalar::test_scalar(s, value);
    }
    let inst = &s.function[value];
    if let (Op::Alu(Alu::And), &[a, b]) = (inst.op, &inst.args[..])
        && s.function.uses(value) == 1
        && let Some((common, own)) = [(a, b), (b, a)].into_iter().find(|pair| s.is_scalar(pair.0))
    {
        // The uniform part need not go into a mask.
        let common = s.scalar(common);
        let holds = test_any_lane(s, own);
        s.pseudo(Pseudo::TestAlso(holds), &[Any(common, Half)]);
        return Condition::NotEqual;
    }
    test_any_lane(s, value)
}

fn test_any_lane(s: &mut Selector, value: Value) -> Condition {
    let mut masks: VRegs = (0..s.part_count(value)).map(|index| s.part(value, index)).collect();
    if s.extension == Extension::Avx2 {
        let union =
            masks[1..].iter().fold(masks[0], |union, &mask| s.apply(VEX_Vpor_ymm_ymm_ymmm256, union, mask));
        s.plain(VEX_Vtestps_ymm_ymmm256, &[Use(union, Whole), Use(union, Whole)]);
        return Condition::NotEqual;
    }
    while masks.len() > 2 {
        let union = s.compute(Class::Mask, VEX_Korw_kr_kr_kr, &[Use(masks[0], Whole), Use(masks[1], Whole)]);
        masks.drain(..2);
        masks.push(union);
    }
    s.plain(VEX_Kortestw_kr_kr, &[Use(masks[0], Whole), Use(masks[masks.len() - 1], Whole)]);
    Condition::NotEqual
}

pub fn begin_loop(s: &mut Selector) {
    let phis = s.function.phis(s.position);
    for phi in phis.clone() {
        if s.is_scalar(phi) {
            let scalar = s.vreg(Class::Scalar);
            s.define_scalar(phi, scalar);
        } else {
            let class = s.class(s.function[phi].ty);
            let parts = (0..s.part_count(phi)).map(|_| s.vreg(class)).collect();
            s.define_parts(phi, parts);
        }
    }
    let carries = carries(s, s.position, 0);
    s.code.body.push(Statement::Loop(carries));
    phis.for_each(|phi| s.defined_by[phi.index()] = s.code.body.len());
}

pub fn end_loop(s: &mut Selector) {
    let carries = carries(s, s.function.start_of(s.position), 1);
    s.code.body.push(Statement::EndLoop(carries));
}

/// The phis of the loop at `start`, each with its operand number `arg`.
pub fn carries(s: &mut Selector, start: usize, arg: usize) -> Vec<Phi> {
    let mut carries = Vec::new();
    for phi in s.function.phis(start) {
        let source = s.function[phi].args[arg];
        if s.is_scalar(phi) {
            carries.push((s.scalar(phi), s.scalar(source)));
        } else {
            carries.extend((0..s.part_count(phi)).map(|index| (s.part(phi, index), s.part(source, index))));
        }
    }
    carries
}

/// A bit for each lane of the wave in which `mask` holds.
pub fn lane_bits(s: &mut Selector, mask: Value) -> VReg {
    let code = if s.extension == Extension::Avx2 { VEX_Vmovmskps_r32_ymm } else { VEX_Kmovw_r32_kr };
    let slice = |s: &mut Selector, slice| {
        let (bits, part) = (s.vreg(Class::Scalar), s.part(mask, slice));
        s.plain(code, &[Def(bits, Half), Use(part, Whole)]);
        bits
    };
    let highest = slice(s, s.slices - 1);
    (0..s.slices - 1).rev().fold(highest, |higher, index| {
        let lower = slice(s, index);
        let [shifted, bits] = [(); 2].map(|()| s.vreg(Class::Scalar));
        s.plain(Shl_rm64_imm8, &[Update(shifted, higher, Whole), Fixed(Imm8(s.extension.lanes() as u8))]);
        s.plain(Or_r64_rm64, &[Update(bits, shifted, Whole), Any(lower, Whole)]);
        bits
    })
}
