//! The pages behind device memory.

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::ops::RangeInclusive;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::Arc;

use memmap2::{Advice, MmapOptions, MmapRaw, UncheckedAdvice};
use softtensor_tensor::{Span, os};
use vk::ExternalMemoryHandleTypeFlags as HandleType;

use super::mapping_cache::{CachedMapping, MappingCache};
use crate::core::error::Message;
use crate::objects::prelude::*;

pub const HOST_POINTER_ALIGNMENT: u64 = 4096;

const HUGE_PAGE: usize = 2 << 20;
/// Resources of these sizes are mostly used whole. Larger ones are often sparse, and must stay lazy page by page.
const DENSE_SIZES: RangeInclusive<usize> = HUGE_PAGE..=128 << 20;

/// Zeroed pages that the kernel commits on first touch, or another's.
pub enum Backing {
    Private(CachedMapping),
    /// A memfd that is sealed against shrinking, so no other process can take pages away.
    Shared(MmapRaw, File),
    DmaBuf(MmapRaw, File),
    Host(Span<'static>),
}

fn out_of_memory(size: usize, cause: io::Error) -> Error {
    let text = format!("cannot map {size} bytes: {cause}");
    Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, Message::new("out-of-memory", &[], text))
}

fn bad_handle(text: String) -> Error {
    Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, Message::new("external-handle", &[], text))
}

/// The length of a file that is a `DMA_BUF` or an `OPAQUE_FD`, as its type says. Neither can shrink.
pub fn importable_length(handle_type: HandleType, fd: RawFd) -> Result<u64> {
    // SAFETY: the application lends the descriptor for this call; if it is closed, the system calls fail.
    let file = (fd >= 0).then(|| unsafe { BorrowedFd::borrow_raw(fd) });
    let (length, otherwise) = match handle_type {
        HandleType::DMA_BUF_EXT => (file.and_then(os::dma_buf_length), "is not a dma-buf"),
        _ => (file.and_then(os::sealed_length), "does not come from vkGetMemoryFdKHR of this driver"),
    };
    length.ok_or_else(|| bad_handle(format!("file descriptor {fd} {otherwise}")))
}

impl Backing {
    pub fn private(size: usize, mapping_cache: &Arc<MappingCache>) -> Result<Self> {
        // The kernel aligns a mapping for huge pages if its length is a multiple of theirs.
        let length = size.next_multiple_of(if size >= HUGE_PAGE { HUGE_PAGE } else { os::page_size() });
        let map = || MmapOptions::new().len(length).no_reserve_swap().map_anon().map(MmapRaw::from);
        mapping_cache.take(length, map).map(Self::Private).map_err(|cause| out_of_memory(size, cause))
    }

    pub fn exportable(size: usize) -> Result<Self> {
        let create = || {
            let file = os::create_sealed_file(size as u64)?;
            Ok(Self::Shared(MmapOptions::new().len(size).map_raw(&file)?, file))
        };
        create().map_err(|cause| out_of_memory(size, cause))
    }

    /// Takes ownership of the descriptor on success only, as Vulkan specifies.
    pub fn import_fd(handle_type: HandleType, fd: RawFd, size: usize) -> Result<Self> {
        let length = importable_length(handle_type, fd)? as usize;
        if length < size {
            return Err(bad_handle(format!(
                "file descriptor {fd} holds {length} bytes, but {size} are imported"
            )));
        }
        let mapping = MmapOptions::new().len(size).map_raw(fd).map_err(|cause| match cause.kind() {
            io::ErrorKind::OutOfMemory => out_of_memory(size, cause),
            _ => bad_handle(format!("cannot map file descriptor {fd}: {cause}")),
        })?;
        // SAFETY: a successful import hands the descriptor over.
        let file = unsafe { OwnedFd::from_raw_fd(fd) }.into();
        Ok(if handle_type == HandleType::DMA_BUF_EXT {
            Self::DmaBuf(mapping, file)
        } else {
            Self::Shared(mapping, file)
        })
    }

    pub fn import_host(pointer: *mut c_void, size: usize) -> Result<Self> {
        if !os::is_mapped(pointer, size) {
            return Err(bad_handle(format!(
                "{size} bytes at {pointer:p} are not all mapped in this process"
            )));
        }
        // SAFETY: the application keeps the pages until it frees the memory, after which nothing uses the span.
        Ok(Self::Host(unsafe { Span::from_raw(pointer.cast(), size) }))
    }

    pub fn span(&self) -> Span<'_> {
        let mapping: &MmapRaw = match self {
            Self::Private(mapping) => mapping,
            Self::Shared(mapping, _) | Self::DmaBuf(mapping, _) => mapping,
            Self::Host(span) => return *span,
        };
        // SAFETY: the mapping is readable and writable, and lasts as long as `self`.
        unsafe { Span::from_raw(mapping.as_mut_ptr(), mapping.len()) }
    }

    /// Asks for huge pages under a resource. They spare most page faults and TLB misses, and are only a hint.
    pub fn prepare_for_resource(&self, offset: usize, size: usize) {
        if let Self::Private(mapping) = self
            && DENSE_SIZES.contains(&size)
        {
            let _ = mapping.advise_range(Advice::HugePage, offset, size);
        }
    }

    /// The queue takes the memory from another device, or gives it back.
    pub fn change_owner(&self, is_acquired: bool) -> io::Result<()> {
        let Self::DmaBuf(_, file) = self else { return Ok(()) };
        os::sync_dma_buf(file.as_fd(), is_acquired)
    }

    pub fn export(&self) -> Option<Result<RawFd>> {
        let Self::Shared(_, file) = self else { return None };
        Some(file.try_clone().map(File::into_raw_fd).map_err(|_| vk::Result::ERROR_TOO_MANY_OBJECTS.into()))
    }

    /// Gives the pages back while stale references still hold the mapping.
    pub fn release_pages(&self) {
        let mapping: &MmapRaw = match self {
            Self::Private(mapping) => mapping,
            Self::Shared(mapping, _) => mapping,
            Self::DmaBuf(..) | Self::Host(_) => return,
        };
        // SAFETY: no Rust reference covers these bytes, so it is sound for them to read as zero from now on.
        let _ = unsafe { mapping.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}
