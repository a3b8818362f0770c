//! Operations on one component, in numbers that are wide enough to need no care.

use super::{Outcome, require};
use crate::tree::Scalar::{self, *};
use crate::types::{Basic, Kind};

/// `operand` is the type of the first operand, and `result` that of the result.
pub fn apply(op: Scalar, operand: Basic, result: Basic, args: [u64; 4]) -> Outcome<u64> {
    match op {
        Mix => Ok(args[args[2] as usize]),
        Convert => convert(operand, result, args[0]),
        _ if operand.kind == Kind::Float => float(op, operand, args),
        _ => integer(op, operand, args).map(|number| result.wrap(number)),
    }
}

pub fn compare<T: PartialOrd>(op: Scalar, x: T, y: T) -> bool {
    match op {
        Less => x < y,
        LessEqual => x <= y,
        Greater => x > y,
        GreaterEqual => x >= y,
        Equal => x == y,
        NotEqual => x != y,
        _ => unreachable!("{op:?} does not suit its operands"),
    }
}

fn convert(from: Basic, to: Basic, bits: u64) -> Outcome<u64> {
    Ok(match (from.kind, to.kind) {
        (Kind::Float, Kind::Float) => to.round(from.float(bits)),
        (Kind::Float, _) => {
            let number = from.float(bits);
            let whole = number as i128;
            require(
                !number.is_nan() && to.integer(to.wrap(whole)) == whole,
                "a float outside an integer's range",
            )?;
            to.wrap(whole)
        }
        // By way of a double, a 64-bit integer would be rounded twice.
        (_, Kind::Float) if to.bits == 32 => (from.integer(bits) as f32).to_bits().into(),
        (_, Kind::Float) => to.round(from.integer(bits) as f64),
        (_, Kind::Bool) => (bits != 0).into(),
        _ => to.wrap(from.integer(bits)),
    })
}

fn integer(op: Scalar, ty: Basic, args: [u64; 4]) -> Outcome<i128> {
    let [x, y, z] = [0, 1, 2].map(|index| ty.integer(args[index]));
    let field = |offset: u64, count: u64| {
        require(offset + count <= 32, "a bit field outside its word")
            .map(|()| ((1i128 << count) - 1) << offset)
    };
    Ok(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x.wrapping_mul(y),
        Div => {
            require(y != 0 && ty.integer(ty.wrap(x / y)) == x / y, "a division by zero or with overflow")?;
            x / y
        }
        Rem => {
            require(x >= 0 && y > 0, "a remainder of a negative number or by zero")?;
            x % y
        }
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl | Shr => {
            require(args[1] < ty.bits.into(), "a shift by the width or more")?;
            if op == Shl { x << args[1] } else { x >> args[1] }
        }
        Min => x.min(y),
        Max => x.max(y),
        Clamp => {
            require(y <= z, "a clamp to an empty range")?;
            x.clamp(y, z)
        }
        MulHigh => (x * y) >> 32,
        Carry => (x + y) >> 32,
        Borrow => (x < y).into(),
        Neg => -x,
        Not => !x,
        Abs => x.abs(),
        Sign => x.signum(),
        BitCount => args[0].count_ones().into(),
        FindLsb if x == 0 => -1,
        FindLsb => x.trailing_zeros().into(),
        FindMsb => x.max(!x).checked_ilog2().map_or(-1, i128::from),
        BitReverse => (x as u32).reverse_bits().into(),
        BitExtract => {
            let bits = (x & field(args[1], args[2])?) >> args[1];
            if args[2] == 0 { 0 } else { Basic::scalar(ty.kind, args[2] as u32).integer(bits as u64) }
        }
        BitInsert => {
            let field = field(args[2], args[3])?;
            x & !field | y << args[2] & field
        }
        _ => compare(op, x, y).into(),
    })
}

/// A double has more than twice the digits of the narrower floats, so rounding its result again is exact.
fn float(op: Scalar, ty: Basic, args: [u64; 4]) -> Outcome<u64> {
    let [x, y, z] = [0, 1, 2].map(|index| ty.float(args[index]));
    if matches!(op, Min | Max | Clamp) {
        let is_orderable = |x: &f64| !x.is_nan() && x.to_bits() != (-0f64).to_bits();
        require([x, y, z].iter().all(is_orderable), "the order of a NaN or a negative zero")?;
    }
    Ok(ty.round(match op {
        Add => x + y,
        Sub => x - y,
        Mul => x * y,
        Div => x / y,
        Min => x.min(y),
        Max => x.max(y),
        Clamp => {
            require(y <= z, "a clamp to an empty range")?;
            x.clamp(y, z)
        }
        Fma => {
            require(
                ty.float(ty.round(x * y)) == x * y,
                "an inexact product, which fma may or may not round",
            )?;
            x * y + z
        }
        Neg => -x,
        Abs => x.abs(),
        Floor => x.floor(),
        Ceil => x.ceil(),
        Trunc => x.trunc(),
        RoundEven => x.round_ties_even(),
        Sqrt => {
            require(x.is_nan() || x.is_sign_positive(), "the root of a negative number")?;
            x.sqrt()
        }
        WithoutNan | Orderable if x.is_nan() => 0.0,
        Orderable if x == 0.0 => 0.0,
        WithoutNan | Orderable => x,
        IsNan => return Ok(x.is_nan().into()),
        IsInf => return Ok(x.is_infinite().into()),
        _ => return Ok(compare(op, x, y).into()),
    }))
}

/// What combining no values gives.
pub fn identity(op: Scalar, ty: Basic) -> u64 {
    match (op, ty.kind) {
        (Mul, _) => 1,
        (Min, Kind::Float) => ty.round(f64::INFINITY),
        (Max, Kind::Float) => ty.round(f64::NEG_INFINITY),
        (Min, Kind::Signed) => ty.mask() >> 1,
        (Max, Kind::Signed) => 1 << (ty.bits - 1),
        (And | Min, _) => ty.mask(),
        _ => 0,
    }
}

/// Refuses to let the bits of a NaN be seen.
pub fn require_known_bits(ty: Basic, value: &[u64]) -> Outcome<()> {
    require(ty.kind != Kind::Float || value.iter().all(|&bits| !ty.float(bits).is_nan()), "the bits of a NaN")
}
