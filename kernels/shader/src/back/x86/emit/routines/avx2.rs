//! The memory routines for AVX2. A load takes its offsets in the first temporary and its mask in the
//! second. A store takes the same, and its words in the rows of the temporary memory.

use iced_x86::Register::{self, AL, EAX, EBX, EDI, EDX, ESI, R8D, RAX, RBX, RCX, RDI, RDX, RSI};

use super::{read_rows, row_at};
use crate::analysis::ROW_BYTES;
use crate::back::x86::asm::Arg::{Imm8, Imm32, Imm32To64};
use crate::back::x86::asm::Condition::{Above, AboveOrEqual, Below, Equal, NotEqual};
use crate::back::x86::asm::{Asm, Label, Masking, Mem, emit};
use crate::back::x86::registers::TEMP;
use crate::back::x86::registers::low_quarter;

pub const POSITIONS: Register = TEMP[0];
pub const MASK: Register = TEMP[1];
const SPARE: [Register; 2] = [TEMP[2], TEMP[3]];
const VECTOR: i32 = 32;
/// The routines borrow these registers where they go lane by lane.
const BORROWED: [Register; 4] = [RBX, RSI, RDI, Register::R8];

/// Where the routines keep word `index` of every lane.
pub fn word_row(asm: &Asm, index: usize) -> Mem {
    asm.temporaries().plus(VECTOR * (1 + index as i32))
}

/// Completes the positions and copies them to memory, which it returns. The first spare temporary gets
/// each one's distance from the first lane's.
fn add_shift(asm: &mut Asm) -> Mem {
    let positions = asm.temporaries();
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, SPARE[0], EAX);
    emit!(asm, VEX_Vpaddd_ymm_ymm_ymmm256, POSITIONS, POSITIONS, SPARE[0]);
    emit!(asm, VEX_Vmovdqa_ymmm256_ymm, positions, POSITIONS);
    emit!(asm, VEX_Vpbroadcastd_ymm_xmmm32, SPARE[0], low_quarter(POSITIONS));
    emit!(asm, VEX_Vpsubd_ymm_ymm_ymmm256, SPARE[0], POSITIONS, SPARE[0]);
    positions
}

/// The `bytes` bytes at the first lane's position, unless they are not all inside the region.
fn first_window(asm: &mut Asm, bytes: i32, outside: Label) -> Mem {
    emit!(asm, VEX_Vmovd_rm32_xmm, EAX, low_quarter(POSITIONS));
    emit!(asm, Add_rm64_imm32, RAX, Imm32To64(bytes));
    emit!(asm, Cmp_r64_rm64, RAX, RDX);
    asm.jump_if(Above, outside);
    Mem::at(RCX, -bytes).indexed(RAX, 1)
}

/// Jumps unless the second spare temporary is zero in every active lane.
fn jump_unless_clear(asm: &mut Asm, target: Label) {
    emit!(asm, VEX_Vptest_ymm_ymmm256, SPARE[1], MASK);
    asm.jump_if(NotEqual, target);
}

/// Runs `whole` for each active lane that has `bytes` bytes inside the region, with its number in RSI and
/// the address of those bytes. For a lane that straddles an end it runs `byte` instead, with the address
/// of each byte that is inside and that byte's place in the words.
fn for_each_lane(
    asm: &mut Asm,
    bytes: u32,
    whole: impl FnOnce(&mut Asm, Mem),
    byte: impl FnOnce(&mut Asm, Mem, Mem),
) {
    let (positions, at_edge, advance, done) = (asm.temporaries(), asm.label(), asm.label(), asm.label());
    emit!(asm, VEX_Vmovmskps_r32_ymm, EAX, MASK);
    emit!(asm, Test_rm32_r32, EAX, EAX);
    asm.jump_if(Equal, done);
    BORROWED.into_iter().for_each(|register| emit!(asm, Push_r64, register));
    emit!(asm, Mov_r32_rm32, EBX, EAX);
    let next = asm.mark();
    emit!(asm, Tzcnt_r32_rm32, ESI, EBX);
    emit!(asm, Mov_r32_rm32, EDI, positions.indexed(RSI, 4));
    emit!(asm, Lea_r64_m, RAX, Mem::at(RDI, bytes as i32));
    emit!(asm, Cmp_r64_rm64, RAX, RDX);
    asm.jump_if(Above, at_edge);
    let target = Mem::at(RCX, 0).indexed(RDI, 1);
    whole(asm, target);
    asm.bind(advance);
    emit!(asm, VEX_Blsr_r32_rm32, EBX, EBX);
    asm.jump_if(NotEqual, next);
    BORROWED.into_iter().rev().for_each(|register| emit!(asm, Pop_r64, register));
    asm.bind(done);
    asm.cold(at_edge, |asm| {
        // R8 runs through the bytes of the words, which are a row apart.
        let (skip, first) = (asm.label(), word_row(asm, 0));
        emit!(asm, Xor_r32_rm32, R8D, R8D);
        let next_byte = asm.mark();
        emit!(asm, Cmp_r32_rm32, EDI, EDX);
        asm.jump_if(AboveOrEqual, skip);
        emit!(asm, Mov_r32_imm32, EAX, Imm32(0b110_0011));
        emit!(asm, VEX_Pdep_r32_r32_rm32, EAX, R8D, EAX);
        emit!(asm, Lea_r32_m, EAX, Mem::at(RAX, 0).indexed(RSI, 4));
        byte(asm, target, first.indexed(RAX, 1));
        asm.bind(skip);
        emit!(asm, Inc_rm32, EDI);
        emit!(asm, Inc_rm32, R8D);
        emit!(asm, Cmp_rm32_imm32, R8D, Imm32(bytes));
        asm.jump_if(Below, next_byte);
        asm.jump(advance);
    });
}

pub fn load(asm: &mut Asm, bytes: u32) {
    let words = bytes.div_ceil(4) as usize;
    let (scattered, at_edge) = (asm.label(), asm.label());
    let positions = add_shift(asm);
    if bytes >= 4 {
        // Lanes that start within one vector's worth of memory take a permutation for each word.
        let allowed = asm.words(|_| !28);
        emit!(asm, VEX_Vpand_ymm_ymm_ymmm256, SPARE[1], SPARE[0], allowed);
        jump_unless_clear(asm, scattered);
        let window = first_window(asm, VECTOR + 4 * (words as i32 - 1), scattered);
        emit!(asm, VEX_Vpsrld_ymm_ymm_imm8, SPARE[0], SPARE[0], Imm8(2));
        // The indices are in the third temporary, so that word comes last.
        for word in [0, 1, 3, 2].into_iter().filter(|&word| word < words) {
            emit!(asm, VEX_Vpermd_ymm_ymm_ymmm256, TEMP[word], SPARE[0], window.plus(4 * word as i32));
        }
        emit!(asm, Retnq);
    } else {
        let [furthest, steps] = [16 - bytes, 0x0302_0100].map(|word| asm.words(|_| word));
        emit!(asm, VEX_Vpminud_ymm_ymm_ymmm256, SPARE[1], SPARE[0], furthest);
        emit!(asm, VEX_Vpxor_ymm_ymm_ymmm256, SPARE[1], SPARE[1], SPARE[0]);
        jump_unless_clear(asm, scattered);
        let (window, low_bytes) =
            (first_window(asm, 16, scattered), asm.words(|lane| 0x0404_0404 * (lane as u32 % 4)));
        emit!(asm, VEX_Vbroadcasti128_ymm_m128, TEMP[0], window);
        emit!(asm, VEX_Vpshufb_ymm_ymm_ymmm256, SPARE[0], SPARE[0], low_bytes);
        emit!(asm, VEX_Vpaddb_ymm_ymm_ymmm256, SPARE[0], SPARE[0], steps);
        emit!(asm, VEX_Vpshufb_ymm_ymm_ymmm256, TEMP[0], TEMP[0], SPARE[0]);
        emit!(asm, Retnq);
    }

    // A row for each lane, then a transposition. Gather instructions are slow on many of these CPUs.
    asm.bind(scattered);
    emit!(asm, Mov_r32_rm32, EAX, EDX);
    emit!(asm, Sub_rm32_imm32, EAX, Imm32(ROW_BYTES));
    asm.jump_if(Below, at_edge);
    emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, SPARE[0], EAX);
    emit!(asm, VEX_Vpminud_ymm_ymm_ymmm256, SPARE[0], SPARE[0], POSITIONS);
    emit!(asm, VEX_Vpxor_ymm_ymm_ymmm256, SPARE[1], SPARE[0], POSITIONS);
    jump_unless_clear(asm, at_edge);
    emit!(asm, VEX_Vpand_ymm_ymm_ymmm256, POSITIONS, POSITIONS, MASK);
    emit!(asm, VEX_Vmovdqa_ymmm256_ymm, positions, POSITIONS);
    let pair =
        |lane: usize| move |asm: &mut Asm| emit!(asm, Mov_r64_rm64, RDX, positions.plus(4 * lane as i32));
    read_rows(asm, words, |asm, lane| row_at(asm, lane, pair(lane)));
    emit!(asm, Retnq);

    asm.bind(at_edge);
    let rows = [0, 1, 2, 3].map(|index| word_row(asm, index));
    emit!(asm, VEX_Vpxor_ymm_ymm_ymmm256, SPARE[0], SPARE[0], SPARE[0]);
    rows[..words].iter().for_each(|&row| emit!(asm, VEX_Vmovdqa_ymmm256_ymm, row, SPARE[0]));
    let whole = |asm: &mut Asm, source: Mem| {
        for (index, row) in (0..).zip(&rows[..words]) {
            emit!(asm, Mov_r32_rm32, EAX, source.plus(4 * index));
            emit!(asm, Mov_rm32_r32, row.indexed(RSI, 4), EAX);
        }
    };
    for_each_lane(asm, 4 * words as u32, whole, copy_byte);
    rows[..words].iter().zip(TEMP).for_each(|(&row, word)| emit!(asm, VEX_Vmovdqa_ymm_ymmm256, word, row));
    emit!(asm, Retnq);
}

/// Goes through a vector register, because the addresses use all the others.
fn copy_byte(asm: &mut Asm, source: Mem, target: Mem) {
    emit!(asm, VEX_Vpbroadcastb_xmm_xmmm8, low_quarter(SPARE[0]), source);
    emit!(asm, VEX_Vpextrb_r32m8_xmm_imm8, target, low_quarter(SPARE[0]), Imm8(0));
}

/// Transposes the 4x4 words in each 128 bits of the temporaries, for `outputs` of them.
pub fn transpose(asm: &mut Asm, outputs: usize) {
    let ([a, b, c, d, ..], upper) = (TEMP, [0, 1].map(|index| word_row(asm, index)));
    for ([first, second], upper) in [[a, b], [c, d]].into_iter().zip(upper) {
        if outputs > 2 {
            emit!(asm, VEX_Vmovdqa_ymmm256_ymm, upper, second);
            emit!(asm, VEX_Vpunpckhdq_ymm_ymm_ymmm256, second, first, second);
            emit!(asm, VEX_Vpunpckldq_ymm_ymm_ymmm256, first, first, upper);
            emit!(asm, VEX_Vmovdqa_ymmm256_ymm, upper, second);
        } else {
            emit!(asm, VEX_Vpunpckldq_ymm_ymm_ymmm256, first, first, second);
        }
    }
    emit!(asm, VEX_Vpunpckhqdq_ymm_ymm_ymmm256, b, a, c);
    emit!(asm, VEX_Vpunpcklqdq_ymm_ymm_ymmm256, a, a, c);
    if outputs > 2 {
        emit!(asm, VEX_Vmovdqa_ymm_ymmm256, c, upper[0]);
        emit!(asm, VEX_Vpunpckhqdq_ymm_ymm_ymmm256, d, c, upper[1]);
        emit!(asm, VEX_Vpunpcklqdq_ymm_ymm_ymmm256, c, c, upper[1]);
    }
}

/// Stores the low `bytes` bytes of each lane of `data`, one after another. It may change a spare temporary.
pub fn store_dense(asm: &mut Asm, target: Mem, data: Register, bytes: u32) {
    if bytes == 4 {
        return emit!(asm, VEX_Vmovdqu_ymmm256_ymm, target, data);
    }
    let narrow = low_quarter(SPARE[1]);
    emit!(asm, VEX_Vextracti128_xmmm128_ymm_imm8, narrow, data, Imm8(1));
    emit!(asm, VEX_Vpackusdw_xmm_xmm_xmmm128, narrow, low_quarter(data), narrow);
    if bytes == 2 {
        return emit!(asm, VEX_Vmovdqu_xmmm128_xmm, target, narrow);
    }
    emit!(asm, VEX_Vpackuswb_xmm_xmm_xmmm128, narrow, narrow, narrow);
    emit!(asm, VEX_Vmovq_xmmm64_xmm, target, narrow);
}

pub fn store(asm: &mut Asm, bytes: u32) {
    add_shift(asm);
    let rows = [0, 1, 2, 3].map(|index| word_row(asm, index));
    if matches!(bytes, 1 | 2 | 4) {
        let (scattered, consecutive) = (asm.label(), asm.words(|lane| bytes * lane as u32));
        emit!(asm, VEX_Vpcmpeqd_ymm_ymm_ymmm256, SPARE[0], SPARE[0], consecutive);
        emit!(asm, VEX_Vpand_ymm_ymm_ymmm256, SPARE[0], SPARE[0], MASK);
        emit!(asm, VEX_Vmovmskps_r32_ymm, EAX, SPARE[0]);
        emit!(asm, Cmp_rm32_imm32, EAX, Imm32(0xff));
        asm.jump_if(NotEqual, scattered);
        let target = first_window(asm, 8 * bytes as i32, scattered);
        emit!(asm, VEX_Vmovdqa_ymm_ymmm256, SPARE[0], rows[0]);
        store_dense(asm, target, SPARE[0], bytes);
        emit!(asm, Retnq);
        asm.bind(scattered);
    }
    let whole = |asm: &mut Asm, target: Mem| {
        let mut done = 0;
        while done < bytes {
            let (size, code, register) = match bytes - done {
                1 => (1, iced_x86::Code::Mov_rm8_r8, AL),
                2 | 3 => (2, iced_x86::Code::Mov_rm16_r16, Register::AX),
                _ => (4, iced_x86::Code::Mov_rm32_r32, EAX),
            };
            emit!(asm, Mov_r32_rm32, EAX, rows[done as usize / 4].plus(done as i32 % 4).indexed(RSI, 4));
            asm.emit(code, &[target.plus(done as i32).into(), register.into()], Masking::None);
            done += size;
        }
    };
    for_each_lane(asm, bytes, whole, |asm, target, place| copy_byte(asm, place, target));
    emit!(asm, Retnq);
}
