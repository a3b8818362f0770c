//! Strided views, which make most data movement free.

use smallvec::SmallVec;
use softtensor_tensor::Element;

/// A shape, outermost axis first.
pub type Dims = SmallVec<[usize; 6]>;

/// Names a buffer to [`Memory`](crate::Memory).
pub type BufferId = usize;

/// Evenly spaced positions along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub start: usize,
    pub step: isize,
    pub len: usize,
}

impl Range {
    pub fn new(start: usize, len: usize) -> Self {
        Self { start, step: 1, len }
    }
}

/// A tensor inside a buffer. Offset and strides are in bytes; a stride may be zero or negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub buffer: BufferId,
    pub offset: isize,
    pub element: Element,
    pub dims: Dims,
    pub strides: SmallVec<[isize; 6]>,
}

impl View {
    /// Row-major from the start of the buffer.
    pub fn packed(buffer: BufferId, element: Element, dims: &[usize]) -> Self {
        let mut strides = SmallVec::from_elem(0, dims.len());
        let mut inner = element.size() as isize;
        for (stride, &dim) in strides.iter_mut().zip(dims).rev() {
            *stride = inner;
            inner *= dim as isize;
        }
        Self { buffer, offset: 0, element, dims: dims.into(), strides }
    }

    pub fn elements(&self) -> usize {
        self.dims.iter().product()
    }

    /// Axis `i` of the result is axis `order[i]` of this view.
    pub fn permuted(&self, order: &[usize]) -> Self {
        let dims = order.iter().map(|&axis| self.dims[axis]).collect();
        Self { dims, strides: order.iter().map(|&axis| self.strides[axis]).collect(), ..*self }
    }

    /// Takes one range for each axis.
    pub fn sliced(&self, ranges: &[Range]) -> Self {
        let mut view = self.clone();
        for (axis, range) in ranges.iter().enumerate() {
            view.offset += range.start as isize * self.strides[axis];
            view.dims[axis] = range.len;
            view.strides[axis] *= if range.len > 1 { range.step } else { 1 };
        }
        view
    }

    /// Repeats the axes of length one up to `dims`.
    pub fn broadcast(&self, dims: &[usize]) -> Self {
        let strides = self.axes().map(|(dim, stride)| if dim == 1 { 0 } else { stride }).collect();
        Self { dims: dims.into(), strides, ..*self }
    }

    /// The same elements in the same order under another shape, if strides can express that.
    pub fn reshaped(&self, dims: &[usize]) -> Option<Self> {
        let mut runs = self.runs();
        let mut left = 1;
        let mut stride = self.element.size() as isize;
        let mut strides = SmallVec::from_elem(0, dims.len());
        for (axis, &dim) in dims.iter().enumerate().rev() {
            if left == 1 && dim > 1 {
                (left, stride) = runs.pop()?;
            }
            if left % dim != 0 {
                return None;
            }
            strides[axis] = stride;
            left /= dim;
            stride *= dim as isize;
        }
        Some(Self { dims: dims.into(), strides, ..*self })
    }

    /// The number of consecutive elements that are always adjacent in memory, or always the same one.
    pub fn run(&self) -> usize {
        match self.runs().last() {
            Some(&(len, stride)) if stride == 0 || stride == self.element.size() as isize => len,
            _ => 1,
        }
    }

    /// Whether each `count` consecutive elements are adjacent in memory.
    pub fn is_dense_over(&self, count: usize) -> bool {
        count == 1 || self.run().is_multiple_of(count) && self.runs().last().is_some_and(|run| run.1 != 0)
    }

    /// Whether both views visit the same addresses in the same order.
    pub fn coincides_with(&self, other: &Self) -> bool {
        (self.buffer, self.offset) == (other.buffer, other.offset) && self.runs() == other.runs()
    }

    /// Whether all elements are one and the same.
    pub fn is_uniform(&self) -> bool {
        self.runs().iter().all(|run| run.1 == 0)
    }

    /// The byte offset of the element at `index` in row-major order.
    pub fn offset_of(&self, mut index: usize) -> isize {
        self.axes().rev().fold(self.offset, |offset, (dim, stride)| {
            let position = index % dim;
            index /= dim;
            offset + position as isize * stride
        })
    }

    pub(crate) fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.dims.iter().copied().zip(self.strides.iter().copied())
    }

    /// The fewest axes that visit the same addresses in the same order.
    pub(crate) fn runs(&self) -> SmallVec<[(usize, isize); 6]> {
        let mut runs = SmallVec::<[(usize, isize); 6]>::new();
        for (dim, stride) in self.axes().filter(|&(dim, _)| dim > 1) {
            match runs.last_mut() {
                Some(outer) if outer.1 == stride * dim as isize => *outer = (outer.0 * dim, stride),
                _ => runs.push((dim, stride)),
            }
        }
        runs
    }
}
