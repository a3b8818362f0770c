//! Data graph pipelines.

use std::borrow::Cow;

use softtensor_graph::{Graph, Port};
use softtensor_tensor::{ReadSpan, Span, TensorRef};
use vk::PipelineCreateFlags2KHR as Flags;

use super::batch::{CreateInfo, Request, create_all};
use super::optical_flow::FlowSource;
use super::source::{Code, GraphInputs, ModuleSource, PipelineSource, Shape, SourceKind, broken_rule};
use super::{DescriptorUse, Pipeline, PipelineKind};
use crate::objects::pipeline_cache::Key;
use crate::objects::pipeline_layout::PipelineLayout;
use crate::objects::prelude::*;
use crate::objects::shader_module;
use crate::objects::tensor::Description;

pub(super) type GraphInfo = Input<vk::DataGraphPipelineCreateInfoARM>;

/// What [`DescriptorUse::check`] takes.
pub(super) const LAYOUT_RULES: [&str; 3] = [
    "VUID-VkDataGraphPipelineCreateInfoARM-layout-09769",
    "VUID-VkDataGraphPipelineCreateInfoARM-layout-09769",
    "VUID-VkDataGraphPipelineCreateInfoARM-layout-09934",
];

pub fn create(
    device: &Device,
    deferred: vk::DeferredOperationKHR,
    cache: vk::PipelineCache,
    infos: &[GraphInfo],
    handles: &mut [vk::Pipeline],
) -> Result {
    device.expect_feature("dataGraph", "VUID-vkCreateDataGraphPipelinesARM-dataGraph-09760");
    let immediate = deferred == vk::DeferredOperationKHR::null();
    advise!(
        device.reporter,
        immediate,
        "VUID-vkCreateDataGraphPipelinesARM-deferredOperation-09761",
        [],
        "graph pipelines cannot be deferred, and are created at once"
    );
    create_all(device, cache, "VUID-vkCreateDataGraphPipelinesARM-pipelineCache-parameter", infos, handles)
}

impl CreateInfo for GraphInfo {
    fn flags(&self) -> Flags {
        self.flags
    }

    fn read(&self, device: &Device, has_cache: bool) -> Result<Request<'_>> {
        let layout = device.get(self.layout, "VUID-VkDataGraphPipelineCreateInfoARM-layout-parameter")?;
        advise!(
            device.reporter,
            !layout.has_push_constants,
            "VUID-VkDataGraphPipelineCreateInfoARM-layout-09767",
            [layout],
            "{layout} has push constants, which graphs cannot use"
        );
        check_flags(device, self.flags)?;
        match (self.chained(), self.chained(), self.chained::<vk::DataGraphPipelineIdentifierCreateInfoARM>())
        {
            (Some(module), None, None) => {
                Ok(Request::of_source(Some(layout), read_module(device, self, module)?, has_cache))
            }
            (None, Some(node), None) => {
                let kind = SourceKind::OpticalFlow(FlowSource::read(device, self, node)?);
                let source = PipelineSource { module: ModuleSource::default(), kind };
                Ok(Request::of_source(Some(layout), source, has_cache))
            }
            (None, None, Some(named)) => {
                let vuid = "VUID-vkCreateDataGraphPipelinesARM-pNext-09928";
                require!(has_cache, vuid, [], "an identifier needs a pipeline cache");
                let key = named.identifier().try_into().ok().map(Key);
                Ok(Request { layout: Some(layout), source: None, key })
            }
            _ => {
                let vuid = "VUID-VkDataGraphPipelineCreateInfoARM-pNext-09977";
                Err(invalid!(
                    vuid,
                    [],
                    "exactly one of a module, a single node and an identifier must be chained"
                ))
            }
        }
    }

    fn finish(
        &self,
        device: &Device,
        code: Code,
        key: Option<Key>,
        layout: Option<Ref<PipelineLayout>>,
    ) -> Result<Pipeline> {
        let layout = layout.expect("a graph has a layout");
        let (uses, kind) = match code {
            Code::Graph(graph) => {
                for warning in graph.warnings() {
                    advise!(device.reporter, false, broken_rule(warning), [], "{warning}");
                }
                (uses_of(&graph, &layout)?, PipelineKind::Graph(graph))
            }
            Code::OpticalFlow(node) => (node.uses(&layout)?, PipelineKind::OpticalFlow(node)),
            // An identifier may be the key of a shader.
            _ => return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into()),
        };
        Ok(Pipeline::new(kind, key, self.flags, Some(layout), uses))
    }
}

/// One for each port.
fn uses_of(graph: &Graph, layout: &Object<PipelineLayout>) -> Result<Vec<DescriptorUse>> {
    let mut uses = Vec::new();
    for info in graph.ports() {
        let Port { set, binding, element } = info.port;
        let used = DescriptorUse {
            set,
            binding,
            elements: element..element.saturating_add(1),
            written: info.is_output,
        };
        used.check(layout, &[vk::DescriptorType::TENSOR_ARM], LAYOUT_RULES)?;
        uses.push(used);
    }
    Ok(uses)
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

fn read_module<'a>(
    device: &Device,
    info: &GraphInfo,
    given: &'a Input<vk::DataGraphPipelineShaderModuleCreateInfoARM>,
) -> Result<PipelineSource<'a>> {
    device.expect_feature(
        "dataGraphShaderModule",
        "VUID-VkDataGraphPipelineCreateInfoARM-dataGraphShaderModule-09886",
    );
    let vuid = "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pNext-09874";
    let module = device.get_optional(given.module, vuid)?;
    let words = match (&module, info.chained()) {
        (Some(module), None) => module.words.clone(),
        (None, Some(inline)) => shader_module::words(inline)?,
        (None, None) => return Err(invalid!(vuid, [], "there is neither a module nor chained code")),
        (Some(module), Some(_)) => {
            return Err(invalid!(
                "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pNext-09873",
                [module],
                "both {module} and chained code are given"
            ));
        }
    };
    if given.specialization_info().is_some() || softtensor_graph::is_specializable(&words) {
        device.expect_feature(
            "dataGraphSpecializationConstants",
            "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-dataGraphSpecializationConstants-09849",
        );
    }
    let name = present(given.name(), "VUID-VkDataGraphPipelineShaderModuleCreateInfoARM-pName-parameter")?;
    let module = ModuleSource::new(words, name, given.specialization_info())?;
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
                "VUID-RuntimeSpirv-pNext-09923",
            )?),
        ))
    });
    let constants = given.constants().iter().map(|constant| read_constant(device, constant));
    let kind = SourceKind::Graph(GraphInputs {
        constants: constants.collect::<Result<_>>()?,
        resources: resources.collect::<Result<_>>()?,
    });
    Ok(PipelineSource { module, kind })
}

fn graph_description(
    device: &Device,
    info: &Input<vk::TensorDescriptionARM>,
    usage_vuid: &str,
    type_vuid: &'static str,
) -> Result<Description> {
    let description = Description::read(device, info)?;
    let format = description.format.format;
    require!(
        format.as_tensor_format().is_some(),
        type_vuid,
        [],
        "a graph has no elements of {format}, but only integers, floats and booleans"
    );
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
    let description = graph_description(
        device,
        chained,
        "VUID-VkDataGraphPipelineConstantARM-id-09850",
        "VUID-RuntimeSpirv-pNext-09921",
    )?;
    advise!(
        device.reporter,
        description.is_linear(),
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
    let element = description.format.element;
    let packed = description.layout.to_packed();
    let layout = if description.is_linear() { description.layout } else { packed };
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
        let given = TensorRef::new(unsafe { ReadSpan::from_const(data, layout.extent()) }, element, layout);
        let destination = TensorRef::new(Span::from_mut(&mut bytes), element, packed);
        softtensor_tensor::copy(
            device.settings.isa,
            &device.pool,
            &given.expect("sized to fit"),
            &destination.expect("sized to fit"),
        );
        Cow::Owned(bytes)
    };
    Ok((id, Shape::of(&description), bytes))
}

impl Object<Pipeline> {
    /// The bytes of a session's transient memory. Not being a data graph pipeline breaks the rule `vuid`.
    pub fn transient_size(&self, has_cache: bool, vuid: &'static str) -> Result<usize> {
        match &self.kind {
            PipelineKind::Graph(graph) => Ok(graph.transient_size()),
            PipelineKind::OpticalFlow(node) => Ok(node.flow.transient_size(has_cache)),
            _ => Err(invalid!(vuid, [self], "{self} is not a data graph pipeline")),
        }
    }
}
