//! Uniform integer and boolean arithmetic, in general-purpose registers.

use iced_x86::Code::{self, *};
use iced_x86::Register::{AL, EAX, EDX, RAX, RDX};

use super::asm::{Arg, Condition, Masking, emit};
use super::mir::Operand::{Any, Def, Fixed, Update, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Action, Class, Operand, Var, View};
use super::select::Selector;
use crate::ir::{Alu, Op, Value};

/// When a comparison holds, or when a minimum or a maximum is its first operand.
pub fn condition(alu: Alu) -> Option<Condition> {
    Some(match alu {
        Alu::Eq => Condition::Equal,
        Alu::Ne => Condition::NotEqual,
        Alu::ULt | Alu::UMin => Condition::Below,
        Alu::ULe => Condition::BelowOrEqual,
        Alu::SLt | Alu::SMin => Condition::Less,
        Alu::SLe => Condition::LessOrEqual,
        Alu::UMax => Condition::Above,
        Alu::SMax => Condition::Greater,
        _ => return None,
    })
}

/// The forms of a two-address instruction: 32 and 64 bits with a register or memory, then with an immediate.
type Forms = [Code; 4];

const COMPARE: Forms = [Cmp_r32_rm32, Cmp_r64_rm64, Cmp_rm32_imm32, Cmp_rm64_imm32];
const TEST: Forms = [Test_rm32_r32, Test_rm64_r64, Test_rm32_imm32, Test_rm64_imm32];

pub fn two_address(alu: Alu) -> Option<Forms> {
    Some(match alu {
        Alu::Add => [Add_r32_rm32, Add_r64_rm64, Add_rm32_imm32, Add_rm64_imm32],
        Alu::Sub => [Sub_r32_rm32, Sub_r64_rm64, Sub_rm32_imm32, Sub_rm64_imm32],
        Alu::And => [And_r32_rm32, And_r64_rm64, And_rm32_imm32, And_rm64_imm32],
        Alu::Or => [Or_r32_rm32, Or_r64_rm64, Or_rm32_imm32, Or_rm64_imm32],
        Alu::Xor => [Xor_r32_rm32, Xor_r64_rm64, Xor_rm32_imm32, Xor_rm64_imm32],
        _ => return None,
    })
}

impl Selector<'_> {
    fn view(&self, value: Value) -> View {
        if self.is_wide(value) { Whole } else { Half }
    }

    /// The form of an instruction for its second operand `value`, and that operand.
    fn second(&mut self, forms: Forms, value: Value) -> (Code, Operand) {
        match (self.bits(value), self.is_wide(value)) {
            (Some(bits), false) => (forms[2], Fixed(Arg::Imm32(bits as u32))),
            (Some(bits), true) if bits as i64 == i64::from(bits as i32) => {
                (forms[3], Fixed(Arg::Imm32To64(bits as i32)))
            }
            (_, is_wide) => (forms[usize::from(is_wide)], Any(self.scalar(value), self.view(value))),
        }
    }

    fn compare(&mut self, forms: Forms, left: Value, right: Value) {
        let (first, (code, second)) = (Use(self.scalar(left), self.view(left)), self.second(forms, right));
        self.push(Action::One(code), &[first, second]);
    }

    /// The operands of `value`, if it is an `And` with a constant that is computed in this construct.
    fn masked_bits(&self, value: Value) -> Option<[Value; 2]> {
        let inst = &self.function[value];
        let is_near = self.function.uses(value) == 1 && self.position - self.function.position_of(value) < 8;
        (inst.op == Op::Alu(Alu::And)
            && self.facts.is_scalar[value.index()]
            && is_near
            && !self.is_wide(value))
        .then(|| [inst.args[0], inst.args[1]])
        .filter(|&[_, mask]| self.bits(mask).is_some())
    }

    fn comparison(&mut self, alu: Alu, left: Value, right: Value) -> Option<Condition> {
        let holds = condition(alu)?;
        match self
            .masked_bits(left)
            .filter(|_| matches!(alu, Alu::Eq | Alu::Ne) && self.bits(right) == Some(0))
        {
            Some([bits, mask]) => self.compare(TEST, bits, mask),
            None => self.compare(COMPARE, left, right),
        }
        Some(holds)
    }

    /// Sets the flags from a uniform boolean, and returns the condition on them that it holds.
    pub fn test_scalar(&mut self, value: Value) -> Condition {
        let inst = &self.function[value];
        if let (Op::Alu(alu), &[left, right], true) =
            (inst.op, &inst.args[..], self.facts.is_scalar[value.index()])
        {
            let is_negation = alu == Alu::Xor && self.bits(right).is_some();
            if is_negation && self.function[left].op != inst.op {
                return self.test_scalar(left).opposite();
            }
            if let Some(holds) = self.comparison(alu, left, right) {
                return holds;
            }
        }
        let var = self.scalar(value);
        self.push(Action::One(Test_rm32_r32), &[Use(var, Half), Use(var, Half)]);
        Condition::NotEqual
    }

    /// Joins the comparison that was just pushed with `code`, which reads its flags.
    fn with_flags(&mut self, operands: &[Operand], code: impl Fn(&mut super::asm::Asm, &[Arg]) + 'static) {
        let Some(super::mir::Step::Do(super::mir::Instruction {
            operands: compared,
            action: Action::One(comparison),
        })) = self.program.steps.pop()
        else {
            unreachable!("a comparison is one instruction")
        };
        self.many(&[&compared, operands].concat(), move |asm, args| {
            asm.emit(comparison, &args[..2], Masking::None);
            code(asm, &args[2..]);
        });
    }

    fn choose(&mut self, result: Var, yes: Value, no: Value, test: impl FnOnce(&mut Self) -> Condition) {
        let operands = [Update(result, self.scalar(no), Whole), Any(self.scalar(yes), Whole)];
        let holds = test(self);
        self.with_flags(&operands, move |asm, args| asm.emit(holds.conditional_move(), args, Masking::None));
    }

    pub fn scalar_operation(&mut self, value: Value, alu: Alu) -> Var {
        let args = &self.function[value].args;
        let (a, b) = (args[0], args[args.len() - 1]);
        let (view, wide, result) = (self.view(b), usize::from(self.is_wide(b)), self.variable(Class::Scalar));
        if let Some((source, count)) = self.rotation(value) {
            let operands = [Update(result, self.scalar(source), view), Fixed(Arg::Imm8(count))];
            self.push(Action::One([Rol_rm32_imm8, Rol_rm64_imm8][wide]), &operands);
            return result;
        }
        let Some(forms) = two_address(alu) else {
            self.other_scalar_operation(alu, args, result, view, wide);
            return result;
        };
        let swaps = alu.is_commutative()
            && self.function.liveness().until(b) == self.position
            && self.bits(b).is_none();
        let (a, b) = if swaps { (b, a) } else { (a, b) };
        let (first, (code, second)) = (Update(result, self.scalar(a), view), self.second(forms, b));
        self.push(Action::One(code), &[first, second]);
        result
    }

    fn other_scalar_operation(&mut self, alu: Alu, args: &[Value], result: Var, view: View, wide: usize) {
        let (a, b) = (args[0], args[args.len() - 1]);
        match alu {
            Alu::Select => return self.choose(result, args[1], b, |this| this.test_scalar(a)),
            Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax => {
                return self.choose(result, a, b, |this| this.comparison(alu, a, b).expect("an order"));
            }
            _ => {}
        }
        if let Some(holds) = self.comparison(alu, a, b) {
            return self.with_flags(&[Def(result, Half)], move |asm, args| {
                asm.emit(holds.set(), &[AL.into()], Masking::None);
                emit!(asm, Movzx_r32_rm8, args[0], AL);
                emit!(asm, Neg_rm32, args[0]);
            });
        }
        let (x, y) = (self.scalar(a), self.scalar(b));
        let mut one = |codes: [Code; 2], operands: &[Operand]| self.push(Action::One(codes[wide]), operands);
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
                match self.bits(b) {
                    Some(count) => {
                        self.push(
                            Action::One(codes[2 + wide]),
                            &[Update(result, x, view), Fixed(Arg::Imm8(count as u8))],
                        );
                    }
                    None => {
                        self.push(Action::One(codes[wide]), &[Def(result, view), Any(x, view), Use(y, view)])
                    }
                }
            }
            Alu::UMulHigh => {
                self.many(&[Def(result, Whole), Any(x, Whole), Any(y, view)], move |asm, args| {
                    emit!(asm, Mov_r64_rm64, RAX, args[1]);
                    asm.emit([Mul_rm32, Mul_rm64][wide], &args[2..], Masking::None);
                    emit!(asm, Mov_r64_rm64, args[0], RDX);
                })
            }
            Alu::UDiv => self.many(&[Def(result, view), Any(x, Whole), Use(y, view)], move |asm, args| {
                let done = asm.label();
                emit!(asm, Or_rm64_imm32, RAX, Arg::Imm32To64(-1));
                asm.emit(TEST[wide], &[args[2], args[2]], Masking::None);
                asm.jump_if(Condition::Equal, done);
                emit!(asm, Mov_r64_rm64, RAX, args[1]);
                emit!(asm, Xor_r32_rm32, EDX, EDX);
                asm.emit([Div_rm32, Div_rm64][wide], &args[2..], Masking::None);
                asm.bind(done);
                asm.emit(
                    [Mov_r32_rm32, Mov_r64_rm64][wide],
                    &[args[0], [EAX, RAX][wide].into()],
                    Masking::None,
                );
            }),
            _ => unreachable!("{alu:?} has no scalar form"),
        }
    }
}
