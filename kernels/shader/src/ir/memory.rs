//! How the IR names memory: every access goes to an offset in a region, and is checked against its length.

use super::Alu;

/// Handles of the regions that every program has. The handles of its descriptors follow, and then those of its stage.
pub mod region {
    pub const NULL: u32 = 0;
    pub const PUSH_CONSTANTS: u32 = 1;
    pub const SHARED: u32 = 2;
    pub const PRIVATE: u32 = 3;
    pub const TABLES: u32 = 4;
    /// A [`super::LevelTable`] for each image.
    pub const LEVEL_TABLES: u32 = 5;
    pub const FIRST_DESCRIPTOR: u32 = 6;
}

/// The numbers that [`Op::Field`] reads from a region's record.
pub mod field {
    /// The size in bytes, at most `u32::MAX`.
    pub const LENGTH: u8 = 0;
    /// The device address of the first byte.
    pub const ADDRESS: u8 = 1;
    /// 1 if the offsets of a tensor or an image may not fit 31 bits.
    pub const HUGE: u8 = 2;
    pub const LEVELS: u8 = 3;
    pub const LAYERS: u8 = 4;
    pub const SAMPLES: u8 = 5;
    /// The offset of an image's entry in [`super::region::LEVEL_TABLES`].
    pub const LEVEL_TABLE: u8 = 6;
    /// A tensor's from the outermost axis in, and an image's from x on.
    pub const EXTENTS: u8 = 7;
    pub const STRIDES: u8 = EXTENTS + 8;
    /// 1 if only a rolling window of a tensor is in memory.
    pub const ROLLING: u8 = STRIDES + 8;
    /// The extents of that window. They take the place of axes that a rolling tensor cannot have.
    pub const WRAPS: u8 = EXTENTS + softtensor_tensor::MAX_ROLLING_RANK as u8;
    pub const COUNT: usize = ROLLING as usize + 1;
}

/// The positions of the operands of loads, stores and atomics.
pub mod operand {
    pub const REGION: usize = 0;
    pub const OFFSET: usize = 1;
    /// Added to the offset, and the same in every lane.
    pub const SHIFT: usize = 2;
    /// Where it is false, a store is dropped. A load gives zero there before vectorising, and garbage afterwards.
    pub const MASK: usize = 3;
    pub const DATA: usize = 4;
    pub const COMPARATOR: usize = 5;
}

/// No region reaches the last 4 KiB below 2^32, so an access that starts there starts before its region.
pub const MAX_REGION_BYTES: u32 = u32::MAX - 4095;
/// An offset in the middle of that gap.
pub const NOWHERE: u32 = u32::MAX - 2047;

/// `Op::Window` and `Op::Locate` give regions that start at multiples of two to this power.
pub const WINDOW_BITS: u32 = 28;

/// How a load may be moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stability {
    /// Nothing writes the memory during the dispatch.
    Constant,
    /// Loads with the same number have no store or barrier between them.
    Epoch(u32),
    /// A uniform buffer's: `Constant` unless the bound descriptors overlap, and otherwise this epoch.
    Uniform(u32),
    /// Another thread may write at any time.
    Volatile,
}

/// The fixed part of a memory access. Its byte position is offset + shift + displacement, modulo 2^32.
/// Outside the region, loads give zero and stores are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub bytes: u8,
    pub displacement: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    Exchange,
    CompareExchange,
    /// Combines the old value and the operand.
    Update(Alu),
}

/// The fixed part of an access to one element of a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TensorAccess {
    pub element_bytes: u8,
    pub coordinate_width: u8,
    pub has_signed_coordinates: bool,
    /// Added to the innermost coordinate.
    pub displacement: u32,
}

/// The indices that lead from `start` to an offset below `end` without wrapping round, in steps of `stride`: how
/// many are negative, and how many there are in all.
pub fn safe_indices(stride: u32, start: u32, end: u32) -> (u32, u32) {
    let back = start.div_ceil(stride);
    let forward = end.saturating_sub(start).div_ceil(stride).min((u32::MAX - start) / stride);
    (back, back.saturating_add(forward))
}

/// For each mip level of an image: the low words of its start, its row pitch and its slice pitch, and then the high
/// words of the first and the last of those.
pub type LevelTable = [[u32; softtensor_image::MAX_LEVELS + 1]; 5];
