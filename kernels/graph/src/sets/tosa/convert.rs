//! CAST, RESCALE and TABLE.

use softtensor_tensor::Element::{self, I8, I16, I32, I64};

use super::operands::Operands;
use crate::Result;
use crate::error::ensure;
use crate::ir::{Operation, Rescaling, unsigned_max};
use crate::sets::Checked;

const ROUNDING_MODES: [&str; 3] = ["SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"];

impl Operands<'_, '_> {
    pub fn cast(&self) -> Checked {
        self.checked(Operation::Cast, 1, &self.input.dims)
    }

    /// A zero point, which besides int8 only unsigned int16 may have, and then only 32768.
    fn rescale_zero_point(
        &self,
        index: usize,
        name: &str,
        element: Element,
        is_unsigned: bool,
    ) -> Result<i32> {
        if !is_unsigned {
            return self.zero_point(index, name, element);
        }
        let zero = self.zero_point_lane(index, name, element)? & unsigned_max(element);
        ensure!(
            element == I8 || zero == 0 || zero == 32768,
            "{name} must be 0 or 32768 for unsigned I16, not {zero}"
        );
        Ok(zero)
    }

    fn rounding_mode(&self, scale32: bool) -> Result<&'static str> {
        // Before TOSA 1.0 this was the flag `double_round`, and graphs written by hand still leave it 0.
        if self.scalar(1, "rounding_mode")? == 0 {
            self.forgive("rounding_mode is 0, which is no mode; it is taken as SINGLE_ROUND (1)".into());
            return Ok(ROUNDING_MODES[0]);
        }
        let (suitable, reason) = if scale32 {
            (&ROUNDING_MODES[..], "")
        } else {
            (&ROUNDING_MODES[..2], " when scale32 is false")
        };
        self.enumerant(1, "rounding_mode", &ROUNDING_MODES, suitable, format_args!("{reason}"))
    }

    pub fn rescale(&self) -> Result<Checked> {
        let from = self.input.element;
        let to = self.result_element;
        let scale32 = self.flag(0, "scale32")?;
        ensure!(!(scale32 && from == I64), "scale32 is true, but must be false for a 48-bit input");
        let rounding = self.rounding_mode(scale32)?;

        let is_input_unsigned = self.flag(3, "input_unsigned")?;
        let is_output_unsigned = self.flag(4, "output_unsigned")?;
        ensure!(
            !(is_input_unsigned && is_output_unsigned),
            "input_unsigned and output_unsigned are both true, but at most one may be"
        );
        for (name, is_set) in [("input_unsigned", is_input_unsigned), ("output_unsigned", is_output_unsigned)]
        {
            let are_narrow = from.size().max(to.size()) <= 2;
            ensure!(
                !is_set || are_narrow,
                "{name} is true, but must be false unless both types are I8 or I16"
            );
        }

        let channels = if self.flag(2, "per_channel")? { self.input.dims[self.input.rank() - 1] } else { 1 };
        self.typed(1, "multiplier", if scale32 { I32 } else { I16 })?;
        self.typed(2, "shift", I8)?;
        self.expect_constant(1, "multiplier", channels)?;
        self.expect_constant(2, "shift", channels)?;
        let rescaling = Rescaling {
            input_zero: self.rescale_zero_point(3, "input_zp", from, is_input_unsigned)?,
            output_zero: self.rescale_zero_point(4, "output_zp", to, is_output_unsigned)?,
            is_input_unsigned,
            is_output_unsigned,
            rounds_twice: rounding == "DOUBLE_ROUND",
        };
        Ok(self.checked(Operation::Rescale(rescaling), 3, &self.input.dims))
    }

    pub fn table(&self) -> Result<Checked> {
        self.typed(1, "table", self.input.element)?;
        let entries = self.constant(1, "table", if self.input.element == I8 { 256 } else { 513 })?;
        Ok(self.checked(Operation::Table(entries), 1, &self.input.dims))
    }
}
