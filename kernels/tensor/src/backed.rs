use crate::TensorRef;

/// The highest rank of a tensor with a rolling backing.
pub const MAX_ROLLING_RANK: usize = 4;

/// A tensor with the memory that backs it: either all its elements, or a rolling window.
///
/// An element's place in the window is its coordinates, each modulo the window's size on that axis.
#[derive(Clone, Copy, Debug)]
pub struct BackedTensor<'a> {
    window: TensorRef<'a>,
    rolling_dims: Option<&'a [usize]>,
}

impl<'a> BackedTensor<'a> {
    /// A tensor of the shape `dims` that rolls through `window`.
    ///
    /// # Panics
    ///
    /// Unless the window fits in the shape, and both have the same rank of at most [`MAX_ROLLING_RANK`].
    pub fn rolling(window: TensorRef<'a>, dims: &'a [usize]) -> Self {
        let wraps = window.layout().dims();
        assert!(dims.len() == wraps.len() && dims.len() <= MAX_ROLLING_RANK, "a window of the wrong rank");
        assert!(wraps.iter().zip(dims).all(|(wrap, dim)| wrap <= dim), "a window beyond the tensor");
        Self { window, rolling_dims: Some(dims) }
    }

    /// What memory holds, which is the whole of a tensor that does not roll.
    pub fn window(&self) -> &TensorRef<'a> {
        &self.window
    }

    pub fn is_rolling(&self) -> bool {
        self.rolling_dims.is_some()
    }

    /// The full shape.
    pub fn dims(&self) -> &[usize] {
        self.rolling_dims.unwrap_or_else(|| self.window.layout().dims())
    }
}

impl<'a> From<TensorRef<'a>> for BackedTensor<'a> {
    fn from(whole: TensorRef<'a>) -> Self {
        Self { window: whole, rolling_dims: None }
    }
}
