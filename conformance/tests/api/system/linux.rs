use softtensor_conformance::*;

use super::Usage;
use crate::common::DMA_BUF;

pub const OPAQUE_HANDLE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;

pub type RawHandle = i32;

pub fn export(gpu: &Gpu, memory: &Memory) -> RawHandle {
    let info = info!(MemoryGetFdInfoKHR { memory: memory.handle, handle_type: OPAQUE_HANDLE });
    unsafe { ash::khr::external_memory_fd::Device::new(&gpu.instance, gpu).get_memory_fd(&info) }.unwrap()
}

pub fn import_info(fd: RawHandle) -> vk::ImportMemoryFdInfoKHR<'static> {
    info!(ImportMemoryFdInfoKHR { handle_type: OPAQUE_HANDLE, fd })
}

/// The memory types that a descriptor can be imported as.
pub fn dma_buf_types(gpu: &Gpu, fd: i32) -> VkResult<u32> {
    let mut properties = vk::MemoryFdPropertiesKHR::default();
    let commands = ash::khr::external_memory_fd::Device::new(&gpu.instance, gpu);
    unsafe { commands.get_memory_fd_properties(DMA_BUF, fd, &mut properties) }?;
    Ok(properties.memory_type_bits)
}

/// Lets the programs that this process starts inherit the handle.
pub fn bequeath(fd: RawHandle) {
    assert_eq!(unsafe { libc::fcntl(fd, libc::F_SETFD, 0) }, 0);
}

pub fn usage() -> Usage {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let field = |name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    };
    Usage {
        threads: field("Threads:"),
        handles: std::fs::read_dir("/proc/self/fd").unwrap().count() as u64,
        resident_kib: field("VmRSS:"),
        peak_resident_kib: field("VmHWM:"),
        mapped_kib: field("VmSize:"),
    }
}
