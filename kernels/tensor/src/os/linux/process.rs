//! The process, its threads and its clock.

use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::{retry_on_intr, write};
use rustix::time::{ClockId, clock_gettime};

/// The time on `CLOCK_MONOTONIC`.
pub fn monotonic_nanoseconds() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// Unlike the standard library's stream, this takes no lock that a forked child could inherit. Errors are ignored.
pub fn write_to_stderr(mut bytes: &[u8]) {
    while !bytes.is_empty()
        && let Ok(count @ 1..) = retry_on_intr(|| write(rustix::stdio::stderr(), bytes))
    {
        bytes = &bytes[count..];
    }
}

/// Ends the process from any thread. The application's exit handlers do not run, because they might wait for
/// the very work that is ending it.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: flushing all C streams and exiting have no preconditions.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(status)
    }
}

/// The linker has seen to that, with `-z nodelete`.
pub fn stay_loaded() {}

/// The loader heeds its variables for root too.
pub fn is_elevated() -> bool {
    false
}

/// Linux has no registry.
pub fn machine_setting(_key: &str, _name: &OsStr) -> Option<u32> {
    None
}

/// Replaces this process by the program. Returns only the cause of a failure.
pub fn become_program(command: &mut Command) -> io::Error {
    command.exec()
}

/// Threads run for as long as exit handlers do.
#[inline]
pub fn has_ended_threads() -> bool {
    false
}

pub fn on_fork(before: extern "C" fn(), in_parent: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: the handlers are plain functions, and the C library forgets them if their library is unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}

pub fn stack_bounds() -> Option<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let mut start = std::ptr::null_mut();
    let mut size = 0;
    // SAFETY: the attributes are read and destroyed only after the first call has initialised them.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(start.addr()..start.addr() + size)
}
