//! Removal of instructions and constructs that nothing depends on.

use crate::ir::{Function, Node};

pub fn prune(mut function: Function) -> Function {
    const OUTSIDE: usize = usize::MAX;
    let body = &function.body;
    let partners = function.partners();
    let mut position_of = vec![OUTSIDE; function.insts.len()];
    let mut parent = vec![OUTSIDE; body.len()];
    // For a loop, the position of its `While`.
    let mut exit = vec![OUTSIDE; body.len()];
    let mut pending = Vec::new();
    let (mut current, mut unreachable_until) = (OUTSIDE, 0);
    for (position, &node) in body.iter().enumerate() {
        parent[position] = current;
        match node {
            Node::Inst(value) => {
                position_of[value.index()] = position;
                if function[value].op.has_effect() && position >= unreachable_until {
                    pending.push(position);
                }
            }
            Node::If(condition) if function.constant(condition) == Some(0) => {
                (current, unreachable_until) = (position, unreachable_until.max(partners[position]));
            }
            Node::If(_) | Node::Loop => current = position,
            Node::While(_) => exit[current] = position,
            Node::EndIf | Node::EndLoop => current = parent[current],
        }
    }
    let mut needed = vec![false; body.len()];
    while let Some(position) = pending.pop() {
        if position == OUTSIDE || std::mem::replace(&mut needed[position], true) {
            continue;
        }
        pending.push(parent[position]);
        match body[position] {
            Node::Inst(value) => {
                pending.extend(function[value].args.iter().map(|arg| position_of[arg.index()]))
            }
            Node::If(condition) => pending.extend([position_of[condition.index()], partners[position]]),
            Node::Loop => pending.extend([exit[position], partners[position]]),
            Node::While(condition) => pending.push(position_of[condition.index()]),
            Node::EndIf | Node::EndLoop => {}
        }
    }
    let mut needed = needed.into_iter();
    function.body.retain(|_| needed.next() == Some(true));
    function
}
