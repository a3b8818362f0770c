//! From the sums at 16 points to the outputs of a square.

use fearless_simd::prelude::*;

use super::direct::DirectSums;
use super::{Stage, combine};
use crate::LANES;
use crate::conv::post_ops::PostOps;
use crate::machine::{Machine, Vector, unroll};
use crate::overflow::{any_not_finite, recompute_lanes};

/// One row of the outputs of a run.
#[derive(Clone, Copy)]
pub(super) struct OutputRow<'a> {
    /// From the first of the rows of points that these outputs take.
    pub sums: Stage,
    pub is_lower: bool,
    pub dilation: usize,
    /// Where each output goes.
    pub pixels: &'a [*mut u8],
    pub bias: *const u8,
    /// The first, and the end.
    pub columns: [usize; 2],
    pub post_ops: PostOps<'a, *mut u8>,
    pub direct: &'a DirectSums<'a>,
}

impl OutputRow<'_> {
    /// Transforms the sums back, and finishes them.
    ///
    /// # Safety
    ///
    /// The stage must have sums for all pixels. Otherwise as for [`PostOps::store`].
    pub unsafe fn collect<S: Machine, const FLOAT: bool>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let row @ Self { dilation, pixels, columns: [first, end], post_ops, .. } = *self;
                let mut left = 0;
                let mut slot = 0;
                let mut group_end = dilation;
                while left < pixels.len() {
                    // A square that overhangs the image stores its left output twice.
                    let right = pixels.get(left + dilation);
                    let places = [pixels[left], *right.unwrap_or(&pixels[left])];
                    for column in (first..end).step_by(LANES) {
                        // SAFETY: the caller's promise.
                        unsafe {
                            let [a, b] = row.outputs::<S, FLOAT>(simd, slot, column);
                            let mut outputs = [a, if right.is_some() { b } else { a }];
                            if FLOAT && any_not_finite(combine(FLOAT, outputs[0], false, outputs[1])) {
                                let lanes = [outputs[0].to_array(), outputs[1].to_array()];
                                let [a, b] = self.recompute(lanes, slot, right.is_some(), column);
                                outputs = [Vector::load_array(simd, a), Vector::load_array(simd, b)];
                            }
                            post_ops.store(simd, FLOAT, [outputs], &places, column, LANES.min(end - column));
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

    /// Takes the direct sum for each left and right output of a square that is not finite.
    #[cold]
    #[inline(never)]
    fn recompute(
        &self,
        mut outputs: [[i32; LANES]; 2],
        square: usize,
        has_right: bool,
        column: usize,
    ) -> [[i32; LANES]; 2] {
        for (side, lanes) in outputs.iter_mut().enumerate() {
            let position = [usize::from(self.is_lower), if has_right { side } else { 0 }];
            let direct = |lane| self.direct.output(square, position, column + lane);
            recompute_lanes(lanes, self.direct.kernel.columns - column, &direct);
        }
        outputs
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
        let skip = (column - self.columns[0]) * 4;
        let mut totals = [simd.ints(0); 4];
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
