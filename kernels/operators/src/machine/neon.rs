//! NEON, with the dot product and int8 matrix extensions where the CPU has them.

use std::arch::aarch64::*;
use std::arch::asm;

use bytemuck::cast;
use fearless_simd::prelude::*;
use fearless_simd::{Neon, f32x16, i32x16};

use super::{ByteDot, Floats, Machine, Vector};

impl Machine for Neon {
    #[inline(always)]
    fn pick(self, table: &[f32; 8], indices: Vector<Self>) -> Floats<Self> {
        let ([low, high], bytes) = (cast(*table), (indices & 7) * 0x0404_0404 + 0x0302_0100);
        // SAFETY: `self` proves NEON.
        let quarters = cast::<_, [uint8x16_t; 4]>(bytes.to_array())
            .map(|bytes| unsafe { vqtbl2q_u8(uint8x16x2_t(low, high), bytes) });
        f32x16::load_array(self, cast(quarters))
    }

    #[inline(always)]
    fn decode_halves(self, halves: [i16; 16]) -> Floats<Self> {
        let quarters = cast::<_, [int16x4_t; 4]>(halves).map(|halves| {
            let floats: float32x4_t;
            // SAFETY: a register-only instruction of every AArch64 CPU.
            unsafe {
asm!("fcvtl {:v}.4s, {:v}.4h", out(vreg) floats, in(vreg) halves, options(pure, nomem, nostack));
}
            floats
        });
        f32x16::load_array(self, cast(quarters))
    }

    #[inline(always)]
    fn encode_halves(self, floats: Floats<Self>) -> [i16; 16] {
        cast(cast::<_, [float32x4_t; 4]>(floats.to_array()).map(|floats| {
            let halves: int16x4_t;
            // SAFETY: a register-only instruction of every AArch64 CPU.
            unsafe {
asm!("fcvtn {:v}.4h, {:v}.4s", out(vreg) halves, in(vreg) floats, options(pure, nomem, nostack));
}
            halves
        }))
    }
}

/// Applies an instruction of an extension, whose intrinsics are unstable, to each quarter of three vectors.
macro_rules! accumulate_quarters {
    ($extension:literal, $instruction:literal, $sum:expr, $inputs:expr, $weights:expr) => {{
        let [mut quarters, inputs, weights]: [[int32x4_t; 4]; 3] =
            cast([$sum.to_array(), $inputs.to_array(), $weights.to_array()]);
        for (index, quarter) in quarters.iter_mut().enumerate() {
            asm!(
                concat!(".arch_extension ", $extension),
                concat!($instruction, " {0:v}.4s, {1:v}.16b, {2:v}.16b"),
                inout(vreg) *quarter,
                in(vreg) inputs[index],
                in(vreg) weights[index],
                options(pure, nomem, nostack),
            );
        }
        i32x16::load_array($sum.simd, cast(quarters))
    }};
}

/// `sdot`.
pub(crate) struct SignedDot;

impl ByteDot<Neon> for SignedDot {
    #[inline(always)]
    fn accumulate(sum: Vector<Neon>, inputs: Vector<Neon>, weights: Vector<Neon>) -> Vector<Neon> {
        // SAFETY: a register-only instruction, reached only through `with_byte_dot`.
        unsafe { accumulate_quarters!("dotprod", "sdot", sum, inputs, weights) }
    }
}

/// In each quarter, adds the products of two rows of eight inputs with two columns of eight weights, row by row.
///
/// # Safety
///
/// The CPU must have i8mm.
#[inline(always)]
pub(crate) unsafe fn multiply_byte_matrices(
    sum: Vector<Neon>,
    inputs: Vector<Neon>,
    weights: Vector<Neon>,
) -> Vector<Neon> {
    // SAFETY: a register-only instruction, which the caller promised.
    unsafe { accumulate_quarters!("i8mm", "smmla", sum, inputs, weights) }
}
