//! Compute shaders: SPIR-V is lowered to a scalar IR, optimised, and run on wide batches of invocations.

#![deny(missing_docs)]

mod exec;
mod front;
mod interface;
mod ir;
#[cfg_attr(not(target_arch = "x86_64"), path = "native/absent.rs")]
mod native;
mod passes;
mod profile;
mod program;
mod resources;
mod variant;

pub use program::Program;
pub use resources::{Access, Declared, Resource, ResourceKind, Resources, Slot};
pub use softtensor_spirv::{DESCRIPTOR_SIZE, Error, Specialization};
use softtensor_tensor::Isa;

/// The number of invocations in a subgroup, on every instruction set.
pub const SUBGROUP_SIZE: u32 = 16;
/// The most invocations in a workgroup, and along each of its axes.
pub const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
/// The most workgroups along each axis of a dispatch.
pub const MAX_WORKGROUP_COUNT: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// The most shared memory that a workgroup may declare, in bytes.
pub const MAX_SHARED_MEMORY: u32 = 64 << 10;
/// The size of the push constants, in bytes.
pub const MAX_PUSH_CONSTANTS: u32 = 256;

/// The most lanes in a native wave: one for each bit of a register.
const MAX_NATIVE_LANES: u32 = 64;

/// How to compile a program. Start from [`Options::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The instruction set to run on.
    pub isa: Isa,
    /// Whether to generate machine code, where the instruction set and the process allow it.
    pub native: bool,
    /// Whether to call [`Resources::accessed`] and [`Resources::out_of_bounds`].
    pub observed: bool,
}

impl Options {
    /// The defaults for an instruction set.
    pub fn new(isa: Isa) -> Self {
        Self { isa, native: true, observed: false }
    }
}

/// Why a dispatch stopped early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// [`Resources::cancelled`] said so.
    #[error("the dispatch was cancelled")]
    Cancelled,
    /// The shader's registers, private memory and shared memory could not be allocated.
    #[error("out of memory for the shader's variables")]
    OutOfMemory,
}
