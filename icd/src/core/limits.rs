//! The device's limits.

use softtensor_render::{MAX_FRAMEBUFFER_SIDE, MAX_LINE_WIDTH, MAX_POINT_SIZE, SUBPIXEL_BITS};
use softtensor_shader::graphics::{MAX_COLOR_ATTACHMENTS, MAX_DISTANCES, MAX_VERTEX_ATTRIBUTES};
use softtensor_shader::{MAX_PUSH_CONSTANTS, MAX_SHARED_MEMORY, MAX_WORKGROUP_INVOCATIONS};
use softtensor_sys::vk;

use super::profile::Profile;

/// Not a power of two, because the Khronos CTS keeps only its low 32 bits for a dimension.
pub const MAX_TENSOR_ELEMENTS: u64 = (1 << 40) - 1;
/// Also the largest stride. It leaves room for the widest elements and for padding.
pub const MAX_TENSOR_SIZE: u64 = 1 << 44;
pub const MAX_BUFFER_SIZE: u64 = 1 << 44;
/// In the one queue family. Each starts a thread when it is first used.
pub const QUEUE_COUNT: u32 = 4;
pub const MAX_BUFFER_RANGE: u32 = 1 << 31;
pub const MAX_BOUND_SETS: usize = 32;
/// In one set, and of one type in one pipeline.
pub const MAX_DESCRIPTORS: u32 = 1 << 20;
pub const MAX_DYNAMIC_BUFFERS: u32 = 64;
pub const MAX_INLINE_BLOCK_SIZE: u32 = 1 << 16;
pub const MAX_IMAGE_EXTENT: u32 = 16384;
pub const MAX_IMAGE_EXTENT_3D: u32 = 2048;
pub const MAX_IMAGE_LAYERS: u32 = 2048;
pub const MAX_IMAGE_SIZE: u64 = 1 << 40;
pub const MAX_LOD_BIAS: f32 = 16.0;
pub const MAX_ANISOTROPY: f32 = 16.0;
pub const MAX_VERTEX_BINDINGS: u32 = 32;
pub const MAX_VIEWS: u32 = 8;

pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(1 | 4);

pub fn core_limits(profile: &Profile) -> vk::PhysicalDeviceLimits {
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: MAX_IMAGE_EXTENT,
        max_image_dimension2_d: MAX_IMAGE_EXTENT,
        max_image_dimension3_d: MAX_IMAGE_EXTENT_3D,
        max_image_dimension_cube: MAX_IMAGE_EXTENT,
        max_image_array_layers: MAX_IMAGE_LAYERS,
        max_texel_buffer_elements: 1 << 27,
        max_uniform_buffer_range: MAX_BUFFER_RANGE,
        max_storage_buffer_range: MAX_BUFFER_RANGE,
        max_push_constants_size: MAX_PUSH_CONSTANTS,
        // Each allocation is a mapping, and Linux allows a process 65,530 of those.
        max_memory_allocation_count: 1 << 15,
        max_sampler_allocation_count: 1 << 15,
        buffer_image_granularity: profile.resource_alignment,
        max_bound_descriptor_sets: MAX_BOUND_SETS as u32,
        max_per_stage_descriptor_samplers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MAX_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MAX_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MAX_DESCRIPTORS,
        max_per_stage_resources: MAX_DESCRIPTORS,
        max_descriptor_set_samplers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_storage_buffers: MAX_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: MAX_DYNAMIC_BUFFERS,
        max_descriptor_set_sampled_images: MAX_DESCRIPTORS,
        max_descriptor_set_storage_images: MAX_DESCRIPTORS,
        max_compute_shared_memory_size: MAX_SHARED_MEMORY,
        max_compute_work_group_count: softtensor_shader::MAX_WORKGROUP_COUNT,
        max_compute_work_group_invocations: MAX_WORKGROUP_INVOCATIONS,
        max_compute_work_group_size: [MAX_WORKGROUP_INVOCATIONS; 3],
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 8,
        max_sampler_lod_bias: MAX_LOD_BIAS,
        max_sampler_anisotropy: MAX_ANISOTROPY,
        min_memory_map_alignment: 4096,
        min_texel_buffer_offset_alignment: profile.descriptor_offset_alignment,
        min_uniform_buffer_offset_alignment: profile.descriptor_offset_alignment,
        min_storage_buffer_offset_alignment: profile.descriptor_offset_alignment,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        sampled_image_color_sample_counts: SAMPLE_COUNTS,
        sampled_image_integer_sample_counts: SAMPLE_COUNTS,
        sampled_image_depth_sample_counts: SAMPLE_COUNTS,
        sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
        storage_image_sample_counts: vk::SampleCountFlags::TYPE_1,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 64,
        ..graphics_limits()
    }
}

const _: () = assert!(MAX_IMAGE_EXTENT <= MAX_FRAMEBUFFER_SIDE);

fn graphics_limits() -> vk::PhysicalDeviceLimits {
    const VIEWPORT_BOUND: f32 = 2.0 * MAX_IMAGE_EXTENT as f32;
    vk::PhysicalDeviceLimits {
        max_per_stage_descriptor_input_attachments: MAX_DESCRIPTORS,
        max_descriptor_set_input_attachments: MAX_DESCRIPTORS,
        max_vertex_input_attributes: MAX_VERTEX_ATTRIBUTES,
        max_vertex_input_bindings: MAX_VERTEX_BINDINGS,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 4 * MAX_VERTEX_ATTRIBUTES,
        max_fragment_input_components: 4 * MAX_VERTEX_ATTRIBUTES,
        max_fragment_output_attachments: MAX_COLOR_ATTACHMENTS as u32,
        max_fragment_dual_src_attachments: 1,
        max_fragment_combined_output_resources: MAX_DESCRIPTORS,
        sub_pixel_precision_bits: SUBPIXEL_BITS,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: u32::MAX,
        max_viewports: 1,
        max_viewport_dimensions: [MAX_IMAGE_EXTENT; 2],
        viewport_bounds_range: [-VIEWPORT_BOUND, VIEWPORT_BOUND - 1.0],
        min_interpolation_offset: -0.5,
        max_interpolation_offset: 0.4375,
        sub_pixel_interpolation_offset_bits: 4,
        max_framebuffer_width: MAX_IMAGE_EXTENT,
        max_framebuffer_height: MAX_IMAGE_EXTENT,
        max_framebuffer_layers: MAX_IMAGE_LAYERS,
        framebuffer_color_sample_counts: SAMPLE_COUNTS,
        framebuffer_depth_sample_counts: SAMPLE_COUNTS,
        framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
        framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
        max_color_attachments: MAX_COLOR_ATTACHMENTS as u32,
        max_sample_mask_words: 1,
        max_clip_distances: MAX_DISTANCES,
        max_cull_distances: MAX_DISTANCES,
        max_combined_clip_and_cull_distances: MAX_DISTANCES,
        point_size_range: [1.0, MAX_POINT_SIZE],
        line_width_range: [1.0, MAX_LINE_WIDTH],
        point_size_granularity: 1.0 / 128.0,
        line_width_granularity: 1.0 / 128.0,
        standard_sample_locations: vk::TRUE,
        strict_lines: vk::TRUE,
        ..Default::default()
    }
}
