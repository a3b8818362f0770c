//! The rasteriser: from vertices in clip space to the samples that primitives cover, a tile at a time.
//!
//! A [`Binner`] sets up chunks of primitives, and sorts them into the bins of the tiles that they touch. A [`Scanner`]
//! then turns what one chunk left in one bin into [`Block`]s and [`Quad`]s.
//!
//! Coverage is decided in integers, and floats meet only correctly rounded operations, so every instruction set
//! gives the same bits.

#![forbid(unsafe_code)]

mod binner;
mod bins;
mod blocks;
mod clip;
mod lines;
mod planes;
mod points;
mod polygons;
mod project;
mod records;
mod rectangles;
mod scanner;
mod setup;
mod shape;
mod state;
mod triangles;
mod window;

pub use binner::{Binner, Primitives};
pub use bins::{Bins, Grid, Run};
pub use project::{LANES, Varyings, Vertices};
pub use records::{
    BLOCK_SIDE, Block, MAX_SAMPLES, Plane, Primitive, Quad, TILE_SIDE, pixel_index, sample_positions,
};
pub use scanner::{Coverage, Scanner, Waves};
pub use setup::{DepthFormat, MAX_FRAMEBUFFER_SIDE, MAX_LINE_WIDTH, MAX_POINT_SIZE, SUBPIXEL_BITS, Setup};
pub use state::{DepthBias, LineMode, PolygonMode, RasterState, Rect, Viewport};
