//! The transforms of F(4x4, 3x3) for bytes: 36 products of int16 for each square of 16 outputs, in place of 144.
//!
//! Transformed inputs are at most 100 times a byte less its zero point, and fit int16. The weights are scaled to be
//! whole: by 24 along each axis, but by 6 at its last point. So the outputs come out times 576 = 9 * 64, modulo 2^32.
//! Nine has an inverse there, and the shift that undoes 64 leaves 26 bits. Whatever wraps on the way does no harm.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i16x32};

use super::input::Patch;
use super::output::OutputRow;
use super::{SquareRun, Stage, Winograd};
use crate::LANES;
use crate::machine::{Machine, VECTOR_BYTES, Vector, read_first, unroll};

const INVERSE_OF_NINE: i32 = 0x38e3_8e39;
/// The channels that a vector of int16 holds.
const SHORT_LANES: usize = 2 * LANES;

impl Winograd {
    /// # Safety
    ///
    /// `base` must be the start of the input, and the stage have room for the run.
    pub(super) unsafe fn transform_large_inputs<S: Machine>(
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
                let zero = self.tiling.zero as i16;
                let image = base.wrapping_offset(run.image as isize * self.image.strides[0]);
                let whole = channels - channels % SHORT_LANES;
                for square in 0..run.squares {
                    let patch = self.patch(image, run.y, run.x + 4 * square);
                    let points = Stage { start: stage.at(0, run.slot + square), ..stage };
                    // SAFETY: each pixel is the input's or the border, and the stage holds whole vectors.
                    unsafe {
                        for first in (0..whole).step_by(SHORT_LANES) {
                            transform(simd, &patch, first, SHORT_LANES, zero, points);
                        }
                        if whole < channels {
                            transform(simd, &patch, whole, channels - whole, zero, points);
                        }
                    }
                }
            },
        );
    }
}

/// Transforms `count` channels, from `first` on.
///
/// # Safety
///
/// Those channels must be readable in each pixel, and their whole vector writable at each point.
#[inline(always)]
unsafe fn transform<S: Machine>(
    simd: S,
    patch: &Patch<6>,
    first: usize,
    count: usize,
    zero: i16,
    points: Stage,
) {
    let mut rows = [[i16x32::splat(simd, 0); 6]; 6];
    unroll!(column < 6 => {
        let mut values = rows[0];
        unroll!(row < 6 => {
            // SAFETY: the caller's promise.
            let bytes = unsafe { read_first(simd, patch[column][row].add(first), count) };
            let (low, high) = i8x32::load_array(simd, bytes).widen();
            values[row] = low.combine(high);
        });
        values = differences(values);
        unroll!(row < 6 => rows[row][column] = values[row]);
    });
    unroll!(row < 6 => {
        let mut values = differences(rows[row]);
        // The zero point cancels at every other point.
        if row == 1 {
            values[1] -= 36 * zero;
        }
        let start = points.at(6 * row, 0).wrapping_add(2 * first);
        // SAFETY: the caller's promise.
        unroll!(column < 6 => unsafe { simd.write(start.add(column * points.point_step), values[column].bitcast()) });
    });
}

/// The input transform along one axis.
#[inline(always)]
fn differences<S: Machine>([a, b, c, d, e, f]: [i16x32<S>; 6]) -> [i16x32<S>; 6] {
    let even = e - c;
    let odd = d - b;
    let steep_even = e - (c << 2);
    let steep_odd = d - (b << 2);
    [
        ((a - c) << 2) + even,
        steep_even + steep_odd,
        steep_even - steep_odd,
        even + (odd << 1),
        even - (odd << 1),
        f - d - (odd << 2),
    ]
}

/// The output transform along one axis, of the sums at six points that are `step` bytes apart.
///
/// # Safety
///
/// A vector must be readable at each.
#[inline(always)]
unsafe fn fold<S: Machine>(simd: S, first: *const u8, step: usize) -> [Vector<S>; 4] {
    let mut sums = [simd.ints(0); 6];
    // SAFETY: the caller's promise.
    unroll!(point < 6 => sums[point] = unsafe { simd.read(first.add(point * step)) });
    let [a, b, c, d, e, f] = sums;
    let even = [b + c, d + e];
    let odd = [b - c, (d - e) << 1];
    [a + even[0] + even[1], odd[0] + odd[1], even[0] + (even[1] << 2), odd[0] + ((odd[1] + f) << 2)]
}

/// Transforms the sums of a run down each column of points, and leaves the results in the first four rows.
///
/// # Safety
///
/// The stage must have sums for the run.
pub(super) unsafe fn fold_columns<S: Machine>(simd: S, sums: Stage, run: SquareRun) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let row_step = 6 * sums.point_step;
            for slot in run.slot..run.slot + run.squares {
                for offset in (0..row_step).step_by(VECTOR_BYTES) {
                    let top = sums.at(0, slot).wrapping_add(offset);
                    // SAFETY: the caller's promise.
                    unsafe {
                        let rows = fold(simd, top, row_step);
                        unroll!(row < 4 => simd.write(top.add(row * row_step), rows[row]));
                    }
                }
            }
        },
    );
}

impl OutputRow<'_> {
    /// Transforms one row that [`fold_columns`] left, and finishes its outputs.
    ///
    /// # Safety
    ///
    /// As for [`Self::collect`].
    pub unsafe fn collect_large<S: Machine>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            match (self.columns[1] - self.columns[0]).div_ceil(LANES) {
                4 if S::WIDE => self.collect_vectors::<S, 4>(simd),
                3 if S::WIDE => self.collect_vectors::<S, 3>(simd),
                2 if S::WIDE => self.collect_vectors::<S, 2>(simd),
                1 => self.collect_vectors::<S, 1>(simd),
                _ => unreachable!("a panel is as wide as a tile"),
            }
        }
    }

    unsafe fn collect_vectors<S: Machine, const WIDTH: usize>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let Self { sums, pixels, bias, columns: [first, end], post_ops, .. } = *self;
                for (slot, pixels) in pixels.chunks(4).enumerate() {
                    // Outputs that overhang the image go here.
                    let mut spare = [0u8; 4 * VECTOR_BYTES];
                    let mut places = [spare.as_mut_ptr().wrapping_sub(first * post_ops.bytes); 4];
                    unroll!(x < 4 => places[x] = pixels.get(x).copied().unwrap_or(places[x]));
                    let mut outputs = [[simd.ints(0); 4]; WIDTH];
                    // SAFETY: the caller's promise.
                    unsafe {
                        unroll!(vector < WIDTH => {
                            let scaled = fold(simd, sums.at(0, slot).add(vector * VECTOR_BYTES), sums.point_step);
                            let bias = simd.read(bias.add(first * 4 + vector * VECTOR_BYTES));
                            unroll!(x < 4 => outputs[vector][x] = ((scaled[x] * INVERSE_OF_NINE) >> 6) + bias);
                        });
                        post_ops.store(simd, false, outputs, &places, first, end - first);
                    }
                }
            },
        );
    }
}
