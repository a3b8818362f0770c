//! From operations to primitives, for one CPU: the choice of algorithms, and the packing of weights.

mod block_match;
mod convert;
mod convolution;
mod elementwise;
mod fft;
mod groups;
mod movement;
pub(crate) mod primitives;
mod requirements;
mod wide;
mod window;

use softtensor_operators::Op;
use softtensor_tensor::{Element, Isa};

use self::primitives::{Primitive, Primitives, Value};
use self::wide::LoweredTensor;
use crate::inspect::Purpose;
use crate::ir::{Dataflow, Operation, TensorId, TensorType};
use crate::{Inspection, PortInfo, Result};

pub(crate) fn lower(
    mut graph: Dataflow<'_>,
    isa: Isa,
    inspection: Inspection,
) -> Result<(Primitives<'_>, Vec<PortInfo>)> {
    groups::join_groups(&mut graph, isa, inspection.results || inspection.requirements);
    let Dataflow { tensors, nodes, buffers, ports, outputs, names } = graph;
    let mut prims = Primitives::new(isa, inspection, buffers);
    let mut lowered: Vec<Option<LoweredTensor>> = vec![None; tensors.len()];
    // Inputs and constants get their values on first use.
    let fetch = |prims: &mut Primitives, lowered: &mut [Option<LoweredTensor>], id: TensorId| {
        *lowered[id.0].get_or_insert_with(|| {
            LoweredTensor::stored(
                prims,
                tensors[id.0].storage.clone().expect("a result comes before its uses"),
            )
        })
    };

    for node in &nodes {
        prims.operator = node.operator;
        let inputs = node.inputs.iter().map(|&input| fetch(&mut prims, &mut lowered, input)).collect();
        let element = tensors[node.inputs[0].0].ty.element;
        let result = &tensors[node.results[0].0].ty;
        let results = Lowering { prims: &mut prims, inputs, element, result }.operation(&node.operation);
        let results = results.map_err(|error| {
            node.operator.map(|operator| names.place(operator)).into_iter().fold(error, crate::Error::within)
        })?;
        for (output, (id, tensor)) in node.results.iter().zip(results).enumerate() {
            lowered[id.0] = Some(tensor);
            if inspection.results && node.operator.is_some() {
                let value = normalise_booleans(&mut prims, tensor).interleaved(&mut prims);
                prims.probe(value, Purpose::Result { output, is_wide: tensor.high.is_some() });
            }
        }
        prims.check_growth()?;
    }

    for (id, port) in outputs {
        prims.operator = None;
        let tensor = fetch(&mut prims, &mut lowered, id);
        prims.operator = prims[tensor.value].operator;
        let tensor = normalise_booleans(&mut prims, tensor).each(|word| prims.as_output(word));
        prims.outputs.extend(tensor.words().zip(LoweredTensor::word_views(port)));
        prims.check_growth()?;
    }
    Ok((prims, ports))
}

/// Inputs and constants may store true as any byte but 0, and moving them keeps it. A program stores it as 1.
fn normalise_booleans(prims: &mut Primitives, tensor: LoweredTensor) -> LoweredTensor {
    let node = &prims[tensor.value];
    if node.element == Element::Bool && !matches!(node.primitive, Primitive::Map(_)) {
        prims.map(Op::Identity, &[tensor.value], Element::Bool).into()
    } else {
        tensor
    }
}

/// The lowering of one node.
struct Lowering<'l, 'a> {
    prims: &'l mut Primitives<'a>,
    inputs: Vec<LoweredTensor>,
    /// The element type of the first input.
    element: Element,
    /// The type of the first result.
    result: &'l TensorType,
}

impl Lowering<'_, '_> {
    fn first(&self) -> Value {
        self.inputs[0].value
    }

    fn operation(&mut self, operation: &Operation) -> Result<Vec<LoweredTensor>> {
        let first = self.first();
        let dims = &self.result.dims;
        let tensor = match *operation {
            Operation::Fft { is_inverse } => {
                return Ok(self.fft(is_inverse)?.map(LoweredTensor::from).into());
            }
            Operation::BlockMatch(ref search) => {
                return Ok(self.block_match(search)?.into_iter().map(LoweredTensor::from).collect());
            }
            Operation::Convolution(ref convolution) => {
                self.sums_of_products(convolution.zero_points, convolution.is_depthwise, |prims, sums| {
                    sums.convolve(prims, convolution)
                })?
            }
            Operation::TransposedConvolution { padding, strides, zero_points } => {
                self.sums_of_products(zero_points, false, |prims, sums| {
                    sums.convolve_transposed(prims, padding, strides, dims)
                })?
            }
            Operation::MatMul { zero_points } => {
                self.sums_of_products(zero_points, false, |prims, sums| sums.matmul(prims))?
            }
            Operation::Resize { samplings, is_bilinear } => self.resize(samplings, is_bilinear)?,
            Operation::Elementwise(function) => self.elementwise(function).into(),
            Operation::Cast => self.cast().into(),
            Operation::Rescale(rescaling) => self.rescale(rescaling)?.into(),
            Operation::Table(ref entries) => self.table(entries).into(),
            Operation::MaxPool { windows, nan_mode } => self.max_pool(windows, nan_mode).into(),
            Operation::AveragePool { windows, input_zero, output_zero } => {
                self.average_pool(windows, input_zero, output_zero)?.into()
            }
            Operation::Reduce { axis, reduction } => self.reduce(axis, reduction).into(),
            Operation::ArgMax { axis, nan_mode } => self.argmax(axis, nan_mode)?.into(),
            Operation::Concat { axis } => self.concat(axis).into(),
            Operation::Pad(ref amounts) => self.prims.pad(first, amounts, self.inputs[1].value).into(),
            Operation::Reshape => self.inputs[0].each(|word| self.prims.reshape_in_layout(word, dims)),
            Operation::Slice(ref ranges) => {
                self.inputs[0].each(|word| self.prims.slice_in_layout(word, ranges.clone()))
            }
            Operation::Reverse { axis } => self.prims.reverse(first, axis).into(),
            Operation::Tile(ref counts) => self.prims.repeat(first, counts, false).into(),
            Operation::Transpose(ref order) => self.prims.permute(first, order).into(),
            Operation::Gather => self.gather().into(),
            Operation::Scatter => self.scatter()?.into(),
        };
        assert_eq!(tensor.ty(self.prims), *self.result);
        Ok(vec![tensor])
    }
}
