//! Branches and loops.

use super::selector::{Selector, VRegs, used};
use crate::back::aarch64::asm::Condition;
use crate::back::aarch64::opcodes::Opcode;
use crate::back::aarch64::operation::{Operation, Statement};
use crate::back::machine::ir::{Class, Phi, VReg};
use crate::ir::Value;

/// A scalar that is not zero if a boolean holds in some lane.
pub fn any(s: &mut Selector, condition: Value) -> VReg {
    if !s.function.is_varying(condition) {
        return s.scalar(condition);
    }
    let union = s.fold(condition, Opcode::Orr);
    s.calculate(Opcode::LargestLane, false, &[union])
}

fn test(s: &mut Selector, scalar: VReg) {
    s.push_effect(Operation::Plain { opcode: Opcode::Test, is_wide: false }, &[used(scalar)]);
}

pub fn branch(s: &mut Selector, condition: Value, statement: fn(Condition) -> Statement) {
    let holds = any(s, condition);
    test(s, holds);
    s.push_control(statement(Condition::NotEqual));
}

/// Has what `select` adds run only if a scalar compares with zero as `condition` says. Zero is taken to be rare.
pub fn when(s: &mut Selector, scalar: VReg, condition: Condition, select: impl FnOnce(&mut Selector)) {
    test(s, scalar);
    s.push_control(Statement::If(condition));
    select(s);
    s.push_control(Statement::EndIf { is_unlikely: condition == Condition::Equal });
}

/// The registers in which a phi keeps `value`.
fn carried(s: &mut Selector, phi: Value, value: Value) -> VRegs {
    match s.is_scalar(phi) {
        true => VRegs::from_elem(s.scalar(value), 1),
        false => (0..s.part_count(phi)).map(|index| s.part(value, index)).collect(),
    }
}

pub fn begin_loop(s: &mut Selector) {
    let mut carries = Vec::<Phi>::new();
    let mut definitions = Vec::new();
    for phi in s.function.phis(s.position) {
        let class = if s.is_scalar(phi) { Class::Scalar } else { Class::Vector };
        let initial = carried(s, phi, s.function[phi].args[0]);
        let own: VRegs = initial.iter().map(|_| s.vreg(class)).collect();
        carries.extend(own.iter().copied().zip(initial));
        definitions.push((phi, own));
    }
    s.push_control(Statement::Loop(carries));
    for (phi, own) in definitions {
        if s.is_scalar(phi) { s.define_scalar(phi, own[0]) } else { s.define_parts(phi, own) }
    }
}

pub fn end_loop(s: &mut Selector) {
    let mut carries = Vec::<Phi>::new();
    for phi in s.function.phis(s.function.start_of(s.position)) {
        let [own, next] = [phi, s.function[phi].args[1]].map(|value| carried(s, phi, value));
        carries.extend(own.into_iter().zip(next));
    }
    s.push_control(Statement::EndLoop(carries));
}
