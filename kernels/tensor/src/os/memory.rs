//! Pages, and the files through which processes share them.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;

use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, fstat, memfd_create};
use rustix::mm::{MapFlags, MsyncFlags, ProtFlags, mmap_anonymous, msync, munmap};

pub fn page_size() -> usize {
    rustix::param::page_size()
}

/// Whether the process's limits leave room for `size` more bytes.
pub fn can_map(size: usize) -> bool {
    let access = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the mapping is new, and nothing uses it before it is removed.
    unsafe {
        mmap_anonymous(std::ptr::null_mut(), size, access, MapFlags::PRIVATE | MapFlags::NORESERVE)
            .and_then(|start| munmap(start, size))
            .is_ok()
    }
}

/// Whether all of `size` bytes from `start` are mapped in this process.
pub fn is_mapped(start: *const c_void, size: usize) -> bool {
    let offset = start.addr() % page_size();
    let page = start.wrapping_byte_sub(offset).cast_mut();
    // SAFETY: an asynchronous msync changes nothing; it only fails if part of the range is not mapped.
    !start.is_null() && unsafe { msync(page, size + offset, MsyncFlags::ASYNC) }.is_ok()
}

/// A nameless file of zeros whose size nobody can change, so that a mapping of it never faults.
pub fn create_sealed_file(size: u64) -> io::Result<File> {
    let file = File::from(memfd_create("softtensor", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
    file.set_len(size)?;
    fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
    Ok(file)
}

/// The length of a file, if it cannot shrink.
pub fn sealed_length(file: BorrowedFd) -> Option<u64> {
    let sealed = fcntl_get_seals(file).ok()?.contains(SealFlags::SHRINK);
    sealed.then_some(fstat(file).ok()?.st_size as u64)
}
