//! Recording, submission and synchronisation objects.

use crate::*;

/// Long enough for a loaded machine, so that only a hang reaches it.
pub const TIMEOUT_NS: u64 = 120_000_000_000;

impl Device {
    /// A command buffer with a pool of its own, so that threads can record at once.
    pub fn try_command_buffer(
        &self,
        level: vk::CommandBufferLevel,
        flags: vk::CommandPoolCreateFlags,
    ) -> VkResult<vk::CommandBuffer> {
        let flags = flags | vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER;
        let info = info!(CommandPoolCreateInfo { flags, queue_family_index: self.family });
        let command_pool = self.own(unsafe { self.create_command_pool(&info, None) }?);
        let info = info!(CommandBufferAllocateInfo { command_pool, level, command_buffer_count: 1 });
        Ok(unsafe { self.allocate_command_buffers(&info) }?[0])
    }

    /// Records exactly these commands, in place of what the command buffer held.
    pub fn record_into(
        &self,
        cmd: vk::CommandBuffer,
        commands: impl FnOnce(vk::CommandBuffer),
    ) -> VkResult<()> {
        let inheritance = vk::CommandBufferInheritanceInfo::default();
        let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inheritance);
        unsafe { self.begin_command_buffer(cmd, &begin) }?;
        commands(cmd);
        unsafe { self.end_command_buffer(cmd) }
    }

    /// Records a primary command buffer whose results later commands and the host can see.
    pub fn record(&self, commands: impl FnOnce(vk::CommandBuffer)) -> VkResult<vk::CommandBuffer> {
        let cmd = self.try_command_buffer(vk::CommandBufferLevel::PRIMARY, Default::default())?;
        self.record_into(cmd, |cmd| {
            commands(cmd);
            self.barrier(cmd);
        })?;
        Ok(cmd)
    }

    /// Orders everything before it with everything after it.
    pub fn barrier(&self, cmd: vk::CommandBuffer) {
        use vk::{AccessFlags2 as Access, PipelineStageFlags2 as Stage};
        let barrier = [info!(MemoryBarrier2 {
            src_stage_mask: Stage::ALL_COMMANDS,
            src_access_mask: Access::MEMORY_WRITE,
            dst_stage_mask: Stage::ALL_COMMANDS | Stage::HOST,
            dst_access_mask: Access::MEMORY_READ | Access::MEMORY_WRITE,
        })];
        unsafe { self.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().memory_barriers(&barrier)) }
    }

    pub fn try_fence(&self) -> VkResult<vk::Fence> {
        Ok(self.own(unsafe { self.create_fence(&Default::default(), None) }?))
    }

    pub fn try_semaphore(&self, semaphore_type: vk::SemaphoreType) -> VkResult<vk::Semaphore> {
        let kind = info!(SemaphoreTypeCreateInfo { semaphore_type });
        Ok(self.own(unsafe {
            self.create_semaphore(&info!(SemaphoreCreateInfo { p_next: next(&kind) }), None)
        }?))
    }

    pub fn wait(&self, fence: vk::Fence) -> VkResult<()> {
        unsafe { self.wait_for_fences(&[fence], true, TIMEOUT_NS) }
    }

    /// Submits to the first queue with a `pNext` chain, and waits.
    pub fn submit_with(&self, cmd: vk::CommandBuffer, p_next: *const std::ffi::c_void) -> VkResult<()> {
        let fence = self.try_fence()?;
        let cmds = [cmd];
        let lock = self.queue_lock.lock();
        unsafe {
            self.queue_submit(self.queues[0], &[info!(SubmitInfo { p_next }).command_buffers(&cmds)], fence)
        }?;
        drop(lock);
        self.wait(fence)?;
        self.destroy(fence);
        Ok(())
    }

    pub fn submit(&self, cmd: vk::CommandBuffer) -> VkResult<()> {
        self.submit_with(cmd, std::ptr::null())
    }

    pub fn try_run(&self, commands: impl FnOnce(vk::CommandBuffer)) -> VkResult<()> {
        self.submit(self.record(commands)?)
    }
}
