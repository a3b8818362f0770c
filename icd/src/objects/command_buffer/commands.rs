//! Recorded commands: plain data that has passed its checks. Their handles name objects of the recording.

use std::sync::Arc;

use softtensor_image::Corners;

use super::{Barrier, Draw, Locations, Rendering, Subresource, TexelRegion, UsedObjects};
use crate::objects::buffer::BufferRange;
use crate::objects::descriptor::RawDescriptor;
use crate::objects::pipeline::BindPoint;
use crate::objects::prelude::*;
use crate::objects::query_pool::QueryRange;

#[derive(Default)]
pub struct Recording {
    pub commands: Vec<Recorded>,
    pub objects: UsedObjects,
    /// Pipeline layouts, which the application may destroy once the call has returned.
    pub layouts: UsedObjects,
    pub protected: bool,
    /// Whether it is a secondary's, for use inside a rendering.
    pub continues_rendering: bool,
}

/// A command with what messages say of it.
pub struct Recorded {
    pub command: Command,
    /// The Vulkan command that recorded it, and that one's position in the command buffer. One call may record several.
    pub name: &'static str,
    pub index: u32,
}

pub enum Command {
    SetState(StateChange),
    Dispatch {
        pipeline: vk::Pipeline,
        work: Work,
    },
    BeginRendering(Box<Rendering>),
    Draw(Box<Draw>),
    ClearAttachment(softtensor_render::Clear),
    SetLocations(Box<Locations>),
    EndRendering,
    CopyBuffer {
        source: vk::Buffer,
        destination: vk::Buffer,
        regions: Vec<vk::BufferCopy>,
    },
    FillBuffer {
        destination: BufferRange,
        word: u32,
    },
    UpdateBuffer {
        destination: BufferRange,
        bytes: Vec<u8>,
    },
    CopyTensor {
        source: vk::TensorARM,
        destination: vk::TensorARM,
    },
    /// Between two images, or an image and a buffer, named by their raw handles.
    CopyTexels {
        source: u64,
        destination: u64,
        regions: Vec<TexelRegion>,
    },
    Blit(Box<Blit>),
    Resolve(Box<Resolve>),
    Clear {
        subresource: Box<Subresource>,
        value: [u32; 4],
    },
    /// With the events that they wait for. Only an observer that asks gets them; inside a rendering the
    /// command is recorded in any case, because the draws so far must end.
    Barriers {
        barriers: Vec<Barrier>,
        events: Vec<vk::Event>,
    },
    /// The queue takes a dma-buf from another device, or gives it back.
    ChangeOwner {
        memory: vk::DeviceMemory,
        is_acquired: bool,
    },
    SetEvent {
        event: vk::Event,
        value: bool,
    },
    WaitEvent(vk::Event),
    ResetQueries(QueryRange),
    BeginQuery(QueryRange),
    EndQuery(QueryRange),
    WriteTimestamp(QueryRange),
    CopyQueries {
        queries: QueryRange,
        destination: BufferRange,
        stride: u64,
        flags: vk::QueryResultFlags,
    },
    Secondary(Arc<Recording>),
}

impl Command {
    pub fn may_be_in_rendering(&self) -> bool {
        use Command::*;
        matches!(
            self,
            SetState(_)
                | BeginRendering(_)
                | Draw(_)
                | ClearAttachment(_)
                | SetLocations(_)
                | EndRendering
                | Barriers { .. }
                | WaitEvent(_)
                | BeginQuery(_)
                | EndQuery(_)
                | WriteTimestamp(_)
                | Secondary(_)
        )
    }

    /// The pipeline that it runs, with the state that is bound to that pipeline's bind point.
    pub fn pipeline(&self) -> Option<vk::Pipeline> {
        match *self {
            Self::Dispatch { pipeline, .. } => Some(pipeline),
            Self::Draw(ref draw) => Some(draw.pipeline),
            _ => None,
        }
    }
}

/// Sets belong to one bind point, push constants to some stages, and heaps to all.
pub enum StateChange {
    BindSet { point: BindPoint, set: usize, source: SetSource },
    PushConstants { stages: vk::ShaderStageFlags, offset: usize, bytes: Vec<u8> },
    ResourceHeap(vk::DeviceAddressRangeKHR),
    SamplerHeap(vk::DeviceAddressRangeKHR),
}

/// Where the descriptors of a set come from.
pub enum SetSource {
    Set {
        set: vk::DescriptorSet,
        dynamic_offsets: Vec<u32>,
    },
    /// Each descriptor with its index in the set.
    Pushed {
        layout: vk::PipelineLayout,
        descriptors: Vec<(usize, RawDescriptor)>,
    },
    /// At this address in a descriptor buffer. Embedded samplers need none, and have 0.
    Buffer(vk::DeviceAddress),
}

pub enum Work {
    Groups { base: [u32; 3], count: [u32; 3] },
    Indirect(BufferRange),
    Graph(vk::DataGraphPipelineSessionARM, FlowOptions),
}

/// What a dispatch of optical flow is told. Other graphs ignore it.
#[derive(Clone, Copy, Default)]
pub struct FlowOptions {
    pub flags: vk::DataGraphOpticalFlowExecuteFlagsARM,
    /// In pixels, or 0.
    pub expected_distance: u32,
}

pub struct Blit {
    pub source: Subresource,
    pub source_corners: Corners,
    pub destination: Subresource,
    pub destination_corners: Corners,
    pub linear: bool,
}

/// Each is cut down to the region.
pub struct Resolve {
    pub source: Subresource,
    pub destination: Subresource,
}

/// The numbers of workgroups must be within the limits, by one of `rules` for each axis.
pub fn check_group_counts(counts: [u32; 3], rules: [&'static str; 3]) -> Result {
    for ((count, limit), vuid) in counts.into_iter().zip(softtensor_shader::MAX_WORKGROUP_COUNT).zip(rules) {
        require!(count <= limit, vuid, [], "{count} workgroups exceed the limit of {limit}");
    }
    Ok(())
}
