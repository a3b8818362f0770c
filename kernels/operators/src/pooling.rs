//! Folding a window of pixels, which also reduces any axis but the innermost.

use softtensor_tensor::Element;

use crate::access::Extent;
use crate::format::{Format, with_format};
use crate::machine::{Machine, VECTOR_BYTES};
use crate::op::{Fold, with_fold};
use crate::program::Tile;
use crate::tiled::Pixel;
use crate::{LANES, Memory, Reducer, View};

/// How windows move along one axis. Positions outside the input take no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub size: usize,
    pub stride: usize,
    /// How far before the input the first window starts.
    pub padding: usize,
    pub outputs: usize,
}

impl Window {
    /// The positions, in an axis of length `len`, that window `index` covers.
    #[inline(always)]
    pub fn covered(&self, index: usize, len: usize) -> std::ops::Range<usize> {
        let start = index * self.stride;
        start.saturating_sub(self.padding)..(start + self.size).saturating_sub(self.padding).min(len)
    }
}

pub struct Pooling {
    input: View,
    extent: Extent,
    reducer: Reducer,
    windows: [Window; 2],
}

impl Pooling {
    /// The element types that are read directly, here and by [`Resize`](crate::Resize).
    pub const ELEMENTS: [Element; 4] = [Element::I8, Element::I32, Element::F16, Element::F32];

    /// `input` is NHWC, with adjacent channels.
    pub fn new(input: View, reducer: Reducer, windows: [Window; 2]) -> Self {
        assert!(input.dims.len() == 4 && input.is_dense_over(input.dims[3]));
        Self { extent: Extent::new(&input, 0), input, reducer, windows }
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.input.dims[0] * self.windows[0].outputs * self.windows[1].outputs, self.input.dims[3])
    }

    pub(crate) fn cycles(&self) -> usize {
        self.windows[0].size.min(self.input.dims[1]) * self.windows[1].size.min(self.input.dims[2]) + 4
    }

    /// # Safety
    ///
    /// The tile must lie in the shape, and `register` have room for it.
    pub(crate) unsafe fn fill<S: Machine>(
        &self,
        simd: S,
        memory: &dyn Memory,
        tile: Tile,
        register: *mut u8,
    ) {
        let base = self.extent.resolve(memory);
        // SAFETY: the caller's promise.
        with_fold!(self.reducer, R => with_format!(self.input.element, F => unsafe {
            self.fill_as::<S, F, R>(simd, base, tile, register);
        }; I8 Byte, F16 Half));
    }

    unsafe fn fill_as<S: Machine, F: Format, R: Fold>(
        &self,
        simd: S,
        base: *const u8,
        tile: Tile,
        register: *mut u8,
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let [down, across] = self.windows;
                let [image_step, y_step, x_step] = [0, 1, 2].map(|axis| self.input.strides[axis]);
                let (height, width, tile) = (self.input.dims[1], self.input.dims[2], tile);
                let mut pixel = Pixel::new(tile.row, down.outputs, across.outputs);
                let mut output = register;
                for _ in 0..tile.rows {
                    let (ys, xs) = (down.covered(pixel.y, height), across.covered(pixel.x, width));
                    let offset = pixel.image as isize * image_step
                        + ys.start as isize * y_step
                        + xs.start as isize * x_step;
                    let mut corner = base.wrapping_offset(offset).wrapping_add(tile.column * F::SIZE);
                    let axes = [(ys.len(), y_step), (xs.len(), x_step)];
                    let mut left = tile.columns;
                    while left > 0 {
                        // SAFETY: the window is clipped to the input, and at most `left` channels are read.
                        let vectors = unsafe {
                            match left / LANES {
                                4.. => fold_window::<S, F, R, 4>(simd, corner, axes, LANES, output),
                                2.. => fold_window::<S, F, R, 2>(simd, corner, axes, LANES, output),
                                _ => fold_window::<S, F, R, 1>(simd, corner, axes, left, output),
                            }
                        };
                        corner = corner.wrapping_add(vectors * LANES * F::SIZE);
                        output = output.wrapping_add(vectors * VECTOR_BYTES);
                        left = left.saturating_sub(vectors * LANES);
                    }
                    pixel.advance(down.outputs, across.outputs);
                }
            },
        );
    }
}

/// Folds `N` vectors of `lanes` channels each, and returns `N`.
#[inline(always)]
unsafe fn fold_window<S: Machine, F: Format, R: Fold, const N: usize>(
    simd: S,
    mut row: *const u8,
    [(height, y_step), (width, x_step)]: [(usize, isize); 2],
    lanes: usize,
    output: *mut u8,
) -> usize {
    let mut totals = [simd.ints(R::IDENTITY); N];
    for _ in 0..height {
        let mut pixel = row;
        for _ in 0..width {
            for (index, total) in totals.iter_mut().enumerate() {
                // SAFETY: the caller promises these channels of each pixel of the window.
                *total = R::fold(*total, unsafe { F::load(simd, pixel.add(index * LANES * F::SIZE), lanes) });
            }
            pixel = pixel.wrapping_offset(x_step);
        }
        row = row.wrapping_offset(y_step);
    }
    for (index, total) in totals.into_iter().enumerate() {
        // SAFETY: the caller promises room for `N` vectors.
        unsafe { simd.write(output.add(index * VECTOR_BYTES), total) };
    }
    N
}
