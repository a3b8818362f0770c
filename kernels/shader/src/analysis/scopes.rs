//! The constructs around each value.

use crate::ir::{Function, Node, Value};

pub struct Scopes {
    ends: Vec<usize>,
    loop_depths: Vec<u16>,
}

impl Scopes {
    pub fn new(function: &Function) -> Self {
        let mut scopes =
            Self { ends: vec![0; function.insts.len()], loop_depths: vec![0; function.insts.len()] };
        let mut open = vec![function.body.len()];
        let mut loops = 0;
        for (position, &node) in function.body.iter().enumerate() {
            loops = loops + u16::from(node == Node::Loop) - u16::from(node == Node::EndLoop);
            match node {
                Node::Inst(value) => {
                    scopes.ends[value.index()] = open[open.len() - 1];
                    scopes.loop_depths[value.index()] = loops;
                }
                Node::If(_) | Node::Loop => open.push(function.end_of(position)),
                Node::EndIf | Node::EndLoop => drop(open.pop()),
                Node::While(_) => {}
            }
        }
        scopes
    }

    /// The end of the innermost construct around `value`. Past there it may be undefined.
    pub fn end(&self, value: Value) -> usize {
        self.ends[value.index()]
    }

    pub fn loop_depth(&self, value: Value) -> u16 {
        self.loop_depths[value.index()]
    }
}
