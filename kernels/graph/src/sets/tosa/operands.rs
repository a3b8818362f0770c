//! Checked access to the operands of one operator.

use std::cell::RefCell;

use softtensor_tensor::Element::{self, *};

use super::{Opcode, signature};
use crate::error::{ensure, invalid, limit, one_of};
use crate::ir::{Dims, NanMode, Operation, TensorType};
use crate::sets::{Checked, Instruction};
use crate::{MAX_WINDOW, Result};

pub(super) struct Operands<'i, 'a> {
    instruction: &'i Instruction<'i, 'a>,
    pub opcode: Opcode,
    /// The type of the first input.
    pub input: &'i TensorType,
    pub result_element: Element,
    slips: RefCell<Vec<String>>,
}

impl<'i, 'a> Operands<'i, 'a> {
    pub fn new(instruction: &'i Instruction<'i, 'a>) -> Result<Self> {
        let Instruction { graph, inputs, result_element, .. } = *instruction;
        let opcode = Opcode::from_u32(instruction.opcode).expect("the opcode has a signature");
        if let Some(index) = inputs.iter().position(|&input| graph[input].ty.rank() == 0) {
            return Err(invalid!(
                "input {index} is a scalar, but must be a tensor, such as one of shape [1]"
            ));
        }
        let input = &graph[inputs[0]].ty;
        signature::check_types(opcode, input.element, result_element)?;
        Ok(Self { instruction, opcode, input, result_element, slips: RefCell::default() })
    }

    /// The operator is `operation` on its first `inputs` inputs.
    pub fn checked(&self, operation: Operation, inputs: usize, dims: &[usize]) -> Checked {
        let result = TensorType { element: self.result_element, dims: dims.into() };
        Checked {
            operation,
            inputs: self.instruction.inputs[..inputs].into(),
            results: std::iter::repeat_n(result, signature::of(self.opcode).results).collect(),
            slips: self.slips.take(),
        }
    }

    /// Notes a bent rule whose meaning is clear.
    pub fn forgive(&self, slip: String) {
        self.slips.borrow_mut().push(slip);
    }

    pub fn result_rank(&self) -> Option<usize> {
        self.instruction.result_rank
    }

    pub fn input_count(&self) -> usize {
        self.instruction.inputs.len()
    }

    /// SPIR-V has no tensor of rank 0, so a scalar result has any number of axes of length one.
    pub fn scalar_shape(&self) -> Dims {
        Dims::from_elem(1, self.result_rank().unwrap_or(1))
    }

    pub fn ty(&self, index: usize) -> &'i TensorType {
        &self.instruction.graph[self.instruction.inputs[index]].ty
    }

    /// The shape of an input that must have the given element type.
    pub fn typed(&self, index: usize, name: &str, element: Element) -> Result<&'i Dims> {
        let ty = self.ty(index);
        ensure!(ty.element == element, "{name} must be {element:?}, not {:?}", ty.element);
        Ok(&ty.dims)
    }

    /// The shape of an input that must have rank `N`.
    pub fn shape<const N: usize>(&self, index: usize, name: &str) -> Result<[usize; N]> {
        let dims = &self.ty(index).dims;
        dims[..].try_into().map_err(|_| invalid!("{name} must have rank {N}, not {}", dims.len()))
    }

    pub fn attribute(&self, index: usize, name: &str, count: usize) -> Result<Vec<i32>> {
        self.instruction.attribute(index, name, count)
    }

    pub fn scalar(&self, index: usize, name: &str) -> Result<i32> {
        Ok(self.attribute(index, name, 1)?[0])
    }

    pub fn flag(&self, index: usize, name: &str) -> Result<bool> {
        Ok(self.scalar(index, name)? != 0)
    }

    /// An attribute with the element type of the first input.
    pub fn bound(&self, index: usize, name: &str) -> Result<i32> {
        let element = self.instruction.graph[self.instruction.attributes[index]].ty.element;
        ensure!(element == self.input.element, "{name} must be {:?}, not {element:?}", self.input.element);
        self.scalar(index, name)
    }

    /// An attribute that is one of `enumerants`, which count from 1. Only some may suit this use, as `reason` says.
    pub fn enumerant(
        &self,
        index: usize,
        name: &str,
        enumerants: &[&'static str],
        suitable: &[&str],
        reason: std::fmt::Arguments,
    ) -> Result<&'static str> {
        let value = self.scalar(index, name)?;
        let numbered = || (1..).zip(enumerants.iter().copied());
        let found = numbered().find(|&(number, _)| number == value).map(|(_, enumerant)| enumerant);
        found.filter(|found| suitable.contains(found)).ok_or_else(|| {
            let describe = |(number, enumerant)| format!("{enumerant} ({number})");
            let given = found.map_or(value.to_string(), |found| describe((value, found)));
            let right =
                one_of(numbered().filter(|(_, enumerant)| suitable.contains(enumerant)).map(describe));
            invalid!("{name} is {given}, but must be {right}{reason}")
        })
    }

    /// Checks that an input is a constant of `count` elements, however many those are.
    pub fn expect_constant(&self, index: usize, name: &str, count: usize) -> Result<()> {
        self.instruction.lanes(self.instruction.inputs[index], name, count).map(drop)
    }

    /// An input that must be a constant of a few elements.
    pub fn constant(&self, index: usize, name: &str, count: usize) -> Result<Vec<i32>> {
        Ok(self.instruction.lanes(self.instruction.inputs[index], name, count)?.collect())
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
        let axis = self.scalar(0, "axis")?;
        let rank = self.input.rank();
        ensure!(
            (0..rank as i32).contains(&axis),
            "axis {axis} is outside rank {rank}; it must be from 0 to {}",
            rank - 1
        );
        Ok(axis as usize)
    }

    /// Integer operators ignore the mode, whatever it is.
    pub fn nan_mode(&self, index: usize) -> Result<NanMode> {
        const MODES: &[&str] = &["PROPAGATE", "IGNORE"];
        if !self.input.element.is_float() {
            return self.scalar(index, "nan_mode").map(|_| NanMode::Propagate);
        }
        let mode = self.enumerant(index, "nan_mode", MODES, MODES, format_args!(""))?;
        Ok(if mode == "IGNORE" { NanMode::Ignore } else { NanMode::Propagate })
    }

    pub fn check_accumulator(&self, index: usize) -> Result<()> {
        let element = self.input.element;
        let suitable: &[&str] = match element {
            I16 if self.opcode != Opcode::AVG_POOL2D => &["INT48"],
            I8 | I16 => &["INT32"],
            F8E4M3 | F8E5M2 => &["FP16"],
            F16 => &["FP16", "FP32"],
            _ => &["FP32"],
        };
        let types = ["INT32", "FP16", "FP32", "INT48"];
        self.enumerant(index, "acc_type", &types, suitable, format_args!(" for an input of {element:?}"))
            .map(drop)
    }

    /// The lane of a zero point that should be an `element`. A zero means the same in any type.
    pub fn zero_point_lane(&self, index: usize, name: &str, element: Element) -> Result<i32> {
        let lane = self.constant(index, name, 1)?[0];
        let found = self.ty(index).element;
        if found != element {
            let slip = format!("{name} must be {element:?}, not {found:?}");
            ensure!(lane == 0, "{slip}");
            self.forgive(slip + "; it is taken as 0");
        }
        Ok(lane)
    }

    /// The zero point of a tensor of `element`s, which only int8 may have.
    pub fn zero_point(&self, index: usize, name: &str, element: Element) -> Result<i32> {
        let lane = self.zero_point_lane(index, name, element)?;
        if element.is_float() {
            let zero = f32::from_bits(lane as u32);
            ensure!(zero == 0.0, "{name} must be 0 for {element:?}, not {zero}");
            return Ok(0);
        }
        ensure!(lane == 0 || element == I8, "{name} must be 0 for {element:?}, not {lane}");
        Ok(lane)
    }
}

fn at_least(numbers: &[i32], name: &str, least: i32) -> Result<Dims> {
    ensure!(
        numbers.iter().all(|&number| number >= least),
        "{name} is {numbers:?}, but each must be at least {least}"
    );
    Ok(numbers.iter().map(|&number| number as usize).collect())
}

/// How many windows that span `span` fit an axis of length `len` with this padding. The last must end with it.
pub(super) fn window_count(
    axis: usize,
    len: usize,
    pad: &[usize],
    span: usize,
    stride: usize,
) -> Result<usize> {
    let padded = pad[0] + len + pad[1];
    let facts = format_args!(
        "along axis {axis}, the input has length {len} and pad {pad:?}, and a window spans {span}"
    );
    ensure!(padded >= span, "{facts}; pad must add at least {} more", span - padded);
    let excess = (padded - span) % stride;
    ensure!(
        excess == 0,
        "{facts}, so stride {stride} leaves {excess} over; pad or the input must be {excess} shorter or {} longer",
        stride - excess
    );
    Ok((padded - span) / stride + 1)
}
