//! How the sets and bindings of a shader map to descriptor heaps.

use softtensor_shader::{Declared, ResourceKind, Slot};
use vk::{DescriptorMappingSourceEXT as SourceType, SpirvResourceTypeFlagsEXT as Mask};

use crate::objects::prelude::*;
use crate::objects::sampler::Sampler;

/// Where the index into a heap comes from.
#[derive(Clone, Copy)]
pub enum HeapIndex {
    Constant,
    Pushed {
        push_offset: u32,
    },
    /// Read through an address in push data; one for the whole array, or one for each element.
    Indirect {
        push_offset: u32,
        address_offset: u32,
        per_element: bool,
    },
}

/// A descriptor at `offset + index * index_stride + element * array_stride` in a heap.
#[derive(Clone, Copy)]
pub struct HeapLookup {
    pub offset: u32,
    pub index: HeapIndex,
    pub index_stride: u32,
    pub array_stride: u32,
    /// These take the index from its word.
    pub index_shift: u32,
    pub index_mask: u32,
}

#[derive(Clone, Copy)]
pub enum MappingSource {
    Heap(HeapLookup),
    EmbeddedSampler(Sampler),
    HeapData { heap_offset: u32, push_offset: u32 },
    PushData { push_offset: u32 },
    PushAddress { push_offset: u32 },
    IndirectAddress { push_offset: u32, address_offset: u32 },
}

/// What a kernel asks of a binding. Variables of different classes may share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ResourceClass {
    Buffer,
    Tensor,
    Texels,
    Sampler,
}

pub struct Mapping {
    pub slot: Slot,
    pub class: ResourceClass,
    /// Added to the array element, because one mapping spans several bindings.
    pub first_element: u32,
    pub source: MappingSource,
}

/// The mappings of one of a shader's variables: two for a combined image sampler, and otherwise one.
/// Having none breaks the rule `vuid`.
pub fn map(
    info: &Input<vk::PipelineShaderStageCreateInfo>,
    (set, binding, declared): (u32, u32, Declared),
    kind: ResourceKind,
    vuid: &'static str,
) -> Result<Vec<Mapping>> {
    // Compilers differ on where they say that a variable is read-only, so the other mapping serves if its own is missing.
    let by_access = |read_only, read_write| match declared {
        Declared::ReadOnly => [read_only, read_write],
        _ => [read_write; 2],
    };
    let (classes, masks): (&[ResourceClass], _) = match kind {
        ResourceKind::UniformBuffer => (&[ResourceClass::Buffer], [Mask::UNIFORM_BUFFER; 2]),
        ResourceKind::StorageBuffer => (
            &[ResourceClass::Buffer],
            by_access(Mask::READ_ONLY_STORAGE_BUFFER, Mask::READ_WRITE_STORAGE_BUFFER),
        ),
        ResourceKind::Tensor { .. } => (&[ResourceClass::Tensor], [Mask::TENSOR_ARM; 2]),
        ResourceKind::Sampler => (&[ResourceClass::Sampler], [Mask::SAMPLER; 2]),
        ResourceKind::SampledImage | ResourceKind::UniformTexelBuffer | ResourceKind::InputAttachment => {
            (&[ResourceClass::Texels], [Mask::SAMPLED_IMAGE; 2])
        }
        ResourceKind::CombinedImageSampler => {
            (&[ResourceClass::Texels, ResourceClass::Sampler], [Mask::COMBINED_SAMPLED_IMAGE; 2])
        }
        ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => {
            (&[ResourceClass::Texels], by_access(Mask::READ_ONLY_IMAGE, Mask::READ_WRITE_IMAGE))
        }
    };
    let given = info
        .chained::<vk::ShaderDescriptorSetAndBindingMappingInfoEXT>()
        .map_or(&[][..], |chained| chained.mappings());
    let covering = given.iter().filter(|given| {
        given.descriptor_set == set
            && binding.checked_sub(given.first_binding).is_some_and(|index| index < given.binding_count)
    });
    let given =
        masks.iter().find_map(|&mask| covering.clone().find(|given| given.resource_mask.contains(mask)));
    let given = given
        .ok_or_else(|| invalid!(vuid, [], "no mapping covers set {set}, binding {binding} ({kind:?})"))?;
    let mapping = |&class| {
        Ok(Mapping {
            slot: Slot::Binding { set, binding, declared },
            class,
            first_element: binding - given.first_binding,
            source: source(given, class, classes.len() == 2)?,
        })
    };
    classes.iter().map(mapping).collect()
}

/// Which descriptor of a variable a mapping is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    /// The halves of a combined image sampler. The sampler has members of its own in each structure.
    CombinedImage,
    CombinedSampler,
}

impl Part {
    fn pick<T>(self, usual: T, for_combined_sampler: T) -> T {
        if self == Self::CombinedSampler { for_combined_sampler } else { usual }
    }

    /// A lookup with no strides yet. With `packed`, the halves share the image's index word.
    fn lookup(self, [usual, for_sampler]: [HeapIndex; 2], packed: vk::Bool32) -> HeapLookup {
        let (index, index_shift, index_mask) = match (self, packed != vk::FALSE) {
            (Self::CombinedImage, true) => (usual, 0, 0xf_ffff),
            (Self::CombinedSampler, true) => (usual, 20, 0xfff),
            _ => (self.pick(usual, for_sampler), 0, u32::MAX),
        };
        HeapLookup { offset: 0, index, index_stride: 0, array_stride: 0, index_shift, index_mask }
    }
}

fn source(
    given: &Input<vk::DescriptorSetAndBindingMappingEXT>,
    class: ResourceClass,
    combined: bool,
) -> Result<MappingSource> {
    let data = given.source_data();
    let part = match (combined, class) {
        (false, _) => Part::Whole,
        (true, ResourceClass::Sampler) => Part::CombinedSampler,
        (true, _) => Part::CombinedImage,
    };
    // The four structures for heaps have members of the same names, but no common type.
    macro_rules! in_heap {
        ($from:expr, $lookup:expr) => {
            match $from.embedded_sampler() {
                Some(info) if class == ResourceClass::Sampler => {
                    MappingSource::EmbeddedSampler(Sampler::new(info))
                }
                _ => MappingSource::Heap(HeapLookup {
                    offset: part.pick($from.heap_offset, $from.sampler_heap_offset),
                    ..$lookup
                }),
            }
        };
    }
    macro_rules! indirect_lookup {
        ($from:expr, $per_element:literal) => {{
            let index = |push_offset, address_offset| HeapIndex::Indirect {
                push_offset,
                address_offset,
                per_element: $per_element,
            };
            let usual = index($from.push_offset, $from.address_offset);
            let for_sampler = index($from.sampler_push_offset, $from.sampler_address_offset);
            HeapLookup {
                index_stride: part.pick($from.heap_index_stride, $from.sampler_heap_index_stride),
                ..part.lookup([usual, for_sampler], $from.use_combined_image_sampler_index)
            }
        }};
    }
    Ok(match given.source {
        SourceType::HEAP_WITH_CONSTANT_OFFSET => {
            let from = data.constant_offset();
            let array_stride = part.pick(from.heap_array_stride, from.sampler_heap_array_stride);
            in_heap!(from, HeapLookup { array_stride, ..part.lookup([HeapIndex::Constant; 2], vk::FALSE) })
        }
        SourceType::HEAP_WITH_PUSH_INDEX => {
            let from = data.push_index();
            let indices = [from.push_offset, from.sampler_push_offset]
                .map(|push_offset| HeapIndex::Pushed { push_offset });
            let lookup = HeapLookup {
                index_stride: part.pick(from.heap_index_stride, from.sampler_heap_index_stride),
                array_stride: part.pick(from.heap_array_stride, from.sampler_heap_array_stride),
                ..part.lookup(indices, from.use_combined_image_sampler_index)
            };
            in_heap!(from, lookup)
        }
        SourceType::HEAP_WITH_INDIRECT_INDEX => {
            let from = data.indirect_index();
            let array_stride = part.pick(from.heap_array_stride, from.sampler_heap_array_stride);
            in_heap!(from, HeapLookup { array_stride, ..indirect_lookup!(from, false) })
        }
        SourceType::HEAP_WITH_INDIRECT_INDEX_ARRAY => {
            let from = data.indirect_index_array();
            in_heap!(from, indirect_lookup!(from, true))
        }
        SourceType::RESOURCE_HEAP_DATA => {
            let from = data.heap_data();
            MappingSource::HeapData { heap_offset: from.heap_offset, push_offset: from.push_offset }
        }
        SourceType::PUSH_DATA => MappingSource::PushData { push_offset: *data.push_data_offset() },
        SourceType::PUSH_ADDRESS => MappingSource::PushAddress { push_offset: *data.push_address_offset() },
        SourceType::INDIRECT_ADDRESS => {
            let from = data.indirect_address();
            MappingSource::IndirectAddress {
                push_offset: from.push_offset,
                address_offset: from.address_offset,
            }
        }
        other => {
            let vuid = "VUID-VkDescriptorSetAndBindingMappingEXT-source-parameter";
            return Err(invalid!(vuid, [], "the source {} needs ray tracing, or is unknown", other.as_raw()));
        }
    })
}
