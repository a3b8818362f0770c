//! Command buffers: recording checks each command and stores it with all that it needs.

pub mod bind;
pub mod buffer;
pub mod dispatch;
pub mod image_transfer;
pub mod pool;
mod recording;
pub mod sync;
pub mod transfer;

use std::sync::Arc;

pub use buffer::CommandBuffer;
pub use pool::CommandBuffers;
pub use recording::{Command, Recorded, Recording};

use crate::buffer::BufferRange;
use crate::memory::Bindable;
use crate::object::{HandleOf, ObjectKind};
use crate::prelude::*;

/// A command buffer while it is being recorded.
pub struct Recorder {
    pub device: Arc<Device>,
    secondary: bool,
    recording: Recording,
    state: bind::BoundState,
    /// The Vulkan command that is being recorded.
    command_name: &'static str,
    /// How many there have been, with that one.
    calls: u32,
    /// The code of the first command that was refused.
    failure: Option<vk::Result>,
}

impl Recorder {
    pub fn command_name(&self) -> &'static str {
        self.command_name
    }

    fn push(&mut self, command: Command) -> Result {
        let (commands, index) = (&mut self.recording.commands, self.calls - 1);
        let continues_call = commands.last().is_some_and(|last| last.index == index);
        commands.push(Recorded { command, name: self.command_name, index, continues_call });
        Ok(())
    }

    /// Notes that the recording is invalid once the object is destroyed.
    fn depend_on<T: ObjectKind>(&mut self, object: &Ref<T>) {
        // Commands mostly use what those just before them did.
        let objects = &mut self.recording.objects;
        if !objects.iter().rev().take(4).any(|recent| std::ptr::eq(recent.any_header(), object.header())) {
            objects.push(object.clone());
        }
    }

    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        self.device.get(handle, vuid).inspect(|object| self.depend_on(object))
    }

    /// A resource that must be live by the first rule, and bound by the second.
    fn get_bound<H: HandleOf<Object: Bindable>>(
        &mut self,
        handle: H,
        [live, bound]: [&'static str; 2],
    ) -> Result<Ref<H::Object>> {
        let resource = self.get(handle, live)?;
        self.depend_on(&resource.bound_region(bound)?.memory);
        Ok(resource)
    }

    /// A buffer range that must be live, bound and inside its buffer, by the three rules in turn.
    fn get_range(
        &mut self,
        buffer: vk::Buffer,
        offset: u64,
        size: u64,
        [live, bound, inside]: [&'static str; 3],
    ) -> Result<BufferRange> {
        BufferRange::new(self.get_bound(buffer, [live, bound])?, offset, size, [bound, inside])
    }
}
