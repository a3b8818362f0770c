//! The process, its threads and its clock.

use std::mem::MaybeUninit;
use std::ops::Range;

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

/// The bytes of stack that this thread has left. 0 where that is unknown, as on a coroutine's own stack.
pub fn remaining_stack() -> usize {
    thread_local!(static STACK: Range<usize> = stack_bounds().unwrap_or_default());
    let marker = 0u8;
    let here = (&raw const marker).addr();
    STACK.with(|stack| if stack.contains(&here) { here - stack.start } else { 0 })
}

fn stack_bounds() -> Option<Range<usize>> {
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
