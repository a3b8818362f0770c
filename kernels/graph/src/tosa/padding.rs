//! The padded input of a convolution.

use softtensor_operators::Range;

use super::product::Factor;
use crate::error::limit;
use crate::ir::{Ir, Taps, Value};
use crate::{MAX_TENSOR_BYTES, Result};

/// Padding up to this many elements is cheap whatever it surrounds.
const SMALL_INPUT: usize = 1 << 16;
/// The most pieces that one convolution is cut into.
pub(super) const MAX_PIECES: usize = 1 << 16;

/// Pads the spatial axes with the zero point.
pub(super) fn pad_within_limit(ir: &mut Ir, input: Factor, margins: &[[usize; 2]]) -> Result<Value> {
    let amounts = [&[[0, 0]], margins, &[[0, 0]]].concat();
    let padded = ir[input.value].dims.iter().zip(&amounts).map(|(dim, [before, after])| before + dim + after);
    let bytes = padded.fold(ir[input.value].element.size(), usize::saturating_mul);
    limit!(bytes <= MAX_TENSOR_BYTES, "the padded input has over {MAX_TENSOR_BYTES} bytes");
    Ok(ir.pad_with(input.value, &amounts, input.zero))
}

/// Pads an input for its windows. Along an axis where they skip most of a large padding, it lays the
/// windows side by side instead, and changes `axes` to match.
pub(super) fn surround(
    ir: &mut Ir,
    mut input: Factor,
    axes: &mut [Taps],
    pad: &[[usize; 2]],
) -> Result<Value> {
    let mut margins = pad.to_vec();
    let dims = ir.dims(input.value);
    let padded = |axis: usize| pad[axis][0] + dims[axis + 1] + pad[axis][1];
    let is_large =
        (0..axes.len()).map(padded).fold(dims[0] * dims[dims.len() - 1], usize::saturating_mul) > SMALL_INPUT;
    for (axis, taps) in axes.iter_mut().enumerate() {
        let (len, unfolded) = (dims[axis + 1], taps.outputs.saturating_mul(taps.count));
        if !is_large || taps.count > MAX_PIECES || padded(axis) / 4 <= len.max(unfolded) {
            continue;
        }
        let before = std::mem::take(&mut margins[axis])[0];
        let mut shape = ir.dims(input.value);
        let mut columns = Vec::new();
        for start in (0..taps.count).map(|tap| tap * taps.dilation) {
            // The outputs for which this tap falls inside the input.
            let [first, end] = [before, before + len]
                .map(|edge| edge.saturating_sub(start).div_ceil(taps.stride).min(taps.outputs));
            let column = if first < end {
                let inside = Range {
                    start: start + first * taps.stride - before,
                    step: taps.stride as isize,
                    len: end - first,
                };
                let mut margins = vec![[0, 0]; pad.len()];
                margins[axis] = [first, taps.outputs - end];
                let value = ir.slice_axis(input.value, axis + 1, inside);
                pad_within_limit(ir, Factor { value, ..input }, &margins)?
            } else {
                shape[axis + 1] = taps.outputs;
                ir.splat(ir[input.value].element, input.zero, &shape)
            };
            columns.push(ir.unsqueeze(column, axis + 2));
        }
        shape[axis + 1] = unfolded;
        let bytes = shape.iter().copied().fold(ir[input.value].element.size(), usize::saturating_mul);
        limit!(bytes <= MAX_TENSOR_BYTES, "the windows cover over {MAX_TENSOR_BYTES} bytes");
        let stacked = ir.concat(&columns, axis + 2);
        input.value = ir.reshape(stacked, &shape);
        *taps = Taps { dilation: 1, stride: taps.count, ..*taps };
    }
    pad_within_limit(ir, input, &margins)
}
