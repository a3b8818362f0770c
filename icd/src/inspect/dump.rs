//! Tensors as `.npy` files with an index. Files are numbered; the application's names appear in the index only.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use softtensor_tensor::os::first_free;
use softtensor_tensor::{Element, TensorRef};

use super::command::runs;
use super::json_list::JsonList;

pub struct Dump {
    index: JsonList,
    next_number: AtomicU64,
}

pub fn is_dump_file_name(name: &str) -> bool {
    name.strip_suffix(".npy").is_some_and(|stem| stem.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Dump {
    /// The files go into the folder of the index.
    pub fn new(index: JsonList) -> Self {
        Self { index, next_number: AtomicU64::new(0) }
    }

    pub fn path(&self) -> &Path {
        self.index.path()
    }

    /// `entry` is a JSON object that says where the tensor comes from.
    pub fn write(&self, tensor: &TensorRef, mut entry: Value) -> io::Result<()> {
        let numbers = std::iter::repeat_with(|| self.next_number.fetch_add(1, Ordering::Relaxed));
        let (name, file) = first_free(numbers, |number| {
            let name = format!("{number:06}.npy");
            File::create_new(self.index.path().with_file_name(&name)).map(|file| (name, file))
        })?;
        write_npy(file, tensor)?;
        entry["file"] = json!(name);
        entry["shape"] = json!(tensor.layout().dims());
        entry["type"] = json!(format!("{:?}", tensor.element()).to_lowercase());
        self.index.append(&entry)
    }
}

fn write_npy(file: File, tensor: &TensorRef) -> io::Result<()> {
    let kind = match tensor.element() {
        Element::Bool => 'b',
        Element::I8 | Element::I16 | Element::I32 | Element::I64 => 'i',
        Element::F16 | Element::F32 | Element::F64 => 'f',
        // NumPy has no bfloat16 or float8, so those are stored as their bits.
        _ => 'u',
    };
    let shape: String = tensor.layout().dims().iter().map(|dim| format!("{dim}, ")).collect();
    let header = format!(
        "{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({shape}), }}",
        tensor.element().size()
    );
    // The magic, the version and the length take 10 bytes, and the data starts at a multiple of 64.
    let length = (10 + header.len() + 1).next_multiple_of(64) - 10;
    let mut file = BufWriter::new(file);
    file.write_all(b"\x93NUMPY\x01\x00")?;
    file.write_all(&(length as u16).to_le_bytes())?;
    writeln!(file, "{header:<0$}", length - 1)?;
    let mut piece = vec![0; 1 << 16];
    for run in runs(tensor) {
        for start in (0..run.len()).step_by(piece.len()) {
            let part = run.clamped(start, piece.len());
            part.copy_to(&mut piece);
            file.write_all(&piece[..part.len()])?;
        }
    }
    file.flush()
}
