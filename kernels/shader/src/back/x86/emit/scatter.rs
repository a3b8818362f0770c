//! Scatters: stores of a row for each lane.

use iced_x86::Code::*;
use iced_x86::Register::{EAX, K0, RAX};

use super::address::{Site, otherwise};
use super::routines::{avx2, avx512};
use crate::analysis::ROW_BYTES;
use crate::back::machine::frame::LINE_BYTES;
use crate::back::x86::asm::{Arg, Asm, Condition, Masking, Mem, Routine, emit};
use crate::back::x86::extension::Extension;
use crate::back::x86::pattern::{MAX_VECTORS, Pattern};
use crate::back::x86::registers::{TEMP, TEMP_MASK};

/// Sets the zero flag if a mask is empty, and on AVX-512 the carry flag if it is full.
pub fn test_mask(asm: &mut Asm, mask: Arg) {
    let code = if asm.extension == Extension::Avx2 { VEX_Vtestps_ymm_ymmm256 } else { VEX_Kortestw_kr_kr };
    asm.emit(code, &[mask, mask], Masking::None);
}

pub fn by_routine(asm: &mut Asm, site: Site, offsets: Arg, mask: Arg, words: &[Arg]) {
    for (index, &word) in words.iter().enumerate() {
        if asm.extension == Extension::Avx2 {
            let row = avx2::word_row(asm, index);
            emit!(asm, VEX_Vmovdqa_ymm_ymmm256, TEMP[0], word);
            emit!(asm, VEX_Vmovdqa_ymmm256_ymm, row, TEMP[0]);
        } else {
            emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, TEMP[index], word);
        }
    }
    site.call_with_lanes(asm, offsets, mask, Routine::Store { bytes: site.bytes });
}

/// On AVX-512, lanes at constant offsets need no routine if they lie close together or are all active.
pub fn scatter(asm: &mut Asm, site: Site, pattern: Option<&Pattern>, is_masked: bool, args: &[Arg]) {
    let &[offsets, mask, ref words @ ..] = args else { unreachable!("a scatter has these operands") };
    let starts = pattern.and_then(|pattern| pattern.cover(0..16, site.bytes, MAX_VECTORS));
    let suits =
        asm.extension == Extension::Avx512 && (starts.is_some() || matches!(site.bytes, 4 | 8 | ROW_BYTES));
    let Some(&pattern) = pattern.filter(|_| suits) else {
        return by_routine(asm, site, offsets, mask, words);
    };
    let (target, mut fallback) = site.reach(asm, pattern.lowest, pattern.furthest() + site.bytes);
    // Of lanes that overlap, the permutation takes one, which may be an idle one.
    let can_mask = starts.is_some() && pattern.is_disjoint(site.bytes);
    if is_masked && !can_mask {
        let partial = *fallback.get_or_insert_with(|| asm.label());
        test_mask(asm, mask);
        asm.jump_if(Condition::AboveOrEqual, partial);
    }
    match starts {
        Some(starts) => {
            let mask = (is_masked && can_mask).then_some(mask);
            store_permuted(asm, pattern, &starts, target, site.bytes, words, mask)
        }
        None if site.bytes == ROW_BYTES => store_rows(asm, pattern, target, words),
        None => store_numbers(asm, pattern, target, words),
    }
    otherwise(asm, fallback, |asm| by_routine(asm, site, offsets, mask, words));
}

pub fn rest(asm: &mut Asm, site: Site, args: &[Arg]) {
    let &[offsets, mask, ref words @ .., left_out] = args else {
        unreachable!("a scatter has these operands")
    };
    let (and_not, rest) = match asm.extension {
        Extension::Avx2 => (VEX_Vpandn_ymm_ymm_ymmm256, avx2::MASK.into()),
        Extension::Avx512 => (VEX_Kandnw_kr_kr_kr, K0.into()),
    };
    let some_remain = asm.label();
    asm.emit(and_not, &[rest, left_out, mask], Masking::None);
    test_mask(asm, rest);
    asm.jump_if(Condition::NotEqual, some_remain);
    otherwise(asm, Some(some_remain), |asm| by_routine(asm, site, offsets, rest, words));
}

/// Stores the first `bytes` bytes of each lane's `words`, as the vectors at `starts`.
fn store_permuted(
    asm: &mut Asm,
    pattern: Pattern,
    starts: &[u32],
    target: Mem,
    bytes: u32,
    words: &[Arg],
    mask: Option<Arg>,
) {
    // For each byte of the vectors, the word that has it and its place there.
    let mut sources = [None; LINE_BYTES * MAX_VECTORS];
    for (lane, byte) in (0..16).flat_map(|lane| (0..bytes as usize).map(move |byte| (lane, byte))) {
        sources[pattern.place(lane, starts) as usize + byte] = Some((byte / 4, (4 * lane + byte % 4) as u8));
    }
    let [indices, vector, active, ..] = TEMP;
    if let Some(mask) = mask {
        emit!(asm, EVEX_Vpmovm2d_zmm_kr, active, mask);
    }
    for (&start, sources) in starts.iter().zip(sources.chunks(LINE_BYTES)) {
        let only = |asm: &mut Asm, wanted: &dyn Fn(usize) -> bool| {
            let is_wanted = |source: &Option<(usize, u8)>| source.is_some_and(|(word, _)| wanted(word));
            let bits = sources.iter().rev().fold(0, |bits, source| bits << 1 | u64::from(is_wanted(source)));
            if bits == u64::MAX {
                return Masking::None;
            }
            let bits = Mem::scratch(asm.layout.constant(&bits.to_le_bytes()));
            emit!(asm, VEX_Kmovq_kr_km64, TEMP_MASK, bits);
            Masking::Merge(TEMP_MASK)
        };
        let places: Vec<_> = sources.iter().map(|source| source.map_or(0, |(_, place)| place)).collect();
        let places = Mem::scratch(asm.layout.constant(&places));
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, indices, places);
        for (number, &word) in words.iter().enumerate() {
            let masking = if number == 0 { Masking::None } else { only(asm, &|word| word == number) };
            emit!(asm, EVEX_Vpermb_zmm_k1z_zmm_zmmm512, vector, indices, word; masking);
        }
        let mut masking = only(asm, &|_| true);
        if mask.is_some() {
            // The lanes' booleans go the same way as their bytes.
            emit!(asm, EVEX_Vpermb_zmm_k1z_zmm_zmmm512, indices, indices, active);
            emit!(asm, EVEX_Vptestmb_kr_k1_zmm_zmmm512, TEMP_MASK, indices, indices; masking);
            masking = Masking::Merge(TEMP_MASK);
        }
        emit!(asm, EVEX_Vmovdqu8_zmmm512_k1z_zmm, target.plus(start as i32), vector; masking);
    }
}

/// Stores one or two words for each lane, by way of the frame.
fn store_numbers(asm: &mut Asm, pattern: Pattern, target: Mem, words: &[Arg]) {
    let (saved, [low, high, ..]) = (asm.temporaries(), TEMP);
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, low, words[0]);
    if let Some(&second) = words.get(1) {
        emit!(asm, EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32, high, low, second);
        emit!(asm, EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32, low, low, second);
        emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, saved.plus(64), high);
    }
    emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, saved, low);
    for (lane, &distance) in (0..).zip(pattern.distances()) {
        let place = target.plus(distance as i32);
        if words.len() == 1 {
            emit!(asm, Mov_r32_rm32, EAX, saved.plus(4 * lane));
            emit!(asm, Mov_rm32_r32, place, EAX);
        } else {
            emit!(asm, Mov_r64_rm64, RAX, saved.plus(16 * (lane / 4) + 64 * (lane / 2 % 2) + 8 * (lane % 2)));
            emit!(asm, Mov_rm64_r64, place, RAX);
        }
    }
}

fn store_rows(asm: &mut Asm, pattern: Pattern, target: Mem, words: &[Arg]) {
    words.iter().zip(TEMP).for_each(|(&word, row)| emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, row, word));
    avx512::transpose(asm, 4);
    for (lane, &distance) in (0u8..).zip(pattern.distances()) {
        let (row, rows) = (target.plus(distance as i32), TEMP[usize::from(lane % 4)]);
        emit!(asm, EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8, row, rows, Arg::Imm8(lane / 4));
    }
}
