//! Arrays in memory, and as `.npy` files.

use std::fmt;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use softtensor_npy as npy;
use softtensor_tensor::{Element, fp8};

/// Packed, row-major and little-endian.
pub struct Array {
    pub element: Element,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// NumPy's name for the type, or that of `ml_dtypes`.
pub fn type_name(element: Element) -> String {
    match element {
        Element::Bool => "bool".into(),
        Element::Bf16 => "bfloat16".into(),
        Element::F8E4M3 => "float8_e4m3fn".into(),
        Element::F8E5M2 => "float8_e5m2".into(),
        _ => {
            let kind = match npy::kind(element) {
                'i' => "int",
                'u' => "uint",
                _ => "float",
            };
            format!("{kind}{}", 8 * element.size())
        }
    }
}

/// For each element in row-major order, its position in memory with these strides.
pub fn positions(shape: &[usize], strides: &[usize]) -> Vec<usize> {
    let mut positions = vec![0];
    for (&length, &stride) in shape.iter().zip(strides) {
        positions =
            positions.iter().flat_map(|&base| (0..length).map(move |step| base + step * stride)).collect();
    }
    positions
}

impl Array {
    pub fn read(path: &Path) -> Result<Self> {
        let parse = || Self::parse(std::fs::read(path)?);
        parse().with_context(|| format!("cannot read {path:?}"))
    }

    fn parse(mut file: Vec<u8>) -> Result<Self> {
        ensure!(
            !file.starts_with(b"PK"),
            "it is an archive, such as .npz or .pt; write one array with numpy.save"
        );
        ensure!(file.starts_with(b"\x93NUMPY"), "it is not a .npy file; write one with numpy.save");
        let mut rest = &file[..];
        let header = NpyHeader::from_reader(&mut rest).context("its header is damaged")?;
        let DType::Plain(stored) = header.dtype() else {
            bail!("it holds records, but must hold plain numbers")
        };
        let element = match (stored.type_char(), stored.size_field()) {
            (TypeChar::Bool, 1) => Element::Bool,
            (TypeChar::Int, 1) => Element::I8,
            (TypeChar::Int, 2) => Element::I16,
            (TypeChar::Int, 4) => Element::I32,
            (TypeChar::Int, 8) => Element::I64,
            // NumPy saves the narrow floats of ml_dtypes as raw data.
            (TypeChar::Uint | TypeChar::RawData, 1) => Element::U8,
            (TypeChar::Uint | TypeChar::RawData, 2) => Element::U16,
            (TypeChar::Uint, 4) => Element::U32,
            (TypeChar::Uint, 8) => Element::U64,
            (TypeChar::Float, 2) => Element::F16,
            (TypeChar::Float, 4) => Element::F32,
            (TypeChar::Float, 8) => Element::F64,
            _ => bail!("its type is {stored}, but must be a boolean, an integer or a float"),
        };
        let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
        let size = element.size();
        let expected = shape.iter().copied().fold(size, usize::saturating_mul);
        ensure!(expected > 0, "its shape is {shape:?}, which has no elements");
        ensure!(
            rest.len() >= expected,
            "it is cut short: the shape {shape:?} needs {expected} bytes, and it has {}",
            rest.len()
        );
        file.drain(..file.len() - rest.len());
        file.truncate(expected);

        if stored.endianness() == Endianness::Big {
            file.chunks_mut(size).for_each(<[u8]>::reverse);
        }
        if header.order() == Order::Fortran {
            let strides: Vec<_> = header.strides().iter().map(|&stride| stride as usize * size).collect();
            file = positions(&shape, &strides)
                .into_iter()
                .flat_map(|at| &file[at..at + size])
                .copied()
                .collect();
        }
        Ok(Self { element, shape, bytes: file })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let write = || {
            let mut file = BufWriter::new(File::create(path)?);
            file.write_all(&npy::header(self.element, &self.shape))?;
            file.write_all(&self.bytes)?;
            file.flush()
        };
        write().with_context(|| format!("cannot write {path:?}"))
    }

    /// Floats are uniform from -1 to 1, and bytes take any value. Wider integers are often indices, so they are 0 or 1.
    pub fn random(element: Element, shape: Vec<usize>, random: &mut fastrand::Rng) -> Self {
        let mut bytes = vec![0; shape.iter().product::<usize>() * element.size()];
        for slot in bytes.chunks_mut(element.size()) {
            let number = 2.0 * random.f32() - 1.0;
            let bits: u64 = match element {
                Element::F8E4M3 => fp8::E4M3.round(number, true).into(),
                Element::F8E5M2 => fp8::E5M2.round(number, true).into(),
                Element::F16 => f16::from_f32(number).to_bits().into(),
                Element::Bf16 => bf16::from_f32(number).to_bits().into(),
                Element::F32 => number.to_bits().into(),
                Element::F64 => f64::from(number).to_bits(),
                Element::I8 | Element::U8 => random.u64(..256),
                _ => random.u64(..2),
            };
            slot.copy_from_slice(&bits.to_le_bytes()[..slot.len()]);
        }
        Self { element, shape, bytes }
    }
}

impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", type_name(self.element), self.shape)
    }
}
