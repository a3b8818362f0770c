//! AVX-512 and AVX2.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::{Pod, cast};
use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, Sse2, f32x16, i8x64, i32x16};

use super::{ByteDot, Floats, Machine, Vector};

impl Machine for Sse2 {}

impl Machine for Avx2 {
    #[inline(always)]
    fn greater_or(self, a: Floats<Self>, b: Floats<Self>) -> Floats<Self> {
        let ([a, b], [c, d]) = (cast(a.to_array()), cast(b.to_array()));
        // SAFETY: `self` proves AVX2.
        f32x16::load_array(self, cast(unsafe { [_mm256_max_ps(a, c), _mm256_max_ps(b, d)] }))
    }

    #[inline(always)]
    fn less_or(self, a: Floats<Self>, b: Floats<Self>) -> Floats<Self> {
        let ([a, b], [c, d]) = (cast(a.to_array()), cast(b.to_array()));
        // SAFETY: `self` proves AVX2.
        f32x16::load_array(self, cast(unsafe { [_mm256_min_ps(a, c), _mm256_min_ps(b, d)] }))
    }

    #[inline(always)]
    fn extend_bytes(self, bytes: [i8; 16]) -> Vector<Self> {
        let [low, high]: [i64; 2] = cast(bytes);
        // SAFETY: `self` proves AVX2.
        let halves = unsafe {
            [_mm256_cvtepi8_epi32(_mm_cvtsi64_si128(low)), _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(high))]
        };
        i32x16::load_array(self, cast(halves))
    }

    #[inline(always)]
    fn decode_halves(self, halves: [i16; 16]) -> Floats<Self> {
        let [low, high] = cast(halves);
        // SAFETY: `self` proves F16C.
        f32x16::load_array(self, cast(unsafe { [_mm256_cvtph_ps(low), _mm256_cvtph_ps(high)] }))
    }

    #[inline(always)]
    fn encode_halves(self, floats: Floats<Self>) -> [i16; 16] {
        let [low, high] = cast(floats.to_array());
        // SAFETY: `self` proves F16C.
        cast(unsafe { [_mm256_cvtps_ph::<NEAREST>(low), _mm256_cvtps_ph::<NEAREST>(high)] })
    }

    #[inline(always)]
    fn pick(self, table: &[f32; 8], indices: Vector<Self>) -> Floats<Self> {
        let (table, [low, high]) = (cast(*table), cast(indices.to_array()));
        // SAFETY: `self` proves AVX2.
        f32x16::load_array(
            self,
            cast(unsafe { [_mm256_permutevar8x32_ps(table, low), _mm256_permutevar8x32_ps(table, high)] }),
        )
    }

    #[inline(always)]
    fn mul_high(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        let (mut a, b): ([__m256i; 2], [__m256i; 2]) = (cast(a.to_array()), cast(b.to_array()));
        for (a, b) in a.iter_mut().zip(b) {
            // SAFETY: `self` proves AVX2.
            *a = unsafe {
                let even = multiply_even(*a, b);
                let odd = multiply_even(_mm256_srli_epi64::<32>(*a), _mm256_srli_epi64::<32>(b));
                _mm256_blend_epi32::<0b1010_1010>(_mm256_srli_epi64::<32>(even), odd)
            };
        }
        i32x16::load_array(self, cast(a))
    }
}

const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT;

impl Machine for Avx512 {
    const WIDE: bool = true;

    #[inline(always)]
    unsafe fn read_part<T: Pod>(self, address: *const u8, len: usize) -> T {
        let mask = (1u64 << len) - 1;
        // SAFETY: `self` proves AVX-512, and the mask keeps the load to the bytes that the caller promised.
        unsafe {
            match size_of::<T>() {
                16 => cast(_mm_maskz_loadu_epi8(mask as u16, address.cast())),
                32 => cast(_mm256_maskz_loadu_epi8(mask as u32, address.cast())),
                _ => cast(_mm512_maskz_loadu_epi8(mask, address.cast())),
            }
        }
    }

    #[inline(always)]
    unsafe fn write_part<T: Pod>(self, address: *mut u8, len: usize, value: T) {
        let mask = (1u64 << len) - 1;
        // SAFETY: `self` proves AVX-512, and the mask keeps the store to the bytes that the caller promised.
        unsafe {
            match size_of::<T>() {
                16 => _mm_mask_storeu_epi8(address.cast(), mask as u16, cast(value)),
                32 => _mm256_mask_storeu_epi8(address.cast(), mask as u32, cast(value)),
                _ => _mm512_mask_storeu_epi8(address.cast(), mask, cast(value)),
            }
        }
    }

    #[inline(always)]
    fn extend_shorts(self, shorts: [i16; 16]) -> Vector<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtepi16_epi32(cast(shorts)) }.simd_into(self)
    }

    #[inline(always)]
    fn truncate_to_shorts(self, vector: Vector<Self>) -> [i16; 16] {
        // SAFETY: `self` proves AVX-512.
        cast(unsafe { _mm512_cvtepi32_epi16(vector.into()) })
    }

    #[inline(always)]
    fn extend_bytes(self, bytes: [i8; 16]) -> Vector<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtepi8_epi32(cast(bytes)) }.simd_into(self)
    }

    #[inline(always)]
    unsafe fn interleave_bytes<const WIDTH: usize>(self, rows: [*const u8; 4]) -> [Vector<Self>; WIDTH] {
        // SAFETY: `self` proves VBMI, and each load keeps to the bytes that the caller promised.
        unsafe {
            let mut bytes = [_mm512_setzero_si512(); 4];
            for (bytes, row) in bytes.iter_mut().zip(rows) {
                *bytes = match WIDTH {
                    1 => _mm512_castsi128_si512(_mm_loadu_si128(row.cast())),
                    2 => _mm512_castsi256_si512(_mm256_loadu_si256(row.cast())),
                    _ => _mm512_maskz_loadu_epi32(u16::MAX >> (16 - 4 * WIDTH), row.cast()),
                };
            }
            let [a, b, c, d] = bytes;
            let mut vectors = [self.ints(0); WIDTH];
            for (index, vector) in vectors.iter_mut().enumerate() {
                let order = cast(PAIRINGS[index / 2]);
                let first = _mm512_permutex2var_epi8(a, order, b);
                let second = _mm512_permutex2var_epi8(c, order, d);
                let words = if index % 2 == 0 {
                    _mm512_unpacklo_epi16(first, second)
                } else {
                    _mm512_unpackhi_epi16(first, second)
                };
                *vector = words.simd_into(self);
            }
            vectors
        }
    }

    #[inline(always)]
    fn narrow_to_bytes(self, vector: Vector<Self>) -> [i8; 16] {
        // SAFETY: `self` proves AVX-512.
        cast(unsafe { _mm512_cvtepi32_epi8(vector.into()) })
    }

    #[inline(always)]
    fn decode_halves(self, halves: [i16; 16]) -> Floats<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_cvtph_ps(cast(halves)) }.simd_into(self)
    }

    #[inline(always)]
    fn encode_halves(self, floats: Floats<Self>) -> [i16; 16] {
        // SAFETY: `self` proves AVX-512.
        cast(unsafe { _mm512_cvtps_ph::<NEAREST>(floats.into()) })
    }

    #[inline(always)]
    fn mul_high(self, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        let (a, b) = (a.into(), b.into());
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let even = _mm512_mul_epi32(a, b);
            let odd = _mm512_mul_epi32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b));
            _mm512_mask_shuffle_epi32::<0b1111_0101>(odd, 0x5555, even).simd_into(self)
        }
    }

    #[inline(always)]
    fn halve_to_bytes(self, [a, b, c, d]: [Vector<Self>; 4], addend: i16) -> i8x64<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe {
            let addend = _mm512_set1_epi16(addend);
            let low =
                _mm512_srai_epi16::<1>(_mm512_adds_epi16(_mm512_packs_epi32(a.into(), b.into()), addend));
            let high =
                _mm512_srai_epi16::<1>(_mm512_adds_epi16(_mm512_packs_epi32(c.into(), d.into()), addend));
            transpose_words(_mm512_packs_epi16(low, high)).simd_into(self)
        }
    }

    #[inline(always)]
    fn greater_or(self, a: Floats<Self>, b: Floats<Self>) -> Floats<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_max_ps(a.into(), b.into()) }.simd_into(self)
    }

    #[inline(always)]
    fn less_or(self, a: Floats<Self>, b: Floats<Self>) -> Floats<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_min_ps(a.into(), b.into()) }.simd_into(self)
    }

    #[inline(always)]
    fn scale(self, value: Floats<Self>, power: Floats<Self>) -> Floats<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_scalef_ps(value.into(), power.into()) }.simd_into(self)
    }

    #[inline(always)]
    fn mul_add_shorts(self, sum: Vector<Self>, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        // SAFETY: `self` proves VNNI.
        unsafe { _mm512_dpwssd_epi32(sum.into(), a.into(), b.into()) }.simd_into(self)
    }

    #[inline(always)]
    fn pick(self, table: &[f32; 8], indices: Vector<Self>) -> Floats<Self> {
        // SAFETY: `self` proves AVX-512.
        unsafe { _mm512_permutexvar_ps(indices.into(), cast([*table; 2])) }.simd_into(self)
    }

    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; 256], indices: i8x64<Self>) -> i8x64<Self> {
        let ([a, b, c, d], indices) = (cast(*table), indices.into());
        // SAFETY: `self` proves VBMI.
        unsafe {
            let (low, high) =
                (_mm512_permutex2var_epi8(a, indices, b), _mm512_permutex2var_epi8(c, indices, d));
            _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices), low, high).simd_into(self)
        }
    }

    #[inline(always)]
    fn look_up(self, table: &[i8; 256], indices: Vector<Self>) -> Vector<Self> {
        self.look_up_bytes(table, indices.bitcast()).bitcast::<Vector<Self>>() << 24 >> 24
    }
}

/// For each half of two rows of 64 bytes, the indices that pair them up. Each 128 bits get four pairs for one vector
/// and then four for the next, which is how unpacking takes them.
const PAIRINGS: [[u8; 64]; 2] = {
    let mut indices = [[0; 64]; 2];
    let mut at = 0;
    while at < 128 {
        let pair = at % 16 / 2;
        let channel = at / 64 * 32 + pair / 4 * 16 + at % 64 / 16 * 4 + pair % 4;
        indices[at / 64][at % 64] = (at % 2 * 64 + channel) as u8;
        at += 1;
    }
    indices
};

/// Packing works within 128 bits. This permutation of its result puts the order right.
#[inline]
#[target_feature(enable = "avx512f")]
fn transpose_words(words: __m512i) -> __m512i {
    _mm512_permutexvar_epi32(cast([0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]), words)
}

/// Assembly, because LLVM 22 would flip the bytes before it broadcasts them, and then never finishes
/// lowering the shuffle that results.
#[inline]
#[target_feature(enable = "avx512f")]
fn flip_signs(mut bytes: __m512i) -> __m512i {
    // SAFETY: a register-only instruction of the enabled feature.
    unsafe {
        asm!(
            "vpxord {bytes}, {bytes}, {signs}",
            bytes = inout(zmm_reg) bytes,
            signs = in(zmm_reg) _mm512_set1_epi8(i8::MIN),
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    bytes
}

/// Assembly, so that the bytes are broadcast straight from memory.
#[inline]
#[target_feature(enable = "avx2")]
fn flip_narrow_signs(bytes: __m256i) -> __m256i {
    let flipped;
    // SAFETY: a register-only instruction of the enabled feature.
    unsafe {
        asm!(
            "vpxor {}, {}, {}",
            lateout(ymm_reg) flipped,
            in(ymm_reg) bytes,
            in(ymm_reg) _mm256_set1_epi8(i8::MIN),
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    flipped
}

/// The 64-bit products of the even lanes. Assembly, because where a factor comes from outside a loop, LLVM 22
/// makes three multiplications of the intrinsic.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply_even(a: __m256i, b: __m256i) -> __m256i {
    let products;
    // SAFETY: a register-only instruction of the enabled feature.
    unsafe {
        asm!(
            "vpmuldq {}, {}, {}",
            lateout(ymm_reg) products,
            in(ymm_reg) a,
            in(ymm_reg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    products
}

/// `vpdpbusd`, which takes its inputs as unsigned.
pub(crate) struct Vnni;

impl ByteDot<Avx512> for Vnni {
    const INPUT_OFFSET: i32 = 128;

    #[inline(always)]
    fn inputs(bytes: Vector<Avx512>) -> Vector<Avx512> {
        // SAFETY: a vector of this type proves AVX-512.
        unsafe { flip_signs(bytes.into()) }.simd_into(bytes.simd)
    }

    #[inline(always)]
    fn accumulate(sum: Vector<Avx512>, inputs: Vector<Avx512>, weights: Vector<Avx512>) -> Vector<Avx512> {
        // SAFETY: a vector of this type proves VNNI.
        unsafe { _mm512_dpbusd_epi32(sum.into(), inputs.into(), weights.into()) }.simd_into(sum.simd)
    }
}

/// `vpdpbusd` on 256 bits, as AVX-VNNI encodes it or else as AVX-512 does.
pub(crate) struct NarrowVnni<const IS_VEX: bool>;

impl<const IS_VEX: bool> NarrowVnni<IS_VEX> {
    /// Assembly, because the intrinsics would not be inlined into code that is compiled for AVX2.
    ///
    /// # Safety
    ///
    /// The CPU must have this encoding.
    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn dot(mut sum: __m256i, inputs: __m256i, weights: __m256i) -> __m256i {
        macro_rules! encoded {
            ($instruction:literal) => {
                // SAFETY: a register-only instruction, which the caller promised.
                unsafe {
                    asm!(
                        $instruction,
                        inout(ymm_reg) sum,
                        in(ymm_reg) inputs,
                        in(ymm_reg) weights,
                        options(pure, nomem, nostack, preserves_flags),
                    )
                }
            };
        }
        if IS_VEX {
            encoded!("{{vex}} vpdpbusd {}, {}, {}");
        } else {
            encoded!("{{evex}} vpdpbusd {}, {}, {}");
        }
        sum
    }
}

impl<const IS_VEX: bool> ByteDot<Avx2> for NarrowVnni<IS_VEX> {
    const INPUT_OFFSET: i32 = 128;

    #[inline(always)]
    fn inputs(bytes: Vector<Avx2>) -> Vector<Avx2> {
        let [low, high] = cast(bytes.to_array());
        // SAFETY: a vector of this type proves AVX2.
        i32x16::load_array(bytes.simd, cast(unsafe { [flip_narrow_signs(low), flip_narrow_signs(high)] }))
    }

    #[inline(always)]
    fn accumulate(sum: Vector<Avx2>, inputs: Vector<Avx2>, weights: Vector<Avx2>) -> Vector<Avx2> {
        let [sums, inputs, weights]: [[__m256i; 2]; 3] =
            cast([sum.to_array(), inputs.to_array(), weights.to_array()]);
        // SAFETY: a vector of this type proves AVX2, and `with_byte_dot` names only an encoding that the CPU has.
        let halves =
            unsafe { [Self::dot(sums[0], inputs[0], weights[0]), Self::dot(sums[1], inputs[1], weights[1])] };
        i32x16::load_array(sum.simd, cast(halves))
    }
}
