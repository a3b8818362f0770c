use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU8;

use bytemuck::Pod;

use crate::atomic_bytes;

/// Bytes that stay mapped for `'a`, and that other threads and processes may read and write meanwhile.
///
/// Each method accesses them as relaxed atomic bytes, so a race gives some mixture of the values, as on a GPU.
/// Code that goes through [`as_ptr`](Span::as_ptr) instead must itself rule out races.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a, A = Writable> {
    start: *mut u8,
    len: usize,
    marker: PhantomData<(&'a (), A)>,
}

/// A span that cannot be written through.
pub type ReadSpan<'a> = Span<'a, ReadOnly>;

/// Marks a [`Span`] or a [`TensorRef`](crate::TensorRef) that may be written.
#[derive(Clone, Copy, Debug)]
pub enum Writable {}

/// Marks a [`Span`] or a [`TensorRef`](crate::TensorRef) that may only be read.
#[derive(Clone, Copy, Debug)]
pub enum ReadOnly {}

// SAFETY: every safe access is atomic, like those to a `&[AtomicU8]`.
unsafe impl<A> Send for Span<'_, A> {}
// SAFETY: as for `Send`.
unsafe impl<A> Sync for Span<'_, A> {}

impl<'a> ReadSpan<'a> {
    /// # Safety
    ///
    /// `len` bytes from `start` must stay readable for `'a`.
    pub const unsafe fn from_const(start: *const u8, len: usize) -> Self {
        Self { start: start.cast_mut(), len, marker: PhantomData }
    }

    pub fn from_slice<T: Pod>(values: &'a [T]) -> Self {
        // SAFETY: the borrow lasts for `'a`.
        unsafe { Self::from_const(values.as_ptr().cast(), size_of_val(values)) }
    }

    #[inline]
    pub const fn as_ptr(self) -> *const u8 {
        self.start
    }
}

impl<'a> Span<'a> {
    pub const EMPTY: Self =
        Self { start: NonNull::<u64>::dangling().as_ptr().cast(), len: 0, marker: PhantomData };

    /// # Safety
    ///
    /// `len` bytes from `start` must stay readable and writable for `'a`, and no reference to plain data may
    /// cover them meanwhile.
    pub const unsafe fn from_raw(start: *mut u8, len: usize) -> Self {
        Self { start, len, marker: PhantomData }
    }

    pub fn from_mut<T: Pod>(values: &'a mut [T]) -> Self {
        // SAFETY: the exclusive borrow lasts for `'a`.
        unsafe { Self::from_raw(values.as_mut_ptr().cast(), size_of_val(values)) }
    }

    pub fn from_atomic(bytes: &'a [AtomicU8]) -> Self {
        // SAFETY: the borrow lasts for `'a`, and allows atomic stores.
        unsafe { Self::from_raw(bytes.as_ptr().cast_mut().cast(), bytes.len()) }
    }

    #[inline]
    pub const fn as_ptr(self) -> *mut u8 {
        self.start
    }

    /// Drops a write that does not fit.
    #[inline]
    pub fn write<T: Pod>(self, offset: usize, value: T) {
        if let Some(place) = self.get(offset, size_of::<T>()) {
            // SAFETY: `get` checked the range.
            unsafe { atomic_bytes::store(place.start, value) };
        }
    }

    /// Copies as many of `bytes` as fit to the start.
    #[inline]
    pub fn copy_from(self, bytes: &[u8]) {
        self.copy_from_span(ReadSpan::from_slice(bytes));
    }

    /// Copies as many bytes as both spans hold. They may overlap.
    #[inline]
    pub fn copy_from_span<A>(self, source: Span<'_, A>) {
        // SAFETY: the count fits both ranges.
        unsafe { atomic_bytes::copy(source.start, self.start, self.len.min(source.len)) };
    }
}

impl<'a, A: Copy> Span<'a, A> {
    #[inline]
    pub const fn read_only(self) -> ReadSpan<'a> {
        Span { start: self.start, len: self.len, marker: PhantomData }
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

    pub fn overlaps<B>(self, other: Span<'_, B>) -> bool {
        self.start.addr().max(other.start.addr())
            < (self.start.addr() + self.len).min(other.start.addr() + other.len)
    }

    #[inline]
    pub fn read<T: Pod>(self, offset: usize) -> Option<T> {
        // SAFETY: `get` checked the range.
        self.get(offset, size_of::<T>()).map(|place| unsafe { atomic_bytes::load(place.start) })
    }

    /// Fills as much of `bytes` as the span covers.
    #[inline]
    pub fn copy_to(self, bytes: &mut [u8]) {
        Span::from_mut(bytes).copy_from_span(self);
    }

    pub fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.copy_to(&mut bytes);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_word_size_are_moved_whole_and_alone() {
        let mut memory = [0u8; 40];
        let value: [u8; 31] = std::array::from_fn(|index| index as u8 + 1);
        let span = Span::from_mut(&mut memory);
        span.write(3, value);
        span.write(10, value);
        assert_eq!(span.read_only().read(3), Some(value));
        assert_eq!(span.read::<[u8; 31]>(10), None);
        assert_eq!(memory[..], [&[0; 3], &value[..], &[0; 6]].concat());
    }

    /// A plain load would be hoisted out of the loop, which would then never end.
    #[test]
    fn a_read_sees_what_another_thread_writes() {
        let mut memory = [0u32];
        let span = Span::from_mut(&mut memory);
        std::thread::scope(|scope| {
            scope.spawn(|| span.write(0, 7u32));
            while span.read(0) == Some(0u32) {}
        });
        assert_eq!(memory, [7]);
    }
}
