//! The weights and operands of a 3x3 convolution in Winograd's form.

use softtensor_operators::{Op, Product, Range, Reducer, Squares};
use softtensor_tensor::Element::{F32, I32};

use super::product::{Factor, bias_row, bound_sums, pack};
use crate::ir::{Ir, Kind, Value};

/// Convolves an NHWC image by `[columns, 3, 3, C]` weights, into 32-bit sums.
pub(super) fn convolve(
    ir: &mut Ir,
    input: Value,
    weights: Factor,
    bias: Value,
    squares: Squares,
    product: Product,
) -> Value {
    let (columns, channels) = (ir[weights.value].dims[0], ir[weights.value].dims[3]);
    let taps = ir.reshape(weights.value, &[columns, 9, 1, channels]);
    let taps = ir.permute(taps, &[1, 0, 2, 3]);
    let mut points = pack(ir, Factor { value: taps, ..weights }, product);
    let mut shape = ir.dims(points);
    points = ir.reshape(points, &[3, 3, shape[1..].iter().product()]);
    for axis in 0..2 {
        points = transform(ir, points, axis);
    }
    shape[0] = 16;
    points = ir.reshape(points, &shape);
    points = ir.dense(points, shape.iter().product(), false);

    let lanes = if product.is_float() { F32 } else { I32 };
    let mut start = bias_row(ir, Some(bias), lanes);
    start = ir.broadcast(start, &[1, columns]);
    let operands = [ir.image(input), points, ir.dense(start, columns, true)];
    let dims = [ir[input].dims[0], squares.outputs[0], squares.outputs[1], columns];
    let sums = ir.push(Kind::Winograd(product, squares), &operands, lanes, &dims);
    bound_sums(ir, sums, Some(bias), 9 * channels);
    sums
}

/// From three taps to four points along an axis. Integers come out doubled, so that they stay whole.
fn transform(ir: &mut Ir, taps: Value, axis: usize) -> Value {
    let element = ir[taps].element;
    let [mut first, middle, mut last] = [0, 1, 2].map(|tap| ir.slice_axis(taps, axis, Range::new(tap, 1)));
    let [add, subtract] = match element {
        F32 => [Op::Combine(Reducer::FloatAdd), Op::FloatSub],
        _ => [Op::Combine(Reducer::Add), Op::Sub],
    };
    let ends = ir.map(add.clone(), &[first, last], element);
    let mut inner = [add, subtract].map(|op| ir.map(op, &[ends, middle], element));
    if element == F32 {
        let half = 0.5f32.to_bits() as i32;
        inner = inner.map(|sum| ir.map_with(Op::Combine(Reducer::FloatMul), sum, half, F32));
    } else {
        [first, last] = [first, last].map(|tap| ir.map_with(Op::ShiftLeft, tap, 1, element));
    }
    ir.concat(&[first, inner[0], inner[1], last], axis)
}
