//! The cost of Vulkan calls and transfers. The peer runs cases named `tensor-*` under its layers.

use std::hint::black_box;
use std::ptr::null;

use softtensor_conformance::*;

use crate::{measure, measure_commands, measure_rounds};

pub fn cases() -> Vec<(String, Box<dyn Fn()>)> {
    let plain: [(&str, fn()); 8] = [
        ("tensor-start-up", start_up),
        ("tensor-objects", tensor_objects),
        ("tensor-copies", tensor_copies),
        ("objects", objects),
        ("buffer-transfers", buffer_transfers),
        ("image-transfers", image_transfers),
        ("external-memory", external_memory),
        ("pipeline-cache", pipeline_cache),
    ];
    let mut cases: Vec<(String, Box<dyn Fn()>)> =
        plain.map(|(name, run)| (name.into(), Box::new(run) as _)).into();
    for model in Model::ALL {
        cases.push((format!("tensor-binding-{model:?}"), Box::new(move || binding(model, true))));
        cases.push((format!("buffer-binding-{model:?}"), Box::new(move || binding(model, false))));
    }
    cases
}

fn start_up() {
    measure("instance and device, create and destroy", 1, || drop(Gpu::open()));
}

fn tensor_objects() {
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

/// Reports `name`, and beside it a `memcpy` of as many bytes.
fn measure_transfer(gpu: &Gpu, name: &str, bytes: usize, commands: impl FnOnce(vk::CommandBuffer)) {
    measure_commands(gpu, name, 1, commands);
    let (source, mut destination) = (vec![1u8; bytes], vec![2u8; bytes]);
    measure(&format!("memcpy {name}"), 1, || black_box(&mut destination).copy_from_slice(black_box(&source)));
}

fn tensor_copies() {
    let gpu = Gpu::open();
    let (byte, float) = (Format::R8_UINT, Format::R32_SFLOAT);
    let (pixels, features) = ([1, 2048, 2048, 3], [1, 512, 512, 12]);
    let padded_pixels = Desc::strided(byte, &pixels, &[1 << 24, 1 << 13, 4, 1]);
    let padded_features = Desc::strided(float, &features, &[1 << 24, 1 << 15, 64, 4]);
    let packed = |format, shape: &[i64]| (Desc::linear(format, shape), Desc::linear(format, shape));
    let copies = [
        ("packed, 64 MiB", packed(float, &[16, 1024, 1024])),
        ("packed, 1 MiB", packed(float, &[4, 256, 256])),
        ("3-byte rows into padding, 12 MiB", (Desc::linear(byte, &pixels), padded_pixels.clone())),
        ("3-byte rows out of padding, 12 MiB", (padded_pixels, Desc::linear(byte, &pixels))),
        ("48-byte rows into padding, 12 MiB", (Desc::linear(float, &features), padded_features)),
        (
            "4000-byte rows, 16 MB",
            (Desc::linear(float, &[4000, 1000]), Desc::strided(float, &[4000, 1000], &[4096, 4])),
        ),
    ];
    for (name, (from, to)) in copies {
        let (source, destination) = (gpu.tensor(&from), gpu.tensor(&to));
        source.memory.fill(7);
        let name = format!("tensor copy: {name}");
        measure_transfer(&gpu, &name, from.packed_size(), |cmd| {
            gpu.copy(cmd, source.handle, destination.handle)
        });
        assert_eq!(destination.memory.read::<u8>(to.offsets().last().unwrap() as u64, 1), [7]);
    }
}

fn objects() {
    let gpu = Gpu::open();
    let buffer = gpu.buffer(4096);
    let info = info!(BufferCreateInfo { size: 4096, usage: vk::BufferUsageFlags::STORAGE_BUFFER });
    measure("buffer: create, bind and destroy", 200, || unsafe {
        let handle = gpu.create_buffer(&info, None).unwrap();
        gpu.bind_buffer_memory(handle, buffer.memory.handle, 0).unwrap();
        gpu.destroy_buffer(handle, None);
    });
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
    let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, Default::default());
    let fill = |cmd| {
        unsafe { gpu.cmd_fill_buffer(cmd, buffer.handle, 0, 64, 1) };
        gpu.barrier(cmd);
    };
    measure_rounds("record a fill and a barrier", 500, || {
        gpu.record_into(cmd, |cmd| (0..500).for_each(|_| fill(cmd))).unwrap()
    });
    measure_commands(&gpu, "submit to fence: no command", 50, |_| {});
}

fn buffer_transfers() {
    let gpu = Gpu::open();
    let size = 32 << 20;
    let (source, destination) = (gpu.buffer(size).handle, gpu.buffer(size).handle);
    measure_transfer(&gpu, "buffer copy, 32 MiB", size as usize, |cmd| unsafe {
        gpu.cmd_copy_buffer(cmd, source, destination, &[info!(BufferCopy { size })])
    });
    measure_transfer(&gpu, "buffer fill, 32 MiB", size as usize, |cmd| unsafe {
        gpu.cmd_fill_buffer(cmd, destination, 0, size, 0x01020304)
    });
}

fn image_transfers() {
    let gpu = Gpu::open();
    let (format, layout, bytes) = (Format::R8G8B8A8_UNORM, vk::ImageLayout::GENERAL, 1920 * 1080 * 4);
    let (frame, half) = (gpu.image(image_2d(format, 1920, 1080)), gpu.image(image_2d(format, 960, 540)));
    let buffer = gpu.buffer_from(&random_bytes(1, bytes));
    measure_transfer(&gpu, "image upload, 1080p", bytes, |cmd| gpu.upload(cmd, &buffer, &frame, 0));
    measure_transfer(&gpu, "image download, 1080p", bytes, |cmd| gpu.download(cmd, &frame, 0, &buffer));
    let corners = |x, y| [Default::default(), vk::Offset3D { x, y, z: 1 }];
    let blit = vk::ImageBlit {
        src_subresource: frame.level(0).image_subresource,
        src_offsets: corners(1920, 1080),
        dst_subresource: half.level(0).image_subresource,
        dst_offsets: corners(960, 540),
    };
    measure_commands(&gpu, "image blit, 1080p to half", 1, |cmd| unsafe {
        gpu.cmd_blit_image(cmd, frame.handle, layout, half.handle, layout, &[blit], vk::Filter::LINEAR)
    });
    measure_commands(&gpu, "image clear, 1080p", 1, |cmd| unsafe {
        let colour = vk::ClearColorValue { float32: [0.1, 0.2, 0.3, 1.0] };
        gpu.cmd_clear_color_image(cmd, frame.handle, layout, &colour, &[Image::ALL])
    });
    // A blit needs a graphics queue, and Softtensor says so.
    gpu.instance.messages();
}

fn external_memory() {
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

const TINY_BUFFER_SHADER: &str = "
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 1) buffer B { uint b[]; };
    void main() { b[0] = a[0] + 1; }";

const TINY_TENSOR_SHADER: &str = "
    layout(binding = 0) uniform tensorARM<uint, 1> a;
    layout(binding = 1) uniform tensorARM<uint, 1> b;
    void main() { uint v; tensorReadARM(a, uint[](0), v); tensorWriteARM(b, uint[](0), v + 1); }";

fn pipeline_cache() {
    let gpu = Gpu::open();
    let (spirv, bound) =
        (glsl(TINY_BUFFER_SHADER), gpu.bound(Model::Set, bindings![&gpu.buffer(4), &gpu.buffer(4)]));
    let cache = gpu.own(unsafe { gpu.create_pipeline_cache(&Default::default(), None) }.unwrap());
    measure("compute pipeline from a warm cache", 10, || {
        gpu.destroy(gpu.try_pipeline(&spirv, &bound, ShaderOptions { cache, ..Default::default() }).unwrap())
    });
}

fn binding(model: Model, tensors: bool) {
    let gpu = Gpu::open();
    let (kind, source, bindings, output) = if tensors {
        let [a, b] = [41u32, 0].map(|value| gpu.tensor_from(&Desc::linear(Format::R32_UINT, &[1]), &[value]));
        ("tensors", TINY_TENSOR_SHADER, bindings![&a, &b], b.memory)
    } else {
        let [a, b] = [41u32, 0].map(|value| gpu.buffer_from(&[value]));
        ("buffers", TINY_BUFFER_SHADER, bindings![&a, &b], b.memory)
    };
    let kernel = gpu.kernel(&glsl(source), model, bindings);
    gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(output.read::<u32>(0, 1), [42]);

    let name = |step| format!("{model:?}, two {kind}: {step}");
    if model != Model::Push {
        measure(&name("update"), 200, || kernel.bound.update(&gpu));
    }
    let cmd = gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, Default::default());
    measure_rounds(&name("record bind and dispatch"), 200, || {
        gpu.record_into(cmd, |cmd| (0..200).for_each(|_| kernel.dispatch(&gpu, cmd, [1; 3]))).unwrap()
    });
    measure_commands(&gpu, &name("submit to fence"), 50, |cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
}
