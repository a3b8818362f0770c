//! Merging a chunk's atomic updates of one address into one.

use crate::ir::{Access, Alu, Atomic, Builder, CHUNK_LANES, Op, Value, Values, operand};
use crate::library::subgroup::{self, Subgroup};

/// The update as one atomic for each chunk, if all lanes have the same address.
pub fn merge(b: &Builder, access: Access, atomic: Atomic, args: &[Value]) -> Option<Value> {
    let Atomic::Update(alu) = atomic else { return None };
    let (active, data) = (args[operand::MASK], args[operand::DATA]);
    // A float sum is not the same in another grouping.
    if alu == Alu::FAdd || args[..operand::MASK].iter().any(|&arg| b.is_varying(arg)) {
        return None;
    }
    let lane = b.and(b.lane(), CHUNK_LANES - 1);
    let (subgroup, identity) = (
        Subgroup { b, size: CHUNK_LANES, position: lane, active },
        subgroup::identity(b, alu, data, b.ty(data).width()),
    );
    let lanes = subgroup.ballot(b.boolean(true));
    let lower_lanes = b.and(lanes, b.sub(b.shl(b.word(1), lane), 1));
    let [total, below] = if alu == Alu::Add && !b.is_varying(data) {
        [lanes, lower_lanes].map(|lanes| b.mul(b.fit(b.unary(Alu::CountOnes, lanes), data), data))
    } else {
        [subgroup.reduce(alu, identity, data, CHUNK_LANES), subgroup.scan(alu, identity, data, false)]
    };
    let mut args = Values::from_slice(args);
    (args[operand::MASK], args[operand::DATA]) = (b.and(active, b.eq(lower_lanes, 0)), total);
    let old = b.emit(Op::Atomic(access, atomic), b.ty(data), &args);
    Some(b.alu(alu, &[subgroup::shuffle(b, old, subgroup.first_lane()), below]))
}
