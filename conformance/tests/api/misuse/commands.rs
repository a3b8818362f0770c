//! Command buffers, and the objects that their commands and descriptors name.

use softtensor_conformance::*;

use crate::common::*;

const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

#[test]
fn commands_that_share_a_handler_name_their_own_rules() {
    let gpu = Gpu::open();
    let (buffer, image) = (gpu.buffer(16).handle, gpu.image(image_2d(Format::R8_UNORM, 2, 2)));
    let refuses = |vuid, command: &dyn Fn(vk::CommandBuffer)| gpu.refused(vuid, gpu.record(command));
    refuses("VUID-VkCopyBufferInfo2-size-00115", &|cmd| unsafe {
        let info = info!(CopyBufferInfo2 { src_buffer: buffer, dst_buffer: buffer });
        gpu.cmd_copy_buffer2(cmd, &info.regions(&[info!(BufferCopy2 { size: 17 })]))
    });
    refuses("VUID-VkCopyImageInfo2-dstImage-parameter", &|cmd| unsafe {
        let info = info!(CopyImageInfo2 { src_image: image.handle });
        gpu.cmd_copy_image2(cmd, &info.regions(&[Default::default()]))
    });
    let too_wide = [info!(BufferImageCopy2 {
        image_subresource: image.level(0).image_subresource,
        image_extent: vk::Extent3D { width: 3, height: 1, depth: 1 },
    })];
    refuses("VUID-VkCopyBufferToImageInfo2-pRegions-06223", &|cmd| unsafe {
        let info = info!(CopyBufferToImageInfo2 { src_buffer: buffer, dst_image: image.handle });
        gpu.cmd_copy_buffer_to_image2(cmd, &info.regions(&too_wide))
    });
    refuses("VUID-VkCopyImageToBufferInfo2-imageOffset-00197", &|cmd| unsafe {
        let info = info!(CopyImageToBufferInfo2 { dst_buffer: buffer, src_image: image.handle });
        gpu.cmd_copy_image_to_buffer2(cmd, &info.regions(&too_wide))
    });
    refuses("VUID-VkBlitImageInfo2-srcImage-parameter", &|cmd| unsafe {
        gpu.cmd_blit_image2(cmd, &vk::BlitImageInfo2::default().regions(&[Default::default()]))
    });
    refuses("VUID-vkCmdClearDepthStencilImage-pRanges-01694", &|cmd| unsafe {
        gpu.cmd_clear_depth_stencil_image(
            cmd,
            image.handle,
            LAYOUT,
            &Default::default(),
            &[Image::ALL.level_count(2)],
        )
    });
    refuses("VUID-vkCmdDispatchIndirect-None-08606", &|cmd| unsafe {
        gpu.cmd_dispatch_indirect(cmd, buffer, 0)
    });
    refuses("VUID-vkCmdSetEvent2-event-parameter", &|cmd| unsafe {
        gpu.cmd_set_event2(cmd, vk::Event::null(), &Default::default())
    });
}

#[test]
fn a_destroyed_buffer_keeps_its_name_in_messages() {
    let gpu = Gpu::open();
    let buffers = [gpu.buffer(4), gpu.buffer(4)];
    let shader = glsl("layout(binding = 0) buffer Result { uint word; }; void main() { word = 1; }");
    let kernel = gpu.kernel(&shader, Model::Set, bindings![&buffers[0]]);
    for (buffer, name) in buffers.iter().zip([c"described", c"filled"]) {
        gpu.name(buffer.handle, name);
        gpu.destroy(buffer.handle);
    }
    let dispatch = gpu.try_run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert!(gpu.refused("VUID-vkQueueSubmit-pCommandBuffers-00070", dispatch).text.contains("described"));
    let fill = gpu.record(|cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffers[1].handle, 0, 4, 0) });
    assert!(gpu.refused("VUID-vkCmdFillBuffer-dstBuffer-parameter", fill).text.contains("filled"));
}

#[test]
fn freed_memory_of_a_descriptor_buffer_or_a_heap() {
    let (gpu, shader) = (Gpu::open(), glsl(INCREMENT));
    for model in [Model::DescriptorBuffer, Model::Heap] {
        let tensor = gpu.tensor(&words(&[1]));
        let kernel = gpu.kernel(&shader, model, bindings![&tensor, &tensor]);
        let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
        gpu.destroy(kernel.bound.storage.unwrap().memory.handle);
        assert!(
            gpu.refused("VUID-vkQueueSubmit-pCommandBuffers-00070", gpu.submit(cmd)).text.contains("freed")
        );
    }
}

#[test]
fn freed_memory_behind_a_descriptor_in_a_descriptor_buffer_or_a_heap() {
    let copy = "layout(binding = 0) buffer A { uint a; }; layout(binding = 1) buffer B { uint b; };
        void main() { b = a; }";
    let rules =
        [(Model::DescriptorBuffer, "VUID-vkCmdDispatch-None-08116"), (Model::Heap, "stale-descriptor")];
    for (model, rule) in rules {
        for tensors in [false, true] {
            let gpu = Gpu::open();
            let (shader, bindings, memory) = if tensors {
                let source = gpu.tensor(&words(&[1]));
                (INCREMENT, bindings![&source, &gpu.tensor(&words(&[1]))], source.memory)
            } else {
                let source = gpu.buffer(4);
                (copy, bindings![&source, &gpu.buffer(4)], source.memory)
            };
            let kernel = gpu.kernel(&glsl(shader), model, bindings);
            gpu.destroy(memory.handle);
            gpu.try_run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
            assert!(gpu.reported(rule).text.contains("set 0, binding 0"));
        }
    }
}

#[test]
fn a_graph_with_freed_memory_behind_a_descriptor_buffer() {
    let (gpu, graph) = (Gpu::open(), sum_graph(&[8]));
    let tensors = gpu.graph_tensors(&graph);
    let session = gpu.graph(&graph, Model::DescriptorBuffer, &tensors);
    gpu.destroy(tensors[0].memory.handle);
    gpu.tolerated(
        "VUID-vkCmdDispatchDataGraphARM-None-09937",
        gpu.try_run(|cmd| session.dispatch(&gpu, cmd)),
    );
}

#[test]
fn a_freed_command_buffer() {
    let gpu = Gpu::open();
    let command_pool = gpu.own(unsafe { gpu.create_command_pool(&Default::default(), None) }.unwrap());
    let info = info!(CommandBufferAllocateInfo { command_pool, command_buffer_count: 1 });
    let cmds = unsafe { gpu.allocate_command_buffers(&info) }.unwrap();
    gpu.record_into(cmds[0], |_| {}).unwrap();
    unsafe { gpu.free_command_buffers(command_pool, &cmds) };
    gpu.refused("VUID-VkSubmitInfo-pCommandBuffers-parameter", gpu.submit(cmds[0]));
    gpu.refused("VUID-vkBeginCommandBuffer-commandBuffer-parameter", gpu.record_into(cmds[0], |_| {}));
    unsafe { gpu.free_command_buffers(command_pool, &cmds) };
    gpu.reported("VUID-vkFreeCommandBuffers-pCommandBuffers-00048");
    let fresh = unsafe { gpu.allocate_command_buffers(&info.command_buffer_count(2)) }.unwrap();
    assert_ne!(fresh[0], fresh[1]);
    gpu.refused("VUID-vkQueueSubmit-pCommandBuffers-00070", gpu.submit(fresh[0]));
}

#[test]
fn threads_that_record_into_one_command_buffer_lose_no_command() {
    const EACH: u64 = 20_000;
    let gpu = &Gpu::open();
    let buffer = gpu.buffer(3 * EACH * 4);
    gpu.run(|cmd| {
        let fill =
            move |word: u64| unsafe { gpu.cmd_fill_buffer(cmd, buffer.handle, 4 * word, 4, word as u32) };
        std::thread::scope(|scope| {
            (1..3).for_each(|thread| {
                drop(scope.spawn(move || (thread * EACH..(thread + 1) * EACH).for_each(fill)))
            });
            (0..EACH).for_each(fill);
        })
    });
    assert!(buffer.read::<u32>() == iota(3 * EACH as u32));
}

#[test]
fn updates_and_recording_that_race_with_destruction() {
    let gpu = &Gpu::open();
    let (shader, latest) = (glsl(INCREMENT), std::sync::Mutex::new(gpu.tensor(&words(&[1]))));
    let take = || latest.lock().unwrap().clone();
    let mut kernel = gpu.kernel(&shader, Model::Set, bindings![&take(), &take()]);
    let cmd = gpu.record(|_| {}).unwrap();
    std::thread::scope(|scope| {
        let destroyer = scope.spawn(|| {
            for _ in 0..300 {
                let old = std::mem::replace(&mut *latest.lock().unwrap(), gpu.tensor(&words(&[1])));
                std::thread::sleep(std::time::Duration::from_micros(200));
                gpu.destroy(old.view);
                gpu.destroy(old.handle);
                gpu.destroy(old.memory.handle);
            }
        });
        while !destroyer.is_finished() {
            kernel.bound.set_bindings(gpu, bindings![&take(), &take()]);

            let outcome =
                gpu.record_into(cmd, |cmd| kernel.dispatch(gpu, cmd, [1; 3])).and_then(|()| gpu.submit(cmd));
            assert!(matches!(outcome, Ok(()) | Err(vk::Result::ERROR_VALIDATION_FAILED_EXT)));
        }
    });
    gpu.instance.messages();
    let tensor = gpu.tensor_from(&words(&[1]), &[41u32]);
    kernel.bound.set_bindings(gpu, bindings![&tensor, &tensor]);
    gpu.run(|cmd| kernel.dispatch(gpu, cmd, [1; 3]));
    assert_eq!(gpu.read::<u32>(&tensor), [42]);
}

#[test]
fn a_graphs_tensors_behind_a_descriptor_buffer_are_checked_when_it_runs() {
    with_profile("strict", || {
        let gpu = Gpu::with(Config { protected: true, ..Default::default() });
        let graph = sum_graph(&[8]);
        let run_with_first = |desc: Desc| {
            let mut tensors = gpu.graph_tensors(&graph);
            tensors[0] = gpu.tensor(&desc);
            let session = gpu.graph(&graph, Model::DescriptorBuffer, &tensors);
            gpu.try_run(|cmd| session.dispatch(&gpu, cmd))
        };
        gpu.tolerated("VUID-vkCmdDispatchDataGraphARM-pDescription-09930", run_with_first(words(&[8])));
        let secret = graph.resources[0].clone().flags(vk::TensorCreateFlagsARM::PROTECTED);
        gpu.tolerated("VUID-vkCmdDispatchDataGraphARM-commandBuffer-09800", run_with_first(secret));

        let bound = gpu.graph_bound(Model::DescriptorBuffer, &gpu.graph_tensors(&graph));
        let pipeline = gpu.try_graph(&graph, &bound, Default::default()).unwrap();
        let handle =
            gpu.try_unbound_session(pipeline, vk::DataGraphPipelineSessionCreateFlagsARM::PROTECTED).unwrap();
        for (mut bind, needs) in gpu.session_needs(handle) {
            let memory_type = gpu.memory_type(needs.memory_type_bits, vk::MemoryPropertyFlags::PROTECTED);
            bind.memory = gpu.try_allocate(needs.size, memory_type, std::ptr::null()).unwrap().handle;
            gpu.try_bind_session(&[bind]).unwrap();
        }
        let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, vk::CommandPoolCreateFlags::PROTECTED);
        gpu.record_into(cmd, |cmd| Session { handle, pipeline, bound }.dispatch(&gpu, cmd)).unwrap();
        let submitted =
            gpu.submit_with(cmd, next(&vk::ProtectedSubmitInfo::default().protected_submit(true)));
        gpu.tolerated("VUID-vkCmdDispatchDataGraphARM-commandBuffer-09801", submitted);
    });
}

#[test]
fn each_form_of_a_dispatch_names_its_own_rule_for_a_tensor_without_the_usage() {
    for model in [Model::Set, Model::DescriptorBuffer, Model::Heap] {
        let gpu = Gpu::open();
        let tensor = gpu.tensor(&words(&[1]).usage(vk::TensorUsageFlagsARM::DATA_GRAPH));
        let kernel = gpu.kernel(&glsl(INCREMENT), model, bindings![&tensor, &tensor]);
        let counts = gpu.buffer_from(&[1u32; 3]).handle;
        let run = |dispatch: &dyn Fn(vk::CommandBuffer)| {
            gpu.try_run(|cmd| {
                kernel.bind(&gpu, cmd);
                dispatch(cmd);
            })
        };
        gpu.tolerated(
            "VUID-vkCmdDispatchIndirect-pDescription-09900",
            run(&|cmd| unsafe { gpu.cmd_dispatch_indirect(cmd, counts, 0) }),
        );
        gpu.tolerated(
            "VUID-vkCmdDispatchBase-pDescription-09900",
            run(&|cmd| unsafe { gpu.cmd_dispatch_base(cmd, 0, 0, 0, 1, 1, 1) }),
        );
    }
}

#[test]
fn a_pipeline_that_is_limited_to_the_other_kind_of_protection() {
    use vk::{CommandPoolCreateFlags as Pool, PipelineCreateFlags as Flags};
    with_profile("strict", || {
        let gpu = Gpu::with(Config { protected: true, ..Default::default() });
        let bound = gpu.bound(Model::Set, bindings![&gpu.buffer(4)]);
        let bind = |flags, pool| {
            let pipeline = gpu
                .try_pipeline(&glsl(ENDLESS), &bound, ShaderOptions { flags, ..Default::default() })
                .unwrap();
            let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, pool);
            gpu.record_into(cmd, |cmd| unsafe { gpu.cmd_bind_pipeline(cmd, bound.point, pipeline) })
        };
        bind(Flags::NO_PROTECTED_ACCESS_EXT, Pool::empty()).unwrap();
        bind(Flags::PROTECTED_ACCESS_ONLY_EXT, Pool::PROTECTED).unwrap();
        assert!(gpu.instance.messages().is_empty());
        let rule = "VUID-vkCmdBindPipeline-pipelineProtectedAccess";
        gpu.tolerated(&format!("{rule}-07408"), bind(Flags::NO_PROTECTED_ACCESS_EXT, Pool::PROTECTED));
        gpu.tolerated(&format!("{rule}-07409"), bind(Flags::PROTECTED_ACCESS_ONLY_EXT, Pool::empty()));
    });
}
