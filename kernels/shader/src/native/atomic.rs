//! 32-bit atomics as loops of plain instructions, in shared memory or under the lock of [`crate::exec::Turn`].

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::Register::{EAX, EDI, EDX, R8, R8D, R9, R9D, RAX, RBX, RCX, RDI, RDX, RSI, RSP};

use super::address::otherwise;
use super::asm::Arg::{Imm16, Imm32};
use super::asm::{Asm, Condition, Masking, Mem, emit};
use super::layout::{Header, TEMP};
use super::mir::Operand::{Any, Def, Fixed, Update, Use};
use super::mir::View::{Half, Quarter, Whole};
use super::mir::{Action, Class, Step};
use super::routines::Routine;
use super::scalar;
use super::select::{Parts, Selector};
use crate::MAX_NATIVE_LANES;
use crate::ir::{Access, Alu, Atomic, Value, operand, region};

/// Where the routine finds each lane's offset, its operand, which it replaces by the old value, and its comparator.
fn row(asm: &Asm, index: usize) -> Mem {
    asm.layout.temporaries().plus((4 * MAX_NATIVE_LANES as usize * index) as i32)
}

/// Takes the active lanes on the stack. One loop for the whole wave ends with one mispredicted branch.
pub fn routine(asm: &mut Asm, op: Atomic) {
    let [offsets, data, comparators] = [0, 1, 2].map(|index| row(asm, index));
    let (borrowed, outside, done) = ([RBX, RSI, RDI, R8, R9], asm.label(), asm.label());
    borrowed.into_iter().for_each(|register| emit!(asm, Push_r64, register));
    emit!(asm, Mov_r32_rm32, R9D, EAX);
    emit!(asm, Mov_r64_rm64, RBX, Mem::at(RSP, 8 * (1 + borrowed.len() as i32)));
    emit!(asm, Test_rm64_r64, RBX, RBX);
    asm.jump_if(Condition::Equal, done);
    let (next, target, data) = (asm.mark(), Mem::at(RCX, 0).indexed(RDI, 1), data.indexed(RSI, 4));
    emit!(asm, Tzcnt_r64_rm64, RSI, RBX);
    emit!(asm, Mov_r32_rm32, EDI, offsets.indexed(RSI, 4));
    emit!(asm, Add_r32_rm32, EDI, R9D);
    emit!(asm, Xor_r32_rm32, EAX, EAX);
    emit!(asm, Lea_r64_m, R8, Mem::at(RDI, 4));
    emit!(asm, Cmp_r64_rm64, R8, RDX);
    asm.jump_if(Condition::Above, outside);
    emit!(asm, Mov_r32_rm32, EAX, target);
    emit!(asm, Mov_r32_rm32, R8D, data);
    let keep_old_if = |asm: &mut Asm, condition: Condition| {
        asm.emit(condition.conditional_move(), &[R8.into(), RAX.into()], Masking::None)
    };
    match op {
        Atomic::Exchange => {}
        Atomic::CompareExchange => {
            emit!(asm, Cmp_r32_rm32, EAX, comparators.indexed(RSI, 4));
            keep_old_if(asm, Condition::NotEqual);
        }
        Atomic::Update(Alu::FAdd) => {
            let sum = Quarter.of(TEMP[2]);
            emit!(asm, EVEX_Vmovd_xmm_rm32, sum, EAX);
            emit!(asm, EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er, sum, sum, data);
            emit!(asm, EVEX_Vmovd_rm32_xmm, R8D, sum);
        }
        Atomic::Update(alu) => match scalar::two_address(alu) {
            Some([code, ..]) => asm.emit(code, &[R8D.into(), EAX.into()], Masking::None),
            None => {
                emit!(asm, Cmp_r32_rm32, EAX, R8D);
                keep_old_if(asm, scalar::condition(alu).expect("a minimum or a maximum"));
            }
        },
    }
    emit!(asm, Mov_rm32_r32, target, R8D);
    asm.bind(outside);
    emit!(asm, Mov_rm32_r32, data, EAX);
    emit!(asm, VEX_Blsr_r64_rm64, RBX, RBX);
    asm.jump_if(Condition::NotEqual, next);
    asm.bind(done);
    borrowed.into_iter().rev().for_each(|register| emit!(asm, Pop_r64, register));
    emit!(asm, Retnq_imm16, Imm16(8));
}

impl Selector<'_> {
    pub fn atomic(&mut self, value: Value, access: Access, op: Atomic) -> bool {
        let handle = self.function[value].args[operand::REGION];
        if access.bytes != 4
            || self.function.is_varying(handle)
            || self.slices * self.target.lanes() > MAX_NATIVE_LANES as usize
        {
            return false;
        }
        if self.bits(handle) == Some(region::SHARED.into()) {
            let olds = self.update_in_turn(value, access, op);
            self.define_parts(value, olds);
            return true;
        }
        let (turn, is_busy) = (self.asm.layout.frame(offset_of!(Header, turn)), self.variable(Class::Scalar));
        self.many(&[Def(is_busy, Half)], move |asm, args| {
            let (word, done) = (Mem::at(RCX, 0), asm.label());
            emit!(asm, Mov_r64_rm64, RCX, turn);
            emit!(asm, Mov_r32_rm32, EAX, word);
            emit!(asm, Test_rm32_r32, EAX, EAX);
            asm.jump_if(Condition::NotEqual, done);
            emit!(asm, Mov_r32_imm32, EDX, Imm32(1));
            asm.lock();
            emit!(asm, Cmpxchg_rm32_r32, word, EDX);
            asm.bind(done);
            emit!(asm, Mov_r32_rm32, args[0], EAX);
        });
        let [own, kernels] = [Condition::Equal, Condition::NotEqual].map(|condition| {
            self.push(Action::One(Test_rm32_r32), &[Use(is_busy, Half), Use(is_busy, Half)]);
            self.program.steps.push(Step::If(condition));
            let olds = if condition == Condition::Equal {
                let olds = self.update_in_turn(value, access, op);
                self.many(&[], move |asm, _| {
                    emit!(asm, Mov_r64_rm64, RCX, turn);
                    emit!(asm, Mov_rm32_imm32, Mem::at(RCX, 0), Imm32(0));
                    let turns = asm.layout.frame(offset_of!(Header, turns));
                    emit!(asm, Inc_rm64, turns);
                });
                olds
            } else {
                // The kernel knows how to wait.
                self.call_kernel(value);
                (0..self.slices).map(|index| self.part(value, index)).collect()
            };
            self.program.steps.push(Step::EndIf);
            olds
        });
        let choose = |(own, kernels)| {
            let old = self.variable(Class::Vector);
            self.many(&[Update(old, own, Whole), Any(kernels, Whole), Use(is_busy, Half)], |asm, args| {
                let waited = asm.label();
                emit!(asm, Test_rm32_r32, args[2], args[2]);
                asm.jump_if(Condition::NotEqual, waited);
                otherwise(asm, Some(waited), |asm| {
                    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, args[0], args[1])
                });
            });
            old
        };
        let olds = own.into_iter().zip(kernels).map(choose).collect();
        self.define_parts(value, olds);
        true
    }

    /// The updates, for a thread that has the memory to itself. Returns the old values.
    fn update_in_turn(&mut self, value: Value, access: Access, op: Atomic) -> Parts {
        let (address, uniform) = self.address(value).expect("the region is uniform");
        let (args, slices, vector_bytes) =
            (&self.function[value].args, self.slices, self.target.vector_bytes());
        let place = |asm: &Asm, index: usize, slice: usize| {
            Fixed(row(asm, index).plus((slice * vector_bytes) as i32).into())
        };
        for (index, &arg) in [&args[operand::OFFSET]].into_iter().chain(&args[operand::DATA..]).enumerate() {
            for slice in 0..self.slices {
                let operands = [place(self.asm, index, slice), Use(self.part(arg, slice), Whole)];
                self.push(Action::One(EVEX_Vmovdqa32_zmmm512_k1z_zmm), &operands);
            }
        }
        let active = self.lane_bits(args[operand::MASK]);
        self.many(&[uniform[0], uniform[1], Use(active, Whole)], move |asm, args| {
            emit!(asm, Push_r64, args[2]);
            address.enter(asm, args, access.displacement, Routine::Atomic(op));
        });
        let old = |slice| {
            let source = place(self.asm, 1, slice);
            self.compute(Class::Vector, EVEX_Vmovdqa32_zmm_k1z_zmmm512, &[source])
        };
        (0..slices).map(old).collect()
    }
}
