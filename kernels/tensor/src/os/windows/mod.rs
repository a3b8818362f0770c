//! Windows 10 and later.

mod files;
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
mod fma;
mod memory;
mod process;
mod shared_memory;
mod window;

use std::io;

pub use files::{try_claim, write_all_at};
pub use memory::{
    Pages, can_map, discard_pages, is_mapped, map_eagerly, map_lazily, page_size, prefer_huge_pages,
    usable_memory,
};
pub use process::{
    become_program, exit_now, is_elevated, machine_setting, monotonic_nanoseconds, stay_loaded,
    write_to_stderr,
};
pub(super) use process::{has_ended_threads, on_fork, stack_bounds};
pub use shared_memory::SharedMemory;
pub use window::Window;

/// The outcome of a call that returns 0 for a failure, and leaves the cause with the thread.
fn checked(outcome: i32) -> io::Result<()> {
    if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
