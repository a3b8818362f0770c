//! Stands in for the target on architectures that have none.

use std::fmt;

use softtensor_tensor::Isa;

use super::machine::Target;
use super::machine::allocate::{Allocation, RegisterFile};
use super::machine::frame::FrameLayout;
use super::machine::ir::{Constraint, MachineFunction, Operation};
use crate::analysis::Analyzed;
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

pub enum Absent {}

impl fmt::Display for Absent {
    fn fmt(&self, _: &mut fmt::Formatter) -> fmt::Result {
        match *self {}
    }
}

impl Operation for Absent {
    type Fixed = u8;
    type Condition = ();

    fn constraint(&self) -> Constraint {
        match *self {}
    }
}

// SAFETY: no value of this type exists, so it emits nothing.
unsafe impl Target for Absent {
    type Operation = Self;

    fn new(_: Isa) -> Option<Self> {
        None
    }

    fn register_file(&self) -> RegisterFile {
        match *self {}
    }

    fn select(
        &self,
        _: &Analyzed,
        _: &Footprint,
        _: &mut FrameLayout,
    ) -> (MachineFunction<Self>, Vec<Kernel>) {
        match *self {}
    }

    fn emit(
        &self,
        _: &MachineFunction<Self>,
        _: &Allocation,
        _: u32,
        _: &mut FrameLayout,
    ) -> Option<Vec<u8>> {
        match *self {}
    }

    fn disassemble(_: &[u8], _: &mut fmt::Formatter) -> fmt::Result {
        Ok(())
    }
}
