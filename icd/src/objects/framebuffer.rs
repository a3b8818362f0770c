//! `VkFramebuffer`.

use super::prelude::*;

pub struct Framebuffer {
    /// `None` if it is imageless. The views are looked up when a render pass begins.
    pub views: Option<Vec<vk::ImageView>>,
    pub layers: u32,
}

object_kind!(Framebuffer, vk::Framebuffer, "framebuffer", "VUID-vkDestroyFramebuffer-framebuffer-parameter");

pub fn create(
    device: &Device,
    info: &Input<vk::FramebufferCreateInfo>,
    handle: &mut vk::Framebuffer,
) -> Result {
    let pass = device.get(info.render_pass, "VUID-VkFramebufferCreateInfo-renderPass-parameter")?;
    require!(
        info.attachment_count as usize == pass.attachments.len(),
        "VUID-VkFramebufferCreateInfo-attachmentCount-00876",
        [pass],
        "the framebuffer has {} attachments, but {pass} has {}",
        info.attachment_count,
        pass.attachments.len()
    );
    let mut views = None;
    if !info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) {
        for &view in info.attachments() {
            device.get(view, "VUID-VkFramebufferCreateInfo-flags-02778")?;
        }
        views = Some(try_collect(info.attachments().iter().copied())?);
    }
    device.create(Framebuffer { views, layers: info.layers }, handle)
}
