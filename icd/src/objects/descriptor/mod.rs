//! Descriptors, in each of the ways that Vulkan can bind them.
//!
//! Sets and pushes hold handles, as [`RawDescriptor`]. Descriptor buffers and heaps are
//! application memory, and hold the plain numbers of [`encoded`].

pub mod capture;
pub mod encoded;
pub mod mapping;
pub mod update;

use softtensor_graph::Port;
use softtensor_shader::{Declared, Slot};

use super::buffer::Buffer;
use super::buffer_view::BufferView;
use super::image_view::ImageView;
use super::memory::MemoryBinding;
use super::object::{AnyRef, ObjectKind};
use super::prelude::*;
use super::sampler::Sampler;
use super::tensor_view::TensorView;
use crate::core::handle::Header;
use update::InfoKind;

/// A descriptor as an update gave it. It is plain numbers, so it keeps no object alive.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RawDescriptor {
    /// The handle of a buffer or of a view, or 0.
    pub resource: u64,
    pub sampler: u64,
    pub offset: u64,
    pub size: u64,
}

impl RawDescriptor {
    /// What a descriptor holds before its first update.
    pub const NOTHING: Self = Self { resource: 0, sampler: 0, offset: 0, size: 0 };
    pub const NULL: Self = Self { size: vk::WHOLE_SIZE, ..Self::NOTHING };
}

/// A descriptor with the objects that its handles name.
#[derive(Clone, Copy, Default)]
pub struct Descriptor<'a> {
    pub raw: RawDescriptor,
    pub resource: Option<&'a AnyRef>,
    pub sampler: Option<&'a AnyRef>,
}

impl<'a> Descriptor<'a> {
    /// The buffer or the view, if it is a `T`.
    pub fn get<T: ObjectKind>(&self) -> Option<&'a Object<T>> {
        self.resource?.get()
    }

    /// The buffer, image or tensor, and where that lies.
    pub fn resource(&self) -> Option<(&'a Header, &'a MemoryBinding)> {
        let buffer = self.get::<Buffer>().or_else(|| Some(&*self.get::<BufferView>()?.buffer));
        (buffer.map(Object::with_memory_binding))
            .or_else(|| Some(self.get::<TensorView>()?.tensor.with_memory_binding()))
            .or_else(|| Some(self.get::<ImageView>()?.image.with_memory_binding()))
    }

    /// Something that the descriptor needs and the application has destroyed or freed.
    pub fn dead_object(&self) -> Option<&'a Header> {
        [self.resource, self.sampler].into_iter().flatten().find_map(AnyRef::dead_object)
    }

    /// What a descriptor of type `ty` names, if that was destroyed before the handle was looked up.
    pub fn destroyed_object(&self, device: &Device, ty: vk::DescriptorType) -> Option<Box<Header>> {
        let RawDescriptor { resource, sampler, .. } = self.raw;
        if self.sampler.is_none() && sampler != 0 {
            return Some(device.objects.read().tombstone::<Sampler>(sampler).into());
        }
        (self.resource.is_none() && resource != 0).then(|| {
            let objects = device.objects.read();
            Box::new(match InfoKind::of(ty) {
                InfoKind::Image => objects.tombstone::<ImageView>(resource),
                InfoKind::TexelBuffer => objects.tombstone::<BufferView>(resource),
                InfoKind::Tensor => objects.tombstone::<TensorView>(resource),
                InfoKind::Buffer | InfoKind::Bytes => objects.tombstone::<Buffer>(resource),
            })
        })
    }
}

/// Where a graph's port finds its tensor, with the index.
pub fn slot_of_port(port: Port) -> (Slot, u32) {
    (Slot::Binding { set: port.set, binding: port.binding, declared: Declared::Plain }, port.element)
}

/// How messages name the place of a descriptor.
pub fn describe_slot(slot: Slot, index: u32) -> String {
    match slot {
        Slot::Binding { set, binding, .. } => format!("set {set}, binding {binding}, element {index}"),
        _ => format!("heap offset {index}"),
    }
}
