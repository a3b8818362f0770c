//! The queue of invocations that were set aside. It lies in the private memory, and is empty between tasks.

use crate::ir::{Alu, Builder, Node, Op, Stability, Ty, Value, Values, region};

/// The queue's length comes first, and its entries from here on.
const FIRST_ENTRY: u32 = 64;
/// No load of the shader's own has this.
const STABILITY: Stability = Stability::Epoch(u32::MAX);

pub struct Queue {
    lanes: u32,
    types: Vec<Ty>,
    entry_bytes: u32,
}

/// The number of active lanes of the wave in which `condition` holds.
pub fn population(b: &Builder, condition: Value) -> Value {
    b.unary(Alu::Narrow, b.unary(Alu::CountOnes, lane_bits(b, condition)))
}

fn lane_bits(b: &Builder, condition: Value) -> Value {
    b.emit(Op::LaneBits, Ty::B64, &[b.and(b.active(), condition)])
}

fn load(b: &Builder, offset: Value) -> Value {
    b.access(|access| Op::Load(access, STABILITY), 4, [b.word(region::PRIVATE), offset, b.boolean(true)], &[])
}

fn store(b: &Builder, offset: Value, word: Value) {
    b.access(Op::Store, 4, [b.word(region::PRIVATE), offset, b.boolean(true)], &[word]);
}

impl Queue {
    /// Each entry holds a value of each type.
    pub fn new(lanes: u32, types: Vec<Ty>) -> Self {
        let entry_bytes = types.iter().map(|ty| ty.width().max(32) / 8).sum();
        Self { lanes, types, entry_bytes }
    }

    /// A wave is worth breaking up if it has no more lanes than this.
    pub fn few_lanes(&self) -> u32 {
        self.lanes / 2
    }

    /// The queue holds less than a wave, and one more wave may add to that.
    pub fn private_bytes(&self) -> u32 {
        2 * self.entry_bytes + FIRST_ENTRY.div_ceil(self.lanes)
    }

    fn entry(&self, b: &Builder, index: Value) -> Value {
        b.add(b.mul(index, self.entry_bytes), FIRST_ENTRY)
    }

    pub fn push(&self, b: &Builder, condition: Value, values: impl Iterator<Item = Value>) {
        b.open(Node::If(condition));
        let (length, lane) = (load(b, b.word(0)), b.lane());
        let lower_lanes = |(half, bits): (u32, Value)| {
            let lane = b.sub(lane, 32 * half);
            let lower = b.replace(
                b.slt(lane, 0),
                0,
                b.replace(b.slt(lane, 32), b.sub(b.shl(b.word(1), lane), 1), b.word(u32::MAX)),
            );
            b.unary(Alu::CountOnes, b.and(bits, lower))
        };
        let halves = b.regroup(&[lane_bits(b, b.boolean(true))], 64, 32);
        let entry =
            self.entry(b, (0..).zip(halves).map(lower_lanes).fold(length, |sum, count| b.add(sum, count)));
        let words = values.flat_map(|value| match b.ty(value) {
            Ty::Bool => Values::from_slice(&[b.replace(value, 1, b.word(0))]),
            ty => b.regroup(&[value], ty.width(), 32),
        });
        let words: Vec<_> = words.collect();
        (0u32..).zip(words).for_each(|(index, word)| store(b, b.add(entry, 4 * index), word));
        store(b, b.word(0), b.add(length, population(b, b.boolean(true))));
        b.close();
    }

    /// Runs `body` on each full wave of entries, and if this `is_last` on the remainder too. `body` gets their
    /// values, and the number of lanes at which it may push them back.
    pub fn drain(&self, b: &Builder, is_last: Value, body: impl FnOnce(&[Value], Value)) {
        let (wanted, lane) = (b.replace(is_last, 1, b.word(self.lanes)), b.lane());
        b.open(Node::Loop);
        let length = b.access(
            |access| Op::Load(access, Stability::Volatile),
            4,
            [b.word(region::PRIVATE), b.word(0), b.boolean(true)],
            &[],
        );
        b.proceed_while(b.not(b.ult(length, wanted)));
        let taken = b.umin(length, self.lanes);
        let rest = b.sub(length, taken);
        store(b, b.word(0), rest);
        let entry = self.entry(b, b.add(rest, lane));
        let mut words = (0u32..).map(|index| load(b, b.add(entry, 4 * index)));
        let mut word = || words.next().expect("there is no end to them");
        let values = self.types.iter().map(|ty| match ty {
            Ty::Bool => b.ne(word(), 0),
            Ty::B64 => b.regroup(&[word(), word()], 32, 64)[0],
            _ => word(),
        });
        let values: Vec<_> = values.collect();
        b.open(Node::If(b.ult(lane, taken)));
        body(&values, b.replace(b.and(is_last, b.eq(rest, 0)), 0, b.word(self.few_lanes())));
        b.close();
        b.close();
    }
}
