//! Loads. One instruction does where the lanes are at one address or follow one another; the rest are gathers.

use iced_x86::Code::*;
use smallvec::smallvec;

use super::selector::{Selector, VRegs};
use super::{address, gather, permute, window};
use crate::analysis::{AccessGroup, Member};
use crate::back::machine::ir::Operand::Def;
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::machine::ir::{Class, VReg};
use crate::back::x86::pattern::Pattern;
use crate::ir::{self, Value};

pub fn load(s: &mut Selector, value: Value, access: ir::Access) {
    if !s.function.is_varying(value) {
        return load_uniform(s, value, access);
    }
    // The first member of a group loads for them all.
    if s.is_defined(value) {
        return;
    }
    let bytes = u32::from(access.bytes);
    let is_compact = |index| {
        address::pattern(s, value, index).is_some_and(|pattern| gather::is_compact(s, &pattern, bytes))
    };
    let group = match (0..s.slices).all(is_compact) || address::is_dense(s, value, bytes) {
        true => AccessGroup::single(value, access).into(),
        false => s.groups.of(value, access),
    };
    let mut results = vec![VRegs::new(); group.members.len()];
    for index in 0..s.slices {
        let pattern = address::pattern(s, value, index);
        if let Some(part) = pattern.and_then(|pattern| load_direct(s, value, &pattern, &group)) {
            results[0].push(part);
            continue;
        }
        let words = gather::gather(s, value, index, pattern, &group);
        for (parts, &member) in results.iter_mut().zip(&group.members) {
            extract(s, &words, member, parts);
        }
    }
    for (member, parts) in group.members.iter().zip(results) {
        s.define_parts(member.access, parts);
    }
}

fn load_uniform(s: &mut Selector, value: Value, access: ir::Access) {
    let bytes = u32::from(access.bytes);
    if !s.is_scalar(value) {
        let code =
            if bytes == 4 { EVEX_Vpbroadcastd_zmm_k1z_xmmm32 } else { EVEX_Vpbroadcastq_zmm_k1z_xmmm64 };
        let vector = window::read_vector(s, value, access.displacement, bytes, code);
        return s.define_parts(value, smallvec![vector]);
    }
    let (code, view) = match bytes {
        1 => (Movzx_r32_rm8, Half),
        2 => (Movzx_r32_rm16, Half),
        4 => (Mov_r32_rm32, Half),
        _ => (Mov_r64_rm64, Whole),
    };
    let scalar = s.vreg(Class::Scalar);
    window::read(s, value, access.displacement, bytes, code, Def(scalar, view));
    s.define_scalar(value, scalar);
}

/// A slice in one instruction, if its lanes follow one another or all read the same word.
fn load_direct(s: &mut Selector, value: Value, pattern: &Pattern, group: &AccessGroup) -> Option<VReg> {
    let &[Member { bytes, .. }] = &group.members[..] else { return None };
    let dense = s.extension.lanes() as u32 * bytes;
    let (code, reach) = match bytes {
        4 if pattern.has_step(0) => (EVEX_Vpbroadcastd_zmm_k1z_xmmm32, 4),
        _ if !pattern.has_step(bytes) => return None,
        1 => (EVEX_Vpmovzxbd_zmm_k1z_xmmm128, dense),
        2 => (EVEX_Vpmovzxwd_zmm_k1z_ymmm256, dense),
        4 => (EVEX_Vmovdqu32_zmm_k1z_zmmm512, dense),
        _ => return None,
    };
    Some(window::read_vector(s, value, group.start.wrapping_add(pattern.lowest), reach, code))
}

/// Appends to `parts` the vectors of a member, from the words of each lane's row.
fn extract(s: &mut Selector, words: &[VReg], Member { distance, bytes, .. }: Member, parts: &mut VRegs) {
    let first = distance as usize / 4;
    if bytes == 8 {
        return parts
            .extend([0, 1].map(|half| permute::join_words(s, [words[first], words[first + 1]], half)));
    }
    let shift = 8 * (distance % 4);
    let mut number = words[first];
    if shift != 0 {
        number = s.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, number, shift as u8);
    }
    if shift + 8 * bytes != 32 {
        let kept = s.words(|_| (1 << (8 * bytes)) - 1);
        number = s.apply(EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, number, kept);
    }
    parts.push(number);
}
