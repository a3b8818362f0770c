//! Gathers: loads of a row for each lane.

use iced_x86::Register::{EAX, ECX, EDX, K0, RAX, RCX, RDX};

use super::address::{Site, otherwise};
use super::routines::{self, avx512};
use crate::analysis::{QUAD_LANES, ROW_BYTES};
use crate::back::x86::asm::Arg::{self, Imm8};
use crate::back::x86::asm::{Asm, Condition, Label, Masking, Mem, Routine, emit};
use crate::back::x86::extension::Extension;
use crate::back::x86::pattern::{MAX_VECTORS, Pattern};
use crate::back::x86::registers::{TEMP, TEMP_MASK, low_half, low_quarter};

pub fn gather(asm: &mut Asm, site: Site, pattern: Option<&Pattern>, args: &[Arg]) {
    let (results, plan) = args[2..].split_at(site.bytes.div_ceil(4) as usize);
    let outside = match pattern {
        Some(pattern) => {
            let (first, outside) = site.reach(asm, pattern.lowest, pattern.furthest() + ROW_BYTES);
            routines::read_rows(asm, results.len(), |_, lane| first.plus(pattern.distances()[lane] as i32));
            deliver(asm, results);
            outside
        }
        None if plan.is_empty() => return by_routine(asm, site, args),
        None => Some(by_plan(asm, site, plan, results)),
    };
    otherwise(asm, outside, |asm| by_routine(asm, site, args));
}

/// Permutes a few vectors of memory, if the active lanes lie as in `pattern`.
pub fn likely(asm: &mut Asm, site: Site, pattern: &Pattern, args: &[Arg]) {
    let &[offsets, mask, ref results @ ..] = args else { unreachable!("a gather has these operands") };
    let starts = pattern.cover(0..16, 4 * results.len() as u32, MAX_VECTORS).expect("a few vectors cover it");
    let distances = pattern.distances();
    let [lowest, spare, memory @ ..] = TEMP;

    // Each lane says where the lowest is, and all must agree with the first.
    let steps = asm.words(|lane| distances[lane].wrapping_neg());
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, lowest, steps);
    emit!(asm, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, lowest, lowest, offsets);
    emit!(asm, EVEX_Vmovd_rm32_xmm, ECX, low_quarter(lowest));
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_xmmm32, spare, low_quarter(lowest));
    let active = if let Arg::Reg(register) = mask {
        register
    } else {
        emit!(asm, VEX_Kmovw_kr_km16, TEMP_MASK, mask);
        TEMP_MASK
    };
    emit!(asm, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, K0, lowest, spare, Imm8(avx512::DIFFERENT); Masking::Merge(active));
    emit!(asm, VEX_Kortestw_kr_kr, K0, K0);
    let missed = asm.label();
    asm.jump_if(Condition::NotEqual, missed);
    emit!(asm, Lea_r32_m, ECX, Mem::at(RCX, site.start as i32).indexed(site.shift, 1));
    emit!(asm, Lea_r64_m, RDX, Mem::at(RCX, starts[starts.len() - 1] as i32 + 64));
    let outside = site.admit(asm, RCX);

    for (&vector, &start) in memory.iter().zip(&starts) {
        emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, vector, Mem::at(RCX, start as i32));
    }
    let vector = |number: usize| memory[number.min(starts.len() - 1)];
    if starts.len() > 2 {
        let bits =
            (0..16).fold(0, |bits, lane| bits | u64::from(pattern.place(lane, &starts) >= 128) << lane);
        let bits = Mem::scratch(asm.layout.constant(&bits.to_le_bytes()));
        emit!(asm, VEX_Kmovw_kr_km16, TEMP_MASK, bits);
    }
    for (word, &result) in (0..).zip(results) {
        let indices =
            asm.words(|lane| 0x0302_0100 + 0x0101_0101 * (pattern.place(lane, &starts) % 128 + 4 * word));
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, indices);
        emit!(asm, EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512, result, vector(0), vector(1));
        if starts.len() > 2 {
            emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, spare, indices);
            emit!(asm, EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512, spare, vector(2), vector(3));
            emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, spare; Masking::Merge(TEMP_MASK));
        }
    }
    otherwise(asm, Some(outside), |asm| {
        asm.bind(missed);
        by_routine(asm, site, args);
    });
}

fn deliver(asm: &mut Asm, results: &[Arg]) {
    for (&result, word) in results.iter().zip(TEMP) {
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, word);
    }
}

/// `args` begin with the offsets, the mask and the results.
fn by_routine(asm: &mut Asm, site: Site, args: &[Arg]) {
    let is_exact = asm.extension == Extension::Avx2 && site.bytes < 4;
    let bytes = if is_exact { site.bytes } else { site.bytes.next_multiple_of(4) };
    site.call_with_lanes(asm, args[0], args[1], Routine::Load { bytes });
    deliver(asm, &args[2..][..site.bytes.div_ceil(4) as usize]);
}

pub fn split_quads(asm: &mut Asm, args: &[Arg]) {
    let &[ref quads @ .., largest, offsets] = args else { unreachable!("the operation has these operands") };
    let lanes = asm.temporaries();
    emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, lanes, offsets);
    for (start, &quad) in (0..).step_by(4 * QUAD_LANES).zip(quads) {
        emit!(asm, Mov_r32_rm32, quad, lanes.plus(start));
    }
    emit!(asm, Mov_r32_rm32, largest, quads[0]);
    for &quad in &quads[1..] {
        emit!(asm, Cmp_r32_rm32, largest, quad);
        emit!(asm, Cmovb_r32_rm32, largest, quad);
    }
}

/// Loads a row into each quad's part of a vector, and spreads each of its words over the quad.
pub fn quads(asm: &mut Asm, site: Site, args: &[Arg]) {
    let (results, &[ref quads @ .., largest]) = args[2..].split_at(site.bytes.div_ceil(4) as usize) else {
        unreachable!("the offsets follow the results")
    };
    site.position(asm, RCX, 0);
    emit!(asm, Mov_r32_rm32, EDX, largest);
    emit!(asm, Lea_r64_m, RDX, Mem::at(RCX, ROW_BYTES as i32).indexed(RDX, 1));
    let outside = site.admit(asm, RCX);
    for (quarter, &offset) in (0..).zip(quads) {
        emit!(asm, Mov_r32_rm32, EAX, offset);
        routines::read_row(asm, TEMP[0], quarter, Mem::at(RCX, 0).indexed(RAX, 1));
    }
    for (word, &result) in (0..).zip(results) {
        emit!(asm, EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8, result, TEMP[0], Imm8(0b0101_0101 * word));
    }
    otherwise(asm, Some(outside), |asm| by_routine(asm, site, args));
}

/// Finds out whether each half of the lanes lies within one vector's worth of memory, so that a gather is two vector
/// loads and a permutation. The results are the permutation's indices, the first half's lowest offset, and the gap
/// from there to the second's. No region is as long as that gap if the lanes lie otherwise.
pub fn plan(asm: &mut Asm, args: &[Arg], words: u32) {
    let [indices, first, gap, offsets] = [0, 1, 2, 3].map(|index| args[index].register());
    let (furthest, upper) = (asm.words(|_| 64 - 4 * words), low_quarter(TEMP[0]));
    avx512::distance_in_half(asm, indices, offsets);
    emit!(asm, EVEX_Vmovd_rm32_xmm, low_half(first), low_quarter(offsets));
    emit!(asm, EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8, upper, offsets, Imm8(2));
    emit!(asm, EVEX_Vmovd_rm32_xmm, low_half(gap), upper);
    emit!(asm, Sub_r32_rm32, low_half(gap), low_half(first));
    emit!(asm, Or_rm32_imm32, EAX, Arg::Imm32(u32::MAX));
    emit!(asm, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, K0, indices, furthest, Imm8(avx512::GREATER));
    emit!(asm, VEX_Kortestw_kr_kr, K0, K0);
    emit!(asm, Cmovne_r64_rm64, gap, RAX);
    avx512::byte_indices(asm, indices);
}

/// Loads a word for each of `results`, and returns where the code jumps if it cannot.
fn by_plan(asm: &mut Asm, site: Site, plan: &[Arg], results: &[Arg]) -> Label {
    let &[indices, first, gap] = plan else { unreachable!("a plan has three parts") };
    emit!(asm, Mov_r32_rm32, ECX, first);
    emit!(asm, Mov_r64_rm64, RAX, gap);
    emit!(asm, Lea_r32_m, ECX, Mem::at(RCX, site.start as i32).indexed(site.shift, 1));
    emit!(asm, Lea_r64_m, RDX, Mem::at(RCX, 64).indexed(RAX, 1));
    let outside = site.admit(asm, RCX);
    let [low, high, ..] = TEMP;
    emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, low, Mem::at(RCX, 0));
    emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, high, Mem::at(RCX, 0).indexed(RAX, 1));
    avx512::pick_from_halves(asm, results, indices, [low, high]);
    outside
}
