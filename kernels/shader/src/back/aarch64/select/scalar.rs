//! Uniform integer and boolean arithmetic, in general-purpose registers.

use super::selector::{Selector, VRegs};
use crate::back::aarch64::opcodes::Opcode::{self, *};
use crate::ir::{Alu, Value};

/// The one instruction that does an operation, if there is one.
pub fn opcode(alu: Alu) -> Option<Opcode> {
    Some(match alu {
        Alu::Add => ScalarAdd,
        Alu::Sub => ScalarSub,
        Alu::Mul => ScalarMul,
        Alu::UMulHigh => ScalarMultiplyHigh,
        Alu::UDiv => ScalarDivide,
        Alu::And => ScalarAnd,
        Alu::Or => ScalarOrr,
        Alu::Xor => ScalarEor,
        Alu::Shl => ScalarLsl,
        Alu::Shr => ScalarLsr,
        Alu::Sar => ScalarAsr,
        Alu::LeadingZeros => ScalarClz,
        Alu::Eq => SetEq,
        Alu::Ne => SetNe,
        Alu::ULt => SetLo,
        Alu::ULe => SetLs,
        Alu::SLt => SetLt,
        Alu::SLe => SetLe,
        Alu::Select => ScalarSelect,
        Alu::ZeroExtend | Alu::Narrow => ScalarLowWord,
        Alu::SignExtend => ScalarSignExtend,
        _ => return None,
    })
}

pub fn operation(s: &mut Selector, value: Value, alu: Alu) {
    let args = &s.function[value].args;
    let is_wide = s.is_wide(args[args.len() - 1]) && alu != Alu::Narrow;
    if alu == Alu::CountOnes {
        return s.define_by_slice(value, |s, _| {
            let bits = s.part(args[0], 0);
            s.apply(CountOnes, is_wide, &[bits])
        });
    }
    let sources: VRegs = args.iter().map(|&arg| s.scalar(arg)).collect();
    let result = match opcode(alu) {
        Some(opcode) => s.calculate(opcode, is_wide, &sources),
        None => {
            let order = if matches!(alu, Alu::UMin | Alu::UMax) { SetLo } else { SetLt };
            let is_less = s.calculate(order, is_wide, &sources);
            let if_less = usize::from(matches!(alu, Alu::UMax | Alu::SMax));
            s.calculate(ScalarSelect, is_wide, &[is_less, sources[if_less], sources[1 - if_less]])
        }
    };
    s.define_scalar(value, result);
}
