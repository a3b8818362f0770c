//! Loads whose offsets are computed once and used often. If each half of the lanes then turns out to lie within
//! one vector's worth of memory, a load is two vector loads and a permutation.

use iced_x86::Register::{EAX, ECX, K0, RAX, RCX, RDX};

use super::address::{Address, register};
use super::asm::Arg::Imm8;
use super::asm::{Arg, Asm, Label, Mem, emit};
use super::layout::TEMP;
use super::mir::Operand::{Any, Def, Use};
use super::mir::View::{Half, Quarter, Whole};
use super::mir::{Action, Class, Operand};
use super::routines::avx512;
use super::select::Selector;
use super::target::Target;
use crate::ir::{Value, operand};

/// The indices of the permutation, the first half's lowest offset, and the distance from there to the second's. No
/// region is as long as that distance if the lanes lie otherwise.
pub type Halves = [Operand; 3];

impl Selector<'_> {
    /// The halves of slice `index` of the load `value`, which reads `words` words for each lane, if they are worth finding in advance.
    pub fn halves(&mut self, value: Value, index: usize, words: u32) -> Option<Halves> {
        let offsets = self.function[value].args[operand::OFFSET];
        let is_reused = self.groups.sharing(offsets) > 1
            || self.facts.loop_depth[offsets.index()] < self.facts.loop_depth[value.index()];
        if self.target != Target::Avx512
            || !is_reused
            || self.facts.scope_end[offsets.index()] < self.position
        {
            return None;
        }
        if let Some(&halves) = self.halves.get(&(offsets, index, words)) {
            return Some(halves);
        }
        let [indices, first, gap] =
            [Class::Vector, Class::Scalar, Class::Scalar].map(|class| self.variable(class));
        let operands =
            [Def(indices, Whole), Def(first, Whole), Def(gap, Whole), Use(self.part(offsets, index), Whole)];
        self.convert(offsets, Action::Many(Box::new(move |asm, args| find(asm, args, words))), &operands);
        let halves = [Any(indices, Whole), Any(first, Half), Any(gap, Whole)];
        self.halves.insert((offsets, index, words), halves);
        Some(halves)
    }
}

fn find(asm: &mut Asm, args: &[Arg], words: u32) {
    let [indices, first, gap, offsets] = [0, 1, 2, 3].map(|index| register(args[index]));
    let (furthest, upper) = (asm.words(|_| 64 - 4 * words), Quarter.of(TEMP[0]));
    avx512::distance_in_half(asm, indices, offsets);
    emit!(asm, EVEX_Vmovd_rm32_xmm, Half.of(first), Quarter.of(offsets));
    emit!(asm, EVEX_Vextracti32x4_xmmm128_k1z_zmm_imm8, upper, offsets, Imm8(2));
    emit!(asm, EVEX_Vmovd_rm32_xmm, Half.of(gap), upper);
    emit!(asm, Sub_r32_rm32, Half.of(gap), Half.of(first));
    emit!(asm, Or_rm32_imm32, EAX, Arg::Imm32(u32::MAX));
    emit!(asm, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8, K0, indices, furthest, Imm8(avx512::GREATER));
    emit!(asm, VEX_Kortestw_kr_kr, K0, K0);
    emit!(asm, Cmovne_r64_rm64, gap, RAX);
    avx512::byte_indices(asm, indices);
}

/// Loads a word for each of `results`, and returns where the code jumps if it cannot. The first operands are the
/// address's.
pub fn load(
    asm: &mut Asm,
    address: Address,
    args: &[Arg],
    start: u32,
    halves: &[Arg],
    results: &[Arg],
) -> Label {
    let outside = asm.label();
    emit!(asm, Mov_r32_rm32, ECX, halves[1]);
    emit!(asm, Mov_r64_rm64, RAX, halves[2]);
    emit!(asm, Lea_r32_m, ECX, Mem::at(RCX, start as i32).indexed(register(args[1]), 1));
    emit!(asm, Lea_r64_m, RDX, Mem::at(RCX, 64).indexed(RAX, 1));
    address.admit(asm, args, RCX, outside);
    let [low, high, ..] = TEMP;
    emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, low, Mem::at(RCX, 0));
    emit!(asm, EVEX_Vmovdqu32_zmm_k1z_zmmm512, high, Mem::at(RCX, 0).indexed(RAX, 1));
    avx512::pick_from_halves(asm, results, halves[0], [low, high]);
    outside
}
