//! Render pass objects. Each subpass becomes a rendering, which loads what it is the first to use, and stores
//! all that a later one needs.

use softtensor_render::{Aspect, Load, ResolveMode};

use super::Recorder;
use super::rendering::{self, AttachmentRules, has_aspect};
use crate::core::format::Format;
use crate::objects::command_buffer::{
    ALL_MEMORY, Attachment, Barrier, Command, PassAttachment, PassInstance, Rendering, RenderingState,
    color_resolve_mode,
};
use crate::objects::prelude::*;
use crate::objects::render_pass::{RenderPass, Subpass};

const RULES: AttachmentRules = AttachmentRules {
    live: "VUID-VkRenderPassBeginInfo-framebuffer-parameter",
    format: ["VUID-VkFramebufferCreateInfo-pAttachments-00880"; 3],
    holds_area: "VUID-VkRenderPassBeginInfo-pNext-02852",
    holds_layers: "VUID-VkFramebufferCreateInfo-flags-04535",
    same_samples: "VUID-VkFramebufferCreateInfo-pAttachments-00881",
    resolvable: "VUID-VkSubpassDescription-pResolveAttachments-00850",
};

pub fn begin<Contents>(
    recorder: &mut Recorder,
    info: &Input<vk::RenderPassBeginInfo>,
    _: Contents,
) -> Result {
    rendering::expect_outside(recorder)?;
    let pass = recorder.device.get(info.render_pass, "VUID-VkRenderPassBeginInfo-renderPass-parameter")?;
    let framebuffer = recorder.device.get(info.framebuffer, RULES.live)?;
    let given =
        info.chained::<vk::RenderPassAttachmentBeginInfo>().map_or(&[][..], |chained| chained.attachments());
    let views = framebuffer.views.as_deref().unwrap_or(given);
    require!(
        views.len() == pass.attachments.len(),
        "VUID-VkRenderPassBeginInfo-framebuffer-03208",
        [pass, framebuffer],
        "{pass} has {} attachments, but {framebuffer} gives {}",
        pass.attachments.len(),
        views.len()
    );

    let mut attachments = Vec::new();
    for (index, (&view, description)) in views.iter().zip(&pass.attachments).enumerate() {
        let format = recorder.get(view, RULES.live)?.format;
        let clears = |aspect| {
            has_aspect(format, aspect) && description.load[side(aspect)] == vk::AttachmentLoadOp::CLEAR
        };
        // The list may be garbage where nothing is cleared.
        let mut clear_value = [0; 4];
        if EVERY_ASPECT.into_iter().any(clears) {
            let given = info.clear_values().get(index);
            advise!(
                recorder.device.reporter,
                given.is_some(),
                "VUID-VkRenderPassBeginInfo-clearValueCount-00902",
                [pass],
                "attachment {index} of {pass} has no clear value, and is cleared to zero"
            );
            clear_value = given.map_or([0; 4], |value| *value.color().uint32());
        }
        attachments.try_push(PassAttachment { view, clear_value, loaded_views: 0 })?;
    }
    let area = rendering::render_area(info, info.render_area);
    enter_subpass(
        recorder,
        Box::new(PassInstance { pass, subpass: 0, area, layers: framebuffer.layers, attachments }),
    )
}

pub fn next_subpass(recorder: &mut Recorder) -> Result {
    let mut instance = leave_subpass(recorder, "VUID-vkCmdNextSubpass-renderpass")?;
    instance.subpass += 1;
    let pass = &instance.pass;
    require!(
        instance.subpass < pass.subpasses.len(),
        "VUID-vkCmdNextSubpass-None-00909",
        [pass],
        "{pass} has only {} subpasses",
        pass.subpasses.len()
    );
    enter_subpass(recorder, instance)
}

pub fn end(recorder: &mut Recorder) -> Result {
    let PassInstance { pass, subpass, .. } = *leave_subpass(recorder, "VUID-vkCmdEndRenderPass-None-06170")?;
    require!(
        subpass + 1 == pass.subpasses.len(),
        "VUID-vkCmdEndRenderPass-None-00910",
        [pass],
        "{pass} ends in subpass {subpass}, but has {}",
        pass.subpasses.len()
    );
    record_dependencies(recorder, &pass, vk::SUBPASS_EXTERNAL)
}

fn leave_subpass(recorder: &mut Recorder, vuid: &'static str) -> Result<Box<PassInstance>> {
    let RenderingState::Pass(instance) = std::mem::take(&mut recorder.bound.graphics.rendering) else {
        return Err(invalid!(vuid, [], "vkCmdBeginRenderPass has begun nothing"));
    };
    recorder.push(Command::EndRendering)?;
    Ok(instance)
}

fn enter_subpass(recorder: &mut Recorder, mut instance: Box<PassInstance>) -> Result {
    let outcome = record_subpass(recorder, &mut instance);
    recorder.bound.graphics.rendering = RenderingState::Pass(instance);
    outcome
}

/// The barriers before a subpass, or at the end.
fn record_dependencies(recorder: &mut Recorder, pass: &RenderPass, destination: u32) -> Result {
    if !recorder.device.interests.barriers {
        return Ok(());
    }
    let mut barriers = Vec::new();
    for dependency in &pass.dependencies {
        let [from, to] = dependency.subpasses;
        if to == destination && from != to {
            barriers.try_push(Barrier {
                before: dependency.before,
                after: dependency.after,
                bytes: ALL_MEMORY,
            })?;
        }
    }
    recorder.push(Command::Barriers { barriers, events: Vec::new() })
}

const EVERY_ASPECT: [Aspect; 3] = [Aspect::Color(0), Aspect::Depth, Aspect::Stencil];

/// An aspect's place in a pair of operations.
fn side(aspect: Aspect) -> usize {
    usize::from(aspect == Aspect::Stencil)
}

fn record_subpass(recorder: &mut Recorder, instance: &mut PassInstance) -> Result {
    let pass = instance.pass.clone();
    let subpass = &pass.subpasses[instance.subpass];
    let views = subpass.view_mask.max(1);
    record_dependencies(recorder, &pass, instance.subpass as u32)?;

    for index in subpass.used_attachments() {
        let new_views = views & !instance.attachments[index].loaded_views;
        let is_drawn_to = subpass.colors.contains(&Some(index)) || subpass.depth_stencil == Some(index);
        // The subpass's own rendering can load only what it draws to, and only in all its views.
        if new_views != 0 && !(is_drawn_to && new_views == views) {
            if !subpass.resolves.contains(&Some(index)) {
                clear_apart(recorder, instance, index, new_views & subpass.view_mask)?;
            }
            instance.attachments[index].loaded_views |= new_views;
        }
    }
    let attachments = attachments_of(recorder, instance, subpass);
    for index in subpass.used_attachments() {
        instance.attachments[index].loaded_views |= views;
    }
    rendering::start(recorder, rendering_of(instance, subpass.view_mask, attachments), &RULES)
}

fn rendering_of(instance: &PassInstance, view_mask: u32, attachments: Vec<Attachment>) -> Rendering {
    Rendering { area: instance.area, layers: instance.layers, view_mask, attachments, resumes: false }
}

fn format_of(recorder: &Recorder, instance: &PassInstance, index: usize) -> &'static Format {
    recorder.recording.objects[instance.attachments[index].view].format
}

fn first_load(instance: &PassInstance, index: usize, aspect: Aspect) -> Load {
    let op = instance.pass.attachments[index].load[side(aspect)];
    rendering::load(op, aspect, instance.attachments[index].clear_value)
}

/// Records a rendering that only clears an attachment, if its load operation says so.
fn clear_apart(recorder: &mut Recorder, instance: &PassInstance, index: usize, view_mask: u32) -> Result {
    let format = format_of(recorder, instance, index);
    let view = instance.attachments[index].view;
    for aspect in EVERY_ASPECT.into_iter().filter(|&aspect| has_aspect(format, aspect)) {
        if let load @ Load::Clear(_) = first_load(instance, index, aspect) {
            let attachment =
                Attachment { aspect, view, load, stores: true, is_read_only: false, resolve: None };
            // It is part of the subpass, so nothing need order it with what follows.
            let rendering =
                Rendering { resumes: true, ..rendering_of(instance, view_mask, vec![attachment]) };
            rendering::start(recorder, rendering, &RULES)?;
            recorder.push(Command::EndRendering)?;
        }
    }
    Ok(())
}

fn attachments_of(recorder: &Recorder, instance: &PassInstance, subpass: &Subpass) -> Vec<Attachment> {
    let attachment = |aspect, index: usize, resolve: Option<(usize, ResolveMode)>| {
        let description = &instance.pass.attachments[index];
        let is_loaded = instance.attachments[index].loaded_views & subpass.view_mask.max(1) != 0;
        let load = if is_loaded { Load::Keep } else { first_load(instance, index, aspect) };
        let store = description.store[side(aspect)];
        Attachment {
            aspect,
            view: instance.attachments[index].view,
            load,
            stores: store == vk::AttachmentStoreOp::STORE || instance.subpass < description.last_use,
            is_read_only: rendering::is_read_only(
                aspect,
                subpass.depth_stencil_layouts[side(aspect)],
                load,
                store,
            ),
            resolve: resolve.map(|(target, mode)| (instance.attachments[target].view, mode)),
        }
    };
    let mut attachments = Vec::new();
    for (location, &index) in subpass.colors.iter().enumerate() {
        let Some(index) = index else { continue };
        let is_integer =
            format_of(recorder, instance, index).texel(false).is_some_and(|texel| texel.is_integer());
        let target = subpass.resolves.get(location).copied().flatten();
        let resolve = target.map(|target| (target, color_resolve_mode(is_integer)));
        attachments.push(attachment(Aspect::Color(location), index, resolve));
    }
    for aspect in [Aspect::Depth, Aspect::Stencil] {
        let has_it = |&index: &usize| has_aspect(format_of(recorder, instance, index), aspect);
        if let Some(index) = subpass.depth_stencil.filter(has_it) {
            let mode = rendering::resolve_mode(subpass.resolve_modes[side(aspect)]);
            attachments.push(attachment(
                aspect,
                index,
                subpass.depth_stencil_resolve.filter(has_it).zip(mode),
            ));
        }
    }
    attachments
}
