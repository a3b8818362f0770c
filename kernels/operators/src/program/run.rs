//! Running a program on one tile.

use std::mem::MaybeUninit;

use fearless_simd::i32x16;
use fearless_simd::prelude::*;

use super::{Action, Line, MAX_LIVE_VALUES, Operand, Program, SCRATCH_VECTORS, STAGGER};
use crate::access::Matrix;
use crate::format::{Format, with_format};
use crate::machine::{Machine, VECTOR_BYTES, Vector};
use crate::op::{Fold, with_fold};
use crate::{LANES, Memory};

/// A block of a program's rows and columns.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tile {
    pub row: usize,
    pub rows: usize,
    pub column: usize,
    pub columns: usize,
}

impl Tile {
    /// The vectors of each row.
    pub fn vectors(&self) -> usize {
        self.columns.div_ceil(LANES)
    }
}

/// The registers of one thread. It lives on the stack.
pub(crate) type Scratch = MaybeUninit<[Line; SCRATCH_VECTORS]>;

/// The vectors of a value. A step of zero repeats a row, or the one vector of a row.
#[derive(Clone, Copy)]
struct Stream {
    start: *const u8,
    row_step: isize,
    step: isize,
}

impl Stream {
    fn in_register(start: *const u8, vectors: usize, has_columns: bool) -> Self {
        let row_step = (if has_columns { vectors } else { 1 } * VECTOR_BYTES) as isize;
        Self { start, row_step, step: if has_columns { VECTOR_BYTES as isize } else { 0 } }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> *const u8 {
        self.start.wrapping_offset(row as isize * self.row_step)
    }
}

/// One operation over a tile. Only this module builds one, from streams that cover the tile.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    inputs: [Stream; 3],
    output: Stream,
    rows: usize,
    vectors: usize,
}

impl Pass {
    /// Makes one long row of the tile where possible, and walks down the columns of short rows.
    #[inline]
    fn new(mut inputs: [Stream; 3], mut output: Stream, rows: usize, vectors: usize) -> Self {
        if inputs.iter().chain([&output]).all(|stream| stream.row_step == stream.step * vectors as isize) {
            return Self { inputs, output, rows: 1, vectors: rows * vectors };
        }
        if vectors < rows {
            for stream in inputs.iter_mut().chain([&mut output]) {
                std::mem::swap(&mut stream.step, &mut stream.row_step);
            }
            return Self { inputs, output, rows: vectors, vectors: rows };
        }
        Self { inputs, output, rows, vectors }
    }

    pub fn run<S: Machine>(&self, simd: S, operation: impl Fn([Vector<S>; 3]) -> Vector<S>) {
        simd.vectorize(
            #[inline(always)]
            move || {
                // Locals, unlike captures, cannot be taken for the memory that the loop writes.
                let (operation, Self { inputs: [a, b, c], output, rows, vectors }) = (operation, *self);
                for row in 0..rows {
                    let mut at = [a.row(row), b.row(row), c.row(row), output.row(row)];
                    for _ in 0..vectors {
                        // SAFETY: the streams cover the rows and vectors of the tile, and the last is writable.
                        unsafe {
                            simd.write(
                                at[3].cast_mut(),
                                operation([simd.read(at[0]), simd.read(at[1]), simd.read(at[2])]),
                            )
                        };
                        for (at, step) in at.iter_mut().zip([a.step, b.step, c.step, output.step]) {
                            *at = at.wrapping_offset(step);
                        }
                    }
                }
            },
        );
    }
}

/// The tile where it lies, if its rows are evenly spaced there, and are whole vectors or may be overread.
#[inline]
fn in_place(
    matrix: &Matrix,
    base: *mut u8,
    tile: Tile,
    may_overread: impl FnOnce() -> bool,
) -> Option<Stream> {
    if !(matrix.element.size() == 4
        && matrix.has_columns
        && (tile.columns.is_multiple_of(LANES) || may_overread()))
    {
        return None;
    }
    let (offset, run) = matrix.rows.locate(tile.row);
    let start = base.wrapping_offset(offset).wrapping_add(tile.column * 4).cast_const();
    (run >= tile.rows).then_some(Stream {
        start,
        row_step: matrix.rows.stride(),
        step: VECTOR_BYTES as isize,
    })
}

impl Program {
    /// Runs on `tile`. If there is a source, its rows of whole vectors are at the start of `scratch`.
    pub fn run<S: Machine>(&self, simd: S, memory: &dyn Memory, tile: Tile, scratch: &mut Scratch) {
        let vectors = tile.vectors();
        assert!(tile.row + tile.rows <= self.rows && tile.column + tile.columns <= self.columns);
        assert!(tile.rows * vectors <= self.capacity);
        let scratch = scratch.as_mut_ptr().cast::<u8>();
        let mut streams = [MaybeUninit::uninit(); MAX_LIVE_VALUES];
        streams[0].write(Stream::in_register(scratch, vectors, true));
        let mut actions = self.actions.iter().peekable();
        while let Some((action, register)) = actions.next() {
            let output = scratch.wrapping_add(register * (self.capacity + STAGGER) * VECTOR_BYTES);
            let stream = |operand| match operand {
                // SAFETY: an operand's register was written by an earlier action, or holds the source.
                Operand::Register(register) => unsafe { streams[register].assume_init() },
                Operand::Constant(index) => {
                    Stream { start: (&raw const self.constants[index]).cast(), row_step: 0, step: 0 }
                }
            };
            let result = match *action {
                Action::Apply { ref op, operands, has_columns } => {
                    // A result that is stored next may as well be written there.
                    let stored = match actions.peek() {
                        Some((Action::Store(Operand::Register(stored), matrix), _))
                            if stored == register && has_columns =>
                        {
                            in_place(matrix, matrix.extent.resolve(memory), tile, || false)
                                .inspect(|_| _ = actions.next())
                        }
                        _ => None,
                    };
                    let output = stored.unwrap_or(Stream::in_register(output, vectors, has_columns));
                    op.apply(
                        simd,
                        &Pass::new(
                            operands.map(stream),
                            output,
                            tile.rows,
                            if has_columns { vectors } else { 1 },
                        ),
                    );
                    output
                }
                Action::Load(ref matrix) => {
                    let base = matrix.extent.resolve(memory);
                    match in_place(matrix, base, tile, || matrix.extent.allows_overread(memory)) {
                        Some(stream) => stream,
                        // SAFETY: the tile lies in the matrix, which `base` starts, and fits a register.
                        None => with_format!(matrix.element, F => unsafe {
                            load::<S, F>(simd, matrix, base, tile, output)
                        }),
                    }
                }
                Action::Reduce(reducer, operand) => {
                    // SAFETY: the stream covers the tile, and a register has a vector for each row.
                    with_fold!(reducer, F => unsafe { reduce::<S, F>(simd, stream(operand), tile, output) });
                    Stream::in_register(output, vectors, false)
                }
                Action::Store(operand, ref matrix) => {
                    let base = matrix.extent.resolve(memory);
                    // SAFETY: the tile lies in the matrix, which `base` starts, and the stream covers it.
                    with_format!(matrix.element, F => unsafe {
                        store::<S, F>(simd, matrix, base, tile, stream(operand));
                    });
                    continue;
                }
            };
            streams[*register].write(result);
        }
    }
}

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
    let (mut row, stride) = (0, matrix.rows.stride());
    while row < rows {
        let (offset, run) = matrix.rows.locate(first + row);
        let (mut address, end) = (base.wrapping_offset(offset), rows.min(row + run));
        let count = if joins { end - row } else { 1 };
        while row < end {
            visit(row, address, count);
            (row, address) = (row + count, address.wrapping_offset(stride));
        }
    }
}

/// # Safety
///
/// `base` must be the start of the matrix, the tile inside it, and `register` large enough for the tile.
unsafe fn load<S: Machine, F: Format>(
    simd: S,
    matrix: &Matrix,
    base: *mut u8,
    tile: Tile,
    register: *mut u8,
) -> Stream {
    let mut stream = Stream::in_register(register, tile.vectors(), matrix.has_columns);
    let base = base.wrapping_add(if matrix.has_columns { tile.column * F::SIZE } else { 0 });
    let rows = if matrix.rows.are_all_the_same() { 1 } else { tile.rows };
    let joins = matrix.has_columns && rows_adjoin::<F>(matrix, tile);
    simd.vectorize(
        #[inline(always)]
        move || {
            let (mut output, columns, has_columns) = (register, tile.columns, matrix.has_columns);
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
    if rows == 1 {
        stream.row_step = 0;
    }
    stream
}

/// # Safety
///
/// `base` must be the start of the matrix, the tile inside it, and the stream must cover the tile.
unsafe fn store<S: Machine, F: Format>(simd: S, matrix: &Matrix, base: *mut u8, tile: Tile, stream: Stream) {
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

/// Folds each row into sixteen lanes, then those as a tree.
///
/// # Safety
///
/// The stream must cover the tile, and `register` have a vector for each row.
unsafe fn reduce<S: Machine, F: Fold>(simd: S, stream: Stream, tile: Tile, register: *mut u8) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let (stream, tile, identity) = (stream, tile, simd.ints(F::IDENTITY));
            let lanes = i32x16::load_array(simd, std::array::from_fn(|lane| lane as i32));
            let in_last_vector = lanes.simd_le(((tile.columns - 1) % LANES) as i32);
            // Four rows at a time hide the latency of each fold.
            for first in (0..tile.rows).step_by(4) {
                let rows = [0, 1, 2, 3].map(|row| (first + row).min(tile.rows - 1));
                let (starts, mut totals, mut offset) = (rows.map(|row| stream.row(row)), [identity; 4], 0);
                macro_rules! fold {
                    (|$total:ident, $start:ident| $other:expr) => {
                        for ($total, $start) in totals.iter_mut().zip(&starts) {
                            *$total = F::fold(*$total, $other);
                        }
                    };
                }
                // SAFETY: the caller's promise.
                unsafe {
                    for _ in 1..tile.vectors() {
                        fold!(|total, start| simd.read(start.offset(offset)));
                        offset += stream.step;
                    }
                    fold!(|total, start| in_last_vector.select(simd.read(start.offset(offset)), identity));
                    let halves =
                        [fold_pairs::<S, F>(totals[0], totals[1]), fold_pairs::<S, F>(totals[2], totals[3])];
                    let quarters = fold_pairs::<S, F>(halves[0], halves[1]);
                    let eighths = fold_pairs::<S, F>(quarters, quarters);
                    let totals = fold_pairs::<S, F>(eighths, eighths).to_array();
                    for (total, row) in totals.iter().zip(&rows) {
                        simd.write(register.add(row * VECTOR_BYTES), simd.ints(*total));
                    }
                }
            }
        },
    );
}

/// Folds neighbouring lanes: those of `a` into the low half, and those of `b` into the high half.
#[inline(always)]
fn fold_pairs<S: Machine, F: Fold>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    let (even, odd) = a.deinterleave(b);
    F::fold(even, odd)
}
