//! The sRGB transfer function. Tables and powers do not vectorise, so fitted polynomials stand in.
//! `scripts/fit_polynomials.py` fits them again.

use crate::lanes::clamp;

/// The exact linear value of each byte.
pub static TO_LINEAR: [f32; 256] = {
    let mut table = [0.0; 256];
    let mut byte = 0;
    while byte < 256 {
        let encoded = byte as f64 / 255.0;
        table[byte] =
            if encoded <= 0.04045 { encoded / 12.92 } else { to_the_2_4((encoded + 0.055) / 1.055) } as f32;
        byte += 1;
    }
    table
};

/// Up to here, an encoded value is only scaled.
pub const ENCODED_END: f32 = 0.04045;
/// Beyond that, its linear value as a polynomial, lowest power first. The relative error is below 4e-5.
pub const CURVE: [f32; 8] =
    [0.0008476679, 0.03556688, 0.48220676, 0.8761856, -0.87690073, 0.8760434, -0.532928, 0.13897848];

/// Up to here, a linear value is only scaled.
pub const LINEAR_END: f32 = 0.0031308;
/// Beyond that, its byte as a polynomial in its fourth root, lowest power first.
pub const BYTE_FROM_FOURTH_ROOT: [f32; 6] =
    [-15.678197, 41.690895, 318.6953, -144.68596, 71.649025, -16.672417];

/// The square times its own fifth root, which Newton's method finds. `powf` cannot make a constant.
const fn to_the_2_4(x: f64) -> f64 {
    let mut root = 1.0;
    let mut step = 0;
    while step < 20 {
        root = (4.0 * root + x * x / (root * root * root * root)) / 5.0;
        step += 1;
    }
    x * x * root
}

#[inline(always)]
fn polynomial(x: f32, coefficients: &[f32]) -> f32 {
    let (&highest, lower) = coefficients.split_last().expect("there is a coefficient");
    lower.iter().rev().fold(highest, |sum, coefficient| sum * x + coefficient)
}

/// The linear value of a byte, by [`CURVE`].
#[inline(always)]
pub fn to_linear(byte: f32) -> f32 {
    let encoded = byte * (1.0 / 255.0);
    if encoded <= ENCODED_END { encoded * (1.0 / 12.92) } else { polynomial(encoded, &CURVE) }
}

/// The byte for a linear value before rounding, within 0.003.
#[inline(always)]
pub fn from_linear(linear: f32) -> f32 {
    let linear = clamp(linear, 0.0, 1.0);
    if linear <= LINEAR_END {
        linear * (255.0 * 12.92)
    } else {
        polynomial(linear.sqrt().sqrt(), &BYTE_FROM_FOURTH_ROOT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximations_keep_their_stated_errors() {
        for (byte, exact) in TO_LINEAR.iter().enumerate() {
            let power = ((byte as f64 / 255.0 + 0.055) / 1.055).powf(2.4);
            assert!(byte <= 10 || *exact == power as f32, "{byte}");
            assert!((to_linear(byte as f32) - exact).abs() <= 4e-5 * exact, "{byte}");
        }
        for linear in (0..=100_000).map(|step| f64::from(step) / 1e5) {
            let exact =
                if linear <= 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
            assert!((f64::from(from_linear(linear as f32)) - 255.0 * exact).abs() < 0.003, "{linear}");
        }
    }
}
