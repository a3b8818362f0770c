//! The one table of what the device advertises. The entry points and the generated boundary follow from it.

use std::ffi::CStr;
use std::sync::LazyLock;

use softtensor_sys::registry::{EXTENSION_REVISIONS, Origin};

use super::arguments::Enumeration;
use super::prelude::*;
use super::profile::Profile;
use super::structures::fill_text;

/// Keep `icd.json` and `icd-windows.json` the same.
pub const API_VERSION: u32 = vk::make_api_version(0, 1, 4, 341);

/// The stages in which the device runs shaders.
pub const SHADER_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::from_raw(
    vk::ShaderStageFlags::VERTEX.as_raw()
        | vk::ShaderStageFlags::FRAGMENT.as_raw()
        | vk::ShaderStageFlags::COMPUTE.as_raw(),
);

/// The type of handle that memory is exported as.
pub const OPAQUE_HANDLE: vk::ExternalMemoryHandleTypeFlags = if cfg!(windows) {
    vk::ExternalMemoryHandleTypeFlags::OPAQUE_WIN32
} else {
    vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD
};

pub const INSTANCE_EXTENSIONS: &[&str] = &[
    "VK_EXT_debug_utils",
    "VK_EXT_headless_surface",
    "VK_EXT_swapchain_colorspace",
    "VK_KHR_device_group_creation",
    "VK_KHR_external_fence_capabilities",
    "VK_KHR_external_memory_capabilities",
    "VK_KHR_external_semaphore_capabilities",
    "VK_KHR_get_physical_device_properties2",
    "VK_KHR_get_surface_capabilities2",
    "VK_KHR_surface",
    #[cfg(windows)]
    "VK_KHR_win32_surface",
    #[cfg(unix)]
    "VK_KHR_xcb_surface",
    #[cfg(unix)]
    "VK_KHR_xlib_surface",
];

pub const DEVICE_EXTENSIONS: &[&str] = &[
    "VK_ARM_data_graph",
    "VK_ARM_data_graph_instruction_set_tosa",
    "VK_ARM_data_graph_optical_flow",
    "VK_ARM_tensor_controls",
    "VK_ARM_tensors",
    "VK_EXT_custom_border_color",
    "VK_EXT_descriptor_buffer",
    "VK_EXT_descriptor_heap",
    #[cfg(unix)]
    "VK_EXT_external_memory_dma_buf",
    "VK_EXT_external_memory_host",
    "VK_EXT_frame_boundary",
    "VK_EXT_host_image_copy",
    "VK_EXT_index_type_uint8",
    "VK_EXT_line_rasterization",
    "VK_EXT_load_store_op_none",
    "VK_EXT_memory_budget",
    "VK_EXT_pipeline_robustness",
    "VK_EXT_queue_family_foreign",
    "VK_EXT_robustness2",
    "VK_EXT_shader_atomic_float",
    "VK_EXT_shader_float8",
    "VK_EXT_shader_replicated_composites",
    "VK_EXT_vertex_attribute_divisor",
    "VK_EXT_ycbcr_image_arrays",
    "VK_KHR_compute_shader_derivatives",
    "VK_KHR_cooperative_matrix",
    "VK_KHR_deferred_host_operations",
    "VK_KHR_dynamic_rendering_local_read",
    #[cfg(unix)]
    "VK_KHR_external_memory_fd",
    #[cfg(windows)]
    "VK_KHR_external_memory_win32",
    "VK_KHR_global_priority",
    "VK_KHR_index_type_uint8",
    "VK_KHR_line_rasterization",
    "VK_KHR_load_store_op_none",
    "VK_KHR_maintenance5",
    "VK_KHR_maintenance6",
    "VK_KHR_maintenance7",
    "VK_KHR_map_memory2",
    "VK_KHR_push_descriptor",
    "VK_KHR_robustness2",
    "VK_KHR_shader_bfloat16",
    "VK_KHR_shader_expect_assume",
    "VK_KHR_shader_float_controls2",
    "VK_KHR_shader_relaxed_extended_instruction",
    "VK_KHR_shader_subgroup_rotate",
    "VK_KHR_shader_untyped_pointers",
    "VK_KHR_swapchain",
    "VK_KHR_swapchain_mutable_format",
    "VK_KHR_unified_image_layouts",
    "VK_KHR_vertex_attribute_divisor",
    "VK_KHR_workgroup_memory_explicit_layout",
    // Part of Vulkan 1.3, for applications that ask for an earlier version.
    "VK_EXT_4444_formats",
    "VK_EXT_descriptor_indexing",
    "VK_EXT_extended_dynamic_state",
    "VK_EXT_extended_dynamic_state2",
    "VK_EXT_host_query_reset",
    "VK_EXT_image_robustness",
    "VK_EXT_inline_uniform_block",
    "VK_EXT_pipeline_creation_cache_control",
    "VK_EXT_pipeline_creation_feedback",
    "VK_EXT_private_data",
    "VK_EXT_scalar_block_layout",
    "VK_EXT_separate_stencil_usage",
    "VK_EXT_shader_demote_to_helper_invocation",
    "VK_EXT_subgroup_size_control",
    "VK_EXT_texel_buffer_alignment",
    "VK_EXT_tooling_info",
    "VK_EXT_ycbcr_2plane_444_formats",
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_bind_memory2",
    "VK_KHR_buffer_device_address",
    "VK_KHR_copy_commands2",
    "VK_KHR_create_renderpass2",
    "VK_KHR_dedicated_allocation",
    "VK_KHR_depth_stencil_resolve",
    "VK_KHR_descriptor_update_template",
    "VK_KHR_device_group",
    "VK_KHR_draw_indirect_count",
    "VK_KHR_driver_properties",
    "VK_KHR_dynamic_rendering",
    "VK_KHR_external_memory",
    "VK_KHR_format_feature_flags2",
    "VK_KHR_get_memory_requirements2",
    "VK_KHR_image_format_list",
    "VK_KHR_imageless_framebuffer",
    "VK_KHR_maintenance1",
    "VK_KHR_maintenance2",
    "VK_KHR_maintenance3",
    "VK_KHR_maintenance4",
    "VK_KHR_multiview",
    "VK_KHR_relaxed_block_layout",
    "VK_KHR_sampler_mirror_clamp_to_edge",
    "VK_KHR_sampler_ycbcr_conversion",
    "VK_KHR_separate_depth_stencil_layouts",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_draw_parameters",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_integer_dot_product",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_shader_terminate_invocation",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_synchronization2",
    "VK_KHR_timeline_semaphore",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_variable_pointers",
    "VK_KHR_vulkan_memory_model",
    "VK_KHR_zero_initialize_workgroup_memory",
];

/// By their names in the registry, whichever structures hold them.
const FEATURES: &[&str] = &[
    // Tensors and graphs.
    "tensors",
    "tensorNonPacked",
    "shaderTensorAccess",
    "shaderStorageTensorArrayDynamicIndexing",
    "shaderStorageTensorArrayNonUniformIndexing",
    "descriptorBindingStorageTensorUpdateAfterBind",
    "descriptorBufferTensorDescriptors",
    "dataGraph",
    "dataGraphDescriptorBuffer",
    "dataGraphOpticalFlow",
    "dataGraphShaderModule",
    "dataGraphSpecializationConstants",
    "dataGraphUpdateAfterBind",
    // The API.
    "bufferDeviceAddress",
    "bufferDeviceAddressCaptureReplay",
    "frameBoundary",
    "globalPriorityQuery",
    "hostImageCopy",
    "hostQueryReset",
    "maintenance4",
    "maintenance5",
    "maintenance6",
    "maintenance7",
    "pipelineCreationCacheControl",
    "pipelineRobustness",
    "privateData",
    "synchronization2",
    "timelineSemaphore",
    // Descriptors.
    "descriptorBindingInlineUniformBlockUpdateAfterBind",
    "descriptorBindingPartiallyBound",
    "descriptorBindingSampledImageUpdateAfterBind",
    "descriptorBindingStorageBufferUpdateAfterBind",
    "descriptorBindingStorageImageUpdateAfterBind",
    "descriptorBindingStorageTexelBufferUpdateAfterBind",
    "descriptorBindingUniformBufferUpdateAfterBind",
    "descriptorBindingUniformTexelBufferUpdateAfterBind",
    "descriptorBindingUpdateUnusedWhilePending",
    "descriptorBindingVariableDescriptorCount",
    "descriptorBuffer",
    "descriptorBufferCaptureReplay",
    "descriptorBufferImageLayoutIgnored",
    "descriptorBufferPushDescriptors",
    "descriptorHeap",
    "descriptorHeapCaptureReplay",
    "descriptorIndexing",
    "inlineUniformBlock",
    "nullDescriptor",
    "pushDescriptor",
    "runtimeDescriptorArray",
    "shaderSampledImageArrayDynamicIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderStorageBufferArrayNonUniformIndexing",
    "shaderStorageImageArrayDynamicIndexing",
    "shaderStorageImageArrayNonUniformIndexing",
    "shaderStorageTexelBufferArrayDynamicIndexing",
    "shaderStorageTexelBufferArrayNonUniformIndexing",
    "shaderUniformBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayNonUniformIndexing",
    "shaderUniformTexelBufferArrayDynamicIndexing",
    "shaderUniformTexelBufferArrayNonUniformIndexing",
    // Images.
    "customBorderColorWithoutFormat",
    "customBorderColors",
    "formatA4B4G4R4",
    "formatA4R4G4B4",
    "imageCubeArray",
    "samplerAnisotropy",
    "samplerMirrorClampToEdge",
    "samplerYcbcrConversion",
    "shaderImageGatherExtended",
    "shaderResourceMinLod",
    "shaderStorageImageExtendedFormats",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
    "textureCompressionBC",
    "unifiedImageLayouts",
    "ycbcr2plane444Formats",
    "ycbcrImageArrays",
    // Shaders.
    "computeDerivativeGroupLinear",
    "computeDerivativeGroupQuads",
    "computeFullSubgroups",
    "cooperativeMatrix",
    "robustBufferAccess",
    "robustBufferAccess2",
    "robustImageAccess",
    "robustImageAccess2",
    "scalarBlockLayout",
    "shaderBFloat16CooperativeMatrix",
    "shaderBFloat16DotProduct",
    "shaderBFloat16Type",
    "shaderBufferFloat32AtomicAdd",
    "shaderBufferFloat32Atomics",
    "shaderBufferFloat64AtomicAdd",
    "shaderBufferFloat64Atomics",
    "shaderBufferInt64Atomics",
    "shaderExpectAssume",
    "shaderFloat16",
    "shaderFloat64",
    "shaderFloat8",
    "shaderFloatControls2",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32Atomics",
    "shaderInt16",
    "shaderInt64",
    "shaderInt8",
    "shaderIntegerDotProduct",
    "shaderRelaxedExtendedInstruction",
    "shaderReplicatedComposites",
    "shaderSharedFloat32AtomicAdd",
    "shaderSharedFloat32Atomics",
    "shaderSharedFloat64AtomicAdd",
    "shaderSharedFloat64Atomics",
    "shaderSharedInt64Atomics",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupRotate",
    "shaderSubgroupRotateClustered",
    "shaderUntypedPointers",
    "shaderZeroInitializeWorkgroupMemory",
    "storageBuffer16BitAccess",
    "storageBuffer8BitAccess",
    "storagePushConstant16",
    "storagePushConstant8",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    "texelBufferAlignment",
    "uniformAndStorageBuffer16BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "uniformBufferStandardLayout",
    "variablePointers",
    "variablePointersStorageBuffer",
    "vulkanMemoryModel",
    "vulkanMemoryModelAvailabilityVisibilityChains",
    "vulkanMemoryModelDeviceScope",
    "workgroupMemoryExplicitLayout",
    "workgroupMemoryExplicitLayout16BitAccess",
    "workgroupMemoryExplicitLayout8BitAccess",
    "workgroupMemoryExplicitLayoutScalarBlockLayout",
    // Drawing.
    "alphaToOne",
    "bresenhamLines",
    "rectangularLines",
    "depthBiasClamp",
    "depthBounds",
    "depthClamp",
    "drawIndirectCount",
    "drawIndirectFirstInstance",
    "dualSrcBlend",
    "dynamicRendering",
    "dynamicRenderingLocalRead",
    "extendedDynamicState",
    "extendedDynamicState2",
    "extendedDynamicState2LogicOp",
    "fillModeNonSolid",
    "fragmentStoresAndAtomics",
    "fullDrawIndexUint32",
    "imagelessFramebuffer",
    "independentBlend",
    "indexTypeUint8",
    "inheritedQueries",
    "largePoints",
    "logicOp",
    "multiDrawIndirect",
    "multiview",
    "occlusionQueryPrecise",
    "sampleRateShading",
    "separateDepthStencilLayouts",
    "shaderClipDistance",
    "shaderCullDistance",
    "shaderDemoteToHelperInvocation",
    "shaderDrawParameters",
    "shaderInputAttachmentArrayDynamicIndexing",
    "shaderInputAttachmentArrayNonUniformIndexing",
    "shaderTerminateInvocation",
    "storageInputOutput16",
    "variableMultisampleRate",
    "vertexAttributeInstanceRateDivisor",
    "vertexAttributeInstanceRateZeroDivisor",
    "vertexPipelineStoresAndAtomics",
    "wideLines",
];

pub fn has_feature(profile: &Profile, name: &str) -> bool {
    let is_about_protection = ["protectedMemory", "pipelineProtectedAccess"].contains(&name);
    FEATURES.contains(&name) || (is_about_protection && profile.has_protected_memory())
}

/// Whether the device's version or extensions include something.
pub fn provides(origin: &Origin) -> bool {
    let advertised = |name| DEVICE_EXTENSIONS.contains(name) || INSTANCE_EXTENSIONS.contains(name);
    origin.core_minor.is_some_and(|minor| minor <= vk::api_version_minor(API_VERSION))
        || origin.extensions.iter().any(advertised)
}

pub fn list_extensions(
    extensions: &[vk::ExtensionProperties],
    layer: Option<&CStr>,
    list: Enumeration<vk::ExtensionProperties>,
) -> Result {
    if layer.is_some_and(|layer| !layer.is_empty()) {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into());
    }
    list.fill_with(extensions, |properties, extension| *properties = *extension)
}

/// The loader asks for these lists many times while it creates an instance and a device.
pub static INSTANCE_EXTENSION_LIST: LazyLock<Vec<vk::ExtensionProperties>> =
    LazyLock::new(|| describe(INSTANCE_EXTENSIONS));
pub static DEVICE_EXTENSION_LIST: LazyLock<Vec<vk::ExtensionProperties>> =
    LazyLock::new(|| describe(DEVICE_EXTENSIONS));

fn describe(names: &[&str]) -> Vec<vk::ExtensionProperties> {
    let properties = |name: &&str| {
        let row =
            EXTENSION_REVISIONS.binary_search_by_key(name, |(name, _)| name).expect("a registered extension");
        vk::ExtensionProperties { extension_name: fill_text(name), spec_version: EXTENSION_REVISIONS[row].1 }
    };
    names.iter().map(properties).collect()
}

pub fn select_extensions(offered: &[&'static str], requested: &[&CStr]) -> Result<Vec<&'static str>> {
    let select = |name: &&CStr| {
        offered.iter().copied().find(|offer| offer.as_bytes() == name.to_bytes()).ok_or_else(|| {
            Error::unsupported(
                vk::Result::ERROR_EXTENSION_NOT_PRESENT,
                format!("the extension {name:?} is not supported"),
            )
        })
    };
    requested.iter().map(select).collect()
}

#[cfg(test)]
mod tests {
    use softtensor_sys::registry::{CORE_FEATURES, FEATURE_STRUCTS};

    use super::*;

    #[test]
    fn every_feature_belongs_to_a_structure_that_the_device_provides() {
        let provided = FEATURE_STRUCTS.iter().filter(|structure| provides(&structure.origin));
        let known: Vec<_> = provided.flat_map(|structure| structure.features).chain(CORE_FEATURES).collect();
        assert_eq!(FEATURES.iter().find(|feature| !known.contains(feature)), None);
    }
}
