//! Constants: those that the application supplies, and those that are written in the module.

use std::collections::HashMap;

use softtensor_spirv::Value as Literal;
use softtensor_tensor::ReadTensor;

use super::types::{DeclaredType, check_size, is_compatible, view_as};
use crate::error::limit;
use crate::ir::{Buffer, Dataflow, TensorId, TensorType, View};
use crate::{Error, MAX_EXPANDED_BYTES, Result};

pub(super) struct Constants<'a> {
    /// By `GraphConstantID`. There should be one for each.
    supplied: HashMap<u32, Vec<&'a ReadTensor<'a>>>,
    expanded_bytes: usize,
    pub warnings: Vec<Error>,
}

impl<'a> Constants<'a> {
    pub fn new(constants: &'a [(u32, ReadTensor<'a>)]) -> Self {
        let mut supplied = HashMap::<_, Vec<_>>::new();
        constants.iter().for_each(|(id, data)| supplied.entry(*id).or_default().push(data));
        Self { supplied, expanded_bytes: 0, warnings: Vec::new() }
    }

    /// The data of an `OpGraphConstantARM`.
    pub fn supplied(
        &mut self,
        graph: &mut Dataflow<'a>,
        id: u32,
        declared: &DeclaredType,
    ) -> Result<TensorId> {
        let Some([data, others @ ..]) = self.supplied.get(&id).map(Vec::as_slice) else {
            return Err(Error::Constant(format!(
                "graph constant {id} was not supplied; it must be given as {declared}"
            )));
        };
        if !others.is_empty() {
            let times = others.len() + 1;
            let error =
                Error::Constant(format!("graph constant {id} is supplied {times} times, but must be once"));
            if !others.iter().all(|other| are_equal(data, other)) {
                return Err(error);
            }
            self.warnings.push(error);
        }

        let dims = data.layout().dims();
        let ty =
            &TensorType { element: declared.element, dims: declared.dims.clone().unwrap_or(dims.into()) };
        check_size(ty)?;
        if declared.dims.is_none() {
            self.warnings.push(Error::UnshapedConstant(format!(
                "graph constant {id} is {declared}, but must have a shape; it takes {dims:?} from its description"
            )));
        }
        let fits_elements = is_compatible(data.element(), ty.element);
        if !fits_elements || !declared.admits_shape(dims) {
            let element = data.element();
            let error = Error::Constant(format!(
                "graph constant {id} is described as {element:?} {dims:?}, but must be {declared}"
            ));
            let differs_in_unit_axes_only =
                dims.iter().filter(|&&dim| dim > 1).eq(ty.dims.iter().filter(|&&dim| dim > 1));
            if !(fits_elements && differs_in_unit_axes_only && declared.admits_rank(ty.rank())) {
                return Err(error);
            }
            self.warnings.push(error);
        }
        let buffer = graph.add_buffer(Buffer::Borrowed(data.span()));
        Ok(graph.add_stored(view_as(buffer, data.layout(), ty)))
    }

    /// Writes out a constant of the module. Leading axes that only repeat become strides of zero.
    pub fn expand(
        &mut self,
        graph: &mut Dataflow<'a>,
        mut literal: &Literal,
        ty: TensorType,
    ) -> Result<TensorId> {
        let mut stored_dims = ty.dims.clone();
        let mut repeated_axes = 0;
        // Arm's converter replicates a scalar straight into a tensor of any rank.
        while repeated_axes < ty.rank() && !matches!(literal, Literal::Composite(_)) {
            literal = literal.constituent(0).unwrap_or(literal);
            stored_dims[repeated_axes] = 1;
            repeated_axes += 1;
        }

        let size = ty.element.size();
        let len = stored_dims.iter().product::<usize>() * size;
        self.expanded_bytes += len;
        limit!(
            self.expanded_bytes <= MAX_EXPANDED_BYTES,
            "the module's constants expand to {} bytes or more, and the limit is {MAX_EXPANDED_BYTES}",
            self.expanded_bytes
        );
        let mut bytes = Buffer::try_reserve(len)?;
        let shape: Vec<_> = stored_dims[repeated_axes..].iter().map(|&dim| dim as u64).collect();
        literal.for_each_scalar(&shape, &mut |bits| bytes.extend(&bits.to_le_bytes()[..size]))?;
        let buffer = graph.add_buffer(Buffer::owned(bytes));
        Ok(graph.add_stored(View::packed(buffer, ty.element, &stored_dims).broadcast(&ty.dims)))
    }
}

fn are_equal(a: &ReadTensor, b: &ReadTensor) -> bool {
    let same_byte = |offset| a.span().read::<u8>(offset) == b.span().read(offset);
    a.element() == b.element() && a.layout() == b.layout() && (0..a.span().len()).all(same_byte)
}
