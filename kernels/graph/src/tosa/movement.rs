//! The data layout operators, GATHER and SCATTER.

use softtensor_operators::{Dims, Range};
use softtensor_spirv::spv::Tosa0010001Op::GATHER;
use softtensor_tensor::Element;

use super::call::Call;
use crate::Result;
use crate::error::ensure;
use crate::ir::{Kind, Value};

impl Call<'_, '_> {
    fn rank(&self) -> usize {
        self.ir[self.first()].dims.len()
    }

    pub fn concat(&mut self) -> Result<Value> {
        let axis = self.axis()?;
        let (mut dims, mut values) = (self.ir.dims(self.first()), Vec::new());
        dims[axis] = 0;
        for index in 0..self.inputs.len() {
            values.push(self.typed(index, "each input", self.element)?.value);
            let other = &self.ir[values[index]].dims;
            let agrees =
                other.len() == dims.len() && (0..dims.len()).all(|at| at == axis || other[at] == dims[at]);
            ensure!(agrees, "the inputs differ outside axis {axis}");
            dims[axis] += other[axis];
        }
        self.expect_shape(&dims)?;
        Ok(self.ir.concat_in_layout(&values, axis))
    }

    pub fn pad(&mut self) -> Result<Value> {
        let padding = self.sizes(1, "padding", 2 * self.rank(), 0)?;
        let (amounts, _) = padding.as_chunks::<2>();
        let padded =
            self.ir[self.first()].dims.iter().zip(amounts).map(|(dim, [before, after])| before + dim + after);
        self.expect_shape(&padded.collect::<Dims>())?;
        let fill = self.typed(2, "pad_const", self.element)?.value;
        ensure!(self.ir[fill].elements() == 1, "pad_const must have one element");
        Ok(self.ir.pad(self.first(), amounts, fill))
    }

    pub fn reshape(&mut self) -> Result<Value> {
        let dims = &self.result.dims;
        let (from, to) = (self.ir[self.first()].elements(), dims.iter().product::<usize>());
        ensure!(from == to, "{from} elements cannot become {to}");
        // SPIR-V has no empty tensor to be the shape of a scalar.
        if to > 1 {
            self.expect_shape(&self.sizes(1, "shape", dims.len(), 1)?)?;
        }
        Ok(self.ir.reshape_in_layout(self.first(), dims))
    }

    pub fn reverse(&mut self) -> Result<Value> {
        let axis = self.axis()?;
        let len = self.ir[self.first()].dims[axis];
        Ok(self.ir.slice_axis(self.first(), axis, Range { start: len - 1, step: -1, len }))
    }

    pub fn slice(&mut self) -> Result<Value> {
        let (start, size) = (self.sizes(1, "start", self.rank(), 0)?, self.sizes(2, "size", self.rank(), 1)?);
        let inside =
            self.ir[self.first()].dims.iter().enumerate().all(|(axis, &dim)| start[axis] + size[axis] <= dim);
        ensure!(inside, "start {start:?} and size {size:?} reach outside the input");
        Ok(self.ir.slice_in_layout(
            self.first(),
            start.into_iter().zip(size).map(|(start, len)| Range::new(start, len)).collect(),
        ))
    }

    pub fn tile(&mut self) -> Result<Value> {
        let multiples = self.sizes(1, "multiples", self.rank(), 1)?;
        let tiled =
            self.ir[self.first()].dims.iter().zip(&multiples).map(|(dim, &count)| dim.saturating_mul(count));
        self.expect_shape(&tiled.collect::<Dims>())?;
        Ok(self.ir.repeat(self.first(), &multiples, false))
    }

    pub fn transpose(&mut self) -> Result<Value> {
        let perms = self.attribute(0, "perms", self.rank())?;
        ensure!(
            (0..self.rank() as i32).all(|axis| perms.contains(&axis)),
            "perms {perms:?} is no permutation"
        );
        Ok(self
            .ir
            .permute_in_layout(self.first(), &perms.iter().map(|&axis| axis as usize).collect::<Dims>()))
    }

    /// GATHER or SCATTER.
    pub fn index(&mut self) -> Result<Value> {
        let ([batches, rows, channels], [index_batches, count]) =
            (self.shape(0, "values")?, self.shape(1, "indices")?);
        ensure!(batches == index_batches, "the values and the indices differ in their batches");
        let indices = self.typed(1, "indices", Element::I32)?.value;
        self.ir.require_within(
            "the index selects a row of the values",
            indices,
            0,
            (rows - 1).min(i32::MAX as usize) as i32,
        );
        let selected = [batches, count, channels];
        if self.kind == GATHER {
            self.expect_shape(&selected)?;
            let table = self.ir.dense_channels(self.first());
            return Ok(self.ir.push(Kind::Gather, &[table, indices], self.element, &selected));
        }
        ensure!(self.shape(2, "input")? == selected, "the input must have the shape {selected:?}");
        let updates = self.ir.dense_channels(self.typed(2, "input", self.element)?.value);
        self.ir.require_distinct(indices, rows);
        Ok(self.ir.push(
            Kind::Scatter,
            &[self.first(), indices, updates],
            self.element,
            &[batches, rows, channels],
        ))
    }
}
