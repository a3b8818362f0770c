//! The resources and the memory that a shader uses.

use softtensor_tensor::Element;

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
    InputAttachment,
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
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// One element of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Descriptor {
    /// A position in [`Interface::resources`].
    pub resource: u32,
    pub index: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub resources: Vec<Resource>,
    /// The descriptors that have constant handles, in the order of the handles.
    pub descriptors: Vec<Descriptor>,
    /// For each set of invocations that shares memory.
    pub shared_bytes: u32,
    /// For each invocation.
    pub private_bytes: u32,
    /// The size of a subgroup if its invocations work together, and so must be in one wave. Otherwise zero.
    pub subgroup_lanes: u32,
}

impl Interface {
    /// The lanes of a wave are a multiple of this.
    pub fn least_lanes(&self) -> u32 {
        self.subgroup_lanes.max(super::CHUNK_LANES)
    }

    /// The number of descriptors with constant handles that have an image or a texel buffer.
    pub fn views(&self) -> usize {
        self.descriptors
            .iter()
            .filter(|descriptor| self.resources[descriptor.resource as usize].kind.has_view())
            .count()
    }

    /// The handle of the first region that the shader's stage supplies.
    pub fn first_stage_region(&self) -> u32 {
        super::region::FIRST_DESCRIPTOR + self.descriptors.len() as u32
    }
}
