//! Uniform integer and boolean arithmetic, in general-purpose registers.

use iced_x86::Code::{self, *};

use super::logic;
use super::selector::Selector;
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Update, Use};
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::machine::ir::{Class, Instruction, VReg, View};
use crate::back::x86::asm::{Arg, Condition};
use crate::back::x86::opcodes::{COMPARE, Forms, TEST, condition, two_address};
use crate::back::x86::operation::{Operand, Operation, Pseudo, Statement};
use crate::ir::{Alu, Op, Value};

fn view(s: &Selector, value: Value) -> View {
    if s.is_wide(value) { Whole } else { Half }
}

/// The form of an instruction for its second operand `value`, and that operand.
fn second(s: &mut Selector, forms: Forms, value: Value) -> (Code, Operand) {
    match (s.bits(value), s.is_wide(value)) {
        (Some(bits), false) => (forms[2], Fixed(Arg::Imm32(bits as u32))),
        (Some(bits), true) if bits as i64 == i64::from(bits as i32) => {
            (forms[3], Fixed(Arg::Imm32To64(bits as i32)))
        }
        (_, is_wide) => (forms[usize::from(is_wide)], Any(s.scalar(value), view(s, value))),
    }
}

fn compare(s: &mut Selector, forms: Forms, left: Value, right: Value) {
    let (first, (code, second)) = (Use(s.scalar(left), view(s, left)), second(s, forms, right));
    s.plain(code, &[first, second]);
}

/// The operands of `value`, if it is an `And` with a constant that is computed in s construct.
fn masked_bits(s: &Selector, value: Value) -> Option<[Value; 2]> {
    let inst = &s.function[value];
    let is_near = s.function.uses(value) == 1 && s.position - s.function.position_of(value) < 8;
    (inst.op == Op::Alu(Alu::And) && s.is_scalar(value) && is_near && !s.is_wide(value))
        .then(|| [inst.args[0], inst.args[1]])
        .filter(|&[_, mask]| s.bits(mask).is_some())
}

fn comparison(s: &mut Selector, alu: Alu, left: Value, right: Value) -> Option<Condition> {
    let holds = condition(alu)?;
    match masked_bits(s, left).filter(|_| matches!(alu, Alu::Eq | Alu::Ne) && s.bits(right) == Some(0)) {
        Some([bits, mask]) => compare(s, TEST, bits, mask),
        None => compare(s, COMPARE, left, right),
    }
    Some(holds)
}

/// Sets the flags from a uniform boolean, and returns the condition on them that it holds.
pub fn test_scalar(s: &mut Selector, value: Value) -> Condition {
    let inst = &s.function[value];
    if let (Op::Alu(alu), &[left, right], true) = (inst.op, &inst.args[..], s.is_scalar(value)) {
        let is_negation = alu == Alu::Xor && s.bits(right).is_some();
        if is_negation && s.function[left].op != inst.op {
            return test_scalar(s, left).opposite();
        }
        if let Some(holds) = comparison(s, alu, left, right) {
            return holds;
        }
    }
    let vreg = s.scalar(value);
    s.plain(Test_rm32_r32, &[Use(vreg, Half), Use(vreg, Half)]);
    Condition::NotEqual
}

/// Joins the comparison that was just pushed with what reads its flags, since nothing may come between them.
fn with_flags(s: &mut Selector, join: fn(Code, Condition) -> Pseudo, holds: Condition, operands: &[Operand]) {
    let Some(Statement::Do(Instruction { operands: compared, operation: Operation::Plain(comparison) })) =
        s.code.body.pop()
    else {
        unreachable!("a comparison is one instruction")
    };
    s.pseudo(join(comparison, holds), &[&compared, operands].concat());
}

fn choose(
    s: &mut Selector,
    result: VReg,
    yes: Value,
    no: Value,
    test: impl FnOnce(&mut Selector) -> Condition,
) {
    let operands = [Update(result, s.scalar(no), Whole), Any(s.scalar(yes), Whole)];
    let holds = test(s);
    with_flags(s, Pseudo::CompareAndMove, holds, &operands);
}

pub fn scalar_operation(s: &mut Selector, value: Value, alu: Alu) -> VReg {
    let args = &s.function[value].args;
    let (a, b) = (args[0], args[args.len() - 1]);
    let view = view(s, b);
    let wide = usize::from(s.is_wide(b));
    let result = s.vreg(Class::Scalar);
    if let Some((source, count)) = logic::rotation(s, value) {
        let operands = [Update(result, s.scalar(source), view), Fixed(Arg::Imm8(count))];
        s.plain([Rol_rm32_imm8, Rol_rm64_imm8][wide], &operands);
        return result;
    }
    let Some(forms) = two_address(alu) else {
        other_scalar_operation(s, alu, args, result, view, wide);
        return result;
    };
    let swaps = alu.is_commutative() && s.function.liveness().until(b) == s.position && s.bits(b).is_none();
    let (a, b) = if swaps { (b, a) } else { (a, b) };
    let (first, (code, second)) = (Update(result, s.scalar(a), view), second(s, forms, b));
    s.plain(code, &[first, second]);
    result
}

fn other_scalar_operation(s: &mut Selector, alu: Alu, args: &[Value], result: VReg, view: View, wide: usize) {
    let (a, b) = (args[0], args[args.len() - 1]);
    match alu {
        Alu::Select => return choose(s, result, args[1], b, |s| test_scalar(s, a)),
        Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax => {
            return choose(s, result, a, b, |s| comparison(s, alu, a, b).expect("an order"));
        }
        _ => {}
    }
    if let Some(holds) = comparison(s, alu, a, b) {
        return with_flags(s, Pseudo::CompareAndSet, holds, &[Def(result, Half)]);
    }
    let (x, y) = (s.scalar(a), s.scalar(b));
    let mut one = |codes: [Code; 2], operands: &[Operand]| s.plain(codes[wide], operands);
    match alu {
        Alu::Mul => one([Imul_r32_rm32, Imul_r64_rm64], &[Update(result, x, view), Any(y, view)]),
        Alu::LeadingZeros => one([Lzcnt_r32_rm32, Lzcnt_r64_rm64], &[Def(result, view), Any(x, view)]),
        Alu::CountOnes => one([Popcnt_r32_rm32, Popcnt_r64_rm64], &[Def(result, view), Any(x, view)]),
        Alu::ZeroExtend | Alu::Narrow => one([Mov_r32_rm32; 2], &[Def(result, Half), Any(x, Half)]),
        Alu::SignExtend => one([Movsxd_r64_rm32; 2], &[Def(result, Whole), Any(x, Half)]),
        Alu::Shl | Alu::Shr | Alu::Sar => {
            let codes = match alu {
                Alu::Shl => [VEX_Shlx_r32_rm32_r32, VEX_Shlx_r64_rm64_r64, Shl_rm32_imm8, Shl_rm64_imm8],
                Alu::Shr => [VEX_Shrx_r32_rm32_r32, VEX_Shrx_r64_rm64_r64, Shr_rm32_imm8, Shr_rm64_imm8],
                _ => [VEX_Sarx_r32_rm32_r32, VEX_Sarx_r64_rm64_r64, Sar_rm32_imm8, Sar_rm64_imm8],
            };
            match s.bits(b) {
                Some(count) => {
                    s.plain(codes[2 + wide], &[Update(result, x, view), Fixed(Arg::Imm8(count as u8))]);
                }
                None => s.plain(codes[wide], &[Def(result, view), Any(x, view), Use(y, view)]),
            }
        }
        Alu::UMulHigh => s.pseudo(
            Pseudo::MultiplyHigh { is_wide: wide == 1 },
            &[Def(result, Whole), Any(x, Whole), Any(y, view)],
        ),
        Alu::UDiv => {
            s.pseudo(Pseudo::Divide { is_wide: wide == 1 }, &[Def(result, view), Any(x, Whole), Use(y, view)])
        }
        _ => unreachable!("{alu:?} has no scalar form"),
    }
}
