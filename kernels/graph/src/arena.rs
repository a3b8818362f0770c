//! Memory that the driver holds for a graph.

use memmap2::{MmapOptions, MmapRaw};
use softtensor_tensor::{Span, os};

use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed memory of the driver's own.
pub(crate) struct Arena(MmapRaw);

impl Arena {
    /// All of it is about to be written, so its pages are asked for in one go.
    pub fn new(size: usize) -> Result<Self> {
        let mut options = MmapOptions::new();
        let is_large = size >= HUGE_PAGE;
        if is_large {
            // Linux aligns a mapping of whole huge pages.
            options.len(size.next_multiple_of(HUGE_PAGE));
        } else {
            options.len(size).populate();
        }
        let map = MmapRaw::from(options.map_anon().map_err(|_| Error::OutOfMemory(size))?);
        if is_large {
            os::prefer_huge_pages(&map, 0, size / HUGE_PAGE * HUGE_PAGE);
            os::populate_pages(&map, size);
        }
        Ok(Self(map))
    }

    pub fn span(&self) -> Span<'_> {
        // SAFETY: the mapping is writable and lives as long as `self`.
        unsafe { Span::from_raw(self.0.as_mut_ptr(), self.0.len()) }
    }
}
