//! The kernels that graphs compile to. Each is planned once, and then runs any number of times without
//! allocating.
//!
//! Arithmetic works on vectors of sixteen 32-bit lanes on every instruction set, and vectorises across
//! outputs, so a result has the same bits whatever the CPU and the number of threads.
//!
//! # Safety contract
//!
//! A kernel touches only the elements of its [`View`]s, plus [`OVERREAD`] bytes where it says so. It
//! checks that range against the buffer each time it asks [`Memory`] for one, and panics if the range does
//! not fit. Values read from memory never become unchecked offsets.

mod access;
mod blend;
mod block_match;
mod blocked;
mod context;
mod conv;
mod copy;
mod fft;
mod fold;
mod format;
mod index;
mod machine;
mod math;
mod op;
mod overflow;
mod pass;
mod pooling;
mod program;
mod rescale;
mod resize;
mod tiled;
mod view;

pub use blend::Blend;
pub use block_match::{BlockMatch, BlockSearch, MATCHED_TOGETHER};
pub use blocked::{Blocked, Blocks, Place};
pub use context::{Context, Executor, Memory};
pub use conv::{
    Conv, ConvOperands, OffsetTables, Packing, Product, SmallFactor, SmallKernel, SmallProduct, Winograd,
    WinogradTiling,
};
pub use copy::{Borders, Transfer, WithBorders};
pub use fft::Fft;
pub use fold::{NanMode, Reducer};
pub use format::decode;
pub use index::Indexed;
pub use op::Op;
pub use overflow::Refold;
pub use pooling::{Pooling, Window, WindowReduction};
pub use program::{Instruction, MAX_FLAT_COLUMNS, MAX_LIVE_VALUES, MAX_REDUCED_COLUMNS, STACKED_COLUMNS};
pub use rescale::{ByteScale, Rescale};
pub use resize::{Resize, Sampling};
pub use tiled::{Producer, Tiled};
pub use view::{BufferId, Dims, Range, View};

/// The lanes of a vector.
pub const LANES: usize = 16;
/// How far past its last element a kernel may read an operand, where the buffer reaches that far.
pub const OVERREAD: usize = 64;

/// One step of a compiled graph.
pub trait Kernel: Send + Sync {
    /// Cuts the work into tasks, and gives them to the executor in one call.
    fn run(&self, executor: &dyn Executor);

    /// The bytes that each thread needs in the workspace of its [`Context`], a multiple of 64.
    fn workspace(&self) -> usize {
        0
    }
}
