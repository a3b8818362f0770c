//! How a running kernel finds a resource among what is bound. Every binding model looks the same to it.

use std::sync::atomic::AtomicU8;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use bytemuck::Pod;
use softtensor_graph::Port;
use softtensor_image::View;
use softtensor_shader::{Declared, Resources, Slot};
use softtensor_tensor::{Span, TensorRef};
use vk::DescriptorType as Type;

use super::Dispatch;
use crate::buffer::{Buffer, BufferView};
use crate::command::state::{Bindings, BoundSet};
use crate::descriptor::encoded::{ENCODED_SIZE, Encoded, encoded_size};
use crate::descriptor::mapping::{Class, HeapLookup, Index, Mapping, Source};
use crate::descriptor::{Descriptor, Written};
use crate::error::Message;
use crate::image::view::ImageView;
use crate::memory::Addresses;
use crate::object::Header;
use crate::pipeline::{Code, Pipeline};
use crate::prelude::*;
use crate::sampler::Sampler;
use crate::tensor::view::TensorView;

/// The resources of one dispatch. It keeps them all alive, and finds them with no lock.
pub struct BoundResources<'a> {
    device: &'a Device,
    dispatch: &'a Dispatch<'a>,
    pipeline: &'a Object<Pipeline>,
    bindings: &'a Bindings<'a>,
    addresses: OnceLock<Arc<Addresses>>,
    deadline: Option<Instant>,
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

/// Where a graph's port finds its tensor, with the index.
pub fn place_of(port: Port) -> (Slot, u32) {
    (Slot::Binding { set: port.set, binding: port.binding, declared: Declared::Plain }, port.element)
}

/// How messages name the place of a descriptor.
pub fn describe(slot: Slot, index: u32) -> String {
    match slot {
        Slot::Binding { set, binding, .. } => format!("set {set}, binding {binding}, element {index}"),
        _ => format!("heap offset {index}"),
    }
}

impl<'a> BoundResources<'a> {
    pub fn new(device: &'a Device, dispatch: &'a Dispatch<'a>) -> Self {
        let &Dispatch { pipeline, bindings, .. } = dispatch;
        let deadline = device.settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        Self {
            device,
            dispatch,
            pipeline,
            bindings,
            deadline,
            addresses: OnceLock::new(),
            push_copy: OnceLock::new(),
        }
    }

    /// The object behind a descriptor, where the descriptor tells.
    pub fn owner(&self, slot: Slot, index: u32, class: Class) -> Option<&Header> {
        match self.find(slot, index, class)? {
            Found::Descriptor(descriptor, _) => descriptor.resource().map(|(resource, _)| resource),
            Found::Encoded(bytes) => {
                Some(bytes.read::<Encoded>(0)?.tensor_object(self.addresses())?.header())
            }
            Found::Bytes(_) | Found::Sampler(_) => None,
        }
    }

    fn addresses(&self) -> &Addresses {
        self.addresses.get_or_init(|| self.device.addresses.snapshot())
    }

    /// The application may change such a descriptor until the work runs, so its rules are checked here. The submit
    /// can no longer be refused, and the work is safe, so a breach earns a warning.
    fn decode(&self, bytes: Span, slot: Slot, index: u32) -> Option<Encoded> {
        let (encoded, pipeline) = (bytes.read::<Encoded>(0)?, self.pipeline);
        let vuid = match pipeline.code {
            Code::Graph(_) => "VUID-vkCmdDispatchDataGraphARM-None-09937",
            Code::Shader(_) if pipeline.uses_descriptor_buffers => "VUID-vkCmdDispatch-None-08116",
            Code::Shader(_) => "stale-descriptor",
        };
        advise!(
            self.device.reporter,
            !encoded.is_stale(self.addresses()),
            &self.dispatch.rule(vuid),
            [pipeline],
            "{} of {pipeline} refers to something that has been destroyed or freed",
            describe(slot, index)
        );
        if let Some(tensor) = encoded.tensor_object(self.addresses()) {
            self.dispatch.advise_on_usage(self.device, tensor);
        }
        if let Some((resource, is_protected)) = encoded.protection(self.addresses()) {
            let place =
                std::fmt::from_fn(|formatter| write!(formatter, "{} of {pipeline}", describe(slot, index)));
            let written = pipeline.writes(slot, index);
            if let Err(Error { message: Some(message), .. }) =
                self.dispatch.check_protection(resource, is_protected, written, place)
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

    fn find(&self, slot: Slot, index: u32, class: Class) -> Option<Found<'_>> {
        match (slot, &self.pipeline.heap_mappings) {
            (Slot::ResourceHeap | Slot::SamplerHeap, _) => {
                Some(Found::Encoded(self.heap(class, index.into())))
            }
            (Slot::Binding { .. }, Some(mappings)) => {
                let mapping =
                    mappings.iter().find(|mapping| (mapping.slot, mapping.class) == (slot, class))?;
                self.find_mapped(mapping, index)
            }
            (Slot::Binding { set, binding, .. }, None) => {
                self.find_in_set(set, binding, index as usize, class)
            }
        }
    }

    fn find_in_set(&self, set: u32, number: u32, index: usize, class: Class) -> Option<Found<'_>> {
        let bound = self.bindings.sets.get(set as usize)?;
        let layout = bound.layout().or_else(|| Some(&**self.pipeline.layout.as_ref()?.set(set)?))?;
        let binding = layout.binding(number).filter(|binding| index < binding.descriptors())?;
        if let Some(sampler) = binding.immutable_samplers.get(index).filter(|_| class == Class::Sampler) {
            return Some(Found::Sampler(***sampler));
        }
        if let BoundSet::Buffer(address) = bound {
            let size = encoded_size(binding.ty)?;
            let second_half = if class == Class::Sampler && binding.ty == Type::COMBINED_IMAGE_SAMPLER {
                ENCODED_SIZE
            } else {
                0
            };
            let start = address.wrapping_add((binding.byte_offset + index * size + second_half) as u64);
            return Some(if binding.is_inline() {
                Found::Bytes(self.addresses().span(start, binding.count.into()))
            } else {
                Found::Encoded(self.addresses().span(start, size as u64))
            });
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

    /// The heap for a class of descriptors, from `offset` on.
    fn heap(&self, class: Class, offset: u64) -> Span<'_> {
        let heap =
            if class == Class::Sampler { self.bindings.sampler_heap } else { self.bindings.resource_heap };
        self.addresses().span(heap.address, heap.size).clamped(offset as usize, usize::MAX)
    }

    fn pushed<T: Pod>(&self, offset: u32) -> Option<T> {
        self.bindings.push.get(offset as usize..)?.get(..size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    /// A value at `offset` from an address in push data.
    fn indirect<T: Pod>(&self, push_offset: u32, offset: u64) -> Option<T> {
        self.addresses().span(self.pushed::<u64>(push_offset)?.wrapping_add(offset), u64::MAX).read(0)
    }

    fn find_mapped(&self, mapping: &Mapping, index: u32) -> Option<Found<'_>> {
        let at = |address| Found::Bytes(self.addresses().span(address, u64::MAX));
        Some(match mapping.source {
            Source::Heap(lookup) => Found::Encoded(self.heap(
                mapping.class,
                self.heap_offset(lookup, index.wrapping_add(mapping.first_element))?.into(),
            )),
            Source::EmbeddedSampler(sampler) => Found::Sampler(sampler),
            Source::HeapData { heap_offset, push_offset } => Found::Bytes(
                self.heap(Class::Buffer, heap_offset.wrapping_add(self.pushed(push_offset)?).into()),
            ),
            Source::PushData { push_offset } => {
                let copy = self.push_copy.get_or_init(|| self.bindings.push.map(AtomicU8::new).into());
                Found::Bytes(Span::from_atomic(copy).clamped(push_offset as usize, usize::MAX))
            }
            Source::PushAddress { push_offset } => at(self.pushed(push_offset)?),
            Source::IndirectAddress { push_offset, address_offset } => {
                at(self.indirect(push_offset, address_offset.into())?)
            }
        })
    }

    fn heap_offset(&self, lookup: HeapLookup, element: u32) -> Option<u32> {
        let word: u32 = match lookup.index {
            Index::Constant => 0,
            Index::Pushed { push_offset } => self.pushed(push_offset)?,
            Index::Indirect { push_offset, address_offset, per_element } => self.indirect(
                push_offset,
                u64::from(address_offset) + if per_element { 4 * u64::from(element) } else { 0 },
            )?,
        };
        let (shift, mask) = lookup.index_bits;
        let indexed = (word >> shift & mask).wrapping_mul(lookup.index_stride);
        Some(lookup.offset.wrapping_add(indexed).wrapping_add(element.wrapping_mul(lookup.array_stride)))
    }
}

impl Resources for BoundResources<'_> {
    fn image(&self, slot: Slot, index: u32) -> Option<View<'_>> {
        match self.find(slot, index, Class::Texels)? {
            Found::Descriptor(descriptor, _) => match descriptor.get::<ImageView>() {
                Some(view) => view.texels(),
                None => descriptor.get::<BufferView>()?.texels(),
            },
            Found::Encoded(bytes) => self.decode(bytes, slot, index)?.as_texels(self.addresses()),
            _ => None,
        }
    }

    fn sampler(&self, slot: Slot, index: u32) -> Option<softtensor_image::Sampler> {
        match self.find(slot, index, Class::Sampler)? {
            Found::Descriptor(descriptor, _) => Some(descriptor.sampler?.get::<Sampler>()?.state()),
            Found::Encoded(bytes) => Some(bytes.read::<Sampler>(0)?.state()),
            Found::Sampler(sampler) => Some(sampler.state()),
            _ => None,
        }
    }

    fn push_constants(&self) -> &[u8] {
        &self.bindings.push
    }

    fn buffer(&self, slot: Slot, index: u32) -> Span<'_> {
        match self.find(slot, index, Class::Buffer) {
            Some(Found::Descriptor(descriptor, dynamic_offset)) => {
                let Written { offset, size, .. } = descriptor.written;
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

    fn tensor(&self, slot: Slot, index: u32) -> Option<TensorRef<'_>> {
        match self.find(slot, index, Class::Tensor)? {
            Found::Descriptor(descriptor, _) => descriptor.get::<TensorView>()?.elements(),
            Found::Encoded(bytes) => self.decode(bytes, slot, index)?.as_tensor(self.addresses()),
            _ => None,
        }
    }

    fn address(&self, address: u64) -> Option<(u64, Span<'_>)> {
        self.addresses().allocation(address)
    }

    fn cancelled(&self) -> bool {
        self.device.signals.is_lost() || self.deadline.is_some_and(|deadline| Instant::now() > deadline)
    }

    fn print(&self, text: &str) {
        self.device.reporter.report(
            vk::DebugUtilsMessageSeverityFlagsEXT::INFO,
            &Message::new("debug-printf", &[self.pipeline.header()], text.trim_end_matches('\n').into()),
        );
    }
}
