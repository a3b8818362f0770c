//! The sRGB transfer function. Tables and powers do not vectorise, so roots and least-squares polynomials stand in.

use std::sync::LazyLock;

use crate::lanes::clamp;

/// The exact linear value of each byte.
pub static TO_LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let encoded = byte as f64 / 255.0;
        (if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }) as f32
    })
});

#[inline(always)]
fn polynomial(x: f32, [a, b, c, d, e, f]: [f32; 6]) -> f32 {
    a + x * (b + x * (c + x * (d + x * (e + x * f))))
}

/// The linear value of a byte, with a relative error below 2e-5.
#[inline(always)]
pub fn to_linear(byte: f32) -> f32 {
    let base = byte * (1.0 / (255.0 * 1.055)) + 0.055 / 1.055;
    let power =
        polynomial(base.sqrt(), [0.03642719, 1.3302085, -0.78093624, 0.72423875, -0.4092804, 0.099350005]);
    if byte <= 10.0 { byte * (1.0 / (255.0 * 12.92)) } else { clamp(base * base * power, 0.0, 1.0) }
}

/// The byte for a linear value before rounding, within 0.003.
#[inline(always)]
pub fn from_linear(linear: f32) -> f32 {
    let linear = clamp(linear, 0.0, 1.0);
    let curve = polynomial(
        linear.sqrt().sqrt(),
        [-15.678197, 41.690895, 318.6953, -144.68596, 71.649025, -16.672417],
    );
    if linear <= 0.0031308 { linear * (255.0 * 12.92) } else { curve }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_approximations_keep_their_stated_errors() {
        for (byte, exact) in TO_LINEAR.iter().enumerate() {
            assert!((to_linear(byte as f32) - exact).abs() <= 2e-5 * exact, "{byte}");
        }
        for linear in (0..=100_000).map(|step| f64::from(step) / 1e5) {
            let exact =
                if linear <= 0.0031308 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
            assert!((f64::from(from_linear(linear as f32)) - 255.0 * exact).abs() < 0.003, "{linear}");
        }
    }
}
