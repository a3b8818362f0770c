//! What each arithmetic operation means. Constant folding and the interpreter's kernels both come from here.

use half::f16;
use softtensor_tensor::fp8::{E4M3, E5M2};

use super::Ty;

/// An operation on one to three values. The type of its last operand chooses between 32 and 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add,
    Sub,
    Mul,
    UMulHigh,
    /// Division by zero gives all ones.
    UDiv,
    And,
    Or,
    Xor,
    /// Shift counts are taken modulo the width.
    Shl,
    Shr,
    Sar,
    UMin,
    UMax,
    SMin,
    SMax,
    LeadingZeros,
    CountOnes,
    /// The last operand, plus the products of the first's four unsigned bytes and the second's signed ones.
    DotBytes,
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    Select,
    /// A boolean as it is. An `If` on the result is seldom entered.
    Unlikely,
    FAdd,
    FSub,
    FMul,
    FDiv,
    Fma,
    Sqrt,
    /// The second operand unless the first is smaller.
    FMin,
    /// The second operand unless the first is greater.
    FMax,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    FEq,
    FLt,
    FLe,
    ZeroExtend,
    SignExtend,
    Narrow,
    FExtend,
    FNarrow,
    SToF,
    UToF,
    /// Out of range, it gives the smallest integer.
    FToS,
    /// Saturates.
    FToU,
    FromHalf,
    ToHalf,
    FromE4M3,
    FromE5M2,
    ToE4M3,
    ToE5M2,
}

/// A Rust type that stands for a lane's value. `()` stands for a missing operand.
pub trait Lane: Copy + 'static {
    const TY: Ty;
    /// How the interpreter stores it.
    type Stored: Copy + Default;
    fn load(stored: Self::Stored) -> Self;
    fn store(self) -> Self::Stored;
    fn from_constant(bits: u64) -> Self;
    fn to_constant(self) -> u64;
}

macro_rules! lanes {
    ($($lane:ty, $ty:ident, $stored:ty, $load:expr, $store:expr, $from:expr, $to:expr;)*) => {$(
        impl Lane for $lane {
            const TY: Ty = Ty::$ty;
            type Stored = $stored;
            #[inline(always)]
            fn load(stored: $stored) -> Self { $load(stored) }
            #[inline(always)]
            fn store(self) -> $stored { $store(self) }
            #[inline(always)]
            fn from_constant(bits: u64) -> Self { $from(bits) }
            #[inline(always)]
            fn to_constant(self) -> u64 { $to(self) }
        }
    )*};
    ($($lane:ty: $ty:ident as $bits:ty),*) => {
        lanes! {$(
            $lane, $ty, $lane, std::convert::identity, std::convert::identity,
            |bits| <$lane>::from_ne_bytes((bits as $bits).to_ne_bytes()),
            |lane: $lane| <$bits>::from_ne_bytes(lane.to_ne_bytes()) as u64;
        )*}
    };
}

lanes!(u32: B32 as u32, i32: B32 as u32, f32: B32 as u32, u64: B64 as u64, i64: B64 as u64, f64: B64 as u64);
lanes! {
    bool, Bool, i32, |stored| stored < 0, |lane| -i32::from(lane), |bits| bits != 0, u64::from;
    (), Void, (), |()| (), |()| (), |_| (), |()| 0;
}

/// Receives the definition of an operation.
pub trait Visitor {
    type Output;
    fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(
        self,
        function: impl Fn(A, B, C) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;
}

macro_rules! rule {
    ($visitor:ident, |$a:ident: $A:ty| $body:expr) => {
        rule!($visitor, |$a: $A, _b: (), _c: ()| $body)
    };
    ($visitor:ident, |$a:ident, $b:ident: $B:ty| $body:expr) => {
        rule!($visitor, |$a: $B, $b: $B, _c: ()| $body)
    };
    ($visitor:ident, |$a:ident: $A:ty, $b:ident: $B:ty, $c:ident: $C:ty| $body:expr) => {
        Some($visitor.visit(
            #[inline(always)]
            |$a: $A, $b: $B, $c: $C| $body,
        ))
    };
}

/// The operations that exist at both widths.
macro_rules! either_width {
    ($op:ident, $v:ident, $U:ty, $I:ty, $F:ty) => {
        match $op {
            Alu::Add => rule!($v, |a, b: $U| a.wrapping_add(b)),
            Alu::Sub => rule!($v, |a, b: $U| a.wrapping_sub(b)),
            Alu::Mul => rule!($v, |a, b: $U| a.wrapping_mul(b)),
            Alu::And => rule!($v, |a, b: $U| a & b),
            Alu::Or => rule!($v, |a, b: $U| a | b),
            Alu::Xor => rule!($v, |a, b: $U| a ^ b),
            Alu::Shl => rule!($v, |a, b: $U| a.wrapping_shl(b as u32)),
            Alu::Shr => rule!($v, |a, b: $U| a.wrapping_shr(b as u32)),
            Alu::Sar => rule!($v, |a, b: $I| a.wrapping_shr(b as u32)),
            Alu::UMin => rule!($v, |a, b: $U| a.min(b)),
            Alu::UMax => rule!($v, |a, b: $U| a.max(b)),
            Alu::SMin => rule!($v, |a, b: $I| a.min(b)),
            Alu::SMax => rule!($v, |a, b: $I| a.max(b)),
            Alu::LeadingZeros => rule!($v, |a: $U| <$U>::from(a.leading_zeros())),
            Alu::CountOnes => rule!($v, |a: $U| <$U>::from(a.count_ones())),
            Alu::Eq => rule!($v, |a, b: $U| a == b),
            Alu::Ne => rule!($v, |a, b: $U| a != b),
            Alu::ULt => rule!($v, |a, b: $U| a < b),
            Alu::ULe => rule!($v, |a, b: $U| a <= b),
            Alu::SLt => rule!($v, |a, b: $I| a < b),
            Alu::SLe => rule!($v, |a, b: $I| a <= b),
            Alu::Select => rule!($v, |a: bool, b: $U, c: $U| if a { b } else { c }),
            Alu::FAdd => rule!($v, |a, b: $F| a + b),
            Alu::FSub => rule!($v, |a, b: $F| a - b),
            Alu::FMul => rule!($v, |a, b: $F| a * b),
            Alu::FDiv => rule!($v, |a, b: $F| a / b),
            Alu::Fma => rule!($v, |a: $F, b: $F, c: $F| a.mul_add(b, c)),
            Alu::Sqrt => rule!($v, |a: $F| a.sqrt()),
            Alu::FMin => rule!($v, |a, b: $F| if a < b { a } else { b }),
            Alu::FMax => rule!($v, |a, b: $F| if a > b { a } else { b }),
            Alu::Floor => rule!($v, |a: $F| a.floor()),
            Alu::Ceil => rule!($v, |a: $F| a.ceil()),
            Alu::Trunc => rule!($v, |a: $F| a.trunc()),
            Alu::RoundEven => rule!($v, |a: $F| a.round_ties_even()),
            Alu::FEq => rule!($v, |a, b: $F| a == b),
            Alu::FLt => rule!($v, |a, b: $F| a < b),
            Alu::FLe => rule!($v, |a, b: $F| a <= b),
            Alu::SToF => rule!($v, |a: $I| a as $F),
            Alu::UToF => rule!($v, |a: $U| a as $F),
            Alu::FToS => rule!($v, |a: $F| {
                let fitting = if a.abs() < -(<$I>::MIN as $F) { a } else { <$I>::MIN as $F };
                // SAFETY: the value is in range. `as` would saturate, and that does not vectorise.
                unsafe { fitting.to_int_unchecked::<$I>() }
            }),
            Alu::FToU => rule!($v, |a: $F| a as $U),
            _ => None,
        }
    };
}

impl Alu {
    /// Shows `v` the operation for a last operand of type `ty`, if there is one.
    pub fn define<V: Visitor>(self, ty: Ty, v: V) -> Option<V::Output> {
        match (ty, self) {
            (Ty::Bool, Self::And) => rule!(v, |a, b: bool| a & b),
            (Ty::Bool, Self::Or) => rule!(v, |a, b: bool| a | b),
            (Ty::Bool, Self::Xor) => rule!(v, |a, b: bool| a ^ b),
            (Ty::Bool, Self::Unlikely) => rule!(v, |a: bool| a),
            (Ty::Bool | Ty::Void, _) => None,
            (Ty::B32, Self::UMulHigh) => rule!(v, |a, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
            (Ty::B32, Self::UDiv) => rule!(v, |a, b: u32| divide(a, b)),
            (Ty::B32, Self::DotBytes) => rule!(v, |a: u32, b: i32, c: i32| dot_bytes(a, b, c)),
            (Ty::B32, Self::ZeroExtend) => rule!(v, |a: u32| u64::from(a)),
            (Ty::B32, Self::SignExtend) => rule!(v, |a: i32| i64::from(a)),
            (Ty::B32, Self::FExtend) => rule!(v, |a: f32| f64::from(a)),
            (Ty::B32, Self::FromHalf) => rule!(v, |a: u32| f16::from_bits(a as u16).to_f32_const()),
            (Ty::B32, Self::ToHalf) => rule!(v, |a: f32| u32::from(f16::from_f32_const(a).to_bits())),
            (Ty::B32, Self::FromE4M3) => rule!(v, |a: u32| E4M3.to_f32(a as u8)),
            (Ty::B32, Self::FromE5M2) => rule!(v, |a: u32| E5M2.to_f32(a as u8)),
            (Ty::B32, Self::ToE4M3) => rule!(v, |a: f32| u32::from(E4M3.round(a, false))),
            (Ty::B32, Self::ToE5M2) => rule!(v, |a: f32| u32::from(E5M2.round(a, false))),
            (Ty::B32, _) => either_width!(self, v, u32, i32, f32),
            (Ty::B64, Self::UMulHigh) => rule!(v, |a, b: u64| ((u128::from(a) * u128::from(b)) >> 64) as u64),
            (Ty::B64, Self::UDiv) => rule!(v, |a, b: u64| a.checked_div(b).unwrap_or(u64::MAX)),
            (Ty::B64, Self::Narrow) => rule!(v, |a: u64| a as u32),
            (Ty::B64, Self::FNarrow) => rule!(v, |a: f64| a as f32),
            (Ty::B64, _) => either_width!(self, v, u64, i64, f64),
        }
    }

    /// The types of the three operands and of the result.
    pub fn signature(self, ty: Ty) -> Option<[Ty; 4]> {
        struct Signature;
        impl Visitor for Signature {
            type Output = [Ty; 4];
            fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(self, _: impl Fn(A, B, C) -> R) -> [Ty; 4] {
                [A::TY, B::TY, C::TY, R::TY]
            }
        }
        self.define(ty, Signature)
    }

    pub fn evaluate(self, ty: Ty, operands: [u64; 3]) -> Option<u64> {
        struct Evaluate([u64; 3]);
        impl Visitor for Evaluate {
            type Output = u64;
            fn visit<A: Lane, B: Lane, C: Lane, R: Lane>(self, function: impl Fn(A, B, C) -> R) -> u64 {
                let [a, b, c] = self.0;
                function(A::from_constant(a), B::from_constant(b), C::from_constant(c)).to_constant()
            }
        }
        self.define(ty, Evaluate(operands))
    }

    pub fn is_commutative(self) -> bool {
        use Alu::*;
        matches!(
            self,
            Add | Mul | UMulHigh | And | Or | Xor | UMin | UMax | SMin | SMax | Eq | Ne | FAdd | FMul | FEq
        )
    }
}

#[inline(always)]
fn dot_bytes(unsigned: u32, signed: i32, addend: i32) -> i32 {
    let product = |shift: u32| (unsigned >> shift & 0xff) as i32 * (signed << (24 - shift) >> 24);
    addend.wrapping_add(product(0) + product(8) + product(16) + product(24))
}

/// Doubles hold both operands and round the quotient finely enough, and unlike integer division they vectorise.
#[inline(always)]
fn divide(a: u32, b: u32) -> u32 {
    const UNIT_IN_LAST_PLACE: f64 = (1u64 << 52) as f64;
    let quotient = (f64::from(a) / f64::from(b)).trunc() + UNIT_IN_LAST_PLACE;
    if b == 0 { u32::MAX } else { quotient.to_bits() as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_is_exact() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..100_000 {
            let divisor = (random.u32(..) >> random.u32(..32)).max(1);
            let multiple = random.u32(..) / divisor * divisor;
            for dividend in [multiple, multiple.wrapping_sub(1), u32::MAX] {
                assert_eq!(divide(dividend, divisor), dividend / divisor);
            }
        }
    }
}
