//! Copies and fills, spread over the pool when they are large.

mod plan;
mod rows;
#[cfg(target_arch = "x86_64")]
mod shuffle;
#[cfg(test)]
mod tests;

use std::ptr;

use crate::{Isa, Pool, Span, TensorRef};
use plan::Plan;
use rows::RowCopier;

/// Waking a worker takes about as long as copying this much.
const TASK_BYTES: usize = 256 << 10;

/// Copies each element of `source` to `destination`, and never writes the padding between elements.
///
/// # Panics
///
/// If the two differ in shape or element size.
pub fn copy(isa: Isa, pool: &Pool, source: &TensorRef<'_>, destination: &TensorRef<'_>) {
    let (from, to) = (source.layout(), destination.layout());
    assert!(
        from.dims() == to.dims() && from.element_size() == to.element_size(),
        "copy between unlike tensors"
    );
    if source.span().overlaps(destination.span()) {
        return copy_aliased(isa, pool, source, destination);
    }
    copy_disjoint(isa, pool, source, destination);
}

/// Tensors may interleave in one allocation, or be the same. Going through a snapshot makes the result
/// independent of the order of the rows.
fn copy_aliased(isa: Isa, pool: &Pool, source: &TensorRef<'_>, destination: &TensorRef<'_>) {
    let layout = source.layout().to_packed();
    let mut bytes = vec![0u8; layout.size()];
    let snapshot =
        TensorRef::new(Span::from_mut(&mut bytes), source.element(), layout).expect("sized to fit");
    copy_disjoint(isa, pool, source, &snapshot);
    copy_disjoint(isa, pool, &snapshot, destination);
}

fn copy_disjoint(isa: Isa, pool: &Pool, source: &TensorRef<'_>, destination: &TensorRef<'_>) {
    let plan = Plan::new(source.layout(), destination.layout());
    let (source, destination) = (source.span(), destination.span());
    if plan.row_bytes >= TASK_BYTES || plan.cells() == 1 {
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
    let task_cells = (TASK_BYTES / cell_cost).max(1);
    pool.for_each(plan.cells().div_ceil(task_cells), |task, _| {
        let cells = task * task_cells..plan.cells().min((task + 1) * task_cells);
        plan.for_each_run(cells, |from, to, count| {
            // SAFETY: a `TensorRef` has all its elements inside its span, the plan visits only elements,
            // and the two spans are disjoint.
            unsafe { copier.copy(source.as_ptr().add(from), destination.as_ptr().add(to), count) };
        });
    });
}

/// Copies as many bytes as both spans hold. They may overlap.
pub fn copy_bytes(pool: &Pool, source: Span<'_>, destination: Span<'_>) {
    let len = source.len().min(destination.len());
    // One piece per thread, because `memmove` picks its streaming strategy by size.
    let pieces = if source.overlaps(destination) { 1 } else { (len / TASK_BYTES).clamp(1, pool.threads()) };
    let piece_bytes = len.div_ceil(pieces).next_multiple_of(64);
    pool.for_each(pieces, |piece, _| {
        let [from, to] = [source, destination].map(|span| span.clamped(piece * piece_bytes, piece_bytes));
        // SAFETY: the count fits both spans, and `copy` allows overlap.
        unsafe { ptr::copy(from.as_ptr(), to.as_ptr(), from.len().min(to.len())) };
    });
}

/// Repeats `pattern` over the whole of `destination`.
///
/// # Panics
///
/// If the pattern is empty or longer than 64 bytes.
pub fn fill(pool: &Pool, destination: Span<'_>, pattern: &[u8]) {
    let mut block = [0; 4096];
    let block = &mut block[..destination.len().next_multiple_of(pattern.len()).min(64 * pattern.len())];
    block.chunks_exact_mut(pattern.len()).for_each(|chunk| chunk.copy_from_slice(pattern));
    let task_bytes = TASK_BYTES.next_multiple_of(64 * pattern.len());
    let uniform = pattern.iter().all(|&byte| byte == pattern[0]);
    pool.for_each(destination.len().div_ceil(task_bytes), |task, _| {
        let part = destination.clamped(task * task_bytes, task_bytes);
        if uniform {
            // SAFETY: writes exactly the span.
            return unsafe { part.as_ptr().write_bytes(pattern[0], part.len()) };
        }
        (0..part.len())
            .step_by(block.len())
            .for_each(|offset| part.clamped(offset, block.len()).copy_from(block));
    });
}
