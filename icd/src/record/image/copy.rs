//! Copies between images, and between an image and a buffer.

use vk::Handle as _;

use crate::objects::command_buffer::{BoxLayout, Command, ImageCopyRules, Subresource, TexelRegion};
use crate::objects::prelude::*;
use crate::record::Recorder;

const BETWEEN_IMAGES: ImageCopyRules = ImageCopyRules {
    subresource: ["VUID-vkCmdCopyImage-srcSubresource-07968", "VUID-vkCmdCopyImage-dstSubresource-07968"],
    same_size: "VUID-vkCmdCopyImage-srcImage-01548",
    inside: ["VUID-vkCmdCopyImage-srcOffset-00144", "VUID-vkCmdCopyImage-dstOffset-00150"],
};

pub fn copy_image(
    recorder: &mut Recorder,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    regions: &[vk::ImageCopy],
) -> Result {
    recorder.get_bound(
        source,
        ["VUID-vkCmdCopyImage-srcImage-parameter", "VUID-vkCmdCopyImage-srcImage-07966"],
    )?;
    recorder.get_bound(
        destination,
        ["VUID-vkCmdCopyImage-dstImage-parameter", "VUID-vkCmdCopyImage-dstImage-07966"],
    )?;
    let mut checked = Vec::new();
    for region in regions {
        let [source, destination] = [source, destination].map(|image| &recorder.recording.objects[image]);
        checked.try_push(TexelRegion::between_images(source, destination, region, &BETWEEN_IMAGES)?)?;
    }
    recorder.push(Command::CopyTexels {
        source: source.as_raw(),
        destination: destination.as_raw(),
        regions: checked,
    })
}

pub fn copy_image2(recorder: &mut Recorder, info: &Input<vk::CopyImageInfo2>) -> Result {
    let regions = first_generation!(info.regions() => ImageCopy {
        src_subresource, src_offset, dst_subresource, dst_offset, extent
    });
    copy_image(
        recorder,
        info.src_image,
        info.src_image_layout,
        info.dst_image,
        info.dst_image_layout,
        &regions,
    )
}

/// The VUIDs of a copy between a buffer and an image, in one direction.
struct Direction {
    to_image: bool,
    buffer: [&'static str; 2],
    image: [&'static str; 2],
    subresource: &'static str,
    inside_image: &'static str,
    inside_buffer: &'static str,
}

impl Direction {
    /// The source and the destination.
    fn in_order<T>(&self, buffer: T, image: T) -> [T; 2] {
        if self.to_image { [buffer, image] } else { [image, buffer] }
    }
}

const UPLOAD: Direction = Direction {
    to_image: true,
    buffer: [
        "VUID-vkCmdCopyBufferToImage-srcBuffer-parameter",
        "VUID-vkCmdCopyBufferToImage-srcBuffer-00176",
    ],
    image: ["VUID-vkCmdCopyBufferToImage-dstImage-parameter", "VUID-vkCmdCopyBufferToImage-dstImage-07966"],
    subresource: "VUID-vkCmdCopyBufferToImage-imageSubresource-07968",
    inside_image: "VUID-vkCmdCopyBufferToImage-imageSubresource-07971",
    inside_buffer: "VUID-vkCmdCopyBufferToImage-pRegions-00171",
};

const DOWNLOAD: Direction = Direction {
    to_image: false,
    buffer: [
        "VUID-vkCmdCopyImageToBuffer-dstBuffer-parameter",
        "VUID-vkCmdCopyImageToBuffer-dstBuffer-00192",
    ],
    image: ["VUID-vkCmdCopyImageToBuffer-srcImage-parameter", "VUID-vkCmdCopyImageToBuffer-srcImage-07966"],
    subresource: "VUID-vkCmdCopyImageToBuffer-imageSubresource-07968",
    inside_image: "VUID-vkCmdCopyImageToBuffer-imageSubresource-07971",
    inside_buffer: "VUID-vkCmdCopyImageToBuffer-pRegions-00183",
};

fn copy_with_buffer(
    recorder: &mut Recorder,
    rules: &Direction,
    buffer: vk::Buffer,
    image: vk::Image,
    regions: &[vk::BufferImageCopy],
) -> Result {
    recorder.get_bound(buffer, rules.buffer)?;
    recorder.get_bound(image, rules.image)?;
    let mut checked = Vec::new();
    let [source, destination] = rules.in_order(buffer.as_raw(), image.as_raw());
    let buffer = &recorder.recording.objects[buffer];
    let image = &recorder.recording.objects[image];
    for region in regions {
        let subresource = Subresource::new(image, region.image_subresource, rules.subresource)?;
        let dims = subresource.dims(region.image_extent);
        let texels = subresource.box_layout(image, region.image_offset, dims, rules.inside_image)?;
        let pitches = subresource.linear_pitches(dims, region.buffer_row_length, region.buffer_image_height);
        let bytes =
            BoxLayout::new(&**buffer, 0, region.buffer_offset as usize, dims, pitches).ok_or_else(|| {
                invalid!(
                    rules.inside_buffer,
                    [buffer],
                    "{region:?} does not fit the {} bytes of {buffer}",
                    buffer.size
                )
            })?;
        let [source, destination] = rules.in_order(bytes, texels);
        checked.try_push(TexelRegion { dims, source, destination })?;
    }
    recorder.push(Command::CopyTexels { source, destination, regions: checked })
}

fn buffer_regions(regions: &[Input<vk::BufferImageCopy2>]) -> Result<Vec<vk::BufferImageCopy>> {
    Ok(first_generation!(regions => BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
    }))
}

pub fn upload(
    recorder: &mut Recorder,
    buffer: vk::Buffer,
    image: vk::Image,
    _: vk::ImageLayout,
    regions: &[vk::BufferImageCopy],
) -> Result {
    copy_with_buffer(recorder, &UPLOAD, buffer, image, regions)
}

pub fn upload2(recorder: &mut Recorder, info: &Input<vk::CopyBufferToImageInfo2>) -> Result {
    copy_with_buffer(recorder, &UPLOAD, info.src_buffer, info.dst_image, &buffer_regions(info.regions())?)
}

pub fn download(
    recorder: &mut Recorder,
    image: vk::Image,
    _: vk::ImageLayout,
    buffer: vk::Buffer,
    regions: &[vk::BufferImageCopy],
) -> Result {
    copy_with_buffer(recorder, &DOWNLOAD, buffer, image, regions)
}

pub fn download2(recorder: &mut Recorder, info: &Input<vk::CopyImageToBufferInfo2>) -> Result {
    copy_with_buffer(recorder, &DOWNLOAD, info.dst_buffer, info.src_image, &buffer_regions(info.regions())?)
}
