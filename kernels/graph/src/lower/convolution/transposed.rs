//! Transposed convolutions, as ordinary ones.
//!
//! Along an axis, the outputs whose positions leave the same remainder by the stride form a phase. They all take
//! the same taps, so each pair of phases is a convolution of stride one. With a large stride there are too many
//! pairs, and neighbouring phases become the columns of one convolution instead.

use softtensor_operators::Product;

use super::Sums;
use super::padding::{Segment, margins};
use crate::Result;
use crate::ir::{Range, Sweep};
use crate::lower::primitives::{MAX_PHASES, Primitives, whole};
use crate::lower::wide::LoweredTensor;

/// One spatial axis.
#[derive(Clone, Copy)]
struct Axis {
    outputs: usize,
    kernel: usize,
    stride: usize,
    /// Before the result.
    padding: i64,
}

/// Neighbouring phases that read the same inputs. The taps of each follow those of the one before it.
struct Band {
    first: Segment,
    phases: usize,
}

impl Axis {
    fn phases(&self) -> impl Iterator<Item = Segment> {
        let Self { outputs, kernel, stride, padding } = *self;
        (0..stride.min(outputs)).map(move |first_output| {
            let position = first_output as i64 - padding;
            let last_input = position.div_euclid(stride as i64);
            let lowest_tap = position.rem_euclid(stride as i64) as usize;
            let taps = kernel.saturating_sub(lowest_tap).div_ceil(stride);
            let len = (outputs - first_output).div_ceil(stride);
            Segment {
                outputs: Range { start: first_output, step: stride as isize, len },
                taps: Range {
                    start: lowest_tap + taps.saturating_sub(1) * stride,
                    step: -(stride as isize),
                    len: taps,
                },
                sweep: Sweep {
                    start: last_input + 1 - taps as i64,
                    taps,
                    dilation: 1,
                    stride: 1,
                    outputs: len,
                },
            }
        })
    }

    /// At most three. Every phase is given as many outputs as the first has.
    fn bands(&self) -> Vec<Band> {
        let mut bands = Vec::<Band>::new();
        for mut phase in self.phases() {
            phase.sweep.outputs = self.outputs.div_ceil(self.stride);
            match bands.last_mut() {
                Some(band)
                    if band.first.sweep == phase.sweep
                        && band.first.taps.start + band.phases == phase.taps.start =>
                {
                    band.phases += 1;
                }
                _ => bands.push(Band { first: phase, phases: 1 }),
            }
        }
        bands
    }
}

impl Sums {
    pub fn convolve_transposed(
        mut self,
        prims: &mut Primitives,
        padding: [i64; 2],
        strides: [usize; 2],
        result: &[usize],
    ) -> Result<LoweredTensor> {
        let axes = [0, 1].map(|axis| Axis {
            outputs: result[axis + 1],
            kernel: prims[self.weights.value].dims[axis + 1],
            stride: strides[axis],
            padding: padding[axis],
        });
        let product = self.choose_product(prims, false);
        if axes.iter().map(|axis| axis.stride.min(axis.outputs)).product::<usize>() > MAX_PHASES {
            return self.over_bands(prims, product, axes);
        }
        let mut phases = axes.map(|axis| Vec::from_iter(axis.phases()));
        self.pad_for_all(prims, &mut phases)?;
        self.weights.value = prims.unsqueeze(self.weights.value, 0);
        self.over_segments(prims, product, &phases)
    }

    /// Pads the input once for all phases, unless each had better see to its own padding.
    fn pad_for_all(&mut self, prims: &mut Primitives, phases: &mut [Vec<Segment>; 2]) -> Result<()> {
        let widest = [0, 1].map(|axis| {
            let len = prims[self.input.value].dims[axis + 1];
            let needed = phases[axis]
                .iter()
                .filter(|phase| phase.taps.len > 0)
                .map(|phase| margins(&phase.sweep, len));
            needed.fold([0; 2], |widest, margins| [widest[0].max(margins[0]), widest[1].max(margins[1])])
        });
        if self.is_padding_wasteful(prims, &widest) {
            return Ok(());
        }
        for (phases, [before, _]) in phases.iter_mut().zip(widest) {
            phases.iter_mut().for_each(|phase| phase.sweep.start += before as i64);
        }
        self.pad(prims, &widest)
    }

    /// Assembles `[N, rows, row phases, columns, column phases, C]`, and crops that to the result.
    fn over_bands(
        self,
        prims: &mut Primitives,
        product: Product,
        [down, across]: [Axis; 2],
    ) -> Result<LoweredTensor> {
        let images = prims[self.input.value].dims[0];
        let channels = prims[self.weights.value].dims[0];
        let [rows, columns] =
            [down, across].map(|axis| [axis.outputs.div_ceil(axis.stride), axis.stride.min(axis.outputs)]);
        let dims = [images, rows[0], rows[1], columns[0], columns[1], channels];

        let mut pieces = Vec::new();
        let column_bands = across.bands();
        for row_band in down.bands() {
            for column_band in &column_bands {
                let mut region = whole(&dims);
                region[2] = Range::new(row_band.first.outputs.start, row_band.phases);
                region[4] = Range::new(column_band.first.outputs.start, column_band.phases);
                let piece = if row_band.first.taps.len == 0 || column_band.first.taps.len == 0 {
                    self.bias_alone(prims, &Vec::from_iter(region.iter().map(|range| range.len)))
                } else {
                    self.over_band(prims, product, [&row_band, column_band])?
                };
                pieces.push((piece, region));
            }
        }
        Ok(LoweredTensor::assemble(prims, &pieces, &dims, false).each(|word| {
            let image = prims.reshape(word, &[images, rows[0] * rows[1], columns[0] * columns[1], channels]);
            prims.slice(image, whole(&[images, down.outputs, across.outputs, channels]))
        }))
    }

    /// One convolution, with a column for each channel of each pair of phases.
    fn over_band(
        mut self,
        prims: &mut Primitives,
        product: Product,
        bands: [&Band; 2],
    ) -> Result<LoweredTensor> {
        let [channels, .., input_channels] = prims[self.weights.value].dims[..] else {
            unreachable!("weights have rank 4")
        };
        let [down, across] = bands.map(|band| band.first.sweep);
        let pairs = bands[0].phases * bands[1].phases;

        // Seen from the weights, a phase is a window whose taps are a stride apart.
        let windows = bands.map(|band| {
            let Range { start: highest_tap, step, len: taps } = band.first.taps;
            let dilation = step.unsigned_abs();
            Sweep {
                start: (highest_tap - (taps - 1) * dilation) as i64,
                taps,
                dilation,
                stride: 1,
                outputs: band.phases,
            }
        });
        let mut weights = prims.patches(self.weights.value, &windows);
        weights = prims.reverse(weights, 3);
        weights = prims.reverse(weights, 4);
        weights = prims.permute(weights, &[1, 2, 0, 3, 4, 5]);
        self.weights.value =
            prims.reshape(weights, &[1, pairs * channels, down.taps, across.taps, input_channels]);
        self.bias = self.bias.map(|bias| {
            bias.each(
                |word| if prims[word].elements() == 1 { word } else { prims.repeat(word, &[pairs], false) },
            )
        });

        let images = prims[self.input.value].dims[0];
        let dims = [images, down.outputs, across.outputs, bands[0].phases, bands[1].phases, channels];
        Ok(self.over_padded_windows(prims, product, &[down, across])?.each(|word| {
            let split = prims.reshape(word, &dims);
            prims.permute(split, &[0, 1, 3, 2, 4, 5])
        }))
    }
}
