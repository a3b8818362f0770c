//! `VkCommandBuffer` and its life cycle.

use std::sync::Arc;

use super::{Command, Recorder, Recording, bind};
use crate::boundary::{Dispatchable, LoaderSlot};
use crate::object::{BriefLock, Header};
use crate::prelude::*;
use crate::queue::submit::SubmitRules;
use crate::reporter::Reporter;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderSlot,
    header: Header,
    device: Arc<Device>,
    secondary: bool,
    pub protected: bool,
    state: BriefLock<State>,
}

/// A submit shares the recording, so resetting a pending buffer harms nothing.
enum State {
    /// With the emptied lists of the last recording.
    Initial(Recording),
    Recording(Recorder),
    Executable(Arc<Recording>),
    Failed,
}

impl State {
    /// An empty recording, with the memory of the last one unless a submit still has that.
    fn take_lists(&mut self) -> Recording {
        let mut recording = match std::mem::replace(self, Self::Failed) {
            Self::Initial(recording) | Self::Recording(Recorder { recording, .. }) => recording,
            Self::Executable(shared) => Arc::into_inner(shared).unwrap_or_default(),
            Self::Failed => Recording::default(),
        };
        recording.clear();
        recording
    }
}

impl Dispatchable for CommandBuffer {
    type Handle = vk::CommandBuffer;

    fn reporter(&self) -> &Reporter {
        &self.device.reporter
    }
}

impl CommandBuffer {
    pub fn new(device: Arc<Device>, secondary: bool, protected: bool) -> Arc<Self> {
        Arc::new_cyclic(|this: &std::sync::Weak<Self>| Self {
            loader: LoaderSlot::default(),
            header: Header::new(
                vk::ObjectType::COMMAND_BUFFER,
                "command buffer",
                this.as_ptr().addr() as u64,
            ),
            device,
            secondary,
            protected,
            state: BriefLock::new(State::Initial(Recording::default())),
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn begin(&self, info: &Input<vk::CommandBufferBeginInfo>) -> Result {
        let state = &mut *self.state.lock();
        let recording = Recording { protected: self.protected, ..state.take_lists() };
        let mut recorder = Recorder::new(self.device.clone(), self.secondary, recording);
        // A primary buffer's inheritance pointer may be garbage.
        if self.secondary
            && let Some(inherited) = info.inheritance_info()
        {
            bind::inherit(&mut recorder, inherited)?;
        }
        *state = State::Recording(recorder);
        Ok(())
    }

    /// Runs the handler of a `vkCmd*` command, and remembers its failure for `end`.
    #[inline(always)]
    pub fn record(&self, command: &'static str, handler: impl FnOnce(&mut Recorder) -> Result) -> Result {
        let State::Recording(recorder) = &mut *self.state.lock() else {
            return Err(self.not_recording(command));
        };
        recorder.command_name = command;
        // Set first, so that a panic counts as a failure too.
        let earlier = recorder.failure.replace(vk::Result::ERROR_UNKNOWN);
        let outcome = handler(recorder);
        recorder.calls = recorder.calls.wrapping_add(1);
        recorder.failure = earlier.or(outcome.as_ref().err().map(|error| error.code));
        outcome
    }

    #[cold]
    fn not_recording(&self, command: &str) -> Error {
        invalid!(
            format!("VUID-{command}-commandBuffer-recording"),
            [self],
            "{} is not being recorded",
            self.header
        )
    }

    pub fn end(&self) -> Result {
        let mut state = self.state.lock();
        let State::Recording(recorder) = &mut *state else {
            return Err(invalid!(
                "VUID-vkEndCommandBuffer-commandBuffer-00059",
                [self],
                "{} is not being recorded",
                self.header
            ));
        };
        let failure = recorder.failure;
        *state = if failure.is_some() {
            State::Failed
        } else {
            State::Executable(Arc::new(std::mem::take(&mut recorder.recording)))
        };
        failure.map_or(Ok(()), |code| Err(code.into()))
    }

    pub fn reset(&self) {
        let state = &mut *self.state.lock();
        *state = State::Initial(state.take_lists());
    }

    fn executable(&self, vuid: &'static str) -> Result<Arc<Recording>> {
        let trouble = match &*self.state.lock() {
            State::Executable(recording) => return Ok(recording.clone()),
            State::Initial(_) => "has not been recorded",
            State::Recording(_) => "has not been ended",
            State::Failed => "holds a command that was refused",
        };
        Err(invalid!(vuid, [self], "{} {trouble}", self.header))
    }

    pub fn submittable(&self, rules: &SubmitRules) -> Result<Arc<Recording>> {
        require!(!self.secondary, rules.primary, [self], "{} is secondary", self.header);
        let recording = self.executable(rules.executable)?;
        recording.check(&self.device, &self.header, rules.executable)?;
        Ok(recording)
    }
}

pub fn execute_secondaries(recorder: &mut Recorder, buffers: &[vk::CommandBuffer]) -> Result {
    require!(
        !recorder.secondary,
        "VUID-vkCmdExecuteCommands-commandBuffer-09375",
        [],
        "secondary command buffers cannot be nested"
    );
    for &handle in buffers {
        let buffer = recorder
            .device
            .command_buffers
            .get(handle, "VUID-vkCmdExecuteCommands-pCommandBuffers-parameter")?;
        require!(
            buffer.secondary,
            "VUID-vkCmdExecuteCommands-pCommandBuffers-00088",
            [buffer],
            "{} is primary",
            buffer.header
        );
        recorder.push(Command::Secondary(
            buffer.executable("VUID-vkCmdExecuteCommands-pCommandBuffers-00089")?,
        ))?;
    }
    Ok(())
}
