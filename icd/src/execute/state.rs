//! What is bound. A recording holds only the changes, and is played to get the state in which each pipeline runs.

use std::sync::Arc;

use softtensor_shader::MAX_PUSH_CONSTANTS;

use crate::core::rule_names::own_name;
use crate::objects::command_buffer::{Command, Recorded, Recording, SetSource, StateChange, UsedObjects};
use crate::objects::descriptor::{Descriptor, RawDescriptor};
use crate::objects::descriptor_set::{DescriptorSet, Snapshot};
use crate::objects::descriptor_set_layout::SetLayout;
use crate::objects::pipeline::{BindPoint, BindPointRules, PerBindPoint, Pipeline};
use crate::objects::prelude::*;

#[derive(Clone, Default)]
pub enum BoundSet<'a> {
    #[default]
    Nothing,
    /// With its descriptors as they were at the bind, and its dynamic offsets.
    Set(&'a DescriptorSet, Snapshot, &'a [u32]),
    Pushed(&'a Object<SetLayout>, Arc<Vec<RawDescriptor>>, &'a UsedObjects),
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

type PushConstants = [u8; MAX_PUSH_CONSTANTS as usize];

/// The state that belongs to no one bind point.
#[derive(Clone)]
pub struct SharedState {
    /// For graphics and for compute.
    push_constants: [PushConstants; 2],
    pub resource_heap: vk::DeviceAddressRangeKHR,
    pub sampler_heap: vk::DeviceAddressRangeKHR,
}

/// A pipeline with all that is bound for it, at the command that runs it. The state is copied on write, so a draw can
/// keep it until it runs.
#[derive(Clone)]
pub struct BoundPipeline<'a> {
    pub device: &'a Device,
    pub pipeline: &'a Object<Pipeline>,
    pub sets: Arc<Vec<BoundSet<'a>>>,
    pub shared: Arc<SharedState>,
    /// Whether the command buffer is protected.
    pub protected: bool,
    command_name: &'static str,
}

impl BoundPipeline<'_> {
    pub fn push_constants(&self) -> &PushConstants {
        &self.shared.push_constants[usize::from(self.pipeline.bind_point() != BindPoint::Graphics)]
    }

    pub fn rules(&self) -> &'static BindPointRules {
        self.pipeline.bind_point().rules()
    }

    /// The name that the command has for one of those rules.
    pub fn rule(&self, vuid: &str) -> String {
        own_name(self.command_name, vuid)
    }
}

/// Plays the changes of state, and visits every other command, with its pipeline if it runs one.
pub fn replay<'a>(
    device: &'a Device,
    recording: &'a Recording,
    mut visit: impl FnMut(&'a Recorded, Option<BoundPipeline<'a>>) -> Result,
) -> Result {
    let mut sets = PerBindPoint::<Option<Arc<Vec<BoundSet>>>>::default();
    let mut shared = Arc::new(SharedState {
        push_constants: [[0; _]; 2],
        resource_heap: Default::default(),
        sampler_heap: Default::default(),
    });
    for recorded in &recording.commands {
        let Command::SetState(change) = &recorded.command else {
            let bound = recorded.command.pipeline().map(|handle| {
                let pipeline = &recording.objects[handle];
                BoundPipeline {
                    device,
                    pipeline,
                    sets: sets[pipeline.bind_point()].get_or_insert_default().clone(),
                    shared: shared.clone(),
                    protected: recording.protected,
                    command_name: recorded.name,
                }
            });
            visit(recorded, bound)?;
            continue;
        };
        match *change {
            StateChange::BindSet { point, set, ref source } => {
                let sets = Arc::make_mut(sets[point].get_or_insert_default());
                sets.resize_with(sets.len().max(set + 1), BoundSet::default);
                let previous = std::mem::take(&mut sets[set]);
                sets[set] = rebind(device, recording, set, previous, source)?;
            }
            StateChange::PushConstants { stages, offset, ref bytes } => {
                let owners = [vk::ShaderStageFlags::ALL_GRAPHICS, vk::ShaderStageFlags::COMPUTE];
                for (constants, owner) in Arc::make_mut(&mut shared).push_constants.iter_mut().zip(owners) {
                    if stages.intersects(owner) {
                        constants[offset..][..bytes.len()].copy_from_slice(bytes);
                    }
                }
            }
            StateChange::ResourceHeap(heap) => Arc::make_mut(&mut shared).resource_heap = heap,
            StateChange::SamplerHeap(heap) => Arc::make_mut(&mut shared).sampler_heap = heap,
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
                BoundSet::Pushed(_, contents, _) if contents.len() == layout.descriptors => {
                    Arc::unwrap_or_clone(contents)
                }
                _ => try_collect(std::iter::repeat_n(RawDescriptor::NOTHING, layout.descriptors))?,
            };
            for &(index, descriptor) in descriptors {
                contents[index] = descriptor;
            }
            BoundSet::Pushed(layout, Arc::new(contents), &recording.objects)
        }
    })
}
