//! Addresses for buffers, shared between those that are never needed at the same time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use memmap2::{Advice, MmapOptions, MmapRaw};
use softtensor_operators::{BufferId, OVERREAD};
use softtensor_tensor::Span;

use crate::{Error, Result};

const ALIGNMENT: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// The most slots that [`centred`] searches for each tenant.
const MAX_SLOTS: usize = 64;

/// A buffer that is needed from step `first` to step `last`.
pub(crate) struct Tenant {
    pub buffer: BufferId,
    pub size: usize,
    pub first: usize,
    pub last: usize,
}

#[derive(Default)]
struct Plan {
    offsets: Vec<(BufferId, usize)>,
    size: usize,
}

/// Gives each tenant an offset, and returns the size of the whole. [`OVERREAD`] bytes follow any buffer.
pub(crate) fn plan(mut tenants: Vec<Tenant>, mut assign: impl FnMut(BufferId, usize)) -> usize {
    tenants.iter_mut().for_each(|tenant| tenant.size = tenant.size.next_multiple_of(ALIGNMENT));
    let compact = compact(&mut tenants);
    let plan = centred(&mut tenants).filter(|plan| plan.size / 3 <= compact.size / 2).unwrap_or(compact);
    plan.offsets.into_iter().for_each(|(buffer, offset)| assign(buffer, offset));
    plan.size + OVERREAD
}

/// Puts each tenant, largest first, in the middle of the first slot that is free for its lifetime.
///
/// Threads divide every buffer alike. Where buffers share a middle, a thread mostly writes over what it had
/// itself, and need not fetch those lines from another core.
fn centred(tenants: &mut [Tenant]) -> Option<Plan> {
    struct Slot {
        offset: usize,
        size: usize,
        /// The last step of each lease, by its first.
        leases: BTreeMap<usize, usize>,
    }
    tenants.sort_by_key(|tenant| Reverse(tenant.size));
    let (mut plan, mut slots) = (Plan::default(), Vec::<Slot>::new());
    for tenant in tenants {
        let is_free = |slot: &Slot| {
            slot.leases.range(..=tenant.last).next_back().is_none_or(|(_, &last)| last < tenant.first)
        };
        let index = slots.iter().position(is_free).unwrap_or(slots.len());
        if index == MAX_SLOTS {
            return None;
        } else if index == slots.len() {
            slots.push(Slot { offset: plan.size, size: tenant.size, leases: BTreeMap::new() });
            plan.size += tenant.size;
        }
        let slot = &mut slots[index];
        slot.leases.insert(tenant.first, tenant.last);
        plan.offsets
            .push((tenant.buffer, slot.offset + (slot.size - tenant.size) / 2 / ALIGNMENT * ALIGNMENT));
    }
    Some(plan)
}

/// Puts each tenant, earliest first, in the lowest gap that fits.
fn compact(tenants: &mut [Tenant]) -> Plan {
    tenants.sort_by_key(|tenant| tenant.first);
    // Sizes by offset, and places by the last step that needs them.
    let mut gaps = BTreeMap::from([(0, usize::MAX)]);
    let mut leases = BTreeMap::<(usize, usize), usize>::new();
    let mut plan = Plan::default();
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
        let size = tenant.size;
        let (&offset, &gap) = gaps.iter().find(|(_, gap)| **gap >= size).expect("the last gap is endless");
        gaps.remove(&offset);
        if gap > size {
            gaps.insert(offset + size, gap - size);
        }
        leases.insert((tenant.last, offset), size);
        plan.offsets.push((tenant.buffer, offset));
        plan.size = plan.size.max(offset + size);
    }
    plan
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
        // The longer lives need too many slots to be centred.
        [12, 80].into_iter().for_each(check_plan);
    }

    #[test]
    fn buffers_that_follow_each_other_share_a_middle() {
        let tenant = |(buffer, size)| Tenant { buffer, size, first: buffer, last: buffer + 1 };
        let mut offsets = [0; 3];
        plan([4096, 2048, 1024].into_iter().enumerate().map(tenant).collect(), |buffer, offset| {
            offsets[buffer] = offset
        });
        assert_eq!(offsets, [0, 4096, 1536]);
    }

    fn check_plan(longest: usize) {
        let mut random = fastrand::Rng::with_seed(7);
        let lives: Vec<_> =
            (0..400).map(|_| (random.usize(..200), random.usize(..longest), random.usize(1..3000))).collect();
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
        assert!(total < lives.iter().map(|life| life.2).sum::<usize>() * longest / 60);
    }
}
