//! The graphics commands, which core Vulkan has even where no queue can draw.

use crate::command::Recorder;
use crate::prelude::*;

/// Render passes and framebuffers can be created, and no command buffer of this device can use them.
pub struct RenderPass;
pub struct Framebuffer;

object_kind!(RenderPass, vk::RenderPass, "render pass", "VUID-vkDestroyRenderPass-renderPass-parameter");
object_kind!(Framebuffer, vk::Framebuffer, "framebuffer", "VUID-vkDestroyFramebuffer-framebuffer-parameter");

pub fn create_pipelines(
    _: &Device,
    _: vk::PipelineCache,
    _: &[Input<vk::GraphicsPipelineCreateInfo>],
    handles: &mut [vk::Pipeline],
) -> Result {
    handles.fill(vk::Pipeline::null());
    Err(invalid!(
        "VUID-vkCreateGraphicsPipelines-device-09662",
        [],
        "graphics pipelines are not supported: the device has no graphics queue"
    ))
}

pub fn render_area_granularity<Pass>(_: &Device, _: Pass, granularity: &mut vk::Extent2D) -> Result {
    *granularity = vk::Extent2D { width: 1, height: 1 };
    Ok(())
}

pub fn refuse(recorder: &mut Recorder) -> Result {
    let command = recorder.command_name();
    Err(invalid!(
        format!("VUID-{command}-commandBuffer-cmdpool"),
        [],
        "{command} needs a graphics queue, which the device lacks"
    ))
}
