//! The operations that compare positions with the length of their region.

use std::mem::offset_of;

use dynasmrt::DynasmApi;

use super::copy_vector;
use crate::back::aarch64::asm::{Asm, Condition, Routine, Unit, arm};
use crate::back::aarch64::opcodes::Opcode;
use crate::back::aarch64::registers::{FRAME, RECORDS, VECTORS};
use crate::back::machine::frame::Header;
use crate::runtime::Record;

/// A handle past the last record gets the first, which is empty.
pub fn find_record(asm: &mut Asm, args: &[u8]) {
    let &[pointer, handle] = args else { unreachable!("the operation has these operands") };
    asm.load(Unit::Scalar(4), 0, (FRAME, offset_of!(Header, record_count) as i32));
    asm.set(1, size_of::<Record>() as u32);
    arm!(asm.ops; cmp W(handle), w0; csel w0, W(handle), wzr, lo; umaddl X(pointer), w0, w1, X(RECORDS));
}

/// Passes a region to a routine.
fn pass_region(asm: &mut Asm, [start, length]: [u8; 2]) {
    arm!(asm.ops; mov x1, X(start); mov x2, X(length));
}

/// Passes all but the position to [`Routine::Clip`]. `copy` is an offset in the scratch memory.
fn prepare_clip(asm: &mut Asm, region: [u8; 2], bytes: u32, copy: i32) {
    pass_region(asm, region);
    asm.set(3, bytes);
    asm.address_of(4, asm.scratch(copy));
}

pub fn open_window(asm: &mut Asm, displacement: u32, bytes: u32, args: &[u8]) {
    let &[pointer, start, length, shift] = args else { unreachable!("the operation has these operands") };
    let outside = asm.label();
    asm.add_word(0, shift, displacement);
    arm!(asm.ops; add x1, x0, #bytes; cmp x1, X(length));
    asm.jump_if(Condition::Higher, outside);
    arm!(asm.ops; add X(pointer), X(start), x0);
    asm.otherwise(outside, move |asm| {
        let copy = asm.layout.reserve(bytes as usize);
        prepare_clip(asm, [start, length], bytes, copy);
        asm.call(Routine::Clip);
        arm!(asm.ops; mov X(pointer), x0);
    });
}

/// One comparison serves all four lanes, unless it fails.
pub fn gather(asm: &mut Asm, bytes: u32, args: &[u8]) {
    let &[first, second, third, fourth, start, length, positions] = args else {
        unreachable!("the operation has these operands")
    };
    let rows = (0..).zip([first, second, third, fourth]);
    let outside = asm.label();
    Opcode::LargestLane.encode(&mut asm.ops, false, &[0, positions]);
    arm!(asm.ops; add x0, x0, #bytes; cmp x0, X(length));
    asm.jump_if(Condition::Higher, outside);
    for (lane, row) in rows.clone() {
        Opcode::Extract.encode(&mut asm.ops, false, &[0, positions, lane]);
        match bytes {
            1 => arm!(asm.ops; ldr B(row), [XSP(start), x0]),
            2 => arm!(asm.ops; ldr H(row), [XSP(start), x0]),
            4 => arm!(asm.ops; ldr S(row), [XSP(start), x0]),
            8 => arm!(asm.ops; ldr D(row), [XSP(start), x0]),
            _ => arm!(asm.ops; ldr Q(row), [XSP(start), x0]),
        }
    }
    asm.otherwise(outside, move |asm| {
        prepare_clip(asm, [start, length], bytes, asm.layout.temporaries());
        for (lane, row) in rows {
            Opcode::Extract.encode(&mut asm.ops, false, &[0, positions, lane]);
            asm.call(Routine::Clip);
            asm.load(Unit::Vector(bytes), row, (0, 0));
        }
    });
}

pub fn scatter(asm: &mut Asm, bytes: u32, args: &[u8]) {
    let &[start, length, ref vectors @ ..] = args else { unreachable!("the operation has these operands") };
    pass_region(asm, [start, length]);
    for (argument, &vector) in (VECTORS..).zip(vectors) {
        copy_vector(asm, argument, vector);
    }
    asm.call(Routine::Scatter { bytes });
}
