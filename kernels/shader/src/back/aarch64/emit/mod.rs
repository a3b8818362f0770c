//! Emission: from allocated machine IR to bytes.

mod memory;
mod routines;
mod waves;

use dynasmrt::DynasmApi;
use smallvec::SmallVec;

use super::asm::{Asm, Condition, Label, MAX_IMMEDIATE, Memory, Routine, Unit, arm};
use super::opcodes::Opcode;
use super::operation::{Fixed, MachineFunction, Operation};
use super::registers::{self, COUNTDOWN, FRAME, LANES, RECORDS, SCRATCH_BASE, VECTOR_BYTES, VECTORS, WAVE};
use crate::back::machine::POLL_INTERVAL;
use crate::back::machine::allocate::{Allocation, Line};
use crate::back::machine::ir::{Class, Instruction, Operand, Statement};
use crate::back::machine::moves::{Location, Move};

/// The registers that a callee must keep, in pairs: X19 to X28, and the low halves of V8 to V15.
const KEPT_SCALARS: [u8; 5] = [19, 21, 23, 25, 27];
const KEPT_VECTORS: [u8; 4] = [8, 10, 12, 14];

pub fn emit(
    mut asm: Asm,
    function: &MachineFunction,
    allocation: &Allocation,
    waves: u32,
) -> Option<Vec<u8>> {
    let exit = asm.label();
    prologue(&mut asm);
    waves::start(&mut asm, waves);
    body(&mut asm, function, allocation, exit);
    asm.bind(exit);
    epilogue(&mut asm);
    asm.finish(|asm, routine| routines::emit(asm, routine, exit))
}

fn prologue(asm: &mut Asm) {
    KEPT_SCALARS.into_iter().for_each(|first| arm!(asm.ops; stp X(first), X(first + 1), [sp, -16]!));
    KEPT_VECTORS.into_iter().for_each(|first| arm!(asm.ops; stp D(first), D(first + 1), [sp, -16]!));
    arm!(asm.ops; stp x29, x30, [sp, -16]!; mov x29, sp);
    arm!(asm.ops; mov X(SCRATCH_BASE), x0; mov X(RECORDS), x1; mov X(WAVE), x2);
    asm.address_of(FRAME, (SCRATCH_BASE, asm.layout.at(0)));
    asm.set(COUNTDOWN, POLL_INTERVAL);
}

/// It leaves from any depth of routines.
fn epilogue(asm: &mut Asm) {
    arm!(asm.ops; mov sp, x29; ldp x29, x30, [sp], 16);
    KEPT_VECTORS.into_iter().rev().for_each(|first| arm!(asm.ops; ldp D(first), D(first + 1), [sp], 16));
    KEPT_SCALARS.into_iter().rev().for_each(|first| arm!(asm.ops; ldp X(first), X(first + 1), [sp], 16));
    arm!(asm.ops; ret);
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
            (Line::If, Some(Statement::If(condition))) => {
                let skip = asm.label();
                open.push([skip; 2]);
                asm.jump_if(condition.opposite(), skip);
            }
            (Line::EndIf(when_skipped), _) => {
                let [_, skip] = open.pop().expect("constructs nest");
                let moves = when_skipped.clone();
                match moves.is_empty() {
                    true => asm.bind(skip),
                    false => {
                        asm.otherwise(skip, |asm| moves.into_iter().for_each(|copy| emit_move(asm, copy)))
                    }
                }
            }
            (Line::Loop { .. }, _) => open.push([asm.mark(), asm.label()]),
            (Line::While, Some(Statement::While(condition))) => {
                asm.jump_if(condition.opposite(), open[open.len() - 1][1])
            }
            (&Line::EndLoop(length), _) => {
                let [head, end] = open.pop().expect("constructs nest");
                arm!(asm.ops; subs W(COUNTDOWN), WSP(COUNTDOWN), MAX_IMMEDIATE.min(length as u32));
                asm.jump_if(Condition::Higher, head);
                asm.call(Routine::Poll);
                asm.jump(head);
                asm.bind(end);
            }
            _ => unreachable!("each line stands for the next statement"),
        }
    }
}

fn register(location: Location) -> u8 {
    match location {
        Location::Register(class, number) => registers::allocatable(class, number),
        Location::Temporary(class, number) => registers::temporary(class, number),
        _ => unreachable!("only moves reach memory"),
    }
}

fn in_memory(asm: &Asm, location: Location) -> Option<Memory> {
    match location {
        Location::Slot(offset) => Some((WAVE, offset)),
        Location::Constant(offset) => Some(asm.scratch(offset)),
        _ => None,
    }
}

fn emit_move(asm: &mut Asm, Move { class, to, from }: Move) {
    let unit = if class == Class::Scalar { Unit::Scalar(8) } else { Unit::Vector(VECTOR_BYTES as u32) };
    match (in_memory(asm, to), in_memory(asm, from)) {
        (Some(target), _) => asm.store(unit, register(from), target),
        (_, Some(source)) => asm.load(unit, register(to), source),
        _ if class == Class::Scalar => arm!(asm.ops; mov X(register(to)), X(register(from))),
        _ => copy_vector(asm, register(to), register(from)),
    }
}

fn copy_vector(asm: &mut Asm, target: u8, source: u8) {
    Opcode::Orr.encode(&mut asm.ops, false, &[target, source, source]);
}

fn emit_instruction(
    asm: &mut Asm,
    instruction: &Instruction<Operation>,
    locations: &[Location],
    exit: Label,
) {
    let mut locations = locations.iter();
    let place = |operand: &Operand<Fixed>| match *operand {
        Operand::Fixed(Fixed::Register(number) | Fixed::Immediate(number)) => number,
        _ => register(*locations.next().expect("the operand has a location")),
    };
    let args: SmallVec<[u8; 8]> = instruction.operands.iter().map(place).collect();
    match instruction.operation {
        Operation::Plain { opcode, is_wide } => opcode.encode(&mut asm.ops, is_wide, &args),
        Operation::EachLane { opcode, is_wide } => each_lane(asm, opcode, is_wide, &args),
        Operation::Read { unit, displacement } => asm.load(unit, args[0], (args[1], displacement)),
        Operation::Write { unit, displacement } => asm.store(unit, args[0], (args[1], displacement)),
        Operation::FindRecord => memory::find_record(asm, &args),
        Operation::OpenWindow { start, bytes } => memory::open_window(asm, start, bytes, &args),
        Operation::Gather { bytes } => memory::gather(asm, bytes, &args),
        Operation::Scatter { bytes } => memory::scatter(asm, bytes, &args),
        Operation::CallHost(request) => routines::call_host(asm, request, exit),
        Operation::Fence => arm!(asm.ops; dmb ish),
        Operation::Barrier => waves::switch(asm),
        Operation::Join { waves } => waves::join(asm, waves),
    }
}

fn each_lane(asm: &mut Asm, opcode: Opcode, is_wide: bool, args: &[u8]) {
    let (&result, sources) = args.split_first().expect("the result comes first");
    for lane in 0..(LANES >> usize::from(is_wide)) as u8 {
        for (scalar, &source) in (0..).zip(sources) {
            Opcode::Extract.encode(&mut asm.ops, is_wide, &[scalar, source, lane]);
        }
        opcode.encode(&mut asm.ops, is_wide, &[0, 0, 1][..args.len()]);
        Opcode::Insert.encode(&mut asm.ops, is_wide, &[VECTORS, 0, lane]);
    }
    copy_vector(asm, result, VECTORS);
}
