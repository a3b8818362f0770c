//! Recorded commands, and how they run.

use std::fmt;
use std::sync::Arc;

use softtensor_tensor::{TensorRef, copy, copy_bytes, fill};

use super::dispatch::Dispatch;
use super::image_transfer::{Blit, Surface, Window};
use crate::buffer::BufferRange;
use crate::inspect::Probe;
use crate::inspect::hazards::Barrier;
use crate::object::{AnyObject, Header};
use crate::pipeline::Pipeline;
use crate::prelude::*;
use crate::query::Queries;
use crate::sync::event::Event;
use crate::tensor::Tensor;

pub enum Command {
    CopyBuffer {
        source: BufferRange,
        destination: BufferRange,
    },
    FillBuffer {
        destination: BufferRange,
        word: u32,
    },
    UpdateBuffer {
        destination: BufferRange,
        bytes: Box<[u8]>,
    },
    CopyTensor {
        source: Ref<Tensor>,
        destination: Ref<Tensor>,
    },
    /// From the first to the second.
    CopyWindow(Box<[Window; 2]>),
    Blit(Box<Blit>),
    Clear(Box<Surface>, [u32; 4]),
    Dispatch(Dispatch),
    /// Recorded for the hazard check only, with the events that they wait for.
    Barriers(Vec<Barrier>, Vec<Ref<Event>>),
    StoreEvent(Ref<Event>, bool),
    WaitEvent(Ref<Event>),
    ResetQueries(Queries),
    WriteTimestamp(Queries),
    CopyQueries {
        queries: Queries,
        destination: BufferRange,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    Secondary(Arc<Recording>),
}

/// A command with what messages say of it.
pub struct Recorded {
    pub command: Command,
    /// The Vulkan command that recorded it, and that one's position in the command buffer.
    pub name: &'static str,
    pub index: u32,
    /// Whether the same call recorded the command before it too.
    pub continues_call: bool,
}

impl fmt::Display for Recorded {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} (command {}", self.name, self.index)?;
        self.command.pipeline().iter().try_for_each(|pipeline| write!(formatter, ", {pipeline}"))?;
        formatter.write_str(")")
    }
}

#[derive(Default)]
pub struct Recording {
    pub commands: Vec<Recorded>,
    /// What must still be live at each submit.
    pub objects: Vec<Arc<dyn AnyObject>>,
    pub protected: bool,
}

impl Recording {
    /// The checks that wait for the submit. A destroyed object breaks the rule `vuid`.
    pub fn check(&self, device: &Device, buffer: &Header, vuid: &'static str) -> Result {
        if let Some(dead) =
            self.objects.iter().map(|object| object.any_header()).find(|header| header.is_destroyed())
        {
            return Err(invalid!(
                vuid,
                [buffer, dead],
                "{buffer} uses {dead}, which has been {}",
                dead.fate()
            ));
        }
        self.commands.iter().try_for_each(|recorded| match &recorded.command {
            Command::Dispatch(dispatch) => dispatch.check_descriptors(device, self.protected, vuid),
            Command::Secondary(recording) => recording.check(device, buffer, vuid),
            _ => Ok(()),
        })
    }

    /// `queue` is the queue's number in the device.
    pub fn execute(&self, device: &Device, queue: usize) -> Result {
        self.commands.iter().try_for_each(|recorded| match &device.inspector {
            Some(inspector) => inspector.execute(device, queue, recorded),
            None => recorded.command.execute(device, queue, None),
        })
    }
}

impl Command {
    pub fn pipeline(&self) -> Option<&Object<Pipeline>> {
        if let Self::Dispatch(dispatch) = self { Some(&dispatch.pipeline) } else { None }
    }

    pub fn execute(&self, device: &Device, queue: usize, probe: Option<&Probe>) -> Result {
        let (isa, pool) = (device.settings.isa, &device.pool);
        // Imported host memory is gone once it is freed, even under work in flight, which then does nothing.
        let copy_present = |source: Option<TensorRef>, destination: Option<TensorRef>| {
            source.zip(destination).inspect(|(source, destination)| copy(isa, pool, source, destination));
        };
        match self {
            Self::CopyBuffer { source, destination } => copy_bytes(pool, source.span(), destination.span()),
            Self::FillBuffer { destination, word } => fill(pool, destination.span(), &word.to_le_bytes()),
            Self::UpdateBuffer { destination, bytes } => destination.span().copy_from(bytes),
            Self::CopyTensor { source, destination } => {
                let element = source.description.format.element;
                copy_present(source.elements(element), destination.elements(element));
            }
            Self::CopyWindow(windows) => copy_present(windows[0].bytes(), windows[1].bytes()),
            Self::Blit(blit) => {
                let Blit { source: (source, from), destination: (destination, to), linear } = &**blit;
                if let Some((source, destination)) = source.view().zip(destination.view()) {
                    destination.blit(isa, pool, *to, &source, *from, *linear);
                }
            }
            Self::Clear(surface, value) => {
                surface.view().iter().for_each(|view| view.clear(isa, pool, *value))
            }
            Self::Dispatch(dispatch) => dispatch.execute(device, probe)?,
            Self::Barriers(..) => {}
            Self::StoreEvent(event, set) => event.store(device, *set),
            Self::WaitEvent(event) => device.signals.wait(u64::MAX, || event.is_set())?,
            Self::ResetQueries(queries) => queries.reset(),
            Self::WriteTimestamp(queries) => queries.write_timestamp(device),
            Self::CopyQueries { queries, destination, stride, flags } => {
                queries.write_results(device, destination.span(), *stride, *flags)?;
            }
            Self::Secondary(recording) => recording.execute(device, queue)?,
        }
        Ok(())
    }
}
