//! `vkGetPhysicalDeviceProperties` and the structures that extend it.

use softtensor_shader::{MAX_PUSH_CONSTANTS, MAX_WORKGROUP_INVOCATIONS};
use softtensor_tensor::MAX_RANK;

use super::PhysicalDevice;
use crate::core::capabilities::SHADER_STAGES;
use crate::core::limits::{MAX_DESCRIPTORS, MAX_DYNAMIC_BUFFERS, MAX_INLINE_BLOCK_SIZE};
use crate::core::settings::Settings;
use crate::core::structures::fill_text;
use crate::core::{capabilities, limits};
use crate::objects::descriptor::encoded::ENCODED_SIZE;
use crate::objects::image::host_copy;
use crate::objects::memory::{CAPTURE_DATA_SIZE, HOST_POINTER_ALIGNMENT};
use crate::objects::prelude::*;

/// Softtensor has no registered vendor or driver ID, and borrows none.
pub const VENDOR_ID: u32 = 0;
pub const DEVICE_ID: u32 = 0;
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn uuid(text: &str) -> [u8; vk::UUID_SIZE] {
    xxhash_rust::xxh3::xxh3_128(text.as_bytes()).to_le_bytes()
}

fn driver_uuid() -> [u8; vk::UUID_SIZE] {
    uuid(concat!("Softtensor ", env!("CARGO_PKG_VERSION")))
}

/// Applications specialise their shaders for the subgroup size, and key their own caches on this.
pub fn pipeline_cache_uuid(subgroup_size: u32) -> [u8; vk::UUID_SIZE] {
    uuid(&format!("Softtensor {VERSION} with subgroups of {subgroup_size}"))
}

pub fn properties(physical: &PhysicalDevice, properties: &mut vk::PhysicalDeviceProperties) -> Result {
    let mut parts = VERSION.split(['.', '-']).map(|part| part.parse().unwrap_or(0));
    let [major, minor, patch] = [(); 3].map(|()| parts.next().unwrap_or(0));
    *properties = vk::PhysicalDeviceProperties {
        api_version: capabilities::API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        vendor_id: VENDOR_ID,
        device_id: DEVICE_ID,
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: fill_text(physical.settings.profile.device_name),
        pipeline_cache_uuid: pipeline_cache_uuid(physical.settings.subgroup_size),
        limits: limits::core_limits(physical.settings.profile),
        sparse_properties: Default::default(),
    };
    Ok(())
}

pub fn properties2(physical: &PhysicalDevice, out: &mut Output<vk::PhysicalDeviceProperties2>) -> Result {
    out.offer_core(vulkan_1_1(physical));
    out.offer_core(vulkan_1_2(physical));
    out.offer_core(vulkan_1_3(&physical.settings));
    offer_vulkan_1_4(physical, out);
    offer_tensor_properties(out);
    offer_descriptor_memory_properties(out);
    offer_graphics_properties(out);
    offer_maintenance_properties(out);
    out.offer(
        vk::PhysicalDeviceCustomBorderColorPropertiesEXT::default().max_custom_border_color_samplers(1 << 15),
    );
    out.offer(
        vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default()
            .min_imported_host_pointer_alignment(HOST_POINTER_ALIGNMENT),
    );
    out.offer(
        vk::PhysicalDeviceCooperativeMatrixPropertiesKHR::default()
            .cooperative_matrix_supported_stages(vk::ShaderStageFlags::COMPUTE),
    );
    out.offer(vk::PhysicalDeviceRobustness2PropertiesEXT {
        robust_storage_buffer_access_size_alignment: 1,
        robust_uniform_buffer_access_size_alignment: 1,
        ..Default::default()
    });
    properties(physical, &mut out.properties)
}

fn vulkan_1_1(physical: &PhysicalDevice) -> vk::PhysicalDeviceVulkan11Properties<'static> {
    use vk::SubgroupFeatureFlags as Subgroup;
    vk::PhysicalDeviceVulkan11Properties {
        // The profiles lay out resources differently, so they must not share memory.
        device_uuid: uuid(physical.settings.profile.device_name),
        driver_uuid: driver_uuid(),
        subgroup_size: physical.settings.subgroup_size,
        subgroup_supported_stages: SHADER_STAGES,
        subgroup_supported_operations: Subgroup::BASIC
            | Subgroup::VOTE
            | Subgroup::ARITHMETIC
            | Subgroup::BALLOT
            | Subgroup::SHUFFLE
            | Subgroup::SHUFFLE_RELATIVE
            | Subgroup::CLUSTERED
            | Subgroup::QUAD
            | Subgroup::ROTATE_KHR
            | Subgroup::ROTATE_CLUSTERED_KHR,
        subgroup_quad_operations_in_all_stages: vk::TRUE,
        point_clipping_behavior: vk::PointClippingBehavior::ALL_CLIP_PLANES,
        max_multiview_view_count: limits::MAX_VIEWS,
        max_multiview_instance_index: (1 << 27) - 1,
        max_per_set_descriptors: MAX_DESCRIPTORS,
        max_memory_allocation_size: physical.heap_size.max(1 << 30),
        ..Default::default()
    }
}

fn vulkan_1_2(physical: &PhysicalDevice) -> vk::PhysicalDeviceVulkan12Properties<'static> {
    let exact_resolves =
        vk::ResolveModeFlags::SAMPLE_ZERO | vk::ResolveModeFlags::MIN | vk::ResolveModeFlags::MAX;
    vk::PhysicalDeviceVulkan12Properties {
        driver_name: fill_text("Softtensor"),
        driver_info: fill_text(&format!("{VERSION} ({})", physical.settings.isa)),
        conformance_version: physical.settings.conformance_version,
        denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
        rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
        shader_signed_zero_inf_nan_preserve_float16: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float32: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float64: vk::TRUE,
        shader_denorm_preserve_float16: vk::TRUE,
        shader_denorm_preserve_float32: vk::TRUE,
        shader_denorm_preserve_float64: vk::TRUE,
        shader_rounding_mode_rte_float16: vk::TRUE,
        shader_rounding_mode_rte_float32: vk::TRUE,
        shader_rounding_mode_rte_float64: vk::TRUE,
        max_update_after_bind_descriptors_in_all_pools: u32::MAX,
        robust_buffer_access_update_after_bind: vk::TRUE,
        max_per_stage_descriptor_update_after_bind_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_input_attachments: MAX_DESCRIPTORS,
        max_per_stage_update_after_bind_resources: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_update_after_bind_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_update_after_bind_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_images: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_input_attachments: MAX_DESCRIPTORS,
        supported_depth_resolve_modes: exact_resolves | vk::ResolveModeFlags::AVERAGE,
        supported_stencil_resolve_modes: exact_resolves,
        independent_resolve_none: vk::TRUE,
        independent_resolve: vk::TRUE,
        max_timeline_semaphore_value_difference: u64::MAX,
        framebuffer_integer_color_sample_counts: limits::SAMPLE_COUNTS,
        ..Default::default()
    }
}

fn vulkan_1_3(settings: &Settings) -> vk::PhysicalDeviceVulkan13Properties<'static> {
    const INLINE_BLOCKS: u32 = 32;
    let &Settings { profile, subgroup_size, .. } = settings;
    let has_byte_dot = (settings.native_shaders && settings.isa.has_vnni()).into();
    vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: subgroup_size,
        max_subgroup_size: subgroup_size,
        max_compute_workgroup_subgroups: MAX_WORKGROUP_INVOCATIONS / subgroup_size,
        required_subgroup_size_stages: SHADER_STAGES,
        max_inline_uniform_block_size: MAX_INLINE_BLOCK_SIZE,
        max_per_stage_descriptor_inline_uniform_blocks: INLINE_BLOCKS,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
        max_descriptor_set_inline_uniform_blocks: INLINE_BLOCKS,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
        max_inline_uniform_total_size: MAX_INLINE_BLOCK_SIZE * INLINE_BLOCKS,
        integer_dot_product8_bit_unsigned_accelerated: has_byte_dot,
        integer_dot_product8_bit_signed_accelerated: has_byte_dot,
        integer_dot_product8_bit_mixed_signedness_accelerated: has_byte_dot,
        integer_dot_product4x8_bit_packed_unsigned_accelerated: has_byte_dot,
        integer_dot_product4x8_bit_packed_signed_accelerated: has_byte_dot,
        integer_dot_product4x8_bit_packed_mixed_signedness_accelerated: has_byte_dot,
        integer_dot_product_accumulating_saturating8_bit_unsigned_accelerated: has_byte_dot,
        integer_dot_product_accumulating_saturating8_bit_signed_accelerated: has_byte_dot,
        integer_dot_product_accumulating_saturating8_bit_mixed_signedness_accelerated: has_byte_dot,
        integer_dot_product_accumulating_saturating4x8_bit_packed_unsigned_accelerated: has_byte_dot,
        integer_dot_product_accumulating_saturating4x8_bit_packed_signed_accelerated: has_byte_dot,
        integer_dot_product_accumulating_saturating4x8_bit_packed_mixed_signedness_accelerated: has_byte_dot,
        storage_texel_buffer_offset_alignment_bytes: profile.descriptor_offset_alignment,
        uniform_texel_buffer_offset_alignment_bytes: profile.descriptor_offset_alignment,
        max_buffer_size: limits::MAX_BUFFER_SIZE,
        ..Default::default()
    }
}

fn offer_vulkan_1_4(physical: &PhysicalDevice, out: &mut Output<vk::PhysicalDeviceProperties2>) {
    let robust = vk::PipelineRobustnessBufferBehaviorEXT::ROBUST_BUFFER_ACCESS_2;
    // The application's lists of layouts must stay.
    let given =
        out.chained::<vk::PhysicalDeviceVulkan14Properties>().map(|given| **given).unwrap_or_default();
    out.offer_core(vk::PhysicalDeviceVulkan14Properties {
        line_sub_pixel_precision_bits: softtensor_render::SUBPIXEL_BITS,
        max_vertex_attrib_divisor: u32::MAX,
        supports_non_zero_first_instance: vk::TRUE,
        max_push_descriptors: 256,
        dynamic_rendering_local_read_depth_stencil_attachments: vk::TRUE,
        dynamic_rendering_local_read_multisampled_attachments: vk::TRUE,
        depth_stencil_swizzle_one_support: vk::TRUE,
        block_texel_view_compatible_multiple_layers: vk::TRUE,
        max_combined_image_sampler_descriptor_count: 1,
        default_robustness_storage_buffers: robust,
        default_robustness_uniform_buffers: robust,
        default_robustness_vertex_inputs: robust,
        default_robustness_images: vk::PipelineRobustnessImageBehaviorEXT::ROBUST_IMAGE_ACCESS_2,
        copy_src_layout_count: given.copy_src_layout_count,
        p_copy_src_layouts: given.p_copy_src_layouts,
        copy_dst_layout_count: given.copy_dst_layout_count,
        p_copy_dst_layouts: given.p_copy_dst_layouts,
        optimal_tiling_layout_uuid: uuid(physical.settings.profile.device_name),
        identical_memory_type_requirements: vk::TRUE,
        ..Default::default()
    });
    out.fill_host_copy_layouts(host_copy::LAYOUTS);
}

fn offer_graphics_properties(out: &mut Output<vk::PhysicalDeviceProperties2>) {
    out.offer(
        vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT::default().max_vertex_attrib_divisor(u32::MAX),
    );
    out.offer(vk::PhysicalDeviceComputeShaderDerivativesPropertiesKHR::default());
}

fn offer_maintenance_properties(out: &mut Output<vk::PhysicalDeviceProperties2>) {
    out.offer(vk::PhysicalDeviceMaintenance7PropertiesKHR {
        max_descriptor_set_total_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_total_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_total_buffers_dynamic: 2 * MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_update_after_bind_total_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_update_after_bind_total_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_update_after_bind_total_buffers_dynamic: 2 * MAX_DYNAMIC_BUFFERS,
        ..Default::default()
    });
    if let Some(beneath) = out.chained::<vk::PhysicalDeviceLayeredApiPropertiesListKHR>() {
        beneath.layered_api_count = 0;
    }
}

fn offer_tensor_properties(out: &mut Output<vk::PhysicalDeviceProperties2>) {
    out.offer(vk::PhysicalDeviceTensorPropertiesARM {
        max_tensor_dimension_count: MAX_RANK as u32,
        max_tensor_elements: limits::MAX_TENSOR_ELEMENTS,
        max_per_dimension_tensor_elements: limits::MAX_TENSOR_ELEMENTS,
        max_tensor_stride: limits::MAX_TENSOR_SIZE as i64,
        max_tensor_size: limits::MAX_TENSOR_SIZE,
        max_tensor_shader_access_array_length: 256,
        max_tensor_shader_access_size: 256 * 8,
        max_descriptor_set_storage_tensors: MAX_DESCRIPTORS,
        max_per_stage_descriptor_set_storage_tensors: MAX_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_tensors: MAX_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_tensors: MAX_DESCRIPTORS,
        shader_tensor_supported_stages: SHADER_STAGES,
        ..Default::default()
    });
    out.offer(vk::PhysicalDeviceDescriptorBufferTensorPropertiesARM {
        tensor_capture_replay_descriptor_data_size: CAPTURE_DATA_SIZE,
        tensor_view_capture_replay_descriptor_data_size: CAPTURE_DATA_SIZE,
        tensor_descriptor_size: ENCODED_SIZE,
        ..Default::default()
    });
    out.offer(vk::PhysicalDeviceDescriptorHeapTensorPropertiesARM {
        tensor_descriptor_size: ENCODED_SIZE as u64,
        tensor_descriptor_alignment: ENCODED_SIZE as u64,
        tensor_capture_replay_opaque_data_size: CAPTURE_DATA_SIZE,
        ..Default::default()
    });
}

fn offer_descriptor_memory_properties(out: &mut Output<vk::PhysicalDeviceProperties2>) {
    const RANGE: u64 = 1 << 31;
    const SIZE: u64 = ENCODED_SIZE as u64;
    const BINDINGS: u32 = limits::MAX_BOUND_SETS as u32;
    out.offer(vk::PhysicalDeviceDescriptorBufferPropertiesEXT {
        combined_image_sampler_descriptor_single_array: vk::TRUE,
        bufferless_push_descriptors: vk::TRUE,
        allow_sampler_image_view_post_submit_creation: vk::TRUE,
        descriptor_buffer_offset_alignment: 16,
        max_descriptor_buffer_bindings: BINDINGS,
        max_resource_descriptor_buffer_bindings: BINDINGS,
        max_sampler_descriptor_buffer_bindings: BINDINGS,
        max_embedded_immutable_sampler_bindings: BINDINGS,
        max_embedded_immutable_samplers: 2032,
        buffer_capture_replay_descriptor_data_size: CAPTURE_DATA_SIZE,
        image_capture_replay_descriptor_data_size: CAPTURE_DATA_SIZE,
        image_view_capture_replay_descriptor_data_size: CAPTURE_DATA_SIZE,
        sampler_capture_replay_descriptor_data_size: CAPTURE_DATA_SIZE,
        sampler_descriptor_size: ENCODED_SIZE,
        combined_image_sampler_descriptor_size: 2 * ENCODED_SIZE,
        sampled_image_descriptor_size: ENCODED_SIZE,
        storage_image_descriptor_size: ENCODED_SIZE,
        uniform_texel_buffer_descriptor_size: ENCODED_SIZE,
        robust_uniform_texel_buffer_descriptor_size: ENCODED_SIZE,
        storage_texel_buffer_descriptor_size: ENCODED_SIZE,
        robust_storage_texel_buffer_descriptor_size: ENCODED_SIZE,
        uniform_buffer_descriptor_size: ENCODED_SIZE,
        robust_uniform_buffer_descriptor_size: ENCODED_SIZE,
        storage_buffer_descriptor_size: ENCODED_SIZE,
        robust_storage_buffer_descriptor_size: ENCODED_SIZE,
        input_attachment_descriptor_size: ENCODED_SIZE,
        max_sampler_descriptor_buffer_range: RANGE,
        max_resource_descriptor_buffer_range: RANGE,
        sampler_descriptor_buffer_address_space_size: limits::MAX_BUFFER_SIZE,
        resource_descriptor_buffer_address_space_size: limits::MAX_BUFFER_SIZE,
        descriptor_buffer_address_space_size: limits::MAX_BUFFER_SIZE,
        ..Default::default()
    });
    out.offer(vk::PhysicalDeviceDescriptorHeapPropertiesEXT {
        sampler_heap_alignment: SIZE,
        resource_heap_alignment: SIZE,
        max_sampler_heap_size: RANGE,
        max_resource_heap_size: RANGE,
        sampler_descriptor_size: SIZE,
        image_descriptor_size: SIZE,
        buffer_descriptor_size: SIZE,
        sampler_descriptor_alignment: SIZE,
        image_descriptor_alignment: SIZE,
        buffer_descriptor_alignment: SIZE,
        max_push_data_size: MAX_PUSH_CONSTANTS.into(),
        image_capture_replay_opaque_data_size: CAPTURE_DATA_SIZE,
        max_descriptor_heap_embedded_samplers: 2032,
        sampler_ycbcr_conversion_count: 1,
        ..Default::default()
    });
}
