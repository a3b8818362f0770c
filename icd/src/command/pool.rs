//! `VkCommandPool`, which only owns command buffers.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::CommandBuffer;
use crate::boundary::Dispatchable;
use crate::prelude::*;

/// Live command buffers by handle. A handle that the loader has not dereferenced is looked up, never followed.
#[derive(Default)]
pub struct CommandBuffers(RwLock<HashMap<vk::CommandBuffer, Arc<CommandBuffer>>>);

impl CommandBuffers {
    pub fn get(&self, handle: vk::CommandBuffer, vuid: &'static str) -> Result<Arc<CommandBuffer>> {
        self.0
            .read()
            .get(&handle)
            .cloned()
            .ok_or_else(|| invalid!(vuid, [], "{handle:?} is not a live command buffer here"))
    }

    pub fn clear(&self) {
        self.0.write().clear();
    }
}

pub struct CommandPool {
    protected: bool,
    buffers: CommandBuffers,
}

object_kind!(
    CommandPool,
    vk::CommandPool,
    "command pool",
    "VUID-vkDestroyCommandPool-commandPool-parameter",
    fn retire(pool: &Ref<Self>, device: &Device) {
        for (handle, _) in pool.buffers.0.write().drain() {
            device.command_buffers.0.write().remove(&handle);
        }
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
        "there is no queue family {family}"
    );
    let protected = info.flags.contains(vk::CommandPoolCreateFlags::PROTECTED);
    device.create(CommandPool { protected, buffers: CommandBuffers::default() }, handle)
}

pub fn reset(device: &Device, pool: vk::CommandPool, _: vk::CommandPoolResetFlags) -> Result {
    device
        .get(pool, "VUID-vkResetCommandPool-commandPool-parameter")?
        .buffers
        .0
        .read()
        .values()
        .for_each(|buffer| buffer.reset());
    Ok(())
}

/// A pool holds no spare memory to give back.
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
    for handle in handles {
        let buffer = CommandBuffer::new(
            device.share(),
            info.level == vk::CommandBufferLevel::SECONDARY,
            pool.protected,
        );
        *handle = buffer.handle();
        pool.buffers.0.write().insert(*handle, buffer.clone());
        device.command_buffers.0.write().insert(*handle, buffer);
    }
    Ok(())
}

pub fn free(device: &Device, pool: vk::CommandPool, handles: &[vk::CommandBuffer]) -> Result {
    let pool = device.get(pool, "VUID-vkFreeCommandBuffers-commandPool-parameter")?;
    let handles = handles.iter().filter(|&&handle| handle != vk::CommandBuffer::null());
    handles.clone().try_for_each(|&handle| {
        pool.buffers.get(handle, "VUID-vkFreeCommandBuffers-pCommandBuffers-00048").map(drop)
    })?;
    for handle in handles {
        pool.buffers.0.write().remove(handle);
        device.command_buffers.0.write().remove(handle);
    }
    Ok(())
}
