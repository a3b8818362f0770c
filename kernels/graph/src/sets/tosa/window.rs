//! Pooling, RESIZE, reductions and ARGMAX.

use super::Opcode::{REDUCE_ALL, REDUCE_ANY, REDUCE_MAX, REDUCE_MIN, REDUCE_PRODUCT};
use super::operands::{Operands, window_count};
use crate::Result;
use crate::error::{ensure, limit};
use crate::ir::{NanMode, Operation, Reduction, Sampling, Window};
use crate::sets::Checked;

const RESIZE_MODES: [&str; 2] = ["NEAREST_NEIGHBOR", "BILINEAR"];
const MAX_RESIZED_SIDE: usize = 16383;
const MAX_SCALE_NUMERATOR: i64 = 1 << 11;

impl Operands<'_, '_> {
    /// The windows of a pooling, and the shape of its result.
    fn windows(&self) -> Result<([Window; 2], [usize; 4])> {
        let image = self.shape::<4>(0, "the input")?;
        let kernel = self.window(0, "kernel", 2, 1)?;
        let strides = self.window(1, "stride", 2, 1)?;
        let pad = self.window(2, "pad", 4, 0)?;
        ensure!(
            (0..4).all(|side| pad[side] < kernel[side / 2]),
            "pad {pad:?} must be less than kernel {kernel:?}"
        );
        let window = |axis: usize| -> Result<_> {
            let pad = &pad[2 * axis..][..2];
            let outputs = window_count(axis + 1, image[axis + 1], pad, kernel[axis], strides[axis])?;
            Ok(Window { size: kernel[axis], stride: strides[axis], padding: pad[0], outputs })
        };
        let windows = [window(0)?, window(1)?];
        Ok((windows, [image[0], windows[0].outputs, windows[1].outputs, image[3]]))
    }

    pub fn max_pool(&self) -> Result<Checked> {
        let (windows, dims) = self.windows()?;
        Ok(self.checked(Operation::MaxPool { windows, nan_mode: self.nan_mode(3)? }, 1, &dims))
    }

    pub fn average_pool(&self) -> Result<Checked> {
        let (windows, dims) = self.windows()?;
        self.check_accumulator(3)?;
        let area = windows[0].size * windows[1].size;
        limit!(area <= i32::MAX as usize, "kernel covers {area} pixels, and the limit is {}", i32::MAX);
        let input_zero = self.zero_point(1, "input_zp", self.input.element)?;
        let output_zero = self.zero_point(2, "output_zp", self.input.element)?;
        Ok(self.checked(Operation::AveragePool { windows, input_zero, output_zero }, 1, &dims))
    }

    pub fn resize(&self) -> Result<Checked> {
        let from = self.input.element;
        let to = self.result_element;
        let suitable = match (from.is_float(), from == to) {
            (true, _) => &RESIZE_MODES[..],
            (false, true) => &RESIZE_MODES[..1],
            (false, false) => &RESIZE_MODES[1..],
        };
        let mode =
            self.enumerant(0, "mode", &RESIZE_MODES, suitable, format_args!(" from {from:?} to {to:?}"))?;
        let image = self.shape::<4>(0, "the input")?;
        let samplings = [self.sampling(0)?, self.sampling(1)?];
        let dims = [image[0], samplings[0].outputs, samplings[1].outputs, image[3]];
        Ok(self.checked(Operation::Resize { samplings, is_bilinear: mode == "BILINEAR" }, 1, &dims))
    }

    /// Of the height, or of the width.
    fn sampling(&self, index: usize) -> Result<Sampling> {
        let scale = self.sizes(1, "scale", 4, 1)?;
        let unit = scale[2 * index] as i64;
        let step = scale[2 * index + 1] as i64;
        let offset = i64::from(self.constant(2, "offset", 2)?[index]);
        let border = i64::from(self.constant(3, "border", 2)?[index]);
        let axis = index + 1;
        for (name, value, allowed) in [
            ("the numerator of scale", unit, 1..=MAX_SCALE_NUMERATOR),
            ("the denominator of scale", step, 1..=16 * unit - 1),
            ("offset", offset, -unit..=16 * unit - 1),
            ("border", border, -16 * unit..=unit - 1),
        ] {
            let (min, max) = (allowed.start(), allowed.end());
            ensure!(
                allowed.contains(&value),
                "along axis {axis}, {name} must be from {min} to {max}, not {value}"
            );
        }

        let len = self.input.dims[axis];
        let reach = (len as i64 - 1) * unit - offset + border;
        ensure!(
            reach >= 0 && reach % step == 0,
            "along axis {axis}, length {len}, scale {unit}/{step}, offset {offset} and border {border} put the last output \
             at {reach}, which must be 0 or a positive multiple of {step}"
        );
        let outputs = (reach / step) as usize + 1;
        ensure!(
            len.max(outputs) <= MAX_RESIZED_SIDE,
            "axis {axis} goes from length {len} to {outputs}, but both must be at most {MAX_RESIZED_SIDE}"
        );
        Ok(Sampling { unit, step, offset, outputs })
    }

    pub fn reduce(&self) -> Result<Checked> {
        let axis = self.axis()?;
        let reduction = match self.opcode {
            REDUCE_ALL => Reduction::Minimum(NanMode::Propagate),
            REDUCE_ANY => Reduction::Maximum(NanMode::Propagate),
            REDUCE_MIN => Reduction::Minimum(self.nan_mode(1)?),
            REDUCE_MAX => Reduction::Maximum(self.nan_mode(1)?),
            REDUCE_PRODUCT => Reduction::Product,
            _ => Reduction::Sum,
        };
        let mut dims = self.input.dims.clone();
        dims[axis] = 1;
        Ok(self.checked(Operation::Reduce { axis, reduction }, 1, &dims))
    }

    pub fn argmax(&self) -> Result<Checked> {
        let axis = self.axis()?;
        let mut dims = self.input.dims.clone();
        let len = dims.remove(axis);
        limit!(len <= i32::MAX as usize, "axis {axis} has length {len}, and the limit is {}", i32::MAX);
        if dims.is_empty() {
            dims = self.scalar_shape();
        }
        Ok(self.checked(Operation::ArgMax { axis, nan_mode: self.nan_mode(1)? }, 1, &dims))
    }
}
