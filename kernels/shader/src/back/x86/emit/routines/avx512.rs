//! The memory routines for AVX-512. They take offsets in [`POSITIONS`], the mask in [`TEMP_MASK`], and a
//! store's words in the first temporaries.

use iced_x86::Code;
use iced_x86::Register::{self, CL, CX, EAX, ECX, EDX, K0, RAX, RCX, RDX};

use super::{read_rows, row_at};
use crate::analysis::ROW_BYTES;
use crate::back::x86::asm::Arg::{self, Imm8, Imm32, Imm32To64};
use crate::back::x86::asm::Condition::{Above, Below, Equal, NotEqual};
use crate::back::x86::asm::Masking::{Merge, Zero};
use crate::back::x86::asm::{Asm, Label, Masking, Mem, emit};
use crate::back::x86::registers::{TEMP, TEMP_MASK};
use crate::back::x86::registers::{low_half, low_quarter};

pub const POSITIONS: Register = TEMP[4];
const SPARE: Register = TEMP[5];

/// Predicates of `vpcmp`.
const LESS: u8 = 1;
pub const DIFFERENT: u8 = 4;
pub const GREATER: u8 = 6;

/// Returns at once if the mask is empty, and otherwise completes the positions.
fn begin(asm: &mut Asm) {
    let idle = asm.label();
    emit!(asm, VEX_Kortestw_kr_kr, TEMP_MASK, TEMP_MASK);
    asm.jump_if(Equal, idle);
    asm.cold(idle, |asm| emit!(asm, Retnq));
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, SPARE, EAX);
    emit!(asm, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, POSITIONS, POSITIONS, SPARE);
}

/// Copies the positions to memory, which it returns.
fn save_positions(asm: &mut Asm) -> Mem {
    let positions = asm.temporaries();
    emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, positions, POSITIONS);
    positions
}

/// How far each lane's position is from the first in its half of the lanes.
pub fn distance_in_half(asm: &mut Asm, distance: Register, positions: Register) {
    emit!(
        asm,
        EVEX_Vshufi32x4_zmm_k1z_zmm_zmmm512b32_imm8,
        distance,
        positions,
        positions,
        Imm8(0b1010_0000)
    );
    emit!(asm, EVEX_Vpshufd_zmm_k1z_zmmm512b32_imm8, distance, distance, Imm8(0));
    emit!(asm, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, distance, positions, distance);
}

/// Turns those distances into the indices that pick each lane's word from a vector for each half.
pub fn byte_indices(asm: &mut Asm, distance: Register) {
    let low_bytes = asm.words(|lane| 0x0404_0404 * (lane as u32 % 4));
    let steps = asm.words(|lane| 0x0302_0100 + 0x4040_4040 * (lane as u32 / 8));
    emit!(asm, EVEX_Vpshufb_zmm_k1z_zmm_zmmm512, distance, distance, low_bytes);
    emit!(asm, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512, distance, distance, steps);
}

/// Picks consecutive words with such indices, which only the last result may overwrite.
pub fn pick_from_halves(asm: &mut Asm, results: &[Arg], indices: Arg, halves: [Register; 2]) {
    for (word, &result) in (0..).zip(results) {
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, indices);
        if word > 0 {
            let distance = asm.words(|_| 0x0404_0404 * word);
            emit!(asm, EVEX_Vpaddb_zmm_k1z_zmm_zmmm512, result, result, distance);
        }
        emit!(asm, EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512, result, halves[0], halves[1]);
    }
}

/// The memory at a lane's position. Lanes come in order. Extracting positions beats reading back a stored vector.
fn row(asm: &mut Asm, lane: usize) -> Mem {
    row_at(asm, lane, |asm| {
        let quarter = low_quarter(if lane < 4 { POSITIONS } else { SPARE });
        if lane >= 4 && lane.is_multiple_of(4) {
            emit!(asm, EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8, quarter, POSITIONS, Imm8(lane as u8 / 4));
        }
        match lane % 4 {
            0 => emit!(asm, EVEX_Vmovq_rm64_xmm, RDX, quarter),
            _ => emit!(asm, EVEX_Vpextrq_rm64_xmm_imm8, RDX, quarter, Imm8(1)),
        }
    })
}

/// Loads a word for each lane into the first temporary, faster than the gather instruction does on AMD's CPUs.
fn read_words(asm: &mut Asm) {
    for lane in 0..16 {
        let (word, quarter) = (row(asm, lane), low_quarter(TEMP[lane / 4]));
        match lane as u8 % 4 {
            0 => emit!(asm, EVEX_Vmovd_xmm_rm32, quarter, word),
            place => emit!(asm, EVEX_Vpinsrd_xmm_xmm_rm32_imm8, quarter, quarter, word, Imm8(place)),
        }
    }
    for quarter in 1..4 {
        let words = low_quarter(TEMP[usize::from(quarter)]);
        emit!(asm, EVEX_Vinserti32x4_zmm_k1z_zmm_xmmm128_imm8, TEMP[0], TEMP[0], words, Imm8(quarter));
    }
}

fn jump_if_any(asm: &mut Asm, left: Register, predicate: u8, right: impl Into<Arg>, target: Label) {
    emit!(asm, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, K0, left, right.into(), Imm8(predicate); Merge(TEMP_MASK));
    emit!(asm, VEX_Kortestw_kr_kr, K0, K0);
    asm.jump_if(NotEqual, target);
}

/// Takes the lanes whose `bytes` bytes are all outside the region out of the mask, and jumps if some
/// lane's are partly inside.
fn drop_lanes_outside(asm: &mut Asm, bytes: u32, at_edge: Label) {
    let some_outside = asm.label();
    emit!(asm, Mov_r32_rm32, EAX, EDX);
    emit!(asm, Sub_rm32_imm32, EAX, Imm32(bytes));
    asm.jump_if(Below, at_edge);
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, SPARE, EAX);
    jump_if_any(asm, POSITIONS, GREATER, SPARE, some_outside);
    let done = asm.mark();
    asm.cold(some_outside, |asm| {
        // A row straddles an end if its last byte is less than a row past that end.
        let (reach, one) = (asm.words(|_| bytes - 1), asm.words(|_| 1));
        emit!(asm, VEX_Kmovw_r32_kr, EAX, K0);
        emit!(asm, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, SPARE, POSITIONS, SPARE);
        emit!(asm, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, SPARE, SPARE, one);
        jump_if_any(asm, SPARE, LESS, reach, at_edge);
        emit!(asm, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, SPARE, POSITIONS, reach);
        jump_if_any(asm, SPARE, LESS, reach, at_edge);
        emit!(asm, VEX_Kmovw_kr_r32, K0, EAX);
        emit!(asm, VEX_Kandnw_kr_kr_kr, TEMP_MASK, K0, TEMP_MASK);
        asm.jump(done);
    });
}

/// The operand of a scatter. Its indices are signed, so both parts are biased.
fn each_position(asm: &mut Asm) -> Mem {
    let bias = asm.words(|_| 1 << 31);
    emit!(asm, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, POSITIONS, POSITIONS, bias);
    emit!(asm, Sub_rm64_imm32, RCX, Imm32To64(i32::MIN));
    Mem::at(RCX, 0).indexed(POSITIONS, 1)
}

/// Transposes the 4x4 words in each 128 bits of the first four temporaries, for `outputs` of them.
pub fn transpose(asm: &mut Asm, outputs: usize) {
    let [a, b, c, d, low, high] = TEMP;
    emit!(asm, EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32, low, a, b);
    if outputs > 2 {
        emit!(asm, EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32, high, a, b);
    }
    emit!(asm, EVEX_Vpunpckldq_zmm_k1z_zmm_zmmm512b32, b, c, d);
    if outputs > 2 {
        emit!(asm, EVEX_Vpunpckhdq_zmm_k1z_zmm_zmmm512b32, d, c, d);
    }
    for (output, [first, second]) in
        [[low, b], [low, b], [high, d], [high, d]].into_iter().enumerate().take(outputs)
    {
        let pairs = Imm8([0b0100_0100, 0b1110_1110][output % 2]);
        emit!(asm, EVEX_Vshufps_zmm_k1z_zmm_zmmm512b32_imm8, TEMP[output], first, second, pairs);
    }
}

/// Runs `body` for each lane that has a byte in the region, with four times its number in RDX. `body` gets
/// the address of the lane's row, and has in the mask those of its first `bytes` bytes that are in the region.
fn for_each_clipped_row(asm: &mut Asm, positions: Mem, bytes: u32, body: impl FnOnce(&mut Asm, Mem)) {
    let (steps, limits) =
        (asm.words(|byte| byte as u32), asm.words(|byte| if byte < bytes as usize { u32::MAX } else { 0 }));
    let length = POSITIONS;
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, length, EDX);
    emit!(asm, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, length, length, limits);
    emit!(asm, Xor_r32_rm32, EDX, EDX);
    let next = asm.mark();
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_xmmm32, SPARE, positions.indexed(RDX, 1));
    emit!(asm, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, SPARE, SPARE, steps);
    emit!(asm, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, TEMP_MASK, SPARE, length, Imm8(LESS));
    // Even with an empty mask, an access to an unmapped page is very slow.
    let skip = asm.label();
    emit!(asm, VEX_Kortestw_kr_kr, TEMP_MASK, TEMP_MASK);
    asm.jump_if(Equal, skip);
    let row = unwrapped(asm, positions.indexed(RDX, 1));
    body(asm, row);
    asm.bind(skip);
    emit!(asm, Add_rm32_imm32, EDX, Imm32(4));
    emit!(asm, Cmp_rm32_imm32, EDX, Imm32(64));
    asm.jump_if(Below, next);
}

/// The address for a position in memory. Positions just below 2^32 count as negative: no region reaches
/// them, and the bytes after them wrap round to its start.
fn unwrapped(asm: &mut Asm, position: Mem) -> Mem {
    emit!(asm, Mov_r32_rm32, EAX, position);
    emit!(asm, Add_rm32_imm32, EAX, Imm32(64));
    Mem::at(RCX, -64).indexed(RAX, 1)
}

pub fn load(asm: &mut Asm, words: usize) {
    let (scattered, rows, at_edge) = (asm.label(), asm.label(), asm.label());
    begin(asm);

    // Each half of the lanes starts within one vector's worth of memory: two loads serve each pair of words.
    let (indices, windows) = (TEMP[words - 1], [SPARE, POSITIONS]);
    distance_in_half(asm, indices, POSITIONS);
    let furthest = asm.words(|_| 64 - 4 * words.min(2) as u32);
    jump_if_any(asm, indices, GREATER, furthest, scattered);
    let positions = save_positions(asm);
    let starts = [0, 32].map(|half| positions.plus(half));
    for start in starts {
        emit!(asm, Mov_r32_rm32, EAX, start);
        emit!(asm, Add_rm64_imm32, RAX, Imm32To64(if words > 2 { 72 } else { 64 }));
        emit!(asm, Cmp_r64_rm64, RAX, RDX);
        asm.jump_if(Above, scattered);
    }
    byte_indices(asm, indices);
    for (pair, results) in (0..).zip(TEMP.map(Arg::from)[..words].chunks(2)) {
        for (start, window) in starts.into_iter().zip(windows) {
            emit!(asm, Mov_r32_rm32, EAX, start);
            emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, window, Mem::at(RCX, 8 * pair).indexed(RAX, 1));
        }
        pick_from_halves(asm, results, indices.into(), windows);
    }
    emit!(asm, Retnq);

    asm.bind(scattered);
    drop_lanes_outside(asm, if words == 1 { 4 } else { ROW_BYTES }, at_edge);
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, POSITIONS, POSITIONS; Zero(TEMP_MASK));
    asm.bind(rows);
    if words == 1 {
        read_words(asm)
    } else {
        read_rows(asm, words, row)
    }
    for &word in &TEMP[..words] {
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, word, word; Zero(TEMP_MASK));
    }
    emit!(asm, Retnq);

    asm.bind(at_edge);
    save_positions(asm);
    let copies = positions.plus(64);
    emit!(asm, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, SPARE, SPARE, SPARE);
    (0..4).for_each(|index| emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, copies.plus(64 * index), SPARE));
    for_each_clipped_row(asm, positions, ROW_BYTES, |asm, row| {
        emit!(asm, EVEX_Vmovdqu8_xmm_k1z_xmmm128, low_quarter(SPARE), row; Zero(TEMP_MASK));
        emit!(asm, EVEX_Vmovdqu32_xmmm128_k1z_xmm, copies.indexed(RDX, 4), low_quarter(SPARE));
    });
    let starts = asm.words(|lane| ROW_BYTES * lane as u32);
    emit!(asm, Lea_r64_m, RCX, copies);
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, POSITIONS, starts);
    emit!(asm, VEX_Kxnorw_kr_kr_kr, TEMP_MASK, K0, K0);
    asm.jump(rows);
}

/// The instruction that stores the low `bytes` of each word of half a vector.
fn narrowing_store(bytes: u32) -> Option<Code> {
    match bytes {
        1 => Some(Code::EVEX_Vpmovdb_xmmm64_k1z_ymm),
        2 => Some(Code::EVEX_Vpmovdw_xmmm128_k1z_ymm),
        4 => Some(Code::EVEX_Vmovdqu32_ymmm256_k1z_ymm),
        _ => None,
    }
}

/// Stores each lane's row by itself. Idle lanes write to a sink, so that no branch depends on the mask.
fn scatter_rows(asm: &mut Asm, bytes: u32, row: impl Fn(i32) -> Mem) {
    let positions = asm.temporaries();
    let (addresses, sink) = (positions.plus(5 * 64), positions.plus(7 * 64));
    let [start, elsewhere, wide, address, ..] = TEMP;
    emit!(asm, EVEX_Vpbroadcastq_zmm_k1z_r64, start, RCX);
    emit!(asm, Lea_r64_m, RAX, sink);
    emit!(asm, EVEX_Vpbroadcastq_zmm_k1z_r64, elsewhere, RAX);
    for half in 0..2 {
        emit!(asm, EVEX_Vpmovzxdq_zmm_k1z_ymmm256, wide, positions.plus(32 * half));
        emit!(asm, EVEX_Vmovdqa64_zmm_k1z_zmmm512, address, elsewhere);
        emit!(asm, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64, address, wide, start; Merge(TEMP_MASK));
        emit!(asm, EVEX_Vmovdqa64_zmmm512_k1z_zmm, addresses.plus(64 * half), address);
        emit!(asm, VEX_Kshiftrw_kr_kr_imm8, TEMP_MASK, TEMP_MASK, Imm8(8));
    }
    let (code, data) = match bytes {
        1 => (Code::Mov_rm8_r8, CL),
        2 => (Code::Mov_rm16_r16, CX),
        8 => (Code::Mov_rm64_r64, RCX),
        _ => (Code::EVEX_Vmovdqu8_xmmm128_k1z_xmm, low_quarter(SPARE)),
    };
    let masking = if bytes.is_power_of_two() { Masking::None } else { Merge(TEMP_MASK) };
    if !bytes.is_power_of_two() {
        emit!(asm, Mov_r32_imm32, EAX, Imm32((1 << bytes) - 1));
        emit!(asm, VEX_Kmovw_kr_r32, TEMP_MASK, EAX);
    }
    for lane in 0..16 {
        emit!(asm, Mov_r64_rm64, RAX, addresses.plus(8 * lane));
        match bytes {
            1 | 2 => emit!(asm, Mov_r32_rm32, ECX, row(lane)),
            8 => emit!(asm, Mov_r64_rm64, RCX, row(lane)),
            _ => emit!(asm, EVEX_Vmovdqu32_xmm_k1z_xmmm128, data, row(lane)),
        }
        asm.emit(code, &[Mem::at(RAX, 0).into(), data.into()], masking);
    }
}

pub fn store(asm: &mut Asm, bytes: u32) {
    let (scattered, at_edge) = (asm.label(), asm.label());
    begin(asm);
    let positions = save_positions(asm);
    let (rows, saved) = (positions.plus(64), positions.plus(7 * 64));
    let row_of = |lane: i32| if bytes > 4 { 64 * (lane % 4) + 16 * (lane / 4) } else { 4 * lane };
    let write_rows = |asm: &mut Asm| {
        if bytes > 4 {
            transpose(asm, 4);
        }
        for (index, &row) in (0..).zip(&TEMP[..if bytes > 4 { 4 } else { 1 }]) {
            emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, rows.plus(64 * index), row);
        }
    };
    drop_lanes_outside(asm, bytes, at_edge);

    if let Some(code) = narrowing_store(bytes) {
        distance_in_half(asm, SPARE, POSITIONS);
        let consecutive = asm.words(|lane| bytes * (lane as u32 % 8));
        jump_if_any(asm, SPARE, DIFFERENT, consecutive, scattered);
        emit!(asm, EVEX_Vextracti32x8_ymmm256_k1z_zmm_imm8, low_half(TEMP[1]), TEMP[0], Imm8(1));
        for (half, &data) in (0..).zip(&TEMP[..2]) {
            // An idle half may point to an unmapped page.
            let idle = asm.label();
            emit!(asm, VEX_Kortestb_kr_kr, TEMP_MASK, TEMP_MASK);
            asm.jump_if(Equal, idle);
            let target = unwrapped(asm, positions.plus(32 * half));
            asm.emit(code, &[target.into(), low_half(data).into()], Merge(TEMP_MASK));
            asm.bind(idle);
            emit!(asm, VEX_Kshiftrw_kr_kr_imm8, TEMP_MASK, TEMP_MASK, Imm8(8));
        }
        emit!(asm, Retnq);
    }

    asm.bind(scattered);
    if bytes == 4 {
        let targets = each_position(asm);
        emit!(asm, EVEX_Vpscatterdd_vm32z_k1_zmm, targets, TEMP[0]; Merge(TEMP_MASK));
    } else {
        write_rows(asm);
        scatter_rows(asm, bytes, |lane| rows.plus(row_of(lane)));
    }
    emit!(asm, Retnq);

    asm.bind(at_edge);
    let (nowhere, row_offsets) =
        (asm.words(|_| 64u32.wrapping_neg()), asm.words(|lane| row_of(lane as i32) as u32));
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, SPARE, nowhere);
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, SPARE, POSITIONS; Merge(TEMP_MASK));
    emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, positions, SPARE);
    write_rows(asm);
    for_each_clipped_row(asm, positions, bytes, |asm, row| {
        emit!(asm, Mov_rm64_r64, saved, RAX);
        emit!(asm, Mov_r32_rm32, EAX, row_offsets.indexed(RDX, 1));
        emit!(asm, EVEX_Vmovdqu32_xmm_k1z_xmmm128, low_quarter(SPARE), rows.indexed(RAX, 1));
        emit!(asm, Mov_r64_rm64, RAX, saved);
        emit!(asm, EVEX_Vmovdqu8_xmmm128_k1z_xmm, row, low_quarter(SPARE); Merge(TEMP_MASK));
    });
    emit!(asm, Retnq);
}
