//! Work goes stage by stage over chunks of lanes, so that each stage is a plain loop that vectorises.

use std::ops::Range;

/// Enough to hide the cost of choosing each stage's code, and few enough to stay in the first-level cache.
pub const LANES: usize = 64;

pub type Lanes<T> = [T; LANES];
/// Red, green, blue and alpha; or the words of the raw texel.
pub type Texels = [Lanes<u32>; 4];

#[inline(always)]
pub fn chunks(lanes: usize) -> impl Iterator<Item = Range<usize>> {
    (0..lanes).step_by(LANES).map(move |start| start..lanes.min(start + LANES))
}

/// Like `array::from_fn`, but sure to be inlined, and so compiled for the caller's instruction set.
#[inline(always)]
pub fn each<T: Copy + Default>(value: impl Fn(usize) -> T) -> Lanes<T> {
    let mut lanes = [T::default(); LANES];
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane);
    }
    lanes
}

/// One chunk of an argument, padded with zeros.
#[inline(always)]
pub fn take<T: Copy + Default>(values: &[T], chunk: &Range<usize>) -> Lanes<T> {
    let values = values.get(chunk.clone()).unwrap_or_default();
    values.try_into().unwrap_or_else(|_| {
        let mut lanes = [T::default(); LANES];
        lanes[..values.len()].copy_from_slice(values);
        lanes
    })
}

/// Stores one chunk of a result, unless the caller does not want that result.
#[inline(always)]
pub fn put(lanes: &Lanes<u32>, out: &mut [u32], chunk: &Range<usize>) {
    match out.get_mut(chunk.clone()) {
        Some(out) if out.len() == LANES => out.copy_from_slice(lanes),
        Some(out) => out.copy_from_slice(&lanes[..out.len()]),
        None => {}
    }
}

/// An integral float as an integer. NaN and huge values become numbers far outside any image.
#[inline(always)]
pub fn to_int(value: f32) -> i32 {
    const LIMIT: f32 = (1 << 30) as f32;
    let above = if value > -LIMIT { value } else { -LIMIT };
    // SAFETY: the value is finite and in range. The checked conversion does not vectorise.
    unsafe { (if above < LIMIT { above } else { LIMIT }).to_int_unchecked() }
}

/// `value` within the bounds, and `low` for NaN.
#[inline(always)]
pub fn clamp(value: f32, low: f32, high: f32) -> f32 {
    let above = if value > low { value } else { low };
    if above < high { above } else { high }
}
