//! Draws. The rasteriser and the shader stages have their own tests; these are for what Vulkan's commands mean.

mod inputs;
pub mod passes;
mod rectangles;
mod state;
mod tiles;

use softtensor_conformance::*;

pub const SIDE: u32 = 8;
pub const PIXELS: usize = (SIDE * SIDE) as usize;

/// Three vertices cover the viewport, at the depth in the push constants.
pub const FULL_SCREEN: &str = "
    layout(push_constant) uniform Constants { vec4 color; float depth; };
    void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, depth, 1); }";

pub const PUSHED_COLOR: &str = "
    layout(push_constant) uniform Constants { vec4 color; };
    layout(location = 0) out vec4 result;
    void main() { result = color; }";

pub fn color_image(gpu: &Gpu, format: Format) -> Image {
    gpu.image(attachment_2d(format, [SIDE; 2], 1))
}

/// One image of floats.
pub fn float_target(gpu: &Gpu) -> Targets {
    Targets::color(color_image(gpu, Format::R32_SFLOAT))
}

pub fn flat_pipeline(gpu: &Gpu, targets: &Targets, options: DrawOptions) -> Kernel {
    gpu.graphics([FULL_SCREEN, PUSHED_COLOR], Model::Set, bindings![], targets, options)
}

/// Binds a pipeline of [`FULL_SCREEN`], and draws with it.
pub fn fill(gpu: &Gpu, cmd: vk::CommandBuffer, pipeline: &Kernel, value: f32, depth: f32) {
    pipeline.bind(gpu, cmd);
    pipeline.bound.push_constants(gpu, cmd, &[value, value, value, value, depth]);
    unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) }
}

/// An image, row by row.
pub fn picture<T>(pixel: impl Fn(u32, u32) -> T) -> Vec<T> {
    (0..SIDE * SIDE).map(|index| pixel(index % SIDE, index / SIDE)).collect()
}

pub fn floats(gpu: &Gpu, image: &Image) -> Vec<f32> {
    gpu.read_image(image, 0)
}
