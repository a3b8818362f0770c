//! `VkRenderPass`. One can be created, but no queue of this device can draw.

use super::prelude::*;

pub struct RenderPass;

object_kind!(RenderPass, vk::RenderPass, "render pass", "VUID-vkDestroyRenderPass-renderPass-parameter");

pub fn create<Info>(device: &Device, _: &Input<Info>, handle: &mut vk::RenderPass) -> Result {
    device.create(RenderPass, handle)
}

pub fn render_area_granularity<Pass>(_: &Device, _: Pass, granularity: &mut vk::Extent2D) -> Result {
    *granularity = vk::Extent2D { width: 1, height: 1 };
    Ok(())
}
