//! Conversions and bit casts.

use softtensor_spirv::spv::{Decoration, FPRoundingMode, Op};
use softtensor_spirv::{Instruction, Result, invalid, unsupported};

use super::Lowering;
use crate::ir::{self, Alu, Number, Values};
use crate::library::convert;

pub fn lower(cx: &mut Lowering, inst: Instruction) -> Result<bool> {
    use Number::{Float, Int};
    use Op::*;
    if !matches!(
        inst.op,
        UConvert
            | SConvert
            | FConvert
            | ConvertFToU
            | ConvertFToS
            | ConvertSToF
            | ConvertUToF
            | QuantizeToF16
            | Bitcast
            | ConvertPtrToU
            | ConvertUToPtr
    ) {
        return Ok(false);
    }
    let b = cx.b;
    let [ty, id, source] = inst.words()?;
    let values = cx.scalars(source)?;
    if inst.op == Bitcast && cx.types.get(ty)?.number.is_none() {
        return cx.define(inst, values).map(|()| true);
    }
    let (from, to) = (cx.number_of(source)?, cx.types.number(ty)?);
    let rounding =
        cx.module.decoration_word(id, Decoration::FPRoundingMode).and_then(FPRoundingMode::from_u32);
    let saturates = cx.has_decoration(inst, Decoration::SaturatedToLargestFloat8NormalConversionEXT);
    if inst.op == Bitcast {
        return cx.define(inst, b.regroup(&values, from.width(), to.width())).map(|()| true);
    }
    let signed = matches!(inst.op, SConvert | ConvertFToS | ConvertSToF);
    let to_float = |value, kind| match from {
        Float(from) => convert::convert_float(b, value, from, kind),
        _ => convert::integer_to_float(b, value, from.width(), signed, kind),
    };
    let convert = |value| {
        Ok(match (from, to, rounding) {
            (Int { width: from, .. }, Int { width: to, .. }, _) => b.resize(value, from, to, signed),
            (Float(from), Int { width, .. }, _) => convert::float_to_integer(b, value, from, width, signed),
            (Float(_), Float(_), _) if inst.op == QuantizeToF16 => {
                let rounded = b.unary(Alu::FromHalf, b.unary(Alu::ToHalf, value));
                b.select(b.flt(b.fabs(rounded), 0.5f64.powi(14)), b.and(value, -0.0), rounded)
            }
            (_, Float(kind @ (ir::Float::F8E4M3 | ir::Float::F8E5M2)), _) if saturates => {
                let largest = if kind == ir::Float::F8E4M3 { 448.0 } else { 57344.0 };
                let exact = to_float(value, ir::Float::F64);
                let clamped = b.fmax(b.like(exact, -largest), b.fmin(b.like(exact, largest), exact));
                convert::convert_float(b, clamped, ir::Float::F64, kind)
            }
            (Float(from), Float(to), Some(FPRoundingMode::RTZ)) => {
                convert::convert_toward_zero(b, value, from, to)
            }
            (_, _, Some(mode @ (FPRoundingMode::RTP | FPRoundingMode::RTN))) => {
                return Err(unsupported!("the rounding mode {mode:?}"));
            }
            (Int { .. } | Float(_), Float(kind), _) => to_float(value, kind),
            _ => return Err(invalid!("{inst} of a boolean")),
        })
    };
    let converted: Result<Values> = values.into_iter().map(convert).collect();
    cx.define(inst, converted?).map(|()| true)
}
