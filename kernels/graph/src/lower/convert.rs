//! Casts, rescaling and tables.

use std::array;
use std::sync::Arc;

use softtensor_operators::{ByteScale, Op, Rescale};
use softtensor_tensor::Element::{Bf16, Bool, F32, I8, I32};

use super::Lowering;
use super::primitives::{Primitives, Value};
use crate::Result;
use crate::ir::{Dims, Rescaling, integer_range, unsigned_max};

/// The multipliers and shifts of a rescaling: equally many, and either one or one for each channel.
pub(super) struct Scales {
    pub multipliers: Vec<i32>,
    pub shifts: Vec<i32>,
    /// The shape that broadcasts them against the input.
    pub dims: Dims,
}

impl Scales {
    fn read(prims: &mut Primitives, multipliers: Value, shifts: Value, rank: usize) -> Result<Self> {
        let channels = prims[shifts].elements();
        let are_uniform = prims.as_splat(multipliers).and(prims.as_splat(shifts)).is_some();
        let count = if are_uniform { 1 } else { channels };
        prims.reserve_table(count * size_of::<[i32; 2]>())?;
        let read = |value| prims.lanes(value).expect("scales are constants").take(count).collect();
        let mut dims = Dims::from_elem(1, rank);
        dims[rank - 1] = channels;
        Ok(Self { multipliers: read(multipliers), shifts: read(shifts), dims })
    }

    /// Writes 16-bit multipliers as 32-bit ones, whose longer shifts allow a quicker rescaling. No result changes.
    fn widen(&mut self) {
        if self.shifts.iter().all(|shift| (2..=46).contains(shift)) {
            self.multipliers.iter_mut().for_each(|multiplier| *multiplier <<= 16);
            self.shifts.iter_mut().for_each(|shift| *shift += 16);
        }
    }

    /// A constant with an entry for each multiplier and shift.
    pub fn table(&self, prims: &mut Primitives, entry: impl Fn(i32, i32) -> i32) -> Value {
        let entries =
            self.multipliers.iter().zip(&self.shifts).map(|(&multiplier, &shift)| entry(multiplier, shift));
        prims.words(I32, &self.dims, &Vec::from_iter(entries))
    }
}

impl Lowering<'_, '_> {
    pub fn cast(&mut self) -> Value {
        let value = self.first();
        let (from, to) = (self.element, self.result.element);
        let prims = &mut *self.prims;
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            _ if to == Bool => {
                let zero = prims.splat(I32, 0, &self.result.dims);
                prims.map(Op::Below, &[zero, value], Bool)
            }
            (true, false) => {
                prims.require_number(value);
                let (min, max) = integer_range(to);
                let word = prims.map(Op::ToInteger, &[value], I32);
                if to == I32 { word } else { prims.map(Op::Clamp(min, max), &[word], to) }
            }
            (false, true) => {
                let float =
                    prims.map(if to == Bf16 { Op::ToFloatSticky } else { Op::ToFloat }, &[value], F32);
                prims.narrow(float, to)
            }
            _ if from == Bool || to.size() > from.size() => prims.retype(value, to),
            _ => prims.narrow(value, to),
        }
    }

    pub fn rescale(&mut self, rescaling: Rescaling) -> Result<Value> {
        let (from, to) = (self.element, self.result.element);
        let [input, multipliers, shifts] = self.inputs[..] else {
            unreachable!("a rescaling has three inputs")
        };
        let prims = &mut *self.prims;
        let input = input.simplified(prims);
        let mut scales = Scales::read(prims, multipliers.value, shifts.value, self.result.rank())?;
        prims.require_valid_scales(&scales);

        let mut value = input.value;
        if rescaling.is_input_unsigned {
            value = prims.map_with(Op::And, value, unsigned_max(from), I32);
            prims.bound(value, unsigned_max(from) as u64);
        }
        if prims[multipliers.value].element == I32 {
            prims.require_scalable(value, rescaling.input_zero, &scales);
        } else if from.size() > 2 {
            prims.require_scaled_fits(input, &scales);
        }

        let Rescaling { input_zero, output_zero, is_output_unsigned, .. } = rescaling;
        let (min, max) = if is_output_unsigned { (0, unsigned_max(to)) } else { integer_range(to) };
        let rescale = Rescale { input_zero, double_round: rescaling.rounds_twice, output_zero, min, max };
        let element = if is_output_unsigned { I32 } else { to };
        let scaled = if let Some(high) = input.high {
            let scales = scales.table(prims, |multiplier, shift| multiplier << 8 | shift & 0xff);
            prims.map(Op::RescaleWide(rescale), &[value, high, scales], element)
        } else if (prims[value].element, to, scales.shifts.len()) == (I8, I32, 1)
            && let Some(scale) = ByteScale::new(input_zero, scales.multipliers[0], scales.shifts[0])
        {
            prims.map_with(Op::RescaleByte(scale), value, 0, I32)
        } else {
            if prims[multipliers.value].element != I32 {
                scales.widen();
            }
            let (op, shift_change) = prims.rescale_op(value, rescale, &scales.shifts);
            let multipliers = scales.table(prims, |multiplier, _| multiplier);
            let shifts = scales.table(prims, |_, shift| shift + shift_change);
            prims.map(op, &[value, multipliers, shifts], element)
        };
        Ok(if is_output_unsigned { prims.narrow(scaled, to) } else { scaled })
    }

    pub fn table(&mut self, entries: &[i32]) -> Value {
        let op = if self.element == I8 {
            Op::Table(Arc::new(array::from_fn(|byte| entries[byte ^ 0x80] as i8)))
        } else {
            self.prims.require_slope_fits(self.first(), entries);
            let segment = |index: usize| entries[index + 1] << 16 | entries[index] & 0xffff;
            Op::InterpolatedTable(Arc::new(array::from_fn(segment)))
        };
        self.prims.map(op, &[self.first()], self.result.element)
    }
}
