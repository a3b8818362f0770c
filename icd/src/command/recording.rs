//! Recorded commands, and how they run.

use std::ops::Range;
use std::sync::Arc;

use softtensor_tensor::{TensorRef, copy, copy_bytes, fill};

use super::dispatch::{Dispatch, Work};
use super::image_transfer::{Blit, Surface, Window};
use super::state::{Change, State};
use super::used::{Id, UsedObjects};
use crate::buffer::BufferRange;
use crate::descriptor::Descriptor;
use crate::inspect::hazards::Barrier;
use crate::object::Header;
use crate::pipeline::Pipeline;
use crate::prelude::*;
use crate::query::Queries;
use crate::sync::event::Event;
use crate::tensor::Tensor;

pub enum Command {
    Change(Change),
    Dispatch(Id<Pipeline>, Work),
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
    /// Recorded for the hazard check only, with the events that they wait for.
    Barriers(Box<[Barrier]>, Box<[Ref<Event>]>),
    StoreEvent(Ref<Event>, bool),
    WaitEvent(Ref<Event>),
    ResetQueries(Queries),
    WriteTimestamp(Queries),
    CopyQueries {
        queries: Box<Queries>,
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
}

#[derive(Default)]
pub struct Recording {
    pub commands: Vec<Recorded>,
    pub objects: UsedObjects,
    /// What changes of state refer to by range: dynamic offsets, push constants and pushed descriptors.
    pub offsets: Vec<u32>,
    pub bytes: Vec<u8>,
    pub descriptors: Vec<(usize, Descriptor)>,
    pub protected: bool,
}

/// A command at the moment when it is checked or run.
pub struct Step<'a> {
    pub recorded: &'a Recorded,
    /// Whether the same Vulkan call recorded the command before it too.
    pub continues_call: bool,
    pub dispatch: Option<Dispatch<'a>>,
}

/// Adds `items` to one of a recording's lists, and returns where they lie.
#[inline]
pub fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> Range<usize> {
    let start = list.len();
    if !items.is_empty() {
        list.extend_from_slice(items);
    }
    start..list.len()
}

impl Recording {
    /// Keeps the lists' memory for the next recording.
    pub fn clear(&mut self) {
        self.commands.clear();
        self.objects.clear();
        self.offsets.clear();
        self.bytes.clear();
        self.descriptors.clear();
    }

    /// Plays the changes of state, and visits every other command.
    fn replay(&self, mut visit: impl FnMut(&Step) -> Result) -> Result {
        let (mut state, mut previous) = (State::default(), None);
        for recorded in &self.commands {
            let dispatch = match &recorded.command {
                Command::Change(change) => {
                    state.apply(self, change);
                    continue;
                }
                Command::Dispatch(pipeline, work) => {
                    Some(Dispatch::new(&self.objects, *pipeline, work, &state))
                }
                _ => None,
            };
            visit(&Step {
                recorded,
                continues_call: previous.replace(recorded.index) == Some(recorded.index),
                dispatch,
            })?;
        }
        Ok(())
    }

    /// The checks that wait for the submit. A destroyed object breaks the rule `vuid`.
    pub fn check(&self, device: &Device, buffer: &Header, vuid: &'static str) -> Result {
        if let Some(dead) = self.objects.destroyed() {
            return Err(invalid!(
                vuid,
                [buffer, dead],
                "{buffer} uses {dead}, which has been {}",
                dead.fate()
            ));
        }
        self.replay(|step| match (&step.dispatch, &step.recorded.command) {
            (Some(dispatch), _) => dispatch.check_descriptors(device, self.protected, vuid),
            (_, Command::Secondary(recording)) => recording.check(device, buffer, vuid),
            _ => Ok(()),
        })
    }

    /// `queue` is the queue's number in the device.
    pub fn execute(&self, device: &Device, queue: usize) -> Result {
        self.replay(|step| match (&device.inspector, &step.dispatch) {
            (Some(inspector), _) => inspector.execute(device, queue, step),
            (None, Some(dispatch)) => dispatch.execute(device, None),
            (None, None) => step.recorded.command.execute(device, queue),
        })
    }
}

impl Command {
    /// Runs a command that needs no bound state.
    pub fn execute(&self, device: &Device, queue: usize) -> Result {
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
            Self::Change(_) | Self::Dispatch(..) | Self::Barriers(..) => {}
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
