//! Renderings and render passes: loads, stores, resolves, views and secondary command buffers.

use softtensor_conformance::*;
use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store, RenderingFlags as Flags};

use super::state::adding;
use super::*;

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

const TWICE_THE_INPUT: &str = "
    layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;
    layout(location = 0) out vec4 result;
    void main() { result = 2 * subpassLoad(earlier); }";

/// A pass over images of floats, in which each subpass waits for the one before.
pub fn render_pass(
    gpu: &Gpu,
    operations: &[(Load, Store)],
    subpasses: &[vk::SubpassDescription2],
    has_dependencies: bool,
) -> vk::RenderPass {
    let describe = |&(load_op, store_op)| {
        let samples = vk::SampleCountFlags::TYPE_1;
        info!(AttachmentDescription2 {
            format: Format::R32_SFLOAT,
            samples,
            load_op,
            store_op,
            initial_layout: GENERAL,
            final_layout: GENERAL
        })
    };
    let attachments: Vec<_> = operations.iter().map(describe).collect();
    let stages = vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT | vk::PipelineStageFlags::FRAGMENT_SHADER;
    let written = vk::AccessFlags::COLOR_ATTACHMENT_WRITE;
    let dependency = |dst_subpass| {
        info!(SubpassDependency2 {
            src_subpass: dst_subpass - 1,
            dst_subpass,
            src_stage_mask: stages,
            dst_stage_mask: stages,
            src_access_mask: written,
            dst_access_mask: written | vk::AccessFlags::INPUT_ATTACHMENT_READ
        })
    };
    let dependencies: Vec<_> =
        (1..subpasses.len() as u32).filter(|_| has_dependencies).map(dependency).collect();
    let info = vk::RenderPassCreateInfo2::default()
        .attachments(&attachments)
        .subpasses(subpasses)
        .dependencies(&dependencies);
    gpu.own(unsafe { gpu.create_render_pass2(&info, None) }.unwrap())
}

fn reference(attachment: u32) -> [vk::AttachmentReference2<'static>; 1] {
    [info!(AttachmentReference2 { attachment, layout: GENERAL, aspect_mask: vk::ImageAspectFlags::COLOR })]
}

/// Attachment `n` is cleared to `10 + n`.
fn begin_pass(
    gpu: &Gpu,
    cmd: vk::CommandBuffer,
    render_pass: vk::RenderPass,
    images: &[Image],
    render_area: vk::Rect2D,
) {
    let views: Vec<_> = images.iter().map(|image| image.view).collect();
    let info = info!(FramebufferCreateInfo { render_pass, width: SIDE, height: SIDE, layers: 1 })
        .attachments(&views);
    let framebuffer = gpu.own(unsafe { gpu.create_framebuffer(&info, None) }.unwrap());
    let values =
        [10.0, 11.0].map(|value| vk::ClearValue { color: vk::ClearColorValue { float32: [value; 4] } });
    let info = info!(RenderPassBeginInfo { render_pass, framebuffer, render_area }).clear_values(&values);
    unsafe { gpu.cmd_begin_render_pass(cmd, &info, vk::SubpassContents::INLINE) }
}

/// Adds 1 to a cleared attachment, and doubles that into another in a second subpass.
pub fn two_subpasses(gpu: &Gpu, has_dependencies: bool) -> Vec<f32> {
    let [first, second] = [(); 2].map(|()| float_target(gpu));
    let references = [0, 1].map(reference);
    let subpasses = [
        vk::SubpassDescription2::default().color_attachments(&references[0]),
        vk::SubpassDescription2::default()
            .input_attachments(&references[0])
            .color_attachments(&references[1]),
    ];
    let pass = render_pass(
        gpu,
        &[(Load::CLEAR, Store::DONT_CARE), (Load::LOAD, Store::STORE)],
        &subpasses,
        has_dependencies,
    );
    let add = flat_pipeline(gpu, &first, DrawOptions { subpass: Some((pass, 0)), ..adding() });
    let input = vec![Binding::input_attachment(&first.colors[0])];
    let options = DrawOptions { subpass: Some((pass, 1)), ..Default::default() };
    let double = gpu.graphics([FULL_SCREEN, TWICE_THE_INPUT], Model::Set, input, &second, options);
    gpu.write_image(&second.colors[0], 0, &[5f32; PIXELS]);
    gpu.run(|cmd| unsafe {
        begin_pass(gpu, cmd, pass, &[first.colors[0], second.colors[0]], rect([2, 0], [6, 8]));
        first.set_viewport(gpu, cmd);
        gpu.cmd_set_scissor(cmd, 0, &[rect([2, 0], [6, 4])]);
        fill(gpu, cmd, &add, 1.0, 0.0);
        gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE);
        gpu.cmd_set_scissor(cmd, 0, &[rect([2, 0], [6, 8])]);
        fill(gpu, cmd, &double, 0.0, 0.0);
        gpu.cmd_end_render_pass(cmd);
    });
    floats(gpu, &second.colors[0])
}

#[test]
fn a_subpass_reads_what_the_one_before_drew() {
    let expected = picture(|x, y| {
        if x < 2 {
            5.0
        } else if y < 4 {
            22.0
        } else {
            20.0
        }
    });
    assert_eq!(two_subpasses(&Gpu::open(), true), expected);
}

#[test]
fn each_view_is_cleared_by_the_first_subpass_that_has_it() {
    let gpu = Gpu::open();
    let image = gpu.image(attachment_2d(Format::R32_SFLOAT, [SIDE; 2], 1).array_layers(4));
    gpu.write_image(&image, 0, &[5f32; 4 * PIXELS]);
    let color = reference(0);
    let subpasses = [0b0011, 0b1010]
        .map(|mask| vk::SubpassDescription2::default().color_attachments(&color).view_mask(mask));
    let pass = render_pass(&gpu, &[(Load::CLEAR, Store::STORE)], &subpasses, true);
    let by_view = "#extension GL_EXT_multiview : enable
        layout(location = 0) out vec4 result;
        void main() { result = vec4(100 * (gl_ViewIndex + 1)); }";
    let targets = Targets::color(image);
    let pipelines = [0, 1].map(|subpass| {
        gpu.graphics(
            [FULL_SCREEN, by_view],
            Model::Set,
            bindings![],
            &targets,
            DrawOptions { subpass: Some((pass, subpass)), ..adding() },
        )
    });
    gpu.run(|cmd| unsafe {
        begin_pass(&gpu, cmd, pass, &[image], targets.area());
        targets.set_viewport(&gpu, cmd);
        fill(&gpu, cmd, &pipelines[0], 0.0, 0.0);
        gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE);
        targets.set_viewport(&gpu, cmd);
        fill(&gpu, cmd, &pipelines[1], 0.0, 0.0);
        gpu.cmd_end_render_pass(cmd);
    });
    assert_eq!(floats(&gpu, &image), [110.0, 410.0, 5.0, 410.0].map(|value| [value; PIXELS]).concat());
}

#[test]
fn a_draw_reads_its_own_attachment_after_the_clear_and_after_a_barrier() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let image = targets.colors[0];
    gpu.write_image(&image, 0, &[50f32; PIXELS]);
    let source = TWICE_THE_INPUT.replace("2 * subpassLoad(earlier)", "2 * subpassLoad(earlier) + 1");
    let pipeline = gpu.graphics(
        [FULL_SCREEN, &source],
        Model::Set,
        vec![Binding::input_attachment(&image)],
        &targets,
        Default::default(),
    );
    let barrier = [info!(MemoryBarrier2 {
        src_stage_mask: vk::PipelineStageFlags2::COLOR_ATTACHMENT_OUTPUT,
        src_access_mask: vk::AccessFlags2::COLOR_ATTACHMENT_WRITE,
        dst_stage_mask: vk::PipelineStageFlags2::FRAGMENT_SHADER,
        dst_access_mask: vk::AccessFlags2::INPUT_ATTACHMENT_READ,
    })];
    let dependency =
        info!(DependencyInfo { dependency_flags: vk::DependencyFlags::BY_REGION }).memory_barriers(&barrier);
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || {
            for _ in 0..3 {
                fill(&gpu, cmd, &pipeline, 0.0, 0.0);
                unsafe { gpu.cmd_pipeline_barrier2(cmd, &dependency) };
            }
        })
    });
    assert_eq!(floats(&gpu, &image), [7.0; PIXELS]);
}

#[test]
fn outputs_go_to_the_attachments_that_have_their_locations() {
    let gpu = Gpu::open();
    let targets = Targets {
        colors: Vec::from_iter((0..3).map(|_| color_image(&gpu, Format::R32_SFLOAT))),
        ..Default::default()
    };
    let two_outputs = "layout(location = 0) out vec4 a; layout(location = 1) out vec4 b; void main() { a = vec4(1); b = vec4(2); }";
    let locations = [1, vk::ATTACHMENT_UNUSED, 0];
    let remapped = vk::RenderingAttachmentLocationInfoKHR::default().color_attachment_locations(&locations);
    let options = DrawOptions { p_next: next(&remapped), ..Default::default() };
    let pipeline = gpu.graphics([FULL_SCREEN, two_outputs], Model::Set, bindings![], &targets, options);
    let local_read = ash::khr::dynamic_rendering_local_read::Device::new(&gpu.instance, &gpu);
    gpu.write_image(&targets.colors[1], 0, &[9f32; PIXELS]);
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || {
            unsafe { (local_read.fp().cmd_set_rendering_attachment_locations_khr)(cmd, &remapped) };
            fill(&gpu, cmd, &pipeline, 0.0, 0.0);
        })
    });
    let drawn: Vec<_> = targets.colors.iter().map(|image| floats(&gpu, image)).collect();
    assert_eq!(drawn, [[2.0; PIXELS], [0.0; PIXELS], [1.0; PIXELS]]);
}

#[test]
fn a_suspended_rendering_goes_on_in_a_secondary_command_buffer() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let pipeline = flat_pipeline(&gpu, &targets, adding());
    let secondary = gpu.command_buffer(vk::CommandBufferLevel::SECONDARY, Default::default());
    let formats = [Format::R32_SFLOAT];
    let rendering = info!(CommandBufferInheritanceRenderingInfo {
        flags: Flags::RESUMING,
        rasterization_samples: vk::SampleCountFlags::TYPE_1
    })
    .color_attachment_formats(&formats);
    let inheritance = info!(CommandBufferInheritanceInfo { p_next: next(&rendering) });
    let begin = info!(CommandBufferBeginInfo { flags: vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE })
        .inheritance_info(&inheritance);
    unsafe { gpu.begin_command_buffer(secondary, &begin) }.unwrap();
    targets.set_viewport(&gpu, secondary);
    fill(&gpu, secondary, &pipeline, 2.0, 0.0);
    unsafe { gpu.end_command_buffer(secondary) }.unwrap();
    gpu.run(|cmd| unsafe {
        targets.begin(&gpu, cmd, Load::CLEAR, Flags::SUSPENDING);
        targets.set_viewport(&gpu, cmd);
        fill(&gpu, cmd, &pipeline, 1.0, 0.0);
        gpu.cmd_end_rendering(cmd);
        targets.begin(&gpu, cmd, Load::CLEAR, Flags::RESUMING | Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        gpu.cmd_execute_commands(cmd, &[secondary]);
        gpu.cmd_end_rendering(cmd);
    });
    assert_eq!(floats(&gpu, &targets.colors[0]), [3.0; PIXELS]);
}

#[test]
fn both_kinds_of_resolve_average_the_samples() {
    let gpu = Gpu::open();
    let samples = gpu.image(attachment_2d(Format::R32_SFLOAT, [SIDE; 2], 4));
    let [at_the_end, by_command] = [(); 2].map(|()| color_image(&gpu, Format::R32_SFLOAT));
    let targets = Targets { resolve: Some(at_the_end), ..Targets::color(samples) };
    let by_sample = "layout(location = 0) out vec4 result; void main() { result = vec4(gl_SampleID + 10 * int(gl_FragCoord.x)); }";
    let pipeline =
        gpu.graphics([FULL_SCREEN, by_sample], Model::Set, bindings![], &targets, Default::default());
    gpu.write_image(&by_command, 0, &[0f32; PIXELS]);
    gpu.run(|cmd| {
        targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 0.0, 0.0));
        gpu.barrier(cmd);
        let subresource = samples.level(0).image_subresource;
        let region = vk::ImageResolve {
            src_subresource: subresource,
            src_offset: vk::Offset3D { x: 5, y: 0, z: 0 },
            dst_subresource: subresource,
            dst_offset: vk::Offset3D { x: 1, y: 3, z: 0 },
            extent: vk::Extent3D { width: 2, height: 1, depth: 1 },
        };
        unsafe { gpu.cmd_resolve_image(cmd, samples.handle, GENERAL, by_command.handle, GENERAL, &[region]) };
    });
    assert_eq!(floats(&gpu, &at_the_end), picture(|x, _| 10.0 * x as f32 + 1.5));
    let moved = picture(|x, y| if y == 3 && (1..3).contains(&x) { 10.0 * x as f32 + 41.5 } else { 0.0 });
    assert_eq!(floats(&gpu, &by_command), moved);
}

#[test]
fn the_faces_of_a_cube_view_are_the_layers_of_an_attachment() {
    let gpu = Gpu::open();
    let info = attachment_2d(Format::R32_SFLOAT, [SIDE; 2], 1).array_layers(6);
    let cube = gpu.image(info.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    for (view_mask, drawn_face) in [(0, 0), (0b10_0000, 5)] {
        let targets = Targets { view_mask, clear_color: [2.0; 4], ..Targets::color(cube) };
        let pipeline = flat_pipeline(&gpu, &targets, Default::default());
        gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, 7.0, 0.0)));
        let face = |index| [if index == 0 || index == drawn_face { 7.0 } else { 2.0 }; PIXELS];
        assert_eq!(floats(&gpu, &cube), Vec::from_iter((0..6).flat_map(face)));
    }
}
