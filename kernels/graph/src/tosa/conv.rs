//! The convolutions and MATMUL: their checks, and the choice of an algorithm.

use softtensor_operators::{Dims, Op, Product, Squares};
use softtensor_spirv::spv::Tosa0010001Op::{CONV2D, CONV3D, DEPTHWISE_CONV2D, MATMUL, TRANSPOSE_CONV2D};
use softtensor_tensor::Element::{self, F32, I8, I16, I32};

use super::call::{Call, output_count};
use super::padding::surround;
use super::product::{Convolution, Factor};
use super::{Tensor, TensorType, winograd};
use crate::error::{ensure, limit};
use crate::ir::{Taps, Value};
use crate::{MAX_DOT_LENGTH, Result};

impl Call<'_, '_> {
    pub fn sums_of_products(&mut self) -> Result<Tensor> {
        match self.kind {
            MATMUL => {}
            TRANSPOSE_CONV2D => self.check_accumulator(2)?,
            _ => self.check_accumulator(3)?,
        }
        let sums = self.sums()?;
        if let Some(high) = sums.high {
            self.ir.require_within("the sum fits int48", high, i16::MIN.into(), i16::MAX.into());
        } else if self.element == I8 && self.ir.inspection.requirements && self.ir[sums.value].bits >= 32 {
            let estimate = self.sums_in_floats()?;
            self.ir.require_near("the sum fits int32", sums.value, |_| estimate);
        }
        Ok(sums)
    }

    fn sums(&mut self) -> Result<Tensor> {
        match self.kind {
            MATMUL => self.matmul(),
            TRANSPOSE_CONV2D => self.transpose_conv(),
            _ => self.conv(),
        }
    }

    /// The same int8 operator on floats, whose sums do not wrap.
    fn sums_in_floats(&mut self) -> Result<Value> {
        let (count, mut inputs) = (self.inputs.len() - 2, Vec::new());
        for index in 0..count {
            let zero = if index < 2 { self.zero_point(count + index, "a zero point", I8)? } else { 0 };
            let centred = self.ir.map_with(Op::Sub, self.inputs[index].value, zero, I32);
            inputs.push(Tensor::from(self.ir.map(Op::ToFloat, &[centred], F32)));
        }
        inputs.extend([Tensor::from(self.ir.splat(F32, 0, &[1])); 2]);
        let result = &TensorType { element: F32, dims: self.result.dims.clone() };
        Ok(Call { ir: &mut *self.ir, inputs, element: F32, result, ..*self }.sums()?.value)
    }

    pub fn product(&self) -> Product {
        Product::new(self.ir.isa, self.element.is_float(), self.kind == DEPTHWISE_CONV2D)
    }

    /// The input and the weights, whose zero points are the last two operands.
    fn factors(&mut self, weight_type: Element, terms: usize) -> Result<[Factor; 2]> {
        let weights = self.typed(1, "the second operand", weight_type)?.value;
        let last = self.inputs.len() - 1;
        let outputs: usize = self.result.dims.iter().product();
        limit!(
            outputs.checked_mul(terms).is_some_and(|work| work < 1 << 56),
            "it sums over 2^56 products in all"
        );
        let input_zero = self.zero_point(last - 1, "the input's zero point", self.element)?;
        let weight_zero = self.zero_point(last, "the second zero point", weight_type)?;
        limit!(
            terms <= MAX_DOT_LENGTH,
            "each output sums {terms} products, and the limit is {MAX_DOT_LENGTH}"
        );
        self.ir.expand(terms * size_of::<isize>())?;
        Ok([Factor { value: self.first(), zero: input_zero }, Factor { value: weights, zero: weight_zero }])
    }

    pub fn conv_operands(&mut self, columns: usize) -> Result<(Factor, Factor, Tensor)> {
        let (bias, [count]) = (self.typed(2, "bias", self.result.element)?, self.shape(2, "bias")?);
        ensure!(count == columns || count == 1, "the bias has {count} values for {columns} channels");
        let terms = self.ir[self.inputs[1].value].elements() / columns;
        let [input, weights] = self.factors(if self.element == I16 { I8 } else { self.element }, terms)?;
        Ok((input, weights, bias))
    }

    fn conv(&mut self) -> Result<Tensor> {
        let (spatial, is_depthwise) =
            (if self.kind == CONV3D { 3 } else { 2 }, self.kind == DEPTHWISE_CONV2D);
        let (dims, filter) = (self.ir.dims(self.first()), self.ir.dims(self.inputs[1].value));
        ensure!(
            [dims.len(), filter.len()] == [spatial + 2; 2],
            "the input and weights must have rank {}",
            spatial + 2
        );
        let (kernel, channels, columns) = match is_depthwise {
            true => (&filter[..2], filter[2], filter[2] * filter[3]),
            false => (&filter[1..=spatial], filter[spatial + 1], filter[0]),
        };
        ensure!(channels == dims[spatial + 1], "the weights are for {channels} channels");
        let pad = self.window(0, "pad", 2 * spatial, 0)?;
        let (stride, dilation) =
            (self.window(1, "stride", spatial, 1)?, self.window(2, "dilation", spatial, 1)?);
        let mut axes = Vec::new();
        for (axis, &count) in kernel.iter().enumerate() {
            let reach = (dims[axis + 1] - 1 + pad[2 * axis] + pad[2 * axis + 1]) as i64
                - ((count - 1) * dilation[axis]) as i64;
            let outputs = output_count(reach, stride[axis] as i64, axis + 1)?;
            axes.push(Taps { count, dilation: dilation[axis], stride: stride[axis], outputs });
        }
        let pixels = axes.iter().map(|axis| axis.outputs);
        self.expect_shape(&[dims[0]].into_iter().chain(pixels).chain([columns]).collect::<Dims>())?;
        let (mut input, mut weights, bias) = self.conv_operands(columns)?;
        let (product, squares) = (self.product(), self.squares(&axes, &pad, input)?);
        let ir = &mut *self.ir;
        if let Some(squares) = squares {
            let sums = winograd::convolve(ir, input.value, weights, bias.value, squares, product);
            return Ok(Tensor::from(ir.narrow(sums, self.result.element)));
        }
        input = input.for_product(ir, product);
        if is_depthwise {
            input.value = ir.repeat(input.value, &[1, 1, 1, filter[3]], true);
            weights.value = ir.reshape(weights.value, &[kernel[0], kernel[1], columns, 1]);
            weights.value = ir.permute(weights.value, &[2, 0, 1, 3]);
        }
        weights.value = ir.unsqueeze(weights.value, 0);
        input.value = surround(ir, input, &mut axes, pad.as_chunks().0)?;
        Ok(Convolution { input, weights, bias: Some(bias), axes: &axes, product }
            .lower(ir, self.result.element))
    }

    /// The squares of Winograd's algorithm, where it is quicker and allowed. It is exact for integers.
    fn squares(&self, axes: &[Taps], pad: &[usize], input: Factor) -> Result<Option<Squares>> {
        let (node, is_float) = (&self.ir[input.value], self.element.is_float());
        let fits = self.kind == CONV2D
            && axes.iter().all(|axis| (axis.count, axis.stride) == (3, 1))
            && (is_float || self.element == I8 && self.product() == Product::Shorts);
        if !fits || is_float && self.flag(4, "local_bound")? {
            return Ok(None);
        }
        let (outputs, dilation) = ([axes[0].outputs, axes[1].outputs], [axes[0].dilation, axes[1].dilation]);
        let squares = Squares { outputs, dilation, padding: [pad[0], pad[2]], zero: input.zero };
        Ok(squares.are_worthwhile(node.dims[0], node.dims[3]).then_some(squares))
    }

    fn matmul(&mut self) -> Result<Tensor> {
        let ([batches, rows, terms], right) = (self.shape(0, "A")?, self.shape::<3>(1, "B")?);
        ensure!(right[..2] == [batches, terms], "B must start with the dimensions {:?}", [batches, terms]);
        self.expect_shape(&[batches, rows, right[2]])?;
        let [input, mut weights] = self.factors(self.element, terms)?;
        let product = self.product();
        let input = input.for_product(self.ir, product);
        weights.value = self.ir.permute(weights.value, &[0, 2, 1]);
        weights.value = self.ir.unsqueeze(weights.value, 2);
        let axes = &[Taps { count: 1, dilation: 1, stride: 1, outputs: rows }];
        Ok(Convolution { input, weights, bias: None, axes, product }.lower(self.ir, self.result.element))
    }
}
