//! `VkDataGraphPipelineSessionARM`: the working memory of one run of a graph at a time.

use vk::DataGraphPipelineSessionBindPointARM as BindPoint;

use super::memory::{BindRules, Bindable, MemoryBinding, Requirements, bind_all};
use super::object::AnyObject;
use super::pipeline::Pipeline;
use super::prelude::*;
use crate::core::arguments::Enumeration;

pub struct Session {
    pub pipeline: Ref<Pipeline>,
    memory_binding: MemoryBinding,
}

object_kind!(
    Session,
    vk::DataGraphPipelineSessionARM,
    "session",
    "VUID-vkDestroyDataGraphPipelineSessionARM-session-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        self.memory_binding.memory()
    }
);

impl Bindable for Session {
    const RULES: BindRules = BindRules {
        resource: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-session-parameter",
        memory: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-memory-parameter",
        same_device: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-commonparent",
        unbound: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-session-09785",
        offset_inside: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-memoryOffset-09787",
        memory_type: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-memory-09788",
        alignment: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-memoryOffset-09789",
        size: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-size-09790",
        // Vulkan has no rule about dedicated allocations for sessions.
        needs_dedicated: "dedicated-allocation",
        dedicated_elsewhere: "dedicated-allocation",
        dedicated_to_other_type: None,
        handle_types: None,
        protected: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-session-09791",
        unprotected: "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-session-09792",
    };

    fn memory_binding(&self) -> &MemoryBinding {
        &self.memory_binding
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::DataGraphPipelineSessionCreateInfoARM>,
    handle: &mut vk::DataGraphPipelineSessionARM,
) -> Result {
    let pipeline = device.get(
        info.data_graph_pipeline,
        "VUID-VkDataGraphPipelineSessionCreateInfoARM-dataGraphPipeline-parameter",
    )?;
    let size = pipeline
        .graph("VUID-VkDataGraphPipelineSessionCreateInfoARM-dataGraphPipeline-09781")?
        .transient_size() as u64;
    let protected = info.flags.contains(vk::DataGraphPipelineSessionCreateFlagsARM::PROTECTED);
    require!(
        !protected || device.profile.has_protected_memory(),
        "VUID-VkDataGraphPipelineSessionCreateInfoARM-protectedMemory-09782",
        [],
        "the device has no protected memory"
    );
    let alignment = device.profile.resource_alignment;
    let properties = vk::MemoryPropertyFlags::DEVICE_LOCAL;
    device.create(
        Session {
            pipeline,
            memory_binding: MemoryBinding::new(Requirements {
                size,
                alignment,
                properties,
                protected,
                ..Requirements::default()
            }),
        },
        handle,
    )
}

pub fn bind_points(
    device: &Device,
    info: &Input<vk::DataGraphPipelineSessionBindPointRequirementsInfoARM>,
    list: Enumeration<Output<vk::DataGraphPipelineSessionBindPointRequirementARM>>,
) -> Result {
    let vuid = "VUID-VkDataGraphPipelineSessionBindPointRequirementsInfoARM-session-parameter";
    device.get_own(
        info.session,
        vuid,
        "VUID-vkGetDataGraphPipelineSessionBindPointRequirementsARM-session-09783",
    )?;
    let transient = vk::DataGraphPipelineSessionBindPointRequirementARM {
        bind_point: BindPoint::TRANSIENT,
        bind_point_type: vk::DataGraphPipelineSessionBindPointTypeARM::MEMORY,
        num_objects: 1,
        ..Default::default()
    };
    list.fill_with(&[transient], |item, requirement| item.set(*requirement))
}

fn expect_transient(
    bind_point: BindPoint,
    index: u32,
    [point_vuid, index_vuid]: [&'static str; 2],
) -> Result {
    require!(
        bind_point == BindPoint::TRANSIENT,
        point_vuid,
        [],
        "sessions have the TRANSIENT bind point only, not {}",
        bind_point.as_raw()
    );
    require!(index == 0, index_vuid, [], "the bind point has one object, so none has the index {index}");
    Ok(())
}

pub fn requirements(
    device: &Device,
    info: &Input<vk::DataGraphPipelineSessionMemoryRequirementsInfoARM>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    let vuid = "VUID-VkDataGraphPipelineSessionMemoryRequirementsInfoARM-session-parameter";
    let session = device.get_own(
        info.session,
        vuid,
        "VUID-vkGetDataGraphPipelineSessionMemoryRequirementsARM-session-09950",
    )?;
    let rules = [
        "VUID-vkGetDataGraphPipelineSessionMemoryRequirementsARM-bindPoint-09784",
        "VUID-VkDataGraphPipelineSessionMemoryRequirementsInfoARM-objectIndex-09855",
    ];
    expect_transient(info.bind_point, info.object_index, rules)?;
    session.memory_binding.requirements.fill(device, out)
}

pub fn bind(device: &Device, infos: &[Input<vk::BindDataGraphPipelineSessionMemoryInfoARM>]) -> Result {
    let rules = [
        "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-bindPoint-09786",
        "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-objectIndex-09805",
    ];
    infos.iter().try_for_each(|info| expect_transient(info.bind_point, info.object_index, rules))?;
    bind_all::<Session>(
        device,
        "vkBindDataGraphPipelineSessionMemoryARM",
        infos.iter().map(|info| (info.session, info.memory, info.memory_offset)),
    )
}
