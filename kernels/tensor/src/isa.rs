use std::fmt;

use fearless_simd::{Level, Simd};

/// An instruction set that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Isa(Level);

impl Isa {
    /// Every instruction set of this CPU, from the portable one to the fastest.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels =
            [Some(Level::baseline()), best.as_avx2().map(Level::Avx2), best.as_avx512().map(Level::Avx512)];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(Level::fallback()), Some(best).filter(|level| !level.is_fallback())];
        levels.into_iter().flatten().map(Self).collect()
    }

    pub fn best() -> Self {
        *Self::available().last().expect("the portable instruction set is always available")
    }

    /// `portable`, `avx2`, `avx512` (Ice Lake's feature set, so with VNNI and VBMI) or `neon`.
    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            _ => "portable",
        }
    }

    /// The proof of support that `fearless_simd` and intrinsics need.
    pub fn level(self) -> Level {
        self.0
    }

    /// Runs `body` compiled for this instruction set. Only code that is inlined into it benefits, so mark
    /// the closure and what it calls `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(simd) => simd.vectorize(body),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(simd) => simd.vectorize(body),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(simd) => simd.vectorize(body),
            _ => body(),
        }
    }
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
