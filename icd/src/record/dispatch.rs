//! Dispatches of shaders and graphs.

use super::Recorder;
use super::bind::ready_pipeline;
use crate::objects::command_buffer::{Command, Work, check_group_counts};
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
    _: Option<&Input<vk::DataGraphPipelineDispatchInfoARM>>,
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
    recorder.push(Command::Dispatch { pipeline: bound.handle(), work: Work::Graph(handle) })
}
