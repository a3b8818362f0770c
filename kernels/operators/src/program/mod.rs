//! Chains of elementwise operations and row reductions, run on one cache-sized tile at a time.

mod allocate;
mod chain;
mod reduce;
mod run;
mod simplify;
mod transfer;

use smallvec::SmallVec;

pub use self::chain::Chain;
pub(crate) use self::run::Tile;
pub(crate) use self::simplify::{absorb_into_producer, liveness, simplify, sole_user};
use crate::access::Matrix;
use crate::{Blend, LANES, Op, Reducer, View};

/// The most values that a program may need at once.
pub const MAX_LIVE_VALUES: usize = 32;
/// The longest row that a program can reduce.
pub const MAX_REDUCED_COLUMNS: usize = 1 << 16;
/// The longest row that is folded straight into one vector.
pub const MAX_FLAT_COLUMNS: usize = 1024;
/// A longer row is first folded into this many columns, which loses less to rounding.
pub const STACKED_COLUMNS: usize = 256;
/// The vectors of all registers together, unless rows are longer than [`MAX_FLAT_COLUMNS`].
const REGISTER_FILE_VECTORS: usize = MAX_LIVE_VALUES * (MAX_FLAT_COLUMNS / LANES + STAGGER);
/// The vectors of one register that holds long rows. Several rows share the cost of each reduction's last steps.
const LONG_ROW_VECTORS: usize = 256;
/// The vectors of one register, when a few registers are to fit the first-level cache together.
const MAX_TILE_VECTORS: usize = 128;
/// Spare vectors after each register, which keep registers from falling on the same cache sets.
const STAGGER: usize = 3;

/// One step of a program. Operands are the positions of earlier instructions.
///
/// A view has either one element for each row and column of the program, or one for each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Instruction {
    /// What the kernel that owns the program computes.
    Produced,
    Constant(i32),
    Load(View),
    Apply(Op, SmallVec<[usize; 3]>),
    /// One value for each row.
    Reduce(Reducer, usize),
    Store(usize, View),
}

impl Instruction {
    pub(crate) fn operands(&self) -> &[usize] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::Reduce(_, operand) | Self::Store(operand, _) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    fn operands_mut(&mut self) -> &mut [usize] {
        match self {
            Self::Apply(_, operands) => operands,
            Self::Reduce(_, operand) | Self::Store(operand, _) => std::slice::from_mut(operand),
            _ => &mut [],
        }
    }
}

/// A vector in memory.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Line(#[expect(dead_code, reason = "read through pointers")] [i32; LANES]);

#[derive(Clone, Copy)]
enum Storage {
    Register(usize),
    Constant(usize),
}

/// How a value lies in its register.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// A lane for each row and column.
    Full,
    /// A vector for each row, alike in all lanes.
    Broadcast,
    /// A lane for each row. Reductions give these, and what follows them takes a sixteenth of the work.
    Compact,
}

enum Action {
    Load(Matrix),
    Apply {
        op: Op,
        operands: [Storage; 3],
        shape: Shape,
    },
    Reduce(Reducer, Storage),
    /// Turns the compact value in the register into a broadcast one.
    Broadcast,
    Store(Storage, Matrix),
    StoreCompact(Storage, Matrix),
    /// From two matrices of adjacent bytes to the third, without a register.
    BlendBytes(Blend, Box<[Matrix; 3]>),
}

/// Instructions with registers assigned. What the owning kernel produces arrives in register 0.
pub(crate) struct Program {
    /// Each action with the register that it writes.
    actions: Vec<(Action, usize)>,
    constants: Vec<Line>,
    rows: usize,
    columns: usize,
    registers: usize,
    /// The most vectors that a tile may have.
    pub capacity: usize,
    /// Roughly the cycles that each vector of a tile takes.
    pub cycles: usize,
    /// Whether tiles must span whole rows.
    pub reduces: bool,
}

impl Program {
    /// The bytes of its registers, which lie at the start of a thread's workspace.
    pub fn workspace(&self) -> usize {
        self.registers * self.register_bytes()
    }

    fn register_bytes(&self) -> usize {
        (self.capacity + STAGGER) * size_of::<Line>()
    }
}
