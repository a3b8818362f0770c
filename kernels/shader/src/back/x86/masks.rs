//! Comparisons, booleans and selections, in AVX-512's mask registers.

use iced_x86::Code::*;

use super::asm::Arg::Imm8;
use super::mir::Class::{Mask, Vector};
use super::mir::Operand::{Any, Def, Fixed, Update, Use};
use super::mir::View::Whole;
use super::mir::{Action, Instruction, Step, Var};
use super::select::Selector;
use crate::ir::{Alu, Op, Value};

use super::opcodes::{binary, comparison};

/// An operation is not moved further than this to take a mask, because its operands would tie up registers.
const MAX_FUSED_DISTANCE: usize = 8;

impl Selector<'_> {
    pub fn blend(&mut self, value: Value, index: usize) -> Var {
        let args = &self.function[value].args;
        let wide = usize::from(self.is_wide(value));
        let mut mask = self.part(args[0], index >> wide);
        if index & wide == 1 {
            mask = self.compute(Mask, VEX_Kshiftrw_kr_kr_imm8, &[Use(mask, Whole), Fixed(Imm8(8))]);
        }
        let yes = self.part(args[1], index);
        if let Some(result) = self.under_mask(value, index, yes, mask) {
            return result;
        }
        if self.bits(args[2]) == Some(0) {
            let code = [EVEX_Vmovdqa32_zmm_k1z_zmmm512, EVEX_Vmovdqa64_zmm_k1z_zmmm512][wide];
            return self.compute_with(
                Vector,
                Action::Masked { code, clears: true },
                &[Any(yes, Whole), Use(mask, Whole)],
            );
        }
        let no = self.part(args[2], index);
        let code = [EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpblendmq_zmm_k1z_zmm_zmmm512b64][wide];
        self.compute_with(
            Vector,
            Action::Masked { code, clears: false },
            &[Use(no, Whole), Any(yes, Whole), Use(mask, Whole)],
        )
    }

    /// Part `index` of a selection as the instruction that made `yes`, repeated under `mask`.
    fn under_mask(&mut self, value: Value, index: usize, yes: Var, mask: Var) -> Option<Var> {
        let &[_, chosen, other] = &self.function[value].args[..] else { return None };
        let is_plain = |alu| alu == Alu::Fma || binary(alu).is_some();
        let is_near = self.position - self.function.position_of(chosen) <= MAX_FUSED_DISTANCE;
        if !(matches!(self.function[chosen].op, Op::Alu(alu) if is_plain(alu))
            && is_near
            && self.is_fusible(chosen, value)
            && self.function.is_varying(chosen))
        {
            return None;
        }
        let (code, mut operands) = self.program.steps.iter().rev().find_map(|step| match step {
            Step::Do(Instruction { operands, action: Action::One(code) }) => {
                (operands[0].defined() == Some(yes)).then(|| (*code, operands.clone()))
            }
            _ => None,
        })?;
        let (clears, result) = (self.bits(other) == Some(0), self.variable(Vector));
        let no = self.part(other, index);
        operands[0] = match operands[0] {
            Update(_, source, _) if clears || source == no => Update(result, source, Whole),
            Def(..) if clears => Def(result, Whole),
            Def(..) => Update(result, no, Whole),
            _ => return None,
        };
        operands.push(Use(mask, Whole));
        self.push(Action::Masked { code, clears }, &operands);
        Some(result)
    }

    /// Part `index` of the comparison `value`, or of its negation, within a mask.
    fn compare_vectors(
        &mut self,
        value: Value,
        index: usize,
        negates: bool,
        within: Option<Var>,
    ) -> Option<Var> {
        let inst = &self.function[value];
        let Op::Alu(alu) = inst.op else { return None };
        let (codes, predicate) = comparison(alu)?;
        let (predicate, wide) =
            (Fixed(Imm8(predicate ^ u8::from(negates) << 2)), usize::from(self.is_wide(inst.args[0])));
        let operands = |this: &mut Self, part| {
            [Use(this.part(inst.args[0], part), Whole), Any(this.part(inst.args[1], part), Whole), predicate]
        };
        match (wide, within) {
            (0, None) => {
                let operands = operands(self, index);
                Some(self.compute(Mask, codes[0], &operands))
            }
            (0, Some(mask)) => {
                let operands = [&operands(self, index)[..], &[Use(mask, Whole)]].concat();
                Some(self.compute_with(Mask, Action::Masked { code: codes[0], clears: false }, &operands))
            }
            (_, None) => {
                let [low, high] = [0, 1].map(|half| {
                    let operands = operands(self, 2 * index + half);
                    self.compute(Mask, codes[1], &operands)
                });
                Some(self.compute(Mask, VEX_Kunpckbw_kr_kr_kr, &[Use(high, Whole), Use(low, Whole)]))
            }
            _ => None,
        }
    }

    /// Part `index` of `within & condition` as one comparison, if `user` alone needs the condition.
    fn compare_within(&mut self, condition: Value, within: Value, user: Value, index: usize) -> Option<Var> {
        let inner = self.negated(condition).unwrap_or(condition);
        if !self.is_fusible(condition, user)
            || !self.is_fusible(inner, user)
            || !self.function.is_varying(inner)
        {
            return None;
        }
        let within = self.part(within, index);
        self.compare_vectors(inner, index, inner != condition, Some(within))
    }

    pub fn boolean(&mut self, value: Value, alu: Alu, index: usize) -> Var {
        let args = &self.function[value].args;
        let (a, b) = (args[0], args[1]);
        let fused = match (alu, self.negated(value)) {
            (Alu::And, _) => {
                self.compare_within(b, a, value, index).or_else(|| self.compare_within(a, b, value, index))
            }
            (_, Some(inner)) if self.is_fusible(inner, value) => {
                self.compare_vectors(inner, index, true, None)
            }
            _ => self.compare_vectors(value, index, false, None),
        };
        fused.unwrap_or_else(|| {
            let (code, operands) = match (alu, self.negated(value), self.negated(a), self.negated(b)) {
                (_, Some(inner), ..) => (VEX_Knotw_kr_kr, [inner; 2]),
                (Alu::And, _, Some(inner), _) => (VEX_Kandnw_kr_kr_kr, [inner, b]),
                (Alu::And, _, _, Some(inner)) => (VEX_Kandnw_kr_kr_kr, [inner, a]),
                (Alu::And, ..) => (VEX_Kandw_kr_kr_kr, [a, b]),
                (Alu::Or, ..) => (VEX_Korw_kr_kr_kr, [a, b]),
                _ => (VEX_Kxorw_kr_kr_kr, [a, b]),
            };
            let operands = operands.map(|operand| Use(self.part(operand, index), Whole));
            self.compute(Mask, code, &operands[..if code == VEX_Knotw_kr_kr { 1 } else { 2 }])
        })
    }
}
