//! What each register is for.

use iced_x86::Register::{self, *};

use super::extension::Extension;
use crate::back::machine::allocate::RegisterFile;
use crate::back::machine::ir::{Class, View};

/// Points to the thread's scratch memory.
pub const SCRATCH_BASE: Register = R13;
/// Points to the records of the regions.
pub const RECORDS: Register = R14;
/// Points to the running wave's header, which its spill slots follow.
pub const WAVE: Register = RBP;
/// Counts the instructions of loops down to the next look at whether the dispatch was cancelled.
pub const COUNTDOWN: Register = R15D;
/// Free for use within one instruction or routine, as are RAX, RCX, RDX, K0 and [`TEMP_MASK`].
pub const TEMP: [Register; 6] = [ZMM26, ZMM27, ZMM28, ZMM29, ZMM30, ZMM31];
pub const TEMP_MASK: Register = K7;

/// The allocator's general-purpose registers. Its vectors start at ZMM0, and its masks at K1.
const SCALARS: [Register; 8] = [RBX, RSI, RDI, R8, R9, R10, R11, R12];
const MASKS: usize = 6;

pub fn file(extension: Extension) -> RegisterFile {
    RegisterFile {
        counts: [SCALARS.len(), extension.vector_registers(), MASKS],
        vector_bytes: extension.vector_bytes(),
    }
}

pub fn allocatable(class: Class, number: u8) -> Register {
    match class {
        Class::Scalar => SCALARS[usize::from(number)],
        Class::Vector => ZMM0 + u32::from(number),
        Class::Mask => K1 + u32::from(number),
    }
}

/// The two registers of a class that moves may use.
pub fn temporaries(class: Class) -> [Register; 2] {
    match class {
        Class::Scalar => [RAX, RCX],
        Class::Vector => [TEMP[0], TEMP[1]],
        Class::Mask => [K0, TEMP_MASK],
    }
}

pub fn viewed(whole: Register, view: View) -> Register {
    let (first, half, quarter) = if whole < ZMM0 { (RAX, EAX, AX) } else { (ZMM0, YMM0, XMM0) };
    match view {
        View::Whole => whole,
        View::Half => half + (whole as u32 - first as u32),
        View::Quarter => quarter + (whole as u32 - first as u32),
    }
}

/// 32 bits of a scalar, or 256 of a vector.
pub fn low_half(whole: Register) -> Register {
    viewed(whole, View::Half)
}

/// 16 bits of a scalar, or 128 of a vector.
pub fn low_quarter(whole: Register) -> Register {
    viewed(whole, View::Quarter)
}
