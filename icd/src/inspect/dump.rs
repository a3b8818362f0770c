//! Tensors as `.npy` files with an index. Files are numbered; the application's names appear in the index only.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use softtensor_tensor::{Element, TensorRef};

use super::JsonList;
use super::probe::runs;

pub struct Dump {
    index: Arc<JsonList>,
}

impl Dump {
    pub fn open(folder: &Path) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        Ok(Self { index: JsonList::open(&folder.join("index.json"))? })
    }

    pub fn path(&self) -> &Path {
        self.index.path()
    }

    /// `entry` is a JSON object that says where the tensor comes from.
    pub fn write(&self, tensor: &TensorRef, mut entry: Value) -> io::Result<()> {
        self.index.append_with(|number| {
            let name = format!("{number:06}.npy");
            write_npy(&self.index.path().with_file_name(&name), tensor)?;
            entry["file"] = json!(name);
            entry["shape"] = json!(tensor.layout().dims());
            entry["type"] = json!(format!("{:?}", tensor.element()).to_lowercase());
            Ok(entry)
        })
    }
}

fn write_npy(path: &Path, tensor: &TensorRef) -> io::Result<()> {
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
    let mut file = BufWriter::new(File::create(path)?);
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
