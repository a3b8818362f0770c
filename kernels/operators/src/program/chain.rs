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
    /// The last stage in use. Only later ones can still be taken.
    last: Stage,
}

/// The stages of a [`Chain`], in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Curve,
    Offset,
    Clamp,
    FirstScale,
    Product,
    SecondScale,
    Sum,
}

impl Chain {
    pub(super) const EMPTY: Self = Self {
        curve: None,
        offset: -0.0,
        bounds: (f32::NEG_INFINITY, f32::INFINITY),
        scales: [1.0; 2],
        multiplies: false,
        last: Stage::Curve,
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
        let constant = match instructions[other] {
            Instruction::Constant(bits) => Some(f32::from_bits(bits as u32)),
            _ => None,
        };
        let stage = match (op, constant) {
            (Op::Sigmoid, _) => return Some((self.as_slope_of(Curve::Sigmoid)?, operands)),
            (Op::Tanh, _) => return Some((self.as_slope_of(Curve::Tanh)?, operands)),
            (Op::Erf, _) => return Some((self.as_slope_of(Curve::Erf)?, operands)),
            (Op::Combine(Reducer::FloatAdd), Some(offset)) if self.last < Stage::Offset => {
                self.offset = offset;
                Stage::Offset
            }
            (&Op::FloatClamp(min, max, NanMode::Propagate), _) => {
                self.bounds = (min, max);
                Stage::Clamp
            }
            (Op::Combine(Reducer::FloatMul), Some(scale)) if self.last < Stage::FirstScale => {
                self.scales[0] = scale;
                Stage::FirstScale
            }
            (Op::Combine(Reducer::FloatMul), None) => {
                self.multiplies = true;
                operands[1] = other;
                Stage::Product
            }
            (Op::Combine(Reducer::FloatMul), Some(scale)) => {
                self.scales[1] = scale;
                Stage::SecondScale
            }
            (Op::Combine(Reducer::FloatAdd), _) => {
                operands[2] = other;
                Stage::Sum
            }
            _ => return None,
        };
        (stage > self.last).then_some((Self { last: stage, ..self }, operands))
    }

    /// A chain that starts with `curve`, if this one does no more than scale its input.
    fn as_slope_of(self, curve: Curve) -> Option<Self> {
        let only_scales = self.last <= Stage::FirstScale
            && Self { scales: [1.0; 2], last: Stage::Curve, ..self }.is_empty();
        only_scales.then_some(Self { curve: Some((curve, self.scales[0])), ..Self::EMPTY })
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
        let rest = Self { curve: None, multiplies: false, last: Stage::Curve, ..self };
        let only_multiplies = self.last == Stage::Product && rest.is_empty();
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
        } else if self.last >= Stage::SecondScale {
            value *= self.scales[1];
        }
        if self.last == Stage::Sum { value + c } else { value }
    }
}
