//! The quantised sum, difference or product of two int8 values, as one [`Blend`].

use softtensor_operators::{Blend, ByteScale, Op, Reducer};
use softtensor_tensor::Element::I8;

use super::{Primitive, Primitives, Value};

/// For fewer elements, trying every pair of bytes takes longer than a hundred dispatches gain.
const MIN_ELEMENTS: usize = 4096;
/// How many views may lie between a scaling and the sum.
const MAX_VIEWS: usize = 3;

impl Primitives<'_> {
    /// A blend that gives the same as this rescaling for every pair of bytes, if there is one.
    pub(super) fn as_blend(&mut self, value: Value) -> Option<Value> {
        let node = self[value].clone();
        let Primitive::Map(op @ (Op::Rescale(rescale) | Op::RescaleHigh(rescale, _))) = &node.primitive
        else {
            return None;
        };
        let combined = self[node.inputs[0]].clone();
        let Primitive::Map(combine @ (Op::Combine(Reducer::Add) | Op::Sub | Op::Mul)) = &combined.primitive
        else {
            return None;
        };
        if node.element != I8 || node.is_constant || node.elements() < MIN_ELEMENTS {
            return None;
        }
        let (first, first_scale) = self.scaled_byte(combined.inputs[0], MAX_VIEWS)?;
        let (second, second_scale) = self.scaled_byte(combined.inputs[1], MAX_VIEWS)?;
        let multiplier = self.repeated_lane(node.inputs[1])?;
        let shift_operand = self.repeated_lane(node.inputs[2])?;
        let shift =
            shift_operand + if let Op::RescaleHigh(_, headroom) = op { 33 - *headroom as i32 } else { 0 };

        let blend = if *combine == Op::Mul {
            let [Some((first_zero, 1)), Some((second_zero, 1))] =
                [first_scale, second_scale].map(|scale| scale.as_linear())
            else {
                return None;
            };
            Blend::product([first_zero, second_zero], *rescale, multiplier, shift)?
        } else {
            let exact = |[a, b]: [&[i32]; 2]| {
                let all = |lane: i32| vec![lane; a.len()];
                let scaled = [(first_scale, a), (second_scale, b)]
                    .map(|(scale, bytes)| Op::RescaleByte(scale).evaluate(self.isa, &[bytes, &all(0)]));
                let sums = combine.evaluate(self.isa, &scaled);
                op.evaluate(self.isa, &[sums, all(multiplier), all(shift_operand)])
            };

            let factor = f64::from(multiplier) / f64::from(shift).exp2();
            let sign = if *combine == Op::Sub { -1.0 } else { 1.0 };
            let (first_zero, first_factor) = first_scale.as_real();
            let (second_zero, second_factor) = second_scale.as_real();
            let slopes = [first_factor * factor, sign * second_factor * factor];
            let intercept = f64::from(rescale.output_zero) - first_zero * slopes[0] - second_zero * slopes[1];
            Blend::fit_sum(self.isa, exact, slopes, intercept)?
        };
        Some(self.push(Primitive::Map(Op::Blend(blend)), &[first, second], I8, &node.dims))
    }

    /// The lane of a splat, or of a broadcast one.
    fn repeated_lane(&self, value: Value) -> Option<i32> {
        let mut value = value;
        while self[value].primitive.is_view() {
            value = self[value].inputs[0];
        }
        self.as_splat(value)
    }

    /// The bytes of which a value is a scaling, in the value's shape.
    fn scaled_byte(&mut self, value: Value, views: usize) -> Option<(Value, ByteScale)> {
        let node = self[value].clone();
        match node.primitive {
            Primitive::Map(Op::RescaleByte(scale)) => Some((node.inputs[0], scale)),
            Primitive::Broadcast | Primitive::Reshape | Primitive::Permute(_) if views > 0 => {
                let (byte, scale) = self.scaled_byte(node.inputs[0], views - 1)?;
                let byte = match &node.primitive {
                    Primitive::Permute(order) => self.permute(byte, order),
                    Primitive::Reshape => self.reshape(byte, &node.dims),
                    _ => self.broadcast(byte, &node.dims),
                };
                Some((byte, scale))
            }
            _ => None,
        }
    }
}
