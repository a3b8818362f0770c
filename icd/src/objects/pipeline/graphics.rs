//! Graphics pipelines, which the device lacks.

use crate::objects::prelude::*;

pub fn create(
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
