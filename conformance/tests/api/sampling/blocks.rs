//! The BC formats, after the Khronos Data Format Specification.

use fastrand::Rng;
use softtensor_conformance::*;

use super::bptc;

/// A format by its name, such as `BC4_SNORM_BLOCK`.
pub struct Codec(String);

impl Codec {
    pub fn formats() -> impl Iterator<Item = Format> {
        (Format::BC1_RGB_UNORM_BLOCK.as_raw()..=Format::BC7_SRGB_BLOCK.as_raw()).map(Format::from_raw)
    }

    pub fn of(format: Format) -> Option<Self> {
        Some(Self(format!("{format:?}"))).filter(|codec| codec.is("BC"))
    }

    pub fn is(&self, part_of_name: &str) -> bool {
        self.0.contains(part_of_name)
    }

    pub fn block_bytes(&self) -> usize {
        if self.is("BC1") || self.is("BC4") { 8 } else { 16 }
    }

    /// Random bits, with the rare modes of BC7 and equal endpoints made common.
    pub fn random_block(&self, rng: &mut Rng) -> u128 {
        let mut bytes = rng.u128(..).to_le_bytes();
        if self.is("BC7") {
            return (u128::from_le_bytes(bytes) | 1) << rng.u32(0..=8);
        }
        for half in bytes.chunks_mut(8) {
            match rng.u8(0..16) {
                0 => half.copy_within(..2, 2),
                1 => half[1] = half[0],
                2 => half[rng.usize(..2)] = 0x80,
                _ => {}
            }
            // The specification leaves these signed endpoints undefined.
            if half[..2] == [0x81, 0x80] {
                half[0] = 0x80;
            }
        }
        u128::from_le_bytes(bytes)
    }

    /// Before any transfer function.
    pub fn texel(&self, block: u128, texel: usize) -> [f64; 4] {
        let [low, high] = [block as u64, (block >> 64) as u64];
        let with_alpha = |[red, green, blue, _]: [f64; 4], alpha| [red, green, blue, alpha];
        let channel = |half| channel(half, texel, self.is("SNORM"));
        match &self.0[..3] {
            "BC1" if self.is("RGBA") => colour(low, texel, true),
            "BC1" => with_alpha(colour(low, texel, true), 1.0),
            "BC2" => with_alpha(colour(high, texel, false), (low >> (4 * texel) & 15) as f64 / 15.0),
            "BC3" => with_alpha(colour(high, texel, false), channel(low)),
            "BC4" => [channel(low), 0.0, 0.0, 1.0],
            "BC5" => [channel(low), channel(high), 0.0, 1.0],
            "BC6" => bptc::bc6h(block, texel, self.is("SFLOAT")),
            _ => bptc::bc7(block, texel),
        }
    }
}

fn colour(bits: u64, texel: usize, may_be_transparent: bool) -> [f64; 4] {
    let endpoints = [bits as u16, (bits >> 16) as u16];
    let [first, second] = endpoints.map(|end| {
        [f64::from(end >> 11) / 31.0, f64::from(end >> 5 & 63) / 63.0, f64::from(end & 31) / 31.0, 1.0]
    });
    let has_four = endpoints[0] > endpoints[1] || !may_be_transparent;
    std::array::from_fn(|index| match (bits >> (32 + 2 * texel) & 3, has_four) {
        (0, _) => first[index],
        (1, _) => second[index],
        (2, true) => (2.0 * first[index] + second[index]) / 3.0,
        (3, true) => (first[index] + 2.0 * second[index]) / 3.0,
        (2, false) => (first[index] + second[index]) / 2.0,
        _ => 0.0,
    })
}

fn channel(bits: u64, texel: usize, is_signed: bool) -> f64 {
    let number = |byte: u8| if is_signed { f64::from(byte as i8) / 127.0 } else { f64::from(byte) / 255.0 };
    let [first, second] = [bits as u8, (bits >> 8) as u8].map(number);
    let has_eight = first > second;
    let [first, second] = [first.max(-1.0), second.max(-1.0)];
    match (bits >> (16 + 3 * texel) & 7) as u8 {
        0 => first,
        1 => second,
        code if has_eight => (f64::from(8 - code) * first + f64::from(code - 1) * second) / 7.0,
        6 => -f64::from(is_signed),
        7 => 1.0,
        code => (f64::from(6 - code) * first + f64::from(code - 1) * second) / 5.0,
    }
}
