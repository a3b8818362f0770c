//! Work goes stage by stage over chunks of lanes, so that each stage is a plain loop that vectorises.

use bytemuck::Zeroable;

/// Enough to hide the cost of choosing each stage's code, and few enough to stay in the first-level cache.
pub const LANES: usize = 64;

/// Replaces each lane by `value(input, old)`. Indexing would leave a slice's last lanes to a scalar loop.
#[inline(always)]
pub fn merge<T>(lanes: &mut [u32], inputs: impl IntoIterator<Item = T>, value: impl Fn(T, u32) -> u32) {
    for (slot, input) in lanes.iter_mut().zip(inputs) {
        *slot = value(input, *slot);
    }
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
