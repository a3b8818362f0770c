//! Index splitting: taking shifts and masks of an invocation's index apart, as in `id / 8` and `id % 8`.
//!
//! Such an index is the lane's number in its low bits and a uniform number in the rest. Working on the two
//! separately keeps the lanes' offsets constant, so that accesses need no gather.

use crate::ir::{Alu, Builder, Op, Ty, Value};

/// How deep into an expression the search looks.
const MAX_DEPTH: u32 = 8;

/// The sum of a uniform value and of one that depends on the lane's number alone.
struct Sum {
    uniform: Value,
    own: Value,
    /// A limit on `own`.
    largest: u32,
}

/// `alu(value, constant)` as such a sum, if no bit of `value` comes from both parts.
pub fn separate(b: &Builder, lanes: u32, alu: Alu, [value, constant]: [Value; 2]) -> Option<Value> {
    let bits = b.as_constant(constant).filter(|_| b.ty(value) == Ty::B32 && b.is_varying(value))? as u32;
    let Sum { uniform, own, largest } = as_sum(b, lanes, value, MAX_DEPTH)?;
    let low = u32::MAX.unbounded_shr(32 - zeros(b, uniform, MAX_DEPTH));
    if largest > low && !(alu == Alu::And && bits <= low) {
        return None;
    }
    if alu == Alu::Shr && largest >> (bits % 32) == 0 {
        return Some(b.shr(uniform, bits));
    }
    let [upper, lower] = if alu == Alu::Shr { [bits; 2] } else { [bits & !low, bits & low] };
    Some(b.add(b.alu(alu, &[uniform, b.word(upper)]), b.alu(alu, &[own, b.word(lower)])))
}

fn as_sum(b: &Builder, lanes: u32, value: Value, depth: u32) -> Option<Sum> {
    if !b.is_varying(value) {
        return Some(Sum { uniform: value, own: b.word(0), largest: 0 });
    }
    let alu = match b.op(value) {
        Op::Lane => return Some(Sum { uniform: b.word(0), own: value, largest: lanes - 1 }),
        Op::Alu(alu @ (Alu::Add | Alu::Mul | Alu::Shl | Alu::Shr | Alu::And)) => alu,
        _ => return None,
    };
    let [x, y] = b.operands(value, alu)?;
    let first = as_sum(b, lanes, x, depth.checked_sub(1)?)?;
    if alu == Alu::Add {
        let second = as_sum(b, lanes, y, depth - 1)?;
        let largest = first.largest.checked_add(second.largest)?;
        return Some(Sum {
            uniform: b.add(first.uniform, second.uniform),
            own: b.add(first.own, second.own),
            largest,
        });
    }
    let (bits, is_own) = (b.as_constant(y)? as u32, b.as_constant(first.uniform) == Some(0));
    let largest = match alu {
        Alu::Mul => first.largest.checked_mul(bits)?,
        Alu::Shl => first.largest.checked_mul(1 << (bits % 32))?,
        Alu::Shr if is_own => first.largest >> (bits % 32),
        Alu::And if is_own => first.largest.min(bits),
        _ => return None,
    };
    Some(Sum { uniform: b.alu(alu, &[first.uniform, y]), own: b.alu(alu, &[first.own, y]), largest })
}

/// How many of the lowest bits of `value` are always zero.
fn zeros(b: &Builder, value: Value, depth: u32) -> u32 {
    let (Op::Alu(alu), 1..) = (b.op(value), depth) else {
        return b.as_constant(value).map_or(0, |bits| (bits as u32).trailing_zeros());
    };
    let Some([x, y]) = b.operands(value, alu) else { return 0 };
    let [of_x, of_y] = [x, y].map(|operand| move || zeros(b, operand, depth - 1));
    let count = b.as_constant(y).map(|count| count as u32 % 32);
    match alu {
        Alu::Add | Alu::Sub => of_x().min(of_y()),
        Alu::And => of_x().max(of_y()),
        Alu::Mul => (of_x() + of_y()).min(32),
        Alu::Shl => (of_x() + count.unwrap_or(0)).min(32),
        Alu::Shr => count.map_or(0, |count| of_x().saturating_sub(count)),
        _ => 0,
    }
}
