//! Where the CPU's own instruction is not known to exist, `mul_add` calls the C library, and MinGW's `fma` rounds more
//! than once. These definitions come first in the link. Unlike `no_mangle` functions, they are not exported.

extern "C" fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

extern "C" fn fmaf(a: f32, b: f32, c: f32) -> f32 {
    libm::fmaf(a, b, c)
}

std::arch::global_asm!(".globl fma, fmaf", "fma: jmp {}", "fmaf: jmp {}", sym fma, sym fmaf);
