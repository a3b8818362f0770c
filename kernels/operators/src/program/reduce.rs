//! From rows to one value for each, and back.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use softtensor_tensor::Element;

use super::Tile;
use crate::fold::Fold;
use crate::machine::{Machine, VECTOR_BYTES, Vector, unroll};
use crate::overflow::{any_not_finite, fold_in_f64, recompute_lanes};
use crate::pass::Stream;
use crate::{LANES, Reducer};

/// Folds each row into sixteen lanes, then those as a tree, and leaves a lane for each row in `register`.
///
/// # Safety
///
/// The stream must cover the tile, and `register` have a vector for each sixteen rows.
pub(super) unsafe fn reduce<S: Machine, F: Fold>(
    simd: S,
    reducer: Reducer,
    stream: Stream,
    tile: Tile,
    register: *mut u8,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (stream, tile) = (stream, tile);
            for first in (0..tile.rows).step_by(LANES) {
                let mut quarters = [simd.ints(F::IDENTITY); 4];
                for (quarter, row) in quarters.iter_mut().zip((first..tile.rows).step_by(4)) {
                    // SAFETY: the caller's promise.
                    *quarter = unsafe { fold_rows::<S, F>(simd, stream, tile, row) };
                }
                let mut totals = fold_four::<S, F>(quarters);
                if reducer.may_overflow() && any_not_finite(totals) {
                    let mut lanes = totals.to_array();
                    // SAFETY: the caller's promise. The register may be the stream's, but these rows are still whole.
                    let refold = |lane| unsafe { refold_row(reducer, stream, tile, first + lane) };
                    recompute_lanes(&mut lanes, tile.rows - first, &refold);
                    totals = i32x16::load_array(simd, lanes);
                }
                // SAFETY: the caller's promise.
                unsafe { simd.write(register.add(first * 4), totals) };
            }
        },
    );
}

/// # Safety
///
/// The stream must cover the tile, and that hold the row.
unsafe fn refold_row(reducer: Reducer, stream: Stream, tile: Tile, row: usize) -> f32 {
    let address = |column: usize| {
        stream
            .row(row)
            .wrapping_offset((column / LANES) as isize * stream.step)
            .wrapping_add(column % LANES * 4)
    };
    // SAFETY: the caller's promise.
    unsafe { fold_in_f64(reducer, Element::F32, (0..tile.columns).map(address)) as f32 }
}

/// Folds four rows, from `first` on, into four lanes each. Together they hide the latency of each fold.
///
/// # Safety
///
/// The stream must cover the tile.
#[inline(always)]
unsafe fn fold_rows<S: Machine, F: Fold>(simd: S, stream: Stream, tile: Tile, first: usize) -> Vector<S> {
    let identity = simd.ints(F::IDENTITY);
    let mut starts = [stream.start; 4];
    let mut offset = 0;
    let lanes = i32x16::load_array(simd, std::array::from_fn(|lane| lane as i32));
    let in_last_vector = lanes.simd_le(((tile.columns - 1) % LANES) as i32);
    let mut totals = [identity; 4];
    unroll!(row < 4 => starts[row] = stream.row((first + row).min(tile.rows - 1)));
    // SAFETY: the caller's promise.
    unsafe {
        for _ in 1..tile.vectors() {
            unroll!(row < 4 => totals[row] = F::fold(totals[row], simd.read(starts[row].offset(offset))));
            offset += stream.step;
        }
        unroll!(row < 4 => {
            let last = in_last_vector.select(simd.read(starts[row].offset(offset)), identity);
            totals[row] = F::fold(totals[row], last);
        });
    }
    fold_four::<S, F>(totals)
}

/// Folds each four neighbouring lanes. Each vector gives a quarter of the result.
#[inline(always)]
fn fold_four<S: Machine, F: Fold>([a, b, c, d]: [Vector<S>; 4]) -> Vector<S> {
    fold_pairs::<S, F>(fold_pairs::<S, F>(a, b), fold_pairs::<S, F>(c, d))
}

#[inline(always)]
fn fold_pairs<S: Machine, F: Fold>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    let (even, odd) = a.deinterleave(b);
    F::fold(even, odd)
}

/// Repeats each of the first `rows` lanes of a register throughout a vector of its own.
///
/// # Safety
///
/// The register must have a vector for each row.
pub(super) unsafe fn broadcast_rows<S: Machine>(simd: S, rows: usize, register: *mut u8) {
    simd.vectorize(
        #[inline(always)]
        move || {
            // Going backwards overwrites only lanes that are done.
            for row in (0..rows).rev() {
                // SAFETY: the caller's promise.
                unsafe {
                    simd.write(
                        register.add(row * VECTOR_BYTES),
                        simd.ints(register.cast::<i32>().add(row).read_unaligned()),
                    )
                };
            }
        },
    );
}
