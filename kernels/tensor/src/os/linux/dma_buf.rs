//! Linux's buffers for sharing between devices.

use std::io;
use std::os::fd::BorrowedFd;

use rustix::fs::{fstat, fstatfs};
use rustix::io::retry_on_intr;
use rustix::ioctl::{Opcode, Setter, ioctl, opcode};

/// From `linux/magic.h` and `linux/dma-buf.h`.
const MAGIC: u32 = 0x444d_4142;
const SYNC: Opcode = opcode::write::<u64>(b'b', 0);
const SYNC_READ_WRITE: u64 = 3;
const SYNC_END: u64 = 4;

/// The length of a file, if it is a dma-buf. That never changes.
pub fn dma_buf_length(file: BorrowedFd) -> Option<u64> {
    let is_dma_buf = fstatfs(file).ok()?.f_type as u32 == MAGIC;
    is_dma_buf.then_some(fstat(file).ok()?.st_size as u64)
}

/// Tells the exporter that the CPU begins or ends its use of a dma-buf, so that it can maintain the caches.
pub fn sync_dma_buf(file: BorrowedFd, begins: bool) -> io::Result<()> {
    let flags = if begins { SYNC_READ_WRITE } else { SYNC_READ_WRITE | SYNC_END };
    // SAFETY: this request reads one 64-bit word of flags, and changes no memory of the process.
    Ok(retry_on_intr(|| unsafe { ioctl(file, Setter::<SYNC, u64>::new(flags)) })?)
}
