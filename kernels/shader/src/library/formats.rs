//! Between the raw words of texels and their components.

use softtensor_image::{Comparison, Component, Encoding, Field, Format, Numeric, srgb};

use super::{blocks, maths};
use crate::ir::{Alu, Builder, Value, Values};

/// The number that stands for 1 in a normalised component.
pub fn unit(format: Format, component: usize) -> Option<f64> {
    let largest = match format.encoding {
        Encoding::Fields(fields) => (1u64 << fields[component].bits) - 1,
        Encoding::Blocks(codec) => blocks::largest(codec, component).into(),
        Encoding::SharedExponent => return None,
    };
    match format.numeric_of(component) {
        Numeric::Unorm => Some(largest as f64),
        Numeric::Snorm => Some((largest / 2) as f64),
        _ => None,
    }
}

/// Divides by the unit, with a reciprocal in two parts so that whole numbers give the nearest single.
pub fn normalize(b: &Builder, format: Format, component: usize, value: Value) -> Value {
    unit(format, component).map_or(value, |unit| {
        let leading = f64::from(unit.recip() as f32);
        b.fma(value, leading, b.fmul(value, unit.recip() - leading))
    })
}

/// `value` within what the format's components can hold, if that is limited. A NaN stays.
pub fn limit(b: &Builder, format: Format, value: Value) -> Value {
    match format.numeric {
        Numeric::Unorm | Numeric::Srgb => maths::fclamp(b, value, 0.0, 1.0),
        Numeric::Snorm => maths::fclamp(b, value, -1.0, 1.0),
        _ => value,
    }
}

/// Whether `reference` passes `test` against `stored`. They are floats, or else unsigned integers.
pub fn compare(b: &Builder, test: Comparison, are_floats: bool, reference: Value, stored: Value) -> Value {
    let [less, at_most, equal] =
        if are_floats { [Alu::FLt, Alu::FLe, Alu::FEq] } else { [Alu::ULt, Alu::ULe, Alu::Eq] };
    match (test.less, test.equal, test.greater) {
        (true, is_inclusive, false) => b.alu(if is_inclusive { at_most } else { less }, &[reference, stored]),
        (false, is_inclusive, true) => b.alu(if is_inclusive { at_most } else { less }, &[stored, reference]),
        (false, true, false) => b.alu(equal, &[reference, stored]),
        (true, false, true) => b.not(b.alu(equal, &[reference, stored])),
        (_, always, _) => b.boolean(always),
    }
}

/// A component that the format has, not yet divided by its unit.
pub fn decode_scaled(b: &Builder, format: Format, component: usize, words: &[Value]) -> Value {
    match format.encoding {
        Encoding::Fields(fields) => decode_field(b, fields[component], format.numeric_of(component), words),
        Encoding::Blocks(codec) => blocks::decode(b, codec, format.numeric, component, words),
        Encoding::SharedExponent => {
            let mantissa = b.unary(Alu::SToF, b.wrap(b.shr(words[0], 9 * component as u32), 9));
            b.fmul(mantissa, b.shl(b.add(b.shr(words[0], 27), 127 - 24), 23))
        }
    }
}

/// The same for a component that a filter or a blend will mix with others. The exact table of sRGB would take most of
/// their time, so a polynomial stands in. Black and white stay exact.
pub fn decode_for_mixing(b: &Builder, format: Format, component: usize, words: &[Value]) -> Value {
    let encoded = Format { numeric: Numeric::Unorm, ..format };
    let Some(unit) = unit(encoded, component).filter(|_| format.numeric_of(component) == Numeric::Srgb)
    else {
        return decode_scaled(b, format, component, words);
    };
    let value = decode_scaled(b, encoded, component, words);
    let coefficients: Vec<_> =
        (0..).zip(srgb::CURVE).map(|(power, factor)| f64::from(factor) / unit.powi(power)).collect();
    let is_dark = b.flt(value, f64::from(srgb::ENCODED_END) * unit);
    b.select(is_dark, b.fmul(value, 1.0 / (12.92 * unit)), maths::polynomial(b, value, &coefficients))
}

/// The same as [`decode_scaled`] for bits that stand at `field` of `words`.
pub fn decode_field(b: &Builder, field: Field, numeric: Numeric, words: &[Value]) -> Value {
    let word = words[usize::from(field.offset / 32)];
    let shift = u32::from(field.offset % 32);
    let bits = u32::from(field.bits);
    let unsigned = || b.wrap(b.shr(word, shift), bits);
    let signed = || b.sar(b.shl(word, 32 - bits - shift), 32 - bits);
    match (numeric, bits) {
        (Numeric::Sint, _) => signed(),
        (Numeric::Unorm, _) => b.unary(Alu::SToF, unsigned()),
        (Numeric::Snorm, _) => b.unary(Alu::SToF, b.smax(signed(), 1 - (1 << (bits - 1)))),
        // The unsigned formats are binary16 without the sign and the end of the mantissa.
        (Numeric::Float, ..=16) => b.unary(Alu::FromHalf, b.shl(unsigned(), 15u32.saturating_sub(bits))),
        (Numeric::Srgb, _) => b.look_up(&srgb::TO_LINEAR, unsigned()),
        _ => unsigned(),
    }
}

/// The four results of a read, given each `component` that the format has.
pub fn swizzle(
    b: &Builder,
    format: Format,
    sources: [Component; 4],
    mut component: impl FnMut(usize) -> Value,
) -> Values {
    let result = |source| match source {
        Component::Zero => b.word(0),
        Component::One => b.word(format.one()),
        _ if format.has_component(source as usize) => component(source as usize),
        Component::A => b.word(format.one()),
        _ => b.word(0),
    };
    sources.into_iter().map(result).collect()
}

/// The red, green, blue and alpha of a texel.
pub fn decode(b: &Builder, format: Format, sources: [Component; 4], words: &[Value]) -> Values {
    swizzle(b, format, sources, |component| {
        normalize(b, format, component, decode_scaled(b, format, component, words))
    })
}

/// The words of a texel that has these `components`. Those that are missing are zero, and only fields can be written.
pub fn encode(b: &Builder, format: Format, components: &[Value]) -> Values {
    let mut words = Values::from_elem(b.word(0), format.size.div_ceil(4));
    let Encoding::Fields(fields) = format.encoding else { return words };
    for (component, (field, &value)) in fields.into_iter().zip(components).enumerate() {
        if field.bits > 0 {
            let word = &mut words[usize::from(field.offset / 32)];
            let bits = encode_bits(b, format.numeric_of(component), field.bits.into(), value);
            *word = b.or(*word, b.shl(bits, u32::from(field.offset % 32)));
        }
    }
    words
}

/// A component in `bits` bits. Numbers that do not fit are clamped.
pub fn encode_bits(b: &Builder, numeric: Numeric, bits: u32, value: Value) -> Value {
    let largest = u32::MAX >> (32 - bits);
    let nearest = |value| b.unary(Alu::FToS, b.unary(Alu::RoundEven, value));
    // The maximum comes first, and turns a NaN into the lower limit.
    let clamped = |low: f64| b.fmin(b.fmax(value, low), 1.0);
    match (numeric, bits) {
        (_, 32) => value,
        (Numeric::Uint, _) => b.umin(value, largest),
        (Numeric::Sint, _) => b.wrap(b.smin(b.smax(value, !(largest / 2)), largest / 2), bits),
        (Numeric::Unorm, _) => nearest(b.fmul(clamped(0.0), f64::from(largest))),
        (Numeric::Snorm, _) => b.wrap(
            b.replace(b.is_nan(value), 0, nearest(b.fmul(clamped(-1.0), f64::from(largest / 2)))),
            bits,
        ),
        (Numeric::Srgb, _) => {
            let linear = clamped(0.0);
            let curve = maths::polynomial(
                b,
                maths::sqrt(b, maths::sqrt(b, linear)),
                &srgb::BYTE_FROM_FOURTH_ROOT.map(f64::from),
            );
            nearest(b.select(
                b.fgt(linear, f64::from(srgb::LINEAR_END)),
                curve,
                b.fmul(linear, 255.0 * 12.92),
            ))
        }
        (Numeric::Float, 16) => b.unary(Alu::ToHalf, value),
        (Numeric::Float, _) => encode_unsigned_float(b, bits - 5, value),
    }
}

/// A float with five bits of exponent and no sign, rounded to nearest even. A finite number stays finite.
fn encode_unsigned_float(b: &Builder, mantissa_bits: u32, value: Value) -> Value {
    let dropped = 23 - mantissa_bits;
    let largest = 65536.0 - f64::from(1 << (15 - mantissa_bits));
    let finite = b.fmin(b.fmax(value, 0.0), largest);
    // The last place of this number is the smallest result, so adding it rounds as the conversion must.
    let rounder = f64::from(1 << (dropped - 14));
    let subnormal = b.sub(b.fadd(finite, rounder), rounder);
    let half_less_one = (1u32 << (dropped - 1)) - 1;
    let rounded =
        b.add(b.add(finite, half_less_one.wrapping_sub(112 << 23)), b.and(b.shr(finite, dropped), 1));
    let number = b.select(b.flt(finite, 0.5f64.powi(14)), subnormal, b.shr(rounded, dropped));
    let infinity = 31u32 << mantissa_bits;
    b.replace(
        b.is_nan(value),
        infinity | 1 << (mantissa_bits - 1),
        b.replace(b.feq(value, f64::INFINITY), infinity, number),
    )
}

#[cfg(test)]
mod tests {
    use softtensor_image::View;

    use super::*;

    #[test]
    fn mixed_srgb_is_near_the_curve_and_exact_at_its_ends() {
        let fields = [0, 8, 16, 24].map(|offset| Field { offset, bits: 8 });
        let format = Format { size: 4, numeric: Numeric::Srgb, encoding: Encoding::Fields(fields) };
        let b = Builder::new();
        for (byte, exact) in (0..).zip(srgb::TO_LINEAR) {
            let got = b.as_constant(decode_for_mixing(&b, format, 0, &[b.word(byte)])).unwrap();
            let tolerance = if byte % 255 == 0 { 0.0 } else { 4e-5 * exact };
            assert!((f32::from_bits(got as u32) - exact).abs() <= tolerance, "{byte}");
        }
    }

    /// Blits convert texels with code of their own, which its own tests hold against the specification.
    #[test]
    fn shaders_and_blits_convert_alike() {
        use Numeric::*;
        let layouts: [(Numeric, &[u8]); 10] = [
            (Unorm, &[5, 6, 5]),
            (Unorm, &[10, 10, 10, 2]),
            (Unorm, &[24]),
            (Snorm, &[16, 16]),
            (Srgb, &[8; 4]),
            (Uint, &[8; 3]),
            (Sint, &[16; 4]),
            (Float, &[11, 11, 10]),
            (Float, &[16; 3]),
            (Float, &[32; 4]),
        ];
        let mut random = fastrand::Rng::with_seed(4);
        for (numeric, widths) in layouts {
            let mut fields = [Field::default(); 4];
            let mut offset = 0;
            for (field, &bits) in fields.iter_mut().zip(widths) {
                *field = Field { offset, bits };
                offset += bits;
            }
            let format =
                Format { size: usize::from(offset / 8), numeric, encoding: Encoding::Fields(fields) };
            let b = Builder::new();
            let folded = |values: Values| {
                Vec::from_iter(values.iter().map(|&value| b.as_constant(value).unwrap() as u32))
            };
            for _ in 0..500 {
                let colour =
                    [(); 4].map(|()| ((random.f32() * 3.0 - 1.0) * 2f32.powi(random.i32(-22..18))).to_bits());
                let mut words = [[0]; 4];
                format.encode(colour.map(|value| [value]).each_ref(), &mut words, 1);
                let encoded = encode(&b, format, &colour.map(|value| b.word(value)));
                assert_eq!(
                    folded(encoded.clone()),
                    words.as_flattened()[..encoded.len()],
                    "{format:?}, {colour:x?}"
                );
                for (component, got) in
                    folded(decode(&b, format, View::IDENTITY, &encoded)).into_iter().enumerate()
                {
                    let mut expected = [0];
                    format.decode(&words, component, &mut expected);
                    assert!(got.abs_diff(expected[0]) <= u32::from(widths == [24]), "{format:?}, {words:x?}");
                }
            }
        }
    }
}
