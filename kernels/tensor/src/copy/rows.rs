use super::plan::Plan;
#[cfg(target_arch = "x86_64")]
use super::shuffle::Shuffle;
use crate::{Isa, atomic_bytes};

/// Copies runs of equally spaced cells, by the method that suits the length of their rows.
pub struct RowCopier<'a> {
    plan: &'a Plan,
    #[cfg(target_arch = "x86_64")]
    shuffle: Option<Shuffle>,
}

impl<'a> RowCopier<'a> {
    pub fn new(
        #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] isa: Isa,
        plan: &'a Plan,
    ) -> Self {
        Self {
            plan,
            #[cfg(target_arch = "x86_64")]
            shuffle: Shuffle::new(isa, plan),
        }
    }

    /// # Safety
    ///
    /// The `count` cells at `source` must be readable, and those at `destination` writable.
    #[inline]
    pub unsafe fn copy(&self, source: *const u8, destination: *mut u8, count: usize) {
        #[cfg(target_arch = "x86_64")]
        if let Some(shuffle) = &self.shuffle {
            // SAFETY: the caller's promise.
            return unsafe { shuffle.copy(source, destination, count) };
        }
        // SAFETY: the caller's promise; each width is at most the row's length.
        unsafe {
            match self.plan.row_bytes {
                1 => self.copy_in_words::<1, false>(source, destination, count),
                2..4 => self.copy_in_words::<2, false>(source, destination, count),
                4..8 => self.copy_in_words::<4, false>(source, destination, count),
                8..16 => self.copy_in_words::<8, false>(source, destination, count),
                16..32 => self.copy_in_words::<16, false>(source, destination, count),
                32..64 => self.copy_in_words::<32, false>(source, destination, count),
                64..128 => self.copy_in_words::<64, false>(source, destination, count),
                _ => self.copy_in_words::<64, true>(source, destination, count),
            }
        }
    }

    /// Moves each row as whole words, of which the last may overlap the one before, so that no row costs
    /// a call or a branch on its length. Rows that are not `LONG` have at most two words.
    #[inline(always)]
    unsafe fn copy_in_words<const WIDTH: usize, const LONG: bool>(
        &self,
        source: *const u8,
        destination: *mut u8,
        count: usize,
    ) {
        let row_bytes = self.plan.row_bytes;
        let step = self.plan.inner();
        let last = row_bytes - WIDTH;
        // SAFETY: every word lies inside a row, for which the caller vouches.
        let copy_row = |from: usize, to: usize| unsafe {
            let (from, to) = (source.add(from), destination.add(to));
            if LONG {
                return atomic_bytes::copy(from, to, row_bytes);
            }
            atomic_bytes::copy_fixed::<WIDTH>(from, to);
            if last != 0 {
                atomic_bytes::copy_fixed::<WIDTH>(from.add(last), to.add(last));
            }
        };
        let starts = (0..count).map(|cell| (cell * step.source, cell * step.destination));
        match &self.plan.cell[..] {
            [_] => starts.for_each(|(from, to)| copy_row(from, to)),
            rows => {
                starts.for_each(|(from, to)| rows.iter().for_each(|row| copy_row(from + row.0, to + row.1)))
            }
        }
    }
}
