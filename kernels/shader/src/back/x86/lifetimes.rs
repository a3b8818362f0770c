//! When each variable is defined and used, and the memory that it spills to.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use super::asm::Mem;
use super::layout::{VECTOR_BYTES, WAVE, WAVE_HEADER_BYTES};
use super::mir::{Class, Program, Step, Var};

#[derive(Clone, Default)]
pub struct Lifetime {
    pub defined: usize,
    /// The last step that needs it. A value from outside a loop is needed until the loop ends.
    pub until: usize,
    uses: SmallVec<[u32; 4]>,
    /// The phi that this value feeds.
    pub phi: Option<Var>,
    /// The phi whose memory it shares.
    shares: Option<Var>,
    home_until: usize,
    home: Option<Mem>,
}

pub struct Lifetimes {
    lifetimes: Vec<Lifetime>,
    /// For each `Loop`, the position of its end.
    pub ends: Vec<usize>,
    pub wave_bytes: usize,
    vector_bytes: usize,
    /// Offsets of free slots, small and large.
    free: [Vec<i32>; 2],
    taken: BinaryHeap<Reverse<(usize, bool, i32)>>,
}

impl std::ops::Index<Var> for Lifetimes {
    type Output = Lifetime;

    fn index(&self, var: Var) -> &Lifetime {
        &self.lifetimes[var.index()]
    }
}

impl Lifetimes {
    pub fn new(program: &Program, vector_bytes: usize) -> Self {
        let mut ends = vec![0; program.steps.len()];
        let mut loops = Vec::new();
        for (position, step) in program.steps.iter().enumerate() {
            match step {
                Step::Loop(_) => loops.push(position),
                Step::EndLoop(_) => ends[loops.pop().expect("loops nest")] = position,
                _ => {}
            }
        }
        let mut all: Vec<_> =
            program.constants.iter().map(|&home| Lifetime { home, ..Lifetime::default() }).collect();
        for (position, step) in program.steps.iter().enumerate() {
            step.for_each_use(|var| {
                let lifetime = &mut all[var.index()];
                let entered = loops.get(loops.partition_point(|&start| start < lifetime.defined));
                lifetime.until = lifetime.until.max(entered.map_or(position, |&start| ends[start]));
                lifetime.uses.push(position as u32);
            });
            match step {
                Step::Do(instruction) => {
                    let results = instruction.operands.iter().filter_map(|operand| operand.defined());
                    results.for_each(|var| all[var.index()].defined = position);
                }
                Step::Loop(phis) => {
                    // Just inside the loop.
                    phis.iter().for_each(|&(phi, _)| all[phi.index()].defined = position + 1);
                    loops.push(position);
                }
                Step::EndLoop(_) => drop(loops.pop()),
                _ => {}
            }
        }
        all.iter_mut().for_each(|lifetime| lifetime.home_until = lifetime.until);
        for (start, &end) in ends.iter().enumerate().filter(|&(_, &end)| end != 0) {
            let Step::EndLoop(phis) = &program.steps[end] else { continue };
            for &(phi, next) in phis {
                let mut until = all[phi.index()].home_until.max(end);
                let Lifetime { defined, until: next_until, phi: claimed, .. } = all[next.index()];
                if claimed.is_none() && defined > start && is_result(program, defined, next) {
                    all[next.index()].phi = Some(phi);
                    if all[phi.index()].until <= defined {
                        all[next.index()].shares = Some(phi);
                        until = until.max(next_until);
                    }
                }
                all[phi.index()].home_until = until;
            }
        }
        Self {
            lifetimes: all,
            ends,
            wave_bytes: WAVE_HEADER_BYTES,
            vector_bytes,
            free: Default::default(),
            taken: BinaryHeap::new(),
        }
    }

    /// The first use at or after `position`.
    pub fn next_use(&self, var: Var, position: usize) -> Option<usize> {
        let uses = &self[var].uses;
        uses.get(uses.partition_point(|&used| (used as usize) < position)).map(|&used| used as usize)
    }

    /// The memory of `var`, which is set aside when it is first asked for, at `position`.
    pub fn home(&mut self, var: Var, class: Class, position: usize) -> Mem {
        let owner = self[var].shares.unwrap_or(var);
        if let Some(home) = self[owner].home {
            return home;
        }
        while let Some(&Reverse((_, is_large, offset))) = self.taken.peek().filter(|next| next.0.0 < position)
        {
            self.taken.pop();
            self.free[usize::from(is_large)].push(offset);
        }
        let is_large = class == Class::Vector;
        let free = &mut self.free[usize::from(is_large)];
        if free.is_empty() {
            let line = self.wave_bytes..self.wave_bytes + VECTOR_BYTES;
            self.wave_bytes = line.end;
            free.extend(
                line.step_by(if is_large { self.vector_bytes } else { 8 }).map(|offset| offset as i32),
            );
        }
        let offset = free.pop().expect("just filled");
        self.taken.push(Reverse((self[owner].home_until, is_large, offset)));
        *self.lifetimes[owner.index()].home.insert(Mem::at(WAVE, offset))
    }
}

/// Whether `var` is a result of the step at `position`, which a phi is not.
fn is_result(program: &Program, position: usize, var: Var) -> bool {
    let Step::Do(step) = &program.steps[position] else { return false };
    step.operands.iter().any(|operand| operand.defined() == Some(var))
}
