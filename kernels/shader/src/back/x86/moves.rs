//! Copies between registers and memory, and sets of copies that happen at once.

use iced_x86::{Code, Register};
use rustc_hash::FxHashMap;

use super::asm::{Arg, Asm, Masking, Mem};
use super::layout::{TEMP, TEMP_MASK};
use super::mir::Class;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Location {
    Reg(Register),
    Mem(Mem),
}

impl From<Location> for Arg {
    fn from(location: Location) -> Self {
        match location {
            Location::Reg(register) => register.into(),
            Location::Mem(memory) => memory.into(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Move {
    pub class: Class,
    pub to: Location,
    pub from: Location,
}

fn temporaries(class: Class) -> [Location; 2] {
    let registers = match class {
        Class::Scalar => [Register::RAX, Register::RCX],
        Class::Vector => [TEMP[0], TEMP[1]],
        Class::Mask => [Register::K0, TEMP_MASK],
    };
    registers.map(Location::Reg)
}

impl Move {
    /// Leaves the flags alone.
    pub fn emit(self, asm: &mut Asm) {
        let [load, store] = match self.class {
            Class::Scalar => [Code::Mov_r64_rm64, Code::Mov_rm64_r64],
            Class::Vector => [Code::EVEX_Vmovdqa32_zmm_k1z_zmmm512, Code::EVEX_Vmovdqa32_zmmm512_k1z_zmm],
            Class::Mask => [Code::VEX_Kmovw_kr_km16, Code::VEX_Kmovw_m16_kr],
        };
        match (self.to, self.from) {
            (to, from) if to == from => {}
            (Location::Reg(_), _) => asm.emit(load, &[self.to.into(), self.from.into()], Masking::None),
            (_, Location::Reg(_)) => asm.emit(store, &[self.to.into(), self.from.into()], Masking::None),
            _ => {
                let between = temporaries(self.class)[0];
                Self { to: between, ..self }.emit(asm);
                Self { from: between, ..self }.emit(asm);
            }
        }
    }
}

/// Emits moves with distinct targets so that each reads what its source held before any of them.
pub fn emit_all(asm: &mut Asm, mut moves: Vec<Move>) {
    moves.retain(|copy| copy.to != copy.from);
    let mut readers = FxHashMap::<Location, usize>::default();
    moves.iter().for_each(|copy| *readers.entry(copy.from).or_default() += 1);
    let mut pending: FxHashMap<Location, Move> = moves.iter().map(|&copy| (copy.to, copy)).collect();
    for first in &moves {
        let mut target = first.to;
        while readers.get(&target).is_none_or(|&count| count == 0)
            && let Some(copy) = pending.remove(&target)
        {
            copy.emit(asm);
            readers.entry(copy.from).and_modify(|count| *count -= 1);
            target = copy.from;
        }
    }
    // Only cycles are left.
    for first in moves {
        if pending.contains_key(&first.to) {
            let saved = temporaries(first.class)[1];
            Move { to: saved, from: first.to, ..first }.emit(asm);
            let mut target = first.to;
            while let Some(copy) = pending.remove(&target) {
                Move { from: if copy.from == first.to { saved } else { copy.from }, ..copy }.emit(asm);
                target = copy.from;
            }
        }
    }
}
