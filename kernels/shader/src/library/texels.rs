//! Fetches and writes as ordinary loads, stores and arithmetic, for the common formats once they are known.

use softtensor_image::{Component, Field, MAX_LEVELS, Numeric, SRGB_TO_LINEAR};

use super::image::{PlainView, Request};
use crate::ir::{Alu, Builder, Op, Ty, Value, Values, field, region};

/// The number that stands for 1 in a normalised field.
pub fn unit(view: PlainView, component: usize) -> Option<f64> {
    let field = view.fields[component];
    match view.numeric_of(component) {
        Numeric::Unorm => Some(f64::from((1 << field.bits) - 1)),
        Numeric::Snorm => Some(f64::from((1 << field.bits) / 2 - 1)),
        _ => None,
    }
}

pub fn is_integer(view: PlainView) -> bool {
    matches!(view.numeric, Numeric::Uint | Numeric::Sint)
}

/// Divides by the unit, with a reciprocal in two parts so that whole numbers give the nearest single.
pub fn normalize(b: &Builder, view: PlainView, component: usize, value: Value) -> Value {
    unit(view, component).map_or(value, |unit| {
        let leading = f64::from(unit.recip() as f32);
        b.fma(value, leading, b.fmul(value, unit.recip() - leading))
    })
}

fn encode(b: &Builder, view: PlainView, component: usize, value: Value) -> Value {
    let field = view.fields[component];
    let largest = u32::MAX >> (32 - field.bits);
    let quantize = |value| {
        b.unary(
            Alu::FToS,
            b.unary(Alu::RoundEven, b.fmul(b.fmin(value, 1.0), unit(view, component).unwrap_or(1.0))),
        )
    };
    let bits = match (view.numeric, field.bits) {
        (_, 32) => value,
        (Numeric::Uint, _) => return b.umin(value, largest),
        (Numeric::Sint, _) => b.smin(b.smax(value, !(largest / 2)), largest / 2),
        (Numeric::Unorm, _) => return quantize(b.fmax(value, 0.0)),
        (Numeric::Snorm, _) => b.replace(b.is_nan(value), 0, quantize(b.fmax(value, -1.0))),
        _ => b.unary(Alu::ToHalf, value),
    };
    b.wrap(bits, field.bits.into())
}

/// The four results, given each component that the format has.
pub fn swizzle(b: &Builder, view: PlainView, mut component: impl FnMut(usize) -> Value) -> Values {
    let one = b.word(if is_integer(view) { 1 } else { 1f32.to_bits() });
    let result = |source| match source {
        Component::Zero => b.word(0),
        Component::One => one,
        _ if view.fields[source as usize].bits > 0 => component(source as usize),
        Component::A => one,
        _ => b.word(0),
    };
    view.swizzle.into_iter().map(result).collect()
}

/// Where one mip level of an image lies in its region.
#[derive(Clone, Copy)]
pub struct Level {
    start: Value,
    pub extents: [Value; 3],
    /// Of a row and of a slice.
    pitches: [Value; 2],
}

impl Level {
    pub fn first(b: &Builder, image: Value) -> Self {
        let field = |position| b.field(image, position, Ty::B32);
        let (extents, pitches) = (
            [0, 1, 2].map(|axis| field(field::EXTENTS + axis)),
            [1, 2].map(|axis| field(field::STRIDES + axis)),
        );
        Self { start: b.word(0), extents, pitches }
    }

    /// The offset of a texel, and whether it exists.
    pub fn locate(&self, b: &Builder, texel: [Value; 3], texel_bytes: u32) -> (Value, Value) {
        let pitches = [b.word(texel_bytes), self.pitches[0], self.pitches[1]];
        (0..3).fold((self.start, b.boolean(true)), |(offset, exists), axis| {
            let is_inside = match b.as_constant(texel[axis]) {
                Some(0) => b.boolean(true),
                _ => b.ult(texel[axis], self.extents[axis]),
            };
            (b.add(offset, b.mul(texel[axis], pitches[axis])), b.and(exists, is_inside))
        })
    }
}

/// Level `number` of an image that has a plain view.
pub fn level(b: &Builder, request: &Request, number: Value) -> Level {
    let first = Level::first(b, request.image);
    if b.as_constant(number) == Some(0) {
        return first;
    }
    let column = b.add(
        b.shl(b.umin(number, MAX_LEVELS as u32), 2),
        b.field(request.image, field::LEVEL_TABLE, Ty::B32),
    );
    let [start, row, slice] = [0, 1, 2]
        .map(|row| b.constant_word(region::LEVEL_TABLES, b.add(column, row * 4 * (MAX_LEVELS as u32 + 1))));
    let mut extents = first.extents;
    extents[..request.axes()]
        .iter_mut()
        .for_each(|side| *side = b.alu(Alu::UMax, &[b.shr(*side, number), b.word(1)]));
    Level { start, extents, pitches: [row, slice] }
}

pub fn texel_words(b: &Builder, view: PlainView, request: &Request, offset: Value) -> Values {
    let load = |access| Op::Load(access, request.stability);
    let word = |start| {
        b.access(load, view.texel_bytes.min(4), [request.image, b.add(offset, start), b.boolean(true)], &[])
    };
    (0..view.texel_bytes).step_by(4).map(word).collect()
}

/// A component of a texel's words, not yet divided by its unit.
pub fn decode(b: &Builder, view: PlainView, component: usize, words: &[Value]) -> Value {
    let Field { offset, bits } = view.fields[component];
    let (word, shift, bits) = (words[usize::from(offset / 32)], u32::from(offset % 32), u32::from(bits));
    let (unsigned, signed) =
        (b.wrap(b.shr(word, shift), bits), b.sar(b.shl(word, 32 - bits - shift), 32 - bits));
    match (view.numeric_of(component), bits) {
        (Numeric::Sint, _) => signed,
        (Numeric::Unorm, _) => b.unary(Alu::SToF, unsigned),
        (Numeric::Snorm, _) => b.unary(Alu::SToF, b.smax(signed, 1 - (1 << (bits - 1)))),
        // The unsigned formats are binary16 without the sign and the end of the mantissa.
        (Numeric::Float, ..=16) => b.unary(Alu::FromHalf, b.shl(unsigned, 15u32.saturating_sub(bits))),
        (Numeric::Srgb, _) => b.look_up(bytemuck::cast_slice(&*SRGB_TO_LINEAR), unsigned),
        _ => unsigned,
    }
}

/// Zeros stand for a texel or a level that does not exist.
pub fn fetch(b: &Builder, view: PlainView, request: &Request, texel: [Value; 3], number: Value) -> Values {
    let image = request.image;
    let (offset, exists) = level(b, request, number).locate(b, texel, view.texel_bytes);
    let has_level = if b.as_constant(number) == Some(0) {
        b.boolean(true)
    } else {
        b.ult(number, b.field(image, field::LEVELS, Ty::B32))
    };
    let exists = b.and(exists, has_level);
    let words: Values =
        texel_words(b, view, request, offset).iter().map(|&word| b.select(exists, word, b.word(0))).collect();
    swizzle(b, view, |component| normalize(b, view, component, decode(b, view, component, &words)))
}

pub fn write(b: &Builder, view: PlainView, request: &Request, texel: [Value; 3], components: &[Value]) {
    let (offset, exists) = Level::first(b, request.image).locate(b, texel, view.texel_bytes);
    let mut words = [b.word(0); 4];
    for (component, (field, &value)) in
        view.fields.into_iter().zip(components).enumerate().filter(|(_, (field, _))| field.bits > 0)
    {
        let word = &mut words[usize::from(field.offset / 32)];
        *word = b.or(*word, b.shl(encode(b, view, component, value), u32::from(field.offset % 32)));
    }
    for (start, word) in (0..view.texel_bytes).step_by(4).zip(words) {
        b.access(
            Op::Store,
            view.texel_bytes.min(4),
            [request.image, b.add(offset, start), b.and(request.mask, exists)],
            &[word],
        );
    }
}
