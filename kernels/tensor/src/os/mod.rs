//! The operating system. No other module of the driver or the kernels makes a system call of its own.

mod dma_buf;
mod files;
mod fork;
mod memory;
mod memory_limit;
mod process;

pub use dma_buf::{dma_buf_length, sync_dma_buf};
pub use files::first_free;
pub use fork::{ForkSafeGuard, ForkSafeMutex, Process, without_fork};
pub use memory::{can_map, create_sealed_file, is_mapped, page_size, sealed_length};
pub use memory_limit::usable_memory;
pub use process::{exit_now, monotonic_nanoseconds, remaining_stack, write_to_stderr};
