//! Running a program on one tile.

use super::reduce::{broadcast_rows, reduce};
use super::transfer::{blend_bytes, load, store, store_compact};
use super::{Action, MAX_LIVE_VALUES, Program, Shape, Storage};
use crate::access::Matrix;
use crate::fold::with_fold;
use crate::format::with_format;
use crate::machine::{Machine, VECTOR_BYTES};
use crate::pass::{Pass, Stream};
use crate::{Context, LANES};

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

/// The stream of each register. Whole [`Stream`]s would be copied in wider pieces than they were written in,
/// which stalls the copy.
struct Streams {
    starts: [*const u8; MAX_LIVE_VALUES],
    row_steps: [isize; MAX_LIVE_VALUES],
    steps: [isize; MAX_LIVE_VALUES],
}

impl Streams {
    fn new() -> Self {
        Self { starts: [std::ptr::null(); _], row_steps: [0; _], steps: [0; _] }
    }

    #[inline(always)]
    fn get(&self, register: usize) -> Stream {
        Stream {
            start: self.starts[register],
            row_step: self.row_steps[register],
            step: self.steps[register],
        }
    }

    #[inline(always)]
    fn set(&mut self, register: usize, stream: Stream) {
        (self.starts[register], self.row_steps[register], self.steps[register]) =
            (stream.start, stream.row_step, stream.step);
    }
}

/// The tile where it lies, if its rows are evenly spaced there, and are whole vectors or may be overread.
#[inline(always)]
fn in_place(
    matrix: &Matrix,
    base: *const u8,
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
    let start = base.wrapping_offset(offset).wrapping_add(tile.column * 4);
    (run >= tile.rows).then_some(Stream {
        start,
        row_step: matrix.rows.stride(),
        step: VECTOR_BYTES as isize,
    })
}

impl Program {
    /// The address of register 0, where the owning kernel puts what it produces, in rows of whole vectors.
    #[inline]
    pub fn first_register(&self, context: &Context) -> *mut u8 {
        assert!(self.workspace() <= context.workspace.len());
        context.workspace.as_ptr()
    }

    pub fn run<S: Machine>(&self, simd: S, context: &Context, tile: Tile) {
        let memory = context.memory;
        let vectors = tile.vectors();
        assert!(tile.row + tile.rows <= self.rows && tile.column + tile.columns <= self.columns);
        assert!(tile.rows * vectors <= self.capacity);
        let registers = self.first_register(context);
        let mut streams = Streams::new();
        streams.set(0, Stream::in_register(registers, vectors, true));
        let mut actions = self.actions.iter().peekable();
        while let Some((action, register)) = actions.next() {
            let output = registers.wrapping_add(register * self.register_bytes());
            let stream = |operand| match operand {
                Storage::Register(register) => streams.get(register),
                Storage::Constant(index) => {
                    Stream { start: (&raw const self.constants[index]).cast(), row_step: 0, step: 0 }
                }
            };
            let result = match *action {
                Action::Apply { ref op, operands, shape } => {
                    let has_columns = shape == Shape::Full;
                    // A compact value is a column of whole vectors.
                    let rows = if shape == Shape::Compact { tile.rows.div_ceil(LANES) } else { tile.rows };
                    // A result that is stored next may as well be written there.
                    let stored = match actions.peek() {
                        Some((Action::Store(Storage::Register(stored), matrix), _))
                            if stored == register && has_columns =>
                        {
                            in_place(matrix, matrix.extent.resolve_mut(memory), tile, || false)
                                .inspect(|_| _ = actions.next())
                        }
                        _ => None,
                    };
                    let output = stored.unwrap_or(Stream::in_register(output, vectors, has_columns));
                    let (vectors, [a, b, c]) = (if has_columns { vectors } else { 1 }, operands);
                    // SAFETY: every stream is a register or a matrix in place, and covers the tile.
                    let pass = unsafe { Pass::new([stream(a), stream(b), stream(c)], output, rows, vectors) };
                    op.apply(simd, &pass);
                    output
                }
                Action::Load(ref matrix) => {
                    let base = matrix.extent.resolve(memory);
                    match in_place(matrix, base, tile, || matrix.extent.allows_overread(memory)) {
                        Some(stream) => stream,
                        None => {
                            // SAFETY: the tile lies in the matrix, which `base` starts, and fits a register.
                            with_format!(matrix.element, F => unsafe {
                                load::<S, F>(simd, matrix, base, tile, output);
                            });
                            let stream = Stream::in_register(output, vectors, matrix.has_columns);
                            if matrix.rows.are_all_the_same() {
                                Stream { row_step: 0, ..stream }
                            } else {
                                stream
                            }
                        }
                    }
                }
                Action::Reduce(reducer, operand) => {
                    // SAFETY: the stream covers the tile, and a register has a vector for each row.
                    with_fold!(reducer, F => unsafe { reduce::<S, F>(simd, reducer, stream(operand), tile, output) });
                    Stream::in_register(output, vectors, false)
                }
                Action::BlendBytes(blend, ref matrices) => {
                    // SAFETY: the tile lies in the matrices.
                    unsafe { blend_bytes(simd, memory, blend, matrices, tile) };
                    continue;
                }
                Action::Broadcast => {
                    // SAFETY: a register has a vector for each row.
                    unsafe { broadcast_rows(simd, tile.rows, output) };
                    continue;
                }
                Action::StoreCompact(operand, ref matrix) => {
                    let base = matrix.extent.resolve_mut(memory);
                    let lanes = stream(operand).start;
                    // SAFETY: only a matrix of adjacent elements is stored so, and the tile lies in it.
                    with_format!(matrix.element, F => unsafe {
                        store_compact::<S, F>(simd, base, tile, lanes);
                    });
                    continue;
                }
                Action::Store(operand, ref matrix) => {
                    let base = matrix.extent.resolve_mut(memory);
                    // SAFETY: the tile lies in the matrix, which `base` starts, and the stream covers it.
                    with_format!(matrix.element, F => unsafe {
                        store::<S, F>(simd, matrix, base, tile, stream(operand));
                    });
                    continue;
                }
            };
            streams.set(*register, result);
        }
    }
}
