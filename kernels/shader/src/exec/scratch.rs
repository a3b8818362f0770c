//! A thread's own memory for a program.

use std::ops::Range;

use softtensor_tensor::Span;

use crate::interface::Interface;
use crate::ir::region;
use crate::passes::Shape;
use crate::{Fault, MAX_PUSH_CONSTANTS};

const ALIGNMENT: usize = 64;

/// How scratch memory is divided: push constants, shared memory, private memory, tables, and then the
/// executor's frame.
#[derive(Clone, Copy)]
pub struct Parts {
    starts: [usize; 5],
    /// The number of records that every context starts with.
    pub records: usize,
}

impl Parts {
    pub fn new(interface: &Interface, shape: &Shape) -> Self {
        let sizes = [
            MAX_PUSH_CONSTANTS as usize,
            (shape.shared_bytes * shape.groups_per_wave()) as usize,
            shape.private_bytes as usize * (shape.lanes * shape.resident_waves()) as usize,
            interface.tables.len(),
        ];
        let mut starts = [0; 5];
        for (index, size) in sizes.into_iter().enumerate() {
            // The spare bytes let a vector load start anywhere in the part.
            starts[index + 1] = starts[index] + size.next_multiple_of(ALIGNMENT) + 2 * ALIGNMENT;
        }
        Self { starts, records: region::FIRST_DESCRIPTOR as usize + interface.descriptors.len() }
    }

    /// The bytes of the region `handle`, if it is one of these parts.
    pub fn of_region(&self, handle: u32) -> Option<Range<usize>> {
        let index = handle.checked_sub(region::PUSH_CONSTANTS)? as usize;
        Some(*self.starts.get(index)?..*self.starts.get(index + 1)?)
    }

    pub fn frame_start(&self) -> usize {
        self.starts[4]
    }
}

pub struct Scratch {
    bytes: Box<[u8]>,
    pub parts: Parts,
}

impl Scratch {
    pub fn new(interface: &Interface, parts: Parts, frame_bytes: usize) -> Result<Self, Fault> {
        let bytes = bytemuck::try_zeroed_slice_box(ALIGNMENT + parts.frame_start() + frame_bytes);
        let mut scratch = Self { bytes: bytes.map_err(|()| Fault::OutOfMemory)?, parts };
        let [.., tables, _] = scratch.spans();
        tables.copy_from(&interface.tables);
        Ok(scratch)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The parts, in order.
    pub fn spans(&mut self) -> [Span<'_>; 5] {
        let whole = Span::from_mut(&mut self.bytes);
        let aligned = whole.clamped(whole.as_ptr().addr().wrapping_neg() % ALIGNMENT, usize::MAX);
        let part = |handle| self.parts.of_region(handle).unwrap_or(self.parts.frame_start()..usize::MAX);
        std::array::from_fn(|index| part(region::PUSH_CONSTANTS + index as u32))
            .map(|range| aligned.clamped(range.start, range.len()))
    }
}
