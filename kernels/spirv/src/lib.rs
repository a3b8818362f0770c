//! The SPIR-V reader that the shader and graph compilers share.
//!
//! [`Module::parse`] resolves everything at module scope: names, decorations, types, variables and
//! constants, with specialisation applied. Function and graph bodies stay [`Instruction`]s. No input
//! makes the reader panic, and its time and memory are linear in the size of the module.

#![forbid(unsafe_code)]
#![deny(missing_docs)]

mod constant;
mod decoration;
mod error;
mod fold;
mod graph_names;
mod instruction;
mod module;
mod parse;
mod types;

pub use constant::{Constant, Specialization, Value, sign_extend, truncate};
pub use error::{Error, Result};
pub use instruction::Instruction;
pub use module::{Body, EntryPoint, GraphConstant, GraphEntryPoint, Module, Variable};
/// The enumerations of the SPIR-V grammar.
pub use spirv as spv;
pub use types::{FloatKind, ImageType, Type};

/// A SPIR-V result id.
pub type Id = u32;

/// The size in bytes of every descriptor, as `OpConstantSizeOfEXT` reports it.
pub const DESCRIPTOR_SIZE: u64 = 32;
/// The largest id bound accepted, which is SPIR-V's own universal limit.
pub const MAX_ID_BOUND: u32 = 0x40_0000;
/// The largest module accepted, in words (1 GiB).
pub const MAX_MODULE_WORDS: usize = 1 << 28;
/// The deepest nesting of types accepted.
pub const MAX_TYPE_DEPTH: u32 = 300;
