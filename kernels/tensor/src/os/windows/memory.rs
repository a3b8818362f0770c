//! Pages, and how many the process may use.

use std::ffi::c_void;
use std::io;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, QueryInformationJobObject,
};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, MEM_RESET, MEMORY_BASIC_INFORMATION, PAGE_READWRITE, VirtualAlloc,
    VirtualFree, VirtualQuery,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

use super::checked;
use crate::Span;

/// Windows has no other size on any processor that it runs on.
pub fn page_size() -> usize {
    4096
}

/// Private memory that is readable and writable. memmap2 would make a file mapping, which is a kernel object of its
/// own, and which a job's limits do not count.
pub struct Pages(Span<'static>);

impl Pages {
    pub fn as_mut_ptr(&self) -> *mut u8 {
        self.0.as_ptr()
    }

    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are ours.
        unsafe { VirtualFree(self.as_mut_ptr().cast(), 0, MEM_RELEASE) };
    }
}

/// Zeros that take memory only once they are touched, though they count against the commit limit at once.
pub fn map_lazily(size: usize) -> io::Result<Pages> {
    // SAFETY: the pages are new, and last until `Pages` frees them.
    unsafe {
        let start = VirtualAlloc(null(), size.max(1), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        checked((!start.is_null()).into())?;
        Ok(Pages(Span::from_raw(start.cast(), size)))
    }
}

/// Windows cannot be asked for many new pages in one go.
pub fn map_eagerly(size: usize) -> io::Result<Pages> {
    map_lazily(size)
}

/// Whether the limits of the system and the process leave room for `size` more bytes.
pub fn can_map(size: usize) -> bool {
    map_lazily(size).is_ok()
}

/// Whether all of `size` bytes from `start` are committed in this process.
pub fn is_mapped(start: *const c_void, size: usize) -> bool {
    let Some(end) = start.addr().checked_add(size) else { return false };
    let mut next = start;
    while next.addr() < end {
        let mut region = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: any address may be asked about, and the answer has the room that is stated.
        if unsafe { VirtualQuery(next, &mut region, size_of_val(&region)) } == 0 || region.State != MEM_COMMIT
        {
            return false;
        }
        next = region.BaseAddress.wrapping_byte_add(region.RegionSize);
    }
    true
}

/// Windows gives large pages only to privileged users, and never on a hint.
pub fn prefer_huge_pages(_: &Pages, _offset: usize, _size: usize) {}

/// Gives the pages of a private mapping back. It stays mapped, and its contents are lost.
pub fn discard_pages(pages: &Pages) {
    // SAFETY: no Rust reference covers a raw mapping, so its bytes may change.
    unsafe { VirtualAlloc(pages.as_mut_ptr().cast(), pages.len(), MEM_RESET, PAGE_READWRITE) };
}

/// Asked for once, since Wine answers 0 to a thread that asks while another does.
static INSTALLED_MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let mut system = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the answer has the room that it states.
    unsafe { GlobalMemoryStatusEx(&mut system) };
    system.ullTotalPhys
});

/// The machine's memory, or the tightest limit of the process's job.
pub fn usable_memory() -> u64 {
    let mut job = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let size = size_of_val(&job) as u32;
    // SAFETY: the answer has the room that is stated. Outside any job, the call fails and sets no limit.
    unsafe {
        QueryInformationJobObject(
            null_mut(),
            JobObjectExtendedLimitInformation,
            (&raw mut job).cast(),
            size,
            null_mut(),
        )
    };
    let limits = [
        (JOB_OBJECT_LIMIT_PROCESS_MEMORY, job.ProcessMemoryLimit),
        (JOB_OBJECT_LIMIT_JOB_MEMORY, job.JobMemoryLimit),
    ];
    let in_force = limits.into_iter().filter(|(flag, _)| job.BasicLimitInformation.LimitFlags & flag != 0);
    in_force.map(|(_, bytes)| bytes as u64).fold(*INSTALLED_MEMORY, u64::min)
}
