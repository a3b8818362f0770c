//! Removal of instructions and constructs that nothing depends on.

use crate::ir::{Function, Node};

pub fn prune(function: Function) -> Function {
    let body = &function.body;
    // For each node, the position of the construct around it.
    let mut parents = vec![None; body.len()];
    let mut pending = Vec::new();
    let mut current = None;
    let mut unreachable_until = 0;
    for (position, &node) in body.iter().enumerate() {
        parents[position] = current;
        match node {
            Node::Inst(value) if function[value].op.has_effect() && position >= unreachable_until => {
                pending.push(position)
            }
            Node::Inst(_) | Node::While(_) => {}
            Node::If(condition) if function.constant(condition) == Some(0) => {
                current = Some(position);
                unreachable_until = unreachable_until.max(function.end_of(position));
            }
            Node::If(_) | Node::Loop => current = Some(position),
            Node::EndIf | Node::EndLoop => current = parents[function.start_of(position)],
        }
    }

    let mut is_needed = vec![false; body.len()];
    while let Some(position) = pending.pop() {
        if std::mem::replace(&mut is_needed[position], true) {
            continue;
        }
        pending.extend(parents[position]);
        pending.extend(function.operands(&body[position]).iter().map(|&value| function.position_of(value)));
        match body[position] {
            Node::If(_) => pending.push(function.end_of(position)),
            Node::Loop => pending.extend([function.test_of(position), function.end_of(position)]),
            _ => {}
        }
    }
    let needed =
        body.iter().zip(is_needed).filter_map(|(&node, is_needed)| is_needed.then_some(node)).collect();
    function.with_body(needed)
}
