//! The application's descriptors as records, which is how running code sees them.

use softtensor_image::{Sampler, View};
use softtensor_tensor::Span;

use super::Resources;
use crate::ir::{
    Descriptor, Interface, LevelTable, MAX_REGION_BYTES, Resource, ResourceKind, Slot, field, region,
};

/// Resources from this size on need more than 31-bit offsets.
pub const HUGE_BYTES: usize = 1 << 31;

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
}

impl<'a> Record<'a> {
    #[inline]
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
    pub(super) fn of_view(view: &View<'a>) -> Self {
        let level = &view.levels()[0];
        Self::new(view.span().clamped(level.offset, usize::MAX))
            .with(field::HUGE, &[(view.span().len() >= HUGE_BYTES).into()])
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

/// The descriptors that have constant handles. All threads of a dispatch or a draw share them.
pub struct Bindings<'a> {
    pub interface: &'a Interface,
    pub resources: &'a dyn Resources,
    /// In the order of the interface's descriptors.
    pub records: Vec<Record<'a>>,
    /// With their handles.
    pub views: Vec<(u32, View<'a>)>,
    pub samplers: Vec<(u32, Sampler)>,
    /// One for each of the views.
    pub(super) level_tables: Vec<LevelTable>,
}

impl<'a> Bindings<'a> {
    pub fn new(interface: &'a Interface, resources: &'a dyn Resources) -> Self {
        let records = Vec::with_capacity(interface.descriptors.len());
        let mut bindings = Self {
            interface,
            resources,
            records,
            views: Vec::new(),
            samplers: Vec::new(),
            level_tables: Vec::new(),
        };
        for (handle, &descriptor) in (region::FIRST_DESCRIPTOR..).zip(&interface.descriptors) {
            let Some(Described { mut record, view, sampler }) = describe(interface, resources, descriptor)
            else {
                bindings.records.push(Record::new(Span::EMPTY));
                continue;
            };
            record.fields[usize::from(field::LEVEL_TABLE)] = size_of_val(&bindings.level_tables[..]) as u64;
            bindings.records.push(record);
            bindings.level_tables.extend(view.as_ref().map(level_table));
            bindings.views.extend(view.map(|view| (handle, view)));
            bindings.samplers.extend(sampler.map(|sampler| (handle, sampler)));
        }
        bindings
    }

    /// The same with one `view` and its chroma planes in place of the descriptors.
    pub fn of_view(interface: &'a Interface, resources: &'a dyn Resources, view: &View<'a>) -> Self {
        let mut records = vec![Record::of_view(view)];
        records.extend(view.chroma_planes().map(|plane| Record::of_view(&plane)));
        Self {
            interface,
            resources,
            records,
            views: Vec::new(),
            samplers: Vec::new(),
            level_tables: vec![level_table(view)],
        }
    }
}

pub(super) struct Described<'a> {
    pub record: Record<'a>,
    view: Option<View<'a>>,
    sampler: Option<Sampler>,
}

/// `None` if the descriptor is null, or acts as if it were.
pub(super) fn describe<'a>(
    interface: &Interface,
    resources: &'a dyn Resources,
    descriptor: Descriptor,
) -> Option<Described<'a>> {
    let Resource { slot, kind, .. } = interface.resources[descriptor.resource as usize];
    let index = descriptor.index;
    let view = kind.has_view().then(|| resources.image(slot, index)).flatten();
    let sampler = kind.has_sampler().then(|| resources.sampler(slot, index)).flatten();
    let record = match kind {
        ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => {
            Record::new(Some(resources.buffer(slot, index)).filter(|span| !span.is_empty())?)
        }
        ResourceKind::Tensor { rank, element } => {
            let tensor = resources.tensor(slot, index)?;
            let window = tensor.window();
            let layout = window.layout();
            // A view that does not fit the shader's type behaves as a null descriptor.
            if layout.rank() != rank as usize || layout.element_size() != element.size() {
                return None;
            }
            let wraps = if tensor.is_rolling() { layout.dims() } else { &[] };
            // The coordinates of a rolling tensor can outgrow its memory.
            let is_huge =
                window.span().len() >= HUGE_BYTES || tensor.dims().iter().any(|&dim| dim >= HUGE_BYTES);
            Record::new(window.span())
                .with(field::HUGE, &[is_huge.into()])
                .with(field::EXTENTS, tensor.dims())
                .with(field::ROLLING, &[tensor.is_rolling().into()])
                .with(field::WRAPS, wraps)
                .with(field::STRIDES, layout.strides())
        }
        _ => view.as_ref().map(Record::of_view).or(sampler.map(|_| Record::new(Span::EMPTY)))?,
    };
    Some(Described { record: Record { descriptor: Some((slot, index)), ..record }, view, sampler })
}

fn level_table(view: &View) -> LevelTable {
    let mut table = LevelTable::default();
    for (number, level) in view.levels().iter().enumerate() {
        let start = level.offset - view.levels()[0].offset;
        let numbers = [start, level.row_pitch, level.slice_pitch, start >> 32, level.slice_pitch >> 32];
        table.iter_mut().zip(numbers).for_each(|(row, bytes)| row[number] = bytes as u32);
    }
    table
}
