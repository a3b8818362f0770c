//! Emission: from allocated machine IR to bytes.

mod address;
mod atomic;
mod barrier;
mod gather;
mod pseudo;
mod routines;
mod scatter;
mod store;
mod window;

use std::mem::offset_of;

use iced_x86::Code::*;
use iced_x86::Register::{self, RAX, RDI, RDX, RSI, RSP};
use smallvec::SmallVec;

pub use self::atomic::row_offset as atomic_row_offset;
use super::asm::{Arg, Asm, Condition, Label, Masking, Mem, Routine, emit};
use super::operation::{Access, AccessKind, Address, MachineFunction, Operation};
use super::registers::{self, COUNTDOWN, RECORDS, SCRATCH_BASE, WAVE};
use crate::back::machine::POLL_INTERVAL;
use crate::back::machine::allocate::{Allocation, Line};
use crate::back::machine::frame::WaveHeader;
use crate::back::machine::ir::{Class, Instruction, Operand, Statement, View};
use crate::back::machine::moves::{Location, Move};

const CALLEE_SAVED: [Register; 6] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14, Register::R15];

pub fn emit(
    mut asm: Asm,
    function: &MachineFunction,
    allocation: &Allocation,
    waves: u32,
) -> Option<Vec<u8>> {
    let exit = asm.label();
    prologue(&mut asm, waves);
    body(&mut asm, function, allocation, exit);
    asm.bind(exit);
    emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, 8));
    CALLEE_SAVED.into_iter().rev().for_each(|register| emit!(asm, Pop_r64, register));
    emit!(asm, VEX_Vzeroupper);
    emit!(asm, Retnq);
    asm.finish(|asm, routine| routines::emit(asm, routine, exit))
}

fn prologue(asm: &mut Asm, waves: u32) {
    CALLEE_SAVED.into_iter().for_each(|register| emit!(asm, Push_r64, register));
    emit!(asm, Lea_r64_m, RSP, Mem::at(RSP, -8));
    for (register, argument) in [(SCRATCH_BASE, RDI), (RECORDS, RSI), (WAVE, RDX)] {
        emit!(asm, Mov_r64_rm64, register, argument);
    }
    emit!(asm, Mov_r32_imm32, COUNTDOWN, Arg::Imm32(POLL_INTERVAL));
    // Every wave starts at the same place.
    let start = asm.label();
    asm.address_of(RAX, start);
    for _ in 0..waves {
        emit!(asm, Mov_rm64_r64, Mem::at(WAVE, offset_of!(WaveHeader, resume) as i32), RAX);
        emit!(asm, Mov_r64_rm64, WAVE, Mem::at(WAVE, offset_of!(WaveHeader, next) as i32));
    }
    asm.bind(start);
}

fn body(asm: &mut Asm, function: &MachineFunction, allocation: &Allocation, exit: Label) {
    // The start and the end of each open construct.
    let mut open = Vec::<[Label; 2]>::new();
    for (line, statement) in allocation.with_statements(function) {
        match (line, statement) {
            (&Line::Move(copy), _) => emit_move(asm, copy),
            (Line::Do(locations), Some(Statement::Do(instruction))) => {
                emit_instruction(asm, instruction, locations, exit)
            }
            (_, Some(Statement::If(condition) | Statement::While(condition))) => {
                if let Line::If = line {
                    open.push([asm.mark(), asm.label()]);
                }
                asm.jump_if(condition.opposite(), open[open.len() - 1][1]);
            }
            (Line::EndIf(when_skipped), _) => {
                let [_, skip] = open.pop().expect("constructs nest");
                if when_skipped.is_empty() {
                    asm.bind(skip);
                } else {
                    address::otherwise(asm, Some(skip), |asm| {
                        when_skipped.iter().for_each(|&copy| emit_move(asm, copy))
                    });
                }
            }
            (&Line::Loop { is_innermost }, _) => {
                if is_innermost {
                    asm.align();
                }
                open.push([asm.mark(), asm.label()]);
            }
            (&Line::EndLoop(length), _) => {
                let [head, end] = open.pop().expect("constructs nest");
                emit!(asm, Sub_rm32_imm32, COUNTDOWN, Arg::Imm32(length as u32));
                asm.jump_if(Condition::Above, head);
                asm.call(Routine::Poll);
                asm.jump(head);
                asm.bind(end);
            }
            _ => unreachable!("each line stands for the next statement"),
        }
    }
}

fn to_arg(location: Location, view: View) -> Arg {
    match location {
        Location::Register(class, number) => {
            registers::viewed(registers::allocatable(class, number), view).into()
        }
        Location::Temporary(class, number) => registers::temporaries(class)[usize::from(number)].into(),
        Location::Slot(offset) => Mem::at(WAVE, offset).into(),
        Location::Constant(offset) => Mem::scratch(offset).into(),
    }
}

fn emit_move(asm: &mut Asm, Move { class, to, from }: Move) {
    let [load, store] = match class {
        Class::Scalar => [Mov_r64_rm64, Mov_rm64_r64],
        Class::Vector => [EVEX_Vmovdqa32_zmm_k1z_zmmm512, EVEX_Vmovdqa32_zmmm512_k1z_zmm],
        Class::Mask => [VEX_Kmovw_kr_km16, VEX_Kmovw_m16_kr],
    };
    let args = [to, from].map(|location| to_arg(location, View::Whole));
    asm.emit(if to.is_memory() { store } else { load }, &args, Masking::None);
}

fn emit_instruction(
    asm: &mut Asm,
    instruction: &Instruction<Operation>,
    locations: &[Location],
    exit: Label,
) {
    let mut locations = locations.iter();
    let place = |operand: &Operand<Arg>| match *operand {
        Operand::Fixed(arg) => arg,
        Operand::Def(_, view)
        | Operand::Update(_, _, view)
        | Operand::Use(_, view)
        | Operand::Any(_, view) => to_arg(*locations.next().expect("the operand has a location"), view),
    };
    let args: SmallVec<[Arg; 8]> = instruction.operands.iter().map(place).collect();
    match instruction.operation {
        Operation::Plain(code) => asm.emit(code, &args, Masking::None),
        Operation::Masked { code, clears } => {
            let (mask, args) = args.split_last().expect("the last operand is the mask");
            let masking = if clears { Masking::Zero } else { Masking::Merge };
            asm.emit(code, args, masking(mask.register()));
        }
        Operation::Pseudo(pseudo) => pseudo::expand(asm, pseudo, &args, exit),
        Operation::Access(address, ref access) => emit_access(asm, address, access, &args),
    }
}

fn emit_access(asm: &mut Asm, address: Address, &Access { ref kind, start, bytes }: &Access, args: &[Arg]) {
    let site =
        address::Site { address, records: args[0].register(), shift: args[1].register(), start, bytes };
    let args = &args[2..];
    match *kind {
        AccessKind::ReadInside(code) => {
            let (source, None) = site.reach(asm, 0, bytes) else { unreachable!("the bytes are inside") };
            asm.emit(code, &[args[0], source.into()], Masking::None);
        }
        AccessKind::OpenWindow => window::open(asm, site, args[0].register()),
        AccessKind::Gather(ref pattern) => gather::gather(asm, site, pattern.as_deref(), args),
        AccessKind::GatherLikely(ref pattern) => gather::likely(asm, site, pattern, args),
        AccessKind::GatherQuads => gather::quads(asm, site, args),
        AccessKind::StoreOne { is_varying } => store::one(asm, site, is_varying, args),
        AccessKind::StoreDense { lowest, is_masked } => store::dense(asm, site, lowest, is_masked, args),
        AccessKind::Scatter { ref pattern, is_masked } => {
            scatter::scatter(asm, site, pattern.as_deref(), is_masked, args)
        }
        AccessKind::ScatterRest => scatter::rest(asm, site, args),
        AccessKind::Atomic { op, is_locked } => {
            emit!(asm, Push_r64, args[0]);
            site.call(asm, Routine::Atomic { op, is_locked });
        }
    }
}
