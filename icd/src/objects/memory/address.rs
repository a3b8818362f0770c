//! The numbers by which shaders and encoded descriptors refer to memory, tensors and images.
//!
//! They are not host pointers. The driver looks each one up, so a forged or stale number reaches nothing, and
//! a replay can ask for the number that its capture had.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use antidote::Mutex;
use softtensor_tensor::Span;

use super::Memory;
use crate::core::error::Message;
use crate::objects::object::{AnyRef, ObjectKind};
use crate::objects::prelude::*;

/// Addresses are never reused, and at least this much lies unused between two allocations.
const GAP: u64 = 1 << 16;
const ORDINARY_START: u64 = 1 << 32;
/// Replayable addresses have a range of their own, so ordinary allocations cannot take them first.
const REPLAYABLE_START: u64 = 1 << 61;
const END: u64 = 1 << 62;

/// How many addresses an object takes.
fn size_of_addressee(object: &AnyRef) -> u64 {
    object.get::<Memory>().map_or(1, |memory| memory.size)
}

/// An object's place in the address space: 0 until it first needs one.
#[derive(Default)]
pub struct Address(AtomicU64);

pub trait Addressable: ObjectKind {
    fn address(&self) -> &Address;
}

/// Which address an object wants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressRequest {
    Ordinary,
    Capture,
    Replay(u64),
}

pub const CAPTURE_DATA_SIZE: usize = size_of::<u64>();

/// The address that a create info replays, or 0. Data of the wrong size breaks the rule `vuid`.
fn replayed_address<T: vk::TaggedStructure>(info: &Input<T>, vuid: &'static str) -> Result<u64> {
    if let Some(range) =
        info.chained::<vk::OpaqueCaptureDataCreateInfoEXT>().and_then(|chained| chained.data())
    {
        let bytes = range.address().try_into();
        return bytes.map(u64::from_le_bytes).map_err(|_| {
            invalid!(vuid, [], "captured data has {CAPTURE_DATA_SIZE} bytes, not {}", range.size)
        });
    }
    let data = info
        .chained::<vk::OpaqueCaptureDescriptorDataCreateInfoEXT>()
        .map(|chained| chained.opaque_capture_descriptor_data);
    // SAFETY: the application vouches for as many bytes as the device's properties say that captured data has.
    Ok(data.filter(|data| !data.is_null()).map_or(0, |data| unsafe { data.cast::<u64>().read_unaligned() }))
}

impl AddressRequest {
    /// For a tensor or an image. Captured data of the wrong size breaks the rule `vuid`.
    pub fn read<T: vk::TaggedStructure>(
        info: &Input<T>,
        replayable: bool,
        vuid: &'static str,
    ) -> Result<Self> {
        Ok(Self::new(replayable, replayed_address(info, vuid)?))
    }

    /// `captured` is 0 unless this is a replay.
    pub fn new(replayable: bool, captured: u64) -> Self {
        match captured {
            0 if replayable => Self::Capture,
            0 => Self::Ordinary,
            address => Self::Replay(address),
        }
    }
}

/// The address space at one moment. A dispatch holds one, which keeps all that it may reach alive and lets it
/// look addresses up with no lock.
#[derive(Clone, Default)]
pub struct Addresses {
    live: BTreeMap<u64, AnyRef>,
    /// Where the ordinary and the replayable addresses that were given out end.
    ends: [u64; 2],
}

impl Addresses {
    pub fn get(&self, address: u64) -> Option<&AnyRef> {
        self.live.get(&address)
    }

    /// The allocation that holds `address`, with its first address.
    pub fn memory(&self, address: u64) -> Option<(u64, &Object<Memory>)> {
        let (&base, object) = self.live.range(..=address).next_back()?;
        object.get::<Memory>().filter(|memory| address - base < memory.size).map(|memory| (base, memory))
    }

    /// The first address and the bytes of the allocation that holds `address`.
    pub fn allocation(&self, address: u64) -> Option<(u64, Span<'_>)> {
        self.memory(address).map(|(base, memory)| (base, memory.span()))
    }

    /// Whether the address is among those given out, and no longer reaches memory.
    pub fn was_freed(&self, address: u64) -> bool {
        let given_out = [ORDINARY_START..self.ends[0], REPLAYABLE_START..self.ends[1]];
        given_out.iter().any(|range| range.contains(&address)) && self.allocation(address).is_none()
    }

    /// As much of `size` bytes from `address` as lies in one allocation.
    pub fn span(&self, address: u64, size: u64) -> Span<'_> {
        self.allocation(address)
            .map_or(Span::EMPTY, |(base, span)| span.clamped((address - base) as usize, size as usize))
    }
}

#[derive(Default)]
pub struct AddressSpace(Mutex<Arc<Addresses>>);

impl AddressSpace {
    pub fn snapshot(&self) -> Arc<Addresses> {
        self.0.lock().clone()
    }

    pub fn address_of<T: Addressable>(&self, object: &Ref<T>) -> Result<u64> {
        match object.address().0.load(Ordering::Acquire) {
            0 => self.insert(object, AddressRequest::Ordinary),
            address => Ok(address),
        }
    }

    fn insert<T: Addressable>(&self, object: &Ref<T>, request: AddressRequest) -> Result<u64> {
        let state = &mut self.0.lock();
        let slot = &object.address().0;
        if let address @ 1.. = slot.load(Ordering::Acquire) {
            return Ok(address);
        }
        let Addresses { live, ends: [ordinary_end, replayable_end] } = Arc::make_mut(state);
        let (used_end, range) = match request {
            AddressRequest::Ordinary => (ordinary_end, ORDINARY_START..REPLAYABLE_START),
            _ => (replayable_end, REPLAYABLE_START..END),
        };
        let next = range.start.max(used_end.next_multiple_of(GAP) + GAP);
        let address = if let AddressRequest::Replay(address) = request { address } else { next };
        let addressee = T::wrap(object.clone());
        let end = address.saturating_add(size_of_addressee(&addressee));
        let taken = live
            .range(..end)
            .next_back()
            .is_some_and(|(base, other)| base + size_of_addressee(other) > address);
        if taken || !range.contains(&address) || !range.contains(&end) || !address.is_multiple_of(GAP) {
            let text =
                format!("the captured address {address:#x} is in use, or does not come from this driver");
            return Err(match request {
                AddressRequest::Replay(_) => Error::new(
                    vk::Result::ERROR_INVALID_OPAQUE_CAPTURE_ADDRESS,
                    Message::new("replay", &[], text),
                ),
                _ => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into(),
            });
        }
        *used_end = end.max(*used_end);
        live.insert(address, addressee);
        slot.store(address, Ordering::Release);
        Ok(address)
    }

    pub fn remove<T: Addressable>(&self, object: &Ref<T>) {
        if let address @ 1.. = object.address().0.load(Ordering::Acquire) {
            Arc::make_mut(&mut self.0.lock()).live.remove(&address);
        }
    }
}

impl Device {
    /// As `create`. A replayable object takes its address at once, and is not created if it cannot.
    pub fn create_addressable<T: Addressable>(
        &self,
        value: T,
        request: AddressRequest,
        handle: &mut T::Handle,
    ) -> Result {
        let created = self.objects.insert(value)?;
        if request != AddressRequest::Ordinary
            && let Err(error) = self.addresses.insert(&self.get(created, T::DESTROY_VUID)?, request)
        {
            return self.destroy(created).and(Err(error));
        }
        *handle = created;
        Ok(())
    }
}
