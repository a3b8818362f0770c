//! The objects that a recording uses. It keeps them alive, and is invalid once one is destroyed.

use std::marker::PhantomData;
use std::ops::Index;
use std::sync::Arc;

use crate::object::{AnyObject, HandleOf, Header, Lent, ObjectKind};
use crate::prelude::*;

/// An object among those of one recording.
pub struct Id<T>(u32, PhantomData<T>);

impl<T> Clone for Id<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Id<T> {}

const RECENT: usize = 32;

#[derive(Default)]
pub struct UsedObjects {
    objects: Vec<Arc<dyn AnyObject>>,
    /// By the low bits of a handle, where that object may be. Commands mostly use what others just have, and
    /// finding it here takes no lock.
    recent: [u32; RECENT],
}

impl UsedObjects {
    #[inline]
    fn find<T: ObjectKind>(&self, handle: u64, or_destroyed: bool) -> Option<Id<T>> {
        let index = self.recent[handle as usize % RECENT];
        let header = Lent::<T>::new(self.objects.get(index as usize)?)?.object().header();
        (header.raw_handle() == handle && (or_destroyed || !header.is_destroyed()))
            .then_some(Id(index, PhantomData))
    }

    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    #[inline]
    pub fn id<H: HandleOf>(
        &mut self,
        device: &Device,
        handle: H,
        vuid: &'static str,
    ) -> Result<Id<H::Object>> {
        self.find(handle.as_raw(), false)
            .map_or_else(|| device.get(handle, vuid).map(|object| self.insert(object)), Ok)
    }

    #[inline]
    pub fn add<T: ObjectKind>(&mut self, object: &Ref<T>) -> Id<T> {
        self.find(object.header().raw_handle(), true).unwrap_or_else(|| self.insert(object.clone()))
    }

    fn insert<T: ObjectKind>(&mut self, object: Ref<T>) -> Id<T> {
        let index = self.objects.len() as u32;
        self.recent[object.header().raw_handle() as usize % RECENT] = index;
        self.objects.push(object);
        Id(index, PhantomData)
    }

    #[inline]
    pub fn lend<T: ObjectKind>(&self, id: Id<T>) -> Lent<'_, T> {
        Lent::new(&self.objects[id.0 as usize]).expect("an id has the type of its object")
    }

    /// An object whose destruction has made the recording invalid. Vulkan lets a set layout go while pipeline
    /// layouts still use it.
    pub fn destroyed(&self) -> Option<&Header> {
        let mut headers = self.objects.iter().map(|object| object.any_header());
        headers.find(|header| {
            header.is_destroyed() && header.object_type() != vk::ObjectType::DESCRIPTOR_SET_LAYOUT
        })
    }

    pub fn clear(&mut self) {
        self.objects.clear();
    }
}

impl<T: ObjectKind> Index<Id<T>> for UsedObjects {
    type Output = Object<T>;

    #[inline]
    fn index(&self, id: Id<T>) -> &Object<T> {
        self.lend(id).object()
    }
}
