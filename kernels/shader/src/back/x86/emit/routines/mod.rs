//! Routines that the generated code calls. They keep every register but the temporaries.
//!
//! The memory routines take a vector of offsets, a mask, a number to add to the offsets in EAX, and the
//! region's start in RCX and its length in RDX. Each lane's bytes travel as up to four words, which a load
//! leaves in the first temporaries. They sort out at run time how the lanes lie in memory.

pub mod avx2;
pub mod avx512;

use std::mem::offset_of;

use iced_x86::Code;
use iced_x86::Register::{self, EAX, EDX, ESI, K1, RAX, RCX, RDI, RDX, RSI, RSP, ZMM0};

use crate::back::machine::frame::Header;
use crate::back::machine::{POLL, POLL_INTERVAL};
use crate::back::x86::asm::Arg::{Imm8, Imm32};
use crate::back::x86::asm::Condition::Equal;
use crate::back::x86::asm::{Asm, Label, Masking, Mem, Routine, emit};
use crate::back::x86::extension::Extension;
use crate::back::x86::registers::{COUNTDOWN, RECORDS, TEMP, low_quarter};

/// `exit` leaves the generated code from any depth.
pub fn emit(asm: &mut Asm, routine: Routine, exit: Label) {
    match (routine, asm.extension) {
        (Routine::Load { bytes }, Extension::Avx2) => avx2::load(asm, bytes),
        (Routine::Load { bytes }, Extension::Avx512) => avx512::load(asm, bytes as usize / 4),
        (Routine::Store { bytes }, Extension::Avx2) => avx2::store(asm, bytes),
        (Routine::Store { bytes }, Extension::Avx512) => avx512::store(asm, bytes),
        (Routine::Atomic { op, is_locked }, _) => super::atomic::routine(asm, op, is_locked),
        (Routine::Clip, _) => super::window::clip(asm),
        (Routine::Poll, _) => poll(asm, exit),
    }
}

/// Loads a row into a `quarter` of 128 bits of `target`. The first must come first.
pub fn read_row(asm: &mut Asm, target: Register, quarter: u8, row: Mem) {
    match (quarter, asm.extension) {
        (0, Extension::Avx2) => emit!(asm, VEX_Vmovdqu_xmm_xmmm128, low_quarter(target), row),
        (_, Extension::Avx2) => {
            emit!(asm, VEX_Vinserti128_ymm_ymm_xmmm128_imm8, target, target, row, Imm8(quarter))
        }
        (0, _) => emit!(asm, EVEX_Vmovdqu32_xmm_k1z_xmmm128, low_quarter(target), row),
        _ => emit!(asm, EVEX_Vinserti32x4_zmm_k1z_zmm_xmmm128_imm8, target, target, row, Imm8(quarter)),
    }
}

/// Loads the first `words` words of each lane's row into the first temporaries.
pub fn read_rows(asm: &mut Asm, words: usize, row: impl Fn(&mut Asm, usize) -> Mem) {
    for lane in 0..asm.extension.lanes() {
        let row = row(asm, lane);
        read_row(asm, TEMP[lane % 4], lane as u8 / 4, row);
    }
    match asm.extension {
        Extension::Avx2 => avx2::transpose(asm, words),
        Extension::Avx512 => avx512::transpose(asm, words),
    }
}

/// The row of a lane, given a function that puts the positions of an even lane and the next in RDX.
fn row_at(asm: &mut Asm, lane: usize, read_pair: impl FnOnce(&mut Asm)) -> Mem {
    if lane % 2 == 1 {
        emit!(asm, Shr_rm64_imm8, RDX, Imm8(32));
        return Mem::at(RCX, 0).indexed(RDX, 1);
    }
    read_pair(asm);
    emit!(asm, Mov_r32_rm32, EAX, EDX);
    Mem::at(RCX, 0).indexed(RAX, 1)
}

/// Calls the host with `request`. It keeps no register of the allocator's, and sets the zero flag to stop.
pub fn call_host(asm: &mut Asm, request: u32) {
    let [host, callback] =
        [offset_of!(Header, host), offset_of!(Header, callback)].map(|field| asm.frame(field));
    emit!(asm, Mov_r64_rm64, RDI, host);
    emit!(asm, Mov_r32_imm32, ESI, Imm32(request));
    emit!(asm, VEX_Vzeroupper);
    emit!(asm, Call_rm64, callback);
    emit!(asm, Mov_r64_rm64, RECORDS, RAX);
    emit!(asm, Test_rm64_r64, RAX, RAX);
}

fn poll(asm: &mut Asm, exit: Label) {
    // With the return address, this keeps the stack aligned to 16 bytes.
    const SAVED_BYTES: i32 = 40 * 64 + 8;
    const { assert!(SAVED_BYTES < 4096, "Windows grows a stack by one page at a time") };
    let transfer = |asm: &mut Asm, is_save: bool| {
        let scalars = [RSI, RDI, Register::R8, Register::R9, Register::R10, Register::R11];
        let scalars = scalars.map(|register| (register, [Code::Mov_r64_rm64, Code::Mov_rm64_r64]));
        let vectors = (0..asm.extension.vector_registers() as u32).map(|n| {
            (ZMM0 + n, [Code::EVEX_Vmovdqu32_zmm_k1z_zmmm512, Code::EVEX_Vmovdqu32_zmmm512_k1z_zmm])
        });
        let masks = (0..if asm.extension == Extension::Avx2 { 0 } else { 6 })
            .map(|n| (K1 + n, [Code::VEX_Kmovw_kr_km16, Code::VEX_Kmovw_m16_kr]));
        for (slot, (register, [load, store])) in (0..).zip(scalars.into_iter().chain(vectors).chain(masks)) {
            let (register, memory) = (register.into(), Mem::at(RSP, 64 * slot).into());
            let (code, args) = if is_save { (store, [memory, register]) } else { (load, [register, memory]) };
            asm.emit(code, &args, Masking::None);
        }
    };
    emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, -SAVED_BYTES));
    transfer(asm, true);
    call_host(asm, POLL);
    transfer(asm, false);
    emit!(asm, Mov_r32_imm32, COUNTDOWN, Imm32(POLL_INTERVAL));
    emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, SAVED_BYTES));
    let carry_on = asm.label();
    asm.jump_if(Equal.opposite(), carry_on);
    // This drops the return address.
    emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, 8));
    asm.jump(exit);
    asm.bind(carry_on);
    emit!(asm, Retnq);
}
