//! The operating system. No other module of the driver or the kernels makes a system call of its own.
//!
//! `linux` and `windows` have the same items, except for how memory is shared and what only one system has.

mod files;
mod fork;
#[cfg(unix)]
mod linux;
mod stack;
#[cfg(windows)]
mod windows;

pub use files::first_free;
pub use fork::{ForkSafeGuard, ForkSafeMutex, Process, without_fork};
#[cfg(unix)]
pub use linux::*;
pub use stack::remaining_stack;
#[cfg(windows)]
pub use windows::*;

/// The size of a huge page, where the system has them.
pub const HUGE_PAGE: usize = 2 << 20;
