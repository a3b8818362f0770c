//! Mistakes in drawing and presenting, and what the checks find in draws.

use softtensor_conformance::*;

use crate::drawing::passes::two_subpasses;
use crate::drawing::*;
use crate::presenting::SIZE;

#[test]
fn commands_out_of_place_are_refused() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let pipeline = flat_pipeline(&gpu, &targets, Default::default());
    let arguments = gpu.buffer(16);
    let refuses = |vuid, commands: &dyn Fn(vk::CommandBuffer)| drop(gpu.refused(vuid, gpu.record(commands)));
    let refuses_inside = |vuid, commands: &dyn Fn(vk::CommandBuffer)| {
        refuses(vuid, &|cmd| {
            targets.render(&gpu, cmd, || {
                pipeline.bind(&gpu, cmd);
                commands(cmd);
            })
        })
    };
    let begin = |cmd| targets.begin(&gpu, cmd, vk::AttachmentLoadOp::LOAD, Default::default());
    refuses("VUID-vkCmdDraw-renderpass", &|cmd| fill(&gpu, cmd, &pipeline, 0.0, 0.0));
    refuses("VUID-vkEndCommandBuffer-commandBuffer-00060", &begin);
    refuses("VUID-vkCmdEndRendering-None-06161", &|cmd| unsafe { gpu.cmd_end_rendering(cmd) });
    refuses("VUID-vkCmdDraw-None-08606", &|cmd| {
        targets.render(&gpu, cmd, || unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) })
    });
    refuses("VUID-vkCmdDraw-None-07831", &|cmd| {
        begin(cmd);
        fill(&gpu, cmd, &pipeline, 0.0, 0.0);
    });
    refuses_inside("VUID-vkCmdBeginRendering-renderpass", &begin);
    refuses_inside("VUID-vkCmdDrawIndexed-None-07312", &|cmd| unsafe {
        gpu.cmd_draw_indexed(cmd, 3, 1, 0, 0, 0)
    });
    refuses_inside("VUID-vkCmdDrawIndirect-drawCount-00488", &|cmd| unsafe {
        gpu.cmd_draw_indirect(cmd, arguments.handle, 0, 2, 16)
    });
    refuses_inside("VUID-vkCmdNextSubpass-renderpass", &|cmd| unsafe {
        gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE)
    });
}

#[test]
fn attachments_that_do_not_suit_the_rendering_are_refused() {
    let gpu = Gpu::open();
    let whole = color_image(&gpu, Format::R32_SFLOAT);
    let other = |format, size, samples| gpu.image(attachment_2d(format, size, samples));
    let with = |second| Targets { colors: vec![whole, second], ..Default::default() };
    for (vuid, targets) in [
        ("VUID-VkRenderingInfo-pNext-06079", with(other(Format::R32_SFLOAT, [SIDE, 3], 1))),
        (
            "VUID-VkRenderingInfo-multisampledRenderToSingleSampled-06857",
            with(other(Format::R32_SFLOAT, [SIDE; 2], 4)),
        ),
        ("VUID-VkRenderingInfo-colorAttachmentCount-06087", with(other(Format::D32_SFLOAT, [SIDE; 2], 1))),
        ("VUID-VkRenderingInfo-viewMask-10859", Targets { view_mask: 2, ..Targets::color(whole) }),
        (
            "VUID-VkRenderingAttachmentInfo-imageView-06865",
            Targets { resolve: Some(whole), ..Targets::color(whole) },
        ),
    ] {
        gpu.refused(vuid, gpu.record(|cmd| targets.render(&gpu, cmd, || {})));
    }
}

#[test]
fn a_destroyed_attachment_fails_the_submit() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let cmd = gpu.record(|cmd| targets.render(&gpu, cmd, || {})).unwrap();
    gpu.destroy(targets.colors[0].view);
    gpu.refused("VUID-vkQueueSubmit-pCommandBuffers-00070", gpu.submit(cmd));
}

#[test]
fn presenting_that_would_hang_or_has_no_image_is_refused() {
    let gpu = Gpu::open();
    let screen = Screen::headless(&gpu, SIZE);
    let format = Format::B8G8R8A8_UNORM;
    let swapchain = screen.swapchain(format, Default::default()).unwrap();
    assert_eq!(screen.swapchain(format, Default::default()), Err(vk::Result::ERROR_NATIVE_WINDOW_IN_USE_KHR));
    gpu.reported("window-in-use");
    gpu.refused("VUID-VkPresentInfoKHR-pImageIndices-01430", screen.present(swapchain, 0, &[]));
    let [index, _] = [(); 2].map(|()| screen.acquire(swapchain, 0).unwrap());
    gpu.refused("VUID-vkAcquireNextImageKHR-surface-07783", screen.acquire(swapchain, u64::MAX));
    let never_signaled = gpu.semaphore(vk::SemaphoreType::BINARY);
    gpu.refused(
        "VUID-vkQueuePresentKHR-pWaitSemaphores-03268",
        screen.present(swapchain, index, &[never_signaled]),
    );
    let newer = screen.swapchain(format, swapchain).unwrap();
    assert_eq!(screen.acquire(swapchain, 0), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(screen.present(swapchain, index, &[]), Ok(false));
    screen.close(&[swapchain, newer]);
}

fn with_settings(settings: &[(&str, &str)], body: impl FnOnce(&Gpu)) {
    isolated(&[settings], || {
        body(&Gpu::open());
        Vec::new()
    });
}

fn from_vertex_buffer(gpu: &Gpu, targets: &Targets) -> Kernel {
    let options = DrawOptions {
        vertex_bindings: &[info!(VertexInputBindingDescription { stride: 16 })],
        attributes: &[info!(VertexInputAttributeDescription { format: Format::R32G32B32A32_SFLOAT })],
        ..Default::default()
    };
    let vertex = "layout(location = 0) in vec4 position; void main() { gl_Position = position; }";
    gpu.graphics([vertex, PUSHED_COLOR], Model::Set, bindings![], targets, options)
}

#[test]
fn wild_indices_and_positions_draw_nothing_outside_and_are_found() {
    with_settings(&[("SOFTTENSOR_CHECK", "bounds")], |gpu| {
        let targets = float_target(gpu);
        let pipeline = from_vertex_buffer(gpu, &targets);
        let positions =
            gpu.buffer_from(&[[f32::NAN; 4], [1e38, -1e38, 0.0, 1e-38], [f32::INFINITY, 0.0, 0.5, 1.0]]);
        let indices = gpu.buffer_from(&[0, 1, 2, 1, 2, u32::MAX - 1]);
        gpu.name(positions.handle, c"positions");
        gpu.name(indices.handle, c"indices");
        let findings = |count| {
            gpu.run(|cmd| {
                targets.render(gpu, cmd, || unsafe {
                    pipeline.bind(gpu, cmd);
                    gpu.cmd_bind_vertex_buffers(cmd, 0, &[positions.handle], &[0]);
                    gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT32);
                    gpu.cmd_draw_indexed(cmd, count, 1, 0, 0, 0);
                })
            });
            String::from_iter(gpu.instance.messages().into_iter().map(|message| message.text))
        };
        assert_eq!(findings(3), "");
        assert!(
            findings(6)
                .contains("\"positions\": location 0 reads vertex 4294967294, but the bound range holds 3")
        );
        assert!(findings(9).contains("\"indices\": it reads the indices 0..9, but 6 are bound"));
    });
}

#[test]
fn hazards_of_vertices_attachments_and_subpasses_are_found() {
    use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
    with_settings(&[("SOFTTENSOR_CHECK", "hazards")], |gpu| {
        let targets = float_target(gpu);
        let pipeline = from_vertex_buffer(gpu, &targets);
        let positions = gpu.buffer(96);
        let staging = gpu.buffer(256);
        let barrier = |cmd, (src_stage_mask, src_access_mask), (dst_stage_mask, dst_access_mask)| {
            let barriers =
                [info!(MemoryBarrier2 { src_stage_mask, src_access_mask, dst_stage_mask, dst_access_mask })];
            unsafe {
                gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().memory_barriers(&barriers))
            };
        };
        let findings = |filled_from, fetch, output| {
            gpu.run(|cmd| unsafe {
                gpu.cmd_fill_buffer(cmd, positions.handle, filled_from, 48, 0);
                barrier(cmd, (Stage::TRANSFER, Access::TRANSFER_WRITE), (fetch, Access::MEMORY_READ));
                targets.render(gpu, cmd, || {
                    pipeline.bind(gpu, cmd);
                    gpu.cmd_bind_vertex_buffers(cmd, 0, &[positions.handle], &[0]);
                    gpu.cmd_draw(cmd, 3, 1, 0, 0);
                });
                barrier(cmd, (output, Access::MEMORY_WRITE), (Stage::TRANSFER, Access::TRANSFER_READ));
                gpu.download(cmd, &targets.colors[0], 0, &staging);
            });
            String::from_iter(gpu.instance.messages().into_iter().map(|message| message.text))
        };
        assert_eq!(findings(0, Stage::VERTEX_INPUT, Stage::ALL_GRAPHICS), "");
        assert_eq!(findings(48, Stage::VERTEX_SHADER, Stage::COLOR_ATTACHMENT_OUTPUT), "");
        assert!(
            findings(0, Stage::VERTEX_SHADER, Stage::COLOR_ATTACHMENT_OUTPUT)
                .contains("read after write: vkCmdDraw")
        );
        assert!(
            findings(0, Stage::VERTEX_INPUT, Stage::FRAGMENT_SHADER).contains("after vkCmdBeginRendering")
        );

        two_subpasses(gpu, false);
        assert!(gpu.reported("hazard").text.contains("after vkCmdBeginRenderPass"));
    });
}

#[test]
fn the_time_limit_stops_an_endless_fragment_shader() {
    with_settings(&[("SOFTTENSOR_TIME_LIMIT", "0.2")], |gpu| {
        let targets = float_target(gpu);
        let endless = PUSHED_COLOR
            .replace("result = color;", "result = color; while (result.x < 2) result.x *= color.y;");
        let quick = flat_pipeline(gpu, &targets, Default::default());
        let pipeline =
            gpu.graphics([FULL_SCREEN, &endless], Model::Set, bindings![], &targets, Default::default());
        gpu.name(pipeline.pipeline, c"endless");
        let outcome = gpu.try_run(|cmd| {
            targets.render(gpu, cmd, || {
                [&quick, &pipeline].into_iter().for_each(|own| fill(gpu, cmd, own, 1.0, 0.0))
            })
        });
        assert_eq!(outcome, Err(vk::Result::ERROR_DEVICE_LOST));
        assert!(
            gpu.reported("device-lost")
                .text
                .contains("\"endless\" stopped: it ran past SOFTTENSOR_TIME_LIMIT")
        );
    });
}

#[test]
fn each_form_of_a_draw_names_its_own_rule_for_a_tensor_without_the_usage() {
    let gpu = Gpu::open();
    let targets = float_target(&gpu);
    let tensor =
        gpu.tensor(&Desc::linear(Format::R32_SFLOAT, &[1]).usage(vk::TensorUsageFlagsARM::DATA_GRAPH));
    let reads = "layout(binding = 0) uniform tensorARM<float, 1> source;
        layout(location = 0) out float result;
        void main() { float value; tensorReadARM(source, uint[](0), value); result = value; }";
    let pipeline =
        gpu.graphics([FULL_SCREEN, reads], Model::Set, bindings![&tensor], &targets, Default::default());
    // The indices, the arguments and the count.
    let ones = gpu.buffer_from(&[1u32; 5]).handle;
    let check = |form: &str, draw: &dyn Fn(vk::CommandBuffer)| {
        let outcome = gpu.try_run(|cmd| {
            targets.render(&gpu, cmd, || {
                pipeline.bind(&gpu, cmd);
                unsafe { gpu.cmd_bind_index_buffer(cmd, ones, 0, vk::IndexType::UINT32) };
                draw(cmd);
            })
        });
        gpu.tolerated(&format!("VUID-vkCmdDraw{form}-pDescription-09900"), outcome);
    };
    unsafe {
        check("", &|cmd| gpu.cmd_draw(cmd, 3, 1, 0, 0));
        check("Indexed", &|cmd| gpu.cmd_draw_indexed(cmd, 3, 1, 0, 0, 0));
        check("Indirect", &|cmd| gpu.cmd_draw_indirect(cmd, ones, 0, 1, 20));
        check("IndexedIndirect", &|cmd| gpu.cmd_draw_indexed_indirect(cmd, ones, 0, 1, 20));
        check("IndirectCount", &|cmd| gpu.cmd_draw_indirect_count(cmd, ones, 0, ones, 0, 1, 20));
        check("IndexedIndirectCount", &|cmd| {
            gpu.cmd_draw_indexed_indirect_count(cmd, ones, 0, ones, 0, 1, 20)
        });
    }
}

#[test]
fn a_float_keeps_its_value_in_an_integer_attachment() {
    let gpu = Gpu::open();
    for (format, value) in [(Format::R32_UINT, 50), (Format::R32_SINT, -7)] {
        let targets = Targets::color(color_image(&gpu, format));
        let pipeline = flat_pipeline(&gpu, &targets, DrawOptions::default());
        gpu.run(|cmd| targets.render(&gpu, cmd, || fill(&gpu, cmd, &pipeline, value as f32, 0.0)));
        assert_eq!(gpu.read_image::<i32>(&targets.colors[0], 0), [value; PIXELS]);
    }
}
