//! Instructions that are left to the interpreter's kernels: the operands go to memory, and the host is called.

use iced_x86::Code::*;

use super::asm::{Arg, Asm, Condition};
use super::layout::Layout;
use super::mir::Operand::{Def, Fixed, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Action, Class, Step};
use super::routines;
use super::select::Selector;
use crate::ir::SUBGROUP_SIZE;
use crate::ir::{Function, Op, Ty, Value};
use crate::runtime::kernels::{self, Place};

/// The most results of a call.
const MAX_OUTPUTS: usize = 8;

/// The memory that the operands and results of any one instruction take.
pub fn staging_bytes(function: &Function, lanes: u32) -> usize {
    let operands = function.values().map(|value| function[value].args.len()).max().unwrap_or(0);
    (operands + MAX_OUTPUTS) * lanes as usize * 8
}

impl Selector<'_> {
    pub fn call_kernel(&mut self, value: Value) {
        let (staging, vector_bytes) = (Layout::staging_start(), self.target.vector_bytes());
        let (function, inst) = (self.function, &self.function[value]);
        let slot_bytes = 2 * vector_bytes * self.slices;
        let place = |slot: usize, value: Value| {
            Place::new(slot * slot_bytes, function[value].ty, function.is_varying(value))
        };
        let args: Vec<_> =
            inst.args.iter().enumerate().map(|(index, &arg)| place(MAX_OUTPUTS + index, arg)).collect();
        for (&arg, place) in inst.args.iter().zip(&args) {
            // Kernels expect a uniform value in all the lanes of a subgroup.
            let slices =
                if place.is_uniform() { SUBGROUP_SIZE as usize / self.target.lanes() } else { self.slices };
            for index in 0..slices << usize::from(place.is_wide) {
                let mut part = self.part(arg, index);
                if self.program.classes[part.index()] == Class::Mask {
                    part = self.compute(Class::Vector, EVEX_Vpmovm2d_zmm_kr, &[Use(part, Whole)]);
                }
                let target = self.asm.layout.frame(staging + place.offset + index * vector_bytes);
                self.push(
                    Action::One(EVEX_Vmovdqa32_zmmm512_k1z_zmm),
                    &[Fixed(target.into()), Use(part, Whole)],
                );
            }
        }
        let outputs: Vec<_> = match inst.op {
            Op::Call { .. } => function.outputs(self.position).collect(),
            _ if inst.ty == Ty::Void => Vec::new(),
            _ => vec![(0, value)],
        };
        let mut results = Vec::new();
        for &(slot, output) in &outputs {
            results
                .extend((results.len()..slot).map(|unused| Place::new(unused * slot_bytes, Ty::B32, true)));
            results.push(place(slot, output));
        }
        let (request, exit) = (self.kernels.len() as u32, self.exit);
        self.kernels.push(kernels::build(self.isa, function, value, &args, &results));
        self.program.steps.push(Step::Clobber(Box::new(move |asm: &mut Asm, _: &[Arg]| {
            routines::call_host(asm, request);
            asm.jump_if(Condition::Equal, exit);
        })));
        for (slot, output) in outputs {
            let source = self.asm.layout.frame(staging + results[slot].offset);
            if self.facts.is_scalar[output.index()] {
                let var = self.variable(Class::Scalar);
                let (code, view) =
                    if self.is_wide(output) { (Mov_r64_rm64, Whole) } else { (Mov_r32_rm32, Half) };
                self.push(Action::One(code), &[Def(var, view), Fixed(source.into())]);
                self.define_scalar(output, var);
            } else {
                let sources = (0..self.part_count(output))
                    .map(|index| Fixed(source.plus((index * vector_bytes) as i32).into()));
                let parts = sources
                    .map(|source| self.compute(Class::Vector, EVEX_Vmovdqa32_zmm_k1z_zmmm512, &[source]))
                    .collect();
                self.define_parts(output, parts);
            }
        }
    }
}
