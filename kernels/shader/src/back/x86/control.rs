//! Branches, loops and the questions that they ask of a whole wave.

use iced_x86::Code::*;
use iced_x86::Register::{AL, EAX};

use super::asm::Arg::Imm8;
use super::asm::{Condition, Masking, emit};
use super::mir::Operand::{Any, Def, Update, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Action, Carry, Class, Step, Var};
use super::target::Target;
use crate::ir::{Alu, Op, Value};

use super::select::{Parts, Selector};

impl Selector<'_> {
    pub fn branch(&mut self, condition: Value, step: fn(Condition) -> Step) {
        let holds = self.test_any(condition);
        self.program.steps.push(step(holds));
    }

    /// Sets the flags, and returns the condition on them that says that `value` holds in some lane.
    pub fn test_any(&mut self, value: Value) -> Condition {
        if self.facts.is_scalar[value.index()] {
            return self.test_scalar(value);
        }
        let inst = &self.function[value];
        if let (Op::Alu(Alu::And), &[a, b]) = (inst.op, &inst.args[..])
            && self.function.uses(value) == 1
            && let Some((common, own)) =
                [(a, b), (b, a)].into_iter().find(|pair| self.facts.is_scalar[pair.0.index()])
        {
            // The uniform part need not go into a mask.
            let common = self.scalar(common);
            let holds = self.test_any_lane(own);
            self.many(&[Any(common, Half)], move |asm, args| {
                asm.emit(holds.set(), &[AL.into()], Masking::None);
                emit!(asm, Movzx_r32_rm8, EAX, AL);
                emit!(asm, Test_rm32_r32, args[0], EAX);
            });
            return Condition::NotEqual;
        }
        self.test_any_lane(value)
    }

    fn test_any_lane(&mut self, value: Value) -> Condition {
        let mut masks: Parts = (0..self.part_count(value)).map(|index| self.part(value, index)).collect();
        if self.target == Target::Avx2 {
            let union = masks[1..]
                .iter()
                .fold(masks[0], |union, &mask| self.apply(VEX_Vpor_ymm_ymm_ymmm256, union, mask));
            self.push(Action::One(VEX_Vtestps_ymm_ymmm256), &[Use(union, Whole), Use(union, Whole)]);
            return Condition::NotEqual;
        }
        while masks.len() > 2 {
            let union =
                self.compute(Class::Mask, VEX_Korw_kr_kr_kr, &[Use(masks[0], Whole), Use(masks[1], Whole)]);
            masks.drain(..2);
            masks.push(union);
        }
        self.push(
            Action::One(VEX_Kortestw_kr_kr),
            &[Use(masks[0], Whole), Use(masks[masks.len() - 1], Whole)],
        );
        Condition::NotEqual
    }

    pub fn begin_loop(&mut self) {
        let phis = self.function.phis(self.position);
        for phi in phis.clone() {
            match if self.facts.is_scalar[phi.index()] {
                Class::Scalar
            } else {
                self.class(self.function[phi].ty)
            } {
                Class::Scalar => self.scalars[phi.index()] = Some(self.variable(Class::Scalar)),
                class => {
                    self.parts[phi.index()] =
                        (0..self.part_count(phi)).map(|_| self.variable(class)).collect()
                }
            }
        }
        let carries = self.carries(self.position, 0);
        self.program.steps.push(Step::Loop(carries));
        phis.for_each(|phi| self.defined_by[phi.index()] = self.program.steps.len());
    }

    /// The phis of the loop at `start`, each with its operand number `arg`.
    pub fn carries(&mut self, start: usize, arg: usize) -> Vec<Carry> {
        let mut carries = Vec::new();
        for phi in self.function.phis(start) {
            let source = self.function[phi].args[arg];
            if self.facts.is_scalar[phi.index()] {
                carries.push((self.scalar(phi), self.scalar(source)));
            } else {
                carries.extend(
                    (0..self.part_count(phi)).map(|index| (self.part(phi, index), self.part(source, index))),
                );
            }
        }
        carries
    }

    /// A bit for each lane of the wave in which `mask` holds.
    pub fn lane_bits(&mut self, mask: Value) -> Var {
        let code = if self.target == Target::Avx2 { VEX_Vmovmskps_r32_ymm } else { VEX_Kmovw_r32_kr };
        let slice = |this: &mut Self, slice| {
            let (bits, part) = (this.variable(Class::Scalar), this.part(mask, slice));
            this.push(Action::One(code), &[Def(bits, Half), Use(part, Whole)]);
            bits
        };
        let highest = slice(self, self.slices - 1);
        (0..self.slices - 1).rev().fold(highest, |higher, index| {
            let (lower, bits, lanes) =
                (slice(self, index), self.variable(Class::Scalar), self.target.lanes() as u8);
            self.many(&[Update(bits, higher, Whole), Any(lower, Whole)], move |asm, args| {
                emit!(asm, Shl_rm64_imm8, args[0], Imm8(lanes));
                emit!(asm, Or_r64_rm64, args[0], args[1]);
            });
            bits
        })
    }
}
