//! Conversions, and the forms in which narrow numbers are computed on.

use softtensor_spirv::spv::{Decoration, FPRoundingMode, Op};
use softtensor_spirv::{FloatKind, Instruction, Result, invalid, unsupported};

use super::{Lowering, Number};
use crate::ir::{Alu, Builder, Value, Values};

impl Builder {
    /// A float as the single or double that arithmetic works on.
    pub fn widen(&self, value: Value, kind: FloatKind) -> Value {
        match kind {
            FloatKind::F32 | FloatKind::F64 => value,
            FloatKind::F16 => self.unary(Alu::FromHalf, value),
            FloatKind::BF16 => self.shl(value, 16),
            FloatKind::F8E4M3 => self.unary(Alu::FromE4M3, value),
            FloatKind::F8E5M2 => self.unary(Alu::FromE5M2, value),
        }
    }

    /// The inverse of [`Self::widen`], rounding to nearest even.
    pub fn round_to(&self, value: Value, kind: FloatKind) -> Value {
        match kind {
            FloatKind::F32 | FloatKind::F64 => value,
            FloatKind::F16 => self.unary(Alu::ToHalf, value),
            FloatKind::BF16 => {
                let rounded = self.add(self.add(value, 0x7fff), self.and(self.shr(value, 16), 1));
                self.shr(self.select(self.is_nan(value), self.or(value, 0x40_0000), rounded), 16)
            }
            FloatKind::F8E4M3 => self.unary(Alu::ToE4M3, value),
            FloatKind::F8E5M2 => self.unary(Alu::ToE5M2, value),
        }
    }

    pub fn convert_float(&self, value: Value, from: FloatKind, to: FloatKind) -> Value {
        let wide = self.widen(value, from);
        match (from, to) {
            _ if from == to => value,
            (_, FloatKind::F64) => self.unary(Alu::FExtend, wide),
            (FloatKind::F64, FloatKind::F32) => self.unary(Alu::FNarrow, wide),
            (FloatKind::F64, _) => {
                // Rounding to odd first keeps the second rounding from being a double one.
                let chopped = self.convert_toward_zero(wide, from, FloatKind::F32);
                let is_exact = self.feq(self.unary(Alu::FExtend, chopped), wide);
                self.round_to(self.select(is_exact, chopped, self.or(chopped, 1)), to)
            }
            _ => self.round_to(wide, to),
        }
    }

    fn convert_toward_zero(&self, value: Value, from: FloatKind, to: FloatKind) -> Value {
        let nearest = self.convert_float(value, from, to);
        let common = if from == FloatKind::F64 { from } else { FloatKind::F32 };
        let [exact, rounded] =
            [(value, from), (nearest, to)].map(|(x, kind)| self.convert_float(x, kind, common));
        self.select(self.flt(self.fabs(exact), self.fabs(rounded)), self.sub(nearest, 1), nearest)
    }

    fn integer_to_float(&self, value: Value, width: u32, signed: bool, to: FloatKind) -> Value {
        let alu = if signed { Alu::SToF } else { Alu::UToF };
        if width <= 32 && to != FloatKind::F64 && to != FloatKind::BF16 {
            return self.round_to(self.unary(alu, self.resize(value, width, 32, signed)), to);
        }
        let mut value = self.resize(value, width, 64, signed);
        if width == 64 && to != FloatKind::F64 {
            // Fold the bits that a double would round away into one, so that only the last rounding counts.
            let folded = self.and(self.or(value, self.add(self.and(value, 0x7ff), 0x7ff)), !0x7ff);
            let magnitude = if signed { self.abs(value) } else { value };
            value = self.select(self.ult(magnitude, 1u64 << 53), value, folded);
        }
        self.convert_float(self.unary(alu, value), FloatKind::F64, to)
    }

    fn float_to_integer(&self, value: Value, from: FloatKind, width: u32, signed: bool) -> Value {
        let via = if width == 64 || from == FloatKind::F64 { FloatKind::F64 } else { FloatKind::F32 };
        let mut value = self.convert_float(value, from, via);
        if via == FloatKind::F64 && width <= 32 {
            // Out of range is undefined, but the CTS expects a double to saturate as a single does.
            let (min, max): (f64, f64) =
                if signed { (i32::MIN.into(), i32::MAX.into()) } else { (0.0, u32::MAX.into()) };
            value = self.fmax(self.like(value, min), self.fmin(self.like(value, max), value));
        }
        let integer = self.unary(if signed { Alu::FToS } else { Alu::FToU }, value);
        self.resize(integer, via.width(), width, false)
    }
}

impl Lowering<'_> {
    pub fn conversion(&mut self, inst: Instruction) -> Result<bool> {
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
        let b = self.b;
        let [ty, id, source] = inst.words()?;
        let values = self.scalars(source)?;
        if inst.op == Bitcast && self.types.get(ty)?.number.is_none() {
            return self.define(inst, values).map(|()| true);
        }
        let (from, to) = (self.number_of(source)?, self.types.number(ty)?);
        let rounding =
            self.module.decoration_word(id, Decoration::FPRoundingMode).and_then(FPRoundingMode::from_u32);
        let saturates = self.has_decoration(inst, Decoration::SaturatedToLargestFloat8NormalConversionEXT);
        if inst.op == Bitcast {
            return self.define(inst, b.regroup(&values, from.width(), to.width())).map(|()| true);
        }
        let signed = matches!(inst.op, SConvert | ConvertFToS | ConvertSToF);
        let to_float = |value, kind| match from {
            Float(from) => b.convert_float(value, from, kind),
            _ => b.integer_to_float(value, from.width(), signed, kind),
        };
        let convert = |value| {
            Ok(match (from, to, rounding) {
                (Int { width: from, .. }, Int { width: to, .. }, _) => b.resize(value, from, to, signed),
                (Float(from), Int { width, .. }, _) => b.float_to_integer(value, from, width, signed),
                (Float(_), Float(_), _) if inst.op == QuantizeToF16 => {
                    let rounded = b.unary(Alu::FromHalf, b.unary(Alu::ToHalf, value));
                    b.select(b.flt(b.fabs(rounded), 0.5f64.powi(14)), b.and(value, -0.0), rounded)
                }
                (_, Float(kind @ (FloatKind::F8E4M3 | FloatKind::F8E5M2)), _) if saturates => {
                    let largest = if kind == FloatKind::F8E4M3 { 448.0 } else { 57344.0 };
                    let exact = to_float(value, FloatKind::F64);
                    let clamped = b.fmax(b.like(exact, -largest), b.fmin(b.like(exact, largest), exact));
                    b.convert_float(clamped, FloatKind::F64, kind)
                }
                (Float(from), Float(to), Some(FPRoundingMode::RTZ)) => b.convert_toward_zero(value, from, to),
                (_, _, Some(mode @ (FPRoundingMode::RTP | FPRoundingMode::RTN))) => {
                    return Err(unsupported!("the rounding mode {mode:?}"));
                }
                (Int { .. } | Float(_), Float(kind), _) => to_float(value, kind),
                _ => return Err(invalid!("{inst} of a boolean")),
            })
        };
        let converted: Result<Values> = values.into_iter().map(convert).collect();
        self.define(inst, converted?).map(|()| true)
    }
}
