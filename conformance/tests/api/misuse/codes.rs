//! What a failed call returns and prints.

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn failures_have_codes_that_the_registry_lists() {
    let gpu = Gpu::open();
    let check = |command: &str, error: Option<vk::Result>| {
        let error = error.expect(command);
        assert!(
            registry::command(command).unwrap().errors.contains(&error.as_raw()),
            "{command} gave {error:?}"
        );
        assert!(!gpu.instance.messages().is_empty(), "{command} gave no message");
    };
    let buffer = gpu.buffer(64);
    let bound = gpu.bound(Model::Set, bindings![&buffer]);
    let clock = glsl(
        "#extension GL_ARB_shader_clock : require
        layout(binding = 0) buffer Result { uvec2 time; };
        void main() { time = clock2x32ARB(); }",
    );
    check("vkCreateComputePipelines", gpu.try_pipeline(&clock, &bound, Default::default()).err());

    let captured = 12345u64;
    let replay =
        info!(OpaqueCaptureDescriptorDataCreateInfoEXT { opaque_capture_descriptor_data: next(&captured) });
    let desc = words(&[1]).flags(vk::TensorCreateFlagsARM::DESCRIPTOR_BUFFER_CAPTURE_REPLAY);
    check("vkCreateTensorARM", gpu.try_tensor(&desc, next(&replay)).err());

    let format = Format::ASTC_4X4_UNORM_BLOCK;
    let image = gpu.image(image_2d(Format::R8_UNORM, 4, 4)).handle;
    let image_view = info!(ImageViewCreateInfo { image, format, subresource_range: Image::ALL });
    let buffer_view = info!(BufferViewCreateInfo { buffer: buffer.handle, format, range: 16 });
    let statistics =
        info!(QueryPoolCreateInfo { query_type: vk::QueryType::PIPELINE_STATISTICS, query_count: 1 });
    unsafe {
        check("vkCreateImage", gpu.create_image(&image_2d(format, 4, 4), None).err());
        check("vkCreateImageView", gpu.create_image_view(&image_view, None).err());
        check("vkCreateBufferView", gpu.create_buffer_view(&buffer_view, None).err());
        check("vkCreateQueryPool", gpu.create_query_pool(&statistics, None).err());
        check("vkCreateBuffer", gpu.create_buffer(&info!(BufferCreateInfo { size: 1 << 60 }), None).err());
        let graphics = gpu.create_graphics_pipelines(Default::default(), &[Default::default()], None);
        check("vkCreateGraphicsPipelines", graphics.err().map(|(_, code)| code));
    }
}

#[test]
fn format_queries_refuse_values_that_the_device_does_not_know() {
    use vk::{ImageCreateFlags as Flags, ImageTiling as Tiling, ImageType as Type, ImageUsageFlags as Usage};
    let instance = Instance::new().unwrap();
    let query = |ty, tiling, usage, flags| unsafe {
        instance
            .get_physical_device_image_format_properties(
                instance.physical,
                Format::R8_UNORM,
                ty,
                tiling,
                usage,
                flags,
            )
            .err()
    };
    assert_eq!(query(Type::TYPE_3D, Tiling::LINEAR, Usage::SAMPLED, Flags::MUTABLE_FORMAT), None);
    let unknown = [
        query(Type::from_raw(7), Tiling::OPTIMAL, Usage::SAMPLED, Flags::empty()),
        query(Type::TYPE_2D, Tiling::DRM_FORMAT_MODIFIER_EXT, Usage::SAMPLED, Flags::empty()),
        query(Type::TYPE_2D, Tiling::OPTIMAL, Usage::VIDEO_DECODE_DST_KHR, Flags::empty()),
        query(Type::TYPE_2D, Tiling::OPTIMAL, Usage::SAMPLED, Flags::CORNER_SAMPLED_NV),
    ];
    assert_eq!(unknown, [Some(vk::Result::ERROR_FORMAT_NOT_SUPPORTED); 4]);
}

#[test]
fn a_mistake_in_a_loop_is_printed_once_and_many_of_one_kind_are_cut_short() {
    let runs = isolated(&[&[]], || {
        let gpu = Gpu::open();
        for round in 0..100 {
            assert!(gpu.try_tensor(&words(&[]), std::ptr::null()).is_err());
            assert!(gpu.try_tensor(&words(&[round + 1, 0]), std::ptr::null()).is_err());
        }
        assert_eq!(gpu.instance.messages().len(), 200);
        Vec::new()
    });
    let count = |text| runs[0].stderr.matches(text).count();
    assert_eq!(["arraylength", "is not positive", "further errors"].map(count), [1, 10, 1]);
}

#[test]
fn each_form_of_a_bind_names_its_own_rules() {
    let gpu = Gpu::open();
    let other = Gpu::on(gpu.instance.clone(), Config::default());
    let (buffer, needs) = gpu.unbound_buffer(1 << 16, vk::BufferUsageFlags::TRANSFER_SRC);
    let (image, image_needs) = gpu.unbound_image(&image_2d(Format::R8_UNORM, 256, 256));
    let memory = gpu.allocate(needs.size(4096)).handle;
    unsafe {
        gpu.refused("VUID-vkBindBufferMemory-None-10741", gpu.bind_buffer_memory(buffer, memory, 0));
        gpu.refused(
            "VUID-VkBindBufferMemoryInfo-None-10741",
            gpu.bind_buffer_memory2(&[info!(BindBufferMemoryInfo { buffer, memory })]),
        );
        gpu.refused("VUID-vkBindImageMemory-None-10737", gpu.bind_image_memory(image, memory, 0));
        gpu.refused(
            "VUID-VkBindImageMemoryInfo-pNext-01617",
            gpu.bind_image_memory2(&[info!(BindImageMemoryInfo { image, memory })]),
        );
        gpu.refused(
            "VUID-vkBindBufferMemory-memory-parent",
            gpu.bind_buffer_memory(buffer, other.allocate(needs).handle, 0),
        );
        let dedicated = gpu.allocate_with(image_needs, next(&info!(MemoryDedicatedAllocateInfo { image })));
        gpu.tolerated(
            "VUID-vkBindBufferMemory-memory-10925",
            gpu.bind_buffer_memory(buffer, dedicated.handle, 0),
        );
    }
}
