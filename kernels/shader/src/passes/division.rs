//! Division by multiplication.

use crate::analysis::Ranges;
use crate::ir::{Alu, Builder, Ty, Value};

/// Divides by multiplying, after Granlund and Montgomery, if the divisor changes less often than the dividend.
pub fn divide(b: &Builder, ranges: &mut Ranges, dividend: Value, divisor: Value) -> Value {
    let is_steadier = b.is_varying(dividend) || b.loop_depth(divisor) < b.loop_depth(dividend);
    if b.is_varying(divisor) || !is_steadier || b.as_constant(divisor).is_some_and(u64::is_power_of_two) {
        return b.udiv(dividend, divisor);
    }
    // A small dividend, such as a lane's number, leaves room for the whole product.
    const SMALL_BITS: u32 = 15;
    if let Some(divisor @ 1..0x8000) = b.as_constant(divisor)
        && ranges.of(b, dividend).is_some_and(|(least, most)| least >= 0 && most < 1 << SMALL_BITS)
    {
        let shift = SMALL_BITS + divisor.next_power_of_two().ilog2();
        return b.shr(b.mul(dividend, (1u64 << shift).div_ceil(divisor)), shift);
    }
    let wide = |value| b.unary(Alu::ZeroExtend, value);
    let bits = b.sub(b.word(32), b.unary(Alu::LeadingZeros, b.sub(divisor, 1)));
    let excess = b.sub(b.shl(b.constant(Ty::B64, 1), wide(bits)), wide(divisor));
    let multiplier = b.add(b.unary(Alu::Narrow, b.udiv(b.shl(excess, 32), wide(divisor))), 1);
    let first_shift = b.umin(bits, 1);
    let high = b.umul_high(dividend, multiplier);
    b.shr(b.add(high, b.shr(b.sub(dividend, high), first_shift)), b.sub(bits, first_shift))
}
