//! Addresses for buffers, shared between those that are never needed at the same time.

use std::collections::BTreeMap;

use memmap2::{Advice, MmapOptions, MmapRaw};
use softtensor_operators::{BufferId, OVERREAD};
use softtensor_tensor::Span;

use crate::{Error, Result};

const ALIGNMENT: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// A buffer that is needed from step `first` to step `last`.
pub(crate) struct Tenant {
    pub buffer: BufferId,
    pub size: usize,
    pub first: usize,
    pub last: usize,
}

/// Gives each tenant an offset, and returns the size of the whole. [`OVERREAD`] bytes follow any buffer.
///
/// The lowest gap that fits is taken, which keeps returning to memory that is still in the cache.
pub(crate) fn plan(mut tenants: Vec<Tenant>, mut assign: impl FnMut(BufferId, usize)) -> usize {
    tenants.sort_by_key(|tenant| tenant.first);
    // Sizes by offset, and places by the last step that needs them.
    let mut gaps = BTreeMap::from([(0, usize::MAX)]);
    let mut leases = BTreeMap::<(usize, usize), usize>::new();
    let mut end = 0;
    for tenant in tenants {
        while let Some(lease) = leases.first_entry().filter(|lease| lease.key().0 < tenant.first) {
            let ((_, mut offset), mut size) = lease.remove_entry();
            size += gaps.remove(&(offset + size)).unwrap_or(0);
            if let Some((&before, &gap)) =
                gaps.range(..offset).next_back().filter(|(start, gap)| *start + *gap == offset)
            {
                (offset, size) = (before, gap + size);
            }
            gaps.insert(offset, size);
        }
        let size = tenant.size.next_multiple_of(ALIGNMENT);
        let (&offset, &gap) = gaps.iter().find(|(_, gap)| **gap >= size).expect("the last gap is endless");
        gaps.remove(&offset);
        if gap > size {
            gaps.insert(offset + size, gap - size);
        }
        leases.insert((tenant.last, offset), size);
        assign(tenant.buffer, offset);
        end = end.max(offset + size);
    }
    end + OVERREAD
}

/// Zeroed memory of the driver's own.
pub(crate) struct Arena(MmapRaw);

impl Arena {
    /// All of it is about to be written, so its pages are asked for in one go.
    pub fn new(size: usize) -> Result<Self> {
        let (mut options, is_large) = (MmapOptions::new(), size >= HUGE_PAGE);
        if is_large {
            // Linux aligns a mapping of whole huge pages.
            options.len(size.next_multiple_of(HUGE_PAGE));
        } else {
            options.len(size).populate();
        }
        let map = options.map_anon().map_err(|_| Error::OutOfMemory(size))?;
        if is_large {
            // Both are only hints.
            let _ = map.advise_range(Advice::HugePage, 0, size / HUGE_PAGE * HUGE_PAGE);
            let _ = map.advise_range(Advice::PopulateWrite, 0, size);
        }
        Ok(Self(map.into()))
    }

    pub fn span(&self) -> Span<'_> {
        // SAFETY: the mapping is writable and lives as long as `self`.
        unsafe { Span::from_raw(self.0.as_mut_ptr(), self.0.len()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_that_are_live_together_never_overlap() {
        let mut random = fastrand::Rng::with_seed(7);
        let lives: Vec<_> =
            (0..400).map(|_| (random.usize(..200), random.usize(..12), random.usize(1..3000))).collect();
        let tenant = |(buffer, &(first, span, size))| Tenant { buffer, size, first, last: first + span };
        let mut offsets = vec![0; lives.len()];
        let total =
            plan(lives.iter().enumerate().map(tenant).collect(), |buffer, offset| offsets[buffer] = offset);
        for (a, &(first, span, size)) in lives.iter().enumerate() {
            assert!(offsets[a] % ALIGNMENT == 0 && offsets[a] + size + OVERREAD <= total);
            for (b, other) in lives[..a].iter().enumerate() {
                let apart_in_time = first + span < other.0 || other.0 + other.1 < first;
                assert!(
                    apart_in_time || offsets[a] + size <= offsets[b] || offsets[b] + other.2 <= offsets[a]
                );
            }
        }
        assert!(total < lives.iter().map(|life| life.2).sum::<usize>() / 5);
    }
}
