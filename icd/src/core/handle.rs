//! What every object has, and the handles of dispatchable ones.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use antidote::{Mutex, MutexGuard};
use softtensor_sys::vk::Handle as _;

use super::error::Subject;
use super::prelude::*;
use super::reporter::Reporter;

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

    pub fn name(&self) -> Option<String> {
        self.annotations.get()?.lock().name.clone()
    }

    /// Lets the message macros take a header as they take an object.
    pub fn header(&self) -> &Self {
        self
    }

    pub fn object_type(&self) -> vk::ObjectType {
        self.object_type
    }

    pub fn noun(&self) -> &'static str {
        self.noun
    }

    pub fn raw_handle(&self) -> u64 {
        self.handle
    }

    pub fn is_destroyed(&self) -> bool {
        self.destroyed.load(Ordering::Relaxed)
    }

    /// The word for what ends an object of this type.
    pub fn destroyed_or_freed(&self) -> &'static str {
        if matches!(self.object_type, vk::ObjectType::DEVICE_MEMORY | vk::ObjectType::DESCRIPTOR_SET) {
            "freed"
        } else {
            "destroyed"
        }
    }

    pub fn mark_destroyed(&self) {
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

/// The first field of a dispatchable object. The loader overwrites it with its dispatch table.
#[repr(transparent)]
pub struct LoaderSlot(AtomicUsize);

/// What the loader expects to find in a new object.
const LOADER_MAGIC: usize = 0x01cd_c0de;

impl Default for LoaderSlot {
    fn default() -> Self {
        Self(AtomicUsize::new(LOADER_MAGIC))
    }
}

impl LoaderSlot {
    /// For an object that is given out again.
    pub fn renew(&self) {
        self.0.store(LOADER_MAGIC, Ordering::Relaxed);
    }
}

/// An object whose handle is its address: a `#[repr(C)]` structure that begins with a [`LoaderSlot`].
pub trait Dispatchable: Sized {
    type Handle: vk::Handle;

    fn reporter(&self) -> &Reporter;

    /// Whether it belongs to a device that this process inherited through `fork`.
    fn is_inherited(&self) -> bool {
        false
    }

    fn handle(&self) -> Self::Handle {
        Self::Handle::from_raw(std::ptr::from_ref(self).expose_provenance() as u64)
    }
}
