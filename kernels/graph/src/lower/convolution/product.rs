//! Sums of products over windows, in every type, on the f32 and int8 kernels.

use softtensor_operators::{Op, Product, Reducer};
use softtensor_tensor::Element::{F32, I8, I32, I64};

use super::packing::{pack_bias, pack_weights, stays_narrow};
use super::{Factor, Sums};
use crate::Result;
use crate::ir::{Dims, Sweep};
use crate::lower::primitives::{Primitive, Primitives, Value};
use crate::lower::wide::{LoweredTensor, split_bytes};

/// This many products of two bytes less their zero points still sum to 32 bits.
const MAX_EXACT_TERMS: usize = 1 << 15;
/// Knowing the largest bias allows a quicker RESCALE, but is not worth a long search.
pub(super) const MAX_SCANNED_BIAS: usize = 1 << 14;

/// A product of one byte of each int16 operand, which counts `2^shift` times.
struct BytePart {
    patches: Factor,
    weights: Factor,
    shift: i32,
}

impl Sums {
    /// Convolves `[N, spatial axes, C]` by `[batch, columns, window axes, C]`, where a depthwise convolution has a
    /// `C` of one, and a grouped one that of a group. All windows lie inside the input.
    pub(super) fn over_windows(
        self,
        prims: &mut Primitives,
        product: Product,
        axes: &[Sweep],
    ) -> Result<LoweredTensor> {
        if self.result_element == I64 {
            return self.over_windows_in_bytes(prims, product, axes);
        }
        let dims = prims.dims(self.input.value);
        let channels = dims[dims.len() - 1];
        let groups = if product.is_depthwise() { 1 } else { channels / prims[self.weights.value].columns() };
        let is_ragged = !(channels / groups).is_multiple_of(product.granule());
        // Few channels fill words better if a row of the window counts as one run.
        let row = axes[axes.len() - 1];
        let joins_rows =
            is_ragged && groups == 1 && !product.is_depthwise() && row.dilation == 1 && row.taps > 1;
        let run = if joins_rows { dims[dims.len() - 2] * channels } else { channels };

        let dense = prims.dense(self.input.value, run, is_ragged);
        let mut operands = [prims.patches(dense, axes), self.weights.value];
        if joins_rows {
            operands = operands.map(|operand| {
                let mut dims = prims.dims(operand);
                dims.truncate(dims.len() - 2);
                dims.push(row.taps * channels);
                prims.reshape(operand, &dims)
            });
        }
        let bias = self.bias.map(|bias| bias.value);
        let sums =
            multiply(prims, self.input.with(operands[0]), self.weights.with(operands[1]), bias, product);
        if self.input_element == I8 {
            let terms = prims[operands[1]].dims[2..].iter().product();
            bound_sums(prims, sums, bias, terms);
        }
        Ok(prims.narrow(sums, self.result_element).into())
    }

    /// Multiplies int16 byte by byte, and sums the parts in 64 bits.
    fn over_windows_in_bytes(
        self,
        prims: &mut Primitives,
        product: Product,
        axes: &[Sweep],
    ) -> Result<LoweredTensor> {
        let weight_bytes = bytes_of(prims, self.weights);
        let mut pending = Vec::new();
        for (input, input_shift) in bytes_of(prims, self.input) {
            let value = prims.retype(input.value, product.input());
            let dense = prims.dense(value, prims[value].columns(), true);
            let patches = input.with(prims.patches(dense, axes));
            let part =
                |&(weights, shift): &(Factor, i32)| BytePart { patches, weights, shift: input_shift + shift };
            pending.extend(weight_bytes.iter().map(part));
        }

        let mut total = self.bias.map(|bias| bias.each(|word| as_row(prims, word, axes.len() + 2)));
        while let Some(part) = pending.pop() {
            if prims[part.weights.value].dims[2..].iter().product::<usize>() > MAX_EXACT_TERMS {
                pending.extend(part.halves(prims));
                continue;
            }
            let sums = multiply(prims, part.patches, part.weights, None, product);
            let wide = LoweredTensor::shifted(prims, sums, part.shift);
            total = Some(total.map_or(wide, |total| total.plus(prims, wide)));
            prims.check_growth()?;
        }
        Ok(total.expect("there is at least one part"))
    }
}

impl BytePart {
    /// Cuts the longest axis of the window.
    fn halves(&self, prims: &mut Primitives) -> [Self; 2] {
        let window = Dims::from(&prims[self.weights.value].dims[2..]);
        let longest = (0..window.len()).max_by_key(|&axis| window[axis]).expect("a window has channels");
        let [patches, weights] = [self.patches, self.weights].map(|factor| {
            let axis = prims[factor.value].dims.len() - window.len() + longest;
            prims.split(factor.value, axis, window[longest] / 2).map(|half| factor.with(half))
        });
        [0, 1].map(|half| Self { patches: patches[half], weights: weights[half], shift: self.shift })
    }
}

/// The bytes of an operand, each with its shift.
fn bytes_of(prims: &mut Primitives, factor: Factor) -> Vec<(Factor, i32)> {
    if prims[factor.value].element == I8 {
        return vec![(factor, 0)];
    }
    let [low, high] = split_bytes(prims, factor.value);
    vec![(Factor { value: low, zero: -128 }, 0), (Factor { value: high, zero: 0 }, 8)]
}

/// A vector as the last axis of a tensor of this rank.
pub(super) fn as_row(prims: &mut Primitives, vector: Value, rank: usize) -> Value {
    let mut dims = Dims::from_elem(1, rank);
    dims[rank - 1] = prims[vector].elements();
    prims.reshape(vector, &dims)
}

/// Notes how large integer sums of this many products of bytes can be.
pub(super) fn bound_sums(prims: &mut Primitives, sums: Value, bias: Option<Value>, terms: usize) {
    if prims[sums].element.is_float() || prims[sums].columns() > MAX_SCANNED_BIAS {
        return;
    }
    let largest = bias.map_or(Some(0), |bias| prims.lanes(bias)?.map(i32::unsigned_abs).max());
    if let Some(bias) = largest {
        prims.bound(sums, u64::from(bias) + (terms * 255 * 255) as u64);
    }
}

/// What the weights' zero point adds to each sum of a pixel.
fn share_of_zero_point(prims: &mut Primitives, patches: Factor, weights: Factor, product: Product) -> Value {
    let mut shape = prims.dims(weights.value);
    let terms: usize = shape[2..].iter().product();
    let totals = match without_windows(prims, patches.value, terms) {
        // A reduction can join whatever makes the input.
        Some(rows) => {
            let totals = prims.reduce(rows, 1, Reducer::Add);
            prims.map_with(Op::Sub, totals, patches.zero.wrapping_mul(terms as i32), I32)
        }
        None => {
            shape[1] = 1;
            let ones = Factor { value: prims.splat(I8, 1, &shape), zero: 0 };
            multiply(prims, patches, ones, None, product)
        }
    };
    let share = prims.map_with(Op::Mul, totals, -weights.zero, I32);
    prims.packed(share)
}

/// The input of some patches as `[pixels, terms]`, if each patch is just one of its pixels, and each pixel a patch.
fn without_windows(prims: &mut Primitives, patches: Value, terms: usize) -> Option<Value> {
    let Primitive::Patches(axes) = &prims[patches].primitive else { return None };
    let dense = prims[patches].inputs[0];
    let input = prims[dense].inputs[0];
    let is_whole =
        axes.iter().all(|axis| axis.taps == 1) && prims[input].elements() == prims[patches].elements();
    (is_whole && prims[input].columns() == terms)
        .then(|| prims.reshape(input, &[prims[input].elements() / terms, terms]))
}

/// Multiplies `[pixel axes, window axes, run]` by `[batch, columns, window axes, run]`.
fn multiply(
    prims: &mut Primitives,
    patches: Factor,
    weights: Factor,
    bias: Option<Value>,
    mut product: Product,
) -> Value {
    let shape = prims.dims(weights.value);
    let batches = shape[0];
    let columns = shape[1];
    let window_axes = shape.len() - 3;
    let terms: usize = shape[2..].iter().product();
    if product == Product::DepthwiseBytes && (weights.zero != 0 || terms < 3) {
        product = Product::DepthwiseSingles;
    }

    // A depthwise word takes its weights from several taps.
    let run = if product.is_depthwise() { terms } else { shape[shape.len() - 1] };
    let groups = if product.is_depthwise() { 1 } else { prims[patches.value].columns() / run };
    let runs = prims.reshape(weights.value, &[batches * groups, columns / groups, terms / run, run]);
    let mut packed = pack_weights(prims, weights.with(runs), product, stays_narrow(prims, runs, product));
    let packed_bias = pack_bias(prims, bias, packed, patches.zero, product, [batches, columns]);
    if product.fills_half_words() {
        let low_halves = prims.map_with(Op::And, packed, 0xffff, I32);
        packed = prims.packed(low_halves);
    }

    let mut dims = prims.dims(patches.value);
    dims.truncate(dims.len() - window_axes - 1);
    dims.push(columns);
    let lanes = if product.is_float() { F32 } else { I32 };
    let mut operands = vec![patches.value, packed, packed_bias];
    if product.takes_row_bias() && weights.zero != 0 {
        // Weights less their zero point need nine bits, so its share is taken apart.
        operands.push(share_of_zero_point(prims, patches, weights, product));
    }
    prims.push(Primitive::Conv { product, window_axes }, &operands, lanes, &dims)
}
