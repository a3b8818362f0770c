//! The innermost loops: a few rows by a few vectors of sums, held in registers.

use std::marker::PhantomData;

use fearless_simd::prelude::*;
use softtensor_tensor::{Element, prefetch};

use super::Product;
use super::post_ops::PostOps;
use crate::LANES;
use crate::format::{Byte, F16, Format, Short, Word, with_format};
use crate::machine::{ByteDot, Floats, Machine, VECTOR_BYTES, Vector, with_byte_dot};

/// The most rows of a block: a multiple of every tile height.
pub(super) const MAX_BLOCK_ROWS: usize = 96;

/// The rows of the shortest tile that fills the registers.
const MIN_TALL_ROWS: usize = 6;
/// How many bytes ahead of its use a few rows ask for each line of weights.
const STREAM_DISTANCE: usize = 8 << 10;

/// The rows of a tile that is `vectors` wide.
pub(super) fn height<S: Machine>(vectors: usize) -> usize {
    if S::WIDE && vectors < 4 { 8 } else { 6 }
}

/// One step of a [`Product`].
pub(super) trait MicroKernel<S: Machine> {
    const FLOAT: bool = false;
    /// The bytes of input for each column, or 0 if all columns share an input.
    const CHANNEL_BYTES: usize;
    /// How many offsets a step takes.
    const TAPS: usize = 1;

    /// How the weights are kept.
    type Weights: Format;

    /// What each vector of columns multiplies.
    ///
    /// # Safety
    ///
    /// A word, or `WIDTH` vectors' worth of channels, must be readable at each offset from `pixel`.
    #[inline(always)]
    unsafe fn inputs<const WIDTH: usize>(simd: S, pixel: *const u8, offsets: &[isize]) -> [Vector<S>; WIDTH] {
        let mut inputs = [simd.ints(0); WIDTH];
        for (vector, input) in inputs.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            *input = unsafe {
                let address = pixel.offset(offsets[0]).add(vector * LANES * Self::CHANNEL_BYTES);
                match Self::CHANNEL_BYTES {
                    0 if Self::FLOAT => simd.floats(address.cast::<f32>().read_unaligned()).bitcast(),
                    0 => simd.ints(address.cast::<i32>().read_unaligned()),
                    1 => Byte::load(simd, address, LANES),
                    2 => Short::load(simd, address, LANES),
                    _ => simd.read(address),
                }
            };
        }
        inputs
    }

    fn accumulate(sum: Vector<S>, input: Vector<S>, weights: Vector<S>) -> Vector<S>;

    /// Takes a tile through all the steps.
    ///
    /// # Safety
    ///
    /// As for [`Block::run`].
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices keep the arrays in registers")]
    unsafe fn add_products<const HEIGHT: usize, const WIDTH: usize>(
        simd: S,
        block: &mut Block,
        inputs: [*mut u8; HEIGHT],
        sums: &mut [[Vector<S>; HEIGHT]; WIDTH],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            // Without a tall tile, there is no time to fetch the next panel, so this one is fetched ahead.
            let streams = Self::CHANNEL_BYTES == 0 && HEIGHT <= 2 && block.inputs.len() < MIN_TALL_ROWS;
            let mut panel = block.weights;
            for offsets in block.offsets.chunks_exact(Self::TAPS) {
                let mut weights = [simd.ints(0); WIDTH];
                for vector in 0..WIDTH {
                    weights[vector] =
                        Self::Weights::load(simd, panel.add(vector * LANES * Self::Weights::SIZE), LANES);
                }
                panel = panel.wrapping_add(block.weight_step);
                if streams {
                    for line in 0..(WIDTH * LANES * Self::Weights::SIZE).div_ceil(VECTOR_BYTES) {
                        prefetch::for_reading(panel.wrapping_add(STREAM_DISTANCE + line * VECTOR_BYTES), 1);
                    }
                } else if Self::CHANNEL_BYTES == 0 && WIDTH > 1 {
                    prefetch::for_reading(block.upcoming, 1);
                    block.upcoming = block.upcoming.wrapping_add(VECTOR_BYTES);
                }
                for row in 0..HEIGHT {
                    let inputs = Self::inputs::<WIDTH>(
                        simd,
                        inputs[row].add(block.column * Self::CHANNEL_BYTES),
                        offsets,
                    );
                    for vector in 0..WIDTH {
                        sums[vector][row] =
                            Self::accumulate(sums[vector][row], inputs[vector], weights[vector]);
                    }
                }
            }
        }
    }
}

struct FloatFma<const CHANNEL_BYTES: usize, F = Word>(PhantomData<F>);

impl<S: Machine, const CHANNEL_BYTES: usize, F: Format> MicroKernel<S> for FloatFma<CHANNEL_BYTES, F> {
    type Weights = F;
    const FLOAT: bool = true;
    const CHANNEL_BYTES: usize = CHANNEL_BYTES;

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: Vector<S>, weights: Vector<S>) -> Vector<S> {
        input
            .bitcast::<Floats<S>>()
            .mul_add_precise(weights.bitcast::<Floats<S>>(), sum.bitcast::<Floats<S>>())
            .bitcast()
    }
}

struct ShortPairs<const CHANNEL_BYTES: usize>;

impl<S: Machine, const CHANNEL_BYTES: usize> MicroKernel<S> for ShortPairs<CHANNEL_BYTES> {
    type Weights = Word;
    const CHANNEL_BYTES: usize = CHANNEL_BYTES;

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: Vector<S>, weights: Vector<S>) -> Vector<S> {
        sum.simd.mul_add_shorts(sum, input, weights)
    }
}

struct ByteQuads<D>(PhantomData<D>);

impl<S: Machine, D: ByteDot<S>> MicroKernel<S> for ByteQuads<D> {
    type Weights = Word;
    const CHANNEL_BYTES: usize = 0;

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: Vector<S>, weights: Vector<S>) -> Vector<S> {
        D::accumulate(sum, D::inputs(input), weights)
    }
}

struct TapQuads<D>(PhantomData<D>);

impl<S: Machine, D: ByteDot<S>> MicroKernel<S> for TapQuads<D> {
    type Weights = Word;
    const CHANNEL_BYTES: usize = 1;
    const TAPS: usize = 4;

    #[inline(always)]
    unsafe fn inputs<const WIDTH: usize>(simd: S, pixel: *const u8, offsets: &[isize]) -> [Vector<S>; WIDTH] {
        // SAFETY: the caller's promise.
        unsafe {
            let [a, b, c, d] = [offsets[0], offsets[1], offsets[2], offsets[3]];
            simd.interleave_bytes([pixel.offset(a), pixel.offset(b), pixel.offset(c), pixel.offset(d)])
        }
    }

    #[inline(always)]
    fn accumulate(sum: Vector<S>, input: Vector<S>, weights: Vector<S>) -> Vector<S> {
        ByteQuads::<D>::accumulate(sum, input, weights)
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
    /// A narrow float, or any type of 32 bits.
    pub weight_element: Element,
    /// The weights to fetch meanwhile, a line in each step.
    pub upcoming: *const u8,
    pub bias: Option<*const u8>,
    /// What integer sums also start from, for each row.
    pub row_bias: Option<*const i32>,
    pub column: usize,
    pub columns: usize,
    pub post_ops: &'a PostOps<'a, *mut u8>,
}

impl Block<'_> {
    /// # Safety
    ///
    /// As for every method here: each step's input, the panel and the bias must be readable in whole words
    /// and vectors, and the block's columns writable in each output row.
    pub unsafe fn run<S: Machine>(&self, simd: S, product: Product) {
        // SAFETY: the caller's promise.
        unsafe {
            match product {
                Product::Float if self.weight_element == Element::F16 => {
                    self.panel::<S, FloatFma<0, F16>>(simd)
                }
                Product::Float if self.weight_element.size() < 4 => {
                    with_format!(self.weight_element, F => self.few_rows::<S, FloatFma<0, F>>(simd);
                        Bf16 Bf16, F8E4M3 F8E4M3, F8E5M2 F8E5M2)
                }
                Product::Float => self.panel::<S, FloatFma<0>>(simd),
                Product::DepthwiseFloat => self.panel::<S, FloatFma<4>>(simd),
                Product::DepthwiseSingles => self.panel::<S, ShortPairs<1>>(simd),
                Product::DepthwiseShorts => self.panel::<S, ShortPairs<2>>(simd),
                Product::Shorts => self.panel::<S, ShortPairs<0>>(simd),
                #[cfg(target_arch = "aarch64")]
                Product::ByteMatrices => {
                    let neon = simd.level().as_neon().expect("the product was chosen for this machine");
                    self.panel::<_, super::i8mm::ByteMatrices>(neon)
                }
                _ => with_byte_dot!(simd.level(), simd, Dot => if product.is_depthwise() {
                    self.panel::<_, TapQuads<Dot>>(simd)
                } else {
                    self.panel::<_, ByteQuads<Dot>>(simd)
                })
                .expect("the product was chosen for this machine"),
            }
        }
    }

    /// The sums of one tile with weights of `F`, for a caller whose sizes are constants and who has enabled the
    /// instruction set.
    #[inline(always)]
    pub unsafe fn float_tile<S: Machine, F: Format, const HEIGHT: usize, const WIDTH: usize>(
        mut self,
        simd: S,
        inputs: [*mut u8; HEIGHT],
    ) -> [[Vector<S>; HEIGHT]; WIDTH] {
        let mut sums = [[simd.ints(0); HEIGHT]; WIDTH];
        // SAFETY: the caller's promise.
        unsafe { FloatFma::<0, F>::add_products(simd, &mut self, inputs, &mut sums) };
        sums
    }

    unsafe fn panel<S: Machine, K: MicroKernel<S>>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            if !S::WIDE {
                assert!(self.columns <= LANES);
                return if K::TAPS > 1 {
                    self.rows::<S, K, 3, 1>(simd)
                } else {
                    self.rows::<S, K, 6, 1>(simd)
                };
            }
            match self.columns.div_ceil(LANES) {
                1 => self.rows::<S, K, 8, 1>(simd),
                // Interleaving takes registers of its own.
                2 if K::TAPS > 1 => self.rows::<S, K, 4, 2>(simd),
                3 if K::TAPS > 1 => self.rows::<S, K, 4, 3>(simd),
                4 if K::TAPS > 1 => self.rows::<S, K, 4, 4>(simd),
                2 => self.rows::<S, K, 8, 2>(simd),
                3 => self.rows::<S, K, 8, 3>(simd),
                _ => self.rows::<S, K, 6, 4>(simd),
            }
        }
    }

    /// As [`Self::panel`], without the code for tall tiles.
    unsafe fn few_rows<S: Machine, K: MicroKernel<S>>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.columns.div_ceil(LANES) {
                4 if S::WIDE => self.rows::<S, K, 2, 4>(simd),
                3 if S::WIDE => self.rows::<S, K, 2, 3>(simd),
                2 if S::WIDE => self.rows::<S, K, 2, 2>(simd),
                _ => self.rows::<S, K, 2, 1>(simd),
            }
        }
    }

    unsafe fn rows<S: Machine, K: MicroKernel<S>, const HEIGHT: usize, const WIDTH: usize>(&self, simd: S) {
        // SAFETY: the caller's promise.
        unsafe {
            let done = self.tiles::<S, K, HEIGHT, WIDTH>(simd, 0);
            let done = self.tiles::<S, K, 2, WIDTH>(simd, done);
            self.tiles::<S, K, 1, WIDTH>(simd, done);
        }
    }

    /// Computes as many whole tiles as there are from row `first` on, and returns the next row.
    #[inline(always)]
    unsafe fn tiles<S: Machine, K: MicroKernel<S>, const HEIGHT: usize, const WIDTH: usize>(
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
                    let mut block = *self;
                    let mut post_ops = *self.post_ops;
                    post_ops.skip_rows(first);
                    block.row_bias = block.row_bias.map(|bias| bias.wrapping_add(first));
                    let enough = block.upcoming.wrapping_add(block.offsets.len() * block.weight_step);
                    for (inputs, outputs) in inputs.iter().zip(outputs) {
                        // SAFETY: the caller's promise.
                        unsafe { block.tile::<S, K, HEIGHT, WIDTH>(simd, &post_ops, *inputs, outputs) };
                        post_ops.skip_rows(HEIGHT);
                        if block.upcoming >= enough {
                            block.upcoming = block.weights;
                        }
                    }
                },
            );
        }
        self.inputs.len() - rest.len()
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant indices keep the arrays in registers")]
    unsafe fn tile<S: Machine, K: MicroKernel<S>, const HEIGHT: usize, const WIDTH: usize>(
        &mut self,
        simd: S,
        post_ops: &PostOps<*mut u8>,
        inputs: [*mut u8; HEIGHT],
        outputs: &[*mut u8; HEIGHT],
    ) {
        // SAFETY: the caller's promise covers every address below.
        unsafe {
            let bias = self.bias.map(|bias| bias.add(self.column * 4));
            let mut sums = [[simd.ints(0); HEIGHT]; WIDTH];
            if !K::FLOAT
                && let Some(bias) = bias
            {
                for vector in 0..WIDTH {
                    sums[vector] = [simd.read(bias.add(vector * VECTOR_BYTES)); HEIGHT];
                }
            }
            if !K::FLOAT
                && K::CHANNEL_BYTES == 0
                && let Some(bias) = &mut self.row_bias
            {
                for row in 0..HEIGHT {
                    let bias = simd.ints(bias.add(row).read_unaligned());
                    for vector in 0..WIDTH {
                        sums[vector][row] += bias;
                    }
                }
                *bias = bias.add(HEIGHT);
            }
            K::add_products(simd, self, inputs, &mut sums);
            if K::FLOAT
                && let Some(bias) = bias
            {
                for vector in 0..WIDTH {
                    let bias: Floats<S> = simd.read(bias.add(vector * VECTOR_BYTES)).bitcast();
                    for sum in &mut sums[vector] {
                        *sum = (sum.bitcast::<Floats<S>>() + bias).bitcast();
                    }
                }
            }
            post_ops.store(simd, K::FLOAT, sums, outputs, self.column, self.columns);
        }
    }
}
