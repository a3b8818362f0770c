//! Images: texel formats, layouts in memory, and the fetches, writes, sampling and blits over them.
//!
//! Every image is addressed by three coordinates. The third is the slice of a 3D image, and otherwise the
//! array layer times the number of samples plus the sample.
//!
//! The calls work on many lanes at once, given as one slice per coordinate or component. An empty slice stands
//! for zeros. Components travel as 32 bits: integers for integer formats, and `f32` for all others.

mod access;
mod blit;
mod blocks;
mod components;
mod cube;
mod filter;
mod format;
mod lanes;
mod layout;
mod pick;
mod raw;
mod sample;
mod sampler;
mod scale;
mod srgb;
mod view;

pub use blit::Corners;
pub use cube::FACES as CUBE_FACES;
pub use format::{Codec, Encoding, Field, Format, Numeric};
pub use layout::{ImageLayout, Level, MAX_LEVELS};
pub use sample::{Lod, Lookup};
pub use sampler::{AddressMode, Comparison, Sampler};
pub use srgb::TO_LINEAR as SRGB_TO_LINEAR;
pub use view::{Component, Dimension, View};
