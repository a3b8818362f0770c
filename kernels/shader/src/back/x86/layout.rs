//! The registers and the memory that generated code can count on.

use iced_x86::Register;
use rustc_hash::FxHashMap;

use super::asm::Mem;
use crate::ir::LAUNCH_WORDS;
use crate::runtime::Parts;

/// Points to the thread's scratch memory.
pub const SCRATCH_BASE: Register = Register::R13;
/// Points to the records of the regions.
pub const RECORDS: Register = Register::R14;
/// Points to the running wave's [`WaveHeader`], which its spilled values follow.
pub const WAVE: Register = Register::RBP;
/// Counts the instructions of loops down to the next look at whether the dispatch was cancelled.
pub const COUNTDOWN: Register = Register::R15D;
/// Free for use within one instruction or routine, as are RAX, RCX, RDX, K0 and [`TEMP_MASK`].
pub const TEMP: [Register; 6] =
    [Register::ZMM26, Register::ZMM27, Register::ZMM28, Register::ZMM29, Register::ZMM30, Register::ZMM31];
pub const TEMP_MASK: Register = Register::K7;

pub const VECTOR_BYTES: usize = 64;
/// The room for the [`Header`], for a routine's temporaries, and for a [`WaveHeader`].
const HEADER_BYTES: usize = 2 * VECTOR_BYTES;
const TEMPORARY_BYTES: usize = 12 * VECTOR_BYTES;
pub const WAVE_HEADER_BYTES: usize = VECTOR_BYTES;

/// What the host tells the code. It comes first in the scratch memory's frame.
#[repr(C)]
pub struct Header {
    pub launch: [u32; LAUNCH_WORDS],
    pub record_count: u32,
    /// How often a wave has reached the end of a workgroup.
    pub arrivals: u32,

    pub host: *mut (),
    pub callback: unsafe extern "sysv64" fn(*mut (), u32) -> *const (),
}

#[repr(C)]
pub struct WaveHeader {
    pub resume: *const u8,
    /// The waves of a workgroup form a ring.
    pub next: *mut u8,
    pub number: u32,
    /// The value of [`Header::arrivals`] at which the current workgroup is done.
    pub expected_arrivals: u32,
}

/// The frame holds the header, temporaries, the operands of kernels, constants and the waves, in that order.
pub struct Layout {
    pub parts: Parts,
    staging_bytes: usize,
    pub constants: Vec<u8>,
    constant_offsets: FxHashMap<Box<[u8]>, i32>,
}

impl Layout {
    pub fn new(parts: Parts, staging_bytes: usize) -> Self {
        Self { parts, staging_bytes, constants: Vec::new(), constant_offsets: FxHashMap::default() }
    }

    /// Byte `offset` of the frame.
    pub fn frame(&self, offset: usize) -> Mem {
        Mem::at(SCRATCH_BASE, (self.parts.frame_start() + offset) as i32)
    }

    pub fn temporaries(&self) -> Mem {
        self.frame(HEADER_BYTES)
    }

    pub fn staging_start() -> usize {
        HEADER_BYTES + TEMPORARY_BYTES
    }

    pub fn constants_start(&self) -> usize {
        Self::staging_start() + self.staging_bytes
    }

    pub fn waves_start(&self) -> usize {
        self.constants_start() + self.constants.len().next_multiple_of(VECTOR_BYTES)
    }

    /// Whole vectors of zeros, for code that may change them.
    pub fn reserve(&mut self, bytes: usize) -> Mem {
        let start = self.constants.len().next_multiple_of(VECTOR_BYTES);
        self.constants.resize(start + bytes.next_multiple_of(VECTOR_BYTES), 0);
        self.frame(self.constants_start() + start)
    }

    /// The distance from [`SCRATCH_BASE`] to a copy of `bytes`, aligned to their length.
    pub fn constant(&mut self, bytes: &[u8]) -> i32 {
        if let Some(&offset) = self.constant_offsets.get(bytes) {
            return offset;
        }
        self.constants.resize(self.constants.len().next_multiple_of(bytes.len()), 0);
        let offset = self.frame(self.constants_start() + self.constants.len()).displacement;
        self.constants.extend(bytes);
        self.constant_offsets.insert(bytes.into(), offset);
        offset
    }
}
