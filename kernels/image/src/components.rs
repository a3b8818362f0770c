//! Between the raw words of texels and their components.

use bytemuck::{cast_slice, cast_slice_mut};
use half::f16;
use half::slice::HalfFloatSliceExt;
use softtensor_tensor::SmallFloat;

use crate::lanes::{clamp, mask, merge, to_int};
use crate::{Encoding, Field, Format, Numeric, srgb};

impl Field {
    #[inline]
    pub(crate) fn word(self) -> usize {
        usize::from(self.offset / 32)
    }

    #[inline]
    pub(crate) fn shift(self) -> u32 {
        u32::from(self.offset % 32)
    }

    #[inline]
    pub(crate) fn max(self) -> u32 {
        (u64::MAX << self.bits ^ u64::MAX) as u32
    }
}

impl Format {
    /// The bits of the number 1.
    #[inline]
    pub fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    #[inline]
    pub fn has_component(&self, component: usize) -> bool {
        match self.encoding {
            Encoding::Fields(fields) => fields[component].bits > 0,
            Encoding::SharedExponent => component < 3,
            Encoding::Blocks(codec) => component < codec.components(),
        }
    }

    /// The value of a component that the format lacks.
    #[inline]
    pub(crate) fn missing(&self, component: usize) -> u32 {
        if component == 3 { self.one() } else { 0 }
    }

    #[inline]
    pub fn numeric_of(&self, component: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && component == 3 { Numeric::Unorm } else { self.numeric }
    }

    /// Whether another aspect has bits in the same texels, as with depth and stencil.
    pub fn shares_texels(&self) -> bool {
        let Encoding::Fields(fields) = self.encoding else { return false };
        fields.iter().map(|field| usize::from(field.bits)).sum::<usize>() < 8 * self.size
    }

    /// One component of as many uncompressed texels as `out` holds.
    #[inline(always)]
    pub fn decode<const N: usize>(&self, words: &[[u32; N]; 4], component: usize, out: &mut [u32]) {
        match self.encoding {
            _ if !self.has_component(component) => out.fill(self.missing(component)),
            Encoding::Fields(fields) => decode_field(
                &words[fields[component].word()],
                fields[component],
                self.numeric_of(component),
                out,
            ),
            _ => merge(out, &words[0], |word, _| {
                ((word >> (9 * component) & 511) as f32 * f32::from_bits(((word >> 27) + 127 - 24) << 23))
                    .to_bits()
            }),
        }
    }

    /// Puts components into the raw words of `count` texels, and leaves the other bits. Compressed formats cannot be written.
    #[inline(always)]
    pub fn encode<const N: usize>(
        &self,
        components: [&[u32; N]; 4],
        words: &mut [[u32; N]; 4],
        count: usize,
    ) {
        match self.encoding {
            Encoding::Fields(fields) => {
                for (component, field) in fields.into_iter().enumerate() {
                    if field.bits > 0 {
                        encode_field(
                            components[component],
                            field,
                            self.numeric_of(component),
                            &mut words[field.word()][..count],
                        );
                    }
                }
            }
            Encoding::SharedExponent => merge(&mut words[0][..count], 0..count, |lane, _| {
                share_exponent([0, 1, 2].map(|index| f32::from_bits(components[index][lane])))
            }),
            Encoding::Blocks(_) => {}
        }
    }
}

#[inline(always)]
fn decode_field<const N: usize>(words: &[u32; N], field: Field, numeric: Numeric, out: &mut [u32]) {
    let (max, shift, unused) = (field.max(), field.shift(), 32 - u32::from(field.bits));
    let unsigned = |word: &u32| word >> shift & max;
    let signed = |word: &u32| (word << (unused - shift)) as i32 >> unused;
    match (numeric, field.bits) {
        (Numeric::Uint, _) | (Numeric::Float, 32) => merge(out, words, |word, _| unsigned(word)),
        (Numeric::Sint, _) => merge(out, words, |word, _| signed(word) as u32),
        (Numeric::Unorm, _) => {
            merge(out, words, |word, _| (unsigned(word) as i32 as f32 / max as f32).to_bits())
        }
        (Numeric::Snorm, _) => {
            merge(out, words, |word, _| clamp(signed(word) as f32 / (max / 2) as f32, -1.0, 1.0).to_bits())
        }
        (Numeric::Srgb, _) => {
            let table = &srgb::TO_LINEAR;
            merge(out, words, |word, _| table[usize::from(unsigned(word) as u8)].to_bits());
        }
        (Numeric::Float, bits) => {
            // The unsigned formats are binary16 without the sign and the end of the mantissa.
            let widen = 15u32.saturating_sub(bits.into());
            let halves = &mut [f16::ZERO; N][..out.len()];
            for (half, word) in halves.iter_mut().zip(words) {
                *half = f16::from_bits((unsigned(word) << widen) as u16);
            }
            halves.convert_to_f32_slice(cast_slice_mut(out));
        }
    }
}

/// Integers that do not fit are clamped.
#[inline(always)]
fn encode_field<const N: usize>(values: &[u32; N], field: Field, numeric: Numeric, words: &mut [u32]) {
    #[inline(always)]
    fn insert<T: Copy>(words: &mut [u32], values: &[T], field: Field, bits: impl Fn(T) -> u32) {
        let (shift, own) = (field.shift(), field.max() << field.shift());
        merge(
            words,
            values,
            #[inline(always)]
            |&value, word| word & !own | bits(value) << shift & own,
        );
    }
    let (max, signed_max) = (field.max(), (field.max() / 2) as i32);
    let float = f32::from_bits;
    // Adding 1.5 * 2^23 leaves a small number, rounded, in the low bits.
    let nearest = |value: f32| (value + 12_582_912.0).to_bits();
    match (numeric, field.bits) {
        (Numeric::Uint, _) | (Numeric::Float, 32) => insert(words, values, field, |value| value.min(max)),
        (Numeric::Sint, _) => {
            insert(words, values, field, |value| (value as i32).max(-signed_max - 1).min(signed_max) as u32)
        }
        (Numeric::Unorm, 17..) => insert(words, values, field, |value| {
            to_int((clamp(float(value), 0.0, 1.0) * max as f32).round_ties_even()) as u32
        }),
        (Numeric::Unorm, _) => {
            insert(words, values, field, |value| nearest(clamp(float(value), 0.0, 1.0) * max as f32))
        }
        (Numeric::Snorm, _) => insert(words, values, field, |value| {
            nearest(clamp(float(value), -1.0, 1.0) * signed_max as f32) & mask(!float(value).is_nan())
        }),
        (Numeric::Srgb, _) => insert(
            words,
            values,
            field,
            #[inline(always)]
            |value| nearest(srgb::from_linear(float(value))),
        ),
        (Numeric::Float, 16) => {
            let halves = &mut [f16::ZERO; N][..words.len()];
            halves.convert_from_f32_slice(cast_slice(&values[..words.len()]));
            insert(words, halves, field, |half| half.to_bits().into());
        }
        (Numeric::Float, bits) => {
            let format = SmallFloat::with_half_exponent(u32::from(bits) - 5);
            insert(words, values, field, |value| {
                if float(value) < 0.0 { 0 } else { format.encode(float(value), float(value).is_finite()) }
            });
        }
    }
}

/// Vulkan's "RGB to Shared Exponent Conversion".
fn share_exponent(color: [f32; 3]) -> u32 {
    let color = color.map(|value| clamp(value, 0.0, 511.0 / 512.0 * 65536.0));
    let largest = color[0].max(color[1]).max(color[2]);
    let mantissa =
        |value: f32, exponent: u32| (value * f32::from_bits((127 + 24 - exponent) << 23) + 0.5) as u32;
    let guess = (largest.to_bits() >> 23).saturating_sub(127 - 16);
    let exponent = guess + mantissa(largest, guess) / 512;
    color.iter().rev().fold(exponent, |word, &value| word << 9 | mantissa(value, exponent))
}
