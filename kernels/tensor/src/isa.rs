use std::fmt;

use fearless_simd::{Level, Simd};

/// An instruction set that this CPU is known to have.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    level: Level,
    /// Whether AVX2 comes with 256-bit VNNI.
    adds_vnni: bool,
    /// Whether NEON comes with the int8 matrix instructions.
    adds_i8mm: bool,
}

impl Isa {
    /// Every instruction set of this CPU, from the portable one to the fastest.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels =
            [Some(Level::baseline()), best.as_avx2().map(Level::Avx2), best.as_avx512().map(Level::Avx512)];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(Level::fallback()), Some(best).filter(|level| !level.is_fallback())];
        let mut isas: Vec<_> = levels
            .into_iter()
            .flatten()
            .map(|level| Self { level, adds_vnni: false, adds_i8mm: false })
            .collect();
        if let Some(index) = isas.iter().position(|isa| isa.forgoes_vnni()).filter(|_| has_narrow_vnni()) {
            isas.insert(index + 1, Self { adds_vnni: true, ..isas[index] });
        }
        #[cfg(target_arch = "aarch64")]
        if !best.is_fallback() && std::arch::is_aarch64_feature_detected!("i8mm") {
            isas.push(Self { level: best, adds_vnni: false, adds_i8mm: true });
        }
        isas
    }

    /// Whether it has Arm's instructions that multiply small matrices of bytes.
    pub fn has_i8mm(self) -> bool {
        self.adds_i8mm
    }

    pub fn best() -> Self {
        *Self::available().last().expect("the portable instruction set is always available")
    }

    /// `portable`, `avx2`, `avx2-vnni`, `avx512` (Ice Lake's feature set, so with VNNI and VBMI), `neon` or `neon-i8mm`.
    pub fn name(self) -> &'static str {
        match self.level {
            _ if self.adds_vnni => "avx2-vnni",
            _ if self.adds_i8mm => "neon-i8mm",
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => "neon",
            _ => "portable",
        }
    }

    /// Whether this is AVX2 alone, whatever else the CPU has.
    pub fn forgoes_vnni(self) -> bool {
        self.name() == "avx2"
    }

    /// Whether it has x86's instructions that multiply four pairs of bytes and add them to a word.
    pub fn has_vnni(self) -> bool {
        self.adds_vnni || self.name() == "avx512"
    }

    /// The proof of support that `fearless_simd` and intrinsics need.
    #[inline]
    pub fn level(self) -> Level {
        self.level
    }

    /// Runs `body` compiled for this instruction set. Only code that is inlined into it benefits, so mark
    /// the closure and what it calls `#[inline(always)]`.
    #[inline(always)]
    pub fn vectorize<R>(self, body: impl FnOnce() -> R) -> R {
        match self.level {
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

fn has_narrow_vnni() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avxvnni") || is_x86_feature_detected!("avx512vnni");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

impl fmt::Display for Isa {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
