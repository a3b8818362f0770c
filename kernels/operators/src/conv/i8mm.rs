//! int8 tiles on Arm's `smmla`, which does twice the multiply-adds of `sdot`.

use fearless_simd::prelude::*;
use fearless_simd::{Neon, i64x8};

use super::tile::{Block, MicroKernel};
use crate::format::Word;
use crate::machine::neon::multiply_byte_matrices;
use crate::machine::{Machine, VECTOR_BYTES, Vector, unroll};

/// The pairs of rows in the tallest tile, whose sums fill 24 registers.
const MAX_PAIRS: usize = 3;

/// One vector of sums holds two rows by eight columns, as four blocks of two by two.
pub(super) struct ByteMatrices;

impl MicroKernel<Neon> for ByteMatrices {
    type Weights = Word;
    const CHANNEL_BYTES: usize = 0;

    #[inline(always)]
    fn accumulate(sum: Vector<Neon>, input: Vector<Neon>, weights: Vector<Neon>) -> Vector<Neon> {
        // SAFETY: this product is chosen only for an instruction set that has i8mm.
        unsafe { multiply_byte_matrices(sum, input, weights) }
    }

    #[inline(always)]
    unsafe fn add_products<const HEIGHT: usize, const WIDTH: usize>(
        simd: Neon,
        block: &mut Block,
        inputs: [*mut u8; HEIGHT],
        sums: &mut [[Vector<Neon>; HEIGHT]; WIDTH],
    ) {
        assert!(WIDTH == 1 && HEIGHT <= 2 * MAX_PAIRS);
        let mut blocks = [[simd.ints(0); 2]; MAX_PAIRS];
        let mut panel = block.weights;
        for &offset in block.offsets {
            let mut pairs = [simd.ints(0); MAX_PAIRS];
            unroll!(pair < HEIGHT.div_ceil(2) => {
                // An odd row pairs with itself.
                let rows = [inputs[2 * pair], inputs[(2 * pair + 1).min(HEIGHT - 1)]];
                // SAFETY: the caller's promise.
                let words = rows.map(|row| unsafe { row.offset(offset).cast::<i64>().read_unaligned() });
                pairs[pair] = i64x8::load_array(simd, bytemuck::cast([words; 4])).bitcast();
            });
            unroll!(half < 2 => {
                // SAFETY: the caller's promise.
                let weights = unsafe { simd.read(panel.add(half * VECTOR_BYTES)) };
                unroll!(pair < HEIGHT.div_ceil(2) => {
                    blocks[pair][half] = Self::accumulate(blocks[pair][half], pairs[pair], weights);
                });
            });
            panel = panel.wrapping_add(block.weight_step);
        }
        unroll!(row < HEIGHT => {
            let [left, right]: [i64x8<Neon>; 2] = blocks[row / 2].map(|half| half.bitcast());
            let (upper, lower) = left.deinterleave(right);
            sums[0][row] += [upper, lower][row % 2].bitcast::<Vector<Neon>>();
        });
    }
}
