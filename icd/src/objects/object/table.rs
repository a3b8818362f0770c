//! Handles, and the table that holds a device's live objects.
//!
//! A handle holds the owning device's number, a slot in that device's table and the slot's generation, so
//! null, stale and foreign handles are told apart from live ones without touching freed memory.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU16, Ordering};

use antidote::{RwLock, RwLockReadGuard};
use softtensor_sys::vk::Handle as _;

use super::{AnyRef, HandleOf, ObjectKind, Variant};
use crate::core::handle::Header;
use crate::objects::prelude::*;

const INDEX_BITS: u32 = 24;
const GENERATION_BITS: u32 = 24;
const OWNER_SHIFT: u32 = INDEX_BITS + GENERATION_BITS;

/// How many destroyed objects' names are kept for messages.
const DESTROYED_NAMES: usize = 4096;

static DEVICES_CREATED: AtomicU16 = AtomicU16::new(0);

pub struct ObjectTable {
    owner: u16,
    slots: RwLock<Slots>,
}

#[derive(Default)]
struct Slots {
    objects: Vec<Option<AnyRef>>,
    /// The last handle of each empty slot.
    retired: Vec<u64>,
    /// The handles and names of the named objects that were destroyed last.
    destroyed_names: VecDeque<(u64, String)>,
}

/// The table, locked for reading. Its thread must not create, destroy or lock again meanwhile.
pub struct Objects<'a> {
    table: &'a ObjectTable,
    slots: RwLockReadGuard<'a, Slots>,
}

fn slot_index(handle: u64) -> usize {
    handle as usize & ((1 << INDEX_BITS) - 1)
}

impl Slots {
    fn find_any(&self, handle: u64) -> Option<&AnyRef> {
        self.objects.get(slot_index(handle))?.as_ref().filter(|object| object.header().raw_handle() == handle)
    }

    fn find<H: HandleOf>(&self, handle: H) -> Option<&Object<H::Object>> {
        self.find_any(handle.as_raw())?.get()
    }
}

impl ObjectTable {
    pub fn new() -> Self {
        let owner = DEVICES_CREATED.fetch_add(1, Ordering::Relaxed) % u16::MAX + 1;
        Self { owner, slots: RwLock::new(Slots::default()) }
    }

    /// The device's number in the process.
    pub fn owner(&self) -> u16 {
        self.owner
    }

    pub fn read(&self) -> Objects<'_> {
        Objects { table: self, slots: self.slots.read() }
    }

    pub fn insert<T: ObjectKind>(&self, value: T) -> Result<T::Handle> {
        ensure_room(0)?;
        let slots = &mut *self.slots.write();
        let slot_and_generation = match slots.retired.pop() {
            Some(previous) => (previous + (1 << INDEX_BITS)) & ((1 << OWNER_SHIFT) - 1),
            None if slots.objects.len() < 1 << INDEX_BITS => {
                // Destroying must not need memory.
                slots.retired.try_reserve(slots.objects.len() + 1)?;
                slots.objects.try_push(None)? as u64
            }
            None => return Err(vk::Result::ERROR_OUT_OF_HOST_MEMORY.into()),
        };
        let handle = u64::from(self.owner) << OWNER_SHIFT | slot_and_generation;
        let header = Header::new(T::Handle::TYPE, T::NOUN, handle);
        slots.objects[slot_index(handle)] = Some(T::wrap(Ref::new(Object { header, value })));
        Ok(T::Handle::from_raw(handle))
    }

    fn remove<H: HandleOf>(&self, handle: H) -> Option<Ref<H::Object>> {
        let slots = &mut *self.slots.write();
        let header = slots.find(handle)?.header();
        header.mark_destroyed();
        if let Some(name) = header.name() {
            slots.destroyed_names.truncate(DESTROYED_NAMES - 1);
            slots.destroyed_names.push_front((handle.as_raw(), name));
        }
        slots.retired.push(handle.as_raw());
        let removed = slots.objects[slot_index(handle.as_raw())].take()?;
        H::Object::peek(&removed).cloned()
    }

    /// Whether the handle looks like one that another device gave out.
    pub fn is_foreign(&self, handle: impl vk::Handle) -> bool {
        let owner = (handle.as_raw() >> OWNER_SHIFT) as u16;
        owner != self.owner && (1..=DEVICES_CREATED.load(Ordering::Relaxed)).contains(&owner)
    }

    /// Empties the table, and returns its slots.
    pub fn drain(&self) -> Vec<Option<AnyRef>> {
        std::mem::take(&mut *self.slots.write()).objects
    }
}

impl Objects<'_> {
    pub fn find(&self, handle: u64) -> Option<&AnyRef> {
        self.slots.find_any(handle)
    }

    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    pub fn get<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>> {
        match self.slots.find(handle) {
            Some(object) => Ok(object),
            None => Err(self.bad_handle::<H::Object>(handle.as_raw(), vuid)),
        }
    }

    /// The rule that `handle` breaks if it is not live, where a handle of another device has one of its own.
    pub fn rule_for(
        &self,
        handle: impl vk::Handle,
        vuid: &'static str,
        foreign: &'static str,
    ) -> &'static str {
        if self.table.is_foreign(handle) { foreign } else { vuid }
    }

    pub fn share<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        match self.find(handle.as_raw()).and_then(H::Object::peek) {
            Some(object) => Ok(object.clone()),
            None => Err(self.bad_handle::<H::Object>(handle.as_raw(), vuid)),
        }
    }

    /// Stands in messages for an object that is no longer there.
    #[cold]
    pub fn tombstone<T: ObjectKind>(&self, handle: u64) -> Header {
        let header = Header::new(T::Handle::TYPE, T::NOUN, handle);
        let tombstone = self.slots.destroyed_names.iter().find(|tombstone| tombstone.0 == handle);
        header.annotations().name = tombstone.map(|tombstone| tombstone.1.clone());
        header
    }

    #[cold]
    fn bad_handle<T: ObjectKind>(&self, handle: u64, vuid: &'static str) -> Error {
        self.explain(&self.tombstone::<T>(handle), vuid)
    }

    fn explain(&self, tombstone: &Header, vuid: &'static str) -> Error {
        let handle = tombstone.raw_handle();
        let noun = tombstone.noun();
        if handle == 0 {
            return invalid!(vuid, [], "the {noun} handle is null");
        }
        if let Some(other) = self.find(handle).map(AnyRef::header) {
            return invalid!(vuid, [other], "the {noun} handle names {other}");
        }
        if tombstone.name().is_some() {
            return invalid!(
                vuid,
                [tombstone],
                "{handle:#x} is not a live {noun}: {tombstone} was {}",
                tombstone.destroyed_or_freed()
            );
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
    pub fn create<T: ObjectKind>(&self, value: T, handle: &mut T::Handle) -> Result {
        *handle = self.objects.insert(value)?;
        Ok(())
    }

    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    pub fn get<H: HandleOf>(&self, handle: H, vuid: &'static str) -> Result<Ref<H::Object>> {
        self.objects.read().share(handle, vuid)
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
        let objects = self.objects.read();
        objects.share(handle, objects.rule_for(handle, vuid, foreign))
    }

    /// The handler of every `vkDestroy*` command.
    pub fn destroy<H: HandleOf>(&self, handle: H) -> Result {
        match self.objects.remove(handle) {
            Some(object) => {
                H::Object::on_destroy(&object, self);
            }
            None if handle.as_raw() == 0 => {}
            None => {
                return Err(self
                    .objects
                    .read()
                    .bad_handle::<H::Object>(handle.as_raw(), H::Object::DESTROY_VUID));
            }
        }
        Ok(())
    }
}
