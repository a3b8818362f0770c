//! Variables in SSA form. A cell holds the current value of one scalar of a variable.

use rustc_hash::FxHashMap;

use crate::ir::{Alu, Builder, Node, Value};

/// The most facts drawn from one condition.
const MAX_FACTS: usize = 32;

pub type Cell = usize;

/// A point to which the cells, and what is known about conditions, can return.
#[derive(Clone, Copy)]
pub struct Mark {
    cells: usize,
    writes: usize,
    facts: usize,
}

/// An open `If`.
#[derive(Clone, Copy)]
pub struct Branch {
    condition: Value,
    mark: Mark,
}

/// What a closed `If` assigned.
pub struct Changes {
    condition: Value,
    values: Vec<(Cell, Value)>,
}

pub struct Cells<'a> {
    b: &'a Builder,
    values: Vec<Value>,
    /// Each write, with the value that it replaced.
    writes: Vec<(Cell, Value)>,
    /// The conditions that are known for the invocations that reach this point.
    facts: FxHashMap<Value, bool>,
    fact_order: Vec<Value>,
}

impl<'a> Cells<'a> {
    pub fn new(b: &'a Builder) -> Self {
        Self {
            b,
            values: Vec::new(),
            writes: Vec::new(),
            facts: FxHashMap::default(),
            fact_order: Vec::new(),
        }
    }

    /// Adds consecutive cells and returns the first.
    pub fn add(&mut self, values: impl IntoIterator<Item = Value>) -> Cell {
        let first = self.values.len();
        self.values.extend(values);
        first
    }

    pub fn read(&self, cell: Cell) -> Value {
        self.refine(self.values[cell])
    }

    /// A simpler value that equals `value` here. It keeps a counter uniform past a divergent `break`.
    pub fn refine(&self, mut value: Value) -> Value {
        while let Some([condition, yes, no]) = self.b.operands(value, Alu::Select)
            && let Some(&truth) = self.facts.get(&condition)
        {
            value = if truth { yes } else { no };
        }
        self.facts.get(&value).map_or(value, |&truth| self.b.boolean(truth))
    }

    pub fn write(&mut self, cell: Cell, value: Value) {
        let value = self.b.expect(value, self.b.ty(self.values[cell]));
        self.writes.push((cell, std::mem::replace(&mut self.values[cell], value)));
    }

    pub fn mark(&self) -> Mark {
        Mark { cells: self.values.len(), writes: self.writes.len(), facts: self.fact_order.len() }
    }

    pub fn restore(&mut self, mark: Mark) {
        for (cell, old) in self.writes.drain(mark.writes..).rev() {
            self.values[cell] = old;
        }
        for condition in self.fact_order.drain(mark.facts..) {
            self.facts.remove(&condition);
        }
    }

    /// Notes that `condition` holds, until an earlier mark is restored.
    pub fn assume(&mut self, condition: Value) {
        let mut pending = std::collections::VecDeque::from([(condition, true)]);
        for _ in 0..MAX_FACTS {
            let Some((condition, truth)) = pending.pop_front() else { break };
            if self.facts.contains_key(&condition) || self.b.as_constant(condition).is_some() {
                continue;
            }
            self.facts.insert(condition, truth);
            self.fact_order.push(condition);
            pending.extend(self.b.negated(condition).map(|inner| (inner, !truth)));
            let parts = self.b.operands::<2>(condition, if truth { Alu::And } else { Alu::Or });
            pending.extend(parts.into_iter().flatten().map(|part| (part, truth)));
        }
    }

    /// Opens an `If`.
    pub fn enter(&mut self, condition: Value) -> Branch {
        let mark = self.mark();
        self.b.open(Node::If(condition));
        self.assume(condition);
        Branch { condition, mark }
    }

    /// Closes an `If` and takes back its assignments, which [`Self::merge`] then applies.
    pub fn leave(&mut self, Branch { condition, mark }: Branch) -> Changes {
        let written =
            self.writes[mark.writes..].iter().map(|&(cell, _)| cell).filter(|&cell| cell < mark.cells);
        let mut values: Vec<_> = written.map(|cell| (cell, self.values[cell])).collect();
        values.sort_unstable();
        values.dedup();
        self.restore(mark);
        self.b.close();
        Changes { condition, values }
    }

    /// Returns the number of cells that changed.
    pub fn merge(&mut self, changes: Changes) -> u64 {
        for &(cell, value) in &changes.values {
            self.write(cell, self.b.select(changes.condition, value, self.read(cell)));
        }
        changes.values.len() as u64
    }
}
