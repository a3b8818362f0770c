//! The data layout operators, GATHER and SCATTER.

use softtensor_tensor::Element::I32;

use super::Opcode::GATHER;
use super::operands::Operands;
use crate::error::ensure;
use crate::ir::{Dims, Operation, Range};
use crate::sets::Checked;
use crate::{MAX_RANK, Result};

impl Operands<'_, '_> {
    pub fn concat(&self) -> Result<Checked> {
        let axis = self.axis()?;
        let mut dims = self.input.dims.clone();
        for index in 1..self.input_count() {
            let other = self.typed(index, "each input", self.input.element)?;
            let agrees =
                other.len() == dims.len() && (0..dims.len()).all(|at| at == axis || other[at] == dims[at]);
            ensure!(
                agrees,
                "input {index} has the shape {other:?}, but may differ from {:?} only along axis {axis}",
                self.input.dims
            );
            dims[axis] += other[axis];
        }
        Ok(self.checked(Operation::Concat { axis }, self.input_count(), &dims))
    }

    pub fn pad(&self) -> Result<Checked> {
        let padding = self.sizes(1, "padding", 2 * self.input.rank(), 0)?;
        let amounts = padding.as_chunks::<2>().0.to_vec();
        self.typed(2, "pad_const", self.input.element)?;
        let fills = self.ty(2).elements();
        ensure!(fills == 1, "pad_const must have 1 element, not {fills}");
        let dims: Dims =
            self.input.dims.iter().zip(&amounts).map(|(dim, [before, after])| before + dim + after).collect();
        let mut checked = self.checked(Operation::Pad(amounts), 3, &dims);
        checked.inputs.remove(1);
        Ok(checked)
    }

    pub fn reshape(&self) -> Result<Checked> {
        let elements = self.input.elements();
        let mut dims = self.scalar_shape();
        // SPIR-V has no empty tensor to be the shape of a scalar.
        if elements > 1 {
            let rank = self.result_rank().unwrap_or(self.ty(1).elements().min(MAX_RANK));
            dims = self.sizes(1, "shape", rank, 1)?;
        }
        let product = dims.iter().copied().fold(1, usize::saturating_mul);
        ensure!(
            product == elements,
            "shape {dims:?} has {product} elements, but must have the input's {elements}"
        );
        Ok(self.checked(Operation::Reshape, 1, &dims))
    }

    pub fn reverse(&self) -> Result<Checked> {
        Ok(self.checked(Operation::Reverse { axis: self.axis()? }, 1, &self.input.dims))
    }

    pub fn slice(&self) -> Result<Checked> {
        let start = self.sizes(1, "start", self.input.rank(), 0)?;
        let size = self.sizes(2, "size", self.input.rank(), 1)?;
        for (axis, &dim) in self.input.dims.iter().enumerate() {
            ensure!(
                start[axis] + size[axis] <= dim,
                "start {start:?} and size {size:?} reach outside the input; along axis {axis} their sum must be at most {dim}"
            );
        }
        let ranges = start.iter().zip(&size).map(|(&start, &len)| Range::new(start, len)).collect();
        Ok(self.checked(Operation::Slice(ranges), 1, &size))
    }

    pub fn tile(&self) -> Result<Checked> {
        let multiples = self.sizes(1, "multiples", self.input.rank(), 1)?;
        let dims: Dims =
            self.input.dims.iter().zip(&multiples).map(|(dim, &count)| dim.saturating_mul(count)).collect();
        Ok(self.checked(Operation::Tile(multiples), 1, &dims))
    }

    pub fn transpose(&self) -> Result<Checked> {
        let rank = self.input.rank();
        let perms = self.attribute(0, "perms", rank)?;
        ensure!(
            (0..rank as i32).all(|axis| perms.contains(&axis)),
            "perms {perms:?} is no permutation; it must hold each number from 0 to {} once",
            rank - 1
        );
        let order: Dims = perms.iter().map(|&axis| axis as usize).collect();
        let dims: Dims = order.iter().map(|&axis| self.input.dims[axis]).collect();
        Ok(self.checked(Operation::Transpose(order), 1, &dims))
    }

    pub fn gather_or_scatter(&self) -> Result<Checked> {
        let values @ [batches, _, channels] = self.shape(0, "values")?;
        let [index_batches, count] = self.shape(1, "indices")?;
        self.typed(1, "indices", I32)?;
        ensure!(
            index_batches == batches,
            "indices has {index_batches} batches, but must have the {batches} of values"
        );
        let selected = [batches, count, channels];
        if self.opcode == GATHER {
            return Ok(self.checked(Operation::Gather, 2, &selected));
        }
        let updates = self.typed(2, "input", self.input.element)?;
        ensure!(updates[..] == selected, "input must have the shape {selected:?}, not {updates:?}");
        Ok(self.checked(Operation::Scatter, 3, &values))
    }
}
