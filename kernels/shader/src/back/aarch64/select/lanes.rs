//! Moving words between lanes.

use std::ops::Range;

use super::selector::{Selector, VRegs};
use crate::back::aarch64::opcodes::Opcode::*;
use crate::back::aarch64::registers::LANES;
use crate::back::machine::ir::VReg;
use crate::ir::Value;
use crate::runtime::kernels::CHUNK;

/// The slices whose lanes a shuffle or a ballot joins.
const SLICES: usize = CHUNK / LANES;

/// The bytes of a word, as indices into a table.
fn byte_indices(word: usize) -> u32 {
    0x0302_0100 + 0x0404_0404 * word as u32
}

fn chunk_of(slice: usize) -> Range<usize> {
    slice / SLICES * SLICES..(slice / SLICES + 1) * SLICES
}

/// Turns a vector for each of four words into one for each of four lanes, or back.
pub fn transpose(s: &mut Selector, [a, b, c, d]: [VReg; LANES]) -> [VReg; LANES] {
    let [low, high] = [Zip1, Zip2].map(|zip| [[a, b], [c, d]].map(|pair| s.apply(zip, false, &pair)));
    [(Zip1, low), (Zip2, low), (Zip1, high), (Zip2, high)].map(|(zip, pairs)| s.apply(zip, true, &pairs))
}

pub fn shuffle(s: &mut Selector, value: Value) {
    let &[words, lanes] = &s.function[value].args[..] else { unreachable!("a shuffle has two operands") };
    let known = match s.bits(lanes) {
        Some(lane) => Some(vec![lane as u32; s.slices * LANES].into()),
        None => s.lane_constants.get(lanes).cloned(),
    };
    let Some(known) = known else {
        s.end_run();
        return s.define_by_slice(value, |s, slice| shuffle_by_vector(s, words, lanes, slice));
    };
    // The lane of the wave that each takes from.
    let sources: Vec<usize> = known
        .iter()
        .enumerate()
        .map(|(lane, &source)| lane / CHUNK * CHUNK + source as usize % CHUNK)
        .collect();
    if sources.iter().enumerate().any(|(lane, source)| lane / LANES != source / LANES) {
        s.end_run();
    }
    s.define_by_slice(value, |s, slice| {
        shuffle_by_constants(s, words, &sources[slice * LANES..][..LANES], slice)
    });
}

fn shuffle_by_constants(s: &mut Selector, words: Value, sources: &[usize], slice: usize) -> VReg {
    let mut result = None;
    for from in chunk_of(slice).filter(|&from| sources.iter().any(|source| source / LANES == from)) {
        let table = s.part(words, from);
        // An index past the table takes nothing from it.
        let indices = s.words(|lane| {
            if sources[lane] / LANES == from { byte_indices(sources[lane] % LANES) } else { u32::MAX }
        });
        result = Some(match result {
            None => s.apply(Tbl, false, &[table, indices]),
            Some(earlier) => s.update(Tbx, false, [earlier, table, indices]),
        });
    }
    result.expect("each lane has a source")
}

fn shuffle_by_vector(s: &mut Selector, words: Value, lanes: Value, slice: usize) -> VReg {
    let [last, step, first] =
        [CHUNK as u32 - 1, byte_indices(1) - byte_indices(0), byte_indices(0)].map(|word| s.words(|_| word));
    let mut indices = s.part(lanes, slice);
    for (opcode, constant) in [(And, last), (Mul, step), (Add, first)] {
        indices = s.apply(opcode, false, &[indices, constant]);
    }
    let mut operands: VRegs = chunk_of(slice).map(|from| s.part(words, from)).collect();
    operands.push(indices);
    s.apply(TblOfFour, false, &operands)
}

/// Chunks are whole vectors, so each part of the result is a copy of another part of the operand.
pub fn swap_chunks(s: &mut Selector, value: Value, bits: u8) {
    s.end_run();
    s.define_by_slice(value, |s, slice| {
        let other = s.part(s.function[value].args[0], slice ^ (usize::from(bits) * SLICES));
        s.apply(Orr, false, &[other, other])
    });
}

/// A scalar with a bit for each lane of a chunk in which a boolean holds.
fn chunk_bits(s: &mut Selector, condition: Value, chunk: usize) -> VReg {
    let bits: VRegs = chunk_of(chunk * SLICES)
        .map(|slice| {
            let weights = s.words(|lane| 1 << (slice % SLICES * LANES + lane));
            let holds = s.part(condition, slice);
            s.apply(And, false, &[holds, weights])
        })
        .collect();
    let union = bits[1..].iter().fold(bits[0], |union, &more| s.apply(Orr, false, &[union, more]));
    s.calculate(SumOfLanes, false, &[union])
}

pub fn ballot(s: &mut Selector, value: Value) {
    s.end_run();
    let mut parts = VRegs::new();
    for chunk in 0..s.slices / SLICES {
        let bits = chunk_bits(s, s.function[value].args[0], chunk);
        parts.extend([s.apply(Splat, false, &[bits]); SLICES]);
    }
    s.define_parts(value, parts);
}

pub fn lane_bits(s: &mut Selector, value: Value) {
    s.end_run();
    let condition = s.function[value].args[0];
    let mut all = chunk_bits(s, condition, 0);
    for chunk in 1..s.slices / SLICES {
        let bits = chunk_bits(s, condition, chunk);
        let count = s.number((chunk * CHUNK) as u64);
        let placed = s.calculate(ScalarLsl, true, &[bits, count]);
        all = s.calculate(ScalarOrr, true, &[all, placed]);
    }
    s.define_scalar(value, all);
}
