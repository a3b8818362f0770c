//! Descriptors, in each of the ways that Vulkan can bind them.
//!
//! Sets and pushes hold handles, as [`Written`]. Descriptor buffers and heaps are
//! application memory, and hold the plain numbers of [`encoded`].

pub mod capture;
pub mod encoded;
pub mod layout;
pub mod mapping;
pub mod pool;
pub mod set;
pub mod template;
pub mod update;

use update::SourceKind;

use crate::buffer::{Buffer, BufferView};
use crate::image::view::ImageView;
use crate::memory::Placement;
use crate::object::{AnyRef, Header, ObjectKind};
use crate::prelude::*;
use crate::sampler::Sampler;
use crate::tensor::view::TensorView;

/// A descriptor as an update gave it. It is plain numbers, so that writing one takes no reference and no lock.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Written {
    /// The handle of a buffer or of a view, or 0.
    pub resource: u64,
    pub sampler: u64,
    pub offset: u64,
    pub size: u64,
}

impl Written {
    /// What a descriptor holds before its first update.
    pub const NOTHING: Self = Self { resource: 0, sampler: 0, offset: 0, size: 0 };
    pub const NULL: Self = Self { size: vk::WHOLE_SIZE, ..Self::NOTHING };
}

/// A descriptor with the objects that its handles name.
#[derive(Clone, Copy, Default)]
pub struct Descriptor<'a> {
    pub written: Written,
    pub resource: Option<&'a AnyRef>,
    pub sampler: Option<&'a AnyRef>,
}

impl<'a> Descriptor<'a> {
    /// The buffer or the view, if it is a `T`.
    pub fn get<T: ObjectKind>(&self) -> Option<&'a Object<T>> {
        self.resource?.get()
    }

    /// The buffer, image or tensor, and where that lies.
    pub fn resource(&self) -> Option<(&'a Header, &'a Placement)> {
        let buffer = self.get::<Buffer>().or_else(|| Some(&*self.get::<BufferView>()?.buffer));
        (buffer.map(Object::with_placement))
            .or_else(|| Some(self.get::<TensorView>()?.tensor.with_placement()))
            .or_else(|| Some(self.get::<ImageView>()?.image.with_placement()))
    }

    /// Something that the descriptor needs and the application has destroyed or freed.
    pub fn dead_object(&self) -> Option<&'a Header> {
        [self.resource, self.sampler].into_iter().flatten().find_map(AnyRef::dead_object)
    }

    /// What a descriptor of type `ty` names, if that was destroyed before the handle was looked up.
    pub fn late_object(&self, device: &Device, ty: vk::DescriptorType) -> Option<Box<Header>> {
        let Written { resource, sampler, .. } = self.written;
        if self.sampler.is_none() && sampler != 0 {
            return Some(device.objects.read().late::<Sampler>(sampler).into());
        }
        (self.resource.is_none() && resource != 0).then(|| {
            let objects = device.objects.read();
            Box::new(match SourceKind::of(ty) {
                SourceKind::Image => objects.late::<ImageView>(resource),
                SourceKind::TexelBuffer => objects.late::<BufferView>(resource),
                SourceKind::Tensor => objects.late::<TensorView>(resource),
                SourceKind::Buffer | SourceKind::Bytes => objects.late::<Buffer>(resource),
            })
        })
    }
}
