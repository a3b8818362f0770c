//! A thread's own memory for a program.

use std::ops::Range;

use softtensor_tensor::Span;

use super::Fault;
use crate::ir::{Function, LevelTable, region};

/// The size of the push constants, in bytes.
pub const MAX_PUSH_CONSTANTS: u32 = 256;

const ALIGNMENT: usize = 64;

/// How a stage has laid its code out, as far as a back end needs to know.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// Of a wave: whole chunks, and whole subgroups.
    pub lanes: u32,
    /// The waves whose state exists at once, because they take turns at barriers.
    pub waves: u32,
    /// For all of them together.
    pub shared_bytes: u32,
    /// For each lane.
    pub private_bytes: u32,
    /// The regions that have constant handles.
    pub regions: u32,
    /// Those of them that are images or texel buffers.
    pub views: usize,
}

/// How scratch memory is divided: push constants, shared memory, private memory, tables, level
/// tables, and then the executor's frame.
#[derive(Clone, Copy)]
pub struct Parts {
    starts: [usize; 6],
    /// The number of records that every context starts with.
    pub records: usize,
}

impl Parts {
    pub fn new(function: &Function, footprint: &Footprint) -> Self {
        let sizes = [
            MAX_PUSH_CONSTANTS as usize,
            footprint.shared_bytes as usize,
            footprint.private_bytes as usize * (footprint.lanes * footprint.waves) as usize,
            function.declarations.tables.len(),
            footprint.views * size_of::<LevelTable>(),
        ];
        let mut starts = [0; 6];
        for (index, size) in sizes.into_iter().enumerate() {
            // The spare bytes let a vector load start anywhere in the part.
            starts[index + 1] = starts[index] + size.next_multiple_of(ALIGNMENT) + 2 * ALIGNMENT;
        }
        Self { starts, records: footprint.regions as usize }
    }

    /// The bytes of the region `handle`, if it is one of these parts.
    pub fn of_region(&self, handle: u32) -> Option<Range<usize>> {
        let index = handle.checked_sub(region::PUSH_CONSTANTS)? as usize;
        Some(*self.starts.get(index)?..*self.starts.get(index + 1)?)
    }

    pub fn frame_start(&self) -> usize {
        self.starts[5]
    }
}

pub struct Scratch {
    bytes: Box<[u8]>,
    pub parts: Parts,
}

impl Scratch {
    pub fn new(tables: &[u8], parts: Parts, frame_bytes: usize) -> Result<Self, Fault> {
        let bytes = bytemuck::try_zeroed_slice_box(ALIGNMENT + parts.frame_start() + frame_bytes);
        let mut scratch = Self { bytes: bytes.map_err(|()| Fault::OutOfMemory)?, parts };
        let [.., own_tables, _, _] = scratch.spans();
        own_tables.copy_from(tables);
        Ok(scratch)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The parts, in order.
    pub fn spans(&mut self) -> [Span<'_>; 6] {
        let whole = Span::from_mut(&mut self.bytes);
        let aligned = whole.clamped(whole.as_ptr().addr().wrapping_neg() % ALIGNMENT, usize::MAX);
        let part = |handle| self.parts.of_region(handle).unwrap_or(self.parts.frame_start()..usize::MAX);
        std::array::from_fn(|index| part(region::PUSH_CONSTANTS + index as u32))
            .map(|range| aligned.clamped(range.start, range.len()))
    }
}
