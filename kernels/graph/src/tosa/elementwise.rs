//! Activations, elementwise arithmetic, comparisons and selection.

use softtensor_operators::{NanMode, Op, Reducer};
use softtensor_spirv::spv::Tosa0010001Op::*;
use softtensor_tensor::Element;

use super::call::{Call, integer_range};
use crate::Result;
use crate::error::ensure;
use crate::ir::{Ir, Value};

impl Call<'_, '_> {
    /// The inputs that hold data, checked to broadcast to the result.
    fn broadcast_inputs(&self) -> Result<Vec<Value>> {
        let count = match self.kind {
            MUL => 2,
            NEGATE => 1,
            _ => self.inputs.len(),
        };
        let mut dims = self.ir.dims(self.first());
        for index in 1..count {
            let element = if self.kind == SELECT { self.result.element } else { self.element };
            let other = &self.ir[self.typed(index, "each operand", element)?.value].dims;
            let fits = |(&a, &b): (&usize, &usize)| a == b || a == 1 || b == 1;
            ensure!(
                other.len() == dims.len() && dims.iter().zip(other).all(fits),
                "the shapes do not broadcast"
            );
            dims.iter_mut().zip(other).for_each(|(dim, &other)| *dim = other.max(*dim));
        }
        self.expect_shape(&dims)?;
        Ok(self.inputs[..count].iter().map(|tensor| tensor.value).collect())
    }

    pub fn elementwise(&mut self) -> Result<Value> {
        let inputs = self.broadcast_inputs()?;
        if self.element.is_float() { self.on_floats(&inputs) } else { self.on_integers(&inputs) }
    }

    fn on_floats(&mut self, inputs: &[Value]) -> Result<Value> {
        let (first, element) = (inputs[0], self.result.element);
        let exact = match self.kind {
            ABS => return Ok(self.ir.map_with(Op::And, first, i32::MAX, element)),
            NEGATE => {
                self.negation_zero_points()?;
                return Ok(self.ir.map_with(Op::Xor, first, i32::MIN, element));
            }
            CLAMP => {
                let [min, max] = [self.bound(0, "min_val")?, self.bound(1, "max_val")?]
                    .map(|lane| f32::from_bits(lane as u32));
                ensure!(min <= max, "min_val {min} and max_val {max} are not in order");
                Op::FloatClamp(min, max, self.nan_mode(2)?)
            }
            MAXIMUM | MINIMUM => Op::Combine(self.extremum(self.kind == MAXIMUM, self.nan_mode(0)?)),
            CEIL => Op::Ceil,
            FLOOR => Op::Floor,
            EQUAL => Op::FloatEqual,
            GREATER => Op::FloatGreater,
            GREATER_EQUAL => Op::FloatGreaterEqual,
            _ => {
                let value = self.rounded_operation(inputs)?;
                return Ok(self.ir.narrow(value, element));
            }
        };
        Ok(self.ir.map(exact, inputs, element))
    }

    /// An operation whose f32 result may not fit a narrower type.
    fn rounded_operation(&mut self, inputs: &[Value]) -> Result<Value> {
        let op = match self.kind {
            ADD => Op::Combine(Reducer::FloatAdd),
            SUB => Op::FloatSub,
            MUL => {
                self.multiplication_shift()?;
                Op::Combine(Reducer::FloatMul)
            }
            RECIPROCAL => {
                let one = self.ir.splat(Element::F32, 1f32.to_bits() as i32, &self.result.dims);
                return Ok(self.ir.map(Op::FloatDiv, &[one, inputs[0]], Element::F32));
            }
            POW => {
                self.ir.require_power(inputs[0], inputs[1]);
                return Ok(power(self.ir, inputs[0], inputs[1]));
            }
            ERF => Op::Erf,
            SIGMOID => Op::Sigmoid,
            TANH => Op::Tanh,
            COS => Op::Cos,
            SIN => Op::Sin,
            EXP => Op::Exp,
            LOG => Op::Log,
            RSQRT => Op::Rsqrt,
            kind => unreachable!("the signature of {kind:?} has no floats"),
        };
        Ok(self.ir.map(op, inputs, Element::F32))
    }

    fn on_integers(&mut self, inputs: &[Value]) -> Result<Value> {
        let (first, element) = (inputs[0], self.result.element);
        let bits = 8 * element.size() as i32;
        if matches!(self.kind, ARITHMETIC_RIGHT_SHIFT | LOGICAL_LEFT_SHIFT | LOGICAL_RIGHT_SHIFT) {
            self.ir.require_within("the shift is less than the width of the type", inputs[1], 0, bits - 1);
        }
        let op = match self.kind {
            ADD | SUB => {
                self.ir.require_sum_fits(first, inputs[1], self.kind == SUB);
                if self.kind == ADD { Op::Combine(Reducer::Add) } else { Op::Sub }
            }
            MUL => {
                let shift = self.multiplication_shift()?;
                if shift == 0 {
                    Op::Mul
                } else {
                    self.ir.require_product_fits(first, inputs[1], shift);
                    Op::MulShift(shift)
                }
            }
            INTDIV => {
                self.ir.require_quotient(first, inputs[1]);
                Op::Div
            }
            ABS => {
                self.ir.require_within("the magnitude fits int32", first, -i32::MAX, i32::MAX);
                Op::Abs
            }
            NEGATE => {
                let ((min, max), offset) = (integer_range(element), self.negation_zero_points()?);
                self.ir.require_within("the negation fits int32", first, -i32::MAX, i32::MAX);
                let offset = self.ir.splat(Element::I32, offset, &self.result.dims);
                let negated = self.ir.map(Op::Sub, &[offset, first], Element::I32);
                return Ok(self.ir.map(Op::Clamp(min, max), &[negated], element));
            }
            CLAMP => {
                let (min, max) = (self.bound(0, "min_val")?, self.bound(1, "max_val")?);
                ensure!(min <= max, "min_val {min} is above max_val {max}");
                Op::Clamp(min, max)
            }
            LOGICAL_LEFT_SHIFT => {
                let shifted = self.ir.map(Op::ShiftLeft, inputs, Element::I32);
                return Ok(self.ir.narrow(shifted, element));
            }
            LOGICAL_RIGHT_SHIFT if bits < 32 => {
                let unsigned = self.ir.map_with(Op::And, first, (1 << bits) - 1, Element::I32);
                let shifted = self.ir.map(Op::ShiftRightLogical, &[unsigned, inputs[1]], Element::I32);
                return Ok(self.ir.narrow(shifted, element));
            }
            LOGICAL_RIGHT_SHIFT => Op::ShiftRightLogical,
            ARITHMETIC_RIGHT_SHIFT if self.flag(0, "round")? => Op::ShiftRightRounded,
            ARITHMETIC_RIGHT_SHIFT => Op::ShiftRight,
            BITWISE_NOT => return Ok(self.ir.map_with(Op::Xor, first, -1, element)),
            LOGICAL_NOT => return Ok(self.ir.map_with(Op::Xor, first, 1, element)),
            BITWISE_AND | LOGICAL_AND => Op::And,
            BITWISE_OR | LOGICAL_OR => Op::Or,
            BITWISE_XOR | LOGICAL_XOR => Op::Xor,
            MAXIMUM => Op::Combine(Reducer::Max),
            MINIMUM => Op::Combine(Reducer::Min),
            CLZ => Op::LeadingZeros,
            SELECT => Op::Select,
            EQUAL => Op::Equal,
            GREATER => Op::Greater,
            GREATER_EQUAL => Op::GreaterEqual,
            kind => unreachable!("the signature of {kind:?} has no integers"),
        };
        Ok(self.ir.map(op, inputs, element))
    }

    /// The maximum or the minimum, for the type of the first input.
    pub fn extremum(&self, is_max: bool, nan_mode: NanMode) -> Reducer {
        match (self.element.is_float(), is_max) {
            (true, true) => Reducer::FloatMax(nan_mode),
            (true, false) => Reducer::FloatMin(nan_mode),
            (false, true) => Reducer::Max,
            (false, false) => Reducer::Min,
        }
    }

    fn multiplication_shift(&self) -> Result<i32> {
        let (shift, most) =
            (self.constant(2, "shift", 1)?[0], if self.element == Element::I32 { 63 } else { 0 });
        ensure!((0..=most).contains(&shift), "shift {shift} is not between 0 and {most}");
        Ok(shift)
    }

    /// The sum of both zero points.
    fn negation_zero_points(&self) -> Result<i32> {
        Ok(self.zero_point(1, "input1_zp", self.element)? + self.zero_point(2, "output_zp", self.element)?)
    }
}

/// Several short passes, because one long chain of dependent operations leaves most of a core idle.
fn power(ir: &mut Ir, base: Value, exponent: Value) -> Value {
    let times = |ir: &mut Ir, a, b| ir.map(Op::Combine(Reducer::FloatMul), &[a, b], Element::F32);
    let constant =
        ir.lanes(exponent).filter(|_| ir[exponent].elements() == 1).and_then(|mut lanes| lanes.next());
    match constant.map(|bits| f32::from_bits(bits as u32)) {
        Some(2.0) => times(ir, base, base),
        Some(3.0) => {
            let square = times(ir, base, base);
            times(ir, square, base)
        }
        _ => {
            let mut value = ir.map_with(Op::And, base, i32::MAX, Element::F32);
            value = ir.map(Op::Log, &[value], Element::F32);
            value = times(ir, exponent, value);
            value = ir.map(Op::Exp, &[value], Element::F32);
            ir.map(Op::SignedPower, &[base, exponent, value], Element::F32)
        }
    }
}
