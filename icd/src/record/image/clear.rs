//! Clears of images.

use vk::ImageAspectFlags as Aspect;

use super::{aspects, refuse_ycbcr};
use crate::objects::command_buffer::{Command, Subresource};
use crate::objects::image_view::subrange;
use crate::objects::prelude::*;
use crate::record::Recorder;

/// The VUIDs of a clear of one kind of image.
struct ClearRules {
    image: [&'static str; 2],
    format: &'static str,
    not_ycbcr: &'static str,
    levels: &'static str,
    layers: &'static str,
}

const COLOR: ClearRules = ClearRules {
    image: ["VUID-vkCmdClearColorImage-image-parameter", "VUID-vkCmdClearColorImage-image-00003"],
    format: "VUID-vkCmdClearColorImage-image-00007",
    not_ycbcr: "VUID-vkCmdClearColorImage-image-01545",
    levels: "VUID-vkCmdClearColorImage-pRanges-01692",
    layers: "VUID-vkCmdClearColorImage-pRanges-01693",
};

const DEPTH_STENCIL: ClearRules = ClearRules {
    image: [
        "VUID-vkCmdClearDepthStencilImage-image-parameter",
        "VUID-vkCmdClearDepthStencilImage-image-00010",
    ],
    format: "VUID-vkCmdClearDepthStencilImage-image-00014",
    not_ycbcr: "VUID-vkCmdClearDepthStencilImage-image-00014",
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
    refuse_ycbcr(image, rules.not_ycbcr, "cleared")?;
    require!(
        image.planes[0].block == [1; 2],
        rules.format,
        [image],
        "{image} is compressed, and cannot be cleared"
    );
    for range in ranges {
        let image = &recorder.recording.objects[handle];
        let levels = subrange(range.base_mip_level, range.level_count, image.levels().len() as u32)
            .ok_or_else(|| {
                invalid!(
                    rules.levels,
                    [image],
                    "{image} has {} levels, too few for {range:?}",
                    image.levels().len()
                )
            })?;
        for (mip_level, aspect_mask) in
            levels.flat_map(|level| aspects(range.aspect_mask).map(move |aspect| (level, aspect)))
        {
            let at = vk::ImageSubresourceLayers {
                aspect_mask,
                mip_level,
                base_array_layer: range.base_array_layer,
                layer_count: range.layer_count,
            };
            let subresource = Subresource::new(&recorder.recording.objects[handle], at, rules.layers)?;

            recorder
                .push(Command::Clear { subresource: Box::new(subresource), value: value(aspect_mask) })?;
        }
    }
    Ok(())
}

pub fn color(
    recorder: &mut Recorder,
    image: vk::Image,
    _: vk::ImageLayout,
    color: &Input<vk::ClearColorValue>,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    clear(recorder, &COLOR, image, ranges, |_| *color.uint32())
}

pub fn depth_stencil(
    recorder: &mut Recorder,
    image: vk::Image,
    _: vk::ImageLayout,
    value: &vk::ClearDepthStencilValue,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    clear(recorder, &DEPTH_STENCIL, image, ranges, |aspect| {
        [if aspect == Aspect::STENCIL { value.stencil & 0xff } else { value.depth.to_bits() }; 4]
    })
}
