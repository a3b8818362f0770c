//! The few vector operations that differ between instruction sets.

#[cfg(target_arch = "aarch64")]
pub(crate) mod neon;
#[cfg(target_arch = "x86_64")]
pub(crate) mod x86;

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i8x16, i8x64, i16x16, i16x32, i32x16};
use half::f16;
use softtensor_tensor::Isa;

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

/// [`Machine::WIDE`] of an instruction set.
pub(crate) fn is_wide(isa: Isa) -> bool {
    fn of<S: Machine>(_: S) -> bool {
        S::WIDE
    }
    with_machine!(isa, simd => of(simd))
}

/// Repeats `$body` for each `$index` below a constant count of at most eight. A loop with a large body
/// would stay a loop, and put the arrays that it indexes in memory.
macro_rules! unroll {
    ($index:ident < $count:expr => $body:expr) => {
        $crate::machine::unroll!($index, $count, $body, 0 1 2 3 4 5 6 7)
    };
    ($index:ident, $count:expr, $body:expr, $($value:literal)*) => {$(
        if const { $value < $count } {
            let $index: usize = std::convert::identity($value);
            $body;
        }
    )*};
}
pub(crate) use unroll;

#[cfg(target_arch = "x86_64")]
pub(crate) fn portable() -> fearless_simd::Sse2 {
    fearless_simd::Level::baseline().as_sse2().expect("every x86-64 CPU has SSE2")
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn portable() -> fearless_simd::Fallback {
    fearless_simd::Fallback::new()
}

#[cfg(not(target_arch = "x86_64"))]
impl Machine for fearless_simd::Fallback {}

/// An instruction set. Every method has a portable definition, which overrides match bit for bit.
pub(crate) trait Machine: Simd {
    /// Whether there are 32 registers of a whole vector each.
    const WIDE: bool = false;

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
        unsafe { copy_short(address, (&raw mut value).cast(), len) };
        value
    }

    /// # Safety
    ///
    /// `len` bytes must be writable, and `len` less than the size of `T`, which is 16, 32 or 64.
    #[inline(always)]
    unsafe fn write_part<T: Pod>(self, address: *mut u8, len: usize, value: T) {
        // SAFETY: the caller's promise.
        unsafe { copy_short((&raw const value).cast(), address, len) };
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

    /// Lanes that each hold a byte from each of four rows.
    ///
    /// # Safety
    ///
    /// Each row must have `16 * WIDTH` readable bytes, and `WIDTH` be at most four.
    #[inline(always)]
    unsafe fn interleave_bytes<const WIDTH: usize>(self, rows: [*const u8; 4]) -> [Vector<Self>; WIDTH] {
        let mut vectors = [self.ints(0); WIDTH];
        for (index, vector) in vectors.iter_mut().enumerate() {
            let mut bytes = [i8x16::splat(self, 0); 4];
            for (bytes, row) in bytes.iter_mut().zip(rows) {
                // SAFETY: the caller's promise.
                *bytes = i8x16::load_array(self, unsafe { row.cast::<[i8; 16]>().add(index).read() });
            }
            let (even, odd) = (bytes[0].interleave(bytes[2]), bytes[1].interleave(bytes[3]));
            let (low, high) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
            *vector = low.0.combine(low.1).combine(high.0.combine(high.1)).bitcast();
        }
        vectors
    }

    /// Each lane must fit a signed byte.
    #[inline(always)]
    fn narrow_to_bytes(self, vector: Vector<Self>) -> [i8; 16] {
        let (low, high) = vector.split();
        let (low, high) = low.saturating_narrow(high).split();
        low.saturating_narrow(high).to_array()
    }

    /// `(lane + addend) / 2` for each lane of four vectors, rounded down and saturated to a byte.
    #[inline(always)]
    fn halve_to_bytes(self, [a, b, c, d]: [Vector<Self>; 4], addend: i16) -> i8x64<Self> {
        let (low, high) =
            (a.saturating_narrow(b).saturating_add(addend), c.saturating_narrow(d).saturating_add(addend));
        (low >> 1).saturating_narrow(high >> 1)
    }

    /// `a` where it is greater than `b`, and `b` elsewhere, as when either is NaN.
    #[inline(always)]
    fn greater_or(self, a: Floats<Self>, b: Floats<Self>) -> Floats<Self> {
        a.simd_gt(b).select(a, b)
    }

    /// `a` where it is less than `b`, and `b` elsewhere.
    #[inline(always)]
    fn less_or(self, a: Floats<Self>, b: Floats<Self>) -> Floats<Self> {
        a.simd_lt(b).select(a, b)
    }

    /// `value * 2^power`, rounded once, for a value near one and a whole power from -152 to 130.
    #[inline(always)]
    fn scale(self, value: Floats<Self>, power: Floats<Self>) -> Floats<Self> {
        // Two factors reach both infinity and the subnormals.
        let power: Vector<Self> = power.to_int();
        let (first, second) = (((power >> 1) + 127) << 23, (power - (power >> 1) + 127) << 23);
        value * first.bitcast::<Floats<Self>>() * second.bitcast::<Floats<Self>>()
    }

    #[inline(always)]
    fn decode_halves(self, halves: [i16; 16]) -> Floats<Self> {
        const REBIAS: i32 = (127 - 15) << 23;
        let bits = self.extend_shorts(halves);
        let size = bits & 0x7fff;
        let normal = (size << 13) + REBIAS;
        let subnormal: Vector<Self> = (size.to_float::<Floats<Self>>() * 2f32.powi(-24)).bitcast();
        let quiet = size.simd_gt(0x7c00).select(self.ints(1 << 22), self.ints(0));
        let finite = size.simd_lt(0x400).select(subnormal, normal);
        (size.simd_lt(0x7c00).select(finite, (normal + REBIAS) | quiet) | bits & i32::MIN).bitcast()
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

    /// Adds the products of the signed low halves and of the signed high halves.
    #[inline(always)]
    fn mul_add_shorts(self, sum: Vector<Self>, a: Vector<Self>, b: Vector<Self>) -> Vector<Self> {
        sum + a.bitcast::<i16x32<Self>>().pairwise_dot_product(b.bitcast::<i16x32<Self>>())
    }

    /// The entry of `table` that the low three bits of each lane select.
    #[inline(always)]
    fn pick(self, table: &[f32; 8], indices: Vector<Self>) -> Floats<Self> {
        f32x16::load_array(self, indices.to_array().map(|index| table[index as usize % 8]))
    }

    /// The entry of `table` that each byte selects.
    #[inline(always)]
    fn look_up_bytes(self, table: &[i8; 256], indices: i8x64<Self>) -> i8x64<Self> {
        i8x64::load_array(self, indices.to_array().map(|index| table[index as u8 as usize]))
    }

    /// The entry of `table` that the low byte of each lane selects.
    #[inline(always)]
    fn look_up(self, table: &[i8; 256], indices: Vector<Self>) -> Vector<Self> {
        i32x16::load_array(self, indices.to_array().map(|index| table[index as u8 as usize].into()))
    }
}

/// An instruction that adds four products of bytes to each lane, exactly. AVX2's saturates.
pub(crate) trait ByteDot<S: Machine> {
    /// What the instruction adds to each input byte.
    const INPUT_OFFSET: i32 = 0;

    /// Puts input bytes in the form that the instruction takes.
    #[inline(always)]
    fn inputs(bytes: Vector<S>) -> Vector<S> {
        bytes
    }

    fn accumulate(sum: Vector<S>, inputs: Vector<S>, weights: Vector<S>) -> Vector<S>;
}

/// Evaluates `$body` with `$simd` and `$dot` naming the machine and the [`ByteDot`] of `$level`, if it has one.
macro_rules! with_byte_dot {
    ($level:expr, $simd:pat, $dot:ident => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => {
                type $dot = $crate::machine::x86::Vnni;
                Some($body)
            }
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) if std::arch::is_x86_feature_detected!("avxvnni") => {
                type $dot = $crate::machine::x86::NarrowVnni<true>;
                Some($body)
            }
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) if std::arch::is_x86_feature_detected!("avx512vnni") => {
                type $dot = $crate::machine::x86::NarrowVnni<false>;
                Some($body)
            }
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon($simd) if std::arch::is_aarch64_feature_detected!("dotprod") => {
                type $dot = $crate::machine::neon::SignedDot;
                Some($body)
            }
            _ => None,
        }
    };
}
pub(crate) use with_byte_dot;

/// Four perfect shuffles of sixteen rows transpose them.
#[inline(always)]
pub(crate) fn transposed<S: Machine, V: SimdBase<S>>(mut rows: [V; 16]) -> [V; 16] {
    macro_rules! shuffled {
        ($($index:literal)*) => {
            [$(rows[$index].zip_low(rows[$index + 8]), rows[$index].zip_high(rows[$index + 8])),*]
        };
    }
    for _ in 0..4 {
        rows = shuffled!(0 1 2 3 4 5 6 7);
    }
    rows
}

/// Reads a `T` of 16, 32 or 64 bytes, or as much of it as `len` covers.
///
/// # Safety
///
/// That much must be readable.
#[inline(always)]
pub(crate) unsafe fn read_first<S: Machine, T: Pod>(simd: S, address: *const u8, len: usize) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        if len >= size_of::<T>() {
            address.cast::<T>().read_unaligned()
        } else {
            simd.read_part(address, len)
        }
    }
}

/// Writes a `T` of 16, 32 or 64 bytes, or as much of it as `len` covers.
///
/// # Safety
///
/// That much must be writable.
#[inline(always)]
pub(crate) unsafe fn write_first<S: Machine, T: Pod>(simd: S, address: *mut u8, len: usize, value: T) {
    // SAFETY: the caller's promise.
    unsafe {
        if len >= size_of::<T>() {
            address.cast::<T>().write_unaligned(value)
        } else {
            simd.write_part(address, len, value)
        }
    }
}

/// Copies up to 64 bytes without a call, as two pieces that may overlap.
///
/// # Safety
///
/// `len` bytes must be readable at `from` and writable at `to`.
#[inline(always)]
unsafe fn copy_short(from: *const u8, to: *mut u8, len: usize) {
    macro_rules! ends {
        ($($size:literal)*) => {$(
            if len >= $size {
                // SAFETY: both pieces lie in the `len` bytes.
                return unsafe {
                    std::ptr::copy(from, to, $size);
                    std::ptr::copy(from.add(len - $size), to.add(len - $size), $size);
                };
            }
        )*};
    }
    ends!(32 16 8 4 2 1);
}

/// # Safety
///
/// `len` bytes must be readable at `from` and writable at `to`.
#[inline(always)]
pub(crate) unsafe fn copy_run(from: *const u8, to: *mut u8, len: usize) {
    // SAFETY: the caller's promise.
    unsafe { if len <= 64 { copy_short(from, to, len) } else { std::ptr::copy(from, to, len) } }
}
