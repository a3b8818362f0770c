//! `VkFramebuffer`. One can be created, but no queue of this device can draw.

use super::prelude::*;

pub struct Framebuffer;

object_kind!(Framebuffer, vk::Framebuffer, "framebuffer", "VUID-vkDestroyFramebuffer-framebuffer-parameter");

pub fn create(device: &Device, _: &Input<vk::FramebufferCreateInfo>, handle: &mut vk::Framebuffer) -> Result {
    device.create(Framebuffer, handle)
}
