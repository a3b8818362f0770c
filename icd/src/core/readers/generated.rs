// Written by generator/generate.py from vk.xml 1.4.366. Do not edit.

use super::prelude::*;

readers!(vk::ApplicationInfo<'_> {
    application_name: Option<&CStr> = string(p_application_name);
    engine_name: Option<&CStr> = string(p_engine_name);
});
readers!(vk::InstanceCreateInfo<'_> {
    application_info: Option<&Input<vk::ApplicationInfo<'static>>> = optional(p_application_info);
    enabled_layer_names: Vec<&CStr> = strings(pp_enabled_layer_names, enabled_layer_count / 1);
    enabled_extension_names: Vec<&CStr> = strings(pp_enabled_extension_names, enabled_extension_count / 1);
});
readers!(vk::DeviceQueueCreateInfo<'_> {
    queue_priorities: &[f32] = slice(p_queue_priorities, queue_count / 1);
});
readers!(vk::DeviceCreateInfo<'_> {
    queue_create_infos: &[Input<vk::DeviceQueueCreateInfo<'static>>] = slice(p_queue_create_infos, queue_create_info_count / 1);
    enabled_layer_names: Vec<&CStr> = strings(pp_enabled_layer_names, enabled_layer_count / 1);
    enabled_extension_names: Vec<&CStr> = strings(pp_enabled_extension_names, enabled_extension_count / 1);
    enabled_features: Option<&vk::PhysicalDeviceFeatures> = optional(p_enabled_features);
});
readers!(vk::SubmitInfo<'_> {
    wait_semaphores: &[vk::Semaphore] = slice(p_wait_semaphores, wait_semaphore_count / 1);
    wait_dst_stage_mask: &[vk::PipelineStageFlags] = slice(p_wait_dst_stage_mask, wait_semaphore_count / 1);
    command_buffers: &[vk::CommandBuffer] = slice(p_command_buffers, command_buffer_count / 1);
    signal_semaphores: &[vk::Semaphore] = slice(p_signal_semaphores, signal_semaphore_count / 1);
});
readers!(vk::SparseImageMemoryBindInfo<'_> {
    binds: &[vk::SparseImageMemoryBind] = slice(p_binds, bind_count / 1);
});
readers!(vk::SparseBufferMemoryBindInfo<'_> {
    binds: &[vk::SparseMemoryBind] = slice(p_binds, bind_count / 1);
});
readers!(vk::SparseImageOpaqueMemoryBindInfo<'_> {
    binds: &[vk::SparseMemoryBind] = slice(p_binds, bind_count / 1);
});
readers!(vk::BindSparseInfo<'_> {
    wait_semaphores: &[vk::Semaphore] = slice(p_wait_semaphores, wait_semaphore_count / 1);
    buffer_binds: &[Input<vk::SparseBufferMemoryBindInfo<'static>>] = slice(p_buffer_binds, buffer_bind_count / 1);
    image_opaque_binds: &[Input<vk::SparseImageOpaqueMemoryBindInfo<'static>>] = slice(p_image_opaque_binds, image_opaque_bind_count / 1);
    image_binds: &[Input<vk::SparseImageMemoryBindInfo<'static>>] = slice(p_image_binds, image_bind_count / 1);
    signal_semaphores: &[vk::Semaphore] = slice(p_signal_semaphores, signal_semaphore_count / 1);
});
readers!(vk::BufferCreateInfo<'_> {
    queue_family_indices: &[u32] = slice(p_queue_family_indices, queue_family_index_count / 1);
});
readers!(vk::ImageCreateInfo<'_> {
    queue_family_indices: &[u32] = slice(p_queue_family_indices, queue_family_index_count / 1);
});
readers!(vk::CommandBufferBeginInfo<'_> {
    inheritance_info: Option<&Input<vk::CommandBufferInheritanceInfo<'static>>> = optional(p_inheritance_info);
});
readers!(vk::ShaderModuleCreateInfo<'_> {
    code: &[u32] = slice(p_code, code_size / 4);
});
readers!(vk::PipelineCacheCreateInfo<'_> {
    initial_data: &[u8] = slice(p_initial_data, initial_data_size / 1);
});
readers!(vk::SpecializationInfo<'_> {
    map_entries: &[vk::SpecializationMapEntry] = slice(p_map_entries, map_entry_count / 1);
    data: &[u8] = slice(p_data, data_size / 1);
});
readers!(vk::PipelineShaderStageCreateInfo<'_> {
    name: Option<&CStr> = string(p_name);
    specialization_info: Option<&Input<vk::SpecializationInfo<'static>>> = optional(p_specialization_info);
});
readers!(vk::ComputePipelineCreateInfo<'_> {
    stage: &Input<vk::PipelineShaderStageCreateInfo<'static>> = member(stage);
});
readers!(vk::PipelineLayoutCreateInfo<'_> {
    set_layouts: &[vk::DescriptorSetLayout] = slice(p_set_layouts, set_layout_count / 1);
    push_constant_ranges: &[vk::PushConstantRange] = slice(p_push_constant_ranges, push_constant_range_count / 1);
});
readers!(vk::DescriptorPoolCreateInfo<'_> {
    pool_sizes: &[vk::DescriptorPoolSize] = slice(p_pool_sizes, pool_size_count / 1);
});
readers!(vk::DescriptorSetAllocateInfo<'_> {
    set_layouts: &[vk::DescriptorSetLayout] = slice(p_set_layouts, descriptor_set_count / 1);
});
readers!(vk::DescriptorSetLayoutBinding<'_> {
    immutable_samplers: &[vk::Sampler] = slice(p_immutable_samplers, descriptor_count / 1);
});
readers!(vk::DescriptorSetLayoutCreateInfo<'_> {
    bindings: &[Input<vk::DescriptorSetLayoutBinding<'static>>] = slice(p_bindings, binding_count / 1);
});
readers!(vk::WriteDescriptorSet<'_> {
    image_info: &[vk::DescriptorImageInfo] = slice(p_image_info, descriptor_count / 1);
    buffer_info: &[vk::DescriptorBufferInfo] = slice(p_buffer_info, descriptor_count / 1);
    texel_buffer_view: &[vk::BufferView] = slice(p_texel_buffer_view, descriptor_count / 1);
});
readers!(vk::ClearColorValue {
    float32: &[f32; 4] = member(float32);
    int32: &[i32; 4] = member(int32);
    uint32: &[u32; 4] = member(uint32);
});
readers!(vk::PipelineColorBlendStateCreateInfo<'_> {
    attachments: &[vk::PipelineColorBlendAttachmentState] = slice(p_attachments, attachment_count / 1);
});
readers!(vk::PipelineDynamicStateCreateInfo<'_> {
    dynamic_states: &[vk::DynamicState] = slice(p_dynamic_states, dynamic_state_count / 1);
});
readers!(vk::PipelineMultisampleStateCreateInfo<'_> {
    sample_mask: Option<&vk::SampleMask> = optional(p_sample_mask);
});
readers!(vk::PipelineVertexInputStateCreateInfo<'_> {
    vertex_binding_descriptions: &[vk::VertexInputBindingDescription] = slice(p_vertex_binding_descriptions, vertex_binding_description_count / 1);
    vertex_attribute_descriptions: &[vk::VertexInputAttributeDescription] = slice(p_vertex_attribute_descriptions, vertex_attribute_description_count / 1);
});
readers!(vk::PipelineViewportStateCreateInfo<'_> {
    viewports: &[vk::Viewport] = slice(p_viewports, viewport_count / 1);
    scissors: &[vk::Rect2D] = slice(p_scissors, scissor_count / 1);
});
readers!(vk::GraphicsPipelineCreateInfo<'_> {
    stages: &[Input<vk::PipelineShaderStageCreateInfo<'static>>] = slice(p_stages, stage_count / 1);
    vertex_input_state: Option<&Input<vk::PipelineVertexInputStateCreateInfo<'static>>> = optional(p_vertex_input_state);
    input_assembly_state: Option<&Input<vk::PipelineInputAssemblyStateCreateInfo<'static>>> = optional(p_input_assembly_state);
    tessellation_state: Option<&Input<vk::PipelineTessellationStateCreateInfo<'static>>> = optional(p_tessellation_state);
    viewport_state: Option<&Input<vk::PipelineViewportStateCreateInfo<'static>>> = optional(p_viewport_state);
    rasterization_state: Option<&Input<vk::PipelineRasterizationStateCreateInfo<'static>>> = optional(p_rasterization_state);
    multisample_state: Option<&Input<vk::PipelineMultisampleStateCreateInfo<'static>>> = optional(p_multisample_state);
    depth_stencil_state: Option<&Input<vk::PipelineDepthStencilStateCreateInfo<'static>>> = optional(p_depth_stencil_state);
    color_blend_state: Option<&Input<vk::PipelineColorBlendStateCreateInfo<'static>>> = optional(p_color_blend_state);
    dynamic_state: Option<&Input<vk::PipelineDynamicStateCreateInfo<'static>>> = optional(p_dynamic_state);
});
readers!(vk::FramebufferCreateInfo<'_> {
    attachments: &[vk::ImageView] = slice(p_attachments, attachment_count / 1);
});
readers!(vk::SubpassDescription<'_> {
    input_attachments: &[vk::AttachmentReference] = slice(p_input_attachments, input_attachment_count / 1);
    color_attachments: &[vk::AttachmentReference] = slice(p_color_attachments, color_attachment_count / 1);
    resolve_attachments: &[vk::AttachmentReference] = slice(p_resolve_attachments, color_attachment_count / 1);
    depth_stencil_attachment: Option<&vk::AttachmentReference> = optional(p_depth_stencil_attachment);
    preserve_attachments: &[u32] = slice(p_preserve_attachments, preserve_attachment_count / 1);
});
readers!(vk::RenderPassCreateInfo<'_> {
    attachments: &[vk::AttachmentDescription] = slice(p_attachments, attachment_count / 1);
    subpasses: &[Input<vk::SubpassDescription<'static>>] = slice(p_subpasses, subpass_count / 1);
    dependencies: &[vk::SubpassDependency] = slice(p_dependencies, dependency_count / 1);
});
readers!(vk::ClearValue {
    color: &Input<vk::ClearColorValue> = member(color);
    depth_stencil: &vk::ClearDepthStencilValue = member(depth_stencil);
});
readers!(vk::ClearAttachment {
    clear_value: &Input<vk::ClearValue> = member(clear_value);
});
readers!(vk::RenderPassBeginInfo<'_> {
    clear_values: &[Input<vk::ClearValue>] = slice(p_clear_values, clear_value_count / 1);
});
readers!(vk::DeviceGroupSubmitInfo<'_> {
    wait_semaphore_device_indices: &[u32] = slice(p_wait_semaphore_device_indices, wait_semaphore_count / 1);
    command_buffer_device_masks: &[u32] = slice(p_command_buffer_device_masks, command_buffer_count / 1);
    signal_semaphore_device_indices: &[u32] = slice(p_signal_semaphore_device_indices, signal_semaphore_count / 1);
});
readers!(vk::BindBufferMemoryDeviceGroupInfo<'_> {
    device_indices: &[u32] = slice(p_device_indices, device_index_count / 1);
});
readers!(vk::BindImageMemoryDeviceGroupInfo<'_> {
    device_indices: &[u32] = slice(p_device_indices, device_index_count / 1);
    split_instance_bind_regions: &[vk::Rect2D] = slice(p_split_instance_bind_regions, split_instance_bind_region_count / 1);
});
readers!(vk::DeviceGroupDeviceCreateInfo<'_> {
    physical_devices: &[vk::PhysicalDevice] = slice(p_physical_devices, physical_device_count / 1);
});
readers!(vk::DescriptorUpdateTemplateCreateInfo<'_> {
    descriptor_update_entries: &[vk::DescriptorUpdateTemplateEntry] = slice(p_descriptor_update_entries, descriptor_update_entry_count / 1);
});
readers!(vk::DeviceGroupRenderPassBeginInfo<'_> {
    device_render_areas: &[vk::Rect2D] = slice(p_device_render_areas, device_render_area_count / 1);
});
readers!(vk::RenderPassInputAttachmentAspectCreateInfo<'_> {
    aspect_references: &[vk::InputAttachmentAspectReference] = slice(p_aspect_references, aspect_reference_count / 1);
});
readers!(vk::RenderPassMultiviewCreateInfo<'_> {
    view_masks: &[u32] = slice(p_view_masks, subpass_count / 1);
    view_offsets: &[i32] = slice(p_view_offsets, dependency_count / 1);
    correlation_masks: &[u32] = slice(p_correlation_masks, correlation_mask_count / 1);
});
readers!(vk::ImageFormatListCreateInfo<'_> {
    view_formats: &[vk::Format] = slice(p_view_formats, view_format_count / 1);
});
readers!(vk::TimelineSemaphoreSubmitInfo<'_> {
    wait_semaphore_values: &[u64] = slice(p_wait_semaphore_values, wait_semaphore_value_count / 1);
    signal_semaphore_values: &[u64] = slice(p_signal_semaphore_values, signal_semaphore_value_count / 1);
});
readers!(vk::SemaphoreWaitInfo<'_> {
    semaphores: &[vk::Semaphore] = slice(p_semaphores, semaphore_count / 1);
    values: &[u64] = slice(p_values, semaphore_count / 1);
});
readers!(vk::DescriptorSetLayoutBindingFlagsCreateInfo<'_> {
    binding_flags: &[vk::DescriptorBindingFlags] = slice(p_binding_flags, binding_count / 1);
});
readers!(vk::DescriptorSetVariableDescriptorCountAllocateInfo<'_> {
    descriptor_counts: &[u32] = slice(p_descriptor_counts, descriptor_set_count / 1);
});
readers!(vk::SubpassDescription2<'_> {
    input_attachments: &[Input<vk::AttachmentReference2<'static>>] = slice(p_input_attachments, input_attachment_count / 1);
    color_attachments: &[Input<vk::AttachmentReference2<'static>>] = slice(p_color_attachments, color_attachment_count / 1);
    resolve_attachments: &[Input<vk::AttachmentReference2<'static>>] = slice(p_resolve_attachments, color_attachment_count / 1);
    depth_stencil_attachment: Option<&Input<vk::AttachmentReference2<'static>>> = optional(p_depth_stencil_attachment);
    preserve_attachments: &[u32] = slice(p_preserve_attachments, preserve_attachment_count / 1);
});
readers!(vk::RenderPassCreateInfo2<'_> {
    attachments: &[Input<vk::AttachmentDescription2<'static>>] = slice(p_attachments, attachment_count / 1);
    subpasses: &[Input<vk::SubpassDescription2<'static>>] = slice(p_subpasses, subpass_count / 1);
    dependencies: &[Input<vk::SubpassDependency2<'static>>] = slice(p_dependencies, dependency_count / 1);
    correlated_view_masks: &[u32] = slice(p_correlated_view_masks, correlated_view_mask_count / 1);
});
readers!(vk::SubpassDescriptionDepthStencilResolve<'_> {
    depth_stencil_resolve_attachment: Option<&Input<vk::AttachmentReference2<'static>>> = optional(p_depth_stencil_resolve_attachment);
});
readers!(vk::FramebufferAttachmentImageInfo<'_> {
    view_formats: &[vk::Format] = slice(p_view_formats, view_format_count / 1);
});
readers!(vk::RenderPassAttachmentBeginInfo<'_> {
    attachments: &[vk::ImageView] = slice(p_attachments, attachment_count / 1);
});
readers!(vk::FramebufferAttachmentsCreateInfo<'_> {
    attachment_image_infos: &[Input<vk::FramebufferAttachmentImageInfo<'static>>] = slice(p_attachment_image_infos, attachment_image_info_count / 1);
});
readers!(vk::DependencyInfo<'_> {
    memory_barriers: &[Input<vk::MemoryBarrier2<'static>>] = slice(p_memory_barriers, memory_barrier_count / 1);
    buffer_memory_barriers: &[Input<vk::BufferMemoryBarrier2<'static>>] = slice(p_buffer_memory_barriers, buffer_memory_barrier_count / 1);
    image_memory_barriers: &[Input<vk::ImageMemoryBarrier2<'static>>] = slice(p_image_memory_barriers, image_memory_barrier_count / 1);
});
readers!(vk::SubmitInfo2<'_> {
    wait_semaphore_infos: &[Input<vk::SemaphoreSubmitInfo<'static>>] = slice(p_wait_semaphore_infos, wait_semaphore_info_count / 1);
    command_buffer_infos: &[Input<vk::CommandBufferSubmitInfo<'static>>] = slice(p_command_buffer_infos, command_buffer_info_count / 1);
    signal_semaphore_infos: &[Input<vk::SemaphoreSubmitInfo<'static>>] = slice(p_signal_semaphore_infos, signal_semaphore_info_count / 1);
});
readers!(vk::CopyBufferInfo2<'_> {
    regions: &[Input<vk::BufferCopy2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::CopyImageInfo2<'_> {
    regions: &[Input<vk::ImageCopy2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::CopyBufferToImageInfo2<'_> {
    regions: &[Input<vk::BufferImageCopy2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::CopyImageToBufferInfo2<'_> {
    regions: &[Input<vk::BufferImageCopy2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::DeviceBufferMemoryRequirements<'_> {
    create_info: Option<&Input<vk::BufferCreateInfo<'static>>> = optional(p_create_info);
});
readers!(vk::DeviceImageMemoryRequirements<'_> {
    create_info: Option<&Input<vk::ImageCreateInfo<'static>>> = optional(p_create_info);
});
readers!(vk::PipelineCreationFeedbackCreateInfo<'_> {
    pipeline_creation_feedback: Option<&Cell<vk::PipelineCreationFeedback>> = optional(p_pipeline_creation_feedback);
    pipeline_stage_creation_feedbacks: &[Cell<vk::PipelineCreationFeedback>] = slice(p_pipeline_stage_creation_feedbacks, pipeline_stage_creation_feedback_count / 1);
});
readers!(vk::WriteDescriptorSetInlineUniformBlock<'_> {
    data: &[u8] = slice(p_data, data_size / 1);
});
readers!(vk::BlitImageInfo2<'_> {
    regions: &[Input<vk::ImageBlit2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::ResolveImageInfo2<'_> {
    regions: &[Input<vk::ImageResolve2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::RenderingAttachmentInfo<'_> {
    clear_value: &Input<vk::ClearValue> = member(clear_value);
});
readers!(vk::RenderingInfo<'_> {
    color_attachments: &[Input<vk::RenderingAttachmentInfo<'static>>] = slice(p_color_attachments, color_attachment_count / 1);
    depth_attachment: Option<&Input<vk::RenderingAttachmentInfo<'static>>> = optional(p_depth_attachment);
    stencil_attachment: Option<&Input<vk::RenderingAttachmentInfo<'static>>> = optional(p_stencil_attachment);
});
readers!(vk::PipelineRenderingCreateInfo<'_> {
    color_attachment_formats: &[vk::Format] = slice(p_color_attachment_formats, color_attachment_count / 1);
});
readers!(vk::CommandBufferInheritanceRenderingInfo<'_> {
    color_attachment_formats: &[vk::Format] = slice(p_color_attachment_formats, color_attachment_count / 1);
});
readers!(vk::DeviceImageSubresourceInfoKHR<'_> {
    create_info: Option<&Input<vk::ImageCreateInfo<'static>>> = optional(p_create_info);
    subresource: Option<&Input<vk::ImageSubresource2KHR<'static>>> = optional(p_subresource);
});
readers!(vk::BindMemoryStatusKHR<'_> {
    result: Option<&Cell<vk::Result>> = optional(p_result);
});
readers!(vk::PhysicalDeviceHostImageCopyPropertiesEXT<'_> {
    copy_src_layouts: &[Cell<vk::ImageLayout>] = slice(p_copy_src_layouts, copy_src_layout_count / 1);
    copy_dst_layouts: &[Cell<vk::ImageLayout>] = slice(p_copy_dst_layouts, copy_dst_layout_count / 1);
});
readers!(vk::CopyMemoryToImageInfoEXT<'_> {
    regions: &[Input<vk::MemoryToImageCopyEXT<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::CopyImageToMemoryInfoEXT<'_> {
    regions: &[Input<vk::ImageToMemoryCopyEXT<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::CopyImageToImageInfoEXT<'_> {
    regions: &[Input<vk::ImageCopy2<'static>>] = slice(p_regions, region_count / 1);
});
readers!(vk::BindDescriptorSetsInfoKHR<'_> {
    descriptor_sets: &[vk::DescriptorSet] = slice(p_descriptor_sets, descriptor_set_count / 1);
    dynamic_offsets: &[u32] = slice(p_dynamic_offsets, dynamic_offset_count / 1);
});
readers!(vk::PushConstantsInfoKHR<'_> {
    values: &[u8] = slice(p_values, size / 1);
});
readers!(vk::PushDescriptorSetInfoKHR<'_> {
    descriptor_writes: &[Input<vk::WriteDescriptorSet<'static>>] = slice(p_descriptor_writes, descriptor_write_count / 1);
});
readers!(vk::PipelineVertexInputDivisorStateCreateInfoKHR<'_> {
    vertex_binding_divisors: &[vk::VertexInputBindingDivisorDescriptionKHR] = slice(p_vertex_binding_divisors, vertex_binding_divisor_count / 1);
});
readers!(vk::RenderingAreaInfoKHR<'_> {
    color_attachment_formats: &[vk::Format] = slice(p_color_attachment_formats, color_attachment_count / 1);
});
readers!(vk::RenderingAttachmentLocationInfoKHR<'_> {
    color_attachment_locations: &[u32] = slice(p_color_attachment_locations, color_attachment_count / 1);
});
readers!(vk::RenderingInputAttachmentIndexInfoKHR<'_> {
    color_attachment_input_indices: &[u32] = slice(p_color_attachment_input_indices, color_attachment_count / 1);
    depth_input_attachment_index: Option<&u32> = optional(p_depth_input_attachment_index);
    stencil_input_attachment_index: Option<&u32> = optional(p_stencil_input_attachment_index);
});
readers!(vk::SwapchainCreateInfoKHR<'_> {
    queue_family_indices: &[u32] = slice(p_queue_family_indices, queue_family_index_count / 1);
});
readers!(vk::PresentInfoKHR<'_> {
    wait_semaphores: &[vk::Semaphore] = slice(p_wait_semaphores, wait_semaphore_count / 1);
    swapchains: &[vk::SwapchainKHR] = slice(p_swapchains, swapchain_count / 1);
    image_indices: &[u32] = slice(p_image_indices, swapchain_count / 1);
    results: &[Cell<vk::Result>] = slice(p_results, swapchain_count / 1);
});
readers!(vk::DeviceGroupPresentInfoKHR<'_> {
    device_masks: &[u32] = slice(p_device_masks, swapchain_count / 1);
});
readers!(vk::SetDescriptorBufferOffsetsInfoEXT<'_> {
    buffer_indices: &[u32] = slice(p_buffer_indices, set_count / 1);
    offsets: &[vk::DeviceSize] = slice(p_offsets, set_count / 1);
});
readers!(vk::DebugUtilsLabelEXT<'_> {
    label_name: Option<&CStr> = string(p_label_name);
});
readers!(vk::DebugUtilsObjectNameInfoEXT<'_> {
    object_name: Option<&CStr> = string(p_object_name);
});
readers!(vk::DebugUtilsMessengerCallbackDataEXT<'_> {
    message_id_name: Option<&CStr> = string(p_message_id_name);
    message: Option<&CStr> = string(p_message);
    queue_labels: &[Input<vk::DebugUtilsLabelEXT<'static>>] = slice(p_queue_labels, queue_label_count / 1);
    cmd_buf_labels: &[Input<vk::DebugUtilsLabelEXT<'static>>] = slice(p_cmd_buf_labels, cmd_buf_label_count / 1);
    objects: &[Input<vk::DebugUtilsObjectNameInfoEXT<'static>>] = slice(p_objects, object_count / 1);
});
readers!(vk::DebugUtilsObjectTagInfoEXT<'_> {
    tag: &[u8] = slice(p_tag, tag_size / 1);
});
readers!(vk::HostAddressRangeEXT {
    address: &[Cell<u8>] = slice(address, size / 1);
});
readers!(vk::HostAddressRangeConstEXT {
    address: &[u8] = slice(address, size / 1);
});
readers!(vk::ImageDescriptorInfoEXT {
    view: Option<&Input<vk::ImageViewCreateInfo<'static>>> = optional(p_view);
});
readers!(vk::ResourceDescriptorDataEXT {
    image: Option<&Input<vk::ImageDescriptorInfoEXT>> = optional(p_image);
    texel_buffer: Option<&Input<vk::TexelBufferDescriptorInfoEXT>> = optional(p_texel_buffer);
    address_range: Option<&vk::DeviceAddressRangeKHR> = optional(p_address_range);
    tensor_arm: Option<&Input<vk::TensorViewCreateInfoARM>> = optional(p_tensor_arm);
});
readers!(vk::ResourceDescriptorInfoEXT {
    data: &Input<vk::ResourceDescriptorDataEXT> = member(data);
});
readers!(vk::PushDataInfoEXT {
    data: &Input<vk::HostAddressRangeConstEXT> = member(data);
});
readers!(vk::DescriptorMappingSourceConstantOffsetEXT {
    embedded_sampler: Option<&Input<vk::SamplerCreateInfo<'static>>> = optional(p_embedded_sampler);
});
readers!(vk::DescriptorMappingSourcePushIndexEXT {
    embedded_sampler: Option<&Input<vk::SamplerCreateInfo<'static>>> = optional(p_embedded_sampler);
});
readers!(vk::DescriptorMappingSourceIndirectIndexEXT {
    embedded_sampler: Option<&Input<vk::SamplerCreateInfo<'static>>> = optional(p_embedded_sampler);
});
readers!(vk::DescriptorMappingSourceShaderRecordIndexEXT {
    embedded_sampler: Option<&Input<vk::SamplerCreateInfo<'static>>> = optional(p_embedded_sampler);
});
readers!(vk::DescriptorMappingSourceIndirectIndexArrayEXT {
    embedded_sampler: Option<&Input<vk::SamplerCreateInfo<'static>>> = optional(p_embedded_sampler);
});
readers!(vk::DescriptorMappingSourceDataEXT {
    constant_offset: &Input<vk::DescriptorMappingSourceConstantOffsetEXT> = member(constant_offset);
    push_index: &Input<vk::DescriptorMappingSourcePushIndexEXT> = member(push_index);
    indirect_index: &Input<vk::DescriptorMappingSourceIndirectIndexEXT> = member(indirect_index);
    indirect_index_array: &Input<vk::DescriptorMappingSourceIndirectIndexArrayEXT> = member(indirect_index_array);
    heap_data: &vk::DescriptorMappingSourceHeapDataEXT = member(heap_data);
    push_data_offset: &u32 = member(push_data_offset);
    push_address_offset: &u32 = member(push_address_offset);
    indirect_address: &vk::DescriptorMappingSourceIndirectAddressEXT = member(indirect_address);
    shader_record_index: &Input<vk::DescriptorMappingSourceShaderRecordIndexEXT> = member(shader_record_index);
    shader_record_data_offset: &u32 = member(shader_record_data_offset);
    shader_record_address_offset: &u32 = member(shader_record_address_offset);
});
readers!(vk::DescriptorSetAndBindingMappingEXT {
    source_data: &Input<vk::DescriptorMappingSourceDataEXT> = member(source_data);
});
readers!(vk::ShaderDescriptorSetAndBindingMappingInfoEXT {
    mappings: &[Input<vk::DescriptorSetAndBindingMappingEXT>] = slice(p_mappings, mapping_count / 1);
});
readers!(vk::OpaqueCaptureDataCreateInfoEXT {
    data: Option<&Input<vk::HostAddressRangeConstEXT>> = optional(p_data);
});
readers!(vk::CommandBufferInheritanceDescriptorHeapInfoEXT {
    sampler_heap_bind_info: Option<&Input<vk::BindHeapInfoEXT>> = optional(p_sampler_heap_bind_info);
    resource_heap_bind_info: Option<&Input<vk::BindHeapInfoEXT>> = optional(p_resource_heap_bind_info);
});
readers!(vk::SamplerCustomBorderColorCreateInfoEXT<'_> {
    custom_border_color: &Input<vk::ClearColorValue> = member(custom_border_color);
});
readers!(vk::DescriptorDataEXT<'_> {
    sampler: Option<&vk::Sampler> = optional(p_sampler);
    combined_image_sampler: Option<&vk::DescriptorImageInfo> = optional(p_combined_image_sampler);
    input_attachment_image: Option<&vk::DescriptorImageInfo> = optional(p_input_attachment_image);
    sampled_image: Option<&vk::DescriptorImageInfo> = optional(p_sampled_image);
    storage_image: Option<&vk::DescriptorImageInfo> = optional(p_storage_image);
    uniform_texel_buffer: Option<&Input<vk::DescriptorAddressInfoEXT<'static>>> = optional(p_uniform_texel_buffer);
    storage_texel_buffer: Option<&Input<vk::DescriptorAddressInfoEXT<'static>>> = optional(p_storage_texel_buffer);
    uniform_buffer: Option<&Input<vk::DescriptorAddressInfoEXT<'static>>> = optional(p_uniform_buffer);
    storage_buffer: Option<&Input<vk::DescriptorAddressInfoEXT<'static>>> = optional(p_storage_buffer);
    acceleration_structure: &vk::DeviceAddress = member(acceleration_structure);
});
readers!(vk::DescriptorGetInfoEXT<'_> {
    data: &Input<vk::DescriptorDataEXT<'static>> = member(data);
});
readers!(vk::FrameBoundaryEXT<'_> {
    images: &[vk::Image] = slice(p_images, image_count / 1);
    buffers: &[vk::Buffer] = slice(p_buffers, buffer_count / 1);
    tag: &[u8] = slice(p_tag, tag_size / 1);
});
readers!(vk::TensorDescriptionARM {
    dimensions: &[i64] = slice(p_dimensions, dimension_count / 1);
    strides: &[i64] = slice(p_strides, dimension_count / 1);
});
readers!(vk::TensorCreateInfoARM {
    description: Option<&Input<vk::TensorDescriptionARM>> = optional(p_description);
    queue_family_indices: &[u32] = slice(p_queue_family_indices, queue_family_index_count / 1);
});
readers!(vk::WriteDescriptorSetTensorARM {
    tensor_views: &[vk::TensorViewARM] = slice(p_tensor_views, tensor_view_count / 1);
});
readers!(vk::TensorDependencyInfoARM {
    tensor_memory_barriers: &[Input<vk::TensorMemoryBarrierARM>] = slice(p_tensor_memory_barriers, tensor_memory_barrier_count / 1);
});
readers!(vk::DeviceTensorMemoryRequirementsARM {
    create_info: Option<&Input<vk::TensorCreateInfoARM>> = optional(p_create_info);
});
readers!(vk::TensorCopyARM {
    src_offset: &[u64] = slice(p_src_offset, dimension_count / 1);
    dst_offset: &[u64] = slice(p_dst_offset, dimension_count / 1);
    extent: &[u64] = slice(p_extent, dimension_count / 1);
});
readers!(vk::CopyTensorInfoARM {
    regions: &[Input<vk::TensorCopyARM>] = slice(p_regions, region_count / 1);
});
readers!(vk::PhysicalDeviceExternalTensorInfoARM {
    description: Option<&Input<vk::TensorDescriptionARM>> = optional(p_description);
});
readers!(vk::FrameBoundaryTensorsARM {
    tensors: &[vk::TensorARM] = slice(p_tensors, tensor_count / 1);
});
readers!(vk::DataGraphPipelineCompilerControlCreateInfoARM {
    vendor_options: Option<&CStr> = string(p_vendor_options);
});
readers!(vk::DataGraphPipelineCreateInfoARM {
    resource_infos: &[Input<vk::DataGraphPipelineResourceInfoARM>] = slice(p_resource_infos, resource_info_count / 1);
});
readers!(vk::DataGraphPipelineShaderModuleCreateInfoARM {
    name: Option<&CStr> = string(p_name);
    specialization_info: Option<&Input<vk::SpecializationInfo<'static>>> = optional(p_specialization_info);
    constants: &[Input<vk::DataGraphPipelineConstantARM>] = slice(p_constants, constant_count / 1);
});
readers!(vk::DataGraphPipelinePropertyQueryResultARM {
    data: &[Cell<u8>] = slice(p_data, data_size / 1);
});
readers!(vk::DataGraphPipelineIdentifierCreateInfoARM {
    identifier: &[u8] = slice(p_identifier, identifier_size / 1);
});
readers!(vk::DataGraphProcessingEngineCreateInfoARM {
    processing_engines: &[Cell<vk::PhysicalDeviceDataGraphProcessingEngineARM>] = slice(p_processing_engines, processing_engine_count / 1);
});
readers!(vk::DataGraphPipelineSingleNodeCreateInfoARM {
    connections: &[Input<vk::DataGraphPipelineSingleNodeConnectionARM>] = slice(p_connections, connection_count / 1);
});
