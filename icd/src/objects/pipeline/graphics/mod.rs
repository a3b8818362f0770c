//! Graphics pipelines.

mod state;
mod vertex_input;

use softtensor_shader::ResourceKind;
use softtensor_shader::graphics::GraphicsProgram;
use std::sync::Arc;
use vk::{PipelineCreateFlags2KHR as Flags, ShaderStageFlags as Stages};

pub use state::{DynamicValues, FixedState, StencilOps};
pub use vertex_input::VertexAttribute;

use super::batch::{CreateInfo, Request, create_all, layout_of, widened_flags};
use super::source::{Code, PipelineSource, SourceKind};
use super::stage::{StageInfo, StageRules, read_source};
use super::{Pipeline, PipelineKind, Stage};
use crate::objects::pipeline_cache::Key;
use crate::objects::pipeline_layout::PipelineLayout;
use crate::objects::prelude::*;

type GraphicsInfo = Input<vk::GraphicsPipelineCreateInfo<'static>>;

pub struct GraphicsPipeline {
    pub program: Arc<GraphicsProgram>,
    /// The vertex and the fragment stage.
    pub stages: [Stage; 2],
    pub reads_input_attachments: bool,
    pub attributes: Vec<VertexAttribute>,
    pub fixed: FixedState,
    /// The command buffer's values replace those that `dynamic` names.
    pub values: Arc<DynamicValues>,
    pub dynamic: Vec<vk::DynamicState>,
}

const RULES: StageRules = StageRules {
    in_layout: [
        "VUID-VkGraphicsPipelineCreateInfo-layout-07988",
        "VUID-VkGraphicsPipelineCreateInfo-layout-07990",
        "VUID-VkGraphicsPipelineCreateInfo-layout-07991",
    ],
    mapped_to_heap: "VUID-VkGraphicsPipelineCreateInfo-flags-11312",
};

pub fn create(
    device: &Device,
    cache: vk::PipelineCache,
    infos: &[GraphicsInfo],
    handles: &mut [vk::Pipeline],
) -> Result {
    create_all(device, cache, "VUID-vkCreateGraphicsPipelines-pipelineCache-parameter", infos, handles)
}

/// The vertex stage, and the fragment stage if there is one.
fn stages_of(info: &GraphicsInfo) -> Result<(&StageInfo, Option<&StageInfo>)> {
    let known = [Stages::VERTEX, Stages::FRAGMENT];
    if let Some(other) = info.stages().iter().find(|given| !known.contains(&given.stage)) {
        let vuid = match other.stage {
            Stages::GEOMETRY => "VUID-VkPipelineShaderStageCreateInfo-stage-00704",
            Stages::TESSELLATION_CONTROL | Stages::TESSELLATION_EVALUATION => {
                "VUID-VkPipelineShaderStageCreateInfo-stage-00705"
            }
            _ => "VUID-VkPipelineShaderStageCreateInfo-stage-parameter",
        };
        return Err(invalid!(
            vuid,
            [],
            "the stage is {:?}, but draws have only VERTEX and FRAGMENT",
            other.stage
        ));
    }
    let [vertex, fragment] = known.map(|stage| info.stages().iter().find(|given| given.stage == stage));
    let vuid = "VUID-VkGraphicsPipelineCreateInfo-stage-02096";
    Ok((vertex.ok_or_else(|| invalid!(vuid, [], "the pipeline has no vertex shader"))?, fragment))
}

impl CreateInfo for GraphicsInfo {
    fn flags(&self) -> Flags {
        widened_flags(self, self.flags)
    }

    fn read(&self, device: &Device, has_cache: bool) -> Result<Request<'_>> {
        let vuid = "VUID-VkGraphicsPipelineCreateInfo-layout-06602";
        let layout = layout_of(device, self.flags(), self.layout, vuid)?;
        let (vertex, fragment) = stages_of(self)?;
        let module = read_source(device, vertex)?;
        let fragment = fragment.map(|stage| read_source(device, stage)).transpose()?;
        Ok(Request::of_source(
            layout,
            PipelineSource { module, kind: SourceKind::Graphics { fragment } },
            has_cache,
        ))
    }

    fn finish(
        &self,
        device: &Device,
        code: Code,
        key: Option<Key>,
        layout: Option<Ref<PipelineLayout>>,
    ) -> Result<Pipeline> {
        let Code::Graphics(program) = code else {
            unreachable!("each kind of source gives its own kind of code")
        };
        let (vertex, fragment) = stages_of(self)?;
        let mut uses = Vec::new();
        let mut stage = |info, resources| Stage::new(info, resources, layout.as_deref(), &RULES, &mut uses);
        let vertex = stage(vertex, program.vertex_resources())?;
        let fragment =
            fragment.map(|info| stage(info, program.fragment_resources())).transpose()?.unwrap_or_default();

        let dynamic = self.dynamic_state().map_or(&[][..], |dynamic| dynamic.dynamic_states());
        let (fixed, values) = state::read(device, self, dynamic)?;
        let graphics = GraphicsPipeline {
            program,
            reads_input_attachments: fragment
                .resources
                .iter()
                .any(|used| used.kind == ResourceKind::InputAttachment),
            stages: [vertex, fragment],
            attributes: self.vertex_input_state().map_or(Ok(Vec::new()), vertex_input::read)?,
            fixed,
            values: Arc::new(values),
            dynamic: try_collect(dynamic.iter().copied())?,
        };
        Ok(Pipeline::new(PipelineKind::Graphics(Box::new(graphics)), key, self.flags(), layout, uses))
    }
}
