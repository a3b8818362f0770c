//! What each command other than a dispatch does to memory and to the order of things.

use std::iter;

use softtensor_image::Corners;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::Probe;
use crate::buffer::BufferRange;
use crate::command::dispatch::Work;
use crate::command::image::surface::Surface;
use crate::command::{Command, Recording, UsedObjects};
use crate::prelude::*;

impl Command {
    /// The stages of which a barrier must name one. Empty for a command that does no work.
    pub(super) fn stages(&self) -> Stage {
        match self {
            Self::CopyBuffer { .. }
            | Self::CopyTensor { .. }
            | Self::CopyBoxes { .. }
            | Self::CopyQueries { .. } => Stage::COPY,
            // Drivers differ on whether these are copies or clears, and applications follow them.
            Self::FillBuffer { .. } | Self::UpdateBuffer { .. } => Stage::CLEAR | Stage::COPY,
            Self::Clear(..) => Stage::CLEAR,
            Self::Blit(_) => Stage::BLIT,
            Self::Dispatch(_, Work::Graph(_)) => Stage::DATA_GRAPH_ARM,
            Self::Dispatch(..) => Stage::COMPUTE_SHADER,
            _ => Stage::NONE,
        }
    }
}

impl Probe<'_> {
    pub fn access_range(&self, objects: &UsedObjects, range: BufferRange, access: Access) {
        let span = objects.span(range);
        self.access(objects[range.buffer].header().into(), access, span, iter::once(span));
    }

    fn access_box(&self, objects: &UsedObjects, (surface, corners): (&Surface, Corners), access: Access) {
        if let Some(view) = surface.view(objects) {
            self.access(objects[surface.image].header().into(), access, view.span(), view.rows(corners));
        }
    }

    /// Call before the command runs.
    pub(super) fn announce(&self, command: &Command, recording: &Recording) {
        let objects = &recording.objects;
        let directions = [Access::TRANSFER_READ, Access::TRANSFER_WRITE];
        let [read, write] = directions;
        match *command {
            Command::CopyBuffer { source, destination, ref regions } => {
                for &vk::BufferCopy { src_offset, dst_offset, size } in &recording.regions[regions.clone()] {
                    self.access_range(
                        objects,
                        BufferRange { buffer: source, offset: src_offset, size },
                        read,
                    );
                    self.access_range(
                        objects,
                        BufferRange { buffer: destination, offset: dst_offset, size },
                        write,
                    );
                }
            }
            Command::FillBuffer { destination, .. }
            | Command::UpdateBuffer { destination, .. }
            | Command::CopyQueries { destination, .. } => self.access_range(objects, destination, write),
            Command::CopyTensor { source, destination } => {
                for (tensor, access) in iter::zip([&objects[source], &objects[destination]], directions) {
                    let elements = tensor.elements(tensor.description.format.element);
                    elements.inspect(|elements| self.access_tensor(tensor.header().into(), access, elements));
                }
            }
            Command::CopyBoxes { sides, ref boxes } => {
                for (side, access) in directions.into_iter().enumerate() {
                    let (owner, placement) = objects.resource(sides[side]);
                    let boxes = recording.boxes[boxes.clone()].iter();
                    for bytes in boxes.filter_map(|region| region.side(side, placement.span())) {
                        self.access_tensor(owner.into(), access, &bytes);
                    }
                }
            }
            Command::Blit(index) => {
                let blit = &recording.rare().blits[index];
                self.access_box(objects, (&blit.source.0, blit.source.1), read);
                self.access_box(objects, (&blit.destination.0, blit.destination.1), write);
            }
            Command::Clear(index, _) => {
                let surface = &recording.rare().cleared[index];
                self.access_box(
                    objects,
                    (surface, [[0; 3], surface.level.extent.map(|side| side as i32)]),
                    write,
                );
            }
            Command::Barriers(ref barriers, ref events) => {
                let barriers = &recording.rare().barriers[barriers.clone()];
                match &recording.rare().events[events.clone()] {
                    [] => self.barriers(barriers, None),
                    events => events
                        .iter()
                        .for_each(|&event| self.barriers(barriers, Some(objects[event].header()))),
                }
            }
            Command::StoreEvent(event, true) => self.signal(objects[event].header()),
            _ => {}
        }
    }
}
