//! Moves the raw words of texels between memory and lanes.

use bytemuck::Zeroable;
use softtensor_tensor::Span;

use crate::access::Coordinates;
use crate::lanes::{LANES, Lanes, Texels, mask, set};
use crate::{Level, View};

/// Lanes that are tested together for lying side by side in memory.
const GROUP: usize = 16;

/// Where the texels of a chunk lie in one view.
#[repr(C, align(64))]
#[derive(Clone, Copy, Zeroable)]
pub struct Places {
    /// Lanes outside the image point at some texel inside.
    offsets: Lanes<usize>,
    /// All ones or all zeros.
    pub inside: Lanes<u32>,
    pub all_inside: bool,
}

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

impl Places {
    /// `level` must be one of the view's own. Lanes that are not `enabled` count as outside.
    #[inline(always)]
    pub fn locate(
        &mut self,
        view: &View,
        level: &Level,
        [x, y, z]: Coordinates,
        enabled: impl Fn(usize) -> bool,
    ) {
        let ([width, height, depth], format) = (level.extent, view.format());
        let Self { offsets, inside, .. } = self;
        set(inside, |lane| {
            mask(
                ((x[lane] as u32) < width)
                    & ((y[lane] as u32) < height)
                    & ((z[lane] as u32) < depth)
                    & enabled(lane),
            )
        });
        let shift = format.block_side().ilog2();
        let kept = |coordinate: &Lanes<i32>, lane: usize, shift: u32| {
            (coordinate[lane] as u32 & inside[lane]) >> shift
        };
        // A view keeps each slice within 32 bits, and products of that width are much cheaper in vectors.
        let (size, row_pitch) = (format.size as u32, level.row_pitch as u32);
        let in_slice = |lane| {
            level.offset
                + (kept(x, lane, shift)
                    .wrapping_mul(size)
                    .wrapping_add(kept(y, lane, shift).wrapping_mul(row_pitch))) as usize
        };
        if depth == 1 {
            set(offsets, in_slice);
        } else {
            set(offsets, |lane| in_slice(lane) + kept(z, lane, 0) as usize * level.slice_pitch);
        }
        self.all_inside = inside.iter().fold(u32::MAX, |all, inside| all & inside) != 0;
    }

    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        self.offsets.into_iter()
    }

    /// Whether the group of lanes from `first` holds texels that follow one another.
    #[inline(always)]
    fn is_row(&self, first: usize, size: usize) -> bool {
        let offsets = &self.offsets[first..first + GROUP];
        offsets
            .iter()
            .enumerate()
            .fold(0, |differs, (lane, offset)| differs | (offset ^ (offsets[0] + lane * size)))
            == 0
    }

    /// `view` must be the one that the places were located in.
    #[inline(always)]
    pub fn gather(&self, view: &View, words: &mut Texels) {
        // SAFETY: `locate` gives offsets of texels, and a view has all its texels inside its span.
        unsafe { for_size!(view.format().size, SIZE => gather::<SIZE>(view.span().as_ptr(), self, words)) };
    }

    /// As `gather`, the other way, and only for the lanes inside.
    #[inline(always)]
    pub fn scatter(&self, view: &View, words: &Texels) {
        // SAFETY: as in `gather`.
        unsafe { for_size!(view.format().size, SIZE => scatter::<SIZE>(view.span().as_ptr(), self, words)) };
    }
}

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

/// Reads the texels of a group of lanes.
///
/// # Safety
///
/// `SIZE` bytes at each `texel(lane)` must be readable.
#[inline(always)]
unsafe fn read_group<const SIZE: usize>(texel: impl Fn(usize) -> *mut u8, words: &mut Texels, first: usize) {
    for lane in 0..GROUP {
        // SAFETY: the caller's promise.
        unsafe { read_texel::<SIZE, _>(texel(lane), words, first + lane) };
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

/// # Safety
///
/// `SIZE` bytes at each of the places from `base` must be readable.
#[inline(always)]
unsafe fn gather<const SIZE: usize>(base: *mut u8, places: &Places, words: &mut Texels) {
    /// Kept out of the caller's instruction set, whose gather instructions are slower than plain loads.
    #[inline(never)]
    unsafe fn scattered<const SIZE: usize>(
        base: *mut u8,
        offsets: &Lanes<usize>,
        words: &mut Texels,
        group: usize,
    ) {
        let first = group % (LANES / GROUP) * GROUP;
        // SAFETY: the caller's promise.
        unsafe { read_group::<SIZE>(|lane| base.wrapping_add(offsets[first + lane]), words, first) }
    }
    for group in 0..LANES / GROUP {
        let (first, start) = (group * GROUP, base.wrapping_add(places.offsets[group * GROUP]));
        // SAFETY: the caller's promise; in a row, these are the same places.
        unsafe {
            if places.is_row(first, SIZE) {
                read_group::<SIZE>(|lane| start.wrapping_add(lane * SIZE), words, first);
            } else {
                scattered::<SIZE>(base, &places.offsets, words, group);
            }
        }
    }
}

/// # Safety
///
/// `SIZE` bytes at each of the places from `base` must be writable.
#[inline(always)]
unsafe fn scatter<const SIZE: usize>(base: *mut u8, places: &Places, words: &Texels) {
    for first in (0..LANES).step_by(GROUP) {
        let (lanes, start) = (first..first + GROUP, base.wrapping_add(places.offsets[first]));
        let whole = places.inside[lanes.clone()].iter().fold(u32::MAX, |all, inside| all & inside) != 0;
        // SAFETY: the caller's promise; in a row, these are the same places.
        unsafe {
            if whole && places.is_row(first, SIZE) {
                (0..GROUP)
                    .for_each(|lane| write_texel::<SIZE, _>(start.add(lane * SIZE), words, first + lane));
            } else {
                lanes
                    .filter(|&lane| places.inside[lane] != 0)
                    .for_each(|lane| write_texel::<SIZE, _>(base.add(places.offsets[lane]), words, lane));
            }
        }
    }
}
