//! Gathers. Each strategy gives a vector for each word of the lanes' rows, and the fastest that applies is taken:
//!
//! 1. constant offsets within two vectors of memory: two loads and a permutation for each word;
//! 2. the same for each half of the lanes;
//! 3. any offsets into a table that fits a few vectors: permutations, and blends between them;
//! 4. a few loads and permutations, after a check that the offsets are as was guessed;
//! 5. a load for each quad, if its four lanes have the same offset;
//! 6. a load for each lane.

use std::ops::Range;

use iced_x86::Code::*;
use smallvec::SmallVec;

use super::address::Base;
use super::selector::{Selector, VRegs};
use super::{permute, window};
use crate::analysis::{AccessGroup, QUAD_LANES};
use crate::back::machine::ir::Operand::{Any, Def, Fixed, Use};
use crate::back::machine::ir::View::{Half, Whole};
use crate::back::machine::ir::{Class, VReg};
use crate::back::x86::asm::Arg::Imm8;
use crate::back::x86::extension::Extension;
use crate::back::x86::operation::{Access, AccessKind, Operand, Operation, Pseudo};
use crate::back::x86::pattern::{MAX_VECTORS, Pattern};
use crate::ir::{Alu, Op, Value, operand};

/// A two-source permutation picks from this many bytes.
const PAIR_BYTES: u32 = 128;
/// A look-up in more pairs of vectors than this is no faster than a load for each lane.
const MAX_TABLE_PAIRS: u32 = 8;

pub fn gather(
    s: &mut Selector,
    load: Value,
    index: usize,
    pattern: Option<Pattern>,
    group: &AccessGroup,
) -> VRegs {
    let permuted = pattern.and_then(|pattern| {
        from_two_vectors(s, load, &pattern, group)
            .or_else(|| from_two_vectors_per_half(s, load, &pattern, group))
    });
    permuted
        .or_else(|| from_table(s, load, index, group))
        .unwrap_or_else(|| lane_by_lane(s, load, index, pattern, group))
}

/// Whether the first strategy applies to rows of `bytes` bytes, in whole words.
pub fn is_compact(s: &Selector, pattern: &Pattern, bytes: u32) -> bool {
    two_vectors(s, pattern, 0..s.extension.lanes(), bytes).is_some()
}

/// Where one or two vectors start from which a permutation can pick `bytes` bytes for each of `lanes`.
fn two_vectors(
    s: &Selector,
    pattern: &Pattern,
    lanes: Range<usize>,
    bytes: u32,
) -> Option<SmallVec<[u32; 4]>> {
    pattern.cover(lanes, bytes, 2).filter(|_| s.extension == Extension::Avx512 || pattern.is_in_words())
}

/// The vectors at `starts` from a displacement of `load`.
fn read_vectors(
    s: &mut Selector,
    load: Value,
    displacement: u32,
    starts: impl IntoIterator<Item = u32>,
) -> VRegs {
    let bytes = s.extension.vector_bytes() as u32;
    let read = |start| {
        window::read_vector(s, load, displacement.wrapping_add(start), bytes, EVEX_Vmovdqu32_zmm_k1z_zmmm512)
    };
    starts.into_iter().map(read).collect()
}

fn from_two_vectors(s: &mut Selector, load: Value, pattern: &Pattern, group: &AccessGroup) -> Option<VRegs> {
    let words = group.bytes().div_ceil(4);
    let lanes = s.extension.lanes();
    let starts = two_vectors(s, pattern, 0..lanes, 4 * words)?;
    let vectors = read_vectors(s, load, group.start.wrapping_add(pattern.lowest), starts.clone());
    let pick =
        |word| permute::pick_words(s, &vectors, |lane| pattern.place(lane % lanes, &starts) + 4 * word);
    Some((0..words).map(pick).collect())
}

/// A permutation gives eight lanes two words each, and a shuffle then joins the halves of a word.
fn from_two_vectors_per_half(
    s: &mut Selector,
    load: Value,
    pattern: &Pattern,
    group: &AccessGroup,
) -> Option<VRegs> {
    const HALF: usize = 8;
    /// The immediates of `vshufi32x4` that take the low halves of two vectors, and the high ones.
    const JOINS: [u8; 2] = [0b0100_0100, 0b1110_1110];
    if s.extension != Extension::Avx512 {
        return None;
    }
    let words = group.bytes().div_ceil(4);
    let low_starts = two_vectors(s, pattern, 0..HALF, 4 * words)?;
    let high_starts = two_vectors(s, pattern, HALF..2 * HALF, 4 * words)?;
    let [low, high] = [(0, low_starts), (HALF, high_starts)].map(|(first_lane, starts)| {
        let vectors = read_vectors(s, load, group.start.wrapping_add(pattern.lowest), starts.clone());
        let mut pairs = VRegs::new();
        for first_word in (0..words).step_by(2) {
            pairs.push(permute::pick_words(s, &vectors, |place| {
                let word = (first_word + (place / HALF) as u32).min(words - 1);
                pattern.place(first_lane + place % HALF, &starts) + 4 * word
            }));
        }
        pairs
    });
    let join = |word: usize| {
        let operands = [Use(low[word / 2], Whole), Any(high[word / 2], Whole), Fixed(Imm8(JOINS[word % 2]))];
        s.compute(Class::Vector, EVEX_Vshufi32x4_zmm_k1z_zmm_zmmm512b32_imm8, &operands)
    };
    Some((0..words as usize).map(join).collect())
}

/// The low seven bits of an offset pick within a pair of vectors, and the higher ones choose the pair.
fn from_table(s: &mut Selector, load: Value, index: usize, group: &AccessGroup) -> Option<VRegs> {
    let offset = s.function[load].args[operand::OFFSET];
    let table_bytes = s.maximum(offset).checked_add(4)?;
    let pairs = table_bytes.div_ceil(PAIR_BYTES);
    let words = group.bytes().div_ceil(4);
    let is_aligned = s.function[offset].op == Op::Alu(Alu::Shl)
        && s.bits(s.function[offset].args[1]).is_some_and(|count| count % 32 >= 2);
    // An unaligned word could straddle two pairs.
    if s.extension != Extension::Avx512
        || pairs.saturating_mul(words) > MAX_TABLE_PAIRS
        || !is_aligned && pairs > 1
    {
        return None;
    }
    let offsets = s.part(offset, index);
    let indices = match is_aligned {
        true => s.apply_immediate(EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8, offsets, 2),
        false => byte_indices(s, offsets),
    };
    let mut pair_bits = VRegs::new();
    for bit in 0..pairs.next_power_of_two().ilog2() {
        let bit = s.words(|_| PAIR_BYTES << bit);
        pair_bits.push(s.compute(
            Class::Mask,
            EVEX_Vptestmd_kr_k1_zmm_zmmm512b32,
            &[Use(offsets, Whole), Any(bit, Whole)],
        ));
    }
    let mut results = VRegs::new();
    for word in 0..words {
        let mut candidates = VRegs::new();
        for first in (0..table_bytes).step_by(PAIR_BYTES as usize) {
            let starts = (first..table_bytes.min(first + PAIR_BYTES)).step_by(s.extension.vector_bytes());
            let vectors = read_vectors(s, load, group.start.wrapping_add(4 * word), starts);
            candidates.push(permute::permute(s, &vectors, indices, is_aligned));
        }
        results.push(choose_by_bits(s, candidates, &pair_bits));
    }
    Some(results)
}

/// The indices of the four bytes at each lane's offset, which is below 256.
fn byte_indices(s: &mut Selector, offsets: VReg) -> VReg {
    let low_bytes = s.words(|lane| 0x0404_0404 * (lane as u32 % 4));
    let repeated = s.apply(EVEX_Vpshufb_zmm_k1z_zmm_zmmm512, offsets, low_bytes);
    let steps = s.words(|_| 0x0302_0100);
    s.apply(EVEX_Vpaddb_zmm_k1z_zmm_zmmm512, repeated, steps)
}

/// For each lane, the candidate whose index has these bits, lowest first.
fn choose_by_bits(s: &mut Selector, mut candidates: VRegs, bits: &[VReg]) -> VReg {
    for &bit in bits {
        let choose = |two: &[VReg]| {
            let &[clear, set] = two else { return two[0] };
            let blend = Operation::Masked { code: EVEX_Vpblendmd_zmm_k1z_zmm_zmmm512b32, clears: false };
            s.compute_with(Class::Vector, blend, &[Use(clear, Whole), Any(set, Whole), Use(bit, Whole)])
        };
        candidates = candidates.chunks(2).map(choose).collect();
    }
    candidates[0]
}

fn lane_by_lane(
    s: &mut Selector,
    load: Value,
    index: usize,
    pattern: Option<Pattern>,
    group: &AccessGroup,
) -> VRegs {
    let base = Base::of(s, load);
    let words = group.bytes().div_ceil(4);
    let results: VRegs = (0..words).map(|_| s.vreg(Class::Vector)).collect();
    let [offsets, mask] = [operand::OFFSET, operand::MASK].map(|arg| s.function[load].args[arg]);
    let likely = if pattern.is_none() { likely_pattern(s, load, index, words) } else { None };
    let (kind, mask, plan) = match (pattern, likely) {
        (_, Some(likely)) => {
            // The quads' idle lanes must be loaded too, since further addresses may count on their being equal.
            let mask = if s.quad_uniformity.holds(load) { s.all_lanes() } else { s.part(mask, index) };
            (AccessKind::GatherLikely(Box::new(likely)), mask, Vec::new())
        }
        _ if s.quad_uniformity.holds(load) => {
            let quads = quad_offsets(s, offsets, index);
            (
                AccessKind::GatherQuads,
                s.all_lanes(),
                Vec::from_iter(quads.into_iter().map(|quad| Any(quad, Half))),
            )
        }
        (Some(pattern), _) => (AccessKind::Gather(Some(Box::new(pattern))), s.part(mask, index), Vec::new()),
        (None, None) => {
            let plan = plan(s, load, index, words).map_or(Vec::new(), Vec::from);
            (AccessKind::Gather(None), s.part(mask, index), plan)
        }
    };
    let lanes = [Any(s.part(offsets, index), Whole), Any(mask, Whole)];
    let operands = lanes.into_iter().chain(results.iter().map(|&word| Def(word, Whole))).chain(plan);
    base.push(s, Access { kind, start: group.start, bytes: group.bytes() }, operands);
    results
}

/// How the lanes probably lie, if a few vectors would then hold them.
fn likely_pattern(s: &mut Selector, load: Value, index: usize, words: u32) -> Option<Pattern> {
    if s.extension != Extension::Avx512 {
        return None;
    }
    let pattern = Pattern::new(s.guess(s.function[load].args[operand::OFFSET], index)?, s.extension)?;
    pattern.cover(0..16, 4 * words, MAX_VECTORS).map(|_| pattern)
}

/// The offset of each quad of a slice, and then the largest of them, in general-purpose registers.
fn quad_offsets(s: &mut Selector, offsets: Value, index: usize) -> VRegs {
    if let Some(known) = s.quad_offsets.get(&(offsets, index)) {
        return known.clone();
    }
    let results: VRegs = (0..=s.extension.lanes() / QUAD_LANES).map(|_| s.vreg(Class::Scalar)).collect();
    let mut operands = Vec::from_iter(results.iter().map(|&result| Def(result, Half)));
    operands.push(Use(s.part(offsets, index), Whole));
    let operation = Operation::Pseudo(Pseudo::SplitQuads);
    // Constants have no definition for the results to follow.
    if s.lane_constants.get(offsets).is_some() || !s.function.is_varying(offsets) {
        s.push(operation, &operands);
    } else if s.convert(offsets, operation, &operands) {
        s.quad_offsets.insert((offsets, index), results.clone());
    }
    results
}

/// Offsets that are computed once and used often are worth examining where they are computed.
fn plan(s: &mut Selector, load: Value, index: usize, words: u32) -> Option<[Operand; 3]> {
    let offsets = s.function[load].args[operand::OFFSET];
    let scopes = s.function.scopes();
    let is_reused = s.groups.loads_with(offsets) > 1 || scopes.loop_depth(offsets) < scopes.loop_depth(load);
    if s.extension != Extension::Avx512 || !is_reused || scopes.end(offsets) < s.position {
        return None;
    }
    if let Some(&plan) = s.gather_plans.get(&(offsets, index, words)) {
        return Some(plan);
    }
    let [indices, first, gap] = [Class::Vector, Class::Scalar, Class::Scalar].map(|class| s.vreg(class));
    let operands =
        [Def(indices, Whole), Def(first, Whole), Def(gap, Whole), Use(s.part(offsets, index), Whole)];
    s.convert(offsets, Operation::Pseudo(Pseudo::PlanGather { words }), &operands);
    let plan = [Any(indices, Whole), Any(first, Half), Any(gap, Whole)];
    s.gather_plans.insert((offsets, index, words), plan);
    Some(plan)
}
