//! Operations across the lanes of a subgroup, all built from shuffles and ballots.

use super::{Alu, Builder, Op, Ty, Value, Values};
use crate::SUBGROUP_SIZE;

/// A lane's view of its subgroup.
#[derive(Clone, Copy)]
pub struct Subgroup<'a> {
    pub b: &'a Builder,
    /// Its number there.
    pub lane: Value,
    /// Whether it takes part.
    pub active: Value,
}

impl Builder {
    pub fn shuffle(&self, value: Value, lane: Value) -> Value {
        match self.ty(value) {
            Ty::Bool => self.ne(self.shuffle(self.replace(value, 1, self.word(0)), lane), 0),
            Ty::B64 => {
                let halves: Values =
                    self.regroup(&[value], 64, 32).iter().map(|&x| self.shuffle(x, lane)).collect();
                self.regroup(&halves, 32, 64)[0]
            }
            _ => self.emit(Op::Shuffle, Ty::B32, &[value, lane]),
        }
    }

    pub fn lowest_bit(&self, bits: Value) -> Value {
        self.unary(Alu::CountOnes, self.sub(self.and(bits, self.neg(bits)), 1))
    }

    /// The operand with which `alu` changes no number of `width` bits that has the type of `model`.
    pub fn identity(&self, alu: Alu, model: Value, width: u32) -> Value {
        let sign_bit = 1u64 << (width - 1);
        match alu {
            Alu::Mul => self.like(model, 1),
            Alu::FMul => self.like(model, 1.0),
            Alu::FMin => self.like(model, f64::INFINITY),
            Alu::FMax => self.like(model, f64::NEG_INFINITY),
            Alu::SMin => self.like(model, sign_bit - 1),
            Alu::SMax => self.like(model, sign_bit.wrapping_neg()),
            Alu::UMin | Alu::And => self.like(model, -1),
            _ => self.like(model, 0),
        }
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
        self.b.lowest_bit(self.ballot(self.b.boolean(true)))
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
        let from_below =
            |x, distance: u32| b.select(b.ult(lane, distance), identity, b.shuffle(x, b.sub(lane, distance)));
        let own = b.select(active, value, identity);
        let first = if is_inclusive { own } else { from_below(own, 1) };
        (0..SUBGROUP_SIZE.ilog2()).fold(first, |x, level| self.combine(alu, from_below(x, 1 << level), x))
    }

    /// Combines the values of each `cluster` lanes. Idle lanes get the result too.
    pub fn reduce(self, alu: Alu, identity: Value, value: Value, cluster: u32) -> Value {
        let Self { b, lane, active } = self;
        let across = |x, level: u32| self.combine(alu, x, b.shuffle(x, b.xor(lane, 1u32 << level)));
        (0..cluster.ilog2()).fold(b.select(active, value, identity), across)
    }
}
