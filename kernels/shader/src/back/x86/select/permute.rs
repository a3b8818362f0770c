//! Moving words between the lanes of vectors.

use iced_x86::Code::{self, *};

use super::avx2;
use super::selector::{Selector, VRegs};
use crate::back::machine::ir::Class::Vector;
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Update, Use};
use crate::back::machine::ir::VReg;
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::Operand;
use crate::ir::{CHUNK_LANES, Op, Value};

/// Word `pick(lane)` of the 32 in `a` and `b`, for each lane.
pub fn interleave(s: &mut Selector, a: VReg, b: VReg, pick: impl Fn(usize) -> u32) -> VReg {
    pick_words(s, &[a, b], |lane| 4 * pick(lane))
}

/// For each lane, the word from byte `byte(lane)` of one or two vectors. AVX2 takes only whole words.
pub fn pick_words(s: &mut Selector, vectors: &[VReg], byte: impl Fn(usize) -> u32) -> VReg {
    if s.extension == Extension::Avx2 {
        let indices = s.words(|lane| byte(lane) / 4);
        let picked: VRegs =
            vectors.iter().map(|&vector| s.apply(VEX_Vpermd_ymm_ymm_ymmm256, indices, vector)).collect();
        let &[first, second] = &picked[..] else { return picked[0] };
        let beyond = (0..8).fold(0, |bits, lane| bits | u8::from(byte(lane) >= 32) << lane);
        let operands = [Use(first, Whole), Any(second, Whole), Fixed(Imm8(beyond))];
        return s.compute(Vector, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, &operands);
    }
    // Picking bytes is slower on some CPUs.
    let in_words = (0..16).all(|lane| byte(lane).is_multiple_of(4));
    let indices =
        s.words(|lane| if in_words { byte(lane) / 4 } else { 0x0302_0100 + 0x0101_0101 * byte(lane) });
    permute(s, vectors, indices, in_words)
}

/// The words or the bytes of one or two vectors that `indices` name. AVX2 has no such instructions.
pub fn permute(s: &mut Selector, vectors: &[VReg], indices: VReg, in_words: bool) -> VReg {
    let in_words = usize::from(in_words);
    let &[first, second] = vectors else {
        let code = [EVEX_Vpermb_zmm_k1z_zmm_zmmm512, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32][in_words];
        return s.apply(code, indices, vectors[0]);
    };
    let code = [EVEX_Vpermt2b_zmm_k1z_zmm_zmmm512, EVEX_Vpermt2d_zmm_k1z_zmm_zmmm512b32][in_words];
    let result = s.vreg(Vector);
    s.plain(code, &[Update(result, first, Whole), Use(indices, Whole), Any(second, Whole)]);
    result
}

/// The low or the high word of each 64-bit lane of two vectors.
pub fn split_words(s: &mut Selector, wide: [VReg; 2], word: usize) -> VReg {
    match s.extension {
        Extension::Avx2 => avx2::avx2_words(s, wide, word),
        Extension::Avx512 => interleave(s, wide[0], wide[1], |lane| (2 * lane + word) as u32),
    }
}

/// The inverse, for the lower or the upper half of the lanes.
pub fn join_words(s: &mut Selector, words: [VReg; 2], half: usize) -> VReg {
    if s.extension == Extension::Avx512 {
        return interleave(s, words[0], words[1], |lane| (8 * half + lane / 2 + lane % 2 * 16) as u32);
    }
    let [low, high] = words.map(|word| widen(s, EVEX_Vpmovzxdq_zmm_k1z_ymmm256, word, half == 1));
    let high = s.apply_immediate(EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8, high, 32);
    s.apply(EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, low, high)
}

/// An instruction whose result fills half a vector.
pub fn halve(s: &mut Selector, code: Code, operands: &[Operand]) -> VReg {
    let result = s.vreg(Vector);
    s.plain(code, &[&[Def(result, Half)], operands].concat());
    result
}

/// Applies a widening instruction to the lower or the upper half of `source`.
pub fn widen(s: &mut Selector, code: Code, mut source: VReg, is_upper: bool) -> VReg {
    if is_upper {
        source = halve(s, EVEX_Vextracti32x8_ymmm256_k1z_zmm_imm8, &[Use(source, Whole), Fixed(Imm8(1))]);
    }
    s.compute(Vector, code, &[Any(source, Half)])
}

/// Applies a narrowing instruction to two vectors, and joins the results.
pub fn narrow(s: &mut Selector, code: Code, sources: [VReg; 2]) -> VReg {
    let [low, high] = sources.map(|source| halve(s, code, &[Use(source, Whole)]));
    s.compute(
        Vector,
        EVEX_Vinserti32x8_zmm_k1z_zmm_ymmm256_imm8,
        &[Use(low, Whole), Any(high, Half), Fixed(Imm8(1))],
    )
}

pub fn cross_lanes(s: &mut Selector, value: Value, index: usize) -> VReg {
    if s.extension == Extension::Avx2 {
        return avx2::avx2_cross_lanes(s, value, index);
    }
    let args = &s.function[value].args;
    let (source, last) = (s.part(args[0], index), s.part(args[args.len() - 1], index));
    if s.function[value].op == Op::Shuffle {
        return s.compute(
            Vector,
            EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32,
            &[Use(last, Whole), Any(source, Whole)],
        );
    }
    s.compute(Vector, EVEX_Vpbroadcastmw2d_zmm_kr, &[Use(source, Whole)])
}

/// Chunks are whole vectors, so each part of the result is a copy of another part of the operand.
pub fn swap_chunks(s: &mut Selector, value: Value, bits: u8) {
    let distance = usize::from(bits) * CHUNK_LANES as usize / s.extension.lanes();
    let count = s.part_count(value);
    let copy = |index| {
        let part = s.part(s.function[value].args[0], index ^ distance);
        s.apply(EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, part, part)
    };
    let parts = (0..count).map(copy).collect();
    s.define_parts(value, parts);
}
