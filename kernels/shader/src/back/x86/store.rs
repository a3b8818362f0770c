//! Stores. Where the lanes are known to follow one another they become vector stores, and otherwise
//! calls of a routine.

use iced_x86::Code::*;
use iced_x86::Register::{DL, DX, EDX, K0, RDX};

use super::address::{Address, otherwise, register};
use super::asm::{Arg, Asm, Condition, Masking, emit};
use super::groups::Group;
use super::layout::TEMP;
use super::mir::Operand::{Any, Use};
use super::mir::View::{Quarter, Whole};
use super::mir::{Class, Operand, Var};
use super::routines::{Routine, avx2};
use super::select::{Parts, Selector};
use super::spread;
use super::target::Target;
use crate::ir::{Access, Value, operand};

/// Calls the store routine. The data follow the address's operands.
fn by_routine(asm: &mut Asm, args: &[Arg], address: Address, start: u32, bytes: u32) {
    for (index, &data) in args[4..].iter().enumerate() {
        let word = TEMP[if asm.target == Target::Avx2 { 0 } else { index }];
        emit!(asm, EVEX_Vmovdqa32_zmm_k1z_zmmm512, word, data);
        if asm.target == Target::Avx2 {
            let row = avx2::word_row(asm, index);
            emit!(asm, VEX_Vmovdqa_ymmm256_ymm, row, word);
        }
    }
    address.call(asm, args, start, Routine::Store { bytes });
}

/// Sets the zero flag if a mask is empty, and on AVX-512 the carry flag if it is full.
fn test(asm: &mut Asm, mask: Arg) {
    let code = if asm.target == Target::Avx2 { VEX_Vtestps_ymm_ymmm256 } else { VEX_Kortestw_kr_kr };
    asm.emit(code, &[mask, mask], Masking::None);
}

impl Selector<'_> {
    fn store_operand(&self, value: Value, operand: usize) -> Value {
        self.function[value].args[operand]
    }

    pub fn store(&mut self, value: Value, access: Access) -> bool {
        let Some((address, uniform)) = self.address(value) else { return false };
        let is_uniform = |&(store, _, bytes): &(Value, u32, u32)| {
            let [offset, data] =
                [operand::OFFSET, operand::DATA].map(|operand| self.store_operand(store, operand));
            self.bits(offset) == Some(0) && (bytes < 8 || !self.function.is_varying(data))
        };
        let group = self.groups.of(value, access);
        if group.members.iter().all(is_uniform) {
            self.store_uniform(value, access, address, uniform);
        } else if group.members.iter().all(|&(store, _, bytes)| bytes < 8 && self.is_dense(store, bytes)) {
            (0..self.slices).for_each(|index| self.store_dense(value, access, address, uniform, index));
        } else if group.members.iter().all(|member| self.function.position_of(member.0) <= self.position) {
            (0..self.slices).for_each(|index| self.store_group(&group, address, uniform, index));
        }
        true
    }

    /// Every lane has the same address, so one of them writes.
    fn store_uniform(&mut self, value: Value, access: Access, address: Address, uniform: [Operand; 2]) {
        let [mask, data] = [operand::MASK, operand::DATA].map(|operand| self.store_operand(value, operand));
        let (code, source) = match access.bytes {
            1 => (Mov_rm8_r8, DL),
            2 => (Mov_rm16_r16, DX),
            4 => (Mov_rm32_r32, EDX),
            _ => (Mov_rm64_r64, RDX),
        };
        let is_varying = self.function.is_varying(data);
        for index in 0..self.slices {
            let data =
                if is_varying { Use(self.part(data, index), Whole) } else { Any(self.scalar(data), Whole) };
            let mask = Use(self.part(mask, index), Whole);
            self.many(&[uniform[0], uniform[1], mask, data], move |asm, args| {
                let done = asm.label();
                test(asm, args[2]);
                asm.jump_if(Condition::Equal, done);
                let (target, outside) = address.reach(asm, args, access.displacement, access.bytes.into());
                if is_varying && asm.target == Target::Avx2 {
                    let lanes = asm.layout.temporaries();
                    emit!(asm, VEX_Vmovdqa_ymmm256_ymm, lanes, args[3]);
                    emit!(asm, VEX_Vmovmskps_r32_ymm, EDX, args[2]);
                    emit!(asm, Tzcnt_r32_rm32, EDX, EDX);
                    emit!(asm, Mov_r32_rm32, EDX, lanes.indexed(RDX, 4));
                } else if is_varying {
                    emit!(asm, EVEX_Vpcompressd_zmmm512_k1z_zmm, TEMP[0], args[3]; Masking::Zero(register(args[2])));
                    emit!(asm, EVEX_Vmovd_rm32_xmm, EDX, Quarter.of(TEMP[0]));
                } else {
                    emit!(asm, Mov_r64_rm64, RDX, args[3]);
                }
                asm.emit(code, &[target.into(), source.into()], Masking::None);
                outside.into_iter().chain([done]).for_each(|label| asm.bind(label));
            });
        }
    }

    fn store_dense(
        &mut self,
        value: Value,
        access: Access,
        address: Address,
        uniform: [Operand; 2],
        index: usize,
    ) {
        let code = match access.bytes {
            1 => EVEX_Vpmovdb_xmmm128_k1z_zmm,
            2 => EVEX_Vpmovdw_ymmm256_k1z_zmm,
            _ => EVEX_Vmovdqu32_zmmm512_k1z_zmm,
        };
        let (bytes, lowest) =
            (u32::from(access.bytes), self.pattern(value, index).map_or(0, |pattern| pattern.lowest));
        let [mask, data] = [operand::MASK, operand::DATA].map(|operand| self.store_operand(value, operand));
        let is_masked = self.function.constant(mask) != Some(1);
        let mut operands = self.routine_operands(uniform, value, index).to_vec();
        if is_masked {
            operands[3] = Use(self.part(mask, index), Whole);
        }
        operands.push(Use(self.part(data, index), Whole));
        self.many(&operands, move |asm, args| {
            let reach = asm.target.lanes() as u32 * bytes;
            let (target, mut fallback) =
                address.reach(asm, args, access.displacement.wrapping_add(lowest), reach);
            if asm.target == Target::Avx512 {
                let masking = if is_masked { Masking::Merge(register(args[3])) } else { Masking::None };
                asm.emit(code, &[target.into(), args[4]], masking);
            } else {
                // Masked stores are very slow on some of these CPUs.
                if is_masked {
                    let (all, partial) =
                        (asm.words(|_| u32::MAX), *fallback.get_or_insert_with(|| asm.label()));
                    emit!(asm, VEX_Vtestps_ymm_ymmm256, args[3], all);
                    asm.jump_if(Condition::AboveOrEqual, partial);
                }
                avx2::store_dense(asm, target, register(args[4]), bytes);
            }
            otherwise(asm, fallback, |asm| by_routine(asm, args, address, access.displacement, bytes));
        });
    }

    /// The words that hold the data of `members` in slice `index`, if the first is at distance `start`.
    fn pack(&mut self, members: &[(Value, u32, u32)], start: u32, index: usize) -> Parts {
        let mut words = Parts::new();
        for &(store, distance, bytes) in members {
            let data = self.store_operand(store, operand::DATA);
            if bytes == 8 {
                let [low, high] = [0, 1].map(|half| self.part(data, 2 * index + half));
                words.extend([0, 1].map(|word| self.split_words([low, high], word)));
                continue;
            }
            let (mut word, shift) = (self.part(data, index), 8 * ((distance - start) % 4));
            if shift != 0
                && let Some(lower) = words.pop()
            {
                word = self.apply_immediate(EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8, word, shift as u8);
                word = self.apply(EVEX_Vpord_zmm_k1z_zmm_zmmm512b32, word, lower);
            }
            words.push(word);
        }
        words
    }

    fn store_group(&mut self, group: &Group, address: Address, uniform: [Operand; 2], index: usize) {
        let offsets = self.part(self.store_operand(group.members[0].0, operand::OFFSET), index);
        let operands = |mask: Operand, words: Parts| -> Vec<_> {
            [uniform[0], uniform[1], Any(offsets, Whole), mask]
                .into_iter()
                .chain(words.iter().map(|&word| Any(word, Whole)))
                .collect()
        };
        let masks: Vec<Var> = group
            .members
            .iter()
            .map(|member| self.part(self.store_operand(member.0, operand::MASK), index))
            .collect();
        let common = masks.iter().fold(masks[0], |common, &mask| match common == mask {
            true => common,
            false if self.target == Target::Avx2 => self.apply(VEX_Vpand_ymm_ymm_ymmm256, common, mask),
            false => self.compute(Class::Mask, VEX_Kandw_kr_kr_kr, &[Use(common, Whole), Use(mask, Whole)]),
        });
        let (words, start, bytes) = (self.pack(&group.members, 0, index), group.start, group.bytes());
        let pattern = self.pattern(group.members[0].0, index).filter(|_| self.target == Target::Avx512);
        let is_masked = (group.members.iter())
            .any(|member| self.function.constant(self.store_operand(member.0, operand::MASK)) != Some(1));
        self.many(&operands(Use(common, Whole), words), move |asm, args| {
            let Some(pattern) = pattern.filter(|pattern| spread::suits(pattern, bytes)) else {
                return by_routine(asm, args, address, start, bytes);
            };
            let (first, reach) = (start.wrapping_add(pattern.lowest), pattern.furthest() + bytes);
            let (target, mut fallback) = address.reach(asm, args, first, reach);
            if is_masked {
                let partial = *fallback.get_or_insert_with(|| asm.label());
                test(asm, args[3]);
                asm.jump_if(Condition::AboveOrEqual, partial);
            }
            spread::store(asm, pattern, target, bytes, &args[4..]);
            otherwise(asm, fallback, |asm| by_routine(asm, args, address, start, bytes));
        });

        // Only a run that crosses the end of a tensor's row has lanes that store some members and not others.
        for (&member, mask) in group.members.iter().zip(masks).filter(|&(_, mask)| mask != common) {
            let mut operands = operands(Use(mask, Whole), self.pack(&[member], member.1, index));
            operands.push(Use(common, Whole));
            self.many(&operands, move |asm, args| {
                let (partial, mut args) = (asm.label(), args.to_vec());
                let (code, rest) = if asm.target == Target::Avx2 {
                    (VEX_Vpandn_ymm_ymm_ymmm256, avx2::MASK)
                } else {
                    (VEX_Kandnw_kr_kr_kr, K0)
                };
                asm.emit(code, &[rest.into(), args.pop().expect("just pushed"), args[3]], Masking::None);
                test(asm, rest.into());
                asm.jump_if(Condition::NotEqual, partial);
                args[3] = rest.into();
                otherwise(asm, Some(partial), |asm| {
                    by_routine(asm, &args, address, start.wrapping_add(member.1), member.2)
                });
            });
        }
    }
}
