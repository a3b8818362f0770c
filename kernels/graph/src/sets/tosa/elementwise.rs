//! Activations, elementwise arithmetic, comparisons and selection.

use softtensor_tensor::Element::I32;

use super::Opcode::*;
use super::operands::Operands;
use crate::Result;
use crate::error::ensure;
use crate::ir::{Dims, Elementwise, Operation};
use crate::sets::Checked;

impl Operands<'_, '_> {
    pub fn elementwise(&self) -> Result<Checked> {
        // The other inputs of these two are parameters.
        let data_inputs = match self.opcode {
            MUL => 2,
            NEGATE => 1,
            _ => self.input_count(),
        };
        let dims = self.broadcast_shape(data_inputs)?;
        Ok(self.checked(Operation::Elementwise(self.function()?), data_inputs, &dims))
    }

    fn broadcast_shape(&self, inputs: usize) -> Result<Dims> {
        let element = if self.opcode == SELECT { self.result_element } else { self.input.element };
        let mut dims = self.input.dims.clone();
        for (index, name) in (1..inputs).zip(["input2", "input3"]) {
            let other = self.typed(index, name, element)?;
            ensure!(other.len() == dims.len(), "{name} must have rank {}, not {}", dims.len(), other.len());
            for (axis, (dim, &other)) in dims.iter_mut().zip(other).enumerate() {
                ensure!(
                    *dim == other || *dim == 1 || other == 1,
                    "the shapes do not broadcast: along axis {axis}, {name} must have length {dim} or 1, not {other}"
                );
                *dim = other.max(*dim);
            }
        }
        Ok(dims)
    }

    fn function(&self) -> Result<Elementwise> {
        let element = self.input.element;
        Ok(match self.opcode {
            ADD => Elementwise::Add,
            SUB => Elementwise::Sub,
            MUL => Elementwise::Mul { shift: self.multiplication_shift()? },
            INTDIV => Elementwise::Div,
            POW => Elementwise::Pow,
            ABS => Elementwise::Abs,
            NEGATE => Elementwise::Negate {
                offset: self.zero_point(1, "input1_zp", element)?
                    + self.zero_point(2, "output_zp", element)?,
            },
            MAXIMUM => Elementwise::Maximum(self.nan_mode(0)?),
            MINIMUM => Elementwise::Minimum(self.nan_mode(0)?),
            CLAMP => self.clamp()?,
            BITWISE_AND | LOGICAL_AND => Elementwise::And,
            BITWISE_OR | LOGICAL_OR => Elementwise::Or,
            BITWISE_XOR | LOGICAL_XOR => Elementwise::Xor,
            BITWISE_NOT | LOGICAL_NOT => Elementwise::Not,
            LOGICAL_LEFT_SHIFT => Elementwise::ShiftLeft,
            LOGICAL_RIGHT_SHIFT => Elementwise::ShiftRightLogical,
            ARITHMETIC_RIGHT_SHIFT => Elementwise::ShiftRightArithmetic { rounds: self.flag(0, "round")? },
            CLZ => Elementwise::LeadingZeros,
            EQUAL => Elementwise::Equal,
            GREATER => Elementwise::Greater,
            GREATER_EQUAL => Elementwise::GreaterEqual,
            SELECT => Elementwise::Select,
            CEIL => Elementwise::Ceil,
            FLOOR => Elementwise::Floor,
            RECIPROCAL => Elementwise::Reciprocal,
            RSQRT => Elementwise::Rsqrt,
            EXP => Elementwise::Exp,
            LOG => Elementwise::Log,
            SIN => Elementwise::Sin,
            COS => Elementwise::Cos,
            ERF => Elementwise::Erf,
            SIGMOID => Elementwise::Sigmoid,
            TANH => Elementwise::Tanh,
            opcode => unreachable!("{opcode:?} is not elementwise"),
        })
    }

    fn clamp(&self) -> Result<Elementwise> {
        let min = self.bound(0, "min_val")?;
        let max = self.bound(1, "max_val")?;
        if self.input.element.is_float() {
            let [min, max] = [min, max].map(|lane| f32::from_bits(lane as u32));
            ensure!(
                min <= max,
                "min_val is {min} and max_val {max}, but they must be numbers in rising order"
            );
        } else {
            ensure!(min <= max, "min_val {min} is above max_val {max}, but must be at most that");
        }
        Ok(Elementwise::Clamp { min, max, nan_mode: self.nan_mode(2)? })
    }

    fn multiplication_shift(&self) -> Result<i32> {
        let shift = self.constant(2, "shift", 1)?[0];
        let element = self.input.element;
        ensure!(shift == 0 || element == I32, "shift must be 0 for {element:?}, not {shift}");
        ensure!((0..=63).contains(&shift), "shift must be from 0 to 63, not {shift}");
        Ok(shift)
    }
}
