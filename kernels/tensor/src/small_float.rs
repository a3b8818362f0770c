/// The exponent and mantissa of a floating-point format narrower than `f32`; the sign is the caller's.
///
/// The conversions have no branches that a compiler cannot turn into selects, so loops over them vectorise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallFloat {
    pub(crate) mantissa_bits: u32,
    pub(crate) bias: u32,
    /// The encoding of the largest finite value. The next one up is infinity, or NaN where there is none.
    pub(crate) max_finite: u32,
    pub(crate) nan: u32,
}

impl SmallFloat {
    /// Five exponent bits, as in IEEE 754's binary16.
    pub const fn with_half_exponent(mantissa_bits: u32) -> Self {
        let infinity = 31 << mantissa_bits;
        Self { mantissa_bits, bias: 15, max_finite: infinity - 1, nan: infinity | 1 << (mantissa_bits - 1) }
    }

    #[inline(always)]
    pub fn decode(self, magnitude: u32) -> f32 {
        if magnitude > self.max_finite {
            let infinite = magnitude == self.max_finite + 1 && magnitude != self.nan;
            if infinite { f32::INFINITY } else { f32::NAN }
        } else if magnitude >> self.mantissa_bits == 0 {
            magnitude as i32 as f32 * power_of_two(128 - self.bias - self.mantissa_bits)
        } else {
            f32::from_bits((magnitude << (23 - self.mantissa_bits)) + ((127 - self.bias) << 23))
        }
    }

    /// Rounds the magnitude to nearest, ties to even. Values too large, infinities included, become the largest
    /// finite value if `saturate` is set, and otherwise infinity, or NaN where there is none.
    #[inline(always)]
    pub fn encode(self, value: f32, saturate: bool) -> u32 {
        let magnitude = value.to_bits() & 0x7fff_ffff;
        let dropped = 23 - self.mantissa_bits;
        let rounded = if magnitude < (128 - self.bias) << 23 {
            // Adding a power of two whose last place is the smallest subnormal lets the FPU round.
            let anchor = power_of_two(128 - self.bias + dropped);
            (f32::from_bits(magnitude) + anchor).to_bits() - anchor.to_bits()
        } else {
            let half = (1 << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
            (magnitude - ((127 - self.bias) << 23) + half) >> dropped
        };
        if value.is_nan() { self.nan } else { rounded.min(self.max_finite + u32::from(!saturate)) }
    }
}

#[inline(always)]
fn power_of_two(biased_exponent: u32) -> f32 {
    f32::from_bits(biased_exponent << 23)
}
