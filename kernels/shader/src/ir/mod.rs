//! The intermediate representation: scalar SSA with structured control flow.
//!
//! A function describes one invocation. It has three types, and narrower numbers travel zero-extended
//! in 32 bits. No operation can trap or leave its memory region, whatever its operands hold, so passes
//! may speculate freely and idle lanes may compute on garbage.
//!
//! A value defined inside an `If` may be used after it, and is garbage where the condition was false;
//! a `Select` picks it up. A value defined in a loop, before its `While`, may be used after the loop.

mod alu;
mod builder;
mod declarations;
mod function;
mod helpers;
mod interface;
mod memory;
mod number;
mod op;
mod print;
mod rewrite;
mod simplify;
mod site;
mod verify;
mod widths;

pub use alu::{Alu, Lane, Visitor};
pub use builder::Builder;
pub use declarations::{
    ArrayFault, Declarations, ImageCall, ImageOperation, ImageShape, Position, Role, Service,
};
pub use function::{Function, Inst, Node};
pub use interface::{AccessKind, Declared, Descriptor, Interface, Resource, ResourceKind, Slot};
pub use memory::{
    Access, Atomic, LevelTable, MAX_REGION_BYTES, NOWHERE, Stability, TensorAccess, WINDOW_BITS, field,
    operand, region, safe_indices,
};
pub use number::{Float, Number};
pub use op::{Builtin, Export, LAUNCH_WORDS, Op, Varying};
pub use rewrite::Rewrite;
pub use site::{Action, Memory, Scope, Semantics, Site};
use smallvec::SmallVec;
pub use verify::{Form, verify};

/// The lanes that a shuffle or a ballot spans, on every instruction set. A subgroup is half a chunk, one, or several.
pub const CHUNK_LANES: u32 = 16;

/// The result of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A few values, such as the components of a vector.
pub type Values = SmallVec<[Value; 4]>;

/// What a value holds. Operations decide whether its bits are an integer or a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Void,
    Bool,
    B32,
    B64,
}

impl Ty {
    /// The type that holds a number of `width` bits.
    pub fn holding(width: u32) -> Self {
        match width {
            1 => Self::Bool,
            64 => Self::B64,
            _ => Self::B32,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Void | Self::Bool => 1,
            Self::B32 => 32,
            Self::B64 => 64,
        }
    }

    /// The value with every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }
}
