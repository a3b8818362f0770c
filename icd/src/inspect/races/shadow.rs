//! The latest accesses to each part of memory.

use hashbrown::HashMap;

use super::order::Moment;

const PAGE_BYTES: usize = 256;
/// The most bytes that a cell stands for.
const WORD_BYTES: usize = 4;

/// An access. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub moment: Moment,
    pub site: u32,
}

impl Stamp {
    pub fn exists(&self) -> bool {
        self.moment.workgroup != 0
    }
}

/// One, two or four bytes, which have only been accessed together.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    /// The latest plain write.
    pub write: Stamp,
    /// What it wrote, unless an atomic may have changed that.
    pub value: Option<u32>,
    /// Whether unordered writes agreed on the value, so that a read may follow any of them.
    pub is_agreed: bool,
    /// Two of the reads and atomics since.
    pub others: [Stamp; 2],
}

#[derive(Default)]
pub struct Shadow {
    /// The cells of one page all have the same size.
    pages: Vec<Vec<Cell>>,
    positions: HashMap<usize, usize>,
    /// The number and the position of the page that was used last.
    latest: Option<(usize, usize)>,
    cells: usize,
}

impl Shadow {
    pub fn bytes(&self) -> usize {
        self.cells * size_of::<Cell>()
    }

    /// The cell at `address` and its size, which is at most `length`. `None` for lack of memory.
    #[inline]
    pub fn cell(&mut self, address: usize, length: usize) -> Option<(&mut Cell, usize)> {
        let number = address / PAGE_BYTES;
        let position = match self.latest {
            Some((latest, position)) if latest == number => position,
            _ => self.find(number)?,
        };
        let wanted_bits = (address | WORD_BYTES).trailing_zeros().min(length.ilog2());
        if self.pages[position].len() < PAGE_BYTES >> wanted_bits {
            self.split(position, 1 << wanted_bits)?;
        }
        let page = &mut self.pages[position];
        let bits = PAGE_BYTES.ilog2() - page.len().ilog2();
        Some((&mut page[(address % PAGE_BYTES) >> bits], 1 << bits))
    }

    fn find(&mut self, number: usize) -> Option<usize> {
        self.positions.try_reserve(1).ok()?;
        self.pages.try_reserve(1).ok()?;
        let position = *self.positions.entry(number).or_insert_with(|| {
            self.pages.push(Vec::new());
            self.pages.len() - 1
        });
        self.latest = Some((number, position));
        Some(position)
    }

    /// Gives a page cells of a smaller `size`, or its first ones.
    fn split(&mut self, position: usize, size: usize) -> Option<()> {
        let old = &self.pages[position];
        let mut cells = Vec::new();
        cells.try_reserve_exact(PAGE_BYTES / size).ok()?;
        for cell in old {
            let part =
                |start| Cell { value: cell.value.map(|value| bytes_of(value.into(), start, size)), ..*cell };
            cells.extend((0..PAGE_BYTES / old.len()).step_by(size).map(part));
        }
        cells.resize(PAGE_BYTES / size, Cell::default());
        self.cells += cells.len() - old.len();
        self.pages[position] = cells;
        Some(())
    }
}

/// Up to four bytes of a number, from byte `start` on.
pub fn bytes_of(value: u64, start: usize, size: usize) -> u32 {
    value.unbounded_shr(8 * start as u32) as u32 & u32::MAX >> (32 - 8 * size)
}
