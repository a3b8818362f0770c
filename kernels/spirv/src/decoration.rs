//! Decorations, including those applied through groups.

use std::collections::BTreeMap;

use spirv::{Decoration, Op};

use crate::{Id, Instruction, Module, Result, unsupported};

/// Stands for the target itself where a member number goes.
const WHOLE: u32 = u32::MAX;
/// The most decorations that a module may apply, counting each use of a group.
const MAX_DECORATIONS: usize = 1 << 22;

/// The operands of each decoration, by target, member and kind.
#[derive(Debug, Default)]
pub(crate) struct Decorations<'a> {
    operands: BTreeMap<(Id, u32, u32), &'a [u32]>,
    applied: usize,
}

impl<'a> Decorations<'a> {
    /// Records an annotation instruction.
    pub(crate) fn add(&mut self, inst: Instruction<'a>) -> Result<()> {
        let first = inst.word(0)?;
        match inst.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                self.insert((first, WHOLE, inst.word(1)?), inst.rest(2))
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                self.insert((first, inst.word(1)?, inst.word(2)?), inst.rest(3))
            }
            Op::GroupDecorate => inst.rest(1).iter().try_for_each(|&id| self.apply_group(first, id, WHOLE)),
            Op::GroupMemberDecorate => {
                inst.rest(1).chunks_exact(2).try_for_each(|pair| self.apply_group(first, pair[0], pair[1]))
            }
            _ => Ok(()),
        }
    }

    fn insert(&mut self, key: (Id, u32, u32), operands: &'a [u32]) -> Result<()> {
        self.operands.insert(key, operands);
        self.applied += 1;
        if self.applied > MAX_DECORATIONS {
            return Err(unsupported!("more than {MAX_DECORATIONS} decorations"));
        }
        Ok(())
    }

    fn apply_group(&mut self, group: Id, target: Id, member: u32) -> Result<()> {
        let entries = self.operands.range((group, WHOLE, 0)..=(group, WHOLE, u32::MAX));
        let entries: Vec<_> = entries.map(|(key, &operands)| (key.2, operands)).collect();
        entries.into_iter().try_for_each(|(kind, operands)| self.insert((target, member, kind), operands))
    }
}

impl<'a> Module<'a> {
    /// The operands of a decoration of `id`, if it has that decoration.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<&'a [u32]> {
        self.member_decoration(id, WHOLE, kind)
    }

    /// The first operand of a decoration of `id`.
    pub fn decoration_word(&self, id: Id, kind: Decoration) -> Option<u32> {
        self.decoration(id, kind)?.first().copied()
    }

    /// The operands of a decoration of a structure's member, if it has that decoration.
    pub fn member_decoration(&self, structure: Id, member: u32, kind: Decoration) -> Option<&'a [u32]> {
        self.decorations.operands.get(&(structure, member, kind as u32)).copied()
    }

    /// The first operand of a decoration of a structure's member.
    pub fn member_decoration_word(&self, structure: Id, member: u32, kind: Decoration) -> Option<u32> {
        self.member_decoration(structure, member, kind)?.first().copied()
    }
}
