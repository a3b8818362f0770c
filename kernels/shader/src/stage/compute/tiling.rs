//! Cutting a dispatch into tasks.

/// The workgroups of one task: half-open ranges. A row is a value of y and z.
pub struct Tile {
    pub rows: [u32; 2],
    pub columns: [u32; 2],
}

/// A dispatch cut into runs of consecutive workgroups. Tasks start in order, so a workgroup that waits
/// for an earlier one never waits for a task that has not started.
pub struct Tiling {
    columns: u32,
    rows: u32,
    width: u32,
    height: u32,
}

impl Tiling {
    /// About `wanted` tasks, whose widths are multiples of `step`.
    pub fn new(columns: u32, rows: u32, step: u32, wanted: u64) -> Self {
        let wanted = wanted.clamp(1, u32::MAX.into()) as u32;
        let width = columns.div_ceil(wanted.div_ceil(rows)).next_multiple_of(step);
        Self { columns, rows, width, height: rows.div_ceil(wanted) }
    }

    pub fn tasks(&self) -> usize {
        self.columns.div_ceil(self.width) as usize * self.rows.div_ceil(self.height) as usize
    }

    pub fn tile(&self, task: usize) -> Tile {
        let across = self.columns.div_ceil(self.width) as usize;
        let range = |index: usize, size: u32, end: u32| {
            [index as u32 * size, (index as u32 * size).saturating_add(size).min(end)]
        };
        Tile {
            rows: range(task / across, self.height, self.rows),
            columns: range(task % across, self.width, self.columns),
        }
    }
}
