//! Loads. Where the lanes' offsets are known they become vector loads, and otherwise calls of a routine.

use std::array::from_fn;

use iced_x86::Code::*;
use smallvec::SmallVec;

use super::address::{Address, otherwise};
use super::asm::{Arg, Asm, Masking, Mem, emit};
use super::groups::Group;
use super::layout::TEMP;
use super::mir::Operand::Def;
use super::mir::View::{Half, Whole};
use super::mir::{Class, Operand, Var};
use super::routines::Routine;
use super::select::{Parts, Selector};
use super::target::Target;
use crate::SUBGROUP_SIZE;
use crate::ir::{Access, Value, operand};

/// The offsets of a slice's lanes, from the lowest.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub lowest: u32,
    distances: [u32; SUBGROUP_SIZE as usize],
    target: Target,
}

impl Pattern {
    fn distances(&self) -> impl Iterator<Item = u32> + Clone {
        self.distances.into_iter().take(self.target.lanes())
    }

    pub fn has_step(&self, step: u32) -> bool {
        (0..).zip(self.distances()).all(|(lane, distance)| distance == lane * step)
    }

    /// The furthest that a lane's `bytes` bytes may start in a vector.
    fn slack(&self, bytes: u32) -> u32 {
        self.target.vector_bytes() as u32 - bytes
    }

    /// Where the second of two vectors starts that hold `bytes` bytes of each lane, or zero if one does.
    fn second_window(&self, bytes: u32) -> Option<u32> {
        let beyond = self.distances().filter(|&distance| distance > self.slack(bytes));
        let (start, last) = (beyond.clone().min().unwrap_or(0), beyond.max().unwrap_or(0));
        let can_permute =
            self.target == Target::Avx512 || self.distances().all(|distance| distance.is_multiple_of(4));
        (last - start <= self.slack(bytes) && start < 1 << 24 && can_permute).then_some(start)
    }

    /// Loads word `word` of each lane's `words` into `result`, from the vector at `source` and the one
    /// `second` after it.
    fn permute(&self, asm: &mut Asm, result: Arg, source: Mem, second: u32, [word, words]: [u32; 2]) {
        let is_beyond = |lane: usize| self.distances[lane] > self.slack(4 * words);
        let byte = |lane: usize| self.distances[lane] - if is_beyond(lane) { second } else { 0 } + 4 * word;
        let other = source.plus(second as i32);
        let indices = asm.words(|lane| match self.target {
            Target::Avx2 => byte(lane) / 4,
            Target::Avx512 => 0x0302_0100 + 0x0101_0101 * (byte(lane) + 64 * u32::from(is_beyond(lane))),
        });
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, indices);
        match (self.target, second) {
            (Target::Avx2, 0) => emit!(asm, VEX_Vpermd_ymm_ymm_ymmm256, result, result, source),
            (Target::Avx2, _) => {
                let beyond = (0..8).fold(0, |bits, lane| bits | u8::from(is_beyond(lane)) << lane);
                emit!(asm, VEX_Vpermd_ymm_ymm_ymmm256, TEMP[0], result, other);
                emit!(asm, VEX_Vpermd_ymm_ymm_ymmm256, result, result, source);
                emit!(asm, VEX_Vpblendd_ymm_ymm_ymmm256_imm8, result, result, TEMP[0], Arg::Imm8(beyond));
            }
            (Target::Avx512, 0) => emit!(asm, EVEX_Vpermb_zmm_k1z_zmm_zmmm512, result, result, source),
            (Target::Avx512, _) => {
                if word == 0 {
                    emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, TEMP[0], source);
                }
                emit!(asm, EVEX_Vpermi2b_zmm_k1z_zmm_zmmm512, result, TEMP[0], other);
            }
        }
    }
}

impl Selector<'_> {
    /// The offsets of slice `index` of an access, if they are constants.
    pub fn pattern(&self, value: Value, index: usize) -> Option<Pattern> {
        let offset = self.function[value].args[operand::OFFSET];
        let lanes = self.target.lanes();
        let offsets: [u32; SUBGROUP_SIZE as usize] =
            match (self.bits(offset), &self.facts.lanes[offset.index()]) {
                (Some(bits), _) => from_fn(|_| bits as u32),
                (None, known) => {
                    let known = known.as_ref()?;
                    from_fn(|lane| known[index * lanes + lane % lanes])
                }
            };
        let lowest = offsets.into_iter().min_by_key(|&offset| offset as i32)?;
        Some(Pattern {
            lowest,
            distances: offsets.map(|offset| offset.wrapping_sub(lowest)),
            target: self.target,
        })
    }

    pub fn load(&mut self, value: Value, access: Access) -> bool {
        let Some((address, uniform)) = self.address(value) else { return false };
        let bytes = u32::from(access.bytes);
        if !self.function.is_varying(value) {
            self.load_uniform(value, access, address, uniform);
            return true;
        }
        let windows = |index| self.pattern(value, index)?.second_window(bytes.max(4));
        let is_direct = (0..self.slices).all(|index| windows(index).is_some()) || self.is_dense(value, bytes);
        let group =
            if is_direct { Group::single(value, access).into() } else { self.groups.of(value, access) };
        if self.is_defined(value) {
            return true;
        }
        let mut results = vec![Parts::new(); group.members.len()];
        for index in 0..self.slices {
            let operands = self.routine_operands(uniform, value, index);
            let direct = self
                .pattern(value, index)
                .and_then(|pattern| self.load_direct(address, operands, pattern, &group));
            if let Some(parts) = direct {
                results[0].extend(parts);
                continue;
            }
            let words = self.load_words(address, operands, self.pattern(value, index), &group);
            for (parts, &(_, distance, bytes)) in results.iter_mut().zip(&group.members) {
                self.extract(&words, distance, bytes, parts);
            }
        }
        group.members.iter().zip(results).for_each(|(member, parts)| self.define_parts(member.0, parts));
        true
    }

    /// Whether the lanes of an access are known to follow one another.
    pub fn is_dense(&self, value: Value, bytes: u32) -> bool {
        (0..self.slices)
            .all(|index| self.pattern(value, index).is_some_and(|pattern| pattern.has_step(bytes)))
    }

    fn load_uniform(&mut self, value: Value, access: Access, address: Address, uniform: [Operand; 2]) {
        let is_scalar = self.facts.is_scalar[value.index()];
        let (class, view, code) = match (is_scalar, access.bytes) {
            (true, 1) => (Class::Scalar, Half, Movzx_r32_rm8),
            (true, 2) => (Class::Scalar, Half, Movzx_r32_rm16),
            (true, 4) => (Class::Scalar, Half, Mov_r32_rm32),
            (true, _) => (Class::Scalar, Whole, Mov_r64_rm64),
            (false, 4) => (Class::Vector, Whole, EVEX_Vpbroadcastd_zmm_k1z_xmmm32),
            (false, _) => (Class::Vector, Whole, EVEX_Vpbroadcastq_zmm_k1z_xmmm64),
        };
        let result = self.variable(class);
        self.many(&[uniform[0], uniform[1], Def(result, view)], move |asm, args| {
            let (source, outside) = address.reach(asm, args, access.displacement, access.bytes.into());
            asm.emit(code, &[args[2], source.into()], Masking::None);
            otherwise(asm, outside, |asm| {
                let zeros = asm.words(|_| 0);
                asm.emit(code, &[args[2], zeros.into()], Masking::None);
            });
        });
        if is_scalar {
            self.define_scalar(value, result)
        } else {
            self.define_parts(value, [result][..].into())
        }
    }

    /// A load that one instruction does, because the lanes follow one another or all read the same word.
    fn load_direct(
        &mut self,
        address: Address,
        operands: [Operand; 4],
        pattern: Pattern,
        group: &Group,
    ) -> Option<Parts> {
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
        let (result, start) = (self.variable(Class::Vector), group.start);
        self.many(&[&operands[..], &[Def(result, Whole)]].concat(), move |asm, args| {
            let (source, outside) = address.reach(asm, args, start.wrapping_add(pattern.lowest), reach);
            asm.emit(code, &[args[4], source.into()], Masking::None);
            otherwise(asm, outside, |asm| {
                address.call(asm, args, start, Routine::load(asm.target, bytes));
                let kept = asm.words(|_| u32::MAX >> (32 - 8 * bytes));
                emit!(asm, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32, args[4], TEMP[0], kept);
            });
        });
        Some([result][..].into())
    }

    /// The words of each lane that hold a group's bytes.
    fn load_words(
        &mut self,
        address: Address,
        operands: [Operand; 4],
        pattern: Option<Pattern>,
        group: &Group,
    ) -> Parts {
        let (bytes, words, start) = (group.bytes(), group.bytes().div_ceil(4), group.start);
        let results: Parts = (0..words).map(|_| self.variable(Class::Vector)).collect();
        let operands: SmallVec<[Operand; 8]> =
            operands.into_iter().chain(results.iter().map(|&var| Def(var, Whole))).collect();
        let by_routine = move |asm: &mut Asm, args: &[Arg]| {
            address.call(asm, args, start, Routine::load(asm.target, bytes));
            for (&result, word) in args[4..].iter().zip(TEMP) {
                emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, result, word);
            }
        };
        let Some((pattern, second)) =
            pattern.and_then(|pattern| Some((pattern, pattern.second_window(4 * words)?)))
        else {
            self.many(&operands, by_routine);
            return results;
        };
        self.many(&operands, move |asm, args| {
            let reach = second + asm.target.vector_bytes() as u32;
            let (source, outside) = address.reach(asm, args, start.wrapping_add(pattern.lowest), reach);
            for (word, &result) in (0..).zip(&args[4..]) {
                pattern.permute(asm, result, source, second, [word, words]);
            }
            otherwise(asm, outside, |asm| by_routine(asm, args));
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
