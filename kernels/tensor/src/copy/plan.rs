use std::ops::Range;

use crate::{Layout, MAX_RANK};

/// One axis of a copy, with its byte stride on each side.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub count: usize,
    pub source: usize,
    pub destination: usize,
}

/// A strided copy as rows that are contiguous on both sides, with every axis merged that can be.
pub struct Plan {
    pub row_bytes: usize,
    /// Innermost first. Unused axes have a count of 1.
    axes: [Axis; MAX_RANK],
}

impl Plan {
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
        Self { row_bytes, axes }
    }

    /// The axis that steps from one row to the next.
    pub fn inner(&self) -> Axis {
        self.axes[0]
    }

    pub fn rows(&self) -> usize {
        self.axes.iter().map(|axis| axis.count).product()
    }

    /// Splits `rows` into runs along the inner axis, and gives each run's two byte offsets and length.
    #[inline]
    pub fn for_each_run(&self, rows: Range<usize>, mut visit: impl FnMut(usize, usize, usize)) {
        let mut position = [0; MAX_RANK];
        let (mut source, mut destination, mut rest) = (0, 0, rows.start);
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
        let mut remaining = rows.len();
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
