//! The one interface through which debugging tools see a device's work. A device has an observer only if a tool is on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use softtensor_graph::{Event, Inspection, PortInfo};
use softtensor_render::{Draw, Target};
use softtensor_shader::{Observed, Resource, Resources, Slot};
use softtensor_tensor::{BackedTensor, Span};

use super::command_buffer::{Recorded, Recording};
use super::graph_session::Session;
use super::object::AnyRef;
use super::prelude::*;
use super::queue::{Batch, Queue};
use crate::core::handle::Header;
use crate::core::reporter::Reporter;
use crate::core::settings::Settings;

/// Makes the observer that the settings ask for, if any.
pub type ObserverFactory = fn(&Arc<Settings>, &Reporter) -> Result<Option<Box<dyn Observer>>>;

/// What an observer needs the driver to keep, each at a cost.
#[derive(Clone, Copy, Default)]
pub struct Interests {
    /// Whether barriers are recorded.
    pub barriers: bool,
    pub shaders: Observed,
    pub graphs: Inspection,
}

pub trait Observer: Send + Sync {
    fn interests(&self) -> Interests;

    /// A shader is about to be compiled. Returns what is to hear of each step, if anything is.
    fn shader_compiling(&self, device: &Device) -> Option<softtensor_shader::Dump>;

    /// The pipeline is made, after so much work.
    fn pipeline_created(&self, device: &Device, pipeline: vk::Pipeline, time: Duration, cache_hit: bool);

    fn memory_allocated(&self, device: &Device, bytes: Span, imported: bool);

    /// The host is about to signal a semaphore or set an event.
    fn host_signals(&self);

    /// The host has seen a semaphore reach `value`, or with `u64::MAX` the latest signal of a fence, event or queue.
    fn host_sees(&self, device: &Device, object: &Header, value: u64);

    fn batch_submitted(&self, queue: &Queue);

    /// The batch's waits are over.
    fn batch_started(&self, queue: &Queue, batch: &Batch);

    /// The batch has run so many command buffers since `start`, and is about to signal.
    fn batch_finished(&self, queue: &Queue, batch: &Batch, command_buffers: usize, start: Instant);

    /// The command is about to run. `continues_call` says that the same Vulkan call recorded the one before it.
    fn command_started<'a>(
        &'a self,
        queue: &'a Queue,
        recording: &'a Recording,
        recorded: &'a Recorded,
        continues_call: bool,
    ) -> Box<dyn CommandObserver + 'a>;

    /// So many draws of the rendering that `begin` began have run since `start`.
    fn rendered(&self, queue: &Queue, begin: &Recorded, draws: usize, start: Instant);

    /// `left` holds what the application had not destroyed.
    fn device_destroyed(&self, device: &Device, left: &[Option<AnyRef>]);
}

/// Follows one command while it runs.
pub trait CommandObserver {
    /// The resources to give to one shader stage in place of its own.
    fn watch_shader<'a>(
        &'a self,
        stage: vk::PipelineStageFlags2,
        resources: &'a dyn NamedResources,
        declared: &'a [Resource],
    ) -> Box<dyn ResourceWatcher + 'a>;

    /// Call before a graph runs, with the tensor of each of its ports.
    fn watch_graph<'a>(
        &'a self,
        resources: &'a dyn NamedResources,
        session: &Object<Session>,
        ports: &[PortInfo],
        tensors: &[BackedTensor<'a>],
    ) -> Box<dyn ResourceWatcher + 'a>;

    /// Call before a draw runs, with the buffer of each of its attributes and that of its indices.
    fn draw_starts(
        &self,
        draw: &Draw,
        target: &Target,
        vertex_buffers: &[Option<&Header>],
        index_buffer: Option<&Header>,
    );

    fn graph_event(&self, event: Event);

    fn finish(self: Box<Self>);
}

/// Bound resources that can tell which object stands behind a descriptor.
pub trait NamedResources: Resources {
    fn owner(&self, slot: Slot, index: u32) -> Option<&Header>;
}

pub trait ResourceWatcher: Resources {
    /// Call once the code has run.
    fn finish(self: Box<Self>);
}
