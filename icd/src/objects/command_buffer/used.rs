//! The objects that a recording uses. Commands name them by their handles, and this keeps them alive.

use std::ops::Index;

use hashbrown::HashMap;
use softtensor_tensor::Span;
use vk::Handle as _;

use crate::core::handle::Header;
use crate::objects::buffer::BufferRange;
use crate::objects::memory::{Bindable, MemoryBinding};
use crate::objects::object::{AnyRef, HandleOf, Variant};
use crate::objects::prelude::*;

/// By raw handle.
#[derive(Default)]
pub struct UsedObjects(HashMap<u64, AnyRef>);

impl UsedObjects {
    pub fn find(&self, handle: u64) -> Option<&AnyRef> {
        self.0.get(&handle)
    }

    fn find_as<H: HandleOf>(&self, handle: H) -> Option<&Object<H::Object>> {
        self.find(handle.as_raw())?.get()
    }

    /// The live object that `handle` names, which is among these from now on. Anything else breaks the rule `vuid`.
    pub fn get<H: HandleOf>(
        &mut self,
        device: &Device,
        handle: H,
        vuid: &'static str,
    ) -> Result<&Object<H::Object>> {
        if self.find_as(handle).is_none_or(|object| object.header().is_destroyed()) {
            let object = device.get(handle, vuid)?;
            self.0.try_reserve(1)?;
            self.0.insert(handle.as_raw(), Variant::wrap(object));
        }
        Ok(&self[handle])
    }

    pub fn span(&self, range: BufferRange) -> Span<'_> {
        self[range.buffer].span(range.offset, range.size)
    }

    /// A buffer or an image, and where it lies.
    pub fn resource(&self, handle: u64) -> (&Header, &[MemoryBinding]) {
        if let Some(image) = self.find_as(vk::Image::from_raw(handle)) {
            return (image.header(), image.memory_bindings());
        }
        let buffer = &self[vk::Buffer::from_raw(handle)];
        (buffer.header(), buffer.memory_bindings())
    }

    /// An object whose destruction has made the recording invalid: the same one in every run.
    pub fn dead_object(&self) -> Option<&Header> {
        self.0.values().filter_map(AnyRef::dead_object).min_by_key(|header| header.raw_handle())
    }
}

impl<H: HandleOf> Index<H> for UsedObjects {
    type Output = Object<H::Object>;

    fn index(&self, handle: H) -> &Self::Output {
        self.find_as(handle).expect("a recording holds what its commands name")
    }
}
