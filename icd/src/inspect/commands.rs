//! What each command other than a dispatch does to memory and to the order of things.

use std::iter;

use softtensor_image::Corners;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::Probe;
use crate::buffer::BufferRange;
use crate::command::Command;
use crate::command::dispatch::Work;
use crate::command::image_transfer::Surface;
use crate::prelude::*;

impl Command {
    /// The stages of which a barrier must name one. Empty for a command that does no work.
    pub(super) fn stages(&self) -> Stage {
        match self {
            Self::CopyBuffer { .. }
            | Self::CopyTensor { .. }
            | Self::CopyWindow(_)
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
    pub fn access_range(&self, range: &BufferRange, access: Access) {
        self.access(range.buffer.header().into(), access, range.span(), iter::once(range.span()));
    }

    fn access_box(&self, surface: &Surface, corners: &Corners, access: Access) {
        if let Some(view) = surface.view() {
            self.access(surface.image.header().into(), access, view.span(), view.rows(*corners));
        }
    }

    /// Call before the command runs.
    pub(super) fn announce(&self, command: &Command) {
        let directions = [Access::TRANSFER_READ, Access::TRANSFER_WRITE];
        let [read, write] = directions;
        match command {
            Command::CopyBuffer { source, destination } => {
                self.access_range(source, read);
                self.access_range(destination, write);
            }
            Command::FillBuffer { destination, .. }
            | Command::UpdateBuffer { destination, .. }
            | Command::CopyQueries { destination, .. } => {
                self.access_range(destination, write);
            }
            Command::CopyTensor { source, destination } => {
                for (tensor, access) in iter::zip([source, destination], directions) {
                    let elements = tensor.elements(tensor.description.format.element);
                    elements.inspect(|elements| self.access_tensor(tensor.header().into(), access, elements));
                }
            }
            Command::CopyWindow(windows) => {
                for (window, access) in iter::zip(&**windows, directions) {
                    window
                        .bytes()
                        .inspect(|bytes| self.access_tensor(window.owner.any_header().into(), access, bytes));
                }
            }
            Command::Blit(blit) => {
                self.access_box(&blit.source.0, &blit.source.1, read);
                self.access_box(&blit.destination.0, &blit.destination.1, write);
            }
            Command::Clear(surface, _) => {
                self.access_box(surface, &[[0; 3], surface.level.extent.map(|side| side as i32)], write)
            }
            Command::Barriers(barriers, events) if events.is_empty() => self.barriers(barriers, None),
            Command::Barriers(barriers, events) => {
                events.iter().for_each(|event| self.barriers(barriers, Some(event.header())))
            }
            Command::StoreEvent(event, true) => self.signal(event.header()),
            _ => {}
        }
    }
}
