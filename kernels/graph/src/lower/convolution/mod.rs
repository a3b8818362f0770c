//! Convolutions and matrix products: the choice of an algorithm, and the operands that it takes.

mod packing;
mod padding;
mod product;
mod shorts;
mod transposed;
mod winograd;

use softtensor_operators::{Op, Product};
use softtensor_tensor::Element::{self, F32, I8, I16, I32};

pub(super) use self::winograd::choose_winograd;
use super::Lowering;
use super::primitives::{Primitives, Value};
use super::wide::LoweredTensor;
use crate::error::limit;
use crate::ir::{Convolution, Sweep};
use crate::{MAX_DOT_LENGTH, Result};

/// Keeps counts of products within 64 bits. No tensors of TOSA's level 8K reach it.
const MAX_PRODUCTS: usize = 1 << 61;

/// A product of up to this many rows only waits for its weights, so widening them costs nothing.
const MAX_STREAMING_ROWS: usize = 4;

/// An operand with its zero point.
#[derive(Clone, Copy)]
struct Factor {
    value: Value,
    zero: i32,
}

impl Factor {
    fn with(self, value: Value) -> Self {
        Self { value, ..self }
    }
}

/// The operands of an operation whose results are sums of products.
#[derive(Clone, Copy)]
pub(super) struct Sums {
    input: Factor,
    weights: Factor,
    /// One value for each column, or one for all.
    bias: Option<LoweredTensor>,
    /// The operator's own, which `input` may have left for the kernel's.
    input_element: Element,
    result_element: Element,
}

impl Lowering<'_, '_> {
    pub fn sums_of_products(
        &mut self,
        zero_points: [i32; 2],
        is_depthwise: bool,
        lower: impl Fn(&mut Primitives, Sums) -> Result<LoweredTensor>,
    ) -> Result<LoweredTensor> {
        let [input, weights] =
            [0, 1].map(|index| Factor { value: self.inputs[index].value, zero: zero_points[index] });
        let mut weights = weights.with(self.prims.before_widening(weights.value));
        let rows = self.result.elements() / self.result.dims[self.result.rank() - 1];
        if rows <= MAX_STREAMING_ROWS && !is_depthwise {
            weights.value = self.prims.narrowed_exactly(weights.value).unwrap_or(weights.value);
        }
        let bias = self.inputs.get(2).copied();
        let sums =
            Sums { input, weights, bias, input_element: self.element, result_element: self.result.element };
        let prims = &mut *self.prims;
        let batches = if sums.bias.is_none() { self.result.dims[0] } else { 1 };
        let terms = prims[weights.value].elements() / batches / self.result.dims[self.result.rank() - 1];
        limit!(
            terms <= MAX_DOT_LENGTH,
            "each output sums {terms} products, and the limit is {MAX_DOT_LENGTH}"
        );
        let products = self.result.elements() as u128 * terms as u128;
        limit!(
            products <= MAX_PRODUCTS as u128,
            "it sums {products} products in all, and the limit is {MAX_PRODUCTS}"
        );

        if let Some(narrow) = sums.in_one_word(prims, terms, is_depthwise) {
            let value = lower(prims, narrow)?.value;
            return Ok(LoweredTensor::sign_extended(prims, value));
        }
        let result = lower(prims, sums)?;
        if let Some(high) = result.high {
            prims.require_within("the sum fits int48", high, i16::MIN.into(), i16::MAX.into());
        } else if self.element == I8 && prims.inspection.requirements && prims[result.value].bits >= 32 {
            let floats = sums.as_floats(prims);
            let estimate = lower(prims, floats)?.value;
            prims.require_near("the sum fits int32", result.value, |_| estimate);
        }
        Ok(result)
    }
}

impl Sums {
    /// The same int8 operands as floats, whose sums do not wrap.
    fn as_floats(self, prims: &mut Primitives) -> Self {
        let mut convert = |Factor { value, zero }| {
            let centred = prims.map_with(Op::Sub, value, zero, I32);
            Factor { value: prims.map(Op::ToFloat, &[centred], F32), zero: 0 }
        };
        Self {
            input: convert(self.input),
            weights: convert(self.weights),
            bias: self.bias.map(|bias| convert(Factor { value: bias.value, zero: 0 }).value.into()),
            input_element: F32,
            result_element: F32,
        }
    }

    /// The kernel's product for these operands, after giving the input the type that it takes. int16 stays, and is
    /// split into bytes if its sums need 48 bits.
    fn choose_product(&mut self, prims: &mut Primitives, is_depthwise: bool) -> Product {
        let element = prims[self.input.value].element;
        let product = Product::new(prims.isa, element.is_float(), is_depthwise).in_largest_steps(prims.isa);
        if element == I16 {
            return Product::for_shorts(prims.isa, is_depthwise)
                .filter(|_| self.result_element == I32)
                .unwrap_or(product);
        }
        self.input.value = prims.retype(self.input.value, product.input());
        product
    }

    pub fn convolve(mut self, prims: &mut Primitives, convolution: &Convolution) -> Result<LoweredTensor> {
        if let Some((product, tiling)) = self.winograd_tiling(prims, convolution) {
            let sums = self.winograd(prims, product, tiling);
            return Ok(prims.narrow(sums, self.result_element).into());
        }
        // Exporters call a convolution of one channel depthwise. All its columns share that channel, as in any other.
        let shares_channel = prims[self.input.value].columns() == 1 && self.input_element != I16;
        let product = self.choose_product(prims, convolution.is_depthwise && !shares_channel);
        if convolution.is_depthwise {
            let [height, width, channels, multiplier] =
                [0, 1, 2, 3].map(|axis| prims[self.weights.value].dims[axis]);
            if !shares_channel {
                // Each column gets a copy of its channel.
                self.input.value = prims.repeat(self.input.value, &[1, 1, 1, multiplier], true);
            }
            let columns = prims.reshape(self.weights.value, &[height, width, channels * multiplier, 1]);
            self.weights.value = prims.permute(columns, &[2, 0, 1, 3]);
        }
        self.weights.value = prims.unsqueeze(self.weights.value, 0);
        self.over_padded_windows(prims, product, &convolution.axes)
    }

    /// A convolution along the rows, with one tap and weights for each batch.
    pub fn matmul(mut self, prims: &mut Primitives) -> Result<LoweredTensor> {
        let product = self.choose_product(prims, false);
        let columns = prims.permute(self.weights.value, &[0, 2, 1]);
        self.weights.value = prims.unsqueeze(columns, 2);
        let rows =
            Sweep { start: 0, taps: 1, dilation: 1, stride: 1, outputs: prims[self.input.value].dims[1] };
        self.over_windows(prims, product, &[rows])
    }
}
