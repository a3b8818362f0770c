//! Dispatches of shaders and graphs.

use vk::DataGraphOpticalFlowExecuteFlagsARM as FlowFlags;

use super::Recorder;
use super::bind::ready_pipeline;
use crate::objects::command_buffer::{Command, FlowOptions, Work, check_group_counts};
use crate::objects::graph_session::Session;
use crate::objects::memory::Bindable;
use crate::objects::pipeline::BindPoint;
use crate::objects::prelude::*;

pub fn groups(recorder: &mut Recorder, x: u32, y: u32, z: u32) -> Result {
    groups_from(recorder, 0, 0, 0, x, y, z)
}

pub fn groups_from(
    recorder: &mut Recorder,
    base_x: u32,
    base_y: u32,
    base_z: u32,
    x: u32,
    y: u32,
    z: u32,
) -> Result {
    let pipeline = ready_pipeline(recorder, BindPoint::Compute)?.handle();
    let rules = [
        "VUID-vkCmdDispatch-groupCountX-00386",
        "VUID-vkCmdDispatch-groupCountY-00387",
        "VUID-vkCmdDispatch-groupCountZ-00388",
    ];
    check_group_counts([x, y, z], rules)?;
    let work = Work::Groups { base: [base_x, base_y, base_z], count: [x, y, z] };
    recorder.push(Command::Dispatch { pipeline, work })
}

pub fn indirect(recorder: &mut Recorder, buffer: vk::Buffer, offset: u64) -> Result {
    let rules = [
        "VUID-vkCmdDispatchIndirect-buffer-parameter",
        "VUID-vkCmdDispatchIndirect-buffer-02708",
        "VUID-vkCmdDispatchIndirect-offset-00407",
    ];
    let counts =
        recorder.get_range(buffer, offset, size_of::<vk::DispatchIndirectCommand>() as u64, rules)?;
    let pipeline = ready_pipeline(recorder, BindPoint::Compute)?.handle();
    recorder.push(Command::Dispatch { pipeline, work: Work::Indirect(counts) })
}

pub fn graph(
    recorder: &mut Recorder,
    handle: vk::DataGraphPipelineSessionARM,
    info: Option<&Input<vk::DataGraphPipelineDispatchInfoARM>>,
) -> Result {
    let rules =
        ["VUID-vkCmdDispatchDataGraphARM-session-parameter", "VUID-vkCmdDispatchDataGraphARM-session-09796"];
    recorder.get_bound(handle, rules)?;
    let bound = ready_pipeline(recorder, BindPoint::Graph)?;
    let session = &recorder.recording.objects[handle];
    let own = &session.pipeline;
    require!(
        bound.handle() == own.handle(),
        "VUID-vkCmdDispatchDataGraphARM-dataGraphPipeline-09951",
        [session, bound],
        "{session} belongs to {own}, but {bound} is bound"
    );
    let protected = recorder.recording.protected;
    require!(
        session.memory_binding().requirements.protected == protected,
        BindPoint::Graph.rules().protection[usize::from(protected)],
        [session],
        "{session} is {}, but the command buffer is {}",
        protection(!protected),
        protection(protected)
    );
    let given = info.and_then(|info| info.chained());
    let options = given.map(|given| flow_options(recorder.device, session, given)).unwrap_or_default();
    recorder.push(Command::Dispatch { pipeline: bound.handle(), work: Work::Graph(handle, options) })
}

/// These only guide the search, so one that breaks a rule does no harm.
fn flow_options(
    device: &Device,
    session: &Object<Session>,
    info: &Input<vk::DataGraphPipelineOpticalFlowDispatchInfoARM>,
) -> FlowOptions {
    let pipeline = &session.pipeline;
    let Some(node) = pipeline.optical_flow() else {
        let vuid = "VUID-vkCmdDispatchDataGraphARM-nodeType-09980";
        advise!(
            device.reporter,
            false,
            vuid,
            [pipeline],
            "{pipeline} is not optical flow, and ignores its options"
        );
        return FlowOptions::default();
    };
    let need_cache = FlowFlags::INPUT_UNCHANGED
        | FlowFlags::REFERENCE_UNCHANGED
        | FlowFlags::INPUT_IS_PREVIOUS_REFERENCE
        | FlowFlags::REFERENCE_IS_PREVIOUS_INPUT;
    advise!(
        device.reporter,
        session.cache().is_some() || !info.flags.intersects(need_cache),
        "VUID-vkCmdDispatchDataGraphARM-pInfo-09964",
        [session],
        "the flags refer to the last dispatch, but {session} has no cache; both images are read afresh"
    );
    let distance = info.mean_flow_l1_norm_hint;
    let longer_side = node.flow.size().width.max(node.flow.size().height);
    advise!(
        device.reporter,
        distance as usize <= longer_side,
        "VUID-VkDataGraphPipelineOpticalFlowDispatchInfoARM-meanFlowL1NormHint-09976",
        [pipeline],
        "meanFlowL1NormHint is {distance}, but must be at most the images' longer side, {longer_side}"
    );
    FlowOptions { flags: info.flags, expected_distance: distance }
}
