//! Convolutions of int16 by int8 whose 48-bit sums provably fit 32 bits, as those of trained weights mostly do.

use softtensor_operators::Product;
use softtensor_tensor::Element::{I8, I16, I32};

use super::product::MAX_SCANNED_BIAS;
use super::{Factor, Sums};
use crate::lower::primitives::{Primitive, Primitives};
use crate::lower::wide::LoweredTensor;

/// The magnitude of the least int16.
const LARGEST_INPUT: u64 = 1 << 15;
/// The largest magnitude of a byte less its zero point.
const LARGEST_WEIGHT: u64 = 255;
/// With more terms than this, only weights that are mostly zero could fit.
const MAX_SCANNED_TERMS: usize = 1 << 15;

impl Sums {
    /// The same sums with a 32-bit result, if no input can take one out of that range.
    pub(super) fn in_one_word(self, prims: &Primitives, terms: usize, is_depthwise: bool) -> Option<Self> {
        if self.input_element != I16 || prims[self.weights.value].element != I8 || self.input.zero != 0 {
            return None;
        }
        Product::for_shorts(prims.isa, is_depthwise)?;
        let bias = self.bias?;
        let allowed = (i32::MAX as u64).checked_sub(largest_bias(prims, bias)?)? / LARGEST_INPUT;
        let fits = terms as u64 * LARGEST_WEIGHT <= allowed
            || !is_depthwise && columns_are_within(prims, self.weights, terms, allowed);
        fits.then_some(Self { bias: Some(bias.value.into()), result_element: I32, ..self })
    }
}

/// The largest magnitude of a constant of 48-bit integers.
fn largest_bias(prims: &Primitives, bias: LoweredTensor) -> Option<u64> {
    if prims[bias.value].elements() > MAX_SCANNED_BIAS {
        return None;
    }
    let words = prims.lanes(bias.value)?.zip(prims.lanes(bias.high?)?);
    words.map(|(low, high)| (i64::from(high) << 32 | i64::from(low as u32)).unsigned_abs()).max()
}

/// Whether the weights are a packed constant, and the magnitudes of each column's sum to no more than `allowed`.
pub(super) fn columns_are_within(prims: &Primitives, weights: Factor, terms: usize, allowed: u64) -> bool {
    let Primitive::Stored(view) = &prims[weights.value].primitive else { return false };
    let Some(data) = prims.buffers[view.buffer].data() else { return false };
    let is_within = |start: usize| {
        let column = data.clamped(view.offset as usize + start, terms).to_vec();
        let total: u32 = column.iter().map(|&byte| i32::from(byte as i8).abs_diff(weights.zero)).sum();
        u64::from(total) <= allowed
    };
    terms <= MAX_SCANNED_TERMS
        && view.is_dense_over(view.elements())
        && (0..view.elements()).step_by(terms).all(is_within)
}
