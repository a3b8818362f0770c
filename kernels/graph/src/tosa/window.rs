//! Pooling, reductions and ARGMAX.

use softtensor_operators::{Dims, NanMode, Op, Reducer, Rescale, Window};
use softtensor_spirv::spv::Tosa0010001Op::*;
use softtensor_tensor::Element::{Bool, F32, I32};

use super::call::{Call, integer_range, output_count};
use crate::Result;
use crate::error::{ensure, limit};
use crate::ir::Value;

impl Call<'_, '_> {
    fn windows(&self) -> Result<[Window; 2]> {
        let dims = self.shape::<4>(0, "the input")?;
        let (kernel, stride, pad) =
            (self.window(0, "kernel", 2, 1)?, self.window(1, "stride", 2, 1)?, self.window(2, "pad", 4, 0)?);
        ensure!(
            (0..4).all(|side| pad[side] < kernel[side / 2]),
            "pad {pad:?} must be less than kernel {kernel:?}"
        );
        let window = |axis: usize| -> Result<_> {
            let reach = (dims[axis + 1] + pad[2 * axis] + pad[2 * axis + 1]) as i64 - kernel[axis] as i64;
            let outputs = output_count(reach, stride[axis] as i64, axis + 1)?;
            Ok(Window { size: kernel[axis], stride: stride[axis], padding: pad[2 * axis], outputs })
        };
        let windows = [window(0)?, window(1)?];
        self.expect_shape(&[dims[0], windows[0].outputs, windows[1].outputs, dims[3]])?;
        Ok(windows)
    }

    pub fn max_pool(&mut self) -> Result<Value> {
        let pooled = self.ir.pool(self.first(), self.extremum(true, self.nan_mode(3)?), self.windows()?);
        Ok(self.ir.retype(pooled, self.element))
    }

    pub fn avg_pool(&mut self) -> Result<Value> {
        let (windows, element) = (self.windows()?, self.element);
        self.check_accumulator(3)?;
        let (input_zero, output_zero) =
            (self.zero_point(1, "input_zp", element)?, self.zero_point(2, "output_zp", element)?);
        let area = windows[0].size * windows[1].size;
        limit!(area <= i32::MAX as usize, "a window of {area} pixels");
        // How many inputs each window covers. Along an axis without padding, one number serves all.
        let [heights, widths] = [0, 1].map(|axis| {
            let (window, len) = (windows[axis], self.ir[self.first()].dims[axis + 1]);
            let is_whole = |index| window.covered(index, len).len() == window.size;
            let count = if is_whole(0) && is_whole(window.outputs - 1) { 1 } else { window.outputs };
            (count, move |index| window.covered(index, len).len() as i32)
        });
        let dims = [1, heights.0, widths.0, 1];
        self.ir.expand(heights.0 * widths.0 * size_of::<i32>())?;
        let table = |entry: &dyn Fn(i32) -> i32| {
            Vec::from_iter(
                (0..heights.0 * widths.0)
                    .map(|pixel| entry(heights.1(pixel / widths.0) * widths.1(pixel % widths.0))),
            )
        };
        let (input, ir) = (self.first(), &mut *self.ir);
        if element.is_float() {
            let (sum, counts) =
                (ir.pool(input, Reducer::FloatAdd, windows), table(&|count| (count as f32).to_bits() as i32));
            let counts = ir.words(F32, &dims, &counts);
            let mean = ir.map(Op::FloatDiv, &[sum, counts], F32);
            return Ok(ir.narrow(mean, element));
        }
        let mut sum = ir.pool(input, Reducer::Add, windows);
        if input_zero != 0 {
            let offsets = ir.words(I32, &dims, &table(&|count| count.wrapping_mul(-input_zero)));
            sum = ir.add(sum, offsets);
        }
        ir.bound(sum, (area as u64) << (8 * element.size()));
        if ir[sum].bits >= 32 {
            ir.require_near("the sum fits int32", sum, |ir| {
                let centred = ir.map_with(Op::Sub, input, input_zero, I32);
                let floats = ir.map(Op::ToFloat, &[centred], F32);
                ir.pool(floats, Reducer::FloatAdd, windows)
            });
        }
        let log = |count: i32| 32 - (count - 1).leading_zeros() as i32;
        let multipliers = table(&|count| ((((1 << 30) + 1) << log(count)) / i64::from(count)) as i32);
        let (min, max) = integer_range(element);
        let rescale = Rescale { input_zero: 0, double_round: false, output_zero, min, max };
        Ok(ir.rescale(sum, rescale, [&multipliers, &table(&|count| 30 + log(count))], &dims, element))
    }

    pub fn reduce(&mut self) -> Result<Value> {
        let (input, axis) = (self.first(), self.axis()?);
        let reducer = match self.kind {
            REDUCE_ALL | REDUCE_ANY => self.extremum(self.kind == REDUCE_ANY, NanMode::Propagate),
            REDUCE_MAX | REDUCE_MIN => self.extremum(self.kind == REDUCE_MAX, self.nan_mode(1)?),
            REDUCE_PRODUCT => Reducer::FloatMul,
            _ if self.element.is_float() => Reducer::FloatAdd,
            _ => Reducer::Add,
        };
        let reduced = self.ir.reduce(input, axis, reducer);
        if reducer == Reducer::Add {
            self.ir.require_near("the sum fits int32", reduced, |ir| {
                let floats = ir.map(Op::ToFloat, &[input], F32);
                ir.reduce(floats, axis, Reducer::FloatAdd)
            });
        }
        let rounds = matches!(reducer, Reducer::FloatAdd | Reducer::FloatMul);
        Ok(if rounds { self.ir.narrow(reduced, self.element) } else { self.ir.retype(reduced, self.element) })
    }

    /// The least position at which the input equals its maximum.
    pub fn argmax(&mut self) -> Result<Value> {
        let (input, axis, reducer) = (self.first(), self.axis()?, self.extremum(true, self.nan_mode(1)?));
        let ir = &mut *self.ir;
        let mut dims = ir.dims(input);
        limit!(dims[axis] <= i32::MAX as usize, "positions up to {} do not fit int32", dims[axis]);
        ir.expand(dims[axis].min(1 << 17) * size_of::<i32>())?;
        let greatest = ir.reduce(input, axis, reducer);
        let found =
            ir.map(if self.element.is_float() { Op::FloatSame } else { Op::Equal }, &[input, greatest], Bool);
        let positions = ir.positions(dims[axis]);
        let positions = ir.reshape(
            positions,
            &(0..dims.len()).map(|at| if at == axis { dims[at] } else { 1 }).collect::<Dims>(),
        );
        let nowhere = ir.splat(I32, i32::MAX, &dims);
        let candidates = ir.map(Op::Select, &[found, positions, nowhere], I32);
        let first = ir.reduce(candidates, axis, Reducer::Min);
        // A scalar has the shape [1] in SPIR-V.
        dims.remove(axis);
        if dims.is_empty() {
            dims = self.result.dims.iter().map(|_| 1).collect();
        }
        Ok(ir.reshape(first, &dims))
    }
}
