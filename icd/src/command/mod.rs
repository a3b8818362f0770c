//! Command buffers: recording checks each command and stores it with all that it needs.

pub mod bind;
pub mod buffer;
pub mod dispatch;
pub mod image;
pub mod pool;
pub mod push;
pub mod query;
mod recording;

pub mod state;
pub mod sync;
pub mod transfer;
mod used;

use std::sync::Arc;

pub use buffer::CommandBuffer;
pub use pool::CommandBuffers;
pub use recording::{Command, Recorded, Recording, Step};
pub use used::UsedObjects;

use crate::boundary::CommandName;
use crate::buffer::BufferRange;
use crate::memory::Bindable;
use crate::object::HandleOf;
use crate::prelude::*;

/// The state of a command buffer, which handlers get while it is being recorded.
pub struct Recorder {
    pub device: Arc<Device>,
    secondary: bool,
    checks_hazards: bool,
    phase: buffer::Phase,
    recording: Recording,
    /// By `Point`.
    bound: [bind::Bound; 2],
    descriptor_buffers: Vec<vk::DeviceAddress>,
    /// The Vulkan command that is being recorded, and how many came before it.
    command_name: CommandName,
    calls: u32,
    /// The code of the first command that was refused.
    failure: Option<vk::Result>,
}

impl Recorder {
    fn new(device: Arc<Device>, secondary: bool) -> Self {
        Self {
            checks_hazards: device.inspector.as_ref().is_some_and(|inspector| inspector.hazards.is_some()),
            device,
            secondary,
            phase: buffer::Phase::Initial,
            recording: Recording::default(),
            bound: Default::default(),
            descriptor_buffers: Vec::new(),
            command_name: &"",
            calls: 0,
            failure: None,
        }
    }

    pub fn command_name(&self) -> &'static str {
        self.command_name
    }

    fn push(&mut self, command: Command) -> Result {
        self.recording.has_dispatches |= matches!(command, Command::Dispatch(..) | Command::Secondary(_));
        self.recording.commands.try_push(Recorded { command, name: self.command_name, index: self.calls })?;
        Ok(())
    }

    /// The live object that `handle` names, which the recording uses from now on. Anything else breaks the rule `vuid`.
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        self.recording.objects.get(&self.device, handle, vuid)
    }

    /// A resource that must be live by the first rule, and bound by the second.
    fn get_bound<H: HandleOf<Object: Bindable>>(
        &mut self,
        handle: H,
        [live, bound]: [&'static str; 2],
    ) -> Result<&Object<H::Object>> {
        let resource = self.get(handle, live)?;
        resource.bound_region(bound).map(|_| resource)
    }

    /// A buffer range that must be live, bound and inside its buffer, by the three rules in turn.
    fn get_range(
        &mut self,
        buffer: vk::Buffer,
        offset: u64,
        size: u64,
        [live, bound, inside]: [&'static str; 3],
    ) -> Result<BufferRange> {
        self.get(buffer, live)?.range(offset, size, [bound, inside])
    }
}
