//! How the sets and bindings of a shader map to descriptor heaps.

use softtensor_shader::{Declared, ResourceKind, Slot};
use vk::{DescriptorMappingSourceEXT as SourceType, SpirvResourceTypeFlagsEXT as Mask};

use crate::prelude::*;
use crate::sampler::Sampler;

/// Where the index into a heap comes from.
#[derive(Clone, Copy)]
pub enum Index {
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
    pub index: Index,
    pub index_stride: u32,
    pub array_stride: u32,
    /// The shift and the mask that take the index from its word.
    pub index_bits: (u32, u32),
}

#[derive(Clone, Copy)]
pub enum Source {
    Heap(HeapLookup),
    EmbeddedSampler(Sampler),
    HeapData { heap_offset: u32, push_offset: u32 },
    PushData { push_offset: u32 },
    PushAddress { push_offset: u32 },
    IndirectAddress { push_offset: u32, address_offset: u32 },
}

/// What a kernel asks of a binding. Variables of different classes may share one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Buffer,
    Tensor,
    Texels,
    Sampler,
}

pub struct Mapping {
    pub slot: Slot,
    pub class: Class,
    /// Added to the array element, because one mapping spans several bindings.
    pub first_element: u32,
    pub source: Source,
}

/// The mappings of one of a shader's variables: two for a combined image sampler, and otherwise one.
pub fn map(
    info: &Input<vk::PipelineShaderStageCreateInfo>,
    (set, binding, declared): (u32, u32, Declared),
    kind: ResourceKind,
) -> Result<Vec<Mapping>> {
    // Compilers differ on where they say that a variable is read-only, so the other mapping serves if its own is missing.
    let by_access = |read_only, read_write| match declared {
        Declared::ReadOnly => [read_only, read_write],
        _ => [read_write; 2],
    };
    let (classes, masks): (&[Class], _) = match kind {
        ResourceKind::UniformBuffer => (&[Class::Buffer], [Mask::UNIFORM_BUFFER; 2]),
        ResourceKind::StorageBuffer => {
            (&[Class::Buffer], by_access(Mask::READ_ONLY_STORAGE_BUFFER, Mask::READ_WRITE_STORAGE_BUFFER))
        }
        ResourceKind::Tensor { .. } => (&[Class::Tensor], [Mask::TENSOR_ARM; 2]),
        ResourceKind::Sampler => (&[Class::Sampler], [Mask::SAMPLER; 2]),
        ResourceKind::SampledImage | ResourceKind::UniformTexelBuffer => {
            (&[Class::Texels], [Mask::SAMPLED_IMAGE; 2])
        }
        ResourceKind::CombinedImageSampler => {
            (&[Class::Texels, Class::Sampler], [Mask::COMBINED_SAMPLED_IMAGE; 2])
        }
        ResourceKind::StorageImage | ResourceKind::StorageTexelBuffer => {
            (&[Class::Texels], by_access(Mask::READ_ONLY_IMAGE, Mask::READ_WRITE_IMAGE))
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
    let given = given.ok_or_else(|| {
        invalid!(
            "VUID-VkComputePipelineCreateInfo-flags-11312",
            [],
            "no mapping covers set {set}, binding {binding} ({kind:?})"
        )
    })?;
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

fn source(
    given: &Input<vk::DescriptorSetAndBindingMappingEXT>,
    class: Class,
    combined: bool,
) -> Result<Source> {
    let data = given.source_data();
    // The sampler of a combined image sampler has members of its own, and may share the image's index word.
    let second = combined && class == Class::Sampler;
    let pick = |image: u32, sampler: u32| if second { sampler } else { image };
    let packing = |packed: vk::Bool32| match (combined && packed != vk::FALSE, second) {
        (false, _) => ((0, u32::MAX), second),
        (true, false) => ((0, 0xf_ffff), false),
        (true, true) => ((20, 0xfff), false),
    };
    let heap = |embedded: Option<&Input<vk::SamplerCreateInfo>>,
                offset,
                index,
                index_stride,
                array_stride,
                index_bits| match embedded {
        Some(info) if class == Class::Sampler => Source::EmbeddedSampler(Sampler::new(info)),
        _ => Source::Heap(HeapLookup { offset, index, index_stride, array_stride, index_bits }),
    };
    // The two indirect structures have the same members, but for the array stride.
    macro_rules! indirect {
        ($from:expr, $array_stride:expr, $per_element:literal) => {{
            let (from, (bits, own_index)) = ($from, packing($from.use_combined_image_sampler_index));
            let (push_offset, address_offset) = if own_index {
                (from.sampler_push_offset, from.sampler_address_offset)
            } else {
                (from.push_offset, from.address_offset)
            };
            let index = Index::Indirect { push_offset, address_offset, per_element: $per_element };
            let index_stride = pick(from.heap_index_stride, from.sampler_heap_index_stride);
            heap(
                from.embedded_sampler(),
                pick(from.heap_offset, from.sampler_heap_offset),
                index,
                index_stride,
                $array_stride,
                bits,
            )
        }};
    }
    Ok(match given.source {
        SourceType::HEAP_WITH_CONSTANT_OFFSET => {
            let from = data.constant_offset();
            let array_stride = pick(from.heap_array_stride, from.sampler_heap_array_stride);
            heap(
                from.embedded_sampler(),
                pick(from.heap_offset, from.sampler_heap_offset),
                Index::Constant,
                0,
                array_stride,
                (0, 0),
            )
        }
        SourceType::HEAP_WITH_PUSH_INDEX => {
            let from = data.push_index();
            let (bits, own_index) = packing(from.use_combined_image_sampler_index);
            let index = Index::Pushed {
                push_offset: if own_index { from.sampler_push_offset } else { from.push_offset },
            };
            let index_stride = pick(from.heap_index_stride, from.sampler_heap_index_stride);
            let array_stride = pick(from.heap_array_stride, from.sampler_heap_array_stride);
            heap(
                from.embedded_sampler(),
                pick(from.heap_offset, from.sampler_heap_offset),
                index,
                index_stride,
                array_stride,
                bits,
            )
        }
        SourceType::HEAP_WITH_INDIRECT_INDEX => {
            let from = data.indirect_index();
            indirect!(from, pick(from.heap_array_stride, from.sampler_heap_array_stride), false)
        }
        SourceType::HEAP_WITH_INDIRECT_INDEX_ARRAY => indirect!(data.indirect_index_array(), 0, true),
        SourceType::RESOURCE_HEAP_DATA => Source::HeapData {
            heap_offset: data.heap_data().heap_offset,
            push_offset: data.heap_data().push_offset,
        },
        SourceType::PUSH_DATA => Source::PushData { push_offset: *data.push_data_offset() },
        SourceType::PUSH_ADDRESS => Source::PushAddress { push_offset: *data.push_address_offset() },
        SourceType::INDIRECT_ADDRESS => {
            let vk::DescriptorMappingSourceIndirectAddressEXT { push_offset, address_offset } =
                *data.indirect_address();
            Source::IndirectAddress { push_offset, address_offset }
        }
        other => {
            return Err(invalid!(
                "VUID-VkDescriptorSetAndBindingMappingEXT-source-parameter",
                [],
                "the source {} needs ray tracing, or is unknown",
                other.as_raw()
            ));
        }
    })
}
