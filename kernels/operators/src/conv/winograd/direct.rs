//! The direct sum, for float outputs that the transforms leave infinite or NaN.
//!
//! The transforms add inputs to each other, so they overflow sooner than the direct sum does, and they turn one
//! infinity into NaN. Either always shows in the output.

use softtensor_tensor::Element;

use super::{SquareRun, Winograd};
use crate::Memory;
use crate::overflow::read_float;

/// Computes single outputs of a run.
#[derive(Clone, Copy)]
pub(super) struct DirectSums<'a> {
    pub kernel: &'a Winograd,
    pub memory: &'a dyn Memory,
    pub run: SquareRun,
}

impl DirectSums<'_> {
    /// The output at `[y, x]` within a square of the run, with the bits that [`Conv`](crate::Conv) gives.
    pub fn output(&self, square: usize, [y, x]: [usize; 2], column: usize) -> f32 {
        let Self { kernel, memory, run } = *self;
        assert!(square < run.squares && column < kernel.columns);
        let image =
            kernel.input.resolve(memory).wrapping_offset(run.image as isize * kernel.image.strides[0]);
        let patch = kernel.patch::<4>(image, run.y, run.x + kernel.tiling.start(1, square));
        let element = kernel.image.element;
        let weights = kernel.plain_weights.expect("floats have plain weights").resolve(memory);
        let weights =
            weights.wrapping_add(column / kernel.panel * kernel.panel_bytes() + column % kernel.panel * 4);
        let tap_bytes = kernel.columns.div_ceil(kernel.panel) * kernel.panel_bytes();

        let mut sum = 0.0;
        for tap in 0..9 {
            let pixel = patch[x + tap % 3][y + tap / 3];
            for channel in 0..kernel.image.dims[3] {
                // SAFETY: the pixel is the input's or the border, and `new` checked the shape of the weights.
                unsafe {
                    let input = read_float(element, pixel.add(channel * element.size()));
                    let weight = weights.add(tap * tap_bytes + channel * kernel.panel * 4);
                    sum = input.mul_add(read_float(Element::F32, weight), sum);
                }
            }
        }
        // SAFETY: the bias has this column.
        sum + unsafe { read_float(Element::F32, kernel.bias.resolve(memory).add(column * 4)) }
    }
}
