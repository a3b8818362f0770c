//! How a running kernel finds a resource among what is bound. Every binding model looks the same to it.

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytemuck::Pod;
use softtensor_image::View;
use softtensor_shader::{Resources, Slot};
use softtensor_tensor::{BackedTensor, Span};
use vk::DescriptorType as Type;

use super::check::{advise_on_usage, check_protection};
use super::state::{BoundPipeline, BoundSet};
use crate::core::error::Message;
use crate::core::handle::Header;
use crate::objects::buffer::Buffer;
use crate::objects::buffer_view::BufferView;
use crate::objects::descriptor::encoded::{ENCODED_SIZE, EncodedDescriptor, encoded_size};
use crate::objects::descriptor::mapping::{HeapIndex, HeapLookup, Mapping, MappingSource, ResourceClass};
use crate::objects::descriptor::{Descriptor, RawDescriptor, describe_slot};
use crate::objects::descriptor_set_layout::LayoutBinding;
use crate::objects::image_view::ImageView;
use crate::objects::memory::Addresses;
use crate::objects::observer::NamedResources;
use crate::objects::pipeline::Pipeline;
use crate::objects::prelude::*;
use crate::objects::sampler::Sampler;
use crate::objects::tensor_view::TensorView;

/// The resources of one shader stage or graph while it runs. It keeps them all alive, and finds them with no lock.
pub struct BoundResources<'a> {
    device: &'a Device,
    pipeline: &'a Object<Pipeline>,
    bound: &'a BoundPipeline<'a>,
    /// The stage's own, if the pipeline uses heaps.
    heap_mappings: &'a [Mapping],
    addresses: OnceLock<Arc<Addresses>>,
    deadline: Option<Instant>,
    was_cancelled: AtomicBool,
    /// A copy that a shader cannot harm, for push data that is mapped as a buffer.
    push_copy: OnceLock<Box<[AtomicU8]>>,
}

enum Found<'a> {
    /// With its dynamic offset.
    Descriptor(Descriptor<'a>, u32),
    /// Starts with an encoded descriptor.
    Encoded(Span<'a>),
    /// The bytes of a buffer that has no descriptor.
    Bytes(Span<'a>),
    Sampler(Sampler),
}

impl<'a> BoundResources<'a> {
    pub fn new(bound: &'a BoundPipeline<'a>, heap_mappings: &'a [Mapping]) -> Self {
        let &BoundPipeline { device, pipeline, .. } = bound;
        let deadline = device.settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        Self {
            device,
            pipeline,
            bound,
            heap_mappings,
            deadline,
            was_cancelled: AtomicBool::new(false),
            addresses: OnceLock::new(),
            push_copy: OnceLock::new(),
        }
    }

    /// Whether a shader has been told to stop.
    pub fn was_cancelled(&self) -> bool {
        self.was_cancelled.load(Ordering::Relaxed)
    }

    fn addresses(&self) -> &Addresses {
        self.addresses.get_or_init(|| self.device.addresses.snapshot())
    }

    /// The application may change such a descriptor until the work runs, so its rules are checked here. The submit
    /// can no longer be refused, and the work is safe, so a breach earns a warning.
    fn decode(&self, bytes: Span, slot: Slot, index: u32) -> Option<EncodedDescriptor> {
        let encoded = bytes.read::<EncodedDescriptor>(0)?;
        let Self { pipeline, bound, .. } = *self;
        let place =
            std::fmt::from_fn(|formatter| write!(formatter, "{} of {pipeline}", describe_slot(slot, index)));
        // Vulkan has no such rule for heaps.
        let vuid =
            if pipeline.uses_heaps() { "stale-descriptor" } else { bound.rules().descriptor_in_buffer_valid };
        advise!(
            self.device.reporter,
            !encoded.is_stale(self.addresses()),
            &bound.rule(vuid),
            [pipeline],
            "{place} refers to something that has been destroyed or freed"
        );
        if let Some(tensor) = encoded.tensor_object(self.addresses()) {
            advise_on_usage(bound, tensor);
        }
        if let Some((resource, is_protected)) = encoded.protection(self.addresses()) {
            let written = bound.protected && pipeline.writes(slot, index);
            if let Err(Error { message: Some(message), .. }) =
                check_protection(bound, resource, is_protected, written, place)
            {
                self.device.reporter.warn_once(
                    &message.id,
                    &[pipeline.header(), resource],
                    format_args!("{}", message.text),
                );
            }
        }
        Some(encoded)
    }

    fn find(&self, slot: Slot, index: u32, class: ResourceClass) -> Option<Found<'_>> {
        match slot {
            Slot::ResourceHeap | Slot::SamplerHeap => Some(Found::Encoded(self.heap(class, index.into()))),
            Slot::Binding { .. } if self.pipeline.uses_heaps() => {
                let mapping = self
                    .heap_mappings
                    .iter()
                    .find(|mapping| mapping.slot == slot && mapping.class == class)?;
                self.find_mapped(mapping, index)
            }
            Slot::Binding { set, binding, .. } => self.find_in_set(set, binding, index as usize, class),
        }
    }

    fn find_in_set(&self, set: u32, number: u32, index: usize, class: ResourceClass) -> Option<Found<'_>> {
        let bound = self.bound.sets.get(set as usize)?;
        let layout = bound.layout().or_else(|| Some(&**self.pipeline.layout.as_ref()?.set(set)?))?;
        let binding = layout.binding(number).filter(|binding| index < binding.descriptors())?;
        if let Some(sampler) =
            binding.immutable_samplers.get(index).filter(|_| class == ResourceClass::Sampler)
        {
            return Some(Found::Sampler(***sampler));
        }
        if let BoundSet::Buffer(address) = *bound {
            return self.find_in_descriptor_buffer(address, binding, index, class);
        }
        let dynamic_offset = match bound {
            BoundSet::Set(set, ..) if binding.is_inline() => {
                return Some(Found::Bytes(set.inline_bytes(binding.first, binding.count as usize)));
            }
            BoundSet::Set(.., offsets) if binding.is_dynamic() => {
                *offsets.get(binding.first_dynamic + index)?
            }
            _ => 0,
        };
        Some(Found::Descriptor(bound.descriptor(binding.first + index)?, dynamic_offset))
    }

    /// `address` is where the set starts.
    fn find_in_descriptor_buffer(
        &self,
        address: u64,
        binding: &LayoutBinding,
        index: usize,
        class: ResourceClass,
    ) -> Option<Found<'_>> {
        let start = address.wrapping_add(binding.byte_offset as u64);
        if binding.is_inline() {
            return Some(Found::Bytes(self.addresses().span(start, binding.count.into())));
        }
        let size = encoded_size(binding.ty)?;
        let is_second_half = class == ResourceClass::Sampler && binding.ty == Type::COMBINED_IMAGE_SAMPLER;
        let offset = index * size + if is_second_half { ENCODED_SIZE } else { 0 };
        Some(Found::Encoded(self.addresses().span(start.wrapping_add(offset as u64), size as u64)))
    }

    /// The heap for a class of descriptors, from `offset` on.
    fn heap(&self, class: ResourceClass, offset: u64) -> Span<'_> {
        let heap = if class == ResourceClass::Sampler {
            self.bound.shared.sampler_heap
        } else {
            self.bound.shared.resource_heap
        };
        self.addresses().span(heap.address, heap.size).clamped(offset as usize, usize::MAX)
    }

    fn pushed<T: Pod>(&self, offset: u32) -> Option<T> {
        self.bound
            .push_constants()
            .get(offset as usize..)?
            .get(..size_of::<T>())
            .map(bytemuck::pod_read_unaligned)
    }

    /// A value at `offset` from an address in push data.
    fn indirect<T: Pod>(&self, push_offset: u32, offset: u64) -> Option<T> {
        self.addresses().span(self.pushed::<u64>(push_offset)?.wrapping_add(offset), u64::MAX).read(0)
    }

    fn find_mapped(&self, mapping: &Mapping, index: u32) -> Option<Found<'_>> {
        let at = |address| Found::Bytes(self.addresses().span(address, u64::MAX));
        Some(match mapping.source {
            MappingSource::Heap(lookup) => {
                let offset = self.heap_offset(lookup, index.wrapping_add(mapping.first_element))?;
                Found::Encoded(self.heap(mapping.class, offset.into()))
            }
            MappingSource::EmbeddedSampler(sampler) => Found::Sampler(sampler),
            MappingSource::HeapData { heap_offset, push_offset } => Found::Bytes(
                self.heap(ResourceClass::Buffer, heap_offset.wrapping_add(self.pushed(push_offset)?).into()),
            ),
            MappingSource::PushData { push_offset } => {
                let copy =
                    self.push_copy.get_or_init(|| self.bound.push_constants().map(AtomicU8::new).into());
                Found::Bytes(Span::from_atomic(copy).clamped(push_offset as usize, usize::MAX))
            }
            MappingSource::PushAddress { push_offset } => at(self.pushed(push_offset)?),
            MappingSource::IndirectAddress { push_offset, address_offset } => {
                at(self.indirect(push_offset, address_offset.into())?)
            }
        })
    }

    fn heap_offset(&self, lookup: HeapLookup, element: u32) -> Option<u32> {
        let word: u32 = match lookup.index {
            HeapIndex::Constant => 0,
            HeapIndex::Pushed { push_offset } => self.pushed(push_offset)?,
            HeapIndex::Indirect { push_offset, address_offset, per_element } => {
                let element_offset = if per_element { 4 * u64::from(element) } else { 0 };
                self.indirect(push_offset, u64::from(address_offset) + element_offset)?
            }
        };

        let indexed = (word >> lookup.index_shift & lookup.index_mask).wrapping_mul(lookup.index_stride);
        Some(lookup.offset.wrapping_add(indexed).wrapping_add(element.wrapping_mul(lookup.array_stride)))
    }
}

impl NamedResources for BoundResources<'_> {
    fn owner(&self, slot: Slot, index: u32) -> Option<&Header> {
        [ResourceClass::Tensor, ResourceClass::Buffer, ResourceClass::Texels].into_iter().find_map(|class| {
            match self.find(slot, index, class)? {
                Found::Descriptor(descriptor, _) => descriptor.resource().map(|(resource, _)| resource),
                Found::Encoded(bytes) => {
                    Some(bytes.read::<EncodedDescriptor>(0)?.tensor_object(self.addresses())?.header())
                }
                Found::Bytes(_) | Found::Sampler(_) => None,
            }
        })
    }
}

impl Resources for BoundResources<'_> {
    fn image(&self, slot: Slot, index: u32) -> Option<View<'_>> {
        match self.find(slot, index, ResourceClass::Texels)? {
            Found::Descriptor(descriptor, _) => match descriptor.get::<ImageView>() {
                Some(view) => view.texels(),
                None => descriptor.get::<BufferView>()?.texels(),
            },
            Found::Encoded(bytes) => self.decode(bytes, slot, index)?.as_texels(self.addresses()),
            _ => None,
        }
    }

    fn sampler(&self, slot: Slot, index: u32) -> Option<softtensor_image::Sampler> {
        match self.find(slot, index, ResourceClass::Sampler)? {
            Found::Descriptor(descriptor, _) => Some(descriptor.sampler?.get::<Sampler>()?.state()),
            Found::Encoded(bytes) => Some(bytes.read::<Sampler>(0)?.state()),
            Found::Sampler(sampler) => Some(sampler.state()),
            _ => None,
        }
    }

    fn push_constants(&self) -> &[u8] {
        self.bound.push_constants()
    }

    fn buffer(&self, slot: Slot, index: u32) -> Span<'_> {
        match self.find(slot, index, ResourceClass::Buffer) {
            Some(Found::Descriptor(descriptor, dynamic_offset)) => {
                let RawDescriptor { offset, size, .. } = descriptor.raw;
                let buffer = descriptor.get::<Buffer>();
                buffer.map_or(Span::EMPTY, |buffer| buffer.span(offset + u64::from(dynamic_offset), size))
            }
            Some(Found::Encoded(bytes)) => self
                .decode(bytes, slot, index)
                .map_or(Span::EMPTY, |encoded| encoded.as_buffer(self.addresses())),
            Some(Found::Bytes(bytes)) => bytes,
            _ => Span::EMPTY,
        }
    }

    fn tensor(&self, slot: Slot, index: u32) -> Option<BackedTensor<'_>> {
        match self.find(slot, index, ResourceClass::Tensor)? {
            Found::Descriptor(descriptor, _) => descriptor.get::<TensorView>()?.elements(),
            Found::Encoded(bytes) => self.decode(bytes, slot, index)?.as_tensor(self.addresses()),
            _ => None,
        }
    }

    /// Descriptors in the application's memory cannot be listed, so this answers for the whole device.
    fn may_hold_rolling_tensors(&self) -> bool {
        self.device.has_made_rolling_tensor.load(Ordering::Relaxed)
    }

    fn address(&self, address: u64) -> Option<(u64, Span<'_>)> {
        self.addresses().allocation(address)
    }

    fn cancelled(&self) -> bool {
        let is_over =
            self.device.signals.is_lost() || self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_over {
            self.was_cancelled.store(true, Ordering::Relaxed);
        }
        is_over
    }

    fn print(&self, text: &str) {
        self.device.reporter.report(
            vk::DebugUtilsMessageSeverityFlagsEXT::INFO,
            &Message::new("debug-printf", &[self.pipeline.header()], text.trim_end_matches('\n').into()),
        );
    }
}
