//! Several float operations in one pass.

use fearless_simd::prelude::*;

use super::Instruction;
use crate::machine::{Floats, Machine};
use crate::pass::Pass;
use crate::{NanMode, Op, Reducer, math};

/// A function that activations are built around.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Curve {
    Sigmoid,
    Tanh,
    Erf,
}

/// `clamp(curve(a * slope) + offset) * scales[0] * b * scales[1] + c`, rounded after each operation as
/// separate passes would. Stages that are not in use change nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Chain {
    /// With the slope.
    curve: Option<(Curve, f32)>,
    offset: f32,
    bounds: (f32, f32),
    scales: [f32; 2],
    multiplies: bool,
    adds: bool,
    /// How many stages after the curve, used or not, lie behind.
    passed: u8,
}

impl Chain {
    pub(super) const EMPTY: Self = Self {
        curve: None,
        offset: -0.0,
        bounds: (f32::NEG_INFINITY, f32::INFINITY),
        scales: [1.0; 2],
        multiplies: false,
        adds: false,
        passed: 0,
    };

    /// This chain with its operands, followed by the instruction at `next` on the chain's `result`.
    pub(super) fn then(
        mut self,
        mut operands: [usize; 3],
        instructions: &[Instruction],
        result: usize,
        next: usize,
    ) -> Option<(Self, [usize; 3])> {
        let Instruction::Apply(op, inputs) = &instructions[next] else { return None };
        let other = *inputs.iter().find(|&&input| input != result).unwrap_or(&result);
        let constant = if let Instruction::Constant(bits) = instructions[other] {
            Some(f32::from_bits(bits as u32))
        } else {
            None
        };
        let only_scales = Self { scales: [1.0; 2], passed: 0, ..self }.is_empty() && self.passed <= 3;
        let curved = |curve| Self { curve: Some((curve, self.scales[0])), ..Self::EMPTY };
        match (op, constant, self.passed) {
            (Op::Sigmoid, ..) if only_scales => self = curved(Curve::Sigmoid),
            (Op::Tanh, ..) if only_scales => self = curved(Curve::Tanh),
            (Op::Erf, ..) if only_scales => self = curved(Curve::Erf),
            (Op::Combine(Reducer::FloatAdd), Some(offset), 0) => (self.offset, self.passed) = (offset, 1),
            (&Op::FloatClamp(min, max, NanMode::Propagate), _, ..=1) => {
                (self.bounds, self.passed) = ((min, max), 2)
            }
            (Op::Combine(Reducer::FloatMul), Some(scale), ..=2) => (self.scales[0], self.passed) = (scale, 3),
            (Op::Combine(Reducer::FloatMul), None, ..=3) => {
                (self.multiplies, operands[1], self.passed) = (true, other, 4)
            }
            (Op::Combine(Reducer::FloatMul), Some(scale), ..=4) => (self.scales[1], self.passed) = (scale, 5),
            (Op::Combine(Reducer::FloatAdd), _, ..=5) => {
                (self.adds, operands[2], self.passed) = (true, other, 6)
            }
            _ => return None,
        }
        Some((self, operands))
    }

    fn is_empty(&self) -> bool {
        *self == Self::EMPTY && self.offset.is_sign_negative()
    }

    /// Roughly the cycles that one vector takes.
    pub(crate) fn cycles(&self) -> usize {
        if self.curve.is_some() { 12 } else { 2 }
    }

    pub(crate) fn run<S: Machine>(self, simd: S, pass: &Pass) {
        macro_rules! run {
            (|$a:ident, $b:ident, $c:ident| $body:expr) => {
                pass.run(
                    simd,
                    #[inline(always)]
                    move |[a, b, c]| {
                        let [$a, $b, $c]: [Floats<S>; 3] = [a.bitcast(), b.bitcast(), c.bitcast()];
                        $body.bitcast()
                    },
                )
            };
        }
        // Idle stages would lengthen a chain whose latency is already what limits it.
        let only_multiplies =
            Self { curve: None, multiplies: false, passed: 0, ..self }.is_empty() && self.multiplies;
        match self.curve {
            None => run!(|a, b, c| self.finish(a, b, c)),
            Some((Curve::Sigmoid, 1.0)) if only_multiplies => run!(|a, b, _c| math::sigmoid(a) * b),
            Some((Curve::Sigmoid, slope)) => run!(|a, b, c| self.finish(math::sigmoid(a * slope), b, c)),
            Some((Curve::Tanh, slope)) => run!(|a, b, c| self.finish(math::tanh(a * slope), b, c)),
            Some((Curve::Erf, slope)) => run!(|a, b, c| self.finish(math::erf(a * slope), b, c)),
        }
    }

    #[inline(always)]
    fn finish<S: Machine>(&self, a: Floats<S>, b: Floats<S>, c: Floats<S>) -> Floats<S> {
        let mut value = a + self.offset;
        if self.bounds != Self::EMPTY.bounds {
            value = math::clamp(value, self.bounds.0, self.bounds.1);
        }
        value *= self.scales[0];
        if self.multiplies {
            value = value * b * self.scales[1];
        } else if self.passed >= 5 {
            value *= self.scales[1];
        }
        if self.adds { value + c } else { value }
    }
}
