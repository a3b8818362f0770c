//! A JSON array in a file that is complete after every element, so that a crash leaves it readable.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

const END: &str = "\n]\n";

pub struct JsonList {
    path: PathBuf,
    file: File,
    /// The elements so far, and the bytes before the closing bracket.
    written: Mutex<(u64, u64)>,
}

/// Every instance of a process adds to the same list, where a second open would wipe the first one's.
static OPEN: Mutex<BTreeMap<PathBuf, Arc<JsonList>>> = Mutex::new(BTreeMap::new());

impl JsonList {
    pub fn open(path: &Path) -> io::Result<Arc<Self>> {
        let (path, mut open) = (std::path::absolute(path)?, OPEN.lock());
        if let Some(list) = open.get(&path).filter(|_| path.exists()) {
            return Ok(list.clone());
        }
        let file = File::create(&path)?;
        file.write_all_at(format!("[{END}").as_bytes(), 0)?;
        let list = Arc::new(Self { path: path.clone(), file, written: Mutex::new((0, 1)) });
        open.insert(path, list.clone());
        Ok(list)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn append(&self, element: &Value) -> io::Result<()> {
        self.append_with(|_| Ok(element.clone()))
    }

    /// `element` gets its index in the list.
    pub fn append_with(&self, element: impl FnOnce(u64) -> io::Result<Value>) -> io::Result<()> {
        let (count, length) = &mut *self.written.lock();
        let text = format!("{}\n{}{END}", if *count == 0 { "" } else { "," }, element(*count)?);
        self.file.write_all_at(text.as_bytes(), *length)?;
        *count += 1;
        *length += (text.len() - END.len()) as u64;
        Ok(())
    }
}
