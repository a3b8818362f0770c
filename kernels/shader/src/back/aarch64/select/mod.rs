//! Instruction selection: from the IR to the machine IR.
//!
//! A wave is cut into slices of four lanes. A varying value has a vector for each slice, or two if it has 64 bits. A
//! uniform value has both a scalar and a vector with equal lanes, and whichever nothing uses is dropped.

mod address;
mod callout;
mod control;
mod lanes;
mod load;
mod scalar;
mod selector;
mod store;
mod vector;

use std::mem::offset_of;

use softtensor_tensor::Isa;

use self::selector::Selector;
use super::asm::Unit;
use super::operation::{Fixed, MachineFunction, Operation, Statement};
use super::registers::{FRAME, WAVE};
use crate::analysis::Analyzed;
use crate::back::machine::frame::{FrameLayout, Header, WaveHeader};
use crate::back::machine::ir::Operand;
use crate::ir::{Alu, Node, Op, Value, operand};
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub fn select(
    function: &Analyzed,
    footprint: &Footprint,
    isa: Isa,
    layout: &mut FrameLayout,
) -> (MachineFunction, Vec<Kernel>) {
    let mut s = Selector::new(function, footprint, isa, layout);
    for (position, &node) in function.body.iter().enumerate() {
        s.position = position;
        match node {
            Node::Inst(value) => instruction(&mut s, value),
            Node::If(condition) => control::branch(&mut s, condition, Statement::If),
            Node::While(condition) => control::branch(&mut s, condition, Statement::While),
            Node::EndIf => s.push_control(Statement::EndIf { is_unlikely: s.ends_unlikely_if() }),
            Node::Loop => control::begin_loop(&mut s),
            Node::EndLoop => control::end_loop(&mut s),
        }
    }
    load::settle_windows(&mut s);
    s.finish()
}

fn instruction(s: &mut Selector, value: Value) {
    let inst = &s.function[value];
    let has_uniform_region = || !s.function.is_varying(inst.args[operand::REGION]);
    match inst.op {
        _ if s.lane_constants.get(value).is_some() => {}
        Op::Const(_) | Op::Undef | Op::Phi | Op::Output(_) => {}
        Op::Launch(position) => {
            read_word(s, value, FRAME, offset_of!(Header, launch) + 4 * usize::from(position))
        }
        Op::WaveNumber => read_word(s, value, WAVE, offset_of!(WaveHeader, number)),
        Op::Alu(Alu::Unlikely) => s.define_as(value, inst.args[0]),
        Op::Alu(alu) if s.is_scalar(value) => scalar::operation(s, value, alu),
        Op::Alu(alu) if vector::has_form(alu) => {
            s.define_by_slice(value, |s, index| vector::part(s, value, alu, index))
        }
        Op::Shuffle => lanes::shuffle(s, value),
        Op::SwapChunks(bits) => lanes::swap_chunks(s, value, bits),
        Op::Ballot => lanes::ballot(s, value),
        Op::LaneBits => lanes::lane_bits(s, value),
        Op::Field(field) if has_uniform_region() => address::field(s, value, field),
        Op::Load(access, stability) if has_uniform_region() => load::load(s, value, access, stability),
        Op::Store(access) if has_uniform_region() => store::store(s, value, access),
        Op::WaveFence => s.end_run(),
        Op::Fence => s.push_effect(Operation::Fence, &[]),
        Op::Barrier | Op::Join => {
            // The other waves use the same room for copies.
            s.windows.close_all();
            let join = Operation::Join { waves: s.waves };
            s.push_effect(if inst.op == Op::Join { join } else { Operation::Barrier }, &[]);
        }
        _ => callout::call_kernel(s, value),
    }
}

fn read_word(s: &mut Selector, value: Value, base: u8, offset: usize) {
    let word = s.read(Unit::Scalar(4), Operand::Fixed(Fixed::Register(base)), offset as i32);
    s.define_scalar(value, word);
}
