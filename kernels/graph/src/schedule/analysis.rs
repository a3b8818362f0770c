//! What the scheduler needs to know about a value's future.

use crate::ir::{Buffer, View};
use crate::lower::primitives::{Primitive, Primitives, Value, inverse};

#[derive(Clone, Default)]
pub(super) struct Usage {
    /// How often the value, or a view of it, is an operand or a result of the graph.
    pub uses: usize,
    /// Where a later node would have to copy the value to, if it were not made there.
    pub placement: Option<View>,
    /// Whether its bits may reach an output unchanged.
    pub escapes: bool,
}

/// The nodes that `goal` needs and that are not yet `visited`, each after its inputs.
///
/// The longest chain goes first, so that short ones, such as the second operand of a residual sum, are
/// still unstored when their consumer comes.
pub(super) fn post_order(
    prims: &Primitives,
    depths: &[usize],
    goal: Value,
    visited: &mut [bool],
) -> Vec<Value> {
    let mut order = Vec::new();
    let mut stack = vec![(goal, false)];
    while let Some((value, inputs_done)) = stack.pop() {
        if inputs_done {
            order.push(value);
        } else if !std::mem::replace(&mut visited[value.0], true) {
            stack.push((value, true));
            let first = stack.len();
            stack.extend(prims[value].inputs.iter().rev().map(|&input| (input, false)));
            stack[first..].sort_by_key(|(input, _)| depths[input.0]);
        }
    }
    order
}

/// The length of the longest chain of work from an input of the graph to each value.
pub(super) fn depths(prims: &Primitives) -> Vec<usize> {
    let mut depths = Vec::<usize>::with_capacity(prims.nodes.len());
    for node in &prims.nodes {
        let deepest = node.inputs.iter().map(|input| depths[input.0]).max().unwrap_or(0);
        depths.push(deepest + usize::from(!node.is_constant && !node.primitive.is_view()));
    }
    depths
}

/// A new packed buffer for a value.
pub(super) fn allocate(prims: &mut Primitives, value: Value) -> View {
    let node = &prims[value];
    let buffer =
        Buffer::Computed { size: node.elements() * node.element.size(), is_constant: node.is_constant };
    View::packed(prims.add_buffer(buffer), prims[value].element, &prims[value].dims)
}

/// For each value, the one of which it is a view, or itself.
fn roots(prims: &Primitives) -> Vec<Value> {
    let mut roots = Vec::with_capacity(prims.nodes.len());
    for (index, node) in prims.nodes.iter().enumerate() {
        roots.push(if node.primitive.is_view() { roots[node.inputs[0].0] } else { Value(index) });
    }
    roots
}

/// Whether a value is best given its place before its inputs are made, so that they can be written there.
fn is_placed_early(prims: &Primitives, value: Value) -> bool {
    match &prims[value].primitive {
        Primitive::Assemble { .. } => true,
        // A transposition that keeps rows whole is free if its input is written in the new order.
        Primitive::Reshape => matches!(prims[prims[value].inputs[0]].primitive, Primitive::Permute(_)),
        _ => false,
    }
}

/// Where input `index` of a value that goes to `placement` would be in place already.
fn input_placement(prims: &Primitives, value: Value, index: usize, placement: &View) -> Option<View> {
    let node = &prims[value];
    match &node.primitive {
        Primitive::Reshape => placement.reshaped(&prims[node.inputs[index]].dims),
        Primitive::Permute(order) => Some(placement.permuted(&inverse(order))).filter(|view| view.run() > 1),
        Primitive::Assemble { regions, .. } => Some(placement.sliced(&regions[index])),
        _ => None,
    }
}

/// Works back from the outputs through the nodes that are `needed`.
pub(super) fn usage(prims: &mut Primitives, needed: &[bool]) -> Vec<Usage> {
    let roots = roots(prims);
    let mut usage = vec![Usage::default(); prims.nodes.len()];
    for (value, port) in &prims.outputs {
        usage[roots[value.0].0].uses += 1;
        usage[value.0].escapes = true;
        if !prims[*value].is_constant {
            usage[value.0].placement.get_or_insert_with(|| port.clone());
        }
    }
    for value in (0..prims.nodes.len()).rev().filter(|&index| needed[index]).map(Value) {
        if usage[value.0].placement.is_none() && is_placed_early(prims, value) {
            usage[value.0].placement = Some(allocate(prims, value));
        }
        let node = &prims[value];
        let Usage { placement, escapes, .. } = usage[value.0].clone();
        let computes = node.primitive.is_producer()
            || matches!(node.primitive, Primitive::Map(_) | Primitive::Fft { .. } | Primitive::ReduceRows(_));
        for (index, &input) in node.inputs.iter().enumerate() {
            if !node.primitive.is_view() {
                usage[roots[input.0].0].uses += 1;
            }
            usage[input.0].escapes |= escapes && !computes;
            if let Some(placement) = &placement
                && prims[input].is_constant == node.is_constant
                && usage[input.0].placement.is_none()
            {
                usage[input.0].placement = input_placement(prims, value, index, placement);
            }
        }
    }
    usage
}
