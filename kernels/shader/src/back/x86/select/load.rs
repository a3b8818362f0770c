//! Loads. One instruction does where the lanes are at one address or follow one another; the rest are gathers.

use iced_x86::Code::{self, *};
use smallvec::smallvec;

use super::halves::Halves;
use super::selector::{Selector, VRegs};
use super::{address, gather, permute, window};
use crate::analysis::{AccessGroup, Member};
use crate::back::machine::ir::Operand::Def;
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::machine::ir::{Class, VReg};
use crate::back::x86::extension::Extension;
use crate::back::x86::pattern::Pattern;
use crate::ir::{self, Value, operand};

pub fn load(s: &mut Selector, value: Value, access: ir::Access) {
    if !s.function.is_varying(value) {
        return load_uniform(s, value, access);
    }
    // The first member of a group loads for them all.
    if s.is_defined(value) {
        return;
    }
    let bytes = u32::from(access.bytes);
    let is_compact = |bytes: u32| {
        let fits = |pattern| gather::is_compact(s, &pattern, bytes.next_multiple_of(4));
        (0..s.slices).all(|index| address::pattern(s, value, index).is_some_and(fits))
    };
    let is_shared = || {
        (0..s.slices)
            .all(|index| address::pattern(s, value, index).is_some_and(|pattern| pattern.has_step(0)))
    };
    let group = if address::is_dense(s, value, bytes) {
        AccessGroup::single(value, access).into()
    } else {
        let group = s.groups.of(value, access);
        let goes_by_words = is_compact(bytes) && (is_shared() || !is_compact(group.bytes()));
        if goes_by_words { group.word_of(value).into() } else { group }
    };
    // Other gathers leave out the lanes that the mask does.
    let [offsets, mask] = [operand::OFFSET, operand::MASK].map(|arg| s.function[value].args[arg]);
    let repeats = bytes <= 4 && s.repeats(offsets) && (s.repeats(mask) || is_compact(group.bytes()));
    let slices = if repeats { 1 } else { s.slices };
    let mut results = vec![VRegs::new(); group.members.len()];
    for index in 0..slices {
        let pattern = address::pattern(s, value, index);
        if let Some(part) = pattern.and_then(|pattern| load_direct(s, value, index, &pattern, &group)) {
            results[0].push(part);
            continue;
        }
        let words = gather::gather(s, value, index, pattern, &group);
        for (parts, &member) in results.iter_mut().zip(&group.members) {
            extract(s, &words, member, index, parts);
        }
    }
    for (member, parts) in group.members.iter().zip(results) {
        s.define_parts(member.access, if repeats { smallvec![parts[0]; s.slices] } else { parts });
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
    // A second read must not see another value than the first.
    let is_volatile = matches!(s.function[value].op, ir::Op::Load(_, ir::Stability::Volatile));
    if bytes == 2 && !is_volatile {
        let code = match s.extension {
            Extension::Avx2 => VEX_Vpbroadcastw_xmm_xmmm16,
            Extension::Avx512 => EVEX_Vpbroadcastw_ymm_k1z_xmmm16,
        };
        read_halves(s, value, 0, [access.displacement, bytes], code);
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
fn load_direct(
    s: &mut Selector,
    value: Value,
    index: usize,
    pattern: &Pattern,
    group: &AccessGroup,
) -> Option<VReg> {
    let &[Member { bytes, .. }] = &group.members[..] else { return None };
    let dense = s.extension.lanes() as u32 * bytes;
    let (code, reach) = match bytes {
        4 if pattern.has_step(0) => (EVEX_Vpbroadcastd_zmm_k1z_xmmm32, 4),
        _ if !pattern.has_step(bytes) => return None,
        1 => (EVEX_Vpmovzxbd_zmm_k1z_xmmm128, dense),
        2 if s.extension == Extension::Avx2 => (VEX_Vmovdqu_xmm_xmmm128, dense),
        2 => (EVEX_Vmovdqu32_ymm_k1z_ymmm256, dense),
        4 => (EVEX_Vmovdqu32_zmm_k1z_zmmm512, dense),
        _ => return None,
    };
    let start = group.start.wrapping_add(pattern.lowest);
    if bytes == 2 {
        let packed = read_halves(s, value, index, [start, reach], code);
        return Some(permute::widen(s, EVEX_Vpmovzxwd_zmm_k1z_ymmm256, packed, false));
    }
    Some(window::read_vector(s, value, start, reach, code))
}

/// Has `code` read part `index` of `value`, which has 16 bits, packed into half a vector.
fn read_halves(s: &mut Selector, value: Value, index: usize, [start, bytes]: [u32; 2], code: Code) -> VReg {
    let packed = s.vreg(Class::Vector);
    window::read(s, value, start, bytes, code, Def(packed, Half));
    s.halves.insert((value, index), Halves::Packed(packed));
    packed
}

/// Appends to `parts` the vectors of a member, from the words of each lane's row.
fn extract(
    s: &mut Selector,
    words: &[VReg],
    Member { access, distance, bytes }: Member,
    index: usize,
    parts: &mut VRegs,
) {
    let first = distance as usize / 4;
    if bytes == 8 {
        return parts
            .extend([0, 1].map(|half| permute::join_words(s, [words[first], words[first + 1]], half)));
    }
    let shift = 8 * (distance % 4);
    let mut number = words[first];
    if bytes == 2 {
        s.halves.insert((access, index), if shift == 0 { Halves::Low(number) } else { Halves::High(number) });
    }
    if shift != 0 {
        number = s.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, number, shift as u8);
    }
    if shift + 8 * bytes != 32 {
        let kept = s.words(|_| (1 << (8 * bytes)) - 1);
        number = s.apply(EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, number, kept);
    }
    parts.push(number);
}
