//! What each pseudo-instruction becomes.

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::Register::{AL, AX, EAX, EDX, RAX, RDX};

use super::{barrier, gather, routines};
use crate::back::machine::frame::Header;
use crate::back::x86::asm::Arg::{self, Imm8, Imm32To64};
use crate::back::x86::asm::{Asm, Condition, Label, Masking, Mem, emit};
use crate::back::x86::operation::Pseudo;
use crate::back::x86::registers::RECORDS;
use crate::runtime::Record;

/// `exit` is where the code goes when the host says to stop.
pub fn expand(asm: &mut Asm, pseudo: Pseudo, args: &[Arg], exit: Label) {
    match pseudo {
        Pseudo::MaskToScalar => {
            emit!(asm, VEX_Kmovw_r32_kr, EAX, args[1]);
            emit!(asm, Movsx_r32_rm16, args[0], AX);
        }
        Pseudo::TestAlso(condition) => {
            asm.emit(condition.set(), &[AL.into()], Masking::None);
            emit!(asm, Movzx_r32_rm8, EAX, AL);
            emit!(asm, Test_rm32_r32, args[0], EAX);
        }
        Pseudo::CompareAndMove(comparison, condition) => {
            asm.emit(comparison, &args[..2], Masking::None);
            asm.emit(condition.conditional_move(), &args[2..], Masking::None);
        }
        Pseudo::CompareAndSet(comparison, condition) => {
            asm.emit(comparison, &args[..2], Masking::None);
            asm.emit(condition.set(), &[AL.into()], Masking::None);
            emit!(asm, Movzx_r32_rm8, args[2], AL);
            emit!(asm, Neg_rm32, args[2]);
        }
        Pseudo::MultiplyHigh { is_wide } => {
            emit!(asm, Mov_r64_rm64, RAX, args[1]);
            asm.emit(if is_wide { Mul_rm64 } else { Mul_rm32 }, &args[2..], Masking::None);
            emit!(asm, Mov_r64_rm64, args[0], RDX);
        }
        Pseudo::Divide { is_wide } => divide(asm, is_wide, args),
        Pseudo::Avx2Ballot => {
            emit!(asm, VEX_Vmovmskps_r32_ymm, EAX, args[1]);
            emit!(asm, VEX_Vmovmskps_r32_ymm, EDX, args[2]);
            emit!(asm, Shl_rm32_imm8, EDX, Imm8(8));
            emit!(asm, Or_r32_rm32, EAX, EDX);
            emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, args[0], EAX);
        }
        Pseudo::FindRecord => {
            // A handle past the last record gets the first, which is empty.
            let count = asm.frame(offset_of!(Header, record_count));
            emit!(asm, Xor_r32_rm32, EAX, EAX);
            emit!(asm, Cmp_r32_rm32, args[1], count);
            emit!(asm, Cmovb_r32_rm32, EAX, args[1]);
            emit!(asm, Imul_r64_rm64_imm32, args[0], RAX, Imm32To64(size_of::<Record>() as i32));
            emit!(asm, Add_r64_rm64, args[0], RECORDS);
        }
        Pseudo::Read { code, displacement } => {
            asm.emit(code, &[args[0], Mem::at(args[1].register(), displacement).into()], Masking::None);
        }
        Pseudo::PlanGather { words } => gather::plan(asm, args, words),
        Pseudo::SplitQuads => gather::split_quads(asm, args),
        Pseudo::CallHost(request) => {
            routines::call_host(asm, request);
            asm.jump_if(Condition::Equal, exit);
        }
        Pseudo::Barrier => barrier::switch_wave(asm),
        Pseudo::Join { waves } => barrier::join(asm, waves),
    }
}

fn divide(asm: &mut Asm, is_wide: bool, args: &[Arg]) {
    let (test, divide, copy, quotient) = match is_wide {
        true => (Test_rm64_r64, Div_rm64, Mov_r64_rm64, RAX),
        false => (Test_rm32_r32, Div_rm32, Mov_r32_rm32, EAX),
    };
    let done = asm.label();
    emit!(asm, Or_rm64_imm32, RAX, Imm32To64(-1));
    asm.emit(test, &[args[2], args[2]], Masking::None);
    asm.jump_if(Condition::Equal, done);
    emit!(asm, Mov_r64_rm64, RAX, args[1]);
    emit!(asm, Xor_r32_rm32, EDX, EDX);
    asm.emit(divide, &args[2..], Masking::None);
    asm.bind(done);
    asm.emit(copy, &[args[0], quotient.into()], Masking::None);
}
