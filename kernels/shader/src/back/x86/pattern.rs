//! How the lanes of an access lie in memory, where their offsets are constants.

use std::array::from_fn;
use std::ops::Range;

use smallvec::SmallVec;

use super::select::Selector;
use super::target::Target;
use crate::ir::SUBGROUP_SIZE;
use crate::ir::{Value, operand};

/// Lanes further apart than this count as scattered, so that distances fit an instruction.
const MAX_DISTANCE: u32 = 1 << 28;

/// The offsets of a slice's lanes, from the lowest.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub lowest: u32,
    distances: [u32; SUBGROUP_SIZE as usize],
    target: Target,
}

impl Pattern {
    pub fn distances(&self) -> &[u32] {
        &self.distances[..self.target.lanes()]
    }

    pub fn furthest(&self) -> u32 {
        self.distances.into_iter().fold(0, u32::max)
    }

    pub fn has_step(&self, step: u32) -> bool {
        (0..).zip(self.distances()).all(|(lane, &distance)| distance == lane * step)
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
            covered = start + self.target.vector_bytes() as u32 - bytes + 1;
        }
        (starts.len() <= limit).then_some(starts)
    }

    /// Where a lane's bytes start, if the vectors at `starts` are put end to end.
    pub fn place(&self, lane: usize, starts: &[u32]) -> u32 {
        let vector = starts.partition_point(|&start| start <= self.distances[lane]) - 1;
        (vector * self.target.vector_bytes()) as u32 + self.distances[lane] - starts[vector]
    }
}

impl Selector<'_> {
    /// The offsets of slice `index` of an access, if they are constants.
    pub fn pattern(&self, value: Value, index: usize) -> Option<Pattern> {
        let offset = self.function[value].args[operand::OFFSET];
        let lanes = self.target.lanes();
        let offsets: [u32; SUBGROUP_SIZE as usize] =
            match (self.bits(offset), &self.facts.lanes[offset.index()]) {
                (Some(bits), _) => from_fn(|_| bits as u32),
                (None, known) => {
                    let known = known.as_ref()?;
                    from_fn(|lane| known[index * lanes + lane % lanes])
                }
            };
        let lowest = offsets.into_iter().min_by_key(|&offset| offset as i32)?;
        let distances = offsets.map(|offset| offset.wrapping_sub(lowest));
        Some(Pattern { lowest, distances, target: self.target })
            .filter(|pattern| pattern.furthest() < MAX_DISTANCE)
    }

    /// Whether the lanes of an access are known to follow one another.
    pub fn is_dense(&self, value: Value, bytes: u32) -> bool {
        (0..self.slices)
            .all(|index| self.pattern(value, index).is_some_and(|pattern| pattern.has_step(bytes)))
    }
}
