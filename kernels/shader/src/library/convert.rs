//! Conversions between numbers, and the forms in which narrow floats are computed on.

use crate::ir::{Alu, Builder, Float, Value};

/// A float as the single or double that arithmetic works on.
pub fn widen(b: &Builder, value: Value, kind: Float) -> Value {
    match kind {
        Float::F32 | Float::F64 => value,
        Float::F16 => b.unary(Alu::FromHalf, value),
        Float::Bf16 => b.shl(value, 16),
        Float::F8E4M3 => b.unary(Alu::FromE4M3, value),
        Float::F8E5M2 => b.unary(Alu::FromE5M2, value),
    }
}

/// The inverse of [`Builder::widen`], rounding to nearest even.
pub fn round_to(b: &Builder, value: Value, kind: Float) -> Value {
    match kind {
        Float::F32 | Float::F64 => value,
        Float::F16 => b.unary(Alu::ToHalf, value),
        Float::Bf16 => {
            let rounded = b.add(b.add(value, 0x7fff), b.and(b.shr(value, 16), 1));
            b.shr(b.select(b.is_nan(value), b.or(value, 0x40_0000), rounded), 16)
        }
        Float::F8E4M3 => b.unary(Alu::ToE4M3, value),
        Float::F8E5M2 => b.unary(Alu::ToE5M2, value),
    }
}

pub fn convert_float(b: &Builder, value: Value, from: Float, to: Float) -> Value {
    let wide = widen(b, value, from);
    match (from, to) {
        _ if from == to => value,
        (_, Float::F64) => b.unary(Alu::FExtend, wide),
        (Float::F64, Float::F32) => b.unary(Alu::FNarrow, wide),
        (Float::F64, _) => {
            // Rounding to odd first keeps the second rounding from being a double one.
            let chopped = convert_toward_zero(b, wide, from, Float::F32);
            let is_exact = b.feq(b.unary(Alu::FExtend, chopped), wide);
            round_to(b, b.select(is_exact, chopped, b.or(chopped, 1)), to)
        }
        _ => round_to(b, wide, to),
    }
}

pub fn convert_toward_zero(b: &Builder, value: Value, from: Float, to: Float) -> Value {
    let nearest = convert_float(b, value, from, to);
    let common = if from == Float::F64 { from } else { Float::F32 };
    let [exact, rounded] = [(value, from), (nearest, to)].map(|(x, kind)| convert_float(b, x, kind, common));
    b.select(b.flt(b.fabs(exact), b.fabs(rounded)), b.sub(nearest, 1), nearest)
}

pub fn integer_to_float(b: &Builder, value: Value, width: u32, signed: bool, to: Float) -> Value {
    let alu = if signed { Alu::SToF } else { Alu::UToF };
    if width <= 32 && to != Float::F64 && to != Float::Bf16 {
        return round_to(b, b.unary(alu, b.resize(value, width, 32, signed)), to);
    }
    let mut value = b.resize(value, width, 64, signed);
    if width == 64 && to != Float::F64 {
        // Fold the bits that a double would round away into one, so that only the last rounding counts.
        let folded = b.and(b.or(value, b.add(b.and(value, 0x7ff), 0x7ff)), !0x7ff);
        let magnitude = if signed { b.abs(value) } else { value };
        value = b.select(b.ult(magnitude, 1u64 << 53), value, folded);
    }
    convert_float(b, b.unary(alu, value), Float::F64, to)
}

pub fn float_to_integer(b: &Builder, value: Value, from: Float, width: u32, signed: bool) -> Value {
    let via = if width == 64 || from == Float::F64 { Float::F64 } else { Float::F32 };
    let mut value = convert_float(b, value, from, via);
    if via == Float::F64 && width <= 32 {
        // Out of range is undefined, but the CTS expects a double to saturate as a single does.
        let (min, max): (f64, f64) =
            if signed { (i32::MIN.into(), i32::MAX.into()) } else { (0.0, u32::MAX.into()) };
        value = b.fmax(b.like(value, min), b.fmin(b.like(value, max), value));
    }
    let integer = b.unary(if signed { Alu::FToS } else { Alu::FToU }, value);
    b.resize(integer, via.width(), width, false)
}
