//! Barriers, at which a workgroup's waves take turns on their thread.

use std::mem::offset_of;

use iced_x86::Register::{EAX, RAX};

use crate::back::machine::frame::{Header, WaveHeader};
use crate::back::x86::asm::{Arg, Asm, Condition, Mem, emit};
use crate::back::x86::registers::WAVE;

/// Hands the thread to the workgroup's next wave. By the time it returns, every wave has had a turn.
pub fn switch_wave(asm: &mut Asm) {
    let [resume, next] = [offset_of!(WaveHeader, resume), offset_of!(WaveHeader, next)]
        .map(|field| Mem::at(WAVE, field as i32));
    let after = asm.label();
    asm.address_of(RAX, after);
    emit!(asm, Mov_rm64_r64, resume, RAX);
    emit!(asm, Mov_r64_rm64, WAVE, next);
    emit!(asm, Jmp_rm64, resume);
    asm.bind(after);
}

/// Waits until every wave has finished the workgroup, however many barriers each went through.
pub fn join(asm: &mut Asm, waves: u32) {
    let arrivals = asm.frame(offset_of!(Header, arrivals));
    let expected = Mem::at(WAVE, offset_of!(WaveHeader, expected_arrivals) as i32);
    emit!(asm, Inc_rm32, arrivals);
    emit!(asm, Add_rm32_imm32, expected, Arg::Imm32(waves));
    let wait = asm.mark();
    switch_wave(asm);
    emit!(asm, Mov_r32_rm32, EAX, arrivals);
    emit!(asm, Sub_r32_rm32, EAX, expected);
    emit!(asm, Test_rm32_r32, EAX, EAX);
    asm.jump_if(Condition::Less, wait);
}
