//! Loads, clears, stores and resolves.

use softtensor_conformance::*;

use super::*;

fn clear(
    gpu: &Gpu,
    cmd: vk::CommandBuffer,
    aspect_mask: vk::ImageAspectFlags,
    clear_value: vk::ClearValue,
    at: vk::ClearRect,
) {
    unsafe { gpu.cmd_clear_attachments(cmd, &[info!(ClearAttachment { aspect_mask, clear_value })], &[at]) }
}

fn in_first_layer(rect: vk::Rect2D) -> vk::ClearRect {
    vk::ClearRect { rect, base_array_layer: 0, layer_count: 1 }
}

fn uint_color(value: u32) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { uint32: [value; 4] } }
}

#[test]
fn texels_of_every_size_change_only_where_a_pass_clears_or_draws() {
    let gpu = &Gpu::open();
    let (area, cleared, drawn) = (rect([5, 3], [140, 80]), rect([9, 60], [70, 11]), rect([60, 20], [75, 45]));
    let fragment =
        "layout(location = 0) out uvec4 color; void main() { color = uvec4(gl_FragCoord.xy, 3, 4); }";
    for (format, components, width) in [
        (Format::R8_UINT, 1, 1),
        (Format::R8G8_UINT, 2, 1),
        (Format::R16G16_UINT, 2, 2),
        (Format::R16G16B16A16_UINT, 4, 2),
        (Format::R32G32B32A32_UINT, 4, 4),
    ] {
        let image = gpu.image(attachment_2d(format, SIZE, 1));
        let targets = Targets::color(image);
        let pipeline = pipeline(gpu, [FULL_SCREEN, fragment], DrawOptions::default(), &targets);
        for start in [Start::Kept, Start::Cleared([f32::from_bits(7); 4])] {
            let mut expected = random_bytes(1, image.bytes(0) as usize);
            gpu.write_image(&image, 0, &expected);
            gpu.run(|cmd| {
                gpu.pass(cmd, &Targets { part: Some(area), ..targets.clone() }, start, || {
                    cover(gpu, cmd, &pipeline, drawn, 0.0);
                    clear(gpu, cmd, vk::ImageAspectFlags::COLOR, uint_color(9), in_first_layer(cleared));
                });
            });
            for (pixel, texel) in pixels().zip(expected.chunks_mut(components * width)) {
                let color = match start {
                    _ if holds(cleared, pixel) => [9; 4],
                    _ if holds(drawn, pixel) => [pixel[0], pixel[1], 3, 4],
                    Start::Cleared(_) if holds(area, pixel) => [7; 4],
                    _ => continue,
                };
                texel
                    .chunks_mut(width)
                    .zip(color)
                    .for_each(|(bytes, value)| bytes.copy_from_slice(&value.to_le_bytes()[..width]));
            }
            assert!(gpu.read_image::<u8>(&image, 0) == expected, "{format:?}");
        }
    }
}

#[test]
fn depth_and_stencil_that_share_texels_leave_each_other_alone() {
    let gpu = &Gpu::open();
    let (near, marked) = (rect([10, 10], [100, 50]), rect([70, 30], [70, 55]));
    for format in [Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT] {
        let color = gpu.image(attachment_2d(Format::R8_UINT, SIZE, 1));
        let depth_stencil = Some(gpu.image(attachment_2d(format, SIZE, 1)));
        let targets = Targets { depth_stencil, ..Targets::color(color) };
        let shaders =
            |value| format!("layout(location = 0) out uint color; void main() {{ color = {value}; }}");
        let tests_depth = DrawOptions::default().with_depth(vk::CompareOp::LESS);
        let is_marked =
            info!(StencilOpState { compare_op: vk::CompareOp::EQUAL, compare_mask: 255, reference: 200 });
        let depth_stencil =
            tests_depth.depth_stencil.stencil_test_enable(true).front(is_marked).back(is_marked);
        let first = pipeline(gpu, [FULL_SCREEN, &shaders(1)], tests_depth, &targets);
        let second =
            pipeline(gpu, [FULL_SCREEN, &shaders(2)], DrawOptions { depth_stencil, ..tests_depth }, &targets);
        let mark = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 0.0, stencil: 200 } };
        gpu.run(|cmd| {
            gpu.pass(cmd, &targets, Start::Cleared([0.0; 4]), || cover(gpu, cmd, &first, near, 0.25));
            gpu.pass(cmd, &targets, Start::Kept, || {
                clear(gpu, cmd, vk::ImageAspectFlags::STENCIL, mark, in_first_layer(marked))
            });
            gpu.pass(cmd, &targets, Start::Kept, || cover(gpu, cmd, &first, near, 0.2));
            gpu.pass(cmd, &targets, Start::Kept, || cover(gpu, cmd, &second, targets.area(), 0.5));
        });
        let expected = |pixel| if holds(near, pixel) { 1 } else { 2 * u8::from(holds(marked, pixel)) };
        assert!(gpu.read_image::<u8>(&color, 0) == Vec::from_iter(pixels().map(expected)), "{format:?}");
    }
}

#[test]
fn a_resolve_averages_light_inside_the_render_area() {
    let gpu = &Gpu::open();
    let area = rect([3, 2], [130, 70]);
    // Column x has x % 5 white samples.
    let fragment = "layout(location = 0) out vec4 color;
        void main() { color = vec4(1); gl_SampleMask[0] = (1 << int(gl_FragCoord.x) % 5) - 1; }";
    let halves = [0.0, 0.25, 0.5, 0.75, 1.0].map(|value| half::f16::from_f32(value).to_bits());
    for (format, by_count) in [
        (Format::R8G8B8A8_UNORM, [0, 64, 128, 191, 255]),
        (Format::R8G8B8A8_SRGB, [0, 137, 188, 225, 255]),
        (Format::R16G16_SFLOAT, halves),
    ] {
        let resolved = gpu.image(attachment_2d(format, SIZE, 1));
        let samples = gpu.image(attachment_2d(format, SIZE, 4));
        let targets = Targets { resolve: Some(resolved), ..Targets::color(samples) };
        let pipeline = pipeline(gpu, [FULL_SCREEN, fragment], DrawOptions::default(), &targets);
        gpu.write_image(&resolved, 0, &Vec::from_iter(pixels().map(|_| 77u32)));
        gpu.run(|cmd| {
            gpu.pass(cmd, &Targets { part: Some(area), ..targets.clone() }, Start::Cleared([0.0; 4]), || {
                cover(gpu, cmd, &pipeline, area, 0.0)
            });
        });
        let red_mask = if format == Format::R16G16_SFLOAT { 0xffff } else { 0xff };
        for (pixel, texel) in pixels().zip(gpu.read_image::<u32>(&resolved, 0)) {
            let expected = if holds(area, pixel) { by_count[pixel[0] as usize % 5] } else { 77 };
            assert_eq!(texel & red_mask, u32::from(expected), "{format:?} {pixel:?}");
        }
    }
}

#[test]
fn views_draw_into_their_layers_and_clears_reach_any_layer() {
    let gpu = &Gpu::open();
    let image = gpu.image(attachment_2d(Format::R8_UINT, SIZE, 1).array_layers(4));
    let layers = Targets::color(image);
    let views = Targets { view_mask: 0b1010, ..layers.clone() };
    let fragment = "#extension GL_EXT_multiview : require
        layout(location = 0) out uint color; void main() { color = 10 + gl_ViewIndex; }";
    let pipeline = pipeline(gpu, [FULL_SCREEN, fragment], DrawOptions::default(), &views);
    let (cleared, drawn) = (rect([0, 0], [100, 70]), rect([50, 40], [100, 51]));
    gpu.run(|cmd| {
        gpu.pass(cmd, &layers, Start::Cleared([f32::from_bits(1); 4]), || {
            let at = vk::ClearRect { rect: cleared, base_array_layer: 1, layer_count: 2 };
            clear(gpu, cmd, vk::ImageAspectFlags::COLOR, uint_color(2), at);
        });
        gpu.pass(cmd, &views, Start::Kept, || cover(gpu, cmd, &pipeline, drawn, 0.0));
    });
    let expected = |layer, pixel| match layer {
        1 | 3 if holds(drawn, pixel) => 10 + layer,
        1 | 2 if holds(cleared, pixel) => 2,
        _ => 1,
    };
    let expected: Vec<u8> =
        (0..4).flat_map(|layer| pixels().map(move |pixel| expected(layer, pixel))).collect();
    assert!(gpu.read_image::<u8>(&image, 0) == expected);
}
