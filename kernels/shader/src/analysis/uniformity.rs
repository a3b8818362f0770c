//! Finding the values that are the same in every lane of a wave.

use crate::ir::{Function, Node, Op, Value};

/// Whether each node varies: an instruction's result, or the iteration in which lanes leave a `Loop`.
pub struct Uniformity {
    pub varies: Vec<bool>,
    /// For each value, the last position that uses it. A phi uses its second operand at the loop's end.
    pub last_use: Vec<usize>,
}

impl Uniformity {
    /// `is_source` tells the values that vary whatever their operands are.
    pub fn new(function: &Function, is_source: impl Fn(Value) -> bool) -> Self {
        const NONE: usize = usize::MAX;
        let body = &function.body;
        let mut position_of = vec![NONE; function.insts.len()];
        let mut enclosing_loop = vec![NONE; body.len()];
        let mut last_use = vec![0; function.insts.len()];
        // Pairs of positions: the second varies if the first does.
        let mut edges = Vec::new();
        let mut pending = Vec::new();
        let mut current = NONE;
        for (position, &node) in body.iter().enumerate() {
            enclosing_loop[position] = current;
            let mut depend = |value: Value, user: Option<usize>| {
                last_use[value.index()] = position;
                let (source, Some(user)) = (position_of[value.index()], user) else { return };
                if source == NONE {
                    return;
                }
                edges.push((source, user));
                // After a loop, each lane holds the value from the iteration in which it left.
                let mut left = enclosing_loop[source];
                while left != NONE && function.end_of(left) < position {
                    edges.push((left, user));
                    left = enclosing_loop[left];
                }
            };
            match node {
                Node::Inst(value) => {
                    let inst = &function[value];
                    let args = if inst.op == Op::Phi { &inst.args[..1] } else { &inst.args };
                    args.iter().for_each(|&arg| depend(arg, (inst.op != Op::LaneBits).then_some(position)));
                    position_of[value.index()] = position;
                    if is_source(value) {
                        pending.push(position);
                    }
                }
                Node::If(condition) => depend(condition, None),
                Node::EndIf => {}
                Node::Loop => current = position,
                Node::While(condition) => depend(condition, Some(current)),
                Node::EndLoop => {
                    for (index, phi) in function.phis(current).enumerate() {
                        depend(function[phi].args[1], Some(current + 1 + index));
                    }
                    current = enclosing_loop[current];
                }
            }
        }
        edges.sort_unstable();
        let mut varies = vec![false; body.len()];
        while let Some(position) = pending.pop() {
            if !std::mem::replace(&mut varies[position], true) {
                let first = edges.partition_point(|edge| edge.0 < position);
                pending
                    .extend(edges[first..].iter().take_while(|edge| edge.0 == position).map(|edge| edge.1));
            }
        }
        Self { varies, last_use }
    }
}
