//! What the shader compiler makes of each shader, step by step, as a text file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use softtensor_tensor::os::first_free;

use super::report_failure;
use crate::core::reporter::Reporter;
use crate::core::settings::bad_setting;
use crate::objects::prelude::*;

pub struct ShaderDumps {
    folder: PathBuf,
    next_number: AtomicU64,
}

impl ShaderDumps {
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|cause| {
            bad_setting(format!("SOFTTENSOR_SHADER_DUMP is {folder:?}, which cannot be written: {cause}"))
        })?;
        Ok(Self { folder: folder.into(), next_number: AtomicU64::new(0) })
    }

    /// Starts the file of one shader. It replaces no other, whichever process wrote that.
    pub fn start(&self, reporter: Arc<Reporter>) -> Option<softtensor_shader::Dump> {
        let numbers = std::iter::repeat_with(|| self.next_number.fetch_add(1, Ordering::Relaxed));
        let created = first_free(numbers, |number| {
            let path = self.folder.join(format!("shader-{number:04}.txt"));
            File::create_new(&path).map(|file| (path, file))
        });
        let (path, file) =
            created.map_err(|cause| report_failure(&reporter, &self.folder, Err(cause))).ok()?;
        Some(Arc::new(move |step, code| report_failure(&reporter, &path, append(&file, step, code))))
    }
}

fn append(mut file: &File, step: &str, code: &str) -> io::Result<()> {
    file.write_all(format!("== {step} ==\n{}\n\n", code.trim_end()).as_bytes())
}
