//! `VK_EXT_host_image_copy`. The device is the host, so these are the queue's copies, done at once.

use std::ffi::c_void;

use softtensor_tensor::Span;
use vk::ImageLayout as Layout;

use super::Image;
use crate::objects::command_buffer::{BoxLayout, ImageCopyRules, Subresource, TexelRegion};
use crate::objects::memory::Bindable;
use crate::objects::prelude::*;

/// Layouts make no difference to an image's bytes, so any will do.
pub const LAYOUTS: &[Layout] = &[
    Layout::GENERAL,
    Layout::COLOR_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
    Layout::SHADER_READ_ONLY_OPTIMAL,
    Layout::TRANSFER_SRC_OPTIMAL,
    Layout::TRANSFER_DST_OPTIMAL,
    Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
    Layout::DEPTH_ATTACHMENT_OPTIMAL,
    Layout::DEPTH_READ_ONLY_OPTIMAL,
    Layout::STENCIL_ATTACHMENT_OPTIMAL,
    Layout::STENCIL_READ_ONLY_OPTIMAL,
    Layout::READ_ONLY_OPTIMAL,
    Layout::ATTACHMENT_OPTIMAL,
    Layout::PRESENT_SRC_KHR,
];

/// The VUIDs of a copy between an image and the host's memory, in one direction.
struct Direction {
    to_image: bool,
    image: [&'static str; 2],
    subresource: &'static str,
    inside_image: &'static str,
    pointer: &'static str,
    pitches: &'static str,
}

const UPLOAD: Direction = Direction {
    to_image: true,
    image: ["VUID-VkCopyMemoryToImageInfo-dstImage-parameter", "VUID-VkCopyMemoryToImageInfo-dstImage-07966"],
    subresource: "VUID-VkCopyMemoryToImageInfo-imageSubresource-07968",
    inside_image: "VUID-VkCopyMemoryToImageInfo-imageSubresource-07971",
    pointer: "VUID-VkMemoryToImageCopy-pHostPointer-parameter",
    pitches: "VUID-VkMemoryToImageCopy-memoryRowLength-09101",
};

const DOWNLOAD: Direction = Direction {
    to_image: false,
    image: ["VUID-VkCopyImageToMemoryInfo-srcImage-parameter", "VUID-VkCopyImageToMemoryInfo-srcImage-07966"],
    subresource: "VUID-VkCopyImageToMemoryInfo-imageSubresource-07968",
    inside_image: "VUID-VkCopyImageToMemoryInfo-imageSubresource-07971",
    pointer: "VUID-VkImageToMemoryCopy-pHostPointer-parameter",
    pitches: "VUID-VkImageToMemoryCopy-memoryRowLength-09101",
};

const BETWEEN_IMAGES: ImageCopyRules = ImageCopyRules {
    subresource: [
        "VUID-VkCopyImageToImageInfo-srcSubresource-07968",
        "VUID-VkCopyImageToImageInfo-dstSubresource-07968",
    ],
    same_size: "VUID-VkCopyImageToImageInfo-srcImage-09069",
    inside: [
        "VUID-VkCopyImageToImageInfo-srcSubresource-07971",
        "VUID-VkCopyImageToImageInfo-dstSubresource-07971",
    ],
};

fn bound_image(device: &Device, image: vk::Image, [live, bound]: [&'static str; 2]) -> Result<Ref<Image>> {
    let image = device.get(image, live)?;
    image.bound_region(bound)?;
    Ok(image)
}

/// The regions of both directions have members of the same names, but no common type.
macro_rules! host_region {
    ($region:expr) => {{
        let place = vk::BufferImageCopy {
            buffer_offset: 0,
            buffer_row_length: $region.memory_row_length,
            buffer_image_height: $region.memory_image_height,
            image_subresource: $region.image_subresource,
            image_offset: $region.image_offset,
            image_extent: $region.image_extent,
        };
        ($region.p_host_pointer as *const c_void, place)
    }};
}

pub fn upload(device: &Device, info: &Input<vk::CopyMemoryToImageInfoEXT>) -> Result {
    copy_with_host(device, &UPLOAD, info.dst_image, info.regions().iter().map(|region| host_region!(region)))
}

pub fn download(device: &Device, info: &Input<vk::CopyImageToMemoryInfoEXT>) -> Result {
    copy_with_host(
        device,
        &DOWNLOAD,
        info.src_image,
        info.regions().iter().map(|region| host_region!(region)),
    )
}

/// Each region comes with the pointer that the application gave for it.
fn copy_with_host(
    device: &Device,
    rules: &Direction,
    image: vk::Image,
    regions: impl Iterator<Item = (*const c_void, vk::BufferImageCopy)>,
) -> Result {
    let image = bound_image(device, image, rules.image)?;
    let mut checked = Vec::new();
    for (pointer, region) in regions {
        require!(!pointer.is_null(), rules.pointer, [image], "pHostPointer is null");
        let subresource = Subresource::new(&image, region.image_subresource, rules.subresource)?;
        let dims = subresource.dims(region.image_extent);
        let in_image = subresource.box_layout(&image, region.image_offset, dims, rules.inside_image)?;
        let pitches = subresource.linear_pitches(dims, region.buffer_row_length, region.buffer_image_height);
        let Some((in_host, size)) = BoxLayout::with_end(0, dims, pitches) else {
            let given = [region.buffer_row_length, region.buffer_image_height];
            return Err(invalid!(
                rules.pitches,
                [image],
                "a row length and a height of {given:?} do not hold {:?}",
                region.image_extent
            ));
        };
        let texels = in_image.span_in(image.memory_bindings());
        // SAFETY: the application vouches for the bytes of the region, and only a download writes them.
        let host = unsafe { Span::from_raw(pointer.cast_mut().cast(), size) };
        checked.try_push(match rules.to_image {
            true => (TexelRegion { dims, source: in_host, destination: in_image }, host, texels),
            false => (TexelRegion { dims, source: in_image, destination: in_host }, texels, host),
        })?;
    }
    checked.into_iter().for_each(|(region, source, destination)| region.copy(device, source, destination));
    Ok(())
}

pub fn copy(device: &Device, info: &Input<vk::CopyImageToImageInfoEXT>) -> Result {
    let rules =
        ["VUID-VkCopyImageToImageInfo-srcImage-parameter", "VUID-VkCopyImageToImageInfo-srcImage-07966"];
    let source = bound_image(device, info.src_image, rules)?;
    let rules =
        ["VUID-VkCopyImageToImageInfo-dstImage-parameter", "VUID-VkCopyImageToImageInfo-dstImage-07966"];
    let destination = bound_image(device, info.dst_image, rules)?;
    let mut checked = Vec::new();
    for given in info.regions() {
        let vk::ImageCopy2 { src_subresource, src_offset, dst_subresource, dst_offset, extent, .. } = **given;
        let region = vk::ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent };
        checked.try_push(TexelRegion::between_images(&source, &destination, &region, &BETWEEN_IMAGES)?)?;
    }
    for region in checked {
        region.copy_between(device, source.memory_bindings(), destination.memory_bindings());
    }
    Ok(())
}

pub fn transition(device: &Device, infos: &[Input<vk::HostImageLayoutTransitionInfoEXT>]) -> Result {
    infos.iter().try_for_each(|info| {
        device.get(info.image, "VUID-VkHostImageLayoutTransitionInfo-image-parameter").map(drop)
    })
}
