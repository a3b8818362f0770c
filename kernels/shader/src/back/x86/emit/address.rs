//! The bounds checks that keep each access inside its region.

use std::mem::offset_of;

use iced_x86::Register::{self, ECX, EDX, RAX, RCX, RDX};

use super::routines::{avx2, avx512};
use crate::back::x86::asm::Arg::{self, Imm32, Imm32To64};
use crate::back::x86::asm::{Asm, Condition, Label, Mem, Routine, emit};
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::{Address, Region};
use crate::back::x86::registers::{TEMP_MASK, low_half};
use crate::runtime::Record;

/// An access whose address has its registers. An `offset` here counts from the shift plus `start`.
#[derive(Clone, Copy)]
pub struct Site {
    pub address: Address,
    pub records: Register,
    /// `Register::None` for zero.
    pub shift: Register,
    pub start: u32,
    pub bytes: u32,
}

impl Site {
    /// Where the record at `distance` has the region's start and its length.
    fn extent(self, distance: i32) -> [Mem; 2] {
        let length = offset_of!(Record, whole_lengths) + 8 * self.address.number_bytes.ilog2() as usize;
        [offset_of!(Record, start), length].map(|field| Mem::at(self.records, distance + field as i32))
    }

    pub fn position(self, asm: &mut Asm, target: Register, offset: u32) {
        let displacement = self.start.wrapping_add(offset);
        match self.shift {
            Register::None => emit!(asm, Mov_r32_imm32, low_half(target), Imm32(displacement)),
            shift => emit!(asm, Lea_r32_m, low_half(target), Mem::at(shift, displacement as i32)),
        }
    }

    /// Sets `pointer` to `bytes` bytes at `offset`, and returns where the code jumps if not all are inside.
    pub fn point(self, asm: &mut Asm, pointer: Register, offset: u32, bytes: u32) -> Label {
        self.position(asm, pointer, offset);
        emit!(asm, Lea_r64_m, RDX, Mem::at(pointer, bytes as i32));
        self.admit(asm, pointer)
    }

    /// Turns the position in `pointer` into an address. Returns where the code jumps instead if the position in RDX
    /// is past the region's end.
    pub fn admit(self, asm: &mut Asm, pointer: Register) -> Label {
        let outside = asm.label();
        match self.address.region {
            Region::Scratch { start, length } => {
                emit!(asm, Cmp_rm64_imm32, RDX, Imm32To64(length as i32));
                asm.jump_if(Condition::Above, outside);
                emit!(asm, Lea_r64_m, pointer, Mem::scratch(start).indexed(pointer, 1));
            }
            Region::Record(distance) => {
                let [start, length] = self.extent(distance);
                emit!(asm, Cmp_r64_rm64, RDX, length);
                asm.jump_if(Condition::Above, outside);
                emit!(asm, Add_r64_rm64, pointer, start);
            }
        }
        outside
    }

    /// Like [`Self::point`], as memory through RCX, and with no check if none is needed.
    pub fn reach(self, asm: &mut Asm, offset: u32, bytes: u32) -> (Mem, Option<Label>) {
        let displacement = self.start.wrapping_add(offset);
        match self.address.region {
            Region::Scratch { start, .. } if self.address.is_inside(displacement, bytes) => {
                let first = Mem::scratch(start + displacement as i32);
                if self.shift == Register::None {
                    return (first, None);
                }
                // The proof speaks of the low 32 bits, and the register of an undefined value may hold anything above them.
                emit!(asm, Mov_r32_rm32, ECX, low_half(self.shift));
                (first.indexed(RCX, 1), None)
            }
            _ => (Mem::at(RCX, 0), Some(self.point(asm, RCX, offset, bytes))),
        }
    }

    /// Calls a routine that loads or stores each lane by itself.
    pub fn call_with_lanes(self, asm: &mut Asm, offsets: Arg, mask: Arg, routine: Routine) {
        if asm.extension == Extension::Avx2 {
            emit!(asm, VEX_Vmovdqa_ymm_ymmm256, avx2::MASK, mask);
            emit!(asm, VEX_Vmovdqa_ymm_ymmm256, avx2::POSITIONS, offsets);
        } else {
            emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, avx512::POSITIONS, offsets);
            emit!(asm, VEX_Kmovw_kr_km16, TEMP_MASK, mask);
        }
        self.call(asm, routine);
    }

    /// Calls a routine with the position, the region's start and its length.
    pub fn call(self, asm: &mut Asm, routine: Routine) {
        self.position(asm, RAX, 0);
        match self.address.region {
            Region::Scratch { start, length } => {
                emit!(asm, Lea_r64_m, RCX, Mem::scratch(start));
                emit!(asm, Mov_r32_imm32, EDX, Imm32(length));
            }
            Region::Record(distance) => {
                let [start, length] = self.extent(distance);
                emit!(asm, Mov_r64_rm64, RCX, start);
                emit!(asm, Mov_r64_rm64, RDX, length);
            }
        }
        asm.call(routine);
    }
}

/// Emits `fallback` out of line, for a failed check to jump to, and has it come back here.
pub fn otherwise(asm: &mut Asm, outside: Option<Label>, fallback: impl FnOnce(&mut Asm)) {
    if let Some(outside) = outside {
        let done = asm.mark();
        asm.cold(outside, |asm| {
            fallback(asm);
            asm.jump(done);
        });
    }
}
