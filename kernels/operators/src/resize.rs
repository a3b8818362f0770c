//! Nearest-neighbour and bilinear resizing.

use fearless_simd::prelude::*;

use crate::access::{Extent, Pixel};
use crate::format::{Format, with_format};
use crate::machine::{Floats, Machine, VECTOR_BYTES, Vector};
use crate::program::Tile;
use crate::{LANES, Memory, View};

/// Output `i` of an axis samples the input at `(i * step + offset) / unit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub unit: i64,
    pub step: i64,
    pub offset: i64,
    pub outputs: usize,
}

impl Sampling {
    /// Leaves an axis of this length as it is.
    pub fn unchanged(outputs: usize) -> Self {
        Self { unit: 1, step: 1, offset: 0, outputs }
    }
}

/// The byte offsets of the two inputs around a sample, and their weights as lanes.
#[derive(Clone, Copy)]
struct Neighbours {
    offsets: [isize; 2],
    weights: [i32; 2],
}

pub struct Resize {
    input: View,
    extent: Extent,
    bilinear: bool,
    /// Whether each axis has samples between its inputs.
    blends: [bool; 2],
    axes: [Vec<Neighbours>; 2],
}

const NEAREST: u8 = 0;
const INTEGER: u8 = 1;
const FLOAT: u8 = 2;

impl Resize {
    /// `input` is NHWC, with adjacent channels. Bilinear integers come out scaled by both units.
    pub fn new(input: View, samplings: [Sampling; 2], bilinear: bool) -> Self {
        assert!(input.dims.len() == 4 && input.is_dense_over(input.dims[3]));
        let axes = [0, 1].map(|axis| {
            let Sampling { unit, step, offset, outputs } = samplings[axis];
            let place = |index: i64| {
                index.clamp(0, input.dims[axis + 1] as i64 - 1) as isize * input.strides[axis + 1]
            };
            let neighbours = |position: i64| {
                let (index, rest) = (position.div_euclid(unit), position.rem_euclid(unit));
                let first = if bilinear || 2 * rest < unit { index } else { index + 1 };
                let fraction = rest as f32 / unit as f32;
                let weights = if input.element.is_float() {
                    [1.0 - fraction, fraction].map(|weight| weight.to_bits() as i32)
                } else {
                    [(unit - rest) as i32, rest as i32]
                };
                Neighbours { offsets: [place(first), place(index + 1)], weights }
            };
            (0..outputs as i64).map(|output| neighbours(output * step + offset)).collect()
        });
        Self {
            extent: Extent::new(&input, 0),
            input,
            bilinear,
            blends: samplings.map(|sampling| sampling.unit > 1),
            axes,
        }
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.input.dims[0] * self.axes[0].len() * self.axes[1].len(), self.input.dims[3])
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
        with_format!(self.input.element, F => unsafe {
            match (self.bilinear, self.input.element.is_float()) {
                (false, _) => self.fill_as::<S, F, NEAREST>(simd, base, tile, register),
                (true, false) => self.fill_as::<S, F, INTEGER>(simd, base, tile, register),
                (true, true) => self.fill_as::<S, F, FLOAT>(simd, base, tile, register),
            }
        }; I8 Byte, F16 F16);
    }

    unsafe fn fill_as<S: Machine, F: Format, const MODE: u8>(
        &self,
        simd: S,
        base: *const u8,
        tile: Tile,
        register: *mut u8,
    ) {
        simd.vectorize(
            #[inline(always)]
            move || {
                let ys = &self.axes[0][..];
                let xs = &self.axes[1][..];
                let image_step = self.input.strides[0];
                let tile = tile;
                let mut output = register;
                let blends = self.blends;
                let mut pixel = Pixel::new(tile.row, ys.len(), xs.len());
                for _ in 0..tile.rows {
                    let (y, x) = (ys[pixel.y], xs[pixel.x]);
                    let mut channel = base
                        .wrapping_offset(pixel.image as isize * image_step)
                        .wrapping_add(tile.column * F::SIZE);
                    for vector in 0..tile.vectors() {
                        let left = tile.columns - vector * LANES;
                        // SAFETY: the offsets are clamped to the input, at most `left` channels are read, and
                        // the register has room for each vector of the tile.
                        unsafe {
                            simd.write(output, sample::<S, F, MODE>(simd, channel, [y, x], blends, left))
                        };
                        channel = channel.wrapping_add(LANES * F::SIZE);
                        output = output.wrapping_add(VECTOR_BYTES);
                    }
                    pixel.advance(ys.len(), xs.len());
                }
            },
        );
    }
}

/// # Safety
///
/// `lanes` channels must be readable at all four neighbours in `image`.
#[inline(always)]
unsafe fn sample<S: Machine, F: Format, const MODE: u8>(
    simd: S,
    image: *const u8,
    [y, x]: [Neighbours; 2],
    blends: [bool; 2],
    lanes: usize,
) -> Vector<S> {
    // SAFETY: the caller's promise.
    unsafe {
        if MODE == NEAREST {
            return F::load(simd, image.offset(y.offsets[0] + x.offsets[0]), lanes);
        }
        let top = sample_row::<S, F, MODE>(simd, image.offset(y.offsets[0]), x, blends[1], lanes);
        if !blends[0] {
            return top;
        }
        let bottom = sample_row::<S, F, MODE>(simd, image.offset(y.offsets[1]), x, blends[1], lanes);
        mix::<S, MODE>(top, bottom, y.weights)
    }
}

/// # Safety
///
/// `lanes` channels must be readable at both neighbours in `row`.
#[inline(always)]
unsafe fn sample_row<S: Machine, F: Format, const MODE: u8>(
    simd: S,
    row: *const u8,
    x: Neighbours,
    blends: bool,
    lanes: usize,
) -> Vector<S> {
    // SAFETY: the caller's promise.
    unsafe {
        let first = F::load(simd, row.offset(x.offsets[0]), lanes);
        if blends {
            mix::<S, MODE>(first, F::load(simd, row.offset(x.offsets[1]), lanes), x.weights)
        } else {
            first
        }
    }
}

#[inline(always)]
fn mix<S: Machine, const MODE: u8>(a: Vector<S>, b: Vector<S>, weights: [i32; 2]) -> Vector<S> {
    if MODE == INTEGER {
        return a * weights[0] + b * weights[1];
    }
    let (a, b): (Floats<S>, Floats<S>) = (a.bitcast(), b.bitcast());
    b.mul_add_precise(f32::from_bits(weights[1] as u32), a * f32::from_bits(weights[0] as u32)).bitcast()
}
