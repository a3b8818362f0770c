//! How the output of a matrix product is divided among threads.

use std::ops::Range;

use crate::context::share;

/// Parts of fewer rows would wait for their weights, so the panels are divided instead.
const MIN_PART_ROWS: usize = 96;
/// With this many parts for each task, one more or less hardly matters.
const MANY_PARTS: usize = 8;
/// Threads that each get this many panels, or strips, end at about the same time.
const BALANCED_SHARE: usize = 4;

/// The output of each batch, as strips of rows by panels of columns.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub batches: usize,
    pub rows: usize,
    pub strip_rows: usize,
    pub panels: usize,
    /// Whether threads had better all read the whole input than all read the whole weights.
    pub prefers_columns: bool,
}

/// Some rows and panels of one batch.
pub(super) struct Part {
    pub batch: usize,
    pub rows: Range<usize>,
    pub panels: Range<usize>,
}

/// A grid cut into parts. They are numbered so that a thread's neighbouring parts share the costlier operand.
pub(super) struct Partition {
    grid: Grid,
    row_parts: usize,
    panel_parts: usize,
    is_column_major: bool,
}

impl Partition {
    /// Cuts the grid so that `tasks` tasks get about the same.
    pub fn new(grid: Grid, tasks: usize, threads: usize) -> Self {
        let divides_evenly = |parts: usize| parts.is_multiple_of(tasks) || parts >= MANY_PARTS * tasks;
        let parts_per_batch = (1..tasks).find(|parts| divides_evenly(parts * grid.batches)).unwrap_or(tasks);
        let threads = threads.min(parts_per_batch);
        let strips = grid.rows.div_ceil(grid.strip_rows);

        let panels_balance = grid.panels >= BALANCED_SHARE * threads;
        let strips_balance = strips >= BALANCED_SHARE * threads;
        if grid.prefers_columns && (panels_balance || !strips_balance) {
            // Rows are divided only if there are too few panels to give each thread two parts.
            let row_parts = (2 * threads).min(parts_per_batch).div_ceil(grid.panels).min(strips);
            let panel_parts = grid.panels.min(parts_per_batch);
            return Self { grid, row_parts, panel_parts, is_column_major: true };
        }
        // Both are multiples of the threads, so that each thread keeps to its own rows.
        let tall_parts = (grid.rows / MIN_PART_ROWS / threads).max(1) * threads;
        let needed_parts = parts_per_batch.div_ceil(grid.panels).next_multiple_of(threads);
        let row_parts = tall_parts.max(needed_parts).min(parts_per_batch).min(strips);
        let panel_parts = parts_per_batch.div_ceil(row_parts).min(grid.panels);
        Self { grid, row_parts, panel_parts, is_column_major: false }
    }

    pub fn count(&self) -> usize {
        self.grid.batches * self.row_parts * self.panel_parts
    }

    pub fn part(&self, index: usize) -> Part {
        let Grid { rows, strip_rows, panels, .. } = self.grid;
        let parts_per_batch = self.row_parts * self.panel_parts;
        let position = index % parts_per_batch;
        let (row_part, panel_part) = if self.is_column_major {
            (position % self.row_parts, position / self.row_parts)
        } else {
            (position / self.panel_parts, position % self.panel_parts)
        };
        let strips = share(rows.div_ceil(strip_rows), self.row_parts, row_part);
        Part {
            batch: index / parts_per_batch,
            rows: strips.start * strip_rows..rows.min(strips.end * strip_rows),
            panels: share(panels, self.panel_parts, panel_part),
        }
    }
}
