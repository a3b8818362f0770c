//! What the rasteriser hands to fragment shaders, whose generated code reads these records as they lie in memory.

use bytemuck::{Pod, Zeroable};

/// The pixels along each side of a tile, and of a block.
pub const TILE_SIDE: u32 = 64;
pub const BLOCK_SIDE: u32 = 8;
pub const MAX_SAMPLES: usize = 4;

/// Where a tile keeps its pixel (x, y): block after block, and within a block row after row.
pub const fn pixel_index(x: u32, y: u32) -> u32 {
    let block = y / BLOCK_SIDE * (TILE_SIDE / BLOCK_SIDE) + x / BLOCK_SIDE;
    (block * BLOCK_SIDE + y % BLOCK_SIDE) * BLOCK_SIDE + x % BLOCK_SIDE
}

/// Vulkan's standard locations of 1 or 4 samples within their pixel.
pub const fn sample_positions(samples: u32) -> &'static [[f32; 2]] {
    match samples {
        1 => &[[0.5, 0.5]],
        _ => &[[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]],
    }
}

/// A quantity that is linear in the framebuffer: `at_origin + per_x * dx + per_y * dy`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Plane {
    pub at_origin: f32,
    pub per_x: f32,
    pub per_y: f32,
}

/// How to interpolate across a point, a line or a triangle, or across a piece that clipping left of one.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Primitive {
    /// The place in the framebuffer from which the planes are measured.
    pub origin: [f32; 2],
    /// With any bias, and not yet clamped.
    pub depth: Plane,
    pub inverse_w: Plane,
    /// The weights of the steps from the first vertex to the second and from there to the third, each divided by w.
    /// A point's weights are its coordinates.
    pub weights: [Plane; 2],
    /// The vertices' numbers in their batch. A line repeats its second, and a point its first.
    pub vertices: [u32; 3],
    /// The one of them that gives flat inputs.
    pub provoking: u32,
    /// 1 or 0.
    pub is_front_facing: u32,
}

/// The samples that one primitive covers in a block of a tile.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// The [`pixel_index`] of its first pixel.
    pub first_pixel: u32,
    pub primitive: u32,
    /// For each sample, a bit for each pixel, row after row.
    pub coverage: [u64; MAX_SAMPLES],
}

/// The samples that one primitive covers in 2 by 2 pixels of a tile. Small primitives share a wave as quads.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Quad {
    /// The [`pixel_index`] of its upper left pixel, whose coordinates are even.
    pub first_pixel: u16,
    /// Bit `4 * sample + 2 * y + x`.
    pub coverage: u16,
    pub primitive: u32,
}
