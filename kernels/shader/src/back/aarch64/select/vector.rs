//! Arithmetic on vectors.

use super::scalar;
use super::selector::{Selector, used};
use crate::back::aarch64::opcodes::Opcode::{self, *};
use crate::back::aarch64::operation::{Operand, Operation};
use crate::back::machine::ir::{Class, VReg};
use crate::ir::{Alu, Op, Ty, Value};

/// The others are left to kernels.
pub fn has_form(alu: Alu) -> bool {
    !matches!(alu, Alu::DotBytes | Alu::FromE4M3 | Alu::FromE5M2 | Alu::ToE4M3 | Alu::ToE5M2)
}

/// The one instruction that does an operation, if there is one.
fn opcode(alu: Alu, is_wide: bool) -> Option<Opcode> {
    Some(match (alu, is_wide) {
        (Alu::Add, _) => Add,
        (Alu::Sub, _) => Sub,
        (Alu::CountOnes, _) => CountOnes,
        (Alu::FAdd, _) => Fadd,
        (Alu::FSub, _) => Fsub,
        (Alu::FMul, _) => Fmul,
        (Alu::FDiv, _) => Fdiv,
        (Alu::Sqrt, _) => Fsqrt,
        (Alu::Floor, _) => Frintm,
        (Alu::Ceil, _) => Frintp,
        (Alu::Trunc, _) => Frintz,
        (Alu::RoundEven, _) => Frintn,
        (Alu::SToF, _) => Scvtf,
        (Alu::UToF, _) => Ucvtf,
        (Alu::FToU, _) => Fcvtzu,
        (Alu::Mul, false) => Mul,
        (Alu::UMulHigh, false) => MultiplyHigh,
        (Alu::UMin, false) => Umin,
        (Alu::UMax, false) => Umax,
        (Alu::SMin, false) => Smin,
        (Alu::SMax, false) => Smax,
        (Alu::LeadingZeros, false) => Clz,
        _ => return None,
    })
}

/// The instruction for a comparison, which takes the operands in reverse. Inequality needs a negation after it.
fn comparison(alu: Alu) -> Option<Opcode> {
    Some(match alu {
        Alu::Eq | Alu::Ne => Cmeq,
        Alu::ULt => Cmhi,
        Alu::ULe => Cmhs,
        Alu::SLt => Cmgt,
        Alu::SLe => Cmge,
        Alu::FEq => Fcmeq,
        Alu::FLt => Fcmgt,
        Alu::FLe => Fcmge,
        _ => return None,
    })
}

/// Vector number `index` of `value`.
pub fn part(s: &mut Selector, value: Value, alu: Alu, index: usize) -> VReg {
    let args = &s.function[value].args;
    let (first, last) = (args[0], args[args.len() - 1]);
    match alu {
        _ if comparison(alu).is_some() => return compare(s, alu, [first, last], index),
        Alu::Select => return select(s, value, index),
        Alu::And | Alu::Or | Alu::Xor => return logic(s, value, alu, index),
        Alu::Fma => return fused(s, value, index),
        Alu::ZeroExtend | Alu::SignExtend | Alu::FExtend => return widen(s, alu, first, index),
        Alu::Narrow | Alu::FNarrow => {
            let halves = [0, 1].map(|half| s.part(first, 2 * index + half));
            return s.apply(if alu == Alu::Narrow { Uzp1 } else { Singles }, false, &halves);
        }
        _ => {}
    }
    let is_wide = s.is_wide(last);
    let [a, b] = [first, last].map(|arg| s.part(arg, index));
    let sources = &[a, b][..args.len()];
    if let Some(opcode) = opcode(alu, is_wide) {
        return s.apply(opcode, is_wide, sources);
    }
    match alu {
        Alu::Shl | Alu::Shr | Alu::Sar => shift(s, alu, is_wide, [a, b], s.bits(last)),
        Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax | Alu::FMin | Alu::FMax => {
            match exact_extreme(s, alu, [first, last]) {
                Some(opcode) => s.apply(opcode, is_wide, sources),
                None => extreme(s, alu, is_wide, [a, b]),
            }
        }
        Alu::FToS => {
            // The instruction saturates, where the IR gives the smallest integer.
            let limit = if is_wide { 2f64.powi(63).to_bits() } else { 2f32.powi(31).to_bits().into() };
            let [limit, smallest] =
                [limit, 1 << (s.function[last].ty.width() - 1)].map(|bits| s.splat(bits, is_wide));
            let fits = s.apply(Facgt, is_wide, &[limit, a]);
            let integer = s.apply(Fcvtzs, is_wide, &[a]);
            s.update(Bsl, false, [fits, integer, smallest])
        }
        Alu::FromHalf => [ToHalves, FromHalfFloats].into_iter().fold(a, |x, step| s.apply(step, false, &[x])),
        Alu::ToHalf => [ToHalfFloats, FromHalves].into_iter().fold(a, |x, step| s.apply(step, false, &[x])),
        _ => {
            let opcode = scalar::opcode(alu).expect("the other operations have scalar instructions");
            let operands: Vec<Operand> = sources.iter().copied().map(used).collect();
            s.compute(Class::Vector, Operation::EachLane { opcode, is_wide }, &operands)
        }
    }
}

fn compare(s: &mut Selector, alu: Alu, [left, right]: [Value; 2], index: usize) -> VReg {
    let is_wide = s.is_wide(left);
    let tests_bits = alu == Alu::Ne && s.bits(right) == Some(0);
    let mut compare_part = |part| {
        let [a, b] = [left, right].map(|arg| s.part(arg, part));
        match tests_bits {
            true => s.apply(Cmtst, is_wide, &[a, a]),
            false => s.apply(comparison(alu).expect("a comparison"), is_wide, &[b, a]),
        }
    };
    let holds = if is_wide {
        let halves = [compare_part(2 * index), compare_part(2 * index + 1)];
        s.apply(Uzp1, false, &halves)
    } else {
        compare_part(index)
    };
    if alu == Alu::Ne && !tests_bits { s.apply(Not, false, &[holds]) } else { holds }
}

/// Whether an instruction may overwrite the vector of `arg` without a copy.
fn dies(s: &Selector, arg: Value) -> bool {
    s.function.is_varying(arg) && s.function.liveness().until(arg) <= s.position
}

fn select(s: &mut Selector, value: Value, index: usize) -> VReg {
    let &[condition, chosen, other] = &s.function[value].args[..] else {
        unreachable!("a selection has three")
    };
    let mask = if s.is_wide(value) {
        let narrow = s.part(condition, index / 2);
        s.apply([Zip1, Zip2][index % 2], false, &[narrow, narrow])
    } else {
        s.part(condition, index)
    };
    let [yes, no] = [chosen, other].map(|arg| s.part(arg, index));
    match (s.bits(chosen), s.bits(other)) {
        (_, Some(0)) => s.apply(And, false, &[yes, mask]),
        (Some(0), _) => s.apply(Bic, false, &[no, mask]),
        _ if dies(s, other) => s.update(Bit, false, [no, yes, mask]),
        _ if dies(s, chosen) => s.update(Bif, false, [yes, no, mask]),
        _ => s.update(Bsl, false, [mask, yes, no]),
    }
}

fn logic(s: &mut Selector, value: Value, alu: Alu, index: usize) -> VReg {
    let inst = &s.function[value];
    let [first, second] = [inst.args[0], inst.args[1]];
    let inverted = |arg| s.negated(arg).filter(|_| inst.ty == Ty::Bool && s.is_fusible(arg, value));
    let (opcode, operands) = match (alu, inverted(first), inverted(second)) {
        (Alu::And, Some(inner), _) => (Bic, [second, inner]),
        (Alu::And, _, Some(inner)) => (Bic, [first, inner]),
        (Alu::And, ..) => (And, [first, second]),
        (Alu::Or, ..) => (Orr, [first, second]),
        _ => (Eor, [first, second]),
    };
    let sources = operands.map(|arg| s.part(arg, index));
    s.apply(opcode, false, &sources)
}

fn fused(s: &mut Selector, value: Value, index: usize) -> VReg {
    let args = &s.function[value].args;
    let negated = [args[0], args[1]].map(|arg| s.negated(arg));
    let [a, b] = [0, 1].map(|factor| s.part(negated[factor].unwrap_or(args[factor]), index));
    let addend = s.part(args[2], index);
    let opcode = if negated[0].is_some() == negated[1].is_some() { Fmla } else { Fmls };
    s.update(opcode, s.is_wide(value), [addend, a, b])
}

fn widen(s: &mut Selector, alu: Alu, arg: Value, index: usize) -> VReg {
    let source = s.part(arg, index / 2);
    match alu {
        Alu::ZeroExtend => {
            let zero = s.splat(0, false);
            s.apply([Zip1, Zip2][index % 2], false, &[source, zero])
        }
        Alu::SignExtend => s.apply([SignExtendLow, SignExtendHigh][index % 2], false, &[source]),
        _ => s.apply([DoublesOfLow, DoublesOfHigh][index % 2], false, &[source]),
    }
}

fn shift(s: &mut Selector, alu: Alu, is_wide: bool, [bits, count]: [VReg; 2], constant: Option<u64>) -> VReg {
    let (by_immediate, by_vector) = match alu {
        Alu::Shl => (Shl, Ushl),
        Alu::Shr => (Ushr, Ushl),
        _ => (Sshr, Sshl),
    };
    let largest = if is_wide { 63 } else { 31 };
    match constant.map(|count| count & largest) {
        Some(0) => bits,
        Some(count) => s.apply_immediate(by_immediate, is_wide, bits, count as u32),
        None => {
            let largest = s.splat(largest, is_wide);
            let count = s.apply(And, false, &[count, largest]);
            // Negative counts shift to the right.
            let count = if alu == Alu::Shl { count } else { s.apply(Neg, is_wide, &[count]) };
            s.apply(by_vector, is_wide, &[bits, count])
        }
    }
}

/// The second operand, unless the first compares as smaller or as greater.
fn extreme(s: &mut Selector, alu: Alu, is_wide: bool, [a, b]: [VReg; 2]) -> VReg {
    let greater = match alu {
        Alu::UMin | Alu::UMax => Cmhi,
        Alu::SMin | Alu::SMax => Cmgt,
        _ => Fcmgt,
    };
    let is_minimum = matches!(alu, Alu::UMin | Alu::SMin | Alu::FMin);
    let first_wins = s.apply(greater, is_wide, &if is_minimum { [b, a] } else { [a, b] });
    s.update(Bsl, false, [first_wins, a, b])
}

/// The one instruction that limits a single by a constant with the bits of [`extreme`], if one does. NEON's own differ
/// from it for a signalling NaN, and put -0 below +0.
fn exact_extreme(s: &Selector, alu: Alu, [first, second]: [Value; 2]) -> Option<Opcode> {
    let [keeps_nan, drops_nan] = match alu {
        Alu::FMin if !s.is_wide(first) => [Fmin, Fminnm],
        Alu::FMax if !s.is_wide(first) => [Fmax, Fmaxnm],
        _ => return None,
    };
    let limit = |value| s.function.constant(value).map(|bits| f32::from_bits(bits as u32));
    let (opcode, variable, limit) = match (limit(first), limit(second)) {
        (_, Some(limit)) => (drops_nan, first, limit),
        (limit, _) => (keeps_nan, second, limit?),
    };
    // Between equals the IR takes the second.
    let wins_among_zeros = limit.is_sign_negative() == (alu == Alu::FMin);
    let is_ordered_alike = limit != 0.0 || wins_among_zeros == (opcode == drops_nan);
    (!limit.is_nan() && is_ordered_alike && is_quiet(s, variable, 2)).then_some(opcode)
}

/// Whether a single is sure not to be a signalling NaN.
fn is_quiet(s: &Selector, value: Value, depth: u32) -> bool {
    let inst = &s.function[value];
    match inst.op {
        Op::Const(bits) => !f32::from_bits(bits as u32).is_nan(),
        Op::Alu(Alu::FMin | Alu::FMax) => {
            depth > 0 && inst.args.iter().all(|&arg| is_quiet(s, arg, depth - 1))
        }
        Op::Alu(alu) => {
            matches!(alu, Alu::FAdd | Alu::FSub | Alu::FMul | Alu::FDiv | Alu::Fma | Alu::Sqrt | Alu::Floor)
        }
        _ => false,
    }
}
