//! The tiles, chunks and batches that a pass is divided into must not show.

mod attachments;
mod order;

use softtensor_conformance::*;

use super::FULL_SCREEN;

/// No multiple of a tile or of a block.
const SIZE: [u32; 2] = [150, 91];

/// Fills the scissor with a pipeline of [`FULL_SCREEN`].
fn cover(gpu: &Gpu, cmd: vk::CommandBuffer, pipeline: &Kernel, scissor: vk::Rect2D, depth: f32) {
    unsafe { gpu.cmd_set_scissor(cmd, 0, &[scissor]) };
    super::fill(gpu, cmd, pipeline, 0.0, depth);
}

fn pipeline(gpu: &Gpu, shaders: [&str; 2], options: DrawOptions, targets: &Targets) -> Kernel {
    gpu.graphics(shaders, Model::Set, vec![], targets, options)
}

/// Row after row.
fn pixels() -> impl Iterator<Item = [u32; 2]> {
    (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| [x, y]))
}

fn holds(rect: vk::Rect2D, [x, y]: [u32; 2]) -> bool {
    x.wrapping_sub(rect.offset.x as u32) < rect.extent.width
        && y.wrapping_sub(rect.offset.y as u32) < rect.extent.height
}
