//! The objects that a recording uses. Commands name them by their handles, and this keeps them alive.

use std::ops::Index;

use softtensor_tensor::Span;
use vk::Handle as _;

use crate::buffer::BufferRange;
use crate::memory::Placement;
use crate::object::{AnyRef, HandleOf, Header, Variant};
use crate::prelude::*;

/// A hash table with linear probing, in which a hit takes a handful of instructions and no lock.
#[derive(Default)]
pub struct UsedObjects {
    /// None at all, or a power of two of which at most a quarter are filled.
    slots: Vec<Option<AnyRef>>,
    count: usize,
}

impl UsedObjects {
    /// The first slot in which to look for `handle`.
    #[inline(always)]
    fn home(&self, handle: u64) -> usize {
        (handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & self.slots.len().wrapping_sub(1)
    }

    /// The slot that holds `handle`, or else the empty one where it belongs.
    #[inline(always)]
    fn probe(&self, handle: u64) -> usize {
        let mut index = self.home(handle);
        while let Some(Some(object)) = self.slots.get(index)
            && object.header().raw_handle() != handle
        {
            index = (index + 1) & (self.slots.len() - 1);
        }
        index
    }

    #[inline(always)]
    fn at<H: HandleOf>(&self, index: usize) -> Option<&Object<H::Object>> {
        self.slots.get(index)?.as_ref()?.get()
    }

    pub fn find(&self, handle: u64) -> Option<&AnyRef> {
        self.slots.get(self.probe(handle))?.as_ref()
    }

    /// The live object that `handle` names, which is among these from now on. Anything else breaks the rule `vuid`.
    #[inline(always)]
    pub fn get<H: HandleOf>(
        &mut self,
        device: &Device,
        handle: H,
        vuid: &'static str,
    ) -> Result<&Object<H::Object>> {
        let index = self.home(handle.as_raw());
        if !self.holds_live(index, handle) {
            return self.search(device, handle, vuid);
        }
        Ok(self.at::<H>(index).expect("it was just found"))
    }

    #[inline(always)]
    fn holds_live<H: HandleOf>(&self, index: usize, handle: H) -> bool {
        let header = self.at::<H>(index).map(Object::header);
        header.is_some_and(|header| header.raw_handle() == handle.as_raw() && !header.is_destroyed())
    }

    #[cold]
    fn search<H: HandleOf>(
        &mut self,
        device: &Device,
        handle: H,
        vuid: &'static str,
    ) -> Result<&Object<H::Object>> {
        let mut index = self.probe(handle.as_raw());
        if !self.holds_live(index, handle) {
            let object = device.objects.read().share(handle, vuid)?;
            index = self.insert(Variant::wrap(object));
        }
        Ok(self.at::<H>(index).expect("it is there now"))
    }

    /// Returns the object's slot.
    #[inline]
    fn insert(&mut self, object: AnyRef) -> usize {
        if 4 * self.count >= self.slots.len() {
            self.grow();
        }
        let index = self.probe(object.header().raw_handle());
        (self.slots[index], self.count) = (Some(object), self.count + 1);
        index
    }

    #[inline(never)]
    fn grow(&mut self) {
        let larger = Self { slots: vec![None; (2 * self.slots.len()).max(16)], count: 0 };
        std::mem::replace(self, larger)
            .slots
            .into_iter()
            .flatten()
            .for_each(|object| _ = self.insert(object));
    }

    #[inline]
    pub fn span(&self, range: BufferRange) -> Span<'_> {
        self[range.buffer].span(range.offset, range.size)
    }

    /// A buffer or an image, and where it lies.
    pub fn resource(&self, handle: u64) -> (&Header, &Placement) {
        let image = self.at::<vk::Image>(self.probe(handle)).map(Object::with_placement);
        image.unwrap_or_else(|| self[vk::Buffer::from_raw(handle)].with_placement())
    }

    /// An object whose destruction has made the recording invalid.
    pub fn dead_object(&self) -> Option<&Header> {
        self.slots.iter().flatten().find_map(AnyRef::dead_object)
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.count) > 0 {
            self.slots.iter_mut().for_each(|slot| *slot = None);
        }
    }
}

impl<H: HandleOf> Index<H> for UsedObjects {
    type Output = Object<H::Object>;

    #[inline]
    fn index(&self, handle: H) -> &Self::Output {
        self.at::<H>(self.probe(handle.as_raw())).expect("a recording holds what its commands name")
    }
}
