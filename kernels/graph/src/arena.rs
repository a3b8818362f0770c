//! Memory that the driver holds for a graph.

use softtensor_tensor::{Span, os};

use crate::{Error, Result};

/// Zeroed memory of the driver's own.
pub(crate) struct Arena(os::Pages);

impl Arena {
    pub fn new(size: usize) -> Result<Self> {
        os::map_eagerly(size).map(Self).map_err(|_| Error::OutOfMemory(size))
    }

    pub fn span(&self) -> Span<'_> {
        // SAFETY: the mapping is writable and lives as long as `self`.
        unsafe { Span::from_raw(self.0.as_mut_ptr(), self.0.len()) }
    }
}
