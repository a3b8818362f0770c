//! Combines the four samples of each pixel of a tile, into the planes of the first.

use softtensor_image::{Encoding, Format, Numeric};
use softtensor_raster::MAX_SAMPLES;
use softtensor_tensor::Isa;

use crate::ResolveMode;
use crate::surface::{Plane, Surface, TILE_PIXELS};

/// The pixels that are decoded at once.
const LANES: usize = 64;
/// The pixels whose samples are compared at once.
const GROUP: usize = 16;

pub fn resolve(isa: Isa, surface: &Surface, mode: ResolveMode, tile: &mut [Plane]) {
    let format = &surface.format;
    let (words, _) = surface.planes(tile).as_chunks_mut::<MAX_SAMPLES>();
    // Floats order as signed integers do once the negative ones are turned round.
    let is_float = format.numeric == Numeric::Float;
    let rank = |&word: &u32| word as i32 ^ if is_float { (word as i32 >> 31) & i32::MAX } else { 0 };
    let lower = |first, second| std::cmp::min_by_key(first, second, rank);
    let higher = |first, second| std::cmp::max_by_key(first, second, rank);
    isa.vectorize(
        #[inline(always)]
        || match mode {
            ResolveMode::Min => combine(words, |[a, b, c, d]| lower(lower(a, b), lower(c, d))),
            ResolveMode::Max => combine(words, |[a, b, c, d]| higher(higher(a, b), higher(c, d))),
            ResolveMode::Average if has_linear_bytes(format) => combine(words, average_bytes),
            ResolveMode::Average if !format.is_integer() => average(format, words),
            _ => {}
        },
    );
}

#[inline(always)]
fn combine(words: &mut [[Plane; MAX_SAMPLES]], combined: impl Fn([u32; MAX_SAMPLES]) -> u32) {
    for [first, second, third, fourth] in words {
        for pixel in 0..TILE_PIXELS {
            first[pixel] = combined([first[pixel], second[pixel], third[pixel], fourth[pixel]]);
        }
    }
}

fn has_linear_bytes(format: &Format) -> bool {
    let Encoding::Fields(fields) = format.encoding else { return false };
    format.numeric == Numeric::Unorm && fields.iter().all(|field| matches!(field.bits, 0 | 8))
}

/// Averages each byte. The even and the odd ones are summed apart, so that they have room to carry.
#[inline(always)]
fn average_bytes([a, b, c, d]: [u32; MAX_SAMPLES]) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    let average = |shift: u32| {
        let sum = (a >> shift & EVEN) + (b >> shift & EVEN) + (c >> shift & EVEN) + (d >> shift & EVEN);
        ((sum + 0x0002_0002) >> 2 & EVEN) << shift
    };
    average(0) | average(8)
}

/// A pixel whose samples are all the same keeps its bits, so only those on edges are listed for arithmetic.
#[inline(always)]
fn average(format: &Format, words: &mut [[Plane; MAX_SAMPLES]]) {
    let mut mixed = [0u16; TILE_PIXELS + 1];
    let mut count = 0;
    for first in (0..TILE_PIXELS).step_by(GROUP) {
        let mut differences = [0; GROUP];
        for [a, b, c, d] in words.iter() {
            for (difference, pixel) in differences.iter_mut().zip(first..first + GROUP) {
                *difference |= (a[pixel] ^ b[pixel]) | (a[pixel] ^ c[pixel]) | (a[pixel] ^ d[pixel]);
            }
        }
        if differences.iter().fold(0, |all, difference| all | difference) != 0 {
            for (difference, pixel) in differences.into_iter().zip(first..) {
                mixed[count] = pixel as u16;
                count += usize::from(difference != 0);
            }
        }
    }
    for pixels in mixed[..count].chunks(LANES) {
        average_pixels(format, words, pixels);
    }
}

#[inline(always)]
fn average_pixels(format: &Format, words: &mut [[Plane; MAX_SAMPLES]], pixels: &[u16]) {
    let mut texels = [[0; LANES]; 4];
    let mut sums = [[0.0f32; LANES]; 4];
    let mut values = [0; LANES];
    for sample in 0..MAX_SAMPLES {
        for (texels, samples) in texels.iter_mut().zip(words.iter()) {
            texels
                .iter_mut()
                .zip(pixels)
                .for_each(|(texel, &pixel)| *texel = samples[sample][usize::from(pixel)]);
        }
        for (component, sums) in sums.iter_mut().enumerate() {
            format.decode(&texels, component, &mut values);
            for (sum, &value) in sums.iter_mut().zip(&values) {
                *sum += f32::from_bits(value) / MAX_SAMPLES as f32;
            }
        }
    }
    let [red, green, blue, alpha] = bytemuck::cast_ref::<_, [[u32; LANES]; 4]>(&sums);
    format.encode([red, green, blue, alpha], &mut texels, LANES);
    for (texels, samples) in texels.iter().zip(words) {
        texels.iter().zip(pixels).for_each(|(&texel, &pixel)| samples[0][usize::from(pixel)] = texel);
    }
}
