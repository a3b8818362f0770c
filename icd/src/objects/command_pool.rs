//! `VkCommandPool`. It owns its command buffers, and keeps freed ones for the next allocation,
//! because the loader follows even a stale handle.

use std::sync::Arc;

use antidote::Mutex;
use hashbrown::HashMap;

use super::command_buffer::CommandBuffer;
use super::prelude::*;
use crate::core::handle::Dispatchable;

/// Command buffers by handle. A handle that the loader has not dereferenced is looked up, never followed.
#[derive(Default)]
pub struct CommandBuffers(Mutex<HashMap<vk::CommandBuffer, Arc<CommandBuffer>>>);

impl CommandBuffers {
    pub fn get(&self, handle: vk::CommandBuffer, vuid: &'static str) -> Result<Arc<CommandBuffer>> {
        let found = self.0.lock().get(&handle).filter(|buffer| buffer.is_allocated()).cloned();
        found.ok_or_else(|| not_live(handle, vuid))
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

#[cold]
fn not_live(handle: vk::CommandBuffer, vuid: &'static str) -> Error {
    invalid!(vuid, [], "{handle:?} is not a live command buffer here")
}

pub struct CommandPool {
    protected: bool,
    members: Mutex<Members>,
}

#[derive(Default)]
struct Members {
    all: HashMap<vk::CommandBuffer, Arc<CommandBuffer>>,
    /// The primary and the secondary ones that were freed.
    spare: [Vec<vk::CommandBuffer>; 2],
}

object_kind!(
    CommandPool,
    vk::CommandPool,
    "command pool",
    "VUID-vkDestroyCommandPool-commandPool-parameter",
    fn on_destroy(pool: &Ref<Self>, device: &Device) {
        let members = std::mem::take(&mut *pool.members.lock());
        let mut listed = device.command_buffers.0.lock();
        members.all.keys().for_each(|handle| drop(listed.remove(handle)));
    }
);

pub fn create(
    device: &Device,
    info: &Input<vk::CommandPoolCreateInfo>,
    handle: &mut vk::CommandPool,
) -> Result {
    let family = info.queue_family_index;
    require!(
        family == 0,
        "VUID-vkCreateCommandPool-queueFamilyIndex-01937",
        [],
        "there is no queue family {family}; the device has only family 0"
    );
    let protected = info.flags.contains(vk::CommandPoolCreateFlags::PROTECTED);
    device.create(CommandPool { protected, members: Mutex::default() }, handle)
}

pub fn reset(device: &Device, pool: vk::CommandPool, _: vk::CommandPoolResetFlags) -> Result {
    let pool = device.get(pool, "VUID-vkResetCommandPool-commandPool-parameter")?;

    pool.members.lock().all.values().for_each(|buffer| buffer.reset());
    Ok(())
}

/// A freed command buffer holds no commands, so there is nothing to give back.
pub fn trim(device: &Device, pool: vk::CommandPool, _: vk::CommandPoolTrimFlags) -> Result {
    device.get(pool, "VUID-vkTrimCommandPool-commandPool-parameter").map(drop)
}

pub fn allocate(
    device: &Device,
    info: &Input<vk::CommandBufferAllocateInfo>,
    handles: &mut [vk::CommandBuffer],
) -> Result {
    handles.fill(vk::CommandBuffer::null());
    let pool = device.get(info.command_pool, "VUID-VkCommandBufferAllocateInfo-commandPool-parameter")?;
    let Members { all, spare } = &mut *pool.members.lock();
    let secondary = info.level == vk::CommandBufferLevel::SECONDARY;
    // Nothing can fail after this, and freeing needs no memory.
    let spare = &mut spare[usize::from(secondary)];
    let new = handles.len().saturating_sub(spare.len());
    let mut listed = device.command_buffers.0.lock();
    ensure_room_for::<CommandBuffer>(new)?;
    all.try_reserve(new)?;
    listed.try_reserve(new)?;
    spare.try_reserve(all.len() + new - spare.len())?;
    for handle in handles {
        *handle = spare.pop().unwrap_or_else(|| {
            let buffer = CommandBuffer::new(device.share(), secondary, pool.protected);
            let handle = buffer.handle();
            all.insert(handle, buffer.clone());
            listed.insert(handle, buffer);
            handle
        });
        all[&*handle].allocate();
    }
    Ok(())
}

pub fn free(device: &Device, pool: vk::CommandPool, handles: &[vk::CommandBuffer]) -> Result {
    let pool = device.get(pool, "VUID-vkFreeCommandBuffers-commandPool-parameter")?;
    let Members { all, spare } = &mut *pool.members.lock();
    let live = |handle: &vk::CommandBuffer| all.get(handle).filter(|buffer| buffer.is_allocated());
    if let Some(&handle) =
        handles.iter().find(|&handle| *handle != vk::CommandBuffer::null() && live(handle).is_none())
    {
        return Err(not_live(handle, "VUID-vkFreeCommandBuffers-pCommandBuffers-00048"));
    }
    for buffer in handles.iter().filter_map(live) {
        buffer.free();
        spare[usize::from(buffer.secondary)].push(buffer.handle());
    }
    Ok(())
}
