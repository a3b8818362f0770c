//! Files that several processes may want.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

/// Whether no other open file has the claim, which this one then keeps until it is closed. Anyone can still read.
pub fn try_claim(file: &File) -> bool {
    file.try_lock().is_ok()
}

pub fn write_all_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}
