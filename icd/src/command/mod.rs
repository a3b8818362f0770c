//! Command buffers: recording checks each command and stores it with all that it needs.

pub mod bind;
pub mod buffer;
pub mod dispatch;
pub mod image_transfer;
pub mod pool;
mod recording;
pub mod state;
pub mod sync;
pub mod transfer;
mod used;

use std::iter::once_with;
use std::mem::ManuallyDrop;
use std::sync::Arc;

pub use buffer::CommandBuffer;
pub use pool::CommandBuffers;
pub use recording::{Command, Recorded, Recording, Step};
use used::Id;

use crate::buffer::BufferRange;
use crate::memory::Bindable;
use crate::object::HandleOf;
use crate::prelude::*;

/// A command buffer while it is being recorded.
pub struct Recorder {
    pub device: Arc<Device>,
    secondary: bool,
    recording: Recording,
    /// By `Point`.
    bound: [bind::Bound; 2],
    descriptor_buffers: Vec<vk::DeviceAddress>,
    /// The Vulkan command that is being recorded, and how many came before it.
    command_name: &'static str,
    calls: u32,
    /// The code of the first command that was refused.
    failure: Option<vk::Result>,
}

impl Recorder {
    fn new(device: Arc<Device>, secondary: bool, recording: Recording) -> Self {
        Self {
            device,
            secondary,
            recording,
            bound: Default::default(),
            descriptor_buffers: Vec::new(),
            command_name: "",
            calls: 0,
            failure: None,
        }
    }

    pub fn command_name(&self) -> &'static str {
        self.command_name
    }

    #[inline(always)]
    fn push(&mut self, command: Command) -> Result {
        // A plain push builds the command on the stack, in case growing panics, and copying it from there stalls.
        let (command, name, index) = (ManuallyDrop::new(command), self.command_name, self.calls);
        self.recording.commands.extend(once_with(|| Recorded {
            command: ManuallyDrop::into_inner(command),
            name,
            index,
        }));
        Ok(())
    }

    #[inline]
    fn id<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<Id<H::Object>> {
        self.recording.objects.id(&self.device, handle, vuid)
    }

    #[inline]
    fn borrow<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        self.id(handle, vuid).map(|id| &self.recording.objects[id])
    }

    #[inline]
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        self.id(handle, vuid).map(|id| self.recording.objects.lend(id).share())
    }

    /// A resource that must be live by the first rule, and bound by the second.
    #[inline]
    fn get_bound<H: HandleOf<Object: Bindable>>(
        &mut self,
        handle: H,
        [live, bound]: [&'static str; 2],
    ) -> Result<Ref<H::Object>> {
        let resource = self.get(handle, live)?;
        self.recording.objects.add(&resource.bound_region(bound)?.memory);
        Ok(resource)
    }

    /// A buffer range that must be live, bound and inside its buffer, by the three rules in turn.
    #[inline]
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
