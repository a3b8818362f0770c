//! Operations across the active lanes of one subgroup.

use smallvec::smallvec;

use super::{Outcome, require, scalar};
use crate::tree::{Source, Span, Subgroup};
use crate::types::{Basic, Value};

/// The result for `lanes[own]`. `lanes` count from the start of the subgroup, and each operand has a value
/// for each of them.
pub fn apply(op: Subgroup, ty: Basic, lanes: &[u32], args: &[&[Value]], own: usize) -> Outcome<Value> {
    let lane = lanes[own];
    let within = |span| {
        (0..lanes.len()).filter(move |&other| match span {
            Span::Whole => true,
            Span::Inclusive => lanes[other] <= lane,
            Span::Exclusive => lanes[other] < lane,
            Span::Cluster(size) => lanes[other] / size == lane / size,
        })
    };
    let votes = |span| within(span).filter(|&other| args[0][other][0] != 0);
    let scalar = match op {
        Subgroup::Elect => (own == 0).into(),
        Subgroup::All => (votes(Span::Whole).count() == lanes.len()).into(),
        Subgroup::Any => (votes(Span::Whole).count() > 0).into(),
        Subgroup::AllEqual => args[0].iter().all(|value| *value == args[0][0]).into(),
        Subgroup::Ballot => votes(Span::Whole).map(|other| 1u64 << lanes[other]).sum::<u64>() & 0xffff_ffff,
        Subgroup::BallotCount(span) => votes(span).count() as u64,
        Subgroup::LowestLane => lanes[0].into(),
        Subgroup::HighestLane => lanes[lanes.len() - 1].into(),
        Subgroup::BroadcastFirst => return Ok(args[0][0].clone()),
        Subgroup::Combine(op, span) => {
            let component = |index| {
                let combine = |sum, other: usize| {
                    let value: &Value = &args[0][other];
                    scalar::apply(op, ty, ty, [sum, value[index], 0, 0])
                };
                within(span).try_fold(scalar::identity(op, ty), combine)
            };
            return (0..ty.len as usize).map(component).collect();
        }
        Subgroup::Shuffle(source) => {
            let operand = args[1][own][0] as u32;
            require(operand < 128, "a shuffle across more than any subgroup")?;
            let source = match source {
                Source::Lane => operand,
                Source::Xor => lane ^ operand,
                Source::Up => lane.wrapping_sub(operand),
                Source::Down => lane + operand,
                Source::Broadcast(source) => source,
                Source::QuadBroadcast(source) => lane & !3 | source,
                Source::QuadSwap(bits) => lane ^ bits,
            };
            return Ok(args[0][lanes.iter().position(|&other| other == source).unwrap_or(own)].clone());
        }
    };
    Ok(smallvec![scalar])
}
