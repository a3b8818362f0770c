//! The weights and operands of a 3x3 convolution in Winograd's form.

use softtensor_operators::{Op, Product, Reducer, WinogradTiling};
use softtensor_tensor::Element::{self, F32, I8, I16, I32};
use softtensor_tensor::Isa;

use super::Sums;
use super::packing::{bias_row, pack_weights};
use super::product::bound_sums;
use super::shorts::columns_are_within;
use crate::ir::{Convolution, Range};
use crate::lower::primitives::{Primitive, Primitives, Value};

/// The product and the tiling of Winograd's algorithm for an NHWC image, where that is quicker and allowed. It is exact
/// for integers.
pub(in crate::lower) fn choose_winograd(
    isa: Isa,
    convolution: &Convolution,
    element: Element,
    dims: &[usize],
    weights_suit_large_squares: impl FnOnce() -> bool,
) -> Option<(Product, WinogradTiling)> {
    let &[down, across] = &convolution.axes[..] else { return None };
    if convolution.is_depthwise || [down, across].iter().any(|axis| axis.taps != 3 || axis.stride != 1) {
        return None;
    }
    let small = WinogradTiling {
        side: 2,
        outputs: [down.outputs, across.outputs],
        dilation: [down.dilation, across.dilation],
        padding: [-down.start as usize, -across.start as usize],
        zero: if element.is_float() { 0 } else { convolution.zero_points[0] },
    };
    let large = WinogradTiling { side: 4, ..small };
    let is_worthwhile = |tiling: WinogradTiling| tiling.is_worthwhile(dims[0], dims[3]);
    let has_quick_shorts = Product::for_shorts(isa, false).is_some();
    if element == I8 && has_quick_shorts && is_worthwhile(large) && weights_suit_large_squares() {
        return Some((Product::Shorts, large));
    }
    let product = Product::new(isa, element.is_float(), false);
    let suits_product = match product {
        Product::Float => convolution.allows_fast_algorithm,
        Product::Shorts => element == I8,
        _ => false,
    };
    (suits_product && is_worthwhile(small)).then_some((product, small))
}

impl Sums {
    pub(super) fn winograd_tiling(
        &self,
        prims: &Primitives,
        convolution: &Convolution,
    ) -> Option<(Product, WinogradTiling)> {
        let image = &prims[self.input.value];
        // It has no form for groups.
        if prims[self.weights.value].columns() != image.columns() {
            return None;
        }
        choose_winograd(prims.isa, convolution, image.element, &image.dims, || {
            self.suits_large_squares(prims)
        })
    }

    /// Whether the transformed weights fit int16, and no input can make a sum too large.
    fn suits_large_squares(&self, prims: &Primitives) -> bool {
        let largest_input = self.input.zero.abs_diff(-128).max(self.input.zero.abs_diff(127));
        let terms = 9 * prims[self.input.value].columns();
        let allowed = u64::from(WinogradTiling::MAX_LARGE_SUM / largest_input);
        self.weights.zero == 0 && columns_are_within(prims, self.weights, terms, allowed)
    }

    /// Convolves an NHWC image by `[columns, 3, 3, C]` weights, into 32-bit sums.
    pub(super) fn winograd(self, prims: &mut Primitives, product: Product, tiling: WinogradTiling) -> Value {
        let columns = prims[self.weights.value].dims[0];
        let channels = prims[self.weights.value].dims[3];
        let taps = prims.reshape(self.weights.value, &[columns, 9, 1, channels]);
        let taps = prims.permute(taps, &[1, 0, 2, 3]);
        let plain = pack_weights(prims, self.weights.with(taps), product, false);

        let mut shape = prims.dims(plain);
        let mut points = prims.reshape(plain, &[3, 3, shape[1..].iter().product()]);
        for axis in 0..2 {
            points = if tiling.side == 2 {
                transform(prims, points, axis)
            } else {
                transform_large(prims, points, axis)
            };
        }
        shape[0] = tiling.points();
        points = prims.reshape(points, &shape);

        let bias = self.bias.map(|bias| bias.value);
        let row = bias_row(prims, bias, product);
        let row = prims.broadcast(row, &[1, columns]);
        let mut operands =
            vec![prims.image(self.input.value), prims.packed(points), prims.dense(row, columns, true)];
        operands.extend(product.is_float().then_some(plain));
        let lanes = if product.is_float() { F32 } else { I32 };
        let dims = [prims[self.input.value].dims[0], tiling.outputs[0], tiling.outputs[1], columns];
        let sums = prims.push(Primitive::Winograd(product, tiling), &operands, lanes, &dims);
        bound_sums(prims, sums, bias, 9 * channels);
        sums
    }
}

/// From three taps to four points along an axis. Integers come out doubled, so that they stay whole.
fn transform(prims: &mut Primitives, taps: Value, axis: usize) -> Value {
    let element = prims[taps].element;
    let [mut first, middle, mut last] = [0, 1, 2].map(|tap| prims.slice_axis(taps, axis, Range::new(tap, 1)));
    let [add, subtract] = match element {
        F32 => [Op::Combine(Reducer::FloatAdd), Op::FloatSub],
        _ => [Op::Combine(Reducer::Add), Op::Sub],
    };
    let ends = prims.map(add.clone(), &[first, last], element);
    let mut inner = [add, subtract].map(|op| prims.map(op, &[ends, middle], element));
    if element == F32 {
        let half = 0.5f32.to_bits() as i32;
        inner = inner.map(|sum| prims.map_with(Op::Combine(Reducer::FloatMul), sum, half, F32));
    } else {
        [first, last] = [first, last].map(|tap| prims.map_with(Op::ShiftLeft, tap, 1, element));
    }
    prims.concat(&[first, inner[0], inner[1], last], axis)
}

/// From three taps to six points along an axis. They are 24 times their true values, and the last six times, so that
/// they are whole. A byte grows by a factor of at most 144 along both axes, and so fits int16.
fn transform_large(prims: &mut Primitives, taps: Value, axis: usize) -> Value {
    const POINTS: [[i32; 3]; 6] = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 6]];
    let taps = [0, 1, 2].map(|tap| prims.slice_axis(taps, axis, Range::new(tap, 1)));
    let points = POINTS.map(|factors| {
        let terms = taps.into_iter().zip(factors).filter(|&(_, factor)| factor != 0);
        let terms: Vec<_> = terms.map(|(tap, factor)| prims.map_with(Op::Mul, tap, factor, I16)).collect();
        let add = |sum, &term| prims.map(Op::Combine(Reducer::Add), &[sum, term], I16);
        terms[1..].iter().fold(terms[0], add)
    });
    prims.concat(&points, axis)
}
