//! Elementary functions on singles, built from IR operations so that every executor gives the same bits.
//!
//! The coefficients are minimax fits, lowest power first. `scripts/fit_polynomials.py` fits them again.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E, PI, TAU};

use crate::ir::{Alu, Builder, Node, Ty, Value};

/// (2^x - 1) / x on [0, 1].
const EXP2: [f64; 5] = [0.693151312, 0.24016445, 0.0557999132, 0.00901703022, 0.00186713011];
/// log2(1 + x) / x where 1 + x is within a factor of √2 of 1.
const LOG2: [f64; 9] = [
    LOG2_E,
    -0.721347347,
    0.480910643,
    -0.360703682,
    0.287916247,
    -0.238944831,
    0.215715624,
    -0.207269687,
    0.125836898,
];
/// log2(1 + x) / x on [0, 1].
const ROUGH_LOG2: [f64; 4] = [1.4390147, -0.67994416, 0.32559586, -0.08476874];
/// (sin(x) / x - 1) / x², in powers of x², up to π/2, where it errs high so that the peak is 1.
/// The next tables have the same form.
const SIN: [f64; 4] = [-0.166666595, 0.00833306416, -0.000198094399, 2.6064e-6];
/// Up to 1.
const ATAN: [f64; 8] = [
    -0.33333167,
    0.199941372,
    -0.142142089,
    0.106789394,
    -0.0758057612,
    0.0435535151,
    -0.0165811689,
    0.00297458656,
];
/// Up to 1/2.
const ASIN: [f64; 5] = [0.166667539, 0.0749524177, 0.045477099, 0.0241476003, 0.0422185681];
/// Up to 1/2.
const TANH: [f64; 4] = [-0.333331484, 0.133259873, -0.0530529514, 0.0172569929];
/// Up to 1/2: the Taylor series.
const SINH: [f64; 3] = [1.0 / 6.0, 1.0 / 120.0, 1.0 / 5040.0];
/// Whole powers up to this are products.
const MAX_MULTIPLIED_POWER: f32 = 256.0;
/// Adding this to a small single leaves the nearest integer in its low bits.
const ROUNDER: f64 = (3 << 22) as f64;
/// Up to here, π in two singles is exact enough to reduce an angle.
const MAX_PLAIN_ANGLE: f64 = (1 << 17) as f64;

/// For each exponent of a single, the fraction of a turn that its last place is worth: 64 bits, low word first.
static TURNS_PER_UNIT: [u32; 512] = {
    /// The bits of 1/2π after the point, highest first.
    const TURNS_PER_RADIAN: [u64; 3] = [0x28be_60db_9391_054a, 0x7f09_d5f4_7d4d_3770, 0x36d8_a566_4f10_e410];
    let mut table = [0; 512];
    let mut fraction = 0u64;
    // The last place is 2^(exponent - 150), so that of exponent 87 is the first to reach the fraction.
    let mut exponent = 87;
    while exponent < 256 {
        let bit = exponent - 87;
        fraction = fraction << 1 | TURNS_PER_RADIAN[bit / 64] >> (63 - bit % 64) & 1;
        table[2 * exponent] = fraction as u32;
        table[2 * exponent + 1] = (fraction >> 32) as u32;
        exponent += 1;
    }
    table
};

pub fn polynomial(b: &Builder, x: Value, coefficients: &[f64]) -> Value {
    let descending = coefficients.iter().rev().map(|&coefficient| b.like(x, coefficient));
    descending.reduce(|sum, coefficient| b.fma(sum, x, coefficient)).expect("a polynomial has terms")
}

fn odd_series(b: &Builder, x: Value, coefficients: &[f64]) -> Value {
    let square = b.fmul(x, x);
    b.fmul(x, b.fma(polynomial(b, square, coefficients), square, 1.0))
}

pub fn reciprocal(b: &Builder, x: Value) -> Value {
    b.fdiv(b.like(x, 1.0), x)
}

pub fn sqrt(b: &Builder, x: Value) -> Value {
    b.unary(Alu::Sqrt, x)
}

/// Limits `x` and keeps a NaN.
pub fn fclamp(b: &Builder, x: Value, low: f64, high: f64) -> Value {
    b.fmin(b.like(x, high), b.fmax(b.like(x, low), x))
}

/// Results below the normal range are zero.
pub fn exp2(b: &Builder, x: Value) -> Value {
    let x = fclamp(b, x, -127.0, 128.0);
    let whole = b.unary(Alu::Floor, x);
    let fraction = b.fsub(x, whole);
    let scale = b.shl(b.fadd(whole, ROUNDER + 127.0), 23);
    b.fmul(b.fma(polynomial(b, fraction, &EXP2), fraction, 1.0), scale)
}

pub fn exp(b: &Builder, x: Value) -> Value {
    exp2(b, b.fmul(x, LOG2_E))
}

pub fn log2(b: &Builder, x: Value) -> Value {
    let is_subnormal = b.flt(x, f64::from(f32::MIN_POSITIVE));
    let normal = b.select(is_subnormal, b.fmul(x, f64::from(1 << 24)), x);
    let exponent = b.sar(b.sub(normal, FRAC_1_SQRT_2), 23);
    let excess = b.fsub(b.sub(normal, b.shl(exponent, 23)), 1.0);
    let exponent = b.unary(Alu::SToF, b.select(is_subnormal, b.sub(exponent, 24), exponent));
    let finite = b.fma(polynomial(b, excess, &LOG2), excess, exponent);
    let special = b.replace(b.feq(x, 0.0), f64::NEG_INFINITY, b.or(x, b.sign_mask(x)));
    b.select(b.ult(b.sub(x, 1), f32::MAX.to_bits()), finite, special)
}

/// log2 of a number that is not negative, within 2e-4 and exact at powers of two. It is finite, also for zero.
pub fn rough_log2(b: &Builder, x: Value) -> Value {
    let exponent = b.unary(Alu::SToF, b.sar(b.sub(x, 1.0), 23));
    let excess = b.fsub(b.or(b.and(x, 0x7f_ffff), 1.0), 1.0);
    b.fma(polynomial(b, excess, &ROUGH_LOG2), excess, exponent)
}

pub fn log(b: &Builder, x: Value) -> Value {
    b.fmul(log2(b, x), LN_2)
}

pub fn pow(b: &Builder, x: Value, y: Value) -> Value {
    match b.as_constant(y).map(|bits| f32::from_bits(bits as u32)) {
        Some(0.5) => sqrt(b, x),
        Some(power @ 1.0..=MAX_MULTIPLIED_POWER) if power.fract() == 0.0 => {
            let power = power as u32;
            (0..power.ilog2()).rev().fold(x, |lower, bit| {
                let square = b.fmul(lower, lower);
                if power >> bit & 1 != 0 { b.fmul(square, x) } else { square }
            })
        }
        _ => exp2(b, b.fmul(y, log2(b, x))),
    }
}

/// `x` less `half_turns` times π, negated if the lowest bit of `parity` is set. It has the sine of `x`.
fn reduce_angle(b: &Builder, x: Value, half_turns: Value, parity: Value) -> Value {
    let leading = f64::from(PI as f32);
    let rest = b.fma(half_turns, leading - PI, b.fma(half_turns, -leading, x));
    b.xor(rest, b.shl(parity, 31))
}

/// An angle within π/2 of zero that has the sine of `x` plus some `quarter_turns`, after Payne and Hanek.
fn reduce_large_angle(b: &Builder, x: Value, quarter_turns: u32) -> Value {
    let significand = b.or(b.and(x, 0x7f_ffff), 0x80_0000);
    let entry = b.shl(b.and(b.shr(x, 23), 0xff), 1);
    let [low, high] = [0, 1].map(|word| b.look_up(&TURNS_PER_UNIT, b.add(entry, word)));
    // The fraction of a turn that the magnitude of `x` is, as a 64-bit fixed-point number. Whole turns overflow.
    let lower = b.mul(significand, low);
    let upper = b.add(b.mul(significand, high), b.umul_high(significand, low));
    let upper = b.add(upper, quarter_turns << 30);

    let from_half_turn = b.unary(Alu::SToF, b.sar(b.shl(upper, 1), 1));
    let rest = b.fma(b.unary(Alu::SToF, b.shr(lower, 8)), 0.5f64.powi(24), from_half_turn);
    // The product with zero turns an infinity into a NaN.
    let rest = b.fma(rest, TAU * 0.5f64.powi(32), b.fmul(x, 0.0));
    let magnitude_sine = b.apply_sign(rest, b.add(upper, 1 << 30));
    if quarter_turns == 0 { b.apply_sign(magnitude_sine, x) } else { magnitude_sine }
}

/// The sine of `x` plus some `quarter_turns`, given the `reduced` angle that serves unless `x` is large.
fn sine(b: &Builder, x: Value, quarter_turns: u32, reduced: Value) -> Value {
    let is_large = b.fgt(b.fabs(x), MAX_PLAIN_ANGLE);
    b.open(Node::If(b.unary(Alu::Unlikely, is_large)));
    let exact = reduce_large_angle(b, x, quarter_turns);
    b.close();
    let angle = b.select(is_large, exact, reduced);

    let square = b.fmul(angle, angle);
    let [low, high] = [&SIN[..2], &SIN[2..]].map(|terms| polynomial(b, square, terms));
    let series = b.fma(high, b.fmul(square, square), low);
    // Rounding can pass 1.
    fclamp(b, b.fmul(angle, b.fma(series, square, 1.0)), -1.0, 1.0)
}

pub fn sin(b: &Builder, x: Value) -> Value {
    let rounded = b.fma(x, FRAC_1_PI, ROUNDER);
    sine(b, x, 0, reduce_angle(b, x, b.fsub(rounded, ROUNDER), rounded))
}

pub fn cos(b: &Builder, x: Value) -> Value {
    let above = b.unary(Alu::Floor, b.fma(x, FRAC_1_PI, 1.0));
    sine(b, x, 1, reduce_angle(b, x, b.fsub(above, 0.5), b.fadd(above, ROUNDER)))
}

pub fn atan2(b: &Builder, y: Value, x: Value) -> Value {
    let (rise, run) = (b.fabs(y), b.fabs(x));
    let (small, large) = (b.fmin(run, rise), b.fmax(rise, run));
    let angle = odd_series(b, b.replace(b.eq(small, 0), 0.0, b.fdiv(small, large)), &ATAN);
    let angle = b.select(b.flt(run, rise), b.fsub(b.like(x, FRAC_PI_2), angle), angle);
    b.apply_sign(b.select(b.slt(x, 0), b.fsub(b.like(x, PI), angle), angle), y)
}

/// The same, where two infinities give a diagonal.
pub fn atan2_of_any(b: &Builder, y: Value, x: Value) -> Value {
    let is_infinite = |value| b.feq(b.fabs(value), f64::INFINITY);
    let both_are = b.and(is_infinite(y), is_infinite(x));
    let [y, x] = [y, x].map(|value| b.select(both_are, b.apply_sign(b.like(value, 1.0), value), value));
    atan2(b, y, x)
}

/// Whether `x` is within 1/2 of zero, and then its arcsine, or else the arccosine of its magnitude.
fn arc(b: &Builder, x: Value) -> (Value, Value) {
    let (is_small, half_rest) = (b.flt(b.fabs(x), 0.5), b.fma(b.fabs(x), -0.5, 0.5));
    let root = sqrt(b, half_rest);
    let (sine, square) =
        (b.select(is_small, x, b.fadd(root, root)), b.select(is_small, b.fmul(x, x), half_rest));
    (is_small, b.fmul(sine, b.fma(polynomial(b, square, &ASIN), square, 1.0)))
}

pub fn asin(b: &Builder, x: Value) -> Value {
    let (is_small, angle) = arc(b, x);
    b.select(is_small, angle, b.apply_sign(b.fsub(b.like(x, FRAC_PI_2), angle), x))
}

pub fn acos(b: &Builder, x: Value) -> Value {
    let (is_small, angle) = arc(b, x);
    let far = b.select(b.flt(x, 0.0), b.fsub(b.like(x, PI), angle), angle);
    b.select(is_small, b.fsub(b.like(x, FRAC_PI_2), angle), far)
}

/// The hyperbolic cosine, or with a `sign` of -1 the sine, of the magnitude of `x`.
pub fn cosh(b: &Builder, x: Value, sign: f64) -> Value {
    let growth = exp(b, b.fabs(x));
    b.fma(growth, 0.5, b.fdiv(b.like(x, sign / 2.0), growth))
}

pub fn sinh(b: &Builder, x: Value) -> Value {
    b.select(b.flt(b.fabs(x), 0.5), odd_series(b, x, &SINH), b.apply_sign(cosh(b, x, -1.0), x))
}

pub fn tanh(b: &Builder, x: Value) -> Value {
    let growth = exp2(b, b.fmul(b.fabs(x), 2.0 * LOG2_E));
    let large = b.fadd(b.fdiv(b.like(x, -2.0), b.fadd(growth, 1.0)), 1.0);
    b.select(b.flt(b.fabs(x), 0.5), odd_series(b, x, &TANH), b.apply_sign(large, x))
}

/// The mantissa bits and the exponent bias of `x`, a single or a double.
fn format(b: &Builder, x: Value) -> (u32, i32) {
    if b.ty(x) == Ty::B64 { (52, 1023) } else { (23, 127) }
}

/// `x` times two to a 32-bit power.
pub fn ldexp(b: &Builder, x: Value, power: Value) -> Value {
    let (mantissa, bias) = format(b, x);
    // Three factors span the range, and only the last can round.
    let (mut result, mut rest) = (x, b.smin(b.smax(power, 3 - 3 * bias), 3 * bias));
    let mut steps = [(); 3].map(|()| {
        let step = b.smin(b.smax(rest, 1 - bias), bias);
        rest = b.sub(rest, step);
        step
    });
    steps.reverse();
    for step in steps {
        result = b.fmul(result, b.shl(b.fit(b.add(step, bias), x), mantissa));
    }
    result
}

/// The significand in [1/2, 1) and the 32-bit exponent.
pub fn frexp(b: &Builder, x: Value) -> (Value, Value) {
    let (mantissa, bias) = format(b, x);
    let is_subnormal = b.ult(b.fabs(x), 1u64 << mantissa);
    let normal = b.select(is_subnormal, b.fmul(x, 2f64.powi(64)), x);
    let biased = b.fit(b.shr(b.fabs(normal), mantissa), b.word(0));
    let exponent = b.sub(biased, b.replace(is_subnormal, bias + 63, b.word(bias as u32 - 1)));
    let significand = b.or(b.and(normal, b.not(b.like(x, f64::INFINITY))), 0.5);
    let is_plain = b.and(b.fgt(b.fabs(x), 0.0), b.flt(b.fabs(x), f64::INFINITY));
    (b.select(is_plain, significand, x), b.select(is_plain, exponent, b.word(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks `actual`, evaluated by constant folding, within a number of units in the last place.
    fn check(
        range: [f32; 2],
        tolerance: f64,
        actual: fn(&Builder, Value) -> Value,
        expected: fn(f64) -> f64,
    ) {
        let b = Builder::new();
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let x = range[0] + (range[1] - range[0]) * random.f32();
            let got = f32::from_bits(b.as_constant(actual(&b, b.word(x.to_bits()))).unwrap() as u32);
            let want = expected(x.into());
            let unit = f64::from((want as f32).abs().next_up() - (want as f32).abs());
            assert!((f64::from(got) - want).abs() <= tolerance * unit, "at {x}: {got} for {want}");
        }
    }

    #[test]
    fn functions_are_within_a_few_units_in_the_last_place() {
        check([-126.0, 127.9], 3.0, exp2, f64::exp2);
        check([-1.0, 1.0], 3.0, exp, f64::exp);
        for range in [[0.0, 1e-39], [0.0, 4.0], [0.0, 1e30]] {
            check(range, 3.0, log2, f64::log2);
            check(range, 3.0, log, f64::ln);
        }
        check([-100.0, 100.0], 3.0, sin, f64::sin);
        check([-100.0, 100.0], 3.0, cos, f64::cos);

        check([0.0; 2], 0.0, cos, f64::cos);
        check([PI as f32; 2], 0.01, cos, f64::cos);
        check([FRAC_PI_2 as f32; 2], 0.01, sin, f64::sin);
        check([-9.0, 9.0], 4.0, |b, x| atan2(b, x, b.like(x, -2.0)), |x| x.atan2(-2.0));
        check([-1.0, 1.0], 4.0, asin, f64::asin);
        check([-1.0, 1.0], 4.0, acos, f64::acos);
        check([0.0, 9.0], 11.0, |b, x| pow(b, x, b.like(x, 11.0)), |x| x.powi(11));
        check([-2.0, 2.0], 6.0, sinh, f64::sinh);
        check([-20.0, 20.0], 4.0, tanh, f64::tanh);
    }
}
