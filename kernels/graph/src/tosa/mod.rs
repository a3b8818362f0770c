//! TOSA 1.0 operators: their checks, and their meaning in terms of primitives.

mod call;
mod conv;
mod convert;
mod elementwise;
mod fft;
mod movement;
mod padding;
mod product;
mod requirements;
mod resize;
mod signature;
mod tensor;
mod transposed;
mod window;
mod winograd;

use softtensor_spirv::spv::Tosa0010001Op::*;

use self::call::Call;
pub(crate) use self::call::Operand;
pub(crate) use self::tensor::{Tensor, TensorType};
use crate::error::ensure;
use crate::ir::Ir;
use crate::{Operator, Result};

/// Checks an operator against its declared `results`, and adds its primitives.
pub(crate) fn lower(
    ir: &mut Ir,
    operator: Operator,
    operands: &[Operand],
    results: &[TensorType],
) -> Result<Vec<Tensor>> {
    lower_checked(ir, operator, operands, results).map_err(|error| {
        let tensors = operands.iter().skip(signature::attributes(operator.kind)).filter_map(Operand::tensor);
        let inputs: Vec<_> = tensors.map(|tensor| tensor.ty(ir).to_string()).collect();
        let outputs: Vec<_> = results.iter().map(TensorType::to_string).collect();
        error.within(format_args!("{operator} from {} to {}", inputs.join(", "), outputs.join(", ")))
    })
}

fn lower_checked(
    ir: &mut Ir,
    operator: Operator,
    operands: &[Operand],
    results: &[TensorType],
) -> Result<Vec<Tensor>> {
    let kind = operator.kind;
    let count = if matches!(kind, FFT2D | RFFT2D) { 2 } else { 1 };
    ensure!(results.len() == count, "it has {count} results, not {}", results.len());
    let call = &mut Call::new(ir, kind, operands, &results[0])?;
    let tensors = match kind {
        FFT2D | RFFT2D => call.fft()?.map(Tensor::from).into(),
        CONV2D | CONV3D | DEPTHWISE_CONV2D | TRANSPOSE_CONV2D | MATMUL => vec![call.sums_of_products()?],
        RESIZE => vec![call.resize()?],
        _ => vec![Tensor::from(match kind {
            AVG_POOL2D => call.avg_pool()?,
            MAX_POOL2D => call.max_pool()?,
            ARGMAX => call.argmax()?,
            REDUCE_ALL | REDUCE_ANY | REDUCE_MAX | REDUCE_MIN | REDUCE_PRODUCT | REDUCE_SUM => {
                call.reduce()?
            }
            CONCAT => call.concat()?,
            PAD => call.pad()?,
            RESHAPE => call.reshape()?,
            REVERSE => call.reverse()?,
            SLICE => call.slice()?,
            TILE => call.tile()?,
            TRANSPOSE => call.transpose()?,
            GATHER | SCATTER => call.index()?,
            CAST => call.cast()?,
            RESCALE => call.rescale()?,
            TABLE => call.table()?,
            _ => call.elementwise()?,
        })],
    };
    for (tensor, declared) in tensors.iter().zip(results) {
        let ty = tensor.ty(ir);
        ensure!(ty == *declared, "the result would be {ty}");
    }
    Ok(tensors)
}
