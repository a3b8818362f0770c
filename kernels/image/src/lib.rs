//! Images: texel formats, layouts in memory, and the fetches, writes, sampling and blits over them.
//!
//! Every image is addressed by three coordinates. The third is the slice of a 3D image, and otherwise the
//! array layer times the number of samples plus the sample.

mod format;
mod layout;
mod sampler;
mod view;

pub use format::{Codec, Encoding, Field, Format, Numeric};
pub use layout::{ImageLayout, Level, MAX_LEVELS};
pub use sampler::{AddressMode, Comparison, Sampler};
pub use view::{Component, Dimension, View};
