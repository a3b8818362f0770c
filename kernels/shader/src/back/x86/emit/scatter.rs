//! Scatters: stores of a row for each lane.

use iced_x86::Code::*;
use iced_x86::Register::K0;

use super::address::{Site, otherwise};
use super::routines::{avx2, avx512};
use crate::analysis::ROW_BYTES;
use crate::back::machine::frame::LINE_BYTES;
use crate::back::x86::asm::{Arg, Asm, Condition, Masking, Mem, Routine, emit};
use crate::back::x86::extension::Extension;
use crate::back::x86::pattern::Pattern;
use crate::back::x86::registers::{TEMP, TEMP_MASK};

/// The most vectors that the lanes' bytes are permuted into.
const MAX_VECTORS: usize = 4;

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

/// On AVX-512, lanes at constant offsets that are all active need no routine.
pub fn scatter(asm: &mut Asm, site: Site, pattern: Option<&Pattern>, is_masked: bool, args: &[Arg]) {
    let &[offsets, mask, ref words @ ..] = args else { unreachable!("a scatter has these operands") };
    let suits = |pattern: &&Pattern| {
        site.bytes == ROW_BYTES || pattern.cover(0..16, site.bytes, MAX_VECTORS).is_some()
    };
    let Some(pattern) = pattern.filter(|_| asm.extension == Extension::Avx512).filter(suits) else {
        return by_routine(asm, site, offsets, mask, words);
    };
    let (target, mut fallback) = site.reach(asm, pattern.lowest, pattern.furthest() + site.bytes);
    if is_masked {
        let partial = *fallback.get_or_insert_with(|| asm.label());
        test_mask(asm, mask);
        asm.jump_if(Condition::AboveOrEqual, partial);
    }
    store_permuted(asm, *pattern, target, site.bytes, words);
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

/// Stores the first `bytes` bytes of each lane's `words`.
fn store_permuted(asm: &mut Asm, pattern: Pattern, target: Mem, bytes: u32, words: &[Arg]) {
    let Some(starts) = pattern.cover(0..16, bytes, MAX_VECTORS) else {
        return store_rows(asm, pattern, target, words);
    };
    // For each byte of the vectors, the word that has it and its place there.
    let mut sources = [None; LINE_BYTES * MAX_VECTORS];
    for (lane, byte) in (0..16).flat_map(|lane| (0..bytes as usize).map(move |byte| (lane, byte))) {
        sources[pattern.place(lane, &starts) as usize + byte] = Some((byte / 4, (4 * lane + byte % 4) as u8));
    }
    let [indices, vector, ..] = TEMP;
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
        let masking = only(asm, &|_| true);
        emit!(asm, EVEX_Vmovdqu8_zmmm512_k1z_zmm, target.plus(start as i32), vector; masking);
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
