use crate::{Element, ReadOnly, Span, Writable};

pub const MAX_RANK: usize = 8;

/// A shape with byte strides, outermost axis first.
///
/// The rank is 1 to [`MAX_RANK`], no dimension is 0, the innermost stride is the element size, each
/// stride covers the axes inside it, and [`size`](Self::size) fits an `isize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    rank: usize,
    dims: [usize; MAX_RANK],
    strides: [usize; MAX_RANK],
}

impl Layout {
    /// Row-major with no padding. `None` if that would break the invariants.
    pub fn packed(dims: &[usize], element_size: usize) -> Option<Self> {
        let mut strides = [0; MAX_RANK];
        let strides = strides.get_mut(..dims.len())?;
        let mut inner = element_size;
        for (stride, &dim) in strides.iter_mut().zip(dims).rev() {
            *stride = inner;
            inner = inner.checked_mul(dim)?;
        }
        Self::strided(dims, strides)
    }

    /// The last stride is taken as the element size. `None` if the arguments break the invariants.
    #[inline(always)]
    pub fn strided(dims: &[usize], strides: &[usize]) -> Option<Self> {
        let rank = dims.len();
        if rank > MAX_RANK || strides.len() != rank {
            return None;
        }
        let element_size = *strides.last()?;
        let mut inner = 1;
        for (&dim, &stride) in dims.iter().zip(strides).rev() {
            if dim == 0 || stride < inner || stride % element_size != 0 {
                return None;
            }
            inner = stride.checked_mul(dim)?;
        }
        isize::try_from(inner).ok()?;
        let mut layout = Self { rank, dims: [1; MAX_RANK], strides: [0; MAX_RANK] };
        layout.dims[..rank].copy_from_slice(dims);
        layout.strides[..rank].copy_from_slice(strides);
        Some(layout)
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn dims(&self) -> &[usize] {
        &self.dims[..self.rank]
    }

    pub fn strides(&self) -> &[usize] {
        &self.strides[..self.rank]
    }

    pub fn element_size(&self) -> usize {
        self.strides[self.rank - 1]
    }

    pub fn elements(&self) -> usize {
        self.dims().iter().product()
    }

    /// The outermost stride times the outermost dimension: the bytes that Vulkan reserves.
    pub fn size(&self) -> usize {
        self.strides[0] * self.dims[0]
    }

    /// The bytes from the first element to the end of the last.
    #[inline]
    pub fn extent(&self) -> usize {
        let last: usize =
            self.dims().iter().zip(self.strides()).map(|(dim, stride)| (dim - 1) * stride).sum();
        last + self.element_size()
    }

    /// Whether the elements follow one another with no gap.
    pub fn is_packed(&self) -> bool {
        self.extent() == self.elements() * self.element_size()
    }

    /// The same shape with no padding.
    pub fn to_packed(&self) -> Self {
        Self::packed(self.dims(), self.element_size()).expect("packing never enlarges a layout")
    }
}

/// A typed, strided tensor in memory. Every element lies inside the span.
#[derive(Clone, Copy, Debug)]
pub struct TensorRef<'a, A = Writable> {
    span: Span<'a, A>,
    element: Element,
    layout: Layout,
}

/// A tensor that cannot be written through.
pub type ReadTensor<'a> = TensorRef<'a, ReadOnly>;

impl<'a, A: Copy> TensorRef<'a, A> {
    /// `None` if the layout is for another element size or does not fit the span.
    #[inline]
    pub fn new(span: Span<'a, A>, element: Element, layout: Layout) -> Option<Self> {
        let span = span.get(0, layout.extent())?;
        (layout.element_size() == element.size()).then_some(Self { span, element, layout })
    }

    /// The bytes from the first element to the end of the last.
    pub fn span(&self) -> Span<'a, A> {
        self.span
    }

    pub fn read_only(&self) -> ReadTensor<'a> {
        TensorRef { span: self.span.read_only(), element: self.element, layout: self.layout }
    }

    pub fn element(&self) -> Element {
        self.element
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}
