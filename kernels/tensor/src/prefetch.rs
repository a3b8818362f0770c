//! Asks for memory that will soon be used, where the processor cannot foresee that.

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// The line at `address`, which need not be valid, will be read.
#[inline(always)]
pub fn for_reading<T>(address: *const T) {
    // SAFETY: a prefetch accesses nothing.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
    let _ = address;
}

/// It will be written, so other cores must give up their copies.
#[inline(always)]
pub fn for_writing<T>(address: *const T) {
    // SAFETY: a prefetch accesses nothing, and x86-64 processors that lack this one ignore it.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    let _ = address;
}
