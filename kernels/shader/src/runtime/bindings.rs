//! The application's descriptors as records, which is how running code sees them.

use std::sync::atomic::AtomicU8;

use softtensor_image::{MAX_LEVELS, Sampler, View};
use softtensor_tensor::Span;

use super::Resources;
use crate::ir::{Descriptor, Interface, MAX_REGION_BYTES, Resource, ResourceKind, Slot, field};

/// Resources from this size on need more than 31-bit offsets.
pub const HUGE_BYTES: usize = 1 << 31;

/// The starts of an image's mip levels in its region, their row pitches and their slice pitches.
type LevelTable = [[u32; MAX_LEVELS + 1]; 3];

/// A region of memory, and the facts about it that shaders read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Record<'a> {
    /// The address of the first byte, for generated code.
    pub start: usize,
    /// The length in whole numbers of 1, 2, 4 and 8 bytes. A number that is partly outside counts as outside.
    pub whole_lengths: [u64; 4],
    pub fields: [u64; field::COUNT],
    pub(super) whole: Span<'a>,
    pub descriptor: Option<(Slot, u32)>,
    /// Its position among the textures of whatever made it.
    pub(super) texture: Option<u32>,
}

impl<'a> Record<'a> {
    pub fn new(whole: Span<'a>) -> Self {
        let mut fields = [0; field::COUNT];
        let length = whole.len().min(MAX_REGION_BYTES as usize) as u64;
        fields[usize::from(field::LENGTH)] = length;
        Self {
            start: whole.as_ptr().expose_provenance(),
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

/// The descriptors that have constant handles. All threads of a dispatch or a draw share them.
pub struct Bindings<'a> {
    pub interface: &'a Interface,
    pub resources: &'a dyn Resources,
    /// In the order of the interface's descriptors.
    pub records: Vec<Record<'a>>,
    pub(super) textures: Vec<Texture<'a>>,
    /// Atomic, because an invalid shader can forge a handle and store there.
    pub(super) level_tables: Vec<AtomicU8>,
}

impl<'a> Bindings<'a> {
    pub fn new(interface: &'a Interface, resources: &'a dyn Resources) -> Self {
        let records = Vec::with_capacity(interface.descriptors.len());
        let mut bindings =
            Self { interface, resources, records, textures: Vec::new(), level_tables: Vec::new() };
        for &descriptor in &interface.descriptors {
            let (mut record, texture) =
                bindings.describe(descriptor).unwrap_or((Record::new(Span::EMPTY), None));
            if let Some(texture) = texture {
                record.texture = Some(bindings.textures.len() as u32);
                record.fields[usize::from(field::LEVEL_TABLE)] = bindings.level_tables.len() as u64;
                if let Some(view) = texture.view.as_ref() {
                    bindings
                        .level_tables
                        .extend(bytemuck::bytes_of(&level_table(view)).iter().copied().map(AtomicU8::new));
                }
                bindings.textures.push(texture);
            }
            bindings.records.push(record);
        }
        bindings
    }

    /// The view and the sampler behind one of these records.
    pub fn texture(&self, record: &Record) -> Option<&Texture<'a>> {
        self.textures.get(record.texture? as usize)
    }

    /// `None` if the descriptor is null, or acts as if it were.
    pub(super) fn describe(
        &self,
        Descriptor { resource, index }: Descriptor,
    ) -> Option<(Record<'a>, Option<Texture<'a>>)> {
        let resources = self.resources;
        let Resource { slot, kind, .. } = self.interface.resources[resource as usize];
        let mut texture = None;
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
                texture = Some(Texture { view, sampler });
                record
            }
        };
        Some((Record { descriptor: Some((slot, index)), ..record }, texture))
    }
}

fn level_table(view: &View) -> LevelTable {
    let mut table = LevelTable::default();
    for (number, level) in view.levels().iter().enumerate() {
        let numbers = [level.offset - view.levels()[0].offset, level.row_pitch, level.slice_pitch];
        table.iter_mut().zip(numbers).for_each(|(row, bytes)| row[number] = bytes as u32);
    }
    table
}
