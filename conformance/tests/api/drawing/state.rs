//! Static and dynamic state, and occlusion queries.

use softtensor_conformance::*;
use vk::DynamicState as Dynamic;

use super::*;

fn with_depth_stencil(gpu: &Gpu, format: Format) -> Targets {
    Targets { depth_stencil: Some(color_image(gpu, format)), ..float_target(gpu) }
}

pub fn adding() -> DrawOptions<'static> {
    DrawOptions {
        blend: OPAQUE.blend_enable(true).dst_color_blend_factor(vk::BlendFactor::ONE),
        ..Default::default()
    }
}

#[test]
fn each_draw_has_the_dynamic_state_of_its_moment() {
    let gpu = Gpu::open();
    for format in [Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT] {
        let targets = with_depth_stencil(&gpu, format);
        let dynamic =
            [Dynamic::DEPTH_COMPARE_OP, Dynamic::STENCIL_OP, Dynamic::STENCIL_REFERENCE, Dynamic::CULL_MODE];
        let face = info!(StencilOpState { compare_mask: 0xff, write_mask: 0xff });
        let depth_stencil = info!(PipelineDepthStencilStateCreateInfo { front: face, back: face })
            .depth_test_enable(true)
            .depth_write_enable(true)
            .stencil_test_enable(true);
        let pipeline =
            flat_pipeline(&gpu, &targets, DrawOptions { dynamic: &dynamic, depth_stencil, ..adding() });
        gpu.run(|cmd| {
            targets.render(&gpu, cmd, || unsafe {
                let both = vk::StencilFaceFlags::FRONT_AND_BACK;
                let keep = vk::StencilOp::KEEP;
                gpu.cmd_set_cull_mode(cmd, vk::CullModeFlags::NONE);
                gpu.cmd_set_depth_compare_op(cmd, vk::CompareOp::LESS);
                gpu.cmd_set_stencil_reference(cmd, both, 5);
                gpu.cmd_set_stencil_op(cmd, both, keep, vk::StencilOp::REPLACE, keep, vk::CompareOp::ALWAYS);
                gpu.cmd_set_scissor(cmd, 0, &[rect([0, 0], [4, 8])]);
                fill(&gpu, cmd, &pipeline, 1.0, 0.25);
                // The left is nearer.
                gpu.cmd_set_scissor(cmd, 0, &[rect([0, 0], [8, 4])]);
                gpu.cmd_set_stencil_reference(cmd, both, 6);
                fill(&gpu, cmd, &pipeline, 2.0, 0.5);
                // Only the left has 5.
                gpu.cmd_set_scissor(cmd, 0, &[rect([2, 0], [6, 8])]);
                gpu.cmd_set_depth_compare_op(cmd, vk::CompareOp::ALWAYS);
                gpu.cmd_set_stencil_reference(cmd, both, 5);
                gpu.cmd_set_stencil_op(cmd, both, keep, keep, keep, vk::CompareOp::EQUAL);
                fill(&gpu, cmd, &pipeline, 4.0, 0.75);
                // With y down the triangle is clockwise, and so a back face.
                gpu.cmd_set_cull_mode(cmd, vk::CullModeFlags::BACK);
                fill(&gpu, cmd, &pipeline, 8.0, 0.75);
            })
        });
        let expected = picture(|x, y| match (x, y) {
            (0..2, _) => 1.0,
            (2..4, _) => 5.0,
            (_, 0..4) => 2.0,
            _ => 0.0,
        });
        assert_eq!(floats(&gpu, &targets.colors[0]), expected);
    }
}

#[test]
fn a_pipelines_own_state_outranks_what_was_set() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let blend = OPAQUE
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::CONSTANT_COLOR)
        .dst_color_blend_factor(vk::BlendFactor::ONE);
    let fixed = flat_pipeline(&gpu, &targets, DrawOptions { blend, ..Default::default() });
    let dynamic = flat_pipeline(
        &gpu,
        &targets,
        DrawOptions { blend, dynamic: &[Dynamic::BLEND_CONSTANTS], ..Default::default() },
    );
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || {
            unsafe { gpu.cmd_set_blend_constants(cmd, &[0.5; 4]) };
            fill(&gpu, cmd, &dynamic, 6.0, 0.0);
            fill(&gpu, cmd, &fixed, 100.0, 0.0);
        })
    });
    assert_eq!(floats(&gpu, &targets.colors[0]), [3.0; PIXELS]);
}

#[test]
fn thousands_of_draws_and_clears_keep_their_order() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let pipeline = flat_pipeline(&gpu, &targets, adding());
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || {
            for draw in 0..10_000 {
                if draw == 9000 {
                    let clear = info!(ClearAttachment { aspect_mask: vk::ImageAspectFlags::COLOR });
                    let corner = info!(ClearRect { rect: rect([1, 2], [3, 4]), layer_count: 1 });
                    unsafe { gpu.cmd_clear_attachments(cmd, &[clear], &[corner]) };
                }
                fill(&gpu, cmd, &pipeline, 1.0, 0.0);
            }
        })
    });
    let expected = picture(|x, y| if (1..4).contains(&x) && (2..6).contains(&y) { 1000.0 } else { 10_000.0 });
    assert_eq!(floats(&gpu, &targets.colors[0]), expected);
}

#[test]
fn occlusion_queries_count_the_samples_that_pass() {
    let gpu = Gpu::open();
    let targets = with_depth_stencil(&gpu, Format::D16_UNORM);
    let depth_stencil = info!(PipelineDepthStencilStateCreateInfo { depth_compare_op: vk::CompareOp::LESS })
        .depth_test_enable(true)
        .depth_write_enable(true);
    let pipeline = flat_pipeline(&gpu, &targets, DrawOptions { depth_stencil, ..Default::default() });
    let info = info!(QueryPoolCreateInfo { query_type: vk::QueryType::OCCLUSION, query_count: 3 });
    let pool = gpu.own(unsafe { gpu.create_query_pool(&info, None) }.unwrap());
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 3);
        targets.render(&gpu, cmd, || {
            for (query, (width, depth)) in (0..).zip([(3, 0.25), (8, 0.5), (8, 0.75)]) {
                gpu.cmd_set_scissor(cmd, 0, &[rect([0, 0], [width, 8])]);
                gpu.cmd_begin_query(cmd, pool, query, vk::QueryControlFlags::PRECISE);
                fill(&gpu, cmd, &pipeline, 1.0, depth);
                gpu.cmd_end_query(cmd, pool, query);
            }
        })
    });
    let mut results = [[9u32; 2]; 3];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut results, vk::QueryResultFlags::WITH_AVAILABILITY) }
        .unwrap();
    assert_eq!(results, [[24, 1], [40, 1], [0, 1]]);
}

#[test]
fn alpha_covers_its_share_of_single_sampled_pixels() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let pipeline =
        flat_pipeline(&gpu, &targets, DrawOptions { alpha_to_coverage: true, ..Default::default() });
    for alpha in [0.25, 0.5, 0.75, 1.0] {
        gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, alpha, 0.0)));
        let covered = floats(&gpu, &targets.colors[0]).into_iter().filter(|&value| value == alpha).count();
        assert_eq!(covered as f32, alpha * PIXELS as f32);
    }
}

#[test]
fn a_signed_blend_factor_may_exceed_one() {
    let gpu = Gpu::open();
    let targets = Targets::color(color_image(&gpu, Format::R16_SNORM));
    let opaque = DrawOptions::default();
    let blend = opaque.blend.blend_enable(true).src_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_COLOR);
    let pipeline = flat_pipeline(&gpu, &targets, DrawOptions { blend, ..opaque });
    gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, -0.5, 0.0)));
    let expected = (-0.5 * 1.5 * 32767f32).round() as i16;
    assert_eq!(gpu.read_image::<i16>(&targets.colors[0], 0), [expected; PIXELS]);
}
