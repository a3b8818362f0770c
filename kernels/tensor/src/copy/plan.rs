use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::{Layout, MAX_RANK};

/// The offsets of rows in the source and in the destination.
pub type Rows = SmallVec<[(usize, usize); 1]>;

/// One axis of a copy, with its byte stride on each side.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub count: usize,
    pub source: usize,
    pub destination: usize,
}

impl Axis {
    /// The offsets of `rows` at each of the first `count` steps.
    pub fn repeat(&self, rows: &[(usize, usize)], count: usize) -> Rows {
        let at = |step: usize| {
            rows.iter().map(move |(from, to)| (from + step * self.source, to + step * self.destination))
        };
        (0..count).flat_map(at).collect()
    }
}

/// Short inner axes are unrolled into cells of up to this many rows, so that stepping through them costs little.
const MAX_CELL_ROWS: usize = 128;
const MAX_CELL_ROW_BYTES: usize = 256;

/// A strided copy as cells of rows that are contiguous on both sides, with every axis merged that can be.
pub struct Plan {
    pub row_bytes: usize,
    /// The offset of each row of a cell in the source and in the destination, in rising order.
    pub cell: Rows,
    /// Innermost first. Unused axes have a count of 1.
    axes: [Axis; MAX_RANK],
}

impl Plan {
    #[inline(always)]
    pub fn new(source: &Layout, destination: &Layout) -> Self {
        let mut row_bytes = source.element_size();
        let mut axes = [Axis { count: 1, source: 0, destination: 0 }; MAX_RANK];
        let mut used = 0;
        for index in (0..source.rank()).rev().filter(|&index| source.dims()[index] > 1) {
            let axis = Axis {
                count: source.dims()[index],
                source: source.strides()[index],
                destination: destination.strides()[index],
            };
            let continues = |source, destination| (axis.source, axis.destination) == (source, destination);
            match axes[..used].last_mut() {
                None if continues(row_bytes, row_bytes) => row_bytes *= axis.count,
                Some(inner) if continues(inner.source * inner.count, inner.destination * inner.count) => {
                    inner.count *= axis.count;
                }
                _ => {
                    axes[used] = axis;
                    used += 1;
                }
            }
        }
        let mut cell: Rows = smallvec![(0, 0)];
        while row_bytes <= MAX_CELL_ROW_BYTES
            && axes[1].count > 1
            && cell.len() * axes[0].count <= MAX_CELL_ROWS
        {
            cell = axes[0].repeat(&cell, axes[0].count);
            axes[0].count = 1;
            axes.rotate_left(1);
        }
        Self { row_bytes, cell, axes }
    }

    /// The axis that steps from one cell to the next.
    pub fn inner(&self) -> Axis {
        self.axes[0]
    }

    pub fn cells(&self) -> usize {
        self.axes.iter().map(|axis| axis.count).product()
    }

    /// Splits `cells` into runs along the inner axis, and gives each run's two byte offsets and length.
    #[inline]
    pub fn for_each_run(&self, cells: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        let mut position = [0; MAX_RANK];
        let mut source = 0;
        let mut destination = 0;
        let mut rest = cells.start;
        for (index, axis) in position.iter_mut().zip(&self.axes) {
            if rest == 0 {
                break;
            }
            (*index, rest) = (rest % axis.count, rest / axis.count);
            source += *index * axis.source;
            destination += *index * axis.destination;
        }
        let inner = self.inner();
        let mut first = std::mem::take(&mut position[0]);
        source -= first * inner.source;
        destination -= first * inner.destination;
        let mut remaining = cells.len();
        while remaining > 0 {
            let count = remaining.min(inner.count - first);
            visit(source + first * inner.source, destination + first * inner.destination, count);
            (first, remaining) = (0, remaining - count);
            for (index, axis) in position.iter_mut().zip(&self.axes).skip(1) {
                if *index + 1 < axis.count {
                    *index += 1;
                    source += axis.source;
                    destination += axis.destination;
                    break;
                }
                source -= *index * axis.source;
                destination -= *index * axis.destination;
                *index = 0;
            }
        }
    }
}
