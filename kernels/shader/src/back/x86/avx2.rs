//! The vector operations that AVX2 does differently from AVX-512. Its booleans are vectors.

use iced_x86::Code::{self, *};
use iced_x86::Register::{EAX, EDX};

use super::asm::Arg::Imm8;
use super::asm::emit;
use super::mir::Class::Vector;
use super::mir::Operand::{Any, Def, Fixed, Use};
use super::mir::Var;
use super::mir::View::Whole;
use super::opcodes::comparison;
use super::select::Selector;
use crate::ir::{Alu, Op, Ty, Value};

const XOR: Code = VEX_Vpxor_ymm_ymm_ymmm256;

impl Selector<'_> {
    /// The same number in every lane of 32 or 64 bits.
    pub fn splat(&mut self, bits: u64, wide: usize) -> Var {
        self.words(|lane| (bits >> (32 * (lane & wide))) as u32)
    }

    fn with(&mut self, code: Code, a: Var, bits: u64, wide: usize) -> Var {
        let constant = self.splat(bits, wide);
        self.apply(code, a, constant)
    }

    /// `yes` where the sign bit of `mask` is set.
    fn mix(&mut self, mask: Var, yes: Var, no: Var) -> Var {
        self.compute(
            Vector,
            VEX_Vblendvps_ymm_ymm_ymmm256_ymm,
            &[Use(no, Whole), Any(yes, Whole), Use(mask, Whole)],
        )
    }

    /// The low or the high word of each 64-bit lane of two vectors.
    pub fn avx2_words(&mut self, [low, high]: [Var; 2], word: usize) -> Var {
        let picks = Fixed(Imm8([0b1000_1000, 0b1101_1101][word]));
        let mixed = self.compute(
            Vector,
            VEX_Vshufps_ymm_ymm_ymmm256_imm8,
            &[Use(low, Whole), Any(high, Whole), picks],
        );
        self.apply_immediate(VEX_Vpermq_ymm_ymmm256_imm8, mixed, 0b1101_1000)
    }

    /// All ones in the lanes where a comparison holds, or where it does not.
    fn compare_lanes(
        &mut self,
        alu: Alu,
        wide: usize,
        [mut a, mut b]: [Var; 2],
        negates: bool,
    ) -> Option<Var> {
        let (codes, predicate) = comparison(alu)?;
        if matches!(alu, Alu::FEq | Alu::FLt | Alu::FLe) {
            let predicate = Fixed(Imm8(predicate ^ u8::from(negates) << 2));
            return Some(self.compute(Vector, codes[wide], &[Use(a, Whole), Any(b, Whole), predicate]));
        }
        if matches!(alu, Alu::ULt | Alu::ULe) {
            [a, b] = [a, b].map(|operand| self.with(XOR, operand, 1 << ((32 << wide) - 1), wide));
        }
        let greater = [VEX_Vpcmpgtd_ymm_ymm_ymmm256, VEX_Vpcmpgtq_ymm_ymm_ymmm256][wide];
        let (result, is_negated) = match alu {
            Alu::ULt | Alu::SLt => (self.apply(greater, b, a), false),
            Alu::ULe | Alu::SLe => (self.apply(greater, a, b), true),
            _ => (
                self.apply([VEX_Vpcmpeqd_ymm_ymm_ymmm256, VEX_Vpcmpeqq_ymm_ymm_ymmm256][wide], a, b),
                alu == Alu::Ne,
            ),
        };
        Some(if is_negated == negates { result } else { self.with(XOR, result, u64::MAX, 0) })
    }

    fn avx2_comparison(&mut self, value: Value, index: usize, negates: bool) -> Option<Var> {
        let inst = &self.function[value];
        let (Op::Alu(alu), &[a, b]) = (inst.op, &inst.args[..]) else { return None };
        let wide = usize::from(self.is_wide(a));
        let mut compare = |part| {
            let operands = [a, b].map(|operand| self.part(operand, part));
            self.compare_lanes(alu, wide, operands, negates)
        };
        if wide == 0 {
            return compare(index);
        }
        let halves = [compare(2 * index)?, compare(2 * index + 1)?];
        Some(self.avx2_words(halves, 0))
    }

    fn avx2_boolean(&mut self, value: Value, alu: Alu, index: usize) -> Option<Var> {
        let args = &self.function[value].args;
        let inner = self.negated(value).filter(|&inner| self.is_fusible(inner, value));
        let compared = self.avx2_comparison(inner.unwrap_or(value), index, inner.is_some());
        let (code, operands) = match (alu, self.negated(args[0]), self.negated(args[1])) {
            _ if compared.is_some() => return compared,
            (Alu::And, Some(inner), _) => (VEX_Vpandn_ymm_ymm_ymmm256, [inner, args[1]]),
            (Alu::And, _, Some(inner)) => (VEX_Vpandn_ymm_ymm_ymmm256, [inner, args[0]]),
            (Alu::And, ..) => (VEX_Vpand_ymm_ymm_ymmm256, [args[0], args[1]]),
            (Alu::Or, ..) => (VEX_Vpor_ymm_ymm_ymmm256, [args[0], args[1]]),
            _ => (XOR, [args[0], args[1]]),
        };
        let [a, b] = operands.map(|operand| self.part(operand, index));
        Some(self.apply(code, a, b))
    }

    /// `None` if the operation needs nothing special.
    pub fn avx2_part(&mut self, value: Value, alu: Alu, index: usize) -> Option<Var> {
        let inst = &self.function[value];
        let (first, last) = (inst.args[0], inst.args[inst.args.len() - 1]);
        let wide = usize::from(self.is_wide(last));
        if inst.ty == Ty::Bool {
            return self.avx2_boolean(value, alu, index);
        }
        if alu == Alu::Select {
            let (mut mask, yes) = (self.part(first, index >> wide), self.part(inst.args[1], index));
            if wide == 1 {
                mask = self.widen(EVEX_Vpmovsxdq_zmm_k1z_ymmm256, mask, index % 2 == 1);
            }
            if self.bits(last) == Some(0) {
                return Some(self.apply(VEX_Vpand_ymm_ymm_ymmm256, yes, mask));
            }
            let no = self.part(last, index);
            return Some(self.mix(mask, yes, no));
        }
        let (a, b) = (self.part(first, index), self.part(last, index));
        let add = [VEX_Vpaddd_ymm_ymm_ymmm256, VEX_Vpaddq_ymm_ymm_ymmm256][wide];
        Some(match (alu, wide) {
            (Alu::UMin | Alu::UMax | Alu::SMin | Alu::SMax, 1) => {
                let order = if matches!(alu, Alu::UMin | Alu::UMax) { Alu::ULt } else { Alu::SLt };
                let is_less = self.compare_lanes(order, wide, [a, b], false)?;
                if matches!(alu, Alu::UMin | Alu::SMin) {
                    self.mix(is_less, a, b)
                } else {
                    self.mix(is_less, b, a)
                }
            }
            (Alu::Mul, 1) => {
                let [upper_a, upper_b] =
                    [a, b].map(|x| self.apply_immediate(EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8, x, 32));
                let [low, left, right] = [(a, b), (upper_a, b), (a, upper_b)]
                    .map(|(x, y)| self.apply(VEX_Vpmuludq_ymm_ymm_ymmm256, x, y));
                let cross = self.apply(add, left, right);
                let cross = self.apply_immediate(EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, cross, 32);
                self.apply(add, low, cross)
            }
            (Alu::Sar, 1) => {
                let zero = self.splat(0, wide);
                let sign = self.compare_lanes(Alu::SLt, wide, [a, zero], false)?;
                let positive = self.apply(XOR, a, sign);
                let shifted = self.shift(Alu::Shr, wide, positive, b, self.bits(last));
                self.apply(XOR, shifted, sign)
            }
            (Alu::UToF, 0) => {
                let halves = [
                    self.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, a, 16),
                    self.with(VEX_Vpand_ymm_ymm_ymmm256, a, 0xffff, 0),
                ];
                let [upper, lower] =
                    halves.map(|half| self.compute(Vector, VEX_Vcvtdq2ps_ymm_ymmm256, &[Any(half, Whole)]));
                let upper = self.with(VEX_Vmulps_ymm_ymm_ymmm256, upper, 65536f32.to_bits().into(), 0);
                self.apply(VEX_Vaddps_ymm_ymm_ymmm256, upper, lower)
            }
            (Alu::FToU, 0) => {
                // From 2^31 on the signed conversion gives just the top bit, and that of the excess gives the rest.
                let positive = self.with(VEX_Vmaxps_ymm_ymm_ymmm256, a, 0, 0);
                let excess =
                    self.with(VEX_Vsubps_ymm_ymm_ymmm256, positive, 2f32.powi(31).to_bits().into(), 0);
                let [small, rest] = [positive, excess]
                    .map(|x| self.compute(Vector, VEX_Vcvttps2dq_ymm_ymmm256, &[Any(x, Whole)]));
                let saturated = self.apply_immediate(EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8, rest, 31);
                let large = [rest, saturated]
                    .into_iter()
                    .fold(small, |bits, more| self.apply(VEX_Vpor_ymm_ymm_ymmm256, bits, more));
                self.mix(small, large, small)
            }
            (Alu::CountOnes, 0) => {
                let counts =
                    self.words(|lane| [0x0201_0100, 0x0302_0201, 0x0302_0201, 0x0403_0302][lane % 4]);
                let [low, high] =
                    [a, self.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, a, 4)].map(|bits| {
                        let nibbles = self.with(VEX_Vpand_ymm_ymm_ymmm256, bits, 0x0f0f_0f0f, 0);
                        self.apply(VEX_Vpshufb_ymm_ymm_ymmm256, counts, nibbles)
                    });
                let bytes = self.apply(add, low, high);
                let sums = self.with(VEX_Vpmulld_ymm_ymm_ymmm256, bytes, 0x0101_0101, 0);
                self.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, sums, 24)
            }
            _ => return None,
        })
    }

    /// Part `index` of a shuffle or a ballot. A subgroup is two vectors.
    pub fn avx2_cross_lanes(&mut self, value: Value, index: usize) -> Var {
        let args = &self.function[value].args;
        let halves = [index & !1, index | 1].map(|half| self.part(args[0], half));
        if self.function[value].op == Op::Ballot {
            let result = self.variable(Vector);
            self.many(&[Def(result, Whole), Use(halves[0], Whole), Use(halves[1], Whole)], |asm, args| {
                emit!(asm, VEX_Vmovmskps_r32_ymm, EAX, args[1]);
                emit!(asm, VEX_Vmovmskps_r32_ymm, EDX, args[2]);
                emit!(asm, Shl_rm32_imm8, EDX, Imm8(8));
                emit!(asm, Or_r32_rm32, EAX, EDX);
                emit!(asm, EVEX_Vpbroadcastd_zmm_k1z_r32, args[0], EAX);
            });
            return result;
        }
        let lanes = self.part(args[1], index);
        let [low, high] = halves.map(|half| self.apply(VEX_Vpermd_ymm_ymm_ymmm256, lanes, half));
        let is_high = self.apply_immediate(EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, lanes, 28);
        self.mix(is_high, high, low)
    }
}
