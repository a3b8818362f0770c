//! Arithmetic on vectors.

use iced_x86::Code::*;
use smallvec::smallvec;

use super::selector::{Selector, VRegs};
use super::{avx2, halves, logic, masks, permute};
use crate::back::machine::ir::Class::{Mask, Vector};
use crate::back::machine::ir::Operand::{Any, Fixed, Update, Use};
use crate::back::machine::ir::VReg;
use crate::back::machine::ir::View::Whole;
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::extension::Extension;
use crate::back::x86::opcodes::{AT_MOST, FUSED, binary, unary};
use crate::back::x86::operation::Operation;
use crate::ir::{Alu, Node, Op, Ty, Value};

/// `None` if the operation has to be left to a kernel.
pub fn vector_operation(s: &mut Selector, value: Value, alu: Alu) -> Option<VRegs> {
    if !s.is_wide(value) && s.function[value].args.iter().all(|&arg| s.repeats(arg)) {
        return Some(smallvec![vector_part(s, value, alu, 0)?; s.part_count(value)]);
    }
    (0..s.part_count(value)).map(|index| vector_part(s, value, alu, index)).collect()
}

fn vector_part(s: &mut Selector, value: Value, alu: Alu, index: usize) -> Option<VReg> {
    let inst = &s.function[value];
    let (first, last) = (inst.args[0], inst.args[inst.args.len() - 1]);
    let wide = usize::from(s.is_wide(last));
    if alu == Alu::Unlikely {
        return Some(s.part(first, index));
    }
    if s.extension == Extension::Avx2
        && let Some(part) = avx2::avx2_part(s, value, alu, index)
    {
        return Some(part);
    }
    match alu {
        _ if inst.ty == Ty::Bool => return Some(masks::boolean(s, value, alu, index)),
        Alu::Select => return Some(masks::blend(s, value, index)),
        Alu::Fma => return Some(fused(s, value, index)),
        Alu::FromHalf => return Some(halves::from_half(s, first, index)),
        Alu::DotBytes => return dot_bytes(s, value, index),
        Alu::FToS
            if wide == 0 && s.function[first].op == Op::Alu(Alu::RoundEven) && s.is_fusible(first, value) =>
        {
            let unrounded = s.part(s.function[first].args[0], index);
            return Some(s.compute(Vector, EVEX_Vcvtps2dq_zmm_k1z_zmmm512b32_er, &[Any(unrounded, Whole)]));
        }
        Alu::Narrow | Alu::FNarrow => {
            let [low, high] = [0, 1].map(|half| s.part(first, 2 * index + half));
            return Some(match alu {
                Alu::Narrow => permute::split_words(s, [low, high], 0),
                _ => permute::narrow(s, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er, [low, high]),
            });
        }
        Alu::ZeroExtend | Alu::SignExtend | Alu::FExtend => {
            let code = match alu {
                Alu::ZeroExtend => EVEX_Vpmovzxdq_zmm_k1z_ymmm256,
                Alu::SignExtend => EVEX_Vpmovsxdq_zmm_k1z_ymmm256,
                _ => EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae,
            };
            let source = s.part(first, index / 2);
            return Some(permute::widen(s, code, source, index % 2 == 1));
        }
        _ => {}
    }
    if let Some(word) = halves::rejoined(s, value, index) {
        // An instruction of its own, which a selection may repeat under its mask.
        return Some(s.apply(EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, word, word));
    }
    if let Some(part) = inner_byte(s, value, index) {
        return Some(part);
    }
    if s.extension == Extension::Avx512
        && let Some(part) = logic::merged_logic(s, value, index)
    {
        return Some(part);
    }
    let (a, b) = (s.part(first, index), s.part(last, index));
    if let Some(codes) = binary(alu) {
        let swaps = alu.is_commutative() && s.scope_end(first) > s.scope_end(last) && !s.is_constant(b);
        return Some(if swaps { s.apply(codes[wide], b, a) } else { s.apply(codes[wide], a, b) });
    }
    if let Some((codes, immediate)) = unary(alu).filter(|(codes, _)| s.extension.has(codes[wide])) {
        return Some(match immediate {
            Some(immediate) => s.apply_immediate(codes[wide], a, immediate),
            None => s.compute(Vector, codes[wide], &[Any(a, Whole)]),
        });
    }
    Some(match (alu, wide) {
        (Alu::Shl | Alu::Shr | Alu::Sar, _) => shift(s, alu, wide, a, b, s.bits(last)),
        (Alu::FToU, _) if s.extension == Extension::Avx512 => {
            let zero = s.words(|_| 0);
            let positive = s.apply(binary(Alu::FMax)?[wide], a, zero);
            let codes = [EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae, EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae];
            s.compute(Vector, codes[wide], &[Any(positive, Whole)])
        }
        (Alu::UMulHigh, 0) => {
            let odd_a = s.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, a, 32);
            let is_even = !s.function.is_varying(last);
            let odd_b =
                if is_even { b } else { s.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, b, 32) };
            let [even, odd] =
                [(a, b), (odd_a, odd_b)].map(|(a, b)| s.apply(EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64, a, b));
            if s.extension == Extension::Avx2 {
                let even = s.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, even, 32);
                let operands = [Use(even, Whole), Any(odd, Whole), Fixed(Imm8(0b1010_1010))];
                return Some(s.compute(Vector, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &operands));
            }
            permute::interleave(s, even, odd, |lane| (lane | 1 | (lane % 2) << 4) as u32)
        }
        (Alu::UDiv, 0) if s.extension == Extension::Avx512 => {
            // Division by zero gives an infinity or a NaN, and both convert to all ones.
            let quotients = [false, true].map(|is_upper| {
                let [a, b] = [a, b]
                    .map(|source| permute::widen(s, EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er, source, is_upper));
                s.apply(EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er, a, b)
            });
            permute::narrow(s, EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae, quotients)
        }
        (Alu::UDiv, _) if s.extension == Extension::Avx512 => divide_wide(s, a, b),
        (Alu::ToHalf, _) => halves::to_half(s, value, a, index),
        _ => return None,
    })
}

fn dot_bytes(s: &mut Selector, value: Value, index: usize) -> Option<VReg> {
    let code = match s.extension {
        _ if !s.isa.has_vnni() => return None,
        Extension::Avx512 => EVEX_Vpdpbusd_zmm_k1z_zmm_zmmm512b32,
        Extension::Avx2 if is_x86_feature_detected!("avxvnni") => VEX_Vpdpbusd_ymm_ymm_ymmm256,
        Extension::Avx2 => EVEX_Vpdpbusd_ymm_k1z_ymm_ymmm256b32,
    };
    let [unsigned, signed, addend] = [0, 1, 2].map(|arg| s.part(s.function[value].args[arg], index));
    let result = s.vreg(Vector);
    s.plain(code, &[Update(result, addend, Whole), Use(unsigned, Whole), Any(signed, Whole)]);
    Some(result)
}

/// Part `index` of `word >> 8 & 255` or `word >> 16 & 255`, as one shuffle.
fn inner_byte(s: &mut Selector, value: Value, index: usize) -> Option<VReg> {
    let inst = Some(&s.function[value]).filter(|inst| inst.op == Op::Alu(Alu::And) && inst.ty == Ty::B32)?;
    let shift = Some(&s.function[inst.args[0]]).filter(|shift| shift.op == Op::Alu(Alu::Shr))?;
    let (Some(count @ (8 | 16)), Some(0xff)) = (s.bits(shift.args[1]), s.bits(inst.args[1])) else {
        return None;
    };
    if !s.is_fusible(inst.args[0], value) {
        return None;
    }
    // An index with its top bit set gives zero.
    let indices = s.words(|lane| 0x8080_8000 + 4 * (lane as u32 % 4) + count as u32 / 8);
    let words = s.part(shift.args[0], index);
    Some(s.apply(EVEX_Vpshufb_zmm_k1z_zmm_zmmm512, words, indices))
}

/// Two estimates by a reciprocal that errs low leave at most one divisor in the remainder.
fn divide_wide(s: &mut Selector, dividend: VReg, divisor: VReg) -> VReg {
    let to_double =
        |s: &mut Selector, x| s.compute(Vector, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er, &[Any(x, Whole)]);
    let (almost_one, double) = (s.splat((1.0 - 0.5f64.powi(50)).to_bits(), 1), to_double(s, divisor));
    let reciprocal = s.apply(EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er, almost_one, double);
    let mut remainder = dividend;
    let [first, second] = [(); 2].map(|()| {
        let double = to_double(s, remainder);
        let estimate = s.apply(EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er, double, reciprocal);
        let estimate = s.compute(Vector, EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae, &[Any(estimate, Whole)]);
        let taken = s.apply(EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64, estimate, divisor);
        remainder = s.apply(EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64, remainder, taken);
        estimate
    });
    let (quotient, one) = (s.apply(EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64, first, second), s.splat(1, 1));
    let operands = [Use(divisor, Whole), Any(remainder, Whole), Fixed(Imm8(AT_MOST))];
    let (is_short, result) =
        (s.compute(Mask, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8, &operands), s.vreg(Vector));
    let operands =
        [Update(result, quotient, Whole), Use(quotient, Whole), Any(one, Whole), Use(is_short, Whole)];
    s.push(Operation::Masked { code: EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64, clears: false }, &operands);
    result
}

pub fn shift(s: &mut Selector, alu: Alu, wide: usize, a: VReg, count: VReg, constant: Option<u64>) -> VReg {
    let [by_immediate, by_vector] = match alu {
        Alu::Shl => [
            [EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8],
            [EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64],
        ],
        Alu::Shr => [
            [EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8],
            [EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64],
        ],
        _ => [
            [EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8, EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8],
            [EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64],
        ],
    };
    let largest = (32 << wide) - 1;
    if let Some(count) = constant {
        return s.apply_immediate(by_immediate[wide], a, count as u8 & largest);
    }
    let limit = s.words(|lane| if lane & wide == 0 { largest.into() } else { 0 });
    let count = s.apply(EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, count, limit);
    s.apply(by_vector[wide], a, count)
}

fn fused(s: &mut Selector, value: Value, index: usize) -> VReg {
    let args = &s.function[value].args;
    let [a, b, c] = [0, 1, 2].map(|arg| s.negated(args[arg]).map_or((args[arg], 0), |inner| (inner, 1)));
    let codes = FUSED[c.1][a.1 ^ b.1];
    // A selection that follows may become this instruction's mask.
    let end = match s.function.body[s.position + 1] {
        Node::Inst(next)
            if s.function[next].args.get(1) == Some(&value)
                && s.function[next].op == Op::Alu(Alu::Select) =>
        {
            s.position + 1
        }
        _ => s.position,
    };
    // A negation that is fused away passes its place in time on to its operand.
    let dies = |arg: usize, inner: Value| {
        s.function.liveness().until(args[arg]) <= end
            && s.function.liveness().until(inner) <= end
            && s.part_count(inner) == s.part_count(value)
    };
    let (overwrites_factor, swaps) =
        (!dies(2, c.0) && (dies(0, a.0) || dies(1, b.0)), !dies(0, a.0) && dies(1, b.0));
    let [a, b, c] = if swaps { [b.0, a.0, c.0] } else { [a.0, b.0, c.0] }.map(|arg| s.part(arg, index));
    let result = s.vreg(Vector);
    let operands = match (overwrites_factor, s.is_constant(a)) {
        (true, _) => [Update(result, a, Whole), Use(b, Whole), Any(c, Whole)],
        (false, true) => [Update(result, c, Whole), Use(b, Whole), Any(a, Whole)],
        (false, false) => [Update(result, c, Whole), Use(a, Whole), Any(b, Whole)],
    };
    s.push(Operation::Plain(codes[usize::from(overwrites_factor)][usize::from(s.is_wide(value))]), &operands);
    result
}
