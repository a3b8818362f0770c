//! How long values are needed.

use crate::ir::{Function, Node, Op, Value};

pub struct Liveness {
    until: Vec<usize>,
}

impl Liveness {
    pub fn new(function: &Function) -> Self {
        let mut until = vec![0; function.insts.len()];
        let mut loops: Vec<usize> = Vec::new();
        for (position, &node) in function.body.iter().enumerate() {
            let mut read = |value: Value| {
                // A value from outside a loop is needed until the loop ends.
                let entered = loops.get(loops.partition_point(|&start| start < function.position_of(value)));
                let needed = entered.map_or(position, |&start| function.end_of(start));
                until[value.index()] = needed.max(until[value.index()]);
            };
            match node {
                Node::Inst(value) => {
                    let operands =
                        if function[value].op == Op::Phi { &[][..] } else { &function[value].args };
                    operands.iter().copied().chain([value]).for_each(read);
                }
                Node::If(condition) | Node::While(condition) => read(condition),
                Node::EndIf => {}
                Node::Loop => {
                    function.phis(position).for_each(|phi| read(function[phi].args[0]));
                    loops.push(position);
                }
                Node::EndLoop => {
                    function.phis(function.start_of(position)).for_each(|phi| read(function[phi].args[1]));
                    loops.pop();
                }
            }
        }
        Self { until }
    }

    /// The position of the last node that needs `value`. A phi lasts to the end of its loop only if it is read there.
    pub fn until(&self, value: Value) -> usize {
        self.until[value.index()]
    }
}
