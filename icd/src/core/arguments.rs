//! C pointers as references and slices. Each function needs its pointer to be null or valid for `'a`, and `T`
//! to have the layout of `C`.

use std::ffi::{CStr, c_char};

use super::prelude::*;
use super::reporter::Reporter;

pub unsafe fn optional<'a, C, T>(pointer: *const C) -> Option<&'a T> {
    // SAFETY: the module's contract.
    unsafe { pointer.cast::<T>().as_ref() }
}

pub unsafe fn required<'a, C, T>(pointer: *const C, vuid: &'static str) -> Result<&'a T> {
    // SAFETY: the module's contract.
    present(unsafe { optional(pointer) }, vuid)
}

pub unsafe fn required_mut<'a, C, T>(pointer: *mut C, vuid: &'static str) -> Result<&'a mut T> {
    // SAFETY: the module's contract.
    present(unsafe { pointer.cast::<T>().as_mut() }, vuid)
}

/// Null gives an empty slice.
pub unsafe fn slice<'a, C, T>(pointer: *const C, count: usize) -> &'a [T] {
    // With a count of zero the pointer may be garbage.
    if pointer.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: the module's contract.
    unsafe { std::slice::from_raw_parts(pointer.cast(), count) }
}

pub unsafe fn required_slice<'a, C, T>(
    pointer: *const C,
    count: usize,
    vuid: &'static str,
) -> Result<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => present(None, vuid),
        // SAFETY: the module's contract.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer.cast(), count) }),
    }
}

pub unsafe fn slice_mut<'a, C, T>(pointer: *mut C, count: usize, vuid: &'static str) -> Result<&'a mut [T]> {
    match count {
        0 => Ok(&mut []),
        _ if pointer.is_null() => present(None, vuid),
        // SAFETY: the module's contract.
        _ => Ok(unsafe { std::slice::from_raw_parts_mut(pointer.cast(), count) }),
    }
}

pub unsafe fn string<'a>(pointer: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the module's contract.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}

pub unsafe fn strings<'a>(pointer: *const *const c_char, count: usize) -> Vec<&'a CStr> {
    // SAFETY: the module's contract.
    unsafe { slice(pointer, count).iter().filter_map(|&text| string(text)).collect() }
}

pub unsafe fn enumeration<'a, C, T, N: Count>(
    items: *mut C,
    count: *mut N,
    vuid: &'static str,
) -> Result<Enumeration<'a, T, N>> {
    // SAFETY: the module's contract.
    unsafe {
        let count: &mut N = required_mut(count, vuid)?;
        let items = (!items.is_null()).then(|| slice_mut(items, count.get(), vuid)).transpose()?;
        Ok(Enumeration { count, items })
    }
}

pub trait Count: Copy {
    fn get(self) -> usize;
    fn new(count: usize) -> Self;
}

impl Count for u32 {
    fn get(self) -> usize {
        self as usize
    }

    fn new(count: usize) -> Self {
        count as u32
    }
}

impl Count for usize {
    fn get(self) -> usize {
        self
    }

    fn new(count: usize) -> Self {
        count
    }
}

/// The count and array of a two-call query.
pub struct Enumeration<'a, T, N = u32> {
    count: &'a mut N,
    items: Option<&'a mut [T]>,
}

impl<T, N: Count> Enumeration<'_, T, N> {
    /// The room in the array, or `None` when the application asks for the count.
    fn capacity(&self) -> Option<usize> {
        self.items.as_ref().map(|items| items.len())
    }

    /// Answers with `values`, each stored by `store`. Too short an array gives `VK_INCOMPLETE`.
    pub fn fill_with<V>(self, values: &[V], store: impl Fn(&mut T, &V)) -> Result {
        let written = self.capacity().unwrap_or(usize::MAX).min(values.len());
        *self.count = N::new(written);
        self.items.into_iter().flatten().zip(values).for_each(|(item, value)| store(item, value));
        if written < values.len() { Err(vk::Result::INCOMPLETE.into()) } else { Ok(()) }
    }

    pub fn fill(self, values: &[T]) -> Result
    where
        T: Copy,
    {
        self.fill_with(values, |item, value| *item = *value)
    }
}

impl Enumeration<'_, u8, usize> {
    /// Answers with as many whole records as fit, each given in parts.
    pub fn fill_records<'a>(mut self, records: impl Iterator<Item = [&'a [u8]; 2]>) -> Result {
        *self.count = 0;
        for parts in records {
            if self.capacity().is_some_and(|room| *self.count + parts[0].len() + parts[1].len() > room) {
                return Err(vk::Result::INCOMPLETE.into());
            }
            for part in parts {
                self.items.iter_mut().for_each(|out| out[*self.count..][..part.len()].copy_from_slice(part));
                *self.count += part.len();
            }
        }
        Ok(())
    }
}

/// Reports output structures whose `sType` the application forgot; they are filled all the same.
pub fn tagged<T: Tagged>(outputs: T, reporter: &Reporter, structure: &str) -> T {
    let vuid = || format!("VUID-{structure}-sType-sType");
    advise!(reporter, outputs.all_tagged(), &vuid(), [], "the sType of an output {structure} is not set");
    outputs
}

pub trait Tagged {
    fn all_tagged(&self) -> bool;
}

impl<T: vk::TaggedStructure> Tagged for &mut Output<T> {
    fn all_tagged(&self) -> bool {
        self.has_right_tag()
    }
}

impl<T: vk::TaggedStructure> Tagged for &mut [Output<T>] {
    fn all_tagged(&self) -> bool {
        self.iter().all(Output::has_right_tag)
    }
}

impl<T: vk::TaggedStructure> Tagged for Enumeration<'_, Output<T>> {
    fn all_tagged(&self) -> bool {
        self.items.iter().all(Tagged::all_tagged)
    }
}
