//! The frame: the part of a thread's scratch memory that belongs to generated code.

use rustc_hash::FxHashMap;

use super::convention::Callback;
use crate::ir::LAUNCH_WORDS;
use crate::runtime::Parts;

/// A cache line, and the largest vector. The frame's parts are aligned to it.
pub const LINE_BYTES: usize = 64;
/// The room for the [`Header`], for a routine's temporaries, and for a [`WaveHeader`].
const HEADER_BYTES: usize = 2 * LINE_BYTES;
const TEMPORARY_BYTES: usize = 12 * LINE_BYTES;
pub const WAVE_HEADER_BYTES: usize = LINE_BYTES;
/// Where the operands of kernels lie in the frame.
pub const STAGING_START: usize = HEADER_BYTES + TEMPORARY_BYTES;

/// What the host tells the code.
#[repr(C)]
pub struct Header {
    pub launch: [u32; LAUNCH_WORDS],
    pub record_count: u32,
    /// How often a wave has reached a join.
    pub arrivals: u32,
    pub host: *mut (),
    pub callback: Callback,
}

/// Comes first in a wave's memory, before its spill slots.
#[repr(C)]
pub struct WaveHeader {
    pub resume: *const u8,
    /// The waves that take turns on a thread form a ring.
    pub next: *mut u8,
    pub number: u32,
    /// The value of [`Header::arrivals`] at which all waves have reached this one's join.
    pub expected_arrivals: u32,
}

/// The frame holds the header, temporaries, the operands of kernels, constants and the waves, in that order.
/// An `i32` here is an offset from the start of the scratch memory.
pub struct FrameLayout {
    pub parts: Parts,
    staging_bytes: usize,
    pub constants: Vec<u8>,
    constant_offsets: FxHashMap<Box<[u8]>, i32>,
}

impl FrameLayout {
    pub fn new(parts: Parts, staging_bytes: usize) -> Self {
        Self { parts, staging_bytes, constants: Vec::new(), constant_offsets: FxHashMap::default() }
    }

    /// Byte `offset` of the frame.
    pub fn at(&self, offset: usize) -> i32 {
        (self.parts.frame_start() + offset) as i32
    }

    pub fn temporaries(&self) -> i32 {
        self.at(HEADER_BYTES)
    }

    pub fn constants_start(&self) -> usize {
        STAGING_START + self.staging_bytes
    }

    pub fn waves_start(&self) -> usize {
        self.constants_start() + self.constants.len().next_multiple_of(LINE_BYTES)
    }

    /// Whole lines of zeros, for code that may change them.
    pub fn reserve(&mut self, bytes: usize) -> i32 {
        let start = self.constants.len().next_multiple_of(LINE_BYTES);
        self.constants.resize(start + bytes.next_multiple_of(LINE_BYTES), 0);
        self.at(self.constants_start() + start)
    }

    /// A copy of `bytes`, aligned to their length.
    pub fn constant(&mut self, bytes: &[u8]) -> i32 {
        if let Some(&offset) = self.constant_offsets.get(bytes) {
            return offset;
        }
        self.constants.resize(self.constants.len().next_multiple_of(bytes.len()), 0);
        let offset = self.at(self.constants_start() + self.constants.len());
        self.constants.extend(bytes);
        self.constant_offsets.insert(bytes.into(), offset);
        offset
    }

    /// A constant of sixteen words.
    pub fn words(&mut self, word: impl FnMut(usize) -> u32) -> i32 {
        self.constant(bytemuck::bytes_of(&std::array::from_fn::<u32, 16, _>(word)))
    }
}
