//! Operations across the lanes of a subgroup, all built from shuffles and ballots.

use crate::ir::{Alu, Builder, CHUNK_LANES, Op, Ty, Value, Values};

/// A lane's view of its subgroup.
#[derive(Clone, Copy)]
pub struct Subgroup<'a> {
    pub b: &'a Builder,
    /// The number of its lanes: a power of two, up to 64.
    pub size: u32,
    /// The lane's number in the subgroup, or in the chunk if that is larger.
    pub position: Value,
    /// Whether it takes part.
    pub active: Value,
}

/// Moves a value of any type between lanes, with what moves one word.
fn by_words(b: &Builder, value: Value, move_word: &dyn Fn(Value) -> Value) -> Value {
    match b.ty(value) {
        Ty::Bool => b.ne(move_word(b.replace(value, 1, b.word(0))), 0),
        Ty::B64 => {
            let halves: Values = b.regroup(&[value], 64, 32).iter().map(|&half| move_word(half)).collect();
            b.regroup(&halves, 32, 64)[0]
        }
        _ => move_word(value),
    }
}

/// `value` as a `lane` of the same chunk has it.
pub fn shuffle(b: &Builder, value: Value, lane: Value) -> Value {
    by_words(b, value, &|word| b.emit(Op::Shuffle, Ty::B32, &[word, lane]))
}

fn swap_chunks(b: &Builder, value: Value, bits: u32) -> Value {
    by_words(b, value, &|word| b.emit(Op::SwapChunks(bits as u8), Ty::B32, &[word]))
}

pub fn count_bits(b: &Builder, bits: Value) -> Value {
    let words = b.regroup(&[bits], b.ty(bits).width(), 32);
    words.iter().fold(b.word(0), |count, &word| b.add(count, b.unary(Alu::CountOnes, word)))
}

pub fn lowest_bit(b: &Builder, bits: Value) -> Value {
    count_bits(b, b.sub(b.and(bits, b.neg(bits)), 1))
}

pub fn highest_bit(b: &Builder, bits: Value) -> Value {
    let highest = |word| b.sub(b.word(31), b.unary(Alu::LeadingZeros, word));
    match b.regroup(&[bits], b.ty(bits).width(), 32)[..] {
        [low, high] => b.select(b.eq(high, 0), highest(low), b.add(highest(high), 32)),
        _ => highest(bits),
    }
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
    /// The lane's number in the subgroup.
    pub fn lane(self) -> Value {
        if self.size < CHUNK_LANES { self.b.and(self.position, self.size - 1) } else { self.position }
    }

    /// A set of lanes is one bit for each, in a word or in 64 bits. This one has them all.
    pub fn all_lanes(self) -> Value {
        self.b.constant(Ty::holding(self.size), u64::MAX >> (64 - self.size))
    }

    /// The set of one `lane`.
    pub fn only(self, lane: Value) -> Value {
        let (b, model) = (self.b, self.all_lanes());
        b.shl(b.like(model, 1), b.fit(lane, model))
    }

    /// `value` as lane `source` has it, modulo the size.
    pub fn shuffle(self, value: Value, source: Value) -> Value {
        let Self { b, size, position, .. } = self;
        if size < CHUNK_LANES {
            return shuffle(b, value, b.or(b.and(position, !(size - 1)), b.and(source, size - 1)));
        }
        (1..size / CHUNK_LANES).fold(shuffle(b, value, source), |others, bits| {
            let distance = b.and(b.xor(source, position), size - CHUNK_LANES);
            let there = shuffle(b, swap_chunks(b, value, bits), source);
            b.select(b.eq(distance, bits * CHUNK_LANES), there, others)
        })
    }

    /// The active lanes in which `condition` holds.
    pub fn ballot(self, condition: Value) -> Value {
        let Self { b, size, position, active } = self;
        let in_chunk = b.emit(Op::Ballot, Ty::B32, &[b.and(active, b.expect(condition, Ty::Bool))]);
        if size == CHUNK_LANES {
            return in_chunk;
        }
        let all = self.all_lanes();
        if size < CHUNK_LANES {
            return b.and(b.shr(in_chunk, b.and(position, !(size - 1))), all);
        }
        let placed = b.shl(b.fit(in_chunk, all), b.fit(b.and(position, !(CHUNK_LANES - 1)), all));
        (0..(size / CHUNK_LANES).ilog2())
            .fold(placed, |bits, level| b.or(bits, swap_chunks(b, bits, 1 << level)))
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
        let (b, lane) = (self.b, self.lane());
        let from_below = |x, distance: u32| {
            b.select(b.ult(lane, distance), identity, self.shuffle(x, b.sub(lane, distance)))
        };
        let own = b.select(self.active, value, identity);
        let first = if is_inclusive { own } else { from_below(own, 1) };
        (0..self.size.ilog2()).fold(first, |x, level| self.combine(alu, from_below(x, 1 << level), x))
    }

    /// Combines the values of each `cluster` lanes. Idle lanes get the result too.
    pub fn reduce(self, alu: Alu, identity: Value, value: Value, cluster: u32) -> Value {
        let Self { b, position, active, .. } = self;
        let across = |x, level: u32| {
            let other = match 1u32 << level {
                distance @ ..CHUNK_LANES => shuffle(b, x, b.xor(position, distance)),
                distance => swap_chunks(b, x, distance / CHUNK_LANES),
            };
            self.combine(alu, x, other)
        };
        (0..cluster.ilog2()).fold(b.select(active, value, identity), across)
    }
}
