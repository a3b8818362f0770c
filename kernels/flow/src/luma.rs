//! From texels to luma, where white is 255.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelFormat {
    R8,
    Rgb8,
    Bgr8,
    Rgba8,
    Bgra8,
    /// Floats of 11, 11 and 10 bits, with red lowest.
    B10G11R11,
}

/// The weights of red, green and blue in BT.601, in 256ths.
const WEIGHTS: [i32; 3] = [77, 150, 29];

impl PixelFormat {
    /// The bytes of a texel.
    pub fn size(self) -> usize {
        match self {
            Self::R8 => 1,
            Self::Rgb8 | Self::Bgr8 => 3,
            Self::Rgba8 | Self::Bgra8 | Self::B10G11R11 => 4,
        }
    }

    #[inline(always)]
    pub(crate) fn convert_row(self, texels: &[u8], luma: &mut [f32]) {
        let [red, green, blue] = WEIGHTS;
        let weights = if matches!(self, Self::Bgr8 | Self::Bgra8) { [blue, green, red] } else { WEIGHTS };
        match self {
            Self::R8 => map(texels, luma, |[grey]| f32::from(grey)),
            Self::Rgb8 | Self::Bgr8 => map(texels, luma, |texel| weigh(texel, weights)),
            // Shifts of a word vectorise better than loads of its bytes.
            Self::Rgba8 | Self::Bgra8 => map(texels, luma, |texel| {
                let word = u32::from_le_bytes(texel);
                weigh([word as u8, (word >> 8) as u8, (word >> 16) as u8], weights)
            }),
            Self::B10G11R11 => map(texels, luma, |texel| of_packed_floats(u32::from_le_bytes(texel))),
        }
    }
}

#[inline(always)]
fn map<const N: usize>(texels: &[u8], luma: &mut [f32], convert: impl Fn([u8; N]) -> f32) {
    for (luma, &texel) in luma.iter_mut().zip(texels.as_chunks().0) {
        *luma = convert(texel);
    }
}

#[inline(always)]
fn weigh([a, b, c]: [u8; 3], weights: [i32; 3]) -> f32 {
    (i32::from(a) * weights[0] + i32::from(b) * weights[1] + i32::from(c) * weights[2]) as f32 / 256.0
}

/// Light above white is compressed towards twice white, so that highlights keep their texture and swamp nothing.
#[inline(always)]
fn of_packed_floats(word: u32) -> f32 {
    // The fields move to their places in an f32, and a product corrects the exponent's bias from 15 to 127.
    // Infinities and NaNs become large numbers.
    const REBIAS: f32 = f32::from_bits((127 + 112) << 23);
    let red = f32::from_bits((word & 0x7ff) << 17) * REBIAS;
    let green = f32::from_bits((word >> 11 & 0x7ff) << 17) * REBIAS;
    let blue = f32::from_bits(word >> 22 << 18) * REBIAS;
    let light = (red * WEIGHTS[0] as f32 + green * WEIGHTS[1] as f32 + blue * WEIGHTS[2] as f32) / 256.0;
    255.0 * if light > 1.0 { 2.0 - 1.0 / light } else { light }
}
