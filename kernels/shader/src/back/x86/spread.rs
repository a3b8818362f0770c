//! AVX-512 stores of all 16 lanes at constant offsets that do not simply follow one another.

use super::asm::{Arg, Asm, Masking, Mem, emit};
use super::layout::{SCRATCH_BASE, TEMP, TEMP_MASK, VECTOR_BYTES};
use super::pattern::Pattern;
use super::routines::{ROW_BYTES, avx512};

/// The most vectors that the lanes' bytes are spread over.
const MAX_VECTORS: usize = 4;

pub fn suits(pattern: &Pattern, bytes: u32) -> bool {
    bytes == ROW_BYTES || pattern.cover(0..16, bytes, MAX_VECTORS).is_some()
}

/// Stores the first `bytes` bytes of each lane's `words`.
pub fn store(asm: &mut Asm, pattern: Pattern, target: Mem, bytes: u32, words: &[Arg]) {
    let Some(starts) = pattern.cover(0..16, bytes, MAX_VECTORS) else {
        return store_rows(asm, pattern, target, words);
    };
    // For each byte of the vectors, the word that has it and its place there.
    let mut sources = [None; VECTOR_BYTES * MAX_VECTORS];
    for (lane, byte) in (0..16).flat_map(|lane| (0..bytes as usize).map(move |byte| (lane, byte))) {
        sources[pattern.place(lane, &starts) as usize + byte] = Some((byte / 4, (4 * lane + byte % 4) as u8));
    }
    let [indices, vector, ..] = TEMP;
    for (&start, sources) in starts.iter().zip(sources.chunks(VECTOR_BYTES)) {
        let only = |asm: &mut Asm, wanted: &dyn Fn(usize) -> bool| {
            let is_wanted = |source: &Option<(usize, u8)>| source.is_some_and(|(word, _)| wanted(word));
            let bits = sources.iter().rev().fold(0, |bits, source| bits << 1 | u64::from(is_wanted(source)));
            if bits == u64::MAX {
                return Masking::None;
            }
            let bits = Mem::at(SCRATCH_BASE, asm.layout.constant(&bits.to_le_bytes()));
            emit!(asm, VEX_Kmovq_kr_km64, TEMP_MASK, bits);
            Masking::Merge(TEMP_MASK)
        };
        let places: Vec<_> = sources.iter().map(|source| source.map_or(0, |(_, place)| place)).collect();
        let places = Mem::at(SCRATCH_BASE, asm.layout.constant(&places));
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
