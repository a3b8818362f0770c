//! The pages behind device memory.

use std::ffi::c_void;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use softtensor_tensor::os::HUGE_PAGE;
use softtensor_tensor::{Span, os};

use super::mapping_cache::{CachedMapping, MappingCache};
use crate::core::error::Message;
use crate::objects::prelude::*;

pub const HOST_POINTER_ALIGNMENT: u64 = 4096;

/// Resources of these sizes are mostly used whole. Larger ones are often sparse, and must stay lazy page by page.
const DENSE_SIZES: RangeInclusive<usize> = HUGE_PAGE..=128 << 20;

/// Zeroed pages that the kernel commits on first touch, or another's.
pub enum Backing {
    Private(CachedMapping),
    Shared(os::SharedMemory),
    Host(Span<'static>),
}

pub fn out_of_memory(size: usize, cause: io::Error) -> Error {
    let text = format!("cannot map {size} bytes: {cause}");
    Error::new(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, Message::new("out-of-memory", &[], text))
}

pub fn bad_handle(text: String) -> Error {
    Error::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, Message::new("external-handle", &[], text))
}

impl Backing {
    pub fn private(size: usize, mapping_cache: &Arc<MappingCache>) -> Result<Self> {
        // The kernel aligns a mapping for huge pages if its length is a multiple of theirs.
        let length = size.next_multiple_of(if size >= HUGE_PAGE { HUGE_PAGE } else { os::page_size() });
        let map = || os::map_lazily(length);
        mapping_cache.take(length, map).map(Self::Private).map_err(|cause| out_of_memory(size, cause))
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
        match self {
            // SAFETY: the mapping is readable and writable, and lasts as long as `self`.
            Self::Private(mapping) => unsafe { Span::from_raw(mapping.as_mut_ptr(), mapping.len()) },
            Self::Shared(shared) => shared.span(),
            Self::Host(span) => *span,
        }
    }

    /// Asks for huge pages under a resource.
    pub fn prepare_for_resource(&self, offset: usize, size: usize) {
        if let Self::Private(mapping) = self
            && DENSE_SIZES.contains(&size)
        {
            os::prefer_huge_pages(mapping, offset, size);
        }
    }

    /// Gives the pages back while stale references still hold the mapping.
    pub fn release_pages(&self) {
        match self {
            Self::Private(mapping) => os::discard_pages(mapping),
            Self::Shared(shared) => shared.release_pages(),
            Self::Host(_) => {}
        }
    }
}
