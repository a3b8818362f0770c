//! Counted references to objects.
//!
//! Unlike an `Arc`, one to any type is a single word that tells its type with no call, and dropping the last
//! takes no atomic operation. Both count where a whole Vulkan call takes nanoseconds.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use softtensor_sys::vk::Handle as _;

use super::{Header, Object, ObjectKind};

pub trait AnyObject: Send + Sync {
    /// The object, or one that it rests on, if the application has destroyed or freed that.
    fn dead_object(&self) -> Option<&Header>;
}

impl<T: ObjectKind> AnyObject for Object<T> {
    fn dead_object(&self) -> Option<&Header> {
        let own = Some(self.header()).filter(|header| header.is_destroyed());
        self.value.rests_on().and_then(AnyObject::dead_object).or(own)
    }
}

/// The start of every [`Object`].
pub(super) struct Base {
    pub header: Header,
    references: AtomicUsize,
    widen: fn(NonNull<Base>) -> *mut dyn AnyObject,
}

/// Keeps an object's memory alive, whether or not the application has destroyed the object.
pub struct AnyRef(NonNull<Base>);

// SAFETY: it shares an `AnyObject`, which is both, and counts atomically.
unsafe impl Send for AnyRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for AnyRef {}

/// An [`AnyRef`] to a `T`.
pub struct Ref<T>(AnyRef, PhantomData<T>);

impl AnyRef {
    #[inline(always)]
    pub(super) fn new<T: ObjectKind>(handle: u64, value: T) -> Self {
        // Allocating first lets the object be built in place.
        let place = Box::new_uninit();
        let widen = |base: NonNull<Base>| base.cast::<Object<T>>().as_ptr() as _;
        let base =
            Base { header: Header::new(T::Handle::TYPE, T::NOUN, handle), references: 1.into(), widen };
        Self(NonNull::from(Box::leak(Box::write(place, Object { base, value }))).cast())
    }

    #[inline(always)]
    fn base(&self) -> &Base {
        // SAFETY: this reference keeps the object alive, and an object starts with its base.
        unsafe { self.0.as_ref() }
    }

    /// The pointer of the object's box.
    fn wide(&self) -> *mut dyn AnyObject {
        (self.base().widen)(self.0)
    }

    #[inline(always)]
    pub fn header(&self) -> &Header {
        &self.base().header
    }

    pub fn dead_object(&self) -> Option<&Header> {
        // SAFETY: this reference keeps the object alive.
        unsafe { &*self.wide() }.dead_object()
    }

    /// `None` if the object is of another type.
    #[inline(always)]
    pub fn get<T: ObjectKind>(&self) -> Option<&Object<T>> {
        // SAFETY: `new` gave the header the object type of `T`'s handle, and a handle type has one object kind.
        (self.header().object_type() == T::Handle::TYPE).then(|| unsafe { self.0.cast().as_ref() })
    }

    /// `None` if the object is of another type.
    #[inline]
    pub fn into_ref<T: ObjectKind>(self) -> Option<Ref<T>> {
        self.get::<T>().is_some().then(|| Ref(self, PhantomData))
    }

    #[inline]
    fn is_shared(&self) -> bool {
        self.base().references.load(Acquire) > 1
    }
}

impl Clone for AnyRef {
    #[inline]
    fn clone(&self) -> Self {
        self.base().references.fetch_add(1, Relaxed);
        Self(self.0)
    }
}

impl Drop for AnyRef {
    #[inline]
    fn drop(&mut self) {
        if !self.is_shared() || self.base().references.fetch_sub(1, AcqRel) == 1 {
            // SAFETY: this was the last reference, and only a reference can make another.
            drop(unsafe { Box::from_raw(self.wide()) });
        }
    }
}

impl<T> Ref<T> {
    /// Whether there are other references to the object.
    pub fn is_shared(&self) -> bool {
        self.0.is_shared()
    }
}

impl<T> From<Ref<T>> for AnyRef {
    fn from(typed: Ref<T>) -> Self {
        typed.0
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> Deref for Ref<T> {
    type Target = Object<T>;

    #[inline(always)]
    fn deref(&self) -> &Object<T> {
        // SAFETY: `into_ref` checked the type.
        unsafe { self.0.0.cast().as_ref() }
    }
}

impl<T> std::fmt::Display for Ref<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.header().fmt(formatter)
    }
}
