//! What is bound. A recording holds only the changes, and plays them to get the state of each dispatch.

use std::ops::Range;

use softtensor_shader::MAX_PUSH_CONSTANTS;

use super::Recording;
use super::used::Id;
use crate::descriptor::Descriptor;
use crate::descriptor::layout::SetLayout;
use crate::descriptor::set::{Contents, DescriptorSet};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Point {
    Compute,
    Graph,
}

/// The ranges are of the recording's lists. Graphs have no push constants and no heaps.
pub enum Change {
    Set { point: Point, set: u8, object: Id<DescriptorSet>, offsets: Range<usize> },
    Pushed { point: Point, set: u8, layout: Id<SetLayout>, descriptors: Range<usize> },
    Buffer { point: Point, set: u8, address: u64 },
    PushConstants { offset: usize, bytes: Range<usize> },
    ResourceHeap(vk::DeviceAddressRangeKHR),
    SamplerHeap(vk::DeviceAddressRangeKHR),
}

#[derive(Default)]
pub enum BoundSet<'a> {
    #[default]
    Nothing,
    /// With its dynamic offsets.
    Set(&'a DescriptorSet, &'a [u32]),
    Pushed(&'a Object<SetLayout>, Vec<&'a Descriptor>),
    /// At this address in a descriptor buffer. Embedded samplers need none, and have 0.
    Buffer(u64),
}

/// The descriptors of a set or a push, at one moment.
pub struct Snapshot<'a> {
    pub layout: &'a Object<SetLayout>,
    contents: Option<Contents>,
    pushed: &'a [&'a Descriptor],
}

impl BoundSet<'_> {
    pub fn snapshot(&self) -> Option<Snapshot<'_>> {
        match self {
            Self::Set(set, _) => Some(Snapshot {
                layout: &set.layout,
                contents: Some(set.contents.lock().clone()),
                pushed: &[],
            }),
            Self::Pushed(layout, pushed) => Some(Snapshot { layout, contents: None, pushed }),
            Self::Nothing | Self::Buffer(_) => None,
        }
    }
}

impl Snapshot<'_> {
    pub fn get(&self, index: usize) -> Option<&Descriptor> {
        self.contents.as_ref().map_or_else(|| self.pushed.get(index).copied(), |contents| contents.get(index))
    }
}

/// The state of one bind point.
pub struct Bindings<'a> {
    pub sets: Vec<BoundSet<'a>>,
    pub push: [u8; MAX_PUSH_CONSTANTS as usize],
    pub resource_heap: vk::DeviceAddressRangeKHR,
    pub sampler_heap: vk::DeviceAddressRangeKHR,
}

impl Default for Bindings<'_> {
    fn default() -> Self {
        Self {
            sets: Vec::new(),
            push: [0; _],
            resource_heap: Default::default(),
            sampler_heap: Default::default(),
        }
    }
}

#[derive(Default)]
pub struct State<'a>([Bindings<'a>; 2]);

impl<'a> State<'a> {
    pub fn bindings(&self, point: Point) -> &Bindings<'a> {
        &self.0[point as usize]
    }

    fn set(&mut self, point: Point, set: u8) -> &mut BoundSet<'a> {
        let (sets, set) = (&mut self.0[point as usize].sets, usize::from(set));
        sets.resize_with(sets.len().max(set + 1), BoundSet::default);
        &mut sets[set]
    }

    pub fn apply(&mut self, recording: &'a Recording, change: &Change) {
        let shaders = &mut self.0[Point::Compute as usize];
        match *change {
            Change::PushConstants { offset, ref bytes } => {
                shaders.push[offset..][..bytes.len()].copy_from_slice(&recording.bytes[bytes.clone()])
            }
            Change::ResourceHeap(heap) => shaders.resource_heap = heap,
            Change::SamplerHeap(heap) => shaders.sampler_heap = heap,
            Change::Buffer { point, set, address } => *self.set(point, set) = BoundSet::Buffer(address),
            Change::Set { point, set, object, ref offsets } => {
                *self.set(point, set) =
                    BoundSet::Set(&recording.objects[object], &recording.offsets[offsets.clone()]);
            }
            Change::Pushed { point, set, layout, ref descriptors } => {
                let (bound, layout) = (self.set(point, set), &recording.objects[layout]);
                // Earlier pushes stay, as long as their layout has the same shape.
                let mut contents = match std::mem::take(bound) {
                    BoundSet::Pushed(_, contents) if contents.len() == layout.descriptors => contents,
                    _ => vec![&Descriptor::Unwritten; layout.descriptors],
                };
                recording.descriptors[descriptors.clone()]
                    .iter()
                    .for_each(|(index, descriptor)| contents[*index] = descriptor);
                *bound = BoundSet::Pushed(layout, contents);
            }
        }
    }
}
