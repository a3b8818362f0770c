//! A JSON array in a file that is complete after every element, so that a crash leaves it readable.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use antidote::Mutex;
use serde_json::Value;
use softtensor_tensor::os::write_all_at;

const END: &str = "\n]\n";
pub const EMPTY: &str = "[\n]\n";

const EMPTY_LENGTH: u64 = (EMPTY.len() - END.len()) as u64;

pub struct JsonList {
    path: PathBuf,
    file: File,
    /// The bytes before the closing bracket.
    length: Mutex<u64>,
}

impl JsonList {
    /// Starts a list in an empty file.
    pub fn new(path: PathBuf, file: File) -> io::Result<Self> {
        write_all_at(&file, EMPTY.as_bytes(), 0)?;
        Ok(Self { path, file, length: Mutex::new(EMPTY_LENGTH) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_empty(&self) -> bool {
        *self.length.lock() == EMPTY_LENGTH
    }

    /// Each element takes one line.
    pub fn append(&self, element: &Value) -> io::Result<()> {
        let mut length = self.length.lock();
        let separator = if *length == EMPTY_LENGTH { "" } else { "," };
        let text = format!("{separator}\n{element}{END}");
        if let Err(cause) = write_all_at(&self.file, text.as_bytes(), *length) {
            // A full disk may have taken part of the text.
            self.file.set_len(*length + END.len() as u64)?;
            write_all_at(&self.file, END.as_bytes(), *length)?;
            return Err(cause);
        }
        *length += (text.len() - END.len()) as u64;
        Ok(())
    }
}
