//! One shader stage of a pipeline.

use softtensor_shader::{Resource, ResourceKind, Slot};
use vk::DescriptorType as Type;

use super::DescriptorUse;
use super::source::ModuleSource;
use crate::objects::descriptor::mapping;
use crate::objects::descriptor::mapping::Mapping;
use crate::objects::pipeline_layout::PipelineLayout;
use crate::objects::prelude::*;
use crate::objects::shader_module;

pub type StageInfo = Input<vk::PipelineShaderStageCreateInfo<'static>>;

#[derive(Default)]
pub struct Stage {
    /// The variables that its shader uses.
    pub resources: Vec<Resource>,
    /// Empty unless the pipeline uses descriptor heaps.
    pub heap_mappings: Vec<Mapping>,
}

/// The VUIDs that each kind of pipeline has for its stages' variables.
pub struct StageRules {
    /// The layout declares the binding, with the right type and with enough elements.
    pub in_layout: [&'static str; 3],
    pub mapped_to_heap: &'static str,
}

pub fn read_source<'a>(device: &Device, info: &'a StageInfo) -> Result<ModuleSource<'a>> {
    let module = device.get_optional(info.module, "VUID-VkPipelineShaderStageCreateInfo-module-parameter")?;
    let words = match (module, info.chained()) {
        (Some(module), _) => module.words.clone(),
        (None, Some(inline)) => shader_module::words(inline)?,
        (None, None) => {
            let vuid = "VUID-VkPipelineShaderStageCreateInfo-stage-08771";
            return Err(invalid!(vuid, [], "the stage has neither a module nor chained code"));
        }
    };
    let name = present(info.name(), "VUID-VkPipelineShaderStageCreateInfo-pName-parameter")?;
    ModuleSource::new(words, name, info.specialization_info())
}

impl Stage {
    /// Finds each of a shader's variables in the layout, and adds it to `uses`; with no layout, in the heaps.
    pub fn new(
        info: &StageInfo,
        resources: &[Resource],
        layout: Option<&Object<PipelineLayout>>,
        rules: &StageRules,
        uses: &mut Vec<DescriptorUse>,
    ) -> Result<Self> {
        let mut heap_mappings = Vec::new();
        for resource in resources {
            let Slot::Binding { set, binding, declared } = resource.slot else { continue };
            let Some(layout) = layout else {
                heap_mappings.extend(mapping::map(
                    info,
                    (set, binding, declared),
                    resource.kind,
                    rules.mapped_to_heap,
                )?);
                continue;
            };
            let elements = 0..resource.count.unwrap_or(u32::MAX);
            let used = DescriptorUse { set, binding, elements, written: resource.written };
            used.check(layout, descriptor_types(resource.kind), rules.in_layout)?;
            uses.push(used);
        }
        Ok(Self { resources: resources.to_vec(), heap_mappings })
    }
}

/// The descriptor types that can stand behind a shader's variable, the usual one first.
fn descriptor_types(kind: ResourceKind) -> &'static [Type] {
    match kind {
        ResourceKind::UniformBuffer => {
            &[Type::UNIFORM_BUFFER, Type::UNIFORM_BUFFER_DYNAMIC, Type::INLINE_UNIFORM_BLOCK]
        }
        ResourceKind::StorageBuffer => &[Type::STORAGE_BUFFER, Type::STORAGE_BUFFER_DYNAMIC],
        ResourceKind::Tensor { .. } => &[Type::TENSOR_ARM],
        ResourceKind::Sampler => &[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER],
        ResourceKind::SampledImage => &[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER],
        ResourceKind::CombinedImageSampler => &[Type::COMBINED_IMAGE_SAMPLER],
        ResourceKind::InputAttachment => &[Type::INPUT_ATTACHMENT],
        ResourceKind::StorageImage => &[Type::STORAGE_IMAGE],
        ResourceKind::UniformTexelBuffer => &[Type::UNIFORM_TEXEL_BUFFER],
        ResourceKind::StorageTexelBuffer => &[Type::STORAGE_TEXEL_BUFFER],
    }
}
