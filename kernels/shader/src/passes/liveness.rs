//! How long values are needed.

use crate::ir::{Function, Node, Op, Value};

/// For each value, the positions of its definition and of the last node that needs it.
pub struct Liveness {
    pub defined: Vec<usize>,
    pub until: Vec<usize>,
}

impl Liveness {
    /// A phi lasts to the end of its loop only if something reads it there.
    pub fn new(function: &Function, partners: &[usize]) -> Self {
        let mut live = Self { defined: vec![0; function.insts.len()], until: vec![0; function.insts.len()] };
        let mut loops = Vec::new();
        for (position, &node) in function.body.iter().enumerate() {
            match node {
                Node::Inst(value) => {
                    live.defined[value.index()] = position;
                    live.until[value.index()] = position;
                    if function[value].op != Op::Phi {
                        function[value]
                            .args
                            .iter()
                            .for_each(|&arg| live.read(arg, position, &loops, partners));
                    }
                }
                Node::If(condition) | Node::While(condition) => {
                    live.read(condition, position, &loops, partners)
                }
                Node::EndIf => {}
                Node::Loop => {
                    function
                        .phis(position)
                        .for_each(|phi| live.read(function[phi].args[0], position, &loops, partners));
                    loops.push(position);
                }
                Node::EndLoop => {
                    let phis = function.phis(partners[position]);
                    phis.for_each(|phi| live.read(function[phi].args[1], position, &loops, partners));
                    loops.pop();
                }
            }
        }
        live
    }

    /// A value from outside a loop is needed until the loop ends.
    fn read(&mut self, value: Value, position: usize, loops: &[usize], partners: &[usize]) {
        let entered = loops.get(loops.partition_point(|&start| start < self.defined[value.index()]));
        let until = &mut self.until[value.index()];
        *until = (*until).max(entered.map_or(position, |&start| partners[start]));
    }
}
