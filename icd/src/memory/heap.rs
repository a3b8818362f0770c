//! Counts the bytes of the one memory heap.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::spares::Spares;
use crate::error::Message;
use crate::prelude::*;

pub struct Heap {
    size: u64,
    used: Arc<AtomicU64>,
    pub(super) spares: Arc<Spares>,
}

/// Bytes of the heap, given back on release or drop.
pub struct Reservation {
    bytes: AtomicU64,
    used: Arc<AtomicU64>,
}

impl Heap {
    pub fn new(size: u64) -> Self {
        Self { size, used: Arc::default(), spares: Arc::default() }
    }

    pub fn reserve(&self, bytes: u64) -> Result<Reservation> {
        match self
            .used
            .fetch_update(Relaxed, Relaxed, |used| used.checked_add(bytes).filter(|&sum| sum <= self.size))
        {
            Ok(_) => Ok(Reservation { bytes: AtomicU64::new(bytes), used: self.used.clone() }),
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
        self.used.fetch_sub(self.bytes.swap(0, Relaxed), Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release();
    }
}
