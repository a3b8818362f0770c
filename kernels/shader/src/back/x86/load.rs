//! Loads. Where the lanes' offsets are known they become vector loads, and otherwise calls of a routine.

use std::ops::Range;

use iced_x86::Code::*;
use smallvec::{SmallVec, smallvec};

use super::address::otherwise;
use super::asm::Arg::Imm8;
use super::asm::{Arg, Asm, emit};
use super::groups::Group;
use super::halves;
use super::layout::TEMP;
use super::mir::Operand::{Any, Def, Fixed, Use};
use super::mir::View::{Half, Whole};
use super::mir::{Action, Class, Operand, Var};
use super::pattern::Pattern;
use super::routines::{self, ROW_BYTES, Routine};
use super::select::{Parts, Selector};
use super::target::Target;
use crate::ir::{Access, Alu, Op, Value, operand};

/// A look-up in more pairs of vectors than this is no faster than reading each lane by itself.
const MAX_TABLE_PAIRS: u32 = 8;

impl Selector<'_> {
    pub fn load(&mut self, value: Value, access: Access) -> bool {
        if self.function.is_varying(self.function[value].args[operand::REGION]) {
            return false;
        }
        if !self.function.is_varying(value) {
            self.load_uniform(value, access);
            return true;
        }
        if self.is_defined(value) {
            return true;
        }
        let (bytes, lanes) = (u32::from(access.bytes), self.target.lanes());
        let windows = |index| self.windows_for(self.pattern(value, index)?, 0..lanes, bytes.max(4));
        let is_direct = (0..self.slices).all(|index| windows(index).is_some()) || self.is_dense(value, bytes);
        let group =
            if is_direct { Group::single(value, access).into() } else { self.groups.of(value, access) };
        let mut results = vec![Parts::new(); group.members.len()];
        for index in 0..self.slices {
            let pattern = self.pattern(value, index);
            if let Some(part) = pattern.and_then(|pattern| self.load_direct(value, pattern, &group)) {
                results[0].push(part);
                continue;
            }
            let words = (pattern.and_then(|pattern| self.load_permuted(value, pattern, &group)))
                .or_else(|| self.look_up(value, index, &group))
                .unwrap_or_else(|| self.load_rows(value, index, &group));
            for (parts, &(_, distance, bytes)) in results.iter_mut().zip(&group.members) {
                self.extract(&words, distance, bytes, parts);
            }
        }
        group.members.iter().zip(results).for_each(|(member, parts)| self.define_parts(member.0, parts));
        true
    }

    fn load_uniform(&mut self, value: Value, access: Access) {
        let is_scalar = self.facts.is_scalar[value.index()];
        let (class, view, code) = match (is_scalar, access.bytes) {
            (true, 1) => (Class::Scalar, Half, Movzx_r32_rm8),
            (true, 2) => (Class::Scalar, Half, Movzx_r32_rm16),
            (true, 4) => (Class::Scalar, Half, Mov_r32_rm32),
            (true, _) => (Class::Scalar, Whole, Mov_r64_rm64),
            (false, 4) => (Class::Vector, Whole, EVEX_Vpbroadcastd_zmm_k1z_xmmm32),
            (false, _) => (Class::Vector, Whole, EVEX_Vpbroadcastq_zmm_k1z_xmmm64),
        };
        let result = self.read(value, [access.displacement, access.bytes.into()], code, (class, view));
        if is_scalar {
            self.define_scalar(value, result)
        } else {
            self.define_parts(value, smallvec![result])
        }
    }

    /// A load that one instruction does, because the lanes follow one another or all read the same word.
    fn load_direct(&mut self, value: Value, pattern: Pattern, group: &Group) -> Option<Var> {
        let &[(_, _, bytes)] = &group.members[..] else { return None };
        let dense = self.target.lanes() as u32 * bytes;
        let (code, reach) = match bytes {
            4 if pattern.has_step(0) => (EVEX_Vpbroadcastd_zmm_k1z_xmmm32, 4),
            _ if !pattern.has_step(bytes) => return None,
            1 => (EVEX_Vpmovzxbd_zmm_k1z_xmmm128, dense),
            2 => (EVEX_Vpmovzxwd_zmm_k1z_ymmm256, dense),
            4 => (EVEX_Vmovdqu32_zmm_k1z_zmmm512, dense),
            _ => return None,
        };
        Some(self.read(
            value,
            [group.start.wrapping_add(pattern.lowest), reach],
            code,
            (Class::Vector, Whole),
        ))
    }

    /// Where one or two vectors start from which a permutation can pick `bytes` bytes for each of `lanes`.
    fn windows_for(&self, pattern: Pattern, lanes: Range<usize>, bytes: u32) -> Option<SmallVec<[u32; 4]>> {
        pattern.cover(lanes, bytes, 2).filter(|_| self.target == Target::Avx512 || pattern.is_in_words())
    }

    /// The words of each lane that hold a group's bytes, if a few vectors hold them all.
    fn load_permuted(&mut self, value: Value, pattern: Pattern, group: &Group) -> Option<Parts> {
        let (words, lanes) = (group.bytes().div_ceil(4), self.target.lanes());
        let first = group.start.wrapping_add(pattern.lowest);
        let read = |this: &mut Self, starts: &[u32]| this.read_vectors(value, first, starts.iter().copied());
        if let Some(starts) = self.windows_for(pattern, 0..lanes, 4 * words) {
            let vectors = read(self, &starts);
            let word =
                |word| self.pick_words(&vectors, |lane| pattern.place(lane % lanes, &starts) + 4 * word);
            return Some((0..words).map(word).collect());
        }
        // Each half of the lanes gets two words at a time, and then the halves are joined.
        let [low, high] = [0, 8].map(|first| {
            let starts = self.windows_for(pattern, first..first + 8, 4 * words).filter(|_| lanes == 16)?;
            Some((first, starts))
        });
        let [low, high] = [low?, high?].map(|(first, starts)| {
            let vectors = read(self, &starts);
            let pair = |word: u32| {
                let byte = |lane| {
                    pattern.place(first + lane % 8, &starts) + 4 * (word + lane as u32 / 8).min(words - 1)
                };
                self.pick_words(&vectors, byte)
            };
            (0..words).step_by(2).map(pair).collect::<Parts>()
        });
        let join = |word: usize| {
            let halves = Fixed(Imm8([0b0100_0100, 0b1110_1110][word % 2]));
            let operands = [Use(low[word / 2], Whole), Any(high[word / 2], Whole), halves];
            self.compute(Class::Vector, EVEX_Vshufi32x4_zmm_k1z_zmm_zmmm512b32_imm8, &operands)
        };
        Some((0..words as usize).map(join).collect())
    }

    /// The same from a table so small that a few vectors hold all that any lane can ask for.
    fn look_up(&mut self, value: Value, index: usize, group: &Group) -> Option<Parts> {
        let offset = self.function[value].args[operand::OFFSET];
        let furthest = self.facts.maximum_at(self.function, offset, self.position);
        let pairs = (furthest.checked_add(4)?).div_ceil(128);
        let words = group.bytes().div_ceil(4);
        if self.target != Target::Avx512 || pairs.saturating_mul(words) > MAX_TABLE_PAIRS {
            return None;
        }
        let offsets = self.part(offset, index);
        // A word must not straddle two pairs of vectors.
        let is_aligned = self.function[offset].op == Op::Alu(Alu::Shl)
            && self.bits(self.function[offset].args[1]).is_some_and(|count| count % 32 >= 2);
        let indices = match (is_aligned, pairs) {
            (true, _) => self.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, offsets, 2),
            (false, 1) => {
                let [low_bytes, steps] =
                    [self.words(|lane| 0x0404_0404 * (lane as u32 % 4)), self.words(|_| 0x0302_0100)];
                let spread = self.apply(EVEX_Vpshufb_zmm_k1z_zmm_zmmm512, offsets, low_bytes);
                self.apply(EVEX_Vpaddb_zmm_k1z_zmm_zmmm512, spread, steps)
            }
            _ => return None,
        };
        let test = |bit: u32| {
            let bit = self.words(|_| 128u32 << bit);
            self.compute(
                Class::Mask,
                EVEX_Vptestmd_kr_k1_zmm_zmmm512b32,
                &[Use(offsets, Whole), Any(bit, Whole)],
            )
        };
        let bits: Parts = (0..pairs.next_power_of_two().ilog2()).map(test).collect();
        let word = |word: u32| {
            let pair = |pair: u32| {
                let starts = (128 * pair..(furthest + 4).min(128 * pair + 128)).step_by(64);
                let vectors = self.read_vectors(value, group.start.wrapping_add(4 * word), starts);
                self.permute(&vectors, indices, is_aligned)
            };
            let candidates: Parts = (0..pairs).map(pair).collect();
            let halve = |candidates: Parts, &bit: &Var| {
                let choose = |two: &[Var]| {
                    let &[clear, set] = two else { return two[0] };
                    let blend = Action::Masked { code: EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32, clears: false };
                    self.compute_with(
                        Class::Vector,
                        blend,
                        &[Use(clear, Whole), Any(set, Whole), Use(bit, Whole)],
                    )
                };
                candidates.chunks(2).map(choose).collect()
            };
            bits.iter().fold(candidates, halve)[0]
        };
        Some((0..words).map(word).collect())
    }

    /// The vectors at `starts` from a displacement of the load `value`.
    fn read_vectors(&mut self, value: Value, displacement: u32, starts: impl Iterator<Item = u32>) -> Parts {
        let vector = |start| {
            let place = [displacement.wrapping_add(start), self.target.vector_bytes() as u32];
            self.read(value, place, EVEX_Vmovdqu32_zmm_k1z_zmmm512, (Class::Vector, Whole))
        };
        starts.map(vector).collect()
    }

    /// The words of each lane, from a row for each lane of slice `index`.
    fn load_rows(&mut self, value: Value, index: usize, group: &Group) -> Parts {
        let (address, uniform) = self.address(value).expect("the region is uniform");
        let (bytes, words, start) = (group.bytes(), group.bytes().div_ceil(4), group.start);
        let results: Parts = (0..words).map(|_| self.variable(Class::Vector)).collect();
        let pattern = self.pattern(value, index);
        let halves = if pattern.is_none() { self.halves(value, index, words) } else { None };
        let operands: SmallVec<[Operand; 12]> = (self.routine_operands(uniform, value, index).into_iter())
            .chain(results.iter().map(|&var| Def(var, Whole)))
            .chain(halves.into_iter().flatten())
            .collect();
        self.many(&operands, move |asm: &mut Asm, args: &[Arg]| {
            let (results, halves) = args[4..].split_at(words as usize);
            let deliver = |asm: &mut Asm| {
                for (&result, word) in results.iter().zip(TEMP) {
                    emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, word);
                }
            };
            let by_routine = |asm: &mut Asm| {
                address.call(asm, args, start, Routine::load(asm.target, bytes));
                deliver(asm);
            };
            let outside = match pattern {
                Some(pattern) => {
                    let reach = pattern.furthest() + ROW_BYTES;
                    let (first, outside) =
                        address.reach(asm, args, start.wrapping_add(pattern.lowest), reach);
                    routines::read_rows(asm, results.len(), |_, lane| {
                        first.plus(pattern.distances()[lane] as i32)
                    });
                    deliver(asm);
                    outside
                }
                None if halves.is_empty() => return by_routine(asm),
                None => Some(halves::load(asm, address, args, start, halves, results)),
            };
            otherwise(asm, outside, by_routine);
        });
        results
    }

    /// Appends the vectors of the number at `distance` in each lane's words.
    fn extract(&mut self, words: &[Var], distance: u32, bytes: u32, parts: &mut Parts) {
        let (first, shift) = (distance as usize / 4, 8 * (distance % 4));
        if bytes == 8 {
            return parts.extend([0, 1].map(|half| self.join_words([words[first], words[first + 1]], half)));
        }
        let mut number = words[first];
        if shift != 0 {
            number = self.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, number, shift as u8);
        }
        if shift + 8 * bytes != 32 {
            let kept = self.words(|_| (1 << (8 * bytes)) - 1);
            number = self.apply(EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, number, kept);
        }
        parts.push(number);
    }
}
