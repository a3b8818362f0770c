//! Memory that processes share through the handles or names of file mappings.

use std::ffi::c_void;
use std::io::{self, ErrorKind};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
use windows_sys::Win32::System::Memory::{
    CreateFileMappingW, FILE_MAP_READ, FILE_MAP_WRITE, MEMORY_MAPPED_VIEW_ADDRESS, MapViewOfFile,
    OpenFileMappingW, PAGE_READWRITE, UnmapViewOfFile,
};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{checked, is_mapped};
use crate::Span;

const READ_AND_WRITE: u32 = FILE_MAP_READ | FILE_MAP_WRITE;

/// A view of a file mapping. Those cannot shrink, so no other process can take pages away.
pub struct SharedMemory {
    view: Span<'static>,
    mapping: OwnedHandle,
    exports_are_inherited: bool,
}

/// # Safety
///
/// `handle` is new, or is null after a call that failed.
unsafe fn owned(handle: RawHandle) -> io::Result<OwnedHandle> {
    checked((!handle.is_null()).into())?;
    // SAFETY: by the contract above.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn duplicate(handle: RawHandle, is_inherited: bool) -> io::Result<OwnedHandle> {
    let mut copy = null_mut();
    // SAFETY: the system checks the handle, and the copy is new.
    unsafe {
        let process = GetCurrentProcess();
        checked(DuplicateHandle(
            process,
            handle,
            process,
            &mut copy,
            0,
            is_inherited.into(),
            DUPLICATE_SAME_ACCESS,
        ))?;
        owned(copy)
    }
}

impl SharedMemory {
    /// Zeros, backed by the paging file. Fails with `AlreadyExists` if the name is taken.
    ///
    /// # Safety
    ///
    /// `attributes` is null or points to `SECURITY_ATTRIBUTES`, and `name` is null or a terminated UTF-16 string.
    pub unsafe fn create(size: usize, attributes: *const c_void, name: *const u16) -> io::Result<Self> {
        // SAFETY: by the contract above.
        let wanted =
            unsafe { attributes.cast::<SECURITY_ATTRIBUTES>().as_ref() }.copied().unwrap_or_default();
        // A child that inherited our own handle would keep the memory, with no way to close it.
        let own = SECURITY_ATTRIBUTES { nLength: size_of_val(&wanted) as u32, bInheritHandle: 0, ..wanted };
        // SAFETY: by the contract above, and the handle is new.
        let mapping = unsafe {
            owned(CreateFileMappingW(
                INVALID_HANDLE_VALUE,
                &own,
                PAGE_READWRITE,
                (size >> 32) as u32,
                size as u32,
                name,
            ))
        }?;
        // With a name that is taken, the call succeeds and opens another's memory.
        let remark = io::Error::last_os_error();
        if !name.is_null() && remark.kind() == ErrorKind::AlreadyExists {
            return Err(remark);
        }
        Self::map(mapping, size, wanted.bInheritHandle != 0)
    }

    /// The handle stays the caller's. Anything but a file mapping of at least `size` bytes is an error.
    pub fn import(handle: RawHandle, size: usize) -> io::Result<Self> {
        Self::map(duplicate(handle, false)?, size, false)
    }

    /// # Safety
    ///
    /// `name` is a terminated UTF-16 string.
    pub unsafe fn import_named(name: *const u16, size: usize) -> io::Result<Self> {
        // SAFETY: by the contract above, and the handle is new.
        Self::map(unsafe { owned(OpenFileMappingW(READ_AND_WRITE, 0, name)) }?, size, false)
    }

    fn map(mapping: OwnedHandle, size: usize, exports_are_inherited: bool) -> io::Result<Self> {
        // SAFETY: the system checks the handle's kind, its rights and the size.
        let start = unsafe { MapViewOfFile(mapping.as_raw_handle(), READ_AND_WRITE, 0, 0, size) }.Value;
        checked((!start.is_null()).into())?;
        // SAFETY: the view lasts until `self` is dropped, and is used only if it passes the check below.
        let view = unsafe { Span::from_raw(start.cast(), size) };
        let memory = Self { view, mapping, exports_are_inherited };
        if is_mapped(start, size) { Ok(memory) } else { Err(io::Error::other("its pages are only reserved")) }
    }

    pub fn export(&self) -> io::Result<OwnedHandle> {
        duplicate(self.mapping.as_raw_handle(), self.exports_are_inherited)
    }

    pub fn span(&self) -> Span<'_> {
        self.view
    }

    /// Only CPUs share a file mapping, so it is always coherent.
    pub fn change_owner(&self, _is_acquired: bool) -> io::Result<()> {
        Ok(())
    }

    /// Windows would discard the pages for every process, so they stay.
    pub fn release_pages(&self) {}
}

impl Drop for SharedMemory {
    fn drop(&mut self) {
        // SAFETY: the view is ours, and every span of it borrowed `self`.
        unsafe { UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS { Value: self.view.as_ptr().cast() }) };
    }
}
