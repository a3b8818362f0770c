//! References to objects of any type.

use std::ptr::NonNull;
use std::sync::Arc;

use softtensor_sys::vk::Handle as _;

use super::{Header, Object, ObjectKind, Ref};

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
    widen: fn(NonNull<Base>) -> *const dyn AnyObject,
}

/// A [`Ref`] to any type. Unlike `Arc<dyn Any>`, it is one word, and tells its type with no call.
pub struct AnyRef(NonNull<Base>);

// SAFETY: it stands for an `Arc<dyn AnyObject>`, which is both.
unsafe impl Send for AnyRef {}
// SAFETY: as for `Send`.
unsafe impl Sync for AnyRef {}

impl AnyRef {
    #[inline]
    pub(super) fn new<T: ObjectKind>(handle: u64, value: T) -> Self {
        let widen = |base: NonNull<Base>| base.cast::<Object<T>>().as_ptr().cast_const() as _;
        let base = Base { header: Header::new(T::Handle::TYPE, T::NOUN, handle), widen };
        let object = Arc::into_raw(Arc::new(Object { base, value }));
        Self(NonNull::new(object.cast_mut().cast()).expect("an allocation is not null"))
    }

    #[inline(always)]
    fn base(&self) -> &Base {
        // SAFETY: this reference keeps the object alive, and an object starts with its base.
        unsafe { self.0.as_ref() }
    }

    /// The pointer that `Arc::into_raw` gave.
    fn wide(&self) -> *const dyn AnyObject {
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
        self.get::<T>()?;
        // SAFETY: the pointer is from an `Arc` of that type, whose count passes to the result.
        Some(unsafe { Arc::from_raw(std::mem::ManuallyDrop::new(self).0.cast().as_ptr()) })
    }
}

impl Clone for AnyRef {
    fn clone(&self) -> Self {
        // SAFETY: the pointer is from an `Arc`, and this reference holds a count.
        unsafe { Arc::increment_strong_count(self.wide()) };
        Self(self.0)
    }
}

impl Drop for AnyRef {
    fn drop(&mut self) {
        // SAFETY: as in `clone`.
        unsafe { Arc::decrement_strong_count(self.wide()) };
    }
}
