//! Two-dimensional Fourier transforms, along one axis at a time.

use softtensor_operators::{Fft, LANES, MAX_FLAT_COLUMNS, Op, Reducer};
use softtensor_tensor::Element::{Bool, F32, I32};

use super::Lowering;
use super::primitives::{Primitive, Primitives, Value};
use crate::Result;
use crate::ir::Range;

/// Real and imaginary parts.
type Complex = [Value; 2];

impl Lowering<'_, '_> {
    pub fn fft(&mut self, is_inverse: bool) -> Result<Complex> {
        let parts: Vec<_> = self.inputs.iter().map(|input| input.value).collect();
        let prims = &mut *self.prims;
        let dims = prims.dims(parts[0]);
        let (height, width) = (dims[1], dims[2]);
        prims.reserve_table((height + width) * size_of::<[f32; 2]>())?;

        let [shrink, restore] = scales_against_overflow(prims, &parts);
        let imaginary = parts.get(1).copied().unwrap_or_else(|| prims.splat(F32, 0, &dims));
        let rows_done = transform_rows(prims, [parts[0], imaginary], shrink, self.result.dims[2], is_inverse);
        Ok(transform_columns(prims, rows_done, is_inverse).map(|part| prims.multiply_floats(part, restore)))
    }
}

/// Scales each image, transforms along the last axis, and keeps the first frequencies.
fn transform_rows(
    prims: &mut Primitives,
    signal: Complex,
    scales: Value,
    kept: usize,
    is_inverse: bool,
) -> Complex {
    let [images, height, width] = [0, 1, 2].map(|axis| prims[signal[0]].dims[axis]);
    if !(LANES..=Fft::MAX_STAGED_POINTS).contains(&width) {
        let turned = signal.map(|part| {
            let scaled = prims.multiply_floats(part, scales);
            prims.permute(scaled, &[0, 2, 1])
        });
        return transform_columns(prims, turned, is_inverse).map(|part| {
            let part = prims.slice_axis(part, 1, Range::new(0, kept));
            prims.permute(part, &[0, 2, 1])
        });
    }
    // The kernel turns sixteen rows at a time in its cache.
    let rows = images * height;
    let [real, imaginary] = signal.map(|part| prims.reshape(part, &[1, rows, width]));
    let scales = prims.broadcast(scales, &[images, height, 1]);
    let operands = [real, imaginary, prims.dense(scales, rows, false)];
    let spectrum =
        prims.push(Primitive::Fft { is_inverse, along_rows: true }, &operands, F32, &[2, rows, kept]);
    prims.split(spectrum, 0, 1).map(|part| prims.reshape(part, &[images, height, kept]))
}

/// For each image, a power of two that keeps every butterfly finite, and its inverse. For all but huge values, 1.
///
/// Otherwise one frequency that overflows would turn others into NaN, whose direct sums are finite.
fn scales_against_overflow(prims: &mut Primitives, parts: &[Value]) -> [Value; 2] {
    let images = prims[parts[0]].dims[0];
    let pixels = prims[parts[0]].elements() / images;
    // Magnitudes are in the order of their bits.
    let mut magnitudes = prims.map_with(Op::And, parts[0], i32::MAX, I32);
    if let Some(&imaginary) = parts.get(1) {
        let others = prims.map_with(Op::And, imaginary, i32::MAX, I32);
        magnitudes = prims.map(Op::Combine(Reducer::Max), &[magnitudes, others], I32);
    }
    // Short rows stay in the first-level cache.
    let row = pixels.min(MAX_FLAT_COLUMNS);
    let rows = prims.reshape(magnitudes, &[images, pixels / row, row]);
    let of_rows = prims.reduce(rows, 2, Reducer::Max);
    let largest = prims.reduce(of_rows, 1, Reducer::Max);

    // No sum passes the largest part times the pixels times the root of two.
    let growth = pixels.ilog2() as i32 + 1;
    let power_of_two = |exponent: i32| (127 + exponent) << 23;
    let is_huge = prims.map_with(Op::GreaterEqual, largest, power_of_two(128 - growth), Bool);
    [-growth, growth].map(|exponent| {
        let [scale, one] = [exponent, 0].map(|exponent| prims.splat(F32, power_of_two(exponent), &[1; 3]));
        prims.map(Op::Select, &[is_huge, scale, one], F32)
    })
}

/// Transforms along the middle axis.
fn transform_columns(prims: &mut Primitives, signal: Complex, is_inverse: bool) -> Complex {
    let [images, points, columns] = [0, 1, 2].map(|axis| prims[signal[0]].dims[axis]);
    if points == 1 {
        return signal;
    }
    // Narrow images share strips.
    let (groups, width) = if columns < LANES { (1, images * columns) } else { (images, columns) };
    let parts = signal.map(|mut part| {
        part = prims.reshape(part, &[groups, images / groups, points, columns]);
        part = prims.permute(part, &[0, 2, 1, 3]);
        part = prims.reshape(part, &[groups, points, width]);
        prims.dense_channels(part)
    });
    let spectrum = prims.push(
        Primitive::Fft { is_inverse, along_rows: false },
        &parts,
        F32,
        &[2 * groups, points, width],
    );
    prims.split(spectrum, 0, groups).map(|mut part| {
        part = prims.reshape(part, &[groups, points, images / groups, columns]);
        part = prims.permute(part, &[0, 2, 1, 3]);
        prims.reshape(part, &[images, points, columns])
    })
}
