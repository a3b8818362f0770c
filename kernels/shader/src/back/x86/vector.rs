//! Arithmetic on vectors.

use iced_x86::Code::{self, *};

use super::asm::Arg::Imm8;
use super::mir::Class::{Mask, Vector};
use super::mir::Operand::{Any, Fixed, Update, Use};
use super::mir::View::Whole;
use super::mir::{Action, Var};
use super::opcodes::{AT_MOST, FUSED, binary, unary};
use super::select::{Parts, Selector};
use super::target::Target;
use crate::ir::{Alu, Node, Op, Ty, Value};

impl Selector<'_> {
    pub fn apply(&mut self, code: Code, a: Var, b: Var) -> Var {
        self.compute(Vector, code, &[Use(a, Whole), Any(b, Whole)])
    }

    pub fn apply_immediate(&mut self, code: Code, a: Var, immediate: u8) -> Var {
        let source = if self.target == Target::Avx2 { Use(a, Whole) } else { Any(a, Whole) };
        self.compute(Vector, code, &[source, Fixed(Imm8(immediate))])
    }

    /// The operand of `value`, if that is a negated boolean or float.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let inst = &self.function[value];
        let sign = if inst.ty == Ty::Bool { 1 } else { 1 << (inst.ty.width() - 1) };
        (inst.op == Op::Alu(Alu::Xor) && self.function.constant(inst.args[1]) == Some(sign))
            .then(|| inst.args[0])
    }

    /// `None` if the operation has to be left to a kernel.
    pub fn vector_operation(&mut self, value: Value, alu: Alu) -> Option<Parts> {
        (0..self.part_count(value)).map(|index| self.vector_part(value, alu, index)).collect()
    }

    fn vector_part(&mut self, value: Value, alu: Alu, index: usize) -> Option<Var> {
        let inst = &self.function[value];
        let (first, last) = (inst.args[0], inst.args[inst.args.len() - 1]);
        let wide = usize::from(self.is_wide(last));
        if self.target == Target::Avx2
            && let Some(part) = self.avx2_part(value, alu, index)
        {
            return Some(part);
        }
        match alu {
            _ if inst.ty == Ty::Bool => return Some(self.boolean(value, alu, index)),
            Alu::Select => return Some(self.blend(value, index)),
            Alu::Fma => return Some(self.fused(value, index)),
            Alu::Narrow | Alu::FNarrow => {
                let [low, high] = [0, 1].map(|half| self.part(first, 2 * index + half));
                return Some(match alu {
                    Alu::Narrow => self.split_words([low, high], 0),
                    _ => self.narrow(EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er, [low, high]),
                });
            }
            Alu::ZeroExtend | Alu::SignExtend | Alu::FExtend => {
                let code = match alu {
                    Alu::ZeroExtend => EVEX_Vpmovzxdq_zmm_k1z_ymmm256,
                    Alu::SignExtend => EVEX_Vpmovsxdq_zmm_k1z_ymmm256,
                    _ => EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae,
                };
                let source = self.part(first, index / 2);
                return Some(self.widen(code, source, index % 2 == 1));
            }
            _ => {}
        }
        if self.target == Target::Avx512
            && let Some(part) = self.merged_logic(value, index)
        {
            return Some(part);
        }
        let (a, b) = (self.part(first, index), self.part(last, index));
        if let Some(codes) = binary(alu) {
            let swaps = alu.is_commutative()
                && self.facts.scope_end[first.index()] > self.facts.scope_end[last.index()]
                && !self.is_constant(b);
            return Some(if swaps { self.apply(codes[wide], b, a) } else { self.apply(codes[wide], a, b) });
        }
        if let Some((codes, immediate)) = unary(alu).filter(|(codes, _)| self.target.has(codes[wide])) {
            return Some(match immediate {
                Some(immediate) => self.apply_immediate(codes[wide], a, immediate),
                None => self.compute(Vector, codes[wide], &[Any(a, Whole)]),
            });
        }
        Some(match (alu, wide) {
            (Alu::Shl | Alu::Shr | Alu::Sar, _) => self.shift(alu, wide, a, b, self.bits(last)),
            (Alu::FToU, _) if self.target == Target::Avx512 => {
                let zero = self.words(|_| 0);
                let positive = self.apply(binary(Alu::FMax)?[wide], a, zero);
                let codes =
                    [EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae, EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae];
                self.compute(Vector, codes[wide], &[Any(positive, Whole)])
            }
            (Alu::UMulHigh, 0) => {
                let odd_a = self.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, a, 32);
                let is_even = !self.function.is_varying(last);
                let odd_b = if is_even {
                    b
                } else {
                    self.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, b, 32)
                };
                let [even, odd] = [(a, b), (odd_a, odd_b)]
                    .map(|(a, b)| self.apply(EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64, a, b));
                if self.target == Target::Avx2 {
                    let even = self.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, even, 32);
                    let operands = [Use(even, Whole), Any(odd, Whole), Fixed(Imm8(0b1010_1010))];
                    return Some(self.compute(Vector, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &operands));
                }
                self.interleave(even, odd, |lane| (lane | 1 | (lane % 2) << 4) as u32)
            }
            (Alu::UDiv, 0) if self.target == Target::Avx512 => {
                // Division by zero gives an infinity or a NaN, and both convert to all ones.
                let quotients = [false, true].map(|is_upper| {
                    let [a, b] = [a, b]
                        .map(|source| self.widen(EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er, source, is_upper));
                    self.apply(EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er, a, b)
                });
                self.narrow(EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae, quotients)
            }
            (Alu::UDiv, _) if self.target == Target::Avx512 => self.divide_wide(a, b),
            (Alu::FromHalf, _) => {
                let packed = match self.function[first] {
                    ref rounding if rounding.op == Op::Alu(Alu::ToHalf) && self.is_fusible(first, value) => {
                        let single = self.part(rounding.args[0], index);
                        self.pack_halves(single)
                    }
                    _ if self.target == Target::Avx2 => {
                        let low_halves = self.words(|lane| [0x0504_0100, 0x0d0c_0908][lane % 2]);
                        let pairs = self.apply(VEX_Vpshufb_ymm_ymm_ymmm256, a, low_halves);
                        self.apply_immediate(VEX_Vpermq_ymm_ymmm256_imm8, pairs, 0b1000)
                    }
                    ref shift if shift.op == Op::Alu(Alu::Shr) && self.bits(shift.args[1]) == Some(16) => {
                        let (high_halves, words) = (
                            self.words(|pair| 0x0003_0001 + 0x0004_0004 * pair as u32),
                            self.part(shift.args[0], index),
                        );
                        self.apply(EVEX_Vpermw_zmm_k1z_zmm_zmmm512, high_halves, words)
                    }
                    ref masking
                        if masking.op == Op::Alu(Alu::And) && self.bits(masking.args[1]) == Some(0xffff) =>
                    {
                        let words = self.part(masking.args[0], index);
                        self.halve(EVEX_Vpmovdw_ymmm256_k1z_zmm, &[Use(words, Whole)])
                    }
                    _ => self.halve(EVEX_Vpmovdw_ymmm256_k1z_zmm, &[Use(a, Whole)]),
                };
                self.widen(EVEX_Vcvtph2ps_zmm_k1z_ymmm256_sae, packed, false)
            }
            (Alu::ToHalf, _) => {
                let packed = self.pack_halves(a);
                self.widen(EVEX_Vpmovzxwd_zmm_k1z_ymmm256, packed, false)
            }
            _ => return None,
        })
    }

    /// Two estimates by a reciprocal that errs low leave at most one divisor in the remainder.
    fn divide_wide(&mut self, dividend: Var, divisor: Var) -> Var {
        let to_double = |this: &mut Self, x| {
            this.compute(Vector, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er, &[Any(x, Whole)])
        };
        let (almost_one, double) =
            (self.splat((1.0 - 0.5f64.powi(50)).to_bits(), 1), to_double(self, divisor));
        let reciprocal = self.apply(EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er, almost_one, double);
        let mut remainder = dividend;
        let [first, second] = [(); 2].map(|()| {
            let double = to_double(self, remainder);
            let estimate = self.apply(EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er, double, reciprocal);
            let estimate =
                self.compute(Vector, EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae, &[Any(estimate, Whole)]);
            let taken = self.apply(EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64, estimate, divisor);
            remainder = self.apply(EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64, remainder, taken);
            estimate
        });
        let (quotient, one) =
            (self.apply(EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64, first, second), self.splat(1, 1));
        let operands = [Use(divisor, Whole), Any(remainder, Whole), Fixed(Imm8(AT_MOST))];
        let (is_short, result) =
            (self.compute(Mask, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8, &operands), self.variable(Vector));
        let operands =
            [Update(result, quotient, Whole), Use(quotient, Whole), Any(one, Whole), Use(is_short, Whole)];
        self.push(Action::Masked { code: EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64, clears: false }, &operands);
        result
    }

    fn pack_halves(&mut self, singles: Var) -> Var {
        self.halve(EVEX_Vcvtps2ph_ymmm256_k1z_zmm_imm8_sae, &[Use(singles, Whole), Fixed(Imm8(0))])
    }

    pub fn shift(&mut self, alu: Alu, wide: usize, a: Var, count: Var, constant: Option<u64>) -> Var {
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
            return self.apply_immediate(by_immediate[wide], a, count as u8 & largest);
        }
        let limit = self.words(|lane| if lane & wide == 0 { largest.into() } else { 0 });
        let count = self.apply(EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, count, limit);
        self.apply(by_vector[wide], a, count)
    }

    fn fused(&mut self, value: Value, index: usize) -> Var {
        let args = &self.function[value].args;
        let [a, b, c] =
            [0, 1, 2].map(|arg| self.negated(args[arg]).map_or((args[arg], 0), |inner| (inner, 1)));
        let codes = FUSED[c.1][a.1 ^ b.1];
        // A selection that follows may become this instruction's mask.
        let end = match self.function.body[self.position + 1] {
            Node::Inst(next)
                if self.function[next].args.get(1) == Some(&value)
                    && self.function[next].op == Op::Alu(Alu::Select) =>
            {
                self.position + 1
            }
            _ => self.position,
        };
        // A negation that is fused away passes its place in time on to its operand.
        let dies = |arg: usize, inner: Value| {
            self.function.liveness().until(args[arg]) <= end
                && self.function.liveness().until(inner) <= end
                && self.part_count(inner) == self.part_count(value)
        };
        let (overwrites_factor, swaps) =
            (!dies(2, c.0) && (dies(0, a.0) || dies(1, b.0)), !dies(0, a.0) && dies(1, b.0));
        let [a, b, c] =
            if swaps { [b.0, a.0, c.0] } else { [a.0, b.0, c.0] }.map(|arg| self.part(arg, index));
        let result = self.variable(Vector);
        let operands = match (overwrites_factor, self.is_constant(a)) {
            (true, _) => [Update(result, a, Whole), Use(b, Whole), Any(c, Whole)],
            (false, true) => [Update(result, c, Whole), Use(b, Whole), Any(a, Whole)],
            (false, false) => [Update(result, c, Whole), Use(a, Whole), Any(b, Whole)],
        };
        self.push(
            Action::One(codes[usize::from(overwrites_factor)][usize::from(self.is_wide(value))]),
            &operands,
        );
        result
    }
}
