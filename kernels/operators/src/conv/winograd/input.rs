//! From the 4x4 inputs around a square to its 16 points.

use super::{SquareRun, Stage, Winograd, combine};
use crate::LANES;
use crate::format::Format;
use crate::machine::{Machine, Vector, unroll};

/// Columns of pixels.
pub(super) type Patch<const SIDE: usize> = [[*const u8; SIDE]; SIDE];

impl Winograd {
    /// Transforms the inputs of a run, from the format `F` to `T`.
    ///
    /// # Safety
    ///
    /// `base` must be the start of the input, and the stage have room for the run.
    pub(super) unsafe fn transform_inputs<S: Machine, F: Format, T: Format>(
        &self,
        simd: S,
        base: *const u8,
        run: SquareRun,
        stage: Stage,
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let channels = self.image.dims[3];
                let zero = self.tiling.zero;
                let (whole, rest) = (channels / LANES * LANES, channels % LANES);
                let image = base.wrapping_offset(run.image as isize * self.image.strides[0]);
                for square in 0..run.squares {
                    let patch = self.patch(image, run.y, run.x + self.tiling.start(1, square));
                    let points = Stage { start: stage.at(0, run.slot + square), ..stage };
                    // SAFETY: each pixel is the input's or the border, and the stage holds whole vectors.
                    unsafe {
                        for first in (0..whole).step_by(LANES) {
                            transform::<S, F, T>(simd, &patch, first, LANES, zero, points);
                        }
                        if rest > 0 {
                            transform::<S, F, T>(simd, &patch, whole, rest, zero, points);
                        }
                    }
                }
            },
        );
    }

    /// The inputs of the square whose first output is at `y` and `x`.
    #[inline(always)]
    pub(super) fn patch<const SIDE: usize>(&self, image: *const u8, y: usize, x: usize) -> Patch<SIDE> {
        let dims = &self.image.dims[..4];
        let steps = &self.image.strides[..4];
        let tiling = &self.tiling;
        let mut patch = [[self.border.as_ptr(); SIDE]; SIDE];
        unroll!(row < SIDE => unroll!(column < SIDE => {
            let y = (y + row * tiling.dilation[0]).wrapping_sub(tiling.padding[0]);
            let x = (x + column * tiling.dilation[1]).wrapping_sub(tiling.padding[1]);
            if y < dims[1] && x < dims[2] {
                patch[column][row] = image.wrapping_offset(y as isize * steps[1] + x as isize * steps[2]);
            }
        }));
        patch
    }
}

/// Transforms `count` channels, from `first` on.
///
/// # Safety
///
/// Those channels must be readable in each pixel, and their whole vector writable at each point.
#[inline(always)]
unsafe fn transform<S: Machine, F: Format, T: Format>(
    simd: S,
    patch: &Patch<4>,
    first: usize,
    count: usize,
    zero: i32,
    points: Stage,
) {
    let is_float = T::SIZE == 4;
    let mut rows = [[simd.ints(0); 4]; 4];
    unroll!(column < 4 => {
        let mut values = [simd.ints(0); 4];
        for (value, pixel) in values.iter_mut().zip(patch[column]) {
            // SAFETY: the caller's promise.
            *value = unsafe { F::load(simd, pixel.add(first * F::SIZE), count) };
        }
        values = differences(is_float, values);
        unroll!(row < 4 => rows[row][column] = values[row]);
    });
    unroll!(row < 4 => {
        let mut values = differences(is_float, rows[row]);
        // The zero point cancels at every point but the one that only adds.
        if !is_float && row == 1 {
            values[1] -= 4 * zero;
        }
        for (point, value) in (4 * row..).zip(values) {
            // SAFETY: the caller's promise.
            unsafe { T::store(simd, points.at(point, 0).add(first * T::SIZE), LANES, value) };
        }
    });
}

/// The transform along one axis.
#[inline(always)]
fn differences<S: Machine>(is_float: bool, [a, b, c, d]: [Vector<S>; 4]) -> [Vector<S>; 4] {
    [
        combine(is_float, a, true, c),
        combine(is_float, b, false, c),
        combine(is_float, c, true, b),
        combine(is_float, b, true, d),
    ]
}
