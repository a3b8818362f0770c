//! Compute pipelines.

use softtensor_shader::{ResourceKind, Slot};
use vk::{DescriptorType as Type, PipelineCreateFlags2KHR as Flags};

use super::cache::PipelineCache;
use super::{Built, Code, Pipeline, Recipe, Use, build, create_each, module};
use crate::descriptor::mapping;
use crate::prelude::*;

pub fn create(
    device: &Device,
    cache: vk::PipelineCache,
    infos: &[Input<vk::ComputePipelineCreateInfo>],
    handles: &mut [vk::Pipeline],
) -> Result {
    handles.fill(vk::Pipeline::null());
    let cache = device.get_optional(cache, "VUID-vkCreateComputePipelines-pipelineCache-parameter")?;
    let flags_of = |info: &Input<vk::ComputePipelineCreateInfo>| {
        info.chained::<vk::PipelineCreateFlags2CreateInfoKHR>()
            .map_or(Flags::from_raw(info.flags.as_raw().into()), |chained| chained.flags)
    };
    create_each(device, infos, handles, flags_of, |info, flags| {
        create_one(device, cache.as_deref().map(|cache| &**cache), info, flags)
    })
}

fn create_one(
    device: &Device,
    cache: Option<&PipelineCache>,
    info: &Input<vk::ComputePipelineCreateInfo>,
    flags: Flags,
) -> Result<(Pipeline, bool)> {
    let stage = info.stage();
    let uses_heaps = flags.contains(Flags::DESCRIPTOR_HEAP_EXT);
    let layout = (!uses_heaps)
        .then(|| device.get(info.layout, "VUID-VkComputePipelineCreateInfo-layout-parameter"))
        .transpose()?;
    let module =
        device.get_optional(stage.module, "VUID-VkPipelineShaderStageCreateInfo-module-parameter")?;
    let words = match (&module, stage.chained()) {
        (Some(module), _) => &module.words,
        (None, Some(inline)) => module::words(inline)?,
        (None, None) => {
            return Err(invalid!(
                "VUID-VkPipelineShaderStageCreateInfo-stage-08771",
                [],
                "the stage has neither a module nor chained code"
            ));
        }
    };
    let name = present(stage.name(), "VUID-VkPipelineShaderStageCreateInfo-pName-parameter")?;
    let Built { code, key, cache_hit } =
        build(device, cache, Recipe::new(words, name, stage.specialization_info())?, flags)?;
    let Code::Shader(program) = &code else { unreachable!("a shader's recipe gives a shader") };

    let (mut uses, mut mappings) = (Vec::new(), Vec::new());
    for resource in program.resources() {
        let Slot::Binding { set, binding, declared } = resource.slot else { continue };
        if let Some(layout) = &layout {
            let used = Use {
                set,
                binding,
                elements: 0..resource.count.unwrap_or(u32::MAX),
                written: resource.written,
            };
            let rules = [
                "VUID-VkComputePipelineCreateInfo-layout-07988",
                "VUID-VkComputePipelineCreateInfo-layout-07990",
                "VUID-VkComputePipelineCreateInfo-layout-07991",
            ];
            used.check(layout, descriptor_types(resource.kind), rules)?;
            uses.push(used);
        } else {
            mappings.extend(mapping::map(stage, (set, binding, declared), resource.kind)?);
        }
    }
    let pipeline = Pipeline::new(code, key, flags, layout, uses);
    Ok((Pipeline { heap_mappings: uses_heaps.then_some(mappings), ..pipeline }, cache_hit))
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
        ResourceKind::StorageImage => &[Type::STORAGE_IMAGE],
        ResourceKind::UniformTexelBuffer => &[Type::UNIFORM_TEXEL_BUFFER],
        ResourceKind::StorageTexelBuffer => &[Type::STORAGE_TEXEL_BUFFER],
    }
}
