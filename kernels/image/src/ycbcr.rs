use crate::Component;

/// How luma and chroma stand for a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorModel {
    /// Cr, Y' and Cb are red, green and blue already.
    Rgb,
    /// The shader gets Cr, Y' and Cb, with their range expanded.
    Ycbcr,
    Bt709,
    Bt601,
    Bt2020,
}

impl ColorModel {
    /// The shares of red and of blue in luma, if the model converts.
    pub fn luma_weights(self) -> Option<[f64; 2]> {
        match self {
            Self::Rgb | Self::Ycbcr => None,
            Self::Bt709 => Some([0.2126, 0.0722]),
            Self::Bt601 => Some([0.299, 0.114]),
            Self::Bt2020 => Some([0.2627, 0.0593]),
        }
    }
}

/// How the planes of a Y'CbCr image become one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub model: ColorModel,
    /// Whether 8-bit luma runs from 16 to 235, and chroma from 16 to 240.
    pub is_narrow: bool,
    /// For x and y, whether each chroma sample lies on the first of its two luma samples, and not between them.
    pub is_cosited: [bool; 2],
    pub is_chroma_linear: bool,
    /// Of Cr, Y', Cb and alpha, before their range is expanded.
    pub swizzle: [Component; 4],
}
