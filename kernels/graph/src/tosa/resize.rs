//! RESIZE.

use softtensor_operators::{Op, Sampling};
use softtensor_tensor::Element::{I8, I16, I32};

use super::Tensor;
use super::call::{Call, output_count};
use crate::Result;
use crate::error::ensure;

const NEAREST_NEIGHBOR: i32 = 1;
const BILINEAR: i32 = 2;
const MAX_SIDE: usize = 16383;

impl Call<'_, '_> {
    pub fn resize(&mut self) -> Result<Tensor> {
        let (mode, dims) = (self.scalar(0, "mode")?, self.shape::<4>(0, "the input")?);
        let (from, to) = (self.element, self.result.element);
        let natural = if from == to { NEAREST_NEIGHBOR } else { BILINEAR };
        ensure!(
            mode == natural || mode == BILINEAR && from.is_float(),
            "mode {mode} does not take {from:?} to {to:?}"
        );
        let (scale, offset, border) =
            (self.sizes(1, "scale", 4, 1)?, self.constant(2, "offset", 2)?, self.constant(3, "border", 2)?);
        let sampling = |axis: usize| -> Result<_> {
            let (unit, step) = (scale[2 * axis] as i64, scale[2 * axis + 1] as i64);
            let (offset, border, len) = (i64::from(offset[axis]), i64::from(border[axis]), dims[axis + 1]);
            ensure!(unit <= 1 << 11 && step < 16 * unit, "scale {unit}/{step} is out of range");
            ensure!((-unit..16 * unit).contains(&offset), "offset {offset} is out of range");
            ensure!((-16 * unit..unit).contains(&border), "border {border} is out of range");
            let outputs = output_count((len as i64 - 1) * unit - offset + border, step, axis + 1)?;
            ensure!(len.max(outputs) <= MAX_SIDE, "no side may be longer than {MAX_SIDE}");
            Ok(Sampling { unit, step, offset, outputs })
        };
        let samplings = [sampling(0)?, sampling(1)?];
        let dims = [dims[0], samplings[0].outputs, samplings[1].outputs, dims[3]];
        self.expect_shape(&dims)?;
        self.ir.expand((dims[1] + dims[2]) * size_of::<[isize; 3]>())?;
        let (input, ir) = (self.first(), &mut *self.ir);
        if (mode, from) == (BILINEAR, I16) {
            // Each byte's interpolation fits 32 bits.
            let [low, high] =
                [(Op::And, 0xff, I32, 0), (Op::ShiftRight, 8, I8, 8)].map(|(op, operand, element, shift)| {
                    let byte = ir.map_with(op, input, operand, element);
                    let sampled = ir.resize(byte, samplings, true);
                    Tensor::shifted(ir, sampled, shift)
                });
            return Ok(low.plus(ir, high));
        }
        let sampled = ir.resize(input, samplings, mode == BILINEAR);
        if from == I8 {
            ir.bound(sampled, 128 * (samplings[0].unit * samplings[1].unit) as u64);
        }
        Ok(Tensor::from(if mode == BILINEAR { ir.narrow(sampled, to) } else { ir.retype(sampled, to) }))
    }
}
