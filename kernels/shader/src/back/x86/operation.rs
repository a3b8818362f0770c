//! The operations of x86's machine IR.

use std::fmt;

use iced_x86::Code;

use super::asm::{Arg, Condition};
use super::pattern::Pattern;
use crate::back::machine::ir::{self, Constraint};
use crate::ir::Atomic;

pub type MachineFunction = ir::MachineFunction<Operation>;
pub type Statement = ir::Statement<Operation>;
pub type Operand = ir::Operand<Arg>;

pub enum Operation {
    Plain(Code),
    /// The last operand is a mask. The other lanes of a vector are cleared or kept, as the flag says.
    Masked {
        code: Code,
        clears: bool,
    },
    Pseudo(Pseudo),
    /// One that goes through an address, whose two operands come first.
    Access(Address, Access),
}

/// Pseudo-instructions, which become several instructions once they have registers. The comments list the operands.
#[derive(Clone, Copy, Debug)]
pub enum Pseudo {
    /// The boolean, a uniform mask.
    MaskToScalar,
    /// A boolean. Clears the zero flag if it and the condition hold.
    TestAlso(Condition),
    /// Two to compare; the result, which takes the last operand if the condition holds; that operand.
    CompareAndMove(Code, Condition),
    /// Two to compare, the boolean.
    CompareAndSet(Code, Condition),
    /// The result, two factors.
    MultiplyHigh {
        is_wide: bool,
    },
    /// The quotient, which is all ones for a divisor of zero; the dividend, the divisor.
    Divide {
        is_wide: bool,
    },
    /// The result, a chunk's two vectors of booleans.
    Avx2Ballot,
    /// The pointer, a handle.
    FindRecord,
    /// The result, a pointer.
    Read {
        code: Code,
        displacement: i32,
    },
    /// The three results that `emit::gather::plan` describes, the offsets.
    PlanGather {
        words: u32,
    },
    /// The first word of each quad, the largest of those, and the vector that they come from.
    SplitQuads,
    /// Runs the kernel with this index.
    CallHost(u32),
    Barrier,
    Join {
        waves: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Region {
    /// A part of the scratch memory.
    Scratch { start: i32, length: u32 },
    /// The distance to its record from the first operand.
    Record(i32),
}

/// The uniform part of an address. It goes with two operands: a pointer to records, and the shift.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub region: Region,
    pub largest_shift: u32,
    /// The size of the numbers that are accessed.
    pub number_bytes: u8,
}

impl Address {
    /// Whether `bytes` bytes at `displacement` are inside the region whatever the shift is.
    pub fn is_inside(self, displacement: u32, bytes: u32) -> bool {
        let end = u64::from(self.largest_shift) + u64::from(displacement) + u64::from(bytes);
        matches!(self.region, Region::Scratch { length, .. } if end <= length.into())
    }
}

/// An access to `bytes` bytes from the displacement `start`.
#[derive(Clone, Debug)]
pub struct Access {
    pub kind: AccessKind,
    pub start: u32,
    pub bytes: u32,
}

/// The comments list the operands that follow the address's.
#[derive(Clone, Debug)]
pub enum AccessKind {
    /// The result. The bytes are proved to be inside.
    ReadInside(Code),
    /// A pointer to the bytes, or to a copy with zeros for those outside the region.
    OpenWindow,
    /// The offsets, the mask, a result for each word, and any results of [`Pseudo::PlanGather`].
    Gather(Option<Box<Pattern>>),
    /// The same with no plan, where the lanes probably lie like this from wherever the first is.
    GatherLikely(Box<Pattern>),
    /// The same with the results of [`Pseudo::SplitQuads`], where the lanes of each quad have one offset.
    GatherQuads,
    /// The mask, the data. All lanes have the same address.
    StoreOne { is_varying: bool },
    /// The offsets, the mask, the data. The lanes follow one another from the offset `lowest`.
    StoreDense { lowest: u32, is_masked: bool },
    /// The offsets, the mask, the words.
    Scatter { pattern: Option<Box<Pattern>>, is_masked: bool },
    /// The offsets, the mask, the words, and a mask of lanes to leave out, which are most often all.
    ScatterRest,
    /// A bit for each active lane. The other operands are in the frame's temporaries.
    Atomic { op: Atomic, is_locked: bool },
}

impl ir::Operation for Operation {
    type Fixed = Arg;
    type Condition = Condition;

    fn constraint(&self) -> Constraint {
        match self {
            Self::Plain(_) | Self::Masked { .. } | Self::Pseudo(Pseudo::Read { .. }) => Constraint::None,
            Self::Pseudo(Pseudo::CallHost(_) | Pseudo::Barrier | Pseudo::Join { .. }) => {
                Constraint::ClobbersAll
            }
            Self::Pseudo(_) | Self::Access(..) => Constraint::EarlyClobber,
        }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mnemonic = |code: &Code| format!("{:?}", code.mnemonic()).to_lowercase();
        match self {
            Self::Plain(code) => f.write_str(&mnemonic(code)),
            Self::Masked { code, clears } => {
                write!(f, "{}.{}", mnemonic(code), if *clears { "zero" } else { "merge" })
            }
            Self::Pseudo(pseudo) => write!(f, "{pseudo:?}"),
            Self::Access(address, Access { kind, start, bytes }) => {
                write!(f, "{kind:?} [{:?} + {}; {bytes}]", address.region, *start as i32)
            }
        }
    }
}
