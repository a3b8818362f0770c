//! Pages, and how many the process may use.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use memmap2::MmapRaw;
use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, QueryInformationJobObject,
};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, MEM_RESET, MEMORY_BASIC_INFORMATION, PAGE_READWRITE, VirtualAlloc,
    VirtualFree, VirtualQuery,
};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

/// Windows has no other size on any processor that it runs on.
pub fn page_size() -> usize {
    4096
}

/// Whether the limits of the system and the process leave room for `size` more bytes.
pub fn can_map(size: usize) -> bool {
    // SAFETY: the pages are new, and nothing uses them before they are freed.
    unsafe {
        let start = VirtualAlloc(null(), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        !start.is_null() && VirtualFree(start, 0, MEM_RELEASE) != 0
    }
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
pub fn prefer_huge_pages(_: &MmapRaw, _offset: usize, _size: usize) {}

/// Windows has no such hint for pages that were never written.
pub fn populate_pages(_: &MmapRaw, _size: usize) {}

/// Gives the pages of a private mapping back. It stays mapped, and its contents are lost.
pub fn discard_pages(mapping: &MmapRaw) {
    // SAFETY: no Rust reference covers a raw mapping, so its bytes may change.
    unsafe { VirtualAlloc(mapping.as_ptr().cast(), mapping.len(), MEM_RESET, PAGE_READWRITE) };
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
