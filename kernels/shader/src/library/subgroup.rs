//! Operations across the lanes of a subgroup, all built from shuffles and ballots.

use crate::ir::{Alu, Builder, Op, SUBGROUP_SIZE, Ty, Value, Values};

/// A lane's view of its subgroup.
#[derive(Clone, Copy)]
pub struct Subgroup<'a> {
    pub b: &'a Builder,
    /// Its number there.
    pub lane: Value,
    /// Whether it takes part.
    pub active: Value,
}

pub fn shuffle(b: &Builder, value: Value, lane: Value) -> Value {
    match b.ty(value) {
        Ty::Bool => b.ne(shuffle(b, b.replace(value, 1, b.word(0)), lane), 0),
        Ty::B64 => {
            let halves: Values = b.regroup(&[value], 64, 32).iter().map(|&x| shuffle(b, x, lane)).collect();
            b.regroup(&halves, 32, 64)[0]
        }
        _ => b.emit(Op::Shuffle, Ty::B32, &[value, lane]),
    }
}

pub fn lowest_bit(b: &Builder, bits: Value) -> Value {
    b.unary(Alu::CountOnes, b.sub(b.and(bits, b.neg(bits)), 1))
}

/// The operand with which `alu` changes no number of `width` bits that has the type of `model`.
pub fn identity(b: &Builder, alu: Alu, model: Value, width: u32) -> Value {
    let sign_bit = 1u64 << (width - 1);
    match alu {
        Alu::Mul => b.like(model, 1),
        Alu::FMul => b.like(model, 1.0),
        Alu::FMin => b.like(model, f64::INFINITY),
        Alu::FMax => b.like(model, f64::NEG_INFINITY),
        Alu::SMin => b.like(model, sign_bit - 1),
        Alu::SMax => b.like(model, sign_bit.wrapping_neg()),
        Alu::UMin | Alu::And => b.like(model, -1),
        _ => b.like(model, 0),
    }
}

impl Subgroup<'_> {
    /// The active lanes in which `condition` holds.
    pub fn ballot(self, condition: Value) -> Value {
        let b = self.b;
        b.emit(Op::Ballot, Ty::B32, &[b.and(self.active, b.expect(condition, Ty::Bool))])
    }

    /// The lowest active lane.
    pub fn first_lane(self) -> Value {
        lowest_bit(self.b, self.ballot(self.b.boolean(true)))
    }

    fn combine(self, alu: Alu, x: Value, y: Value) -> Value {
        if matches!(alu, Alu::FMin | Alu::FMax) {
            self.b.extreme(alu, x, y)
        } else {
            self.b.alu(alu, &[x, y])
        }
    }

    /// Combines the values of the lower lanes, and of this one if the scan `is_inclusive`.
    pub fn scan(self, alu: Alu, identity: Value, value: Value, is_inclusive: bool) -> Value {
        let Self { b, lane, active } = self;
        let from_below = |x, distance: u32| {
            b.select(b.ult(lane, distance), identity, shuffle(b, x, b.sub(lane, distance)))
        };
        let own = b.select(active, value, identity);
        let first = if is_inclusive { own } else { from_below(own, 1) };
        (0..SUBGROUP_SIZE.ilog2()).fold(first, |x, level| self.combine(alu, from_below(x, 1 << level), x))
    }

    /// Combines the values of each `cluster` lanes. Idle lanes get the result too.
    pub fn reduce(self, alu: Alu, identity: Value, value: Value, cluster: u32) -> Value {
        let Self { b, lane, active } = self;
        let across = |x, level: u32| self.combine(alu, x, shuffle(b, x, b.xor(lane, 1u32 << level)));
        (0..cluster.ilog2()).fold(b.select(active, value, identity), across)
    }
}
