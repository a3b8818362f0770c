//! Mistakes with Y'CbCr images.

use std::ptr::null;

use softtensor_conformance::*;
use vk::{ImageAspectFlags as Aspect, ImageCreateFlags as Flags, ImageLayout};

use crate::ycbcr::*;

#[test]
fn images_and_conversions_that_cannot_be() {
    let gpu = Gpu::open();
    let plain = NV12.image_info(Flags::empty());
    for (rule, info) in [
        ("06410", plain.mip_levels(2)),
        ("06411", plain.samples(vk::SampleCountFlags::TYPE_4)),
        ("06412", plain.image_type(vk::ImageType::TYPE_3D)),
        ("04712", plain.extent(plain.extent.width(1))),
        ("04713", plain.extent(plain.extent.height(5))),
    ] {
        gpu.refused(&format!("VUID-VkImageCreateInfo-format-{rule}"), unsafe {
            gpu.create_image(&info, None)
        });
    }
    let info = info!(SamplerYcbcrConversionCreateInfo { format: Format::R8G8B8A8_UNORM });
    let created = unsafe { gpu.create_sampler_ycbcr_conversion(&info, None) };
    gpu.refused("VUID-VkSamplerYcbcrConversionCreateInfo-format-01650", created);
}

#[test]
fn every_plane_of_a_disjoint_image_needs_memory() {
    let gpu = Gpu::open();
    let (bound, memories) = bound_image(&gpu, NV12, Flags::DISJOINT);
    let image = gpu.own(unsafe { gpu.create_image(&bound.info, None) }.unwrap());
    let memory = memories[0].handle;
    gpu.refused("VUID-vkBindImageMemory-image-01608", unsafe { gpu.bind_image_memory(image, memory, 0) });
    let bind = |plane_aspect| {
        let plane = info!(BindImagePlaneMemoryInfo { plane_aspect });
        unsafe {
            gpu.bind_image_memory2(&[info!(BindImageMemoryInfo { p_next: next(&plane), image, memory })])
        }
    };
    gpu.refused("VUID-VkBindImagePlaneMemoryInfo-planeAspect-02283", bind(Aspect::PLANE_2));
    bind(Aspect::PLANE_0).unwrap();
    let view = try_view(&gpu, &Image { handle: image, ..bound }, NV12.format, Aspect::COLOR, null());
    gpu.refused("VUID-VkImageViewCreateInfo-image-01020", view);

    let info = info!(SamplerYcbcrConversionCreateInfo { format: NV12.format });
    let bindings = bindings![converted(&gpu, &bound, vk::Filter::NEAREST, &info), &gpu.buffer(1024)];
    let kernel = gpu.kernel(&glsl(SAMPLE), Model::Set, bindings);
    let cmd = gpu.record(|cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
    gpu.destroy(memories[1].handle);
    assert_eq!(gpu.submit(cmd), Err(vk::Result::ERROR_VALIDATION_FAILED_EXT));
    assert!(gpu.instance.messages().iter().any(|message| message.text.contains("freed")));
}

#[test]
fn views_and_transfers_stay_inside_their_planes() {
    let gpu = Gpu::open();
    let image = bound_image(&gpu, NV12, Flags::MUTABLE_FORMAT).0;
    for (rule, format, aspect) in [
        ("image-01586", Format::R8G8_UNORM, Aspect::PLANE_0),
        ("subresourceRange-07818", Format::R8_UNORM, Aspect::PLANE_2),
        ("image-01762", Format::G8_B8_R8_3PLANE_420_UNORM, Aspect::COLOR),
    ] {
        gpu.refused(
            &format!("VUID-VkImageViewCreateInfo-{rule}"),
            try_view(&gpu, &image, format, aspect, null()),
        );
    }
    let general = ImageLayout::GENERAL;
    let buffer = gpu.buffer(1024).handle;
    let as_large_as_luma = NV12.regions()[1].image_extent(image.info.extent);
    let copy = gpu.record(|cmd| unsafe {
        gpu.cmd_copy_buffer_to_image(cmd, buffer, image.handle, general, &[as_large_as_luma])
    });
    gpu.refused("VUID-vkCmdCopyBufferToImage-imageSubresource-07971", copy);
    let clear = gpu.record(|cmd| unsafe {
        gpu.cmd_clear_color_image(cmd, image.handle, general, &Default::default(), &[Image::ALL])
    });
    gpu.refused("VUID-vkCmdClearColorImage-image-01545", clear);
}
