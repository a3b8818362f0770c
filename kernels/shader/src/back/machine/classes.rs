//! Which values are computed in general-purpose registers.

use crate::ir::{Alu, Function, Op, operand};

fn has_scalar_form(op: Op) -> bool {
    use Alu::*;
    match op {
        Op::Alu(alu) => matches!(
            alu,
            Add | Sub
                | Mul
                | UMulHigh
                | UDiv
                | And
                | Or
                | Xor
                | Shl
                | Shr
                | Sar
                | UMin
                | UMax
                | SMin
                | SMax
                | LeadingZeros
                | CountOnes
                | Eq
                | Ne
                | ULt
                | ULe
                | SLt
                | SLe
                | Select
                | ZeroExtend
                | SignExtend
                | Narrow
        ),
        Op::Shuffle | Op::SwapChunks(_) | Op::Ballot => false,
        _ => true,
    }
}

/// Uniform integers go into general-purpose registers, unless they come from floats. A uniform load
/// goes there only if something there wants it.
pub fn scalar_values(function: &Function) -> Vec<bool> {
    let mut is_scalar = vec![true; function.insts.len()];
    // The second round sees what the first found for the values that phis take next.
    for value in function.values().chain(function.values()) {
        let inst = &function[value];
        let follows_operands =
            matches!(inst.op, Op::Alu(_) | Op::Phi) && !matches!(inst.op, Op::Alu(Alu::UDiv | Alu::UMulHigh));
        is_scalar[value.index()] = !function.is_varying(value)
            && has_scalar_form(inst.op)
            && (!follows_operands || inst.args.iter().all(|arg| is_scalar[arg.index()]));
    }
    let mut is_wanted = vec![false; function.insts.len()];
    for value in function.values() {
        let inst = &function[value];
        match inst.op {
            Op::Load(..) | Op::Store(_) => is_wanted[inst.args[operand::SHIFT].index()] = true,
            _ if is_scalar[value.index()] => inst.args.iter().for_each(|arg| is_wanted[arg.index()] = true),
            _ => {}
        }
    }
    for value in function.values() {
        if matches!(function[value].op, Op::Load(access, _) if access.bytes >= 4) && !is_wanted[value.index()]
        {
            is_scalar[value.index()] = false;
        }
    }
    is_scalar
}
