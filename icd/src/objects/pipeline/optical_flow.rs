//! Data graph pipelines whose one node is optical flow.

use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use softtensor_flow::{Effort, GRIDS, MAX_SIDE, MIN_SIDE, OpticalFlow, PixelFormat, Size};
use softtensor_graph::Port;
use vk::{
    DataGraphOpticalFlowCreateFlagsARM as CreateFlags, DataGraphOpticalFlowImageUsageFlagsARM as Usage,
    DataGraphOpticalFlowPerformanceLevelARM as Level,
    DataGraphPipelineNodeConnectionTypeARM as ConnectionType, DescriptorType,
};

use super::DescriptorUse;
use super::graph::{GraphInfo, LAYOUT_RULES};
use crate::core::format::Format;
use crate::objects::pipeline_layout::PipelineLayout;
use crate::objects::prelude::*;

type NodeInfo = Input<vk::DataGraphPipelineSingleNodeCreateInfoARM>;
type FlowInfo = Input<vk::DataGraphPipelineOpticalFlowCreateInfoARM>;

const PICTURE_FORMATS: [(vk::Format, PixelFormat); 6] = [
    (vk::Format::B8G8R8A8_UNORM, PixelFormat::Bgra8),
    (vk::Format::R8G8B8A8_UNORM, PixelFormat::Rgba8),
    (vk::Format::R8G8B8_UNORM, PixelFormat::Rgb8),
    (vk::Format::B8G8R8_UNORM, PixelFormat::Bgr8),
    (vk::Format::R8_UNORM, PixelFormat::R8),
    (vk::Format::B10G11R11_UFLOAT_PACK32, PixelFormat::B10G11R11),
];
const VECTOR_FORMAT: vk::Format = vk::Format::R16G16_SFLOAT;
const COST_FORMAT: vk::Format = vk::Format::R16_UINT;

/// The formats that serve all of these usages.
pub fn formats_for(usage: Usage) -> impl Iterator<Item = vk::Format> {
    let pictures = PICTURE_FORMATS.into_iter().map(|(format, _)| (format, Usage::INPUT));
    let all = pictures.chain([(VECTOR_FORMAT, Usage::OUTPUT | Usage::HINT), (COST_FORMAT, Usage::COST)]);
    all.filter(move |(_, served)| served.contains(usage)).map(|(format, _)| format)
}

/// What an image is to the node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, BorshSerialize, BorshDeserialize)]
pub enum Purpose {
    Input,
    Reference,
    Hints,
    Vectors,
    Costs,
}

#[derive(Clone, Copy, BorshSerialize, BorshDeserialize)]
pub struct Connection {
    pub purpose: Purpose,
    set: u32,
    binding: u32,
}

impl Connection {
    pub fn port(&self) -> Port {
        Port { set: self.set, binding: self.binding, element: 0 }
    }

    pub fn is_output(&self) -> bool {
        matches!(self.purpose, Purpose::Vectors | Purpose::Costs)
    }
}

/// All that a node depends on, as a pipeline cache stores it.
#[derive(BorshSerialize, BorshDeserialize)]
pub struct FlowSource {
    width: u32,
    height: u32,
    picture_format: i32,
    grid: u32,
    performance_level: i32,
    /// Those that are in use.
    connections: Vec<Connection>,
}

pub struct FlowNode {
    pub flow: OpticalFlow,
    picture_format: vk::Format,
    pub connections: Vec<Connection>,
}

impl FlowSource {
    pub fn read(device: &Device, info: &GraphInfo, node: &NodeInfo) -> Result<Self> {
        require!(
            node.node_type == vk::DataGraphPipelineNodeTypeARM::OPTICAL_FLOW,
            "VUID-VkDataGraphPipelineSingleNodeCreateInfoARM-nodeType-parameter",
            [],
            "nodeType is {}, but the only type of node is OPTICAL_FLOW",
            node.node_type.as_raw()
        );
        let flow: &FlowInfo = info.chained().ok_or_else(|| {
            invalid!(
                "VUID-VkDataGraphPipelineSingleNodeCreateInfoARM-nodeType-09963",
                [],
                "an optical flow node needs a VkDataGraphPipelineOpticalFlowCreateInfoARM"
            )
        })?;
        check_sizes(flow)?;
        check_formats(flow)?;
        advise!(
            device.reporter,
            (Level::UNKNOWN.as_raw()..=Level::FAST.as_raw()).contains(&flow.performance_level.as_raw()),
            "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-performanceLevel-parameter",
            [],
            "performanceLevel is {}, which is no level; it is taken as MEDIUM",
            flow.performance_level.as_raw()
        );
        for resource in info.resource_infos() {
            let has_layout = resource.chained::<vk::DataGraphPipelineResourceInfoImageLayoutARM>().is_some();
            advise!(
                device.reporter,
                has_layout || device.has_feature("unifiedImageLayouts"),
                "VUID-VkDataGraphPipelineResourceInfoARM-descriptorSet-09962",
                [],
                "the image at set {}, binding {} is described without its layout",
                resource.descriptor_set,
                resource.binding
            );
        }
        Ok(Self {
            width: flow.width,
            height: flow.height,
            picture_format: flow.image_format.as_raw(),
            grid: flow.output_grid_size.as_raw(),
            performance_level: flow.performance_level.as_raw(),
            connections: read_connections(device, node, flow)?,
        })
    }

    /// Only a source from forged cache data can fail.
    pub fn compile(&self) -> Option<Arc<FlowNode>> {
        let &(picture_format, pixels) =
            PICTURE_FORMATS.iter().find(|(format, _)| format.as_raw() == self.picture_format)?;
        let effort = match Level::from_raw(self.performance_level) {
            Level::SLOW => Effort::High,
            Level::FAST => Effort::Low,
            _ => Effort::Medium,
        };
        let size = Size { width: self.width as usize, height: self.height as usize };
        let flow = OpticalFlow::new(size, pixels, self.grid as usize, effort)?;
        let is_connected = |purpose| self.connections.iter().any(|connection| connection.purpose == purpose);
        let is_complete =
            [Purpose::Input, Purpose::Reference, Purpose::Vectors].into_iter().all(is_connected);
        is_complete
            .then(|| Arc::new(FlowNode { flow, picture_format, connections: self.connections.clone() }))
    }
}

fn check_sizes(flow: &FlowInfo) -> Result {
    for (name, side, vuid) in [
        ("width", flow.width, "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-width-09966"),
        ("height", flow.height, "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-height-09967"),
    ] {
        let fits = (MIN_SIDE..=MAX_SIDE).contains(&(side as usize));
        require!(fits, vuid, [], "the {name} is {side}, but must be from {MIN_SIDE} to {MAX_SIDE}");
    }

    // The bit of each grid size is its side.
    let is_grid = |bits: u32| GRIDS.contains(&(bits as usize));
    let grid = flow.output_grid_size.as_raw();
    let hint_grid = flow.hint_grid_size.as_raw();
    require!(
        is_grid(grid),
        "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-outputGridSize-09971",
        [],
        "outputGridSize is {grid}, but must be one of {GRIDS:?}"
    );
    require!(
        hint_grid == 0 || is_grid(hint_grid) || !flow.flags.contains(CreateFlags::ENABLE_HINT),
        "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-hintGridSize-09972",
        [],
        "hintGridSize is {hint_grid}, but must be 0 or one of {GRIDS:?}"
    );
    require!(
        hint_grid == 0 || hint_grid == grid,
        "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-hintGridSize-09973",
        [],
        "hintGridSize is {hint_grid}, but must be 0 or outputGridSize, {grid}"
    );
    Ok(())
}

fn check_formats(flow: &FlowInfo) -> Result {
    let check = |name: &str, format, usage, vuid: &'static str| {
        require!(
            formats_for(usage).any(|offered| offered == format),
            vuid,
            [],
            "{name} is {}, but must be among {:?}",
            Format::name_of(format),
            Vec::from_iter(formats_for(usage))
        );
        Ok(())
    };
    let vuid = "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-imageFormat-09968";
    check("imageFormat", flow.image_format, Usage::INPUT, vuid)?;
    let vuid = "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-flowVectorFormat-09969";
    check("flowVectorFormat", flow.flow_vector_format, Usage::OUTPUT, vuid)?;
    if flow.flags.contains(CreateFlags::ENABLE_COST) {
        let vuid = "VUID-VkDataGraphPipelineOpticalFlowCreateInfoARM-costFormat-09970";
        check("costFormat", flow.cost_format, Usage::COST, vuid)?;
    }
    Ok(())
}

fn read_connections(device: &Device, node: &NodeInfo, flow: &FlowInfo) -> Result<Vec<Connection>> {
    const REQUIRED: &str = "VUID-VkDataGraphPipelineSingleNodeCreateInfoARM-nodeType-09978";
    const HINTED: &str = "VUID-VkDataGraphPipelineSingleNodeCreateInfoARM-nodeType-09979";
    let of_type = |ty| node.connections().iter().filter(move |given| given.connection == ty);
    let mut wanted = vec![
        (Purpose::Input, ConnectionType::OPTICAL_FLOW_INPUT, REQUIRED),
        (Purpose::Reference, ConnectionType::OPTICAL_FLOW_REFERENCE, REQUIRED),
        (Purpose::Vectors, ConnectionType::OPTICAL_FLOW_FLOW_VECTOR, REQUIRED),
    ];
    if flow.flags.contains(CreateFlags::ENABLE_COST) {
        // Vulkan demands this connection, but has no VUID for it.
        wanted.push((Purpose::Costs, ConnectionType::OPTICAL_FLOW_COST, "optical-flow-cost"));
    }
    if flow.hint_grid_size.as_raw() != 0 {
        if flow.flags.contains(CreateFlags::ENABLE_HINT) {
            wanted.push((Purpose::Hints, ConnectionType::OPTICAL_FLOW_HINT, HINTED));
        } else {
            // Arm's scenario runner always sets the size.
            let is_connected = of_type(ConnectionType::OPTICAL_FLOW_HINT).count() == 1;
            advise!(
                device.reporter,
                is_connected,
                HINTED,
                [],
                "hintGridSize is not 0, but no hints are connected"
            );
        }
    }
    let connect = |(purpose, ty, vuid): (Purpose, ConnectionType, &'static str)| {
        let count = of_type(ty).count();
        let given = of_type(ty).next().filter(|_| count == 1);
        let given = given.ok_or_else(|| {
            invalid!(vuid, [], "the node has {count} connections for its {purpose:?}, but must have 1")
        })?;
        Ok(Connection { purpose, set: given.set, binding: given.binding })
    };
    wanted.into_iter().map(connect).collect()
}

impl FlowNode {
    /// One for each connection.
    pub(super) fn uses(&self, layout: &Object<PipelineLayout>) -> Result<Vec<DescriptorUse>> {
        let types = [
            DescriptorType::STORAGE_IMAGE,
            DescriptorType::SAMPLED_IMAGE,
            DescriptorType::COMBINED_IMAGE_SAMPLER,
        ];
        let checked = |connection @ &Connection { set, binding, .. }| {
            let written = connection.is_output();
            let used = DescriptorUse { set, binding, elements: 0..1, written };
            used.check(layout, if written { &types[..1] } else { &types }, LAYOUT_RULES).map(|()| used)
        };
        self.connections.iter().map(checked).collect()
    }

    /// The format and the size of a connection's image.
    pub fn image_for(&self, purpose: Purpose) -> (&'static Format, Size) {
        let (format, size) = match purpose {
            Purpose::Input | Purpose::Reference => (self.picture_format, self.flow.size()),
            Purpose::Hints | Purpose::Vectors => (VECTOR_FORMAT, self.flow.cells()),
            Purpose::Costs => (COST_FORMAT, self.flow.cells()),
        };
        (Format::find(format).expect("the driver has the formats of optical flow"), size)
    }
}
