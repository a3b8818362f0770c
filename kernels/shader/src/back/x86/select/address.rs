//! The uniform part of each access's address.

use std::array::from_fn;
use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::Register;

use super::selector::Selector;
use crate::back::machine::ir::Operand::{Def, Fixed, Use};
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::machine::ir::{Class, Instruction};
use crate::back::x86::asm::Arg;
use crate::back::x86::operation::{Access, Address, Operand, Operation, Pseudo, Region, Statement};
use crate::back::x86::pattern::Pattern;
use crate::back::x86::registers::RECORDS;
use crate::ir::{Value, operand};
use crate::runtime::Record;

/// Stands for an operand that is not needed.
const ABSENT: Operand = Fixed(Arg::Reg(Register::None));

pub fn has_uniform_region(s: &Selector, access: Value) -> bool {
    !s.function.is_varying(s.function[access].args[operand::REGION])
}

/// The operand that points to records, and the distance from there to that of a uniform `handle`.
fn record(s: &mut Selector, handle: Value) -> (Operand, i32) {
    if let Some(distance) = s.record_distance(handle) {
        return (Fixed(RECORDS.into()), distance);
    }
    // The records move when the host adds to them, so this pointer serves one access only.
    let handle = s.scalar(handle);
    let pointer = s.compute_with(Class::Scalar, Operation::Pseudo(Pseudo::FindRecord), &[Use(handle, Half)]);
    (Use(pointer, Whole), 0)
}

/// An address with its operands.
#[derive(Clone, Copy)]
pub struct Base {
    pub address: Address,
    operands: [Operand; 2],
}

impl Base {
    /// The access must have a uniform region.
    pub fn of(s: &mut Selector, access: Value) -> Self {
        let inst = &s.function[access];
        let [handle, shift] = [operand::REGION, operand::SHIFT].map(|index| inst.args[index]);
        let (records, region) = match s.scratch_part(handle) {
            Some(part) => (ABSENT, Region::Scratch { start: part.start as i32, length: part.len() as u32 }),
            None => {
                let (records, distance) = record(s, handle);
                (records, Region::Record(distance))
            }
        };
        let number_bytes = inst.op.access().expect("the value is an access").bytes;
        let address = Address { region, largest_shift: s.maximum(shift), number_bytes };
        let shift = if s.bits(shift) == Some(0) { ABSENT } else { Use(s.scalar(shift), Whole) };
        Self { address, operands: [records, shift] }
    }

    pub fn push(self, s: &mut Selector, access: Access, operands: impl IntoIterator<Item = Operand>) {
        let operands = self.operands.into_iter().chain(operands).collect();
        s.code.body.push(Statement::Do(Instruction {
            operation: Operation::Access(self.address, access),
            operands,
        }));
    }
}

/// The offsets of slice `index` of an access, if they are constants.
pub fn pattern(s: &Selector, access: Value, index: usize) -> Option<Pattern> {
    let offset = s.function[access].args[operand::OFFSET];
    if let Some(bits) = s.bits(offset) {
        return Pattern::new(from_fn(|_| bits as u32), s.extension);
    }
    let known = s.lane_constants.get(offset)?;
    let lanes = s.extension.lanes();
    Pattern::new(from_fn(|lane| known[index * lanes + lane % lanes]), s.extension)
}

/// Whether the lanes of an access are known to follow one another.
pub fn is_dense(s: &Selector, access: Value, bytes: u32) -> bool {
    (0..s.slices).all(|index| pattern(s, access, index).is_some_and(|pattern| pattern.has_step(bytes)))
}

/// Reads a field of a uniform record.
pub fn field(s: &mut Selector, value: Value, field: u8) {
    let (records, distance) = record(s, s.function[value].args[0]);
    let displacement = distance + (offset_of!(Record, fields) + 8 * usize::from(field)) as i32;
    let (code, view) = if s.is_wide(value) { (Mov_r64_rm64, Whole) } else { (Mov_r32_rm32, Half) };
    let result = s.vreg(Class::Scalar);
    s.pseudo(Pseudo::Read { code, displacement }, &[Def(result, view), records]);
    s.define_scalar(value, result);
}
