//! Copies, blits and clears of images.

use smallvec::SmallVec;
use softtensor_image::Corners;
use vk::Handle as _;
use vk::ImageAspectFlags as Aspect;

use super::surface::{BoxCopy, Surface, Window};
use super::{Command, Recorder};
use crate::image::view::subrange;
use crate::prelude::*;

pub struct Blit {
    pub source: (Surface, Corners),
    pub destination: (Surface, Corners),
    pub linear: bool,
}

/// Both generations of a region structure have the same members.
macro_rules! first_generation {
    ($regions:expr => $older:ident { $($member:ident),* }) => {
        $regions.iter().map(|region| vk::$older { $($member: region.$member),* }).collect::<SmallVec<[_; 2]>>()
    };
}

impl Recorder {
    /// Records a copy of the last `count` boxes.
    #[inline(always)]
    fn copy_boxes(&mut self, sides: [u64; 2], count: usize) -> Result {
        let end = self.recording.boxes.len();
        self.push(Command::CopyBoxes { sides, boxes: end - count..end })
    }
}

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
    for region in regions {
        let [source, destination] = [source, destination].map(|image| &recorder.recording.objects[image]);
        let from = Surface::new(source, region.src_subresource, "VUID-vkCmdCopyImage-srcSubresource-07968")?;
        let to =
            Surface::new(destination, region.dst_subresource, "VUID-vkCmdCopyImage-dstSubresource-07968")?;
        require!(
            from.bytes.1 == to.bytes.1,
            "VUID-vkCmdCopyImage-srcImage-01548",
            [source, destination],
            "{} and {} differ in size",
            source.format,
            destination.format
        );
        let dims = from.dims(region.extent);
        let windows = [
            from.window(source, region.src_offset, dims, "VUID-vkCmdCopyImage-srcOffset-00144")?,
            to.window(destination, region.dst_offset, dims, "VUID-vkCmdCopyImage-dstOffset-00150")?,
        ];
        recorder.recording.boxes.push(BoxCopy { dims, windows });
    }
    recorder.copy_boxes([source.as_raw(), destination.as_raw()], regions.len())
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
    let sides = rules.in_order(buffer.as_raw(), image.as_raw());
    let (buffer, image) = (&recorder.recording.objects[buffer], &recorder.recording.objects[image]);
    for region in regions {
        let surface = Surface::new(image, region.image_subresource, rules.subresource)?;
        let dims = surface.dims(region.image_extent);
        let texels = surface.window(image, region.image_offset, dims, rules.inside_image)?;
        // 24-bit depth takes four bytes in a buffer.
        let size = if surface.bytes.1 == surface.texel.size {
            surface.bytes.1
        } else {
            surface.bytes.1.next_power_of_two()
        };
        let pitch = |given: u32, own: usize| if given == 0 { own } else { surface.blocks(given) };
        let row_pitch = pitch(region.buffer_row_length, dims[2]) * size;
        let pitches = [row_pitch.saturating_mul(pitch(region.buffer_image_height, dims[1])), row_pitch, size];
        let bytes =
            Window::new(&**buffer, region.buffer_offset as usize, dims, pitches).ok_or_else(|| {
                invalid!(
                    rules.inside_buffer,
                    [buffer],
                    "{region:?} does not fit the {} bytes of {buffer}",
                    buffer.size
                )
            })?;
        recorder.recording.boxes.push(BoxCopy { dims, windows: rules.in_order(bytes, texels) });
    }
    recorder.copy_boxes(sides, regions.len())
}

fn buffer_regions(regions: &[Input<vk::BufferImageCopy2>]) -> SmallVec<[vk::BufferImageCopy; 2]> {
    first_generation!(regions => BufferImageCopy {
        buffer_offset, buffer_row_length, buffer_image_height, image_subresource, image_offset, image_extent
    })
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
    copy_with_buffer(recorder, &UPLOAD, info.src_buffer, info.dst_image, &buffer_regions(info.regions()))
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
    copy_with_buffer(recorder, &DOWNLOAD, info.dst_buffer, info.src_image, &buffer_regions(info.regions()))
}

/// Vulkan keeps some transfers for graphics queues, but real clients record them on this one.
fn note_graphics_only(recorder: &Recorder) {
    let command = recorder.command_name();
    let text = format_args!("{command} needs a graphics queue; it runs here all the same");
    recorder.device.reporter.warn_once(&format!("VUID-{command}-commandBuffer-cmdpool"), &[], text);
}

/// Each of the aspects on its own.
fn aspects(mask: Aspect) -> impl Iterator<Item = Aspect> {
    [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL].into_iter().filter(move |&aspect| mask.contains(aspect))
}

pub fn blit(
    recorder: &mut Recorder,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    regions: &[vk::ImageBlit],
    filter: vk::Filter,
) -> Result {
    note_graphics_only(recorder);
    recorder.get_bound(
        source,
        ["VUID-vkCmdBlitImage-srcImage-parameter", "VUID-vkCmdBlitImage-srcImage-00220"],
    )?;
    let written = recorder.get_bound(
        destination,
        ["VUID-vkCmdBlitImage-dstImage-parameter", "VUID-vkCmdBlitImage-dstImage-00225"],
    )?;
    require!(
        written.texel.block_side() == 1,
        "VUID-vkCmdBlitImage-dstImage-02000",
        [written],
        "{written} is compressed"
    );
    for region in regions {
        for aspect in aspects(region.src_subresource.aspect_mask) {
            let [source, destination] = [source, destination].map(|image| &recorder.recording.objects[image]);
            let from = Surface::new(
                source,
                region.src_subresource.aspect_mask(aspect),
                "VUID-vkCmdBlitImage-srcSubresource-01707",
            )?;
            let to = Surface::new(
                destination,
                region.dst_subresource.aspect_mask(aspect),
                "VUID-vkCmdBlitImage-dstSubresource-01708",
            )?;
            let from_corners =
                from.corners(source, region.src_offsets, "VUID-vkCmdBlitImage-srcOffset-00243")?;
            let to_corners =
                to.corners(destination, region.dst_offsets, "VUID-vkCmdBlitImage-dstOffset-00248")?;
            let blit = Blit {
                source: (from, from_corners),
                destination: (to, to_corners),
                linear: filter == vk::Filter::LINEAR,
            };
            recorder.push(Command::Blit(Box::new(blit)))?;
        }
    }
    Ok(())
}

pub fn blit2(recorder: &mut Recorder, info: &Input<vk::BlitImageInfo2>) -> Result {
    let regions = first_generation!(info.regions() => ImageBlit {
        src_subresource, src_offsets, dst_subresource, dst_offsets
    });
    blit(
        recorder,
        info.src_image,
        info.src_image_layout,
        info.dst_image,
        info.dst_image_layout,
        &regions,
        info.filter,
    )
}

/// The VUIDs of a clear of one kind of image.
struct ClearRules {
    image: [&'static str; 2],
    format: &'static str,
    levels: &'static str,
    layers: &'static str,
}

const COLOR: ClearRules = ClearRules {
    image: ["VUID-vkCmdClearColorImage-image-parameter", "VUID-vkCmdClearColorImage-image-00003"],
    format: "VUID-vkCmdClearColorImage-image-00007",
    levels: "VUID-vkCmdClearColorImage-pRanges-01692",
    layers: "VUID-vkCmdClearColorImage-pRanges-01693",
};

const DEPTH_STENCIL: ClearRules = ClearRules {
    image: [
        "VUID-vkCmdClearDepthStencilImage-image-parameter",
        "VUID-vkCmdClearDepthStencilImage-image-00010",
    ],
    format: "VUID-vkCmdClearDepthStencilImage-image-00014",
    levels: "VUID-vkCmdClearDepthStencilImage-pRanges-01694",
    layers: "VUID-vkCmdClearDepthStencilImage-pRanges-01695",
};

fn clear(
    recorder: &mut Recorder,
    rules: &ClearRules,
    handle: vk::Image,
    ranges: &[vk::ImageSubresourceRange],
    value: impl Fn(Aspect) -> [u32; 4],
) -> Result {
    let image = recorder.get_bound(handle, rules.image)?;
    require!(image.texel.block_side() == 1, rules.format, [image], "{image} is compressed");
    for range in ranges {
        let image = &recorder.recording.objects[handle];
        let levels = subrange(range.base_mip_level, range.level_count, image.layout.levels.len() as u32)
            .ok_or_else(|| invalid!(rules.levels, [image], "{image} lacks some levels of {range:?}"))?;
        for (mip_level, aspect_mask) in
            levels.flat_map(|level| aspects(range.aspect_mask).map(move |aspect| (level, aspect)))
        {
            let at = vk::ImageSubresourceLayers {
                aspect_mask,
                mip_level,
                base_array_layer: range.base_array_layer,
                layer_count: range.layer_count,
            };
            let surface = Surface::new(&recorder.recording.objects[handle], at, rules.layers)?;
            recorder.push(Command::Clear(Box::new(surface), value(aspect_mask)))?;
        }
    }
    Ok(())
}

pub fn clear_color(
    recorder: &mut Recorder,
    image: vk::Image,
    _: vk::ImageLayout,
    color: &Input<vk::ClearColorValue>,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    clear(recorder, &COLOR, image, ranges, |_| *color.uint32())
}

pub fn clear_depth_stencil(
    recorder: &mut Recorder,
    image: vk::Image,
    _: vk::ImageLayout,
    value: &vk::ClearDepthStencilValue,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    note_graphics_only(recorder);
    clear(recorder, &DEPTH_STENCIL, image, ranges, |aspect| {
        [if aspect == Aspect::STENCIL { value.stencil & 0xff } else { value.depth.to_bits() }; 4]
    })
}
