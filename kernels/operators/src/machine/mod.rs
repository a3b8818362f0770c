//! The few vector operations that differ between instruction sets.

#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x16, i16x16, i16x32, i32x16};
use half::f16;

/// Sixteen lanes. Floats travel as their bits.
pub(crate) type Vector<S> = i32x16<S>;
pub(crate) type Floats<S> = f32x16<S>;
pub(crate) const VECTOR_BYTES: usize = 64;

/// Runs `$body` with `$simd` bound to the [`Machine`] of `$isa`. The body is not yet compiled for that
/// instruction set: it calls `vectorize` around each loop, which keeps functions small.
macro_rules! with_machine {
    ($isa:expr, $simd:ident => $body:expr) => {
        match $isa.level() {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) => $body,
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon($simd) => $body,
            _ => {
                let $simd = $crate::machine::portable();
                $body
            }
        }
    };
}
pub(crate) use with_machine;

#[cfg(target_arch = "x86_64")]
pub(crate) fn portable() -> fearless_simd::Sse2 {
    fearless_simd::Level::baseline().as_sse2().expect("every x86-64 CPU has SSE2")
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn portable() -> fearless_simd::Fallback {
    fearless_simd::Fallback::new()
}

#[cfg(not(target_arch = "x86_64"))]
impl Machine for fearless_simd::Fallback {
    type Bytes = PairedDot;
}

/// An instruction set. Every method has a portable definition, which overrides match bit for bit.
pub(crate) trait Machine: Simd {
    /// Whether there are 32 registers of a whole vector each.
    const WIDE: bool = false;
    /// The int8 dot product that every CPU of this kind has.
    type Bytes: ByteDot<Self>;

    #[inline(always)]
    fn ints(self, value: i32) -> Vector<Self> {
        i32x16::splat(self, value)
    }

    #[inline(always)]
    fn floats(self, value: f32) -> Floats<Self> {
        f32x16::splat(self, value)
    }

    /// # Safety
    ///
    /// A whole vector must be readable at `address`.
    #[inline(always)]
    unsafe fn read(self, address: *const u8) -> Vector<Self> {
        // SAFETY: the caller's promise.
        i32x16::load_array(self, unsafe { address.cast::<[i32; 16]>().read_unaligned() })
    }

    /// # Safety
    ///
    /// A whole vector must be writable at `address`.
    #[inline(always)]
    unsafe fn write(self, address: *mut u8, vector: Vector<Self>) {
        // SAFETY: the caller's promise.
        unsafe { address.cast::<[i32; 16]>().write_unaligned(vector.to_array()) };
    }

    /// Reads the first `len` bytes of a `T` of 16, 32 or 64 bytes, and zeroes the rest.
    ///
    /// # Safety
    ///
    /// `len` bytes must be readable, and `len` less than the size of `T`.
    #[inline(always)]
    unsafe fn read_part<T: Pod>(self, address: *const u8, len: usize) -> T {
        let mut value = T::zeroed();
        // SAFETY: the caller's promise.
        unsafe { crate::copy::copy_short(address, (&raw mut value).cast(), len) };
        value
    }

    /// # Safety
    ///
    /// `len` bytes must be writable, and `len` less than the size of `T`, which is 16, 32 or 64.
    #[inline(always)]
    unsafe fn write_part<T: Pod>(self, address: *mut u8, len: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { crate::copy::copy_short((&raw const value).cast(), address, len) };
    }

    #[inline(always)]
    fn extend_shorts(self, shorts: [i16; 16]) -> Vector<Self> {
        let (low, high) = i16x16::load_array(self, shorts).widen();
        low.combine(high)
    }

    #[inline(always)]
    fn truncate_to_shorts(self, vector: Vector<Self>) -> [i16; 16] {
        let (low, high) = vector.split();
        low.narrow(high).to_array()
    }

    #[inline(always)]
    fn extend_bytes(self, bytes: [i8; 16]) -> Vector<Self> {
        let (low, high) = i8x16::load_array(self, bytes).widen();
        self.extend_shorts(low.combine(high).to_array())
    }

    /// Each lane must fit a signed byte.
    #[inline(always)]
    fn narrow_to_bytes(self, vector: Vector<Self>) -> [i8; 16] {
        let (low, high) = vector.split();
        let (low, high) = low.saturating_narrow(high).split();
        low.saturating_narrow(high).to_array()
    }

    #[inline(always)]
    fn decode_halves(self, halves: [i16; 16]) -> Floats<Self> {
        f32x16::load_array(self, halves.map(|bits| f16::from_bits(bits as u16).to_f32()))
    }

    #[inline(always)]
    fn encode_halves(self, floats: Floats<Self>) -> [i16; 16] {
        floats.to_array().map(|value| f16::from_f32(value).to_bits() as i16)
    }

    /// The upper 32 bits of each signed product.
    #[inline(always)]
    fn mul_high(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        let (low, high) = a.widening_mul(b);
        (low >> 32).narrow(high >> 32)
    }

    /// `sum + a * b`, where `a` fits 16 signed bits and `b` holds 16 signed bits below 16 zeros.
    #[inline(always)]
    fn mul_add_shorts(self, sum: Vector<Self>, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        sum + a.bitcast::<i16x32<Self>>().pairwise_dot_product(b.bitcast::<i16x32<Self>>())
    }

    /// The entry of `table` that the low byte of each lane selects.
    #[inline(always)]
    fn look_up(self, table: &[i8; 256], indices: Vector<Self>) -> Vector<Self> {
        i32x16::load_array(self, indices.to_array().map(|index| table[index as u8 as usize].into()))
    }
}

/// Exact sums of four products of bytes in each lane.
pub(crate) trait ByteDot<S: Machine> {
    /// What the instruction adds to each input byte.
    const INPUT_OFFSET: i32 = 0;
    /// A vector of bytes in the form that the instruction takes.
    type Operand: Copy;

    fn weights(bytes: Vector<S>) -> Self::Operand;

    #[inline(always)]
    fn inputs(bytes: Vector<S>) -> Self::Operand {
        Self::weights(bytes)
    }

    fn accumulate(sum: Vector<S>, inputs: Self::Operand, weights: Self::Operand) -> Vector<S>;
}

/// Widens even and odd bytes apart. x86's multiply-add of bytes is quicker, but saturates.
pub(crate) struct PairedDot;

impl<S: Machine> ByteDot<S> for PairedDot {
    type Operand = [i16x32<S>; 2];

    #[inline(always)]
    fn weights(bytes: Vector<S>) -> Self::Operand {
        let pairs: i16x32<S> = bytes.bitcast();
        [pairs << 8 >> 8, pairs >> 8]
    }

    #[inline(always)]
    fn accumulate(sum: Vector<S>, inputs: Self::Operand, weights: Self::Operand) -> Vector<S> {
        sum + inputs[0].pairwise_dot_product(weights[0]) + inputs[1].pairwise_dot_product(weights[1])
    }
}
