//! The explicit tilings of `VK_ARM_tensor_controls`.
//!
//! Vulkan gives the size of their tiles but no order of bytes, so they are stored as optimal tiling is, and only their
//! memory requirements follow the tiles.

use softtensor_tensor::Layout;
use vk::TensorTilingARM as Tiling;

use crate::objects::prelude::*;

const BRICK_BYTES: usize = 64;
/// In elements, along the two axes outside the innermost.
const BLOCK_SIDE: usize = 16;
const BLOCK_GROUP_BYTES: usize = 64 << 10;

/// A brick's elements along the second innermost and the innermost axis. `None` for other tilings.
pub fn brick(tiling: Tiling, element_size: usize) -> Option<[usize; 2]> {
    let width = match tiling {
        Tiling::BRICK_16_WIDE => 16,
        Tiling::BRICK_8_WIDE => 8,
        Tiling::BRICK_4_WIDE => 4,
        _ => return None,
    };
    // Sixteen 64-bit elements are more than a brick already.
    Some([width, (BRICK_BYTES / width / element_size).max(1)])
}

pub fn has_blocks(tiling: Tiling) -> bool {
    tiling == Tiling::BLOCK_U_INTERLEAVED || tiling == Tiling::BLOCK_U_INTERLEAVED_64K
}

pub fn is_explicit(tiling: Tiling) -> bool {
    has_blocks(tiling) || brick(tiling, 1).is_some()
}

pub fn needs_dedicated_memory(tiling: Tiling) -> bool {
    tiling == Tiling::BLOCK_U_INTERLEAVED_64K
}

/// The bytes that a tensor requires, if its `layout` starts after `prefix` of them.
pub fn required_size(tiling: Tiling, prefix: usize, layout: &Layout) -> usize {
    let stored = prefix + layout.size();
    let element_size = layout.element_size();
    // From the innermost axis out.
    let tile = match brick(tiling, element_size) {
        Some([width, depth]) => [depth, width, 1],
        None if has_blocks(tiling) => [layout.dims()[layout.rank() - 1], BLOCK_SIDE, BLOCK_SIDE],
        None => return stored,
    };
    let tile_bytes = tile.iter().product::<usize>() * element_size;
    let sides = tile.into_iter().chain(std::iter::repeat(1));
    let tiles: usize = layout.dims().iter().rev().zip(sides).map(|(dim, side)| dim.div_ceil(side)).product();
    let size = tiles.max(stored.div_ceil(tile_bytes)) * tile_bytes;
    if tiling == Tiling::BLOCK_U_INTERLEAVED_64K { size.next_multiple_of(BLOCK_GROUP_BYTES) } else { size }
}
