//! What non-dispatchable objects share: their handles, their lifetimes, and the table of live ones.

mod any;
mod table;

use std::fmt;
use std::ops::Deref;

use softtensor_sys::vk::Handle as _;

pub use any::{AnyObject, AnyRef, Variant};
pub use table::{ObjectTable, Objects};

use super::prelude::*;
use crate::core::handle::Header;

/// A type of object that a non-dispatchable handle names.
pub trait ObjectKind: Variant + Send + Sync + 'static {
    type Handle: HandleOf<Object = Self>;
    const NOUN: &str;
    /// The rule that destroying something else than a live object breaks.
    const DESTROY_VUID: &str;

    /// Undoes what the object registered with its device. Commands may keep the object itself alive.
    fn on_destroy(_object: &Ref<Self>, _device: &Device) {}

    /// The resource of a view, or the memory of a resource.
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        None
    }
}

pub trait HandleOf: vk::Handle + Copy {
    type Object: ObjectKind<Handle = Self>;
}

macro_rules! object_kind {
    ($object:ty, $handle:ty, $noun:literal, $destroy_vuid:literal $(, $method:item)*) => {
        impl $crate::objects::object::ObjectKind for $object {
            type Handle = $handle;
            const NOUN: &str = $noun;
            const DESTROY_VUID: &str = $destroy_vuid;
            $($method)*
        }

        impl $crate::objects::object::HandleOf for $handle {
            type Object = $object;
        }
    };
}

#[repr(C)]
pub struct Object<T> {
    header: Header,
    value: T,
}

/// Keeps an object's memory alive, whether or not the application has destroyed the object.
pub type Ref<T> = std::sync::Arc<Object<T>>;

impl<T: ObjectKind> Object<T> {
    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn handle(&self) -> T::Handle {
        T::Handle::from_raw(self.header.raw_handle())
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> fmt::Display for Object<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.header.fmt(formatter)
    }
}
