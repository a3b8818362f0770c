use std::ptr;

use super::plan::{Axis, Plan};
#[cfg(target_arch = "x86_64")]
use super::shuffle::Shuffle;
use crate::Isa;

/// Copies runs of equally spaced rows, by the method that suits their length.
pub struct RowCopier {
    isa: Isa,
    row_bytes: usize,
    step: Axis,
    #[cfg(target_arch = "x86_64")]
    shuffle: Option<Shuffle>,
}

impl RowCopier {
    pub fn new(isa: Isa, plan: &Plan) -> Self {
        Self {
            isa,
            row_bytes: plan.row_bytes,
            step: plan.inner(),
            #[cfg(target_arch = "x86_64")]
            shuffle: Shuffle::new(isa, plan.row_bytes, plan.inner()),
        }
    }

    /// # Safety
    ///
    /// The `count` rows at `source` must be readable, those at `destination` writable, and the two disjoint.
    #[inline]
    pub unsafe fn copy(&self, source: *const u8, destination: *mut u8, count: usize) {
        #[cfg(target_arch = "x86_64")]
        if let Some(shuffle) = &self.shuffle {
            // SAFETY: the caller's promise.
            return unsafe { shuffle.copy(source, destination, count) };
        }
        self.isa.vectorize(
            #[inline(always)]
            // SAFETY: the caller's promise; each width is at most the row's length.
            || unsafe {
                match self.row_bytes {
                    1 => self.copy_in_words::<1, false>(source, destination, count),
                    2..4 => self.copy_in_words::<2, false>(source, destination, count),
                    4..8 => self.copy_in_words::<4, false>(source, destination, count),
                    8..16 => self.copy_in_words::<8, false>(source, destination, count),
                    16..32 => self.copy_in_words::<16, false>(source, destination, count),
                    32..64 => self.copy_in_words::<32, false>(source, destination, count),
                    _ => self.copy_in_words::<64, true>(source, destination, count),
                }
            },
        );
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
        let (last, step) = (self.row_bytes - WIDTH, self.step);
        for row in 0..count {
            // SAFETY: every word lies inside a row, for which the caller vouches.
            unsafe {
                let (from, to) = (source.add(row * step.source), destination.add(row * step.destination));
                if LONG {
                    ptr::copy_nonoverlapping(from, to, self.row_bytes);
                } else {
                    ptr::copy_nonoverlapping(from, to, WIDTH);
                    if last != 0 {
                        ptr::copy_nonoverlapping(from.add(last), to.add(last), WIDTH);
                    }
                }
            }
        }
    }
}
