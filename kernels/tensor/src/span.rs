use std::cell::Cell;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicU8;

use bytemuck::Pod;

/// Bytes that stay mapped for `'a`, and that other threads and processes may read and write meanwhile.
///
/// No Rust reference covers them, so a race gives unspecified values, as on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    start: *mut u8,
    len: usize,
    lifetime: PhantomData<&'a ()>,
}

// SAFETY: a span is only an address range; every access through it is a raw copy of plain data.
unsafe impl Send for Span<'_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Span<'_> {}

impl<'a> Span<'a> {
    pub const EMPTY: Self =
        Self { start: NonNull::<u64>::dangling().as_ptr().cast(), len: 0, lifetime: PhantomData };

    /// # Safety
    ///
    /// `len` bytes from `start` must stay readable for `'a`, and writable if the span is written.
    pub const unsafe fn from_raw(start: *mut u8, len: usize) -> Self {
        Self { start, len, lifetime: PhantomData }
    }

    pub fn from_mut<T: Pod>(values: &'a mut [T]) -> Self {
        Self { start: values.as_mut_ptr().cast(), len: size_of_val(values), lifetime: PhantomData }
    }

    #[inline]
    pub fn from_cells(bytes: &'a [Cell<u8>]) -> Self {
        Self { start: bytes.as_ptr().cast_mut().cast(), len: bytes.len(), lifetime: PhantomData }
    }

    pub fn from_atomic(bytes: &'a [AtomicU8]) -> Self {
        Self { start: bytes.as_ptr().cast_mut().cast(), len: bytes.len(), lifetime: PhantomData }
    }

    #[inline]
    pub const fn as_ptr(self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub const fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.len == 0
    }

    /// `len` bytes from `offset`, if they all lie inside.
    #[inline]
    pub fn get(self, offset: usize, len: usize) -> Option<Self> {
        (offset.checked_add(len)? <= self.len).then(|| Self {
            start: self.start.wrapping_add(offset),
            len,
            ..self
        })
    }

    /// The part of `len` bytes from `offset` that lies inside.
    #[inline]
    pub fn clamped(self, offset: usize, len: usize) -> Self {
        let offset = offset.min(self.len);
        Self { start: self.start.wrapping_add(offset), len: len.min(self.len - offset), ..self }
    }

    pub fn overlaps(self, other: Span<'_>) -> bool {
        self.start.addr().max(other.start.addr())
            < (self.start.addr() + self.len).min(other.start.addr() + other.len)
    }

    #[inline]
    pub fn read<T: Pod>(self, offset: usize) -> Option<T> {
        // SAFETY: `get` checked the range, and every bit pattern is a valid `T`.
        self.get(offset, size_of::<T>()).map(|place| unsafe { place.start.cast::<T>().read_unaligned() })
    }

    /// Drops a write that does not fit.
    #[inline]
    pub fn write<T: Pod>(self, offset: usize, value: T) {
        if let Some(place) = self.get(offset, size_of::<T>()) {
            // SAFETY: `get` checked the range.
            unsafe { place.start.cast::<T>().write_unaligned(value) };
        }
    }

    /// Copies as many of `bytes` as fit to the start.
    #[inline]
    pub fn copy_from(self, bytes: &[u8]) {
        // SAFETY: the count fits both ranges, and `copy` allows overlap.
        unsafe { ptr::copy(bytes.as_ptr(), self.start, self.len.min(bytes.len())) };
    }

    /// Fills as much of `bytes` as the span covers.
    #[inline]
    pub fn copy_to(self, bytes: &mut [u8]) {
        // SAFETY: the count fits both ranges, and `copy` allows overlap.
        unsafe { ptr::copy(self.start, bytes.as_mut_ptr(), self.len.min(bytes.len())) };
    }

    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.copy_to(&mut bytes);
        bytes
    }
}
