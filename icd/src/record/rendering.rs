//! Dynamic rendering, which render pass objects are translated to.

use softtensor_render::{Aspect, Clear, Load, Rect, ResolveMode};
use softtensor_shader::graphics::MAX_COLOR_ATTACHMENTS;
use vk::{FormatFeatureFlags2 as Feature, ImageLayout as Layout};

use super::Recorder;
use crate::core::format::Format;
use crate::core::limits::{MAX_IMAGE_EXTENT, MAX_IMAGE_LAYERS};
use crate::objects::command_buffer::{Attachment, Command, Locations, Rendering, RenderingState, rect_of};
use crate::objects::image_view::ImageView;
use crate::objects::prelude::*;

/// The VUIDs of the rules that attachments keep.
pub(super) struct AttachmentRules {
    pub live: &'static str,
    /// The format suits a colour, a depth and a stencil attachment.
    pub format: [&'static str; 3],
    pub holds_area: &'static str,
    pub holds_layers: &'static str,
    pub same_samples: &'static str,
    pub resolvable: &'static str,
}

const RULES: AttachmentRules = AttachmentRules {
    live: "VUID-VkRenderingAttachmentInfo-imageView-parameter",
    format: [
        "VUID-VkRenderingInfo-colorAttachmentCount-06087",
        "VUID-VkRenderingInfo-pDepthAttachment-06547",
        "VUID-VkRenderingInfo-pStencilAttachment-06548",
    ],
    holds_area: "VUID-VkRenderingInfo-pNext-06079",
    holds_layers: "VUID-VkRenderingInfo-viewMask-10859",
    same_samples: "VUID-VkRenderingInfo-multisampledRenderToSingleSampled-06857",
    resolvable: "VUID-VkRenderingAttachmentInfo-imageView-06865",
};

pub(super) fn has_aspect(format: &Format, aspect: Aspect) -> bool {
    match aspect {
        Aspect::Color(_) => format.has_color(),
        Aspect::Depth => format.has_depth,
        Aspect::Stencil => format.stencil.is_some(),
    }
}

/// One aspect's value among the words of a `VkClearValue`.
pub(super) fn clear_value(aspect: Aspect, words: [u32; 4]) -> [u32; 4] {
    match aspect {
        Aspect::Color(_) => words,
        Aspect::Depth => [words[0]; 4],
        Aspect::Stencil => [words[1] & 0xff; 4],
    }
}

pub(super) fn load(op: vk::AttachmentLoadOp, aspect: Aspect, clear_words: [u32; 4]) -> Load {
    match op {
        vk::AttachmentLoadOp::CLEAR => Load::Clear(clear_value(aspect, clear_words)),
        vk::AttachmentLoadOp::DONT_CARE => Load::DontCare,
        _ => Load::Keep,
    }
}

pub(super) fn resolve_mode(mode: vk::ResolveModeFlags) -> Option<ResolveMode> {
    match mode {
        vk::ResolveModeFlags::SAMPLE_ZERO => Some(ResolveMode::SampleZero),
        vk::ResolveModeFlags::AVERAGE => Some(ResolveMode::Average),
        vk::ResolveModeFlags::MIN => Some(ResolveMode::Min),
        vk::ResolveModeFlags::MAX => Some(ResolveMode::Max),
        _ => None,
    }
}

/// Whether a depth or stencil attachment in this layout, with these operations, stays as it is.
pub(super) fn is_read_only(aspect: Aspect, layout: Layout, load: Load, store: vk::AttachmentStoreOp) -> bool {
    let own_layouts = match aspect {
        Aspect::Color(_) => return false,
        Aspect::Depth => {
            [Layout::DEPTH_READ_ONLY_OPTIMAL, Layout::DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL]
        }
        Aspect::Stencil => {
            [Layout::STENCIL_READ_ONLY_OPTIMAL, Layout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL]
        }
    };
    let by_layout = own_layouts.contains(&layout)
        || matches!(layout, Layout::DEPTH_STENCIL_READ_ONLY_OPTIMAL | Layout::READ_ONLY_OPTIMAL);
    (by_layout || store == vk::AttachmentStoreOp::NONE) && !matches!(load, Load::Clear(_))
}

/// A rendering may begin only where none is in progress.
pub(super) fn expect_outside(recorder: &Recorder) -> Result {
    let command = recorder.command_name;
    require!(
        !recorder.is_rendering(),
        format!("VUID-{command}-renderpass"),
        [],
        "a render pass has begun, and not ended"
    );
    Ok(())
}

/// Checks a rendering, and records its beginning.
pub(super) fn start(recorder: &mut Recorder, rendering: Rendering, rules: &AttachmentRules) -> Result {
    let end = rendering.area.end;
    require!(
        end.iter().all(|&side| side <= MAX_IMAGE_EXTENT),
        rules.holds_area,
        [],
        "the render area ends at {end:?}, and the limit is {MAX_IMAGE_EXTENT}"
    );
    let layers = rendering.layers_used();
    require!(
        layers <= MAX_IMAGE_LAYERS,
        rules.holds_layers,
        [],
        "the rendering has {layers} layers, and the limit is {MAX_IMAGE_LAYERS}"
    );
    let mut shared_samples = None;
    for attachment in &rendering.attachments {
        let view = recorder.get(attachment.view, rules.live)?;
        check_view(view, attachment.aspect, &rendering, rules)?;
        let samples = view.image.samples;
        let format = view.format;
        let others = *shared_samples.get_or_insert(samples);
        require!(
            samples == others,
            rules.same_samples,
            [view],
            "{view} has {samples} samples, but another attachment has {others}"
        );

        let Some((target, _)) = attachment.resolve else { continue };
        let target = recorder.get(target, rules.live)?;
        check_view(target, attachment.aspect, &rendering, rules)?;
        let suits = !format.has_color() || format.vulkan == target.format.vulkan;
        require!(
            suits && samples > 1 && target.image.samples == 1,
            rules.resolvable,
            [target],
            "{samples} samples of {format} cannot be resolved to {target}, with {} of {}",
            target.image.samples,
            target.format
        );
    }
    recorder.push(Command::BeginRendering(Box::new(rendering)))
}

fn check_view(
    view: &Object<ImageView>,
    aspect: Aspect,
    rendering: &Rendering,
    rules: &AttachmentRules,
) -> Result {
    let (vuid, feature, kind) = match aspect {
        Aspect::Color(_) => (rules.format[0], Feature::COLOR_ATTACHMENT, "colour"),
        Aspect::Depth => (rules.format[1], Feature::DEPTH_STENCIL_ATTACHMENT, "depth"),
        Aspect::Stencil => (rules.format[2], Feature::DEPTH_STENCIL_ATTACHMENT, "stencil"),
    };
    let format = view.format;
    require!(
        has_aspect(format, aspect) && format.features().image.contains(feature),
        vuid,
        [view],
        "{view} is {format}, which is no format for a {kind} attachment"
    );
    view.image.bound_region(rules.live)?;
    let [width, height, layers] = view.as_attachment(aspect).map_or([0; 3], |texels| texels.size(0));
    let end = rendering.area.end;
    require!(
        end[0] <= width && end[1] <= height,
        rules.holds_area,
        [view],
        "the render area ends at {end:?}, but {view} is {width} by {height}"
    );
    let used = rendering.layers_used();
    require!(
        used <= layers,
        rules.holds_layers,
        [view],
        "the rendering uses {used} layers, but {view} has {layers}"
    );
    Ok(())
}

pub fn begin(recorder: &mut Recorder, info: &Input<vk::RenderingInfo>) -> Result {
    expect_outside(recorder)?;
    recorder.bound.graphics.rendering = RenderingState::Dynamic;
    let count = info.color_attachments().len();
    require!(
        count <= MAX_COLOR_ATTACHMENTS,
        "VUID-VkRenderingInfo-colorAttachmentCount-06106",
        [],
        "there are {count} colour attachments, and the limit is {MAX_COLOR_ATTACHMENTS}"
    );
    let resumes = info.flags.contains(vk::RenderingFlags::RESUMING);
    let suspends = info.flags.contains(vk::RenderingFlags::SUSPENDING);

    let colors =
        info.color_attachments().iter().enumerate().map(|(index, given)| (Aspect::Color(index), given));
    let depth = info.depth_attachment().map(|given| (Aspect::Depth, given));
    let stencil = info.stencil_attachment().map(|given| (Aspect::Stencil, given));
    let mut attachments = Vec::new();
    for (aspect, given) in
        colors.chain(depth).chain(stencil).filter(|(_, given)| given.image_view != vk::ImageView::null())
    {
        let load = if resumes {
            Load::Keep
        } else {
            load(given.load_op, aspect, *given.clear_value().color().uint32())
        };
        let resolves = !suspends && given.resolve_image_view != vk::ImageView::null();
        attachments.push(Attachment {
            aspect,
            view: given.image_view,
            load,
            stores: suspends || given.store_op == vk::AttachmentStoreOp::STORE,
            is_read_only: is_read_only(aspect, given.image_layout, load, given.store_op),
            resolve: resolve_mode(given.resolve_mode)
                .filter(|_| resolves)
                .map(|mode| (given.resolve_image_view, mode)),
        });
    }
    let rendering = Rendering {
        area: render_area(info, info.render_area),
        layers: info.layer_count,
        view_mask: info.view_mask,
        attachments,
        resumes,
    };
    start(recorder, rendering, &RULES)
}

/// The area of the group's one device replaces that of the begin info.
pub(super) fn render_area<T: vk::TaggedStructure>(info: &Input<T>, own: vk::Rect2D) -> Rect {
    let of_group = info
        .chained::<vk::DeviceGroupRenderPassBeginInfo>()
        .and_then(|group| group.device_render_areas().first());
    rect_of(of_group.copied().unwrap_or(own))
}

pub fn end(recorder: &mut Recorder) -> Result {
    let state = &mut recorder.bound.graphics.rendering;
    require!(
        matches!(state, RenderingState::Dynamic),
        "VUID-vkCmdEndRendering-None-06161",
        [],
        "vkCmdBeginRendering has begun nothing"
    );
    *state = RenderingState::Outside;
    recorder.push(Command::EndRendering)
}

pub fn clear_attachments(
    recorder: &mut Recorder,
    attachments: &[Input<vk::ClearAttachment>],
    rects: &[vk::ClearRect],
) -> Result {
    recorder.expect_rendering()?;
    for attachment in attachments {
        let aspects = [
            (vk::ImageAspectFlags::COLOR, Aspect::Color(attachment.color_attachment as usize)),
            (vk::ImageAspectFlags::DEPTH, Aspect::Depth),
            (vk::ImageAspectFlags::STENCIL, Aspect::Stencil),
        ];
        for (_, aspect) in aspects.into_iter().filter(|&(bit, _)| attachment.aspect_mask.contains(bit)) {
            let value = clear_value(aspect, *attachment.clear_value().color().uint32());
            for rect in rects {
                let layers = rect.base_array_layer..rect.base_array_layer.saturating_add(rect.layer_count);
                recorder.push(Command::ClearAttachment(Clear {
                    aspect,
                    value,
                    rect: rect_of(rect.rect),
                    layers,
                }))?;
            }
        }
    }
    Ok(())
}

pub fn set_locations(
    recorder: &mut Recorder,
    info: &Input<vk::RenderingAttachmentLocationInfoKHR>,
) -> Result {
    recorder.expect_rendering()?;
    let mut locations = Locations::default();
    for index in 0..MAX_COLOR_ATTACHMENTS.min(info.color_attachment_count as usize) {
        let location = info.color_attachment_locations().get(index).map_or(index, |&given| given as usize);
        if location == vk::ATTACHMENT_UNUSED as usize {
            continue;
        }
        require!(
            location < MAX_COLOR_ATTACHMENTS,
            "VUID-VkRenderingAttachmentLocationInfo-pColorAttachmentLocations-09515",
            [],
            "there are {MAX_COLOR_ATTACHMENTS} locations, and none has the number {location}"
        );
        require!(
            !locations.contains(&Some(location)),
            "VUID-VkRenderingAttachmentLocationInfo-pColorAttachmentLocations-09513",
            [],
            "two attachments have location {location}"
        );
        locations[index] = Some(location);
    }
    recorder.push(Command::SetLocations(Box::new(locations)))
}
