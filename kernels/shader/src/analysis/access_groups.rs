//! Finds accesses to neighbouring bytes, such as a vector's components, which a lane can make at once.

use std::mem::take;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Analyzed;
use crate::ir::{Access, Function, Node, Op, Stability, Value, operand};

/// A row is the bytes that one lane loads or stores at once. This is the longest.
pub const ROW_BYTES: u32 = 16;
/// Loads further apart than this stay apart, because the earlier load would tie up registers.
const MAX_LOAD_DISTANCE: usize = 256;

#[derive(Clone, Copy)]
pub struct Member {
    pub access: Value,
    /// From the start of the group.
    pub distance: u32,
    pub bytes: u32,
}

/// Accesses of one size whose positions differ by constants and lie within a row.
pub struct AccessGroup {
    /// The displacement of the first byte.
    pub start: u32,
    pub members: Vec<Member>,
}

impl AccessGroup {
    pub fn single(value: Value, access: Access) -> Self {
        let member = Member { access: value, distance: 0, bytes: access.bytes.into() };
        Self { start: access.displacement, members: vec![member] }
    }

    pub fn bytes(&self) -> u32 {
        self.members.iter().map(|member| member.distance + member.bytes).max().unwrap_or(0)
    }

    /// The member `value`, with those that share a word of the row with it.
    pub fn word_of(&self, value: Value) -> Self {
        let own = self.members.iter().find(|member| member.access == value).expect("the value is a member");
        let mut members = self.members.clone();
        members.retain(|member| member.distance / 4 == own.distance / 4);
        let first = members[0].distance;
        members.iter_mut().for_each(|member| member.distance -= first);
        Self { start: self.start.wrapping_add(first), members }
    }

    /// Stores must leave no gap.
    fn admits(&self, Member { distance, bytes, .. }: Member, is_store: bool) -> bool {
        distance <= ROW_BYTES - bytes
            && bytes == self.members[0].bytes
            && distance.is_multiple_of(bytes.min(4))
            && (!is_store || distance == self.bytes())
    }
}

/// A group of loads may be made at its first member, and a group of stores at its last.
#[derive(Default)]
pub struct AccessGroups {
    by_member: FxHashMap<Value, Rc<AccessGroup>>,
    /// The number of groups of loads that use each vector of offsets.
    load_counts: FxHashMap<Value, usize>,
}

/// Accesses with the same operands, in the order of the body.
type Candidates = Vec<(Value, Access)>;

impl AccessGroups {
    pub fn new(function: &Analyzed) -> Self {
        let mut groups = Self::default();
        let mut loads = FxHashMap::<_, Candidates>::default();
        let mut stores = Candidates::new();
        for (position, &node) in function.body.iter().enumerate() {
            let Node::Inst(value) = node else {
                groups.partition(function, take(&mut stores), true);
                continue;
            };
            let inst = &function[value];
            let has_same_address = |&(first, _): &(Value, Access)| {
                function[first].args[..operand::MASK] == inst.args[..operand::MASK]
            };
            let continues_stores =
                matches!(inst.op, Op::Store(_)) && stores.first().is_none_or(has_same_address);
            if !continues_stores && !inst.op.is_pure() {
                groups.partition(function, take(&mut stores), true);
            }
            match inst.op {
                Op::Store(access) => stores.push((value, access)),
                Op::Load(access, stability)
                    if stability != Stability::Volatile && function.is_varying(value) =>
                {
                    let open = loads
                        .entry((inst.args.clone(), stability, function.scopes().end(value)))
                        .or_default();
                    if open
                        .first()
                        .is_some_and(|&(first, _)| position - function.position_of(first) > MAX_LOAD_DISTANCE)
                    {
                        groups.partition(function, take(open), false);
                    }
                    open.push((value, access));
                }
                _ => {}
            }
        }
        groups.partition(function, stores, true);
        loads.into_values().for_each(|candidates| groups.partition(function, candidates, false));
        groups
    }

    fn partition(&mut self, function: &Function, mut candidates: Candidates, are_stores: bool) {
        candidates.sort_by_key(|(_, access)| access.displacement as i32);
        let overlap = |[(_, a), (_, b)]: &[(Value, Access); 2]| {
            b.displacement.wrapping_sub(a.displacement) < a.bytes.into()
        };
        // Stores that overlap must keep their order.
        if are_stores && candidates.array_windows().any(overlap) {
            return;
        }
        let mut candidates = candidates.into_iter().peekable();
        while let Some((first, access)) = candidates.next() {
            let mut group = AccessGroup::single(first, access);
            while let Some(&(value, access)) = candidates.peek() {
                let distance = access.displacement.wrapping_sub(group.start);
                let member = Member { access: value, distance, bytes: access.bytes.into() };
                if !group.admits(member, are_stores) {
                    break;
                }
                group.members.push(member);
                candidates.next();
            }
            if !are_stores {
                *self.load_counts.entry(function[first].args[operand::OFFSET]).or_default() += 1;
            }
            if group.members.len() > 1 {
                let group = Rc::new(group);
                self.by_member.extend(group.members.iter().map(|member| (member.access, group.clone())));
            }
        }
    }

    pub fn of(&self, value: Value, access: Access) -> Rc<AccessGroup> {
        self.by_member.get(&value).cloned().unwrap_or_else(|| Rc::new(AccessGroup::single(value, access)))
    }

    /// The number of groups of loads with these offsets.
    pub fn loads_with(&self, offsets: Value) -> usize {
        self.load_counts.get(&offsets).copied().unwrap_or(0)
    }
}
