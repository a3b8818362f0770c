//! Instruction selection: from the IR to the machine IR.
//!
//! A wave is cut into slices of a vector's lanes. A varying value has a part, which is a vector or a mask, for each
//! slice, or two vectors if it has 64 bits. A uniform value is a scalar, or one part with equal lanes.

mod address;
mod atomic;
mod avx2;
mod callout;
mod control;
mod gather;
mod halves;
mod load;
mod logic;
mod masks;
mod permute;
mod scalar;
mod selector;
mod store;
mod vector;
mod window;

use std::mem::offset_of;

use iced_x86::Code::Mov_r32_rm32;

use self::selector::Selector;
use super::X86;
use super::asm::Mem;
use super::operation::{MachineFunction, Pseudo, Statement};
use super::registers::WAVE;
use crate::analysis::Analyzed;
use crate::back::machine::frame::{FrameLayout, Header, WaveHeader};
use crate::back::machine::ir::Class;
use crate::back::machine::ir::Operand::{Def, Fixed};
use crate::back::machine::ir::View::Half;
use crate::ir::{Node, Op, Value};
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub fn select(
    function: &Analyzed,
    footprint: &Footprint,
    target: &X86,
    layout: &mut FrameLayout,
) -> (MachineFunction, Vec<Kernel>) {
    let mut s = Selector::new(function, footprint, target, layout);
    for (position, &node) in function.body.iter().enumerate() {
        s.position = position;
        match node {
            Node::Inst(value) => instruction(&mut s, value),
            Node::If(condition) => control::branch(&mut s, condition, Statement::If),
            Node::While(condition) => control::branch(&mut s, condition, Statement::While),
            Node::EndIf => control::end_if(&mut s),
            Node::Loop => control::begin_loop(&mut s),
            Node::EndLoop => control::end_loop(&mut s),
        }
    }
    window::settle(&mut s);
    s.finish()
}

fn instruction(s: &mut Selector, value: Value) {
    let inst = &s.function[value];
    match inst.op {
        _ if s.lane_constants.get(value).is_some() => {}
        // x86 keeps the order that a fence asks for.
        Op::Const(_) | Op::Undef | Op::Phi | Op::Output(_) | Op::Fence | Op::WaveFence => {}
        Op::Launch(position) => {
            let offset = s.layout.at(offset_of!(Header, launch) + 4 * usize::from(position));
            read_word(s, value, Mem::scratch(offset));
        }
        Op::WaveNumber => read_word(s, value, Mem::at(WAVE, offset_of!(WaveHeader, number) as i32)),
        Op::Alu(alu) if s.is_scalar(value) => {
            let result = scalar::scalar_operation(s, value, alu);
            s.define_scalar(value, result);
        }
        Op::Alu(alu) => match vector::vector_operation(s, value, alu) {
            Some(parts) => s.define_parts(value, parts),
            None => callout::call_kernel(s, value),
        },
        Op::Shuffle | Op::Ballot => {
            let parts = (0..s.part_count(value)).map(|index| permute::cross_lanes(s, value, index)).collect();
            s.define_parts(value, parts);
        }
        Op::SwapChunks(bits) => permute::swap_chunks(s, value, bits),
        Op::LaneBits => {
            let bits = control::lane_bits(s, inst.args[0]);
            s.define_scalar(value, bits);
        }
        Op::Field(field) if !s.function.is_varying(value) => address::field(s, value, field),
        Op::Load(access, _) if address::has_uniform_region(s, value) => load::load(s, value, access),
        Op::Store(access) if address::has_uniform_region(s, value) => store::store(s, value, access),
        Op::Atomic(access, op) if access.bytes == 4 && address::has_uniform_region(s, value) => {
            atomic::atomic(s, value, access, op);
        }
        Op::Barrier | Op::Join => {
            // The other waves use the same room for copies.
            s.windows.close_all();
            s.pseudo(
                if inst.op == Op::Join { Pseudo::Join { waves: s.waves } } else { Pseudo::Barrier },
                &[],
            );
        }
        _ => callout::call_kernel(s, value),
    }
}

fn read_word(s: &mut Selector, value: Value, source: Mem) {
    let word = s.vreg(Class::Scalar);
    s.plain(Mov_r32_rm32, &[Def(word, Half), Fixed(source.into())]);
    s.define_scalar(value, word);
}
