//! `VkCommandBuffer`: its life cycle, and the commands that it holds.

mod barrier;
mod commands;
mod drawing;
mod subresource;
mod used;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use antidote::{Mutex, MutexGuard};

pub use barrier::{ALL_MEMORY, Barrier, Scope, host_addresses};
pub use commands::{
    Blit, Command, FlowOptions, Recorded, Recording, Resolve, SetSource, StateChange, Work,
    check_group_counts,
};
pub use drawing::{
    Attachment, Draw, DrawArguments, DrawSource, GraphicsSoFar, IndexBuffer, Locations, PassAttachment,
    PassInstance, Rendering, RenderingState, VertexBuffer, color_resolve_mode, rect_of,
};
pub use subresource::{BoxLayout, ImageCopyRules, Subresource, TexelRegion};
pub use used::UsedObjects;

use super::pipeline::PerBindPoint;
use super::prelude::*;
use crate::core::handle::{Dispatchable, Header, LoaderSlot};
use crate::core::limits::MAX_BOUND_SETS;
use crate::core::reporter::Reporter;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderSlot,
    header: Header,
    pub device: Arc<Device>,
    pub secondary: bool,
    pub protected: bool,
    /// False while it waits in its pool.
    allocated: AtomicBool,
    /// Vulkan has the application synchronise a command buffer. The lock is for those that do not.
    state: Mutex<State>,
}

pub enum State {
    Initial,
    Recording(Box<Draft>),
    /// A submit shares the recording, so resetting a pending buffer harms nothing.
    Executable(Arc<Recording>),
    Failed,
}

/// A recording in progress.
#[derive(Default)]
pub struct Draft {
    pub recording: Recording,
    pub bound: BoundSoFar,
    /// How many Vulkan commands it has taken.
    pub calls: u32,
    /// The code of the first command that was refused.
    pub failure: Option<vk::Result>,
}

/// As much of the bound state as recording needs. The rest is worked out when the commands run.
#[derive(Default)]
pub struct BoundSoFar {
    pub points: PerBindPoint<BindPointSummary>,
    pub descriptor_buffers: Vec<vk::DeviceAddress>,
    pub graphics: GraphicsSoFar,
}

/// The masks have a bit for each set. A pushed set suits both kinds of pipeline, and is in both.
#[derive(Clone, Copy, Default)]
pub struct BindPointSummary {
    pub pipeline: Option<vk::Pipeline>,
    pub bound_as_sets: u32,
    pub bound_as_buffers: u32,
}

const _: () = assert!(MAX_BOUND_SETS <= u32::BITS as usize);

impl Dispatchable for CommandBuffer {
    type Handle = vk::CommandBuffer;

    fn reporter(&self) -> &Reporter {
        &self.device.reporter
    }

    fn is_inherited(&self) -> bool {
        self.device.is_inherited()
    }
}

impl CommandBuffer {
    pub fn new(device: Arc<Device>, secondary: bool, protected: bool) -> Arc<Self> {
        Arc::new_cyclic(|this: &Weak<Self>| Self {
            loader: LoaderSlot::default(),
            header: Header::new(
                vk::ObjectType::COMMAND_BUFFER,
                "command buffer",
                this.as_ptr().addr() as u64,
            ),
            device,
            secondary,
            protected,
            allocated: AtomicBool::new(false),
            state: Mutex::new(State::Initial),
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn is_allocated(&self) -> bool {
        self.allocated.load(Ordering::Relaxed)
    }

    pub fn allocate(&self) {
        self.loader.renew();
        self.header.forget_annotations();
        self.allocated.store(true, Ordering::Relaxed);
    }

    pub fn free(&self) {
        self.allocated.store(false, Ordering::Relaxed);
        self.reset();
    }

    pub fn reset(&self) {
        *self.state() = State::Initial;
    }

    /// Any other state breaks the rule `vuid`.
    pub fn executable(&self, vuid: &'static str) -> Result<Arc<Recording>> {
        let trouble = match &*self.state() {
            State::Executable(recording) => return Ok(recording.clone()),
            State::Initial => "has not been recorded",
            State::Recording(_) => "has not been ended",
            State::Failed => "holds a command that was refused",
        };
        Err(invalid!(vuid, [self], "{} {trouble}", self.header))
    }
}

pub fn reset(buffer: &CommandBuffer, _: vk::CommandBufferResetFlags) -> Result {
    buffer.reset();
    Ok(())
}
