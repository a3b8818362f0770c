//! The shader compiler: SPIR-V is lowered to a scalar IR, optimised, and run on wide batches of invocations.
//!
//! `docs/shaders.md` follows a shader through it.

#![deny(missing_docs)]

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "some serve machine code alone"))]
mod analysis;
mod back;
mod front;
mod ir;
mod library;
mod options;
mod passes;
mod runtime;
mod stage;

pub use front::{
    DESCRIPTOR_SIZE, Error, MAX_SHARED_MEMORY, MAX_WORKGROUP_INVOCATIONS, Source, Specialization,
};
pub use ir::{
    AccessKind as Access, Action, ArrayFault, Declared, Memory, Resource, ResourceKind, Scope, Semantics,
    Site, Slot,
};
pub use options::{DEFAULT_SUBGROUP_SIZE, Dump, Observed, Options, Recompile, SUBGROUP_SIZES};
pub use runtime::{Fault, MAX_PUSH_CONSTANTS, Resources, TracedLane};
pub use stage::compute::{MAX_WORKGROUP_COUNT, Program};
pub use stage::graphics;
