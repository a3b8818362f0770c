//! Stores whose lanes are all at one address, or follow one another.

use iced_x86::Code::*;
use iced_x86::Register::{DL, DX, EDX, RDX};

use super::address::{Site, otherwise};
use super::routines::avx2;
use super::scatter::{by_routine, test_mask};
use crate::back::x86::asm::{Arg, Asm, Condition, Masking, emit};
use crate::back::x86::extension::Extension;
use crate::back::x86::registers::{TEMP, low_quarter};

/// The first active lane writes.
pub fn one(asm: &mut Asm, site: Site, is_varying: bool, args: &[Arg]) {
    let &[mask, data] = args else { unreachable!("the store has these operands") };
    let done = asm.label();
    test_mask(asm, mask);
    asm.jump_if(Condition::Equal, done);
    let (target, outside) = site.reach(asm, 0, site.bytes);
    if !is_varying {
        emit!(asm, Mov_r64_rm64, RDX, data);
    } else if asm.extension == Extension::Avx2 {
        let lanes = asm.temporaries();
        emit!(asm, VEX_Vmovdqa_ymmm256_ymm, lanes, data);
        emit!(asm, VEX_Vmovmskps_r32_ymm, EDX, mask);
        emit!(asm, Tzcnt_r32_rm32, EDX, EDX);
        emit!(asm, Mov_r32_rm32, EDX, lanes.indexed(RDX, 4));
    } else {
        emit!(asm, EVEX_Vpcompressd_zmmm512_k1z_zmm, TEMP[0], data; Masking::Zero(mask.register()));
        emit!(asm, EVEX_Vmovd_rm32_xmm, EDX, low_quarter(TEMP[0]));
    }
    match site.bytes {
        1 => emit!(asm, Mov_rm8_r8, target, DL),
        2 => emit!(asm, Mov_rm16_r16, target, DX),
        4 => emit!(asm, Mov_rm32_r32, target, EDX),
        _ => emit!(asm, Mov_rm64_r64, target, RDX),
    }
    outside.into_iter().chain([done]).for_each(|label| asm.bind(label));
}

pub fn dense(asm: &mut Asm, site: Site, lowest: u32, is_masked: bool, args: &[Arg]) {
    let &[offsets, mask, data] = args else { unreachable!("the store has these operands") };
    let (target, mut fallback) = site.reach(asm, lowest, asm.extension.lanes() as u32 * site.bytes);
    if asm.extension == Extension::Avx512 {
        let code = match site.bytes {
            1 => EVEX_Vpmovdb_xmmm128_k1z_zmm,
            2 => EVEX_Vpmovdw_ymmm256_k1z_zmm,
            _ => EVEX_Vmovdqu32_zmmm512_k1z_zmm,
        };
        let masking = if is_masked { Masking::Merge(mask.register()) } else { Masking::None };
        asm.emit(code, &[target.into(), data], masking);
    } else {
        // Masked stores are very slow on some of these CPUs, so a full mask does without.
        let mut partial = None;
        if is_masked {
            let all = asm.words(|_| u32::MAX);
            let label = if site.bytes == 4 { &mut partial } else { &mut fallback };
            let label = *label.get_or_insert_with(|| asm.label());
            emit!(asm, VEX_Vtestps_ymm_ymmm256, mask, all);
            asm.jump_if(Condition::AboveOrEqual, label);
        }
        avx2::store_dense(asm, target, data.register(), site.bytes);
        otherwise(asm, partial, |asm| emit!(asm, VEX_Vpmaskmovd_m256_ymm_ymm, target, mask, data));
    }
    otherwise(asm, fallback, |asm| by_routine(asm, site, offsets, mask, &[data]));
}
