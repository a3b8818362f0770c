//! Primitives arrive once each and in order, however threads and batches divide them.

use softtensor_conformance::*;

use super::*;

/// Each vertex is a point on a pixel and at a depth that its number decides.
const SCATTERED: &str = "layout(location = 0) flat out uint number;
    void main() {
        number = gl_VertexIndex + gl_InstanceIndex;
        uint hash = number * 2654435761u;
        vec2 pixel = vec2((hash >> 8) % 150, (hash >> 8) / 150 % 91) + 0.5;
        gl_Position = vec4(pixel / vec2(75, 45.5) - 1, (hash >> 4 & 15) / 16.0, 1);
        gl_PointSize = 1;
    }";

#[test]
fn more_points_than_a_batch_holds_keep_their_order_their_depths_and_their_count() {
    const POINTS: u32 = 600_000;
    let gpu = &Gpu::open();
    let color = gpu.image(attachment_2d(Format::R32_UINT, SIZE, 1));
    let depth_stencil = Some(gpu.image(attachment_2d(Format::D16_UNORM, SIZE, 1)));
    let targets = Targets { depth_stencil, is_transient: true, ..Targets::color(color) };
    let fragment = "layout(location = 0) flat in uint number; layout(location = 0) out uint color; void main() { color = number; }";
    let state = DrawOptions { topology: vk::PrimitiveTopology::POINT_LIST, ..DrawOptions::default() };
    let pipeline =
        pipeline(gpu, [SCATTERED, fragment], state.with_depth(vk::CompareOp::LESS_OR_EQUAL), &targets);
    let queries = info!(QueryPoolCreateInfo { query_type: vk::QueryType::OCCLUSION, query_count: 1 });
    let queries = gpu.own(unsafe { gpu.create_query_pool(&queries, None) }.unwrap());
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, queries, 0, 1);
        gpu.pass(cmd, &targets, Start::Cleared([0.0; 4]), || {
            pipeline.bind(gpu, cmd);
            gpu.cmd_begin_query(cmd, queries, 0, vk::QueryControlFlags::PRECISE);
            // One long draw, one of many instances, and many short ones.
            gpu.cmd_draw(cmd, POINTS / 3, 1, 0, 0);
            gpu.cmd_draw(cmd, 1, POINTS / 3, 0, POINTS / 3);
            (2 * POINTS / 3..POINTS).step_by(100).for_each(|first| gpu.cmd_draw(cmd, 100, 1, first, 0));
            gpu.cmd_end_query(cmd, queries, 0);
        });
    });

    let mut expected = vec![(0, 16); pixels().count()];
    let mut passed = 0;
    for number in 0..POINTS {
        let hash = number.wrapping_mul(2_654_435_761);
        let pixel = &mut expected[((hash >> 8) % (SIZE[0] * SIZE[1])) as usize];
        if hash >> 4 & 15 <= pixel.1 {
            *pixel = (number, hash >> 4 & 15);
            passed += 1;
        }
    }
    assert!(gpu.read_image::<u32>(&color, 0) == Vec::from_iter(expected.iter().map(|pixel| pixel.0)));
    let mut counted = [0u32];
    unsafe { gpu.get_query_pool_results(queries, 0, &mut counted, vk::QueryResultFlags::WAIT) }.unwrap();
    assert_eq!(counted, [passed]);
}

#[test]
fn blended_strips_have_the_same_bits_with_any_threads_and_instruction_set() {
    const VERTEX: VertexBuffer =
        VertexBuffer { formats: &[Format::R32G32B32A32_SFLOAT], rate: vk::VertexInputRate::VERTEX };
    each_isa(|| {
        let gpu = &Gpu::open();
        // A random walk whose steps have all sizes, and which leaves the view volume now and then.
        let mut rng = fastrand::Rng::with_seed(1);
        let mut position = [0.0, 0.0, 0.5, 1.0];
        let step = |_| {
            let reach = 3.0 * rng.f32().powi(12) + 0.04;
            position = [0, 1, 2, 3]
                .map(|axis| 0.9 * position[axis] + [0.0, 0.0, 0.05, 0.1][axis] + reach * (rng.f32() - 0.5));
            position
        };
        let vertices = gpu.buffer_from(&Vec::from_iter((0..5000).map(step)));
        let indices = gpu.buffer_from(&Vec::from_iter(
            (0..5000).map(|index| if rng.u8(..50) == 0 { u16::MAX } else { index }),
        ));
        let shaders = [
            "layout(location = 0) in vec4 position; layout(location = 0) out vec4 tint;
            void main() { gl_Position = position; gl_PointSize = 3; tint = fract(position * 9); }",
            "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 color;
            void main() { color = vec4(tint.rgb + fwidth(tint.a), 0.3); }",
        ];
        let mut pictures = Vec::new();
        for (topology, samples) in [
            (vk::PrimitiveTopology::TRIANGLE_STRIP, 1),
            (vk::PrimitiveTopology::TRIANGLE_FAN, 4),
            (vk::PrimitiveTopology::LINE_STRIP, 4),
        ] {
            let [color, output] = [samples, 1]
                .map(|samples| gpu.image(attachment_2d(Format::R16G16B16A16_SFLOAT, SIZE, samples)));
            let targets = Targets { resolve: (samples > 1).then_some(output), ..Targets::color(color) };
            let state = DrawOptions { topology, restarts: true, ..DrawOptions::default() }
                .with_transparency()
                .with_vertices(&[VERTEX]);
            let pipeline = pipeline(gpu, shaders, state, &targets);
            gpu.run(|cmd| {
                gpu.pass(cmd, &targets, Start::Cleared([0.0; 4]), || unsafe {
                    pipeline.bind(gpu, cmd);
                    gpu.cmd_bind_vertex_buffers(cmd, 0, &[vertices.handle], &[0]);
                    gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT16);
                    gpu.cmd_draw_indexed(cmd, 5000, 1, 0, 0, 0);
                });
            });
            let picture = gpu.read_image::<u64>(&targets.resolve.unwrap_or(color), 0);
            assert!(picture.iter().filter(|&&texel| texel != 0).count() > picture.len() / 2);
            pictures.extend(picture);
        }
        bytemuck::cast_slice(&pictures).to_vec()
    });
}
