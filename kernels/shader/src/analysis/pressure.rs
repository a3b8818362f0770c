//! Register pressure, from which follows the number of vectors in a native wave. More vectors hide the latency of long
//! chains and share the cost of calls, but need more registers and more lines of the cache.

use super::{ASSUMED_TRIPS, Analyzed};
use crate::ir::{Alu, Builtin, Node, Op, Ty, Value, operand, region};

/// About as many registers as AVX-512 has for values. Spilling pays until a loop needs a few times that.
const REGISTERS: f64 = 26.0;
/// In a loop with more than one access in this many instructions, the cache sets the pace, not latency.
const INSTRUCTIONS_PER_ACCESS: f64 = 12.0;
/// Rows a multiple of this many elements apart fall into few sets of the cache.
const ALIASING_PITCH: u64 = 256;
/// How deep into an offset the search for its pitch looks.
const MAX_DEPTH: u32 = 5;

/// Sums over the varying instructions that an invocation is expected to run.
#[derive(Default)]
struct Demands {
    instructions: f64,
    accesses: f64,
    /// The live 32-bit values.
    live: f64,
    /// Those of them that were defined in the innermost loop, and so cost a store to spill.
    changing: f64,
    /// Whether a loop reads a row for each lane, and those rows may evict one another from the cache.
    walks_rows: bool,
}

/// Whether `value` is the invocation's position along x, plus anything.
fn is_position(function: &Analyzed, value: Value, depth: u32) -> bool {
    match function[value].op {
        Op::Builtin(Builtin::LocalId(0) | Builtin::LocalIndex) => true,
        Op::Alu(Alu::Add) if depth > 0 => {
            function[value].args.iter().any(|&term| is_position(function, term, depth - 1))
        }
        _ => false,
    }
}

/// Whether `offset` has a term that is the position times a pitch which is unknown, or known to alias.
fn has_aliasing_pitch(function: &Analyzed, offset: Value, depth: u32) -> bool {
    let inst = &function[offset];
    let (Op::Alu(alu @ (Alu::Add | Alu::Mul | Alu::Shl)), &[x, y], 1..) = (inst.op, &inst.args[..], depth)
    else {
        return false;
    };
    let aliases = |pitch| {
        let known =
            function.constant(pitch).map(|bits| if alu == Alu::Shl { 1 << (bits % 32) } else { bits });
        known.is_none_or(|pitch| pitch.is_multiple_of(ALIASING_PITCH))
    };
    [(x, y), (y, x)].into_iter().any(|(term, pitch)| {
        (alu != Alu::Add && is_position(function, term, 2) && aliases(pitch))
            || has_aliasing_pitch(function, term, depth - 1)
    })
}

fn walks_rows(function: &Analyzed, value: Value) -> bool {
    let inst = &function[value];
    let is_buffer = |handle| handle >= region::FIRST_DESCRIPTOR.into();
    matches!(inst.op, Op::Load(..))
        && function.constant(inst.args[operand::REGION]).is_some_and(is_buffer)
        && has_aliasing_pitch(function, inst.args[operand::OFFSET], MAX_DEPTH)
}

impl Demands {
    fn of(function: &Analyzed) -> Self {
        let varies = &function.local_uniformity().varies;
        let mut sums = Self::default();
        let mut dying = vec![0.0; function.body.len()];
        let mut live = 0.0;
        let mut live_outside = vec![0.0];
        for (position, &node) in function.body.iter().enumerate() {
            match node {
                Node::Loop => live_outside.push(live - dying[position]),
                Node::EndLoop => drop(live_outside.pop()),
                Node::Inst(value) if varies[position] => {
                    let inst = &function[value];
                    let depth = live_outside.len() - 1;
                    let words = f64::from(inst.ty.width() / Ty::B32.width());
                    let weight = f64::from(ASSUMED_TRIPS).powi(depth.min(8) as i32);
                    live += words;
                    dying[function.liveness().until(value)] += words;
                    sums.instructions += weight;
                    sums.accesses +=
                        if matches!(inst.op, Op::Load(..) | Op::Store(_)) { weight } else { 0.0 };
                    sums.walks_rows |= depth > 0 && walks_rows(function, value);
                    sums.live += weight * live;
                    sums.changing += weight * (live - live_outside[depth]);
                }
                _ => {}
            }
            live -= dying[position];
        }
        sums
    }
}

/// The number of vectors that suits a native wave of `function`: 1, 2 or 4.
pub fn vectors_per_wave(function: &Analyzed) -> u32 {
    let Demands { instructions, accesses, live, changing, walks_rows } = Demands::of(function);
    let [live, changing] = [live, changing].map(|sum| sum / instructions.max(1.0));
    let makes_calls =
        function.values().any(|value| matches!(function[value].op, Op::Atomic(..) | Op::Call { .. }));
    let is_bound_by_latency =
        accesses * INSTRUCTIONS_PER_ACCESS < instructions && 4.0 * changing < 2.0 * REGISTERS;
    if live > 3.0 * REGISTERS {
        1
    } else if makes_calls || is_bound_by_latency || (6.0 * live < REGISTERS && !walks_rows) {
        4
    } else {
        2
    }
}
