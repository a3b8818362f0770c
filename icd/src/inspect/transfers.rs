//! What commands do to memory outside any pipeline, and to the order of things.

use std::iter;

use softtensor_image::Corners;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::command::CommandInspector;
use super::drawing;
use crate::objects::buffer::BufferRange;
use crate::objects::command_buffer::{Command, Draw, DrawSource, Subresource, UsedObjects, Work};
use crate::objects::prelude::*;

const READ: Access = Access::TRANSFER_READ;
const WRITE: Access = Access::TRANSFER_WRITE;

/// The stages of which a barrier must name one. Empty for a command that does no work.
pub fn stages_of(command: &Command) -> Stage {
    match command {
        Command::CopyBuffer { .. }
        | Command::CopyTensor { .. }
        | Command::CopyTexels { .. }
        | Command::CopyQueries { .. } => Stage::COPY,
        // Drivers differ on whether these are copies or clears, and applications follow them.
        Command::FillBuffer { .. } | Command::UpdateBuffer { .. } => Stage::CLEAR | Stage::COPY,
        Command::Clear { .. } => Stage::CLEAR,
        Command::Blit(_) => Stage::BLIT,
        Command::Resolve(_) => Stage::RESOLVE,
        Command::BeginRendering(_) | Command::Draw(_) => Stage::ALL_GRAPHICS,
        Command::Dispatch { work: Work::Graph(..), .. } => Stage::DATA_GRAPH_ARM,
        Command::Dispatch { .. } => Stage::COMPUTE_SHADER,
        _ => Stage::NONE,
    }
}

/// Call before the command runs.
pub fn announce(inspector: &CommandInspector, command: &Command, objects: &UsedObjects) {
    let access_range = |range: BufferRange, access| {
        let span = objects.span(range);
        inspector.access(objects[range.buffer].header().into(), access, span, iter::once(span));
    };
    let access_box = |subresource: &Subresource, corners: Corners, access| {
        if let Some(view) = subresource.view(objects) {
            inspector.access(
                objects[subresource.image].header().into(),
                access,
                view.span(),
                view.rows(corners),
            );
        }
    };
    match *command {
        Command::Dispatch { work: Work::Indirect(counts), .. } => {
            access_range(counts, Access::INDIRECT_COMMAND_READ)
        }
        Command::CopyBuffer { source, destination, ref regions } => {
            for &vk::BufferCopy { src_offset, dst_offset, size } in regions {
                access_range(BufferRange { buffer: source, offset: src_offset, size }, READ);
                access_range(BufferRange { buffer: destination, offset: dst_offset, size }, WRITE);
            }
        }
        Command::FillBuffer { destination, .. }
        | Command::UpdateBuffer { destination, .. }
        | Command::CopyQueries { destination, .. } => access_range(destination, WRITE),
        Command::CopyTensor { source, destination } => {
            for (tensor, access) in [(&objects[source], READ), (&objects[destination], WRITE)] {
                if let Some(elements) = tensor.elements(tensor.description.format.element) {
                    inspector.access_tensor(tensor.header().into(), access, elements.window());
                }
            }
        }
        Command::CopyTexels { source, destination, ref regions } => {
            let (owner, parts) = objects.resource(source);
            for bytes in regions.iter().filter_map(|region| region.source_in(region.source.span_in(parts))) {
                inspector.access_tensor(owner.into(), READ, &bytes);
            }
            let (owner, parts) = objects.resource(destination);
            for bytes in
                regions.iter().filter_map(|region| region.destination_in(region.destination.span_in(parts)))
            {
                inspector.access_tensor(owner.into(), WRITE, &bytes);
            }
        }
        Command::Blit(ref blit) => {
            access_box(&blit.source, blit.source_corners, READ);
            access_box(&blit.destination, blit.destination_corners, WRITE);
        }
        Command::Clear { ref subresource, .. } => access_box(subresource, subresource.whole(), WRITE),
        Command::Resolve(ref resolve) => {
            access_box(&resolve.source, resolve.source.whole(), READ);
            access_box(&resolve.destination, resolve.destination.whole(), WRITE);
        }
        Command::BeginRendering(ref rendering) => {
            drawing::announce_attachments(inspector, rendering, objects)
        }
        Command::Draw(ref draw) => {
            if let DrawSource::Indirect { arguments, count, .. } = draw.source {
                // What lies between or beyond the arguments that are read may be anything.
                let size = arguments.size.min(Draw::indirect_size(draw.indices.is_some()) as u64);
                for range in iter::once(BufferRange { size, ..arguments }).chain(count) {
                    access_range(range, Access::INDIRECT_COMMAND_READ);
                }
            }
        }
        Command::Barriers { ref barriers, ref events } if events.is_empty() => {
            inspector.barriers(barriers, None)
        }
        Command::Barriers { ref barriers, ref events } => {
            for &event in events {
                inspector.barriers(barriers, Some(objects[event].header()));
            }
        }
        Command::SetEvent { event, value: true } => inspector.signal(objects[event].header()),
        _ => {}
    }
}
