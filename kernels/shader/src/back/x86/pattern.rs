//! How the lanes of an access lie in memory, where their offsets are constants.

use std::ops::Range;

use smallvec::SmallVec;

use super::extension::Extension;
use crate::ir::CHUNK_LANES;

/// The most vectors of memory that the lanes' bytes are permuted into or out of.
pub const MAX_VECTORS: usize = 4;
/// Lanes further apart than this count as scattered, so that distances fit an instruction.
const MAX_DISTANCE: u32 = 1 << 28;

/// The offsets of a slice's lanes, from the lowest.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    pub lowest: u32,
    distances: [u32; CHUNK_LANES as usize],
    extension: Extension,
}

impl Pattern {
    /// `None` if the lanes are too far apart. AVX2's lanes come twice.
    pub fn new(offsets: [u32; CHUNK_LANES as usize], extension: Extension) -> Option<Self> {
        let lowest = offsets.into_iter().min_by_key(|&offset| offset as i32)?;
        let distances = offsets.map(|offset| offset.wrapping_sub(lowest));
        Some(Self { lowest, distances, extension }).filter(|pattern| pattern.furthest() < MAX_DISTANCE)
    }

    pub fn distances(&self) -> &[u32] {
        &self.distances[..self.extension.lanes()]
    }

    pub fn furthest(&self) -> u32 {
        self.distances.into_iter().fold(0, u32::max)
    }

    pub fn has_step(&self, step: u32) -> bool {
        (0..).zip(self.distances()).all(|(lane, &distance)| distance == lane * step)
    }

    /// Whether no two lanes share any of their `bytes` bytes.
    pub fn is_disjoint(&self, bytes: u32) -> bool {
        let mut sorted = self.distances;
        let sorted = &mut sorted[..self.extension.lanes()];
        sorted.sort_unstable();
        sorted.array_windows().all(|[first, second]| second - first >= bytes)
    }

    pub fn is_in_words(&self) -> bool {
        self.distances.iter().all(|distance| distance.is_multiple_of(4))
    }

    /// Where the fewest vectors start that hold `bytes` bytes of each of these lanes, if `limit` are enough.
    pub fn cover(&self, lanes: Range<usize>, bytes: u32, limit: usize) -> Option<SmallVec<[u32; 4]>> {
        let (mut starts, mut covered) = (SmallVec::new(), 0);
        while let Some(&start) =
            self.distances[lanes.clone()].iter().filter(|&&distance| distance >= covered).min()
        {
            starts.push(start);
            covered = start + self.extension.vector_bytes() as u32 - bytes + 1;
        }
        (starts.len() <= limit).then_some(starts)
    }

    /// Where a lane's bytes start, if the vectors at `starts` are put end to end.
    pub fn place(&self, lane: usize, starts: &[u32]) -> u32 {
        let vector = starts.partition_point(|&start| start <= self.distances[lane]) - 1;
        (vector * self.extension.vector_bytes()) as u32 + self.distances[lane] - starts[vector]
    }
}
