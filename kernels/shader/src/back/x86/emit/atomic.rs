//! 32-bit atomics, as a loop over the active lanes. Shared memory belongs to one thread, and needs no locked instruction.

use iced_x86::Register::{EAX, EDI, R8, R8D, R9, R9D, RAX, RBX, RCX, RDI, RDX, RSI, RSP};

use crate::back::machine::MAX_NATIVE_LANES;
use crate::back::machine::frame::FrameLayout;
use crate::back::x86::asm::Arg::{Imm16, Imm32};
use crate::back::x86::asm::{Asm, Condition, Masking, Mem, emit};
use crate::back::x86::opcodes::{condition, two_address};
use crate::back::x86::registers::{TEMP, low_quarter};
use crate::ir::{Alu, Atomic};

/// Where the routine finds each lane's offset, its operand, which it replaces by the old value, and its comparator.
pub fn row_offset(layout: &FrameLayout, index: usize) -> i32 {
    layout.temporaries() + (4 * MAX_NATIVE_LANES as usize * index) as i32
}

/// Takes the active lanes on the stack. One loop for the whole wave ends with one mispredicted branch.
pub fn routine(asm: &mut Asm, op: Atomic, is_locked: bool) {
    let [offsets, data, comparators] = [0, 1, 2].map(|index| Mem::scratch(row_offset(asm.layout, index)));
    let borrowed = [RBX, RSI, RDI, R8, R9];
    let [outside, done] = [asm.label(), asm.label()];
    borrowed.into_iter().for_each(|register| emit!(asm, Push_r64, register));
    emit!(asm, Mov_r32_rm32, R9D, EAX);
    emit!(asm, Mov_r64_rm64, RBX, Mem::at(RSP, 8 * (1 + borrowed.len() as i32)));
    emit!(asm, Test_rm64_r64, RBX, RBX);
    asm.jump_if(Condition::Equal, done);
    let next = asm.mark();
    let target = Mem::at(RCX, 0).indexed(RDI, 1);
    let data = data.indexed(RSI, 4);
    emit!(asm, Tzcnt_r64_rm64, RSI, RBX);
    emit!(asm, Mov_r32_rm32, EDI, offsets.indexed(RSI, 4));
    emit!(asm, Add_r32_rm32, EDI, R9D);
    emit!(asm, Xor_r32_rm32, EAX, EAX);
    emit!(asm, Lea_r64_m, R8, Mem::at(RDI, 4));
    emit!(asm, Cmp_r64_rm64, R8, RDX);
    asm.jump_if(Condition::Above, outside);
    if is_locked {
        // A misaligned locked instruction may raise a signal.
        emit!(asm, Lea_r32_m, R8D, target);
        emit!(asm, Test_rm32_imm32, R8D, Imm32(3));
        asm.jump_if(Condition::NotEqual, outside);
    }
    if is_locked && op == Atomic::Update(Alu::Add) {
        emit!(asm, Mov_r32_rm32, EAX, data);
        asm.lock();
        emit!(asm, Xadd_rm32_r32, target, EAX);
    } else {
        emit!(asm, Mov_r32_rm32, EAX, target);
        let retry = asm.mark();
        combine(asm, op, data, comparators.indexed(RSI, 4));
        if is_locked {
            // An update that changes nothing is a load.
            emit!(asm, Cmp_r32_rm32, EAX, R8D);
            asm.jump_if(Condition::Equal, outside);
            asm.lock();
            emit!(asm, Cmpxchg_rm32_r32, target, R8D);
            asm.jump_if(Condition::NotEqual, retry);
        } else {
            emit!(asm, Mov_rm32_r32, target, R8D);
        }
    }
    asm.bind(outside);
    emit!(asm, Mov_rm32_r32, data, EAX);
    emit!(asm, VEX_Blsr_r64_rm64, RBX, RBX);
    asm.jump_if(Condition::NotEqual, next);
    asm.bind(done);
    borrowed.into_iter().rev().for_each(|register| emit!(asm, Pop_r64, register));
    emit!(asm, Retnq_imm16, Imm16(8));
}

/// Puts in R8D what becomes of the old value in EAX.
fn combine(asm: &mut Asm, op: Atomic, data: Mem, comparator: Mem) {
    emit!(asm, Mov_r32_rm32, R8D, data);
    let keep_old_if = |asm: &mut Asm, condition: Condition| {
        asm.emit(condition.conditional_move(), &[R8.into(), RAX.into()], Masking::None)
    };
    match op {
        Atomic::Exchange => {}
        Atomic::CompareExchange => {
            emit!(asm, Cmp_r32_rm32, EAX, comparator);
            keep_old_if(asm, Condition::NotEqual);
        }
        Atomic::Update(Alu::FAdd) => {
            let sum = low_quarter(TEMP[2]);
            emit!(asm, EVEX_Vmovd_xmm_rm32, sum, EAX);
            emit!(asm, EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er, sum, sum, data);
            emit!(asm, EVEX_Vmovd_rm32_xmm, R8D, sum);
        }
        Atomic::Update(alu) => match two_address(alu) {
            Some([code, ..]) => asm.emit(code, &[R8D.into(), EAX.into()], Masking::None),
            None => {
                emit!(asm, Cmp_r32_rm32, EAX, R8D);
                keep_old_if(asm, condition(alu).expect("a minimum or a maximum"));
            }
        },
    }
}
