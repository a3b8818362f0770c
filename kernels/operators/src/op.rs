//! The operations on lanes that programs are made of.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};
use softtensor_tensor::{Element, Isa};

use crate::fold::{Fold, with_fold};
use crate::format::{Format, each_lane, with_format};
use crate::machine::{Floats, Machine, Vector, is_wide, with_machine};
use crate::pass::{Pass, Stream};
use crate::program::Chain;
use crate::rescale::{reciprocal_scale, round_shift};
use crate::{Blend, ByteScale, LANES, NanMode, Reducer, Rescale, math};

/// An operation on up to three operands. Integers wrap, shift counts are taken modulo 32, and
/// comparisons give 0 or 1.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Identity,
    Combine(Reducer),
    Sub,
    Mul,
    /// The 64-bit product, after a rounding shift.
    MulShift(i32),
    /// Gives 0 for a divisor of 0.
    Div,
    Abs,
    LeadingZeros,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightLogical,
    ShiftRight,
    ShiftRightRounded,
    /// Keeps this many low bits, as a signed number.
    SignExtend(u32),
    Equal,
    Greater,
    GreaterEqual,
    /// Less than, without signs.
    Below,
    Select,
    /// The float product of the second and third operands where the first is true, and this lane elsewhere.
    ProductOr(i32),
    Clamp(i32, i32),
    /// Takes the value, the multiplier and the shift.
    Rescale(Rescale),
    /// Takes the value, the multiplier, and the shift plus the given [`Rescale::headroom`] minus 33.
    RescaleHigh(Rescale, u32),
    /// Takes a byte and something to add to its scaled value.
    RescaleByte(ByteScale),
    /// Takes two bytes.
    Blend(Blend),
    /// Takes the low word, the high word, and the multiplier times 256 plus the shift.
    RescaleWide(Rescale),
    /// The multiplier that divides by a positive count, with a shift of 30 plus the count's rounded-up logarithm.
    ReciprocalScale,
    /// Indexed by the value's low byte.
    Table(Arc<[i8; 256]>),
    /// Each entry holds a base in its low half and the next base in its high half.
    InterpolatedTable(Arc<[i32; 512]>),
    ToFloat,
    /// Keeps a trace of the bits that it drops, so that a second rounding is still correct.
    ToFloatSticky,
    /// Rounds to nearest even and saturates. NaN gives 0.
    ToInteger,
    /// Rounds to a narrower float type.
    Round(Element),
    /// Gives all NaNs the same bits, which CPUs do not.
    Canonical,
    FloatSub,
    FloatDiv,
    FloatEqual,
    FloatNotEqual,
    /// Equal, or both NaN.
    FloatSame,
    FloatGreater,
    FloatGreaterEqual,
    FloatClamp(f32, f32, NanMode),
    /// Only made by simplifying a program.
    Chain(Chain),
    Floor,
    Ceil,
    Rsqrt,
    Exp,
    /// `exp(a - b)`, rounded after each.
    ExpOfDifference,
    Log,
    /// Takes a base, an exponent, and that power of the magnitude of the base.
    SignedPower,
    Sigmoid,
    Tanh,
    Erf,
    Sin,
    Cos,
}

// No operation holds a NaN.
impl Eq for Op {}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
    }
}

impl Op {
    /// Roughly the cycles that one vector takes.
    pub(crate) fn cycles(&self) -> usize {
        match self {
            Self::Sin | Self::Cos | Self::Div | Self::ReciprocalScale | Self::InterpolatedTable(_) => 30,
            Self::Rsqrt | Self::Exp | Self::Log | Self::Sigmoid | Self::Tanh | Self::Erf => 12,
            Self::ExpOfDifference => 12,
            Self::Rescale(_) | Self::RescaleHigh(..) | Self::RescaleWide(_) | Self::FloatDiv => 5,
            Self::Blend(_) => 3,
            Self::Chain(chain) => chain.cycles(),
            _ => 2,
        }
    }

    /// Whether a [`Self::Table`] is as quick as one arithmetic operation.
    pub fn has_quick_tables(isa: Isa) -> bool {
        is_wide(isa)
    }

    /// The results for one to three operands of one length, a multiple of sixteen.
    pub fn evaluate(&self, isa: Isa, operands: &[impl AsRef<[i32]>]) -> Vec<i32> {
        let operands: Vec<_> = operands.iter().map(AsRef::as_ref).collect();
        let vectors = operands[0].len() / LANES;
        assert!(operands.iter().all(|operand| operand.len() == vectors * LANES));
        let mut results = vec![0; vectors * LANES];
        let stream = |start| Stream::in_register(start, vectors, true);
        let inputs = [0, 1, 2].map(|slot| stream(operands.get(slot).unwrap_or(&operands[0]).as_ptr().cast()));
        // SAFETY: each operand and the results hold these vectors.
        let pass = unsafe { Pass::new(inputs, stream(results.as_mut_ptr().cast_const().cast()), 1, vectors) };
        with_machine!(isa, simd => self.apply(simd, &pass));
        results
    }

    pub(crate) fn apply<S: Machine>(&self, simd: S, pass: &Pass) {
        /// Runs a pass that sees its operands as `$lanes`.
        macro_rules! on {
            ($lanes:ident, |$($operand:ident),*| $body:expr) => {
                pass.run(simd, #[inline(always)] move |[$($operand,)* ..]| {
                    $(let $operand: $lanes<S> = $operand.bitcast();)*
                    $body.bitcast()
                })
            };
        }
        macro_rules! flag {
            ($mask:expr) => {
                $mask.select(simd.ints(1), simd.ints(0))
            };
        }
        match *self {
            Self::Identity => on!(Vector, |a| a),
            Self::Combine(reducer) => with_fold!(reducer, F => on!(Vector, |a, b| F::fold(a, b))),
            Self::Sub => on!(Vector, |a, b| a - b),
            Self::Mul => on!(Vector, |a, b| a * b),
            Self::MulShift(shift) => on!(Vector, |a, b| {
                let (low, high) = a.widening_mul(b);
                round_shift(low, high, simd.ints(shift))
            }),
            Self::Div => on!(Vector, |a, b| divide(a, b)),
            Self::Abs => on!(Vector, |a| a.abs()),
            Self::LeadingZeros => on!(Vector, |a| each_lane!(simd, a, |lane| lane.leading_zeros() as i32)),
            Self::And => on!(Vector, |a, b| a & b),
            Self::Or => on!(Vector, |a, b| a | b),
            Self::Xor => on!(Vector, |a, b| a ^ b),
            Self::ShiftLeft => on!(Vector, |a, b| a << (b & 31)),
            Self::ShiftRightLogical => on!(u32x16, |a, b| a >> (b & 31)),
            Self::ShiftRight => on!(Vector, |a, b| a >> (b & 31)),
            Self::ShiftRightRounded => on!(Vector, |a, b| (a >> (b & 31)) + (a << 1 >> (b & 31) & 1)),
            Self::SignExtend(bits) => on!(Vector, |a| a << (32 - bits) >> (32 - bits)),
            Self::Equal => on!(Vector, |a, b| flag!(a.simd_eq(b))),
            Self::Greater => on!(Vector, |a, b| flag!(a.simd_gt(b))),
            Self::GreaterEqual => on!(Vector, |a, b| flag!(a.simd_ge(b))),
            Self::Below => on!(u32x16, |a, b| flag!(a.simd_lt(b))),
            Self::Select => on!(Vector, |a, b, c| a.simd_eq(0).select(c, b)),
            Self::ProductOr(other) => on!(Vector, |a, b, c| {
                let product = b.bitcast::<Floats<S>>() * c.bitcast::<Floats<S>>();
                a.simd_eq(0).select(simd.ints(other), product.bitcast())
            }),
            Self::Clamp(min, max) => on!(Vector, |a| a.max(min).min(max)),
            Self::Rescale(rescale) => on!(Vector, |a, b, c| rescale.general(a, b, c)),
            Self::RescaleHigh(rescale, _) if rescale.double_round => {
                on!(Vector, |a, b, c| rescale.halve(Rescale::doubled::<S, true>(
                    a - rescale.input_zero,
                    b,
                    c
                )));
            }
            Self::RescaleHigh(rescale, left) => {
                on!(Vector, |a, b, c| rescale.halve(Rescale::doubled::<S, false>(
                    (a - rescale.input_zero) << simd.ints(left as i32),
                    b,
                    c
                )));
            }
            Self::RescaleByte(scale) => match scale.as_linear() {
                Some((zero, factor)) => on!(Vector, |a, b| (a - zero) * factor + b),
                None => on!(Vector, |a, b| scale.apply(a) + b),
            },
            Self::Blend(blend) => blend.run(simd, pass),
            Self::Chain(chain) => chain.run(simd, pass),
            Self::RescaleWide(rescale) => on!(Vector, |a, b, c| rescale.wide(a, b, c)),
            Self::ReciprocalScale => on!(Vector, |a| each_lane!(simd, a, |count| reciprocal_scale(count))),
            Self::Table(ref table) => {
                let table = **table;
                on!(Vector, |a| simd.look_up(&table, a));
            }
            Self::InterpolatedTable(ref table) => on!(Vector, |a| {
                let entry = each_lane!(simd, (a + 32768) >> 7, |index| table[index as usize % 512]);
                let base = entry << 16 >> 16;
                (base << 7) + ((entry >> 16) - base) * (a & 127)
            }),
            Self::ToFloat => on!(Vector, |a| a.to_float::<Floats<S>>()),
            Self::ToFloatSticky => on!(Vector, |a| {
                let odd = (a | ((a & 0xff) + 0xff)) & !0xff;
                a.unsigned_abs().simd_lt(1 << 24).select(a, odd).to_float::<Floats<S>>()
            }),
            Self::ToInteger => on!(Floats, |a| a.round_ties_even().to_int_precise::<Vector<S>>()),
            Self::Round(element) => {
                with_format!(element, F => on!(Vector, |a| F::decode(simd, F::encode(simd, a)));
                F16 F16, Bf16 Bf16, F8E4M3 F8E4M3, F8E5M2 F8E5M2)
            }
            Self::Canonical => on!(Floats, |a| math::canonical(a)),
            Self::FloatSub => on!(Floats, |a, b| a - b),
            Self::FloatDiv => on!(Floats, |a, b| a / b),
            Self::FloatEqual => on!(Floats, |a, b| flag!(a.simd_eq(b))),
            Self::FloatNotEqual => on!(Floats, |a, b| flag!(!a.simd_eq(b))),
            Self::FloatSame => on!(Floats, |a, b| flag!(a.simd_eq(b) | a.is_nan() & b.is_nan())),
            Self::FloatGreater => on!(Floats, |a, b| flag!(a.simd_gt(b))),
            Self::FloatGreaterEqual => on!(Floats, |a, b| flag!(a.simd_ge(b))),
            Self::FloatClamp(min, max, NanMode::Propagate) => on!(Floats, |a| math::clamp(a, min, max)),
            Self::FloatClamp(min, max, NanMode::Ignore) => {
                on!(Floats, |a| a.is_nan().select(simd.floats(min), math::clamp(a, min, max)));
            }
            Self::Floor => on!(Floats, |a| a.floor()),
            Self::Ceil => on!(Floats, |a| a.ceil()),
            Self::Rsqrt => on!(Floats, |a| simd.floats(1.0) / a.sqrt()),
            Self::Exp => on!(Floats, |a| math::exp(a)),
            Self::ExpOfDifference => on!(Floats, |a, b| math::exp(a - b)),
            Self::Log => on!(Floats, |a| math::log(a)),
            Self::SignedPower => on!(Floats, |a, b, c| math::signed_power(a, b, c)),
            Self::Sigmoid => on!(Floats, |a| math::sigmoid(a)),
            Self::Tanh => on!(Floats, |a| math::tanh(a)),
            Self::Erf => on!(Floats, |a| math::erf(a)),
            Self::Sin => on!(Floats, |a| math::sin(a)),
            Self::Cos => on!(Floats, |a| math::cos(a)),
        }
    }
}

/// Divides in f64, where the quotient of two 32-bit integers truncates correctly.
#[inline(always)]
fn divide<S: Machine>(a: Vector<S>, b: Vector<S>) -> Vector<S> {
    /// Adding this leaves a whole number in the low bits of the sum.
    const ROUNDER: f64 = 6_755_399_441_055_744.0;
    let mut lanes = a.to_array();
    for (lane, divisor) in lanes.iter_mut().zip(b.to_array()) {
        *lane = ((f64::from(*lane) / f64::from(divisor)).trunc() + ROUNDER).to_bits() as i32;
    }
    b.simd_eq(0).select(b, i32x16::load_array(a.simd, lanes))
}
