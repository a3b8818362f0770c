//! Pages.

use std::ffi::c_void;
use std::io;

use memmap2::{Advice, MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::mm::{MapFlags, MsyncFlags, ProtFlags, mmap_anonymous, msync, munmap};

use crate::os::HUGE_PAGE;

/// A mapping that is readable and writable.
pub type Pages = MmapRaw;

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

/// Zeros that take memory only once they are touched.
pub fn map_lazily(size: usize) -> io::Result<Pages> {
    MmapOptions::new().len(size).no_reserve_swap().map_anon().map(Pages::from)
}

/// At least `size` zeros that are all about to be written, so their pages are asked for in one go.
pub fn map_eagerly(size: usize) -> io::Result<Pages> {
    if size < HUGE_PAGE {
        return MmapOptions::new().len(size).populate().map_anon().map(Pages::from);
    }
    // Linux aligns a mapping of whole huge pages.
    let pages = Pages::from(MmapOptions::new().len(size.next_multiple_of(HUGE_PAGE)).map_anon()?);
    // Both are only hints.
    prefer_huge_pages(&pages, 0, size / HUGE_PAGE * HUGE_PAGE);
    let _ = pages.advise_range(Advice::PopulateWrite, 0, size);
    Ok(pages)
}

/// Hints that a range should get huge pages, which spare most page faults and TLB misses.
pub fn prefer_huge_pages(pages: &Pages, offset: usize, size: usize) {
    let _ = pages.advise_range(Advice::HugePage, offset, size);
}

/// Gives the pages of a mapping back. It stays mapped, and if it is private its contents are lost.
pub fn discard_pages(pages: &Pages) {
    // SAFETY: no Rust reference covers a raw mapping, so its bytes may change.
    let _ = unsafe { pages.unchecked_advise(UncheckedAdvice::DontNeed) };
}
