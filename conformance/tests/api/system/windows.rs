use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};

use softtensor_conformance::*;
use windows_sys::Win32::Foundation::{GetHandleInformation, HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;
use windows_sys::Win32::System::Memory::{MEM_COMMIT, MEMORY_BASIC_INFORMATION, VirtualQuery};
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::Usage;

pub const OPAQUE_HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32;

pub type RawHandle = vk::HANDLE;

pub fn export(gpu: &Gpu, memory: &Memory) -> RawHandle {
    let info = info!(MemoryGetWin32HandleInfoKHR { memory: memory.handle, handle_type: OPAQUE_HANDLE });
    let commands = ash::khr::external_memory_win32::Device::new(&gpu.instance, gpu);
    unsafe { commands.get_memory_win32_handle(&info) }.unwrap()
}

pub fn import_info(handle: RawHandle) -> vk::ImportMemoryWin32HandleInfoKHR<'static> {
    info!(ImportMemoryWin32HandleInfoKHR { handle_type: OPAQUE_HANDLE, handle })
}

/// Lets the programs that this process starts inherit the handle.
pub fn bequeath(handle: RawHandle) {
    assert_ne!(unsafe { SetHandleInformation(handle as _, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) }, 0);
}

/// `None` unless the handle is open.
pub fn handle_flags(handle: RawHandle) -> Option<u32> {
    let mut flags = 0;
    (unsafe { GetHandleInformation(handle as _, &mut flags) } != 0).then_some(flags)
}

fn threads() -> u64 {
    let snapshot = unsafe { OwnedHandle::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0)) };
    let mut thread = THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut count = 0;
    let mut is_valid = unsafe { Thread32First(snapshot.as_raw_handle(), &mut thread) };
    while is_valid != 0 {
        count += u64::from(thread.th32OwnerProcessID == std::process::id());
        is_valid = unsafe { Thread32Next(snapshot.as_raw_handle(), &mut thread) };
    }
    count
}

fn committed_bytes() -> usize {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    let mut bytes = 0;
    while unsafe {
        VirtualQuery(
            region.BaseAddress.wrapping_byte_add(region.RegionSize),
            &mut region,
            size_of_val(&region),
        )
    } != 0
    {
        bytes += if region.State == MEM_COMMIT { region.RegionSize } else { 0 };
    }
    bytes
}

pub fn usage() -> Usage {
    let mut memory = PROCESS_MEMORY_COUNTERS::default();
    assert_ne!(
        unsafe { GetProcessMemoryInfo(GetCurrentProcess(), &mut memory, size_of_val(&memory) as u32) },
        0
    );
    Usage {
        threads: threads(),
        // Wine does not count handles. They are small multiples of 4.
        handles: (1..4096).filter_map(|index| handle_flags(4 * index)).count() as u64,
        resident_kib: memory.WorkingSetSize as u64 >> 10,
        peak_resident_kib: memory.PeakWorkingSetSize as u64 >> 10,
        mapped_kib: committed_bytes() as u64 >> 10,
    }
}
