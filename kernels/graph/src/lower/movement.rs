//! Concatenation, gathering and scattering.

use super::Lowering;
use super::primitives::{Primitive, Value};
use crate::Result;

impl Lowering<'_, '_> {
    pub fn concat(&mut self, axis: usize) -> Value {
        let values: Vec<_> = self.inputs.iter().map(|input| input.value).collect();
        self.prims.concat_in_layout(&values, axis)
    }

    /// The indices, which must each select a row of the first input.
    fn indices(&mut self) -> Value {
        let indices = self.inputs[1].value;
        let last_row = (self.prims[self.first()].dims[1] - 1).min(i32::MAX as usize) as i32;
        self.prims.require_within("the index selects a row of the values", indices, 0, last_row);
        indices
    }

    pub fn gather(&mut self) -> Value {
        let indices = self.indices();
        let table = self.prims.narrowed_exactly(self.first()).unwrap_or(self.first());
        let table = self.prims.dense_channels(table);
        let rows = self.prims.push(
            Primitive::Gather,
            &[table, indices],
            self.prims[table].element,
            &self.result.dims,
        );
        self.prims.retype(rows, self.element)
    }

    pub fn scatter(&mut self) -> Result<Value> {
        let indices = self.indices();
        let updates = self.prims.dense_channels(self.inputs[2].value);
        if self.prims.inspection.requirements {
            self.prims.require_distinct(indices, self.result.dims[1])?;
        }
        Ok(self.prims.push(
            Primitive::Scatter,
            &[self.first(), indices, updates],
            self.element,
            &self.result.dims,
        ))
    }
}
