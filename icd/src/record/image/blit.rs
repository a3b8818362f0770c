//! Blits.

use super::{aspects, refuse_ycbcr};
use crate::objects::command_buffer::{Blit, Command, Subresource};
use crate::objects::prelude::*;
use crate::record::Recorder;

pub fn blit(
    recorder: &mut Recorder,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    regions: &[vk::ImageBlit],
    filter: vk::Filter,
) -> Result {
    let read = recorder.get_bound(
        source,
        ["VUID-vkCmdBlitImage-srcImage-parameter", "VUID-vkCmdBlitImage-srcImage-00220"],
    )?;
    refuse_ycbcr(read, "VUID-vkCmdBlitImage-srcImage-06421", "blitted")?;
    let written = recorder.get_bound(
        destination,
        ["VUID-vkCmdBlitImage-dstImage-parameter", "VUID-vkCmdBlitImage-dstImage-00225"],
    )?;
    refuse_ycbcr(written, "VUID-vkCmdBlitImage-dstImage-06422", "blitted to")?;
    require!(
        written.planes[0].block == [1; 2],
        "VUID-vkCmdBlitImage-dstImage-02000",
        [written],
        "{written} is compressed, and cannot be blitted to"
    );
    for region in regions {
        for aspect in aspects(region.src_subresource.aspect_mask) {
            let [source, destination] = [source, destination].map(|image| &recorder.recording.objects[image]);
            let from = Subresource::new(
                source,
                region.src_subresource.aspect_mask(aspect),
                "VUID-vkCmdBlitImage-srcSubresource-01707",
            )?;
            let to = Subresource::new(
                destination,
                region.dst_subresource.aspect_mask(aspect),
                "VUID-vkCmdBlitImage-dstSubresource-01708",
            )?;
            let from_corners =
                from.corners(source, region.src_offsets, "VUID-vkCmdBlitImage-srcOffset-00243")?;
            let to_corners =
                to.corners(destination, region.dst_offsets, "VUID-vkCmdBlitImage-dstOffset-00248")?;
            let blit = Blit {
                source: from,
                source_corners: from_corners,
                destination: to,
                destination_corners: to_corners,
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
