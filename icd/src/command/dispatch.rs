//! Dispatches of shaders and graphs.

use smallvec::SmallVec;
use softtensor_graph::{Graph, PortInfo};
use softtensor_shader::{Fault, MAX_WORKGROUP_COUNT, Resources, Slot};
use softtensor_tensor::TensorRef;
use vk::TensorUsageFlagsARM as Usage;

use super::state::{Bindings, BoundSet, Point, State};
use super::used::{Id, UsedObjects};
use super::{Command, Recorder};
use crate::buffer::BufferRange;
use crate::descriptor::Descriptor;
use crate::descriptor::bound::BoundResources;
use crate::error::Message;
use crate::inspect::{Probe, Watched};
use crate::memory::Bindable;
use crate::pipeline::{Code, Pipeline, Use};
use crate::prelude::*;
use crate::session::Session;

pub enum Work {
    Groups { base: [u32; 3], count: [u32; 3] },
    Indirect(BufferRange),
    Graph(Id<Session>),
}

/// A dispatch with the state that it runs in.
pub struct Dispatch<'a> {
    pub pipeline: &'a Object<Pipeline>,
    bindings: &'a Bindings<'a>,
    work: &'a Work,
    objects: &'a UsedObjects,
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
    let rules = [
        "VUID-vkCmdDispatch-groupCountX-00386",
        "VUID-vkCmdDispatch-groupCountY-00387",
        "VUID-vkCmdDispatch-groupCountZ-00388",
    ];
    check_counts(count, rules)?;
    recorder.push(Command::Dispatch(pipeline, Work::Groups { base: [base_x, base_y, base_z], count }))
}

#[inline]
fn check_counts(count: [u32; 3], rules: [&'static str; 3]) -> Result {
    for ((groups, limit), vuid) in count.into_iter().zip(MAX_WORKGROUP_COUNT).zip(rules) {
        require!(groups <= limit, vuid, [], "{groups} workgroups exceed the limit of {limit}");
    }
    Ok(())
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
    let (session, pipeline) =
        (recorder.get_bound(handle, rules)?, ready_pipeline(recorder, Point::Graph, &GRAPH)?);
    let (bound, own) = (&recorder.recording.objects[pipeline], &session.pipeline);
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
        "{session} and the command buffer differ in being protected"
    );
    let session = recorder.id(handle, rules[0])?;
    recorder.push(Command::Dispatch(pipeline, Work::Graph(session)))
}

/// The bound pipeline, once each set that it uses is bound in the way that it takes.
#[inline]
fn ready_pipeline(recorder: &Recorder, point: Point, rules: &Rules) -> Result<Id<Pipeline>> {
    let bound = &recorder.bound[point as usize];
    let (id, used, buffers) =
        bound.pipeline.ok_or_else(|| invalid!(rules.pipeline, [], "no pipeline is bound"))?;
    let wrong = used & !(bound.pushed | if buffers { bound.in_buffers } else { bound.as_sets });
    if wrong == 0 {
        return Ok(id);
    }
    let (pipeline, set) = (&recorder.recording.objects[id], wrong.trailing_zeros());
    Err(match (bound.in_buffers >> set & 1, bound.as_sets >> set & 1) {
        (1, _) => invalid!(
            rules.model[0],
            [pipeline],
            "set {set} is in a descriptor buffer, but {pipeline} lacks the flag for those"
        ),
        (_, 1) => invalid!(
            rules.model[1],
            [pipeline],
            "set {set} is a descriptor set, but {pipeline} takes descriptor buffers"
        ),
        _ => invalid!(rules.set_bound, [pipeline], "{pipeline} uses set {set}, which is not bound"),
    })
}

impl Work {
    /// The first workgroup and the number of them, along each axis.
    fn groups(&self, probe: Option<&Probe>) -> Result<([u32; 3], [u32; 3])> {
        match self {
            Self::Groups { base, count } => Ok((*base, *count)),
            Self::Indirect(counts) => {
                probe.inspect(|probe| probe.access_range(counts, vk::AccessFlags2::INDIRECT_COMMAND_READ));
                let count = counts.span().read(0).unwrap_or_default();
                let rules = [
                    "VUID-VkDispatchIndirectCommand-x-00417",
                    "VUID-VkDispatchIndirectCommand-y-00418",
                    "VUID-VkDispatchIndirectCommand-z-00419",
                ];
                check_counts(count, rules).map(|()| ([0; 3], count))
            }
            Self::Graph(_) => Ok(Default::default()),
        }
    }

    fn rules(&self) -> &'static Rules {
        if matches!(self, Self::Graph(_)) { &GRAPH } else { &SHADER }
    }
}

impl<'a> Dispatch<'a> {
    pub fn new(
        objects: &'a UsedObjects,
        pipeline: Id<Pipeline>,
        work: &'a Work,
        state: &'a State<'a>,
    ) -> Self {
        let point = if matches!(work, Work::Graph(_)) { Point::Graph } else { Point::Compute };
        Self { pipeline: &objects[pipeline], bindings: state.bindings(point), work, objects }
    }

    /// Checks the descriptors in sets, which may change until the submit. One that refers to something destroyed
    /// breaks the rule `vuid`. Those in application memory may change until the work runs.
    pub fn check_descriptors(&self, device: &Device, protected: bool, vuid: &'static str) -> Result {
        let (pipeline, rules) = (self.pipeline, self.work.rules());
        let snapshots: SmallVec<[_; 2]> = self.bindings.sets.iter().map(BoundSet::snapshot).collect();
        for (position, used) in pipeline.uses.iter().enumerate() {
            let Use { set, binding, .. } = *used;
            let Some(snapshot) = &snapshots[set as usize] else { continue };
            let layout = snapshot.layout;
            let wanted = pipeline
                .layout
                .as_ref()
                .and_then(|layout| layout.binding(set, binding))
                .map(|binding| binding.ty);
            let declared =
                layout.binding(binding).filter(|declared| Some(declared.ty) == wanted).ok_or_else(|| {
                    invalid!(
                        rules.set_bound,
                        [pipeline, layout],
                        "set {set} has {layout}, whose binding {binding} is not what {pipeline} uses"
                    )
                })?;
            let port =
                if let Code::Graph(graph) = &pipeline.code { Some(&graph.ports()[position]) } else { None };
            // A shader need not touch these, so they may hold anything.
            if port.is_none()
                && (declared.flags.contains(vk::DescriptorBindingFlags::PARTIALLY_BOUND)
                    || declared.ty == vk::DescriptorType::SAMPLER)
            {
                continue;
            }
            let elements = used.elements.start..used.elements.end.min(declared.descriptors() as u32);
            for (descriptor, element) in elements
                .map_while(|element| Some((snapshot.get(declared.first + element as usize)?, element)))
            {
                let place = format_args!("set {set}, binding {binding}, element {element} of {pipeline}");
                if let Some(dead) = descriptor.dead_object() {
                    return Err(invalid!(
                        vuid,
                        [pipeline, dead],
                        "{place} refers to {dead}, which has been {}",
                        dead.fate()
                    ));
                }
                if let Some(port) = port {
                    let tensor =
                        if let Descriptor::Tensor(view) = descriptor { view.elements() } else { None };
                    check_port(pipeline, port, tensor)?;
                }
                advise!(
                    device.reporter,
                    !matches!(descriptor, Descriptor::Unwritten),
                    rules.descriptor_valid,
                    [pipeline],
                    "{place} was never written, and acts as null"
                );
                if let Descriptor::Tensor(view) = descriptor {
                    view.tensor.expect_usage(device, rules.usage.0, rules.usage.1, rules.usage.2);
                }
                if let Some((_, resource, placement)) = descriptor.resource() {
                    let leaks = if protected {
                        used.written && !placement.needs.protected
                    } else {
                        placement.needs.protected
                    };
                    require!(
                        !leaks,
                        rules.protection[usize::from(protected)],
                        [pipeline, resource],
                        "{resource}, at {place}, and the command buffer differ in being protected"
                    );
                }
            }
        }
        Ok(())
    }

    pub fn execute(&self, device: &Device, probe: Option<&Probe>) -> Result {
        let resources = BoundResources::new(device, self.pipeline, self.bindings);
        let declared =
            if let Code::Shader(program) = &self.pipeline.code { program.resources() } else { &[] };
        let watched = probe.map(|probe| (probe, Watched::new(&resources, probe, declared)));
        let outcome = match (&self.pipeline.code, self.work) {
            (Code::Graph(graph), Work::Graph(session)) => {
                self.run_graph(device, graph, &self.objects[*session], &resources, watched.as_ref())
            }
            (Code::Shader(program), work) => {
                let (base, count) = work.groups(probe)?;
                let resources: &dyn Resources =
                    if let Some((_, watched)) = &watched { watched } else { &resources };
                program.dispatch(&device.pool, base, count, resources).map_err(|fault| {
                    match (fault, device.settings.time_limit) {
                        (Fault::Cancelled, _) if device.signals.is_lost() => {
                            vk::Result::ERROR_DEVICE_LOST.into()
                        }
                        (Fault::Cancelled, Some(limit)) => {
                            self.lost(format_args!("it ran past SOFTTENSOR_TIME_LIMIT, {limit:?}"))
                        }
                        _ => self.lost(fault),
                    }
                })
            }
            (Code::Graph(_), _) => unreachable!("each bind point takes its own kind of pipeline"),
        };
        watched.into_iter().for_each(|(_, watched)| watched.finish());
        outcome
    }

    fn run_graph<'r>(
        &self,
        device: &Device,
        graph: &Graph,
        session: &Object<Session>,
        resources: &'r BoundResources,
        watched: Option<&(&Probe, Watched<'r, '_>)>,
    ) -> Result {
        let tensors = graph.ports().iter().map(|info| {
            let tensor = resources
                .tensor(Slot::Binding { set: info.port.set, binding: info.port.binding }, info.port.element);
            check_port(self.pipeline, info, tensor)
        });
        let (tensors, transient): (SmallVec<[_; 8]>, _) =
            (tensors.collect::<Result<_>>()?, session.placement().span());
        let Some((probe, watched)) = watched else {
            return graph.run(&device.pool, &tensors, transient).map_err(|error| self.lost(error));
        };
        graph.ports().iter().zip(&tensors).for_each(|(port, tensor)| watched.note_port(port, *tensor));
        probe.access(
            session.header().into(),
            vk::AccessFlags2::DATA_GRAPH_WRITE_ARM,
            transient,
            std::iter::once(transient),
        );
        graph
            .run_observed(&device.pool, &tensors, transient, &mut |event| probe.graph_event(event))
            .map_err(|error| self.lost(error))
    }

    fn lost(&self, cause: impl std::fmt::Display) -> Error {
        let text = format!("{} stopped: {cause}", self.pipeline);
        Error::new(
            vk::Result::ERROR_DEVICE_LOST,
            Message::new("device-lost", &[self.pipeline.header()], text),
        )
    }
}

/// The tensor that is bound to a graph's port must be like the one that the pipeline was created for.
fn check_port<'a>(
    pipeline: &Object<Pipeline>,
    info: &PortInfo,
    tensor: Option<TensorRef<'a>>,
) -> Result<TensorRef<'a>> {
    let (port, vuid) = (info.port, GRAPH.descriptor_valid);
    let tensor = tensor.ok_or_else(|| invalid!(vuid, [pipeline], "{port} of {pipeline} holds no tensor"))?;
    let (shape, element) = (tensor.layout().dims(), tensor.element());
    let same_type = element == info.element
        || (element.is_integer() && info.element.is_integer() && element.size() == info.element.size());
    require!(
        shape == info.layout.dims() && same_type,
        vuid,
        [pipeline],
        "{port} of {pipeline} takes {:?} {:?}, but holds {element:?} {shape:?}",
        info.element,
        info.layout.dims()
    );
    Ok(tensor)
}
