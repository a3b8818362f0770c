//! From rows to one value for each, and back.

use fearless_simd::i32x16;
use fearless_simd::prelude::*;
use softtensor_tensor::Element;

use super::{MAX_FLAT_COLUMNS, STACKED_COLUMNS, Tile};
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
                // SAFETY: the caller's promise.
                let mut totals = unsafe {
                    if tile.columns > MAX_FLAT_COLUMNS {
                        i32x16::load_array(simd, fold_long_rows::<S, F>(simd, stream, tile, first))
                    } else {
                        fold_sixteen_rows::<S, F, false>(simd, stream, tile, first)
                    }
                };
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

/// A lane for each of up to sixteen rows, from `first` on.
///
/// # Safety
///
/// The stream must cover the tile.
#[inline(always)]
unsafe fn fold_sixteen_rows<S: Machine, F: Fold, const IS_STACKED: bool>(
    simd: S,
    stream: Stream,
    tile: Tile,
    first: usize,
) -> Vector<S> {
    let mut quarters = [simd.ints(F::IDENTITY); 4];
    for (quarter, row) in quarters.iter_mut().zip((first..tile.rows).step_by(4)) {
        // SAFETY: the caller's promise.
        *quarter = unsafe {
            if IS_STACKED {
                fold_stacked_rows::<S, F>(simd, stream, tile, row)
            } else {
                fold_rows::<S, F>(simd, stream, tile, row)
            }
        };
    }
    fold_four::<S, F>(quarters)
}

/// As [`fold_sixteen_rows`], for rows that are cut into whole stacks and a rest, as they are where several kernels
/// reduce them.
///
/// # Safety
///
/// The stream must cover the tile.
#[inline(never)]
unsafe fn fold_long_rows<S: Machine, F: Fold>(
    simd: S,
    stream: Stream,
    tile: Tile,
    first: usize,
) -> [i32; LANES] {
    simd.vectorize(
        #[inline(always)]
        move || {
            let rest = Tile { columns: tile.columns % STACKED_COLUMNS, ..tile };
            let head = Tile { columns: tile.columns - rest.columns, ..tile };
            // SAFETY: the caller's promise, as both parts lie in the tile.
            unsafe {
                let mut totals = if head.columns > MAX_FLAT_COLUMNS {
                    fold_sixteen_rows::<S, F, true>(simd, stream, head, first)
                } else {
                    fold_sixteen_rows::<S, F, false>(simd, stream, head, first)
                };
                if rest.columns > 0 {
                    let start = stream.start.wrapping_offset(head.vectors() as isize * stream.step);
                    let stream = Stream { start, ..stream };
                    totals = F::fold(totals, fold_sixteen_rows::<S, F, false>(simd, stream, rest, first));
                }
                totals.to_array()
            }
        },
    )
}

/// As [`fold_rows`], for a multiple of [`STACKED_COLUMNS`]. The columns of a stack hide the latency.
///
/// # Safety
///
/// The stream must cover the tile.
#[inline(always)]
unsafe fn fold_stacked_rows<S: Machine, F: Fold>(
    simd: S,
    stream: Stream,
    tile: Tile,
    first: usize,
) -> Vector<S> {
    const HALF: usize = STACKED_COLUMNS / LANES / 2;
    let identity = simd.ints(F::IDENTITY);
    let mut totals = [identity; 4];
    for (total, row) in totals.iter_mut().zip(first..tile.rows) {
        for half in 0..2 {
            let mut columns = [identity; HALF];
            let mut address = stream.row(row).wrapping_offset(half * HALF as isize * stream.step);
            for _ in 0..tile.columns / STACKED_COLUMNS {
                unroll!(index < HALF => {
                    // SAFETY: the caller's promise.
                    columns[index] = F::fold(columns[index], unsafe { simd.read(address) });
                    address = address.wrapping_offset(stream.step);
                });
                address = address.wrapping_offset(HALF as isize * stream.step);
            }
            unroll!(index < HALF => *total = F::fold(*total, columns[index]));
        }
    }
    fold_four::<S, F>(totals)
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
