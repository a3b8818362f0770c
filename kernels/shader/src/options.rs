//! How to compile, and the checks and dumps between passes.

use std::fmt::{self, Display};
use std::sync::Arc;

use softtensor_tensor::Isa;

use crate::ir::{CHUNK_LANES, Form, Function, verify};

/// The numbers of invocations that a subgroup can have.
pub const SUBGROUP_SIZES: [u32; 4] = [8, 16, 32, 64];
/// The one of them that is fastest.
pub const DEFAULT_SUBGROUP_SIZE: u32 = CHUNK_LANES;

/// Receives the name of each step of a compilation, and the code after it as text.
pub type Dump = Arc<dyn Fn(&str, &str) + Send + Sync>;

/// What a program tells its [`Resources`](crate::Resources), each at a cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// Whether it calls `accessed` and `out_of_bounds`.
    pub accesses: bool,
    /// Whether it calls `misused` for an index outside one of its own arrays.
    pub array_bounds: bool,
    /// Whether it calls `misused` for a read of an element of one, or of shared memory, that was never written.
    pub unwritten_reads: bool,
    /// Whether a compute shader calls `traced`, and runs one group after another on one thread.
    pub order: bool,
    /// Whether it keeps the name of its source file.
    pub name: bool,
}

impl Observed {
    /// Whether any of this adds code.
    pub(crate) fn has_code(self) -> bool {
        self.accesses || self.array_bounds || self.unwritten_reads || self.order
    }
}

/// When a compute shader is compiled again, with the parameters of one dispatch as constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Recompile {
    /// Once the repeats of that dispatch have taken long enough to pay for it.
    #[default]
    Repeated,
    /// Before its first run.
    Always,
    /// All dispatches share their code.
    Never,
}

/// How to compile a program. Start from [`Options::new`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// The instruction set to run on.
    pub isa: Isa,
    /// Whether to generate machine code, where the instruction set and the process allow it.
    pub native: bool,
    /// When a dispatch gets machine code of its own.
    pub recompile: Recompile,
    /// One of [`SUBGROUP_SIZES`].
    pub subgroup_size: u32,
    /// What the code tells the driver.
    pub observed: Observed,
    /// Whether to verify the code after each pass, and the allocation of its registers. A fault is a panic.
    pub verifies: bool,
    /// Where the code goes after each pass.
    pub dump: Option<Dump>,
}

impl Options {
    /// The defaults for an instruction set.
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            native: true,
            recompile: Recompile::default(),
            subgroup_size: DEFAULT_SUBGROUP_SIZE,
            observed: Observed::default(),
            verifies: cfg!(test),
            dump: None,
        }
    }

    pub(crate) fn show(&self, step: &str, code: &dyn Display) {
        if let Some(dump) = &self.dump {
            dump(step, &code.to_string());
        }
    }

    /// Takes the result of a pass, which must have this `form`.
    pub(crate) fn after(&self, pass: &str, form: Form, function: Function) -> Function {
        self.show(pass, &function);
        if self.verifies
            && let Err(fault) = verify(&function, form)
        {
            panic!("after the pass {pass}, {fault}");
        }
        function
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Options")
            .field("isa", &self.isa)
            .field("native", &self.native)
            .finish_non_exhaustive()
    }
}
