//! Optional ways to load, store, resolve and read attachments, or to do without them.

use softtensor_conformance::*;
use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store, ImageLayout as Layout};

use super::*;
use crate::drawing::passes::render_pass;
use crate::drawing::{
    FULL_SCREEN, PIXELS, SIDE, color_image, fill, flat_pipeline, float_target, floats, picture,
};

fn reference(attachment: u32) -> vk::AttachmentReference2<'static> {
    info!(AttachmentReference2 {
        attachment,
        layout: Layout::GENERAL,
        aspect_mask: vk::ImageAspectFlags::COLOR
    })
}

/// Records a pass of one subpass in a framebuffer that is given its images only now.
fn imageless_pass(
    gpu: &Gpu,
    cmd: vk::CommandBuffer,
    render_pass: vk::RenderPass,
    images: &[Image],
    draws: impl FnOnce(),
) {
    let describe = |image: &Image| {
        info!(FramebufferAttachmentImageInfo {
            usage: image.info.usage,
            width: SIDE,
            height: SIDE,
            layer_count: 1
        })
        .view_formats(&[Format::R32_SFLOAT])
    };
    let descriptions = Vec::from_iter(images.iter().map(describe));
    let described = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&descriptions);
    let info = info!(FramebufferCreateInfo {
        p_next: next(&described),
        flags: vk::FramebufferCreateFlags::IMAGELESS,
        render_pass,
        attachment_count: images.len() as u32,
        width: SIDE,
        height: SIDE,
        layers: 1
    });
    let framebuffer = gpu.own(unsafe { gpu.create_framebuffer(&info, None) }.unwrap());
    let views = Vec::from_iter(images.iter().map(|image| image.view));
    let given = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
    let render_area = rect([0, 0], [SIDE; 2]);
    let begin = info!(RenderPassBeginInfo { p_next: next(&given), render_pass, framebuffer, render_area });
    unsafe { gpu.cmd_begin_render_pass2(cmd, &begin, &Default::default()) };
    draws();
    unsafe { gpu.cmd_end_render_pass2(cmd, &Default::default()) };
}

#[test]
fn an_imageless_pass_indexes_input_attachments_and_leaves_those_that_it_neither_loads_nor_stores() {
    let gpu = with_extensions(&["VK_KHR_load_store_op_none"]);
    let images = [0.0, 3.0, 4.0, 9.0].map(|value: f32| {
        let image = color_image(&gpu, Format::R32_SFLOAT);
        gpu.write_image(&image, 0, &[value; PIXELS]);
        image
    });
    let references = [0, 1, 2].map(reference);
    let subpass = vk::SubpassDescription2::default()
        .color_attachments(&references[..1])
        .input_attachments(&references[1..]);
    let read = (Load::LOAD, Store::NONE);
    let pass = render_pass(
        &gpu,
        &[(Load::DONT_CARE, Store::STORE), read, read, (Load::NONE_KHR, Store::NONE)],
        &[subpass],
        false,
    );
    // spirv-val wants the extension named, which glslang does only for this stand-in mode, EarlyFragmentTests.
    let fragment = "#extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(extensions = [\"SPV_EXT_descriptor_indexing\"], 9);
        layout(input_attachment_index = 0, binding = 0) uniform subpassInput inputs[2];
        layout(push_constant) uniform Constants { vec4 chosen; };
        layout(location = 0) out vec4 result;
        void main() {
            result = 10 * subpassLoad(inputs[int(chosen.x)]) + subpassLoad(inputs[nonuniformEXT(int(gl_FragCoord.x) % 2)]);
        }";
    let targets = Targets::color(images[0]);
    let inputs = vec![Binding::array(images[1..3].iter().map(Binding::input_attachment))];
    let options = DrawOptions { subpass: Some((pass, 0)), ..Default::default() };
    let pipeline = gpu.graphics([FULL_SCREEN, fragment], Model::Set, inputs, &targets, options);
    gpu.run(|cmd| {
        imageless_pass(&gpu, cmd, pass, &images, || {
            targets.set_viewport(&gpu, cmd);
            fill(&gpu, cmd, &pipeline, 1.0, 0.0);
        })
    });
    assert_eq!(floats(&gpu, &images[0]), picture(|x, _| (43 + x % 2) as f32));
    assert_eq!([1, 3].map(|index| floats(&gpu, &images[index])), [[3.0; PIXELS], [9.0; PIXELS]]);
}

#[test]
fn pipelines_of_a_pass_without_attachments_have_their_own_sample_counts() {
    let gpu = Gpu::open();
    let pass = render_pass(&gpu, &[], &[Default::default()], false);
    let fragment = "layout(binding = 0) buffer Count { uint count; }; void main() { atomicAdd(count, gl_SampleID + 1); }";
    let counts = [1, 4].map(|samples| {
        // The client takes the pipeline's sample count from this image.
        let depth_stencil = Some(gpu.image(attachment_2d(Format::D16_UNORM, [SIDE; 2], samples)));
        let targets = Targets { depth_stencil, ..Default::default() };
        let count = gpu.buffer(4);
        let options = DrawOptions { subpass: Some((pass, 0)), ..Default::default() };
        (
            count,
            gpu.graphics([FULL_SCREEN, fragment], Model::Set, bindings![&count], &targets, options),
            targets,
        )
    });
    gpu.run(|cmd| {
        imageless_pass(&gpu, cmd, pass, &[], || {
            for (_, pipeline, targets) in &counts {
                targets.set_viewport(&gpu, cmd);
                fill(&gpu, cmd, pipeline, 0.0, 0.0);
            }
        })
    });
    assert_eq!(counts.map(|(count, ..)| count.read::<u32>()[0]), [64, 640]);
}

#[test]
fn depth_is_resolved_in_each_mode_with_a_layout_and_a_usage_apart_from_the_stencils() {
    use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage, ResolveModeFlags as Mode};
    let gpu = Gpu::open();
    let format = Format::D32_SFLOAT_S8_UINT;
    let samples = gpu.image(attachment_2d(format, [SIDE; 2], 4));
    let stencil_usage = info!(ImageStencilUsageCreateInfo { stencil_usage: Usage::DEPTH_STENCIL_ATTACHMENT });
    let resolved = gpu
        .image(vk::ImageCreateInfo { p_next: next(&stencil_usage), ..attachment_2d(format, [SIDE; 2], 1) });
    let targets = Targets { depth_stencil: Some(samples), ..Default::default() };
    let fragment = "void main() { gl_FragDepth = float[](0.5, 0.125, 0.875, 0.25)[gl_SampleID]; }";
    let options = DrawOptions::default().with_depth(vk::CompareOp::ALWAYS);
    let pipeline = gpu.graphics([FULL_SCREEN, fragment], Model::Set, bindings![], &targets, options);
    let layout = [info!(ImageMemoryBarrier2 {
        image: samples.handle,
        new_layout: Layout::DEPTH_ATTACHMENT_OPTIMAL,
        subresource_range: Image::ALL.aspect_mask(Aspect::DEPTH),
        src_stage_mask: vk::PipelineStageFlags2::ALL_COMMANDS,
        dst_stage_mask: vk::PipelineStageFlags2::ALL_COMMANDS,
        dst_access_mask: vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE,
    })];
    for (resolve_mode, expected) in
        [(Mode::SAMPLE_ZERO, 0.5), (Mode::MIN, 0.125), (Mode::MAX, 0.875), (Mode::AVERAGE, 0.4375)]
    {
        let stencil = info!(RenderingAttachmentInfo {
            image_view: samples.view,
            image_layout: Layout::GENERAL,
            load_op: Load::CLEAR
        });
        let depth = stencil.image_layout(Layout::DEPTH_ATTACHMENT_OPTIMAL).resolve_mode(resolve_mode);
        let depth = depth.resolve_image_view(resolved.view).resolve_image_layout(Layout::GENERAL);
        let info = info!(RenderingInfo { render_area: targets.area(), layer_count: 1 });
        let result = gpu.buffer(4 * PIXELS as u64);
        let mut region = resolved.level(0);
        region.image_subresource.aspect_mask = Aspect::DEPTH;
        gpu.run(|cmd| unsafe {
            gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().image_memory_barriers(&layout));
            gpu.cmd_begin_rendering(cmd, &info.depth_attachment(&depth).stencil_attachment(&stencil));
            targets.set_viewport(&gpu, cmd);
            fill(&gpu, cmd, &pipeline, 0.0, 0.0);
            gpu.cmd_end_rendering(cmd);
            gpu.barrier(cmd);
            gpu.cmd_copy_image_to_buffer(cmd, resolved.handle, Layout::GENERAL, result.handle, &[region]);
        });
        assert_eq!(result.read::<f32>(), [expected; PIXELS], "{resolve_mode:?}");
    }
}

#[test]
fn a_secondary_command_buffer_counts_for_the_query_that_it_inherits() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let pipeline = flat_pipeline(&gpu, &targets, Default::default());
    let info = info!(QueryPoolCreateInfo { query_type: vk::QueryType::OCCLUSION, query_count: 1 });
    let pool = gpu.own(unsafe { gpu.create_query_pool(&info, None) }.unwrap());
    let precise = vk::QueryControlFlags::PRECISE;
    let secondary = gpu.command_buffer(vk::CommandBufferLevel::SECONDARY, Default::default());
    let inheritance =
        info!(CommandBufferInheritanceInfo { query_flags: precise }).occlusion_query_enable(true);
    let mut count = [0u32];
    unsafe {
        gpu.begin_command_buffer(
            secondary,
            &vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance),
        )
        .unwrap();
        targets.render(&gpu, secondary, || fill(&gpu, secondary, &pipeline, 1.0, 0.0));
        gpu.end_command_buffer(secondary).unwrap();
        gpu.reset_query_pool(pool, 0, 1);
        gpu.run(|cmd| {
            gpu.cmd_begin_query(cmd, pool, 0, precise);
            gpu.cmd_execute_commands(cmd, &[secondary]);
            gpu.cmd_end_query(cmd, pool, 0);
        });
        gpu.get_query_pool_results(pool, 0, &mut count, vk::QueryResultFlags::WAIT).unwrap();
    }
    assert_eq!(count, [PIXELS as u32]);
}
