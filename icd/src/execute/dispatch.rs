//! Runs a dispatch.

use std::fmt::Display;

use softtensor_graph::Graph;
use softtensor_shader::{Fault, Program, Resources};

use super::check::check_port;
use super::optical_flow;
use super::resources::BoundResources;
use super::rolling::{PerPort, with_whole_tensors};
use super::state::BoundPipeline;
use crate::core::error::Message;
use crate::core::handle::Header;
use crate::objects::command_buffer::{UsedObjects, Work, check_group_counts};
use crate::objects::descriptor::slot_of_port;
use crate::objects::graph_session::Session;
use crate::objects::memory::Bindable;
use crate::objects::observer::CommandObserver;
use crate::objects::pipeline::{PipelineKind, Stage};
use crate::objects::prelude::*;

pub fn dispatch(
    bound: &BoundPipeline,
    work: &Work,
    objects: &UsedObjects,
    observer: Option<&dyn CommandObserver>,
) -> Result {
    match (&bound.pipeline.kind, work) {
        (PipelineKind::Compute(program, stage), &Work::Groups { base, count }) => {
            run_shader(bound, program, stage, base, count, observer)
        }
        (PipelineKind::Compute(program, stage), &Work::Indirect(range)) => {
            let count = objects.span(range).read(0).unwrap_or_default();
            let rules = [
                "VUID-VkDispatchIndirectCommand-x-00417",
                "VUID-VkDispatchIndirectCommand-y-00418",
                "VUID-VkDispatchIndirectCommand-z-00419",
            ];
            check_group_counts(count, rules)?;
            run_shader(bound, program, stage, [0; 3], count, observer)
        }
        (PipelineKind::Graph(graph), &Work::Graph(session, _)) => {
            run_graph(bound, graph, &objects[session], observer)
        }
        (PipelineKind::OpticalFlow(node), &Work::Graph(session, options)) => {
            optical_flow::run(bound, node, &objects[session], options, observer)
        }
        _ => unreachable!("each bind point takes its own kind of pipeline"),
    }
}

fn run_shader(
    bound: &BoundPipeline,
    program: &Program,
    stage: &Stage,
    base: [u32; 3],
    count: [u32; 3],
    observer: Option<&dyn CommandObserver>,
) -> Result {
    let device = bound.device;
    let resources = BoundResources::new(bound, &stage.heap_mappings);

    let watcher = observer.map(|observer| {
        observer.watch_shader(vk::PipelineStageFlags2::COMPUTE_SHADER, &resources, &stage.resources)
    });
    let seen: &dyn Resources = match &watcher {
        Some(watcher) => &**watcher,
        None => &resources,
    };
    let outcome = program.dispatch(&device.pool, base, count, seen);
    if let Some(watcher) = watcher {
        watcher.finish();
    }
    outcome.map_err(|fault| shader_stopped(device, bound.pipeline.header(), fault))
}

/// The error for a shader of `pipeline` that did not finish.
pub fn shader_stopped(device: &Device, pipeline: &Header, fault: Fault) -> Error {
    match (fault, device.settings.time_limit) {
        (Fault::Cancelled, _) if device.signals.is_lost() => vk::Result::ERROR_DEVICE_LOST.into(),
        (Fault::Cancelled, Some(limit)) => {
            device_lost(pipeline, format_args!("it ran past SOFTTENSOR_TIME_LIMIT, {limit:?}"))
        }
        _ => device_lost(pipeline, fault),
    }
}

fn run_graph(
    bound: &BoundPipeline,
    graph: &Graph,
    session: &Object<Session>,
    observer: Option<&dyn CommandObserver>,
) -> Result {
    let pool = &bound.device.pool;
    let resources = BoundResources::new(bound, &[]);
    let tensors = graph.ports().iter().map(|info| {
        let (slot, index) = slot_of_port(info.port);
        check_port(bound.pipeline, info, resources.tensor(slot, index))
    });
    let tensors = tensors.collect::<Result<PerPort<_>>>()?;
    let transient = session.memory_binding().span();
    let watcher = observer.map(|observer| observer.watch_graph(&resources, session, graph.ports(), &tensors));
    let outcome = with_whole_tensors(bound.device, graph.ports(), &tensors, |tensors| match observer {
        // SAFETY: Vulkan has the application keep all else off this memory until the dispatch ends.
        None => unsafe { graph.run(pool, tensors, transient) },
        // SAFETY: as above.
        Some(observer) => unsafe {
            graph.run_observed(pool, tensors, transient, &mut |event| observer.graph_event(event))
        },
    });
    if let Some(watcher) = watcher {
        watcher.finish();
    }
    outcome.map_err(|error| device_lost(bound.pipeline.header(), error))
}

fn device_lost(pipeline: &Header, cause: impl Display) -> Error {
    let text = format!("{pipeline} stopped: {cause}");
    Error::new(vk::Result::ERROR_DEVICE_LOST, Message::new("device-lost", &[pipeline], text))
}
