//! The convolutions and MATMUL: their checks, padding and phases.

use softtensor_operators::{Dims, Op, Product, Range, Squares};
use softtensor_spirv::spv::Tosa0010001Op::{CONV2D, CONV3D, DEPTHWISE_CONV2D, MATMUL, TRANSPOSE_CONV2D};
use softtensor_tensor::Element::{self, F32, I8, I16, I32};

use super::call::{Call, output_count};
use super::product::{Convolution, Factor, as_row};
use super::{Tensor, TensorType, winograd};
use crate::error::{ensure, limit};
use crate::ir::{Ir, Taps, Value, whole};
use crate::{MAX_DOT_LENGTH, MAX_TENSOR_BYTES, MAX_WINDOW, Result};

/// Padding up to this many elements is cheap whatever it surrounds.
const SMALL_INPUT: usize = 1 << 16;
/// The most pieces that one convolution is cut into.
const MAX_PIECES: usize = 1 << 16;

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

    fn product(&self) -> Product {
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

    fn conv_operands(&mut self, columns: usize) -> Result<(Factor, Factor, Tensor)> {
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

    /// One ordinary convolution for each phase: each remainder of the output position by the stride.
    fn transpose_conv(&mut self) -> Result<Tensor> {
        let (dims, filter) = (self.shape::<4>(0, "the input")?, self.shape::<4>(1, "the weights")?);
        ensure!(filter[3] == dims[3], "the weights are for {} channels", filter[3]);
        let (pad, stride) = (self.attribute(0, "out_pad", 4)?, self.window(1, "stride", 2, 1)?);
        ensure!(
            (0..4).all(|side| i64::from(pad[side]) > -(filter[1 + side / 2] as i64)),
            "out_pad {pad:?} crops a whole kernel"
        );
        limit!(
            pad.iter().all(|&side| side <= MAX_WINDOW as i32),
            "out_pad is {pad:?}, and the limit is {MAX_WINDOW}"
        );
        let side = |axis: usize| {
            let uncropped = (dims[axis + 1] - 1) * stride[axis] + filter[axis + 1];
            uncropped.saturating_add_signed(pad[2 * axis] as isize + pad[2 * axis + 1] as isize)
        };
        let result = [dims[0], side(0), side(1), filter[0]];
        self.expect_shape(&result)?;
        let (mut input, weights, bias) = self.conv_operands(filter[0])?;
        let [rows, columns] = [0, 1]
            .map(|axis| Phase::all(result[axis + 1], filter[axis + 1], stride[axis], pad[2 * axis].into()));
        let live = |phases: &[Phase]| phases.iter().filter(|phase| phase.taps.len > 0).count();
        let pieces = live(&rows) * live(&columns) + rows.len() + columns.len();
        limit!(
            pieces <= MAX_PIECES,
            "the stride cuts it into {pieces} pieces, and the limit is {MAX_PIECES}"
        );

        let (product, ir) = (self.product(), &mut *self.ir);
        input = input.for_product(ir, product);
        let margins = [(&rows, dims[1]), (&columns, dims[2])].map(|(phases, len)| {
            let used = phases.iter().filter(|phase| phase.taps.len > 0);
            used.fold([0; 2], |[before, after], phase| {
                [before.max(-phase.first), after.max(phase.first + phase.inputs() as i64 - len as i64)]
            })
            .map(|margin| margin as usize)
        });
        input.value = pad_within_limit(ir, input, &margins)?;
        let mut pieces = Vec::new();
        for (axis, phases) in [&rows, &columns].into_iter().enumerate() {
            for phase in phases.iter().filter(|phase| phase.taps.len == 0) {
                let mut ranges = [Range::new(0, result[1]), Range::new(0, result[2])];
                ranges[axis] = phase.outputs;
                let fill = bias.each(|word| {
                    let row = as_row(ir, word, 4);
                    ir.broadcast(row, &[result[0], ranges[0].len, ranges[1].len, result[3]])
                });
                pieces.push((fill, ranges));
            }
        }
        let [rows, columns] = [rows, columns]
            .map(|phases| Vec::from_iter(phases.into_iter().filter(|phase| phase.taps.len > 0)));
        for phases in rows.iter().flat_map(|row| columns.iter().map(move |column| [row, column])) {
            let (mut window, mut taps) = (whole(&ir[input.value].dims), whole(&filter));
            for (axis, phase) in phases.iter().enumerate() {
                window[axis + 1] =
                    Range::new((phase.first + margins[axis][0] as i64) as usize, phase.inputs());
                taps[axis + 1] = phase.taps;
            }
            let taps = ir.slice(weights.value, taps);
            let convolution = Convolution {
                input: Factor { value: ir.slice(input.value, window), ..input },
                weights: Factor { value: ir.unsqueeze(taps, 0), ..weights },
                bias: Some(bias),
                axes: &phases.map(|phase| Taps {
                    count: phase.taps.len,
                    dilation: 1,
                    stride: 1,
                    outputs: phase.outputs.len,
                }),
                product,
            };
            pieces.push((convolution.lower(ir, self.result.element), phases.map(|phase| phase.outputs)));
        }
        Ok(Tensor::from_phases(ir, &pieces, &result))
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

/// The outputs along one axis of a transposed convolution that use the same taps.
struct Phase {
    outputs: Range,
    /// In the order of the inputs that they multiply.
    taps: Range,
    /// The input that the first output multiplies by the first tap.
    first: i64,
}

impl Phase {
    fn all(outputs: usize, kernel: usize, stride: usize, padding: i64) -> Vec<Self> {
        let phase = |start: usize| {
            let position = start as i64 - padding;
            let (input, tap) =
                (position.div_euclid(stride as i64), position.rem_euclid(stride as i64) as usize);
            let count = kernel.saturating_sub(tap).div_ceil(stride);
            Self {
                outputs: Range { start, step: stride as isize, len: (outputs - start).div_ceil(stride) },
                taps: Range {
                    start: tap + count.saturating_sub(1) * stride,
                    step: -(stride as isize),
                    len: count,
                },
                first: input + 1 - count as i64,
            }
        };
        (0..stride.min(outputs)).map(phase).collect()
    }

    fn inputs(&self) -> usize {
        self.outputs.len + self.taps.len - 1
    }
}

/// Pads the spatial axes with the zero point.
fn pad_within_limit(ir: &mut Ir, input: Factor, margins: &[[usize; 2]]) -> Result<Value> {
    let amounts = [&[[0, 0]], margins, &[[0, 0]]].concat();
    let padded = ir[input.value].dims.iter().zip(&amounts).map(|(dim, [before, after])| before + dim + after);
    let bytes = padded.fold(ir[input.value].element.size(), usize::saturating_mul);
    limit!(bytes <= MAX_TENSOR_BYTES, "the padded input has over {MAX_TENSOR_BYTES} bytes");
    Ok(ir.pad_with(input.value, &amounts, input.zero))
}

/// Pads an input for its windows. Along an axis where they skip most of a large padding, it lays the
/// windows side by side instead, and changes `axes` to match.
fn surround(ir: &mut Ir, mut input: Factor, axes: &mut [Taps], pad: &[[usize; 2]]) -> Result<Value> {
    let mut margins = pad.to_vec();
    let dims = ir.dims(input.value);
    let padded = |axis: usize| pad[axis][0] + dims[axis + 1] + pad[axis][1];
    let is_large =
        (0..axes.len()).map(padded).fold(dims[0] * dims[dims.len() - 1], usize::saturating_mul) > SMALL_INPUT;
    for (axis, taps) in axes.iter_mut().enumerate() {
        let (len, unfolded) = (dims[axis + 1], taps.outputs.saturating_mul(taps.count));
        if !is_large || taps.count > MAX_PIECES || padded(axis) / 4 <= len.max(unfolded) {
            continue;
        }
        let before = std::mem::take(&mut margins[axis])[0];
        let mut shape = ir.dims(input.value);
        let mut columns = Vec::new();
        for start in (0..taps.count).map(|tap| tap * taps.dilation) {
            // The outputs for which this tap falls inside the input.
            let [first, end] = [before, before + len]
                .map(|edge| edge.saturating_sub(start).div_ceil(taps.stride).min(taps.outputs));
            let column = if first < end {
                let inside = Range {
                    start: start + first * taps.stride - before,
                    step: taps.stride as isize,
                    len: end - first,
                };
                let mut margins = vec![[0, 0]; pad.len()];
                margins[axis] = [first, taps.outputs - end];
                let value = ir.slice_axis(input.value, axis + 1, inside);
                pad_within_limit(ir, Factor { value, ..input }, &margins)?
            } else {
                shape[axis + 1] = taps.outputs;
                ir.splat(ir[input.value].element, input.zero, &shape)
            };
            columns.push(ir.unsqueeze(column, axis + 2));
        }
        shape[axis + 1] = unfolded;
        let bytes = shape.iter().copied().fold(ir[input.value].element.size(), usize::saturating_mul);
        limit!(bytes <= MAX_TENSOR_BYTES, "the windows cover over {MAX_TENSOR_BYTES} bytes");
        let stacked = ir.concat(&columns, axis + 2);
        input.value = ir.reshape(stacked, &shape);
        *taps = Taps { dilation: 1, stride: taps.count, ..*taps };
    }
    pad_within_limit(ir, input, &margins)
}
