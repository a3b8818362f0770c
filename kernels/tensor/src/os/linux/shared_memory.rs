//! Memory that processes share through file descriptors.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use memmap2::{MmapOptions, MmapRaw};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, fcntl_get_seals, fstat, memfd_create};

use super::dma_buf::{dma_buf_length, sync_dma_buf};
use super::memory::discard_pages;
use crate::Span;

/// The mapping of a file that cannot shrink, so no other process can take pages away.
pub struct SharedMemory {
    mapping: MmapRaw,
    file: OwnedFd,
    is_dma_buf: bool,
}

impl SharedMemory {
    /// Zeros, in a nameless file whose size nobody can change.
    pub fn create(size: usize) -> io::Result<Self> {
        let file = File::from(memfd_create("softtensor", MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        file.set_len(size as u64)?;
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW | SealFlags::SEAL)?;
        Ok(Self {
            mapping: MmapOptions::new().len(size).map_raw(&file)?,
            file: file.into(),
            is_dma_buf: false,
        })
    }

    /// Takes ownership of the descriptor, on success only.
    ///
    /// # Safety
    ///
    /// The caller owns the descriptor, whose [`sealed_length`] or [`dma_buf_length`] is at least `size`.
    pub unsafe fn import(fd: RawFd, size: usize) -> io::Result<Self> {
        let mapping = MmapOptions::new().len(size).map_raw(fd)?;
        // SAFETY: the caller hands it over.
        let file = unsafe { OwnedFd::from_raw_fd(fd) };
        Ok(Self { mapping, is_dma_buf: dma_buf_length(file.as_fd()).is_some(), file })
    }

    pub fn export(&self) -> io::Result<OwnedFd> {
        self.file.try_clone()
    }

    pub fn span(&self) -> Span<'_> {
        // SAFETY: the mapping is readable and writable, and lasts as long as `self`.
        unsafe { Span::from_raw(self.mapping.as_mut_ptr(), self.mapping.len()) }
    }

    /// The CPU takes the memory from another device, or gives it back.
    pub fn change_owner(&self, is_acquired: bool) -> io::Result<()> {
        if self.is_dma_buf { sync_dma_buf(self.file.as_fd(), is_acquired) } else { Ok(()) }
    }

    /// Hints that this process is done with the pages. Others keep their contents.
    pub fn release_pages(&self) {
        if !self.is_dma_buf {
            discard_pages(&self.mapping);
        }
    }
}

/// The length of a file, if it cannot shrink.
pub fn sealed_length(file: BorrowedFd) -> Option<u64> {
    let sealed = fcntl_get_seals(file).ok()?.contains(SealFlags::SHRINK);
    sealed.then_some(fstat(file).ok()?.st_size as u64)
}
