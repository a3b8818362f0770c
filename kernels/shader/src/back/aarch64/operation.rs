//! The operations of aarch64's machine IR.

use std::fmt;

use super::asm::{Condition, Unit};
use super::opcodes::Opcode;
use crate::back::machine::ir::{self, Constraint};

pub type MachineFunction = ir::MachineFunction<Operation>;
pub type Statement = ir::Statement<Operation>;
pub type Operand = ir::Operand<Fixed>;

#[derive(Clone, Copy)]
pub enum Fixed {
    /// One that the allocator does not hand out.
    Register(u8),
    Immediate(u8),
}

/// The comments list the operands. A region is two: its start, and its length.
#[derive(Clone, Copy, Debug)]
pub enum Operation {
    Plain {
        opcode: Opcode,
        is_wide: bool,
    },
    /// A scalar instruction, done in each lane of vectors.
    EachLane {
        opcode: Opcode,
        is_wide: bool,
    },
    /// The result, a pointer.
    Read {
        unit: Unit,
        displacement: i32,
    },
    /// The data, a pointer.
    Write {
        unit: Unit,
        displacement: i32,
    },
    /// The pointer, a handle.
    FindRecord,
    /// The pointer, a region, the shift. See [`window`](crate::back::machine::window).
    OpenWindow {
        start: u32,
        bytes: u32,
    },
    /// A row for each lane, a region, the positions. Bytes outside the region are zeros.
    Gather {
        bytes: u32,
    },
    /// A region, the positions, the data. Numbers outside the region are dropped.
    Scatter {
        bytes: u32,
    },
    /// Runs the kernel with this index.
    CallHost(u32),
    Fence,
    Barrier,
    Join {
        waves: u32,
    },
}

impl ir::Operation for Operation {
    type Fixed = Fixed;
    type Condition = Condition;

    fn constraint(&self) -> Constraint {
        match self {
            Self::OpenWindow { .. } | Self::Gather { .. } => Constraint::EarlyClobber,
            Self::CallHost(_) | Self::Barrier | Self::Join { .. } => Constraint::ClobbersAll,
            _ => Constraint::None,
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Plain { opcode, is_wide } => write!(f, "{opcode:?}{}", if is_wide { ".64" } else { "" }),
            other => write!(f, "{other:?}"),
        }
    }
}

impl fmt::Display for Fixed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Register(number) => write!(f, "x{number}"),
            Self::Immediate(value) => write!(f, "{value}"),
        }
    }
}
