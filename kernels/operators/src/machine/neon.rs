//! NEON, with the dot product extension where the CPU has it.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;
use fearless_simd::prelude::*;
use fearless_simd::{Neon, f32x16, i32x16};

use super::{ByteDot, Floats, Machine, PairedDot, Vector};

impl Machine for Neon {
    type Bytes = PairedDot;

    #[inline(always)]
    fn decode_halves(self, halves: [i16; 16]) -> Floats<Self> {
        let quarters = cast::<_, [int16x4_t; 4]>(halves).map(|halves| {
            let floats: float32x4_t;
            // SAFETY: a register-only instruction of every AArch64 CPU.
            unsafe { asm!("fcvtl {:v}.4s, {:v}.4h", out(vreg) floats, in(vreg) halves, options(pure, nomem, nostack)) };
            floats
        });
        f32x16::load_array(self, cast(quarters))
    }

    #[inline(always)]
    fn encode_halves(self, floats: Floats<Self>) -> [i16; 16] {
        cast(cast::<_, [float32x4_t; 4]>(floats.to_array()).map(|floats| {
            let halves: int16x4_t;
            // SAFETY: a register-only instruction of every AArch64 CPU.
            unsafe { asm!("fcvtn {:v}.4h, {:v}.4s", out(vreg) halves, in(vreg) floats, options(pure, nomem, nostack)) };
            halves
        }))
    }

    #[inline(always)]
    fn mul_add_shorts(self, sum: Vector<Self>, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        sum + a * (b << 16 >> 16)
    }
}

/// `sdot`. Use it only where [`Self::is_available`].
pub(crate) struct SignedDot;

impl SignedDot {
    pub fn is_available() -> bool {
        std::arch::is_aarch64_feature_detected!("dotprod")
    }
}

impl ByteDot<Neon> for SignedDot {
    type Operand = [int32x4_t; 4];

    #[inline(always)]
    fn weights(bytes: Vector<Neon>) -> Self::Operand {
        cast(bytes.to_array())
    }

    #[inline(always)]
    fn accumulate(sum: Vector<Neon>, inputs: Self::Operand, weights: Self::Operand) -> Vector<Neon> {
        let mut quarters = Self::weights(sum);
        for (index, quarter) in quarters.iter_mut().enumerate() {
            // SAFETY: a register-only instruction, reached only after `is_available`. Its intrinsic is unstable.
            unsafe {
                asm!(
                    ".arch_extension dotprod",
                    "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                    inout(vreg) *quarter,
                    in(vreg) inputs[index],
                    in(vreg) weights[index],
                    options(pure, nomem, nostack),
                );
            }
        }
        i32x16::load_array(sum.simd, cast(quarters))
    }
}
