//! Descriptor indexing, and the less usual kinds of binding.

use softtensor_conformance::*;
use vk::{DescriptorBindingFlags as Flags, DescriptorType as Type};

use super::samplers::{nearest, numbered};
use super::*;

const POINT: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

/// A descriptor of one word.
fn holding(gpu: &Gpu, ty: Type, word: u32) -> Binding {
    let buffer = gpu.buffer_from(&[word]);
    let image = gpu.image(image_2d(Format::R32_UINT, 1, 1));
    gpu.write_image(&image, 0, &[word]);
    match ty {
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => Binding::buffer_range(ty, &buffer, 0, 4),
        Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE => Binding::separate(ty, &image, Default::default()),
        _ => Binding::texel_buffer(ty, texel_view(gpu, &buffer, Format::R32_UINT, 0)),
    }
}

#[test]
fn arrays_of_each_type_take_any_index_and_change_after_binding() {
    let gpu = Gpu::open();
    let kinds = [
        (Type::UNIFORM_BUFFER, ") uniform Given { uint word; }", "ONE.word"),
        (Type::STORAGE_BUFFER, ") buffer Given { uint word; }", "ONE.word"),
        (Type::SAMPLED_IMAGE, ") uniform utexture2D", "texelFetch(ONE, ivec2(0), 0).x"),
        (Type::STORAGE_IMAGE, ", r32ui) uniform uimage2D", "imageLoad(ONE, ivec2(0)).x"),
        (Type::UNIFORM_TEXEL_BUFFER, ") uniform utextureBuffer", "texelFetch(ONE, 0).x"),
        (Type::STORAGE_TEXEL_BUFFER, ", r32ui) uniform uimageBuffer", "imageLoad(ONE, 0).x"),
    ];
    for (ty, declaration, read) in kinds {
        let [same, own] =
            ["given[gl_NumWorkGroups.x]", "given[nonuniformEXT(i % 3)]"].map(|one| read.replace("ONE", one));
        let shader = glsl(&format!(
            "{} layout(local_size_x = 6) in;
            layout(binding = 0) buffer Result {{ uint result[]; }};
            layout(binding = 1 {declaration} given[];
            void main() {{ uint i = gl_LocalInvocationIndex; result[i] = 10 * {same} + {own}; }}",
            requiring("EXT_samplerless_texture_functions")
        ));
        let result = gpu.buffer(24);
        let array =
            |words: [u32; 3]| bindings![&result, Binding::array(words.map(|word| holding(&gpu, ty, word)))];
        let mut kernel = gpu.kernel(&shader, Model::UpdateAfterBind, array([0; 3]));
        let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
        kernel.bound.set_bindings(&gpu, array([4, 5, 6]));
        gpu.submit(cmd).unwrap();
        assert_eq!(result.read::<u32>(), [54, 55, 56, 54, 55, 56], "{ty:?}");
    }
}

#[test]
fn a_set_of_the_most_descriptors_may_be_partly_bound_and_updated_while_pending() {
    let gpu = Gpu::open();
    let most = gpu.instance.limits().max_per_stage_descriptor_storage_buffers;
    let ty = Type::STORAGE_BUFFER;
    let flags =
        [Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::PARTIALLY_BOUND | Flags::UPDATE_UNUSED_WHILE_PENDING];
    let flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let entries = [layout_entry(0, ty, most)];
    let layouts =
        [set_layout(&gpu, info!(DescriptorSetLayoutCreateInfo { p_next: next(&flags) }).bindings(&entries))];
    let shader = glsl(
        "layout(binding = 0) buffer Cell { uint word; } cells[];
        layout(push_constant) uniform Push { uint chosen; };
        void main() { cells[chosen].word = chosen; }",
    );
    let pipeline = pipeline_of(&gpu, Model::Set, &shader, &layouts);
    for count in [3, most] {
        let counts = [count];
        let variable =
            vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&counts);
        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: count }];
        let pool = vk::DescriptorPoolCreateInfo::default().pool_sizes(&sizes);
        let sets = allocate_sets(&gpu, pool, &layouts, next(&variable));
        let gate = gpu.semaphore(vk::SemaphoreType::TIMELINE);
        let start = |chosen: u32| {
            let cell = gpu.buffer(4);
            let target = info!(WriteDescriptorSet {
                dst_set: sets[0],
                dst_array_element: chosen,
                descriptor_type: ty
            });
            write_buffer(&gpu, target, &cell, 4);
            let cmd = gpu.record(|cmd| {
                let stage = vk::ShaderStageFlags::COMPUTE;
                unsafe { gpu.cmd_push_constants(cmd, pipeline.1, stage, 0, &chosen.to_le_bytes()) };
                dispatch_with_sets(&gpu, cmd, pipeline, &sets, &[]);
            });
            (cell, crate::common::enqueue(&gpu, gpu.queues[0], Some((gate, 1)), cmd.unwrap(), None))
        };
        let pending = [1, count - 1].map(start);
        unsafe { gpu.signal_semaphore(&info!(SemaphoreSignalInfo { semaphore: gate, value: 1 })) }.unwrap();
        let words = pending.map(|(cell, fence)| gpu.wait(fence).map(|()| cell.read::<u32>()[0]));
        assert_eq!(words, [Ok(1), Ok(count - 1)]);
    }
}

#[test]
fn the_largest_inline_block_changes_after_binding() {
    let gpu = Gpu::open();
    let limits: vk::PhysicalDeviceInlineUniformBlockProperties = gpu.instance.properties();
    let size = limits.max_inline_uniform_block_size;
    let entries =
        [layout_entry(0, Type::STORAGE_BUFFER, 1), layout_entry(1, Type::INLINE_UNIFORM_BLOCK, size)];
    let flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default()
        .binding_flags(&[Flags::UPDATE_AFTER_BIND; 2]);
    let info = info!(DescriptorSetLayoutCreateInfo {
        p_next: next(&flags),
        flags: vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL
    });
    let layouts = [set_layout(&gpu, info.bindings(&entries))];
    let sizes = entries.map(|entry| vk::DescriptorPoolSize {
        ty: entry.descriptor_type,
        descriptor_count: entry.descriptor_count,
    });
    let blocks = info!(DescriptorPoolInlineUniformBlockCreateInfo { max_inline_uniform_block_bindings: 1 });
    let pool = info!(DescriptorPoolCreateInfo {
        p_next: next(&blocks),
        flags: vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND
    });
    let sets = allocate_sets(&gpu, pool.pool_sizes(&sizes), &layouts, std::ptr::null());
    let shader = glsl(&format!(
        "layout(binding = 0) buffer Result {{ uint result; }};
        layout(binding = 1) uniform Inline {{ layout(offset = {}) uint last; }};
        void main() {{ result = last; }}",
        size - 4
    ));
    let pipeline = pipeline_of(&gpu, Model::Set, &shader, &layouts);
    let result = gpu.buffer(4);
    let target = info!(WriteDescriptorSet { dst_set: sets[0], descriptor_type: Type::STORAGE_BUFFER });
    write_buffer(&gpu, target, &result, 4);
    let cmd = gpu.record(|cmd| dispatch_with_sets(&gpu, cmd, pipeline, &sets, &[])).unwrap();
    let data = vk::WriteDescriptorSetInlineUniformBlock::default().data(&[9, 0, 0, 0]);
    let write = vk::WriteDescriptorSet { p_next: next(&data), descriptor_count: 4, ..target };
    let write = write.descriptor_type(Type::INLINE_UNIFORM_BLOCK).dst_binding(1).dst_array_element(size - 4);
    unsafe { gpu.update_descriptor_sets(&[write], &[]) };
    gpu.submit(cmd).unwrap();
    assert_eq!(result.read::<u32>(), [9]);
}

#[test]
fn the_most_descriptors_are_pushed_beside_a_descriptor_buffer() {
    use vk::DescriptorSetLayoutCreateFlags as LayoutFlags;
    let gpu = Gpu::open();
    let most =
        gpu.instance.properties::<vk::PhysicalDevicePushDescriptorPropertiesKHR>().max_push_descriptors;
    let result = gpu.buffer(4);
    let mut stored = gpu.bound(Model::DescriptorBuffer, bindings![&result]);
    let entries = [layout_entry(0, Type::STORAGE_BUFFER, most)];
    let flags = LayoutFlags::PUSH_DESCRIPTOR_KHR | LayoutFlags::DESCRIPTOR_BUFFER_EXT;
    let pushed = set_layout(&gpu, info!(DescriptorSetLayoutCreateInfo { flags }).bindings(&entries));
    let shader = glsl(&format!(
        "layout(binding = 0) buffer Result {{ uint result; }};
        layout(set = 1, binding = 0) readonly buffer Part {{ uint word; }} parts[{most}];
        void main() {{ for (uint i = 0; i < {most}; i++) result += parts[i].word; }}"
    ));
    let (pipeline, layout) =
        pipeline_of(&gpu, Model::DescriptorBuffer, &shader, &[stored.set_layout, pushed]);
    stored.layout = layout;
    let part =
        |word| vk::DescriptorBufferInfo { buffer: gpu.buffer_from(&[word]).handle, offset: 0, range: 4 };
    let parts = Vec::from_iter((0..most).map(part));
    let write = info!(WriteDescriptorSet { descriptor_type: Type::STORAGE_BUFFER }).buffer_info(&parts);
    gpu.run(|cmd| unsafe {
        Kernel { pipeline, bound: stored }.bind(&gpu, cmd);
        gpu.push_descriptor.cmd_push_descriptor_set(cmd, POINT, layout, 1, &[write]);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!(result.read::<u32>(), [(0..most).sum::<u32>()]);
}

#[test]
fn heaps_hold_images_and_samplers_and_a_mapping_may_embed_one() {
    use vk::SamplerAddressMode as Address;
    let gpu = Gpu::open();
    let heaps: vk::PhysicalDeviceDescriptorHeapPropertiesEXT = gpu.instance.properties();
    let image = numbered(&gpu, image_2d(Format::R32_SFLOAT, 4, 1));
    let result = gpu.buffer(8);
    // The image's descriptor replaces the second buffer's.
    let bound = gpu.bound(Model::Heap, bindings![&result, &result]);
    let view = info!(ImageViewCreateInfo { image: image.handle, format: image.info.format });
    let view = view.view_type(vk::ImageViewType::TYPE_2D).subresource_range(Image::ALL);
    let described = info!(ImageDescriptorInfoEXT { p_view: &view, layout: vk::ImageLayout::GENERAL });
    let data = vk::ResourceDescriptorDataEXT { p_image: &described };
    let [stored, embedded] = [Address::REPEAT, Address::CLAMP_TO_EDGE]
        .map(|address_mode_u| info!(SamplerCreateInfo { address_mode_u }));
    let reserved_range_size = heaps.min_sampler_heap_reserved_range_with_embedded;
    let samplers = gpu.buffer_for(512 + reserved_range_size, vk::BufferUsageFlags::DESCRIPTOR_HEAP_EXT);
    let place = |heap: Buffer, offset, size| vk::HostAddressRangeEXT {
        address: heap.memory.at(offset, size).cast(),
        size,
    };
    unsafe {
        let target = place(bound.storage.unwrap(), bound.offset(1), heaps.image_descriptor_size as usize);
        let info = info!(ResourceDescriptorInfoEXT { ty: Type::SAMPLED_IMAGE, data });
        gpu.arm.write_resource_descriptors_ext(gpu.handle(), 1, &info, &target).result().unwrap();
        let target = place(samplers, 256, heaps.sampler_descriptor_size as usize);
        gpu.arm.write_sampler_descriptors_ext(gpu.handle(), 1, &stored, &target).result().unwrap();
    }

    let mut mappings = bound.heap_mappings();
    mappings.push(vk::DescriptorSetAndBindingMappingEXT { first_binding: 2, ..mappings[1] });
    mappings[1].source_data.constant_offset.sampler_heap_offset = 256;
    mappings[2].source_data.constant_offset.p_embedded_sampler = &embedded;
    let shader = glsl(
        "layout(binding = 0) buffer Result { vec2 result; };
        layout(binding = 1) uniform sampler2D repeated;
        layout(binding = 2) uniform sampler2D clamped;
        void main() { result = vec2(textureLod(repeated, vec2(1.3), 0).r, textureLod(clamped, vec2(1.3), 0).r); }",
    );
    let options = ShaderOptions { mappings: Some(&mappings), ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
    let heap_range = vk::DeviceAddressRangeKHR { address: samplers.address, size: samplers.size };
    let heap = info!(BindHeapInfoEXT { heap_range, reserved_range_offset: 512, reserved_range_size });
    gpu.run(|cmd| {
        unsafe { gpu.arm.cmd_bind_sampler_heap_ext(cmd, &heap) };
        kernel.dispatch(&gpu, cmd, [1; 3]);
    });
    assert_eq!(result.read::<f32>(), [1.0, 3.0]);
}

#[test]
fn a_descriptor_buffer_ignores_an_images_layout() {
    let gpu = Gpu::open();
    let image = numbered(&gpu, image_2d(Format::R32_SFLOAT, 4, 1));
    let result = gpu.buffer(4);
    let shader = glsl(
        "layout(binding = 0) buffer Result { float result; };
        layout(binding = 1) uniform sampler2D image;
        void main() { result = texelFetch(image, ivec2(3, 0), 0).r; }",
    );
    // The descriptor says GENERAL.
    let source = nearest(&gpu, &image);
    let kernel = gpu.kernel(&shader, Model::DescriptorBuffer, bindings![&result, source]);
    gpu.run(|cmd| {
        gpu.transition(cmd, &image, vk::ImageLayout::GENERAL, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        kernel.dispatch(&gpu, cmd, [1; 3]);
    });
    assert_eq!(result.read::<f32>(), [3.0]);
}
