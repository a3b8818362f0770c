//! A process that is short of address space gets `VK_ERROR_OUT_OF_HOST_MEMORY`, and can go on.

use softtensor_conformance::*;

use super::limit_address_space;
use crate::common::*;

/// Calls `grow` with 48 MiB to spare until it fails, and then checks that the device still works.
fn exhaust<T>(prepare: impl FnOnce(&Gpu) -> T, grow: impl Fn(&Gpu, &T) -> VkResult<()>) {
    // With one arena, the C library has no address space of its own in hand.
    isolated(&[&[("MALLOC_ARENA_MAX", "1"), ("SOFTTENSOR_CHECK", "")]], || {
        let gpu = Gpu::open();
        let shader = glsl(INCREMENT);
        let prepared = prepare(&gpu);
        gpu.run(|_| {});
        limit_address_space(48 << 20);
        let error = std::iter::repeat_with(|| grow(&gpu, &prepared)).find_map(Result::err);
        limit_address_space(1 << 30);
        assert_eq!(error, Some(vk::Result::ERROR_OUT_OF_HOST_MEMORY));
        gpu.reported("out-of-memory");
        let tensor = gpu.tensor_from(&words(&[1]), &[41u32]);
        gpu.compute(&shader, bindings![&tensor, &tensor], [1; 3]);
        assert_eq!(gpu.read::<u32>(&tensor), [42]);
        Vec::new()
    });
}

#[test]
fn buffers() {
    let info = info!(BufferCreateInfo { size: 16, usage: vk::BufferUsageFlags::TRANSFER_SRC });
    exhaust(|_| (), |gpu, ()| unsafe { gpu.create_buffer(&info, None) }.map(drop));
}

#[test]
fn command_buffers() {
    exhaust(
        |gpu| gpu.own(unsafe { gpu.create_command_pool(&Default::default(), None) }.unwrap()),
        |gpu, &command_pool| {
            let info = info!(CommandBufferAllocateInfo { command_pool, command_buffer_count: 1 });
            let allocate = gpu.fp_v1_0().allocate_command_buffers;
            unsafe { allocate(gpu.handle(), &info, &mut vk::CommandBuffer::null()) }.result()
        },
    );
}

fn record_many(count: u32, command: impl Fn(&Gpu, vk::CommandBuffer, vk::Buffer)) {
    exhaust(
        |gpu| (gpu.record(|_| {}).unwrap(), gpu.buffer(1 << 16).handle),
        |gpu, &(cmd, buffer)| gpu.record_into(cmd, |cmd| (0..count).for_each(|_| command(gpu, cmd, buffer))),
    );
}

#[test]
fn recorded_commands() {
    record_many(3_000_000, |gpu, cmd, buffer| unsafe { gpu.cmd_fill_buffer(cmd, buffer, 0, 4, 0) });
}

#[test]
fn recorded_data() {
    record_many(2000, |gpu, cmd, buffer| unsafe { gpu.cmd_update_buffer(cmd, buffer, 0, &[0; 1 << 16]) });
}

#[test]
fn a_large_query_pool() {
    let info = info!(QueryPoolCreateInfo { query_type: vk::QueryType::TIMESTAMP, query_count: 1 << 24 });
    exhaust(|_| (), |gpu, ()| unsafe { gpu.create_query_pool(&info, None) }.map(drop));
}

#[test]
fn large_descriptor_sets() {
    let ty = vk::DescriptorType::STORAGE_BUFFER;
    let prepare = |gpu: &Gpu| unsafe {
        let bindings = [info!(DescriptorSetLayoutBinding { descriptor_type: ty, descriptor_count: 1 << 20 })];
        let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 << 30 }];
        let pool = info!(DescriptorPoolCreateInfo { max_sets: 1 << 10 }).pool_sizes(&sizes);
        (
            [gpu.create_descriptor_set_layout(&layout, None).unwrap()],
            gpu.create_descriptor_pool(&pool, None).unwrap(),
        )
    };
    exhaust(prepare, |gpu, &(ref layouts, descriptor_pool)| {
        let info = info!(DescriptorSetAllocateInfo { descriptor_pool }).set_layouts(layouts);
        unsafe { gpu.allocate_descriptor_sets(&info) }.map(drop)
    });
}

#[test]
fn large_shader_modules() {
    let mut code = glsl(INCREMENT);
    code.resize(8 << 20, 1 << 16);
    let info = vk::ShaderModuleCreateInfo::default().code(&code);
    exhaust(|_| (), |gpu, ()| unsafe { gpu.create_shader_module(&info, None) }.map(drop));
}

#[test]
fn pipelines() {
    let prepare = |gpu: &Gpu| {
        let tensor = gpu.tensor(&words(&[1]));
        (gpu.module(&glsl(INCREMENT)).unwrap(), gpu.bound(Model::Set, bindings![&tensor, &tensor]).layout)
    };
    exhaust(prepare, |gpu, &(module, layout)| {
        let stage = info!(PipelineShaderStageCreateInfo { stage: vk::ShaderStageFlags::COMPUTE, module });
        let info = info!(ComputePipelineCreateInfo { stage: stage.name(c"main"), layout });
        unsafe { gpu.create_compute_pipelines(Default::default(), &[info], None) }
            .map(drop)
            .map_err(|(_, code)| code)
    });
}
