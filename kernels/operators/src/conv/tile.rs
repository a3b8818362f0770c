//! The innermost loops: a few rows by a few vectors of sums, held in registers.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::Product;
use super::finish::Finish;
use crate::LANES;
use crate::format::{Byte, Format};
use crate::machine::{ByteDot, Floats, Machine, VECTOR_BYTES, Vector};

/// The most rows of a block: a multiple of every tile height.
pub(super) const MAX_BLOCK_ROWS: usize = 96;

/// The rows of a tile that is `vectors` wide.
pub(super) fn height<S: Machine>(product: Product, vectors: usize) -> usize {
    match product {
        _ if S::WIDE => {
            if vectors == 4 {
                6
            } else {
                8
            }
        }
        Product::Bytes | Product::DepthwiseBytes => 4,
        _ => 6,
    }
}

/// One step of a [`Product`].
trait Step<S: Machine> {
    const FLOAT: bool;
    /// The bytes of input for each column, or 0 if all columns share an input.
    const CHANNEL_BYTES: usize;
    type Operand: Copy;

    fn weights(words: Vector<S>) -> Self::Operand;
    /// # Safety
    ///
    /// A word, or a vector's worth of channels, must be readable.
    unsafe fn input(simd: S, address: *const u8) -> Self::Operand;
    fn accumulate(sum: Vector<S>, input: Self::Operand, weights: Self::Operand) -> Vector<S>;
}

struct FloatStep<const CHANNEL_BYTES: usize>;

impl<S: Machine, const CHANNEL_BYTES: usize> Step<S> for FloatStep<CHANNEL_BYTES> {
    const FLOAT: bool = true;
    const CHANNEL_BYTES: usize = CHANNEL_BYTES;
    type Operand = Floats<S>;

    #[inline(always)]
    fn weights(words: Vector<S>) -> Floats<S> {
        words.bitcast()
    }

    #[inline(always)]
    unsafe fn input(simd: S, address: *const u8) -> Floats<S> {
        // SAFETY: the caller's promise.
        unsafe {
            if CHANNEL_BYTES == 0 {
                simd.floats(address.cast::<f32>().read_unaligned())
            } else {
                simd.read(address).bitcast()
            }
        }
    }

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: Floats<S>, weights: Floats<S>) -> Vector<S> {
        input.mul_add_precise(weights, sum.bitcast::<Floats<S>>()).bitcast()
    }
}

struct ByteStep<D>(PhantomData<D>);

impl<S: Machine, D: ByteDot<S>> Step<S> for ByteStep<D> {
    const FLOAT: bool = false;
    const CHANNEL_BYTES: usize = 0;
    type Operand = D::Operand;

    #[inline(always)]
    fn weights(words: Vector<S>) -> D::Operand {
        D::weights(words)
    }

    #[inline(always)]
    unsafe fn input(simd: S, address: *const u8) -> D::Operand {
        // SAFETY: the caller's promise.
        D::inputs(simd.ints(unsafe { address.cast::<i32>().read_unaligned() }))
    }

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: D::Operand, weights: D::Operand) -> Vector<S> {
        D::accumulate(sum, input, weights)
    }
}

struct DepthwiseByteStep;

impl<S: Machine> Step<S> for DepthwiseByteStep {
    const FLOAT: bool = false;
    const CHANNEL_BYTES: usize = 1;
    type Operand = Vector<S>;

    #[inline(always)]
    fn weights(words: Vector<S>) -> Vector<S> {
        words
    }

    #[inline(always)]
    unsafe fn input(simd: S, address: *const u8) -> Vector<S> {
        // SAFETY: the caller's promise.
        unsafe { Byte::load(simd, address, LANES) }
    }

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: Vector<S>, weights: Vector<S>) -> Vector<S> {
        sum.simd.mul_add_shorts(sum, input, weights)
    }
}

/// Some rows by one panel. Addresses other than `weights` are those of column 0.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub inputs: &'a [*mut u8],
    pub outputs: &'a [*mut u8],
    pub offsets: &'a [isize],
    pub weights: *const u8,
    pub weight_step: usize,
    pub bias: *const u8,
    pub column: usize,
    pub columns: usize,
    pub finish: &'a Finish<*const u8>,
}

impl Block<'_> {
    /// # Safety
    ///
    /// As for every method here: each step's input, the panel and the bias must be readable in whole words
    /// and vectors, and the block's columns writable in each output row.
    pub unsafe fn run<S: Machine>(&self, simd: S, product: Product) {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(target_arch = "aarch64")]
            if let (Product::Bytes, fearless_simd::Level::Neon(neon)) = (product, simd.level())
                && crate::machine::neon::SignedDot::is_available()
            {
                return self.rows::<_, ByteStep<crate::machine::neon::SignedDot>, 4, 1>(neon);
            }
            match product {
                Product::Float => self.panel::<S, FloatStep<0>, 6>(simd),
                Product::Bytes => self.panel::<S, ByteStep<S::Bytes>, 4>(simd),
                Product::DepthwiseFloat => self.panel::<S, FloatStep<4>, 6>(simd),
                Product::DepthwiseBytes => self.panel::<S, DepthwiseByteStep, 4>(simd),
            }
        }
    }

    unsafe fn panel<S: Machine, P: Step<S>, const NARROW_HEIGHT: usize>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            if !S::WIDE {
                assert!(self.columns <= LANES);
                return self.rows::<S, P, NARROW_HEIGHT, 1>(simd);
            }
            match self.columns.div_ceil(LANES) {
                1 => self.rows::<S, P, 8, 1>(simd),
                2 => self.rows::<S, P, 8, 2>(simd),
                3 => self.rows::<S, P, 8, 3>(simd),
                _ => self.rows::<S, P, 6, 4>(simd),
            }
        }
    }

    unsafe fn rows<S: Machine, P: Step<S>, const HEIGHT: usize, const WIDTH: usize>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            let done = self.tiles::<S, P, HEIGHT, WIDTH>(simd, 0);
            let done = self.tiles::<S, P, 2, WIDTH>(simd, done);
            self.tiles::<S, P, 1, WIDTH>(simd, done);
        }
    }

    /// Computes as many whole tiles as there are from row `first` on, and returns the next row.
    #[inline(always)]
    unsafe fn tiles<S: Machine, P: Step<S>, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        first: usize,
    ) -> usize {
        let (inputs, rest) = self.inputs[first..].as_chunks::<HEIGHT>();
        let (outputs, _) = self.outputs[first..].as_chunks::<HEIGHT>();
        if !inputs.is_empty() {
            simd.vectorize(
                #[inline(always)]
                move || {
                    let (block, finish) = (*self, *self.finish);
                    for (inputs, outputs) in inputs.iter().zip(outputs) {
                        // SAFETY: the caller's promise.
                        unsafe { block.tile::<S, P, HEIGHT, WIDTH>(simd, &finish, *inputs, outputs) };
                    }
                },
            );
        }
        self.inputs.len() - rest.len()
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices keep the arrays in registers")]
    unsafe fn tile<S: Machine, P: Step<S>, const HEIGHT: usize, const WIDTH: usize>(
        &self,
        simd: S,
        finish: &Finish<*const u8>,
        inputs: [*mut u8; HEIGHT],
        outputs: &[*mut u8; HEIGHT],
    ) {
        // SAFETY: the caller's promise covers every address below.
        unsafe {
            let bias = self.bias.add(self.column * 4);
            let mut sums = [[simd.ints(0); HEIGHT]; WIDTH];
            if !P::FLOAT {
                for vector in 0..WIDTH {
                    sums[vector] = [simd.read(bias.add(vector * VECTOR_BYTES)); HEIGHT];
                }
            }
            let mut panel = self.weights;
            for &offset in self.offsets {
                let offset = offset + (self.column * P::CHANNEL_BYTES) as isize;
                let mut weights = [P::weights(simd.ints(0)); WIDTH];
                for vector in 0..WIDTH {
                    weights[vector] = P::weights(simd.read(panel.add(vector * VECTOR_BYTES)));
                }
                panel = panel.wrapping_add(self.weight_step);
                for row in 0..HEIGHT {
                    for vector in 0..WIDTH {
                        let input =
                            P::input(simd, inputs[row].offset(offset).add(vector * LANES * P::CHANNEL_BYTES));
                        sums[vector][row] = P::accumulate(sums[vector][row], input, weights[vector]);
                    }
                }
            }
            // Spelled out, because the compiler would keep a loop with so large a body.
            macro_rules! finish {
                ($($vector:literal)*) => {$(
                    if let Some(&(mut sums)) = sums.get($vector) {
                        let skipped: usize = $vector;
                        if P::FLOAT {
                            let bias: Floats<S> = simd.read(bias.add(skipped * VECTOR_BYTES)).bitcast();
                            for sum in &mut sums {
                                *sum = (sum.bitcast::<Floats<S>>() + bias).bitcast();
                            }
                        }
                        let column = self.column + skipped * LANES;
                        let count = if skipped + 1 < WIDTH { LANES } else { self.columns - skipped * LANES };
                        if P::FLOAT {
                            finish.store::<S, true, HEIGHT>(simd, sums, outputs, column, count);
                        } else {
                            finish.store::<S, false, HEIGHT>(simd, sums, outputs, column, count);
                        }
                    }
                )*};
            }
            finish!(0 1 2 3);
        }
    }
}
