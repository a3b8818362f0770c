//! What one thread needs to run a dispatch: a record for each region of memory.

use rustc_hash::FxHashMap;
use softtensor_tensor::Span;

use super::Scratch;
use super::atomic::Atomics;
use crate::interface::Interface;
use crate::ir::{WINDOW_BITS, field, launch, region};
use crate::{MAX_PUSH_CONSTANTS, ResourceKind, Resources};

/// Tensors from this size on need 64-bit offsets.
pub const HUGE_TENSOR_BYTES: usize = 1 << 31;

/// Leaving out the last offsets below 2^32 lets an access that starts there count as starting before the region.
const MAX_REGION_BYTES: usize = u32::MAX as usize - 127;

/// A region of memory, and the facts about it that shaders read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record<'a> {
    pub start: *mut u8,
    pub fields: [u64; field::COUNT],
    whole: Span<'a>,
}

impl<'a> Record<'a> {
    fn new(whole: Span<'a>) -> Self {
        let mut fields = [0; field::COUNT];
        fields[usize::from(field::LENGTH)] = whole.len().min(MAX_REGION_BYTES) as u64;
        Self { start: whole.as_ptr(), fields, whole }
    }

    /// The bytes that a 32-bit offset reaches.
    #[inline(always)]
    pub fn span(&self) -> Span<'a> {
        self.whole.clamped(0, MAX_REGION_BYTES)
    }
}

/// What a record was looked up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Descriptor { resource: u32, index: u32 },
    Address(u64),
    Window { handle: u32, number: u32 },
}

pub struct Context<'a> {
    pub launch: [u32; launch::LENGTH],
    pub frame: *mut u8,
    pub interface: &'a Interface,
    pub resources: &'a dyn Resources,
    /// Indexed by handle.
    pub records: Vec<Record<'a>>,
    pub atomics: Atomics<'a>,
    handles: FxHashMap<Key, u32>,
}

impl<'a> Context<'a> {
    pub fn new(interface: &'a Interface, resources: &'a dyn Resources, scratch: &'a mut Scratch) -> Self {
        let mut records = Vec::with_capacity(scratch.parts.records);
        let [push_constants, shared, private, tables, frame] = scratch.spans();
        push_constants.copy_from(&[0; MAX_PUSH_CONSTANTS as usize]);
        push_constants.copy_from(resources.push_constants());
        records.extend([Span::EMPTY, push_constants, shared, private, tables].map(Record::new));
        let describe = |&(resource, index)| describe(interface, resources, resource, index);
        records.extend(
            interface.descriptors.iter().map(describe).map(|found| found.unwrap_or(Record::new(Span::EMPTY))),
        );
        let handles = FxHashMap::default();
        Self {
            launch: [0; launch::LENGTH],
            frame: frame.as_ptr(),
            interface,
            resources,
            records,
            atomics: Atomics::default(),
            handles,
        }
    }

    #[inline(always)]
    pub fn record(&self, handle: u32) -> &Record<'a> {
        self.records.get(handle as usize).unwrap_or_else(|| &self.records[region::NULL as usize])
    }

    /// Only regions that exist get records, so garbage in idle lanes cannot grow the table without bound.
    fn intern(&mut self, key: Key, find: impl FnOnce(&Self) -> Option<Record<'a>>) -> u32 {
        if let Some(&handle) = self.handles.get(&key) {
            return handle;
        }
        let Some(record) = find(self) else { return region::NULL };
        self.handles.insert(key, self.records.len() as u32);
        self.records.push(record);
        self.records.len() as u32 - 1
    }

    pub fn resolve(&mut self, resource: u32, index: u32) -> u32 {
        self.intern(Key::Descriptor { resource, index }, |this| {
            describe(this.interface, this.resources, resource, index)
        })
    }

    pub fn locate(&mut self, address: u64) -> u32 {
        let resources = self.resources;
        let Some((first, allocation)) = resources.address(address) else { return region::NULL };
        let skipped = address.wrapping_sub(first) >> WINDOW_BITS << WINDOW_BITS;
        self.intern(Key::Address(first.wrapping_add(skipped)), |_| {
            let mut record = Record::new(allocation.clamped(skipped as usize, usize::MAX));
            record.fields[usize::from(field::ADDRESS)] = first.wrapping_add(skipped);
            Some(record)
        })
    }

    pub fn window(&mut self, handle: u32, number: u32) -> u32 {
        self.intern(Key::Window { handle, number }, |this| {
            let rest = this.record(handle).whole.clamped((number as usize) << WINDOW_BITS, usize::MAX);
            (!rest.is_empty()).then(|| Record::new(rest))
        })
    }
}

fn describe<'a>(
    interface: &Interface,
    resources: &'a dyn Resources,
    resource: u32,
    index: u32,
) -> Option<Record<'a>> {
    let resource = &interface.resources[resource as usize];
    match resource.kind {
        ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => {
            Some(resources.buffer(resource.slot, index)).filter(|span| !span.is_empty()).map(Record::new)
        }
        ResourceKind::Tensor { rank, element } => {
            let tensor = resources.tensor(resource.slot, index)?;
            let layout = tensor.layout();
            // A view that does not fit the shader's type behaves as a null descriptor.
            if layout.rank() != rank as usize || layout.element_size() != element.size() {
                return None;
            }
            let mut record = Record::new(tensor.span());
            record.fields[usize::from(field::HUGE)] = u64::from(tensor.span().len() >= HUGE_TENSOR_BYTES);
            for (axis, (&extent, &stride)) in layout.dims().iter().zip(layout.strides()).enumerate() {
                record.fields[usize::from(field::EXTENTS) + axis] = extent as u64;
                record.fields[usize::from(field::STRIDES) + axis] = stride as u64;
            }
            Some(record)
        }
        _ => None,
    }
}
