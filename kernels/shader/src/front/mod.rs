//! Lowering a SPIR-V entry point to the IR. No other part of the crate knows SPIR-V.
//!
//! Calls are inlined, composites become lists of scalars, variables become SSA values where their
//! indices allow it, and loops with a small constant trip count are unrolled.
//!
//! [`control::Walker`] follows the blocks, and hands their instructions to [`instruction::lower`]. [`Lowering`] holds
//! the values of ids and knows memory. Each other family of instructions is a module of functions that take it as `cx`.

mod access;
mod address;
mod arithmetic;
mod arrays;
mod blocks;
mod cells;
mod composite;
mod control;
mod conversion;
mod cooperative;
mod derivatives;
mod entry;
mod fast_math;
mod glsl;
mod group;
mod image;
mod inputs;
mod instruction;
mod lines;
mod locations;
mod loops;
mod lowering;
mod matrix;
mod observe;
mod outputs;
mod pointer;
mod product;
mod switch;
mod tensor;
mod trace;
mod types;
mod variables;

pub use softtensor_spirv::{DESCRIPTOR_SIZE, Error, Specialization};

pub use self::entry::{MAX_WORKGROUP_INVOCATIONS, Modes, Shader, Source, Stage, lower};
use self::lowering::{Lowering, MAX_SCALARS, Object};
pub use self::variables::MAX_SHARED_MEMORY;
