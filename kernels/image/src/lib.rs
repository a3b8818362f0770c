//! Images: texel formats, layouts in memory, blits and clears. Shaders read and sample them with code of their own.
//!
//! Every image is addressed by three coordinates. The third is the slice of a 3D image, and otherwise the
//! array layer times the number of samples plus the sample.
//!
//! Components travel as 32 bits: integers for integer formats, and `f32` for all others.

mod blit;
mod blocks;
mod components;
mod decode;
mod format;
mod lanes;
mod layout;
mod pick;
mod raw;
mod sampler;
mod scale;
pub mod srgb;
mod view;
mod ycbcr;

pub use blit::Corners;
pub use format::{Codec, Encoding, Field, Format, Numeric};
pub use layout::{ImageLayout, Level, MAX_LEVELS};
pub use sampler::{AddressMode, Comparison, Sampler};
pub use view::{Component, Dimension, View};
pub use ycbcr::{ColorModel, Conversion};
