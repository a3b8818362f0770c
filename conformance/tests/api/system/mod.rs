//! What tests need of the operating system.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use linux::*;
#[cfg(windows)]
pub use windows::*;

/// What this process holds.
pub struct Usage {
    pub threads: u64,
    /// File descriptors or handles.
    pub handles: u64,
    pub resident_kib: u64,
    pub peak_resident_kib: u64,
    pub mapped_kib: u64,
}
