//! The `vkCmd*` commands. Each handler checks its call and adds plain commands to the recording.

pub mod bind;
pub mod dispatch;
pub mod draw;
pub mod dynamic_state;
pub mod image;
pub mod push;
pub mod query;
pub mod render_pass;
pub mod rendering;
pub mod sync;
pub mod transfer;

use std::sync::Arc;

use crate::objects::buffer::BufferRange;
use crate::objects::command_buffer::{
    BoundSoFar, Command, CommandBuffer, Draft, Recorded, Recording, RenderingState, State,
};
use crate::objects::memory::Bindable;
use crate::objects::object::HandleOf;
use crate::objects::prelude::*;

/// What the handler of one call works with.
pub struct Recorder<'a> {
    device: &'a Device,
    secondary: bool,
    recording: &'a mut Recording,
    bound: &'a mut BoundSoFar,
    /// The Vulkan command that is being recorded, and how many came before it.
    command_name: &'static str,
    call_index: u32,
}

impl<'a> Recorder<'a> {
    fn new(buffer: &'a CommandBuffer, draft: &'a mut Draft, command_name: &'static str) -> Self {
        Self {
            device: &buffer.device,
            secondary: buffer.secondary,
            recording: &mut draft.recording,
            bound: &mut draft.bound,
            command_name,
            call_index: draft.calls,
        }
    }

    fn is_rendering(&self) -> bool {
        !matches!(self.bound.graphics.rendering, RenderingState::Outside)
    }

    /// The command is for use inside a rendering.
    fn expect_rendering(&self) -> Result {
        let command = self.command_name;
        require!(
            self.is_rendering(),
            format!("VUID-{command}-renderpass"),
            [],
            "{command} is recorded outside any render pass"
        );
        Ok(())
    }

    fn push(&mut self, command: Command) -> Result {
        let name = self.command_name;
        advise!(
            self.device.reporter,
            !self.is_rendering() || command.may_be_in_rendering(),
            &format!("VUID-{name}-renderpass"),
            [],
            "{name} is recorded inside a render pass; it runs after the draws so far"
        );
        let recorded = Recorded { command, name, index: self.call_index };
        self.recording.commands.try_push(recorded).map(drop)
    }

    /// The live object that `handle` names, which the recording uses from now on. Anything else breaks the rule `vuid`.
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        self.recording.objects.get(self.device, handle, vuid)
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

pub fn begin(buffer: &CommandBuffer, info: &Input<vk::CommandBufferBeginInfo>) -> Result {
    let vuid = "VUID-vkBeginCommandBuffer-commandBuffer-parameter";
    require!(buffer.is_allocated(), vuid, [buffer], "{} was freed", buffer.header());
    let mut draft = Box::<Draft>::default();
    draft.recording.protected = buffer.protected;
    if buffer.secondary && info.flags.contains(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE) {
        draft.recording.continues_rendering = true;
        draft.bound.graphics.rendering = RenderingState::Inherited;
    }
    // A primary buffer's inheritance pointer may be garbage.
    if buffer.secondary
        && let Some(inherited) = info.inheritance_info()
    {
        bind::inherit(&mut Recorder::new(buffer, &mut draft, "vkBeginCommandBuffer"), inherited)?;
    }
    *buffer.state() = State::Recording(draft);
    Ok(())
}

/// Runs the handler of the `vkCmd*` command `name`.
pub fn command(
    buffer: &CommandBuffer,
    name: &'static str,
    handler: impl FnOnce(&mut Recorder) -> Result,
) -> Result {
    let State::Recording(draft) = &mut *buffer.state() else {
        return Err(not_recording(buffer, format!("VUID-{name}-commandBuffer-recording")));
    };
    // Every further command would fail in the same way.
    if draft.failure == Some(vk::Result::ERROR_OUT_OF_HOST_MEMORY) {
        return Ok(());
    }
    ensure_room(0)?;
    handler(&mut Recorder::new(buffer, draft, name))?;
    draft.calls = draft.calls.wrapping_add(1);
    Ok(())
}

/// Remembers for [`end`] that a command failed.
pub fn note_failure(buffer: &CommandBuffer, code: vk::Result) {
    if let State::Recording(draft) = &mut *buffer.state() {
        draft.failure.get_or_insert(code);
    }
}

pub fn end(buffer: &CommandBuffer) -> Result {
    let state = &mut *buffer.state();
    let State::Recording(draft) = state else {
        return Err(not_recording(buffer, "VUID-vkEndCommandBuffer-commandBuffer-00059".into()));
    };
    if let Some(code) = draft.failure {
        *state = State::Failed;
        return Err(code.into());
    }
    if matches!(draft.bound.graphics.rendering, RenderingState::Dynamic | RenderingState::Pass(_)) {
        *state = State::Failed;
        let vuid = "VUID-vkEndCommandBuffer-commandBuffer-00060";
        return Err(invalid!(vuid, [buffer], "{} is still inside a render pass", buffer.header()));
    }
    if draft.bound.graphics.active_query.is_some() {
        *state = State::Failed;
        let vuid = "VUID-vkEndCommandBuffer-commandBuffer-00061";
        return Err(invalid!(vuid, [buffer], "{} has begun a query, and not ended it", buffer.header()));
    }
    *state = State::Executable(Arc::new(std::mem::take(&mut draft.recording)));
    Ok(())
}

fn not_recording(buffer: &CommandBuffer, vuid: String) -> Error {
    invalid!(vuid, [buffer], "{} is not being recorded", buffer.header())
}

pub fn execute_secondaries(recorder: &mut Recorder, buffers: &[vk::CommandBuffer]) -> Result {
    require!(
        !recorder.secondary,
        "VUID-vkCmdExecuteCommands-commandBuffer-09375",
        [],
        "secondary command buffers cannot be nested"
    );
    for &handle in buffers {
        let vuid = "VUID-vkCmdExecuteCommands-pCommandBuffers-parameter";
        let buffer = recorder.device.command_buffers.get(handle, vuid)?;
        require!(
            buffer.secondary,
            "VUID-vkCmdExecuteCommands-pCommandBuffers-00088",
            [buffer],
            "{} is primary, but only secondary command buffers can be executed",
            buffer.header()
        );
        let recording = buffer.executable("VUID-vkCmdExecuteCommands-pCommandBuffers-00089")?;
        let name = buffer.header();
        require!(
            recording.continues_rendering || !recorder.is_rendering(),
            "VUID-vkCmdExecuteCommands-pCommandBuffers-00096",
            [buffer],
            "{name} is executed inside a render pass, but was begun without RENDER_PASS_CONTINUE"
        );
        require!(
            recorder.is_rendering() || !recording.continues_rendering,
            "VUID-vkCmdExecuteCommands-pCommandBuffers-00100",
            [buffer],
            "{name} was begun with RENDER_PASS_CONTINUE, but is executed outside any render pass"
        );
        recorder.push(Command::Secondary(recording))?;
    }
    Ok(())
}
