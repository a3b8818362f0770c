//! GATHER and SCATTER: rows moved to or from positions that the data names.

use crate::access::{Extent, Matrix};
use crate::machine::copy_run;
use crate::{Executor, Kernel, View};

/// Copies between the rows of `[N, W, C]` and those rows of `[N, K, C]` that indices `[N, W]` select.
/// An index out of range gathers zeros and scatters nothing.
pub struct Indexed {
    table: Extent,
    table_steps: [isize; 2],
    table_rows: usize,
    indices: Matrix,
    rows: Matrix,
    batches: usize,
    rows_per_batch: usize,
    row_bytes: usize,
    scatters: bool,
}

impl Indexed {
    /// Channels must be adjacent in `table` and `rows`.
    pub fn new(table: &View, indices: &View, rows: &View, scatters: bool) -> Self {
        let channels = rows.dims[2];
        assert!(table.is_dense_over(channels) && rows.is_dense_over(channels) && indices.element.size() == 4);
        assert!(table.dims[0] == rows.dims[0] && table.dims[2] == channels && table.element == rows.element);
        let count = rows.dims[0] * rows.dims[1];
        Self {
            table: Extent::new(table, 0),
            table_steps: [table.strides[0], table.strides[1]],
            table_rows: table.dims[1],
            indices: Matrix::new(indices, count, 1),
            rows: Matrix::new(rows, count, channels),
            batches: rows.dims[0],
            rows_per_batch: rows.dims[1],
            row_bytes: channels * rows.element.size(),
            scatters,
        }
    }
}

impl Kernel for Indexed {
    fn run(&self, executor: &dyn Executor) {
        // One thread scatters each batch, so that the last of two equal indices always wins.
        let unit = if self.scatters { self.rows_per_batch } else { 1 };
        let units = self.batches * self.rows_per_batch / unit;
        executor.split(units, unit * (4 + self.row_bytes / 16), &|units, context| {
            let memory = context.memory;
            let indices = self.indices.extent.resolve(memory);
            let (table, rows) = if self.scatters {
                (self.table.resolve_mut(memory), self.rows.extent.resolve(memory).cast_mut())
            } else {
                (self.table.resolve(memory).cast_mut(), self.rows.extent.resolve_mut(memory))
            };
            let mut position = units.start * unit;
            let end = units.end * unit;
            while position < end {
                let (index_offset, index_run) = self.indices.rows.locate(position);
                let (row_offset, row_run) = self.rows.rows.locate(position);
                let batch = position / self.rows_per_batch;
                let run = index_run.min(row_run).min(end.min((batch + 1) * self.rows_per_batch) - position);
                let table = table.wrapping_offset(batch as isize * self.table_steps[0]);
                for step in 0..run as isize {
                    let row = rows.wrapping_offset(row_offset + step * self.rows.rows.stride());
                    // SAFETY: the position is in both matrices, and the index is read once and checked.
                    unsafe {
                        let index = indices.offset(index_offset + step * self.indices.rows.stride());
                        let index = u32::from_ne_bytes(index.cast::<[u8; 4]>().read_volatile()) as usize;
                        let entry = table.wrapping_offset((index as isize).wrapping_mul(self.table_steps[1]));
                        match (index < self.table_rows, self.scatters) {
                            (true, false) => copy_run(entry, row, self.row_bytes),
                            (true, true) => copy_run(row, entry, self.row_bytes),
                            (false, false) => row.write_bytes(0, self.row_bytes),
                            (false, true) => {}
                        }
                    }
                }
                position += run;
            }
        });
    }
}
