//! Dispatchable handles, and the frame in which every handler runs.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use softtensor_sys::registry;
use softtensor_sys::vk::Handle as _;

use crate::command::{CommandBuffer, Recorder};
use crate::error::Message;
use crate::prelude::*;
use crate::reporter::Reporter;
use crate::rule_names::rename_rule;

/// The first field of a dispatchable object. The loader overwrites it with its dispatch table.
#[repr(transparent)]
pub struct LoaderSlot(AtomicUsize);

/// What the loader expects to find in a new object.
const LOADER_MAGIC: usize = 0x01cd_c0de;

impl Default for LoaderSlot {
    fn default() -> Self {
        Self(AtomicUsize::new(LOADER_MAGIC))
    }
}

impl LoaderSlot {
    /// For an object that is given out again.
    pub fn renew(&self) {
        self.0.store(LOADER_MAGIC, Ordering::Relaxed);
    }
}

/// An object whose handle is its address: a `#[repr(C)]` structure that begins with a [`LoaderSlot`].
pub trait Dispatchable: Sized {
    type Handle: vk::Handle;

    fn reporter(&self) -> &Reporter;

    /// Whether it belongs to a device that this process inherited through `fork`.
    fn is_inherited(&self) -> bool {
        false
    }

    fn handle(&self) -> Self::Handle {
        Self::Handle::from_raw(std::ptr::from_ref(self).expose_provenance() as u64)
    }
}

pub fn address_of<T: Dispatchable>(handle: T::Handle) -> *const T {
    std::ptr::with_exposed_provenance(handle.as_raw() as usize)
}

/// One word, because every recorded command stores one.
pub type CommandName = &'static &'static str;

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

/// The call touches nothing. Cleaning up is what a child does on its way out, so that earns no message.
#[cold]
fn refuse_inherited(reporter: &Reporter, command: &str) -> vk::Result {
    let lost = vk::Result::ERROR_DEVICE_LOST;
    if command.starts_with("vkDestroy") || command.starts_with("vkFree") {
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
    command: CommandName,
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
pub unsafe fn record(
    handle: vk::CommandBuffer,
    command: CommandName,
    handler: impl FnOnce(&mut Recorder, &Reporter) -> Result,
) -> Outcome<()> {
    // SAFETY: the caller's promise.
    let buffer: &CommandBuffer = unsafe { receiver(handle, command) }?;
    caught(command, || buffer.record(command, |recorder| handler(recorder, buffer.reporter()))).map_err(
        |error| {
            buffer.note_failure(error.code);
            fail(buffer.reporter(), command, error)
        },
    )
}

pub fn enter_global<R>(
    command: CommandName,
    handler: impl FnOnce(&Reporter, &Reporter) -> Result<R>,
) -> Outcome<R> {
    let reporter = Reporter::default();
    caught(command, || handler(&reporter, &reporter)).map_err(|error| fail(&reporter, command, error))
}

fn caught<R>(command: &str, handler: impl FnOnce() -> Result<R>) -> Result<R> {
    catch_unwind(AssertUnwindSafe(handler)).unwrap_or_else(|panic| Err(Error::from_panic(command, panic)))
}

impl Error {
    #[cold]
    pub fn from_panic(activity: &str, panic: Box<dyn Any + Send>) -> Self {
        let reason =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let text = format!("a fault in Softtensor itself, in {activity}: {}", reason.unwrap_or("unknown"));
        Self::new(vk::Result::ERROR_UNKNOWN, Message::new("internal", &[], text))
    }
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
