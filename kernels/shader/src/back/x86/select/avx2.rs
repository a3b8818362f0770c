//! The vector operations that AVX2 does differently from AVX-512. Its booleans are vectors.

use iced_x86::Code::{self, *};

use super::selector::Selector;
use super::{permute, vector};
use crate::back::machine::ir::Class::Vector;
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Use};
use crate::back::machine::ir::VReg;
use crate::back::machine::ir::View::Whole;
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::opcodes::comparison;
use crate::back::x86::operation::Pseudo;
use crate::ir::{Alu, Op, Ty, Value};

const XOR: Code = VEX_Vpxor_ymm_ymm_ymmm256;

fn with(s: &mut Selector, code: Code, a: VReg, bits: u64, wide: usize) -> VReg {
    let constant = s.splat(bits, wide);
    s.apply(code, a, constant)
}

/// `yes` where the sign bit of `mask` is set.
fn mix(s: &mut Selector, mask: VReg, yes: VReg, no: VReg) -> VReg {
    s.compute(Vector, VEX_Vblendvps_ymm_ymm_ymmm256_ymm, &[Use(no, Whole), Any(yes, Whole), Use(mask, Whole)])
}

/// The low or the high word of each 64-bit lane of two vectors.
pub fn avx2_words(s: &mut Selector, [low, high]: [VReg; 2], word: usize) -> VReg {
    let picks = Fixed(Imm8([0b1000_1000, 0b1101_1101][word]));
    let mixed =
        s.compute(Vector, VEX_Vshufps_ymm_ymm_ymmm256_imm8, &[Use(low, Whole), Any(high, Whole), picks]);
    s.apply_immediate(VEX_Vpermq_ymm_ymmm256_imm8, mixed, 0b1101_1000)
}

/// All ones in the lanes where a comparison holds, or where it does not.
fn compare_lanes(
    s: &mut Selector,
    alu: Alu,
    wide: usize,
    [mut a, mut b]: [VReg; 2],
    negates: bool,
) -> Option<VReg> {
    let (codes, predicate) = comparison(alu)?;
    if matches!(alu, Alu::FEq | Alu::FLt | Alu::FLe) {
        let predicate = Fixed(Imm8(predicate ^ u8::from(negates) << 2));
        return Some(s.compute(Vector, codes[wide], &[Use(a, Whole), Any(b, Whole), predicate]));
    }
    if matches!(alu, Alu::ULt | Alu::ULe) {
        [a, b] = [a, b].map(|operand| with(s, XOR, operand, 1 << ((32 << wide) - 1), wide));
    }
    let greater = [VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256][wide];
    let (result, is_negated) = match alu {
        Alu::ULt | Alu::SLt => (s.apply(greater, b, a), false),
        Alu::ULe | Alu::SLe => (s.apply(greater, a, b), true),
        _ => (
            s.apply([VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256][wide], a, b),
            alu == Alu::Ne,
        ),
    };
    Some(if is_negated == negates { result } else { with(s, XOR, result, u64::MAX, 0) })
}

fn avx2_comparison(s: &mut Selector, value: Value, index: usize, negates: bool) -> Option<VReg> {
    let inst = &s.function[value];
    let (Op::Alu(alu), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
    let wide = usize::from(s.is_wide(a));
    let mut compare = |part| {
        let operands = [a, b].map(|operand| s.part(operand, part));
        compare_lanes(s, alu, wide, operands, negates)
    };
    if wide == 0 {
        return compare(index);
    }
    let halves = [compare(2 * index)?, compare(2 * index + 1)?];
    Some(avx2_words(s, halves, 0))
}

fn avx2_boolean(s: &mut Selector, value: Value, alu: Alu, index: usize) -> Option<VReg> {
    let args = &s.function[value].args;
    let inner = s.negated(value).filter(|&inner| s.is_fusible(inner, value));
    let compared = avx2_comparison(s, inner.unwrap_or(value), index, inner.is_some());
    let (code, operands) = match (alu, s.negated(args[0]), s.negated(args[1])) {
        _ if compared.is_some() => return compared,
        (Alu::And, Some(inner), _) => (VEX_Vpandn_ymm_ymm_ymmm256, [inner, args[1]]),
        (Alu::And, _, Some(inner)) => (VEX_Vpandn_ymm_ymm_ymmm256, [inner, args[0]]),
        (Alu::And, ..) => (VEX_Vpand_ymm_ymm_ymmm256, [args[0], args[1]]),
        (Alu::Or, ..) => (VEX_Vpor_ymm_ymm_ymmm256, [args[0], args[1]]),
        _ => (XOR, [args[0], args[1]]),
    };
    let [a, b] = operands.map(|operand| s.part(operand, index));
    Some(s.apply(code, a, b))
}

/// `None` if the operation needs nothing special.
pub fn avx2_part(s: &mut Selector, value: Value, alu: Alu, index: usize) -> Option<VReg> {
    let inst = &s.function[value];
    let (first, last) = (inst.args[0], inst.args[inst.args.len() - 1]);
    let wide = usize::from(s.is_wide(last));
    if inst.ty == Ty::Bool {
        return avx2_boolean(s, value, alu, index);
    }
    if alu == Alu::Select {
        let (mut mask, yes) = (s.part(first, index >> wide), s.part(inst.args[1], index));
        if wide == 1 {
            mask = permute::widen(s, EVEX_Vpmovsxdq_zmm_k1z_ymmm256, mask, index % 2 == 1);
        }
        if s.bits(last) == Some(0) {
            return Some(s.apply(VEX_Vpand_ymm_ymm_ymmm256, yes, mask));
        }
        let no = s.part(last, index);
        return Some(mix(s, mask, yes, no));
    }
    let (a, b) = (s.part(first, index), s.part(last, index));
    let add = [VEX_Vpaddd_ymm_ymm_ymmm256, VEX_Vpaddq_ymm_ymm_ymmm256][wide];
    Some(match (alu, wide) {
        (Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax, 1) => {
            let order = if matches!(alu, Alu::UMin | Alu::UMax) { Alu::ULt } else { Alu::SLt };
            let is_less = compare_lanes(s, order, wide, [a, b], false)?;
            if matches!(alu, Alu::UMin | Alu::SMin) { mix(s, is_less, a, b) } else { mix(s, is_less, b, a) }
        }
        (Alu::Mul, 1) => {
            let [upper_a, upper_b] =
                [a, b].map(|x| s.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, x, 32));
            let [low, left, right] = [(a, b), (upper_a, b), (a, upper_b)]
                .map(|(x, y)| s.apply(VEX_Vpmuludq_ymm_ymm_ymmm256, x, y));
            let cross = s.apply(add, left, right);
            let cross = s.apply_immediate(EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, cross, 32);
            s.apply(add, low, cross)
        }
        (Alu::Sar, 1) => {
            let zero = s.splat(0, wide);
            let sign = compare_lanes(s, Alu::SLt, wide, [a, zero], false)?;
            let positive = s.apply(XOR, a, sign);
            let shifted = vector::shift(s, Alu::Shr, wide, positive, b, s.bits(last));
            s.apply(XOR, shifted, sign)
        }
        (Alu::UToF, 0) => {
            let halves = [
                s.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, a, 16),
                with(s, VEX_Vpand_ymm_ymm_ymmm256, a, 0xffff, 0),
            ];
            let [upper, lower] =
                halves.map(|half| s.compute(Vector, VEX_Vcvtdq2ps_ymm_ymmm256, &[Any(half, Whole)]));
            let upper = with(s, VEX_Vmulps_ymm_ymm_ymmm256, upper, 65536f32.to_bits().into(), 0);
            s.apply(VEX_Vaddps_ymm_ymm_ymmm256, upper, lower)
        }
        (Alu::FToU, 0) => {
            // From 2^31 on the signed conversion gives just the top bit, and that of the excess gives the rest.
            let positive = with(s, VEX_Vmaxps_ymm_ymm_ymmm256, a, 0, 0);
            let excess = with(s, VEX_Vsubps_ymm_ymm_ymmm256, positive, 2f32.powi(31).to_bits().into(), 0);
            let [small, rest] =
                [positive, excess].map(|x| s.compute(Vector, VEX_Vcvttps2dq_ymm_ymmm256, &[Any(x, Whole)]));
            let saturated = s.apply_immediate(EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8, rest, 31);
            let large = [rest, saturated]
                .into_iter()
                .fold(small, |bits, more| s.apply(VEX_Vpor_ymm_ymm_ymmm256, bits, more));
            mix(s, small, large, small)
        }
        (Alu::CountOnes, 0) => {
            let counts = s.words(|lane| [0x0201_0100, 0x0302_0201, 0x0302_0201, 0x0403_0302][lane % 4]);
            let [low, high] = [a, s.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, a, 4)].map(|bits| {
                let nibbles = with(s, VEX_Vpand_ymm_ymm_ymmm256, bits, 0x0f0f_0f0f, 0);
                s.apply(VEX_Vpshufb_ymm_ymm_ymmm256, counts, nibbles)
            });
            let bytes = s.apply(add, low, high);
            let sums = with(s, VEX_Vpmulld_ymm_ymm_ymmm256, bytes, 0x0101_0101, 0);
            s.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, sums, 24)
        }
        _ => return None,
    })
}

/// Part `index` of a shuffle or a ballot. A chunk is two vectors.
pub fn avx2_cross_lanes(s: &mut Selector, value: Value, index: usize) -> VReg {
    let args = &s.function[value].args;
    let halves = [index & !1, index | 1].map(|half| s.part(args[0], half));
    if s.function[value].op == Op::Ballot {
        let result = s.vreg(Vector);
        s.pseudo(Pseudo::Avx2Ballot, &[Def(result, Whole), Use(halves[0], Whole), Use(halves[1], Whole)]);
        return result;
    }
    let lanes = s.part(args[1], index);
    let [low, high] = halves.map(|half| s.apply(VEX_Vpermd_ymm_ymm_ymmm256, lanes, half));
    let is_high = s.apply_immediate(EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, lanes, 28);
    mix(s, is_high, high, low)
}
