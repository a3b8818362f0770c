//! What one thread needs to run a dispatch: a record for each region of memory.

use rustc_hash::{FxHashMap, FxHashSet};
use softtensor_image::{Sampler, View};
use softtensor_tensor::Span;

use super::Scratch;

use crate::interface::{Interface, LevelTable};
use crate::ir::{MAX_REGION_BYTES, WINDOW_BITS, field, launch, region};
use crate::profile::HUGE_BYTES;
use crate::{MAX_PUSH_CONSTANTS, Resource, ResourceKind, Resources, Slot};

/// A region of memory, and the facts about it that shaders read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record<'a> {
    pub start: *mut u8,
    /// The length in whole numbers of 1, 2, 4 and 8 bytes. A number that is partly outside counts as outside.
    pub whole_lengths: [u64; 4],
    pub fields: [u64; field::COUNT],
    whole: Span<'a>,
    pub descriptor: Option<(Slot, u32)>,
    /// Its position among the context's textures.
    texture: Option<u32>,
}

impl<'a> Record<'a> {
    fn new(whole: Span<'a>) -> Self {
        let mut fields = [0; field::COUNT];
        let length = whole.len().min(MAX_REGION_BYTES as usize) as u64;
        fields[usize::from(field::LENGTH)] = length;
        Self {
            start: whole.as_ptr(),
            whole_lengths: [1, 2, 4, 8].map(|size| length / size * size),
            fields,
            whole,
            descriptor: None,
            texture: None,
        }
    }

    fn with(mut self, first: u8, numbers: &[usize]) -> Self {
        self.fields[first.into()..]
            .iter_mut()
            .zip(numbers)
            .for_each(|(field, &number)| *field = number as u64);
        self
    }

    /// The region is the first level.
    fn of_view(view: &View<'a>) -> Self {
        let level = &view.levels()[0];
        Self::new(view.span().clamped(level.offset, usize::MAX))
            .with(field::LEVELS, &[view.levels().len()])
            .with(field::LAYERS, &[view.size(0)[2] as usize])
            .with(field::SAMPLES, &[view.samples as usize])
            .with(field::EXTENTS, &level.extent.map(|side| side as usize))
            .with(field::STRIDES, &[view.format().size, level.row_pitch, level.slice_pitch])
    }

    /// The bytes that a 32-bit offset reaches.
    #[inline(always)]
    pub fn span(&self) -> Span<'a> {
        self.whole.clamped(0, MAX_REGION_BYTES as usize)
    }
}

pub struct Texture<'a> {
    pub view: Option<View<'a>>,
    pub sampler: Option<Sampler>,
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

    /// The services that have reported a fault.
    pub reported: FxHashSet<u32>,
    latest_located: u32,
    textures: Vec<Texture<'a>>,
    handles: FxHashMap<Key, u32>,
}

impl<'a> Context<'a> {
    pub fn new(interface: &'a Interface, resources: &'a dyn Resources, scratch: &'a mut Scratch) -> Self {
        let mut records = Vec::with_capacity(scratch.parts.records);
        let [push_constants, shared, private, tables, frame] = scratch.spans();
        push_constants.copy_from(&[0; MAX_PUSH_CONSTANTS as usize]);
        push_constants.copy_from(resources.push_constants());
        records.extend([Span::EMPTY, push_constants, shared, private, tables].map(Record::new));
        let (reported, latest_located, textures, handles) = Default::default();
        let (launch, frame) = ([0; launch::LENGTH], frame.as_ptr());
        let mut context = Self {
            launch,
            frame,
            interface,
            resources,
            records,

            reported,
            latest_located,
            textures,
            handles,
        };
        for &(resource, index) in &interface.descriptors {
            let record = context.describe(resource, index).unwrap_or(Record::new(Span::EMPTY));
            context.records.push(record);
        }
        for (&handle, &start) in &interface.level_tables {
            let view = context.texture(handle).and_then(|texture| texture.view.as_ref());
            let (levels, mut table) = (view.map_or(&[][..], View::levels), LevelTable::default());
            for (number, level) in levels.iter().enumerate() {
                let numbers = [level.offset - levels[0].offset, level.row_pitch, level.slice_pitch];
                table.iter_mut().zip(numbers).for_each(|(row, bytes)| row[number] = bytes as u32);
            }
            tables.clamped(start, size_of_val(&table)).copy_from(bytemuck::bytes_of(&table));
        }
        context
    }

    pub fn texture(&self, handle: u32) -> Option<&Texture<'a>> {
        self.textures.get(self.record(handle).texture? as usize)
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
        self.intern(Key::Descriptor { resource, index }, |this| this.describe(resource, index))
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

    fn describe(&mut self, resource: u32, index: u32) -> Option<Record<'a>> {
        let (resources, Resource { slot, kind, .. }) =
            (self.resources, self.interface.resources[resource as usize]);
        let record = match kind {
            ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => {
                Record::new(Some(resources.buffer(slot, index)).filter(|span| !span.is_empty())?)
            }
            ResourceKind::Tensor { rank, element } => {
                let tensor = resources.tensor(slot, index)?;
                let layout = tensor.layout();
                // A view that does not fit the shader's type behaves as a null descriptor.
                if layout.rank() != rank as usize || layout.element_size() != element.size() {
                    return None;
                }
                let is_huge = tensor.span().len() >= HUGE_BYTES;
                Record::new(tensor.span())
                    .with(field::HUGE, &[is_huge.into()])
                    .with(field::EXTENTS, layout.dims())
                    .with(field::STRIDES, layout.strides())
            }
            _ => {
                let view = kind.has_view().then(|| resources.image(slot, index)).flatten();
                let sampler = kind.has_sampler().then(|| resources.sampler(slot, index)).flatten();
                let record =
                    view.as_ref().map(Record::of_view).or(sampler.map(|_| Record::new(Span::EMPTY)))?;
                self.textures.push(Texture { view, sampler });
                Record { texture: Some(self.textures.len() as u32 - 1), ..record }
            }
        };
        Some(Record { descriptor: Some((slot, index)), ..record })
    }
}
