//! What a program needs from the driver, and how it asks for it.

use softtensor_image::{Sampler, View};
use softtensor_tensor::{Element, Span, TensorRef};

/// Where a descriptor lives. An index goes with it: the array element of a binding, or the byte offset
/// into a heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub enum Slot {
    Binding { set: u32, binding: u32, declared: Declared },
    ResourceHeap,
    SamplerHeap,
}

/// Tells apart the variables of one binding that a descriptor heap's mappings may send to different descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Declared {
    /// A uniform buffer, a sampled image, a sampler or a tensor.
    Plain,
    /// A combined image sampler.
    Combined,
    /// A storage buffer or image that is `NonWritable`.
    ReadOnly,
    /// Any other storage buffer or image.
    ReadWrite,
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

impl ResourceKind {
    pub(crate) fn has_view(self) -> bool {
        !matches!(self, Self::UniformBuffer | Self::StorageBuffer | Self::Tensor { .. } | Self::Sampler)
    }

    pub(crate) fn has_sampler(self) -> bool {
        matches!(self, Self::Sampler | Self::CombinedImageSampler)
    }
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

/// What a shader does to some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Access {
    Read,
    Write,
    Atomic,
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
    /// Neighbouring lanes' bytes come as one span.
    fn accessed(&self, _bytes: Span<'_>, _access: Access) {}

    /// Hears of an access outside a buffer or a tensor, if the program is observed: the descriptor, unless
    /// the access went through an address, and a text such as `invocation [3, 0, 0] reads element [3], but
    /// the shape is [3]`. One instruction may be reported several times in a dispatch. Null descriptors, and
    /// tensor reads with an out-of-bounds value, are not reported.
    fn out_of_bounds(&self, _descriptor: Option<(Slot, u32)>, _text: &str) {}
}
