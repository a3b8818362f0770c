//! Arithmetic on vectors and masks.

use iced_x86::Code::{self, *};

use super::asm::Arg::Imm8;
use super::mir::Class::{Mask, Vector};
use super::mir::Operand::{Any, Def, Fixed, Update, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Action, Instruction, Operand, Step, Var};
use super::select::{Parts, Selector};
use super::target::Target;
use crate::ir::{Alu, Node, Op, Ty, Value};

/// Rounding modes of `vrndscale`, with exceptions suppressed.
const NEAREST: u8 = 8;
const DOWN: u8 = 9;
const UP: u8 = 10;
const TOWARD_ZERO: u8 = 11;
/// A predicate of the comparisons.
const AT_MOST: u8 = 2;
/// An operation is not moved further than this to take a mask, because its operands would tie up registers.
const MAX_FUSED_DISTANCE: usize = 8;

/// The instructions for 32 and for 64 bits of an operation on two vectors.
fn binary(alu: Alu) -> Option<[Code; 2]> {
    Some(match alu {
        Alu::Add => [EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
        Alu::Sub => [EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
        Alu::Mul => [EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64],
        Alu::And => [EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpandq_zmm_k1z_zmm_zmmm512b64],
        Alu::Or => [EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, EVEX_Vporq_zmm_k1z_zmm_zmmm512b64],
        Alu::Xor => [EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32, EVEX_Vpxorq_zmm_k1z_zmm_zmmm512b64],
        Alu::UMin => [EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64],
        Alu::UMax => [EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64],
        Alu::SMin => [EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64],
        Alu::SMax => [EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64],
        Alu::FAdd => [EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FSub => [EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FMul => [EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FDiv => [EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
        Alu::FMin => [EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
        Alu::FMax => [EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
        _ => return None,
    })
}

/// The same for one vector, with any immediate.
fn unary(alu: Alu) -> Option<([Code; 2], Option<u8>)> {
    let round = [EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae];
    Some(match alu {
        Alu::LeadingZeros => ([EVEX_Vplzcntd_zmm_k1z_zmmm512b32, EVEX_Vplzcntq_zmm_k1z_zmmm512b64], None),
        Alu::CountOnes => ([EVEX_Vpopcntd_zmm_k1z_zmmm512b32, EVEX_Vpopcntq_zmm_k1z_zmmm512b64], None),
        Alu::Sqrt => ([EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er], None),
        Alu::SToF => ([EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er], None),
        Alu::UToF => ([EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er], None),
        Alu::FToS => ([EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae], None),
        Alu::Floor => (round, Some(DOWN)),
        Alu::Ceil => (round, Some(UP)),
        Alu::Trunc => (round, Some(TOWARD_ZERO)),
        Alu::RoundEven => (round, Some(NEAREST)),
        _ => return None,
    })
}

/// The same for a comparison, with its predicate. Flipping bit 2 of a predicate negates it.
pub fn comparison(alu: Alu) -> Option<([Code; 2], u8)> {
    let unsigned = [EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8];
    let signed = [EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8];
    let float = [EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae];
    Some(match alu {
        Alu::Eq => (unsigned, 0),
        Alu::Ne => (unsigned, 4),
        Alu::ULt => (unsigned, 1),
        Alu::ULe => (unsigned, AT_MOST),
        Alu::SLt => (signed, 1),
        Alu::SLe => (signed, AT_MOST),
        Alu::FEq => (float, 0),
        Alu::FLt => (float, 1),
        Alu::FLe => (float, AT_MOST),
        _ => return None,
    })
}

/// By whether the addend is negated, whether the product is, which operand is overwritten, and width.
const FUSED: [[[[Code; 2]; 2]; 2]; 2] = [
    [
        [
            [EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
        [
            [EVEX_Vfnmadd231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfnmadd213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
    ],
    [
        [
            [EVEX_Vfmsub231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfmsub213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
        [
            [EVEX_Vfnmsub231ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er],
            [EVEX_Vfnmsub213ps_zmm_k1z_zmm_zmmm512b32_er, EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
    ],
];

impl Selector<'_> {
    pub fn apply(&mut self, code: Code, a: Var, b: Var) -> Var {
        self.compute(Vector, code, &[Use(a, Whole), Any(b, Whole)])
    }

    pub fn apply_immediate(&mut self, code: Code, a: Var, immediate: u8) -> Var {
        let source = if self.target == Target::Avx2 { Use(a, Whole) } else { Any(a, Whole) };
        self.compute(Vector, code, &[source, Fixed(Imm8(immediate))])
    }

    /// Word `pick(lane)` of the 32 in `a` and `b`, for each lane.
    fn interleave(&mut self, a: Var, b: Var, pick: impl Fn(usize) -> u32) -> Var {
        self.pick_words(&[a, b], |lane| 4 * pick(lane))
    }

    /// For each lane, the word from byte `byte(lane)` of one or two vectors. AVX2 takes only whole words.
    pub fn pick_words(&mut self, vectors: &[Var], byte: impl Fn(usize) -> u32) -> Var {
        if self.target == Target::Avx2 {
            let indices = self.words(|lane| byte(lane) / 4);
            let picked: Parts = vectors
                .iter()
                .map(|&vector| self.apply(VEX_Vpermd_ymm_ymm_ymmm256, indices, vector))
                .collect();
            let &[first, second] = &picked[..] else { return picked[0] };
            let beyond = (0..8).fold(0, |bits, lane| bits | u8::from(byte(lane) >= 32) << lane);
            let operands = [Use(first, Whole), Any(second, Whole), Fixed(Imm8(beyond))];
            return self.compute(Vector, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &operands);
        }
        // Picking bytes is slower on some CPUs.
        let in_words = (0..16).all(|lane| byte(lane).is_multiple_of(4));
        let indices =
            self.words(|lane| if in_words { byte(lane) / 4 } else { 0x0302_0100 + 0x0101_0101 * byte(lane) });
        self.permute(vectors, indices, in_words)
    }

    /// The words or the bytes of one or two vectors that `indices` name. AVX2 has no such instructions.
    pub fn permute(&mut self, vectors: &[Var], indices: Var, in_words: bool) -> Var {
        let in_words = usize::from(in_words);
        let &[first, second] = vectors else {
            let code = [EVEX_Vpermb_zmm_k1z_zmm_zmmm512, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32][in_words];
            return self.apply(code, indices, vectors[0]);
        };
        let code = [EVEX_Vpermt2b_zmm_k1z_zmm_zmmm512, EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32][in_words];
        let result = self.variable(Vector);
        self.push(
            Action::One(code),
            &[Update(result, first, Whole), Use(indices, Whole), Any(second, Whole)],
        );
        result
    }

    /// The low or the high word of each 64-bit lane of two vectors.
    pub fn split_words(&mut self, wide: [Var; 2], word: usize) -> Var {
        match self.target {
            Target::Avx2 => self.avx2_words(wide, word),
            Target::Avx512 => self.interleave(wide[0], wide[1], |lane| (2 * lane + word) as u32),
        }
    }

    /// The inverse, for the lower or the upper half of the lanes.
    pub fn join_words(&mut self, words: [Var; 2], half: usize) -> Var {
        if self.target == Target::Avx512 {
            return self.interleave(words[0], words[1], |lane| (8 * half + lane / 2 + lane % 2 * 16) as u32);
        }
        let [low, high] = words.map(|word| self.widen(EVEX_Vpmovzxdq_zmm_k1z_ymmm256, word, half == 1));
        let high = self.apply_immediate(EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, high, 32);
        self.apply(EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, low, high)
    }

    /// An instruction whose result fills half a vector.
    fn halve(&mut self, code: Code, operands: &[Operand]) -> Var {
        let result = self.variable(Vector);
        self.push(Action::One(code), &[&[Def(result, Half)], operands].concat());
        result
    }

    /// Applies a widening instruction to the lower or the upper half of `source`.
    pub fn widen(&mut self, code: Code, mut source: Var, is_upper: bool) -> Var {
        if is_upper {
            source =
                self.halve(EVEX_Vextracti32x8_ymmm256_k1z_zmm_imm8, &[Use(source, Whole), Fixed(Imm8(1))]);
        }
        self.compute(Vector, code, &[Any(source, Half)])
    }

    /// Applies a narrowing instruction to two vectors, and joins the results.
    fn narrow(&mut self, code: Code, sources: [Var; 2]) -> Var {
        let [low, high] = sources.map(|source| self.halve(code, &[Use(source, Whole)]));
        self.compute(
            Vector,
            EVEX_Vinserti32x8_zmm_k1z_zmm_ymmm256_imm8,
            &[Use(low, Whole), Any(high, Half), Fixed(Imm8(1))],
        )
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
            self.facts.live.until[args[arg].index()] <= end
                && self.facts.live.until[inner.index()] <= end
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

    fn blend(&mut self, value: Value, index: usize) -> Var {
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
        let is_near = self.position - self.facts.live.defined[chosen.index()] <= MAX_FUSED_DISTANCE;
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

    fn boolean(&mut self, value: Value, alu: Alu, index: usize) -> Var {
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
