//! Small mappings that were freed, kept for the next allocations. Zeroing one costs far less than mapping another.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use antidote::Mutex;
use softtensor_tensor::os::Pages;

const LARGEST: usize = 256 << 10;
const MOST: usize = 32;

/// The newest come first.
#[derive(Default)]
pub struct MappingCache(Mutex<VecDeque<Pages>>);

/// A private mapping, which joins the cache when it is dropped.
pub struct CachedMapping {
    pages: Option<Pages>,
    cache: Arc<MappingCache>,
}

impl MappingCache {
    /// `length` zeroed bytes: a spare mapping, or else the one that `map` makes.
    pub fn take<E>(
        self: &Arc<Self>,
        length: usize,
        map: impl FnOnce() -> Result<Pages, E>,
    ) -> Result<CachedMapping, E> {
        let mut kept = self.0.lock();
        let spare = kept.iter().position(|pages| pages.len() == length).and_then(|index| kept.remove(index));
        drop(kept);
        // SAFETY: the mapping is writable, and nothing else refers to it.
        let spare = spare.inspect(|pages| unsafe { pages.as_mut_ptr().write_bytes(0, length) });
        Ok(CachedMapping { pages: Some(spare.map_or_else(map, Ok)?), cache: self.clone() })
    }
}

impl Deref for CachedMapping {
    type Target = Pages;

    fn deref(&self) -> &Pages {
        self.pages.as_ref().expect("only dropping takes the pages")
    }
}

impl Drop for CachedMapping {
    fn drop(&mut self) {
        if let Some(pages) = self.pages.take_if(|pages| pages.len() <= LARGEST) {
            let mut kept = self.cache.0.lock();
            kept.truncate(MOST - 1);
            kept.push_front(pages);
        }
    }
}
