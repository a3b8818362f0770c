//! Between the raw words of texels and their components.

use std::sync::LazyLock;

use softtensor_tensor::SmallFloat;

use crate::lanes::{LANES, Lanes, Texels, clamp, mask, set, to_int, update};
use crate::{Encoding, Field, Format, Numeric};

const HALF: SmallFloat = SmallFloat::with_half_exponent(10);

pub static SRGB_TO_LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f64)));
/// The linear values at which the nearest sRGB byte steps up.
static SRGB_STEPS: LazyLock<[f32; 255]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f64 + 0.5)));

fn srgb_to_linear(byte: f64) -> f32 {
    let encoded = byte / 255.0;
    (if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }) as f32
}

impl Field {
    #[inline]
    fn word(self) -> usize {
        usize::from(self.offset / 32)
    }

    #[inline]
    fn shift(self) -> u32 {
        u32::from(self.offset % 32)
    }

    #[inline]
    fn max(self) -> u32 {
        (u64::MAX << self.bits ^ u64::MAX) as u32
    }
}

impl Format {
    /// The bits of the number 1.
    #[inline]
    pub(crate) fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    #[inline]
    pub(crate) fn has_component(&self, component: usize) -> bool {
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
    fn numeric_of(&self, component: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && component == 3 { Numeric::Unorm } else { self.numeric }
    }

    /// Whether another aspect has bits in the same texels, as with depth and stencil.
    pub(crate) fn shares_texels(&self) -> bool {
        let Encoding::Fields(fields) = self.encoding else { return false };
        fields.iter().map(|field| usize::from(field.bits)).sum::<usize>() < 8 * self.size
    }

    /// One component of uncompressed texels.
    #[inline(always)]
    pub(crate) fn decode(&self, words: &Texels, component: usize, out: &mut Lanes<u32>) {
        match self.encoding {
            _ if !self.has_component(component) => *out = [self.missing(component); LANES],
            Encoding::Fields(fields) => decode_field(
                &words[fields[component].word()],
                fields[component],
                self.numeric_of(component),
                out,
            ),
            _ => set(out, |lane| {
                let word = words[0][lane];
                ((word >> (9 * component) & 511) as f32 * f32::from_bits(((word >> 27) + 127 - 24) << 23))
                    .to_bits()
            }),
        }
    }

    /// Puts components into the raw words of texels, and leaves the other bits. Compressed formats cannot be written.
    #[inline(always)]
    pub(crate) fn encode(&self, components: [&Lanes<u32>; 4], words: &mut Texels) {
        match self.encoding {
            Encoding::Fields(fields) => {
                for (component, field) in fields.into_iter().enumerate() {
                    if field.bits > 0 {
                        encode_field(
                            components[component],
                            field,
                            self.numeric_of(component),
                            &mut words[field.word()],
                        );
                    }
                }
            }
            Encoding::SharedExponent => set(&mut words[0], |lane| {
                share_exponent([0, 1, 2].map(|index| f32::from_bits(components[index][lane])))
            }),
            Encoding::Blocks(_) => {}
        }
    }
}

#[inline(always)]
fn decode_field(words: &Lanes<u32>, field: Field, numeric: Numeric, out: &mut Lanes<u32>) {
    let (max, shift, unused) = (field.max(), field.shift(), 32 - u32::from(field.bits));
    let unsigned = |lane: usize| words[lane] >> shift & max;
    let signed = |lane: usize| (words[lane] << (unused - shift)) as i32 >> unused;
    match (numeric, field.bits) {
        (Numeric::Uint, _) | (Numeric::Float, 32) => set(out, unsigned),
        (Numeric::Sint, _) => set(out, |lane| signed(lane) as u32),
        (Numeric::Unorm, _) => set(out, |lane| (unsigned(lane) as i32 as f32 / max as f32).to_bits()),
        (Numeric::Snorm, _) => {
            set(out, |lane| clamp(signed(lane) as f32 / (max / 2) as f32, -1.0, 1.0).to_bits())
        }
        (Numeric::Srgb, _) => {
            let table = &*SRGB_TO_LINEAR;
            set(out, |lane| table[usize::from(unsigned(lane) as u8)].to_bits());
        }
        (Numeric::Float, bits) => {
            // The unsigned formats are binary16 without the sign and the end of the mantissa.
            let widen = 15u32.saturating_sub(bits.into());
            set(out, |lane| {
                let half = unsigned(lane) << widen;
                HALF.decode(half & 0x7fff).to_bits() | (half & 0x8000) << 16
            });
        }
    }
}

/// Integers that do not fit are clamped.
#[inline(always)]
fn encode_field(values: &Lanes<u32>, field: Field, numeric: Numeric, words: &mut Lanes<u32>) {
    #[inline(always)]
    fn insert(words: &mut Lanes<u32>, field: Field, bits: impl Fn(usize) -> u32) {
        let (shift, own) = (field.shift(), field.max() << field.shift());
        update(words, |lane, word| word & !own | bits(lane) << shift & own);
    }
    let (max, signed_max) = (field.max(), (field.max() / 2) as i32);
    let float = |lane: usize| f32::from_bits(values[lane]);
    let nearest = |value: f32| to_int(value.round_ties_even()) as u32;
    match (numeric, field.bits) {
        (Numeric::Uint, _) | (Numeric::Float, 32) => insert(words, field, |lane| values[lane].min(max)),
        (Numeric::Sint, _) => {
            insert(words, field, |lane| (values[lane] as i32).max(-signed_max - 1).min(signed_max) as u32)
        }
        (Numeric::Unorm, _) => {
            insert(words, field, |lane| nearest(clamp(float(lane), 0.0, 1.0) * max as f32))
        }
        (Numeric::Snorm, _) => insert(words, field, |lane| {
            nearest(clamp(float(lane), -1.0, 1.0) * signed_max as f32) & mask(!float(lane).is_nan())
        }),
        (Numeric::Srgb, _) => {
            insert(words, field, |lane| SRGB_STEPS.partition_point(|&step| step <= float(lane)) as u32)
        }
        (Numeric::Float, 16) => {
            insert(words, field, |lane| HALF.encode(float(lane), false) | values[lane] >> 16 & 0x8000)
        }
        (Numeric::Float, bits) => {
            let format = SmallFloat::with_half_exponent(u32::from(bits) - 5);
            insert(words, field, |lane| {
                if float(lane) < 0.0 { 0 } else { format.encode(float(lane), float(lane).is_finite()) }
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
