//! When each virtual register is defined and used. A position is an index into the function's body.

use std::ops::Range;

use smallvec::SmallVec;

use super::ir::{MachineFunction, Operation, Statement, VReg};

#[derive(Clone, Default)]
pub struct Lifetime {
    pub defined: usize,
    /// The last position that needs it. A value from outside a loop is needed until the loop ends.
    pub until: usize,
    uses: SmallVec<[u32; 4]>,
    /// The phi that this value feeds.
    pub feeds: Option<VReg>,
    /// The phi whose spill slot it shares, which saves a copy in each iteration.
    pub shares_slot_of: Option<VReg>,
    /// The last position that needs its spill slot.
    pub slot_until: usize,
}

pub struct Lifetimes {
    lifetimes: Vec<Lifetime>,
    /// At the position of each `Loop`, that of its end.
    pub loop_ends: Vec<usize>,
}

impl std::ops::Index<VReg> for Lifetimes {
    type Output = Lifetime;

    fn index(&self, vreg: VReg) -> &Lifetime {
        &self.lifetimes[vreg.index()]
    }
}

impl Lifetimes {
    pub fn new<O: Operation>(function: &MachineFunction<O>) -> Self {
        let loop_ends = loop_ends(function);
        let mut all = vec![Lifetime::default(); function.classes.len()];
        let mut open_loops = Vec::new();
        for (position, statement) in function.body.iter().enumerate() {
            statement.for_each_use(|vreg| {
                let lifetime = &mut all[vreg.index()];
                let entered = open_loops.get(open_loops.partition_point(|&start| start < lifetime.defined));
                lifetime.until = lifetime.until.max(entered.map_or(position, |&start| loop_ends[start]));
                lifetime.slot_until = lifetime.until;
                lifetime.uses.push(position as u32);
            });
            match statement {
                Statement::Do(instruction) => {
                    instruction.results().for_each(|vreg| all[vreg.index()].defined = position);
                }
                Statement::Loop(phis) => {
                    // Just inside the loop.
                    phis.iter().for_each(|&(phi, _)| all[phi.index()].defined = position + 1);
                    open_loops.push(position);
                }
                Statement::EndLoop(_) => drop(open_loops.pop()),
                _ => {}
            }
        }
        let mut lifetimes = Self { lifetimes: all, loop_ends };
        for (start, statement) in function.body.iter().enumerate() {
            if let Statement::Loop(_) = statement {
                lifetimes.coalesce_phis(function, start);
            }
        }
        lifetimes
    }

    /// Links each phi of the loop at `start` with its next value, so that the two can be kept in one place.
    fn coalesce_phis<O: Operation>(&mut self, function: &MachineFunction<O>, start: usize) {
        let end = self.loop_ends[start];
        let Statement::EndLoop(phis) = &function.body[end] else { unreachable!("a loop ends there") };
        for &(phi, next) in phis {
            let mut slot_until = self[phi].slot_until.max(end);
            let Lifetime { defined, until, feeds, .. } = self[next];
            let is_result = match &function.body[defined] {
                Statement::Do(instruction) => instruction.results().any(|result| result == next),
                _ => false,
            };
            if feeds.is_none() && defined > start && is_result {
                self.lifetimes[next.index()].feeds = Some(phi);
                if self[phi].until <= defined {
                    self.lifetimes[next.index()].shares_slot_of = Some(phi);
                    slot_until = slot_until.max(until);
                }
            }
            self.lifetimes[phi.index()].slot_until = slot_until;
        }
    }

    pub fn uses_within(&self, vreg: VReg, positions: Range<usize>) -> usize {
        let before = |position| self[vreg].uses.partition_point(|&used| (used as usize) < position);
        before(positions.end) - before(positions.start)
    }

    /// The first use at or after `position`.
    pub fn next_use(&self, vreg: VReg, position: usize) -> Option<usize> {
        let uses = &self[vreg].uses;
        uses.get(uses.partition_point(|&used| (used as usize) < position)).map(|&used| used as usize)
    }
}

fn loop_ends<O: Operation>(function: &MachineFunction<O>) -> Vec<usize> {
    let mut ends = vec![0; function.body.len()];
    let mut open = Vec::new();
    for (position, statement) in function.body.iter().enumerate() {
        match statement {
            Statement::Loop(_) => open.push(position),
            Statement::EndLoop(_) => ends[open.pop().expect("loops nest")] = position,
            _ => {}
        }
    }
    ends
}
