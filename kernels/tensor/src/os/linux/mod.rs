//! Linux with glibc.

mod dma_buf;
mod files;
mod memory;
mod memory_limit;
mod process;
mod shared_memory;

pub use dma_buf::dma_buf_length;
pub use files::{try_claim, write_all_at};
pub use memory::{
    Pages, can_map, discard_pages, is_mapped, map_eagerly, map_lazily, page_size, prefer_huge_pages,
};
pub use memory_limit::usable_memory;
pub use process::{
    become_program, exit_now, is_elevated, machine_setting, monotonic_nanoseconds, stay_loaded,
    write_to_stderr,
};
pub(super) use process::{has_ended_threads, on_fork, stack_bounds};
pub use shared_memory::{SharedMemory, sealed_length};
