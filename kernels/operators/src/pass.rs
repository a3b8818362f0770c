//! One operation over the vectors of a tile.

use crate::machine::{Machine, VECTOR_BYTES, Vector};

/// The vectors of a value. A step of zero repeats a row, or the one vector of a row.
#[derive(Clone, Copy)]
pub(crate) struct Stream {
    pub start: *const u8,
    pub row_step: isize,
    pub step: isize,
}

impl Stream {
    pub fn in_register(start: *const u8, vectors: usize, has_columns: bool) -> Self {
        let row_step = (if has_columns { vectors } else { 1 } * VECTOR_BYTES) as isize;
        Self { start, row_step, step: if has_columns { VECTOR_BYTES as isize } else { 0 } }
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> *const u8 {
        self.start.wrapping_offset(row as isize * self.row_step)
    }
}

/// One operation over a tile.
#[derive(Clone, Copy)]
pub(crate) struct Pass {
    inputs: [Stream; 3],
    output: Stream,
    rows: usize,
    vectors: usize,
}

impl Pass {
    /// Makes one long row of the tile where possible, and walks down the columns of short rows.
    ///
    /// # Safety
    ///
    /// While the pass lives, each stream must cover the rows and vectors, and the output be writable.
    #[inline(always)]
    pub unsafe fn new([a, b, c]: [Stream; 3], output: Stream, rows: usize, vectors: usize) -> Self {
        let joins = |stream: Stream| stream.row_step == stream.step * vectors as isize;
        let turned = |stream: Stream| Stream { row_step: stream.step, step: stream.row_step, ..stream };
        if joins(a) && joins(b) && joins(c) && joins(output) {
            Self { inputs: [a, b, c], output, rows: 1, vectors: rows * vectors }
        } else if vectors < rows {
            Self {
                inputs: [turned(a), turned(b), turned(c)],
                output: turned(output),
                rows: vectors,
                vectors: rows,
            }
        } else {
            Self { inputs: [a, b, c], output, rows, vectors }
        }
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
                        // SAFETY: the promise made to `new`.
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
