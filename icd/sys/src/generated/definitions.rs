// Written by generator/generate.py from vk.xml 1.4.366. Do not edit.

use std::ffi::{c_char, c_void};

use ash::vk::*;

use prelude::*;

handle!(TensorARM, TENSOR_ARM);
handle!(TensorViewARM, TENSOR_VIEW_ARM);
handle!(DataGraphPipelineSessionARM, DATA_GRAPH_PIPELINE_SESSION_ARM);
enumeration!(PhysicalDeviceLayeredApiKHR { VULKAN = 0, D3D12 = 1, METAL = 2, OPENGL = 3, OPENGLES = 4 });
enumeration!(DescriptorMappingSourceEXT { HEAP_WITH_CONSTANT_OFFSET = 0, HEAP_WITH_PUSH_INDEX = 1, HEAP_WITH_INDIRECT_INDEX = 2, HEAP_WITH_INDIRECT_INDEX_ARRAY = 3, RESOURCE_HEAP_DATA = 4, PUSH_DATA = 5, PUSH_ADDRESS = 6, INDIRECT_ADDRESS = 7, HEAP_WITH_SHADER_RECORD_INDEX = 8, SHADER_RECORD_DATA = 9, SHADER_RECORD_ADDRESS = 10 });
enumeration!(TensorTilingARM { OPTIMAL = 0, LINEAR = 1, BRICK_16_WIDE = 1000565000, BRICK_8_WIDE = 1000565001, BRICK_4_WIDE = 1000565002, BLOCK_U_INTERLEAVED = 1000565003, BLOCK_U_INTERLEAVED_64K = 1000565004 });
enumeration!(DataGraphPipelineSessionBindPointARM { TRANSIENT = 0, OPTICAL_FLOW_CACHE = 1000631001, NEURAL_ACCELERATOR_STATISTICS = 1000676000 });
enumeration!(DataGraphPipelineSessionBindPointTypeARM { MEMORY = 0 });
enumeration!(DataGraphPipelinePropertyARM { CREATION_LOG = 0, IDENTIFIER = 1, NEURAL_ACCELERATOR_DEBUG_DATABASE = 1000676000, NEURAL_ACCELERATOR_STATISTICS_INFO = 1000676001 });
enumeration!(PhysicalDeviceDataGraphProcessingEngineTypeARM { DEFAULT = 0, NEURAL_QCOM = 1000629000, COMPUTE_QCOM = 1000629001 });
enumeration!(PhysicalDeviceDataGraphOperationTypeARM { SPIRV_EXTENDED_INSTRUCTION_SET = 0, NEURAL_MODEL_QCOM = 1000629000, BUILTIN_MODEL_QCOM = 1000629001, OPTICAL_FLOW = 1000631000 });
enumeration!(DataGraphTOSALevelARM { NONE = 0, TYPE_8K = 1 });
enumeration!(DataGraphOpticalFlowPerformanceLevelARM { UNKNOWN = 0, SLOW = 1, MEDIUM = 2, FAST = 3 });
enumeration!(DataGraphPipelineNodeTypeARM { OPTICAL_FLOW = 1000631000 });
enumeration!(DataGraphPipelineNodeConnectionTypeARM { OPTICAL_FLOW_INPUT = 1000631000, OPTICAL_FLOW_REFERENCE = 1000631001, OPTICAL_FLOW_HINT = 1000631002, OPTICAL_FLOW_FLOW_VECTOR = 1000631003, OPTICAL_FLOW_COST = 1000631004 });
flags!(TensorViewCreateFlagsARM: u64 { DESCRIPTOR_BUFFER_CAPTURE_REPLAY = 1 });
flags!(SpirvResourceTypeFlagsEXT: u32 { ALL = 2147483647, SAMPLER = 1, SAMPLED_IMAGE = 2, READ_ONLY_IMAGE = 4, READ_WRITE_IMAGE = 8, COMBINED_SAMPLED_IMAGE = 16, UNIFORM_BUFFER = 32, READ_ONLY_STORAGE_BUFFER = 64, READ_WRITE_STORAGE_BUFFER = 128, ACCELERATION_STRUCTURE = 256, TENSOR_ARM = 512 });
flags!(TensorCreateFlagsARM: u64 { MUTABLE_FORMAT = 1, PROTECTED = 2, DESCRIPTOR_HEAP_CAPTURE_REPLAY = 8, DESCRIPTOR_BUFFER_CAPTURE_REPLAY = 4 });
flags!(TensorUsageFlagsARM: u64 { SHADER = 2, TRANSFER_SRC = 4, TRANSFER_DST = 8, IMAGE_ALIASING = 16, DATA_GRAPH = 32 });
flags!(DataGraphPipelineSessionCreateFlagsARM: u64 { PROTECTED = 1, OPTICAL_FLOW_CACHE = 2 });
flags!(DataGraphPipelineDispatchFlagsARM: u64 {  });
flags!(DataGraphTOSAQualityFlagsARM: u32 { ACCELERATED = 1, CONFORMANT = 2, EXPERIMENTAL = 4, DEPRECATED = 8 });
flags!(DataGraphOpticalFlowGridSizeFlagsARM: u32 { UNKNOWN = 0, TYPE_1X1 = 1, TYPE_2X2 = 2, TYPE_4X4 = 4, TYPE_8X8 = 8 });
flags!(DataGraphOpticalFlowCreateFlagsARM: u32 { ENABLE_HINT = 1, ENABLE_COST = 2, RESERVED_30 = 1073741824 });
flags!(DataGraphOpticalFlowImageUsageFlagsARM: u32 { UNKNOWN = 0, INPUT = 1, OUTPUT = 2, HINT = 4, COST = 8 });
flags!(DataGraphOpticalFlowExecuteFlagsARM: u32 { DISABLE_TEMPORAL_HINTS = 1, INPUT_UNCHANGED = 2, REFERENCE_UNCHANGED = 4, INPUT_IS_PREVIOUS_REFERENCE = 8, REFERENCE_IS_PREVIOUS_INPUT = 16 });
pub mod prelude {
    use ash::vk::*;
    extend!(StructureType as StructureTypeValues {
        PHYSICAL_DEVICE_VULKAN_1_4_FEATURES = 55,
        PHYSICAL_DEVICE_VULKAN_1_4_PROPERTIES = 56,
        TEXEL_BUFFER_DESCRIPTOR_INFO_EXT = 1000135000,
        IMAGE_DESCRIPTOR_INFO_EXT = 1000135001,
        RESOURCE_DESCRIPTOR_INFO_EXT = 1000135002,
        BIND_HEAP_INFO_EXT = 1000135003,
        PUSH_DATA_INFO_EXT = 1000135004,
        DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT = 1000135005,
        SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT = 1000135006,
        OPAQUE_CAPTURE_DATA_CREATE_INFO_EXT = 1000135007,
        PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT = 1000135008,
        PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT = 1000135009,
        COMMAND_BUFFER_INHERITANCE_DESCRIPTOR_HEAP_INFO_EXT = 1000135010,
        SAMPLER_CUSTOM_BORDER_COLOR_INDEX_CREATE_INFO_EXT = 1000135011,
        INDIRECT_COMMANDS_LAYOUT_PUSH_DATA_TOKEN_NV = 1000135012,
        SUBSAMPLED_IMAGE_FORMAT_PROPERTIES_EXT = 1000135013,
        PHYSICAL_DEVICE_DESCRIPTOR_HEAP_TENSOR_PROPERTIES_ARM = 1000135014,
        PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR = 1000141000,
        PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR = 1000387000,
        TENSOR_CREATE_INFO_ARM = 1000460000,
        TENSOR_VIEW_CREATE_INFO_ARM = 1000460001,
        BIND_TENSOR_MEMORY_INFO_ARM = 1000460002,
        WRITE_DESCRIPTOR_SET_TENSOR_ARM = 1000460003,
        PHYSICAL_DEVICE_TENSOR_PROPERTIES_ARM = 1000460004,
        TENSOR_FORMAT_PROPERTIES_ARM = 1000460005,
        TENSOR_DESCRIPTION_ARM = 1000460006,
        TENSOR_MEMORY_REQUIREMENTS_INFO_ARM = 1000460007,
        TENSOR_MEMORY_BARRIER_ARM = 1000460008,
        PHYSICAL_DEVICE_TENSOR_FEATURES_ARM = 1000460009,
        DEVICE_TENSOR_MEMORY_REQUIREMENTS_ARM = 1000460010,
        COPY_TENSOR_INFO_ARM = 1000460011,
        TENSOR_COPY_ARM = 1000460012,
        TENSOR_DEPENDENCY_INFO_ARM = 1000460013,
        MEMORY_DEDICATED_ALLOCATE_INFO_TENSOR_ARM = 1000460014,
        PHYSICAL_DEVICE_EXTERNAL_TENSOR_INFO_ARM = 1000460015,
        EXTERNAL_TENSOR_PROPERTIES_ARM = 1000460016,
        EXTERNAL_MEMORY_TENSOR_CREATE_INFO_ARM = 1000460017,
        PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_TENSOR_FEATURES_ARM = 1000460018,
        PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_TENSOR_PROPERTIES_ARM = 1000460019,
        DESCRIPTOR_GET_TENSOR_INFO_ARM = 1000460020,
        TENSOR_CAPTURE_DESCRIPTOR_DATA_INFO_ARM = 1000460021,
        TENSOR_VIEW_CAPTURE_DESCRIPTOR_DATA_INFO_ARM = 1000460022,
        FRAME_BOUNDARY_TENSORS_ARM = 1000460023,
        DATA_GRAPH_PIPELINE_CREATE_INFO_ARM = 1000507000,
        DATA_GRAPH_PIPELINE_SESSION_CREATE_INFO_ARM = 1000507001,
        DATA_GRAPH_PIPELINE_RESOURCE_INFO_ARM = 1000507002,
        DATA_GRAPH_PIPELINE_CONSTANT_ARM = 1000507003,
        DATA_GRAPH_PIPELINE_SESSION_MEMORY_REQUIREMENTS_INFO_ARM = 1000507004,
        BIND_DATA_GRAPH_PIPELINE_SESSION_MEMORY_INFO_ARM = 1000507005,
        PHYSICAL_DEVICE_DATA_GRAPH_FEATURES_ARM = 1000507006,
        DATA_GRAPH_PIPELINE_SHADER_MODULE_CREATE_INFO_ARM = 1000507007,
        DATA_GRAPH_PIPELINE_PROPERTY_QUERY_RESULT_ARM = 1000507008,
        DATA_GRAPH_PIPELINE_INFO_ARM = 1000507009,
        DATA_GRAPH_PIPELINE_COMPILER_CONTROL_CREATE_INFO_ARM = 1000507010,
        DATA_GRAPH_PIPELINE_SESSION_BIND_POINT_REQUIREMENTS_INFO_ARM = 1000507011,
        DATA_GRAPH_PIPELINE_SESSION_BIND_POINT_REQUIREMENT_ARM = 1000507012,
        DATA_GRAPH_PIPELINE_IDENTIFIER_CREATE_INFO_ARM = 1000507013,
        DATA_GRAPH_PIPELINE_DISPATCH_INFO_ARM = 1000507014,
        DATA_GRAPH_PROCESSING_ENGINE_CREATE_INFO_ARM = 1000507016,
        QUEUE_FAMILY_DATA_GRAPH_PROCESSING_ENGINE_PROPERTIES_ARM = 1000507017,
        QUEUE_FAMILY_DATA_GRAPH_PROPERTIES_ARM = 1000507018,
        PHYSICAL_DEVICE_QUEUE_FAMILY_DATA_GRAPH_PROCESSING_ENGINE_INFO_ARM = 1000507019,
        DATA_GRAPH_PIPELINE_CONSTANT_TENSOR_SEMI_STRUCTURED_SPARSITY_INFO_ARM = 1000507015,
        QUEUE_FAMILY_DATA_GRAPH_TOSA_PROPERTIES_ARM = 1000508000,
        PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR = 1000201000,
        PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_PROPERTIES_KHR = 1000511000,
        PHYSICAL_DEVICE_UNIFIED_IMAGE_LAYOUTS_FEATURES_KHR = 1000527000,
        ATTACHMENT_FEEDBACK_LOOP_INFO_EXT = 1000527001,
        PHYSICAL_DEVICE_MAINTENANCE_7_FEATURES_KHR = 1000562000,
        PHYSICAL_DEVICE_MAINTENANCE_7_PROPERTIES_KHR = 1000562001,
        PHYSICAL_DEVICE_LAYERED_API_PROPERTIES_LIST_KHR = 1000562002,
        PHYSICAL_DEVICE_LAYERED_API_PROPERTIES_KHR = 1000562003,
        PHYSICAL_DEVICE_LAYERED_API_VULKAN_PROPERTIES_KHR = 1000562004,
        PHYSICAL_DEVICE_SHADER_REPLICATED_COMPOSITES_FEATURES_EXT = 1000564000,
        TENSOR_EXPLICIT_TILING_FORMAT_PROPERTIES_ARM = 1000565000,
        TENSOR_ROLLING_BACKING_CREATE_INFO_ARM = 1000565001,
        PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT = 1000567000,
        PHYSICAL_DEVICE_DATA_GRAPH_OPTICAL_FLOW_FEATURES_ARM = 1000631000,
        QUEUE_FAMILY_DATA_GRAPH_OPTICAL_FLOW_PROPERTIES_ARM = 1000631001,
        DATA_GRAPH_OPTICAL_FLOW_IMAGE_FORMAT_INFO_ARM = 1000631003,
        DATA_GRAPH_OPTICAL_FLOW_IMAGE_FORMAT_PROPERTIES_ARM = 1000631004,
        DATA_GRAPH_PIPELINE_OPTICAL_FLOW_DISPATCH_INFO_ARM = 1000631005,
        DATA_GRAPH_PIPELINE_OPTICAL_FLOW_CREATE_INFO_ARM = 1000631002,
        DATA_GRAPH_PIPELINE_RESOURCE_INFO_IMAGE_LAYOUT_ARM = 1000631006,
        DATA_GRAPH_PIPELINE_SINGLE_NODE_CREATE_INFO_ARM = 1000631007,
        DATA_GRAPH_PIPELINE_SINGLE_NODE_CONNECTION_ARM = 1000631008,
    });
    extend!(ObjectType as ObjectTypeValues {
        TENSOR_ARM = 1000460000,
        TENSOR_VIEW_ARM = 1000460001,
        DATA_GRAPH_PIPELINE_SESSION_ARM = 1000507000,
    });
    extend!(Format as FormatValues {
        R8_BOOL_ARM = 1000460000,
        R16_SFLOAT_FPENCODING_BFLOAT16_ARM = 1000460001,
        R8_SFLOAT_FPENCODING_FLOAT8E4M3_ARM = 1000460002,
        R8_SFLOAT_FPENCODING_FLOAT8E5M2_ARM = 1000460003,
    });
    extend!(ImageLayout as ImageLayoutValues {
        TENSOR_ALIASING_ARM = 1000460000,
    });
    extend!(DescriptorType as DescriptorTypeValues {
        TENSOR_ARM = 1000460000,
    });
    extend!(PipelineBindPoint as PipelineBindPointValues {
        DATA_GRAPH_ARM = 1000507000,
    });
    extend!(SubpassContents as SubpassContentsValues {
        INLINE_AND_SECONDARY_COMMAND_BUFFERS_KHR = 1000451000,
    });
    extend!(ComponentTypeKHR as ComponentTypeKHRValues {
        BFLOAT16 = 1000141000,
        FLOAT8_E4M3_EXT = 1000491002,
        FLOAT8_E5M2_EXT = 1000491003,
    });
    extend!(IndirectCommandsTokenTypeNV as IndirectCommandsTokenTypeNVValues {
        PUSH_DATA = 1000135000,
    });
    extend!(ImageCreateFlags as ImageCreateFlagsValues {
        DESCRIPTOR_HEAP_CAPTURE_REPLAY_EXT = 65536,
    });
    extend!(ImageUsageFlags as ImageUsageFlagsValues {
        TENSOR_ALIASING_ARM = 8388608,
    });
    extend!(QueueFlags as QueueFlagsValues {
        DATA_GRAPH_ARM = 1024,
    });
    extend!(BufferUsageFlags as BufferUsageFlagsValues {
        DESCRIPTOR_HEAP_EXT = 268435456,
    });
    extend!(PipelineStageFlags2 as PipelineStageFlags2Values {
        DATA_GRAPH_ARM = 4398046511104,
    });
    extend!(AccessFlags2 as AccessFlags2Values {
        SAMPLER_HEAP_READ_EXT = 144115188075855872,
        RESOURCE_HEAP_READ_EXT = 288230376151711744,
        DATA_GRAPH_READ_ARM = 140737488355328,
        DATA_GRAPH_WRITE_ARM = 281474976710656,
    });
    extend!(FormatFeatureFlags2 as FormatFeatureFlags2Values {
        TENSOR_SHADER_ARM = 549755813888,
        TENSOR_IMAGE_ALIASING_ARM = 8796093022208,
        TENSOR_DATA_GRAPH_ARM = 281474976710656,
        DATA_GRAPH_OPTICAL_FLOW_IMAGE_ARM = 72057594037927936,
        DATA_GRAPH_OPTICAL_FLOW_VECTOR_ARM = 144115188075855872,
        DATA_GRAPH_OPTICAL_FLOW_COST_ARM = 288230376151711744,
    });
    extend!(RenderingFlags as RenderingFlagsValues {
        CONTENTS_INLINE_KHR = 16,
    });
    extend!(BufferUsageFlags2KHR as BufferUsageFlags2KHRValues {
        DESCRIPTOR_HEAP_EXT = 268435456,
        DATA_GRAPH_FOREIGN_DESCRIPTOR_ARM = 536870912,
    });
    extend!(PipelineCreateFlags2KHR as PipelineCreateFlags2KHRValues {
        DESCRIPTOR_HEAP_EXT = 68719476736,
    });
    extend!(ShaderCreateFlagsEXT as ShaderCreateFlagsEXTValues {
        DESCRIPTOR_HEAP = 1024,
    });
}
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceVulkan14Features {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub global_priority_query: Bool32,
    pub shader_subgroup_rotate: Bool32,
    pub shader_subgroup_rotate_clustered: Bool32,
    pub shader_float_controls2: Bool32,
    pub shader_expect_assume: Bool32,
    pub rectangular_lines: Bool32,
    pub bresenham_lines: Bool32,
    pub smooth_lines: Bool32,
    pub stippled_rectangular_lines: Bool32,
    pub stippled_bresenham_lines: Bool32,
    pub stippled_smooth_lines: Bool32,
    pub vertex_attribute_instance_rate_divisor: Bool32,
    pub vertex_attribute_instance_rate_zero_divisor: Bool32,
    pub index_type_uint8: Bool32,
    pub dynamic_rendering_local_read: Bool32,
    pub maintenance5: Bool32,
    pub maintenance6: Bool32,
    pub pipeline_protected_access: Bool32,
    pub pipeline_robustness: Bool32,
    pub host_image_copy: Bool32,
    pub push_descriptor: Bool32,
}
structure!(
    PhysicalDeviceVulkan14Features,
    PHYSICAL_DEVICE_VULKAN_1_4_FEATURES,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceVulkan14Properties {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub line_sub_pixel_precision_bits: u32,
    pub max_vertex_attrib_divisor: u32,
    pub supports_non_zero_first_instance: Bool32,
    pub max_push_descriptors: u32,
    pub dynamic_rendering_local_read_depth_stencil_attachments: Bool32,
    pub dynamic_rendering_local_read_multisampled_attachments: Bool32,
    pub early_fragment_multisample_coverage_after_sample_counting: Bool32,
    pub early_fragment_sample_mask_test_before_sample_counting: Bool32,
    pub depth_stencil_swizzle_one_support: Bool32,
    pub polygon_mode_point_size: Bool32,
    pub non_strict_single_pixel_wide_lines_use_parallelogram: Bool32,
    pub non_strict_wide_lines_use_parallelogram: Bool32,
    pub block_texel_view_compatible_multiple_layers: Bool32,
    pub max_combined_image_sampler_descriptor_count: u32,
    pub fragment_shading_rate_clamp_combiner_inputs: Bool32,
    pub default_robustness_storage_buffers: PipelineRobustnessBufferBehaviorEXT,
    pub default_robustness_uniform_buffers: PipelineRobustnessBufferBehaviorEXT,
    pub default_robustness_vertex_inputs: PipelineRobustnessBufferBehaviorEXT,
    pub default_robustness_images: PipelineRobustnessImageBehaviorEXT,
    pub copy_src_layout_count: u32,
    pub p_copy_src_layouts: *mut ImageLayout,
    pub copy_dst_layout_count: u32,
    pub p_copy_dst_layouts: *mut ImageLayout,
    pub optimal_tiling_layout_uuid: [u8; 16],
    pub identical_memory_type_requirements: Bool32,
}
structure!(
    PhysicalDeviceVulkan14Properties,
    PHYSICAL_DEVICE_VULKAN_1_4_PROPERTIES,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceShaderBfloat16FeaturesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub shader_bfloat16_type: Bool32,
    pub shader_bfloat16_dot_product: Bool32,
    pub shader_bfloat16_cooperative_matrix: Bool32,
}
structure!(
    PhysicalDeviceShaderBfloat16FeaturesKHR,
    PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceAddressRangeKHR {
    pub address: DeviceAddress,
    pub size: DeviceSize,
}
structure!(DeviceAddressRangeKHR);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceShaderUntypedPointersFeaturesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub shader_untyped_pointers: Bool32,
}
structure!(
    PhysicalDeviceShaderUntypedPointersFeaturesKHR,
    PHYSICAL_DEVICE_SHADER_UNTYPED_POINTERS_FEATURES_KHR,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceComputeShaderDerivativesPropertiesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub mesh_and_task_shader_derivatives: Bool32,
}
structure!(
    PhysicalDeviceComputeShaderDerivativesPropertiesKHR,
    PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_PROPERTIES_KHR,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceUnifiedImageLayoutsFeaturesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub unified_image_layouts: Bool32,
    pub unified_image_layouts_video: Bool32,
}
structure!(
    PhysicalDeviceUnifiedImageLayoutsFeaturesKHR,
    PHYSICAL_DEVICE_UNIFIED_IMAGE_LAYOUTS_FEATURES_KHR,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AttachmentFeedbackLoopInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub feedback_loop_enable: Bool32,
}
structure!(AttachmentFeedbackLoopInfoEXT, ATTACHMENT_FEEDBACK_LOOP_INFO_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceMaintenance7FeaturesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub maintenance7: Bool32,
}
structure!(
    PhysicalDeviceMaintenance7FeaturesKHR,
    PHYSICAL_DEVICE_MAINTENANCE_7_FEATURES_KHR,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceMaintenance7PropertiesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub robust_fragment_shading_rate_attachment_access: Bool32,
    pub separate_depth_stencil_attachment_access: Bool32,
    pub max_descriptor_set_total_uniform_buffers_dynamic: u32,
    pub max_descriptor_set_total_storage_buffers_dynamic: u32,
    pub max_descriptor_set_total_buffers_dynamic: u32,
    pub max_descriptor_set_update_after_bind_total_uniform_buffers_dynamic: u32,
    pub max_descriptor_set_update_after_bind_total_storage_buffers_dynamic: u32,
    pub max_descriptor_set_update_after_bind_total_buffers_dynamic: u32,
}
structure!(
    PhysicalDeviceMaintenance7PropertiesKHR,
    PHYSICAL_DEVICE_MAINTENANCE_7_PROPERTIES_KHR,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceLayeredApiPropertiesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub vendor_id: u32,
    pub device_id: u32,
    pub layered_api: PhysicalDeviceLayeredApiKHR,
    pub device_name: [c_char; 256],
}
structure!(PhysicalDeviceLayeredApiPropertiesKHR, PHYSICAL_DEVICE_LAYERED_API_PROPERTIES_KHR);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceLayeredApiPropertiesListKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub layered_api_count: u32,
    pub p_layered_apis: *mut PhysicalDeviceLayeredApiPropertiesKHR,
}
structure!(
    PhysicalDeviceLayeredApiPropertiesListKHR,
    PHYSICAL_DEVICE_LAYERED_API_PROPERTIES_LIST_KHR,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceLayeredApiVulkanPropertiesKHR {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub properties: PhysicalDeviceProperties2<'static>,
}
structure!(PhysicalDeviceLayeredApiVulkanPropertiesKHR, PHYSICAL_DEVICE_LAYERED_API_VULKAN_PROPERTIES_KHR);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HostAddressRangeEXT {
    pub address: *mut c_void,
    pub size: usize,
}
structure!(HostAddressRangeEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct HostAddressRangeConstEXT {
    pub address: *const c_void,
    pub size: usize,
}
structure!(HostAddressRangeConstEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TexelBufferDescriptorInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub format: Format,
    pub address_range: DeviceAddressRangeKHR,
}
structure!(TexelBufferDescriptorInfoEXT, TEXEL_BUFFER_DESCRIPTOR_INFO_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ImageDescriptorInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub p_view: *const ImageViewCreateInfo<'static>,
    pub layout: ImageLayout,
}
structure!(ImageDescriptorInfoEXT, IMAGE_DESCRIPTOR_INFO_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorViewCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub flags: TensorViewCreateFlagsARM,
    pub tensor: TensorARM,
    pub format: Format,
}
structure!(TensorViewCreateInfoARM, TENSOR_VIEW_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub union ResourceDescriptorDataEXT {
    pub p_image: *const ImageDescriptorInfoEXT,
    pub p_texel_buffer: *const TexelBufferDescriptorInfoEXT,
    pub p_address_range: *const DeviceAddressRangeKHR,
    pub p_tensor_arm: *const TensorViewCreateInfoARM,
}
structure!(ResourceDescriptorDataEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ResourceDescriptorInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub ty: DescriptorType,
    pub data: ResourceDescriptorDataEXT,
}
structure!(ResourceDescriptorInfoEXT, RESOURCE_DESCRIPTOR_INFO_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BindHeapInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub heap_range: DeviceAddressRangeKHR,
    pub reserved_range_offset: DeviceSize,
    pub reserved_range_size: DeviceSize,
}
structure!(BindHeapInfoEXT, BIND_HEAP_INFO_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PushDataInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub offset: u32,
    pub data: HostAddressRangeConstEXT,
}
structure!(PushDataInfoEXT, PUSH_DATA_INFO_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourceConstantOffsetEXT {
    pub heap_offset: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const SamplerCreateInfo<'static>,
    pub sampler_heap_offset: u32,
    pub sampler_heap_array_stride: u32,
}
structure!(DescriptorMappingSourceConstantOffsetEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourcePushIndexEXT {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub heap_index_stride: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_heap_index_stride: u32,
    pub sampler_heap_array_stride: u32,
}
structure!(DescriptorMappingSourcePushIndexEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourceIndirectIndexEXT {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub address_offset: u32,
    pub heap_index_stride: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_address_offset: u32,
    pub sampler_heap_index_stride: u32,
    pub sampler_heap_array_stride: u32,
}
structure!(DescriptorMappingSourceIndirectIndexEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourceHeapDataEXT {
    pub heap_offset: u32,
    pub push_offset: u32,
}
structure!(DescriptorMappingSourceHeapDataEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourceIndirectAddressEXT {
    pub push_offset: u32,
    pub address_offset: u32,
}
structure!(DescriptorMappingSourceIndirectAddressEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourceShaderRecordIndexEXT {
    pub heap_offset: u32,
    pub shader_record_offset: u32,
    pub heap_index_stride: u32,
    pub heap_array_stride: u32,
    pub p_embedded_sampler: *const SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_shader_record_offset: u32,
    pub sampler_heap_index_stride: u32,
    pub sampler_heap_array_stride: u32,
}
structure!(DescriptorMappingSourceShaderRecordIndexEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorMappingSourceIndirectIndexArrayEXT {
    pub heap_offset: u32,
    pub push_offset: u32,
    pub address_offset: u32,
    pub heap_index_stride: u32,
    pub p_embedded_sampler: *const SamplerCreateInfo<'static>,
    pub use_combined_image_sampler_index: Bool32,
    pub sampler_heap_offset: u32,
    pub sampler_push_offset: u32,
    pub sampler_address_offset: u32,
    pub sampler_heap_index_stride: u32,
}
structure!(DescriptorMappingSourceIndirectIndexArrayEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub union DescriptorMappingSourceDataEXT {
    pub constant_offset: DescriptorMappingSourceConstantOffsetEXT,
    pub push_index: DescriptorMappingSourcePushIndexEXT,
    pub indirect_index: DescriptorMappingSourceIndirectIndexEXT,
    pub indirect_index_array: DescriptorMappingSourceIndirectIndexArrayEXT,
    pub heap_data: DescriptorMappingSourceHeapDataEXT,
    pub push_data_offset: u32,
    pub push_address_offset: u32,
    pub indirect_address: DescriptorMappingSourceIndirectAddressEXT,
    pub shader_record_index: DescriptorMappingSourceShaderRecordIndexEXT,
    pub shader_record_data_offset: u32,
    pub shader_record_address_offset: u32,
}
structure!(DescriptorMappingSourceDataEXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorSetAndBindingMappingEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub descriptor_set: u32,
    pub first_binding: u32,
    pub binding_count: u32,
    pub resource_mask: SpirvResourceTypeFlagsEXT,
    pub source: DescriptorMappingSourceEXT,
    pub source_data: DescriptorMappingSourceDataEXT,
}
structure!(DescriptorSetAndBindingMappingEXT, DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShaderDescriptorSetAndBindingMappingInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub mapping_count: u32,
    pub p_mappings: *const DescriptorSetAndBindingMappingEXT,
}
structure!(
    ShaderDescriptorSetAndBindingMappingInfoEXT,
    SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT,
    ExtendsPipelineShaderStageCreateInfo,
    ExtendsShaderCreateInfoEXT
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct OpaqueCaptureDataCreateInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub p_data: *const HostAddressRangeConstEXT,
}
structure!(OpaqueCaptureDataCreateInfoEXT, OPAQUE_CAPTURE_DATA_CREATE_INFO_EXT, ExtendsImageCreateInfo);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDescriptorHeapFeaturesEXT {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub descriptor_heap: Bool32,
    pub descriptor_heap_capture_replay: Bool32,
}
structure!(
    PhysicalDeviceDescriptorHeapFeaturesEXT,
    PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDescriptorHeapPropertiesEXT {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub sampler_heap_alignment: DeviceSize,
    pub resource_heap_alignment: DeviceSize,
    pub max_sampler_heap_size: DeviceSize,
    pub max_resource_heap_size: DeviceSize,
    pub min_sampler_heap_reserved_range: DeviceSize,
    pub min_sampler_heap_reserved_range_with_embedded: DeviceSize,
    pub min_resource_heap_reserved_range: DeviceSize,
    pub sampler_descriptor_size: DeviceSize,
    pub image_descriptor_size: DeviceSize,
    pub buffer_descriptor_size: DeviceSize,
    pub sampler_descriptor_alignment: DeviceSize,
    pub image_descriptor_alignment: DeviceSize,
    pub buffer_descriptor_alignment: DeviceSize,
    pub max_push_data_size: DeviceSize,
    pub image_capture_replay_opaque_data_size: usize,
    pub max_descriptor_heap_embedded_samplers: u32,
    pub sampler_ycbcr_conversion_count: u32,
    pub sparse_descriptor_heaps: Bool32,
    pub protected_descriptor_heaps: Bool32,
}
structure!(
    PhysicalDeviceDescriptorHeapPropertiesEXT,
    PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CommandBufferInheritanceDescriptorHeapInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub p_sampler_heap_bind_info: *const BindHeapInfoEXT,
    pub p_resource_heap_bind_info: *const BindHeapInfoEXT,
}
structure!(
    CommandBufferInheritanceDescriptorHeapInfoEXT,
    COMMAND_BUFFER_INHERITANCE_DESCRIPTOR_HEAP_INFO_EXT,
    ExtendsCommandBufferInheritanceInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SamplerCustomBorderColorIndexCreateInfoEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub index: u32,
}
structure!(
    SamplerCustomBorderColorIndexCreateInfoEXT,
    SAMPLER_CUSTOM_BORDER_COLOR_INDEX_CREATE_INFO_EXT,
    ExtendsSamplerCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct IndirectCommandsLayoutPushDataTokenNV {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub push_data_offset: u32,
    pub push_data_size: u32,
}
structure!(IndirectCommandsLayoutPushDataTokenNV, INDIRECT_COMMANDS_LAYOUT_PUSH_DATA_TOKEN_NV);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SubsampledImageFormatPropertiesEXT {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub subsampled_image_descriptor_count: u32,
}
structure!(
    SubsampledImageFormatPropertiesEXT,
    SUBSAMPLED_IMAGE_FORMAT_PROPERTIES_EXT,
    ExtendsImageFormatProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDescriptorHeapTensorPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub tensor_descriptor_size: DeviceSize,
    pub tensor_descriptor_alignment: DeviceSize,
    pub tensor_capture_replay_opaque_data_size: usize,
}
structure!(
    PhysicalDeviceDescriptorHeapTensorPropertiesARM,
    PHYSICAL_DEVICE_DESCRIPTOR_HEAP_TENSOR_PROPERTIES_ARM,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorDescriptionARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tiling: TensorTilingARM,
    pub format: Format,
    pub dimension_count: u32,
    pub p_dimensions: *const i64,
    pub p_strides: *const i64,
    pub usage: TensorUsageFlagsARM,
}
structure!(TensorDescriptionARM, TENSOR_DESCRIPTION_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub flags: TensorCreateFlagsARM,
    pub p_description: *const TensorDescriptionARM,
    pub sharing_mode: SharingMode,
    pub queue_family_index_count: u32,
    pub p_queue_family_indices: *const u32,
}
structure!(TensorCreateInfoARM, TENSOR_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorMemoryRequirementsInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor: TensorARM,
}
structure!(TensorMemoryRequirementsInfoARM, TENSOR_MEMORY_REQUIREMENTS_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BindTensorMemoryInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor: TensorARM,
    pub memory: DeviceMemory,
    pub memory_offset: DeviceSize,
}
structure!(BindTensorMemoryInfoARM, BIND_TENSOR_MEMORY_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct WriteDescriptorSetTensorARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor_view_count: u32,
    pub p_tensor_views: *const TensorViewARM,
}
structure!(WriteDescriptorSetTensorARM, WRITE_DESCRIPTOR_SET_TENSOR_ARM, ExtendsWriteDescriptorSet);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorFormatPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub optimal_tiling_tensor_features: FormatFeatureFlags2,
    pub linear_tiling_tensor_features: FormatFeatureFlags2,
}
structure!(TensorFormatPropertiesARM, TENSOR_FORMAT_PROPERTIES_ARM, ExtendsFormatProperties2);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceTensorPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub max_tensor_dimension_count: u32,
    pub max_tensor_elements: u64,
    pub max_per_dimension_tensor_elements: u64,
    pub max_tensor_stride: i64,
    pub max_tensor_size: u64,
    pub max_tensor_shader_access_array_length: u32,
    pub max_tensor_shader_access_size: u32,
    pub max_descriptor_set_storage_tensors: u32,
    pub max_per_stage_descriptor_set_storage_tensors: u32,
    pub max_descriptor_set_update_after_bind_storage_tensors: u32,
    pub max_per_stage_descriptor_update_after_bind_storage_tensors: u32,
    pub shader_storage_tensor_array_non_uniform_indexing_native: Bool32,
    pub shader_tensor_supported_stages: ShaderStageFlags,
}
structure!(
    PhysicalDeviceTensorPropertiesARM,
    PHYSICAL_DEVICE_TENSOR_PROPERTIES_ARM,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorMemoryBarrierARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub src_stage_mask: PipelineStageFlags2,
    pub src_access_mask: AccessFlags2,
    pub dst_stage_mask: PipelineStageFlags2,
    pub dst_access_mask: AccessFlags2,
    pub src_queue_family_index: u32,
    pub dst_queue_family_index: u32,
    pub tensor: TensorARM,
}
structure!(TensorMemoryBarrierARM, TENSOR_MEMORY_BARRIER_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorDependencyInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor_memory_barrier_count: u32,
    pub p_tensor_memory_barriers: *const TensorMemoryBarrierARM,
}
structure!(TensorDependencyInfoARM, TENSOR_DEPENDENCY_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceTensorFeaturesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub tensor_non_packed: Bool32,
    pub shader_tensor_access: Bool32,
    pub shader_storage_tensor_array_dynamic_indexing: Bool32,
    pub shader_storage_tensor_array_non_uniform_indexing: Bool32,
    pub descriptor_binding_storage_tensor_update_after_bind: Bool32,
    pub tensors: Bool32,
}
structure!(
    PhysicalDeviceTensorFeaturesARM,
    PHYSICAL_DEVICE_TENSOR_FEATURES_ARM,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceTensorMemoryRequirementsARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub p_create_info: *const TensorCreateInfoARM,
}
structure!(DeviceTensorMemoryRequirementsARM, DEVICE_TENSOR_MEMORY_REQUIREMENTS_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorCopyARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub dimension_count: u32,
    pub p_src_offset: *const u64,
    pub p_dst_offset: *const u64,
    pub p_extent: *const u64,
}
structure!(TensorCopyARM, TENSOR_COPY_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CopyTensorInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub src_tensor: TensorARM,
    pub dst_tensor: TensorARM,
    pub region_count: u32,
    pub p_regions: *const TensorCopyARM,
}
structure!(CopyTensorInfoARM, COPY_TENSOR_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MemoryDedicatedAllocateInfoTensorARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor: TensorARM,
}
structure!(
    MemoryDedicatedAllocateInfoTensorARM,
    MEMORY_DEDICATED_ALLOCATE_INFO_TENSOR_ARM,
    ExtendsMemoryAllocateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceExternalTensorInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub flags: TensorCreateFlagsARM,
    pub p_description: *const TensorDescriptionARM,
    pub handle_type: ExternalMemoryHandleTypeFlags,
}
structure!(PhysicalDeviceExternalTensorInfoARM, PHYSICAL_DEVICE_EXTERNAL_TENSOR_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ExternalTensorPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub external_memory_properties: ExternalMemoryProperties,
}
structure!(ExternalTensorPropertiesARM, EXTERNAL_TENSOR_PROPERTIES_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ExternalMemoryTensorCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub handle_types: ExternalMemoryHandleTypeFlags,
}
structure!(ExternalMemoryTensorCreateInfoARM, EXTERNAL_MEMORY_TENSOR_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDescriptorBufferTensorFeaturesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub descriptor_buffer_tensor_descriptors: Bool32,
}
structure!(
    PhysicalDeviceDescriptorBufferTensorFeaturesARM,
    PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_TENSOR_FEATURES_ARM,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDescriptorBufferTensorPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub tensor_capture_replay_descriptor_data_size: usize,
    pub tensor_view_capture_replay_descriptor_data_size: usize,
    pub tensor_descriptor_size: usize,
}
structure!(
    PhysicalDeviceDescriptorBufferTensorPropertiesARM,
    PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_TENSOR_PROPERTIES_ARM,
    ExtendsPhysicalDeviceProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DescriptorGetTensorInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor_view: TensorViewARM,
}
structure!(DescriptorGetTensorInfoARM, DESCRIPTOR_GET_TENSOR_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorCaptureDescriptorDataInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor: TensorARM,
}
structure!(TensorCaptureDescriptorDataInfoARM, TENSOR_CAPTURE_DESCRIPTOR_DATA_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorViewCaptureDescriptorDataInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor_view: TensorViewARM,
}
structure!(TensorViewCaptureDescriptorDataInfoARM, TENSOR_VIEW_CAPTURE_DESCRIPTOR_DATA_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FrameBoundaryTensorsARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub tensor_count: u32,
    pub p_tensors: *const TensorARM,
}
structure!(
    FrameBoundaryTensorsARM,
    FRAME_BOUNDARY_TENSORS_ARM,
    ExtendsSubmitInfo,
    ExtendsSubmitInfo2,
    ExtendsPresentInfoKHR,
    ExtendsBindSparseInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDataGraphFeaturesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub data_graph: Bool32,
    pub data_graph_update_after_bind: Bool32,
    pub data_graph_specialization_constants: Bool32,
    pub data_graph_descriptor_buffer: Bool32,
    pub data_graph_shader_module: Bool32,
}
structure!(
    PhysicalDeviceDataGraphFeaturesARM,
    PHYSICAL_DEVICE_DATA_GRAPH_FEATURES_ARM,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineConstantARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub id: u32,
    pub p_constant_data: *const c_void,
}
structure!(DataGraphPipelineConstantARM, DATA_GRAPH_PIPELINE_CONSTANT_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineResourceInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub descriptor_set: u32,
    pub binding: u32,
    pub array_element: u32,
}
structure!(DataGraphPipelineResourceInfoARM, DATA_GRAPH_PIPELINE_RESOURCE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineCompilerControlCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub p_vendor_options: *const c_char,
}
structure!(
    DataGraphPipelineCompilerControlCreateInfoARM,
    DATA_GRAPH_PIPELINE_COMPILER_CONTROL_CREATE_INFO_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub flags: PipelineCreateFlags2KHR,
    pub layout: PipelineLayout,
    pub resource_info_count: u32,
    pub p_resource_infos: *const DataGraphPipelineResourceInfoARM,
}
structure!(DataGraphPipelineCreateInfoARM, DATA_GRAPH_PIPELINE_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineShaderModuleCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub module: ShaderModule,
    pub p_name: *const c_char,
    pub p_specialization_info: *const SpecializationInfo<'static>,
    pub constant_count: u32,
    pub p_constants: *const DataGraphPipelineConstantARM,
}
structure!(DataGraphPipelineShaderModuleCreateInfoARM, DATA_GRAPH_PIPELINE_SHADER_MODULE_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineSessionCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub flags: DataGraphPipelineSessionCreateFlagsARM,
    pub data_graph_pipeline: Pipeline,
}
structure!(DataGraphPipelineSessionCreateInfoARM, DATA_GRAPH_PIPELINE_SESSION_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineSessionBindPointRequirementsInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub session: DataGraphPipelineSessionARM,
}
structure!(
    DataGraphPipelineSessionBindPointRequirementsInfoARM,
    DATA_GRAPH_PIPELINE_SESSION_BIND_POINT_REQUIREMENTS_INFO_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineSessionBindPointRequirementARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub bind_point: DataGraphPipelineSessionBindPointARM,
    pub bind_point_type: DataGraphPipelineSessionBindPointTypeARM,
    pub num_objects: u32,
}
structure!(
    DataGraphPipelineSessionBindPointRequirementARM,
    DATA_GRAPH_PIPELINE_SESSION_BIND_POINT_REQUIREMENT_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineSessionMemoryRequirementsInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub session: DataGraphPipelineSessionARM,
    pub bind_point: DataGraphPipelineSessionBindPointARM,
    pub object_index: u32,
}
structure!(
    DataGraphPipelineSessionMemoryRequirementsInfoARM,
    DATA_GRAPH_PIPELINE_SESSION_MEMORY_REQUIREMENTS_INFO_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct BindDataGraphPipelineSessionMemoryInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub session: DataGraphPipelineSessionARM,
    pub bind_point: DataGraphPipelineSessionBindPointARM,
    pub object_index: u32,
    pub memory: DeviceMemory,
    pub memory_offset: DeviceSize,
}
structure!(BindDataGraphPipelineSessionMemoryInfoARM, BIND_DATA_GRAPH_PIPELINE_SESSION_MEMORY_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub data_graph_pipeline: Pipeline,
}
structure!(DataGraphPipelineInfoARM, DATA_GRAPH_PIPELINE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelinePropertyQueryResultARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub property: DataGraphPipelinePropertyARM,
    pub is_text: Bool32,
    pub data_size: usize,
    pub p_data: *mut c_void,
}
structure!(DataGraphPipelinePropertyQueryResultARM, DATA_GRAPH_PIPELINE_PROPERTY_QUERY_RESULT_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineIdentifierCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub identifier_size: u32,
    pub p_identifier: *const u8,
}
structure!(DataGraphPipelineIdentifierCreateInfoARM, DATA_GRAPH_PIPELINE_IDENTIFIER_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineDispatchInfoARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub flags: DataGraphPipelineDispatchFlagsARM,
}
structure!(DataGraphPipelineDispatchInfoARM, DATA_GRAPH_PIPELINE_DISPATCH_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDataGraphProcessingEngineARM {
    pub ty: PhysicalDeviceDataGraphProcessingEngineTypeARM,
    pub is_foreign: Bool32,
}
structure!(PhysicalDeviceDataGraphProcessingEngineARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDataGraphOperationSupportARM {
    pub operation_type: PhysicalDeviceDataGraphOperationTypeARM,
    pub name: [c_char; 128],
    pub version: u32,
}
structure!(PhysicalDeviceDataGraphOperationSupportARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct QueueFamilyDataGraphPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub engine: PhysicalDeviceDataGraphProcessingEngineARM,
    pub operation: PhysicalDeviceDataGraphOperationSupportARM,
}
structure!(QueueFamilyDataGraphPropertiesARM, QUEUE_FAMILY_DATA_GRAPH_PROPERTIES_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphProcessingEngineCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub processing_engine_count: u32,
    pub p_processing_engines: *mut PhysicalDeviceDataGraphProcessingEngineARM,
}
structure!(
    DataGraphProcessingEngineCreateInfoARM,
    DATA_GRAPH_PROCESSING_ENGINE_CREATE_INFO_ARM,
    ExtendsDescriptorPoolCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceQueueFamilyDataGraphProcessingEngineInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub queue_family_index: u32,
    pub engine_type: PhysicalDeviceDataGraphProcessingEngineTypeARM,
}
structure!(
    PhysicalDeviceQueueFamilyDataGraphProcessingEngineInfoARM,
    PHYSICAL_DEVICE_QUEUE_FAMILY_DATA_GRAPH_PROCESSING_ENGINE_INFO_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct QueueFamilyDataGraphProcessingEnginePropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub foreign_semaphore_handle_types: ExternalSemaphoreHandleTypeFlags,
    pub foreign_memory_handle_types: ExternalMemoryHandleTypeFlags,
}
structure!(
    QueueFamilyDataGraphProcessingEnginePropertiesARM,
    QUEUE_FAMILY_DATA_GRAPH_PROCESSING_ENGINE_PROPERTIES_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineConstantTensorSemiStructuredSparsityInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub dimension: u32,
    pub zero_count: u32,
    pub group_size: u32,
}
structure!(
    DataGraphPipelineConstantTensorSemiStructuredSparsityInfoARM,
    DATA_GRAPH_PIPELINE_CONSTANT_TENSOR_SEMI_STRUCTURED_SPARSITY_INFO_ARM
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphTOSANameQualityARM {
    pub name: [c_char; 128],
    pub quality_flags: DataGraphTOSAQualityFlagsARM,
}
structure!(DataGraphTOSANameQualityARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct QueueFamilyDataGraphTOSAPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub profile_count: u32,
    pub p_profiles: *const DataGraphTOSANameQualityARM,
    pub extension_count: u32,
    pub p_extensions: *const DataGraphTOSANameQualityARM,
    pub level: DataGraphTOSALevelARM,
}
structure!(QueueFamilyDataGraphTOSAPropertiesARM, QUEUE_FAMILY_DATA_GRAPH_TOSA_PROPERTIES_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceShaderReplicatedCompositesFeaturesEXT {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub shader_replicated_composites: Bool32,
}
structure!(
    PhysicalDeviceShaderReplicatedCompositesFeaturesEXT,
    PHYSICAL_DEVICE_SHADER_REPLICATED_COMPOSITES_FEATURES_EXT,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorRollingBackingCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub wraps: [u32; 4],
}
structure!(TensorRollingBackingCreateInfoARM, TENSOR_ROLLING_BACKING_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorExplicitTilingFormatPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub brick16_tiling_tensor_features: FormatFeatureFlags2,
    pub brick8_tiling_tensor_features: FormatFeatureFlags2,
    pub brick4_tiling_tensor_features: FormatFeatureFlags2,
    pub block_utiling_tensor_features: FormatFeatureFlags2,
    pub block_u64k_tiling_tensor_features: FormatFeatureFlags2,
}
structure!(
    TensorExplicitTilingFormatPropertiesARM,
    TENSOR_EXPLICIT_TILING_FORMAT_PROPERTIES_ARM,
    ExtendsFormatProperties2
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceShaderFloat8FeaturesEXT {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub shader_float8: Bool32,
    pub shader_float8_cooperative_matrix: Bool32,
}
structure!(
    PhysicalDeviceShaderFloat8FeaturesEXT,
    PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PhysicalDeviceDataGraphOpticalFlowFeaturesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub data_graph_optical_flow: Bool32,
}
structure!(
    PhysicalDeviceDataGraphOpticalFlowFeaturesARM,
    PHYSICAL_DEVICE_DATA_GRAPH_OPTICAL_FLOW_FEATURES_ARM,
    ExtendsPhysicalDeviceFeatures2,
    ExtendsDeviceCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct QueueFamilyDataGraphOpticalFlowPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub supported_output_grid_sizes: DataGraphOpticalFlowGridSizeFlagsARM,
    pub supported_hint_grid_sizes: DataGraphOpticalFlowGridSizeFlagsARM,
    pub hint_supported: Bool32,
    pub cost_supported: Bool32,
    pub min_width: u32,
    pub min_height: u32,
    pub max_width: u32,
    pub max_height: u32,
}
structure!(QueueFamilyDataGraphOpticalFlowPropertiesARM, QUEUE_FAMILY_DATA_GRAPH_OPTICAL_FLOW_PROPERTIES_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineOpticalFlowCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub width: u32,
    pub height: u32,
    pub image_format: Format,
    pub flow_vector_format: Format,
    pub cost_format: Format,
    pub output_grid_size: DataGraphOpticalFlowGridSizeFlagsARM,
    pub hint_grid_size: DataGraphOpticalFlowGridSizeFlagsARM,
    pub performance_level: DataGraphOpticalFlowPerformanceLevelARM,
    pub flags: DataGraphOpticalFlowCreateFlagsARM,
}
structure!(DataGraphPipelineOpticalFlowCreateInfoARM, DATA_GRAPH_PIPELINE_OPTICAL_FLOW_CREATE_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphOpticalFlowImageFormatPropertiesARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub format: Format,
}
structure!(DataGraphOpticalFlowImageFormatPropertiesARM, DATA_GRAPH_OPTICAL_FLOW_IMAGE_FORMAT_PROPERTIES_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphOpticalFlowImageFormatInfoARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub usage: DataGraphOpticalFlowImageUsageFlagsARM,
}
structure!(
    DataGraphOpticalFlowImageFormatInfoARM,
    DATA_GRAPH_OPTICAL_FLOW_IMAGE_FORMAT_INFO_ARM,
    ExtendsPhysicalDeviceImageFormatInfo2,
    ExtendsImageCreateInfo
);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineOpticalFlowDispatchInfoARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub flags: DataGraphOpticalFlowExecuteFlagsARM,
    pub mean_flow_l1_norm_hint: u32,
}
structure!(DataGraphPipelineOpticalFlowDispatchInfoARM, DATA_GRAPH_PIPELINE_OPTICAL_FLOW_DISPATCH_INFO_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineResourceInfoImageLayoutARM {
    pub s_type: StructureType,
    pub p_next: *const c_void,
    pub layout: ImageLayout,
}
structure!(DataGraphPipelineResourceInfoImageLayoutARM, DATA_GRAPH_PIPELINE_RESOURCE_INFO_IMAGE_LAYOUT_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineSingleNodeConnectionARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub set: u32,
    pub binding: u32,
    pub connection: DataGraphPipelineNodeConnectionTypeARM,
}
structure!(DataGraphPipelineSingleNodeConnectionARM, DATA_GRAPH_PIPELINE_SINGLE_NODE_CONNECTION_ARM);
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DataGraphPipelineSingleNodeCreateInfoARM {
    pub s_type: StructureType,
    pub p_next: *mut c_void,
    pub node_type: DataGraphPipelineNodeTypeARM,
    pub connection_count: u32,
    pub p_connections: *const DataGraphPipelineSingleNodeConnectionARM,
}
structure!(DataGraphPipelineSingleNodeCreateInfoARM, DATA_GRAPH_PIPELINE_SINGLE_NODE_CREATE_INFO_ARM);
function_table!(InstanceFunctions {
    c"vkGetPhysicalDeviceDescriptorSizeEXT" as PFN_vkGetPhysicalDeviceDescriptorSizeEXT => fn get_physical_device_descriptor_size_ext(physical_device: PhysicalDevice, descriptor_type: DescriptorType) -> DeviceSize;
    c"vkGetPhysicalDeviceExternalTensorPropertiesARM" as PFN_vkGetPhysicalDeviceExternalTensorPropertiesARM => fn get_physical_device_external_tensor_properties_arm(physical_device: PhysicalDevice, p_external_tensor_info: *const PhysicalDeviceExternalTensorInfoARM, p_external_tensor_properties: *mut ExternalTensorPropertiesARM) -> ();
    c"vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM" as PFN_vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM => fn get_physical_device_queue_family_data_graph_properties_arm(physical_device: PhysicalDevice, queue_family_index: u32, p_queue_family_data_graph_property_count: *mut u32, p_queue_family_data_graph_properties: *mut QueueFamilyDataGraphPropertiesARM) -> Result;
    c"vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM" as PFN_vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM => fn get_physical_device_queue_family_data_graph_processing_engine_properties_arm(physical_device: PhysicalDevice, p_queue_family_data_graph_processing_engine_info: *const PhysicalDeviceQueueFamilyDataGraphProcessingEngineInfoARM, p_queue_family_data_graph_processing_engine_properties: *mut QueueFamilyDataGraphProcessingEnginePropertiesARM) -> ();
    c"vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM" as PFN_vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM => fn get_physical_device_queue_family_data_graph_engine_operation_properties_arm(physical_device: PhysicalDevice, queue_family_index: u32, p_queue_family_data_graph_properties: *const QueueFamilyDataGraphPropertiesARM, p_properties: *mut BaseOutStructure<'_>) -> Result;
    c"vkGetPhysicalDeviceQueueFamilyDataGraphOpticalFlowImageFormatsARM" as PFN_vkGetPhysicalDeviceQueueFamilyDataGraphOpticalFlowImageFormatsARM => fn get_physical_device_queue_family_data_graph_optical_flow_image_formats_arm(physical_device: PhysicalDevice, queue_family_index: u32, p_queue_family_data_graph_properties: *const QueueFamilyDataGraphPropertiesARM, p_optical_flow_image_format_info: *const DataGraphOpticalFlowImageFormatInfoARM, p_format_count: *mut u32, p_image_format_properties: *mut DataGraphOpticalFlowImageFormatPropertiesARM) -> Result;
});
function_table!(DeviceFunctions {
    c"vkWriteSamplerDescriptorsEXT" as PFN_vkWriteSamplerDescriptorsEXT => fn write_sampler_descriptors_ext(device: Device, sampler_count: u32, p_samplers: *const SamplerCreateInfo<'_>, p_descriptors: *const HostAddressRangeEXT) -> Result;
    c"vkWriteResourceDescriptorsEXT" as PFN_vkWriteResourceDescriptorsEXT => fn write_resource_descriptors_ext(device: Device, resource_count: u32, p_resources: *const ResourceDescriptorInfoEXT, p_descriptors: *const HostAddressRangeEXT) -> Result;
    c"vkCmdBindSamplerHeapEXT" as PFN_vkCmdBindSamplerHeapEXT => fn cmd_bind_sampler_heap_ext(command_buffer: CommandBuffer, p_bind_info: *const BindHeapInfoEXT) -> ();
    c"vkCmdBindResourceHeapEXT" as PFN_vkCmdBindResourceHeapEXT => fn cmd_bind_resource_heap_ext(command_buffer: CommandBuffer, p_bind_info: *const BindHeapInfoEXT) -> ();
    c"vkCmdPushDataEXT" as PFN_vkCmdPushDataEXT => fn cmd_push_data_ext(command_buffer: CommandBuffer, p_push_data_info: *const PushDataInfoEXT) -> ();
    c"vkGetImageOpaqueCaptureDataEXT" as PFN_vkGetImageOpaqueCaptureDataEXT => fn get_image_opaque_capture_data_ext(device: Device, image_count: u32, p_images: *const Image, p_datas: *mut HostAddressRangeEXT) -> Result;
    c"vkRegisterCustomBorderColorEXT" as PFN_vkRegisterCustomBorderColorEXT => fn register_custom_border_color_ext(device: Device, p_border_color: *const SamplerCustomBorderColorCreateInfoEXT<'_>, request_index: Bool32, p_index: *mut u32) -> Result;
    c"vkUnregisterCustomBorderColorEXT" as PFN_vkUnregisterCustomBorderColorEXT => fn unregister_custom_border_color_ext(device: Device, index: u32) -> ();
    c"vkGetTensorOpaqueCaptureDataARM" as PFN_vkGetTensorOpaqueCaptureDataARM => fn get_tensor_opaque_capture_data_arm(device: Device, tensor_count: u32, p_tensors: *const TensorARM, p_datas: *mut HostAddressRangeEXT) -> Result;
    c"vkCreateTensorARM" as PFN_vkCreateTensorARM => fn create_tensor_arm(device: Device, p_create_info: *const TensorCreateInfoARM, p_allocator: *const AllocationCallbacks<'_>, p_tensor: *mut TensorARM) -> Result;
    c"vkDestroyTensorARM" as PFN_vkDestroyTensorARM => fn destroy_tensor_arm(device: Device, tensor: TensorARM, p_allocator: *const AllocationCallbacks<'_>) -> ();
    c"vkCreateTensorViewARM" as PFN_vkCreateTensorViewARM => fn create_tensor_view_arm(device: Device, p_create_info: *const TensorViewCreateInfoARM, p_allocator: *const AllocationCallbacks<'_>, p_view: *mut TensorViewARM) -> Result;
    c"vkDestroyTensorViewARM" as PFN_vkDestroyTensorViewARM => fn destroy_tensor_view_arm(device: Device, tensor_view: TensorViewARM, p_allocator: *const AllocationCallbacks<'_>) -> ();
    c"vkGetTensorMemoryRequirementsARM" as PFN_vkGetTensorMemoryRequirementsARM => fn get_tensor_memory_requirements_arm(device: Device, p_info: *const TensorMemoryRequirementsInfoARM, p_memory_requirements: *mut MemoryRequirements2<'_>) -> ();
    c"vkBindTensorMemoryARM" as PFN_vkBindTensorMemoryARM => fn bind_tensor_memory_arm(device: Device, bind_info_count: u32, p_bind_infos: *const BindTensorMemoryInfoARM) -> Result;
    c"vkGetDeviceTensorMemoryRequirementsARM" as PFN_vkGetDeviceTensorMemoryRequirementsARM => fn get_device_tensor_memory_requirements_arm(device: Device, p_info: *const DeviceTensorMemoryRequirementsARM, p_memory_requirements: *mut MemoryRequirements2<'_>) -> ();
    c"vkCmdCopyTensorARM" as PFN_vkCmdCopyTensorARM => fn cmd_copy_tensor_arm(command_buffer: CommandBuffer, p_copy_tensor_info: *const CopyTensorInfoARM) -> ();
    c"vkGetTensorOpaqueCaptureDescriptorDataARM" as PFN_vkGetTensorOpaqueCaptureDescriptorDataARM => fn get_tensor_opaque_capture_descriptor_data_arm(device: Device, p_info: *const TensorCaptureDescriptorDataInfoARM, p_data: *mut c_void) -> Result;
    c"vkGetTensorViewOpaqueCaptureDescriptorDataARM" as PFN_vkGetTensorViewOpaqueCaptureDescriptorDataARM => fn get_tensor_view_opaque_capture_descriptor_data_arm(device: Device, p_info: *const TensorViewCaptureDescriptorDataInfoARM, p_data: *mut c_void) -> Result;
    c"vkCreateDataGraphPipelinesARM" as PFN_vkCreateDataGraphPipelinesARM => fn create_data_graph_pipelines_arm(device: Device, deferred_operation: DeferredOperationKHR, pipeline_cache: PipelineCache, create_info_count: u32, p_create_infos: *const DataGraphPipelineCreateInfoARM, p_allocator: *const AllocationCallbacks<'_>, p_pipelines: *mut Pipeline) -> Result;
    c"vkCreateDataGraphPipelineSessionARM" as PFN_vkCreateDataGraphPipelineSessionARM => fn create_data_graph_pipeline_session_arm(device: Device, p_create_info: *const DataGraphPipelineSessionCreateInfoARM, p_allocator: *const AllocationCallbacks<'_>, p_session: *mut DataGraphPipelineSessionARM) -> Result;
    c"vkGetDataGraphPipelineSessionBindPointRequirementsARM" as PFN_vkGetDataGraphPipelineSessionBindPointRequirementsARM => fn get_data_graph_pipeline_session_bind_point_requirements_arm(device: Device, p_info: *const DataGraphPipelineSessionBindPointRequirementsInfoARM, p_bind_point_requirement_count: *mut u32, p_bind_point_requirements: *mut DataGraphPipelineSessionBindPointRequirementARM) -> Result;
    c"vkGetDataGraphPipelineSessionMemoryRequirementsARM" as PFN_vkGetDataGraphPipelineSessionMemoryRequirementsARM => fn get_data_graph_pipeline_session_memory_requirements_arm(device: Device, p_info: *const DataGraphPipelineSessionMemoryRequirementsInfoARM, p_memory_requirements: *mut MemoryRequirements2<'_>) -> ();
    c"vkBindDataGraphPipelineSessionMemoryARM" as PFN_vkBindDataGraphPipelineSessionMemoryARM => fn bind_data_graph_pipeline_session_memory_arm(device: Device, bind_info_count: u32, p_bind_infos: *const BindDataGraphPipelineSessionMemoryInfoARM) -> Result;
    c"vkDestroyDataGraphPipelineSessionARM" as PFN_vkDestroyDataGraphPipelineSessionARM => fn destroy_data_graph_pipeline_session_arm(device: Device, session: DataGraphPipelineSessionARM, p_allocator: *const AllocationCallbacks<'_>) -> ();
    c"vkCmdDispatchDataGraphARM" as PFN_vkCmdDispatchDataGraphARM => fn cmd_dispatch_data_graph_arm(command_buffer: CommandBuffer, session: DataGraphPipelineSessionARM, p_info: *const DataGraphPipelineDispatchInfoARM) -> ();
    c"vkGetDataGraphPipelineAvailablePropertiesARM" as PFN_vkGetDataGraphPipelineAvailablePropertiesARM => fn get_data_graph_pipeline_available_properties_arm(device: Device, p_pipeline_info: *const DataGraphPipelineInfoARM, p_properties_count: *mut u32, p_properties: *mut DataGraphPipelinePropertyARM) -> Result;
    c"vkGetDataGraphPipelinePropertiesARM" as PFN_vkGetDataGraphPipelinePropertiesARM => fn get_data_graph_pipeline_properties_arm(device: Device, p_pipeline_info: *const DataGraphPipelineInfoARM, properties_count: u32, p_properties: *mut DataGraphPipelinePropertyQueryResultARM) -> Result;
});
