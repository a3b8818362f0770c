//! Pooling, resizing and reductions.

use softtensor_operators::{Op, Reducer, Rescale, WindowReduction};
use softtensor_tensor::Element::{Bool, F32, I8, I16, I32};

use super::Lowering;
use super::primitives::{Primitives, Value};
use super::wide::LoweredTensor;
use crate::Result;
use crate::ir::{Dims, NanMode, Reduction, Sampling, Window, integer_range};

impl Lowering<'_, '_> {
    /// For the type of the first input.
    fn reducer(&self, reduction: Reduction) -> Reducer {
        match (reduction, self.element.is_float()) {
            (Reduction::Sum, true) => Reducer::FloatAdd,
            (Reduction::Sum, false) => Reducer::Add,
            (Reduction::Product, _) => Reducer::FloatProduct,
            (Reduction::Maximum(nan_mode), true) => Reducer::FloatMax(nan_mode),
            (Reduction::Maximum(_), false) => Reducer::Max,
            (Reduction::Minimum(nan_mode), true) => Reducer::FloatMin(nan_mode),
            (Reduction::Minimum(_), false) => Reducer::Min,
        }
    }

    pub fn max_pool(&mut self, windows: [Window; 2], nan_mode: NanMode) -> Value {
        let pooled = self.prims.pool(self.first(), self.reducer(Reduction::Maximum(nan_mode)), windows);
        self.prims.retype(pooled, self.element)
    }

    pub fn average_pool(&mut self, windows: [Window; 2], input_zero: i32, output_zero: i32) -> Result<Value> {
        let input = self.first();
        let element = self.element;
        let prims = &mut *self.prims;
        if element.is_float() {
            let mean = prims.reduce_windows(
                input,
                WindowReduction { reducer: Reducer::FloatAdd, windows, averages: true },
            );
            return Ok(prims.narrow(mean, element));
        }

        let heights = Coverage::new(prims, input, 1, windows[0])?;
        let widths = Coverage::new(prims, input, 2, windows[1])?;
        let counts = prims.map(Op::Mul, &[heights.counts, widths.counts], I32);
        let area = windows[0].size * windows[1].size;

        let mut sum = prims.pool(input, Reducer::Add, windows);
        if input_zero != 0 {
            let offsets = prims.map_with(Op::Mul, counts, -input_zero, I32);
            sum = prims.add(sum, offsets);
        }
        prims.bound(sum, (area as u64) << (8 * element.size()));
        if prims[sum].bits >= 32 {
            prims.require_near("the sum fits int32", sum, |prims| {
                let centred = prims.map_with(Op::Sub, input, input_zero, I32);
                let floats = prims.map(Op::ToFloat, &[centred], F32);
                prims.pool(floats, Reducer::FloatAdd, windows)
            });
        }

        // The shift that goes with a reciprocal is 30, plus the bits that `count - 1` takes.
        let extreme_shifts =
            [heights.least * widths.least, area].map(|count| 62 - (count as u32 - 1).leading_zeros() as i32);
        let (min, max) = integer_range(element);
        let rescale = Rescale { input_zero: 0, double_round: false, output_zero, min, max };
        let (op, shift_change) = prims.rescale_op(sum, rescale, &extreme_shifts);
        let multipliers = prims.map(Op::ReciprocalScale, &[counts], I32);
        let below = prims.map_with(Op::Sub, counts, 1, I32);
        let spare_bits = prims.map(Op::LeadingZeros, &[below], I32);
        let widest = prims.splat(I32, 62 + shift_change, &prims.dims(counts));
        let shifts = prims.map(Op::Sub, &[widest, spare_bits], I32);
        Ok(prims.map(op, &[sum, multipliers, shifts], element))
    }

    pub fn resize(&mut self, samplings: [Sampling; 2], is_bilinear: bool) -> Result<LoweredTensor> {
        let input = self.first();
        let prims = &mut *self.prims;
        prims.reserve_table((samplings[0].outputs + samplings[1].outputs) * size_of::<[isize; 3]>())?;
        if is_bilinear && self.element == I16 {
            // Each byte's interpolation fits 32 bits.
            let low = prims.map_with(Op::And, input, 0xff, I32);
            let high = prims.map_with(Op::ShiftRight, input, 8, I8);
            let [low, high] = [(low, 0), (high, 8)].map(|(byte, shift)| {
                let sampled = prims.resize(byte, samplings, true);
                LoweredTensor::shifted(prims, sampled, shift)
            });
            return Ok(low.plus(prims, high));
        }
        let sampled = prims.resize(input, samplings, is_bilinear);
        if self.element == I8 {
            prims.bound(sampled, 128 * (samplings[0].unit * samplings[1].unit) as u64);
        }
        let element = self.result.element;
        Ok(LoweredTensor::from(if is_bilinear {
            prims.narrow(sampled, element)
        } else {
            prims.retype(sampled, element)
        }))
    }

    pub fn reduce(&mut self, axis: usize, reduction: Reduction) -> Value {
        let input = self.first();
        let reducer = self.reducer(reduction);
        let prims = &mut *self.prims;
        let reduced = prims.reduce(input, axis, reducer);
        if reducer == Reducer::Add {
            prims.require_near("the sum fits int32", reduced, |prims| {
                let floats = prims.map(Op::ToFloat, &[input], F32);
                prims.reduce(floats, axis, Reducer::FloatAdd)
            });
        }
        let rounds = matches!(reducer, Reducer::FloatAdd | Reducer::FloatProduct);
        if rounds { prims.narrow(reduced, self.element) } else { prims.retype(reduced, self.element) }
    }

    /// The least position at which the input equals its maximum.
    pub fn argmax(&mut self, axis: usize, nan_mode: NanMode) -> Result<Value> {
        let input = self.first();
        let reducer = self.reducer(Reduction::Maximum(nan_mode));
        let prims = &mut *self.prims;
        let dims = prims.dims(input);
        let greatest = prims.reduce(input, axis, reducer);
        let equals = if self.element.is_float() { Op::FloatSame } else { Op::Equal };
        let is_greatest = prims.map(equals, &[input, greatest], Bool);
        let positions = prims.positions(dims[axis])?;
        let positions = prims.reshape(positions, &along(axis, dims[axis], dims.len()));
        let nowhere = prims.splat(I32, i32::MAX, &dims);
        let candidates = prims.map(Op::Select, &[is_greatest, positions, nowhere], I32);
        let first = prims.reduce(candidates, axis, Reducer::Min);
        Ok(prims.reshape(first, &self.result.dims))
    }
}

/// The shape of a vector that lies along one axis.
fn along(axis: usize, len: usize, rank: usize) -> Dims {
    let mut dims = Dims::from_elem(1, rank);
    dims[axis] = len;
    dims
}

/// How many inputs each window covers along one axis of an image.
struct Coverage {
    /// Without padding, one number serves all.
    counts: Value,
    least: usize,
}

impl Coverage {
    fn new(prims: &mut Primitives, image: Value, axis: usize, window: Window) -> Result<Self> {
        let len = prims[image].dims[axis];
        let covered = |index| window.covered(index, len).len();
        let least = covered(0).min(covered(window.outputs - 1));
        if least == window.size {
            return Ok(Self { counts: prims.splat(I32, least as i32, &[1; 4]), least });
        }
        // Only windows near the ends reach the padding, which is less than a window.
        let head = window.size.min(window.outputs);
        let tail = (window.outputs - window.size.min(window.outputs)).max(head);
        prims.reserve_table((head + window.outputs - tail) * size_of::<i32>())?;
        let mut parts = Vec::new();
        for (part, varies) in [(0..head, true), (head..tail, false), (tail..window.outputs, true)] {
            if !part.is_empty() {
                let listed = part.clone().take(if varies { part.len() } else { 1 });
                let counts = Vec::from_iter(listed.map(|index| covered(index) as i32));
                parts.push(prims.words(I32, &along(axis, part.len(), 4), &counts));
            }
        }
        Ok(Self { counts: prims.concat(&parts, axis), least })
    }
}
