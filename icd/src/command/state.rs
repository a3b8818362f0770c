//! What is bound. A recording holds only the changes, and plays them to get the state of each dispatch.

use std::ops::Range;

use softtensor_shader::MAX_PUSH_CONSTANTS;

use super::{Recording, UsedObjects};
use crate::descriptor::layout::SetLayout;
use crate::descriptor::set::{DescriptorSet, Snapshot};
use crate::descriptor::{Descriptor, Written};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Point {
    Compute,
    Graph,
}

/// The ranges are of the recording's lists. Graphs have no push constants and no heaps.
pub enum Change {
    Set { point: Point, set: u8, object: vk::DescriptorSet, offsets: Range<usize> },
    Pushed { point: Point, set: u8, layout: vk::PipelineLayout, descriptors: Range<usize> },
    Buffer { point: Point, set: u8, address: u64 },
    PushConstants { offset: usize, bytes: Range<usize> },
    ResourceHeap(vk::DeviceAddressRangeKHR),
    SamplerHeap(vk::DeviceAddressRangeKHR),
}

#[derive(Default)]
pub enum BoundSet<'a> {
    #[default]
    Nothing,
    /// With its descriptors as they were at the bind, and its dynamic offsets.
    Set(&'a DescriptorSet, Snapshot, &'a [u32]),
    Pushed(&'a Object<SetLayout>, Vec<Written>, &'a UsedObjects),
    /// At this address in a descriptor buffer. Embedded samplers need none, and have 0.
    Buffer(u64),
}

impl<'a> BoundSet<'a> {
    /// `None` unless the driver holds the descriptors.
    pub fn layout(&self) -> Option<&'a Object<SetLayout>> {
        match *self {
            Self::Set(set, ..) => Some(&set.layout),
            Self::Pushed(layout, ..) => Some(layout),
            Self::Nothing | Self::Buffer(_) => None,
        }
    }

    pub fn descriptor(&self, index: usize) -> Option<Descriptor<'_>> {
        match self {
            Self::Set(set, snapshot, _) => (index < set.len()).then(|| snapshot.get(index)),
            Self::Pushed(_, pushed, objects) => pushed.get(index).map(|&written| Descriptor {
                written,
                resource: objects.find(written.resource),
                sampler: objects.find(written.sampler),
            }),
            Self::Nothing | Self::Buffer(_) => None,
        }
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

    pub fn apply(&mut self, device: &Device, recording: &'a Recording, change: &Change) -> Result {
        let shaders = &mut self.0[Point::Compute as usize];
        match *change {
            Change::PushConstants { offset, ref bytes } => {
                shaders.push[offset..][..bytes.len()].copy_from_slice(&recording.bytes[bytes.clone()])
            }
            Change::ResourceHeap(heap) => shaders.resource_heap = heap,
            Change::SamplerHeap(heap) => shaders.sampler_heap = heap,
            Change::Buffer { point, set, address } => *self.set(point, set) = BoundSet::Buffer(address),
            Change::Set { point, set, object, ref offsets } => {
                let (object, offsets) = (&recording.objects[object], &recording.offsets[offsets.clone()]);
                *self.set(point, set) = BoundSet::Set(object, object.snapshot(device)?, offsets);
            }
            Change::Pushed { point, set, layout, ref descriptors } => {
                let layout = recording.layouts[layout].set(set.into()).expect("the push was checked");
                let bound = self.set(point, set);
                // Earlier pushes stay, as long as their layout has the same shape.
                let mut contents = match std::mem::take(bound) {
                    BoundSet::Pushed(_, contents, _) if contents.len() == layout.descriptors => contents,
                    _ => try_collect(std::iter::repeat_n(Written::NOTHING, layout.descriptors))?,
                };
                recording.descriptors[descriptors.clone()]
                    .iter()
                    .for_each(|&(index, written)| contents[index] = written);
                *bound = BoundSet::Pushed(layout, contents, &recording.objects);
            }
        }
        Ok(())
    }
}
