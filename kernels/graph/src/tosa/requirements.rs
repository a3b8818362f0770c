//! TOSA's `REQUIRE` conditions on data, as booleans that are true where one is broken.

use std::array;
use std::sync::Arc;

use softtensor_operators::{Op, Reducer};
use softtensor_tensor::Element::{Bool, F32, I32};

use super::Tensor;
use crate::ir::{Ir, Kind, Value};

impl Ir<'_> {
    fn differs(&mut self, a: Value, b: Value) -> Value {
        let equal = self.map(Op::Equal, &[a, b], Bool);
        self.map_with(Op::Xor, equal, 1, Bool)
    }

    fn is_negative(&mut self, value: Value) -> Value {
        self.map_with(Op::ShiftRightLogical, value, 31, Bool)
    }

    fn exceeds(&mut self, float: Value, magnitude: f32) -> Value {
        let size = self.map_with(Op::And, float, i32::MAX, F32);
        self.map_with(Op::FloatGreater, size, magnitude.to_bits() as i32, Bool)
    }

    pub(super) fn require_within(&mut self, condition: &'static str, value: Value, min: i32, max: i32) {
        self.require(condition, |ir| {
            let clamped = ir.map(Op::Clamp(min, max), &[value], I32);
            ir.differs(value, clamped)
        });
    }

    pub(super) fn require_sum_fits(&mut self, a: Value, b: Value, subtracts: bool) {
        self.require("the result fits int32", |ir| {
            // An addition overflows if the sum differs in sign from both terms.
            let result = if subtracts { ir.map(Op::Sub, &[a, b], I32) } else { ir.add(a, b) };
            let (sum, term) = if subtracts { (a, result) } else { (result, a) };
            let changes = [term, b].map(|term| ir.map(Op::Xor, &[sum, term], I32));
            let both = ir.map(Op::And, &changes, I32);
            ir.is_negative(both)
        });
    }

    /// Compares an integer with a float estimate of it, from which a wrapped result is at least 2^32 away.
    pub(super) fn require_near(
        &mut self,
        condition: &'static str,
        value: Value,
        estimate: impl FnOnce(&mut Self) -> Value,
    ) {
        self.require(condition, |ir| {
            let (value, estimate) = (ir.map(Op::ToFloat, &[value], F32), estimate(ir));
            let error = ir.map(Op::FloatSub, &[value, estimate], F32);
            ir.exceeds(error, 2f32.powi(31))
        });
    }

    pub(super) fn require_product_fits(&mut self, a: Value, b: Value, shift: i32) {
        let product = self.map(Op::MulShift(shift), &[a, b], I32);
        self.require_near("the shifted product fits int32", product, |ir| {
            let factors = [a, b].map(|factor| ir.map(Op::ToFloat, &[factor], F32));
            let product = ir.map(Op::Combine(Reducer::FloatMul), &factors, F32);
            ir.map_with(Op::Combine(Reducer::FloatMul), product, 0.5f32.powi(shift).to_bits() as i32, F32)
        });
    }

    pub(super) fn require_quotient(&mut self, a: Value, b: Value) {
        self.require("the divisor is not zero", |ir| ir.map_with(Op::Equal, b, 0, Bool));
        self.require("the quotient fits int32", |ir| {
            let extremes =
                [(a, i32::MIN), (b, -1)].map(|(value, extreme)| ir.map_with(Op::Equal, value, extreme, Bool));
            ir.map(Op::And, &extremes, Bool)
        });
    }

    pub(super) fn require_power(&mut self, base: Value, exponent: Value) {
        self.require(
            "both operands are finite, and the base is positive or a zero with a positive exponent",
            |ir| {
                let [base_positive, exponent_positive] =
                    [base, exponent].map(|value| ir.map_with(Op::FloatGreater, value, 0, Bool));
                let base_zero = ir.map_with(Op::FloatEqual, base, 0, Bool);
                let mut holds = ir.map(Op::Select, &[base_zero, exponent_positive, base_positive], Bool);
                for value in [base, exponent] {
                    let zero = ir.map(Op::FloatSub, &[value, value], F32);
                    let finite = ir.map_with(Op::FloatEqual, zero, 0, Bool);
                    holds = ir.map(Op::And, &[holds, finite], Bool);
                }
                ir.map_with(Op::Xor, holds, 1, Bool)
            },
        );
    }

    /// `apply_scale_32` takes values that fit `shift` bits.
    pub(super) fn require_scalable(&mut self, value: Value, zero_point: i32, shifts: &[i32], dims: &[usize]) {
        self.require("the value less its zero point fits as many bits as the shift", |ir| {
            let value = ir.map_with(Op::Sub, value, zero_point, I32);
            let magnitudes: Vec<_> = shifts.iter().map(|shift| (shift - 1).clamp(0, 31)).collect();
            let magnitudes = ir.words(I32, dims, &magnitudes);
            let (rest, sign) = (
                ir.map(Op::ShiftRight, &[value, magnitudes], I32),
                ir.map_with(Op::ShiftRight, value, 31, I32),
            );
            ir.differs(rest, sign)
        });
    }

    /// `apply_scale_16` must give an int32. The margin covers the rounding of the float estimate.
    pub(super) fn require_scaled_fits(
        &mut self,
        input: Tensor,
        [multipliers, shifts]: [&[i32]; 2],
        dims: &[usize],
    ) {
        const LIMIT: f32 = ((1u32 << 31) + (1 << 10)) as f32;
        self.require("the scaled value fits int32", |ir| {
            let mut value = ir.map(Op::ToFloat, &[input.value], F32);
            if let Some(high) = input.high {
                // The low word was read as signed, which borrows one from the high word.
                let borrow = ir.map_with(Op::ShiftRightLogical, input.value, 31, I32);
                let high = ir.add(high, borrow);
                let high = ir.map(Op::ToFloat, &[high], F32);
                let high =
                    ir.map_with(Op::Combine(Reducer::FloatMul), high, 2f32.powi(32).to_bits() as i32, F32);
                value = ir.map(Op::Combine(Reducer::FloatAdd), &[high, value], F32);
            }
            let scale = |(&multiplier, &shift)| (multiplier as f32 * 0.5f32.powi(shift)).to_bits() as i32;
            let scales = ir.words(F32, dims, &Vec::from_iter(multipliers.iter().zip(shifts).map(scale)));
            let scaled = ir.map(Op::Combine(Reducer::FloatMul), &[value, scales], F32);
            ir.exceeds(scaled, LIMIT)
        });
    }

    /// Looks the input up in a table that is nonzero on the segments that are too steep.
    pub(super) fn require_slope_fits(&mut self, input: Value, table: &[i32]) {
        self.require("the table's slope at the input fits int16", |ir| {
            let is_steep = |index: usize| i16::try_from(table[index + 1] - table[index]).is_err();
            let flags = array::from_fn(|index| i32::from(is_steep(index)) * 0x1_0001);
            let flag = ir.map(Op::InterpolatedTable(Arc::new(flags)), &[input], I32);
            ir.map_with(Op::Greater, flag, 0, Bool)
        });
    }

    /// Scatters each position's number and gathers it back: one that has changed was overwritten.
    pub(super) fn require_distinct(&mut self, indices: Value, rows: usize) {
        self.require("no index occurs twice", |ir| {
            let (batches, count) = (ir[indices].dims[0], ir[indices].dims[1]);
            let positions = ir.positions(count);
            let positions = ir.reshape(positions, &[1, count, 1]);
            let positions = ir.broadcast(positions, &[batches, count, 1]);
            let blank = ir.splat(I32, 0, &[batches, rows, 1]);
            let table = ir.push(Kind::Scatter, &[blank, indices, positions], I32, &[batches, rows, 1]);
            let found = ir.push(Kind::Gather, &[table, indices], I32, &[batches, count, 1]);
            let broken = ir.differs(found, positions);
            ir.reshape(broken, &[batches, count])
        });
    }
}
