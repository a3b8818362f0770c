//! Non-dispatchable objects and their handles.
//!
//! A handle holds the owning device's number, a slot in that device's table and the slot's generation, so
//! null, stale and foreign handles are told apart from live ones without touching freed memory.

use std::any::Any;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};

use parking_lot::{Mutex, RwLock};
use softtensor_sys::vk::{self, Handle as _};

use crate::device::Device;
use crate::error::{Result, Subject};

/// A type of object that a non-dispatchable handle names.
pub trait ObjectKind: Send + Sync + Sized + 'static {
    type Handle: HandleOf<Object = Self>;
    const NOUN: &str;
    /// The rule that destroying something else than a live object breaks.
    const DESTROY_VUID: &str;

    /// Undoes what the object registered with its device. Commands may keep the object itself alive.
    fn retire(_object: &Ref<Self>, _device: &Device) {}
}

pub trait HandleOf: vk::Handle + Copy {
    type Object: ObjectKind<Handle = Self>;
}

macro_rules! object_kind {
    ($object:ty, $handle:ty, $noun:literal, $destroy_vuid:literal $(, $retire:item)?) => {
        impl $crate::object::ObjectKind for $object {
            type Handle = $handle;
            const NOUN: &str = $noun;
            const DESTROY_VUID: &str = $destroy_vuid;
            $($retire)?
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
    pub annotations: Mutex<Annotations>,
}

#[derive(Default)]
pub struct Annotations {
    pub name: Option<String>,
    /// Each value with its private data slot.
    pub private_data: Vec<(vk::PrivateDataSlot, u64)>,
}

impl Header {
    pub fn new(object_type: vk::ObjectType, noun: &'static str, handle: u64) -> Self {
        Self { object_type, noun, handle, destroyed: AtomicBool::new(false), annotations: Mutex::default() }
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
        Subject {
            object_type: self.object_type,
            handle: self.handle,
            name: self.annotations.lock().name.clone(),
        }
    }
}

impl fmt::Display for Header {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.annotations.lock().name {
            Some(name) => write!(formatter, "{} {name:?}", self.noun),
            None => write!(formatter, "{} {:#x}", self.noun, self.handle),
        }
    }
}

pub struct Object<T> {
    header: Header,
    value: T,
}

/// Keeps an object's memory alive, whether or not the application has destroyed the object.
pub type Ref<T> = Arc<Object<T>>;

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

/// An object of any type.
pub trait AnyObject: Any + Send + Sync {
    fn any_header(&self) -> &Header;
}

impl<T: ObjectKind> AnyObject for Object<T> {
    fn any_header(&self) -> &Header {
        &self.header
    }
}

const INDEX_BITS: u32 = 24;
const GENERATION_BITS: u32 = 24;
const OWNER_SHIFT: u32 = INDEX_BITS + GENERATION_BITS;

static DEVICES_CREATED: AtomicU16 = AtomicU16::new(0);

/// The live objects of one device.
pub struct ObjectTable {
    owner: u16,
    slots: RwLock<Slots>,
}

#[derive(Default)]
struct Slots {
    objects: Vec<Option<Arc<dyn AnyObject>>>,
    /// The last handle of each empty slot.
    retired: Vec<u64>,
}

fn slot_index(handle: u64) -> usize {
    handle as usize & ((1 << INDEX_BITS) - 1)
}

impl ObjectTable {
    pub fn new() -> Self {
        let owner = DEVICES_CREATED.fetch_add(1, Ordering::Relaxed) % u16::MAX + 1;
        Self { owner, slots: RwLock::default() }
    }

    /// The device's number in the process.
    pub fn owner(&self) -> u16 {
        self.owner
    }

    pub fn insert<T: ObjectKind>(&self, value: T) -> Result<Ref<T>> {
        let mut slots = self.slots.write();
        let slot_and_generation = match slots.retired.pop() {
            Some(previous) => (previous + (1 << INDEX_BITS)) & ((1 << OWNER_SHIFT) - 1),
            None if slots.objects.len() < 1 << INDEX_BITS => {
                slots.objects.push(None);
                slots.objects.len() as u64 - 1
            }
            None => return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY.into()),
        };
        let handle = u64::from(self.owner) << OWNER_SHIFT | slot_and_generation;
        let object = Arc::new(Object { header: Header::new(T::Handle::TYPE, T::NOUN, handle), value });
        slots.objects[slot_index(handle)] = Some(object.clone());
        Ok(object)
    }

    pub fn find_any(&self, handle: u64) -> Option<Arc<dyn AnyObject>> {
        let slots = self.slots.read();
        let object = slots.objects.get(slot_index(handle))?.as_ref()?;
        (object.any_header().handle == handle).then(|| object.clone())
    }

    fn find<H: HandleOf>(&self, handle: H) -> Option<Ref<H::Object>> {
        let object: Arc<dyn Any + Send + Sync> = self.find_any(handle.as_raw())?;
        object.downcast().ok()
    }

    /// Whether the handle looks like one that another device gave out.
    pub fn is_foreign(&self, handle: impl vk::Handle) -> bool {
        let owner = (handle.as_raw() >> OWNER_SHIFT) as u16;
        owner != self.owner && (1..=DEVICES_CREATED.load(Ordering::Relaxed)).contains(&owner)
    }

    /// Empties the table, and returns what was left in it.
    pub fn drain(&self) -> Vec<Arc<dyn AnyObject>> {
        std::mem::take(&mut *self.slots.write()).objects.into_iter().flatten().collect()
    }

    /// Returns false if another thread removed the object first.
    fn remove(&self, header: &Header) -> bool {
        let mut slots = self.slots.write();
        let was_live = !header.is_destroyed();
        if was_live {
            header.mark_destroyed();
            slots.objects[slot_index(header.handle)] = None;
            slots.retired.push(header.handle);
        }
        was_live
    }
}

impl Device {
    /// Gives `value` a handle, and stores that in `handle`.
    pub fn create<T: ObjectKind>(&self, value: T, handle: &mut T::Handle) -> Result {
        *handle = self.objects.insert(value)?.handle();
        Ok(())
    }

    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    pub fn get<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        self.objects.find(handle).ok_or_else(|| self.bad_handle(handle.as_raw(), H::Object::NOUN, vuid))
    }

    pub fn get_optional<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Option<Ref<H::Object>>> {
        (handle.as_raw() != 0).then(|| self.get(handle, vuid)).transpose()
    }

    /// As `get`, where a handle of another device breaks a rule of its own.
    pub fn get_own<H: HandleOf>(
        &self,
        handle: H,
        vuid: &'static str,
        foreign: &'static str,
    ) -> Result<Ref<H::Object>> {
        self.get(handle, if self.objects.is_foreign(handle) { foreign } else { vuid })
    }

    #[cold]
    fn bad_handle(&self, handle: u64, noun: &str, vuid: &'static str) -> crate::error::Error {
        if handle == 0 {
            return invalid!(vuid, [], "the {noun} handle is null");
        }
        if let Some(other) = self.objects.find_any(handle) {
            return invalid!(vuid, [other.any_header()], "the {noun} handle names {}", other.any_header());
        }
        if !self.objects.is_foreign(vk::Buffer::from_raw(handle)) {
            return invalid!(
                vuid,
                [],
                "{handle:#x} is not a live {noun}: it was destroyed, or never created"
            );
        }
        // For a direct parameter of a command, the rule about parents has a regular name.
        let vuid = match vuid.strip_suffix("-parameter") {
            Some(stem) if stem.starts_with("VUID-vk") && !stem.starts_with("VUID-vkCmd") => {
                format!("{stem}-parent")
            }
            _ => vuid.to_owned(),
        };
        invalid!(vuid, [], "{noun} {handle:#x} belongs to another device")
    }

    /// The handler of every `vkDestroy*` command.
    pub fn destroy<H: HandleOf>(&self, handle: H) -> Result {
        if let Some(object) = self.get_optional(handle, H::Object::DESTROY_VUID)?
            && self.objects.remove(object.header())
        {
            H::Object::retire(&object, self);
        }
        Ok(())
    }
}
