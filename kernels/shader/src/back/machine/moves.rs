//! Where values are kept, and copies between those places.

use rustc_hash::FxHashMap;

use super::ir::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// One of the registers of a class that the allocator hands out.
    Register(Class, u8),
    /// One of the two registers of a class that the target keeps free between instructions.
    Temporary(Class, u8),
    /// A spill slot, at this offset in the wave's memory.
    Slot(i32),
    /// A constant, at this offset in the scratch memory.
    Constant(i32),
}

impl Location {
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Slot(_) | Self::Constant(_))
    }
}

/// A copy, which must leave the flags alone.
#[derive(Clone, Copy)]
pub struct Move {
    pub class: Class,
    pub to: Location,
    pub from: Location,
}

impl Move {
    /// Gives `emit` the copies that do this one, none of them from memory to memory.
    fn legalize(self, emit: &mut impl FnMut(Self)) {
        if self.to.is_memory() && self.from.is_memory() {
            let between = Location::Temporary(self.class, 0);
            emit(Self { to: between, ..self });
            emit(Self { from: between, ..self });
        } else {
            emit(self);
        }
    }
}

/// Orders parallel moves, whose targets differ, so that each reads what its source held before any of them.
pub fn sequence(mut moves: Vec<Move>, mut emit: impl FnMut(Move)) {
    moves.retain(|copy| copy.to != copy.from);
    let mut readers = FxHashMap::<Location, usize>::default();
    for copy in &moves {
        *readers.entry(copy.from).or_default() += 1;
    }
    let mut pending: FxHashMap<Location, Move> = moves.iter().map(|&copy| (copy.to, copy)).collect();
    for first in &moves {
        let mut target = first.to;
        while readers.get(&target).is_none_or(|&count| count == 0)
            && let Some(copy) = pending.remove(&target)
        {
            copy.legalize(&mut emit);
            readers.entry(copy.from).and_modify(|count| *count -= 1);
            target = copy.from;
        }
    }
    // Only cycles are left.
    for first in moves {
        if pending.contains_key(&first.to) {
            let saved = Location::Temporary(first.class, 1);
            emit(Move { to: saved, from: first.to, ..first });
            let mut target = first.to;
            while let Some(copy) = pending.remove(&target) {
                let from = if copy.from == first.to { saved } else { copy.from };
                Move { from, ..copy }.legalize(&mut emit);
                target = copy.from;
            }
        }
    }
}
