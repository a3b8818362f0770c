//! Opening a window: a checked pointer to a short run of a region.

use iced_x86::Register::{self, EAX, ECX, EDX, ESI, RAX, RCX, RDI, RDX, RSI, RSP};

use super::address::{Site, otherwise};
use crate::back::machine::window::MAX_WINDOW_BYTES;
use crate::back::x86::asm::Arg::{self, Imm32};
use crate::back::x86::asm::{Asm, Condition, Mem, Routine, emit};
use crate::back::x86::registers::TEMP;

pub fn open(asm: &mut Asm, site: Site, pointer: Register) {
    let outside = site.point(asm, pointer, 0, site.bytes);
    otherwise(asm, Some(outside), |asm| {
        let copy = Mem::scratch(asm.layout.reserve(site.bytes as usize));
        emit!(asm, Lea_r64_m, pointer, copy);
        emit!(asm, Push_r64, pointer);
        emit!(asm, Pushq_imm32, Arg::Imm32To64(site.bytes as i32));
        site.call(asm, Routine::Clip);
        emit!(asm, Mov_r64_rm64, pointer, RAX);
    });
}

/// Gives in RAX the address of a window that is not all inside its region. The position, the region's start and its
/// length are as for the memory routines. The caller pushes the address of room for a copy, and then its size.
pub fn clip(asm: &mut Asm) {
    let [bytes, copy] = [8, 16].map(|offset| Mem::at(RSP, offset));
    let (position, nothing) = (RAX, asm.label());
    // A window that wraps round starts before the region.
    emit!(asm, Add_r32_rm32, EAX, bytes);
    emit!(asm, Sub_r64_rm64, position, bytes);
    emit!(asm, Cmp_r64_rm64, position, RDX);
    asm.jump_if(Condition::GreaterOrEqual, nothing);

    [RSI, RDI].into_iter().for_each(|kept| emit!(asm, Push_r64, kept));
    let [bytes, copy] = [bytes, copy].map(|argument| argument.plus(16));
    // RDX becomes the position of the end of what is inside, and RSI that of its start.
    emit!(asm, Mov_r64_rm64, RSI, position);
    emit!(asm, Add_r64_rm64, RSI, bytes);
    emit!(asm, Cmp_r64_rm64, RSI, RDX);
    emit!(asm, Cmovl_r64_rm64, RDX, RSI);
    emit!(asm, Xor_r32_rm32, ESI, ESI);
    emit!(asm, Test_rm64_r64, position, position);
    emit!(asm, Cmovg_r64_rm64, RSI, position);
    emit!(asm, Sub_r64_rm64, RDX, RSI);
    emit!(asm, Mov_r64_rm64, RDI, RSI);
    emit!(asm, Sub_r64_rm64, RDI, position);
    emit!(asm, Add_r64_rm64, RDI, copy);
    emit!(asm, Add_r64_rm64, RSI, RCX);
    // Vector stores clear the copy, which is padded for them.
    let (zeros, vector) = (asm.words(|_| 0), TEMP[0]);
    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, vector, zeros);
    emit!(asm, Mov_r64_rm64, RAX, copy);
    emit!(asm, Xor_r32_rm32, ECX, ECX);
    let next = asm.mark();
    emit!(asm, EVEX_Vmovdqa32_zmmm512_k1z_zmm, Mem::at(RAX, 0).indexed(RCX, 1), vector);
    emit!(asm, Add_rm32_imm32, ECX, Imm32(asm.extension.vector_bytes() as u32));
    emit!(asm, Cmp_r32_rm32, ECX, bytes);
    asm.jump_if(Condition::Below, next);
    emit!(asm, Mov_r32_rm32, ECX, EDX);
    asm.copy_bytes();
    [RDI, RSI].into_iter().for_each(|kept| emit!(asm, Pop_r64, kept));
    emit!(asm, Retnq_imm16, Arg::Imm16(16));

    asm.bind(nothing);
    let zeros = Mem::scratch(asm.layout.reserve(MAX_WINDOW_BYTES as usize));
    emit!(asm, Lea_r64_m, RAX, zeros);
    emit!(asm, Retnq_imm16, Arg::Imm16(16));
}
