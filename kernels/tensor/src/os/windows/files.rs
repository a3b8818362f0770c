//! Files that several processes may want.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::Storage::FileSystem::LockFile;

/// Whether no other open file has the claim, which this one then keeps until it is closed. Anyone can still read.
pub fn try_claim(file: &File) -> bool {
    // A lock on Windows keeps readers out, so this one is on a byte far past the end.
    let [offset_low, offset_high] = [0, 1 << 30];
    // SAFETY: the handle is open.
    unsafe { LockFile(file.as_raw_handle(), offset_low, offset_high, 1, 0) != 0 }
}

/// Only one thread at a time may write to the file.
pub fn write_all_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
