//! Making the checks against wrapping offsets cheap.
//!
//! Where a wave's lanes lie close together, one uniform check serves them all. A load that fails it is moved
//! to where no region reaches, so its result needs no selection either.

use super::Wave;
use super::address::{self, Split};
use crate::analysis::Ranges;
use crate::ir::{Builder, NOWHERE, Value, safe_indices};

/// Half the number of offsets below 2^32 that lie beyond a region.
pub fn slack(wave: Wave, has_constant_region: bool) -> u32 {
    if has_constant_region && !wave.has_huge_buffers { 1 << 28 } else { NOWHERE.wrapping_neg() }
}

/// The multiple of `block` that is nearest to `constant`. Neighbouring accesses round alike, and so share checks.
fn round(constant: u32, block: u32) -> u32 {
    (constant as i32).wrapping_add_unsigned(block / 2).div_euclid(block as i32).wrapping_mul(block as i32)
        as u32
}

/// The instruction [`Op::InRange`](crate::ir::Op::InRange).
pub fn in_range(
    b: &Builder,
    ranges: &mut Ranges,
    index: Value,
    stride: u32,
    start: u32,
    slack: u32,
) -> Value {
    let (back, count) = safe_indices(stride, start, (2 * slack).wrapping_neg());
    let index = b.add(index, back);
    if ranges.of(b, index).is_some_and(|(least, most)| least >= 0 && (most as u32) < count) {
        return b.boolean(true);
    }
    let Split { varying, uniform, constant } = address::split(b, index);
    let base = round(constant, (slack / 2 / stride).max(1));
    let reach = (slack / 4 / stride) as i32;
    // Every index is within this range of the checked part, whatever was rounded off its constant.
    let widened = |(least, most): (i32, i32)| Some((least.checked_sub(reach)?, most.checked_add(reach)?));
    let spread = ranges.of(b, varying).and_then(widened);
    let is_close = |&(least, most): &(i32, i32)| most.abs_diff(least) <= slack / stride;
    let (checked, (least, most)) = match spread.filter(is_close) {
        Some(spread) => (uniform, spread),
        None => (b.add(varying, uniform), (-reach, reach)),
    };
    // If any index in that range is inside, all may count as inside.
    b.ult(b.add(checked, base.wrapping_add_signed(most)), count + most.abs_diff(least))
}

/// The shift with which a load gives zero unless it `exists`, if a shift can see to that.
pub fn shift_unless(
    b: &Builder,
    ranges: &mut Ranges,
    exists: Value,
    offset: Split,
    slack: u32,
) -> Option<Value> {
    let reach = (slack / 2) as i32;
    let is_close = ranges.of(b, offset.varying).is_some_and(|(least, most)| least >= -reach && most <= reach);
    let nowhere = b.word(slack.wrapping_neg().wrapping_sub(round(offset.constant, slack / 2)));
    (is_close && !b.is_varying(exists)).then(|| b.select(exists, offset.uniform, nowhere))
}
