//! Stores. One instruction does where the lanes are at one address or follow one another; the rest are scatters.

use iced_x86::Code::*;

use super::address::Base;
use super::selector::{Selector, VRegs};
use super::{address, permute};
use crate::analysis::{AccessGroup, Member};
use crate::back::machine::ir::Operand::{Any, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Class, VReg};
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::{Access, AccessKind};
use crate::ir::{self, Value, operand};

pub fn store(s: &mut Selector, value: Value, access: ir::Access) {
    let base = Base::of(s, value);
    let group = s.groups.of(value, access);
    let is_uniform = |member: &Member| {
        let args = &s.function[member.access].args;
        s.bits(args[operand::OFFSET]) == Some(0)
            && (member.bytes < 8 || !s.function.is_varying(args[operand::DATA]))
    };
    if group.members.iter().all(is_uniform) {
        (0..s.slices).for_each(|index| store_one(s, value, access, base, index));
    } else if group
        .members
        .iter()
        .all(|member| member.bytes < 8 && address::is_dense(s, member.access, member.bytes))
    {
        (0..s.slices).for_each(|index| store_dense(s, value, access, base, index));
    } else if group.members.iter().all(|member| s.function.position_of(member.access) <= s.position) {
        // The last member of a group stores for them all.
        (0..s.slices).for_each(|index| scatter(s, &group, base, index));
    }
}

/// Part `index` of an operand of a store.
fn part(s: &mut Selector, store: Value, operand: usize, index: usize) -> VReg {
    s.part(s.function[store].args[operand], index)
}

fn is_masked(s: &Selector, store: Value) -> bool {
    s.function.constant(s.function[store].args[operand::MASK]) != Some(1)
}

fn store_one(s: &mut Selector, store: Value, access: ir::Access, base: Base, index: usize) {
    let data = s.function[store].args[operand::DATA];
    let is_varying = s.function.is_varying(data);
    let data = if is_varying { Use(s.part(data, index), Whole) } else { Any(s.scalar(data), Whole) };
    let mask = Use(part(s, store, operand::MASK, index), Whole);
    let kind = AccessKind::StoreOne { is_varying };
    base.push(s, Access { kind, start: access.displacement, bytes: access.bytes.into() }, [mask, data]);
}

fn store_dense(s: &mut Selector, store: Value, access: ir::Access, base: Base, index: usize) {
    let lowest = address::pattern(s, store, index).expect("the store is dense").lowest;
    let is_masked = is_masked(s, store);
    let [offsets, mask, data] =
        [operand::OFFSET, operand::MASK, operand::DATA].map(|arg| part(s, store, arg, index));
    let operands =
        [Any(offsets, Whole), if is_masked { Use(mask, Whole) } else { Any(mask, Whole) }, Use(data, Whole)];
    let kind = AccessKind::StoreDense { lowest, is_masked };
    base.push(s, Access { kind, start: access.displacement, bytes: access.bytes.into() }, operands);
}

/// The words that hold the data of `members` in slice `index`, starting with the first's.
fn pack(s: &mut Selector, members: &[Member], index: usize) -> VRegs {
    let mut words = VRegs::new();
    for member in members {
        if member.bytes == 8 {
            let wide = [0, 1].map(|half| part(s, member.access, operand::DATA, 2 * index + half));
            words.extend([0, 1].map(|word| permute::split_words(s, wide, word)));
            continue;
        }
        let mut word = part(s, member.access, operand::DATA, index);
        let shift = 8 * ((member.distance - members[0].distance) % 4);
        if shift != 0 {
            let lower = words.pop().expect("an earlier member began the word");
            word = s.apply_immediate(EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, word, shift as u8);
            word = s.apply(EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, word, lower);
        }
        words.push(word);
    }
    words
}

fn intersect(s: &mut Selector, a: VReg, b: VReg) -> VReg {
    match s.extension {
        _ if a == b => a,
        Extension::Avx2 => s.apply(VEX_Vpand_ymm_ymm_ymmm256, a, b),
        Extension::Avx512 => s.compute(Class::Mask, VEX_Kandw_kr_kr_kr, &[Use(a, Whole), Use(b, Whole)]),
    }
}

fn scatter(s: &mut Selector, group: &AccessGroup, base: Base, index: usize) {
    let first = group.members[0].access;
    let offsets = part(s, first, operand::OFFSET, index);
    let operands = |mask, words: VRegs| {
        [Any(offsets, Whole), Use(mask, Whole)]
            .into_iter()
            .chain(words.into_iter().map(|word| Any(word, Whole)))
    };
    let masks: Vec<_> =
        group.members.iter().map(|member| part(s, member.access, operand::MASK, index)).collect();
    let common = masks.iter().fold(masks[0], |common, &mask| intersect(s, common, mask));
    let words = pack(s, &group.members, index);
    let is_masked = group.members.iter().any(|member| is_masked(s, member.access));
    let kind = match address::pattern(s, first, index) {
        Some(pattern) if group.bytes() == 4 && pattern.has_step(4) => {
            AccessKind::StoreDense { lowest: pattern.lowest, is_masked }
        }
        pattern => AccessKind::Scatter { pattern: pattern.map(Box::new), is_masked },
    };
    // A dense store takes its data in a register.
    let data =
        |word| if let AccessKind::StoreDense { .. } = kind { Use(word, Whole) } else { Any(word, Whole) };
    let all = Vec::from_iter(operands(common, VRegs::new()).chain(words.into_iter().map(data)));
    base.push(s, Access { kind, start: group.start, bytes: group.bytes() }, all);
    // Only a run that crosses the end of a tensor's row has lanes that store some members and not others.
    for (&member, mask) in group.members.iter().zip(masks).filter(|&(_, mask)| mask != common) {
        let words = pack(s, &[member], index);
        let access = Access {
            kind: AccessKind::ScatterRest,
            start: group.start.wrapping_add(member.distance),
            bytes: member.bytes,
        };
        base.push(s, access, operands(mask, words).chain([Use(common, Whole)]));
    }
}
