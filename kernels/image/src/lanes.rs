//! Work goes stage by stage over chunks of lanes, so that each stage is a plain loop that vectorises.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_ref, cast_slice};

/// Enough to hide the cost of choosing each stage's code, and few enough to stay in the first-level cache.
pub const LANES: usize = 64;

pub type Lanes<T> = [T; LANES];
/// Red, green, blue and alpha; or the words of the raw texel.
pub type Texels = [Lanes<u32>; 4];

#[inline(always)]
pub fn chunks(lanes: usize) -> impl Iterator<Item = Range<usize>> {
    (0..lanes).step_by(LANES).map(move |start| start..lanes.min(start + LANES))
}

/// Replaces each lane by `value(lane, old)`. Stages work in place, because moving an array costs a call.
#[inline(always)]
pub fn update<T: Copy>(lanes: &mut Lanes<T>, value: impl Fn(usize, T) -> T) {
    for (lane, slot) in lanes.iter_mut().enumerate() {
        *slot = value(lane, *slot);
    }
}

#[inline(always)]
pub fn set<T: Copy>(lanes: &mut Lanes<T>, value: impl Fn(usize) -> T) {
    update(lanes, |lane, _| value(lane));
}

/// Replaces each lane by `value(input, old)`. Indexing would leave a slice's last lanes to a scalar loop.
#[inline(always)]
pub fn merge<T>(lanes: &mut [u32], inputs: impl IntoIterator<Item = T>, value: impl Fn(T, u32) -> u32) {
    for (slot, input) in lanes.iter_mut().zip(inputs) {
        *slot = value(input, *slot);
    }
}

/// One chunk of an argument. `padded` holds it if the argument ends early.
#[inline(always)]
pub fn take<'a, T: Pod>(values: &'a [T], chunk: &Range<usize>, padded: &'a mut Lanes<u32>) -> &'a Lanes<T> {
    match values.get(chunk.start..).unwrap_or_default() {
        [] => cast_ref(&[0u32; LANES]),
        rest => rest.first_chunk().unwrap_or_else(|| {
            padded.fill(0);
            padded[..rest.len()].copy_from_slice(cast_slice(rest));
            cast_ref(padded)
        }),
    }
}

/// One chunk of each of three arguments.
#[inline(always)]
pub fn take3<'a, T: Pod>(
    [x, y, z]: [&'a [T]; 3],
    chunk: &Range<usize>,
    [first, second, third]: &'a mut [Lanes<u32>; 3],
) -> [&'a Lanes<T>; 3] {
    [take(x, chunk, first), take(y, chunk, second), take(z, chunk, third)]
}

/// All ones or all zeros.
#[inline(always)]
pub fn mask(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

/// Working memory, on cache lines of its own.
#[repr(C, align(64))]
#[derive(Clone, Copy, Zeroable)]
pub struct Aligned<T>(pub T);

/// Stores one chunk of a result, unless the caller does not want that result.
#[inline(always)]
pub fn put(lanes: &Lanes<u32>, out: &mut [u32], chunk: &Range<usize>) {
    let rest = out.get_mut(chunk.start..).unwrap_or_default();
    match rest.first_chunk_mut() {
        Some(out) => set(out, |lane| lanes[lane]),
        None => rest.copy_from_slice(&lanes[..rest.len()]),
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
