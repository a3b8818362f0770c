//! The associative operations.

use fearless_simd::prelude::*;

use crate::machine::{Floats, Machine, Vector};

/// What a comparison of floats does with NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanMode {
    Propagate,
    Ignore,
}

/// An associative operation, for pairs, rows and windows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    Add,
    Max,
    Min,
    FloatAdd,
    FloatMul,
    /// As `FloatMul`, but NaN where it underflows, so that a reduction can tell that it lost bits.
    FloatProduct,
    FloatMax(NanMode),
    FloatMin(NanMode),
}

impl Reducer {
    /// Whether a partial result can leave the range of f32 although the whole does not.
    pub const fn may_overflow(self) -> bool {
        matches!(self, Self::FloatAdd | Self::FloatProduct)
    }
}

/// A [`Reducer`] as a type.
pub(crate) trait Fold {
    const IDENTITY: i32;
    fn fold<S: Machine>(a: Vector<S>, b: Vector<S>) -> Vector<S>;
}

macro_rules! folds {
    ($($name:ident: $lanes:ident, $identity:expr, |$a:ident, $b:ident| $body:expr;)*) => {$(
        pub(crate) struct $name;

        impl Fold for $name {
            const IDENTITY: i32 = i32::from_ne_bytes($identity.to_ne_bytes());

            #[inline(always)]
            fn fold<S: Machine>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
                let ($a, $b): ($lanes<S>, $lanes<S>) = (a.bitcast(), b.bitcast());
                $body.bitcast()
            }
        }
    )*};
}

folds! {
    Sum: Vector, 0i32, |a, b| a + b;
    Greatest: Vector, i32::MIN, |a, b| a.max(b);
    Least: Vector, i32::MAX, |a, b| a.min(b);
    FloatSum: Floats, 0f32, |a, b| a + b;
    PlainProduct: Floats, 1f32, |a, b| a * b;
    CheckedProduct: Floats, 1f32, |a, b| (a * b).abs().simd_lt(f32::MIN_POSITIVE).select(a.simd.floats(f32::NAN), a * b);
    GreatestOrNan: Floats, f32::NEG_INFINITY, |a, b| a.is_nan().select(a, a.simd.greater_or(a, b));
    GreatestNumber: Floats, f32::NAN, |a, b| b.is_nan().select(a, a.simd.greater_or(a, b));
    LeastOrNan: Floats, f32::INFINITY, |a, b| a.is_nan().select(a, a.simd.less_or(a, b));
    LeastNumber: Floats, f32::NAN, |a, b| b.is_nan().select(a, a.simd.less_or(a, b));
}

/// Runs `$body` with `$fold` naming the [`Fold`] of `$reducer`.
macro_rules! with_fold {
    ($reducer:expr, $fold:ident => $body:expr) => {{
        use $crate::NanMode::*;
        use $crate::Reducer::*;
        $crate::fold::with_fold!($reducer, $fold => $body;
            Add => Sum, Max => Greatest, Min => Least, FloatAdd => FloatSum, FloatMul => PlainProduct,
            FloatProduct => CheckedProduct,
            FloatMax(Propagate) => GreatestOrNan, FloatMax(Ignore) => GreatestNumber,
            FloatMin(Propagate) => LeastOrNan, FloatMin(Ignore) => LeastNumber)
    }};
    ($reducer:expr, $fold:ident => $body:expr; $($pattern:pat => $name:ident),*) => {
        match $reducer {$(
            $pattern => {
                type $fold = $crate::fold::$name;
                $body
            }
        )*}
    };
}
pub(crate) use with_fold;
