//! Checked access to the operands of one operator.

use softtensor_operators::{Dims, NanMode, decode};
use softtensor_spirv::spv::Tosa0010001Op;
use softtensor_tensor::Element;

use super::{Tensor, TensorType, signature};
use crate::error::{ensure, invalid, limit};
use crate::ir::{Ir, Value};
use crate::{Error, MAX_WINDOW, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operand {
    /// A type and its bits.
    Scalar(Element, u64),
    Tensor(Tensor),
}

impl Operand {
    pub fn tensor(&self) -> Option<Tensor> {
        if let Self::Tensor(tensor) = self { Some(*tensor) } else { None }
    }
}

pub(super) struct Call<'c, 'a> {
    pub ir: &'c mut Ir<'a>,
    pub kind: Tosa0010001Op,
    pub attributes: &'c [Operand],
    pub inputs: Vec<Tensor>,
    /// The element type of the first input.
    pub element: Element,
    pub result: &'c TensorType,
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn new(
        ir: &'c mut Ir<'a>,
        kind: Tosa0010001Op,
        operands: &'c [Operand],
        result: &'c TensorType,
    ) -> Result<Self> {
        let attributes = signature::attributes(kind);
        let count =
            attributes + signature::inputs(kind).unwrap_or(operands.len().saturating_sub(attributes).max(1));
        ensure!(operands.len() == count, "it takes {count} operands, not {}", operands.len());
        let (attributes, inputs) = operands.split_at(attributes);
        let inputs: Option<Vec<_>> = inputs.iter().map(Operand::tensor).collect();
        let inputs = inputs.ok_or_else(|| invalid!("an input is a scalar, not a tensor"))?;
        let element = inputs[0].ty(ir).element;
        ensure!(
            signature::allows(kind, element, result.element),
            "it does not take {element:?} to {:?}",
            result.element
        );
        Ok(Self { ir, kind, attributes, inputs, element, result })
    }

    /// The first input.
    pub fn first(&self) -> Value {
        self.inputs[0].value
    }

    /// An input of the given element type.
    pub fn typed(&self, index: usize, name: &str, element: Element) -> Result<Tensor> {
        let found = self.inputs[index].ty(self.ir).element;
        ensure!(found == element, "{name} must be {element:?}, not {found:?}");
        Ok(self.inputs[index])
    }

    /// The shape of an input of rank `N`.
    pub fn shape<const N: usize>(&self, index: usize, name: &str) -> Result<[usize; N]> {
        let dims = &self.ir[self.inputs[index].value].dims;
        dims[..].try_into().map_err(|_| invalid!("{name} must have rank {N}, not {}", dims.len()))
    }

    /// The `count` elements of a constant, as lanes.
    fn lanes(&self, operand: Operand, name: &str, count: usize) -> Result<Vec<i32>> {
        let found = operand.tensor().map_or(1, |tensor| self.ir[tensor.value].elements());
        ensure!(found == count, "{name} must have {count} elements, not {found}");
        match operand {
            Operand::Scalar(element, bits) => Ok(vec![decode(element, bits)]),
            Operand::Tensor(tensor) => {
                let dynamic = || {
                    Error::Unsupported(format!("{name} must be a constant, as EXT-DYNAMIC is not offered"))
                };
                Ok(self.ir.lanes(tensor.value).ok_or_else(dynamic)?.collect())
            }
        }
    }

    pub fn attribute(&self, index: usize, name: &str, count: usize) -> Result<Vec<i32>> {
        self.lanes(self.attributes[index], name, count)
    }

    pub fn scalar(&self, index: usize, name: &str) -> Result<i32> {
        Ok(self.attribute(index, name, 1)?[0])
    }

    /// An attribute with the type of the first input.
    pub fn bound(&self, index: usize, name: &str) -> Result<i32> {
        let element = match self.attributes[index] {
            Operand::Scalar(element, _) => element,
            Operand::Tensor(tensor) => tensor.ty(self.ir).element,
        };
        ensure!(element == self.element, "{name} must be {:?}, not {element:?}", self.element);
        self.scalar(index, name)
    }

    pub fn flag(&self, index: usize, name: &str) -> Result<bool> {
        Ok(self.scalar(index, name)? != 0)
    }

    /// An input that must be a constant of `count` elements.
    pub fn constant(&self, index: usize, name: &str, count: usize) -> Result<Vec<i32>> {
        self.lanes(Operand::Tensor(self.inputs[index]), name, count)
    }

    /// A constant input of numbers that are at least `least`.
    pub fn sizes(&self, index: usize, name: &str, count: usize, least: i32) -> Result<Dims> {
        at_least(&self.constant(index, name, count)?, name, least)
    }

    /// An attribute that describes windows, with numbers that are at least `least`.
    pub fn window(&self, index: usize, name: &str, count: usize, least: i32) -> Result<Dims> {
        let sizes = at_least(&self.attribute(index, name, count)?, name, least)?;
        limit!(
            sizes.iter().all(|&size| size <= MAX_WINDOW),
            "{name} is {sizes:?}, and the limit is {MAX_WINDOW}"
        );
        Ok(sizes)
    }

    /// The first attribute, as an axis of the first input.
    pub fn axis(&self) -> Result<usize> {
        let (axis, rank) = (self.scalar(0, "axis")?, self.ir[self.first()].dims.len());
        ensure!((0..rank as i32).contains(&axis), "axis {axis} is outside rank {rank}");
        Ok(axis as usize)
    }

    /// Integer operators ignore the mode, whatever it is.
    pub fn nan_mode(&self, index: usize) -> Result<NanMode> {
        match self.scalar(index, "nan_mode")? {
            2 => Ok(NanMode::Ignore),
            mode if mode == 1 || !self.element.is_float() => Ok(NanMode::Propagate),
            mode => Err(invalid!("nan_mode {mode} is neither PROPAGATE (1) nor IGNORE (2)")),
        }
    }

    pub fn check_accumulator(&self, index: usize) -> Result<()> {
        let (acc_type, element) = (self.scalar(index, "acc_type")?, self.element);
        ensure!(
            signature::allows_accumulator(self.kind, element, acc_type),
            "acc_type {acc_type} does not suit {element:?}"
        );
        Ok(())
    }

    /// The zero point of a tensor of `element`s, which only int8 may have.
    pub fn zero_point(&self, index: usize, name: &str, element: Element) -> Result<i32> {
        self.typed(index, name, element)?;
        let lane = self.constant(index, name, 1)?[0];
        let zero = if element.is_float() { lane & i32::MAX } else { lane };
        ensure!(zero == 0 || element == Element::I8, "{name} must be 0 for {element:?}");
        Ok(zero)
    }

    /// Refuses a result of another shape before any work is planned for it.
    pub fn expect_shape(&self, dims: &[usize]) -> Result<()> {
        ensure!(self.result.dims[..] == *dims, "the result would have the shape {dims:?}");
        Ok(())
    }
}

fn at_least(numbers: &[i32], name: &str, least: i32) -> Result<Dims> {
    ensure!(
        numbers.iter().all(|&number| number >= least),
        "{name} is {numbers:?}, but must be at least {least}"
    );
    Ok(numbers.iter().map(|&number| number as usize).collect())
}

/// The least and greatest value of a signed integer type.
pub(super) fn integer_range(element: Element) -> (i32, i32) {
    let spare = 32 - 8 * element.size();
    (i32::MIN >> spare, i32::MAX >> spare)
}

/// The number of outputs when the first is at 0, the last at `reach`, and they are `step` apart.
pub(super) fn output_count(reach: i64, step: i64, axis: usize) -> Result<usize> {
    ensure!(
        reach >= 0 && reach % step == 0,
        "along axis {axis}, a range of {reach} is no multiple of the step {step}"
    );
    Ok((reach / step) as usize + 1)
}
