//! Loops that count up to a bound.

use super::Range;
use crate::ir::{Alu, Function, Node, Op, Ty, Value};

/// The amount by which `phi` grows in each iteration of the loop at `start`, if that is fixed before the loop.
pub fn step_of(function: &Function, phi: Value, start: usize) -> Option<Value> {
    let next = &function[function[phi].args[1]];
    let step = match (next.op, next.ty, &next.args[..]) {
        (Op::Alu(Alu::Add), Ty::B32, &[x, step] | &[step, x]) if x == phi => step,
        _ => return None,
    };
    (function.position_of(step) < start).then_some(step)
}

/// A phi that grows by a constant, in a loop that goes on while it is below a bound.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub initial: Value,
    pub step: i32,
    /// It is fixed before the loop.
    pub bound: Value,
}

impl Counter {
    /// The counter of the loop at `start`.
    pub fn of(function: &Function, start: usize) -> Option<Self> {
        let Node::While(condition) = function.body[function.test_of(start)] else { return None };
        let test = &function[condition];
        let (Op::Alu(Alu::ULt | Alu::SLt), &[phi, bound]) = (test.op, &test.args[..]) else { return None };
        if !function.phis(start).any(|own| own == phi) || function.position_of(bound) > start {
            return None;
        }
        let step = function.constant(step_of(function, phi, start)?)? as i32;
        (step > 0).then_some(Self { phi, initial: function[phi].args[0], step, bound })
    }

    /// The most that it grows by before the loop ends, given the ranges of its initial value and of its bound.
    pub fn growth(self, initial: Range, bound: Range) -> Option<i32> {
        // Signed and unsigned comparisons agree on these, as long as nothing overflows.
        if initial.0 < 0 || bound.0 < 0 {
            return None;
        }
        let trips = (bound.1 - initial.0).max(0).unsigned_abs().div_ceil(self.step as u32);
        let growth = self.step.checked_mul(trips as i32)?;
        initial.1.checked_add(growth).map(|_| growth)
    }
}
