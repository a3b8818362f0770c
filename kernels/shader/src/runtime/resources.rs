//! What a program needs from the driver, and how it asks for it.

use std::sync::Arc;

use softtensor_image::{Sampler, View};
use softtensor_tensor::{BackedTensor, Span};

use crate::ir::{AccessKind, ArrayFault, Memory, Site, Slot};

/// The state that is bound for one dispatch. Shaders may ask for any slot and index, from any thread.
pub trait Resources: Sync {
    /// The push constants. Reads beyond them give zero.
    fn push_constants(&self) -> &[u8];

    /// The bytes of a uniform or storage buffer: empty if it is null, unbound or out of range. The span
    /// must be writable, because an invalid shader may write to a uniform buffer.
    fn buffer(&self, slot: Slot, index: u32) -> Span<'_>;

    /// A tensor view, unless it is null, unbound or out of range.
    fn tensor(&self, slot: Slot, index: u32) -> Option<BackedTensor<'_>>;

    /// False if [`Self::tensor`] is sure to give none with a rolling backing, which spares code the test.
    fn may_hold_rolling_tensors(&self) -> bool;

    /// An image view or a texel buffer, unless it is null, unbound or out of range.
    fn image(&self, slot: Slot, index: u32) -> Option<View<'_>>;

    /// A sampler, or that of a combined image sampler.
    fn sampler(&self, slot: Slot, index: u32) -> Option<Sampler>;

    /// The first address and the bytes of the allocation that holds a buffer device address.
    fn address(&self, address: u64) -> Option<(u64, Span<'_>)>;

    /// Whether the dispatch should stop. Long-running shaders poll this.
    fn cancelled(&self) -> bool;

    /// Receives the text of one `debugPrintfEXT`.
    fn print(&self, text: &str);

    /// Hears of each access inside a buffer or a tensor just before it is made, if the program is observed.
    /// Neighbouring lanes' bytes come as one span. `origin` is the place in the source.
    fn accessed(&self, _bytes: Span<'_>, _access: AccessKind, _origin: &str) {}

    /// Hears of an access outside a buffer or a tensor, if the program is observed: the descriptor, unless
    /// the access went through an address, and a text such as `invocation [3, 0, 0] reads element [3], but
    /// the shape is [3]`. One instruction may be reported several times in a dispatch. Null descriptors, and
    /// tensor reads with an out-of-bounds value, are not reported.
    fn out_of_bounds(&self, _descriptor: Option<(Slot, u32)>, _text: &str) {}

    /// Hears of a fault in the use of the shader's own variables, with a text as [`Self::out_of_bounds`] has.
    fn misused(&self, _fault: &ArrayFault, _text: &str) {}

    /// Hears that some invocations of a `group` are about to run an instruction, in the order in which they do.
    /// `number` tells the program's sites apart.
    fn traced(&self, _number: u32, _site: &Arc<Site>, _group: [u32; 3], _lanes: &[TracedLane]) {}
}

/// One invocation's part in a traced instruction.
#[derive(Clone, Copy, Debug)]
pub struct TracedLane {
    /// Its index in its group.
    pub invocation: u32,
    /// What it touches, unless the instruction is a barrier.
    pub memory: Memory,
    /// An offset in shared memory, or else a host address.
    pub address: usize,
    /// The number that it writes.
    pub value: u64,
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
