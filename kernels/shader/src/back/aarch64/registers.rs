//! What each register is for.
//!
//! X0 to X5, X16, X17 and V28 to V31 are free for use within one instruction or routine. X18 belongs to the platform.

use crate::back::machine::allocate::RegisterFile;
use crate::back::machine::ir::Class;

/// Points to the thread's scratch memory.
pub const SCRATCH_BASE: u8 = 24;
/// Points to the frame within it, whose constants are then in reach of a load's offset.
pub const FRAME: u8 = 25;
/// Points to the records of the regions.
pub const RECORDS: u8 = 26;
/// Points to the running wave's header, which its spill slots follow.
pub const WAVE: u8 = 27;
/// Counts the instructions of loops down to the next look at whether the dispatch was cancelled.
pub const COUNTDOWN: u8 = 28;
/// Holds an offset or an address that does not fit an instruction.
pub const FAR: u8 = 16;

pub const VECTOR_BYTES: usize = 16;
/// The 32-bit lanes of a vector.
pub const LANES: usize = 4;

const SCALARS: [u8; 15] = [6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23];
/// The allocator's vectors start at V0.
pub const VECTORS: u8 = 28;

/// Booleans are vectors, so there are no masks.
pub const FILE: RegisterFile =
    RegisterFile { counts: [SCALARS.len(), VECTORS as usize, 0], vector_bytes: VECTOR_BYTES };

pub fn allocatable(class: Class, number: u8) -> u8 {
    if class == Class::Scalar { SCALARS[usize::from(number)] } else { number }
}

/// One of the two registers of a class that moves may use.
pub fn temporary(class: Class, number: u8) -> u8 {
    if class == Class::Scalar { number } else { VECTORS + number }
}
