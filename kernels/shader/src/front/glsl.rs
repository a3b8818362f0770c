//! The GLSL.std.450 instruction set.

use std::f64::consts::PI;

use softtensor_spirv::spv::{FPFastMathMode as FastMath, GlslStd450Op as Glsl};
use softtensor_spirv::{Instruction, Result, invalid, unsupported};

use super::variables::Content;
use super::{Lowering, arithmetic, fast_math, inputs, matrix};
use crate::ir::{Alu, Value, Values};
use crate::library::maths;
use crate::library::numbers::{self, Reading};

/// The position of the first operand.
const FIRST: usize = 4;

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<()> {
    use Glsl::*;
    let b = cx.b;
    let op = inst.enumerant(3, Glsl::from_u32)?;
    let is_signed = matches!(op, SAbs | SSign | SMin | SMax | SClamp | FindSMsb | Ldexp);
    let reading = if is_signed { Reading::Signed } else { Reading::Unsigned };
    macro_rules! each {
        (|$($operand:ident),*| $body:expr) => {
            arithmetic::apply(cx, inst, FIRST, reading, &|_, [$($operand),*]| $body)?
        };
    }
    let one = |model| b.like(model, 1.0);
    let highest_bit = |x| b.sub(b.like(x, b.ty(x).width() - 1), b.unary(Alu::LeadingZeros, x));
    let allowed = fast_math::flags(cx, inst);
    // -0 counts as less than +0, if the sign of a zero matters.
    let extreme = |alu, x, y| {
        let skips_nans = matches!(op, NMin | NMax | NClamp);
        let result = if skips_nans { b.extreme(alu, x, y) } else { b.alu(alu, &[x, y]) };
        if allowed.contains(FastMath::NSZ) {
            return result;
        }
        b.select(b.feq(x, y), if alu == Alu::FMin { b.or(x, y) } else { b.and(x, y) }, result)
    };
    let results = match op {
        Round | RoundEven => each!(|x| b.unary(Alu::RoundEven, x)),
        Trunc => each!(|x| b.unary(Alu::Trunc, x)),
        Floor => each!(|x| b.unary(Alu::Floor, x)),
        Ceil => each!(|x| b.unary(Alu::Ceil, x)),
        Fract => each!(|x| b.fsub(x, b.unary(Alu::Floor, x))),
        FAbs => each!(|x| b.fabs(x)),
        SAbs => each!(|x| b.abs(x)),
        FSign if !allowed.contains(FastMath::NOT_NAN) => {
            each!(|x| b.apply_sign(b.replace(b.fgt(b.fabs(x), 0.0), 1.0, b.like(x, 0.0)), x))
        }
        FSign => each!(|x| b.select(b.fgt(b.fabs(x), 0.0), b.apply_sign(one(x), x), x)),
        SSign => each!(|x| b.smin(b.smax(x, -1), 1)),
        Radians | Degrees => {
            // Vulkan defines these by a factor of the result's own precision.
            let (number, factor) =
                (cx.types.number(inst.word(0)?)?, if op == Radians { PI / 180.0 } else { 180.0 / PI });
            each!(|x| b
                .fmul(x, numbers::unpack(b, numbers::pack(b, b.like(x, factor), number), number, reading)))
        }
        Sin => each!(|x| maths::sin(b, x)),
        Cos => each!(|x| maths::cos(b, x)),
        Tan => each!(|x| b.fdiv(maths::sin(b, x), maths::cos(b, x))),
        Asin => each!(|x| maths::asin(b, x)),
        Acos => each!(|x| maths::acos(b, x)),
        Atan => each!(|x| maths::atan2(b, x, one(x))),
        Atan2 if !allowed.contains(FastMath::NOT_INF) => each!(|y, x| maths::atan2_of_any(b, y, x)),
        Atan2 => each!(|y, x| maths::atan2(b, y, x)),
        Sinh => each!(|x| maths::sinh(b, x)),
        Cosh => each!(|x| maths::cosh(b, x, 1.0)),
        Tanh => each!(|x| maths::tanh(b, x)),
        Asinh => {
            each!(|x| b.apply_sign(maths::log(b, b.fadd(b.fabs(x), maths::sqrt(b, b.fma(x, x, 1.0)))), x))
        }
        Acosh => each!(|x| maths::log(b, b.fadd(x, maths::sqrt(b, b.fma(x, x, -1.0))))),
        Atanh => each!(|x| b.fmul(maths::log(b, b.fdiv(b.fadd(x, 1.0), b.fsub(one(x), x))), 0.5)),
        Pow => each!(|x, y| maths::pow(b, x, y)),
        Exp => each!(|x| maths::exp(b, x)),
        Log => each!(|x| maths::log(b, x)),
        Exp2 => each!(|x| maths::exp2(b, x)),
        Log2 => each!(|x| maths::log2(b, x)),
        Sqrt => each!(|x| maths::sqrt(b, x)),
        InverseSqrt => each!(|x| maths::reciprocal(b, maths::sqrt(b, x))),
        FMin | NMin => each!(|x, y| extreme(Alu::FMin, x, y)),
        FMax | NMax => each!(|x, y| extreme(Alu::FMax, x, y)),
        UMin => each!(|x, y| b.umin(x, y)),
        UMax => each!(|x, y| b.alu(Alu::UMax, &[x, y])),
        SMin => each!(|x, y| b.smin(x, y)),
        SMax => each!(|x, y| b.smax(x, y)),
        FClamp | NClamp => each!(|x, low, high| extreme(Alu::FMin, extreme(Alu::FMax, x, low), high)),
        UClamp => each!(|x, low, high| b.umin(b.alu(Alu::UMax, &[x, low]), high)),
        SClamp => each!(|x, low, high| b.smin(b.smax(x, low), high)),
        FMix => each!(|x, y, weight| b.fma(y, weight, b.fmul(x, b.fsub(one(x), weight)))),
        Step => each!(|edge, x| b.replace(b.flt(x, edge), 0.0, one(x))),
        SmoothStep => each!(|low, high, x| {
            let t = maths::fclamp(b, b.fdiv(b.fsub(x, low), b.fsub(high, low)), 0.0, 1.0);
            b.fmul(b.fmul(t, t), b.fma(t, -2.0, 3.0))
        }),
        Fma => each!(|x, y, z| b.fma(x, y, z)),
        Ldexp => each!(|x, power| maths::ldexp(b, x, b.fit(b.smin(b.smax(power, -4096), 4096), b.word(0)))),
        FindILsb => each!(|x| highest_bit(b.and(x, b.neg(x)))),
        FindUMsb => each!(|x| highest_bit(x)),
        FindSMsb => each!(|x| highest_bit(b.xor(x, b.sign_mask(x)))),
        Determinant => Values::from_slice(&[matrix::square_matrix(cx, inst.word(FIRST)?)?.determinant(b)]),
        MatrixInverse => matrix::square_matrix(cx, inst.word(FIRST)?)?.inverse(b),
        InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
            return inputs::interpolate(cx, inst, op, FIRST);
        }
        Modf | ModfStruct | Frexp | FrexpStruct => return decompose(cx, inst, op),
        Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract => geometry(cx, inst, op)?,
        PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 => {
            let (width, lowest, scale) = normalized(op);
            let quantize = |x| {
                b.unary(Alu::FToS, b.unary(Alu::RoundEven, b.fmul(maths::fclamp(b, x, lowest, 1.0), scale)))
            };
            b.regroup(&each!(|x| b.wrap(quantize(x), width)), width, 32)
        }
        UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 => {
            let (width, lowest, scale) = normalized(op);
            let parts = b.regroup(&each!(|x| x), 32, width).into_iter();
            let numbers = parts.map(|part| b.unary(Alu::SToF, b.resize(part, width, 32, lowest < 0.0)));
            numbers.map(|number| b.fmax(b.fdiv(number, scale), lowest)).collect()
        }
        PackHalf2x16 => b.regroup(&each!(|x| b.unary(Alu::ToHalf, x)), 16, 32),
        UnpackHalf2x16 => {
            b.regroup(&each!(|x| x), 32, 16).iter().map(|&x| b.unary(Alu::FromHalf, x)).collect()
        }
        PackDouble2x32 => b.regroup(&each!(|x| x), 32, 64),
        UnpackDouble2x32 => b.regroup(&each!(|x| x), 64, 32),
        _ => return Err(unsupported!("GLSL.std.450 {op:?}")),
    };
    cx.define_packed(inst, results)
}

/// `modf` and `frexp`, whose second result goes into a structure or through a pointer.
fn decompose(cx: &mut Lowering, inst: Instruction, op: Glsl) -> Result<()> {
    let b = cx.b;
    let destination = inst.optional(FIRST + 1).map(|id| cx.pointer(id)).transpose()?;
    let second_type = match destination {
        Some(pointer) => pointer.pointee,
        None => cx.module.ty(inst.word(0)?)?.constituent(1),
    };
    let second_type = second_type.ok_or_else(|| invalid!("{op:?} has nowhere to put its second result"))?;
    let numbers = [cx.number_of(inst.word(FIRST)?)?, cx.types.number(second_type)?];
    let split = |x| {
        let (first, second) = if matches!(op, Glsl::Modf | Glsl::ModfStruct) {
            let whole = b.unary(Alu::Trunc, x);
            (b.apply_sign(b.replace(b.feq(x, whole), 0.0, b.fabs(b.fsub(x, whole))), x), whole)
        } else {
            let (significand, exponent) = maths::frexp(b, x);
            (significand, b.resize(exponent, 32, numbers[1].width(), true))
        };
        (numbers::pack(b, first, numbers[0]), numbers::pack(b, second, numbers[1]))
    };
    let (mut first, second): (Values, Values) =
        cx.unpacked(inst.word(FIRST)?, Reading::Unsigned)?.into_iter().map(split).unzip();
    match destination {
        Some(pointer) => cx.store(pointer, second_type, &second, Content::Computed)?,
        None => first.extend(second),
    }
    cx.define(inst, first)
}

fn geometry(cx: &mut Lowering, inst: Instruction, op: Glsl) -> Result<Values> {
    let b = cx.b;
    let operands = inst.rest(FIRST).iter().map(|&id| cx.unpacked(id, Reading::Unsigned));
    let operands: Vec<_> = operands.collect::<Result<_>>()?;
    let dot = |x: &[Value], y: &[Value]| matrix::dot(cx, inst, x, y);
    let length = |x: &[Value]| if let &[only] = x { b.fabs(only) } else { maths::sqrt(b, dot(x, x)) };
    let zip = |x: &[Value], y: &[Value], function: &dyn Fn(Value, Value) -> Value| -> Values {
        x.iter().zip(y).map(|(&x, &y)| function(x, y)).collect()
    };
    Ok(match (op, &operands[..]) {
        (Glsl::Length, [x]) => Values::from_slice(&[length(x)]),
        (Glsl::Distance, [x, y]) => Values::from_slice(&[length(&zip(x, y, &|x, y| b.fsub(x, y)))]),
        (Glsl::Normalize, [x]) => {
            let scale = maths::reciprocal(b, length(x));
            x.iter().map(|&x| b.fmul(x, scale)).collect()
        }
        (Glsl::Cross, [x, y]) if x.len() == 3 && y.len() == 3 => [(1, 2), (2, 0), (0, 1)]
            .iter()
            .map(|&(i, j)| b.fsub(b.fmul(x[i], y[j]), b.fmul(x[j], y[i])))
            .collect(),
        (Glsl::FaceForward, [normal, incident, reference]) => {
            let faces = b.flt(dot(reference, incident), 0.0);
            normal.iter().map(|&n| b.select(faces, n, b.fneg(n))).collect()
        }
        (Glsl::Reflect, [incident, normal]) => {
            let scale = b.fmul(dot(normal, incident), -2.0);
            zip(incident, normal, &|i, n| b.fma(scale, n, i))
        }
        (Glsl::Refract, [incident, normal, ratio]) => {
            let cosine = dot(normal, incident);
            let conversion = if b.ty(cosine).width() == 64 { Alu::FExtend } else { Alu::FNarrow };
            let ratio = if b.ty(ratio[0]) == b.ty(cosine) { ratio[0] } else { b.unary(conversion, ratio[0]) };
            let k = b.fma(b.fmul(ratio, ratio), b.fma(cosine, cosine, -1.0), 1.0);
            let scale = b.fneg(b.fma(ratio, cosine, maths::sqrt(b, k)));
            zip(incident, normal, &|i, n| b.replace(b.flt(k, 0.0), 0.0, b.fma(scale, n, b.fmul(ratio, i))))
        }
        _ => return Err(invalid!("GLSL.std.450 {op:?} has the wrong operands")),
    })
}

/// The width, the lowest value and the scale of a packed normalised format.
fn normalized(op: Glsl) -> (u32, f64, f64) {
    match op {
        Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (8, -1.0, 127.0),
        Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (8, 0.0, 255.0),
        Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (16, -1.0, 32767.0),
        _ => (16, 0.0, 65535.0),
    }
}
