//! Arithmetic on numbers of any width that is more than one operation of the IR.

use super::convert;
use crate::ir::{Alu, Builder, Number, Value};

/// How an instruction reads its narrow operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Unsigned,
    Signed,
}

/// A number in the form that arithmetic works on.
pub fn unpack(b: &Builder, value: Value, number: Number, reading: Reading) -> Value {
    match number {
        Number::Float(kind) => convert::widen(b, value, kind),
        Number::Int { width, .. } if reading == Reading::Signed => b.spread_sign(value, width),
        _ => value,
    }
}

/// The inverse of [`Builder::unpack`].
pub fn pack(b: &Builder, value: Value, number: Number) -> Value {
    match number {
        Number::Float(kind) => convert::round_to(b, value, kind),
        _ => b.wrap(value, number.width()),
    }
}

pub fn reverse_bits(b: &Builder, value: Value, width: u32) -> Value {
    (0..width.ilog2()).fold(value, |value, level| {
        let distance = 1u32 << level;
        let low_halves = u64::MAX / ((1 << distance) + 1);
        b.or(b.shl(b.and(value, low_halves), distance), b.and(b.shr(value, distance), low_halves))
    })
}

/// The lowest `count` bits, for a count up to the width.
pub fn low_bits(b: &Builder, count: Value) -> Value {
    b.replace(b.eq(count, b.ty(count).width()), -1, b.sub(b.shl(b.like(count, 1), count), 1))
}

/// The upper half of the product of two unpacked numbers.
pub fn upper_product(b: &Builder, x: Value, y: Value, width: u32, reading: Reading) -> Value {
    if width < 32 {
        return b.shr(b.mul(x, y), width);
    }
    let unsigned = b.umul_high(x, y);
    match reading {
        Reading::Unsigned => unsigned,
        Reading::Signed => b.sub(unsigned, b.add(b.and(b.sign_mask(x), y), b.and(b.sign_mask(y), x))),
    }
}

/// The dot product of the bytes of two words, each of which is `signed` or not.
pub fn dot_bytes(b: &Builder, [x, y]: [Value; 2], signed: [bool; 2]) -> Value {
    const SIGNS: u32 = 0x8080_8080;
    let dot = |unsigned, signed| b.alu(Alu::DotBytes, &[unsigned, signed, b.word(0)]);
    // Flipping its top bit moves a byte by 128 into the other range, and a second product takes that back.
    match signed {
        [false, true] => dot(x, y),
        [true, false] => dot(y, x),
        _ if b.possible_bits(if signed[0] { x } else { y }) & u64::from(SIGNS) == 0 => dot(x, y),
        [true, true] => b.sub(dot(b.xor(x, SIGNS), y), dot(b.word(SIGNS), y)),
        [false, false] => b.sub(dot(x, b.xor(y, SIGNS)), dot(x, b.word(SIGNS))),
    }
}

pub fn saturating_add(b: &Builder, x: Value, y: Value, width: u32, reading: Reading) -> Value {
    let sum = b.wrap(b.add(x, y), width);
    if reading == Reading::Unsigned {
        return b.replace(b.ult(sum, x), -1, sum);
    }
    let overflows = b.ne(b.shr(b.and(b.xor(sum, x), b.xor(sum, y)), width - 1), 0);
    b.select(overflows, b.add(b.shr(x, width - 1), (1u64 << (width - 1)) - 1), sum)
}
