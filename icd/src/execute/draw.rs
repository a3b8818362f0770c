//! Turns a recorded draw into what the renderer takes.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use softtensor_render::{self as render, Indices, Target};
use softtensor_shader::Resources;
use softtensor_shader::graphics::{Attribute, FragmentState};
use softtensor_tensor::Span;

use super::draw_state::{fragment_constants, fragment_state, raster_state, topology};
use super::rendering::{ColorSlots, Origin};
use super::resources::BoundResources;
use super::state::BoundPipeline;
use crate::core::handle::Header;
use crate::objects::buffer::BufferRange;
use crate::objects::command_buffer::{Draw, DrawArguments, DrawSource, UsedObjects, VertexBuffer};
use crate::objects::observer::{CommandObserver, ResourceWatcher};
use crate::objects::pipeline::graphics::VertexAttribute;
use crate::objects::prelude::*;
use crate::objects::queue::Queue;

/// One of the draws that a command makes.
pub struct PendingDraw<'a> {
    pub origin: Origin<'a>,
    pub draw: &'a Draw,
    pub bound: BoundPipeline<'a>,
    pub arguments: DrawArguments,
    /// Among the draws of its command.
    pub index: u32,
    pub samples_passed: Option<&'a AtomicU64>,
}

pub fn read_arguments(device: &Device, objects: &UsedObjects, draw: &Draw, index: u32) -> DrawArguments {
    let (range, stride) = match draw.source {
        DrawSource::Direct(arguments) => return arguments,
        DrawSource::Indirect { arguments, stride, .. } => (arguments, stride),
    };
    let _in_use = device.memory_in_use.read();
    let bytes = objects.span(range);
    let offset = index as usize * stride as usize;
    if draw.indices.is_some() {
        let [count, instances, first, vertex_offset, first_instance]: [u32; 5] =
            bytes.read(offset).unwrap_or_default();
        DrawArguments { count, first, instances, first_instance, vertex_offset: vertex_offset as i32 }
    } else {
        let [count, instances, first, first_instance] = bytes.read(offset).unwrap_or_default();
        DrawArguments { count, first, instances, first_instance, vertex_offset: 0 }
    }
}

/// The memory that a draw reads, for as long as it runs.
pub struct DrawInputs<'a> {
    pending: &'a PendingDraw<'a>,
    /// Of the vertex and of the fragment stage.
    resources: [BoundResources<'a>; 2],
    attributes: Vec<Attribute<'a>>,
    observer: Option<Box<dyn CommandObserver + 'a>>,
}

/// What the two stages get in place of their resources, if the device has an observer.
pub type Watchers<'a> = Option<[Box<dyn ResourceWatcher + 'a>; 2]>;

impl<'a> PendingDraw<'a> {
    fn vertex_buffer(&self, attribute: &VertexAttribute) -> VertexBuffer {
        self.draw.vertex_buffers.get(attribute.binding).copied().unwrap_or_default()
    }

    /// Empty for a null buffer.
    fn bytes(&self, range: Option<BufferRange>) -> Span<'a> {
        range.map_or(Span::EMPTY, |range| self.origin.recording.objects.span(range))
    }

    fn owner(&self, range: Option<BufferRange>) -> Option<&'a Header> {
        Some(self.origin.recording.objects[range?.buffer].header())
    }
}

impl<'a> DrawInputs<'a> {
    pub fn new(queue: &'a Queue, pending: &'a PendingDraw<'a>) -> Self {
        let graphics = pending.bound.pipeline.graphics();
        let has_dynamic_strides = graphics.dynamic.contains(&vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE);
        let attribute = |given: &VertexAttribute| {
            let buffer = pending.vertex_buffer(given);
            Attribute {
                location: given.location,
                format: given.format,
                bytes: pending.bytes(buffer.range).clamped(given.offset as usize, usize::MAX),
                stride: if has_dynamic_strides { buffer.dynamic_stride } else { given.stride },
                divisor: given.divisor,
            }
        };
        let Origin { recording, recorded } = pending.origin;
        let observer = queue.device.observer.as_ref();
        Self {
            pending,
            resources: graphics
                .stages
                .each_ref()
                .map(|stage| BoundResources::new(&pending.bound, &stage.heap_mappings)),
            attributes: graphics.attributes.iter().map(attribute).collect(),
            observer: observer
                .map(|observer| observer.command_started(queue, recording, recorded, pending.index > 0)),
        }
    }

    pub fn pipeline(&self) -> &Header {
        self.pending.bound.pipeline.header()
    }

    pub fn was_cancelled(&self) -> bool {
        self.resources.iter().any(BoundResources::was_cancelled)
    }

    pub fn watch(&self) -> Watchers<'_> {
        let observer = self.observer.as_ref()?;
        let stages = &self.pending.bound.pipeline.graphics().stages;
        let names = [vk::PipelineStageFlags2::VERTEX_SHADER, vk::PipelineStageFlags2::FRAGMENT_SHADER];
        Some([0, 1].map(|stage| {
            observer.watch_shader(names[stage], &self.resources[stage], &stages[stage].resources)
        }))
    }

    /// Whether a later draw has the same resources and attributes. An observer tells all draws apart.
    pub fn serves(&self, later: &Self) -> bool {
        let (own, other) = (self.pending, later.pending);
        self.observer.is_none()
            && std::ptr::eq(own.origin.recording, other.origin.recording)
            && std::ptr::eq(own.bound.pipeline, other.bound.pipeline)
            && Arc::ptr_eq(&own.bound.sets, &other.bound.sets)
            && Arc::ptr_eq(&own.bound.shared, &other.bound.shared)
            && Arc::ptr_eq(&own.draw.vertex_buffers, &other.draw.vertex_buffers)
    }

    /// `shared` is this draw, or one that [serves](Self::serves) it.
    pub fn describe<'s>(
        &'s self,
        shared: &'s Self,
        watchers: &'s Watchers,
        target: &Target,
        slots: &ColorSlots,
    ) -> render::Draw<'s> {
        let pending = self.pending;
        let graphics = pending.bound.pipeline.graphics();
        let values = &*pending.draw.values;
        let DrawArguments { count, first, instances, first_instance, vertex_offset } = pending.arguments;
        let [vertex_resources, fragment_resources] = [0, 1].map(|stage| -> &dyn Resources {
            match watchers {
                Some(watchers) => &*watchers[stage],
                None => &shared.resources[stage],
            }
        });
        let draw = render::Draw {
            program: &graphics.program,
            vertex_resources,
            fragment_resources,
            attributes: &shared.attributes,
            indices: pending.draw.indices.map(|buffer| Indices {
                bytes: pending.bytes(buffer.range),
                size: buffer.index_size,
                vertex_offset,
                restarts: values.restarts,
            }),
            first,
            count,
            first_instance,
            instances,
            draw_index: pending.index,
            topology: topology(values.topology),
            raster: raster_state(&graphics.fixed, values),
            fragment: FragmentState {
                counts_samples: pending.samples_passed.is_some(),
                ..fragment_state(&graphics.fixed, values, target, slots)
            },
            constants: fragment_constants(&graphics.fixed, values),
            samples_passed: pending.samples_passed,
        };
        if let Some(observer) = &self.observer {
            let owner = |attribute| pending.owner(pending.vertex_buffer(attribute).range);
            let vertex_buffers: Vec<_> = graphics.attributes.iter().map(owner).collect();
            let index_buffer = pending.draw.indices.and_then(|buffer| pending.owner(buffer.range));
            observer.draw_starts(&draw, target, &vertex_buffers, index_buffer);
        }
        draw
    }

    pub fn finish(self) {
        if let Some(observer) = self.observer {
            observer.finish();
        }
    }
}
