//! Putting grouped convolutions together again.
//!
//! TOSA has none, so exporters write one as a SLICE, a convolution and perhaps a RESCALE for each group, and a CONCAT.
//! As one convolution it pads its input once, takes one kernel, and lets what follows join it. Every output is the
//! direct sum, in the usual order.

use smallvec::{SmallVec, smallvec};
use softtensor_tensor::Element::I8;
use softtensor_tensor::Isa;

use super::convolution::choose_winograd;
use crate::ir::{Buffer, Dataflow, Elementwise, Node, Operation, Range, TensorId, TensorType, View};

/// Joined scales are copied, so a graph that repeats one long constant could make them take any amount of memory.
const MAX_CHANNELS: usize = 1 << 14;
/// Float groups of fewer channels gain more from being joined than each would from Winograd's algorithm.
const MIN_WINOGRAD_CHANNELS: usize = 32;

/// Replaces each concatenation of groups with nodes that work on all groups at once.
///
/// An observer is shown each operator as the module has it. The groups then stay apart, but get the same bits.
pub(super) fn join_groups(graph: &mut Dataflow, isa: Isa, is_observed: bool) {
    let nodes = std::mem::take(&mut graph.nodes);
    let mut uses = vec![0; graph.tensors.len()];
    let operands = nodes.iter().flat_map(|node| &node.inputs);
    operands.chain(graph.outputs.iter().map(|output| &output.0)).for_each(|id| uses[id.0] += 1);
    let mut sole_producers = vec![None; graph.tensors.len()];
    for node in nodes.iter().filter(|node| uses[node.results[0].0] == 1) {
        sole_producers[node.results[0].0] = Some(node);
    }

    let mut is_in_group = vec![false; graph.tensors.len()];
    for node in &nodes {
        let layers = find_layers(graph, &sole_producers, node, isa);
        layers.iter().flatten().flatten().for_each(|part| is_in_group[part.results[0].0] = true);
        let Some(layers) = layers.filter(|_| !is_observed) else {
            graph.nodes.push(node.clone());
            continue;
        };
        let source = layers[layers.len() - 1][0].inputs[0];
        layers.iter().rev().fold(source, |input, layer| join_layer(graph, layer, input));
        graph.nodes.last_mut().expect("a layer was just joined").results = node.results.clone();
    }
    graph.nodes.retain_mut(|node| {
        let is_part = is_in_group.get(node.results[0].0) == Some(&true);
        if let Operation::Convolution(convolution) = &mut node.operation {
            convolution.allows_fast_algorithm &= !is_part;
        }
        is_observed || !is_part
    });
}

/// One node of each group.
type Layer<'n> = Vec<&'n Node>;

/// The layers that lead to a node, from the last to the slices, if it concatenates groups that nothing else uses.
fn find_layers<'n>(
    graph: &Dataflow,
    producers: &[Option<&'n Node>],
    node: &Node,
    isa: Isa,
) -> Option<Vec<Layer<'n>>> {
    let result = &graph[node.results[0]].ty;
    if !matches!(node.operation, Operation::Concat { axis: 3 })
        || node.inputs.len() < 2
        || result.rank() != 4
        || result.dims[3] > MAX_CHANNELS
    {
        return None;
    }
    let mut layers = vec![node.inputs.iter().map(|input| producers[input.0]).collect::<Option<Layer>>()?];
    loop {
        let layer = &layers[layers.len() - 1];
        let first = layer[0];
        let is_convolution = matches!(first.operation, Operation::Convolution(_));
        let can_join = if is_convolution { gains(graph, first, isa) } else { is_per_channel(first) };
        if !can_join || !are_alike(graph, layer) {
            return None;
        }
        layers.push(layer.iter().map(|node| producers[node.inputs[0].0]).collect::<Option<_>>()?);
        if is_convolution {
            return are_adjacent_slices(&layers[layers.len() - 1]).then_some(layers);
        }
    }
}

/// Whether the nodes differ only in the contents of their operands, and all but the first of those are constant.
fn are_alike(graph: &Dataflow, layer: &[&Node]) -> bool {
    let types =
        |node: &Node| Vec::from_iter(node.inputs.iter().chain(&node.results).map(|&id| &graph[id].ty));
    layer.iter().all(|node| {
        node.operation == layer[0].operation
            && types(node) == types(layer[0])
            && node.inputs[1..].iter().all(|&input| graph.lanes(input).is_some())
    })
}

fn is_per_channel(node: &Node) -> bool {
    matches!(
        node.operation,
        Operation::Rescale(_) | Operation::Table(_) | Operation::Elementwise(Elementwise::Clamp { .. })
    )
}

/// Whether the kernel for groups takes a convolution, and Winograd's algorithm would not be quicker.
fn gains(graph: &Dataflow, node: &Node, isa: Isa) -> bool {
    let Operation::Convolution(convolution) = &node.operation else { return false };
    let [image, weights, bias] = [0, 1, 2].map(|operand| &graph[node.inputs[operand]].ty);
    let is_narrow = image.element.is_float() && image.dims[3] < MIN_WINOGRAD_CHANNELS;
    !convolution.is_depthwise
        && (image.element.is_float() || image.element == I8 && convolution.zero_points[1] == 0)
        && bias.elements() == weights.dims[0]
        && (is_narrow || choose_winograd(isa, convolution, image.element, &image.dims, || true).is_none())
}

/// Whether the nodes take neighbouring channels, in order, from the same pixels of one tensor.
fn are_adjacent_slices(layer: &[&Node]) -> bool {
    let Operation::Slice(first) = &layer[0].operation else { return false };
    let mut expected = first.clone();
    layer.iter().all(|node| {
        let is_next = matches!(&node.operation, Operation::Slice(ranges) if *ranges == expected);
        expected[3].start += expected[3].len;
        is_next && expected[3].step == 1 && node.inputs[0] == layer[0].inputs[0]
    })
}

/// Adds a node that does the work of a whole layer on `input`.
fn join_layer(graph: &mut Dataflow, layer: &[&Node], input: TensorId) -> TensorId {
    let mut operation = layer[0].operation.clone();
    let mut result = graph[layer[0].results[0]].ty.clone();
    let channels = result.dims[3];
    result.dims[3] *= layer.len();

    let mut inputs: SmallVec<[TensorId; 3]> = smallvec![input];
    for operand in 1..layer[0].inputs.len() {
        let parts = Vec::from_iter(layer.iter().map(|node| node.inputs[operand]));
        inputs.push(match operation {
            Operation::Convolution(_) if operand == 1 => {
                let mut ty = graph[parts[0]].ty.clone();
                ty.dims[0] *= parts.len();
                graph.add_node(layer[0].operator, Operation::Concat { axis: 0 }, &parts, [ty])[0]
            }
            _ => join_vectors(graph, &parts, channels),
        });
    }
    if let Operation::Slice(ranges) = &mut operation {
        ranges[3] = Range::new(ranges[3].start, result.dims[3]);
    }
    graph.add_node(layer[0].operator, operation, &inputs, [result])[0]
}

/// A constant with an element for each channel, from those of the groups, which may have one for all of theirs.
fn join_vectors(graph: &mut Dataflow, parts: &[TensorId], channels: usize) -> TensorId {
    let TensorType { element, .. } = graph[parts[0]].ty;
    let mut bytes = Vec::new();
    for &part in parts {
        let view = graph[part].storage.as_ref().expect("the operand is constant").broadcast(&[channels]);
        let data = graph.buffers[view.buffer].data().expect("the operand is constant");
        bytes.extend(
            (0..channels).flat_map(|at| data.clamped(view.offset_of(at) as usize, element.size()).to_vec()),
        );
    }
    let buffer = graph.add_buffer(Buffer::owned(bytes));
    graph.add_stored(View::packed(buffer, element, &[parts.len() * channels]))
}
