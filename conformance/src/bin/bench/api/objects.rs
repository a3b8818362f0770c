//! Creating and destroying objects.

use std::ptr::null;

use softtensor_conformance::*;

use super::{TINY_BUFFER_SHADER, tiny_kernel};
use crate::measure;

pub fn start_up() {
    measure("instance and device, create and destroy", 1, || drop(Gpu::open()));
}

pub fn tensors() {
    let gpu = Gpu::open();
    let desc = Desc::linear(Format::R32_SFLOAT, &[1, 32, 32, 16]);
    let (memory, device, description) = (gpu.tensor(&desc).memory.handle, gpu.handle(), desc.description());
    let info = info!(TensorCreateInfoARM { p_description: &description });
    measure("tensor: create, bind, view and destroy", 200, || unsafe {
        let (mut tensor, mut view) = Default::default();
        gpu.arm.create_tensor_arm(device, &info, null(), &mut tensor).result().unwrap();
        gpu.try_bind(tensor, memory, 0).unwrap();
        let view_info = info!(TensorViewCreateInfoARM { tensor, format: desc.format });
        gpu.arm.create_tensor_view_arm(device, &view_info, null(), &mut view).result().unwrap();
        gpu.arm.destroy_tensor_view_arm(device, view, null());
        gpu.arm.destroy_tensor_arm(device, tensor, null());
    });
}

pub fn resources() {
    let gpu = Gpu::open();
    let buffer = gpu.buffer(4096);
    let info = info!(BufferCreateInfo { size: 4096, usage: vk::BufferUsageFlags::STORAGE_BUFFER });
    measure("buffer: create, bind and destroy", 200, || unsafe {
        let handle = gpu.create_buffer(&info, None).unwrap();
        gpu.bind_buffer_memory(handle, buffer.memory.handle, 0).unwrap();
        gpu.destroy_buffer(handle, None);
    });
    let info = image_2d(Format::R8G8B8A8_UNORM, 300, 200);
    let memory = gpu.allocate(gpu.unbound_image(&info).1).handle;
    measure("image: create, bind, view and destroy", 200, || unsafe {
        let image = gpu.create_image(&info, None).unwrap();
        gpu.bind_image_memory(image, memory, 0).unwrap();
        let (view_type, format) = (vk::ImageViewType::TYPE_2D, info.format);
        let view = info!(ImageViewCreateInfo { image, view_type, format, subresource_range: Image::ALL });
        gpu.destroy_image_view(gpu.create_image_view(&view, None).unwrap(), None);
        gpu.destroy_image(image, None);
    });
    measure("sampler: create and destroy", 200, || unsafe {
        gpu.destroy_sampler(gpu.create_sampler(&Default::default(), None).unwrap(), None);
    });
    measure("fence, semaphore and event: create and destroy", 200, || unsafe {
        gpu.destroy_fence(gpu.create_fence(&Default::default(), None).unwrap(), None);
        gpu.destroy_semaphore(gpu.create_semaphore(&Default::default(), None).unwrap(), None);
        gpu.destroy_event(gpu.create_event(&Default::default(), None).unwrap(), None);
    });
}

pub fn pools() {
    let gpu = Gpu::open();
    let layouts = [tiny_kernel(&gpu).bound.set_layout; 50];
    let sizes = [vk::DescriptorPoolSize { ty: vk::DescriptorType::STORAGE_BUFFER, descriptor_count: 100 }];
    let info = info!(DescriptorPoolCreateInfo { max_sets: 50 }).pool_sizes(&sizes);
    let descriptor_pool = gpu.own(unsafe { gpu.create_descriptor_pool(&info, None) }.unwrap());
    let info = info!(DescriptorSetAllocateInfo { descriptor_pool }).set_layouts(&layouts);
    measure("50 descriptor sets: allocate and reset", 5, || unsafe {
        gpu.allocate_descriptor_sets(&info).unwrap();
        gpu.reset_descriptor_pool(descriptor_pool, Default::default()).unwrap();
    });
    let info = info!(CommandPoolCreateInfo { queue_family_index: gpu.family });
    let command_pool = gpu.own(unsafe { gpu.create_command_pool(&info, None) }.unwrap());
    let (info, buffer) =
        (info!(CommandBufferAllocateInfo { command_pool, command_buffer_count: 1 }), gpu.buffer(64));
    measure("command buffer: allocate, record a fill and free", 200, || unsafe {
        let cmds = gpu.allocate_command_buffers(&info).unwrap();
        gpu.record_into(cmds[0], |cmd| gpu.cmd_fill_buffer(cmd, buffer.handle, 0, 64, 1)).unwrap();
        gpu.free_command_buffers(command_pool, &cmds);
    });
}

pub fn memory() {
    let gpu = Gpu::open();
    for (name, allocation_size) in [("4 KiB", 4 << 10), ("16 MiB", 16 << 20)] {
        let info =
            info!(MemoryAllocateInfo { allocation_size, memory_type_index: gpu.memory_type(!0, HOST) });
        measure(&format!("memory: allocate, map, touch and free {name}"), 20, || unsafe {
            let memory = gpu.allocate_memory(&info, None).unwrap();
            gpu.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())
                .unwrap()
                .cast::<u8>()
                .write_volatile(1);
            gpu.free_memory(memory, None);
        });
    }
}

pub fn external_memory() {
    let gpu = Gpu::open();
    let (handle_type, size) = (vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD, 1 << 20);
    let (export, memory_type) =
        (info!(ExportMemoryAllocateInfo { handle_types: handle_type }), gpu.memory_type(!0, HOST));
    let memory = gpu.try_allocate(size, memory_type, next(&export)).unwrap().handle;
    let files = ash::khr::external_memory_fd::Device::new(&gpu.instance, &gpu);
    measure("memory: export, import, map and free 1 MiB", 20, || {
        let fd = unsafe { files.get_memory_fd(&info!(MemoryGetFdInfoKHR { memory, handle_type })) }.unwrap();
        let import = info!(ImportMemoryFdInfoKHR { handle_type, fd });
        gpu.destroy(gpu.try_allocate(size, memory_type, next(&import)).unwrap().handle);
    });
}

pub fn pipeline_cache() {
    let gpu = Gpu::open();
    let (spirv, bound) =
        (glsl(TINY_BUFFER_SHADER), gpu.bound(Model::Set, bindings![&gpu.buffer(4), &gpu.buffer(4)]));
    let cache = gpu.own(unsafe { gpu.create_pipeline_cache(&Default::default(), None) }.unwrap());
    measure("compute pipeline from a warm cache", 10, || {
        gpu.destroy(gpu.try_pipeline(&spirv, &bound, ShaderOptions { cache, ..Default::default() }).unwrap())
    });
    let variants = (0..20).map(|step| glsl(&TINY_BUFFER_SHADER.replace("+ 1", &format!("* {}", step + 2))));
    let variants: Vec<_> = variants.collect();
    let create_all = |cache| {
        for spirv in &variants {
            gpu.destroy(
                gpu.try_pipeline(spirv, &bound, ShaderOptions { cache, ..Default::default() }).unwrap(),
            );
        }
    };
    create_all(cache);
    measure("cache of 21 pipelines: save, load and create 20", 1, || unsafe {
        let data = gpu.get_pipeline_cache_data(cache).unwrap();
        let loaded = gpu
            .create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(&data), None)
            .unwrap();
        create_all(loaded);
        gpu.destroy_pipeline_cache(loaded, None);
    });
}
