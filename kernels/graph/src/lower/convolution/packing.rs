//! Weights and biases in the form that the kernel reads. Where they are constant, this runs once, at creation.

use softtensor_operators::{Op, Packing, Product, Reducer};
use softtensor_tensor::Element::{F32, I16, I32};

use super::Factor;
use super::product::as_row;
use crate::ir::Range;
use crate::lower::primitives::{Primitives, Value};

/// Fewer weights than this stay in the cache, however wide.
const MIN_NARROW_WEIGHTS: usize = 1 << 14;

/// Whether float weights are best kept in their own type, for the kernel to widen.
pub(super) fn stays_narrow(prims: &Primitives, weights: Value, product: Product) -> bool {
    product == Product::Float && prims[weights].is_constant && prims[weights].elements() >= MIN_NARROW_WEIGHTS
}

/// From `[batch, columns, taps, run]` to `[batch, panel, step, column of the panel, part of the word]`.
pub(super) fn pack_weights(
    prims: &mut Primitives,
    weights: Factor,
    product: Product,
    stays_narrow: bool,
) -> Value {
    let [batches, columns, taps, run] = [0, 1, 2, 3].map(|axis| prims[weights.value].dims[axis]);
    let per_word = product.inputs_per_step();
    let panel = Packing::new(prims.isa, product, columns).panel;
    let words = run.div_ceil(per_word);

    let value = match product {
        _ if stays_narrow => weights.value,
        Product::Bytes | Product::ByteMatrices | Product::DepthwiseBytes => weights.value,
        Product::Shorts => prims.map_with(Op::Sub, weights.value, weights.zero, I16),
        Product::DepthwiseSingles | Product::DepthwiseShorts => {
            prims.map_with(Op::Sub, weights.value, weights.zero, I32)
        }
        Product::Float | Product::DepthwiseFloat => prims.widen(weights.value),
    };
    // Padding copies, so whole panels are packed apart from the last.
    let whole = columns - columns % panel;
    let parts =
        if whole > panel && whole < columns { prims.split(value, 1, whole).into() } else { vec![value] };
    let mut pack = |part: Value| {
        let columns = prims[part].dims[1];
        let panels = columns.div_ceil(panel);
        let amounts = [[0, 0], [0, panels * panel - columns], [0, 0], [0, words * per_word - run]];
        let padded = prims.pad_with(part, &amounts, 0);
        let split = prims.reshape(padded, &[batches, panels, panel, taps * words, per_word]);
        prims.permute(split, &[0, 1, 3, 2, 4])
    };
    let parts: Vec<_> = parts.into_iter().map(&mut pack).collect();
    let value = prims.concat(&parts, 1);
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
    [batches, columns]: [usize; 2],
) -> Value {
    // There is a matrix for each batch, or for each group.
    let [matrices, panels, steps, panel, per_word] =
        [0, 1, 2, 3, 4].map(|axis| prims[packed_weights].dims[axis]);
    let mut row = bias_row(prims, bias, product);
    let excess = input_zero + Packing::new(prims.isa, product, columns).input_offset;
    if excess != 0 {
        let mut sums = prims.reshape(packed_weights, &[matrices * panels, steps, panel * per_word]);
        sums = prims.reduce(sums, 1, Reducer::Add);
        sums = prims.reshape(sums, &[matrices, panels * panel, per_word]);
        sums = prims.reduce(sums, 2, Reducer::Add);
        sums = prims.reshape(sums, &[matrices, panels * panel]);
        let corrections = prims.map_with(Op::Mul, sums, -excess, I32);
        let corrections = prims.slice_axis(corrections, 1, Range::new(0, batches * columns / matrices));
        let corrections = prims.reshape(corrections, &[batches, columns]);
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
