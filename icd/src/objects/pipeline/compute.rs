//! Compute pipelines.

use vk::PipelineCreateFlags2KHR as Flags;

use super::batch::{CreateInfo, Request, create_all, layout_of, widened_flags};
use super::source::{Code, PipelineSource, SourceKind};
use super::stage::{StageRules, read_source};
use super::{Pipeline, PipelineKind, Stage};
use crate::objects::pipeline_cache::Key;
use crate::objects::pipeline_layout::PipelineLayout;
use crate::objects::prelude::*;

type ComputeInfo = Input<vk::ComputePipelineCreateInfo<'static>>;

const RULES: StageRules = StageRules {
    in_layout: [
        "VUID-VkComputePipelineCreateInfo-layout-07988",
        "VUID-VkComputePipelineCreateInfo-layout-07990",
        "VUID-VkComputePipelineCreateInfo-layout-07991",
    ],
    mapped_to_heap: "VUID-VkComputePipelineCreateInfo-flags-11312",
};

pub fn create(
    device: &Device,
    cache: vk::PipelineCache,
    infos: &[ComputeInfo],
    handles: &mut [vk::Pipeline],
) -> Result {
    create_all(device, cache, "VUID-vkCreateComputePipelines-pipelineCache-parameter", infos, handles)
}

impl CreateInfo for ComputeInfo {
    fn flags(&self) -> Flags {
        widened_flags(self, self.flags)
    }

    fn read(&self, device: &Device, has_cache: bool) -> Result<Request<'_>> {
        let vuid = "VUID-VkComputePipelineCreateInfo-layout-parameter";
        let layout = layout_of(device, self.flags(), self.layout, vuid)?;
        Ok(Request::of_source(
            layout,
            PipelineSource { module: read_source(device, self.stage())?, kind: SourceKind::Compute },
            has_cache,
        ))
    }

    fn finish(
        &self,
        _: &Device,
        code: Code,
        key: Option<Key>,
        layout: Option<Ref<PipelineLayout>>,
    ) -> Result<Pipeline> {
        let Code::Compute(program) = code else { unreachable!("a shader's source gives a shader") };
        let mut uses = Vec::new();
        let stage = Stage::new(self.stage(), program.resources(), layout.as_deref(), &RULES, &mut uses)?;
        Ok(Pipeline::new(PipelineKind::Compute(program, stage), key, self.flags(), layout, uses))
    }
}
