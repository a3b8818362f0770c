//! Small mappings that were freed, kept for the next allocations. Zeroing one costs far less than mapping another.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use antidote::Mutex;
use memmap2::MmapRaw;

const LARGEST: usize = 256 << 10;
const MOST: usize = 32;

/// The newest come first.
#[derive(Default)]
pub struct Spares(Mutex<VecDeque<MmapRaw>>);

/// A private mapping, which joins the spares when it is dropped.
pub struct Mapping {
    pages: Option<MmapRaw>,
    spares: Arc<Spares>,
}

impl Spares {
    /// `length` zeroed bytes: a spare mapping, or else the one that `map` makes.
    pub fn take<E>(
        self: &Arc<Self>,
        length: usize,
        map: impl FnOnce() -> Result<MmapRaw, E>,
    ) -> Result<Mapping, E> {
        let mut spares = self.0.lock();
        let spare =
            spares.iter().position(|pages| pages.len() == length).and_then(|index| spares.remove(index));
        drop(spares);
        // SAFETY: the mapping is writable, and nothing else refers to it.
        let spare = spare.inspect(|pages| unsafe { pages.as_mut_ptr().write_bytes(0, length) });
        Ok(Mapping { pages: Some(spare.map_or_else(map, Ok)?), spares: self.clone() })
    }
}

impl Deref for Mapping {
    type Target = MmapRaw;

    fn deref(&self) -> &MmapRaw {
        self.pages.as_ref().expect("only dropping takes the pages")
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if let Some(pages) = self.pages.take_if(|pages| pages.len() <= LARGEST) {
            let mut spares = self.spares.0.lock();
            spares.truncate(MOST - 1);
            spares.push_front(pages);
        }
    }
}
