//! Where an access goes, and the checks that keep it inside its region.

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::Register::{self, EAX, ECX, EDX, RAX, RCX, RDX};

use super::asm::Arg::{Imm32, Imm32To64};
use super::asm::{Arg, Asm, Condition, Label, Mem, emit};
use super::layout::{Header, RECORDS, SCRATCH_BASE, TEMP_MASK};
use super::mir::Operand::{Any, Def, Fixed, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Class, Operand};
use super::routines::{Routine, avx2, avx512};
use super::select::Selector;
use super::target::Target;
use crate::ir::{Value, operand};
use crate::runtime::Record;

#[derive(Clone, Copy)]
enum Region {
    /// A part of the scratch memory.
    Scratch { start: i32, length: u32 },
    /// The distance to its record from the first operand.
    Record(i32),
}

/// The uniform part of an address. It goes with two operands: a pointer to records, and the shift.
#[derive(Clone, Copy)]
pub struct Address {
    region: Region,
    largest_shift: u32,
    /// The size of the numbers that are accessed.
    number_bytes: u8,
}

/// Stands for an operand that is not needed.
pub const ABSENT: Operand = Fixed(Arg::Reg(Register::None));

pub fn register(arg: Arg) -> Register {
    if let Arg::Reg(register) = arg { register } else { unreachable!("the operand asked for a register") }
}

fn field_offset(field: u8) -> i32 {
    (offset_of!(Record, fields) + 8 * usize::from(field)) as i32
}

impl Address {
    fn length(self, record: Mem) -> Mem {
        record.plus((offset_of!(Record, whole_lengths) + 8 * self.number_bytes.ilog2() as usize) as i32)
    }

    /// Puts the shift plus `displacement` in `target`.
    fn position(asm: &mut Asm, args: &[Arg], target: Register, displacement: u32) {
        match register(args[1]) {
            Register::None => emit!(asm, Mov_r32_imm32, Half.of(target), Imm32(displacement)),
            shift => emit!(asm, Lea_r32_m, Half.of(target), Mem::at(shift, displacement as i32)),
        }
    }

    /// Whether `bytes` bytes at `displacement` are inside the region whatever the shift is.
    pub fn is_inside(self, displacement: u32, bytes: u32) -> bool {
        let end = u64::from(self.largest_shift) + u64::from(displacement) + u64::from(bytes);
        matches!(self.region, Region::Scratch { length, .. } if end <= length.into())
    }

    /// Sets `pointer` to `bytes` bytes at `displacement`, and returns where the code jumps if not all are inside.
    pub fn point(
        self,
        asm: &mut Asm,
        args: &[Arg],
        pointer: Register,
        displacement: u32,
        bytes: u32,
    ) -> Label {
        let outside = asm.label();
        Self::position(asm, args, pointer, displacement);
        emit!(asm, Lea_r64_m, RDX, Mem::at(pointer, bytes as i32));
        self.admit(asm, args, pointer, outside);
        outside
    }

    /// Turns the position in `pointer` into an address, unless the position in RDX is past the region's end.
    pub fn admit(self, asm: &mut Asm, args: &[Arg], pointer: Register, outside: Label) {
        match self.region {
            Region::Scratch { start, length } => {
                emit!(asm, Cmp_rm64_imm32, RDX, Imm32To64(length as i32));
                asm.jump_if(Condition::Above, outside);
                emit!(asm, Lea_r64_m, pointer, Mem::at(SCRATCH_BASE, start).indexed(pointer, 1));
            }
            Region::Record(distance) => {
                let record = Mem::at(register(args[0]), distance);
                emit!(asm, Cmp_r64_rm64, RDX, self.length(record));
                asm.jump_if(Condition::Above, outside);
                emit!(asm, Add_r64_rm64, pointer, record.plus(offset_of!(Record, start) as i32));
            }
        }
    }

    /// Like [`Self::point`], as memory, for use within one instruction, and with no check if none is needed.
    pub fn reach(self, asm: &mut Asm, args: &[Arg], displacement: u32, bytes: u32) -> (Mem, Option<Label>) {
        match self.region {
            Region::Scratch { start, .. } if self.is_inside(displacement, bytes) => {
                let first = Mem::at(SCRATCH_BASE, start + displacement as i32);
                if register(args[1]) == Register::None {
                    return (first, None);
                }
                // The proof speaks of the low 32 bits, and the register of an undefined value may hold anything above them.
                emit!(asm, Mov_r32_rm32, ECX, Half.of(register(args[1])));
                (first.indexed(RCX, 1), None)
            }
            _ => (Mem::at(RCX, 0), Some(self.point(asm, args, RCX, displacement, bytes))),
        }
    }

    /// Calls a memory routine. The third and fourth operands are the offsets and the mask.
    pub fn call(self, asm: &mut Asm, args: &[Arg], displacement: u32, routine: Routine) {
        if asm.target == Target::Avx2 {
            emit!(asm, VEX_Vmovdqa_ymm_ymmm256, avx2::MASK, args[3]);
            emit!(asm, VEX_Vmovdqa_ymm_ymmm256, avx2::POSITIONS, args[2]);
        } else {
            emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, avx512::POSITIONS, args[2]);
            emit!(asm, VEX_Kmovw_kr_km16, TEMP_MASK, args[3]);
        }
        self.enter(asm, args, displacement, routine);
    }

    /// Calls a routine with the position, the region's start and its length.
    pub fn enter(self, asm: &mut Asm, args: &[Arg], displacement: u32, routine: Routine) {
        Self::position(asm, args, RAX, displacement);
        match self.region {
            Region::Scratch { start, length } => {
                emit!(asm, Lea_r64_m, RCX, Mem::at(SCRATCH_BASE, start));
                emit!(asm, Mov_r32_imm32, EDX, Imm32(length));
            }
            Region::Record(distance) => {
                let record = Mem::at(register(args[0]), distance);
                emit!(asm, Mov_r64_rm64, RCX, record.plus(offset_of!(Record, start) as i32));
                emit!(asm, Mov_r64_rm64, RDX, self.length(record));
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

impl Selector<'_> {
    /// The operand that points to records, and the distance from there to that of a uniform `handle`.
    fn record(&mut self, handle: Value) -> (Operand, i32) {
        let known = self.bits(handle).filter(|&handle| handle < self.asm.layout.parts.records as u64);
        if let Some(distance) =
            known.and_then(|handle| i32::try_from(handle as usize * size_of::<Record>()).ok())
        {
            return (Fixed(RECORDS.into()), distance);
        }
        // The records move when the host adds to them, so this pointer serves one access only.
        let (handle, pointer) = (self.scalar(handle), self.variable(Class::Scalar));
        self.many(&[Def(pointer, Whole), Use(handle, Half)], |asm, args| {
            let count = asm.layout.frame(offset_of!(Header, record_count));
            emit!(asm, Xor_r32_rm32, EAX, EAX);
            emit!(asm, Cmp_r32_rm32, args[1], count);
            emit!(asm, Cmovb_r32_rm32, EAX, args[1]);
            emit!(asm, Imul_r64_rm64_imm32, args[0], RAX, Imm32To64(size_of::<Record>() as i32));
            emit!(asm, Add_r64_rm64, args[0], RECORDS);
        });
        (Use(pointer, Whole), 0)
    }

    /// The uniform part of the address of access `value`, unless its region varies.
    pub fn address(&mut self, value: Value) -> Option<(Address, [Operand; 2])> {
        let [handle, shift] = [operand::REGION, operand::SHIFT].map(|index| self.function[value].args[index]);
        if self.function.is_varying(handle) {
            return None;
        }
        let (records, region) = match self
            .bits(handle)
            .and_then(|handle| self.asm.layout.parts.of_region(handle as u32))
        {
            Some(part) => (ABSENT, Region::Scratch { start: part.start as i32, length: part.len() as u32 }),
            None => {
                let (records, distance) = self.record(handle);
                (records, Region::Record(distance))
            }
        };
        let largest_shift = self.facts.maximum_at(self.function, shift, self.position);
        let shift = if self.bits(shift) == Some(0) { ABSENT } else { Use(self.scalar(shift), Whole) };
        let number_bytes = self.function[value].op.access().expect("the value is an access").bytes;
        Some((Address { region, largest_shift, number_bytes }, [records, shift]))
    }

    /// The operands that [`Address::call`] needs for slice `index` of an access.
    pub fn routine_operands(&mut self, uniform: [Operand; 2], value: Value, index: usize) -> [Operand; 4] {
        let [offsets, mask] =
            [operand::OFFSET, operand::MASK].map(|arg| self.part(self.function[value].args[arg], index));
        [uniform[0], uniform[1], Any(offsets, Whole), Any(mask, Whole)]
    }

    pub fn field(&mut self, value: Value, field: u8) -> bool {
        if self.function.is_varying(value) {
            return false;
        }
        let ((records, distance), result) =
            (self.record(self.function[value].args[0]), self.variable(Class::Scalar));
        let (code, view) = if self.is_wide(value) { (Mov_r64_rm64, Whole) } else { (Mov_r32_rm32, Half) };
        self.many(&[Def(result, view), records], move |asm, args| {
            let source = Mem::at(register(args[1]), distance + field_offset(field));
            asm.emit(code, &[args[0], source.into()], super::asm::Masking::None);
        });
        self.define_scalar(value, result);
        true
    }
}
