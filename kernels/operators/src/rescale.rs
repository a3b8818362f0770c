//! TOSA's exact fixed-point scaling.

use fearless_simd::prelude::*;
use fearless_simd::{i64x8, u32x16};

use crate::machine::{Machine, Vector};

/// The parts of a RESCALE that are the same for every channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rescale {
    pub input_zero: i32,
    /// Whether shifts above 31 round twice.
    pub double_round: bool,
    pub output_zero: i32,
    pub min: i32,
    pub max: i32,
}

impl Rescale {
    /// The shift that a value needs before [`Op::RescaleHigh`](crate::Op::RescaleHigh) can stand in for
    /// the general form, given the bits of the value with its sign. `None` if there is none.
    pub fn headroom(&self, shifts: &[i32], value_bits: i32) -> Option<u32> {
        let (&least, &most) = (shifts.iter().min()?, shifts.iter().max()?);
        let left = (33 - least).max(0);
        let exact = left == 0 || value_bits + left <= 32 && !self.double_round;
        (exact && least >= 2 && most + left <= 62).then_some(left as u32)
    }

    /// Twice the product by `multiplier / 2^(33 + shift)`, rounded down, for which the upper half of the
    /// product is enough. Subtracting the input's zero point is left to the caller.
    #[inline(always)]
    pub(crate) fn doubled<S: Machine, const DOUBLE_ROUND: bool>(
        value: Vector<S>,
        multiplier: Vector<S>,
        shift: Vector<S>,
    ) -> Vector<S> {
        let mut high = value.simd.mul_high(value, multiplier);
        if DOUBLE_ROUND {
            // The carry or borrow from moving the product 2^30 away from zero.
            let top: Vector<S> = ((value * multiplier).bitcast::<u32x16<S>>() >> 30).bitcast();
            high += (top + (value >> 31 | 1)) >> 2;
        }
        high >> shift
    }

    /// What to add to a doubled result before halving it, for rounding and the zero point.
    #[inline(always)]
    pub(crate) fn addend(&self) -> i32 {
        2 * self.output_zero + 1
    }

    #[inline(always)]
    pub(crate) fn halve<S: Machine>(&self, doubled: Vector<S>) -> Vector<S> {
        ((doubled + self.addend()) >> 1).max(self.min).min(self.max)
    }

    #[inline(always)]
    pub(crate) fn general<S: Machine>(
        &self,
        value: Vector<S>,
        multiplier: Vector<S>,
        shift: Vector<S>,
    ) -> Vector<S> {
        let simd = value.simd;
        let value = value - self.input_zero;
        let (mut low, mut high) = value.widening_mul(multiplier);
        if self.double_round {
            let nudge = shift.simd_gt(31).select((value >> 31 | 1) << 30, simd.ints(0)).widen();
            (low, high) = (low + nudge.0, high + nudge.1);
        }
        self.finish(low, high, shift)
    }

    /// Scales 48-bit values, given as two words. `scale` holds the shift in its low byte, below the multiplier.
    #[inline(always)]
    pub(crate) fn wide<S: Machine>(&self, low: Vector<S>, high: Vector<S>, scale: Vector<S>) -> Vector<S> {
        let (first, second) = low.interleave(high << 16 >> 16);
        let multiplier = (scale >> 8).widen();
        let (first, second) = (first.bitcast::<i64x8<S>>(), second.bitcast::<i64x8<S>>());
        self.finish(first * multiplier.0, second * multiplier.1, scale & 0xff)
    }

    #[inline(always)]
    fn finish<S: Machine>(&self, low: i64x8<S>, high: i64x8<S>, shift: Vector<S>) -> Vector<S> {
        (round_shift(low, high, shift) + self.output_zero).max(self.min).min(self.max)
    }
}

/// The low words of sixteen 64-bit values after a rounding shift by 1 to 63.
#[inline(always)]
pub(crate) fn round_shift<S: Machine>(low: i64x8<S>, high: i64x8<S>, shift: Vector<S>) -> Vector<S> {
    let shift = ((shift - 1) & 63).widen();
    (((low >> shift.0) + 1) >> 1).narrow(((high >> shift.1) + 1) >> 1)
}

/// The multiplier of TOSA's `reciprocal_scale`. Spare lanes hold anything, so no count may trap.
pub(crate) fn reciprocal_scale(count: i32) -> i32 {
    let count = count.max(1);
    let log = 32 - (count - 1).leading_zeros();
    ((((1 << 30) + 1) << log) / i64::from(count)) as i32
}

/// A RESCALE from bytes to 32 bits, as the products by the multiplier's whole part and by its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteScale {
    zero: i32,
    whole: i32,
    fraction: i32,
    shift: u32,
}

impl ByteScale {
    /// `None` unless the product by the fraction fits 32 bits, as it does if there is no fraction.
    pub fn new(zero: i32, multiplier: i32, shift: i32) -> Option<Self> {
        let shift = u32::try_from(shift).ok().filter(|shift| (2..=30).contains(shift))?;
        let fraction = multiplier & ((1 << shift) - 1);
        (shift <= 22 || fraction == 0).then_some(Self { zero, whole: multiplier >> shift, fraction, shift })
    }

    /// The zero point and the factor, if that is a whole number.
    pub fn as_linear(&self) -> Option<(i32, i32)> {
        (self.fraction == 0).then_some((self.zero, self.whole))
    }

    /// The zero point and the factor, before any rounding.
    pub fn as_real(&self) -> (f64, f64) {
        (self.zero.into(), f64::from(self.whole) + f64::from(self.fraction) / f64::from(1 << self.shift))
    }

    #[inline(always)]
    pub(crate) fn apply<S: Machine>(&self, value: Vector<S>) -> Vector<S> {
        let value = value - self.zero;
        value * self.whole
            + ((value * self.fraction + (1 << (self.shift - 1))) >> value.simd.ints(self.shift as i32))
    }
}
