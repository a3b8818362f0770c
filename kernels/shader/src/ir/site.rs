//! The instructions that a traced program tells of: those that touch memory which invocations share, or order it.

/// One such instruction.
#[derive(Debug)]
pub struct Site {
    /// What it does.
    pub action: Action,
    /// Where it is in the source, such as `at scan.comp:12`.
    pub origin: String,
    /// How a message names its variable.
    pub variable: String,
    /// Where that variable starts, if it is in shared memory.
    pub shared_start: u32,
    /// How many consecutive invocations a barrier of a subgroup may join.
    pub subgroup_size: u32,
}

/// What an instruction does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// A plain read of so many bytes.
    Read(u32),
    /// A plain write of one number of so many bytes.
    Write(u32),
    /// An atomic operation.
    #[allow(missing_docs)]
    Atomic { bytes: u32, reads: bool, writes: bool, semantics: Semantics },
    /// A memory barrier.
    Fence(Semantics),
    /// The invocation has passed a control barrier.
    Barrier(Scope),
}

/// The invocations that an operation concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Scope {
    Invocation,
    Subgroup,
    /// Those that have the same shared memory.
    Group,
    Device,
}

/// The kinds of memory that are ordered apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// Shared variables.
    Shared,
    /// Buffers and tensors.
    Device,
}

/// Which accesses an atomic operation or a barrier orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semantics {
    /// For whom.
    pub scope: Scope,
    /// For each [`Memory`], whether later accesses are ordered.
    pub acquires: [bool; 2],
    /// The same for earlier accesses.
    pub releases: [bool; 2],
}
