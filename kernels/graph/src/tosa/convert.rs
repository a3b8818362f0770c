//! CAST, RESCALE and TABLE.

use std::array;
use std::sync::Arc;

use softtensor_operators::{Dims, Op, Rescale};
use softtensor_tensor::Element::{self, Bf16, Bool, F32, I8, I16, I32, I64};

use super::call::{Call, integer_range};
use crate::Result;
use crate::error::ensure;
use crate::ir::Value;

const DOUBLE_ROUND: i32 = 3;

impl Call<'_, '_> {
    pub fn cast(&mut self) -> Result<Value> {
        let (mut value, from, to) = (self.first(), self.element, self.result.element);
        let ir = &mut *self.ir;
        Ok(match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            _ if to == Bool => {
                let zero = ir.splat(I32, 0, &self.result.dims);
                ir.map(Op::Below, &[zero, value], Bool)
            }
            (true, false) => {
                ir.require("the input is not NaN", |ir| {
                    let is_number = ir.map(Op::FloatEqual, &[value, value], Bool);
                    ir.map_with(Op::Xor, is_number, 1, Bool)
                });
                let (min, max) = integer_range(to);
                value = ir.map(Op::ToInteger, &[value], I32);
                if to == I32 { value } else { ir.map(Op::Clamp(min, max), &[value], to) }
            }
            (false, true) => {
                value = ir.map(if to == Bf16 { Op::ToFloatSticky } else { Op::ToFloat }, &[value], F32);
                ir.narrow(value, to)
            }
            _ if from == Bool || to.size() > from.size() => ir.retype(value, to),
            _ => ir.narrow(value, to),
        })
    }

    /// A zero point, which besides int8 only unsigned int16 may have, and then only 32768.
    fn rescale_zero_point(&self, index: usize, name: &str, element: Element, unsigned: bool) -> Result<i32> {
        self.typed(index, name, element)?;
        let lane = self.constant(index, name, 1)?[0];
        let zero = if unsigned { lane & unsigned_max(element) } else { lane };
        ensure!(
            zero == 0 || element == I8 || (element, zero) == (I16, 32768),
            "{name} cannot be {zero} for {element:?}"
        );
        Ok(zero)
    }

    pub fn rescale(&mut self) -> Result<Value> {
        let (from, to) = (self.element, self.result.element);
        let (scale32, rounding) = (self.flag(0, "scale32")?, self.scalar(1, "rounding_mode")?);
        let (from_unsigned, to_unsigned) =
            (self.flag(3, "input_unsigned")?, self.flag(4, "output_unsigned")?);
        ensure!((1..=DOUBLE_ROUND).contains(&rounding), "there is no rounding_mode {rounding}");
        ensure!(scale32 || rounding != DOUBLE_ROUND, "DOUBLE_ROUND needs scale32");
        ensure!(!(scale32 && from == I64), "48-bit inputs cannot use scale32");
        ensure!(!(from_unsigned && to_unsigned), "the input and the output cannot both be unsigned");
        ensure!(
            !(from_unsigned || to_unsigned) || from.size().max(to.size()) <= 2,
            "only 8 and 16 bits can be unsigned"
        );
        let mut dims = Dims::from_elem(1, self.ir[self.first()].dims.len());
        let channels = if self.flag(2, "per_channel")? { self.ir[self.first()].columns() } else { 1 };
        dims.last_mut().into_iter().for_each(|last| *last = channels);
        self.typed(1, "multiplier", if scale32 { I32 } else { I16 })?;
        self.typed(2, "shift", I8)?;
        self.ir.expand(channels * size_of::<[i32; 2]>())?;
        let (multipliers, shifts) =
            (self.constant(1, "multiplier", channels)?, self.constant(2, "shift", channels)?);
        let (min, max) = if to_unsigned { (0, unsigned_max(to)) } else { integer_range(to) };
        let rescale = Rescale {
            input_zero: self.rescale_zero_point(3, "input_zp", from, from_unsigned)?,
            double_round: rounding == DOUBLE_ROUND,
            output_zero: self.rescale_zero_point(4, "output_zp", to, to_unsigned)?,
            min,
            max,
        };
        let (mut value, ir) = (self.first(), &mut *self.ir);
        for (condition, words, min, max) in [
            ("the multiplier is not negative", &multipliers, 0, i32::MAX),
            ("the shift is from 2 to 62", &shifts, 2, 62),
        ] {
            let words = ir.words(I32, &[channels], words);
            ir.require_within(condition, words, min, max);
        }
        if from_unsigned {
            value = ir.map_with(Op::And, value, unsigned_max(from), I32);
            ir.bound(value, unsigned_max(from) as u64);
        }
        if scale32 {
            ir.require_scalable(value, rescale.input_zero, &shifts, &dims);
        } else if from.size() > 2 {
            ir.require_scaled_fits(self.inputs[0], [&multipliers, &shifts], &dims);
        }
        let element = if to_unsigned { I32 } else { to };
        let scaled = match self.inputs[0].high {
            Some(high) => {
                let scales: Vec<_> = multipliers
                    .iter()
                    .zip(&shifts)
                    .map(|(multiplier, shift)| multiplier << 8 | shift & 0xff)
                    .collect();
                let scales = ir.words(I32, &dims, &scales);
                ir.map(Op::RescaleWide(rescale), &[value, high, scales], element)
            }
            None => ir.rescale(value, rescale, [&multipliers, &shifts], &dims, element),
        };
        Ok(if to_unsigned { ir.narrow(scaled, to) } else { scaled })
    }

    pub fn table(&mut self) -> Result<Value> {
        self.typed(1, "table", self.element)?;
        let op = if self.element == I8 {
            let table = self.constant(1, "table", 256)?;
            Op::Table(Arc::new(array::from_fn(|byte| table[byte ^ 0x80] as i8)))
        } else {
            let table = self.constant(1, "table", 513)?;
            self.ir.require_slope_fits(self.first(), &table);
            Op::InterpolatedTable(Arc::new(array::from_fn(|index| {
                table[index + 1] << 16 | table[index] & 0xffff
            })))
        };
        Ok(self.ir.map(op, &[self.first()], self.result.element))
    }
}

/// For 8 and 16 bits.
fn unsigned_max(element: Element) -> i32 {
    (1 << (8 * element.size())) - 1
}
