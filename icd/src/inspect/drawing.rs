//! What renderings and draws do to memory outside their shaders.

use std::iter;
use std::ops::Range;

use softtensor_render::{Aspect, Draw, Indices, Target};
use softtensor_shader::graphics::Attribute;
use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};

use super::command::{CommandInspector, Name};
use super::hazards::AccessKind;
use crate::core::handle::Header;
use crate::core::settings::Check;
use crate::objects::command_buffer::{Rendering, Scope, UsedObjects, host_addresses};
use crate::objects::prelude::*;

fn collect<T>(mut items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    items.try_fold(Vec::new(), |mut all, item| all.try_push(item).map(|_| all))
}

const COLOR_WRITE: Scope =
    Scope { stages: Stage::COLOR_ATTACHMENT_OUTPUT, accesses: Access::COLOR_ATTACHMENT_WRITE };
const TESTS: Stage =
    Stage::from_raw(Stage::EARLY_FRAGMENT_TESTS.as_raw() | Stage::LATE_FRAGMENT_TESTS.as_raw());

/// The accesses of one rendering to its attachments are in order, so they count once, at its beginning.
pub fn announce_attachments(inspector: &CommandInspector, rendering: &Rendering, objects: &UsedObjects) {
    if !inspector.checks(Check::Hazards) {
        return;
    }
    let note = |view: vk::ImageView, aspect, kind, scope| {
        let view = &objects[view];
        let Some(texels) = view.as_attachment(aspect) else { return };
        let layers = (0..rendering.layers_used())
            .filter(|&layer| rendering.view_mask == 0 || rendering.view_mask >> layer & 1 != 0);
        let corner =
            |[x, y]: [u32; 2], layer: u32| [x, y, layer * texels.samples].map(|coordinate| coordinate as i32);
        let rows = layers.flat_map(|layer| {
            texels.rows([corner(rendering.area.start, layer), corner(rendering.area.end, layer + 1)])
        });
        match collect(rows.map(host_addresses)) {
            Ok(runs) => inspector.note_access(view.image.header().into(), kind, scope, runs),
            Err(_) => inspector.note_lack_of_memory(),
        }
    };
    for attachment in &rendering.attachments {
        let (kind, scope) = match attachment.aspect {
            Aspect::Color(_) => (AccessKind::Write, COLOR_WRITE),
            _ if attachment.is_read_only => {
                (AccessKind::Read, Scope { stages: TESTS, accesses: Access::DEPTH_STENCIL_ATTACHMENT_READ })
            }
            _ => {
                (AccessKind::Write, Scope { stages: TESTS, accesses: Access::DEPTH_STENCIL_ATTACHMENT_WRITE })
            }
        };
        if !rendering.resumes {
            note(attachment.view, attachment.aspect, kind, scope);
        }
        if let Some((target, _)) = attachment.resolve {
            // Vulkan puts all resolves in the stage of colours, and applications also name that of the tests.
            let either = Scope {
                stages: COLOR_WRITE.stages | scope.stages,
                accesses: COLOR_WRITE.accesses | scope.accesses,
            };
            note(target, attachment.aspect, AccessKind::Write, either);
        }
    }
}

pub fn attachment_bytes(target: &Target) -> Vec<Range<usize>> {
    let attachments = target.colors.iter().chain([&target.depth, &target.stencil]).flatten();
    attachments.map(|attachment| host_addresses(attachment.view.level_span(0))).collect()
}

/// Notes the indices and the attributes that a draw reads, and reports those outside their buffers. Null buffers
/// have no owner, and read as zero by right.
pub fn announce_fetches(
    inspector: &CommandInspector,
    draw: &Draw,
    vertex_buffers: &[Option<&Header>],
    index_buffer: Option<&Header>,
) -> Result {
    let vertices = match (&draw.indices, index_buffer) {
        (Some(indices), Some(owner)) => read_indices(inspector, draw, indices, owner.into())?,
        (Some(_), None) => Vec::new(),
        (None, _) => {
            iter::once(u64::from(draw.first)..u64::from(draw.first) + u64::from(draw.count)).collect()
        }
    };
    for (attribute, owner) in iter::zip(draw.attributes, vertex_buffers) {
        let Some(owner) = *owner else { continue };
        let Some(divisor) = attribute.divisor else {
            read_attribute(inspector, attribute, owner.into(), "vertex", &vertices);
            continue;
        };
        let first = u64::from(draw.first_instance);
        let steps = (draw.instances - 1).checked_div(divisor).unwrap_or(0);
        read_attribute(
            inspector,
            attribute,
            owner.into(),
            "instance",
            std::slice::from_ref(&(first..first + u64::from(steps) + 1)),
        );
    }
    Ok(())
}

/// The vertices that the indices name, in order and apart.
fn read_indices(
    inspector: &CommandInspector,
    draw: &Draw,
    indices: &Indices,
    name: Name,
) -> Result<Vec<Range<u64>>> {
    let size = indices.size;
    let read = indices.bytes.clamped(draw.first as usize * size, draw.count as usize * size);
    if read.len() < draw.count as usize * size && inspector.checks(Check::Bounds) {
        let end = u64::from(draw.first) + u64::from(draw.count);
        let text = format_args!(
            "goes outside {}: it reads the indices {}..{end}, but {} are bound",
            name.text,
            draw.first,
            indices.bytes.len() / size
        );
        inspector.report("out-of-bounds", Some(&name), text);
    }
    inspector.access(name, Access::INDEX_READ, indices.bytes, iter::once(read));

    let restart = indices.restarts.then_some(u32::MAX >> (32 - 8 * size));
    let values = (0..read.len() / size).map(|position| {
        let mut bytes = [0; 4];
        read.clamped(position * size, size).copy_to(&mut bytes[..size]);
        u32::from_le_bytes(bytes)
    });
    let mut vertices = collect(
        values
            .filter(|&index| Some(index) != restart)
            .map(|index| index.wrapping_add_signed(indices.vertex_offset)),
    )?;
    vertices.sort_unstable();
    let neighbours = vertices.chunk_by(|&low, &high| high - low <= 1);
    collect(neighbours.map(|run| u64::from(run[0])..u64::from(run[run.len() - 1]) + 1))
}

fn read_attribute(
    inspector: &CommandInspector,
    attribute: &Attribute,
    name: Name,
    unit: &str,
    elements: &[Range<u64>],
) {
    let &Attribute { bytes, location, .. } = attribute;
    let size = attribute.format.size;
    let stride = u64::from(attribute.stride);
    let inside = match bytes.len().checked_sub(size) {
        Some(last_start) => (last_start as u64).checked_div(stride).map_or(u64::MAX, |last| last + 1),
        None => 0,
    };
    if let Some(last) = elements.last().filter(|last| last.end > inside && inspector.checks(Check::Bounds)) {
        let text = format_args!(
            "goes outside {}: location {location} reads {unit} {}, but the bound range holds {inside}",
            name.text,
            last.end - 1
        );
        inspector.report("out-of-bounds", Some(&name), text);
    }
    let used = elements.iter().flat_map(|run| run.start..run.end.min(inside));
    // Elements that overlap count from the end of the one before, and with no stride there is only one.
    let mut end = 0;
    let parts = used.take(if stride == 0 { 1 } else { usize::MAX }).map(|element| {
        let start = (element * stride) as usize;
        let new = start.max(end);
        end = start + size;
        bytes.clamped(new, end - new)
    });
    inspector.access(name, Access::VERTEX_ATTRIBUTE_READ, bytes, parts);
}
