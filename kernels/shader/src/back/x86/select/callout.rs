//! The code around a [`Callout`].

use iced_x86::Code::*;

use super::selector::Selector;
use crate::back::machine::callout::Callout;
use crate::back::machine::frame::STAGING_START;
use crate::back::machine::ir::Class;
use crate::back::machine::ir::Operand::{Def, Fixed, Use};
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::x86::asm::Mem;
use crate::back::x86::operation::Pseudo;
use crate::ir::{CHUNK_LANES, Value};
use crate::runtime::kernels::Place;

pub fn call_kernel(s: &mut Selector, value: Value) {
    let callout = Callout::new(s.function, value, s.slices * s.extension.lanes(), s.isa);
    let staging = Mem::scratch(s.layout.at(STAGING_START));
    let vector_bytes = s.extension.vector_bytes();
    let staged =
        |place: Place, index: usize| Fixed(staging.plus((place.offset + index * vector_bytes) as i32).into());
    for (arg, place) in callout.operands {
        // Kernels expect a uniform value in all the lanes of a chunk.
        let slices = if place.is_uniform() { CHUNK_LANES as usize / s.extension.lanes() } else { s.slices };
        for index in 0..slices << usize::from(place.is_wide) {
            let mut part = s.part(arg, index);
            if s.code.classes[part.index()] == Class::Mask {
                part = s.compute(Class::Vector, EVEX_Vpmovm2d_zmm_kr, &[Use(part, Whole)]);
            }
            s.plain(EVEX_Vmovdqa32_zmmm512_k1z_zmm, &[staged(place, index), Use(part, Whole)]);
        }
    }
    s.pseudo(Pseudo::CallHost(s.kernels.len() as u32), &[]);
    s.kernels.push(callout.kernel);
    for (result, place) in callout.results {
        if s.is_scalar(result) {
            let scalar = s.vreg(Class::Scalar);
            let (code, view) = if s.is_wide(result) { (Mov_r64_rm64, Whole) } else { (Mov_r32_rm32, Half) };
            s.plain(code, &[Def(scalar, view), staged(place, 0)]);
            s.define_scalar(result, scalar);
        } else {
            let parts = (0..s.part_count(result))
                .map(|index| {
                    s.compute(Class::Vector, EVEX_Vmovdqa32_zmm_k1z_zmmm512, &[staged(place, index)])
                })
                .collect();
            s.define_parts(result, parts);
        }
    }
}
