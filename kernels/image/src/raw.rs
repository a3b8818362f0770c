//! Moves the raw words of texels between memory and lanes.

use softtensor_tensor::Span;

use crate::{Encoding, Format};

/// Evaluates `$body` with `$constant` as the size of a texel.
macro_rules! for_size {
    ($size:expr, $constant:ident => $body:expr) => {
        for_size!($size, $constant => $body, 1 2 3 4 6 8 12 16)
    };
    ($size:expr, $constant:ident => $body:expr, $($known:literal)*) => {
        match $size {
            $($known => {
                const $constant: usize = $known;
                $body
            })*
            _ => {}
        }
    };
}

pub(crate) use for_size;

/// Reads the texels of `bytes`, which lie side by side.
#[inline(always)]
pub fn unpack<const SIZE: usize, const N: usize>(bytes: &[u8], words: &mut [[u32; N]; 4]) {
    for (lane, texel) in bytes.as_chunks::<SIZE>().0.iter().take(N).enumerate() {
        // SAFETY: the texel has that size.
        unsafe { read_texel::<SIZE, N>(texel.as_ptr(), words, lane) };
    }
}

/// The reverse of [`unpack`].
#[inline(always)]
pub fn pack<const SIZE: usize, const N: usize>(words: &[[u32; N]; 4], bytes: Span) {
    for lane in 0..(bytes.len() / SIZE).min(N) {
        // SAFETY: the span holds that many texels.
        unsafe { write_texel::<SIZE, N>(bytes.as_ptr().add(lane * SIZE), words, lane) };
    }
}

/// # Safety
///
/// `SIZE` bytes at `texel` must be readable.
#[inline(always)]
unsafe fn read_texel<const SIZE: usize, const N: usize>(
    texel: *const u8,
    words: &mut [[u32; N]; 4],
    lane: usize,
) {
    for (index, word) in words.iter_mut().enumerate().take(SIZE.div_ceil(4)) {
        let mut bytes = [0; 4];
        // SAFETY: the caller's promise.
        unsafe { texel.add(4 * index).copy_to_nonoverlapping(bytes.as_mut_ptr(), (SIZE - 4 * index).min(4)) };
        word[lane] = u32::from_le_bytes(bytes);
    }
}

/// # Safety
///
/// `SIZE` bytes at `texel` must be writable.
#[inline(always)]
unsafe fn write_texel<const SIZE: usize, const N: usize>(texel: *mut u8, words: &[[u32; N]; 4], lane: usize) {
    for (index, word) in words.iter().enumerate().take(SIZE.div_ceil(4)) {
        // SAFETY: the caller's promise.
        unsafe {
            texel
                .add(4 * index)
                .copy_from_nonoverlapping(word[lane].to_le_bytes().as_ptr(), (SIZE - 4 * index).min(4))
        };
    }
}

/// Copies those bits of some `texels` that belong to `format`, where another aspect has the rest.
pub fn merge_aspect(format: &Format, texels: impl Iterator<Item = u8>, row: Span) {
    let Encoding::Fields([field, ..]) = format.encoding else { return };
    let own = (u64::from(field.max()) << field.offset).to_le_bytes();
    let mut bytes = row.to_vec();
    for ((byte, new), own) in bytes.iter_mut().zip(texels).zip(own[..format.size].iter().cycle()) {
        *byte = *byte & !own | new & own;
    }
    row.copy_from(&bytes);
}
