//! The bind points. Each has its own pipeline and descriptor sets, and its own names for the same rules.

use std::ops::{Index, IndexMut};

use vk::TensorUsageFlagsARM as Usage;

use crate::objects::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BindPoint {
    Graphics,
    Compute,
    Graph,
}

impl BindPoint {
    const COUNT: usize = 3;

    /// `None` for one that the device lacks.
    pub fn from_vulkan(point: vk::PipelineBindPoint) -> Option<Self> {
        match point {
            vk::PipelineBindPoint::GRAPHICS => Some(Self::Graphics),
            vk::PipelineBindPoint::COMPUTE => Some(Self::Compute),
            vk::PipelineBindPoint::DATA_GRAPH_ARM => Some(Self::Graph),
            _ => None,
        }
    }

    pub fn rules(self) -> &'static BindPointRules {
        match self {
            Self::Graphics => &GRAPHICS,
            Self::Compute => &COMPUTE,
            Self::Graph => &GRAPH,
        }
    }
}

#[derive(Default)]
pub struct PerBindPoint<T>([T; BindPoint::COUNT]);

impl<T> Index<BindPoint> for PerBindPoint<T> {
    type Output = T;

    fn index(&self, point: BindPoint) -> &T {
        &self.0[point as usize]
    }
}

impl<T> IndexMut<BindPoint> for PerBindPoint<T> {
    fn index_mut(&mut self, point: BindPoint) -> &mut T {
        &mut self.0[point as usize]
    }
}

/// The VUIDs of the commands that run a bind point's pipeline.
pub struct BindPointRules {
    /// What messages call its pipelines.
    pub name: &'static str,
    pub right_pipeline: &'static str,
    pub pipeline_bound: &'static str,
    pub set_bound: &'static str,
    /// For a descriptor buffer where the pipeline takes sets, and the reverse.
    pub takes_sets: &'static str,
    pub takes_descriptor_buffers: &'static str,
    pub descriptor_valid: &'static str,
    pub descriptor_in_buffer_valid: &'static str,
    /// For an unprotected and for a protected command buffer.
    pub protection: [&'static str; 2],
    pub tensor_usage: Usage,
    pub tensor_usage_name: &'static str,
    pub has_tensor_usage: &'static str,
}

const GRAPHICS: BindPointRules = BindPointRules {
    name: "graphics",
    right_pipeline: "VUID-vkCmdBindPipeline-pipelineBindPoint-00780",
    descriptor_in_buffer_valid: "VUID-vkCmdDraw-None-08116",
    pipeline_bound: "VUID-vkCmdDraw-None-08606",
    set_bound: "VUID-vkCmdDraw-None-08600",
    takes_sets: "VUID-vkCmdDraw-None-08117",
    takes_descriptor_buffers: "VUID-vkCmdDraw-None-08115",
    descriptor_valid: "VUID-vkCmdDraw-None-08114",
    protection: ["VUID-vkCmdDraw-commandBuffer-02707", "VUID-vkCmdDraw-commandBuffer-02712"],
    tensor_usage: Usage::SHADER,
    tensor_usage_name: "SHADER",
    has_tensor_usage: "VUID-vkCmdDraw-pDescription-09900",
};

const COMPUTE: BindPointRules = BindPointRules {
    name: "compute",
    right_pipeline: "VUID-vkCmdBindPipeline-pipelineBindPoint-00779",
    descriptor_in_buffer_valid: "VUID-vkCmdDispatch-None-08116",
    pipeline_bound: "VUID-vkCmdDispatch-None-08606",
    set_bound: "VUID-vkCmdDispatch-None-08600",
    takes_sets: "VUID-vkCmdDispatch-None-08117",
    takes_descriptor_buffers: "VUID-vkCmdDispatch-None-08115",
    descriptor_valid: "VUID-vkCmdDispatch-None-08114",
    protection: ["VUID-vkCmdDispatch-commandBuffer-02707", "VUID-vkCmdDispatch-commandBuffer-02712"],
    tensor_usage: Usage::SHADER,
    tensor_usage_name: "SHADER",
    has_tensor_usage: "VUID-vkCmdDispatch-pDescription-09900",
};

const GRAPH: BindPointRules = BindPointRules {
    name: "data graph",
    right_pipeline: "VUID-vkCmdBindPipeline-pipelineBindPoint-09911",
    descriptor_in_buffer_valid: "VUID-vkCmdDispatchDataGraphARM-None-09937",
    pipeline_bound: "VUID-vkCmdDispatchDataGraphARM-None-09799",
    set_bound: "VUID-vkCmdDispatchDataGraphARM-None-09797",
    takes_sets: "VUID-vkCmdDispatchDataGraphARM-None-09938",
    takes_descriptor_buffers: "VUID-vkCmdDispatchDataGraphARM-None-09936",
    descriptor_valid: "VUID-vkCmdDispatchDataGraphARM-None-09935",
    protection: [
        "VUID-vkCmdDispatchDataGraphARM-commandBuffer-09800",
        "VUID-vkCmdDispatchDataGraphARM-commandBuffer-09801",
    ],
    tensor_usage: Usage::DATA_GRAPH,
    tensor_usage_name: "DATA_GRAPH",
    has_tensor_usage: "VUID-vkCmdDispatchDataGraphARM-pDescription-09930",
};
