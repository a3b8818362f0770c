//! Finds reads of memory that nobody wrote. The host writes through plain pointers, out of the driver's sight, so
//! new memory is filled with a pattern and a read is judged by what it finds.

use softtensor_tensor::{Pool, Span, fill};

/// A NaN as f16, bf16, f32 and f64, and a large number as any integer.
const PATTERN: u64 = 0x7ffb_7fad_7fde_7fc5;
const WORD: usize = size_of::<u64>();
/// A read must cover this much of a word. Less might have been written with the pattern's own value by chance.
const LEAST_JUDGED: usize = 4;
/// Filling commits the pages, which applications do not expect of huge allocations.
const LARGEST_POISONED: usize = 1 << 30;

pub fn apply(pool: &Pool, memory: Span) {
    if memory.len() <= LARGEST_POISONED {
        fill(pool, memory, &PATTERN.to_le_bytes());
    }
}

/// The offset in `read` of the first bytes that were never written. `around` is memory that holds `read`.
pub fn find(read: Span, around: Span) -> Option<usize> {
    let start = read.as_ptr().addr();
    let base = around.as_ptr().addr();
    let end = start + read.len();
    let words = (start / WORD * WORD..end)
        .step_by(WORD)
        .filter(|&word| end.min(word + WORD) - start.max(word) >= LEAST_JUDGED);
    let mut poisoned = words.filter(|&word| {
        // A resource may start or end in the middle of a word.
        let first = word.max(base);
        let pattern = PATTERN.to_le_bytes();
        match around.read::<u64>(word.wrapping_sub(base)) {
            Some(value) => value == PATTERN,
            None => pattern[first - word..]
                .starts_with(&around.clamped(first - base, word + WORD - first).to_vec()),
        }
    });
    poisoned.next().map(|word| word.max(start) - start)
}
