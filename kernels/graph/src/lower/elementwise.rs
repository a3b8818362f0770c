//! Activations, elementwise arithmetic, comparisons and selection.

use softtensor_operators::{Op, Reducer};
use softtensor_tensor::Element::{Bool, F32, I32};

use super::Lowering;
use super::primitives::{Primitives, Value};
use crate::ir::Elementwise::{self, *};
use crate::ir::integer_range;

impl Lowering<'_, '_> {
    pub fn elementwise(&mut self, function: Elementwise) -> Value {
        let inputs: Vec<_> = self.inputs.iter().map(|tensor| tensor.value).collect();
        if self.element.is_float() {
            self.on_floats(function, &inputs)
        } else {
            self.on_integers(function, &inputs)
        }
    }

    fn on_floats(&mut self, function: Elementwise, inputs: &[Value]) -> Value {
        let element = self.result.element;
        let prims = &mut *self.prims;
        let exact = match function {
            Abs => return prims.map_with(Op::And, inputs[0], i32::MAX, element),
            Negate { .. } => return prims.map_with(Op::Xor, inputs[0], i32::MIN, element),
            Clamp { min, max, nan_mode } => {
                Op::FloatClamp(f32::from_bits(min as u32), f32::from_bits(max as u32), nan_mode)
            }
            Maximum(nan_mode) => Op::Combine(Reducer::FloatMax(nan_mode)),
            Minimum(nan_mode) => Op::Combine(Reducer::FloatMin(nan_mode)),
            Ceil => Op::Ceil,
            Floor => Op::Floor,
            Equal => Op::FloatEqual,
            Greater => Op::FloatGreater,
            GreaterEqual => Op::FloatGreaterEqual,
            _ => {
                let value = inexact(prims, function, inputs);
                return prims.narrow(value, element);
            }
        };
        prims.map(exact, inputs, element)
    }

    /// Also selects among floats, since the first input is then a boolean.
    fn on_integers(&mut self, function: Elementwise, inputs: &[Value]) -> Value {
        let first = inputs[0];
        let element = self.result.element;
        let bits = 8 * element.size() as i32;
        let prims = &mut *self.prims;
        prims.require_defined(function, inputs, bits);
        let op = match function {
            Add => Op::Combine(Reducer::Add),
            Sub => Op::Sub,
            Mul { shift: 0 } => Op::Mul,
            Mul { shift } => Op::MulShift(shift),
            Div => Op::Div,
            Abs => Op::Abs,
            Negate { offset } => {
                let (min, max) = integer_range(element);
                let offset = prims.splat(I32, offset, &self.result.dims);
                let negated = prims.map(Op::Sub, &[offset, first], I32);
                return prims.map(Op::Clamp(min, max), &[negated], element);
            }
            Clamp { min, max, .. } => Op::Clamp(min, max),
            ShiftLeft => {
                let shifted = prims.map(Op::ShiftLeft, inputs, I32);
                return prims.narrow(shifted, element);
            }
            ShiftRightLogical if bits < 32 => {
                let unsigned = prims.map_with(Op::And, first, (1 << bits) - 1, I32);
                let shifted = prims.map(Op::ShiftRightLogical, &[unsigned, inputs[1]], I32);
                return prims.narrow(shifted, element);
            }
            ShiftRightLogical => Op::ShiftRightLogical,
            ShiftRightArithmetic { rounds: true } => Op::ShiftRightRounded,
            ShiftRightArithmetic { rounds: false } => Op::ShiftRight,
            Not => return prims.map_with(Op::Xor, first, if element == Bool { 1 } else { -1 }, element),
            And => Op::And,
            Or => Op::Or,
            Xor => Op::Xor,
            Maximum(_) => Op::Combine(Reducer::Max),
            Minimum(_) => Op::Combine(Reducer::Min),
            LeadingZeros => Op::LeadingZeros,
            Select => Op::Select,
            Equal => Op::Equal,
            Greater => Op::Greater,
            GreaterEqual => Op::GreaterEqual,
            _ => unreachable!("{function:?} takes no integers"),
        };
        prims.map(op, inputs, element)
    }
}

/// A function of floats whose f32 result may not fit a narrower type.
fn inexact(prims: &mut Primitives, function: Elementwise, inputs: &[Value]) -> Value {
    let op = match function {
        Add => Op::Combine(Reducer::FloatAdd),
        Sub => Op::FloatSub,
        Mul { .. } => Op::Combine(Reducer::FloatMul),
        Reciprocal => {
            let one = prims.splat(F32, 1f32.to_bits() as i32, &prims.dims(inputs[0]));
            return prims.map(Op::FloatDiv, &[one, inputs[0]], F32);
        }
        Pow => return power(prims, inputs[0], inputs[1]),
        Erf => Op::Erf,
        Sigmoid => Op::Sigmoid,
        Tanh => Op::Tanh,
        Cos => Op::Cos,
        Sin => Op::Sin,
        Exp => Op::Exp,
        Log => Op::Log,
        Rsqrt => Op::Rsqrt,
        _ => unreachable!("{function:?} takes no floats"),
    };
    prims.map(op, inputs, F32)
}

/// Several short passes, because one long chain of dependent operations leaves most of a core idle.
fn power(prims: &mut Primitives, base: Value, exponent: Value) -> Value {
    prims.require_power(base, exponent);
    let constant = prims.as_splat(exponent).filter(|_| prims[exponent].elements() == 1);
    // Variances square, and the usual approximation of GELU cubes.
    match constant.map(|bits| f32::from_bits(bits as u32)) {
        Some(2.0) => prims.multiply_floats(base, base),
        Some(3.0) => {
            let square = prims.multiply_floats(base, base);
            prims.multiply_floats(square, base)
        }
        _ => {
            let magnitude = prims.map_with(Op::And, base, i32::MAX, F32);
            let logarithm = prims.map(Op::Log, &[magnitude], F32);
            let scaled = prims.multiply_floats(exponent, logarithm);
            let unsigned = prims.map(Op::Exp, &[scaled], F32);
            prims.map(Op::SignedPower, &[base, exponent, unsigned], F32)
        }
    }
}
