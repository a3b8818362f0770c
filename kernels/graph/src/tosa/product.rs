//! Sums of products over windows, in every type, on the f32 and int8 kernels.

use softtensor_operators::{Dims, Op, Packing, Product, Range, Reducer};
use softtensor_tensor::Element::{self, F32, I8, I16, I32, I64};

use super::Tensor;
use super::tensor::split_bytes;
use crate::ir::{Ir, Kind, Taps, Value};

/// This many products of two bytes less their zero points still sum to 32 bits.
const MAX_EXACT_TERMS: usize = 1 << 15;

/// Knowing the largest bias allows a quicker RESCALE, but is not worth a long search.
const MAX_SCANNED_BIAS: usize = 1 << 14;

/// An operand with its zero point.
#[derive(Clone, Copy)]
pub(super) struct Factor {
    pub value: Value,
    pub zero: i32,
}

impl Factor {
    /// An input in the type that the product takes. int16 stays, to be split into bytes.
    pub fn for_product(self, ir: &mut Ir, product: Product) -> Self {
        if ir[self.value].element == I16 {
            self
        } else {
            Self { value: ir.retype(self.value, product.input()), ..self }
        }
    }
}

/// A convolution without padding.
#[derive(Clone, Copy)]
pub(super) struct Convolution<'a> {
    /// `[N, spatial axes, C]`, as the product takes it unless it is int16.
    pub input: Factor,
    /// `[batch, columns, window axes, C]`, where a depthwise convolution has a `C` of one.
    pub weights: Factor,
    /// One value for each column, or one for all.
    pub bias: Option<Tensor>,
    pub axes: &'a [Taps],
    pub product: Product,
}

impl Convolution<'_> {
    pub fn lower(self, ir: &mut Ir, element: Element) -> Tensor {
        let Self { input, weights, product, .. } = self;
        if element == I64 {
            return self.lower_wide(ir);
        }
        let dims = ir.dims(input.value);
        let channels = dims[dims.len() - 1];
        // Few channels fill words better if a row of the window counts as one run.
        let is_ragged = !channels.is_multiple_of(product.granule());
        let row = self
            .axes
            .last()
            .filter(|row| is_ragged && !product.is_depthwise() && row.dilation == 1 && row.count > 1);
        let run = channels * row.map_or(1, |_| dims[dims.len() - 2]);
        let dense = ir.dense(input.value, run, is_ragged);
        let mut operands = [ir.patches(dense, self.axes), weights.value];
        if row.is_some() {
            operands = operands.map(|operand| {
                let mut dims = ir.dims(operand);
                dims.pop();
                *dims.last_mut().expect("there is a window axis") *= channels;
                ir.reshape(operand, &dims)
            });
        }
        let (patches, weights) =
            (Factor { value: operands[0], ..input }, Factor { value: operands[1], ..weights });
        let sum = multiply(ir, patches, weights, self.bias.map(|bias| bias.value), product);
        Tensor::from(ir.narrow(sum, element))
    }

    /// Multiplies int16 byte by byte, and sums the parts in 64 bits.
    fn lower_wide(self, ir: &mut Ir) -> Tensor {
        let bytes = |ir: &mut Ir, factor: Factor| match ir[factor.value].element {
            I8 => vec![(factor, 0)],
            _ => {
                let [low, high] = split_bytes(ir, factor.value);
                vec![(Factor { value: low, zero: -128 }, 0), (Factor { value: high, zero: 0 }, 8)]
            }
        };
        let (mut pending, weight_bytes) = (Vec::new(), bytes(ir, self.weights));
        for (input, shift) in bytes(ir, self.input) {
            let value = ir.retype(input.value, self.product.input());
            let dense = ir.dense(value, ir[value].columns(), true);
            let patches = Factor { value: ir.patches(dense, self.axes), ..input };
            pending.extend(weight_bytes.iter().map(|&(weights, more)| (patches, weights, shift + more)));
        }
        let rank = self.axes.len() + 2;
        let mut total = self.bias.map(|bias| bias.each(|word| as_row(ir, word, rank)));
        while let Some((patches, weights, shift)) = pending.pop() {
            let window = Dims::from(&ir[weights.value].dims[2..]);
            if window.iter().product::<usize>() > MAX_EXACT_TERMS {
                let axis = (0..window.len()).max_by_key(|&axis| window[axis]).expect("a window has channels");
                let [patch_halves, weight_halves] = [patches, weights].map(|factor| {
                    let axis = ir[factor.value].dims.len() - window.len() + axis;
                    ir.split(factor.value, axis, ir[factor.value].dims[axis] / 2)
                        .map(|value| Factor { value, ..factor })
                });
                pending.extend([0, 1].map(|half| (patch_halves[half], weight_halves[half], shift)));
                continue;
            }
            let sum = multiply(ir, patches, weights, None, self.product);
            let part = Tensor::shifted(ir, sum, shift);
            total = Some(total.map_or(part, |total| total.plus(ir, part)));
        }
        total.expect("there is at least one part")
    }
}

/// A vector as the last axis of a tensor of this rank.
pub(super) fn as_row(ir: &mut Ir, vector: Value, rank: usize) -> Value {
    let mut dims = Dims::from_elem(1, rank);
    dims[rank - 1] = ir[vector].elements();
    ir.reshape(vector, &dims)
}

/// From `[batch, columns, taps, run]` to `[batch, panel, step, column of the panel, part of the word]`.
pub(super) fn pack(ir: &mut Ir, weights: Factor, product: Product) -> Value {
    let [batches, columns, taps, run] = [0, 1, 2, 3].map(|axis| ir[weights.value].dims[axis]);
    let (per_word, panel) = (product.inputs_per_step(), Packing::new(ir.isa, product, columns).panel);
    let (panels, words) = (columns.div_ceil(panel), run.div_ceil(per_word));
    let mut value = match product {
        Product::Bytes | Product::DepthwiseBytes => weights.value,
        Product::Shorts => ir.map_with(Op::Sub, weights.value, weights.zero, I16),
        Product::DepthwiseSingles => ir.map_with(Op::Sub, weights.value, weights.zero, I32),
        _ => ir.widen(weights.value),
    };
    value =
        ir.pad_with(value, &[[0, 0], [0, panels * panel - columns], [0, 0], [0, words * per_word - run]], 0);
    value = ir.reshape(value, &[batches, panels, panel, taps * words, per_word]);
    value = ir.permute(value, &[0, 1, 3, 2, 4]);
    ir.dense(value, ir[value].elements(), false)
}

/// The bias, or zero, as `[1, columns]` or `[1, 1]`.
pub(super) fn bias_row(ir: &mut Ir, bias: Option<Value>, lanes: Element) -> Value {
    let bias = bias.unwrap_or_else(|| ir.splat(lanes, 0, &[1]));
    let row = as_row(ir, bias, 2);
    ir.retype(row, lanes)
}

/// Notes how large integer sums of this many products of bytes can be.
pub(super) fn bound_sums(ir: &mut Ir, sums: Value, bias: Option<Value>, terms: usize) {
    if ir[sums].element.is_float() || ir[sums].columns() > MAX_SCANNED_BIAS {
        return;
    }
    let largest = bias.map_or(Some(0), |bias| ir.lanes(bias)?.map(i32::unsigned_abs).max());
    if let Some(bias) = largest {
        ir.bound(sums, u64::from(bias) + (terms * 255 * 255) as u64);
    }
}

/// Multiplies `[pixel axes, window axes, run]` by `[batch, columns, window axes, run]`.
fn multiply(
    ir: &mut Ir,
    patches: Factor,
    weights: Factor,
    bias: Option<Value>,
    mut product: Product,
) -> Value {
    let (shape, is_float) = (ir.dims(weights.value), product.is_float());
    let (batches, columns, window_axes) = (shape[0], shape[1], shape.len() - 3);
    let terms: usize = shape[2..].iter().product();
    // A depthwise word takes its weights from several taps.
    let run = if product.is_depthwise() { terms } else { shape[shape.len() - 1] };
    let taps = terms / run;
    if product == Product::DepthwiseBytes && (weights.zero != 0 || terms < 3) {
        product = Product::DepthwiseSingles;
    }
    let per_word = product.inputs_per_step();
    let steps = taps * run.div_ceil(per_word);
    let Packing { panel, input_offset } = Packing::new(ir.isa, product, columns);
    let lanes = if is_float { F32 } else { I32 };

    let rows = ir.reshape(weights.value, &[batches, columns, taps, run]);
    let mut packed = pack(ir, Factor { value: rows, ..weights }, product);
    let panels = columns.div_ceil(panel);
    let mut start = bias_row(ir, bias, lanes);
    // The kernel multiplies each input plus its offset, where the input less its zero point is wanted.
    if patches.zero + input_offset != 0 {
        let rows = ir.reshape(packed, &[batches * panels, steps, panel * per_word]);
        let mut sums = ir.reduce(rows, 1, Reducer::Add);
        sums = ir.reshape(sums, &[batches, panels * panel, per_word]);
        sums = ir.reduce(sums, 2, Reducer::Add);
        sums = ir.reshape(sums, &[batches, panels * panel]);
        sums = ir.map_with(Op::Mul, sums, -(patches.zero + input_offset), I32);
        sums = ir.slice_axis(sums, 1, Range::new(0, columns));
        start = ir.add(sums, start);
    }
    start = ir.broadcast(start, &[batches, columns]);
    start = ir.dense(start, columns, true);
    if product == Product::DepthwiseSingles {
        packed = ir.map_with(Op::And, packed, 0xffff, I32);
        packed = ir.dense(packed, ir[packed].elements(), false);
    }

    let mut dims = ir.dims(patches.value);
    dims.truncate(dims.len() - window_axes - 1);
    dims.push(columns);
    let mut sum = ir.push(Kind::Conv(product, window_axes), &[patches.value, packed, start], lanes, &dims);
    if product == Product::Bytes && weights.zero != 0 {
        // Weights less their zero point need nine bits, so its share is a product of its own.
        let mut column = shape;
        column[1] = 1;
        let zeros = Factor { value: ir.splat(I8, weights.zero, &column), zero: 0 };
        let share = multiply(ir, patches, zeros, None, product);
        sum = ir.map(Op::Sub, &[sum, share], I32);
    }
    bound_sums(ir, sum, bias, terms);
    sum
}
