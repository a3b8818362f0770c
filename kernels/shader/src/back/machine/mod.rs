//! What all native back ends share: the machine IR, register allocation, the frame and executable memory.

pub mod allocate;
pub mod callout;
mod check;
mod classes;
mod convention;
pub mod facts;
pub mod frame;
pub mod ir;
mod lifetimes;
pub mod moves;
mod native;
mod slots;
pub mod window;

use std::fmt;

use softtensor_tensor::Isa;

use self::allocate::{Allocation, RegisterFile};
use self::frame::FrameLayout;
use self::ir::{MachineFunction, Operation};
pub use self::native::Native;
use crate::analysis::Analyzed;
use crate::runtime::Footprint;
use crate::runtime::kernels::Kernel;

/// The most lanes in a native wave: one for each bit of a register.
pub const MAX_NATIVE_LANES: u32 = 64;

/// The request that asks the host whether the dispatch was cancelled, where others name a kernel.
pub const POLL: u32 = u32::MAX;
/// About this many instructions of loops run between two such questions.
pub const POLL_INTERVAL: u32 = 1 << 18;

/// An instruction set that there is a back end for.
///
/// # Safety
///
/// The code from [`Self::emit`] is a C function of the scratch memory, the records and the first wave. It reaches
/// the scratch memory at fixed offsets, and every other byte through a record, after comparing the position with
/// the record's length. It skips that comparison only where [`Ranges`](crate::analysis::Ranges) proves that a
/// position lies inside the scratch memory.
pub unsafe trait Target: Sized {
    type Operation: Operation;

    /// `None` if `isa` is not of this family, or too old.
    fn new(isa: Isa) -> Option<Self>;

    fn register_file(&self) -> RegisterFile;

    /// Instruction selection. The code calls the kernels by their indices.
    fn select(
        &self,
        function: &Analyzed,
        footprint: &Footprint,
        layout: &mut FrameLayout,
    ) -> (MachineFunction<Self::Operation>, Vec<Kernel>);

    /// `None` if the code is too large.
    fn emit(
        &self,
        function: &MachineFunction<Self::Operation>,
        allocation: &Allocation,
        waves: u32,
        layout: &mut FrameLayout,
    ) -> Option<Vec<u8>>;

    /// Brings the instruction caches up to date with new code.
    fn publish(_code: &[u8]) {}

    /// Lets this thread run code that another has published.
    fn prepare_thread(_code: &[u8]) {}

    fn disassemble(code: &[u8], f: &mut fmt::Formatter) -> fmt::Result;
}
