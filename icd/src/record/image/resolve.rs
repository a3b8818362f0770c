//! Resolves of multisampled images.

use crate::objects::command_buffer::{Command, Resolve, Subresource};
use crate::objects::prelude::*;
use crate::record::Recorder;

pub fn resolve(
    recorder: &mut Recorder,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    regions: &[vk::ImageResolve],
) -> Result {
    recorder.get_bound(
        source,
        ["VUID-vkCmdResolveImage-srcImage-parameter", "VUID-vkCmdResolveImage-srcImage-00256"],
    )?;
    recorder.get_bound(
        destination,
        ["VUID-vkCmdResolveImage-dstImage-parameter", "VUID-vkCmdResolveImage-dstImage-00258"],
    )?;
    for region in regions {
        let [source, destination] = [source, destination].map(|image| &recorder.recording.objects[image]);
        require!(
            source.samples > 1,
            "VUID-vkCmdResolveImage-srcImage-00257",
            [source],
            "{source} has only one sample"
        );
        require!(
            destination.samples == 1,
            "VUID-vkCmdResolveImage-dstImage-00259",
            [destination],
            "{destination} has {} samples, and must have one",
            destination.samples
        );
        require!(
            source.format.vulkan == destination.format.vulkan,
            "VUID-vkCmdResolveImage-srcImage-01386",
            [source, destination],
            "{source} is {}, but {destination} is {}",
            source.format,
            destination.format
        );
        require!(
            source.format.features().image.contains(vk::FormatFeatureFlags2::COLOR_ATTACHMENT),
            "VUID-vkCmdResolveImage-dstImage-02003",
            [destination],
            "{destination} is {}, which is no format for colour attachments",
            destination.format
        );
        let from =
            Subresource::new(source, region.src_subresource, "VUID-vkCmdResolveImage-srcSubresource-01711")?
                .cropped(
                    source,
                    region.src_offset,
                    region.extent,
                    "VUID-vkCmdResolveImage-srcOffset-00269",
                )?;
        let to = Subresource::new(
            destination,
            region.dst_subresource,
            "VUID-vkCmdResolveImage-dstSubresource-01712",
        )?
        .cropped(
            destination,
            region.dst_offset,
            region.extent,
            "VUID-vkCmdResolveImage-dstOffset-00274",
        )?;
        recorder.push(Command::Resolve(Box::new(Resolve { source: from, destination: to })))?;
    }
    Ok(())
}

pub fn resolve2(recorder: &mut Recorder, info: &Input<vk::ResolveImageInfo2>) -> Result {
    let regions = first_generation!(info.regions() => ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent });
    resolve(recorder, info.src_image, info.src_image_layout, info.dst_image, info.dst_image_layout, &regions)
}
