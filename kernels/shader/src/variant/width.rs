//! Choosing the number of vectors in a native wave. More hide the latency of long chains and share the cost of
//! calls, but need more registers and more lines of the cache. The thresholds come from timing each width.

use crate::ir::{Function, Node, Op, Ty};
use crate::passes::{self, Liveness, TRIPS};

/// With more live values than this, one vector spills enough.
const MAX_LIVE_FOR_TWO: f64 = 80.0;
/// Four vectors pay up to this many values that change in the innermost loop, less so many for each access in
/// a hundred instructions.
const MAX_CHANGING_FOR_FOUR: f64 = 16.6;
const CHANGING_PER_ACCESS: f64 = 1.5;
/// With so few live values, four always do.
const FEW_LIVE: f64 = 4.0;

/// Sums over the varying instructions that an invocation is expected to run.
#[derive(Default)]
struct Demands {
    instructions: f64,
    accesses: f64,
    /// The live 32-bit values, and those of them that were defined in the innermost loop.
    live: f64,
    changing: f64,
}

impl Demands {
    fn of(function: &Function) -> Self {
        let partners = function.partners();
        let (liveness, varies) =
            (Liveness::new(function, &partners), passes::varies_in_workgroup(function, &partners));
        let (mut sums, mut dying) = (Self::default(), vec![0.0; function.body.len()]);
        let (mut live, mut live_outside) = (0.0, vec![0.0]);
        for (position, &node) in function.body.iter().enumerate() {
            match node {
                Node::Loop => live_outside.push(live - dying[position]),
                Node::EndLoop => drop(live_outside.pop()),
                Node::Inst(value) if varies[position] => {
                    let (inst, depth) = (&function[value], live_outside.len() - 1);
                    let (words, weight) = (
                        f64::from(inst.ty.width() / Ty::B32.width()),
                        f64::from(TRIPS).powi(depth.min(8) as i32),
                    );
                    live += words;
                    dying[liveness.until[value.index()]] += words;
                    sums.instructions += weight;
                    sums.accesses +=
                        if matches!(inst.op, Op::Load(..) | Op::Store(_)) { weight } else { 0.0 };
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

pub fn vectors(function: &Function) -> u32 {
    let Demands { instructions, accesses, live, changing } = Demands::of(function);
    let calls_host =
        function.values().any(|value| matches!(function[value].op, Op::Atomic(..) | Op::Call { .. }));
    let is_light = changing + CHANGING_PER_ACCESS * 100.0 * accesses < MAX_CHANGING_FOR_FOUR * instructions;
    match () {
        () if live > MAX_LIVE_FOR_TWO * instructions => 1,
        () if calls_host || is_light || live < FEW_LIVE * instructions => 4,
        () => 2,
    }
}
