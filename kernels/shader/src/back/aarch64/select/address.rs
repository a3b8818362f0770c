//! Where an access goes: its region, and the positions of its lanes there.

use std::mem::offset_of;

use super::selector::{Selector, used};
use crate::back::aarch64::asm::Unit;
use crate::back::aarch64::opcodes::Opcode::*;
use crate::back::aarch64::operation::{Fixed, Operand, Operation};
use crate::back::aarch64::registers::{LANES, RECORDS, SCRATCH_BASE};
use crate::back::machine::ir::{Class, VReg};
use crate::ir::{Value, operand};
use crate::runtime::Record;

/// Lanes further apart than this count as scattered, so that distances fit a displacement.
const MAX_DISTANCE: u32 = 1 << 28;

/// The operand that points to records, and the distance from there to that of a uniform `handle`.
fn record(s: &mut Selector, handle: Value) -> (Operand, i32) {
    if let Some(distance) = s.record_distance(handle) {
        return (Operand::Fixed(Fixed::Register(RECORDS)), distance);
    }
    // The records move when the host adds to them, so this pointer serves one access only.
    let handle = s.scalar(handle);
    (used(s.compute(Class::Scalar, Operation::FindRecord, &[used(handle)])), 0)
}

/// Reads a field of a uniform record.
pub fn field(s: &mut Selector, value: Value, field: u8) {
    let (records, distance) = record(s, s.function[value].args[0]);
    let displacement = distance + (offset_of!(Record, fields) + 8 * usize::from(field)) as i32;
    let number = s.read(Unit::Scalar(s.function[value].ty.width() / 8), records, displacement);
    s.define_scalar(value, number);
}

/// The offsets of a wave's lanes, where those are constants.
pub struct Pattern {
    pub lowest: u32,
    /// From the lowest.
    pub distances: Vec<u32>,
}

impl Pattern {
    pub fn of(s: &Selector, access: Value) -> Option<Self> {
        let offset = s.function[access].args[operand::OFFSET];
        let offsets = match s.bits(offset) {
            Some(bits) => vec![bits as u32; s.slices * LANES],
            None => s.lane_constants.get(offset)?.to_vec(),
        };
        let lowest = offsets.iter().copied().min_by_key(|&offset| offset as i32)?;
        let distances = offsets.iter().map(|offset| offset.wrapping_sub(lowest)).collect();
        Some(Self { lowest, distances }).filter(|pattern| pattern.furthest() < MAX_DISTANCE)
    }

    pub fn furthest(&self) -> u32 {
        self.distances.iter().copied().fold(0, u32::max)
    }

    pub fn slice(&self, slice: usize) -> [u32; LANES] {
        self.distances.as_chunks().0[slice]
    }

    /// Whether each lane of a slice lies `step` bytes after the one before.
    pub fn has_step(&self, slice: usize, step: u32) -> bool {
        self.slice(slice).array_windows().all(|&[first, second]| second == first + step)
    }

    pub fn is_dense(&self, bytes: u32) -> bool {
        (0..self.distances.len() / LANES).all(|slice| self.has_step(slice, bytes))
    }
}

/// What the lanes of an access have in common. Its region must be uniform.
#[derive(Clone, Copy)]
pub struct Address {
    access: Value,
    pub start: VReg,
    pub length: VReg,
    pub shift: VReg,
}

impl Address {
    pub fn of(s: &mut Selector, access: Value) -> Self {
        let inst = &s.function[access];
        let handle = inst.args[operand::REGION];
        let [start, length] = match s.scratch_part(handle) {
            Some(part) => {
                let offset = s.number(part.start as u64);
                [in_scratch(s, offset), s.number(part.len() as u64)]
            }
            None => {
                let number_bytes = inst.op.access().expect("the value is an access").bytes;
                let length = offset_of!(Record, whole_lengths) + 8 * number_bytes.ilog2() as usize;
                let (records, distance) = record(s, handle);
                [offset_of!(Record, start), length]
                    .map(|field| s.read(Unit::Scalar(8), records, distance + field as i32))
            }
        };
        Self { access, start, length, shift: s.scalar(inst.args[operand::SHIFT]) }
    }

    fn shift_value(self, s: &Selector) -> Value {
        s.function[self.access].args[operand::SHIFT]
    }

    /// A pointer and a displacement for `bytes` bytes at `start` from the shift, if they are proved to lie in the
    /// scratch memory whatever the shift is.
    pub fn proved(self, s: &mut Selector, start: u32, bytes: u32) -> Option<(Operand, i32)> {
        let part = s.scratch_part(s.function[self.access].args[operand::REGION])?;
        let shift = self.shift_value(s);
        if u64::from(s.maximum(shift)) + u64::from(start) + u64::from(bytes) > part.len() as u64 {
            return None;
        }
        let pointer = match s.bits(shift) {
            Some(0) => Operand::Fixed(Fixed::Register(SCRATCH_BASE)),
            _ => used(in_scratch(s, self.shift)),
        };
        Some((pointer, (part.start + start as usize) as i32))
    }

    /// The shift plus a displacement. An undefined value may read differently each time, so this is always a copy,
    /// which stays as it was checked.
    pub fn position(self, s: &mut Selector, displacement: u32) -> VReg {
        match (s.bits(self.shift_value(s)), displacement) {
            (Some(shift), _) => s.number((shift as u32).wrapping_add(displacement).into()),
            _ => {
                let displacement = s.number(displacement.into());
                s.calculate(ScalarAdd, false, &[self.shift, displacement])
            }
        }
    }

    /// The same in every lane, unless it is zero.
    pub fn spread_position(self, s: &mut Selector, displacement: u32) -> Option<VReg> {
        let Some(shift) = s.bits(self.shift_value(s)) else {
            let position = self.position(s, displacement);
            return Some(s.apply(Splat, false, &[position]));
        };
        let position = (shift as u32).wrapping_add(displacement);
        (position != 0).then(|| s.words(|_| position))
    }

    /// The positions of a slice's lanes, given a [`Self::spread_position`].
    pub fn positions(self, s: &mut Selector, common: Option<VReg>, slice: usize) -> VReg {
        let offsets = s.part(s.function[self.access].args[operand::OFFSET], slice);
        common.map_or(offsets, |common| s.apply(Add, false, &[offsets, common]))
    }

    /// A boolean scalar: whether `bytes` bytes at `position` are all inside the region.
    pub fn holds(self, s: &mut Selector, position: VReg, bytes: u32) -> VReg {
        let bytes = s.number(bytes.into());
        let end = s.calculate(Advance, false, &[bytes, position]);
        s.calculate(SetLs, true, &[end, self.length])
    }

    /// The address of a position, which only code under [`Self::holds`] may use.
    pub fn unchecked(self, s: &mut Selector, position: VReg) -> Operand {
        used(s.calculate(Advance, false, &[self.start, position]))
    }
}

fn in_scratch(s: &mut Selector, offset: VReg) -> VReg {
    let operands = [Operand::Fixed(Fixed::Register(SCRATCH_BASE)), used(offset)];
    s.compute(Class::Scalar, Operation::Plain { opcode: Advance, is_wide: false }, &operands)
}

/// The mask of a slice, unless all lanes are sure to be active.
pub fn mask(s: &mut Selector, access: Value, slice: usize) -> Option<VReg> {
    let mask = s.function[access].args[operand::MASK];
    (s.function.constant(mask) != Some(1)).then(|| s.part(mask, slice))
}
