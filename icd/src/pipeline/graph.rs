//! Data graph pipelines.

use std::borrow::Cow;
use std::sync::Arc;

use softtensor_graph::Graph;
use softtensor_tensor::{ReadSpan, Span, TensorRef};
use vk::PipelineCreateFlags2KHR as Flags;

use super::cache::{Key, PipelineCache};
use super::recipe::{GraphInputs, Shape, broken_rule};
use super::{Built, Code, Pipeline, Recipe, Use, build, create_each, module};
use crate::prelude::*;
use crate::tensor::Description;

type CreateInfo = Input<vk::DataGraphPipelineCreateInfoARM>;

pub fn create(
    device: &Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    infos: &[CreateInfo],
    handles: &mut [vk::Pipeline],
) -> Result {
    handles.fill(vk::Pipeline::null());
    device.expect_feature("dataGraph", "VUID-vkCreateDataGraphPipelinesARM-dataGraph-09760");
    let immediate = deferred == vk::DeferredOperationKHR::null();
    advise!(
        device.reporter,
        immediate,
        "VUID-vkCreateDataGraphPipelinesARM-deferredOperation-09761",
        [],
        "graph pipelines cannot be deferred, and are created at once"
    );
    let cache = device.get_optional(cache, "VUID-vkCreateDataGraphPipelinesARM-pipelineCache-parameter")?;
    create_each(
        device,
        infos,
        handles,
        |info| info.flags,
        |info, _| create_one(device, cache.as_deref().map(|cache| &**cache), info),
    )
}

fn create_one(device: &Device, cache: Option<&PipelineCache>, info: &CreateInfo) -> Result<(Pipeline, bool)> {
    let layout = device.get(info.layout, "VUID-VkDataGraphPipelineCreateInfoARM-layout-parameter")?;
    advise!(
        device.reporter,
        !layout.has_push_constants,
        "VUID-VkDataGraphPipelineCreateInfoARM-layout-09767",
        [layout],
        "{layout} has push constants, which graphs cannot use"
    );
    check_flags(device, info.flags)?;
    let Built { code, key, cache_hit } =
        match (info.chained(), info.chained::<vk::DataGraphPipelineIdentifierCreateInfoARM>()) {
            (Some(source), None) => build_from_module(device, cache, info, source)?,
            (None, Some(named)) => {
                let cache = cache.ok_or_else(|| {
                    invalid!(
                        "VUID-vkCreateDataGraphPipelinesARM-pNext-09928",
                        [],
                        "an identifier needs a pipeline cache"
                    )
                })?;
                let key = named.identifier().try_into().ok().map(Key);
                let code = key.and_then(|key| cache.find(key)).filter(|code| matches!(code, Code::Graph(_)));
                Built { code: code.ok_or(vk::Result::PIPELINE_COMPILE_REQUIRED)?, key, cache_hit: true }
            }
            _ => {
                return Err(invalid!(
                    "VUID-VkDataGraphPipelineCreateInfoARM-pNext-09977",
                    [],
                    "exactly one of a module and an identifier must be chained"
                ));
            }
        };
    let Code::Graph(graph) = &code else { unreachable!("a graph's recipe gives a graph") };
    for warning in graph.warnings() {
        advise!(device.reporter, false, broken_rule(warning), [], "{warning}");
    }
    let uses = graph.ports().iter().map(|info| {
        let (port, written) = (info.port, info.is_output);
        let used = Use {
            set: port.set,
            binding: port.binding,
            elements: port.element..port.element.saturating_add(1),
            written,
        };
        let declared = "VUID-VkDataGraphPipelineCreateInfoARM-layout-09769";
        used.check(
            &layout,
            &[vk::DescriptorType::TENSOR_ARM],
            [declared, declared, "VUID-VkDataGraphPipelineCreateInfoARM-layout-09934"],
        )
        .map(|()| used)
    });
    let uses = uses.collect::<Result<_>>()?;
    Ok((Pipeline::new(code, key, info.flags, Some(layout), uses), cache_hit))
}

fn check_flags(device: &Device, flags: Flags) -> Result {
    let vuid = "VUID-VkDataGraphPipelineCreateInfoARM-flags-09764";
    require!(!flags.contains(Flags::DESCRIPTOR_HEAP_EXT), vuid, [], "graphs cannot use descriptor heaps");
    let cache_control = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | Flags::EARLY_RETURN_ON_FAILURE;
    let protection = Flags::NO_PROTECTED_ACCESS_EXT | Flags::PROTECTED_ACCESS_ONLY_EXT;
    let allowed = cache_control | protection | Flags::DISABLE_OPTIMIZATION | Flags::DESCRIPTOR_BUFFER_EXT;
    advise!(
        device.reporter,
        allowed.contains(flags),
        vuid,
        [],
        "graphs ignore the flags {:?}",
        flags & !allowed
    );
    for (used, feature, vuid) in [
        (
            cache_control,
            "pipelineCreationCacheControl",
            "VUID-VkDataGraphPipelineCreateInfoARM-pipelineCreationCacheControl-09871",
        ),
        (
            protection,
            "pipelineProtectedAccess",
            "VUID-VkDataGraphPipelineCreateInfoARM-pipelineProtectedAccess-09772",
        ),
        (
            Flags::DESCRIPTOR_BUFFER_EXT,
            "dataGraphDescriptorBuffer",
            "VUID-VkDataGraphPipelineCreateInfoARM-dataGraphDescriptorBuffer-09885",
        ),
    ] {
        if flags.intersects(used) {
            device.expect_feature(feature, vuid);
        }
    }
    Ok(())
}

fn build_from_module(
    device: &Device,
    cache: Option<&PipelineCache>,
    info: &CreateInfo,
    source: &Input<vk::DataGraphPipelineShaderModuleCreateInfoARM>,
) -> Result<Built> {
    device.expect_feature(
        "dataGraphShaderModule",
        "VUID-VkDataGraphPipelineCreateInfoARM-dataGraphShaderModule-09886",
    );
    let vuid = "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pNext-09874";
    let module = device.get_optional(source.module, vuid)?;
    let words = match (&module, info.chained()) {
        (Some(module), None) => &module.words,
        (None, Some(inline)) => module::words(inline)?,
        (None, None) => return Err(invalid!(vuid, [], "there is neither a module nor chained code")),
        (Some(module), Some(_)) => {
            return Err(invalid!(
                "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pNext-09873",
                [module],
                "both {module} and chained code are given"
            ));
        }
    };
    if source.specialization_info().is_some() || softtensor_graph::is_specializable(words) {
        device.expect_feature(
            "dataGraphSpecializationConstants",
            "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-dataGraphSpecializationConstants-09849",
        );
    }
    let name = present(source.name(), "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pName-parameter")?;
    let mut recipe = Recipe::new(words, name, source.specialization_info())?;
    let resources = info.resource_infos().iter().map(|resource| {
        let port = [resource.descriptor_set, resource.binding, resource.array_element];
        let chained = resource.chained().ok_or_else(|| {
            invalid!(
                "VUID-RuntimeSpirv-pNext-09923",
                [],
                "the resource at {port:?} has no tensor description"
            )
        })?;
        Ok((
            port,
            Shape::of(&graph_description(
                device,
                chained,
                "VUID-VkDataGraphPipelineResourceInfoARM-descriptorSet-09851",
            )?),
        ))
    });
    let constants = source.constants().iter().map(|constant| read_constant(device, constant));
    recipe.graph = Some(GraphInputs {
        constants: constants.collect::<Result<_>>()?,
        resources: resources.collect::<Result<_>>()?,
    });
    build(device, cache, recipe, info.flags)
}

fn graph_description(
    device: &Device,
    info: &Input<vk::TensorDescriptionARM>,
    usage_vuid: &str,
) -> Result<Description> {
    let description = Description::read(device, info)?;
    advise!(
        device.reporter,
        description.usage.contains(vk::TensorUsageFlagsARM::DATA_GRAPH),
        usage_vuid,
        [],
        "the description lacks the DATA_GRAPH usage"
    );
    Ok(description)
}

fn read_constant<'a>(
    device: &Device,
    constant: &'a Input<vk::DataGraphPipelineConstantARM>,
) -> Result<(u32, Shape, Cow<'a, [u8]>)> {
    let id = constant.id;
    let chained = constant.chained().ok_or_else(|| {
        invalid!("VUID-RuntimeSpirv-pNext-09921", [], "constant {id} has no tensor description")
    })?;
    let description = graph_description(device, chained, "VUID-VkDataGraphPipelineConstantARM-id-09850")?;
    advise!(
        device.reporter,
        !description.optimal,
        "VUID-VkDataGraphPipelineConstantARM-pNext-09917",
        [],
        "constant {id} is not linear, and is read as packed"
    );
    require!(
        !constant.p_constant_data.is_null(),
        "VUID-VkDataGraphPipelineConstantARM-pConstantData-parameter",
        [],
        "the data of constant {id} is null"
    );
    let (element, packed) = (description.format.element, description.layout.to_packed());
    let layout = if description.optimal { packed } else { description.layout };
    let data = constant.p_constant_data.cast::<u8>();
    let bytes = if layout.is_packed() {
        // SAFETY: the application vouches that the data is laid out as the description says.
        Cow::Borrowed(unsafe { std::slice::from_raw_parts(data, layout.extent()) })
    } else {
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(packed.size())
            .map_err(|_| softtensor_graph::Error::OutOfMemory(packed.size()))?;
        bytes.resize(packed.size(), 0u8);
        // SAFETY: as above.
        let source = TensorRef::new(unsafe { ReadSpan::from_const(data, layout.extent()) }, element, layout);
        let destination = TensorRef::new(Span::from_mut(&mut bytes), element, packed);
        softtensor_tensor::copy(
            device.settings.isa,
            &device.pool,
            &source.expect("sized to fit"),
            &destination.expect("sized to fit"),
        );
        Cow::Owned(bytes)
    };
    Ok((id, Shape::of(&description), bytes))
}

impl Object<Pipeline> {
    /// Being a compute pipeline breaks the rule `vuid`.
    pub fn graph(&self, vuid: &'static str) -> Result<&Arc<Graph>> {
        if let Code::Graph(graph) = &self.code {
            Ok(graph)
        } else {
            Err(invalid!(vuid, [self], "{self} is not a data graph pipeline"))
        }
    }
}
