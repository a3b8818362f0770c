//! Comparisons, booleans and selections, in AVX-512's mask registers.

use iced_x86::Code::*;

use super::selector::Selector;
use crate::back::machine::ir::Class::{Mask, Vector};
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Update, Use};
use crate::back::machine::ir::View::Whole;
use crate::back::machine::ir::{Instruction, VReg};
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::opcodes::{binary, comparison};
use crate::back::x86::operation::{Operation, Statement};
use crate::ir::{Alu, Op, Value};

/// An operation is not moved further than this to take a mask, because its operands would tie up registers.
const MAX_FUSED_DISTANCE: usize = 8;

pub fn blend(s: &mut Selector, value: Value, index: usize) -> VReg {
    let args = &s.function[value].args;
    let wide = usize::from(s.is_wide(value));
    let mut mask = s.part(args[0], index >> wide);
    if index & wide == 1 {
        mask = s.compute(Mask, VEX_Kshiftrw_kr_kr_imm8, &[Use(mask, Whole), Fixed(Imm8(8))]);
    }
    let yes = s.part(args[1], index);
    if let Some(result) = under_mask(s, value, index, yes, mask) {
        return result;
    }
    if s.bits(args[2]) == Some(0) {
        let code = [EVEX_Vmovdqa32_zmm_k1z_zmmm512, EVEX_Vmovdqa64_zmm_k1z_zmmm512][wide];
        return s.compute_with(
            Vector,
            Operation::Masked { code, clears: true },
            &[Any(yes, Whole), Use(mask, Whole)],
        );
    }
    let no = s.part(args[2], index);
    let code = [EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpblendmq_zmm_k1z_zmm_zmmm512b64][wide];
    s.compute_with(
        Vector,
        Operation::Masked { code, clears: false },
        &[Use(no, Whole), Any(yes, Whole), Use(mask, Whole)],
    )
}

/// Part `index` of a selection as the instruction that made `yes`, repeated under `mask`.
fn under_mask(s: &mut Selector, value: Value, index: usize, yes: VReg, mask: VReg) -> Option<VReg> {
    let &[_, chosen, other] = &s.function[value].args[..] else { return None };
    let is_plain = |alu| alu == Alu::Fma || binary(alu).is_some();
    let is_near = s.position - s.function.position_of(chosen) <= MAX_FUSED_DISTANCE;
    if !(matches!(s.function[chosen].op, Op::Alu(alu) if is_plain(alu))
        && is_near
        && s.is_fusible(chosen, value)
        && s.function.is_varying(chosen))
    {
        return None;
    }
    let (code, mut operands) = s.code.body.iter().rev().find_map(|statement| match statement {
        Statement::Do(Instruction { operands, operation: Operation::Plain(code) }) => {
            (operands[0].defined() == Some(yes)).then(|| (*code, operands.clone()))
        }
        _ => None,
    })?;
    // Its mask would choose bytes, not lanes.
    if code == EVEX_Vpshufb_zmm_k1z_zmm_zmmm512 {
        return None;
    }
    let (clears, result) = (s.bits(other) == Some(0), s.vreg(Vector));
    let no = s.part(other, index);
    operands[0] = match operands[0] {
        Update(_, source, _) if clears || source == no => Update(result, source, Whole),
        Def(..) if clears => Def(result, Whole),
        Def(..) => Update(result, no, Whole),
        _ => return None,
    };
    operands.push(Use(mask, Whole));
    s.push(Operation::Masked { code, clears }, &operands);
    Some(result)
}

/// Part `index` of the comparison `value`, or of its negation, within a mask.
fn compare_vectors(
    s: &mut Selector,
    value: Value,
    index: usize,
    negates: bool,
    within: Option<VReg>,
) -> Option<VReg> {
    let inst = &s.function[value];
    let Op::Alu(alu) = inst.op else { return None };
    let (codes, predicate) = comparison(alu)?;
    let (predicate, wide) =
        (Fixed(Imm8(predicate ^ u8::from(negates) << 2)), usize::from(s.is_wide(inst.args[0])));
    let operands = |s: &mut Selector, part| {
        [Use(s.part(inst.args[0], part), Whole), Any(s.part(inst.args[1], part), Whole), predicate]
    };
    match (wide, within) {
        (0, None) => {
            let operands = operands(s, index);
            Some(s.compute(Mask, codes[0], &operands))
        }
        (0, Some(mask)) => {
            let operands = [&operands(s, index)[..], &[Use(mask, Whole)]].concat();
            Some(s.compute_with(Mask, Operation::Masked { code: codes[0], clears: false }, &operands))
        }
        (_, None) => {
            let [low, high] = [0, 1].map(|half| {
                let operands = operands(s, 2 * index + half);
                s.compute(Mask, codes[1], &operands)
            });
            Some(s.compute(Mask, VEX_Kunpckbw_kr_kr_kr, &[Use(high, Whole), Use(low, Whole)]))
        }
        _ => None,
    }
}

/// Part `index` of `within & condition` as one comparison, if `user` alone needs the condition.
fn compare_within(
    s: &mut Selector,
    condition: Value,
    within: Value,
    user: Value,
    index: usize,
) -> Option<VReg> {
    let inner = s.negated(condition).unwrap_or(condition);
    if !s.is_fusible(condition, user) || !s.is_fusible(inner, user) || !s.function.is_varying(inner) {
        return None;
    }
    let within = s.part(within, index);
    compare_vectors(s, inner, index, inner != condition, Some(within))
}

pub fn boolean(s: &mut Selector, value: Value, alu: Alu, index: usize) -> VReg {
    let args = &s.function[value].args;
    let (a, b) = (args[0], args[1]);
    let fused = match (alu, s.negated(value)) {
        (Alu::And, _) => {
            compare_within(s, b, a, value, index).or_else(|| compare_within(s, a, b, value, index))
        }
        (_, Some(inner)) if s.is_fusible(inner, value) => compare_vectors(s, inner, index, true, None),
        _ => compare_vectors(s, value, index, false, None),
    };
    fused.unwrap_or_else(|| {
        let (code, operands) = match (alu, s.negated(value), s.negated(a), s.negated(b)) {
            (_, Some(inner), ..) => (VEX_Knotw_kr_kr, [inner; 2]),
            (Alu::And, _, Some(inner), _) => (VEX_Kandnw_kr_kr_kr, [inner, b]),
            (Alu::And, _, _, Some(inner)) => (VEX_Kandnw_kr_kr_kr, [inner, a]),
            (Alu::And, ..) => (VEX_Kandw_kr_kr_kr, [a, b]),
            (Alu::Or, ..) => (VEX_Korw_kr_kr_kr, [a, b]),
            _ => (VEX_Kxorw_kr_kr_kr, [a, b]),
        };
        let operands = operands.map(|operand| Use(s.part(operand, index), Whole));
        s.compute(Mask, code, &operands[..if code == VEX_Knotw_kr_kr { 1 } else { 2 }])
    })
}
