//! Compute shaders: SPIR-V is lowered to a scalar IR, optimised, and run on wide batches of invocations.

#![deny(missing_docs)]

mod resources;

pub use resources::{Resource, ResourceKind, Resources, Slot};
pub use softtensor_spirv::{DESCRIPTOR_SIZE, Error, Specialization};
use softtensor_tensor::{Isa, Pool};

/// The number of invocations in a subgroup, on every instruction set.
pub const SUBGROUP_SIZE: u32 = 16;
/// The most invocations in a workgroup, and along each of its axes.
pub const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;
/// The most shared memory that a workgroup may declare, in bytes.
pub const MAX_SHARED_MEMORY: u32 = 64 << 10;
/// The size of the push constants, in bytes.
pub const MAX_PUSH_CONSTANTS: u32 = 256;

/// How to compile a program. Start from [`Options::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The instruction set to run on.
    pub isa: Isa,
}

impl Options {
    /// The defaults for an instruction set.
    pub fn new(isa: Isa) -> Self {
        Self { isa }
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

/// A compiled entry point. It does not depend on any pipeline layout.
#[derive(Debug)]
pub struct Program {
    resources: Vec<Resource>,
    workgroup_size: [u32; 3],
}

impl Program {
    /// Compiles the compute entry point `entry_point` of a module.
    pub fn compile(
        words: &[u32],
        entry_point: &str,
        specialization: &Specialization,
        _options: &Options,
    ) -> Result<Self, Error> {
        softtensor_spirv::Module::parse(words, specialization)?;
        Err(Error::Unsupported(format!("compute entry point {entry_point:?}: shaders do not run yet")))
    }

    /// The descriptors that the entry point uses.
    pub fn resources(&self) -> &[Resource] {
        &self.resources
    }

    /// The size of a workgroup.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.workgroup_size
    }

    /// Runs `count` workgroups along each axis, numbered from `base`.
    pub fn dispatch(
        &self,
        _pool: &Pool,
        _base: [u32; 3],
        _count: [u32; 3],
        _resources: &dyn Resources,
    ) -> Result<(), Fault> {
        unreachable!("no program compiles yet")
    }
}
