//! Runs a dispatch.

use smallvec::SmallVec;
use softtensor_graph::Graph;
use softtensor_shader::{Fault, Resources};

use super::check::check_port;
use super::resources::{BoundResources, place_of};
use super::{Dispatch, Work, check_counts};
use crate::command::UsedObjects;
use crate::error::Message;
use crate::inspect::{Probe, Watched};
use crate::memory::Bindable;
use crate::pipeline::Code;
use crate::prelude::*;
use crate::session::Session;

impl Work {
    /// The first workgroup and the number of them, along each axis.
    fn groups(&self, objects: &UsedObjects, probe: Option<&Probe>) -> Result<([u32; 3], [u32; 3])> {
        match self {
            Self::Groups { base, count } => Ok((*base, *count)),
            Self::Indirect(counts) => {
                probe.inspect(|probe| {
                    probe.access_range(objects, *counts, vk::AccessFlags2::INDIRECT_COMMAND_READ)
                });
                let count = objects.span(*counts).read(0).unwrap_or_default();
                let rules = [
                    "VUID-VkDispatchIndirectCommand-x-00417",
                    "VUID-VkDispatchIndirectCommand-y-00418",
                    "VUID-VkDispatchIndirectCommand-z-00419",
                ];
                check_counts(count, &rules).map(|()| ([0; 3], count))
            }
            Self::Graph(_) => Ok(Default::default()),
        }
    }
}

impl Dispatch<'_> {
    pub fn execute(&self, device: &Device, probe: Option<&Probe>) -> Result {
        let resources = BoundResources::new(device, self);
        let declared =
            if let Code::Shader(program) = &self.pipeline.code { program.resources() } else { &[] };
        let watched = probe.map(|probe| (probe, Watched::new(&resources, probe, declared)));
        let outcome = match (&self.pipeline.code, self.work) {
            (Code::Graph(graph), Work::Graph(session)) => {
                self.run_graph(device, graph, &self.objects[*session], &resources, watched.as_ref())
            }
            (Code::Shader(program), work) => {
                let (base, count) = work.groups(self.objects, probe)?;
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
            let (slot, index) = place_of(info.port);
            check_port(self.pipeline, info, resources.tensor(slot, index))
        });
        let (tensors, transient): (SmallVec<[_; 8]>, _) =
            (tensors.collect::<Result<_>>()?, session.placement().span());
        let Some((probe, watched)) = watched else {
            // SAFETY: Vulkan has the application keep all else off this memory until the dispatch ends.
            return unsafe { graph.run(&device.pool, &tensors, transient) }.map_err(|error| self.lost(error));
        };
        graph.ports().iter().zip(&tensors).for_each(|(port, tensor)| watched.note_port(port, *tensor));
        probe.access(
            session.header().into(),
            vk::AccessFlags2::DATA_GRAPH_WRITE_ARM,
            transient,
            std::iter::once(transient),
        );
        // SAFETY: as above.
        unsafe {
            graph.run_observed(&device.pool, &tensors, transient, &mut |event| probe.graph_event(event))
        }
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
