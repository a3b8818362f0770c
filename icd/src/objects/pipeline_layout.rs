//! `VkPipelineLayout`.

use super::descriptor_set_layout::{LayoutBinding, SetLayout};
use super::prelude::*;
use crate::core::limits::MAX_BOUND_SETS;

pub struct PipelineLayout {
    sets: Vec<Option<Ref<SetLayout>>>,
    pub has_push_constants: bool,
}

object_kind!(
    PipelineLayout,
    vk::PipelineLayout,
    "pipeline layout",
    "VUID-vkDestroyPipelineLayout-pipelineLayout-parameter"
);

impl PipelineLayout {
    pub fn set(&self, set: u32) -> Option<&Ref<SetLayout>> {
        self.sets.get(set as usize)?.as_ref()
    }

    pub fn binding(&self, set: u32, binding: u32) -> Option<&LayoutBinding> {
        self.set(set)?.binding(binding)
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::PipelineLayoutCreateInfo>,
    handle: &mut vk::PipelineLayout,
) -> Result {
    let count = info.set_layouts().len();
    require!(
        count <= MAX_BOUND_SETS,
        "VUID-VkPipelineLayoutCreateInfo-setLayoutCount-00286",
        [],
        "there are {count} sets, and the limit is {MAX_BOUND_SETS}"
    );
    let sets = info
        .set_layouts()
        .iter()
        .map(|&set| device.get_optional(set, "VUID-VkPipelineLayoutCreateInfo-pSetLayouts-parameter"));
    device.create(
        PipelineLayout {
            sets: sets.collect::<Result<_>>()?,
            has_push_constants: info.push_constant_range_count > 0,
        },
        handle,
    )
}
