//! Giving each value a place in the frame. Places are reused at once, so that a wave stays in the cache.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::ir::Ty;
use crate::runtime::kernels::{CHUNK, Place};

/// Keeps places of 4 KiB from all falling into the same cache sets.
const PADDING: usize = 64;

pub struct Slots {
    chunks: usize,
    pub frame_bytes: usize,
    /// For uniform, 32-bit and 64-bit values.
    free: [Vec<usize>; 3],
    /// The position after which each place is free, its class and its offset.
    taken: BinaryHeap<Reverse<(usize, usize, usize)>>,
}

impl Slots {
    pub fn new(chunks: usize) -> Self {
        Self { chunks, frame_bytes: 0, free: Default::default(), taken: BinaryHeap::new() }
    }

    /// Frees the places that nothing needs after `position`.
    pub fn release(&mut self, position: usize) {
        while let Some(&Reverse((_, class, offset))) = self.taken.peek().filter(|next| next.0.0 <= position) {
            self.taken.pop();
            self.free[class].push(offset);
        }
    }

    pub fn take(&mut self, ty: Ty, varying: bool, until: usize) -> Place {
        let place = Place::new(0, ty, varying);
        let class = if varying { 1 + usize::from(place.is_wide) } else { 0 };
        let offset = self.free[class].pop().unwrap_or_else(|| {
            let size = if varying { place.stride * self.chunks + PADDING } else { 8 * CHUNK };
            self.frame_bytes += size;
            self.frame_bytes - size
        });
        self.taken.push(Reverse((until, class, offset)));
        Place { offset, ..place }
    }
}
