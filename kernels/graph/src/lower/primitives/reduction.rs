//! Building nodes that reduce or resample.

use softtensor_operators::{
    MAX_FLAT_COLUMNS, MAX_REDUCED_COLUMNS, Op, Pooling, Reducer, STACKED_COLUMNS, WindowReduction,
};
use softtensor_tensor::Element::{F32, I32};

use super::arithmetic::lane_type;
use super::{Primitive, Primitives, Value};
use crate::ir::{Sampling, Window};

/// The longest row that one program reduces. A partial product that underflows in a stack would leave no trace.
fn longest_row(reducer: Reducer) -> usize {
    if reducer == Reducer::FloatProduct { MAX_FLAT_COLUMNS } else { MAX_REDUCED_COLUMNS }
}

impl Primitives<'_> {
    /// An NHWC value in a form that pooling and resizing read.
    pub fn image(&mut self, value: Value) -> Value {
        let value = if Pooling::ELEMENTS.contains(&self[value].element) { value } else { self.widen(value) };
        self.dense_channels(value)
    }

    /// The result has 32-bit elements, as with every method here.
    pub fn pool(&mut self, value: Value, reducer: Reducer, windows: [Window; 2]) -> Value {
        self.reduce_windows(value, WindowReduction { reducer, windows, averages: false })
    }

    pub fn reduce_windows(&mut self, value: Value, reduction: WindowReduction) -> Value {
        let image = self.image(value);
        let [down, across] = reduction.windows;
        let dims = [self[value].dims[0], down.outputs, across.outputs, self[value].dims[3]];
        self.push(Primitive::Pool(reduction), &[image], lane_type(self[value].element), &dims)
    }

    pub fn resize(&mut self, value: Value, samplings: [Sampling; 2], is_bilinear: bool) -> Value {
        let image = self.image(value);
        let dims = [self[value].dims[0], samplings[0].outputs, samplings[1].outputs, self[value].dims[3]];
        self.push(
            Primitive::Resize { samplings, is_bilinear },
            &[image],
            lane_type(self[value].element),
            &dims,
        )
    }

    /// Reduces an axis to length one.
    pub fn reduce(&mut self, value: Value, axis: usize, reducer: Reducer) -> Value {
        let mut dims = self.dims(value);
        let len = std::mem::replace(&mut dims[axis], 1);
        let outer = dims[..axis].iter().product();
        let inner = dims[axis..].iter().product();
        // Neither case that calls itself can do so twice in a row, since transpositions merge.
        let reduced = match self[value].primitive.clone() {
            _ if len == 1 => self.widen(value),
            Primitive::Permute(order) if inner > 1 => {
                let reduced = self.reduce(self[value].inputs[0], order[axis], reducer);
                self.permute(reduced, &order)
            }
            // Bytes are a quarter of the traffic, and a whole factor can as well follow the sum.
            Primitive::Map(Op::RescaleByte(scale))
                if reducer == Reducer::Add && scale.as_linear().is_some() =>
            {
                let (zero, factor) = scale.as_linear().unwrap_or_default();
                let sum = self.reduce(self[value].inputs[0], axis, reducer);
                let centred = self.map_with(Op::Sub, sum, zero.wrapping_mul(len as i32), I32);
                self.map_with(Op::Mul, centred, factor, I32)
            }
            _ if inner == 1 => {
                let rows = self.reshape(value, &[outer, len]);
                self.reduce_rows(rows, reducer)
            }
            _ => {
                let image = self.reshape(value, &[outer, len, 1, inner]);
                let window = |size| Window { size, stride: 1, padding: 0, outputs: 1 };
                self.pool(image, reducer, [window(len), window(1)])
            }
        };
        self.reshape(reduced, &dims)
    }

    fn reduce_rows(&mut self, rows: Value, reducer: Reducer) -> Value {
        let dims = [self[rows].dims[0], 1];
        if self[rows].columns() <= longest_row(reducer) || !reducer.may_overflow() {
            return self.reduce_rows_in_stages(rows, reducer);
        }
        // A partial product that underflows between two stages leaves no trace, so long ones are all folded in f64.
        let totals = if reducer == Reducer::FloatProduct {
            self.splat(F32, f32::NAN.to_bits() as i32, &dims)
        } else {
            self.reduce_rows_in_stages(rows, reducer)
        };
        self.push(Primitive::Refold(reducer), &[rows, totals], F32, &dims)
    }

    fn reduce_rows_in_stages(&mut self, value: Value, reducer: Reducer) -> Value {
        let rows = self[value].dims[0];
        let len = self[value].dims[1];
        let element = lane_type(self[value].element);
        if len == 1 {
            return self.widen(value);
        }
        if len <= longest_row(reducer) {
            return self.push(Primitive::ReduceRows(reducer), &[value], element, &[rows, 1]);
        }
        if !len.is_multiple_of(STACKED_COLUMNS) {
            let parts = self.split(value, 1, len - len % STACKED_COLUMNS);
            let totals = parts.map(|part| self.reduce_rows_in_stages(part, reducer));
            return self.map(Op::Combine(reducer), &totals, element);
        }
        let stacked = self.reshape(value, &[rows, len / STACKED_COLUMNS, STACKED_COLUMNS]);
        let folded = self.reduce(stacked, 1, reducer);
        let total = self.reduce(folded, 2, reducer);
        self.reshape(total, &[rows, 1])
    }
}
