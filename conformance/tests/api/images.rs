//! Images in shaders and transfers, and images that alias tensors.

use softtensor_conformance::*;
use vk::{Filter, ImageLayout, SamplerAddressMode as Address};

use crate::common::*;

#[test]
fn every_level_and_layer_keeps_its_own_texels() {
    let gpu = Gpu::open();
    let flat = image_2d(Format::R32_UINT, 13, 6).mip_levels(3);
    let volume = flat.image_type(vk::ImageType::TYPE_3D).extent(flat.extent.depth(5));
    let line = flat.image_type(vk::ImageType::TYPE_1D).extent(flat.extent.height(1)).array_layers(2);
    for info in [flat.array_layers(4), volume, line] {
        let image = gpu.image(info);
        let texels = |level| {
            let vk::Extent3D { width, height, depth } = image.level(level).image_extent;
            random_bytes(level.into(), (4 * width * height * depth * info.array_layers) as usize)
        };
        (0..3).for_each(|level| gpu.write_image(&image, level, &texels(level)));
        (0..3).for_each(|level| assert_eq!(gpu.read_image::<u8>(&image, level), texels(level)));
    }
}

#[test]
fn clears_convert_to_the_format_and_copies_move_a_rectangle() {
    let gpu = Gpu::open();
    let [source, target] = [0; 2].map(|_| gpu.image(image_2d(Format::R8G8B8A8_UNORM, 3, 2)));
    gpu.write_image(&source, 0, &iota(6));
    let layers = source.level(0).image_subresource;
    let region = info!(ImageCopy {
        src_subresource: layers,
        src_offset: vk::Offset3D { x: 1, y: 1, z: 0 },
        dst_subresource: layers,
        extent: vk::Extent3D { width: 2, height: 1, depth: 1 },
    });
    gpu.run(|cmd| unsafe {
        let colour = vk::ClearColorValue { float32: [0.0, 0.2, 1.0, 7.0] };
        gpu.cmd_clear_color_image(cmd, target.handle, ImageLayout::GENERAL, &colour, &[Image::ALL]);
        gpu.barrier(cmd);
        gpu.cmd_copy_image(
            cmd,
            source.handle,
            ImageLayout::GENERAL,
            target.handle,
            ImageLayout::GENERAL,
            &[region],
        );
    });
    let clear = u32::from_le_bytes([0, 51, 255, 255]);
    assert_eq!(gpu.read_image::<u32>(&target, 0), [4, 5, clear, clear, clear, clear]);
}

#[test]
fn samplers_filter_and_address_as_specified() {
    let gpu = Gpu::open();
    let image = gpu.image(image_2d(Format::R16G16B16A16_SFLOAT, 4, 1).mip_levels(2));
    let texels = |values: &[f32]| Vec::from_iter(values.iter().map(|&value| [half::f16::from_f32(value); 4]));
    gpu.write_image(&image, 0, &texels(&[8.0, 16.0, 32.0, 64.0]));
    gpu.write_image(&image, 1, &texels(&[2.0, 4.0]));
    let shader = glsl(
        "layout(binding = 0) uniform sampler2D image;
        layout(binding = 1) buffer Probe { float u, lod, result; };
        void main() { result = textureLod(image, vec2(u, 0.5), lod).r; }",
    );
    for (filter, address, u, lod, expected) in [
        (Filter::NEAREST, Address::REPEAT, 1.3, 0.0, 16.0),
        (Filter::NEAREST, Address::MIRRORED_REPEAT, 1.3, 0.0, 32.0),
        (Filter::NEAREST, Address::CLAMP_TO_EDGE, 1.3, 0.0, 64.0),
        (Filter::NEAREST, Address::CLAMP_TO_BORDER, -0.1, 0.0, 1.0),
        (Filter::NEAREST, Address::REPEAT, 0.8, 1.0, 4.0),
        (Filter::LINEAR, Address::REPEAT, 0.0, 0.0, 36.0),
        (Filter::LINEAR, Address::CLAMP_TO_BORDER, 0.0, 0.0, 4.5),
        (Filter::LINEAR, Address::CLAMP_TO_EDGE, 0.4375, 0.0, 20.0),
        (Filter::LINEAR, Address::CLAMP_TO_EDGE, 0.5, 0.5, 13.5),
    ] {
        let probe = gpu.buffer_from(&[u, lod, 0f32]);
        gpu.compute(
            &shader,
            bindings![Binding::sampled(&image, gpu.sampler(filter, address)), &probe],
            [1; 3],
        );
        assert_eq!(probe.read::<f32>()[2], expected, "{filter:?} {address:?} at {u}, level {lod}");
    }
}

#[test]
fn storage_images_take_atomics_through_every_model_with_images() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(local_size_x = 10) in;
        layout(binding = 0, r32ui) uniform uimage2D counts;
        void main() { imageAtomicAdd(counts, ivec2(gl_GlobalInvocationID.x % 2, 0), imageSize(counts).x); }",
    );
    for model in Model::ALL.into_iter().filter(|&model| model != Model::Heap) {
        let image = gpu.image(image_2d(Format::R32_UINT, 3, 1));
        gpu.write_image(&image, 0, &iota(3));
        let kernel = gpu.kernel(&shader, model, bindings![&image]);
        gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1000, 1, 1]));
        assert_eq!(gpu.read_image::<u32>(&image, 0), [15000, 15001, 2], "{model:?}");
    }
}

#[test]
fn texel_buffers_convert_their_formats() {
    use vk::DescriptorType as Type;
    let gpu = Gpu::open();
    let (source, result) = (gpu.buffer_from(&[0u8, 255, 0, 255]), gpu.buffer(16));
    let view = |buffer: &Buffer, format| {
        let info = info!(BufferViewCreateInfo { buffer: buffer.handle, format, range: vk::WHOLE_SIZE });
        gpu.own(unsafe { gpu.create_buffer_view(&info, None) }.unwrap())
    };
    let shader = glsl(
        "#extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0) uniform textureBuffer source;
        layout(binding = 1, rgba32f) uniform imageBuffer result;
        void main() { imageStore(result, 0, texelFetch(source, 0) + float(textureSize(source))); }",
    );
    let bindings = vec![
        Binding::texel_buffer(Type::UNIFORM_TEXEL_BUFFER, view(&source, Format::R8G8B8A8_UNORM)),
        Binding::texel_buffer(Type::STORAGE_TEXEL_BUFFER, view(&result, Format::R32G32B32A32_SFLOAT)),
    ];
    gpu.compute(&shader, bindings, [1; 3]);
    assert_eq!(result.read::<f32>(), [1.0, 2.0, 1.0, 2.0]);
}

/// Binds an image and a tensor to the same memory. The tensor's description may depend on the image.
fn alias(gpu: &Gpu, info: vk::ImageCreateInfo<'static>, desc: impl Fn(vk::Image) -> Desc) -> (Image, Tensor) {
    let (image, image_needs) = gpu.unbound_image(&info);
    let desc = desc(image);
    let tensor = gpu.unbound(&desc);
    let needs = gpu.needs(tensor);
    let needs = needs
        .size(needs.size.max(image_needs.size))
        .memory_type_bits(needs.memory_type_bits & image_needs.memory_type_bits);
    let memory = gpu.allocate(needs);
    (gpu.place_image(image, info, memory), gpu.place(tensor, &desc, memory, 0))
}

#[test]
fn a_linear_tensor_with_the_row_pitch_aliases_a_linear_image() {
    let gpu = Gpu::open();
    let info = image_2d(Format::R8G8B8A8_UINT, 3, 2).tiling(vk::ImageTiling::LINEAR);
    let (image, tensor) = alias(&gpu, info, |image| {
        let colour = info!(ImageSubresource { aspect_mask: vk::ImageAspectFlags::COLOR });
        let layout = unsafe { gpu.get_image_subresource_layout(image, colour) };
        Desc::strided(Format::R8_UINT, &[2, 3, 4], &[layout.row_pitch as i64, 4, 1])
    });
    let mut texels = Vec::from_iter(100..124u8);
    gpu.write_image(&image, 0, &texels);
    let shader = glsl(
        "layout(binding = 0) uniform tensorARM<uint8_t, 3> t;
        void main() { tensorWriteARM(t, uint[](1, 2, 3), uint8_t(9)); }",
    );
    gpu.compute(&shader, bindings![&tensor], [1; 3]);
    texels[23] = 9;
    assert_eq!(gpu.read_image::<u8>(&image, 0), texels);
}

#[test]
fn an_optimal_tensor_aliases_an_optimal_image_in_both_directions() {
    let gpu = Gpu::open();
    for (image_format, format, channels) in [
        (Format::R8G8B8A8_SNORM, Format::R8_SINT, 4),
        (Format::R16G16B16A16_SFLOAT, Format::R16_SFLOAT, 4),
        (Format::R32G32_SFLOAT, Format::R32_SFLOAT, 2),
        (Format::R32_UINT, Format::R32_UINT, 1),
    ] {
        let info = image_2d(image_format, 7, 5);
        let desc = Desc::optimal(format, &[1, 5, 7, channels]).also(vk::TensorUsageFlagsARM::IMAGE_ALIASING);
        let (image, tensor) =
            alias(&gpu, info.usage(info.usage | vk::ImageUsageFlags::TENSOR_ALIASING_ARM), |_| desc.clone());
        let [first, second] = [1, 2].map(|seed| random_bytes(seed, desc.packed_size()));
        gpu.write_image(&image, 0, &first);
        gpu.run(|cmd| gpu.transition(cmd, &image, ImageLayout::GENERAL, ImageLayout::TENSOR_ALIASING_ARM));
        assert_eq!(gpu.read::<u8>(&tensor), first, "{image_format:?}");
        gpu.write(&tensor, &second);
        gpu.run(|cmd| gpu.transition(cmd, &image, ImageLayout::TENSOR_ALIASING_ARM, ImageLayout::GENERAL));
        assert_eq!(gpu.read_image::<u8>(&image, 0), second, "{image_format:?}");
    }
}

#[test]
fn srgb_formats_encode_colour_but_not_alpha_wherever_alpha_lies() {
    let gpu = Gpu::open();
    for format in [Format::R8G8B8A8_SRGB, Format::A8B8G8R8_SRGB_PACK32] {
        let info = image_2d(format, 1, 1);
        let image = gpu.image(info.usage(info.usage & !vk::ImageUsageFlags::STORAGE));
        let colour = vk::ClearColorValue { float32: [0.0, 0.2, 1.0, 0.2] };
        gpu.run(|cmd| unsafe {
            gpu.cmd_clear_color_image(cmd, image.handle, ImageLayout::GENERAL, &colour, &[Image::ALL])
        });
        assert_eq!(gpu.read_image::<u8>(&image, 0), [0, 124, 255, 51], "{format:?}");
    }
}

#[test]
fn a_blit_makes_the_next_level() {
    let gpu = Gpu::open();
    let layout = vk::ImageLayout::GENERAL;
    let image = gpu.image(image_2d(Format::R8G8B8A8_UNORM, 2, 2).mip_levels(2));
    gpu.write_image(&image, 0, &[[0u8, 10, 255, 1], [40, 10, 255, 1], [80, 10, 255, 5], [120, 10, 255, 5]]);
    let corners = |size| [Default::default(), vk::Offset3D { x: size, y: size, z: 1 }];
    let [src_subresource, dst_subresource] = [0, 1].map(|level| image.level(level).image_subresource);
    let blit =
        vk::ImageBlit { src_subresource, src_offsets: corners(2), dst_subresource, dst_offsets: corners(1) };
    gpu.run(|cmd| unsafe {
        gpu.cmd_blit_image(cmd, image.handle, layout, image.handle, layout, &[blit], vk::Filter::LINEAR)
    });
    assert_eq!(gpu.read_image::<u8>(&image, 1), [60, 10, 255, 3]);
}

#[test]
fn only_active_invocations_store_to_the_images_that_they_choose() {
    let gpu = Gpu::open();
    let choices = [("gl_WorkGroupID.x", (|i| i / 64) as fn(u32) -> u32), ("nonuniformEXT(i % 3)", |i| i % 3)];
    for (index, choose) in choices {
        let images = [(); 3].map(|()| gpu.image(image_2d(Format::R32_UINT, 192, 1)));
        images.iter().for_each(|image| gpu.write_image(image, 0, &[0u32; 192]));
        let shader = glsl(&format!(
            "layout(local_size_x = 64) in;
            layout(binding = 0, r32ui) uniform uimage2D images[3];
            void main() {{
                uint i = gl_GlobalInvocationID.x;
                if (i % 5 != 0) imageStore(images[{index}], ivec2(i, 0), uvec4(i + 1));
            }}"
        ));
        gpu.compute(&shader, vec![Binding::array(images.iter().map(Binding::from))], [3, 1, 1]);
        for (number, image) in (0..).zip(&images) {
            let expected = (0..192).map(|i| if i % 5 != 0 && choose(i) == number { i + 1 } else { 0 });
            assert_eq!(gpu.read_image::<u32>(image, 0), Vec::from_iter(expected), "{index}");
        }
    }
}
