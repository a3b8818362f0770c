//! TOSA's `REQUIRE` conditions on data, as booleans that are true where one is broken.

use std::array;
use std::sync::Arc;

use softtensor_operators::{Op, Reducer};
use softtensor_tensor::Element::{Bool, F32, I32};

use super::convert::Scales;
use super::primitives::{Primitive, Primitives, Value};
use super::wide::LoweredTensor;
use crate::Result;
use crate::inspect::Purpose;
use crate::ir::Elementwise;

impl Primitives<'_> {
    /// If requirements are inspected, reports `condition` wherever the boolean from `broken` is true.
    fn require(&mut self, condition: &'static str, broken: impl FnOnce(&mut Self) -> Value) {
        if self.inspection.requirements {
            let value = broken(self);
            self.probe(value, Purpose::Requirement(condition));
        }
    }

    /// The conditions of a function of integers, whose result has this many bits.
    pub(super) fn require_defined(&mut self, function: Elementwise, inputs: &[Value], bits: i32) {
        match function {
            Elementwise::Add => self.require_sum_fits(inputs[0], inputs[1], false),
            Elementwise::Sub => self.require_sum_fits(inputs[0], inputs[1], true),
            Elementwise::Mul { shift: shift @ 1.. } => self.require_product_fits(inputs[0], inputs[1], shift),
            Elementwise::Div => self.require_quotient(inputs[0], inputs[1]),
            Elementwise::Abs => {
                self.require_within("the magnitude fits int32", inputs[0], -i32::MAX, i32::MAX)
            }
            Elementwise::Negate { .. } => {
                self.require_within("the negation fits int32", inputs[0], -i32::MAX, i32::MAX)
            }
            Elementwise::ShiftLeft
            | Elementwise::ShiftRightLogical
            | Elementwise::ShiftRightArithmetic { .. } => {
                self.require_within("the shift is less than the width of the type", inputs[1], 0, bits - 1);
            }
            _ => {}
        }
    }

    pub(super) fn require_number(&mut self, value: Value) {
        self.require("the input is not NaN", |prims| {
            let is_number = prims.map(Op::FloatEqual, &[value, value], Bool);
            prims.map_with(Op::Xor, is_number, 1, Bool)
        });
    }

    pub(super) fn require_valid_scales(&mut self, scales: &Scales) {
        let channels = &scales.dims[scales.dims.len() - 1..];
        for (condition, words, allowed) in [
            ("the multiplier is not negative", &scales.multipliers, 0..=i32::MAX),
            ("the shift is from 2 to 62", &scales.shifts, 2..=62),
        ] {
            self.require(condition, |prims| {
                let broken = Vec::from_iter(words.iter().map(|word| i32::from(!allowed.contains(word))));
                let broken = prims.words(I32, channels, &broken);
                prims.retype(broken, Bool)
            });
        }
    }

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
        self.require(condition, |prims| {
            let clamped = prims.map(Op::Clamp(min, max), &[value], I32);
            prims.differs(value, clamped)
        });
    }

    fn require_sum_fits(&mut self, a: Value, b: Value, subtracts: bool) {
        self.require("the result fits int32", |prims| {
            // An addition overflows if the sum differs in sign from both terms.
            let result = if subtracts { prims.map(Op::Sub, &[a, b], I32) } else { prims.add(a, b) };
            let (sum, term) = if subtracts { (a, result) } else { (result, a) };
            let changes = [term, b].map(|term| prims.map(Op::Xor, &[sum, term], I32));
            let both = prims.map(Op::And, &changes, I32);
            prims.is_negative(both)
        });
    }

    /// Compares an integer with a float estimate of it, from which a wrapped result is at least 2^32 away.
    pub(super) fn require_near(
        &mut self,
        condition: &'static str,
        value: Value,
        estimate: impl FnOnce(&mut Self) -> Value,
    ) {
        self.require(condition, |prims| {
            let value = prims.map(Op::ToFloat, &[value], F32);
            let estimate = estimate(prims);
            let error = prims.map(Op::FloatSub, &[value, estimate], F32);
            prims.exceeds(error, 2f32.powi(31))
        });
    }

    fn require_product_fits(&mut self, a: Value, b: Value, shift: i32) {
        let product = self.map(Op::MulShift(shift), &[a, b], I32);
        self.require_near("the shifted product fits int32", product, |prims| {
            let factors = [a, b].map(|factor| prims.map(Op::ToFloat, &[factor], F32));
            let product = prims.map(Op::Combine(Reducer::FloatMul), &factors, F32);
            prims.map_with(Op::Combine(Reducer::FloatMul), product, 0.5f32.powi(shift).to_bits() as i32, F32)
        });
    }

    fn require_quotient(&mut self, a: Value, b: Value) {
        self.require("the divisor is not zero", |prims| prims.map_with(Op::Equal, b, 0, Bool));
        self.require("the quotient fits int32", |prims| {
            let extremes = [(a, i32::MIN), (b, -1)]
                .map(|(value, extreme)| prims.map_with(Op::Equal, value, extreme, Bool));
            prims.map(Op::And, &extremes, Bool)
        });
    }

    pub(super) fn require_power(&mut self, base: Value, exponent: Value) {
        self.require(
            "both operands are finite, and the base is positive or a zero with a positive exponent",
            |prims| {
                let [base_positive, exponent_positive] =
                    [base, exponent].map(|value| prims.map_with(Op::FloatGreater, value, 0, Bool));
                let base_zero = prims.map_with(Op::FloatEqual, base, 0, Bool);
                let mut holds = prims.map(Op::Select, &[base_zero, exponent_positive, base_positive], Bool);
                for value in [base, exponent] {
                    let zero = prims.map(Op::FloatSub, &[value, value], F32);
                    let finite = prims.map_with(Op::FloatEqual, zero, 0, Bool);
                    holds = prims.map(Op::And, &[holds, finite], Bool);
                }
                prims.map_with(Op::Xor, holds, 1, Bool)
            },
        );
    }

    /// `apply_scale_32` takes values that fit `shift` bits.
    pub(super) fn require_scalable(&mut self, value: Value, zero_point: i32, scales: &Scales) {
        self.require("the value less its zero point fits as many bits as the shift", |prims| {
            let value = prims.map_with(Op::Sub, value, zero_point, I32);
            let magnitudes = scales.table(prims, |_, shift| (shift - 1).clamp(0, 31));
            let rest = prims.map(Op::ShiftRight, &[value, magnitudes], I32);
            let sign = prims.map_with(Op::ShiftRight, value, 31, I32);
            prims.differs(rest, sign)
        });
    }

    /// `apply_scale_16` must give an int32. The margin covers the rounding of the float estimate.
    pub(super) fn require_scaled_fits(&mut self, input: LoweredTensor, scales: &Scales) {
        const LIMIT: f32 = ((1u32 << 31) + (1 << 10)) as f32;
        self.require("the scaled value fits int32", |prims| {
            let mut value = prims.map(Op::ToFloat, &[input.value], F32);
            if let Some(high) = input.high {
                // The low word was read as signed, which borrows one from the high word.
                let borrow = prims.map_with(Op::ShiftRightLogical, input.value, 31, I32);
                let high = prims.add(high, borrow);
                let high = prims.map(Op::ToFloat, &[high], F32);
                let high =
                    prims.map_with(Op::Combine(Reducer::FloatMul), high, 2f32.powi(32).to_bits() as i32, F32);
                value = prims.map(Op::Combine(Reducer::FloatAdd), &[high, value], F32);
            }
            let factors = scales
                .table(prims, |multiplier, shift| (multiplier as f32 * 0.5f32.powi(shift)).to_bits() as i32);
            let scaled = prims.multiply_floats(value, factors);
            prims.exceeds(scaled, LIMIT)
        });
    }

    /// Looks the input up in a table that is nonzero on the segments that are too steep.
    pub(super) fn require_slope_fits(&mut self, input: Value, table: &[i32]) {
        self.require("the table's slope at the input fits int16", |prims| {
            let is_steep = |index: usize| i16::try_from(table[index + 1] - table[index]).is_err();
            let flags = array::from_fn(|index| i32::from(is_steep(index)) * 0x1_0001);
            let flag = prims.map(Op::InterpolatedTable(Arc::new(flags)), &[input], I32);
            prims.map_with(Op::Greater, flag, 0, Bool)
        });
    }

    /// Scatters each position's number and gathers it back: one that has changed was overwritten.
    pub(super) fn require_distinct(&mut self, indices: Value, rows: usize) -> Result<()> {
        let batches = self[indices].dims[0];
        let count = self[indices].dims[1];
        let positions = self.positions(count)?;
        self.require("no index occurs twice", |prims| {
            let positions = prims.reshape(positions, &[1, count, 1]);
            let positions = prims.broadcast(positions, &[batches, count, 1]);
            let blank = prims.splat(I32, 0, &[batches, rows, 1]);
            let table =
                prims.push(Primitive::Scatter, &[blank, indices, positions], I32, &[batches, rows, 1]);
            let found = prims.push(Primitive::Gather, &[table, indices], I32, &[batches, count, 1]);
            let broken = prims.differs(found, positions);
            prims.reshape(broken, &[batches, count])
        });
        Ok(())
    }
}
