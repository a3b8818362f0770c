use std::arch::asm;
use std::arch::x86_64::__m512i;

use super::plan::{Axis, Plan};
use crate::Isa;

const VECTOR: usize = 64;
/// With fewer rows in a vector, plain moves are faster.
const LEAST_ROWS: usize = 9;

/// Moves several short rows per AVX-512 vector: a masked load, a byte permutation from the source's
/// spacing to the destination's, and a masked store that leaves the padding alone.
pub struct Shuffle {
    /// Either one move for several cells, or several moves for one.
    moves: Vec<Move>,
    cells: usize,
    step: Axis,
}

#[derive(Clone, Copy)]
struct Move {
    permutation: __m512i,
    load_mask: u64,
    store_mask: u64,
    source: usize,
    destination: usize,
}

impl Move {
    /// Takes as many of `rows` as lie within a vector of the first, on both sides.
    fn take(rows: &mut &[(usize, usize)], row_bytes: usize) -> Self {
        let (source, destination) = rows[0];
        let mut permutation = [0u8; VECTOR];
        let mut load_mask = 0;
        let mut store_mask = 0;
        while let [(from, to), rest @ ..] = *rows
            && (from - source).max(to - destination) + row_bytes <= VECTOR
        {
            for byte in 0..row_bytes {
                let (from, to) = (from - source + byte, to - destination + byte);
                permutation[to] = from as u8;
                load_mask |= 1 << from;
                store_mask |= 1 << to;
            }
            *rows = rest;
        }
        Self { permutation: bytemuck::cast(permutation), load_mask, store_mask, source, destination }
    }

    /// # Safety
    ///
    /// The bytes that the masks select must be readable and writable. Others are not accessed.
    #[inline]
    #[target_feature(enable = "avx512bw,avx512vbmi")]
    unsafe fn apply(&self, source: *const u8, destination: *mut u8) {
        // SAFETY: the caller's promise. As assembly, the accesses count as atomic bytes.
        unsafe {
            asm!(
                "vmovdqu8 {rows}{{{load_mask}}}{{z}}, [{from}]",
                "vpermb {rows}, {permutation}, {rows}",
                "vmovdqu8 [{to}]{{{store_mask}}}, {rows}",
                rows = out(zmm_reg) _,
                permutation = in(zmm_reg) self.permutation,
                load_mask = in(kreg) self.load_mask,
                store_mask = in(kreg) self.store_mask,
                from = in(reg) source.add(self.source),
                to = in(reg) destination.add(self.destination),
                options(nostack, preserves_flags),
            );
        }
    }
}

impl Shuffle {
    /// `None` without AVX-512, or when too few rows share a vector to gain anything.
    pub fn new(isa: Isa, plan: &Plan) -> Option<Self> {
        isa.level().as_avx512().filter(|_| plan.row_bytes * LEAST_ROWS <= VECTOR)?;
        let (step, &(from, to)) = (plan.inner(), plan.cell.last()?);
        let room = VECTOR.saturating_sub(from.max(to) + plan.row_bytes);
        let cells = (room / step.source.max(step.destination) + 1).min(step.count);
        let rows = step.repeat(&plan.cell, cells);
        let mut rest = &rows[..];
        let mut moves = Vec::new();
        while !rest.is_empty() {
            moves.push(Move::take(&mut rest, plan.row_bytes));
        }
        (rows.len() >= LEAST_ROWS * moves.len()).then_some(Self { moves, cells, step })
    }

    /// # Safety
    ///
    /// The `count` cells at `source` must be readable and those at `destination` writable. The target
    /// features hold whenever a `Shuffle` exists.
    #[target_feature(enable = "avx512bw,avx512vbmi")]
    pub unsafe fn copy(&self, source: *const u8, destination: *mut u8, count: usize) {
        let cells = self.cells;
        let step = self.step;
        let first = self.moves[0];
        let apply = |part: &Move, cell: usize| {
            // SAFETY: the masks select bytes of the cells alone.
            unsafe { part.apply(source.add(cell * step.source), destination.add(cell * step.destination)) }
        };
        if self.moves.len() > 1 {
            return (0..count).for_each(|cell| self.moves.iter().for_each(|part| apply(part, cell)));
        }
        let mut cell = 0;
        while cell + cells <= count {
            apply(&first, cell);
            cell += cells;
        }
        if cell < count {
            let below = |stride: usize| (1u64 << ((count - cell) * stride)) - 1;
            let (load_mask, store_mask) =
                (first.load_mask & below(step.source), first.store_mask & below(step.destination));
            apply(&Move { load_mask, store_mask, ..first }, cell);
        }
    }
}
