//! Finds the ranges that hold an address, among many that may overlap.

use std::ops::Range;

use hashbrown::HashMap;
use smallvec::SmallVec;

/// A range is listed in the one or two cells that it touches, of a grid whose cells are at least as long as it is.
#[derive(Default)]
pub struct RangeIndex {
    /// By the logarithm of a cell's length and the cell's number.
    cells: HashMap<(u32, usize), Vec<usize>>,
    /// The logarithms that are in use.
    grids: Vec<u32>,
}

impl RangeIndex {
    pub fn insert(&mut self, range: Range<usize>, id: usize) {
        if range.is_empty() {
            return;
        }
        let grid = range.len().next_power_of_two().ilog2();
        if !self.grids.contains(&grid) {
            self.grids.push(grid);
        }
        for cell in range.start >> grid..=(range.end - 1) >> grid {
            self.cells.entry((grid, cell)).or_default().push(id);
        }
    }

    /// The ids of all the ranges that hold the address, and of some that lie near it.
    pub fn candidates(&self, address: usize) -> SmallVec<[usize; 8]> {
        let cells = self.grids.iter().filter_map(|&grid| self.cells.get(&(grid, address >> grid)));
        cells.flatten().copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_that_holds_an_address_is_a_candidate() {
        let ranges =
            Vec::from_iter((0..70).flat_map(|start| (0..70).map(move |length| start..start + length)));
        let mut index = RangeIndex::default();
        ranges.iter().enumerate().for_each(|(id, range)| index.insert(range.clone(), id));
        for address in 0..150 {
            let mut found = index.candidates(address).to_vec();
            found.retain(|&id| ranges[id].contains(&address));
            found.sort();
            assert_eq!(found, Vec::from_iter((0..ranges.len()).filter(|&id| ranges[id].contains(&address))));
        }
    }

    #[test]
    fn ranges_that_lie_side_by_side_give_few_candidates() {
        let mut index = RangeIndex::default();
        (0..1000).for_each(|id| index.insert(40 * id..40 * (id + 1), id));
        assert!((0..40_000).all(|address| index.candidates(address).len() <= 3));
    }
}
