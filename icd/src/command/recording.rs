//! Recorded commands, and how they run.

use std::ops::Range;
use std::sync::Arc;

use softtensor_tensor::{TensorRef, copy, copy_bytes, copy_each, fill};

use super::dispatch::{Dispatch, Work};
use super::image::blit::Blit;
use super::image::surface::{BoxCopy, Surface};
use super::state::{Change, State};
use super::used::UsedObjects;
use crate::boundary::CommandName;
use crate::buffer::BufferRange;
use crate::descriptor::Written;
use crate::inspect::hazards::Barrier;
use crate::object::Header;
use crate::prelude::*;
use crate::query::QueryRange;

/// Handles name objects of the recording, and indices and ranges are of its lists. With nothing to drop, a
/// recording is emptied in one step.
pub enum Command {
    Change(Change),
    Dispatch(vk::Pipeline, Work),
    CopyBuffer {
        source: vk::Buffer,
        destination: vk::Buffer,
        regions: Range<usize>,
    },
    FillBuffer {
        destination: BufferRange,
        word: u32,
    },
    UpdateBuffer {
        destination: BufferRange,
        bytes: Range<usize>,
    },
    CopyTensor {
        source: vk::TensorARM,
        destination: vk::TensorARM,
    },
    /// Each side is the raw handle of a buffer or an image.
    CopyBoxes {
        sides: [u64; 2],
        boxes: Range<usize>,
    },
    Blit(usize),
    Clear(usize, [u32; 4]),
    /// Recorded for the hazard check only, with the events that they wait for.
    Barriers(Range<usize>, Range<usize>),
    StoreEvent(vk::Event, bool),
    WaitEvent(vk::Event),
    ResetQueries(QueryRange),
    WriteTimestamp(QueryRange),
    CopyQueries {
        queries: usize,
        destination: BufferRange,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    Secondary(usize),
}

/// A command with what messages say of it.
pub struct Recorded {
    pub command: Command,
    /// The Vulkan command that recorded it, and that one's position in the command buffer.
    pub name: CommandName,
    pub index: u32,
}

#[derive(Default)]
pub struct Recording {
    pub commands: Vec<Recorded>,
    pub objects: UsedObjects,
    /// Pipeline layouts and update templates, which the application may destroy once the call has returned.
    pub layouts: UsedObjects,
    /// What commands refer to by range: dynamic offsets, data, pushed descriptors with their indices, and what to copy.
    pub offsets: Vec<u32>,
    pub bytes: Vec<u8>,
    pub descriptors: Vec<(usize, Written)>,
    pub regions: Vec<vk::BufferCopy>,
    pub boxes: Vec<BoxCopy>,
    /// Allocated by the first command that needs them.
    rare: Option<Box<RareLists>>,
    /// Whether the submit must check descriptors, or secondary command buffers.
    pub has_dispatches: bool,
    pub protected: bool,
}

#[derive(Default)]
pub struct RareLists {
    pub blits: Vec<Blit>,
    pub cleared: Vec<Surface>,
    pub barriers: Vec<Barrier>,
    pub events: Vec<vk::Event>,
    pub queries: Vec<QueryRange>,
    pub secondaries: Vec<Arc<Recording>>,
}

/// A command at the moment when it is checked or run.
pub struct Step<'a> {
    pub recording: &'a Recording,
    pub recorded: &'a Recorded,
    /// Whether the same Vulkan call recorded the command before it too.
    pub continues_call: bool,
    pub dispatch: Option<Dispatch<'a>>,
}

impl Recording {
    pub fn rare(&self) -> &RareLists {
        self.rare.as_ref().expect("a command has added to the lists")
    }

    pub fn rare_mut(&mut self) -> &mut RareLists {
        self.rare.get_or_insert_default()
    }

    /// Keeps the lists' memory for the next recording.
    pub fn clear(&mut self) {
        self.commands.clear();
        self.objects.clear();
        self.layouts.clear();
        self.has_dispatches = false;
        self.offsets.clear();
        self.bytes.clear();
        self.descriptors.clear();
        self.regions.clear();
        self.boxes.clear();
        self.rare = None;
    }

    /// Plays the changes of state, and visits every other command.
    fn replay(&self, device: &Device, mut visit: impl FnMut(&Step) -> Result) -> Result {
        let (mut state, mut previous) = (State::default(), None);
        for recorded in &self.commands {
            let dispatch = match &recorded.command {
                Command::Change(change) => {
                    state.apply(device, self, change)?;
                    continue;
                }
                Command::Dispatch(pipeline, work) => {
                    Some(Dispatch::new(self, recorded.name, *pipeline, work, &state))
                }
                _ => None,
            };
            visit(&Step {
                recording: self,
                recorded,
                continues_call: previous.replace(recorded.index) == Some(recorded.index),
                dispatch,
            })?;
        }
        Ok(())
    }

    /// The checks that wait for the submit. A destroyed object breaks the rule `vuid`.
    pub fn check(&self, device: &Device, buffer: &Header, vuid: &'static str) -> Result {
        if let Some(dead) = self.objects.dead_object() {
            return Err(invalid!(
                vuid,
                [buffer, dead],
                "{buffer} uses {dead}, which has been {}",
                dead.fate()
            ));
        }
        if !self.has_dispatches {
            return Ok(());
        }
        self.replay(device, |step| match (&step.dispatch, &step.recorded.command) {
            (Some(dispatch), _) => dispatch.check_descriptors(device, vuid),
            (_, &Command::Secondary(index)) => self.rare().secondaries[index].check(device, buffer, vuid),
            _ => Ok(()),
        })
    }

    /// `queue` is the queue's number in the device.
    pub fn execute(&self, device: &Device, queue: usize) -> Result {
        self.replay(device, |step| {
            let command = &step.recorded.command;
            command.wait(self, device)?;
            let _in_use = (!matches!(command, Command::Secondary(_))).then(|| device.memory_in_use.read());
            match (&device.inspector, &step.dispatch) {
                (Some(inspector), _) => inspector.execute(device, queue, step),
                (None, Some(dispatch)) => dispatch.execute(device, None),
                (None, None) => command.execute(self, device, queue),
            }
        })
    }
}

impl Command {
    /// Blocks until what the command waits for has happened.
    fn wait(&self, recording: &Recording, device: &Device) -> Result {
        let objects = &recording.objects;
        match *self {
            Self::WaitEvent(event) => device.signals.wait(u64::MAX, || objects[event].is_set()),
            Self::CopyQueries { queries, flags, .. } => {
                let range = recording.rare().queries[queries];
                objects[range.pool].queries(range).wait_if_asked(device, flags)
            }
            _ => Ok(()),
        }
    }

    /// Runs a command that needs no bound state.
    pub fn execute(&self, recording: &Recording, device: &Device, queue: usize) -> Result {
        let (isa, pool, objects) = (device.settings.isa, &device.pool, &recording.objects);
        // Imported host memory is gone once it is freed, even under work in flight, which then does nothing.
        let copy_present = |source: Option<TensorRef>, destination: Option<TensorRef>| {
            source.zip(destination).inspect(|(source, destination)| copy(isa, pool, source, destination));
        };
        match *self {
            Self::CopyBuffer { source, destination, ref regions } => {
                let (source, destination) = (&objects[source], &objects[destination]);
                let run = |&vk::BufferCopy { src_offset, dst_offset, size }: &_| {
                    copy_bytes(pool, source.span(src_offset, size), destination.span(dst_offset, size))
                };
                copy_each(pool, &recording.regions[regions.clone()], |region| region.size as usize, run);
            }
            Self::FillBuffer { destination, word } => {
                fill(isa, pool, objects.span(destination), &word.to_le_bytes())
            }
            Self::UpdateBuffer { destination, ref bytes } => {
                objects.span(destination).copy_from(&recording.bytes[bytes.clone()])
            }
            Self::CopyTensor { source, destination } => {
                let element = objects[source].description.format.element;
                copy_present(objects[source].elements(element), objects[destination].elements(element));
            }
            Self::CopyBoxes { sides, ref boxes } => {
                let [source, destination] = sides.map(|side| objects.resource(side).1.span());
                let run =
                    |region: &BoxCopy| copy_present(region.side(0, source), region.side(1, destination));
                copy_each(pool, &recording.boxes[boxes.clone()], BoxCopy::bytes, run);
            }
            Self::Blit(index) => {
                let Blit { source: (source, from), destination: (destination, to), linear } =
                    &recording.rare().blits[index];
                if let Some((source, destination)) = source.view(objects).zip(destination.view(objects)) {
                    destination.blit(isa, pool, *to, &source, *from, *linear);
                }
            }
            Self::Clear(index, value) => recording.rare().cleared[index]
                .view(objects)
                .iter()
                .for_each(|view| view.clear(isa, pool, value)),
            Self::Change(_) | Self::Dispatch(..) | Self::Barriers(..) | Self::WaitEvent(_) => {}
            Self::StoreEvent(event, set) => objects[event].store(device, set),

            Self::ResetQueries(range) => objects[range.pool].queries(range).reset(),
            Self::WriteTimestamp(range) => objects[range.pool].queries(range).write_timestamp(device),
            Self::CopyQueries { queries, destination, stride, flags } => {
                let range = recording.rare().queries[queries];
                let queries = objects[range.pool].queries(range);
                queries.write_results(objects.span(destination), stride, flags);
            }
            Self::Secondary(index) => recording.rare().secondaries[index].execute(device, queue)?,
        }
        Ok(())
    }
}
