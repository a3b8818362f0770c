use std::arch::x86_64::{__m512i, _mm512_mask_storeu_epi8, _mm512_maskz_loadu_epi8, _mm512_permutexvar_epi8};

use super::plan::Axis;
use crate::Isa;

/// Moves several short rows per AVX-512 vector: a masked load, a byte permutation from the source's
/// spacing to the destination's, and a masked store that leaves the padding alone.
pub struct Shuffle {
    rows_per_vector: usize,
    step: Axis,
    permutation: __m512i,
    load_mask: u64,
    store_mask: u64,
}

impl Shuffle {
    /// `None` without AVX-512, or when too few rows share a vector to gain anything.
    pub fn new(isa: Isa, row_bytes: usize, step: Axis) -> Option<Self> {
        isa.level().as_avx512()?;
        let rows_per_vector = 64usize.checked_sub(row_bytes)? / step.source.max(step.destination) + 1;
        if rows_per_vector.min(step.count) < 3 {
            return None;
        }
        let (mut permutation, mut load_mask, mut store_mask) = ([0u8; 64], 0, 0);
        for row in 0..rows_per_vector {
            for byte in 0..row_bytes {
                let (from, to) = (row * step.source + byte, row * step.destination + byte);
                permutation[to] = from as u8;
                load_mask |= 1 << from;
                store_mask |= 1 << to;
            }
        }
        Some(Self { rows_per_vector, step, permutation: bytemuck::cast(permutation), load_mask, store_mask })
    }

    /// # Safety
    ///
    /// The `count` rows at `source` must be readable and those at `destination` writable. The target
    /// features hold whenever a `Shuffle` exists.
    #[target_feature(enable = "avx512bw,avx512vbmi")]
    pub unsafe fn copy(&self, mut source: *const u8, mut destination: *mut u8, mut count: usize) {
        let Self { rows_per_vector, step, permutation, load_mask, store_mask } = *self;
        // SAFETY: the masks select bytes of the rows alone, and masked-off bytes are not accessed.
        let shuffle = |source: *const u8, destination: *mut u8, load_mask, store_mask| unsafe {
            let rows = _mm512_maskz_loadu_epi8(load_mask, source.cast());
            _mm512_mask_storeu_epi8(
                destination.cast(),
                store_mask,
                _mm512_permutexvar_epi8(permutation, rows),
            );
        };
        while count >= rows_per_vector {
            shuffle(source, destination, load_mask, store_mask);
            source = source.wrapping_add(rows_per_vector * step.source);
            destination = destination.wrapping_add(rows_per_vector * step.destination);
            count -= rows_per_vector;
        }
        if count > 0 {
            let below = |stride: usize| (1u64 << (count * stride)) - 1;
            shuffle(
                source,
                destination,
                load_mask & below(step.source),
                store_mask & below(step.destination),
            );
        }
    }
}
