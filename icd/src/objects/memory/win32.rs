//! Memory that is shared through Win32 handles and names.

use std::io::{self, ErrorKind};
use std::os::windows::io::{IntoRawHandle, RawHandle};
use std::ptr::null;

use softtensor_tensor::os::{self, SharedMemory};
use vk::ExternalMemoryHandleTypeFlags as HandleType;

use super::backing::{bad_handle, out_of_memory};
use super::{expect_handle_type, exportable};
use crate::objects::prelude::*;

/// `dwAccess` is not read: applications give DXGI's rights there, and a handle must allow reading and writing anyway.
pub(super) fn create(info: &Input<vk::MemoryAllocateInfo>) -> Result<SharedMemory> {
    let size = info.allocation_size as usize;
    let (attributes, name) = info
        .chained::<vk::ExportMemoryWin32HandleInfoKHR>()
        .map_or((null(), null()), |export| (export.p_attributes, export.name));
    // SAFETY: the application vouches for both pointers.
    unsafe { SharedMemory::create(size, attributes, name) }.map_err(|cause| {
        if name.is_null() || is_shortage(size, &cause) {
            out_of_memory(size, cause)
        } else {
            bad_handle(format!("cannot give the memory its name: {cause}"))
        }
    })
}

/// Windows has several codes for that, of which Rust knows only some.
fn is_shortage(size: usize, cause: &io::Error) -> bool {
    cause.kind() == ErrorKind::OutOfMemory || !os::can_map(size)
}

/// `None` if the allocation imports no handle and no name.
pub(super) fn import(info: &Input<vk::MemoryAllocateInfo>) -> Result<Option<(SharedMemory, HandleType)>> {
    let Some(import) =
        info.chained::<vk::ImportMemoryWin32HandleInfoKHR>().filter(|import| !import.handle_type.is_empty())
    else {
        return Ok(None);
    };
    expect_handle_type(import.handle_type, HandleType::OPAQUE_WIN32)?;
    require!(
        import.handle == 0 || import.name.is_null(),
        "VUID-VkImportMemoryWin32HandleInfoKHR-handle-01441",
        [],
        "memory is imported by a handle or by a name, not by both"
    );
    let size = info.allocation_size as usize;
    let (imported, source) = if import.name.is_null() {
        (SharedMemory::import(import.handle as RawHandle, size), format!("handle {:#x}", import.handle))
    } else {
        // SAFETY: the application vouches for the string.
        (unsafe { SharedMemory::import_named(import.name, size) }, "the name".into())
    };
    let memory = imported.map_err(|cause| match cause.kind() {
        ErrorKind::OutOfMemory => out_of_memory(size, cause),
        _ => bad_handle(format!(
            "{source} is not that of {size} or more bytes that this driver exported: {cause}"
        )),
    })?;
    Ok(Some((memory, import.handle_type)))
}

pub fn export(
    device: &Device,
    info: &Input<vk::MemoryGetWin32HandleInfoKHR>,
    handle: &mut vk::HANDLE,
) -> Result {
    let memory = device.get(info.memory, "VUID-VkMemoryGetWin32HandleInfoKHR-memory-parameter")?;
    let shared =
        exportable(&memory, info.handle_type, "VUID-VkMemoryGetWin32HandleInfoKHR-handleType-00662")?;
    *handle =
        shared.export().map_err(|_| vk::Result::ERROR_TOO_MANY_OBJECTS)?.into_raw_handle() as vk::HANDLE;
    Ok(())
}

/// The query is for handles from outside Vulkan, which are Direct3D's.
pub fn properties(
    _: &Device,
    handle_type: HandleType,
    _: vk::HANDLE,
    _: &mut Output<vk::MemoryWin32HandlePropertiesKHR>,
) -> Result {
    require!(
        !handle_type.intersects(HandleType::OPAQUE_WIN32 | HandleType::OPAQUE_WIN32_KMT),
        "VUID-vkGetMemoryWin32HandlePropertiesKHR-handleType-00666",
        [],
        "a handle of type {handle_type:?} has the memory type that it was exported with, and cannot be queried"
    );
    expect_handle_type(handle_type, HandleType::OPAQUE_WIN32)
}
