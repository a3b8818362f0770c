//! Windows of 8 by 8 pixels, in which a primitive's coverage is a word of bits for each sample.

use crate::BLOCK_SIDE;

pub const SIDE: i32 = BLOCK_SIDE as i32;

/// The index of each set bit, from the lowest.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        index
    })
}

/// In a square of eight by eight bits, the columns from `start` up to `end`. Either may lie outside.
#[inline(always)]
pub fn columns(start: i32, end: i32) -> u64 {
    let before = |column: i32| (1 << column.clamp(0, SIDE)) - 1;
    (before(end) & !before(start)) * 0x0101_0101_0101_0101
}

/// As [`columns`], for rows.
#[inline(always)]
pub fn rows(start: i32, end: i32) -> u64 {
    let before = |row: i32| !u64::MAX.unbounded_shl((row.max(0) * SIDE) as u32);
    before(end) & !before(start)
}

/// The bit of the upper left pixel of each quad that has any coverage.
#[inline(always)]
pub fn covered_quads(coverage: &[u64]) -> u64 {
    let pixels = coverage.iter().fold(0, |all, sample| all | sample);
    let pairs = pixels | pixels >> SIDE;
    (pairs | pairs >> 1) & 0x0055_0055_0055_0055
}

/// The coverage of the [`Quad`](crate::Quad) whose upper left pixel has that bit.
#[inline(always)]
pub fn quad_coverage(coverage: &[u64], first: usize) -> u16 {
    let quad = |pixels: u64| (pixels & 3) | (pixels >> (SIDE - 2) & 12);
    coverage.iter().rev().fold(0, |all, pixels| all << 4 | quad(pixels >> first)) as u16
}
