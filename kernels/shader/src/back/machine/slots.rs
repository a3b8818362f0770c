//! The spill slots in a wave's memory.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::frame::{LINE_BYTES, WAVE_HEADER_BYTES};
use super::ir::Class;

/// Scalars and masks take small slots.
const SMALL_BYTES: usize = 8;

pub struct Slots {
    /// The size of the wave's memory so far.
    pub wave_bytes: usize,
    vector_bytes: usize,
    /// The offsets of the free slots, small and large.
    free: [Vec<i32>; 2],
    /// The last position that needs a slot, whether it is large, and its offset.
    taken: BinaryHeap<Reverse<(usize, bool, i32)>>,
}

impl Slots {
    pub fn new(vector_bytes: usize) -> Self {
        Self {
            wave_bytes: WAVE_HEADER_BYTES,
            vector_bytes,
            free: Default::default(),
            taken: BinaryHeap::new(),
        }
    }

    /// The offset of a slot that is free from `position` to `until`. Positions must not decrease.
    pub fn take(&mut self, class: Class, position: usize, until: usize) -> i32 {
        while let Some(&Reverse((needed_until, is_large, offset))) = self.taken.peek()
            && needed_until < position
        {
            self.taken.pop();
            self.free[usize::from(is_large)].push(offset);
        }
        let is_large = class == Class::Vector;
        let free = &mut self.free[usize::from(is_large)];
        if free.is_empty() {
            let line = self.wave_bytes..self.wave_bytes + LINE_BYTES;
            self.wave_bytes = line.end;
            let size = if is_large { self.vector_bytes } else { SMALL_BYTES };
            free.extend(line.step_by(size).map(|offset| offset as i32));
        }
        let offset = free.pop().expect("just filled");
        self.taken.push(Reverse((until, is_large, offset)));
        offset
    }
}
