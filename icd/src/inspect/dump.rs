//! Tensors as `.npy` files with an index. Files are numbered; the application's names appear in the index only.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};
use softtensor_npy as npy;
use softtensor_tensor::TensorRef;
use softtensor_tensor::os::first_free;

use super::json_list::JsonList;
use super::labels::type_name;
use super::values::{statistics, visit_bytes};

pub struct Dump {
    index: JsonList,
    next_number: AtomicU64,
    next_dispatch: AtomicU64,
}

pub fn is_dump_file_name(name: &str) -> bool {
    name.strip_suffix(".npy").is_some_and(|stem| stem.bytes().all(|byte| byte.is_ascii_digit()))
}

impl Dump {
    /// The files go into the folder of the index.
    pub fn new(index: JsonList) -> Self {
        Self { index, next_number: AtomicU64::new(0), next_dispatch: AtomicU64::new(0) }
    }

    pub fn path(&self) -> &Path {
        self.index.path()
    }

    pub fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    pub fn next_dispatch(&self) -> u64 {
        self.next_dispatch.fetch_add(1, Ordering::Relaxed)
    }

    /// As [`Self::write`], with statistics in the index and no file.
    pub fn summarize(&self, tensor: &TensorRef, mut entry: Value) -> io::Result<()> {
        for (key, value) in statistics(tensor).as_object().into_iter().flatten() {
            entry[key] = value.clone();
        }
        self.list(tensor, entry)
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
        self.list(tensor, entry)
    }

    fn list(&self, tensor: &TensorRef, mut entry: Value) -> io::Result<()> {
        entry["shape"] = json!(tensor.layout().dims());
        entry["type"] = json!(type_name(tensor.element()));
        self.index.append(&entry)
    }
}

fn write_npy(file: File, tensor: &TensorRef) -> io::Result<()> {
    let mut file = BufWriter::with_capacity(1 << 16, file);
    file.write_all(&npy::header(tensor.element(), tensor.layout().dims()))?;
    let write = |piece: &[u8]| file.write_all(piece).map_or_else(ControlFlow::Break, ControlFlow::Continue);
    match visit_bytes(tensor, write) {
        ControlFlow::Break(cause) => Err(cause),
        ControlFlow::Continue(()) => file.flush(),
    }
}
