//! `OpSwitch`. Each case is lowered once, even if another falls into it, because its ids may be used after the merge.

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_spirv::{Id, Instruction, Result, invalid};

use super::blocks::switch_cases;
use super::control::Walker;
use super::loops::Test;
use crate::ir::Value;

#[derive(Clone, Copy)]
struct Case {
    label: Id,
    /// Whether the selector picks this case.
    is_selected: Value,
}

impl Walker<'_, '_> {
    pub fn switch(&mut self, header: Id, inst: Instruction, merge: Id) -> Result<()> {
        let b = self.cx.b;
        let cases = self.cases(inst)?;
        self.push_exit(merge, Test::None);
        let chains = self.chains(header, &cases)?;
        let is_entered =
            |chain: &[Case]| chain.iter().fold(b.boolean(false), |any, case| b.or(any, case.is_selected));
        let arms = chains.iter().map(|chain| (is_entered(chain), chain));
        self.exclusively(arms, |this, chain| this.chain(header, chain, merge))?;
        self.pop_exit();
        Ok(())
    }

    /// One case for each distinct label, the default first.
    fn cases(&mut self, inst: Instruction) -> Result<Vec<Case>> {
        let b = self.cx.b;
        let [selector, default] = inst.words()?;
        let width = self.cx.number_of(selector)?.width();
        let selector = self.cx.scalar(selector)?;
        self.cx.spend(inst.operands.len() as u64)?;

        let mut cases = vec![Case { label: default, is_selected: b.boolean(true) }];
        let mut positions = FxHashMap::default();
        for (literal, label) in switch_cases(inst, width).filter(|&(_, label)| label != default) {
            let matches = b.eq(selector, literal);
            let position = *positions.entry(label).or_insert(cases.len());
            match cases.get_mut(position) {
                Some(earlier) => earlier.is_selected = b.or(earlier.is_selected, matches),
                None => cases.push(Case { label, is_selected: matches }),
            }
            cases[0].is_selected = b.and(cases[0].is_selected, b.not(matches));
        }
        Ok(cases)
    }

    /// Sorts the cases into chains, in which each may fall into the next.
    fn chains(&mut self, header: Id, cases: &[Case]) -> Result<Vec<Vec<Case>>> {
        let labels = cases.iter().map(|case| case.label);
        let bodies: Vec<Id> = labels.filter(|&label| self.exit_to(label).is_none()).collect();
        let (next_of, visited) = self.frame().blocks.fall_throughs(header, &bodies);
        self.cx.spend(visited)?;

        let fallen_into: FxHashSet<Id> = next_of.values().copied().collect();
        let mut unplaced: FxHashMap<Id, Case> = cases.iter().map(|&case| (case.label, case)).collect();
        let mut chains = Vec::new();
        for first in cases.iter().filter(|case| !fallen_into.contains(&case.label)) {
            let labels = std::iter::successors(Some(first.label), |label| next_of.get(label).copied());
            chains.push(labels.map_while(|label| unplaced.remove(&label)).collect());
        }
        if !unplaced.is_empty() || fallen_into.len() != next_of.len() {
            return Err(invalid!(
                "the cases of the OpSwitch of block %{header} do not fall through in chains"
            ));
        }
        Ok(chains)
    }

    /// Lowers a chain for the invocations that the selector sends to any of its cases.
    fn chain(&mut self, header: Id, chain: &[Case], merge: Id) -> Result<()> {
        let b = self.cx.b;
        // Falling into a case assigns its phis again.
        for case in chain {
            self.edge(header, case.label)?;
        }
        let mut has_started = b.boolean(false);
        for pair in chain.windows(2) {
            let [case, next] = [pair[0], pair[1]];
            has_started = b.or(has_started, case.is_selected);
            let is_here = b.and(has_started, self.running());
            self.exclusively([(is_here, case.label)].into_iter(), |this, label| {
                this.push_exit(next.label, Test::None);
                this.sequence(label, next.label)?;
                this.pop_exit();
                Ok(())
            })?;
        }
        self.sequence(chain[chain.len() - 1].label, merge)
    }
}
