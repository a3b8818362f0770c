//! Moving words between the lanes of vectors.

use iced_x86::Code::{self, *};

use super::asm::Arg::Imm8;
use super::mir::Class::Vector;
use super::mir::Operand::{Any, Def, Fixed, Update, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Action, Operand, Var};
use super::select::{Parts, Selector};
use super::target::Target;
use crate::ir::{Op, Value};

impl Selector<'_> {
    /// Word `pick(lane)` of the 32 in `a` and `b`, for each lane.
    pub fn interleave(&mut self, a: Var, b: Var, pick: impl Fn(usize) -> u32) -> Var {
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
    pub fn halve(&mut self, code: Code, operands: &[Operand]) -> Var {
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
    pub fn narrow(&mut self, code: Code, sources: [Var; 2]) -> Var {
        let [low, high] = sources.map(|source| self.halve(code, &[Use(source, Whole)]));
        self.compute(
            Vector,
            EVEX_Vinserti32x8_zmm_k1z_zmm_ymmm256_imm8,
            &[Use(low, Whole), Any(high, Half), Fixed(Imm8(1))],
        )
    }

    pub fn cross_lanes(&mut self, value: Value, index: usize) -> Var {
        if self.target == Target::Avx2 {
            return self.avx2_cross_lanes(value, index);
        }
        let args = &self.function[value].args;
        let (source, last) = (self.part(args[0], index), self.part(args[args.len() - 1], index));
        if self.function[value].op == Op::Shuffle {
            return self.compute(
                Vector,
                EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32,
                &[Use(last, Whole), Any(source, Whole)],
            );
        }
        self.compute(Vector, EVEX_Vpbroadcastmw2d_zmm_kr, &[Use(source, Whole)])
    }
}
