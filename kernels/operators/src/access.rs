//! The checked way from a view to an address.

use softtensor_tensor::Element;

use crate::machine::Machine;
use crate::{BufferId, Memory, View};

/// The bytes that a view spans.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    buffer: BufferId,
    origin: usize,
    end: usize,
}

impl Extent {
    pub fn new(view: &View, overread: usize) -> Self {
        let reaches = || view.axes().map(|(dim, stride)| (dim as i128 - 1) * stride as i128);
        let origin = view.offset as i128;
        assert!(origin + reaches().map(|reach| reach.min(0)).sum::<i128>() >= 0, "{view:?} starts too early");
        let last = origin + reaches().map(|reach| reach.max(0)).sum::<i128>();
        let end = usize::try_from(last + (view.element.size() + overread) as i128).unwrap_or(usize::MAX);
        Self { buffer: view.buffer, origin: view.offset as usize, end }
    }

    /// Whether a vector may be read from any element.
    #[inline]
    pub fn allows_overread(&self, memory: &dyn Memory) -> bool {
        self.end.saturating_add(crate::OVERREAD) <= memory.source(self.buffer).len()
    }

    /// The address of the view's first element. The whole extent is valid for as long as `memory` is.
    #[inline]
    pub fn resolve(&self, memory: &dyn Memory) -> *const u8 {
        let span = memory.source(self.buffer);
        assert!(self.end <= span.len(), "a view reaches outside buffer {}", self.buffer);
        span.as_ptr().wrapping_add(self.origin)
    }

    /// As [`Self::resolve`], for a view that is written.
    #[inline]
    pub fn resolve_mut(&self, memory: &dyn Memory) -> *mut u8 {
        let span = memory.destination(self.buffer);
        assert!(self.end <= span.len(), "a view reaches outside writable buffer {}", self.buffer);
        span.as_ptr().wrapping_add(self.origin)
    }
}

/// Byte offsets of rows that are numbered through several axes.
#[derive(Clone, Debug)]
pub(crate) struct Rows {
    /// Innermost first, and never empty.
    axes: Vec<(usize, isize)>,
}

impl Rows {
    /// Takes the axes outermost first.
    pub fn new(axes: &[(usize, isize)]) -> Self {
        Self { axes: if axes.is_empty() { vec![(1, 0)] } else { axes.iter().rev().copied().collect() } }
    }

    pub fn count(&self) -> usize {
        self.axes.iter().map(|axis| axis.0).product()
    }

    /// The distance between neighbouring rows of a run.
    pub fn stride(&self) -> isize {
        self.axes[0].1
    }

    pub fn are_all_the_same(&self) -> bool {
        self.axes.iter().all(|axis| axis.1 == 0)
    }

    /// The offset of `row`, and how many rows from there on are evenly spaced.
    #[inline]
    pub fn locate(&self, mut row: usize) -> (isize, usize) {
        let mut offset = 0;
        let mut run = 0;
        for (index, &(len, stride)) in self.axes.iter().enumerate() {
            let position;
            (row, position) = if row < len { (0, row) } else { (row / len, row % len) };
            offset += position as isize * stride;
            if index == 0 {
                run = len - position;
            }
        }
        (offset, run)
    }

    /// Writes the addresses of consecutive rows, starting with row `first`.
    #[inline]
    pub fn addresses<S: Machine>(
        &self,
        simd: S,
        base: *mut u8,
        mut first: usize,
        mut addresses: &mut [*mut u8],
    ) {
        while !addresses.is_empty() {
            let (offset, run) = self.locate(first);
            let (part, rest) = addresses.split_at_mut(run.min(addresses.len()));
            space_evenly(simd, base.wrapping_offset(offset), self.stride(), part);
            (first, addresses) = (first + run, rest);
        }
    }
}

#[inline]
pub(crate) fn space_evenly<S: Machine>(simd: S, start: *mut u8, step: isize, addresses: &mut [*mut u8]) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut address = start;
            let offsets: [isize; 8] = std::array::from_fn(|index| step.wrapping_mul(index as isize));
            let (vectors, rest) = addresses.as_chunks_mut();
            for vector in vectors {
                *vector = offsets.map(|offset| address.wrapping_offset(offset));
                address = address.wrapping_offset(step.wrapping_mul(8));
            }
            for place in rest {
                (*place, address) = (address, address.wrapping_offset(step));
            }
        },
    );
}

/// A view seen as rows of columns that are either adjacent or all the same element.
#[derive(Clone, Debug)]
pub(crate) struct Matrix {
    pub extent: Extent,
    pub element: Element,
    pub rows: Rows,
    /// False if each row holds one element, however many columns read it.
    pub has_columns: bool,
}

impl Matrix {
    /// The view has an element either for each row and column, or for each row.
    pub fn new(view: &View, rows: usize, columns: usize) -> Self {
        let mut runs = view.runs();
        let mut has_columns = false;
        if view.elements() != rows {
            assert!(view.run().is_multiple_of(columns), "{view:?} has no rows of {columns}");
            let (len, stride) = runs.pop().expect("a view of several elements has a run");
            has_columns = stride != 0;
            if len > columns {
                runs.push((len / columns, stride * columns as isize));
            }
        }
        let matrix =
            Self { extent: Extent::new(view, 0), element: view.element, rows: Rows::new(&runs), has_columns };
        assert_eq!(matrix.rows.count(), rows, "{view:?} has the wrong number of rows");
        matrix
    }
}

/// Counts through the pixels of a batch of images.
pub(crate) struct Pixel {
    pub image: usize,
    pub y: usize,
    pub x: usize,
}

impl Pixel {
    #[inline(always)]
    pub fn new(index: usize, height: usize, width: usize) -> Self {
        Self { image: index / width / height, y: index / width % height, x: index % width }
    }

    #[inline(always)]
    pub fn advance(&mut self, height: usize, width: usize) {
        self.x += 1;
        if self.x == width {
            (self.x, self.y) = (0, self.y + 1);
            if self.y == height {
                (self.y, self.image) = (0, self.image + 1);
            }
        }
    }
}
