//! Dispatches of shaders and graphs.

mod check;
pub mod resources;
mod run;

use softtensor_shader::MAX_WORKGROUP_COUNT;
use vk::TensorUsageFlagsARM as Usage;

use super::bind::Bound;
use super::state::{Bindings, Point, State};
use super::{Command, Recorder, Recording, UsedObjects};
use crate::buffer::BufferRange;
use crate::memory::Bindable;
use crate::pipeline::Pipeline;
use crate::prelude::*;
use crate::rule_names::own_name;

pub enum Work {
    Groups { base: [u32; 3], count: [u32; 3] },
    Indirect(BufferRange),
    Graph(vk::DataGraphPipelineSessionARM),
}

/// A dispatch with the state that it runs in.
pub struct Dispatch<'a> {
    pub pipeline: &'a Object<Pipeline>,
    bindings: &'a Bindings<'a>,
    work: &'a Work,
    objects: &'a UsedObjects,
    /// The Vulkan command that recorded it.
    command: &'static str,
    /// Whether its command buffer is protected.
    protected: bool,
}

/// The VUIDs that differ between shaders and graphs.
struct Rules {
    pipeline: &'static str,
    set_bound: &'static str,
    /// For a descriptor buffer where the pipeline takes sets, and the reverse.
    model: [&'static str; 2],
    descriptor_valid: &'static str,
    /// For an unprotected and for a protected command buffer.
    protection: [&'static str; 2],
    usage: (Usage, &'static str, &'static str),
}

const SHADER: Rules = Rules {
    pipeline: "VUID-vkCmdDispatch-None-08606",
    set_bound: "VUID-vkCmdDispatch-None-08600",
    model: ["VUID-vkCmdDispatch-None-08117", "VUID-vkCmdDispatch-None-08115"],
    descriptor_valid: "VUID-vkCmdDispatch-None-08114",
    protection: ["VUID-vkCmdDispatch-commandBuffer-02707", "VUID-vkCmdDispatch-commandBuffer-02712"],
    usage: (Usage::SHADER, "SHADER", "VUID-vkCmdDispatch-pDescription-09900"),
};

const GRAPH: Rules = Rules {
    pipeline: "VUID-vkCmdDispatchDataGraphARM-None-09799",
    set_bound: "VUID-vkCmdDispatchDataGraphARM-None-09797",
    model: ["VUID-vkCmdDispatchDataGraphARM-None-09938", "VUID-vkCmdDispatchDataGraphARM-None-09936"],
    descriptor_valid: "VUID-vkCmdDispatchDataGraphARM-None-09935",
    protection: [
        "VUID-vkCmdDispatchDataGraphARM-commandBuffer-09800",
        "VUID-vkCmdDispatchDataGraphARM-commandBuffer-09801",
    ],
    usage: (Usage::DATA_GRAPH, "DATA_GRAPH", "VUID-vkCmdDispatchDataGraphARM-pDescription-09930"),
};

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
    let (pipeline, count) = (ready_pipeline(recorder, Point::Compute, &SHADER)?, [x, y, z]);
    let rules = &[
        "VUID-vkCmdDispatch-groupCountX-00386",
        "VUID-vkCmdDispatch-groupCountY-00387",
        "VUID-vkCmdDispatch-groupCountZ-00388",
    ];
    check_counts(count, rules)?;
    recorder.push(Command::Dispatch(pipeline, Work::Groups { base: [base_x, base_y, base_z], count }))
}

fn check_counts(count: [u32; 3], rules: &[&'static str; 3]) -> Result {
    for axis in 0..3 {
        if count[axis] > MAX_WORKGROUP_COUNT[axis] {
            return Err(too_many(count[axis], axis, rules));
        }
    }
    Ok(())
}

#[cold]
fn too_many(groups: u32, axis: usize, rules: &[&'static str; 3]) -> Error {
    invalid!(rules[axis], [], "{groups} workgroups exceed the limit of {}", MAX_WORKGROUP_COUNT[axis])
}

pub fn indirect(recorder: &mut Recorder, buffer: vk::Buffer, offset: u64) -> Result {
    let rules = [
        "VUID-vkCmdDispatchIndirect-buffer-parameter",
        "VUID-vkCmdDispatchIndirect-buffer-02708",
        "VUID-vkCmdDispatchIndirect-offset-00407",
    ];
    let counts =
        recorder.get_range(buffer, offset, size_of::<vk::DispatchIndirectCommand>() as u64, rules)?;
    recorder
        .push(Command::Dispatch(ready_pipeline(recorder, Point::Compute, &SHADER)?, Work::Indirect(counts)))
}

pub fn graph(
    recorder: &mut Recorder,
    handle: vk::DataGraphPipelineSessionARM,
    _: Option<&Input<vk::DataGraphPipelineDispatchInfoARM>>,
) -> Result {
    let rules =
        ["VUID-vkCmdDispatchDataGraphARM-session-parameter", "VUID-vkCmdDispatchDataGraphARM-session-09796"];
    recorder.get_bound(handle, rules)?;
    let (pipeline, objects) = (ready_pipeline(recorder, Point::Graph, &GRAPH)?, &recorder.recording.objects);
    let (session, bound) = (&objects[handle], &objects[pipeline]);
    let own = &session.pipeline;
    require!(
        bound.handle() == own.handle(),
        "VUID-vkCmdDispatchDataGraphARM-dataGraphPipeline-09951",
        [session, bound],
        "{session} belongs to {own}, but {bound} is bound"
    );
    let protected = recorder.recording.protected;
    require!(
        session.placement().needs.protected == protected,
        GRAPH.protection[usize::from(protected)],
        [session],
        "{session} is {}, but the command buffer is {}",
        protection(!protected),
        protection(protected)
    );
    recorder.push(Command::Dispatch(pipeline, Work::Graph(handle)))
}

/// The bound pipeline, once each set that it uses is bound in the way that it takes.
fn ready_pipeline(recorder: &Recorder, point: Point, rules: &Rules) -> Result<vk::Pipeline> {
    let bound = &recorder.bound[point as usize];
    let wrong = bound.used_sets & !bound.suitable[usize::from(bound.takes_buffers)];
    if wrong == 0 && bound.pipeline != vk::Pipeline::null() {
        return Ok(bound.pipeline);
    }
    Err(not_ready(recorder, bound, wrong.trailing_zeros(), rules))
}

#[cold]
fn not_ready(recorder: &Recorder, bound: &Bound, set: u32, rules: &Rules) -> Error {
    if bound.pipeline == vk::Pipeline::null() {
        return invalid!(rules.pipeline, [], "no pipeline is bound");
    }
    let pipeline = &recorder.recording.objects[bound.pipeline];
    match bound.suitable.map(|sets| sets >> set & 1) {
        [_, 1] => invalid!(
            rules.model[0],
            [pipeline],
            "set {set} is in a descriptor buffer, but {pipeline} lacks the flag for those"
        ),
        [1, _] => invalid!(
            rules.model[1],
            [pipeline],
            "set {set} is a descriptor set, but {pipeline} takes descriptor buffers"
        ),
        _ => invalid!(rules.set_bound, [pipeline], "{pipeline} uses set {set}, which is not bound"),
    }
}

impl Work {
    fn rules(&self) -> &'static Rules {
        if matches!(self, Self::Graph(_)) { &GRAPH } else { &SHADER }
    }
}

impl<'a> Dispatch<'a> {
    pub fn new(
        recording: &'a Recording,
        command: &'static str,
        pipeline: vk::Pipeline,
        work: &'a Work,
        state: &'a State<'a>,
    ) -> Self {
        let point = if matches!(work, Work::Graph(_)) { Point::Graph } else { Point::Compute };
        let objects = &recording.objects;
        Self {
            pipeline: &objects[pipeline],
            bindings: state.bindings(point),
            work,
            objects,
            command,
            protected: recording.protected,
        }
    }

    /// The name that this dispatch's command has for a rule.
    fn rule(&self, vuid: &str) -> String {
        own_name(self.command, vuid)
    }
}
