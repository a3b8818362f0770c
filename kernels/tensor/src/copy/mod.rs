//! Copies and fills, spread over the pool when they are large.

mod plan;
mod rolling;
mod rows;
#[cfg(target_arch = "x86_64")]
mod shuffle;
#[cfg(test)]
mod tests;

use std::ops::Range;

use crate::{Isa, Pool, ReadTensor, Span, TensorRef};
use plan::Plan;
pub use rolling::copy_backed;
use rows::RowCopier;

/// Waking the pool and being woken by it takes about as long as copying half of this.
const MIN_PARALLEL_BYTES: usize = 2 << 20;
/// Small enough for threads to even out their differences.
const TASK_BYTES: usize = 256 << 10;
/// Setting about a region takes as long as copying this much.
const REGION_BYTES: usize = 256;
/// A multiple of the size of every texel.
const PERIOD: usize = 48;
/// Whole periods and whole cache lines, few enough to stay in the first-level cache.
const BLOCK: usize = 128 * PERIOD;

/// Copies each element of `source` to `destination`, and never writes the padding between elements.
///
/// # Panics
///
/// If the two differ in shape or element size.
pub fn copy<A: Copy>(isa: Isa, pool: &Pool, source: &TensorRef<'_, A>, destination: &TensorRef<'_>) {
    let source = &source.read_only();
    let (from, to) = (source.layout(), destination.layout());
    assert!(
        from.dims() == to.dims() && from.element_size() == to.element_size(),
        "copy between unlike tensors"
    );
    if source.span().overlaps(destination.span()) {
        return copy_aliased(isa, pool, source, destination);
    }
    copy_rows(isa, pool, source, destination);
}

/// Tensors may interleave in one allocation, or be the same. Going through a snapshot makes the result
/// independent of the order of the rows.
fn copy_aliased(isa: Isa, pool: &Pool, source: &ReadTensor<'_>, destination: &TensorRef<'_>) {
    let layout = source.layout().to_packed();
    let mut bytes = Vec::<u8>::new();
    if bytes.try_reserve_exact(layout.size()).is_err() {
        // Still right unless the elements themselves overlap, where Vulkan leaves the result open.
        return copy_rows(isa, pool, source, destination);
    }
    bytes.resize(layout.size(), 0);
    let snapshot =
        TensorRef::new(Span::from_mut(&mut bytes), source.element(), layout).expect("sized to fit");
    copy_rows(isa, pool, source, &snapshot);
    copy_rows(isa, pool, &snapshot.read_only(), destination);
}

fn copy_rows(isa: Isa, pool: &Pool, source: &ReadTensor<'_>, destination: &TensorRef<'_>) {
    let plan = Plan::new(source.layout(), destination.layout());
    let (source, destination) = (source.span(), destination.span());
    if plan.cells() * plan.cell.len() == 1 {
        return copy_bytes(pool, source, destination);
    }
    if plan.row_bytes >= MIN_PARALLEL_BYTES {
        return plan.for_each_run(0..plan.cells(), |first_from, first_to, count| {
            for (from, to) in plan.inner().repeat(&plan.cell, count) {
                let from = source.clamped(first_from + from, plan.row_bytes);
                copy_bytes(pool, from, destination.clamped(first_to + to, plan.row_bytes));
            }
        });
    }
    let copier = RowCopier::new(isa, &plan);
    // Padding costs time too, up to the cache line that each row drags in.
    let cell_cost =
        plan.inner().source.max(plan.inner().destination).min(plan.cell.len() * (plan.row_bytes + 64));
    in_parts(pool, plan.cells(), cell_cost, |cells| {
        plan.for_each_run(cells, |from, to, count| {
            // SAFETY: a `TensorRef` has all its elements inside its span, and the plan visits only elements.
            unsafe { copier.copy(source.as_ptr().add(from), destination.as_ptr().add(to), count) };
        });
    });
}

/// Calls `body` on ranges that together make `0..count`, where each item costs as much as copying `item_bytes`.
#[inline(always)]
fn in_parts(pool: &Pool, count: usize, item_bytes: usize, body: impl Fn(Range<usize>) + Sync) {
    if count.saturating_mul(item_bytes) < MIN_PARALLEL_BYTES {
        return body(0..count);
    }
    let part = (TASK_BYTES / item_bytes).max(1);
    pool.par_for_each(count.div_ceil(part), |task| body(task * part..count.min((task + 1) * part)));
}

/// Calls `copy` for each of some regions, in any order, and on several threads if their `bytes` are many.
#[inline]
pub fn copy_each<T: Sync>(pool: &Pool, regions: &[T], bytes: impl Fn(&T) -> usize, copy: impl Fn(&T) + Sync) {
    match regions {
        [] => {}
        [only] => copy(only),
        _ => {
            let mean = regions.iter().map(bytes).fold(0, usize::saturating_add) / regions.len();
            in_parts(pool, regions.len(), mean + REGION_BYTES, |part| regions[part].iter().for_each(&copy));
        }
    }
}

/// Copies as many bytes as both spans hold. They may overlap.
#[inline]
pub fn copy_bytes<A: Copy>(pool: &Pool, source: Span<'_, A>, destination: Span<'_>) {
    let source = source.read_only();
    let len = source.len().min(destination.len());
    let copy_piece =
        |start, count| destination.clamped(start, count).copy_from_span(source.clamped(start, count));
    if len < MIN_PARALLEL_BYTES || source.overlaps(destination) {
        return copy_piece(0, len);
    }
    // One piece per thread, because `memmove` picks its streaming strategy by size.
    let pieces = (len / TASK_BYTES).min(pool.threads());
    let piece_bytes = len.div_ceil(pieces).next_multiple_of(64);
    pool.par_for_each(pieces, |piece| copy_piece(piece * piece_bytes, piece_bytes));
}

/// Repeats `pattern` over the whole of `destination`.
///
/// # Panics
///
/// Unless the pattern's length divides 48, as that of every texel does.
#[inline(always)]
pub fn fill(pool: &Pool, destination: Span<'_>, pattern: &[u8]) {
    assert!(PERIOD.is_multiple_of(pattern.len()), "a pattern of {} bytes", pattern.len());
    let mut period = [0; PERIOD];
    period.chunks_exact_mut(pattern.len()).for_each(|chunk| chunk.copy_from_slice(pattern));
    if destination.len() > BLOCK {
        return fill_in_blocks(pool, destination, period);
    }
    let whole = destination.len() / PERIOD;
    (0..whole).for_each(|index| destination.write(index * PERIOD, period));
    destination.clamped(whole * PERIOD, PERIOD).copy_from(&period);
}

fn fill_in_blocks(pool: &Pool, destination: Span<'_>, period: [u8; PERIOD]) {
    #[repr(align(64))]
    struct Lines([[u8; PERIOD]; BLOCK / PERIOD]);
    let block = Lines([period; _]);
    // Filling is about twice as fast as copying.
    in_parts(pool, destination.len().div_ceil(BLOCK), BLOCK / 2, |part| {
        part.for_each(|index| destination.clamped(index * BLOCK, BLOCK).copy_from(block.0.as_flattened()));
    });
}
