//! What one thread needs to run a dispatch: a record for each region of memory.

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_tensor::Span;

use super::bindings::describe;
use super::scratch::MAX_PUSH_CONSTANTS;
use super::services::{ImageRoutines, ImageService};
use super::{Bindings, Fault, Record, Resources, Scratch};
use crate::ir::{Descriptor, Interface, LAUNCH_WORDS, WINDOW_BITS, field, region};

/// What a stage hands to one run of its code.
#[derive(Clone, Copy)]
pub struct Launch<'l, 'a> {
    pub bindings: &'l Bindings<'a>,
    pub routines: &'a dyn ImageRoutines,
    pub words: [u32; LAUNCH_WORDS],
    /// The stage's own regions, whose handles follow the descriptors'.
    pub regions: &'l [Span<'a>],
}

/// What a record was looked up by.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Descriptor(Descriptor),
    Address(u64),
    Window { handle: u32, number: u32 },
}

pub struct Context<'a> {
    pub launch: [u32; LAUNCH_WORDS],
    pub frame: *mut u8,
    pub resources: &'a dyn Resources,
    /// Indexed by handle.
    pub records: Vec<Record<'a>>,
    /// The services that have reported a fault.
    pub reported: FxHashSet<u32>,
    /// For each byte of shared memory, the group that wrote it last, if reads of it are checked.
    pub shared_writers: Vec<Option<[u32; 3]>>,
    pub images: ImageService<'a>,
    /// What kept a service from doing its work.
    pub fault: Option<Fault>,
    interface: &'a Interface,
    handles: FxHashMap<Key, u32>,
    latest_located: u32,
    /// The first records and the frame point into it.
    scratch: Scratch,
}

impl<'a> Context<'a> {
    pub fn new(launch: Launch<'_, 'a>, mut scratch: Scratch) -> Self {
        let bindings = launch.bindings;
        // SAFETY: the scratch memory is on the heap, and stays there for as long as the context that holds these spans.
        let spans = scratch.spans().map(|span| unsafe { Span::from_raw(span.as_ptr(), span.len()) });
        let [push_constants, shared, private, tables, level_tables, frame] = spans;
        push_constants.copy_from(&[0; MAX_PUSH_CONSTANTS as usize]);
        push_constants.copy_from(bindings.resources.push_constants());
        level_tables.copy_from(bytemuck::cast_slice(&bindings.level_tables));

        let mut records = Vec::with_capacity(scratch.parts.records);
        let own = [Span::EMPTY, push_constants, shared, private, tables, level_tables];
        records.extend(own.into_iter().map(Record::new));
        records.extend(&bindings.records);
        records.extend(launch.regions.iter().copied().map(Record::new));
        assert_eq!(records.len(), scratch.parts.records, "generated code counts on these records");
        Self {
            launch: launch.words,
            frame: frame.as_ptr(),
            resources: bindings.resources,
            records,
            reported: FxHashSet::default(),
            shared_writers: Vec::new(),
            images: ImageService::new(launch.routines),
            fault: None,
            interface: bindings.interface,
            handles: FxHashMap::default(),
            latest_located: region::NULL,
            scratch,
        }
    }

    /// The thread's private memory.
    pub fn private(&self) -> Span<'_> {
        self.record(region::PRIVATE).span()
    }

    pub fn into_scratch(self) -> Scratch {
        self.scratch
    }

    #[inline(always)]
    pub fn record(&self, handle: u32) -> &Record<'a> {
        self.records.get(handle as usize).unwrap_or_else(|| &self.records[region::NULL as usize])
    }

    /// Only regions that exist get records, so garbage in idle lanes cannot grow the table without bound.
    fn intern(&mut self, key: Key, find: impl FnOnce(&mut Self) -> Option<Record<'a>>) -> u32 {
        if let Some(&handle) = self.handles.get(&key) {
            return handle;
        }
        let Some(record) = find(self) else { return region::NULL };
        self.handles.insert(key, self.records.len() as u32);
        self.records.push(record);
        self.records.len() as u32 - 1
    }

    pub fn resolve(&mut self, resource: u32, index: u32) -> u32 {
        let descriptor = Descriptor { resource, index };
        self.intern(Key::Descriptor(descriptor), |this| {
            Some(describe(this.interface, this.resources, descriptor)?.record)
        })
    }

    pub fn locate(&mut self, address: u64) -> u32 {
        let latest = self.record(self.latest_located);
        let reach = latest.whole.len().min(1 << WINDOW_BITS) as u64;
        if address.wrapping_sub(latest.fields[usize::from(field::ADDRESS)]) < reach {
            return self.latest_located;
        }
        let resources = self.resources;
        let Some((first, allocation)) = resources.address(address) else { return region::NULL };
        let skipped = address.wrapping_sub(first) >> WINDOW_BITS << WINDOW_BITS;
        self.latest_located = self.intern(Key::Address(first.wrapping_add(skipped)), |_| {
            let mut record = Record::new(allocation.clamped(skipped as usize, usize::MAX));
            record.fields[usize::from(field::ADDRESS)] = first.wrapping_add(skipped);
            Some(record)
        });
        self.latest_located
    }

    pub fn window(&mut self, handle: u32, number: u32) -> u32 {
        self.intern(Key::Window { handle, number }, |this| {
            let rest = this.record(handle).whole.clamped((number as usize) << WINDOW_BITS, usize::MAX);
            (!rest.is_empty()).then(|| Record::new(rest))
        })
    }
}
