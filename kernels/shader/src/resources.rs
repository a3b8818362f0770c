//! What a program needs from the driver, and how it asks for it.

use softtensor_tensor::{Element, Span, TensorRef};

/// Where a descriptor lives. An index goes with it: the array element of a binding, or the byte offset
/// into a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Slot {
    Binding { set: u32, binding: u32 },
    ResourceHeap,
    SamplerHeap,
}

/// How a shader sees a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    /// The element's signedness is that of the SPIR-V type, and an unsigned type accepts both.
    Tensor {
        rank: u32,
        element: Element,
    },
    Sampler,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
}

/// A binding or heap that the entry point uses. A slot is listed once for each way in which it is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Resource {
    pub slot: Slot,
    pub kind: ResourceKind,
    /// The number of descriptors: 1 without an array, `None` for a run-time array or a heap.
    pub count: Option<u32>,
    pub read: bool,
    pub written: bool,
}

/// The state that is bound for one dispatch. Shaders may ask for any slot and index, from any thread.
pub trait Resources: Sync {
    /// The push constants. Reads beyond them give zero.
    fn push_constants(&self) -> &[u8];

    /// The bytes of a uniform or storage buffer: empty if it is null, unbound or out of range. The span
    /// must be writable, because an invalid shader may write to a uniform buffer.
    fn buffer(&self, slot: Slot, index: u32) -> Span<'_>;

    /// A tensor view, unless it is null, unbound or out of range.
    fn tensor(&self, slot: Slot, index: u32) -> Option<TensorRef<'_>>;

    /// The first address and the bytes of the allocation that holds a buffer device address.
    fn address(&self, address: u64) -> Option<(u64, Span<'_>)>;

    /// Whether the dispatch should stop. Long-running shaders poll this.
    fn cancelled(&self) -> bool;

    /// Receives the text of one `debugPrintfEXT`.
    fn print(&self, text: &str);
}
