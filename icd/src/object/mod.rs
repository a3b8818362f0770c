//! Non-dispatchable objects.

mod any;
mod table;

use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use antidote::{Mutex, MutexGuard};
use softtensor_sys::vk::{self, Handle as _};

pub use any::{AnyObject, AnyRef, Variant};
pub use table::{ObjectTable, Objects};

use crate::device::Device;
use crate::error::Subject;

/// A type of object that a non-dispatchable handle names.
pub trait ObjectKind: Variant + Send + Sync + 'static {
    type Handle: HandleOf<Object = Self>;
    const NOUN: &str;
    /// The rule that destroying something else than a live object breaks.
    const DESTROY_VUID: &str;

    /// Undoes what the object registered with its device. Commands may keep the object itself alive.
    fn retire(_object: &Ref<Self>, _device: &Device) {}

    /// The resource of a view, or the memory of a resource.
    fn rests_on(&self) -> Option<&dyn AnyObject> {
        None
    }
}

pub trait HandleOf: vk::Handle + Copy {
    type Object: ObjectKind<Handle = Self>;
}

macro_rules! object_kind {
    ($object:ty, $handle:ty, $noun:literal, $destroy_vuid:literal $(, $method:item)*) => {
        impl $crate::object::ObjectKind for $object {
            type Handle = $handle;
            const NOUN: &str = $noun;
            const DESTROY_VUID: &str = $destroy_vuid;
            $($method)*
        }

        impl $crate::object::HandleOf for $handle {
            type Object = $object;
        }
    };
}

/// What every object has. It displays as the object's name in messages.
pub struct Header {
    object_type: vk::ObjectType,
    noun: &'static str,
    handle: u64,
    destroyed: AtomicBool,
    /// Most objects never have any.
    annotations: OnceLock<Box<Mutex<Annotations>>>,
}

#[derive(Default)]
pub struct Annotations {
    pub name: Option<String>,
    /// Each value with its private data slot.
    pub private_data: Vec<(vk::PrivateDataSlot, u64)>,
}

impl Header {
    pub fn new(object_type: vk::ObjectType, noun: &'static str, handle: u64) -> Self {
        Self { object_type, noun, handle, destroyed: AtomicBool::new(false), annotations: OnceLock::new() }
    }

    pub fn annotations(&self) -> MutexGuard<'_, Annotations> {
        self.annotations.get_or_init(Box::default).lock()
    }

    pub fn forget_annotations(&self) {
        self.annotations.get().inspect(|annotations| *annotations.lock() = Annotations::default());
    }

    fn name(&self) -> Option<String> {
        self.annotations.get()?.lock().name.clone()
    }

    /// Lets the message macros take a header as they take an object.
    pub fn header(&self) -> &Self {
        self
    }

    pub fn object_type(&self) -> vk::ObjectType {
        self.object_type
    }

    pub fn raw_handle(&self) -> u64 {
        self.handle
    }

    pub fn is_destroyed(&self) -> bool {
        self.destroyed.load(Ordering::Relaxed)
    }

    /// The word for what ends an object of this type.
    pub fn fate(&self) -> &'static str {
        if matches!(self.object_type, vk::ObjectType::DEVICE_MEMORY | vk::ObjectType::DESCRIPTOR_SET) {
            "freed"
        } else {
            "destroyed"
        }
    }

    fn mark_destroyed(&self) {
        self.destroyed.store(true, Ordering::Relaxed);
    }

    pub fn subject(&self) -> Subject {
        Subject { object_type: self.object_type, handle: self.handle, name: self.name() }
    }
}

impl fmt::Display for Header {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(formatter, "{} {name:?}", self.noun),
            None => write!(formatter, "{} {:#x}", self.noun, self.handle),
        }
    }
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
        T::Handle::from_raw(self.header.handle)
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
