//! Optical flow pipelines and their images.

use std::ptr::null;

use vk::{
    DataGraphOpticalFlowCreateFlagsARM as CreateFlags, DataGraphOpticalFlowGridSizeFlagsARM as Grid,
    DataGraphPipelineNodeConnectionTypeARM as Connection,
};

use crate::*;

/// An optical flow node. Its input, reference, vectors, hints and costs are bindings 0 to 4.
#[derive(Clone)]
pub struct FlowNode {
    pub info: vk::DataGraphPipelineOpticalFlowCreateInfoARM,
    pub connections: Vec<vk::DataGraphPipelineSingleNodeConnectionARM>,
}

/// The structures of one pipeline's creation, already chained, which a test may change before the call.
pub struct FlowInfos<'a> {
    pub pipeline: &'a mut vk::DataGraphPipelineCreateInfoARM,
    pub node: &'a mut vk::DataGraphPipelineSingleNodeCreateInfoARM,
    pub resources: &'a mut [vk::DataGraphPipelineResourceInfoARM],
}

impl FlowNode {
    /// With hints and costs.
    pub fn new(image_format: Format, [width, height]: [u32; 2], grid: u32) -> Self {
        let types = [
            Connection::OPTICAL_FLOW_INPUT,
            Connection::OPTICAL_FLOW_REFERENCE,
            Connection::OPTICAL_FLOW_FLOW_VECTOR,
            Connection::OPTICAL_FLOW_HINT,
            Connection::OPTICAL_FLOW_COST,
        ];
        let connect =
            |(binding, connection)| info!(DataGraphPipelineSingleNodeConnectionARM { binding, connection });
        let info = info!(DataGraphPipelineOpticalFlowCreateInfoARM {
            width,
            height,
            image_format,
            flow_vector_format: Format::R16G16_SFLOAT,
            cost_format: Format::R16_UINT,
            output_grid_size: Grid::from_raw(grid),
            hint_grid_size: Grid::from_raw(grid),
            flags: CreateFlags::ENABLE_HINT | CreateFlags::ENABLE_COST,
        });
        Self { info, connections: (0..).zip(types).map(connect).collect() }
    }
}

impl Gpu {
    pub fn with_optical_flow() -> Self {
        Self::with(Config { with: &["VK_ARM_data_graph_optical_flow"], ..Default::default() })
    }

    /// An image for each binding. The hints are zero.
    pub fn flow_images(&self, FlowNode { info, .. }: &FlowNode) -> [Image; 5] {
        let grid = info.output_grid_size.as_raw();
        let picture = image_2d(info.image_format, info.width, info.height);
        let cells = |format| image_2d(format, info.width.div_ceil(grid), info.height.div_ceil(grid));
        let vectors = cells(Format::R16G16_SFLOAT);
        let images =
            [picture, picture, vectors, vectors, cells(Format::R16_UINT)].map(|info| self.image(info));
        self.write_image(&images[3], 0, &vec![0u8; images[3].bytes(0) as usize]);
        images
    }

    pub fn flow_bound(&self, model: Model, images: &[Image]) -> Bound {
        self.bound_at(
            vk::PipelineBindPoint::DATA_GRAPH_ARM,
            model,
            images.iter().map(Binding::from).collect(),
        )
    }

    pub fn try_flow(
        &self,
        flow: &FlowNode,
        bound: &Bound,
        cache: vk::PipelineCache,
        edit: &dyn Fn(FlowInfos),
    ) -> VkResult<vk::Pipeline> {
        let layout = info!(DataGraphPipelineResourceInfoImageLayoutARM { layout: vk::ImageLayout::GENERAL });
        let describe = |binding| info!(DataGraphPipelineResourceInfoARM { p_next: next(&layout), binding });
        let mut resources: Vec<_> =
            flow.connections.iter().map(|connection| describe(connection.binding)).collect();
        let mut node = info!(DataGraphPipelineSingleNodeCreateInfoARM {
            p_next: next(&flow.info).cast_mut(),
            node_type: vk::DataGraphPipelineNodeTypeARM::OPTICAL_FLOW,
            connection_count: flow.connections.len() as u32,
            p_connections: flow.connections.as_ptr(),
        });
        let mut info = info!(DataGraphPipelineCreateInfoARM {
            layout: bound.layout,
            resource_info_count: resources.len() as u32
        });
        if bound.model == Model::DescriptorBuffer {
            info.flags = vk::PipelineCreateFlags2KHR::DESCRIPTOR_BUFFER_EXT;
        }
        edit(FlowInfos { pipeline: &mut info, node: &mut node, resources: &mut resources });
        (info.p_next, info.p_resource_infos) = (next(&node), resources.as_ptr());
        self.create(|out| unsafe {
            self.arm.create_data_graph_pipelines_arm(
                self.handle(),
                Default::default(),
                cache,
                1,
                &info,
                null(),
                out,
            )
        })
    }

    /// A pipeline and a session with a cache, over images from `flow_images`.
    #[track_caller]
    pub fn flow(&self, node: &FlowNode, model: Model, images: &[Image]) -> Session {
        let bound = self.flow_bound(model, images);
        let pipeline = self.try_flow(node, &bound, Default::default(), &|_| {}).unwrap();
        self.session_with(pipeline, bound, vk::DataGraphPipelineSessionCreateFlagsARM::OPTICAL_FLOW_CACHE)
    }
}

impl Session {
    /// Records, submits and waits.
    pub fn try_run_flow(
        &self,
        gpu: &Gpu,
        flags: vk::DataGraphOpticalFlowExecuteFlagsARM,
        mean_flow_l1_norm_hint: u32,
    ) -> VkResult<()> {
        let options = info!(DataGraphPipelineOpticalFlowDispatchInfoARM { flags, mean_flow_l1_norm_hint });
        let info = info!(DataGraphPipelineDispatchInfoARM { p_next: next(&options).cast_mut() });
        gpu.try_run(|cmd| self.dispatch_with(gpu, cmd, &info))
    }
}

impl Instance {
    pub fn try_flow_formats(
        &self,
        operation: &vk::QueueFamilyDataGraphPropertiesARM,
        usage: vk::DataGraphOpticalFlowImageUsageFlagsARM,
    ) -> VkResult<Vec<Format>> {
        let info = info!(DataGraphOpticalFlowImageFormatInfoARM { usage });
        let mut formats = [vk::DataGraphOpticalFlowImageFormatPropertiesARM::default(); 16];
        let mut count = formats.len() as u32;
        unsafe {
            self.arm.get_physical_device_queue_family_data_graph_optical_flow_image_formats_arm(
                self.physical,
                0,
                operation,
                &info,
                &mut count,
                formats.as_mut_ptr(),
            )
        }
        .result()?;
        Ok(formats[..count as usize].iter().map(|properties| properties.format).collect())
    }
}
