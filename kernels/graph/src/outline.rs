//! What tools need to know of a graph: its operators, their layers and shapes, and how they are connected.

use softtensor_tensor::Element;

use crate::ir::{Buffer, Dataflow, Node, Operation};
use crate::read::{Outputs, read};
use crate::{Layer, Operator, PortInfo, Request, Result};

/// Where an operator's input comes from, unless it is a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// By its index among the graph's ports.
    Port(usize),
    /// By its index among the graph's operators.
    Operator(usize),
}

#[derive(Clone, Debug)]
pub struct OperatorInfo {
    pub operator: Operator,
    pub layer: Option<Layer>,
    pub inputs: Vec<Origin>,
    /// The type and the shape of its first result.
    pub element: Element,
    pub shape: Vec<usize>,
    /// Those of the direct algorithm, for convolutions and MATMUL. Otherwise 0.
    pub multiply_adds: u64,
    /// Whether a result is an output of the graph.
    pub is_output: bool,
}

impl OperatorInfo {
    /// How messages name it.
    pub fn place(&self) -> String {
        self.operator.in_layer(self.layer.as_ref())
    }
}

pub struct Outline {
    pub operators: Vec<OperatorInfo>,
    /// The outputs are packed, and have the shapes that follow from the inputs.
    pub ports: Vec<PortInfo>,
}

impl Outline {
    /// Checks a graph without compiling it. The request need not describe the outputs.
    pub fn read(request: &Request) -> Result<Self> {
        let (graph, _) = read(request, Outputs::Inferred)?;
        Ok(Self { operators: describe_operators(&graph), ports: graph.ports })
    }
}

pub(crate) fn describe_operators(graph: &Dataflow) -> Vec<OperatorInfo> {
    let ports = graph.tensors.iter().map(|tensor| match graph.buffers[tensor.storage.as_ref()?.buffer] {
        Buffer::Port(port) => Some(Origin::Port(port)),
        _ => None,
    });
    let mut origins: Vec<_> = ports.collect();
    let mut layers = graph.names.layers(graph.nodes.iter().filter_map(|node| node.operator)).into_iter();
    let mut operators = Vec::new();
    for node in &graph.nodes {
        let inputs: Vec<_> = node.inputs.iter().filter_map(|input| origins[input.0]).collect();
        // A node that is no operator only takes a part of its input.
        let origin = node.operator.map(|own| Origin::Operator(own.index)).or(inputs.first().copied());
        node.results.iter().for_each(|result| origins[result.0] = origin);
        let Some(operator) = node.operator else { continue };
        let result = &graph[node.results[0]].ty;
        operators.push(OperatorInfo {
            operator,
            layer: layers.next().flatten(),
            inputs,
            element: result.element,
            shape: result.dims.to_vec(),
            multiply_adds: multiply_adds(graph, node),
            is_output: false,
        });
    }
    for (output, _) in &graph.outputs {
        if let Some(Origin::Operator(index)) = origins[output.0] {
            operators[index].is_output = true;
        }
    }
    operators
}

fn multiply_adds(graph: &Dataflow, node: &Node) -> u64 {
    let input = |index: usize| &graph[node.inputs[index]].ty;
    let result = &graph[node.results[0]].ty;
    let (sums, terms) = match node.operation {
        Operation::Convolution(_) => {
            (result.elements(), input(1).elements() / result.dims[result.rank() - 1])
        }
        Operation::TransposedConvolution { .. } => {
            (input(0).elements(), input(1).elements() / input(1).dims[3])
        }
        Operation::MatMul { .. } => (result.elements(), input(0).dims[2]),
        _ => (0, 0),
    };
    (sums as u64).saturating_mul(terms as u64)
}
