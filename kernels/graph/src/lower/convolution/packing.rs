//! Weights and biases in the form that the kernel reads. Where they are constant, this runs once, at creation.

use softtensor_operators::{Op, Packing, Product, Reducer};
use softtensor_tensor::Element::{F32, I16, I32};

use super::Factor;
use super::product::as_row;
use crate::ir::Range;
use crate::lower::primitives::{Primitives, Value};

/// From `[batch, columns, taps, run]` to `[batch, panel, step, column of the panel, part of the word]`.
pub(super) fn pack_weights(prims: &mut Primitives, weights: Factor, product: Product) -> Value {
    let [batches, columns, taps, run] = [0, 1, 2, 3].map(|axis| prims[weights.value].dims[axis]);
    let per_word = product.inputs_per_step();
    let panel = Packing::new(prims.isa, product, columns).panel;
    let panels = columns.div_ceil(panel);
    let words = run.div_ceil(per_word);

    let mut value = match product {
        Product::Bytes | Product::DepthwiseBytes => weights.value,
        Product::Shorts => prims.map_with(Op::Sub, weights.value, weights.zero, I16),
        Product::DepthwiseSingles => prims.map_with(Op::Sub, weights.value, weights.zero, I32),
        Product::Float | Product::DepthwiseFloat => prims.widen(weights.value),
    };
    value = prims.pad_with(
        value,
        &[[0, 0], [0, panels * panel - columns], [0, 0], [0, words * per_word - run]],
        0,
    );
    value = prims.reshape(value, &[batches, panels, panel, taps * words, per_word]);
    value = prims.permute(value, &[0, 1, 3, 2, 4]);
    prims.packed(value)
}

/// The bias as `[batch, columns]` lanes, with the correction for the input's zero point.
///
/// The kernel multiplies each input plus an offset, where the input less its zero point is wanted. The difference
/// is the same for every pixel: a multiple of the sum of the column's weights.
pub(super) fn pack_bias(
    prims: &mut Primitives,
    bias: Option<Value>,
    packed_weights: Value,
    input_zero: i32,
    product: Product,
    columns: usize,
) -> Value {
    let [batches, panels, steps, panel, per_word] =
        [0, 1, 2, 3, 4].map(|axis| prims[packed_weights].dims[axis]);
    let mut row = bias_row(prims, bias, product);
    let excess = input_zero + Packing::new(prims.isa, product, columns).input_offset;
    if excess != 0 {
        let mut sums = prims.reshape(packed_weights, &[batches * panels, steps, panel * per_word]);
        sums = prims.reduce(sums, 1, Reducer::Add);
        sums = prims.reshape(sums, &[batches, panels * panel, per_word]);
        sums = prims.reduce(sums, 2, Reducer::Add);
        sums = prims.reshape(sums, &[batches, panels * panel]);
        let corrections = prims.map_with(Op::Mul, sums, -excess, I32);
        let corrections = prims.slice_axis(corrections, 1, Range::new(0, columns));
        row = prims.add(corrections, row);
    }
    let rows = prims.broadcast(row, &[batches, columns]);
    prims.dense(rows, columns, true)
}

/// The bias, or zero, as `[1, columns]` or `[1, 1]` lanes.
pub(super) fn bias_row(prims: &mut Primitives, bias: Option<Value>, product: Product) -> Value {
    let lanes = if product.is_float() { F32 } else { I32 };
    let bias = bias.unwrap_or_else(|| prims.splat(lanes, 0, &[1]));
    let row = as_row(prims, bias, 2);
    prims.retype(row, lanes)
}
