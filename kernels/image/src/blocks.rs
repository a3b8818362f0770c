//! The BC formats, decoded one block at a time as they are read.

use crate::srgb;
use crate::{Codec, Numeric};

impl Codec {
    pub fn components(self) -> usize {
        match self {
            Self::Bc4 => 1,
            Self::Bc5 => 2,
            Self::Bc1Opaque | Self::Bc6 | Self::Bc6Signed => 3,
            Self::Bc1 | Self::Bc2 | Self::Bc3 | Self::Bc7 => 4,
        }
    }

    /// The 16 texels of a block of BC7 as four bytes each, or of BC6H as three halves.
    pub fn decode_to_words(self, block: &[u8; 16]) -> [[u32; 2]; 16] {
        if self == Self::Bc7 {
            let mut texels = [0u32; 16];
            bcdec_rs::bc7(block, bytemuck::bytes_of_mut(&mut texels), 16);
            return texels.map(|texel| [texel, 0]);
        }
        let mut texels = [[0u16; 3]; 16];
        bcdec_rs::bc6h_half(block, texels.as_flattened_mut(), 12, self == Self::Bc6Signed);
        texels.map(|[r, g, b]| [u32::from(g) << 16 | u32::from(r), b.into()])
    }

    /// The 16 texels of a block, row by row. Only the format's own components are meaningful.
    pub fn decode(self, block: &[u8; 16], numeric: Numeric) -> [[f32; 4]; 16] {
        let signed = numeric == Numeric::Snorm || self == Self::Bc6Signed;
        let (mut bytes, mut floats, count) = ([0; 64], [0.0; 64], self.components());
        match self {
            Self::Bc1Opaque | Self::Bc1 => bcdec_rs::bc1(block, &mut bytes, 16),
            Self::Bc2 => bcdec_rs::bc2(block, &mut bytes, 16),
            Self::Bc3 => bcdec_rs::bc3(block, &mut bytes, 16),
            Self::Bc7 => bcdec_rs::bc7(block, &mut bytes, 16),
            Self::Bc4 => bcdec_rs::bc4_float(block, &mut floats, 4 * count, signed),
            Self::Bc5 => bcdec_rs::bc5_float(block, &mut floats, 4 * count, signed),
            Self::Bc6 | Self::Bc6Signed => bcdec_rs::bc6h_float(block, &mut floats, 4 * count, signed),
        }
        let value = |texel: usize, component: usize| match (self, bytes[texel * 4 + component]) {
            (Self::Bc4 | Self::Bc5 | Self::Bc6 | Self::Bc6Signed, _) => floats[texel * count + component],
            (_, byte) if numeric == Numeric::Srgb && component < 3 => srgb::TO_LINEAR[usize::from(byte)],
            (_, byte) => f32::from(byte) / 255.0,
        };
        std::array::from_fn(|texel| std::array::from_fn(|component| value(texel, component)))
    }
}
