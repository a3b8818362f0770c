//! Counts the bytes of the one memory heap.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::mapping_cache::MappingCache;
use crate::core::error::Message;
use crate::objects::prelude::*;

/// The bytes that all instances have reserved.
static PROCESS_USAGE: AtomicU64 = AtomicU64::new(0);

pub struct Heap {
    size: u64,
    used: Arc<AtomicU64>,
    pub(super) mapping_cache: Arc<MappingCache>,
}

/// Bytes of the heap, given back on release or drop.
pub struct Reservation {
    bytes: AtomicU64,
    used: Arc<AtomicU64>,
}

impl Heap {
    /// All devices of an instance count in the same `used`.
    pub fn new(size: u64, used: Arc<AtomicU64>) -> Self {
        Self { size, used, mapping_cache: Arc::default() }
    }

    pub fn process_usage() -> u64 {
        PROCESS_USAGE.load(Relaxed)
    }

    pub fn reserve(&self, bytes: u64) -> Result<Reservation> {
        match self
            .used
            .fetch_update(Relaxed, Relaxed, |used| used.checked_add(bytes).filter(|&sum| sum <= self.size))
        {
            Ok(_) => {
                PROCESS_USAGE.fetch_add(bytes, Relaxed);
                Ok(Reservation { bytes: AtomicU64::new(bytes), used: self.used.clone() })
            }
            Err(used) => {
                let text = format!(
                    "{bytes} bytes do not fit in the heap, which has {} of {} left",
                    self.size - used,
                    self.size
                );
                Err(Error::new(
                    vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
                    Message::new("out-of-memory", &[], text),
                ))
            }
        }
    }
}

impl Reservation {
    pub fn release(&self) {
        let bytes = self.bytes.swap(0, Relaxed);
        self.used.fetch_sub(bytes, Relaxed);
        PROCESS_USAGE.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release();
    }
}
