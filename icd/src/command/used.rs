//! The objects that a recording uses. Commands name them by their handles, and this keeps them alive.

use std::ops::Index;

use softtensor_tensor::Span;

use crate::buffer::BufferRange;
use crate::object::{AnyRef, HandleOf, Header};
use crate::prelude::*;

/// A hash table with linear probing, in which a hit takes a handful of instructions and no lock.
#[derive(Default)]
pub struct UsedObjects {
    /// None at all, or a power of two of which at most half are filled.
    slots: Vec<Option<AnyRef>>,
    count: usize,
}

impl UsedObjects {
    /// The slot that holds `handle`, or else the empty one where it belongs.
    #[inline(always)]
    fn probe(&self, handle: u64) -> usize {
        let mask = self.slots.len().wrapping_sub(1);
        let mut index = (handle.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
        while let Some(Some(object)) = self.slots.get(index)
            && object.header().raw_handle() != handle
        {
            index = (index + 1) & mask;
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
        let index = self.probe(handle.as_raw());
        if self.at::<H>(index).is_none_or(|object| object.header().is_destroyed()) {
            return self.add(device, handle, vuid);
        }
        Ok(self.at::<H>(index).expect("it was just found"))
    }

    #[cold]
    fn add<H: HandleOf>(
        &mut self,
        device: &Device,
        handle: H,
        vuid: &'static str,
    ) -> Result<&Object<H::Object>> {
        let object = device.objects.read().share_any(handle, vuid)?;
        self.insert(object);
        Ok(&self[handle])
    }

    fn insert(&mut self, object: AnyRef) {
        self.count += 1;
        let mut moved = Vec::new();
        if 2 * self.count > self.slots.len() {
            let larger = vec![None; (2 * self.slots.len()).max(16)];
            moved = std::mem::replace(&mut self.slots, larger);
        }
        for object in moved.into_iter().flatten().chain([object]) {
            let index = self.probe(object.header().raw_handle());
            self.slots[index] = Some(object);
        }
    }

    #[inline]
    pub fn span(&self, range: BufferRange) -> Span<'_> {
        self[range.buffer].span(range.offset, range.size)
    }

    /// An object whose destruction has made the recording invalid.
    pub fn dead_object(&self) -> Option<&Header> {
        self.slots.iter().flatten().find_map(AnyRef::dead_object)
    }

    pub fn clear(&mut self) {
        if std::mem::take(&mut self.count) > 0 {
            self.slots.fill(None);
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
