//! Addresses for buffers, shared between those that are never needed at the same time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use softtensor_operators::{BufferId, OVERREAD};

const ALIGNMENT: usize = 64;

/// The most bins that [`centred`] searches for each buffer.
const MAX_BINS: usize = 64;

/// A buffer that is needed from step `first` to step `last`.
pub(super) struct LiveRange {
    pub buffer: BufferId,
    pub size: usize,
    pub first: usize,
    pub last: usize,
}

#[derive(Default)]
struct Offsets {
    offsets: Vec<(BufferId, usize)>,
    size: usize,
}

/// Gives each buffer an offset, and returns the size of the whole. [`OVERREAD`] bytes follow any buffer.
pub(super) fn assign_offsets(mut ranges: Vec<LiveRange>, mut assign: impl FnMut(BufferId, usize)) -> usize {
    ranges.iter_mut().for_each(|range| range.size = range.size.next_multiple_of(ALIGNMENT));
    let compact = compact(&mut ranges);
    // Centring may take up to half as much memory again.
    let plan = centred(&mut ranges).filter(|plan| plan.size / 3 <= compact.size / 2).unwrap_or(compact);
    plan.offsets.into_iter().for_each(|(buffer, offset)| assign(buffer, offset));
    plan.size + OVERREAD
}

/// Puts each buffer, largest first, in the middle of the first bin that is free for its lifetime.
///
/// Threads divide every buffer alike. Where buffers share a middle, a thread mostly writes over what it had
/// itself, and need not fetch those lines from another core.
fn centred(ranges: &mut [LiveRange]) -> Option<Offsets> {
    struct Bin {
        offset: usize,
        size: usize,
        /// The last step of each lease, by its first.
        leases: BTreeMap<usize, usize>,
    }
    ranges.sort_by_key(|range| Reverse(range.size));
    let mut plan = Offsets::default();
    let mut bins = Vec::<Bin>::new();
    for range in ranges {
        let is_free = |bin: &Bin| {
            bin.leases.range(..=range.last).next_back().is_none_or(|(_, &last)| last < range.first)
        };
        let index = bins.iter().position(is_free).unwrap_or(bins.len());
        if index == MAX_BINS {
            return None;
        } else if index == bins.len() {
            bins.push(Bin { offset: plan.size, size: range.size, leases: BTreeMap::new() });
            plan.size += range.size;
        }
        let bin = &mut bins[index];
        bin.leases.insert(range.first, range.last);
        plan.offsets.push((range.buffer, bin.offset + (bin.size - range.size) / 2 / ALIGNMENT * ALIGNMENT));
    }
    Some(plan)
}

/// Puts each buffer, earliest first, in the lowest gap that fits.
fn compact(ranges: &mut [LiveRange]) -> Offsets {
    ranges.sort_by_key(|range| range.first);
    // Sizes by offset, and places by the last step that needs them.
    let mut gaps = BTreeMap::from([(0, usize::MAX)]);
    let mut leases = BTreeMap::<(usize, usize), usize>::new();
    let mut plan = Offsets::default();
    for range in ranges {
        while let Some(lease) = leases.first_entry().filter(|lease| lease.key().0 < range.first) {
            let ((_, mut offset), mut size) = lease.remove_entry();
            size += gaps.remove(&(offset + size)).unwrap_or(0);
            if let Some((&before, &gap)) =
                gaps.range(..offset).next_back().filter(|(start, gap)| *start + *gap == offset)
            {
                (offset, size) = (before, gap + size);
            }
            gaps.insert(offset, size);
        }
        let size = range.size;
        let (&offset, &gap) = gaps.iter().find(|(_, gap)| **gap >= size).expect("the last gap is endless");
        gaps.remove(&offset);
        if gap > size {
            gaps.insert(offset + size, gap - size);
        }
        leases.insert((range.last, offset), size);
        plan.offsets.push((range.buffer, offset));
        plan.size = plan.size.max(offset + size);
    }
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_that_are_live_together_never_overlap() {
        // The longer lives need too many bins to be centred.
        [12, 80].into_iter().for_each(check_plan);
    }

    #[test]
    fn buffers_that_follow_each_other_share_a_middle() {
        let range = |(buffer, size)| LiveRange { buffer, size, first: buffer, last: buffer + 1 };
        let mut offsets = [0; 3];
        assign_offsets([4096, 2048, 1024].into_iter().enumerate().map(range).collect(), |buffer, offset| {
            offsets[buffer] = offset
        });
        assert_eq!(offsets, [0, 4096, 1536]);
    }

    fn check_plan(longest: usize) {
        let mut random = fastrand::Rng::with_seed(7);
        let lives: Vec<_> =
            (0..400).map(|_| (random.usize(..200), random.usize(..longest), random.usize(1..3000))).collect();
        let range = |(buffer, &(first, span, size))| LiveRange { buffer, size, first, last: first + span };
        let mut offsets = vec![0; lives.len()];
        let total = assign_offsets(lives.iter().enumerate().map(range).collect(), |buffer, offset| {
            offsets[buffer] = offset
        });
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
