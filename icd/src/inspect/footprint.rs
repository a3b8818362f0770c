//! The bytes of one resource that a shader has touched, as a bitmap that many threads mark with no lock.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::objects::prelude::*;

const WORD_BITS: usize = u64::BITS as usize;
const PIECE_WORDS: usize = 1024;
const PIECE_BITS: usize = PIECE_WORDS * WORD_BITS;

type Piece = OnceLock<Vec<AtomicU64>>;

fn get_or_fill<T: Default>(cell: &OnceLock<Vec<T>>, count: usize) -> Result<&[T]> {
    if let Some(items) = cell.get() {
        return Ok(items);
    }
    ensure_room(0)?;
    let items = try_collect((0..count).map(|_| T::default()))?;
    Ok(cell.get_or_init(|| items))
}

/// Pieces of the bitmap come into being when touched, so a few rows of a huge tensor cost little.
pub struct Footprint {
    size: usize,
    pieces: OnceLock<Vec<Piece>>,
}

impl Footprint {
    pub fn new(size: usize) -> Self {
        Self { size, pieces: OnceLock::new() }
    }

    /// Marks bytes inside the resource, and returns whether any was not marked before.
    pub fn mark(&self, Range { mut start, end }: Range<usize>) -> Result<bool> {
        let pieces = get_or_fill(&self.pieces, self.size.div_ceil(PIECE_BITS))?;
        let mut any_new = false;
        while start < end {
            let count = (WORD_BITS - start % WORD_BITS).min(end - start);
            let bits = u64::MAX >> (WORD_BITS - count) << (start % WORD_BITS);
            let piece = get_or_fill(&pieces[start / PIECE_BITS], PIECE_WORDS)?;
            let word = &piece[start / WORD_BITS % PIECE_WORDS];
            if word.load(Relaxed) & bits != bits {
                word.fetch_or(bits, Relaxed);
                any_new = true;
            }
            start += count;
        }
        Ok(any_new)
    }

    /// The marked bytes, in order and joined.
    pub fn runs(&self) -> Result<Vec<Range<usize>>> {
        let mut runs = Vec::<Range<usize>>::new();
        let pieces = self.pieces.get().into_iter().flatten().zip((0..).step_by(PIECE_BITS));
        let words =
            pieces.filter_map(|(piece, first)| Some(piece.get()?.iter().zip((first..).step_by(WORD_BITS))));
        for (word, mut position) in words.flatten() {
            let mut bits = word.load(Relaxed);
            while bits != 0 {
                let gap = bits.trailing_zeros();
                let count = (bits >> bits.trailing_zeros()).trailing_ones();
                let start = position + gap as usize;
                (position, bits) = (start + count as usize, bits.unbounded_shr(gap + count));
                match runs.last_mut() {
                    Some(last) if last.end == start => last.end = position,
                    _ => _ = runs.try_push(start..position)?,
                }
            }
        }
        Ok(runs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_join_across_words_and_pieces() {
        let footprint = Footprint::new(5 * PIECE_BITS);
        let far = 4 * PIECE_BITS;
        let marks = [3..4, 60..200, 200..256, far - 1..far + 1, 100..130, 0..1];
        assert_eq!(marks.map(|bytes| footprint.mark(bytes).unwrap()), [true, true, true, true, false, true]);
        assert_eq!(footprint.runs().unwrap(), [0..1, 3..4, 60..256, far - 1..far + 1]);
    }
}
