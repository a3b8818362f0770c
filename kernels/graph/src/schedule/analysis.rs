//! What the scheduler needs to know about a value's future.

use softtensor_operators::View;

use crate::ir::{Buffer, Ir, Kind, Value, inverse};

#[derive(Clone)]
pub(super) struct Facts {
    /// The value of which this is a view, or itself.
    pub root: Value,
    /// How often the value, or a view of it, is an operand or a result of the graph.
    pub uses: usize,
    /// Where a later node would have to copy the value to, if it were not made there.
    pub home: Option<View>,
    /// Whether its bits may reach an output unchanged.
    pub escapes: bool,
}

/// The nodes that `goal` needs and that are not yet `visited`, each after its inputs.
///
/// The longest chain goes first, so that short ones, such as the second operand of a residual sum, are
/// still unstored when their consumer comes.
pub(super) fn order(ir: &Ir, depths: &[usize], goal: Value, visited: &mut [bool]) -> Vec<Value> {
    let (mut order, mut stack) = (Vec::new(), vec![(goal, false)]);
    while let Some((value, inputs_done)) = stack.pop() {
        if inputs_done {
            order.push(value);
        } else if !std::mem::replace(&mut visited[value.0], true) {
            stack.push((value, true));
            let first = stack.len();
            stack.extend(ir[value].inputs.iter().rev().map(|&input| (input, false)));
            stack[first..].sort_by_key(|(input, _)| depths[input.0]);
        }
    }
    order
}

/// The length of the longest chain of work from an input of the graph to each value.
pub(super) fn depths(ir: &Ir) -> Vec<usize> {
    let mut depths = Vec::<usize>::with_capacity(ir.nodes.len());
    for node in &ir.nodes {
        let deepest = node.inputs.iter().map(|input| depths[input.0]).max().unwrap_or(0);
        depths.push(deepest + usize::from(!node.is_constant && !node.kind.is_view()));
    }
    depths
}

impl Ir<'_> {
    /// A packed buffer for a value.
    pub(super) fn allocate(&mut self, value: Value) -> View {
        let (size, is_constant) =
            (self[value].elements() * self[value].element.size(), self[value].is_constant);
        let buffer = self.add_buffer(Buffer::Computed { size, is_constant });
        View::packed(buffer, self[value].element, &self[value].dims)
    }
}

/// Works back from the outputs through the nodes that are `needed`.
pub(super) fn facts(ir: &mut Ir, needed: &[bool]) -> Vec<Facts> {
    let mut facts = Vec::<Facts>::with_capacity(ir.nodes.len());
    for (index, node) in ir.nodes.iter().enumerate() {
        let root = if node.kind.is_view() { facts[node.inputs[0].0].root } else { Value(index) };
        facts.push(Facts { root, uses: 0, home: None, escapes: false });
    }
    let count_use = |facts: &mut [Facts], value: Value| facts[facts[value.0].root.0].uses += 1;
    for (value, view) in &ir.outputs {
        count_use(&mut facts, *value);
        facts[value.0].escapes = true;
        if !ir[*value].is_constant {
            facts[value.0].home.get_or_insert_with(|| view.clone());
        }
    }
    for value in (0..ir.nodes.len()).rev().filter(|&index| needed[index]).map(Value) {
        // A transposition that keeps rows whole is free if its input is written in the new order.
        let prefers_packed = match &ir[value].kind {
            Kind::Reshape => matches!(ir[ir[value].inputs[0]].kind, Kind::Permute(_)),
            kind => matches!(kind, Kind::Assemble { .. }),
        };
        if prefers_packed && facts[value.0].home.is_none() {
            facts[value.0].home = Some(ir.allocate(value));
        }
        let (node, Facts { home, escapes, .. }) = (&ir[value], facts[value.0].clone());
        for (index, &input) in node.inputs.iter().enumerate() {
            if !node.kind.is_view() {
                count_use(&mut facts, input);
            }
            let computes = node.kind.is_source()
                || matches!(node.kind, Kind::Map(_) | Kind::Fft(_) | Kind::ReduceRows(_));
            facts[input.0].escapes |= escapes && !computes;
            let wanted = home.as_ref().and_then(|home| match &node.kind {
                Kind::Reshape => home.reshaped(&ir[input].dims),
                Kind::Permute(order) => Some(home.permuted(&inverse(order))).filter(|view| view.run() > 1),
                Kind::Assemble { regions, .. } => Some(home.sliced(&regions[index])),
                _ => None,
            });
            if ir[input].is_constant == node.is_constant && facts[input.0].home.is_none() {
                facts[input.0].home = wanted;
            }
        }
    }
    facts
}
