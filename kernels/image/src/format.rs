/// How the bits of a component stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uint,
    Sint,
    /// 16 or 32 bits with a sign, or 10 or 11 without.
    Float,
    /// As `Unorm`, with the sRGB transfer function on all but alpha.
    Srgb,
}

/// Where a component lies in a little-endian texel. It never crosses a 32-bit boundary.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub offset: u8,
    /// 0 if the format lacks the component.
    pub bits: u8,
}

/// A compression scheme with blocks of 4 by 4 texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Bc1Opaque,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6,
    /// BC6H with signed values.
    Bc6Signed,
    Bc7,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Red, green, blue and alpha. Depth and stencil count as red.
    Fields([Field; 4]),
    /// Three 9-bit mantissas and a 5-bit exponent.
    SharedExponent,
    Blocks(Codec),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The bytes of a texel, or of a compressed block: at most 16.
    pub size: usize,
    pub numeric: Numeric,
    pub encoding: Encoding,
}

impl Format {
    /// The texels along each side of a block.
    pub fn block_side(&self) -> u32 {
        if matches!(self.encoding, Encoding::Blocks(_)) { 4 } else { 1 }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }
}
