//! Elements in memory as lanes: integers sign-extended, booleans 0 or 1, floats widened to f32.

use bytemuck::Pod;
use fearless_simd::prelude::*;
use fearless_simd::{i32x16, u32x16};
use half::{bf16, f16};
use softtensor_tensor::Element;
use softtensor_tensor::fp8::{E4M3, E5M2, Fp8};

use crate::LANES;
use crate::machine::{Floats, Machine, Vector, read_first, write_first};

/// The lane that holds an element with these bits.
pub fn decode(element: Element, bits: u64) -> i32 {
    let float = match element {
        Element::Bool => return (bits as u8 != 0).into(),
        Element::I8 => return (bits as i8).into(),
        Element::I16 => return (bits as i16).into(),
        Element::F8E4M3 => E4M3.to_f32(bits as u8),
        Element::F8E5M2 => E5M2.to_f32(bits as u8),
        Element::F16 => f16::from_bits(bits as u16).to_f32(),
        Element::Bf16 => bf16::from_bits(bits as u16).to_f32(),
        _ => return bits as i32,
    };
    float.to_bits() as i32
}

/// How one element type is kept in memory.
pub(crate) trait Format {
    /// Sixteen elements.
    type Stored: Pod;
    const SIZE: usize = size_of::<Self::Stored>() / LANES;

    fn decode<S: Machine>(simd: S, stored: Self::Stored) -> Vector<S>;
    /// Rounds floats to nearest. Integers must be in range.
    fn encode<S: Machine>(simd: S, vector: Vector<S>) -> Self::Stored;

    /// Reads `count` elements, or sixteen if there are more.
    ///
    /// # Safety
    ///
    /// They must be readable.
    #[inline(always)]
    unsafe fn load<S: Machine>(simd: S, address: *const u8, count: usize) -> Vector<S> {
        // SAFETY: the caller's promise.
        Self::decode(simd, unsafe { read_first(simd, address, count * Self::SIZE) })
    }

    /// Writes `count` elements, or sixteen if there are more.
    ///
    /// # Safety
    ///
    /// They must be writable.
    #[inline(always)]
    unsafe fn store<S: Machine>(simd: S, address: *mut u8, count: usize, vector: Vector<S>) {
        // SAFETY: the caller's promise.
        unsafe { write_first(simd, address, count * Self::SIZE, Self::encode(simd, vector)) };
    }
}

macro_rules! formats {
    ($($name:ident: $stored:ty, |$simd:ident, $value:ident| $decode:expr, $encode:expr;)*) => {$(
        pub(crate) struct $name;

        impl Format for $name {
            type Stored = [$stored; LANES];

            #[inline(always)]
            fn decode<S: Machine>($simd: S, $value: Self::Stored) -> Vector<S> {
                $decode
            }

            #[inline(always)]
            fn encode<S: Machine>(#[allow(unused_variables)] $simd: S, $value: Vector<S>) -> Self::Stored {
                $encode
            }
        }
    )*};
}

/// Applies a scalar function to each lane, in a loop that the compiler vectorises.
macro_rules! each_lane {
    ($simd:expr, $vector:expr, |$lane:ident| $body:expr) => {{
        let mut lanes = $vector.to_array();
        for place in &mut lanes {
            let $lane = *place;
            *place = $body;
        }
        i32x16::load_array($simd, lanes)
    }};
}
pub(crate) use each_lane;

formats! {
    Word: i32, |simd, value| i32x16::load_array(simd, value), value.to_array();
    Short: i16, |simd, value| simd.extend_shorts(value), simd.truncate_to_shorts(value);
    Byte: i8, |simd, value| simd.extend_bytes(value), simd.narrow_to_bytes(value);
    Bool: i8, |simd, value| simd.extend_bytes(value).abs().min(1), simd.narrow_to_bytes(value);
    F16: i16, |simd, value| simd.decode_halves(value).bitcast(), simd.encode_halves(value.bitcast());
    Bf16: i16, |simd, value| simd.extend_shorts(value) << 16, simd.truncate_to_shorts(round_to_bf16(value));
    F8E4M3: i8, |simd, value| decode_fp8(simd, E4M3, value), encode_fp8(E4M3, value);
    F8E5M2: i8, |simd, value| decode_fp8(simd, E5M2, value), encode_fp8(E5M2, value);
}

#[inline(always)]
fn decode_fp8<S: Machine>(simd: S, format: Fp8, bytes: [i8; LANES]) -> Vector<S> {
    each_lane!(simd, simd.extend_bytes(bytes), |bits| format.to_f32(bits as u8).to_bits() as i32)
}

#[inline(always)]
fn encode_fp8<S: Machine>(format: Fp8, value: Vector<S>) -> [i8; LANES] {
    let simd = value.simd;
    let bytes = each_lane!(simd, value, |bits| format.round(f32::from_bits(bits as u32), false) as i8 as i32);
    simd.narrow_to_bytes(bytes)
}

/// The nearest bfloat16, in the low half of each lane.
#[inline(always)]
fn round_to_bf16<S: Machine>(value: Vector<S>) -> Vector<S> {
    let bits: u32x16<S> = value.bitcast();
    let rounded = bits + 0x7fff + (bits >> 16 & 1);
    (value.bitcast::<Floats<S>>().is_nan().select(bits | 0x40_0000, rounded) >> 16).bitcast()
}

/// Runs `$body` with `$format` naming the [`Format`] of `$element`.
macro_rules! with_format {
    ($element:expr, $format:ident => $body:expr) => {
        $crate::format::with_format!($element, $format => $body;
            Bool Bool, I8 Byte, I16 Short, F16 F16, Bf16 Bf16, F8E4M3 F8E4M3, F8E5M2 F8E5M2)
    };
    ($element:expr, $format:ident => $body:expr; $($variant:ident $name:ident),*) => {
        match $element {
            $(softtensor_tensor::Element::$variant => {
                type $format = $crate::format::$name;
                $body
            })*
            element => {
                assert!(element.size() == 4, "no kernel for {element:?}");
                type $format = $crate::format::Word;
                $body
            }
        }
    };
}
pub(crate) use with_format;
