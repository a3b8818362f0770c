//! The Y'CbCr formats, whose luma and chroma may lie in different planes and have different resolutions.

use softtensor_image::{Encoding, Field, Format as Texel, Numeric};
use softtensor_sys::registry;
use vk::FormatFeatureFlags2 as Feature;

use crate::core::prelude::*;

/// How a format stores one plane.
#[derive(Clone, Copy)]
pub struct PlaneFormat {
    /// Of one block.
    pub texel: Texel,
    /// The width and the height of a block in the plane's texels.
    pub block: [u32; 2],
    /// How many of the image's texels one of the plane's covers, along x and y.
    pub divisors: [u32; 2],
}

impl PlaneFormat {
    /// The only plane of an ordinary format.
    pub fn whole(texel: Texel) -> Self {
        Self { texel, block: [texel.block_side(); 2], divisors: [1; 2] }
    }
}

/// What a sampler reads of a plane: luma and any alpha, or Cb, or Cr, or both. They count as red and green.
#[derive(Clone, Copy)]
pub struct Channel {
    pub plane: usize,
    pub texel: Texel,
}

pub struct Ycbcr {
    pub planes: Vec<PlaneFormat>,
    pub luma: Channel,
    /// Cb comes first.
    pub chroma: Vec<Channel>,
    /// How many luma samples there are for one of chroma, along x and y.
    pub subsampling: [u32; 2],
}

impl Ycbcr {
    pub(super) fn new(entry: &registry::Format) -> Option<Self> {
        let subsampling = entry.subsampling?;
        let bits = entry.components[0].1;
        if entry.planes == 1 {
            return Some(Self::interleaved(entry, bits, subsampling));
        }
        let single = texel_of(bits, 1, &[0]);
        let pair = texel_of(bits, 2, &[0, 1]);
        let chroma_texels = if entry.planes == 2 { vec![pair] } else { vec![single; 2] };
        let mut planes = vec![PlaneFormat::whole(single)];
        let mut chroma = Vec::new();
        for texel in chroma_texels {
            chroma.push(Channel { plane: planes.len(), texel });
            planes.push(PlaneFormat { divisors: subsampling, ..PlaneFormat::whole(texel) });
        }
        Some(Self { planes, luma: Channel { plane: 0, texel: single }, chroma, subsampling })
    }

    /// One plane, in which a block has Cb and Cr with either two luma samples, or one and its alpha.
    fn interleaved(entry: &registry::Format, bits: u8, subsampling: [u32; 2]) -> Self {
        let positions = |letters: &[u8]| -> Vec<u8> {
            let position = |&letter| entry.components.iter().position(|component| component.0 == letter);
            letters.iter().filter_map(position).map(|position| position as u8).collect()
        };
        let block = texel_of(bits, 4, &positions(b"BR"));
        Self {
            planes: vec![PlaneFormat { block: subsampling, ..PlaneFormat::whole(block) }],
            luma: Channel { plane: 0, texel: texel_of(bits, 4 / subsampling[0] as u8, &positions(b"GA")) },
            chroma: vec![Channel { plane: 0, texel: block }],
            subsampling,
        }
    }

    /// What it has beyond being sampled, filtered and copied.
    pub(super) fn features(&self) -> Feature {
        let conversion = Feature::MIDPOINT_CHROMA_SAMPLES
            | Feature::COSITED_CHROMA_SAMPLES
            | Feature::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER
            | Feature::SAMPLED_IMAGE_YCBCR_CONVERSION_SEPARATE_RECONSTRUCTION_FILTER;
        if self.planes.len() > 1 { conversion | Feature::DISJOINT } else { conversion }
    }
}

/// A texel of `count` bytes or 16-bit words, each with a sample of `bits` at its top. Its components are those at `positions`.
pub(super) fn texel_of(bits: u8, count: u8, positions: &[u8]) -> Texel {
    let word_bits = bits.next_multiple_of(8);
    let mut fields = [Field::default(); 4];
    for (field, position) in fields.iter_mut().zip(positions) {
        *field = Field { offset: (position + 1) * word_bits - bits, bits };
    }
    Texel {
        size: usize::from(count * word_bits / 8),
        numeric: Numeric::Unorm,
        encoding: Encoding::Fields(fields),
    }
}
