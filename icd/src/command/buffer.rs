//! `VkCommandBuffer` and its life cycle.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use antidote::Mutex;

use super::{Command, Recorder, Recording, bind};

use crate::boundary::{CommandName, Dispatchable, LoaderSlot};
use crate::object::Header;
use crate::prelude::*;
use crate::queue::submit::SubmitRules;
use crate::reporter::Reporter;

#[repr(C)]
pub struct CommandBuffer {
    loader: LoaderSlot,
    header: Header,
    device: Arc<Device>,
    pub secondary: bool,
    pub protected: bool,
    /// False while it waits in its pool.
    allocated: AtomicBool,
    /// Vulkan has the application synchronise a command buffer. The lock is for those that do not.
    state: Mutex<Recorder>,
}

pub(super) enum Phase {
    Initial,
    Recording,
    /// A submit shares the recording, so resetting a pending buffer harms nothing.
    Executable(Arc<Recording>),
    Failed,
}

impl Recorder {
    /// Starts afresh, in the memory of the last recording unless a submit still has that.
    fn restart(&mut self, phase: Phase) {
        if let Phase::Executable(shared) = std::mem::replace(&mut self.phase, phase)
            && let Some(recording) = Arc::into_inner(shared)
        {
            self.recording = recording;
        }
        self.recording.clear();
        self.descriptor_buffers.clear();
        (self.bound, self.calls, self.failure) = Default::default();
    }
}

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
        Arc::new_cyclic(|this: &std::sync::Weak<Self>| Self {
            loader: LoaderSlot::default(),
            header: Header::new(
                vk::ObjectType::COMMAND_BUFFER,
                "command buffer",
                this.as_ptr().addr() as u64,
            ),
            state: Mutex::new(Recorder::new(device.clone(), secondary)),
            device,
            secondary,
            protected,
            allocated: AtomicBool::new(false),
        })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn is_allocated(&self) -> bool {
        self.allocated.load(Ordering::Relaxed)
    }

    pub(super) fn allocate(&self) {
        self.loader.renew();
        self.header.forget_annotations();
        self.allocated.store(true, Ordering::Relaxed);
    }

    pub(super) fn free(&self) {
        self.allocated.store(false, Ordering::Relaxed);
        self.reset(false);
    }

    pub fn begin(&self, info: &Input<vk::CommandBufferBeginInfo>) -> Result {
        let vuid = "VUID-vkBeginCommandBuffer-commandBuffer-parameter";
        require!(self.is_allocated(), vuid, [self], "{} was freed", self.header);
        let recorder = &mut *self.state.lock();
        recorder.restart(Phase::Recording);
        recorder.recording.protected = self.protected;
        // A primary buffer's inheritance pointer may be garbage.
        match self.secondary.then(|| info.inheritance_info()).flatten() {
            Some(inherited) => bind::inherit(recorder, inherited),
            None => Ok(()),
        }
    }

    /// Runs the handler of a `vkCmd*` command.
    pub fn record(&self, command: CommandName, handler: impl FnOnce(&mut Recorder) -> Result) -> Result {
        let recorder = &mut *self.state.lock();
        if !matches!(recorder.phase, Phase::Recording) {
            return Err(self.not_recording(command));
        }
        // Every further command would fail in the same way.
        if recorder.failure == Some(vk::Result::ERROR_OUT_OF_HOST_MEMORY) {
            return Ok(());
        }
        ensure_room(0)?;
        recorder.command_name = command;
        handler(recorder)?;
        recorder.calls = recorder.calls.wrapping_add(1);
        Ok(())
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

    /// Remembers for `end` that a `vkCmd*` command failed.
    pub fn note_failure(&self, code: vk::Result) {
        self.state.lock().failure.get_or_insert(code);
    }

    pub fn end(&self) -> Result {
        let mut recorder = self.state.lock();
        require!(
            matches!(recorder.phase, Phase::Recording),
            "VUID-vkEndCommandBuffer-commandBuffer-00059",
            [self],
            "{} is not being recorded",
            self.header
        );
        let failure = recorder.failure;
        recorder.phase = match failure {
            Some(_) => {
                recorder.recording = Recording::default();
                Phase::Failed
            }
            None => Phase::Executable(Arc::new(std::mem::take(&mut recorder.recording))),
        };

        failure.map_or(Ok(()), |code| Err(code.into()))
    }

    /// Keeps the recording's memory for the next, unless it is to `release` that.
    pub fn reset(&self, release: bool) {
        let mut recorder = self.state.lock();
        recorder.restart(Phase::Initial);
        if release {
            recorder.recording = Recording::default();
        }
    }

    fn executable(&self, vuid: &'static str) -> Result<Arc<Recording>> {
        let trouble = match &self.state.lock().phase {
            Phase::Executable(recording) => return Ok(recording.clone()),
            Phase::Initial => "has not been recorded",
            Phase::Recording => "has not been ended",
            Phase::Failed => "holds a command that was refused",
        };
        Err(invalid!(vuid, [self], "{} {trouble}", self.header))
    }

    pub fn submittable(&self, rules: &SubmitRules) -> Result<Arc<Recording>> {
        require!(
            !self.secondary,
            rules.primary,
            [self],
            "{} is secondary, but only primary command buffers can be submitted",
            self.header
        );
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
            "{} is primary, but only secondary command buffers can be executed",
            buffer.header
        );
        let recording = buffer.executable("VUID-vkCmdExecuteCommands-pCommandBuffers-00089")?;
        let index = recorder.recording.rare_mut().secondaries.try_push(recording)?;
        recorder.push(Command::Secondary(index))?;
    }
    Ok(())
}
