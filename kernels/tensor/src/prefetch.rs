//! Asks for memory that will soon be used, where the processor cannot foresee that. The addresses need not be valid.

/// The bytes of a cache line.
const LINE: usize = 64;

/// Calls `ask` with an address in each line of `count` items. It may miss the last if `first` is within a line.
#[inline(always)]
fn each_line<T>(first: *const T, count: usize, ask: impl Fn(*const i8)) {
    (0..count * size_of::<T>()).step_by(LINE).for_each(|offset| ask(first.wrapping_byte_add(offset).cast()));
}

/// Brings them to the second-level cache.
#[inline(always)]
pub fn for_reading<T>(first: *const T, count: usize) {
    each_line(first, count, |_line| {
        // SAFETY: a prefetch accesses nothing.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_line);
        }
        // SAFETY: likewise.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) _line, options(nostack, preserves_flags, readonly));
        }
    });
}

/// Other cores must give up their copies before a store can finish, and this has them start.
#[inline(always)]
pub fn for_writing<T>(first: *const T, count: usize) {
    each_line(first, count, |_line| {
        // SAFETY: a prefetch accesses nothing, and x86-64 processors that lack this one ignore it.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) _line, options(nostack, preserves_flags, readonly));
        }
    });
}
