//! Folding a window of pixels, which also reduces any axis but the innermost.

use fearless_simd::prelude::*;
use fearless_simd::{i8x16, i8x32, i8x64};
use softtensor_tensor::Element;

use crate::access::{Extent, Pixel};
use crate::fold::{Fold, with_fold};
use crate::format::{Format, with_format};
use crate::machine::{Floats, Machine, VECTOR_BYTES, Vector, read_first};
use crate::overflow::{any_not_finite, fold_in_f64, recompute_lanes};
use crate::program::Tile;
use crate::{LANES, Memory, Reducer, View};

/// How windows move along one axis. Positions outside the input take no part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// What a pooling computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowReduction {
    pub reducer: Reducer,
    /// Down and across.
    pub windows: [Window; 2],
    /// Whether a sum of floats is divided by the number of pixels that its window covers.
    pub averages: bool,
}

pub struct Pooling {
    input: View,
    extent: Extent,
    reducer: Reducer,
    windows: [Window; 2],
    averages: bool,
}

impl Pooling {
    /// The element types that are read directly, here and by [`Resize`](crate::Resize).
    pub const ELEMENTS: [Element; 4] = [Element::I8, Element::I32, Element::F16, Element::F32];

    /// `input` is NHWC, with adjacent channels.
    pub fn new(input: View, WindowReduction { reducer, windows, averages }: WindowReduction) -> Self {
        assert!(input.dims.len() == 4 && input.is_dense_over(input.dims[3]));
        Self { extent: Extent::new(&input, 0), input, reducer, windows, averages }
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
        unsafe {
            if (self.input.element, self.reducer) == (Element::I8, Reducer::Max) {
                return self.fill_as::<S, GreatestBytes>(simd, base, tile, register);
            }
            with_fold!(self.reducer, R => with_format!(self.input.element, F => {
                self.fill_as::<S, (F, R)>(simd, base, tile, register);
            }; I8 Byte, F16 F16));
        }
    }

    /// Works along runs of pixels whose windows have the same size, which is all but those at the edges.
    unsafe fn fill_as<S: Machine, W: WindowFold>(
        &self,
        simd: S,
        base: *const u8,
        tile: Tile,
        register: *mut u8,
    ) {
        let [down, across] = self.windows;
        let [image_step, y_step, x_step] = [0, 1, 2].map(|axis| self.input.strides[axis]);
        let (height, width) = (self.input.dims[1], self.input.dims[2]);
        let inner_end =
            (width + across.padding).checked_sub(across.size).map_or(0, |reach| reach / across.stride + 1);
        let mut done = 0;
        while done < tile.rows {
            let pixel = Pixel::new(tile.row + done, down.outputs, across.outputs);
            let (ys, xs) = (down.covered(pixel.y, height), across.covered(pixel.x, width));
            let alike = if xs.len() == across.size { inner_end.min(across.outputs) - pixel.x } else { 1 };
            let offset =
                pixel.image as isize * image_step + ys.start as isize * y_step + xs.start as isize * x_step;
            let mut run = WindowRun {
                corner: base.wrapping_offset(offset).wrapping_add(tile.column * W::SIZE),
                pixels: (alike.min(tile.rows - done), x_step * across.stride as isize),
                window: [(ys.len(), y_step), (xs.len(), x_step)],
                output: register.wrapping_add(done * tile.vectors() * VECTOR_BYTES),
                output_step: tile.vectors() * VECTOR_BYTES,
            };
            let whole_run = run;
            let mut left = tile.columns;
            while left > 0 {
                // SAFETY: the windows are clipped to the input, and at most `left` channels are read.
                let vectors = unsafe {
                    match left.div_ceil(LANES) {
                        4.. => run.fold::<S, W, 4>(simd, left),
                        2.. => run.fold::<S, W, 2>(simd, left),
                        _ => run.fold::<S, W, 1>(simd, left),
                    }
                };
                run.corner = run.corner.wrapping_add(vectors * LANES * W::SIZE);
                run.output = run.output.wrapping_add(vectors * VECTOR_BYTES);
                left = left.saturating_sub(vectors * LANES);
            }
            if self.reducer.may_overflow() {
                // SAFETY: the run has just been folded.
                unsafe { self.finish_floats(simd, whole_run, tile.columns) };
            }
            done += run.pixels.0;
        }
    }

    /// Divides the totals of a run if they are to be averages, and computes again those that are not finite.
    ///
    /// # Safety
    ///
    /// `channels` must be readable in each pixel of each window, and each output hold their totals.
    unsafe fn finish_floats<S: Machine>(&self, simd: S, run: WindowRun, channels: usize) {
        let divisor = if self.averages { run.window[0].0 * run.window[1].0 } else { 1 };
        let vectors = channels.div_ceil(LANES);
        simd.vectorize(
            #[inline(always)]
            move || {
                for index in 0..run.pixels.0 * vectors {
                    let output = run.output.wrapping_add(index * VECTOR_BYTES);
                    // SAFETY: the outputs of a run follow each other.
                    let mut totals = unsafe { simd.read(output) };
                    if divisor > 1 {
                        totals = (totals.bitcast::<Floats<S>>() / divisor as f32).bitcast();
                    }
                    if any_not_finite(totals) {
                        let first = index % vectors * LANES;
                        let refold = |lane| {
                            let addresses =
                                run.addresses(index / vectors, (first + lane) * self.input.element.size());
                            // SAFETY: the caller's promise, as the channel is below `channels`.
                            let total = unsafe { fold_in_f64(self.reducer, self.input.element, addresses) };
                            (total / divisor as f64) as f32
                        };
                        let mut lanes = totals.to_array();
                        recompute_lanes(&mut lanes, channels - first, &refold);
                        totals = Vector::load_array(simd, lanes);
                    }
                    // SAFETY: as for the read.
                    unsafe { simd.write(output, totals) };
                }
            },
        );
    }
}

/// Folding `N` vectors' worth of channels, pixel by pixel.
trait WindowFold {
    /// The bytes of an element.
    const SIZE: usize;
    const IDENTITY: i32;

    /// # Safety
    ///
    /// `lanes` channels must be readable, of which the last vector has at least one.
    unsafe fn fold<S: Machine, const N: usize>(totals: &mut [Vector<S>; N], pixel: *const u8, lanes: usize);

    #[inline(always)]
    fn result<S: Machine, const N: usize>(totals: &[Vector<S>; N], index: usize) -> Vector<S> {
        totals[index]
    }
}

impl<F: Format, R: Fold> WindowFold for (F, R) {
    const SIZE: usize = F::SIZE;
    const IDENTITY: i32 = R::IDENTITY;

    #[inline(always)]
    unsafe fn fold<S: Machine, const N: usize>(totals: &mut [Vector<S>; N], pixel: *const u8, lanes: usize) {
        for (index, total) in totals.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *total = R::fold(*total, unsafe {
                F::load(
                    total.simd,
                    pixel.add(index * LANES * F::SIZE),
                    if index + 1 < N { LANES } else { lanes - index * LANES },
                )
            });
        }
    }
}

/// Compares bytes as they are, all in the first total, and widens them once.
struct GreatestBytes;

impl WindowFold for GreatestBytes {
    const SIZE: usize = 1;
    const IDENTITY: i32 = i32::from_ne_bytes([0x80; 4]);

    #[inline(always)]
    unsafe fn fold<S: Machine, const N: usize>(totals: &mut [Vector<S>; N], pixel: *const u8, lanes: usize) {
        let simd = totals[0].simd;
        // SAFETY: the caller's promise.
        let bytes = unsafe {
            match N {
                4 => i8x64::load_array(simd, read_first(simd, pixel, lanes)),
                2 => i8x32::load_array(simd, read_first(simd, pixel, lanes)).combine(0),
                _ => i8x16::load_array(simd, read_first(simd, pixel, lanes)).combine(0).combine(0),
            }
        };
        totals[0] = bytes.max(totals[0].bitcast::<i8x64<S>>()).bitcast();
    }

    #[inline(always)]
    fn result<S: Machine, const N: usize>(totals: &[Vector<S>; N], index: usize) -> Vector<S> {
        let (low, high) = totals[0].bitcast::<i8x64<S>>().split();
        let (low, high) = if index < 2 { low } else { high }.split();
        low.simd.extend_bytes(if index.is_multiple_of(2) { low } else { high }.to_array())
    }
}

/// Pixels along a row, each with a window of the same size. Pairs are a count and a step in bytes.
#[derive(Clone, Copy)]
struct WindowRun {
    corner: *const u8,
    pixels: (usize, isize),
    window: [(usize, isize); 2],
    output: *mut u8,
    output_step: usize,
}

impl WindowRun {
    /// The address that lies `offset` bytes into each pixel of one window, row by row.
    fn addresses(&self, window: usize, offset: usize) -> impl Iterator<Item = *const u8> {
        let [(height, y_step), (width, x_step)] = self.window;
        let corner = self.corner.wrapping_offset(window as isize * self.pixels.1).wrapping_add(offset);
        (0..height as isize).flat_map(move |y| {
            (0..width as isize).map(move |x| corner.wrapping_offset(y * y_step + x * x_step))
        })
    }

    /// Returns `N`.
    ///
    /// # Safety
    ///
    /// As for [`WindowFold::fold`] at each pixel of each window. Each output must have room for `N` vectors.
    unsafe fn fold<S: Machine, W: WindowFold, const N: usize>(&self, simd: S, lanes: usize) -> usize {
        simd.vectorize(
            #[inline(always)]
            move || {
                let Self {
                    mut corner,
                    pixels,
                    window: [(height, y_step), (width, x_step)],
                    mut output,
                    output_step,
                } = *self;
                let lanes = lanes;
                let next_row = y_step - width as isize * x_step;
                for _ in 0..pixels.0 {
                    let mut totals = [simd.ints(W::IDENTITY); N];
                    let mut pixel = corner;
                    let mut x = 0;
                    // One loop, because windows are mostly too narrow to repay an inner one.
                    for _ in 0..height * width {
                        // SAFETY: the caller's promise.
                        unsafe { W::fold(&mut totals, pixel, lanes) };
                        (pixel, x) = (pixel.wrapping_offset(x_step), x + 1);
                        if x == width {
                            (pixel, x) = (pixel.wrapping_offset(next_row), 0);
                        }
                    }
                    for index in 0..N {
                        // SAFETY: the caller's promise.
                        unsafe { simd.write(output.add(index * VECTOR_BYTES), W::result(&totals, index)) };
                    }
                    (corner, output) = (corner.wrapping_offset(pixels.1), output.wrapping_add(output_step));
                }
            },
        );
        N
    }
}
