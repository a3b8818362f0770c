//! The frame in which every handler runs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use softtensor_sys::registry;
use softtensor_sys::vk::Handle as _;

use crate::core::error::Message;
use crate::core::handle::Dispatchable;
use crate::core::reporter::Reporter;
use crate::core::rule_names::rename_rule;
use crate::objects::command_buffer::CommandBuffer;
use crate::objects::prelude::*;
use crate::record;
use crate::record::Recorder;

pub fn address_of<T: Dispatchable>(handle: T::Handle) -> *const T {
    std::ptr::with_exposed_provenance(handle.as_raw() as usize)
}

pub type Outcome<T> = std::result::Result<T, vk::Result>;

/// # Safety
///
/// `handle` must be null or live. The loader has already dereferenced it to get here.
unsafe fn receiver<'a, T: Dispatchable>(handle: T::Handle, command: &str) -> Outcome<&'a T> {
    // SAFETY: the caller's promise.
    let receiver =
        unsafe { address_of::<T>(handle).as_ref() }.ok_or(vk::Result::ERROR_VALIDATION_FAILED_EXT)?;
    if receiver.is_inherited() {
        return Err(refuse_inherited(receiver.reporter(), command));
    }
    Ok(receiver)
}

/// The call touches nothing. Cleaning up is what a child does on its way out, so that earns no message. On
/// Windows only a process that is on its way out gets here.
#[cold]
fn refuse_inherited(reporter: &Reporter, command: &str) -> vk::Result {
    let lost = vk::Result::ERROR_DEVICE_LOST;
    if cfg!(windows) || command.starts_with("vkDestroy") || command.starts_with("vkFree") {
        return lost;
    }
    let text = "the device was created before fork(), which copies none of its threads; create a device in the child";
    reporter.failure(Error::new(lost, Message::new("device-lost", &[], text.into())))
}

/// Reports an error in the command's own terms, and returns a code that the registry lists for the command.
#[cold]
fn fail(reporter: &Reporter, command: &str, mut error: Error) -> vk::Result {
    rename_rule(command, &mut error);
    let code = reporter.failure(error);
    let is_listed =
        || registry::command(command).is_some_and(|command| command.errors.contains(&code.as_raw()));
    if code.as_raw() >= 0 || is_listed() { code } else { vk::Result::ERROR_UNKNOWN }
}

/// # Safety
///
/// As for [`receiver`].
pub unsafe fn enter<T: Dispatchable, R>(
    handle: T::Handle,
    command: &'static str,
    handler: impl FnOnce(&T, &Reporter) -> Result<R>,
) -> Outcome<R> {
    // SAFETY: the caller's promise.
    let receiver: &T = unsafe { receiver(handle, command) }?;
    caught(command, || handler(receiver, receiver.reporter()))
        .map_err(|error| fail(receiver.reporter(), command, error))
}

/// The frame of a `vkCmd*` command, whose failure `vkEndCommandBuffer` returns.
///
/// # Safety
///
/// As for [`receiver`].
pub unsafe fn enter_recording(
    handle: vk::CommandBuffer,
    command: &'static str,
    handler: impl FnOnce(&mut Recorder, &Reporter) -> Result,
) -> Outcome<()> {
    // SAFETY: the caller's promise.
    let buffer: &CommandBuffer = unsafe { receiver(handle, command) }?;
    caught(command, || record::command(buffer, command, |recorder| handler(recorder, buffer.reporter())))
        .map_err(|error| {
            record::note_failure(buffer, error.code);
            fail(buffer.reporter(), command, error)
        })
}

pub fn enter_global<R>(
    command: &'static str,
    handler: impl FnOnce(&Reporter, &Reporter) -> Result<R>,
) -> Outcome<R> {
    let reporter = Reporter::default();
    caught(command, || handler(&reporter, &reporter)).map_err(|error| fail(&reporter, command, error))
}

fn caught<R>(command: &str, handler: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(handler)).unwrap_or_else(|panic| Err(Error::from_panic(command, panic)))
}

/// What a command returns to C.
pub trait IntoC<C> {
    fn into_c(self) -> C;
}

impl IntoC<vk::Result> for Outcome<()> {
    fn into_c(self) -> vk::Result {
        self.err().unwrap_or(vk::Result::SUCCESS)
    }
}

impl IntoC<()> for Outcome<()> {
    fn into_c(self) {}
}

impl IntoC<u32> for Outcome<u32> {
    fn into_c(self) -> u32 {
        self.unwrap_or(0)
    }
}

impl IntoC<u64> for Outcome<u64> {
    fn into_c(self) -> u64 {
        self.unwrap_or(0)
    }
}
