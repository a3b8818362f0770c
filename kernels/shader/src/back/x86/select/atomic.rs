//! 32-bit atomics, whose operands and results pass through the frame's temporaries.

use iced_x86::Code::*;

use super::address::Base;
use super::control;
use super::selector::Selector;
use crate::back::machine::MAX_NATIVE_LANES;
use crate::back::machine::ir::Class;
use crate::back::machine::ir::Operand::{Fixed, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::x86::asm::Mem;
use crate::back::x86::emit::atomic_row_offset;
use crate::back::x86::operation::{Access, AccessKind};
use crate::ir::{self, Atomic, Value, operand, region};

pub fn atomic(s: &mut Selector, value: Value, access: ir::Access, op: Atomic) {
    assert!(s.slices * s.extension.lanes() <= MAX_NATIVE_LANES as usize);
    let args = &s.function[value].args;
    let base = Base::of(s, value);
    let place = |s: &Selector, row: usize, slice: usize| {
        Fixed(
            Mem::scratch(atomic_row_offset(s.layout, row))
                .plus((slice * s.extension.vector_bytes()) as i32)
                .into(),
        )
    };
    for (row, &arg) in [&args[operand::OFFSET]].into_iter().chain(&args[operand::DATA..]).enumerate() {
        for slice in 0..s.slices {
            let operands = [place(s, row, slice), Use(s.part(arg, slice), Whole)];
            s.plain(EVEX_Vmovdqa32_zmmm512_k1z_zmm, &operands);
        }
    }
    let active = control::lane_bits(s, args[operand::MASK]);
    let is_locked = s.bits(args[operand::REGION]) != Some(region::SHARED.into());
    let kind = AccessKind::Atomic { op, is_locked };
    base.push(s, Access { kind, start: access.displacement, bytes: 4 }, [Use(active, Whole)]);
    let slices = s.slices;
    let old = |slice| s.compute(Class::Vector, EVEX_Vmovdqa32_zmm_k1z_zmmm512, &[place(s, 1, slice)]);
    let olds = (0..slices).map(old).collect();
    s.define_parts(value, olds);
}
