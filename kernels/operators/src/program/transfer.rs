//! Moving a tile between memory and a register.

use super::{MAX_TILE_VECTORS, Tile};
use crate::access::Matrix;
use crate::blend::ByteRows;
use crate::format::Format;
use crate::machine::{Machine, VECTOR_BYTES, Vector};
use crate::pass::Stream;
use crate::{Blend, LANES, Memory};

/// # Safety
///
/// A vector must be writable at `cursor`.
#[inline(always)]
unsafe fn push<S: Machine>(cursor: &mut *mut u8, vector: Vector<S>) {
    // SAFETY: the caller's promise.
    unsafe { vector.simd.write(*cursor, vector) };
    *cursor = cursor.wrapping_add(VECTOR_BYTES);
}

/// Whether each row of the tile is whole vectors, and starts where the one before it in a run ends.
#[inline(always)]
fn rows_adjoin<F: Format>(matrix: &Matrix, tile: Tile) -> bool {
    tile.columns.is_multiple_of(LANES) && matrix.rows.stride() == (tile.columns * F::SIZE) as isize
}

/// Calls `visit(index in the tile, address, count)` for `rows` rows, one by one unless it `joins` runs.
#[inline(always)]
fn each_row(
    matrix: &Matrix,
    base: *mut u8,
    first: usize,
    rows: usize,
    joins: bool,
    mut visit: impl FnMut(usize, *mut u8, usize),
) {
    let mut row = 0;
    let stride = matrix.rows.stride();
    while row < rows {
        let (offset, run) = matrix.rows.locate(first + row);
        let mut address = base.wrapping_offset(offset);
        let end = rows.min(row + run);
        let count = if joins { end - row } else { 1 };
        while row < end {
            visit(row, address, count);
            (row, address) = (row + count, address.wrapping_offset(stride));
        }
    }
}

/// Of rows that are all the same, loads only one.
///
/// # Safety
///
/// `base` must be the start of the matrix, the tile inside it, and `register` large enough for the tile.
pub(super) unsafe fn load<S: Machine, F: Format>(
    simd: S,
    matrix: &Matrix,
    base: *const u8,
    tile: Tile,
    register: *mut u8,
) {
    let base = base.cast_mut().wrapping_add(if matrix.has_columns { tile.column * F::SIZE } else { 0 });
    let rows = if matrix.rows.are_all_the_same() { 1 } else { tile.rows };
    let joins = matrix.has_columns && rows_adjoin::<F>(matrix, tile);
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut output = register;
            let columns = tile.columns;
            let has_columns = matrix.has_columns;
            // SAFETY: only the tile's elements are read, and the register has room for their vectors.
            each_row(
                matrix,
                base,
                tile.row,
                rows,
                joins,
                #[inline(always)]
                |_, address, count| unsafe {
                    if !has_columns {
                        return push(&mut output, simd.ints(F::load(simd, address, 1)[0]));
                    }
                    for vector in 0..count * (columns / LANES) {
                        push(&mut output, F::load(simd, address.add(vector * LANES * F::SIZE), LANES));
                    }
                    if let rest @ 1.. = columns % LANES {
                        push(&mut output, F::load(simd, address.add((columns - rest) * F::SIZE), rest));
                    }
                },
            );
        },
    );
}

/// # Safety
///
/// `base` must be the start of the matrix, the tile inside it, and the stream must cover the tile.
pub(super) unsafe fn store<S: Machine, F: Format>(
    simd: S,
    matrix: &Matrix,
    base: *mut u8,
    tile: Tile,
    stream: Stream,
) {
    let (first, columns) = if matrix.has_columns { (tile.column, tile.columns) } else { (0, 1) };
    let base = base.wrapping_add(first * F::SIZE);
    let joins = matrix.has_columns
        && rows_adjoin::<F>(matrix, tile)
        && stream.row_step == stream.step * tile.vectors() as isize;
    simd.vectorize(
        #[inline(always)]
        move || {
            let (stream, columns) = (stream, columns);
            // SAFETY: only the tile's elements are written, from the tile's vectors.
            each_row(
                matrix,
                base,
                tile.row,
                tile.rows,
                joins,
                #[inline(always)]
                |row, mut address, count| unsafe {
                    let mut input = stream.row(row);
                    for _ in 0..count * (columns / LANES) {
                        F::store(simd, address, LANES, simd.read(input));
                        (address, input) = (address.add(LANES * F::SIZE), input.wrapping_offset(stream.step));
                    }
                    if let rest @ 1.. = columns % LANES {
                        F::store(simd, address, rest, simd.read(input));
                    }
                },
            );
        },
    );
}

/// # Safety
///
/// `base` must be the start of a matrix of adjacent elements, one for each row of the program, and `register`
/// have a lane for each row of the tile.
pub(super) unsafe fn store_compact<S: Machine, F: Format>(
    simd: S,
    base: *mut u8,
    tile: Tile,
    register: *const u8,
) {
    simd.vectorize(
        #[inline(always)]
        move || {
            for row in (0..tile.rows).step_by(LANES) {
                // SAFETY: the caller's promise.
                unsafe {
                    F::store(
                        simd,
                        base.add((tile.row + row) * F::SIZE),
                        tile.rows - row,
                        simd.read(register.add(row * 4)),
                    )
                };
            }
        },
    );
}

/// # Safety
///
/// The tile must lie in all three matrices, whose columns are adjacent bytes.
#[inline(never)]
pub(super) unsafe fn blend_bytes<S: Machine>(
    simd: S,
    memory: &dyn Memory,
    blend: Blend,
    [a, b, result]: &[Matrix; 3],
    tile: Tile,
) {
    let bases = [
        a.extent.resolve(memory).cast_mut(),
        b.extent.resolve(memory).cast_mut(),
        result.extent.resolve_mut(memory),
    ];
    let mut addresses = [[std::ptr::null_mut(); MAX_TILE_VECTORS]; 3];
    for ((matrix, base), rows) in [a, b, result].into_iter().zip(bases).zip(&mut addresses) {
        matrix.rows.addresses(simd, base, tile.row, &mut rows[..tile.rows]);
    }
    let [a, b, results] = addresses.each_ref().map(|rows| &rows[..tile.rows]);
    let rows = ByteRows { operands: [a, b], results, column: tile.column, count: tile.columns };
    // SAFETY: the caller's promise.
    unsafe { blend.run_on_bytes(simd, rows) };
}
