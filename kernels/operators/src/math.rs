//! Transcendental functions from IEEE operations alone, so that every CPU gives the same bits.
//!
//! The polynomials are minimax fits, lowest power first, unless they are plain series.
//! `scripts/fit_polynomials.py` fits them again, and the tests below hold each function to its bound.

use std::f32::consts::{LOG2_E, SQRT_2};
use std::f64::consts::{FRAC_1_PI, PI};

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use crate::machine::{Floats, Machine, Vector};

/// Adding and subtracting this rounds a small number to a whole one.
const ROUNDER: f32 = 12_582_912.0;
/// ln 2 in two parts, the first short enough that its products with exponents are exact.
const LN_2_PARTS: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
/// (exp(x) - 1 - x) / x², within half of ln 2.
const EXP: [f32; 5] = [0.499_999_94, 0.166_665_21, 0.041_668_39, 0.008_368_737, 0.001_381_462_6];
/// (tanh(x) - x) / x³, in powers of x², up to 0.55.
const TANH: [f32; 5] = [-0.333_333_2, 0.133_326_02, -0.053_853_86, 0.021_077_758, -0.006_282_471];

/// Sums the even and the odd powers apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<S: Machine, const N: usize>(x: Floats<S>, coefficients: [f32; N]) -> Floats<S> {
    let square = x * x;
    let mut sums = [x; 2];
    for index in (0..N).rev() {
        let coefficient = x.simd.floats(coefficients[index]);
        sums[index % 2] =
            if index + 2 < N { sums[index % 2].mul_add_precise(square, coefficient) } else { coefficient };
    }
    sums[1].mul_add_precise(x, sums[0])
}

/// The bits, with every NaN as the positive quiet one.
#[inline(always)]
pub fn canonical<S: Machine>(x: Floats<S>) -> Vector<S> {
    x.is_nan().select(x.simd.ints(0x7fc0_0000), x.bitcast())
}

/// NaN stays NaN.
#[inline(always)]
pub fn clamp<S: Machine>(x: Floats<S>, min: f32, max: f32) -> Floats<S> {
    let simd = x.simd;
    simd.less_or(simd.floats(max), simd.greater_or(simd.floats(min), x))
}

#[inline(always)]
pub fn exp<S: Machine>(x: Floats<S>) -> Floats<S> {
    let x = clamp(x, -104.0, 89.0);
    let power = x.mul_add_precise(LOG2_E, ROUNDER) - ROUNDER;
    let rest = power.mul_add_precise(-LN_2_PARTS[1], power.mul_add_precise(-LN_2_PARTS[0], x));
    let series = polynomial(rest, EXP);
    x.simd.scale((rest * rest).mul_add_precise(series, rest) + 1.0, power)
}

#[inline(always)]
pub fn log<S: Machine>(x: Floats<S>) -> Floats<S> {
    let simd = x.simd;
    let subnormal = x.simd_lt(f32::MIN_POSITIVE);
    let bits: Vector<S> = subnormal.select(x * 8_388_608.0, x).bitcast();
    let power = (bits - (SQRT_2 / 2.0).to_bits() as i32) >> 23;
    let excess = (bits - (power << 23)).bitcast::<Floats<S>>() - 1.0;
    let power: Floats<S> = subnormal.select(power - 23, power).to_float();
    // ln(1 + e) = 2 atanh(s) = e - s e + 2 s^3 / 3 + ..., where s = e / (2 + e).
    let s = excess / (excess + 2.0);
    let square = s * s;
    let series = polynomial(square, [2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0]);
    let near_one = s.mul_add_precise(square.mul_add_precise(series, -excess), excess);
    let finite = power.mul_add_precise(LN_2_PARTS[0], power.mul_add_precise(LN_2_PARTS[1], near_one));
    let positive = x.simd_lt(f32::INFINITY).select(finite, x);
    let other = x.simd_eq(0.0).select(simd.floats(f32::NEG_INFINITY), simd.floats(f32::NAN));
    x.simd_gt(0.0).select(positive, other)
}

/// `x^y`, given `|x|^y`. TOSA leaves negative bases undefined. Networks square them anyway, so they behave as
/// in C.
#[inline(always)]
pub fn signed_power<S: Machine>(x: Floats<S>, y: Floats<S>, magnitude: Floats<S>) -> Floats<S> {
    let simd = x.simd;
    let magnitude = y.simd_eq(2.0).select(x * x, magnitude);
    let half = y * 0.5;
    let signed = half.floor().simd_eq(half).select(magnitude, magnitude.copysign(x));
    let negative = y.floor().simd_eq(y).select(signed, simd.floats(f32::NAN));
    y.simd_eq(0.0).select(simd.floats(1.0), x.simd_lt(0.0).select(negative, magnitude))
}

#[inline(always)]
pub fn sigmoid<S: Machine>(x: Floats<S>) -> Floats<S> {
    x.simd.floats(1.0) / (exp(-x) + 1.0)
}

#[inline(always)]
pub fn tanh<S: Machine>(x: Floats<S>) -> Floats<S> {
    let size = x.abs();
    let square = x * x;
    let series = polynomial(square, TANH);
    let small = (size * square).mul_add_precise(series, size);
    let large = x.simd.floats(-2.0) / (exp(size + size) + 1.0) + 1.0;
    size.simd_lt(0.55).select(small, large).copysign(x)
}

#[inline(always)]
pub fn erf<S: Machine>(x: Floats<S>) -> Floats<S> {
    /// A column for each half unit up to 4, with a polynomial in the distance from its start.
    #[rustfmt::skip]
    const PIECES: [[f32; 8]; 7] = [
        [0.0, 0.5204999, 0.8427008, 0.96610516, 0.9953223, 0.999593, 0.9999779, 0.9999993],
        [1.1283793, 0.87878025, 0.41510892, 0.11892867, 0.02066394, 0.002182274, 0.00014247869, 1.4413685e-6],
        [-2.1002843e-5, -0.4393069, -0.41512814, -0.17837305, -0.0412655, -0.005536971, -0.00049231626, 7.320746e-5],
        [-0.3756215, -0.14752926, 0.13839738, 0.13871716, 0.047668714, 0.009110989, 0.0014190297, -0.0007430147],
        [-0.0044708243, 0.18927091, 0.07008946, -0.0453541, -0.032509007, -0.011457486, -0.0034386183, 0.0029621932],
        [0.13098776, -0.010414828, -0.074950226, -0.0105750505, 0.010479476, 0.010829794, 0.0051459726, -0.005315657],
        [-0.034925774, -0.027219893, 0.01880734, 0.010976341, 5.9392514e-5, -0.0053275987, -0.0032056984, 0.0035557437],
    ];
    const LARGEST: f32 = 4f32.next_down();
    let simd = x.simd;
    let size = x.abs();
    let size = simd.less_or(simd.floats(LARGEST), size);
    let piece: Vector<S> = (size + size).to_int();
    let distance = piece.to_float::<Floats<S>>().mul_add_precise(-0.5, size);
    let mut sum = simd.pick(&PIECES[6], piece);
    for power in (0..6).rev() {
        sum = sum.mul_add_precise(distance, simd.pick(&PIECES[power], piece));
    }
    sum.copysign(x)
}

/// `x - (turns - phase) pi` for the whole number `turns` that brings it nearest zero, negated for odd `turns`.
#[inline(always)]
fn reduce_angle<S: Machine>(x: f64x8<S>, phase: f64) -> f64x8<S> {
    /// What pi loses when rounded to f64.
    const PI_REST: f64 = 1.224_646_799_147_353_2e-16;
    let turns = (x * FRAC_1_PI + phase).round_ties_even();
    let multiple = turns - phase;
    let rest = multiple.mul_add_precise(-PI, x) - multiple * PI_REST;
    let half = turns * 0.5;
    half.floor().simd_eq(half).select(rest, -rest)
}

/// The sine of `x + phase pi`.
#[inline(always)]
fn shifted_sine<S: Machine>(x: Floats<S>, phase: f64) -> Floats<S> {
    let (low, high) = x.widen();
    // Past 2^50 the reduction is meaningless, and the clamp keeps the result a sine.
    let angle = clamp(reduce_angle(low, phase).narrow(reduce_angle(high, phase)), -1.6, 1.6);
    let square = angle * angle;
    let series = [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362_880.0, -2.505_210_8e-8, 1.605_904_4e-10];
    clamp((angle * square).mul_add_precise(polynomial(square, series), angle), -1.0, 1.0)
}

#[inline(always)]
pub fn sin<S: Machine>(x: Floats<S>) -> Floats<S> {
    x.simd_eq(0.0).select(x, shifted_sine(x, 0.0))
}

#[inline(always)]
pub fn cos<S: Machine>(x: Floats<S>) -> Floats<S> {
    x.simd_eq(0.0).select(x.simd.floats(1.0), shifted_sine(x, 0.5))
}

#[cfg(test)]
mod tests {
    use fearless_simd::f32x16;
    use softtensor_tensor::Isa;

    use super::*;
    use crate::machine::with_machine;

    /// Checks a function against f64 on every instruction set, in units of the last place.
    macro_rules! accuracy {
        ($($name:ident: $exact:expr, $largest:expr, $places:expr;)*) => {$(
            #[test]
            fn $name() {
                let mut random = fastrand::Rng::with_seed(1);
                for round in 0..4000 {
                    let inputs: [f32; 16] = std::array::from_fn(|_| match round % 2 {
                        0 => (random.f32() - 0.5) * 10.0,
                        _ => f32::from_bits(random.u32(..=f32::to_bits($largest)) | random.u32(..2) << 31),
                    });
                    let results: Vec<_> = Isa::available()
                        .iter()
                        .map(|isa| with_machine!(isa, simd => {
                            super::$name(f32x16::load_array(simd, inputs)).to_array()
                        }))
                        .collect();
                    for (lane, input) in inputs.into_iter().enumerate() {
                        let exact: f64 = $exact(f64::from(input));
                        let rounded = (exact as f32).abs();
                        let place = f64::from(rounded.next_up() - rounded);
                        for result in results.iter().map(|result| result[lane]) {
                            let close = (f64::from(result) - exact).abs() <= $places * place;
                            let same = result.to_bits() == results[0][lane].to_bits();
                            let both_nan = exact.is_nan() && result.is_nan();
                            assert!(close && same || both_nan, "{input}: {result} for {exact}");
                        }
                    }
                }
            }
        )*};
    }

    accuracy! {
        exp: f64::exp, 88.0, 1.5;
        log: f64::ln, f32::MAX, 1.5;
        sigmoid: |x: f64| 1.0 / (1.0 + (-x).exp()), 87.0, 3.0;
        tanh: f64::tanh, f32::MAX, 2.5;
        erf: libm::erf, f32::MAX, 3.5;
        sin: f64::sin, 1e9, 2.5;
        cos: f64::cos, 1e9, 2.5;
    }
}
