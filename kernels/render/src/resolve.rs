//! Combines the four samples of each pixel of a tile, into the planes of the first.

use softtensor_image::{Encoding, Format, Numeric};
use softtensor_raster::MAX_SAMPLES;
use softtensor_tensor::Isa;

use crate::ResolveMode;
use crate::surface::{Plane, Surface, TILE_PIXELS};

/// The pixels that are decoded at once: one block.
const LANES: usize = 64;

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
            ResolveMode::Average if !format.is_integer() && !words.is_empty() => {
                for first in (0..TILE_PIXELS).step_by(LANES) {
                    average(format, words, first);
                }
            }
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

/// Averages one block. A pixel whose samples are all the same keeps its bits, so most blocks need no arithmetic.
#[inline(always)]
fn average(format: &Format, words: &mut [[Plane; MAX_SAMPLES]], first: usize) {
    let mut differences = [0; LANES];
    for samples in words.iter() {
        let [a, b, c, d] = [0, 1, 2, 3].map(|sample| &samples[sample][first..first + LANES]);
        for (lane, difference) in differences.iter_mut().enumerate() {
            *difference |= (a[lane] ^ b[lane]) | (a[lane] ^ c[lane]) | (a[lane] ^ d[lane]);
        }
    }
    if differences.iter().fold(0, |all, difference| all | difference) == 0 {
        return;
    }

    let mut texels = [[0; LANES]; 4];
    let mut sums = [[0.0f32; LANES]; 4];
    let mut values = [0; LANES];
    for sample in 0..MAX_SAMPLES {
        for (texels, samples) in texels.iter_mut().zip(words.iter()) {
            texels.copy_from_slice(&samples[sample][first..first + LANES]);
        }
        for (component, sums) in sums.iter_mut().enumerate() {
            format.decode(&texels, component, &mut values);
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += f32::from_bits(value) / MAX_SAMPLES as f32;
            }
        }
    }
    let [red, green, blue, alpha] = bytemuck::cast_ref::<_, [[u32; LANES]; 4]>(&sums);
    format.encode([red, green, blue, alpha], &mut texels, LANES);
    for (texels, samples) in texels.iter().zip(words) {
        for (lane, pixel) in samples[0][first..first + LANES].iter_mut().enumerate() {
            *pixel = if differences[lane] == 0 { *pixel } else { texels[lane] };
        }
    }
}
