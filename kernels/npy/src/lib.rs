//! How tensors are stored in NumPy's `.npy` files, by the driver's dumps and by the command.

use half::{bf16, f16};

use softtensor_tensor::{Element, fp8};

/// The letter of the type. NumPy has no bfloat16 or float8, so those are stored as their bits.
pub fn kind(element: Element) -> char {
    match element {
        Element::Bool => 'b',
        Element::I8 | Element::I16 | Element::I32 | Element::I64 => 'i',
        Element::F16 | Element::F32 | Element::F64 => 'f',
        _ => 'u',
    }
}

/// All that comes before the packed, row-major elements.
pub fn header(element: Element, dims: &[usize]) -> Vec<u8> {
    let shape: String = dims.iter().map(|dim| format!("{dim}, ")).collect();
    let text = format!(
        "{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({shape}), }}",
        kind(element),
        element.size()
    );
    // The magic, the version and the length take 10 bytes, and the data starts at a multiple of 64.
    let length = (10 + text.len() + 1).next_multiple_of(64) - 10;
    let text = format!("{text:<0$}\n", length - 1);
    [b"\x93NUMPY\x01\x00", &(length as u16).to_le_bytes()[..], text.as_bytes()].concat()
}

/// The value of the element that `bytes` start with.
#[inline]
pub fn number(element: Element, bytes: &[u8]) -> f64 {
    fn read<T: bytemuck::Pod>(bytes: &[u8]) -> T {
        bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
    }
    match element {
        Element::Bool | Element::U8 => bytes[0].into(),
        Element::I8 => read::<i8>(bytes).into(),
        Element::U16 => read::<u16>(bytes).into(),
        Element::I16 => read::<i16>(bytes).into(),
        Element::U32 => read::<u32>(bytes).into(),
        Element::I32 => read::<i32>(bytes).into(),
        Element::U64 => read::<u64>(bytes) as f64,
        Element::I64 => read::<i64>(bytes) as f64,
        Element::F8E4M3 => fp8::E4M3.to_f32(bytes[0]).into(),
        Element::F8E5M2 => fp8::E5M2.to_f32(bytes[0]).into(),
        Element::F16 => read::<f16>(bytes).into(),
        Element::Bf16 => read::<bf16>(bytes).into(),
        Element::F32 => read::<f32>(bytes).into(),
        Element::F64 => read(bytes),
    }
}
