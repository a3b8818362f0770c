//! Loads, stores and copies that count as a relaxed atomic access to each byte.
//!
//! A race between plain accesses is undefined in Rust, and so is one between atomics of different sizes. Atomic
//! bytes are sound, but a compiler moves them one at a time. The CPU's wider moves already behave as atomic
//! bytes do, so they are written as assembly, about which the compiler assumes nothing.

use std::arch::asm;
use std::ffi::c_void;

use bytemuck::Pod;

/// Defines a move of one register, from the instructions that load and store it.
macro_rules! moves {
    ($($word:ty, $class:ident, $load:literal, $store:literal;)*) => {$(
        impl Word for $word {
            #[inline(always)]
            unsafe fn load(from: *const u8) -> Self {
                let word;
                // SAFETY: the caller's promise. The instruction takes any alignment.
                unsafe { asm!($load, out($class) word, in(reg) from, options(readonly, nostack, preserves_flags)) };
                word
            }

            #[inline(always)]
            unsafe fn store(self, to: *mut u8) {
                // SAFETY: as for `load`.
                unsafe { asm!($store, in($class) self, in(reg) to, options(nostack, preserves_flags)) };
            }
        }
    )*};
}

/// What one instruction moves. Its bytes must be readable to load it, and writable to store it.
trait Word: Copy {
    unsafe fn load(from: *const u8) -> Self;
    unsafe fn store(self, to: *mut u8);
}

#[cfg(target_arch = "x86_64")]
moves! {
    u8, reg_byte, "mov {0}, [{1}]", "mov [{1}], {0}";
    u16, reg, "movzx {0:e}, word ptr [{1}]", "mov [{1}], {0:x}";
    u32, reg, "mov {0:e}, [{1}]", "mov [{1}], {0:e}";
    u64, reg, "mov {0}, [{1}]", "mov [{1}], {0}";
}

#[cfg(target_arch = "aarch64")]
moves! {
    u8, reg, "ldrb {0:w}, [{1}]", "strb {0:w}, [{1}]";
    u16, reg, "ldrh {0:w}, [{1}]", "strh {0:w}, [{1}]";
    u32, reg, "ldr {0:w}, [{1}]", "str {0:w}, [{1}]";
    u64, reg, "ldr {0}, [{1}]", "str {0}, [{1}]";
}

/// Evaluates `$body` for the offset of each `$word` that covers a `$whole`, widest first.
macro_rules! for_each_word {
    ($whole:ty, |$word:ident, $offset:ident| $body:expr) => {
        for_each_word!($whole, $word, $offset, $body, u64 u32 u16 u8)
    };
    ($whole:ty, $word:ident, $offset:ident, $body:expr, $($width:ty)*) => {{
        let mut $offset = 0;
        $(while $offset + size_of::<$width>() <= size_of::<$whole>() {
            type $word = $width;
            $body;
            $offset += size_of::<$word>();
        })*
    }};
}

/// # Safety
///
/// A `T` must be readable at `from`, at any alignment.
#[inline(always)]
pub unsafe fn load<T: Pod>(from: *const u8) -> T {
    let mut value = T::zeroed();
    let to = (&raw mut value).cast::<u8>();
    // SAFETY: each word lies in both values, and any bits are a valid `T`.
    unsafe { for_each_word!(T, |W, at| to.add(at).cast::<W>().write_unaligned(W::load(from.add(at)))) };
    value
}

/// # Safety
///
/// A `T` must be writable at `to`, at any alignment.
#[inline(always)]
pub unsafe fn store<T: Pod>(to: *mut u8, value: T) {
    let from = (&raw const value).cast::<u8>();
    // SAFETY: each word lies in both values.
    unsafe { for_each_word!(T, |W, at| from.add(at).cast::<W>().read_unaligned().store(to.add(at))) };
}

/// Copies `N` bytes, a power of two. Keep it out of code that is compiled for AVX, where SSE moves can stall.
///
/// # Safety
///
/// As for [`copy`], but the ranges give unspecified values if they overlap.
#[inline(always)]
pub unsafe fn copy_fixed<const N: usize>(from: *const u8, to: *mut u8) {
    // SAFETY: the caller's promise. The instructions take any alignment.
    unsafe {
        if N < 16 {
            return store::<[u8; N]>(to, load(from));
        }
        for offset in (0..N).step_by(16) {
            let (from, to) = (from.add(offset), to.add(offset));
            #[cfg(target_arch = "x86_64")]
            asm!("movups {0}, [{1}]", "movups [{2}], {0}", out(xmm_reg) _, in(reg) from, in(reg) to, options(nostack, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            asm!("ldr {0:q}, [{1}]", "str {0:q}, [{2}]", out(vreg) _, in(reg) from, in(reg) to, options(nostack, preserves_flags));
        }
    }
}

/// # Safety
///
/// `len` bytes must be readable at `from` and writable at `to`. They may overlap.
#[inline]
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) {
    type Memmove = unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> *mut c_void;
    unsafe extern "C" {
        fn memmove(to: *mut c_void, from: *const c_void, len: usize) -> *mut c_void;
    }
    static MEMMOVE: Memmove = memmove;
    // SAFETY: the caller's promise. The volatile read keeps the compiler from recognising the function, and
    // putting plain accesses in its place.
    unsafe { (&raw const MEMMOVE).read_volatile()(to.cast(), from.cast(), len) };
}
