//! What is bound. A recording holds only the changes, and is played to get the state in which each pipeline runs.

use softtensor_shader::MAX_PUSH_CONSTANTS;

use crate::core::rule_names::own_name;
use crate::objects::command_buffer::{Command, Recorded, Recording, SetSource, StateChange, UsedObjects};
use crate::objects::descriptor::{Descriptor, RawDescriptor};
use crate::objects::descriptor_set::{DescriptorSet, Snapshot};
use crate::objects::descriptor_set_layout::SetLayout;
use crate::objects::pipeline::{BindPointRules, PerBindPoint, Pipeline};
use crate::objects::prelude::*;

#[derive(Default)]
pub enum BoundSet<'a> {
    #[default]
    Nothing,
    /// With its descriptors as they were at the bind, and its dynamic offsets.
    Set(&'a DescriptorSet, Snapshot, &'a [u32]),
    Pushed(&'a Object<SetLayout>, Vec<RawDescriptor>, &'a UsedObjects),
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
            Self::Pushed(_, pushed, objects) => pushed.get(index).map(|&raw| Descriptor {
                raw,
                resource: objects.find(raw.resource),
                sampler: objects.find(raw.sampler),
            }),
            Self::Nothing | Self::Buffer(_) => None,
        }
    }
}

/// The state that all bind points share.
pub struct SharedState {
    pub push_constants: [u8; MAX_PUSH_CONSTANTS as usize],
    pub resource_heap: vk::DeviceAddressRangeKHR,
    pub sampler_heap: vk::DeviceAddressRangeKHR,
}

/// A pipeline with all that is bound for it, at the command that runs it.
pub struct BoundPipeline<'a> {
    pub device: &'a Device,
    pub pipeline: &'a Object<Pipeline>,
    pub sets: &'a [BoundSet<'a>],
    pub shared: &'a SharedState,
    /// Whether the command buffer is protected.
    pub protected: bool,
    command_name: &'static str,
}

impl BoundPipeline<'_> {
    pub fn rules(&self) -> &'static BindPointRules {
        self.pipeline.bind_point().rules()
    }

    /// The name that the command has for one of those rules.
    pub fn rule(&self, vuid: &str) -> String {
        own_name(self.command_name, vuid)
    }
}

/// Plays the changes of state, and visits every other command, with its pipeline if it runs one.
pub fn replay(
    device: &Device,
    recording: &Recording,
    mut visit: impl FnMut(&Recorded, Option<&BoundPipeline>) -> Result,
) -> Result {
    let mut sets = PerBindPoint::<Vec<BoundSet>>::default();
    let mut shared = SharedState {
        push_constants: [0; _],
        resource_heap: Default::default(),
        sampler_heap: Default::default(),
    };
    for recorded in &recording.commands {
        let Command::SetState(change) = &recorded.command else {
            let bound = recorded.command.pipeline().map(|handle| {
                let pipeline = &recording.objects[handle];
                BoundPipeline {
                    device,
                    pipeline,
                    sets: &sets[pipeline.bind_point()],
                    shared: &shared,
                    protected: recording.protected,
                    command_name: recorded.name,
                }
            });
            visit(recorded, bound.as_ref())?;
            continue;
        };
        match *change {
            StateChange::BindSet { point, set, ref source } => {
                let sets = &mut sets[point];
                sets.resize_with(sets.len().max(set + 1), BoundSet::default);
                let previous = std::mem::take(&mut sets[set]);
                sets[set] = rebind(device, recording, set, previous, source)?;
            }
            StateChange::PushConstants { offset, ref bytes } => {
                shared.push_constants[offset..][..bytes.len()].copy_from_slice(bytes)
            }
            StateChange::ResourceHeap(heap) => shared.resource_heap = heap,
            StateChange::SamplerHeap(heap) => shared.sampler_heap = heap,
        }
    }
    Ok(())
}

fn rebind<'a>(
    device: &Device,
    recording: &'a Recording,
    number: usize,
    previous: BoundSet<'a>,
    source: &'a SetSource,
) -> Result<BoundSet<'a>> {
    Ok(match *source {
        SetSource::Buffer(address) => BoundSet::Buffer(address),
        SetSource::Set { set, ref dynamic_offsets } => {
            let set = &recording.objects[set];
            BoundSet::Set(set, set.snapshot(device)?, dynamic_offsets)
        }
        SetSource::Pushed { layout, ref descriptors } => {
            let layout = recording.layouts[layout].set(number as u32).expect("the push was checked");
            // Earlier pushes stay, as long as their layout has the same shape.
            let mut contents = match previous {
                BoundSet::Pushed(_, contents, _) if contents.len() == layout.descriptors => contents,
                _ => try_collect(std::iter::repeat_n(RawDescriptor::NOTHING, layout.descriptors))?,
            };
            for &(index, descriptor) in descriptors {
                contents[index] = descriptor;
            }
            BoundSet::Pushed(layout, contents, &recording.objects)
        }
    })
}
