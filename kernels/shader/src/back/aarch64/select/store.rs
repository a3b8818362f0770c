//! Stores. If all lanes are active and inside the region, they store with no further check. Otherwise each is checked.

use super::address::{self, Address, Pattern};
use super::control::{self, when};
use super::lanes::transpose;
use super::selector::{Selector, VRegs, used};
use crate::analysis::{AccessGroup, Member};
use crate::back::aarch64::asm::Condition::{Equal, NotEqual};
use crate::back::aarch64::asm::Unit;
use crate::back::aarch64::opcodes::Opcode::*;
use crate::back::aarch64::operation::{Operand, Operation};
use crate::back::aarch64::registers::{LANES, VECTOR_BYTES};
use crate::back::machine::ir::VReg;
use crate::ir::{Access, Value, operand};

const VECTOR: Unit = Unit::Vector(VECTOR_BYTES as u32);

/// A pointer and a displacement.
type Place = (Operand, i32);

pub fn store(s: &mut Selector, value: Value, access: Access) {
    let group = s.groups.of(value, access);
    // The last member of a group stores for them all.
    if group.members.iter().any(|member| s.function.position_of(member.access) > s.position) {
        return;
    }
    s.end_run();
    let address = Address::of(s, value);
    let pattern = Pattern::of(s, value);
    match pattern {
        Some(pattern) if pattern.furthest() > 0 => store_pattern(s, address, &group, &pattern),
        Some(Pattern { lowest, .. }) => {
            group.members.iter().for_each(|&member| store_one(s, address, group.start, lowest, member))
        }
        None if group.members.len() > 1 => store_rows(s, address, &group),
        None => scatter(s, address, group.start, group.members[0]),
    }
    s.end_run();
}

fn operand_of(s: &Selector, member: Member, operand: usize) -> Value {
    s.function[member.access].args[operand]
}

/// The one or two vectors of a member's data in a slice.
fn data(s: &mut Selector, member: Member, slice: usize) -> VRegs {
    let count = member.bytes.div_ceil(4) as usize;
    (0..count).map(|half| s.part(operand_of(s, member, operand::DATA), count * slice + half)).collect()
}

fn write(s: &mut Selector, unit: Unit, data: VReg, (pointer, start): Place, distance: u32) {
    s.push(Operation::Write { unit, displacement: start + distance as i32 }, &[used(data), pointer]);
}

/// All lanes have the same `offset`.
fn store_one(s: &mut Selector, address: Address, start: u32, offset: u32, member: Member) {
    let number = operand_of(s, member, operand::DATA);
    if s.function.is_varying(number) {
        return scatter(s, address, start, member);
    }
    let position = address.position(s, start.wrapping_add(offset).wrapping_add(member.distance));
    let is_inside = address.holds(s, position, member.bytes);
    let is_active = control::any(s, operand_of(s, member, operand::MASK));
    let stores = s.calculate(ScalarAnd, false, &[is_inside, is_active]);
    when(s, stores, NotEqual, |s| {
        let [number, pointer] = [used(s.scalar(number)), address.unchecked(s, position)];
        s.push(Operation::Write { unit: Unit::Scalar(member.bytes), displacement: 0 }, &[number, pointer]);
    });
}

/// Checks each lane. `start` is the displacement of the member's group.
fn scatter(s: &mut Selector, address: Address, start: u32, member: Member) {
    let common = address.spread_position(s, start.wrapping_add(member.distance));
    for slice in 0..s.slices {
        // No region reaches a position of all ones.
        let positions = address.positions(s, common, slice);
        let mask = address::mask(s, member.access, slice);
        let positions = mask.map_or(positions, |mask| s.apply(Orn, false, &[positions, mask]));
        let operands = [address.start, address.length, positions].into_iter().chain(data(s, member, slice));
        s.push(Operation::Scatter { bytes: member.bytes }, &Vec::from_iter(operands.map(used)));
    }
}

/// Runs `unchecked` if all lanes are active and `is_inside` holds or is not needed, and otherwise scatters.
fn with_fallback(
    s: &mut Selector,
    address: Address,
    group: &AccessGroup,
    is_inside: Option<VReg>,
    unchecked: impl FnOnce(&mut Selector),
) {
    let mut masks: Vec<_> =
        group.members.iter().map(|&member| operand_of(s, member, operand::MASK)).collect();
    masks.dedup();
    masks.retain(|&mask| s.function.constant(mask) != Some(1));
    let mut conditions = Vec::from_iter(is_inside);
    for mask in masks {
        let common = s.fold(mask, And);
        conditions.push(s.calculate(SmallestLane, false, &[common]));
    }
    let Some(holds) = conditions.into_iter().reduce(|all, one| s.calculate(ScalarAnd, false, &[all, one]))
    else {
        return unchecked(s);
    };
    when(s, holds, NotEqual, unchecked);
    when(s, holds, Equal, |s| {
        group.members.iter().for_each(|&member| scatter(s, address, group.start, member))
    });
}

fn store_pattern(s: &mut Selector, address: Address, group: &AccessGroup, pattern: &Pattern) {
    let start = group.start.wrapping_add(pattern.lowest);
    let reach = pattern.furthest() + group.bytes();
    let dense = match group.members[..] {
        [member] if pattern.is_dense(member.bytes) => Some(member),
        _ => None,
    };
    let (place, is_inside) = match (address.proved(s, start, reach), dense) {
        (Some(place), Some(member)) if member.bytes == 4 => return blend_words(s, member, pattern, place),
        (Some(place), _) => (place, None),
        (None, _) => {
            let position = address.position(s, start);
            ((address.unchecked(s, position), 0), Some(address.holds(s, position, reach)))
        }
    };
    with_fallback(s, address, group, is_inside, |s| {
        for slice in 0..s.slices {
            if let Some(member) = dense {
                write_dense(s, member, slice, place, pattern.slice(slice)[0]);
                continue;
            }
            for (row, distance) in rows(s, group, slice).into_iter().zip(pattern.slice(slice)) {
                write_row(s, row, group.bytes(), place, distance);
            }
        }
    });
}

/// No other thread sees the scratch memory, so idle lanes may write back what is there.
fn blend_words(s: &mut Selector, member: Member, pattern: &Pattern, place: Place) {
    for slice in 0..s.slices {
        let [distance, ..] = pattern.slice(slice);
        let mut words = data(s, member, slice)[0];
        if let Some(mask) = address::mask(s, member.access, slice) {
            let old = s.read(VECTOR, place.0, place.1 + distance as i32);
            words = s.update(Bit, false, [old, words, mask]);
        }
        write(s, VECTOR, words, place, distance);
    }
}

fn write_dense(s: &mut Selector, member: Member, slice: usize, place: Place, distance: u32) {
    for (distance, numbers) in (distance..).step_by(VECTOR_BYTES).zip(data(s, member, slice)) {
        let packed = match member.bytes {
            1 => s.apply(ToBytes, false, &[numbers]),
            2 => s.apply(ToHalves, false, &[numbers]),
            _ => numbers,
        };
        write(s, Unit::Vector(LANES as u32 * member.bytes.min(4)), packed, place, distance);
    }
}

/// The lanes lie anywhere, but each stores several numbers side by side.
fn store_rows(s: &mut Selector, address: Address, group: &AccessGroup) {
    // Adding even zero makes a copy, as in `Address::position`.
    let common = address.spread_position(s, group.start).unwrap_or_else(|| s.words(|_| 0));
    let positions: VRegs = (0..s.slices).map(|slice| address.positions(s, Some(common), slice)).collect();
    let largest =
        positions[1..].iter().fold(positions[0], |largest, &more| s.apply(Umax, false, &[largest, more]));
    let largest = s.calculate(LargestLane, false, &[largest]);
    let is_inside = address.holds(s, largest, group.bytes());
    with_fallback(s, address, group, Some(is_inside), |s| {
        for (slice, &positions) in positions.iter().enumerate() {
            for (lane, row) in (0..).zip(rows(s, group, slice)) {
                let position = s.apply_immediate(Extract, false, positions, lane);
                let pointer = address.unchecked(s, position);
                write_row(s, row, group.bytes(), (pointer, 0), 0);
            }
        }
    });
}

/// For each lane of a slice, a vector that starts with the data of all members.
fn rows(s: &mut Selector, group: &AccessGroup, slice: usize) -> [VReg; LANES] {
    let mut words = VRegs::new();
    for &member in &group.members {
        let numbers = data(s, member, slice);
        match (member.bytes, 8 * (member.distance % 4)) {
            (8, _) => words.extend([Uzp1, Uzp2].map(|unzip| s.apply(unzip, false, &numbers))),
            (_, 0) => words.push(numbers[0]),
            (_, shift) => {
                let lower = words.pop().expect("an earlier member began the word");
                let upper = s.apply_immediate(Shl, false, numbers[0], shift);
                words.push(s.apply(Orr, false, &[lower, upper]));
            }
        }
    }
    transpose(s, std::array::from_fn(|word| words[word % words.len()]))
}

fn write_row(s: &mut Selector, mut row: VReg, bytes: u32, place: Place, distance: u32) {
    let mut written = 0;
    while written < bytes {
        let piece = 1 << (bytes - written).ilog2();
        write(s, Unit::Vector(piece), row, place, distance + written);
        written += piece;
        if written < bytes {
            row = s.apply_immediate(Skip, false, row, piece);
        }
    }
}
