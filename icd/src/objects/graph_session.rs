//! `VkDataGraphPipelineSessionARM`: the working memory of one run of a graph at a time.

use antidote::Mutex;
use softtensor_flow::History;
use vk::{
    DataGraphPipelineSessionBindPointARM as BindPoint, DataGraphPipelineSessionCreateFlagsARM as Flags,
};

use super::memory::{BindRules, Bindable, MemoryBinding, Requirements, bind_parts};
use super::object::AnyObject;
use super::pipeline::Pipeline;
use super::prelude::*;
use crate::core::arguments::Enumeration;

pub struct Session {
    pub pipeline: Ref<Pipeline>,
    /// One for each of the first [`BIND_POINTS`].
    memory_bindings: Vec<MemoryBinding>,
    /// What the cache holds, if there is one.
    pub history: Mutex<History>,
}

const BIND_POINTS: [BindPoint; 2] = [BindPoint::TRANSIENT, BindPoint::OPTICAL_FLOW_CACHE];

impl Session {
    /// The memory in which optical flow keeps something from one dispatch to the next.
    pub fn cache(&self) -> Option<&MemoryBinding> {
        self.memory_bindings.get(1)
    }

    fn bind_points(&self) -> &[BindPoint] {
        &BIND_POINTS[..self.memory_bindings.len()]
    }
}

object_kind!(
    Session,
    vk::DataGraphPipelineSessionARM,
    "session",
    "VUID-vkDestroyDataGraphPipelineSessionARM-session-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        // Only memory that has been freed matters.
        self.memory_bindings
            .iter()
            .filter_map(MemoryBinding::memory)
            .find(|memory| memory.dead_object().is_some())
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
        &self.memory_bindings[0]
    }

    fn memory_bindings(&self) -> &[MemoryBinding] {
        &self.memory_bindings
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
    let cached = pipeline.optical_flow().filter(|_| info.flags.contains(Flags::OPTICAL_FLOW_CACHE));
    let cache_size = cached.map(|node| node.flow.cache_size());
    let vuid = "VUID-VkDataGraphPipelineSessionCreateInfoARM-dataGraphPipeline-09781";
    let transient_size = pipeline.transient_size(cache_size.is_some(), vuid)?;
    let protected = info.flags.contains(Flags::PROTECTED);
    require!(
        !protected || device.profile.has_protected_memory(),
        "VUID-VkDataGraphPipelineSessionCreateInfoARM-protectedMemory-09782",
        [],
        "the device has no protected memory"
    );
    let binding_of = |size: usize| {
        MemoryBinding::new(Requirements {
            size: size as u64,
            alignment: device.profile.resource_alignment,
            properties: vk::MemoryPropertyFlags::DEVICE_LOCAL,
            protected,
            ..Requirements::default()
        })
    };
    let memory_bindings = [transient_size].into_iter().chain(cache_size).map(binding_of).collect();
    device.create(Session { pipeline, memory_bindings, history: Mutex::default() }, handle)
}

pub fn bind_points(
    device: &Device,
    info: &Input<vk::DataGraphPipelineSessionBindPointRequirementsInfoARM>,
    list: Enumeration<Output<vk::DataGraphPipelineSessionBindPointRequirementARM>>,
) -> Result {
    let vuid = "VUID-VkDataGraphPipelineSessionBindPointRequirementsInfoARM-session-parameter";
    let session = device.get_own(
        info.session,
        vuid,
        "VUID-vkGetDataGraphPipelineSessionBindPointRequirementsARM-session-09783",
    )?;
    let requirements =
        session.bind_points().iter().map(|&bind_point| vk::DataGraphPipelineSessionBindPointRequirementARM {
            bind_point,
            bind_point_type: vk::DataGraphPipelineSessionBindPointTypeARM::MEMORY,
            num_objects: 1,
            ..Default::default()
        });
    list.fill_with(&Vec::from_iter(requirements), |item, requirement| item.set(*requirement))
}

/// The position among the session's memory bindings.
fn part_at(
    session: &Object<Session>,
    bind_point: BindPoint,
    index: u32,
    [point_vuid, index_vuid]: [&'static str; 2],
) -> Result<usize> {
    let part = session.bind_points().iter().position(|&own| own == bind_point).ok_or_else(|| {
        let offered =
            if session.cache().is_some() { "TRANSIENT and OPTICAL_FLOW_CACHE" } else { "TRANSIENT" };
        invalid!(
            point_vuid,
            [session],
            "{session} has no bind point {}, but only {offered}",
            bind_point.as_raw()
        )
    })?;
    require!(index == 0, index_vuid, [], "the bind point has one object, so none has the index {index}");
    Ok(part)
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
    let part = part_at(&session, info.bind_point, info.object_index, rules)?;
    session.memory_bindings[part].requirements.fill(device, out)
}

pub fn bind(device: &Device, infos: &[Input<vk::BindDataGraphPipelineSessionMemoryInfoARM>]) -> Result {
    let rules = [
        "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-bindPoint-09786",
        "VUID-VkBindDataGraphPipelineSessionMemoryInfoARM-objectIndex-09805",
    ];
    let mut requests = Vec::new();
    for info in infos {
        let session = device.get_own(info.session, Session::RULES.resource, Session::RULES.same_device)?;
        let part = part_at(&session, info.bind_point, info.object_index, rules)?;
        requests.try_push((info.session, part, info.memory, info.memory_offset))?;
    }
    bind_parts::<Session>(device, "vkBindDataGraphPipelineSessionMemoryARM", requests.into_iter())
}
