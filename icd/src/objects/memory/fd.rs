//! Memory that is shared through file descriptors.

use std::io::ErrorKind;
use std::os::fd::{BorrowedFd, IntoRawFd, RawFd};

use softtensor_tensor::os::{self, SharedMemory};
use vk::ExternalMemoryHandleTypeFlags as HandleType;

use super::backing::{bad_handle, out_of_memory};
use super::{expect_handle_type, exportable};
use crate::objects::prelude::*;

pub(super) fn create(info: &Input<vk::MemoryAllocateInfo>) -> Result<SharedMemory> {
    let size = info.allocation_size as usize;
    SharedMemory::create(size).map_err(|cause| out_of_memory(size, cause))
}

/// The length of a file that is a `DMA_BUF` or an `OPAQUE_FD`, as its type says. Neither can shrink.
fn importable_length(handle_type: HandleType, fd: RawFd) -> Result<u64> {
    // SAFETY: the application lends the descriptor for this call; if it is closed, the system calls fail.
    let file = (fd >= 0).then(|| unsafe { BorrowedFd::borrow_raw(fd) });
    let (length, otherwise) = match handle_type {
        HandleType::DMA_BUF_EXT => (file.and_then(os::dma_buf_length), "is not a dma-buf"),
        _ => (file.and_then(os::sealed_length), "does not come from vkGetMemoryFdKHR of this driver"),
    };
    length.ok_or_else(|| bad_handle(format!("file descriptor {fd} {otherwise}")))
}

/// `None` if the allocation imports no descriptor.
pub(super) fn import(info: &Input<vk::MemoryAllocateInfo>) -> Result<Option<(SharedMemory, HandleType)>> {
    let Some(import) =
        info.chained::<vk::ImportMemoryFdInfoKHR>().filter(|import| !import.handle_type.is_empty())
    else {
        return Ok(None);
    };
    expect_handle_type(import.handle_type, HandleType::OPAQUE_FD | HandleType::DMA_BUF_EXT)?;
    let fd = import.fd;
    let size = info.allocation_size as usize;
    let length = importable_length(import.handle_type, fd)? as usize;
    if length < size {
        return Err(bad_handle(format!(
            "file descriptor {fd} holds {length} bytes, but {size} are imported"
        )));
    }
    // SAFETY: the file is long enough, and Vulkan has a successful import take the descriptor over.
    let memory = unsafe { SharedMemory::import(fd, size) }.map_err(|cause| match cause.kind() {
        ErrorKind::OutOfMemory => out_of_memory(size, cause),
        _ => bad_handle(format!("cannot map file descriptor {fd}: {cause}")),
    })?;
    Ok(Some((memory, import.handle_type)))
}

pub fn export(device: &Device, info: &Input<vk::MemoryGetFdInfoKHR>, fd: &mut i32) -> Result {
    let memory = device.get(info.memory, "VUID-VkMemoryGetFdInfoKHR-memory-parameter")?;
    let shared = exportable(&memory, info.handle_type, "VUID-VkMemoryGetFdInfoKHR-handleType-00671")?;
    *fd = shared.export().map_err(|_| vk::Result::ERROR_TOO_MANY_OBJECTS)?.into_raw_fd();
    Ok(())
}

/// The query is for descriptors from outside Vulkan.
pub fn properties(
    device: &Device,
    handle_type: HandleType,
    fd: i32,
    properties: &mut Output<vk::MemoryFdPropertiesKHR>,
) -> Result {
    expect_handle_type(handle_type, HandleType::DMA_BUF_EXT)?;
    importable_length(handle_type, fd)?;
    properties.memory_type_bits = device.profile.type_bits(vk::MemoryPropertyFlags::HOST_VISIBLE, false);
    Ok(())
}
