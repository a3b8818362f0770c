//! Finding accesses to neighbouring bytes, such as a vector's components, which a lane can make at once.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::facts::Facts;
use super::routines::ROW_BYTES;
use crate::ir::{Access, Function, Node, Op, Stability, Value, operand};

/// Loads further apart than this stay apart, because the earlier load would tie up registers.
const MAX_LOAD_DISTANCE: usize = 256;

/// Accesses of one size whose positions differ by constants and lie within a row.
pub struct Group {
    /// The displacement of the first byte.
    pub start: u32,
    /// Each access, with its distance from the start and its size.
    pub members: Vec<(Value, u32, u32)>,
}

impl Group {
    pub fn single(value: Value, access: Access) -> Self {
        Self { start: access.displacement, members: vec![(value, 0, access.bytes.into())] }
    }

    pub fn bytes(&self) -> u32 {
        self.members.iter().map(|&(_, distance, bytes)| distance + bytes).max().unwrap_or(0)
    }
}

/// Loads are made at their first member, and stores at their last.
#[derive(Default)]
pub struct Groups {
    by_member: FxHashMap<Value, Rc<Group>>,
    /// The number of groups of loads that use each vector of offsets.
    sharing: FxHashMap<Value, usize>,
}

/// Accesses in the order of the body.
type Candidates = Vec<(Value, Access)>;

impl Groups {
    pub fn new(function: &Function, facts: &Facts) -> Self {
        let mut groups = Self::default();
        let mut loads = FxHashMap::<_, Candidates>::default();
        let mut stores = Candidates::new();
        for &node in &function.body {
            let (value, inst) = match node {
                Node::Inst(value) => (value, &function[value]),
                _ => {
                    groups.partition(function, std::mem::take(&mut stores), true);
                    continue;
                }
            };
            let continues = |&(first, _): &(Value, Access)| {
                function[first].args[..operand::MASK] == inst.args[..operand::MASK]
            };
            match inst.op {
                Op::Store(_) if stores.first().is_none_or(continues) => {}
                op if !op.is_pure() => groups.partition(function, std::mem::take(&mut stores), true),
                _ => {}
            }
            match inst.op {
                Op::Store(access) => stores.push((value, access)),
                Op::Load(access, stability)
                    if stability != Stability::Volatile && function.is_varying(value) =>
                {
                    let position = |value: Value| function.position_of(value);
                    let open = loads
                        .entry((inst.args.clone(), stability, facts.scope_end[value.index()]))
                        .or_default();
                    if open
                        .first()
                        .is_some_and(|&(first, _)| position(value) - position(first) > MAX_LOAD_DISTANCE)
                    {
                        groups.partition(function, std::mem::take(open), false);
                    }
                    open.push((value, access));
                }
                _ => {}
            }
        }
        loads.into_values().for_each(|candidates| groups.partition(function, candidates, false));
        groups
    }

    pub fn sharing(&self, offsets: Value) -> usize {
        self.sharing.get(&offsets).copied().unwrap_or(0)
    }

    /// Stores must cover their bytes exactly once.
    fn partition(&mut self, function: &Function, mut candidates: Candidates, are_stores: bool) {
        candidates.sort_by_key(|(_, access)| access.displacement as i32);
        let overlap = |pair: &[(Value, Access)]| {
            pair[1].1.displacement.wrapping_sub(pair[0].1.displacement) < pair[0].1.bytes.into()
        };
        if are_stores && candidates.windows(2).any(overlap) {
            return;
        }
        let mut candidates = candidates.into_iter().peekable();
        while let Some((first, access)) = candidates.next() {
            let mut group = Group::single(first, access);
            while let Some(&(value, access)) = candidates.peek() {
                let (distance, bytes) =
                    (access.displacement.wrapping_sub(group.start), u32::from(access.bytes));
                if distance > ROW_BYTES - bytes
                    || bytes != group.members[0].2
                    || !distance.is_multiple_of(bytes.min(4))
                    || (are_stores && distance != group.bytes())
                {
                    break;
                }
                group.members.push((value, distance, bytes));
                candidates.next();
            }
            *self.sharing.entry(function[first].args[operand::OFFSET]).or_default() +=
                usize::from(!are_stores);
            if group.members.len() > 1 {
                let group = Rc::new(group);
                self.by_member.extend(group.members.iter().map(|member| (member.0, group.clone())));
            }
        }
    }

    pub fn of(&self, value: Value, access: Access) -> Rc<Group> {
        self.by_member.get(&value).cloned().unwrap_or_else(|| Rc::new(Group::single(value, access)))
    }
}
