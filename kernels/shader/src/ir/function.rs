//! A function: its instructions, and the structured order in which they run.

use std::ops::Index;
use std::sync::Arc;

use super::{Declarations, Op, Ty, Value, Values};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    pub ty: Ty,
    pub args: Values,
}

/// A step of a function's body. `If` and `Loop` nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    Inst(Value),
    If(Value),
    EndIf,
    /// Its phis follow at once.
    Loop,
    /// Leaves the loop if the value is false. Each loop has one, outside its inner constructs.
    While(Value),
    EndLoop,
}

impl Node {
    /// The value that an `If` or a `While` tests.
    pub fn condition(self) -> Option<Value> {
        if let Self::If(value) | Self::While(value) = self { Some(value) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub insts: Vec<Inst>,
    /// Whether each value may differ between lanes, as far as the function's builder was told.
    pub varying: Vec<bool>,
    /// Instructions that are not here do not exist.
    pub body: Vec<Node>,
    pub declarations: Arc<Declarations>,
    /// For each `If` and `Loop` the position of its end, and for each end and `While` that of its start.
    matching: Vec<usize>,
    /// For each value, its position in the body.
    positions: Vec<usize>,
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl Function {
    pub fn constant(&self, value: Value) -> Option<u64> {
        if let Op::Const(bits) = self[value].op { Some(bits) } else { None }
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.varying[value.index()]
    }

    /// The instructions of the body, in order.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.body.iter().filter_map(|node| if let Node::Inst(value) = *node { Some(value) } else { None })
    }

    /// The operands of an instruction, or the condition of a branch.
    pub fn operands<'a>(&'a self, node: &'a Node) -> &'a [Value] {
        match node {
            Node::Inst(value) => &self[*value].args,
            Node::If(condition) | Node::While(condition) => std::slice::from_ref(condition),
            _ => &[],
        }
    }

    pub fn position_of(&self, value: Value) -> usize {
        self.positions[value.index()]
    }

    /// The position of the `EndIf` or `EndLoop` of the construct at `start`.
    pub fn end_of(&self, start: usize) -> usize {
        self.matching[start]
    }

    /// The position of the `If` or `Loop` that an end or a `While` belongs to.
    pub fn start_of(&self, position: usize) -> usize {
        self.matching[position]
    }

    /// The position of the `While` of the loop at `start`.
    pub fn test_of(&self, start: usize) -> usize {
        let mut position = start + 1;
        loop {
            position = match self.body[position] {
                Node::While(_) => return position,
                Node::If(_) | Node::Loop => self.end_of(position) + 1,
                _ => position + 1,
            };
        }
    }

    /// The values that `attached` accepts among those right after `position`: a loop's phis or a call's outputs.
    fn followers(&self, position: usize, attached: fn(Op) -> bool) -> impl Iterator<Item = Value> + Clone {
        self.body[position + 1..].iter().map_while(move |node| match *node {
            Node::Inst(value) if attached(self[value].op) => Some(value),
            _ => None,
        })
    }

    /// The phis of the loop that starts at `position`.
    pub fn phis(&self, position: usize) -> impl Iterator<Item = Value> + Clone {
        self.followers(position, |op| op == Op::Phi)
    }

    /// The outputs of the call at `position` that are used, with their numbers.
    pub fn outputs(&self, position: usize) -> impl Iterator<Item = (usize, Value)> {
        let numbered =
            |value| if let Op::Output(index) = self[value].op { Some((index.into(), value)) } else { None };
        self.followers(position, |op| matches!(op, Op::Output(_))).filter_map(numbered)
    }

    /// The same instructions, with `body` as their order.
    pub fn with_body(mut self, body: Vec<Node>) -> Self {
        self.matching = vec![0; body.len()];
        self.positions = vec![0; self.insts.len()];
        let mut open = Vec::new();
        for (position, &node) in body.iter().enumerate() {
            match node {
                Node::Inst(value) => self.positions[value.index()] = position,
                Node::If(_) | Node::Loop => open.push(position),
                Node::While(_) => self.matching[position] = open[open.len() - 1],
                Node::EndIf | Node::EndLoop => {
                    let start = open.pop().expect("constructs nest");
                    self.matching[position] = start;
                    self.matching[start] = position;
                }
            }
        }
        Self { body, ..self }
    }
}
