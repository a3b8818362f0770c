//! Pages.

use std::ffi::c_void;

use memmap2::{Advice, MmapRaw, UncheckedAdvice};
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

/// Hints that a range should get huge pages, which spare most page faults and TLB misses.
pub fn prefer_huge_pages(mapping: &MmapRaw, offset: usize, size: usize) {
    let _ = mapping.advise_range(Advice::HugePage, offset, size);
}

/// Hints that the first `size` bytes are about to be written.
pub fn populate_pages(mapping: &MmapRaw, size: usize) {
    let _ = mapping.advise_range(Advice::PopulateWrite, 0, size);
}

/// Gives the pages of a mapping back. It stays mapped, and if it is private its contents are lost.
pub fn discard_pages(mapping: &MmapRaw) {
    // SAFETY: no Rust reference covers a raw mapping, so its bytes may change.
    let _ = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
}
