//! One frame with any number of triangles, draws and pixels, to see how time and memory grow with each.

use softtensor_conformance::*;

use crate::{measure_commands, report};

/// A grid of squares over the whole viewport. It needs no buffer, so the memory is the driver's and the targets'.
const SHADERS: [&str; 2] = [
    "layout(push_constant) uniform Grid { uint side; };
    layout(location = 0) out vec2 place;
    void main() {
        uint square = gl_VertexIndex / 6, corner = uint[](0, 1, 2, 2, 1, 3)[gl_VertexIndex % 6];
        place = vec2(square % side + corner % 2, square / side + corner / 2) / side;
        gl_Position = vec4(2 * place - 1, 0.5, 1);
    }",
    "layout(location = 0) in vec2 place;
    layout(location = 0) out vec4 color;
    void main() { color = vec4(sin(40 * place), 0, 1); }",
];

pub fn run([triangles, draws, pixels]: [u32; 3]) {
    let gpu = Gpu::open();
    let [color, depth] = [Format::R8G8B8A8_UNORM, Format::D32_SFLOAT]
        .map(|format| gpu.image(attachment_2d(format, [pixels.isqrt(); 2], 1)));
    let targets = Targets { depth_stencil: Some(depth), ..Targets::color(color) };
    let options = DrawOptions::default().with_depth(vk::CompareOp::LESS);
    let pipeline = gpu.graphics(SHADERS, Model::Set, bindings![], &targets, options);
    let side = (triangles / 2).isqrt();
    let vertices_per_draw = 6 * (side * side / draws);
    measure_commands(&gpu, "frame", 1, |cmd| {
        targets.render(&gpu, cmd, || {
            pipeline.bind(&gpu, cmd);
            for draw in 0..draws {
                pipeline.bound.push_constants(&gpu, cmd, &[side]);
                unsafe { gpu.cmd_draw(cmd, vertices_per_draw, 1, draw * vertices_per_draw, 0) };
            }
        })
    });
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1).unwrap();
    report("peak KiB", peak.parse().unwrap());
}
