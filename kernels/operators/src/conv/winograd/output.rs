//! From the sums at 16 points to the outputs of a square.

use super::{Stage, combine};
use crate::LANES;
use crate::conv::finish::Finish;
use crate::machine::{Machine, Vector, unroll};

/// The upper or the lower outputs of a run.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    /// From the first of the three rows of points that these outputs take.
    pub sums: Stage,
    pub is_lower: bool,
    pub dilation: usize,
    /// Where each output goes.
    pub pixels: &'a [*mut u8],
    pub bias: *const u8,
    /// The first, and the end.
    pub columns: [usize; 2],
    pub finish: Finish<'a, *const u8>,
}

impl Row<'_> {
    /// Transforms the sums back, and finishes them.
    ///
    /// # Safety
    ///
    /// The stage must have sums for all pixels. Otherwise as for [`Finish::store`].
    pub unsafe fn collect<S: Machine, const FLOAT: bool>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let row @ Self { dilation, pixels, columns: [first, end], finish, .. } = *self;
                let (mut left, mut slot, mut group_end) = (0, 0, dilation);
                while left < pixels.len() {
                    // A square that overhangs the image stores its left output twice.
                    let right = pixels.get(left + dilation);
                    let places = [pixels[left], *right.unwrap_or(&pixels[left])];
                    for column in (first..end).step_by(LANES) {
                        // SAFETY: the caller's promise.
                        unsafe {
                            let [a, b] = row.outputs::<S, FLOAT>(simd, slot, column);
                            let outputs = [a, if right.is_some() { b } else { a }];
                            finish.store(simd, FLOAT, [outputs], &places, column, LANES.min(end - column));
                        }
                    }
                    (left, slot) = (left + 1, slot + 1);
                    if left == group_end {
                        (left, group_end) = (left + dilation, left + 2 * dilation);
                    }
                }
            },
        );
    }

    /// A vector of a square's left and right outputs, with the bias.
    ///
    /// # Safety
    ///
    /// The stage must have sums for that square, and the bias allow a vector to start at that column.
    #[inline(always)]
    unsafe fn outputs<S: Machine, const FLOAT: bool>(
        &self,
        simd: S,
        slot: usize,
        column: usize,
    ) -> [Vector<S>; 2] {
        let (skip, mut totals) = ((column - self.columns[0]) * 4, [simd.ints(0); 4]);
        // SAFETY: the caller's promise.
        unsafe {
            unroll!(point < 4 => {
                let mut sums = [simd.ints(0); 3];
                unroll!(row < 3 => sums[row] = simd.read(self.sums.at(4 * row + point, slot).add(skip)));
                totals[point] = fold(FLOAT, self.is_lower, sums);
            });
            let [a, b, c, d] = totals;
            let mut outputs = [fold(FLOAT, false, [a, b, c]), fold(FLOAT, true, [b, c, d])];
            for output in &mut outputs {
                let sum = if FLOAT { *output } else { *output >> 2 };
                *output = combine(FLOAT, sum, false, simd.read(self.bias.add(column * 4)));
            }
            outputs
        }
    }
}

/// The transform along one axis, for the first output or the second.
#[inline(always)]
fn fold<S: Machine>(is_float: bool, is_second: bool, [a, b, c]: [Vector<S>; 3]) -> Vector<S> {
    combine(is_float, a, is_second, combine(is_float, b, false, c))
}
