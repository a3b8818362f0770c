//! Picks texels from a row, and puts them side by side.

use softtensor_tensor::prefetch;
use softtensor_tensor::{Isa, Span};

use crate::raw::for_size;

/// The texels that are picked at a time.
const GROUP: usize = 16;

/// `offsets` are in bytes, and come in whole groups. They must never fall, or never rise.
///
/// # Safety
///
/// `size` bytes at each of the offsets must lie inside the row.
#[inline(always)]
pub unsafe fn pick(isa: Isa, row: Span, size: usize, offsets: &[u32], out: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if size == 4 && isa.level().as_avx512().is_some() {
        // SAFETY: the instruction set is there, and the caller vouches for the rest.
        return unsafe { permute_words(row, offsets, out) };
    }
    let _ = isa;
    // SAFETY: the caller's promise.
    unsafe { for_size!(size, SIZE => one_by_one::<SIZE>(row.as_ptr(), offsets, out)) }
}

/// Kept out of the caller's instruction set, whose gather instructions are slower than plain loads.
///
/// # Safety
///
/// `SIZE` bytes at each of the offsets from `row` must be readable.
#[inline(never)]
unsafe fn one_by_one<const SIZE: usize>(row: *const u8, offsets: &[u32], out: &mut [u8]) {
    let groups = out.as_chunks_mut::<SIZE>().0.as_chunks_mut::<GROUP>().0;
    for (texels, offsets) in groups.iter_mut().zip(offsets.as_chunks::<GROUP>().0) {
        for (texel, &offset) in texels.iter_mut().zip(offsets) {
            // SAFETY: the caller's promise.
            *texel = unsafe { row.add(offset as usize).cast::<[u8; SIZE]>().read() };
        }
    }
}

/// Down to a scale of a quarter, a group's texels lie within four vectors, from which permutations take them.
///
/// # Safety
///
/// As for [`one_by_one`].
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
unsafe fn permute_words(row: Span, offsets: &[u32], out: &mut [u8]) {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    for (texels, offsets) in out.as_chunks_mut::<64>().0.iter_mut().zip(offsets.as_chunks::<GROUP>().0) {
        let (start, reach) = (offsets[0].min(offsets[GROUP - 1]), offsets[0].abs_diff(offsets[GROUP - 1]));
        let indices =
            _mm512_srli_epi32::<2>(_mm512_sub_epi32(cast(*offsets), _mm512_set1_epi32(start as i32)));
        let from_pair = |skipped: usize| {
            let [low, high] = row.read::<[__m512i; 2]>(start as usize + skipped)?;
            Some(_mm512_permutex2var_epi32(low, indices, high))
        };
        let far = _mm512_test_epi32_mask(indices, _mm512_set1_epi32(32));
        let picked = match reach {
            ..128 => from_pair(0),
            128..256 => {
                from_pair(0).zip(from_pair(128)).map(|(near, rest)| _mm512_mask_blend_epi32(far, near, rest))
            }
            _ => None,
        };
        match picked {
            Some(picked) => *texels = cast(picked),
            // SAFETY: the caller's promise.
            None => unsafe { one_by_one::<4>(row.as_ptr(), offsets, texels) },
        }
    }
}

/// Asks for bytes that will soon be used. A strip's rows are too short for the processor to foresee them.
#[inline(always)]
pub fn prefetch(bytes: Span) {
    prefetch::for_reading(bytes.as_ptr(), bytes.len());
}
