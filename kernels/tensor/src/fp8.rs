//! The two 8-bit floating-point formats of the Open Compute Project.

use crate::SmallFloat;

/// An 8-bit floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fp8(SmallFloat);

/// Largest value 448, no infinities.
pub const E4M3: Fp8 = Fp8(SmallFloat { mantissa_bits: 3, bias: 7, max_finite: 0x7e, nan: 0x7f });
/// Largest value 57,344.
pub const E5M2: Fp8 = Fp8(SmallFloat::with_half_exponent(2));

impl Fp8 {
    #[inline(always)]
    pub fn to_f32(self, bits: u8) -> f32 {
        f32::from_bits(self.0.decode(u32::from(bits & 0x7f)).to_bits() | u32::from(bits & 0x80) << 24)
    }

    /// As [`SmallFloat::encode`], with the sign.
    #[inline(always)]
    pub fn round(self, value: f32, saturate: bool) -> u8 {
        (self.0.encode(value, saturate) | value.to_bits() >> 24 & 0x80) as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_the_values_that_the_standard_lists() {
        assert_eq!(
            [0x01, 0x07, 0x08, 0x38, 0x7e].map(|bits| E4M3.to_f32(bits)),
            [0.001953125, 0.013671875, 0.015625, 1.0, 448.0]
        );
        assert_eq!(
            [0x01, 0x3c, 0x7b, 0xfc].map(|bits| E5M2.to_f32(bits)),
            [2f32.powi(-16), 1.0, 57344.0, f32::NEG_INFINITY]
        );
        assert!([E4M3.to_f32(0x7f), E5M2.to_f32(0x7d), E5M2.to_f32(0xff)].iter().all(|value| value.is_nan()));
    }

    #[test]
    fn rounds_to_the_nearest_value_and_ties_to_even() {
        for format in [E4M3, E5M2] {
            for low in 0..format.0.max_finite as u8 {
                let middle = (format.to_f32(low) + format.to_f32(low + 1)) / 2.0;
                assert_eq!(format.round(-format.to_f32(low), false), low | 0x80);
                assert_eq!(format.round(middle.next_down(), false), low);
                assert_eq!(format.round(middle, false), low + (low & 1));
                assert_eq!(format.round(middle.next_up(), false), low + 1);
            }
        }
    }

    #[test]
    fn overflows_or_saturates() {
        assert_eq!([464.0, 465.0, f32::INFINITY].map(|value| E4M3.round(value, false)), [0x7e, 0x7f, 0x7f]);
        assert_eq!([61439.0, 61440.0].map(|value| E5M2.round(value, false)), [0x7b, 0x7c]);
        assert_eq!([E4M3.round(f32::NEG_INFINITY, true), E5M2.round(1e9, true)], [0xfe, 0x7b]);
        assert!(E5M2.to_f32(E5M2.round(f32::NAN, true)).is_nan());
    }
}
