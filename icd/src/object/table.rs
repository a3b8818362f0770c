//! Handles, and the table that holds a device's live objects.
//!
//! A handle holds the owning device's number, a slot in that device's table and the slot's generation, so
//! null, stale and foreign handles are told apart from live ones without touching freed memory.

use std::any::Any;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use parking_lot::{RwLock, RwLockReadGuard};
use softtensor_sys::vk::Handle as _;

use super::{AnyObject, HandleOf, Header, ObjectKind};
use crate::prelude::*;

const INDEX_BITS: u32 = 24;
const GENERATION_BITS: u32 = 24;
const OWNER_SHIFT: u32 = INDEX_BITS + GENERATION_BITS;

static DEVICES_CREATED: AtomicU16 = AtomicU16::new(0);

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

/// The table, locked for reading. Its thread must not create, destroy or lock again meanwhile.
pub struct Objects<'a> {
    table: &'a ObjectTable,
    slots: RwLockReadGuard<'a, Slots>,
}

/// A borrowed object. Borrowing needs no atomic operation, which counts where a whole call takes nanoseconds.
pub struct Lent<'a, T> {
    shared: &'a Arc<dyn AnyObject>,
    object: &'a Object<T>,
}

impl<'a, T: ObjectKind> Lent<'a, T> {
    /// `None` if the object is of another type.
    #[inline]
    pub fn new(shared: &'a Arc<dyn AnyObject>) -> Option<Self> {
        (&**shared as &dyn Any).downcast_ref().map(|object| Self { shared, object })
    }

    pub fn object(&self) -> &'a Object<T> {
        self.object
    }

    #[inline]
    pub fn share(&self) -> Ref<T> {
        let shared: Arc<dyn Any + Send + Sync> = self.shared.clone();
        shared.downcast().expect("the type was checked")
    }
}

impl<T> Deref for Lent<'_, T> {
    type Target = Object<T>;

    fn deref(&self) -> &Object<T> {
        self.object
    }
}

fn slot_index(handle: u64) -> usize {
    handle as usize & ((1 << INDEX_BITS) - 1)
}

impl Slots {
    #[inline]
    fn find<H: HandleOf>(&self, handle: H) -> Option<Lent<'_, H::Object>> {
        let object = Lent::<H::Object>::new(self.objects.get(slot_index(handle.as_raw()))?.as_ref()?)?;
        (object.header.handle == handle.as_raw()).then_some(object)
    }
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

    #[inline]
    pub fn read(&self) -> Objects<'_> {
        Objects { table: self, slots: self.slots.read() }
    }

    #[inline]
    pub fn insert<T: ObjectKind>(&self, value: T) -> Result<T::Handle> {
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
        slots.objects[slot_index(handle)] =
            Some(Arc::new(Object { header: Header::new(T::Handle::TYPE, T::NOUN, handle), value }));
        Ok(T::Handle::from_raw(handle))
    }

    fn remove<H: HandleOf>(&self, handle: H) -> Option<Ref<H::Object>> {
        let mut slots = self.slots.write();
        slots.find(handle)?.header.mark_destroyed();
        slots.retired.push(handle.as_raw());
        let object: Arc<dyn Any + Send + Sync> = slots.objects[slot_index(handle.as_raw())].take()?;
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
}

impl Objects<'_> {
    pub fn header(&self, handle: u64) -> Option<&Header> {
        Some(self.slots.objects.get(slot_index(handle))?.as_ref()?.any_header())
            .filter(|header| header.handle == handle)
    }

    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    #[inline]
    pub fn get<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Lent<'_, H::Object>> {
        self.slots.find(handle).ok_or_else(|| self.bad_handle(handle.as_raw(), H::Object::NOUN, vuid))
    }

    /// As `get`, where a handle of another device breaks a rule of its own.
    pub fn get_own<H: HandleOf>(
        &self,
        handle: H,
        vuid: &'static str,
        foreign: &'static str,
    ) -> Result<Lent<'_, H::Object>> {
        self.get(handle, if self.table.is_foreign(handle) { foreign } else { vuid })
    }

    #[inline]
    pub fn share<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        self.get(handle, vuid).map(|object| object.share())
    }

    #[inline(always)]
    pub fn share_optional<H: HandleOf>(
        &self,
        handle: H,
        vuid: &'static str,
    ) -> Result<Option<Ref<H::Object>>> {
        (handle.as_raw() != 0).then(|| self.share(handle, vuid)).transpose()
    }

    #[cold]
    fn bad_handle(&self, handle: u64, noun: &str, vuid: &'static str) -> Error {
        if handle == 0 {
            return invalid!(vuid, [], "the {noun} handle is null");
        }
        if let Some(other) = self.header(handle) {
            return invalid!(vuid, [other], "the {noun} handle names {other}");
        }
        if !self.table.is_foreign(vk::Buffer::from_raw(handle)) {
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
}

impl Device {
    /// Gives `value` a handle, and stores that in `handle`.
    #[inline]
    pub fn create<T: ObjectKind>(&self, value: T, handle: &mut T::Handle) -> Result {
        *handle = self.objects.insert(value)?;
        Ok(())
    }

    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    pub fn get<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        self.objects.read().share(handle, vuid)
    }

    pub fn get_optional<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Option<Ref<H::Object>>> {
        self.objects.read().share_optional(handle, vuid)
    }

    /// As `get`, where a handle of another device breaks a rule of its own.
    pub fn get_own<H: HandleOf>(
        &self,
        handle: H,
        vuid: &'static str,
        foreign: &'static str,
    ) -> Result<Ref<H::Object>> {
        self.objects.read().get_own(handle, vuid, foreign).map(|object| object.share())
    }

    /// The handler of every `vkDestroy*` command.
    pub fn destroy<H: HandleOf>(&self, handle: H) -> Result {
        match self.objects.remove(handle) {
            Some(object) => H::Object::retire(&object, self),
            None if handle.as_raw() == 0 => {}
            None => {
                return Err(self.objects.read().bad_handle(
                    handle.as_raw(),
                    H::Object::NOUN,
                    H::Object::DESTROY_VUID,
                ));
            }
        }
        Ok(())
    }
}
