//! The code around a [`Callout`].

use super::selector::{Selector, used};
use crate::back::aarch64::asm::Unit;
use crate::back::aarch64::operation::{Fixed, Operand, Operation};
use crate::back::aarch64::registers::{FRAME, LANES, VECTOR_BYTES};
use crate::back::machine::callout::Callout;
use crate::back::machine::frame::STAGING_START;
use crate::ir::Value;
use crate::runtime::kernels::{CHUNK, Place};

pub fn call_kernel(s: &mut Selector, value: Value) {
    const UNIT: Unit = Unit::Vector(VECTOR_BYTES as u32);
    const BASE: Operand = Operand::Fixed(Fixed::Register(FRAME));
    let callout = Callout::new(s.function, value, s.slices * LANES, s.isa);
    let staged = |place: Place, index: usize| (STAGING_START + place.offset + index * VECTOR_BYTES) as i32;
    s.end_run();
    for (arg, place) in callout.operands {
        // Kernels expect a uniform value in all the lanes of a chunk.
        let slices = if place.is_uniform() { CHUNK / LANES } else { s.slices };
        for index in 0..slices << usize::from(place.is_wide) {
            let part = s.part(arg, index);
            s.push(Operation::Write { unit: UNIT, displacement: staged(place, index) }, &[used(part), BASE]);
        }
    }
    s.push(Operation::CallHost(s.kernels.len() as u32), &[]);
    s.kernels.push(callout.kernel);
    for (result, place) in callout.results {
        s.define_by_slice(result, |s, index| s.read(UNIT, BASE, staged(place, index)));
    }
}
