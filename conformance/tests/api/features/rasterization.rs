//! Optional state of graphics pipelines, and optional parts of their shaders.

use softtensor_conformance::*;
use vk::{DynamicState as Dynamic, PrimitiveTopology as Topology};

use super::*;
use crate::drawing::{
    FULL_SCREEN, PIXELS, PUSHED_COLOR, color_image, fill, flat_pipeline, float_target, floats, picture,
};

const ONE: &str = "layout(location = 0) out float result; void main() { result = 1; }";

/// Draws three vertices into an image of floats.
#[track_caller]
fn drawn(gpu: &Gpu, sources: [&str; 2], options: DrawOptions) -> Vec<f32> {
    let targets = float_target(gpu);
    let pipeline = gpu.graphics(sources, Model::Set, bindings![], &targets, options);
    gpu.run(|cmd| targets.render(gpu, cmd, || fill(gpu, cmd, &pipeline, 0.0, 0.0)));
    floats(gpu, &targets.colors[0])
}

/// A vertex shader of three places, in pixels.
fn through(places: &str) -> String {
    format!(
        "void main() {{ gl_Position = vec4(vec2[]({places})[gl_VertexIndex] / 4 - 1, 0, 1); gl_PointSize = 1; }}"
    )
}

#[test]
fn polygons_are_drawn_as_their_edges_or_their_corners() {
    let gpu = Gpu::open();
    let vertex = through("vec2(0.5), vec2(6.5, 0.5), vec2(0.5, 6.5)");
    let as_mode = |mode| {
        let mut options = DrawOptions::default();
        options.rasterization.polygon_mode = mode;
        drawn(&gpu, [&vertex, ONE], options)
    };
    assert_eq!(
        as_mode(vk::PolygonMode::POINT),
        picture(|x, y| f32::from([(0, 0), (6, 0), (0, 6)].contains(&(x, y))))
    );
    let edges = as_mode(vk::PolygonMode::LINE);
    assert_eq!(
        [(3, 0), (0, 3), (3, 3), (2, 2), (5, 5)].map(|(x, y)| edges[8 * y + x]),
        [1.0, 1.0, 1.0, 0.0, 0.0]
    );
}

#[test]
fn a_wide_diagonal_line_is_a_rectangle_or_a_column_at_each_step() {
    use vk::LineRasterizationModeKHR as Mode;
    let gpu = with_extensions(&["VK_KHR_line_rasterization"]);
    let vertex = through("vec2(0), vec2(8), vec2(0)");
    // A rectangle of width 3 has the centres within 1.5 times the root of 2 of the diagonal along an axis.
    for (mode, reach) in [(Mode::RECTANGULAR, 2), (Mode::BRESENHAM, 1)] {
        let lines = info!(PipelineRasterizationLineStateCreateInfoKHR { line_rasterization_mode: mode });
        let rasterization =
            info!(PipelineRasterizationStateCreateInfo { p_next: next(&lines), line_width: 3.0 });
        let got = drawn(
            &gpu,
            [&vertex, ONE],
            DrawOptions { topology: Topology::LINE_LIST, rasterization, ..Default::default() },
        );
        assert_eq!(
            got[3 * 8..5 * 8],
            picture(|x, y| f32::from(x.abs_diff(y) <= reach))[3 * 8..5 * 8],
            "{mode:?}"
        );
    }
}

#[test]
fn the_most_distances_clip_and_cull() {
    let gpu = Gpu::open();
    let most = gpu.instance.limits().max_combined_clip_and_cull_distances;
    let with_last = |name: &str, last: &str| {
        let vertex = FULL_SCREEN
            .replace("void main() {", &format!("out float {name}[{most}]; void main() {{"))
            .replace(
                "depth, 1);",
                &format!(
                    "depth, 1); for (uint k = 0; k < {most}; k++) {name}[k] = k + 1 == {most} ? {last} : 1;"
                ),
            );
        drawn(&gpu, [&vertex, ONE], Default::default())
    };
    assert_eq!(with_last("gl_ClipDistance", "gl_Position.x"), picture(|x, _| f32::from(x >= 4)));
    assert_eq!(with_last("gl_CullDistance", "gl_Position.x"), [1.0; PIXELS]);
    assert_eq!(with_last("gl_CullDistance", "-1"), [0.0; PIXELS]);
}

#[test]
fn depth_is_clamped_bounded_and_biased() {
    let gpu = with_extensions(&["VK_EXT_extended_dynamic_state2"]);
    let depths = color_image(&gpu, Format::D32_SFLOAT);
    let targets = Targets { depth_stencil: Some(depths), ..float_target(&gpu) };
    let dynamic = [Dynamic::DEPTH_BOUNDS, Dynamic::DEPTH_BIAS_ENABLE, Dynamic::RASTERIZER_DISCARD_ENABLE];
    let mut options =
        DrawOptions { dynamic: &dynamic, ..Default::default() }.with_depth(vk::CompareOp::ALWAYS);
    options.depth_stencil.depth_bounds_test_enable = vk::TRUE;
    options.rasterization = options
        .rasterization
        .depth_clamp_enable(true)
        .depth_bias_constant_factor(1e9)
        .depth_bias_clamp(0.125);
    let pipeline = flat_pipeline(&gpu, &targets, options);
    // Each column's depth, whether it is biased, the far bound on the stored depth of 1, and whether it is discarded.
    let columns = [
        (-3.0, false, 1.0, false),
        (0.5, true, 1.0, false),
        (0.5, false, 0.9, false),
        (0.5, false, 1.0, true),
    ];
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || unsafe {
            for (x, (depth, is_biased, far, is_discarded)) in (0..).zip(columns) {
                gpu.cmd_set_scissor(cmd, 0, &[rect([x, 0], [1, 8])]);
                gpu.cmd_set_depth_bias_enable(cmd, is_biased);
                gpu.cmd_set_depth_bounds(cmd, 0.0, far);
                gpu.cmd_set_rasterizer_discard_enable(cmd, is_discarded);
                fill(&gpu, cmd, &pipeline, 1.0, depth);
            }
        })
    });
    assert_eq!(floats(&gpu, &depths)[..4], [0.0, 0.625, 1.0, 1.0]);
}

#[test]
fn a_second_color_weighs_the_first_and_alpha_may_become_one() {
    let gpu = Gpu::open();
    let two_colors =
        "layout(location = 0, index = 0) out vec4 first; layout(location = 0, index = 1) out vec4 second;
        void main() { first = vec4(6, 0, 0, 0.25); second = vec4(0.5); }";
    let cases = [
        (vk::BlendFactor::SRC1_COLOR, false, 3.0),
        (vk::BlendFactor::SRC_ALPHA, false, 1.5),
        (vk::BlendFactor::SRC_ALPHA, true, 6.0),
    ];
    for (factor, alpha_to_one, expected) in cases {
        let blend = OPAQUE.blend_enable(true).src_color_blend_factor(factor);
        let got =
            drawn(&gpu, [FULL_SCREEN, two_colors], DrawOptions { blend, alpha_to_one, ..Default::default() });
        assert_eq!(got, [expected; PIXELS]);
    }
}

#[test]
fn each_attachment_has_its_own_blend() {
    let gpu = Gpu::open();
    let colors = Vec::from_iter((0..2).map(|_| color_image(&gpu, Format::R32_SFLOAT)));
    let targets = Targets { colors, clear_color: [5.0; 4], ..Default::default() };
    let adds = OPAQUE.blend_enable(true).dst_color_blend_factor(vk::BlendFactor::ONE);
    let options = DrawOptions { first_blend: Some(adds), ..Default::default() };
    let fragment =
        "layout(location = 0) out vec4 result[2]; void main() { result = vec4[](vec4(1), vec4(1)); }";
    let pipeline = gpu.graphics([FULL_SCREEN, fragment], Model::Set, bindings![], &targets, options);
    gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 0.0, 0.0)));
    assert_eq!(Vec::from_iter(targets.colors.iter().map(|image| floats(&gpu, image)[9])), [6.0, 1.0]);
}

#[test]
fn each_logic_operation_follows_its_truth_table() {
    let gpu = with_extensions(&["VK_EXT_extended_dynamic_state2"]);
    let commands = ash::ext::extended_dynamic_state2::Device::new(&gpu.instance, &gpu);
    let targets = Targets::color(color_image(&gpu, Format::R8_UNORM));
    gpu.write_image(&targets.colors[0], 0, &[0b0101u8; PIXELS]);
    let options = DrawOptions {
        logic_op: Some(vk::LogicOp::CLEAR),
        dynamic: &[Dynamic::LOGIC_OP_EXT],
        ..Default::default()
    };
    let pipeline = gpu.graphics([FULL_SCREEN, PUSHED_COLOR], Model::Set, bindings![], &targets, options);
    gpu.run(|cmd| {
        gpu.pass(cmd, &targets, Start::Kept, || unsafe {
            for operation in 0..16 {
                gpu.cmd_set_scissor(cmd, 0, &[rect([operation % 8, operation / 8], [1, 1])]);
                commands.cmd_set_logic_op(cmd, vk::LogicOp::from_raw(operation as i32));
                fill(&gpu, cmd, &pipeline, 3.0 / 255.0, 0.0);
            }
        })
    });
    // For a source of 0011 and a destination of 0101, Vulkan's operations are numbered by their results.
    let expected = (0..16u8).map(|number| if number < 8 { number } else { 0xf0 | number });
    assert_eq!(gpu.read_image::<u8>(&targets.colors[0], 0)[..16], Vec::from_iter(expected));
}

#[test]
fn a_demoted_invocation_helps_with_derivatives_and_a_terminated_one_draws_nothing() {
    let gpu = Gpu::open();
    let fragment = requiring("EXT_demote_to_helper_invocation EXT_terminate_invocation")
        + "layout(location = 0) out float result;
        void main() {
            if (int(gl_FragCoord.x) % 2 == 1) demote;
            result = dFdx(helperInvocationEXT() ? 7.0 : 2.0);
            if (gl_FragCoord.y > 3) terminateInvocation;
        }";
    let expected = picture(|x, y| if x % 2 == 0 && y < 3 { 5.0 } else { 0.0 });
    assert_eq!(drawn(&gpu, [FULL_SCREEN, &fragment], Default::default()), expected);
}

#[test]
fn halves_pass_between_the_stages_and_are_interpolated_at_an_offset() {
    let gpu = Gpu::open();
    let limits = gpu.instance.limits();
    let vertex = FULL_SCREEN
        .replace(
            "void main() {",
            "layout(location = 0) out f16vec2 narrow; layout(location = 1) out float wide; void main() {",
        )
        .replace("depth, 1);", "depth, 1); wide = 4 * gl_Position.x + 4; narrow = f16vec2(0, wide);");
    for offset in [limits.min_interpolation_offset, limits.max_interpolation_offset] {
        let fragment = format!(
            "layout(location = 0) in f16vec2 narrow;
            layout(location = 1) in float wide;
            layout(location = 0) out float result;
            void main() {{ result = 10 * float(narrow.y) + interpolateAtOffset(wide, vec2({offset:?}, 0)); }}"
        );
        assert_eq!(
            drawn(&gpu, [&vertex, &fragment], Default::default()),
            picture(|x, _| 11.0 * (x as f32 + 0.5) + offset)
        );
    }
}

#[test]
fn an_index_has_32_bits_and_a_divisor_of_zero_never_advances() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let vertex = "layout(location = 0) in uint given;
        layout(binding = 0) buffer Seen { uvec2 seen[]; };
        void main() { seen[gl_InstanceIndex] = uvec2(gl_VertexIndex, given); gl_Position = vec4(0, 0, 2, 1); gl_PointSize = 1; }";
    let options = DrawOptions {
        topology: Topology::POINT_LIST,
        divisors: &[vk::VertexInputBindingDivisorDescriptionKHR { binding: 0, divisor: 0 }],
        ..Default::default()
    };
    let options = options
        .with_vertices(&[VertexBuffer { formats: &[Format::R32_UINT], rate: vk::VertexInputRate::INSTANCE }]);
    let largest = gpu.instance.limits().max_draw_indexed_index_value;
    let [seen, indices, given] =
        [gpu.buffer(32), gpu.buffer_from(&[largest]), gpu.buffer_from(&[5u32, 6, 7, 8])];
    let pipeline = gpu.graphics([vertex, ONE], Model::Set, bindings![&seen], &targets, options);
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || unsafe {
            pipeline.bind(&gpu, cmd);
            gpu.cmd_bind_vertex_buffers(cmd, 0, &[given.handle], &[0]);
            gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT32);
            gpu.cmd_draw_indexed(cmd, 1, 3, 0, 0, 1);
        })
    });
    assert_eq!(seen.read::<[u32; 2]>(), [[0, 0], [largest, 6], [largest, 6], [largest, 6]]);
}
