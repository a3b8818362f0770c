//! Windows that reach outside the input.
//!
//! The kernel reads whole windows, so the input is normally padded with its zero point. Where the padding would
//! dwarf the input, the output is cut into segments instead, each of which takes only the taps that fall inside.

use softtensor_operators::Product;

use super::Sums;
use super::product::as_row;
use crate::error::limit;
use crate::ir::{Dims, Range, Sweep};
use crate::lower::primitives::{Primitives, whole};
use crate::lower::wide::LoweredTensor;
use crate::{MAX_TENSOR_BYTES, Result};

/// A padded input of up to this many bytes is cheap whatever it surrounds.
const SMALL_INPUT_BYTES: usize = 16 << 20;
/// A larger one is wasteful if it is this many times the input.
const MAX_GROWTH: usize = 16;
/// The most segments of one convolution, over all its axes.
const MAX_SEGMENTS: usize = 1024;

/// The outputs along one axis that take the same taps.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub outputs: Range,
    /// In the order of the inputs that they multiply. With none, the outputs are the bias.
    pub taps: Range,
    pub sweep: Sweep,
}

/// The first input that no window reaches.
fn end(sweep: &Sweep) -> i64 {
    sweep.start + ((sweep.outputs - 1) * sweep.stride + (sweep.taps - 1) * sweep.dilation + 1) as i64
}

/// How far windows reach before and after an input of length `len`.
pub(super) fn margins(sweep: &Sweep, len: usize) -> [usize; 2] {
    [-sweep.start, end(sweep) - len as i64].map(|margin| margin.max(0) as usize)
}

/// The taps of a window that fall inside an input of length `len`.
fn taps_inside(sweep: &Sweep, len: usize, output: usize) -> Range {
    let start = sweep.start + (output * sweep.stride) as i64;
    let taps_before =
        |position: i64| ((position - start).max(0) as usize).div_ceil(sweep.dilation).min(sweep.taps);
    let first = taps_before(0);
    Range::new(first, taps_before(len as i64) - first)
}

/// `None` if there are more than `most`.
fn segments(sweep: &Sweep, len: usize, most: usize) -> Option<Vec<Segment>> {
    let mut segments = Vec::new();
    let mut first = 0;
    while first < sweep.outputs {
        if segments.len() == most {
            return None;
        }
        // Both ends of the range of taps only ever fall, so a bisection finds where it changes.
        let taps = taps_inside(sweep, len, first);
        let (mut same, mut end) = (first, sweep.outputs);
        while end - same > 1 {
            let middle = same.midpoint(end);
            if taps_inside(sweep, len, middle) == taps { same = middle } else { end = middle }
        }
        let start = sweep.start + (first * sweep.stride + taps.start * sweep.dilation) as i64;
        let outputs = Range::new(first, end - first);
        segments.push(Segment {
            outputs,
            taps,
            sweep: Sweep { start, taps: taps.len, outputs: outputs.len, ..*sweep },
        });
        first = end;
    }
    Some(segments)
}

impl Sums {
    fn padded_bytes(&self, prims: &Primitives, margins: &[[usize; 2]]) -> usize {
        let image = &prims[self.input.value];
        let sides = image.dims[1..].iter().zip(margins).map(|(dim, [before, after])| before + dim + after);
        sides.fold(image.dims[0] * image.columns() * image.element.size(), usize::saturating_mul)
    }

    pub(super) fn is_padding_wasteful(&self, prims: &Primitives, margins: &[[usize; 2]]) -> bool {
        let image = &prims[self.input.value];
        self.padded_bytes(prims, margins)
            > SMALL_INPUT_BYTES.max(MAX_GROWTH * image.elements() * image.element.size())
    }

    /// Pads the spatial axes of the input.
    pub(super) fn pad(&mut self, prims: &mut Primitives, margins: &[[usize; 2]]) -> Result<()> {
        let bytes = self.padded_bytes(prims, margins);
        limit!(
            bytes <= MAX_TENSOR_BYTES,
            "the padded input has {bytes} bytes, and the limit is {MAX_TENSOR_BYTES}"
        );
        let amounts = [&[[0, 0]], margins, &[[0, 0]]].concat();
        self.input.value = prims.pad_with(self.input.value, &amounts, self.input.zero);
        Ok(())
    }

    /// As [`Self::over_windows`], for windows that may lie anywhere.
    pub(super) fn over_padded_windows(
        mut self,
        prims: &mut Primitives,
        product: Product,
        axes: &[Sweep],
    ) -> Result<LoweredTensor> {
        let dims = prims.dims(self.input.value);
        let margins: Vec<_> = axes.iter().zip(&dims[1..]).map(|(sweep, &len)| margins(sweep, len)).collect();
        if self.is_padding_wasteful(prims, &margins) {
            let mut most = MAX_SEGMENTS;
            let cut = |(sweep, &len)| segments(sweep, len, most).inspect(|segments| most /= segments.len());
            if let Some(segments) = axes.iter().zip(&dims[1..]).map(cut).collect::<Option<Vec<_>>>() {
                return self.over_segments(prims, product, &segments);
            }
        }

        self.pad(prims, &margins)?;
        let mut reached = whole(&prims[self.input.value].dims);
        for (range, sweep) in reached[1..].iter_mut().zip(axes) {
            *range = Range::new(sweep.start.max(0) as usize, (end(sweep) - sweep.start) as usize);
        }
        self.input.value = prims.slice(self.input.value, reached);
        let axes: Vec<_> = axes.iter().map(|sweep| Sweep { start: 0, ..*sweep }).collect();
        self.over_windows(prims, product, &axes)
    }

    /// One convolution for each way to take a segment from each spatial axis, and their results as one tensor.
    pub(super) fn over_segments(
        self,
        prims: &mut Primitives,
        product: Product,
        axes: &[Vec<Segment>],
    ) -> Result<LoweredTensor> {
        let mut dims = Dims::from(&prims[self.input.value].dims[..1]);
        dims.extend(axes.iter().map(|segments| segments.iter().map(|segment| segment.outputs.len).sum()));
        dims.push(prims[self.weights.value].dims[1]);

        let mut pieces = Vec::new();
        for mut index in 0..axes.iter().map(Vec::len).product() {
            let mut region = whole(&dims);
            let mut taps = whole(&prims[self.weights.value].dims);
            let mut sweeps = Vec::new();
            for (axis, segments) in axes.iter().enumerate().rev() {
                let segment = segments[index % segments.len()];
                index /= segments.len();
                region[axis + 1] = segment.outputs;
                taps[axis + 2] = segment.taps;
                sweeps.insert(0, segment.sweep);
            }
            let piece = if sweeps.iter().any(|sweep| sweep.taps == 0) {
                self.bias_alone(prims, &region.iter().map(|range| range.len).collect::<Dims>())
            } else {
                let weights = self.weights.with(prims.slice(self.weights.value, taps));
                Self { weights, ..self }.over_padded_windows(prims, product, &sweeps)?
            };
            pieces.push((piece, region));
            prims.check_growth()?;
        }
        Ok(LoweredTensor::assemble(prims, &pieces, &dims, true))
    }

    /// Outputs that no input reaches.
    pub(super) fn bias_alone(&self, prims: &mut Primitives, dims: &[usize]) -> LoweredTensor {
        self.bias.expect("only a matrix product has no bias, and it has no padding").each(|word| {
            let row = as_row(prims, word, dims.len());
            prims.broadcast(row, dims)
        })
    }
}
