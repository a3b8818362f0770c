//! `VkRenderPass`. Recording turns each of its subpasses into what `vkCmdBeginRendering` would give.

use softtensor_shader::graphics::MAX_COLOR_ATTACHMENTS;

use super::command_buffer::Scope;
use super::prelude::*;

pub struct RenderPass {
    pub attachments: Vec<AttachmentDescription>,
    pub subpasses: Vec<Subpass>,
    pub dependencies: Vec<Dependency>,
}

object_kind!(RenderPass, vk::RenderPass, "render pass", "VUID-vkDestroyRenderPass-renderPass-parameter");

/// Each pair is for the colour or the depth, and for the stencil.
pub struct AttachmentDescription {
    pub load: [vk::AttachmentLoadOp; 2],
    pub store: [vk::AttachmentStoreOp; 2],
    /// The last subpass that uses it.
    pub last_use: usize,
}

/// It names attachments by their indices in the render pass.
#[derive(Default)]
pub struct Subpass {
    pub view_mask: u32,
    pub inputs: Vec<Option<usize>>,
    pub colors: Vec<Option<usize>>,
    /// Empty, or one for each colour.
    pub resolves: Vec<Option<usize>>,
    pub depth_stencil: Option<usize>,
    pub depth_stencil_resolve: Option<usize>,
    /// These pairs are for the depth and for the stencil.
    pub depth_stencil_layouts: [vk::ImageLayout; 2],
    pub resolve_modes: [vk::ResolveModeFlags; 2],
}

/// Between two subpasses, either of which may be `VK_SUBPASS_EXTERNAL`.
pub struct Dependency {
    pub subpasses: [u32; 2],
    pub before: Scope,
    pub after: Scope,
}

impl Subpass {
    pub fn used_attachments(&self) -> impl Iterator<Item = usize> {
        let lists = self.inputs.iter().chain(&self.colors).chain(&self.resolves);
        lists.chain([&self.depth_stencil, &self.depth_stencil_resolve]).flatten().copied()
    }
}

fn used(attachment: u32) -> Option<usize> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment as usize)
}

/// Reads the members that both generations of the create info have.
macro_rules! read_pass {
    ($info:expr) => {{
        let mut pass =
            RenderPass { attachments: Vec::new(), subpasses: Vec::new(), dependencies: Vec::new() };
        for given in $info.attachments() {
            let load = [given.load_op, given.stencil_load_op];
            let store = [given.store_op, given.stencil_store_op];
            pass.attachments.try_push(AttachmentDescription { load, store, last_use: 0 })?;
        }
        for given in $info.subpasses() {
            let [inputs, colors, resolves] =
                [given.input_attachments(), given.color_attachments(), given.resolve_attachments()]
                    .map(|list| try_collect(list.iter().map(|reference| used(reference.attachment))));
            let depth_stencil = given.depth_stencil_attachment();
            pass.subpasses.try_push(Subpass {
                inputs: inputs?,
                colors: colors?,
                resolves: resolves?,
                depth_stencil: depth_stencil.and_then(|reference| used(reference.attachment)),
                depth_stencil_layouts: [depth_stencil.map(|reference| reference.layout).unwrap_or_default();
                    2],
                ..Subpass::default()
            })?;
        }
        for given in $info.dependencies() {
            pass.dependencies.try_push(Dependency {
                subpasses: [given.src_subpass, given.dst_subpass],
                before: Scope::widened(given.src_stage_mask, given.src_access_mask),
                after: Scope::widened(given.dst_stage_mask, given.dst_access_mask),
            })?;
        }
        pass
    }};
}

pub fn create(
    device: &Device,
    info: &Input<vk::RenderPassCreateInfo>,
    handle: &mut vk::RenderPass,
) -> Result {
    let mut pass = read_pass!(info);
    if let Some(multiview) = info.chained::<vk::RenderPassMultiviewCreateInfo>() {
        for (subpass, &view_mask) in pass.subpasses.iter_mut().zip(multiview.view_masks()) {
            subpass.view_mask = view_mask;
        }
    }
    finish(device, pass, handle)
}

pub fn create2(
    device: &Device,
    info: &Input<vk::RenderPassCreateInfo2>,
    handle: &mut vk::RenderPass,
) -> Result {
    let mut pass = read_pass!(info);
    for (subpass, given) in pass.subpasses.iter_mut().zip(info.subpasses()) {
        subpass.view_mask = given.view_mask;
        let reference = given.depth_stencil_attachment();
        if let Some(own) = reference.and_then(Input::chained::<vk::AttachmentReferenceStencilLayout>) {
            subpass.depth_stencil_layouts[1] = own.stencil_layout;
        }
        if let Some(resolve) = given.chained::<vk::SubpassDescriptionDepthStencilResolve>() {
            let reference = resolve.depth_stencil_resolve_attachment();
            subpass.depth_stencil_resolve = reference.and_then(|reference| used(reference.attachment));
            subpass.resolve_modes = [resolve.depth_resolve_mode, resolve.stencil_resolve_mode];
        }
    }
    for (dependency, given) in pass.dependencies.iter_mut().zip(info.dependencies()) {
        if let Some(wide) = given.chained::<vk::MemoryBarrier2>() {
            dependency.before = Scope { stages: wide.src_stage_mask, accesses: wide.src_access_mask };
            dependency.after = Scope { stages: wide.dst_stage_mask, accesses: wide.dst_access_mask };
        }
    }
    finish(device, pass, handle)
}

fn finish(device: &Device, mut pass: RenderPass, handle: &mut vk::RenderPass) -> Result {
    let vuid = "VUID-VkRenderPassCreateInfo-subpassCount-arraylength";
    require!(!pass.subpasses.is_empty(), vuid, [], "the render pass has no subpass");
    let count = pass.attachments.len();
    for (number, subpass) in pass.subpasses.iter().enumerate() {
        require!(
            subpass.colors.len() <= MAX_COLOR_ATTACHMENTS,
            "VUID-VkSubpassDescription-colorAttachmentCount-00845",
            [],
            "subpass {number} has {} colour attachments, and the limit is {MAX_COLOR_ATTACHMENTS}",
            subpass.colors.len()
        );
        for index in subpass.used_attachments() {
            require!(
                index < count,
                "VUID-VkRenderPassCreateInfo-attachment-00834",
                [],
                "subpass {number} uses attachment {index}, but the render pass has {count}"
            );
            pass.attachments[index].last_use = number;
        }
    }
    device.create(pass, handle)
}

pub fn render_area_granularity<Pass>(_: &Device, _: Pass, granularity: &mut vk::Extent2D) -> Result {
    *granularity = vk::Extent2D { width: 1, height: 1 };
    Ok(())
}
