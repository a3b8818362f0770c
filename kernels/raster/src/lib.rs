//! The rasteriser: from vertices in clip space to the samples that primitives cover, a tile at a time.

mod records;

pub use records::{
    BLOCK_SIDE, Block, MAX_SAMPLES, Plane, Primitive, Quad, TILE_SIDE, pixel_index, sample_positions,
};
