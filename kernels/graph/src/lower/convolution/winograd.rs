//! The weights and operands of a 3x3 convolution in Winograd's form.

use softtensor_operators::{Op, Product, Reducer, WinogradTiling};
use softtensor_tensor::Element::{F32, I32};

use super::Sums;
use super::packing::{bias_row, pack_weights};
use super::product::bound_sums;
use crate::ir::Range;
use crate::lower::primitives::{Primitive, Primitives, Value};

impl Sums {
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
            points = transform(prims, points, axis);
        }
        shape[0] = 16;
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
