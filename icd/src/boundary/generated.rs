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
readers!(vk::RenderingAreaInfoKHR<'_> {
    color_attachment_formats: &[vk::Format] = slice(p_color_attachment_formats, color_attachment_count / 1);
});
readers!(vk::DeviceGroupPresentInfoKHR<'_> {
    device_masks: &[u32] = slice(p_device_masks, swapchain_count / 1);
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
command! { vkAcquireNextImage2KHR: enter(handle: vk::Device) as &Device, (p_acquire_info: *const vk::AcquireNextImageInfoKHR<'static>, p_image_index: *mut u32) -> vk::Result => |reporter| (&Input<vk::AcquireNextImageInfoKHR<'static>> = required(p_acquire_info, "VUID-vkAcquireNextImage2KHR-pAcquireInfo-parameter")?, &mut u32 = required_mut(p_image_index, "VUID-vkAcquireNextImage2KHR-pImageIndex-parameter")?) -> () }
command! { vkAllocateCommandBuffers: enter(handle: vk::Device) as &Device, (p_allocate_info: *const vk::CommandBufferAllocateInfo<'static>, p_command_buffers: *mut vk::CommandBuffer) -> vk::Result => |reporter| (&Input<vk::CommandBufferAllocateInfo<'static>> = required(p_allocate_info, "VUID-vkAllocateCommandBuffers-pAllocateInfo-parameter")?, &mut [vk::CommandBuffer] = slice_mut(p_command_buffers, (*p_allocate_info).command_buffer_count as usize, "VUID-vkAllocateCommandBuffers-pCommandBuffers-parameter")?) -> () }
command! { vkAllocateDescriptorSets: enter(handle: vk::Device) as &Device, (p_allocate_info: *const vk::DescriptorSetAllocateInfo<'static>, p_descriptor_sets: *mut vk::DescriptorSet) -> vk::Result => |reporter| (&Input<vk::DescriptorSetAllocateInfo<'static>> = required(p_allocate_info, "VUID-vkAllocateDescriptorSets-pAllocateInfo-parameter")?, &mut [vk::DescriptorSet] = slice_mut(p_descriptor_sets, (*p_allocate_info).descriptor_set_count as usize, "VUID-vkAllocateDescriptorSets-pDescriptorSets-parameter")?) -> () }
command! { vkAllocateMemory: enter(handle: vk::Device) as &Device, (p_allocate_info: *const vk::MemoryAllocateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_memory: *mut vk::DeviceMemory) -> vk::Result => |reporter| (&Input<vk::MemoryAllocateInfo<'static>> = required(p_allocate_info, "VUID-vkAllocateMemory-pAllocateInfo-parameter")?, &mut vk::DeviceMemory = required_mut(p_memory, "VUID-vkAllocateMemory-pMemory-parameter")?) -> () }
command! { vkBeginCommandBuffer: enter(handle: vk::CommandBuffer) as &CommandBuffer, (p_begin_info: *const vk::CommandBufferBeginInfo<'static>) -> vk::Result => |reporter| (&Input<vk::CommandBufferBeginInfo<'static>> = required(p_begin_info, "VUID-vkBeginCommandBuffer-pBeginInfo-parameter")?) -> () }
command! { vkBindBufferMemory: enter(handle: vk::Device) as &Device, (buffer: vk::Buffer, memory: vk::DeviceMemory, memory_offset: vk::DeviceSize) -> vk::Result => |reporter| (vk::Buffer = buffer, vk::DeviceMemory = memory, vk::DeviceSize = memory_offset) -> () }
command! { vkBindBufferMemory2: enter(handle: vk::Device) as &Device, (bind_info_count: u32, p_bind_infos: *const vk::BindBufferMemoryInfo<'static>) -> vk::Result => |reporter| (&[Input<vk::BindBufferMemoryInfo<'static>>] = required_slice(p_bind_infos, bind_info_count as usize, "VUID-vkBindBufferMemory2-pBindInfos-parameter")?) -> () }
command! { vkBindDataGraphPipelineSessionMemoryARM: enter(handle: vk::Device) as &Device, (bind_info_count: u32, p_bind_infos: *const vk::BindDataGraphPipelineSessionMemoryInfoARM) -> vk::Result => |reporter| (&[Input<vk::BindDataGraphPipelineSessionMemoryInfoARM>] = required_slice(p_bind_infos, bind_info_count as usize, "VUID-vkBindDataGraphPipelineSessionMemoryARM-pBindInfos-parameter")?) -> () }
command! { vkBindImageMemory: enter(handle: vk::Device) as &Device, (image: vk::Image, memory: vk::DeviceMemory, memory_offset: vk::DeviceSize) -> vk::Result => |reporter| (vk::Image = image, vk::DeviceMemory = memory, vk::DeviceSize = memory_offset) -> () }
command! { vkBindImageMemory2: enter(handle: vk::Device) as &Device, (bind_info_count: u32, p_bind_infos: *const vk::BindImageMemoryInfo<'static>) -> vk::Result => |reporter| (&[Input<vk::BindImageMemoryInfo<'static>>] = required_slice(p_bind_infos, bind_info_count as usize, "VUID-vkBindImageMemory2-pBindInfos-parameter")?) -> () }
command! { vkBindTensorMemoryARM: enter(handle: vk::Device) as &Device, (bind_info_count: u32, p_bind_infos: *const vk::BindTensorMemoryInfoARM) -> vk::Result => |reporter| (&[Input<vk::BindTensorMemoryInfoARM>] = required_slice(p_bind_infos, bind_info_count as usize, "VUID-vkBindTensorMemoryARM-pBindInfos-parameter")?) -> () }
command! { vkCmdBeginDebugUtilsLabelEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (p_label_info: *const vk::DebugUtilsLabelEXT<'static>) -> () => |reporter| (&Input<vk::DebugUtilsLabelEXT<'static>> = required(p_label_info, "VUID-vkCmdBeginDebugUtilsLabelEXT-pLabelInfo-parameter")?) -> () }
command! { vkCmdBeginQuery: record(handle: vk::CommandBuffer) as &mut Recorder, (query_pool: vk::QueryPool, query: u32, flags: vk::QueryControlFlags) -> () => |reporter| (vk::QueryPool = query_pool, u32 = query, vk::QueryControlFlags = flags) -> () }
command! { vkCmdBeginRenderPass: record(handle: vk::CommandBuffer) as &mut Recorder, (p_render_pass_begin: *const vk::RenderPassBeginInfo<'static>, contents: vk::SubpassContents) -> () => |reporter| (&Input<vk::RenderPassBeginInfo<'static>> = required(p_render_pass_begin, "VUID-vkCmdBeginRenderPass-pRenderPassBegin-parameter")?, vk::SubpassContents = contents) -> () }
command! { vkCmdBeginRenderPass2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_render_pass_begin: *const vk::RenderPassBeginInfo<'static>, p_subpass_begin_info: *const vk::SubpassBeginInfo<'static>) -> () => |reporter| (&Input<vk::RenderPassBeginInfo<'static>> = required(p_render_pass_begin, "VUID-vkCmdBeginRenderPass2-pRenderPassBegin-parameter")?, &Input<vk::SubpassBeginInfo<'static>> = required(p_subpass_begin_info, "VUID-vkCmdBeginRenderPass2-pSubpassBeginInfo-parameter")?) -> () }
command! { vkCmdBeginRendering: record(handle: vk::CommandBuffer) as &mut Recorder, (p_rendering_info: *const vk::RenderingInfo<'static>) -> () => |reporter| (&Input<vk::RenderingInfo<'static>> = required(p_rendering_info, "VUID-vkCmdBeginRendering-pRenderingInfo-parameter")?) -> () }
command! { vkCmdBindDescriptorBufferEmbeddedSamplersEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (pipeline_bind_point: vk::PipelineBindPoint, layout: vk::PipelineLayout, set: u32) -> () => |reporter| (vk::PipelineBindPoint = pipeline_bind_point, vk::PipelineLayout = layout, u32 = set) -> () }
command! { vkCmdBindDescriptorBuffersEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer_count: u32, p_binding_infos: *const vk::DescriptorBufferBindingInfoEXT<'static>) -> () => |reporter| (&[Input<vk::DescriptorBufferBindingInfoEXT<'static>>] = required_slice(p_binding_infos, buffer_count as usize, "VUID-vkCmdBindDescriptorBuffersEXT-pBindingInfos-parameter")?) -> () }
command! { vkCmdBindDescriptorSets: record(handle: vk::CommandBuffer) as &mut Recorder, (pipeline_bind_point: vk::PipelineBindPoint, layout: vk::PipelineLayout, first_set: u32, descriptor_set_count: u32, p_descriptor_sets: *const vk::DescriptorSet, dynamic_offset_count: u32, p_dynamic_offsets: *const u32) -> () => |reporter| (vk::PipelineBindPoint = pipeline_bind_point, vk::PipelineLayout = layout, u32 = first_set, &[vk::DescriptorSet] = required_slice(p_descriptor_sets, descriptor_set_count as usize, "VUID-vkCmdBindDescriptorSets-pDescriptorSets-parameter")?, &[u32] = required_slice(p_dynamic_offsets, dynamic_offset_count as usize, "VUID-vkCmdBindDescriptorSets-pDynamicOffsets-parameter")?) -> () }
command! { vkCmdBindIndexBuffer: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize, index_type: vk::IndexType) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset, vk::IndexType = index_type) -> () }
command! { vkCmdBindIndexBuffer2: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize, size: vk::DeviceSize, index_type: vk::IndexType) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset, vk::DeviceSize = size, vk::IndexType = index_type) -> () }
command! { vkCmdBindPipeline: record(handle: vk::CommandBuffer) as &mut Recorder, (pipeline_bind_point: vk::PipelineBindPoint, pipeline: vk::Pipeline) -> () => |reporter| (vk::PipelineBindPoint = pipeline_bind_point, vk::Pipeline = pipeline) -> () }
command! { vkCmdBindResourceHeapEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (p_bind_info: *const vk::BindHeapInfoEXT) -> () => |reporter| (&Input<vk::BindHeapInfoEXT> = required(p_bind_info, "VUID-vkCmdBindResourceHeapEXT-pBindInfo-parameter")?) -> () }
command! { vkCmdBindSamplerHeapEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (p_bind_info: *const vk::BindHeapInfoEXT) -> () => |reporter| (&Input<vk::BindHeapInfoEXT> = required(p_bind_info, "VUID-vkCmdBindSamplerHeapEXT-pBindInfo-parameter")?) -> () }
command! { vkCmdBindVertexBuffers: record(handle: vk::CommandBuffer) as &mut Recorder, (first_binding: u32, binding_count: u32, p_buffers: *const vk::Buffer, p_offsets: *const vk::DeviceSize) -> () => |reporter| (u32 = first_binding, &[vk::Buffer] = required_slice(p_buffers, binding_count as usize, "VUID-vkCmdBindVertexBuffers-pBuffers-parameter")?, &[vk::DeviceSize] = required_slice(p_offsets, binding_count as usize, "VUID-vkCmdBindVertexBuffers-pOffsets-parameter")?) -> () }
command! { vkCmdBindVertexBuffers2: record(handle: vk::CommandBuffer) as &mut Recorder, (first_binding: u32, binding_count: u32, p_buffers: *const vk::Buffer, p_offsets: *const vk::DeviceSize, p_sizes: *const vk::DeviceSize, p_strides: *const vk::DeviceSize) -> () => |reporter| (u32 = first_binding, &[vk::Buffer] = required_slice(p_buffers, binding_count as usize, "VUID-vkCmdBindVertexBuffers2-pBuffers-parameter")?, &[vk::DeviceSize] = required_slice(p_offsets, binding_count as usize, "VUID-vkCmdBindVertexBuffers2-pOffsets-parameter")?, &[vk::DeviceSize] = slice(p_sizes, binding_count as usize), &[vk::DeviceSize] = slice(p_strides, binding_count as usize)) -> () }
command! { vkCmdBlitImage: record(handle: vk::CommandBuffer) as &mut Recorder, (src_image: vk::Image, src_image_layout: vk::ImageLayout, dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *const vk::ImageBlit, filter: vk::Filter) -> () => |reporter| (vk::Image = src_image, vk::ImageLayout = src_image_layout, vk::Image = dst_image, vk::ImageLayout = dst_image_layout, &[vk::ImageBlit] = required_slice(p_regions, region_count as usize, "VUID-vkCmdBlitImage-pRegions-parameter")?, vk::Filter = filter) -> () }
command! { vkCmdBlitImage2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_blit_image_info: *const vk::BlitImageInfo2<'static>) -> () => |reporter| (&Input<vk::BlitImageInfo2<'static>> = required(p_blit_image_info, "VUID-vkCmdBlitImage2-pBlitImageInfo-parameter")?) -> () }
command! { vkCmdClearAttachments: record(handle: vk::CommandBuffer) as &mut Recorder, (attachment_count: u32, p_attachments: *const vk::ClearAttachment, rect_count: u32, p_rects: *const vk::ClearRect) -> () => |reporter| (&[Input<vk::ClearAttachment>] = required_slice(p_attachments, attachment_count as usize, "VUID-vkCmdClearAttachments-pAttachments-parameter")?, &[vk::ClearRect] = required_slice(p_rects, rect_count as usize, "VUID-vkCmdClearAttachments-pRects-parameter")?) -> () }
command! { vkCmdClearColorImage: record(handle: vk::CommandBuffer) as &mut Recorder, (image: vk::Image, image_layout: vk::ImageLayout, p_color: *const vk::ClearColorValue, range_count: u32, p_ranges: *const vk::ImageSubresourceRange) -> () => |reporter| (vk::Image = image, vk::ImageLayout = image_layout, &Input<vk::ClearColorValue> = required(p_color, "VUID-vkCmdClearColorImage-pColor-04961")?, &[vk::ImageSubresourceRange] = required_slice(p_ranges, range_count as usize, "VUID-vkCmdClearColorImage-pRanges-parameter")?) -> () }
command! { vkCmdClearDepthStencilImage: record(handle: vk::CommandBuffer) as &mut Recorder, (image: vk::Image, image_layout: vk::ImageLayout, p_depth_stencil: *const vk::ClearDepthStencilValue, range_count: u32, p_ranges: *const vk::ImageSubresourceRange) -> () => |reporter| (vk::Image = image, vk::ImageLayout = image_layout, &vk::ClearDepthStencilValue = required(p_depth_stencil, "VUID-vkCmdClearDepthStencilImage-pDepthStencil-parameter")?, &[vk::ImageSubresourceRange] = required_slice(p_ranges, range_count as usize, "VUID-vkCmdClearDepthStencilImage-pRanges-parameter")?) -> () }
command! { vkCmdCopyBuffer: record(handle: vk::CommandBuffer) as &mut Recorder, (src_buffer: vk::Buffer, dst_buffer: vk::Buffer, region_count: u32, p_regions: *const vk::BufferCopy) -> () => |reporter| (vk::Buffer = src_buffer, vk::Buffer = dst_buffer, &[vk::BufferCopy] = required_slice(p_regions, region_count as usize, "VUID-vkCmdCopyBuffer-pRegions-parameter")?) -> () }
command! { vkCmdCopyBuffer2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_copy_buffer_info: *const vk::CopyBufferInfo2<'static>) -> () => |reporter| (&Input<vk::CopyBufferInfo2<'static>> = required(p_copy_buffer_info, "VUID-vkCmdCopyBuffer2-pCopyBufferInfo-parameter")?) -> () }
command! { vkCmdCopyBufferToImage: record(handle: vk::CommandBuffer) as &mut Recorder, (src_buffer: vk::Buffer, dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *const vk::BufferImageCopy) -> () => |reporter| (vk::Buffer = src_buffer, vk::Image = dst_image, vk::ImageLayout = dst_image_layout, &[vk::BufferImageCopy] = required_slice(p_regions, region_count as usize, "VUID-vkCmdCopyBufferToImage-pRegions-parameter")?) -> () }
command! { vkCmdCopyBufferToImage2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_copy_buffer_to_image_info: *const vk::CopyBufferToImageInfo2<'static>) -> () => |reporter| (&Input<vk::CopyBufferToImageInfo2<'static>> = required(p_copy_buffer_to_image_info, "VUID-vkCmdCopyBufferToImage2-pCopyBufferToImageInfo-parameter")?) -> () }
command! { vkCmdCopyImage: record(handle: vk::CommandBuffer) as &mut Recorder, (src_image: vk::Image, src_image_layout: vk::ImageLayout, dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *const vk::ImageCopy) -> () => |reporter| (vk::Image = src_image, vk::ImageLayout = src_image_layout, vk::Image = dst_image, vk::ImageLayout = dst_image_layout, &[vk::ImageCopy] = required_slice(p_regions, region_count as usize, "VUID-vkCmdCopyImage-pRegions-parameter")?) -> () }
command! { vkCmdCopyImage2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_copy_image_info: *const vk::CopyImageInfo2<'static>) -> () => |reporter| (&Input<vk::CopyImageInfo2<'static>> = required(p_copy_image_info, "VUID-vkCmdCopyImage2-pCopyImageInfo-parameter")?) -> () }
command! { vkCmdCopyImageToBuffer: record(handle: vk::CommandBuffer) as &mut Recorder, (src_image: vk::Image, src_image_layout: vk::ImageLayout, dst_buffer: vk::Buffer, region_count: u32, p_regions: *const vk::BufferImageCopy) -> () => |reporter| (vk::Image = src_image, vk::ImageLayout = src_image_layout, vk::Buffer = dst_buffer, &[vk::BufferImageCopy] = required_slice(p_regions, region_count as usize, "VUID-vkCmdCopyImageToBuffer-pRegions-parameter")?) -> () }
command! { vkCmdCopyImageToBuffer2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_copy_image_to_buffer_info: *const vk::CopyImageToBufferInfo2<'static>) -> () => |reporter| (&Input<vk::CopyImageToBufferInfo2<'static>> = required(p_copy_image_to_buffer_info, "VUID-vkCmdCopyImageToBuffer2-pCopyImageToBufferInfo-parameter")?) -> () }
command! { vkCmdCopyQueryPoolResults: record(handle: vk::CommandBuffer) as &mut Recorder, (query_pool: vk::QueryPool, first_query: u32, query_count: u32, dst_buffer: vk::Buffer, dst_offset: vk::DeviceSize, stride: vk::DeviceSize, flags: vk::QueryResultFlags) -> () => |reporter| (vk::QueryPool = query_pool, u32 = first_query, u32 = query_count, vk::Buffer = dst_buffer, vk::DeviceSize = dst_offset, vk::DeviceSize = stride, vk::QueryResultFlags = flags) -> () }
command! { vkCmdCopyTensorARM: record(handle: vk::CommandBuffer) as &mut Recorder, (p_copy_tensor_info: *const vk::CopyTensorInfoARM) -> () => |reporter| (&Input<vk::CopyTensorInfoARM> = required(p_copy_tensor_info, "VUID-vkCmdCopyTensorARM-pCopyTensorInfo-parameter")?) -> () }
command! { vkCmdDispatch: record(handle: vk::CommandBuffer) as &mut Recorder, (group_count_x: u32, group_count_y: u32, group_count_z: u32) -> () => |reporter| (u32 = group_count_x, u32 = group_count_y, u32 = group_count_z) -> () }
command! { vkCmdDispatchBase: record(handle: vk::CommandBuffer) as &mut Recorder, (base_group_x: u32, base_group_y: u32, base_group_z: u32, group_count_x: u32, group_count_y: u32, group_count_z: u32) -> () => |reporter| (u32 = base_group_x, u32 = base_group_y, u32 = base_group_z, u32 = group_count_x, u32 = group_count_y, u32 = group_count_z) -> () }
command! { vkCmdDispatchDataGraphARM: record(handle: vk::CommandBuffer) as &mut Recorder, (session: vk::DataGraphPipelineSessionARM, p_info: *const vk::DataGraphPipelineDispatchInfoARM) -> () => |reporter| (vk::DataGraphPipelineSessionARM = session, Option<&Input<vk::DataGraphPipelineDispatchInfoARM>> = optional(p_info)) -> () }
command! { vkCmdDispatchIndirect: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset) -> () }
command! { vkCmdDraw: record(handle: vk::CommandBuffer) as &mut Recorder, (vertex_count: u32, instance_count: u32, first_vertex: u32, first_instance: u32) -> () => |reporter| (u32 = vertex_count, u32 = instance_count, u32 = first_vertex, u32 = first_instance) -> () }
command! { vkCmdDrawIndexed: record(handle: vk::CommandBuffer) as &mut Recorder, (index_count: u32, instance_count: u32, first_index: u32, vertex_offset: i32, first_instance: u32) -> () => |reporter| (u32 = index_count, u32 = instance_count, u32 = first_index, i32 = vertex_offset, u32 = first_instance) -> () }
command! { vkCmdDrawIndexedIndirect: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize, draw_count: u32, stride: u32) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset, u32 = draw_count, u32 = stride) -> () }
command! { vkCmdDrawIndexedIndirectCount: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize, count_buffer: vk::Buffer, count_buffer_offset: vk::DeviceSize, max_draw_count: u32, stride: u32) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset, vk::Buffer = count_buffer, vk::DeviceSize = count_buffer_offset, u32 = max_draw_count, u32 = stride) -> () }
command! { vkCmdDrawIndirect: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize, draw_count: u32, stride: u32) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset, u32 = draw_count, u32 = stride) -> () }
command! { vkCmdDrawIndirectCount: record(handle: vk::CommandBuffer) as &mut Recorder, (buffer: vk::Buffer, offset: vk::DeviceSize, count_buffer: vk::Buffer, count_buffer_offset: vk::DeviceSize, max_draw_count: u32, stride: u32) -> () => |reporter| (vk::Buffer = buffer, vk::DeviceSize = offset, vk::Buffer = count_buffer, vk::DeviceSize = count_buffer_offset, u32 = max_draw_count, u32 = stride) -> () }
command! { vkCmdEndDebugUtilsLabelEXT: record(handle: vk::CommandBuffer) as &mut Recorder, () -> () => |reporter| () -> () }
command! { vkCmdEndQuery: record(handle: vk::CommandBuffer) as &mut Recorder, (query_pool: vk::QueryPool, query: u32) -> () => |reporter| (vk::QueryPool = query_pool, u32 = query) -> () }
command! { vkCmdEndRenderPass: record(handle: vk::CommandBuffer) as &mut Recorder, () -> () => |reporter| () -> () }
command! { vkCmdEndRenderPass2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_subpass_end_info: *const vk::SubpassEndInfo<'static>) -> () => |reporter| (&Input<vk::SubpassEndInfo<'static>> = required(p_subpass_end_info, "VUID-vkCmdEndRenderPass2-pSubpassEndInfo-parameter")?) -> () }
command! { vkCmdEndRendering: record(handle: vk::CommandBuffer) as &mut Recorder, () -> () => |reporter| () -> () }
command! { vkCmdExecuteCommands: record(handle: vk::CommandBuffer) as &mut Recorder, (command_buffer_count: u32, p_command_buffers: *const vk::CommandBuffer) -> () => |reporter| (&[vk::CommandBuffer] = required_slice(p_command_buffers, command_buffer_count as usize, "VUID-vkCmdExecuteCommands-pCommandBuffers-parameter")?) -> () }
command! { vkCmdFillBuffer: record(handle: vk::CommandBuffer) as &mut Recorder, (dst_buffer: vk::Buffer, dst_offset: vk::DeviceSize, size: vk::DeviceSize, data: u32) -> () => |reporter| (vk::Buffer = dst_buffer, vk::DeviceSize = dst_offset, vk::DeviceSize = size, u32 = data) -> () }
command! { vkCmdInsertDebugUtilsLabelEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (p_label_info: *const vk::DebugUtilsLabelEXT<'static>) -> () => |reporter| (&Input<vk::DebugUtilsLabelEXT<'static>> = required(p_label_info, "VUID-vkCmdInsertDebugUtilsLabelEXT-pLabelInfo-parameter")?) -> () }
command! { vkCmdNextSubpass: record(handle: vk::CommandBuffer) as &mut Recorder, (contents: vk::SubpassContents) -> () => |reporter| (vk::SubpassContents = contents) -> () }
command! { vkCmdNextSubpass2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_subpass_begin_info: *const vk::SubpassBeginInfo<'static>, p_subpass_end_info: *const vk::SubpassEndInfo<'static>) -> () => |reporter| (&Input<vk::SubpassBeginInfo<'static>> = required(p_subpass_begin_info, "VUID-vkCmdNextSubpass2-pSubpassBeginInfo-parameter")?, &Input<vk::SubpassEndInfo<'static>> = required(p_subpass_end_info, "VUID-vkCmdNextSubpass2-pSubpassEndInfo-parameter")?) -> () }
command! { vkCmdPipelineBarrier: record(handle: vk::CommandBuffer) as &mut Recorder, (src_stage_mask: vk::PipelineStageFlags, dst_stage_mask: vk::PipelineStageFlags, dependency_flags: vk::DependencyFlags, memory_barrier_count: u32, p_memory_barriers: *const vk::MemoryBarrier<'static>, buffer_memory_barrier_count: u32, p_buffer_memory_barriers: *const vk::BufferMemoryBarrier<'static>, image_memory_barrier_count: u32, p_image_memory_barriers: *const vk::ImageMemoryBarrier<'static>) -> () => |reporter| (vk::PipelineStageFlags = src_stage_mask, vk::PipelineStageFlags = dst_stage_mask, vk::DependencyFlags = dependency_flags, &[Input<vk::MemoryBarrier<'static>>] = required_slice(p_memory_barriers, memory_barrier_count as usize, "VUID-vkCmdPipelineBarrier-pMemoryBarriers-parameter")?, &[Input<vk::BufferMemoryBarrier<'static>>] = required_slice(p_buffer_memory_barriers, buffer_memory_barrier_count as usize, "VUID-vkCmdPipelineBarrier-pBufferMemoryBarriers-parameter")?, &[Input<vk::ImageMemoryBarrier<'static>>] = required_slice(p_image_memory_barriers, image_memory_barrier_count as usize, "VUID-vkCmdPipelineBarrier-pImageMemoryBarriers-parameter")?) -> () }
command! { vkCmdPipelineBarrier2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_dependency_info: *const vk::DependencyInfo<'static>) -> () => |reporter| (&Input<vk::DependencyInfo<'static>> = required(p_dependency_info, "VUID-vkCmdPipelineBarrier2-pDependencyInfo-parameter")?) -> () }
command! { vkCmdPushConstants: record(handle: vk::CommandBuffer) as &mut Recorder, (layout: vk::PipelineLayout, stage_flags: vk::ShaderStageFlags, offset: u32, size: u32, p_values: *const c_void) -> () => |reporter| (vk::PipelineLayout = layout, vk::ShaderStageFlags = stage_flags, u32 = offset, &[u8] = required_slice(p_values, size as usize, "VUID-vkCmdPushConstants-pValues-parameter")?) -> () }
command! { vkCmdPushDataEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (p_push_data_info: *const vk::PushDataInfoEXT) -> () => |reporter| (&Input<vk::PushDataInfoEXT> = required(p_push_data_info, "VUID-vkCmdPushDataEXT-pPushDataInfo-parameter")?) -> () }
command! { vkCmdPushDescriptorSet: record(handle: vk::CommandBuffer) as &mut Recorder, (pipeline_bind_point: vk::PipelineBindPoint, layout: vk::PipelineLayout, set: u32, descriptor_write_count: u32, p_descriptor_writes: *const vk::WriteDescriptorSet<'static>) -> () => |reporter| (vk::PipelineBindPoint = pipeline_bind_point, vk::PipelineLayout = layout, u32 = set, &[Input<vk::WriteDescriptorSet<'static>>] = required_slice(p_descriptor_writes, descriptor_write_count as usize, "VUID-vkCmdPushDescriptorSet-pDescriptorWrites-parameter")?) -> () }
command! { vkCmdPushDescriptorSetWithTemplate: record(handle: vk::CommandBuffer) as &mut Recorder, (descriptor_update_template: vk::DescriptorUpdateTemplate, layout: vk::PipelineLayout, set: u32, p_data: *const c_void) -> () => |reporter| (vk::DescriptorUpdateTemplate = descriptor_update_template, vk::PipelineLayout = layout, u32 = set, *const c_void = p_data) -> () }
command! { vkCmdResetEvent: record(handle: vk::CommandBuffer) as &mut Recorder, (event: vk::Event, stage_mask: vk::PipelineStageFlags) -> () => |reporter| (vk::Event = event, vk::PipelineStageFlags = stage_mask) -> () }
command! { vkCmdResetEvent2: record(handle: vk::CommandBuffer) as &mut Recorder, (event: vk::Event, stage_mask: vk::PipelineStageFlags2) -> () => |reporter| (vk::Event = event, vk::PipelineStageFlags2 = stage_mask) -> () }
command! { vkCmdResetQueryPool: record(handle: vk::CommandBuffer) as &mut Recorder, (query_pool: vk::QueryPool, first_query: u32, query_count: u32) -> () => |reporter| (vk::QueryPool = query_pool, u32 = first_query, u32 = query_count) -> () }
command! { vkCmdResolveImage: record(handle: vk::CommandBuffer) as &mut Recorder, (src_image: vk::Image, src_image_layout: vk::ImageLayout, dst_image: vk::Image, dst_image_layout: vk::ImageLayout, region_count: u32, p_regions: *const vk::ImageResolve) -> () => |reporter| (vk::Image = src_image, vk::ImageLayout = src_image_layout, vk::Image = dst_image, vk::ImageLayout = dst_image_layout, &[vk::ImageResolve] = required_slice(p_regions, region_count as usize, "VUID-vkCmdResolveImage-pRegions-parameter")?) -> () }
command! { vkCmdResolveImage2: record(handle: vk::CommandBuffer) as &mut Recorder, (p_resolve_image_info: *const vk::ResolveImageInfo2<'static>) -> () => |reporter| (&Input<vk::ResolveImageInfo2<'static>> = required(p_resolve_image_info, "VUID-vkCmdResolveImage2-pResolveImageInfo-parameter")?) -> () }
command! { vkCmdSetBlendConstants: record(handle: vk::CommandBuffer) as &mut Recorder, (blend_constants: *const f32) -> () => |reporter| (*const f32 = blend_constants) -> () }
command! { vkCmdSetCullMode: record(handle: vk::CommandBuffer) as &mut Recorder, (cull_mode: vk::CullModeFlags) -> () => |reporter| (vk::CullModeFlags = cull_mode) -> () }
command! { vkCmdSetDepthBias: record(handle: vk::CommandBuffer) as &mut Recorder, (depth_bias_constant_factor: f32, depth_bias_clamp: f32, depth_bias_slope_factor: f32) -> () => |reporter| (f32 = depth_bias_constant_factor, f32 = depth_bias_clamp, f32 = depth_bias_slope_factor) -> () }
command! { vkCmdSetDepthBiasEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (depth_bias_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = depth_bias_enable) -> () }
command! { vkCmdSetDepthBounds: record(handle: vk::CommandBuffer) as &mut Recorder, (min_depth_bounds: f32, max_depth_bounds: f32) -> () => |reporter| (f32 = min_depth_bounds, f32 = max_depth_bounds) -> () }
command! { vkCmdSetDepthBoundsTestEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (depth_bounds_test_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = depth_bounds_test_enable) -> () }
command! { vkCmdSetDepthCompareOp: record(handle: vk::CommandBuffer) as &mut Recorder, (depth_compare_op: vk::CompareOp) -> () => |reporter| (vk::CompareOp = depth_compare_op) -> () }
command! { vkCmdSetDepthTestEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (depth_test_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = depth_test_enable) -> () }
command! { vkCmdSetDepthWriteEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (depth_write_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = depth_write_enable) -> () }
command! { vkCmdSetDescriptorBufferOffsetsEXT: record(handle: vk::CommandBuffer) as &mut Recorder, (pipeline_bind_point: vk::PipelineBindPoint, layout: vk::PipelineLayout, first_set: u32, set_count: u32, p_buffer_indices: *const u32, p_offsets: *const vk::DeviceSize) -> () => |reporter| (vk::PipelineBindPoint = pipeline_bind_point, vk::PipelineLayout = layout, u32 = first_set, &[u32] = required_slice(p_buffer_indices, set_count as usize, "VUID-vkCmdSetDescriptorBufferOffsetsEXT-pBufferIndices-parameter")?, &[vk::DeviceSize] = required_slice(p_offsets, set_count as usize, "VUID-vkCmdSetDescriptorBufferOffsetsEXT-pOffsets-parameter")?) -> () }
command! { vkCmdSetDeviceMask: record(handle: vk::CommandBuffer) as &mut Recorder, (device_mask: u32) -> () => |reporter| (u32 = device_mask) -> () }
command! { vkCmdSetEvent: record(handle: vk::CommandBuffer) as &mut Recorder, (event: vk::Event, stage_mask: vk::PipelineStageFlags) -> () => |reporter| (vk::Event = event, vk::PipelineStageFlags = stage_mask) -> () }
command! { vkCmdSetEvent2: record(handle: vk::CommandBuffer) as &mut Recorder, (event: vk::Event, p_dependency_info: *const vk::DependencyInfo<'static>) -> () => |reporter| (vk::Event = event, &Input<vk::DependencyInfo<'static>> = required(p_dependency_info, "VUID-vkCmdSetEvent2-pDependencyInfo-parameter")?) -> () }
command! { vkCmdSetFrontFace: record(handle: vk::CommandBuffer) as &mut Recorder, (front_face: vk::FrontFace) -> () => |reporter| (vk::FrontFace = front_face) -> () }
command! { vkCmdSetLineWidth: record(handle: vk::CommandBuffer) as &mut Recorder, (line_width: f32) -> () => |reporter| (f32 = line_width) -> () }
command! { vkCmdSetPrimitiveRestartEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (primitive_restart_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = primitive_restart_enable) -> () }
command! { vkCmdSetPrimitiveTopology: record(handle: vk::CommandBuffer) as &mut Recorder, (primitive_topology: vk::PrimitiveTopology) -> () => |reporter| (vk::PrimitiveTopology = primitive_topology) -> () }
command! { vkCmdSetRasterizerDiscardEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (rasterizer_discard_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = rasterizer_discard_enable) -> () }
command! { vkCmdSetScissor: record(handle: vk::CommandBuffer) as &mut Recorder, (first_scissor: u32, scissor_count: u32, p_scissors: *const vk::Rect2D) -> () => |reporter| (u32 = first_scissor, &[vk::Rect2D] = required_slice(p_scissors, scissor_count as usize, "VUID-vkCmdSetScissor-pScissors-parameter")?) -> () }
command! { vkCmdSetScissorWithCount: record(handle: vk::CommandBuffer) as &mut Recorder, (scissor_count: u32, p_scissors: *const vk::Rect2D) -> () => |reporter| (&[vk::Rect2D] = required_slice(p_scissors, scissor_count as usize, "VUID-vkCmdSetScissorWithCount-pScissors-parameter")?) -> () }
command! { vkCmdSetStencilCompareMask: record(handle: vk::CommandBuffer) as &mut Recorder, (face_mask: vk::StencilFaceFlags, compare_mask: u32) -> () => |reporter| (vk::StencilFaceFlags = face_mask, u32 = compare_mask) -> () }
command! { vkCmdSetStencilOp: record(handle: vk::CommandBuffer) as &mut Recorder, (face_mask: vk::StencilFaceFlags, fail_op: vk::StencilOp, pass_op: vk::StencilOp, depth_fail_op: vk::StencilOp, compare_op: vk::CompareOp) -> () => |reporter| (vk::StencilFaceFlags = face_mask, vk::StencilOp = fail_op, vk::StencilOp = pass_op, vk::StencilOp = depth_fail_op, vk::CompareOp = compare_op) -> () }
command! { vkCmdSetStencilReference: record(handle: vk::CommandBuffer) as &mut Recorder, (face_mask: vk::StencilFaceFlags, reference: u32) -> () => |reporter| (vk::StencilFaceFlags = face_mask, u32 = reference) -> () }
command! { vkCmdSetStencilTestEnable: record(handle: vk::CommandBuffer) as &mut Recorder, (stencil_test_enable: vk::Bool32) -> () => |reporter| (vk::Bool32 = stencil_test_enable) -> () }
command! { vkCmdSetStencilWriteMask: record(handle: vk::CommandBuffer) as &mut Recorder, (face_mask: vk::StencilFaceFlags, write_mask: u32) -> () => |reporter| (vk::StencilFaceFlags = face_mask, u32 = write_mask) -> () }
command! { vkCmdSetViewport: record(handle: vk::CommandBuffer) as &mut Recorder, (first_viewport: u32, viewport_count: u32, p_viewports: *const vk::Viewport) -> () => |reporter| (u32 = first_viewport, &[vk::Viewport] = required_slice(p_viewports, viewport_count as usize, "VUID-vkCmdSetViewport-pViewports-parameter")?) -> () }
command! { vkCmdSetViewportWithCount: record(handle: vk::CommandBuffer) as &mut Recorder, (viewport_count: u32, p_viewports: *const vk::Viewport) -> () => |reporter| (&[vk::Viewport] = required_slice(p_viewports, viewport_count as usize, "VUID-vkCmdSetViewportWithCount-pViewports-parameter")?) -> () }
command! { vkCmdUpdateBuffer: record(handle: vk::CommandBuffer) as &mut Recorder, (dst_buffer: vk::Buffer, dst_offset: vk::DeviceSize, data_size: vk::DeviceSize, p_data: *const c_void) -> () => |reporter| (vk::Buffer = dst_buffer, vk::DeviceSize = dst_offset, &[u8] = required_slice(p_data, data_size as usize, "VUID-vkCmdUpdateBuffer-pData-parameter")?) -> () }
command! { vkCmdWaitEvents: record(handle: vk::CommandBuffer) as &mut Recorder, (event_count: u32, p_events: *const vk::Event, src_stage_mask: vk::PipelineStageFlags, dst_stage_mask: vk::PipelineStageFlags, memory_barrier_count: u32, p_memory_barriers: *const vk::MemoryBarrier<'static>, buffer_memory_barrier_count: u32, p_buffer_memory_barriers: *const vk::BufferMemoryBarrier<'static>, image_memory_barrier_count: u32, p_image_memory_barriers: *const vk::ImageMemoryBarrier<'static>) -> () => |reporter| (&[vk::Event] = required_slice(p_events, event_count as usize, "VUID-vkCmdWaitEvents-pEvents-parameter")?, vk::PipelineStageFlags = src_stage_mask, vk::PipelineStageFlags = dst_stage_mask, &[Input<vk::MemoryBarrier<'static>>] = required_slice(p_memory_barriers, memory_barrier_count as usize, "VUID-vkCmdWaitEvents-pMemoryBarriers-parameter")?, &[Input<vk::BufferMemoryBarrier<'static>>] = required_slice(p_buffer_memory_barriers, buffer_memory_barrier_count as usize, "VUID-vkCmdWaitEvents-pBufferMemoryBarriers-parameter")?, &[Input<vk::ImageMemoryBarrier<'static>>] = required_slice(p_image_memory_barriers, image_memory_barrier_count as usize, "VUID-vkCmdWaitEvents-pImageMemoryBarriers-parameter")?) -> () }
command! { vkCmdWaitEvents2: record(handle: vk::CommandBuffer) as &mut Recorder, (event_count: u32, p_events: *const vk::Event, p_dependency_infos: *const vk::DependencyInfo<'static>) -> () => |reporter| (&[vk::Event] = required_slice(p_events, event_count as usize, "VUID-vkCmdWaitEvents2-pEvents-parameter")?, &[Input<vk::DependencyInfo<'static>>] = required_slice(p_dependency_infos, event_count as usize, "VUID-vkCmdWaitEvents2-pDependencyInfos-parameter")?) -> () }
command! { vkCmdWriteTimestamp: record(handle: vk::CommandBuffer) as &mut Recorder, (pipeline_stage: vk::PipelineStageFlags, query_pool: vk::QueryPool, query: u32) -> () => |reporter| (vk::PipelineStageFlags = pipeline_stage, vk::QueryPool = query_pool, u32 = query) -> () }
command! { vkCmdWriteTimestamp2: record(handle: vk::CommandBuffer) as &mut Recorder, (stage: vk::PipelineStageFlags2, query_pool: vk::QueryPool, query: u32) -> () => |reporter| (vk::PipelineStageFlags2 = stage, vk::QueryPool = query_pool, u32 = query) -> () }
command! { vkCreateBuffer: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::BufferCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_buffer: *mut vk::Buffer) -> vk::Result => |reporter| (&Input<vk::BufferCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateBuffer-pCreateInfo-parameter")?, &mut vk::Buffer = required_mut(p_buffer, "VUID-vkCreateBuffer-pBuffer-parameter")?) -> () }
command! { vkCreateBufferView: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::BufferViewCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_view: *mut vk::BufferView) -> vk::Result => |reporter| (&Input<vk::BufferViewCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateBufferView-pCreateInfo-parameter")?, &mut vk::BufferView = required_mut(p_view, "VUID-vkCreateBufferView-pView-parameter")?) -> () }
command! { vkCreateCommandPool: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::CommandPoolCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_command_pool: *mut vk::CommandPool) -> vk::Result => |reporter| (&Input<vk::CommandPoolCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateCommandPool-pCreateInfo-parameter")?, &mut vk::CommandPool = required_mut(p_command_pool, "VUID-vkCreateCommandPool-pCommandPool-parameter")?) -> () }
command! { vkCreateComputePipelines: enter(handle: vk::Device) as &Device, (pipeline_cache: vk::PipelineCache, create_info_count: u32, p_create_infos: *const vk::ComputePipelineCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_pipelines: *mut vk::Pipeline) -> vk::Result => |reporter| (vk::PipelineCache = pipeline_cache, &[Input<vk::ComputePipelineCreateInfo<'static>>] = required_slice(p_create_infos, create_info_count as usize, "VUID-vkCreateComputePipelines-pCreateInfos-parameter")?, &mut [vk::Pipeline] = slice_mut(p_pipelines, create_info_count as usize, "VUID-vkCreateComputePipelines-pPipelines-parameter")?) -> () }
command! { vkCreateDataGraphPipelineSessionARM: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::DataGraphPipelineSessionCreateInfoARM, p_allocator: *const vk::AllocationCallbacks<'static>, p_session: *mut vk::DataGraphPipelineSessionARM) -> vk::Result => |reporter| (&Input<vk::DataGraphPipelineSessionCreateInfoARM> = required(p_create_info, "VUID-vkCreateDataGraphPipelineSessionARM-pCreateInfo-parameter")?, &mut vk::DataGraphPipelineSessionARM = required_mut(p_session, "VUID-vkCreateDataGraphPipelineSessionARM-pSession-parameter")?) -> () }
command! { vkCreateDataGraphPipelinesARM: enter(handle: vk::Device) as &Device, (deferred_operation: vk::DeferredOperationKHR, pipeline_cache: vk::PipelineCache, create_info_count: u32, p_create_infos: *const vk::DataGraphPipelineCreateInfoARM, p_allocator: *const vk::AllocationCallbacks<'static>, p_pipelines: *mut vk::Pipeline) -> vk::Result => |reporter| (vk::DeferredOperationKHR = deferred_operation, vk::PipelineCache = pipeline_cache, &[Input<vk::DataGraphPipelineCreateInfoARM>] = required_slice(p_create_infos, create_info_count as usize, "VUID-vkCreateDataGraphPipelinesARM-pCreateInfos-parameter")?, &mut [vk::Pipeline] = slice_mut(p_pipelines, create_info_count as usize, "VUID-vkCreateDataGraphPipelinesARM-pPipelines-parameter")?) -> () }
command! { vkCreateDebugUtilsMessengerEXT: enter(handle: vk::Instance) as &Instance, (p_create_info: *const vk::DebugUtilsMessengerCreateInfoEXT<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_messenger: *mut vk::DebugUtilsMessengerEXT) -> vk::Result => |reporter| (&Input<vk::DebugUtilsMessengerCreateInfoEXT<'static>> = required(p_create_info, "VUID-vkCreateDebugUtilsMessengerEXT-pCreateInfo-parameter")?, &mut vk::DebugUtilsMessengerEXT = required_mut(p_messenger, "VUID-vkCreateDebugUtilsMessengerEXT-pMessenger-parameter")?) -> () }
command! { vkCreateDeferredOperationKHR: enter(handle: vk::Device) as &Device, (p_allocator: *const vk::AllocationCallbacks<'static>, p_deferred_operation: *mut vk::DeferredOperationKHR) -> vk::Result => |reporter| (&mut vk::DeferredOperationKHR = required_mut(p_deferred_operation, "VUID-vkCreateDeferredOperationKHR-pDeferredOperation-parameter")?) -> () }
command! { vkCreateDescriptorPool: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::DescriptorPoolCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_descriptor_pool: *mut vk::DescriptorPool) -> vk::Result => |reporter| (&Input<vk::DescriptorPoolCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateDescriptorPool-pCreateInfo-parameter")?, &mut vk::DescriptorPool = required_mut(p_descriptor_pool, "VUID-vkCreateDescriptorPool-pDescriptorPool-parameter")?) -> () }
command! { vkCreateDescriptorSetLayout: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::DescriptorSetLayoutCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_set_layout: *mut vk::DescriptorSetLayout) -> vk::Result => |reporter| (&Input<vk::DescriptorSetLayoutCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateDescriptorSetLayout-pCreateInfo-parameter")?, &mut vk::DescriptorSetLayout = required_mut(p_set_layout, "VUID-vkCreateDescriptorSetLayout-pSetLayout-parameter")?) -> () }
command! { vkCreateDescriptorUpdateTemplate: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::DescriptorUpdateTemplateCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_descriptor_update_template: *mut vk::DescriptorUpdateTemplate) -> vk::Result => |reporter| (&Input<vk::DescriptorUpdateTemplateCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateDescriptorUpdateTemplate-pCreateInfo-parameter")?, &mut vk::DescriptorUpdateTemplate = required_mut(p_descriptor_update_template, "VUID-vkCreateDescriptorUpdateTemplate-pDescriptorUpdateTemplate-parameter")?) -> () }
command! { vkCreateDevice: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_create_info: *const vk::DeviceCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_device: *mut vk::Device) -> vk::Result => |reporter| (&Input<vk::DeviceCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateDevice-pCreateInfo-parameter")?, &mut vk::Device = required_mut(p_device, "VUID-vkCreateDevice-pDevice-parameter")?) -> () }
command! { vkCreateEvent: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::EventCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_event: *mut vk::Event) -> vk::Result => |reporter| (&Input<vk::EventCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateEvent-pCreateInfo-parameter")?, &mut vk::Event = required_mut(p_event, "VUID-vkCreateEvent-pEvent-parameter")?) -> () }
command! { vkCreateFence: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::FenceCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_fence: *mut vk::Fence) -> vk::Result => |reporter| (&Input<vk::FenceCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateFence-pCreateInfo-parameter")?, &mut vk::Fence = required_mut(p_fence, "VUID-vkCreateFence-pFence-parameter")?) -> () }
command! { vkCreateFramebuffer: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::FramebufferCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_framebuffer: *mut vk::Framebuffer) -> vk::Result => |reporter| (&Input<vk::FramebufferCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateFramebuffer-pCreateInfo-parameter")?, &mut vk::Framebuffer = required_mut(p_framebuffer, "VUID-vkCreateFramebuffer-pFramebuffer-parameter")?) -> () }
command! { vkCreateGraphicsPipelines: enter(handle: vk::Device) as &Device, (pipeline_cache: vk::PipelineCache, create_info_count: u32, p_create_infos: *const vk::GraphicsPipelineCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_pipelines: *mut vk::Pipeline) -> vk::Result => |reporter| (vk::PipelineCache = pipeline_cache, &[Input<vk::GraphicsPipelineCreateInfo<'static>>] = required_slice(p_create_infos, create_info_count as usize, "VUID-vkCreateGraphicsPipelines-pCreateInfos-parameter")?, &mut [vk::Pipeline] = slice_mut(p_pipelines, create_info_count as usize, "VUID-vkCreateGraphicsPipelines-pPipelines-parameter")?) -> () }
command! { vkCreateImage: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::ImageCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_image: *mut vk::Image) -> vk::Result => |reporter| (&Input<vk::ImageCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateImage-pCreateInfo-parameter")?, &mut vk::Image = required_mut(p_image, "VUID-vkCreateImage-pImage-parameter")?) -> () }
command! { vkCreateImageView: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::ImageViewCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_view: *mut vk::ImageView) -> vk::Result => |reporter| (&Input<vk::ImageViewCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateImageView-pCreateInfo-parameter")?, &mut vk::ImageView = required_mut(p_view, "VUID-vkCreateImageView-pView-parameter")?) -> () }
command! { vkCreateInstance: enter_global() as &Reporter, (p_create_info: *const vk::InstanceCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_instance: *mut vk::Instance) -> vk::Result => |reporter| (&Input<vk::InstanceCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateInstance-pCreateInfo-parameter")?, &mut vk::Instance = required_mut(p_instance, "VUID-vkCreateInstance-pInstance-parameter")?) -> () }
command! { vkCreatePipelineCache: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::PipelineCacheCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_pipeline_cache: *mut vk::PipelineCache) -> vk::Result => |reporter| (&Input<vk::PipelineCacheCreateInfo<'static>> = required(p_create_info, "VUID-vkCreatePipelineCache-pCreateInfo-parameter")?, &mut vk::PipelineCache = required_mut(p_pipeline_cache, "VUID-vkCreatePipelineCache-pPipelineCache-parameter")?) -> () }
command! { vkCreatePipelineLayout: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::PipelineLayoutCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_pipeline_layout: *mut vk::PipelineLayout) -> vk::Result => |reporter| (&Input<vk::PipelineLayoutCreateInfo<'static>> = required(p_create_info, "VUID-vkCreatePipelineLayout-pCreateInfo-parameter")?, &mut vk::PipelineLayout = required_mut(p_pipeline_layout, "VUID-vkCreatePipelineLayout-pPipelineLayout-parameter")?) -> () }
command! { vkCreatePrivateDataSlot: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::PrivateDataSlotCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_private_data_slot: *mut vk::PrivateDataSlot) -> vk::Result => |reporter| (&Input<vk::PrivateDataSlotCreateInfo<'static>> = required(p_create_info, "VUID-vkCreatePrivateDataSlot-pCreateInfo-parameter")?, &mut vk::PrivateDataSlot = required_mut(p_private_data_slot, "VUID-vkCreatePrivateDataSlot-pPrivateDataSlot-parameter")?) -> () }
command! { vkCreateQueryPool: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::QueryPoolCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_query_pool: *mut vk::QueryPool) -> vk::Result => |reporter| (&Input<vk::QueryPoolCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateQueryPool-pCreateInfo-parameter")?, &mut vk::QueryPool = required_mut(p_query_pool, "VUID-vkCreateQueryPool-pQueryPool-parameter")?) -> () }
command! { vkCreateRenderPass: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::RenderPassCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_render_pass: *mut vk::RenderPass) -> vk::Result => |reporter| (&Input<vk::RenderPassCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateRenderPass-pCreateInfo-parameter")?, &mut vk::RenderPass = required_mut(p_render_pass, "VUID-vkCreateRenderPass-pRenderPass-parameter")?) -> () }
command! { vkCreateRenderPass2: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::RenderPassCreateInfo2<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_render_pass: *mut vk::RenderPass) -> vk::Result => |reporter| (&Input<vk::RenderPassCreateInfo2<'static>> = required(p_create_info, "VUID-vkCreateRenderPass2-pCreateInfo-parameter")?, &mut vk::RenderPass = required_mut(p_render_pass, "VUID-vkCreateRenderPass2-pRenderPass-parameter")?) -> () }
command! { vkCreateSampler: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::SamplerCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_sampler: *mut vk::Sampler) -> vk::Result => |reporter| (&Input<vk::SamplerCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateSampler-pCreateInfo-parameter")?, &mut vk::Sampler = required_mut(p_sampler, "VUID-vkCreateSampler-pSampler-parameter")?) -> () }
command! { vkCreateSamplerYcbcrConversion: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::SamplerYcbcrConversionCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_ycbcr_conversion: *mut vk::SamplerYcbcrConversion) -> vk::Result => |reporter| (&Input<vk::SamplerYcbcrConversionCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateSamplerYcbcrConversion-pCreateInfo-parameter")?, &mut vk::SamplerYcbcrConversion = required_mut(p_ycbcr_conversion, "VUID-vkCreateSamplerYcbcrConversion-pYcbcrConversion-parameter")?) -> () }
command! { vkCreateSemaphore: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::SemaphoreCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_semaphore: *mut vk::Semaphore) -> vk::Result => |reporter| (&Input<vk::SemaphoreCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateSemaphore-pCreateInfo-parameter")?, &mut vk::Semaphore = required_mut(p_semaphore, "VUID-vkCreateSemaphore-pSemaphore-parameter")?) -> () }
command! { vkCreateShaderModule: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::ShaderModuleCreateInfo<'static>, p_allocator: *const vk::AllocationCallbacks<'static>, p_shader_module: *mut vk::ShaderModule) -> vk::Result => |reporter| (&Input<vk::ShaderModuleCreateInfo<'static>> = required(p_create_info, "VUID-vkCreateShaderModule-pCreateInfo-parameter")?, &mut vk::ShaderModule = required_mut(p_shader_module, "VUID-vkCreateShaderModule-pShaderModule-parameter")?) -> () }
command! { vkCreateTensorARM: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::TensorCreateInfoARM, p_allocator: *const vk::AllocationCallbacks<'static>, p_tensor: *mut vk::TensorARM) -> vk::Result => |reporter| (&Input<vk::TensorCreateInfoARM> = required(p_create_info, "VUID-vkCreateTensorARM-pCreateInfo-parameter")?, &mut vk::TensorARM = required_mut(p_tensor, "VUID-vkCreateTensorARM-pTensor-parameter")?) -> () }
command! { vkCreateTensorViewARM: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::TensorViewCreateInfoARM, p_allocator: *const vk::AllocationCallbacks<'static>, p_view: *mut vk::TensorViewARM) -> vk::Result => |reporter| (&Input<vk::TensorViewCreateInfoARM> = required(p_create_info, "VUID-vkCreateTensorViewARM-pCreateInfo-parameter")?, &mut vk::TensorViewARM = required_mut(p_view, "VUID-vkCreateTensorViewARM-pView-parameter")?) -> () }
command! { vkDeferredOperationJoinKHR: enter(handle: vk::Device) as &Device, (operation: vk::DeferredOperationKHR) -> vk::Result => |reporter| (vk::DeferredOperationKHR = operation) -> () }
command! { vkDestroyBuffer: enter(handle: vk::Device) as &Device, (buffer: vk::Buffer, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Buffer = buffer) -> () }
command! { vkDestroyBufferView: enter(handle: vk::Device) as &Device, (buffer_view: vk::BufferView, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::BufferView = buffer_view) -> () }
command! { vkDestroyCommandPool: enter(handle: vk::Device) as &Device, (command_pool: vk::CommandPool, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::CommandPool = command_pool) -> () }
command! { vkDestroyDataGraphPipelineSessionARM: enter(handle: vk::Device) as &Device, (session: vk::DataGraphPipelineSessionARM, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DataGraphPipelineSessionARM = session) -> () }
command! { vkDestroyDebugUtilsMessengerEXT: enter(handle: vk::Instance) as &Instance, (messenger: vk::DebugUtilsMessengerEXT, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DebugUtilsMessengerEXT = messenger) -> () }
command! { vkDestroyDeferredOperationKHR: enter(handle: vk::Device) as &Device, (operation: vk::DeferredOperationKHR, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DeferredOperationKHR = operation) -> () }
command! { vkDestroyDescriptorPool: enter(handle: vk::Device) as &Device, (descriptor_pool: vk::DescriptorPool, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DescriptorPool = descriptor_pool) -> () }
command! { vkDestroyDescriptorSetLayout: enter(handle: vk::Device) as &Device, (descriptor_set_layout: vk::DescriptorSetLayout, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DescriptorSetLayout = descriptor_set_layout) -> () }
command! { vkDestroyDescriptorUpdateTemplate: enter(handle: vk::Device) as &Device, (descriptor_update_template: vk::DescriptorUpdateTemplate, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DescriptorUpdateTemplate = descriptor_update_template) -> () }
command! { vkDestroyEvent: enter(handle: vk::Device) as &Device, (event: vk::Event, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Event = event) -> () }
command! { vkDestroyFence: enter(handle: vk::Device) as &Device, (fence: vk::Fence, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Fence = fence) -> () }
command! { vkDestroyFramebuffer: enter(handle: vk::Device) as &Device, (framebuffer: vk::Framebuffer, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Framebuffer = framebuffer) -> () }
command! { vkDestroyImage: enter(handle: vk::Device) as &Device, (image: vk::Image, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Image = image) -> () }
command! { vkDestroyImageView: enter(handle: vk::Device) as &Device, (image_view: vk::ImageView, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::ImageView = image_view) -> () }
command! { vkDestroyPipeline: enter(handle: vk::Device) as &Device, (pipeline: vk::Pipeline, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Pipeline = pipeline) -> () }
command! { vkDestroyPipelineCache: enter(handle: vk::Device) as &Device, (pipeline_cache: vk::PipelineCache, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::PipelineCache = pipeline_cache) -> () }
command! { vkDestroyPipelineLayout: enter(handle: vk::Device) as &Device, (pipeline_layout: vk::PipelineLayout, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::PipelineLayout = pipeline_layout) -> () }
command! { vkDestroyPrivateDataSlot: enter(handle: vk::Device) as &Device, (private_data_slot: vk::PrivateDataSlot, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::PrivateDataSlot = private_data_slot) -> () }
command! { vkDestroyQueryPool: enter(handle: vk::Device) as &Device, (query_pool: vk::QueryPool, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::QueryPool = query_pool) -> () }
command! { vkDestroyRenderPass: enter(handle: vk::Device) as &Device, (render_pass: vk::RenderPass, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::RenderPass = render_pass) -> () }
command! { vkDestroySampler: enter(handle: vk::Device) as &Device, (sampler: vk::Sampler, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Sampler = sampler) -> () }
command! { vkDestroySamplerYcbcrConversion: enter(handle: vk::Device) as &Device, (ycbcr_conversion: vk::SamplerYcbcrConversion, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::SamplerYcbcrConversion = ycbcr_conversion) -> () }
command! { vkDestroySemaphore: enter(handle: vk::Device) as &Device, (semaphore: vk::Semaphore, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::Semaphore = semaphore) -> () }
command! { vkDestroyShaderModule: enter(handle: vk::Device) as &Device, (shader_module: vk::ShaderModule, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::ShaderModule = shader_module) -> () }
command! { vkDestroyTensorARM: enter(handle: vk::Device) as &Device, (tensor: vk::TensorARM, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::TensorARM = tensor) -> () }
command! { vkDestroyTensorViewARM: enter(handle: vk::Device) as &Device, (tensor_view: vk::TensorViewARM, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::TensorViewARM = tensor_view) -> () }
command! { vkDeviceWaitIdle: enter(handle: vk::Device) as &Device, () -> vk::Result => |reporter| () -> () }
command! { vkEndCommandBuffer: enter(handle: vk::CommandBuffer) as &CommandBuffer, () -> vk::Result => |reporter| () -> () }
command! { vkEnumerateDeviceExtensionProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_layer_name: *const c_char, p_property_count: *mut u32, p_properties: *mut vk::ExtensionProperties) -> vk::Result => |reporter| (Option<&CStr> = string(p_layer_name), Enumeration<'_, vk::ExtensionProperties, u32> = enumeration(p_properties, p_property_count, "VUID-vkEnumerateDeviceExtensionProperties-pPropertyCount-parameter")?) -> () }
command! { vkEnumerateDeviceLayerProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_property_count: *mut u32, p_properties: *mut vk::LayerProperties) -> vk::Result => |reporter| (Enumeration<'_, vk::LayerProperties, u32> = enumeration(p_properties, p_property_count, "VUID-vkEnumerateDeviceLayerProperties-pPropertyCount-parameter")?) -> () }
command! { vkEnumerateInstanceExtensionProperties: enter_global() as &Reporter, (p_layer_name: *const c_char, p_property_count: *mut u32, p_properties: *mut vk::ExtensionProperties) -> vk::Result => |reporter| (Option<&CStr> = string(p_layer_name), Enumeration<'_, vk::ExtensionProperties, u32> = enumeration(p_properties, p_property_count, "VUID-vkEnumerateInstanceExtensionProperties-pPropertyCount-parameter")?) -> () }
command! { vkEnumerateInstanceLayerProperties: enter_global() as &Reporter, (p_property_count: *mut u32, p_properties: *mut vk::LayerProperties) -> vk::Result => |reporter| (Enumeration<'_, vk::LayerProperties, u32> = enumeration(p_properties, p_property_count, "VUID-vkEnumerateInstanceLayerProperties-pPropertyCount-parameter")?) -> () }
command! { vkEnumerateInstanceVersion: enter_global() as &Reporter, (p_api_version: *mut u32) -> vk::Result => |reporter| (&mut u32 = required_mut(p_api_version, "VUID-vkEnumerateInstanceVersion-pApiVersion-parameter")?) -> () }
command! { vkEnumeratePhysicalDeviceGroups: enter(handle: vk::Instance) as &Instance, (p_physical_device_group_count: *mut u32, p_physical_device_group_properties: *mut vk::PhysicalDeviceGroupProperties<'static>) -> vk::Result => |reporter| (Enumeration<'_, Output<vk::PhysicalDeviceGroupProperties<'static>>, u32> = tagged(enumeration(p_physical_device_group_properties, p_physical_device_group_count, "VUID-vkEnumeratePhysicalDeviceGroups-pPhysicalDeviceGroupCount-parameter")?, reporter, "VkPhysicalDeviceGroupProperties")) -> () }
command! { vkEnumeratePhysicalDevices: enter(handle: vk::Instance) as &Instance, (p_physical_device_count: *mut u32, p_physical_devices: *mut vk::PhysicalDevice) -> vk::Result => |reporter| (Enumeration<'_, vk::PhysicalDevice, u32> = enumeration(p_physical_devices, p_physical_device_count, "VUID-vkEnumeratePhysicalDevices-pPhysicalDeviceCount-parameter")?) -> () }
command! { vkFlushMappedMemoryRanges: enter(handle: vk::Device) as &Device, (memory_range_count: u32, p_memory_ranges: *const vk::MappedMemoryRange<'static>) -> vk::Result => |reporter| (&[Input<vk::MappedMemoryRange<'static>>] = required_slice(p_memory_ranges, memory_range_count as usize, "VUID-vkFlushMappedMemoryRanges-pMemoryRanges-parameter")?) -> () }
command! { vkFreeCommandBuffers: enter(handle: vk::Device) as &Device, (command_pool: vk::CommandPool, command_buffer_count: u32, p_command_buffers: *const vk::CommandBuffer) -> () => |reporter| (vk::CommandPool = command_pool, &[vk::CommandBuffer] = required_slice(p_command_buffers, command_buffer_count as usize, "VUID-vkFreeCommandBuffers-pCommandBuffers-00048")?) -> () }
command! { vkFreeDescriptorSets: enter(handle: vk::Device) as &Device, (descriptor_pool: vk::DescriptorPool, descriptor_set_count: u32, p_descriptor_sets: *const vk::DescriptorSet) -> vk::Result => |reporter| (vk::DescriptorPool = descriptor_pool, &[vk::DescriptorSet] = required_slice(p_descriptor_sets, descriptor_set_count as usize, "VUID-vkFreeDescriptorSets-pDescriptorSets-00310")?) -> () }
command! { vkFreeMemory: enter(handle: vk::Device) as &Device, (memory: vk::DeviceMemory, p_allocator: *const vk::AllocationCallbacks<'static>) -> () => |reporter| (vk::DeviceMemory = memory) -> () }
command! { vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT: enter(handle: vk::Device) as &Device, (p_info: *const vk::AccelerationStructureCaptureDescriptorDataInfoEXT<'static>, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::AccelerationStructureCaptureDescriptorDataInfoEXT<'static>> = required(p_info, "VUID-vkGetAccelerationStructureOpaqueCaptureDescriptorDataEXT-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkGetBufferDeviceAddress: enter(handle: vk::Device) as &Device, (p_info: *const vk::BufferDeviceAddressInfo<'static>) -> vk::DeviceAddress => |reporter| (&Input<vk::BufferDeviceAddressInfo<'static>> = required(p_info, "VUID-vkGetBufferDeviceAddress-pInfo-parameter")?) -> vk::DeviceAddress }
command! { vkGetBufferMemoryRequirements: enter(handle: vk::Device) as &Device, (buffer: vk::Buffer, p_memory_requirements: *mut vk::MemoryRequirements) -> () => |reporter| (vk::Buffer = buffer, &mut vk::MemoryRequirements = required_mut(p_memory_requirements, "VUID-vkGetBufferMemoryRequirements-pMemoryRequirements-parameter")?) -> () }
command! { vkGetBufferMemoryRequirements2: enter(handle: vk::Device) as &Device, (p_info: *const vk::BufferMemoryRequirementsInfo2<'static>, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::BufferMemoryRequirementsInfo2<'static>> = required(p_info, "VUID-vkGetBufferMemoryRequirements2-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetBufferMemoryRequirements2-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetBufferOpaqueCaptureAddress: enter(handle: vk::Device) as &Device, (p_info: *const vk::BufferDeviceAddressInfo<'static>) -> u64 => |reporter| (&Input<vk::BufferDeviceAddressInfo<'static>> = required(p_info, "VUID-vkGetBufferOpaqueCaptureAddress-pInfo-parameter")?) -> u64 }
command! { vkGetBufferOpaqueCaptureDescriptorDataEXT: enter(handle: vk::Device) as &Device, (p_info: *const vk::BufferCaptureDescriptorDataInfoEXT<'static>, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::BufferCaptureDescriptorDataInfoEXT<'static>> = required(p_info, "VUID-vkGetBufferOpaqueCaptureDescriptorDataEXT-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkGetDataGraphPipelineAvailablePropertiesARM: enter(handle: vk::Device) as &Device, (p_pipeline_info: *const vk::DataGraphPipelineInfoARM, p_properties_count: *mut u32, p_properties: *mut vk::DataGraphPipelinePropertyARM) -> vk::Result => |reporter| (&Input<vk::DataGraphPipelineInfoARM> = required(p_pipeline_info, "VUID-vkGetDataGraphPipelineAvailablePropertiesARM-pPipelineInfo-parameter")?, Enumeration<'_, vk::DataGraphPipelinePropertyARM, u32> = enumeration(p_properties, p_properties_count, "VUID-vkGetDataGraphPipelineAvailablePropertiesARM-pPropertiesCount-parameter")?) -> () }
command! { vkGetDataGraphPipelinePropertiesARM: enter(handle: vk::Device) as &Device, (p_pipeline_info: *const vk::DataGraphPipelineInfoARM, properties_count: u32, p_properties: *mut vk::DataGraphPipelinePropertyQueryResultARM) -> vk::Result => |reporter| (&Input<vk::DataGraphPipelineInfoARM> = required(p_pipeline_info, "VUID-vkGetDataGraphPipelinePropertiesARM-pPipelineInfo-parameter")?, &mut [Output<vk::DataGraphPipelinePropertyQueryResultARM>] = tagged(slice_mut(p_properties, properties_count as usize, "VUID-vkGetDataGraphPipelinePropertiesARM-pProperties-parameter")?, reporter, "VkDataGraphPipelinePropertyQueryResultARM")) -> () }
command! { vkGetDataGraphPipelineSessionBindPointRequirementsARM: enter(handle: vk::Device) as &Device, (p_info: *const vk::DataGraphPipelineSessionBindPointRequirementsInfoARM, p_bind_point_requirement_count: *mut u32, p_bind_point_requirements: *mut vk::DataGraphPipelineSessionBindPointRequirementARM) -> vk::Result => |reporter| (&Input<vk::DataGraphPipelineSessionBindPointRequirementsInfoARM> = required(p_info, "VUID-vkGetDataGraphPipelineSessionBindPointRequirementsARM-pInfo-parameter")?, Enumeration<'_, Output<vk::DataGraphPipelineSessionBindPointRequirementARM>, u32> = tagged(enumeration(p_bind_point_requirements, p_bind_point_requirement_count, "VUID-vkGetDataGraphPipelineSessionBindPointRequirementsARM-pBindPointRequirementCount-parameter")?, reporter, "VkDataGraphPipelineSessionBindPointRequirementARM")) -> () }
command! { vkGetDataGraphPipelineSessionMemoryRequirementsARM: enter(handle: vk::Device) as &Device, (p_info: *const vk::DataGraphPipelineSessionMemoryRequirementsInfoARM, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::DataGraphPipelineSessionMemoryRequirementsInfoARM> = required(p_info, "VUID-vkGetDataGraphPipelineSessionMemoryRequirementsARM-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetDataGraphPipelineSessionMemoryRequirementsARM-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetDeferredOperationMaxConcurrencyKHR: enter(handle: vk::Device) as &Device, (operation: vk::DeferredOperationKHR) -> u32 => |reporter| (vk::DeferredOperationKHR = operation) -> u32 }
command! { vkGetDeferredOperationResultKHR: enter(handle: vk::Device) as &Device, (operation: vk::DeferredOperationKHR) -> vk::Result => |reporter| (vk::DeferredOperationKHR = operation) -> () }
command! { vkGetDescriptorEXT: enter(handle: vk::Device) as &Device, (p_descriptor_info: *const vk::DescriptorGetInfoEXT<'static>, data_size: usize, p_descriptor: *mut c_void) -> () => |reporter| (&Input<vk::DescriptorGetInfoEXT<'static>> = required(p_descriptor_info, "VUID-vkGetDescriptorEXT-pDescriptorInfo-parameter")?, &mut [u8] = slice_mut(p_descriptor, data_size as usize, "VUID-vkGetDescriptorEXT-pDescriptor-parameter")?) -> () }
command! { vkGetDescriptorSetLayoutBindingOffsetEXT: enter(handle: vk::Device) as &Device, (layout: vk::DescriptorSetLayout, binding: u32, p_offset: *mut vk::DeviceSize) -> () => |reporter| (vk::DescriptorSetLayout = layout, u32 = binding, &mut vk::DeviceSize = required_mut(p_offset, "VUID-vkGetDescriptorSetLayoutBindingOffsetEXT-pOffset-parameter")?) -> () }
command! { vkGetDescriptorSetLayoutSizeEXT: enter(handle: vk::Device) as &Device, (layout: vk::DescriptorSetLayout, p_layout_size_in_bytes: *mut vk::DeviceSize) -> () => |reporter| (vk::DescriptorSetLayout = layout, &mut vk::DeviceSize = required_mut(p_layout_size_in_bytes, "VUID-vkGetDescriptorSetLayoutSizeEXT-pLayoutSizeInBytes-parameter")?) -> () }
command! { vkGetDescriptorSetLayoutSupport: enter(handle: vk::Device) as &Device, (p_create_info: *const vk::DescriptorSetLayoutCreateInfo<'static>, p_support: *mut vk::DescriptorSetLayoutSupport<'static>) -> () => |reporter| (&Input<vk::DescriptorSetLayoutCreateInfo<'static>> = required(p_create_info, "VUID-vkGetDescriptorSetLayoutSupport-pCreateInfo-parameter")?, &mut Output<vk::DescriptorSetLayoutSupport<'static>> = tagged(required_mut(p_support, "VUID-vkGetDescriptorSetLayoutSupport-pSupport-parameter")?, reporter, "VkDescriptorSetLayoutSupport")) -> () }
command! { vkGetDeviceBufferMemoryRequirements: enter(handle: vk::Device) as &Device, (p_info: *const vk::DeviceBufferMemoryRequirements<'static>, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::DeviceBufferMemoryRequirements<'static>> = required(p_info, "VUID-vkGetDeviceBufferMemoryRequirements-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetDeviceBufferMemoryRequirements-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetDeviceGroupPeerMemoryFeatures: enter(handle: vk::Device) as &Device, (heap_index: u32, local_device_index: u32, remote_device_index: u32, p_peer_memory_features: *mut vk::PeerMemoryFeatureFlags) -> () => |reporter| (u32 = heap_index, u32 = local_device_index, u32 = remote_device_index, &mut vk::PeerMemoryFeatureFlags = required_mut(p_peer_memory_features, "VUID-vkGetDeviceGroupPeerMemoryFeatures-pPeerMemoryFeatures-parameter")?) -> () }
command! { vkGetDeviceGroupPresentCapabilitiesKHR: enter(handle: vk::Device) as &Device, (p_device_group_present_capabilities: *mut vk::DeviceGroupPresentCapabilitiesKHR<'static>) -> vk::Result => |reporter| (&mut Output<vk::DeviceGroupPresentCapabilitiesKHR<'static>> = tagged(required_mut(p_device_group_present_capabilities, "VUID-vkGetDeviceGroupPresentCapabilitiesKHR-pDeviceGroupPresentCapabilities-parameter")?, reporter, "VkDeviceGroupPresentCapabilitiesKHR")) -> () }
command! { vkGetDeviceGroupSurfacePresentModesKHR: enter(handle: vk::Device) as &Device, (surface: vk::SurfaceKHR, p_modes: *mut vk::DeviceGroupPresentModeFlagsKHR) -> vk::Result => |reporter| (vk::SurfaceKHR = surface, &mut vk::DeviceGroupPresentModeFlagsKHR = required_mut(p_modes, "VUID-vkGetDeviceGroupSurfacePresentModesKHR-pModes-parameter")?) -> () }
command! { vkGetDeviceImageMemoryRequirements: enter(handle: vk::Device) as &Device, (p_info: *const vk::DeviceImageMemoryRequirements<'static>, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::DeviceImageMemoryRequirements<'static>> = required(p_info, "VUID-vkGetDeviceImageMemoryRequirements-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetDeviceImageMemoryRequirements-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetDeviceImageSparseMemoryRequirements: enter(handle: vk::Device) as &Device, (p_info: *const vk::DeviceImageMemoryRequirements<'static>, p_sparse_memory_requirement_count: *mut u32, p_sparse_memory_requirements: *mut vk::SparseImageMemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::DeviceImageMemoryRequirements<'static>> = required(p_info, "VUID-vkGetDeviceImageSparseMemoryRequirements-pInfo-parameter")?, Enumeration<'_, Output<vk::SparseImageMemoryRequirements2<'static>>, u32> = tagged(enumeration(p_sparse_memory_requirements, p_sparse_memory_requirement_count, "VUID-vkGetDeviceImageSparseMemoryRequirements-pSparseMemoryRequirementCount-parameter")?, reporter, "VkSparseImageMemoryRequirements2")) -> () }
command! { vkGetDeviceImageSubresourceLayout: enter(handle: vk::Device) as &Device, (p_info: *const vk::DeviceImageSubresourceInfoKHR<'static>, p_layout: *mut vk::SubresourceLayout2KHR<'static>) -> () => |reporter| (&Input<vk::DeviceImageSubresourceInfoKHR<'static>> = required(p_info, "VUID-vkGetDeviceImageSubresourceLayout-pInfo-parameter")?, &mut Output<vk::SubresourceLayout2KHR<'static>> = tagged(required_mut(p_layout, "VUID-vkGetDeviceImageSubresourceLayout-pLayout-parameter")?, reporter, "VkSubresourceLayout2")) -> () }
command! { vkGetDeviceMemoryCommitment: enter(handle: vk::Device) as &Device, (memory: vk::DeviceMemory, p_committed_memory_in_bytes: *mut vk::DeviceSize) -> () => |reporter| (vk::DeviceMemory = memory, &mut vk::DeviceSize = required_mut(p_committed_memory_in_bytes, "VUID-vkGetDeviceMemoryCommitment-pCommittedMemoryInBytes-parameter")?) -> () }
command! { vkGetDeviceMemoryOpaqueCaptureAddress: enter(handle: vk::Device) as &Device, (p_info: *const vk::DeviceMemoryOpaqueCaptureAddressInfo<'static>) -> u64 => |reporter| (&Input<vk::DeviceMemoryOpaqueCaptureAddressInfo<'static>> = required(p_info, "VUID-vkGetDeviceMemoryOpaqueCaptureAddress-pInfo-parameter")?) -> u64 }
command! { vkGetDeviceQueue: enter(handle: vk::Device) as &Device, (queue_family_index: u32, queue_index: u32, p_queue: *mut vk::Queue) -> () => |reporter| (u32 = queue_family_index, u32 = queue_index, &mut vk::Queue = required_mut(p_queue, "VUID-vkGetDeviceQueue-pQueue-parameter")?) -> () }
command! { vkGetDeviceQueue2: enter(handle: vk::Device) as &Device, (p_queue_info: *const vk::DeviceQueueInfo2<'static>, p_queue: *mut vk::Queue) -> () => |reporter| (&Input<vk::DeviceQueueInfo2<'static>> = required(p_queue_info, "VUID-vkGetDeviceQueue2-pQueueInfo-parameter")?, &mut vk::Queue = required_mut(p_queue, "VUID-vkGetDeviceQueue2-pQueue-parameter")?) -> () }
command! { vkGetDeviceTensorMemoryRequirementsARM: enter(handle: vk::Device) as &Device, (p_info: *const vk::DeviceTensorMemoryRequirementsARM, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::DeviceTensorMemoryRequirementsARM> = required(p_info, "VUID-vkGetDeviceTensorMemoryRequirementsARM-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetDeviceTensorMemoryRequirementsARM-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetEventStatus: enter(handle: vk::Device) as &Device, (event: vk::Event) -> vk::Result => |reporter| (vk::Event = event) -> () }
command! { vkGetFenceStatus: enter(handle: vk::Device) as &Device, (fence: vk::Fence) -> vk::Result => |reporter| (vk::Fence = fence) -> () }
command! { vkGetImageMemoryRequirements: enter(handle: vk::Device) as &Device, (image: vk::Image, p_memory_requirements: *mut vk::MemoryRequirements) -> () => |reporter| (vk::Image = image, &mut vk::MemoryRequirements = required_mut(p_memory_requirements, "VUID-vkGetImageMemoryRequirements-pMemoryRequirements-parameter")?) -> () }
command! { vkGetImageMemoryRequirements2: enter(handle: vk::Device) as &Device, (p_info: *const vk::ImageMemoryRequirementsInfo2<'static>, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::ImageMemoryRequirementsInfo2<'static>> = required(p_info, "VUID-vkGetImageMemoryRequirements2-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetImageMemoryRequirements2-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetImageOpaqueCaptureDataEXT: enter(handle: vk::Device) as &Device, (image_count: u32, p_images: *const vk::Image, p_datas: *mut vk::HostAddressRangeEXT) -> vk::Result => |reporter| (&[vk::Image] = required_slice(p_images, image_count as usize, "VUID-vkGetImageOpaqueCaptureDataEXT-pImages-parameter")?, &mut [Input<vk::HostAddressRangeEXT>] = slice_mut(p_datas, image_count as usize, "VUID-vkGetImageOpaqueCaptureDataEXT-pDatas-parameter")?) -> () }
command! { vkGetImageOpaqueCaptureDescriptorDataEXT: enter(handle: vk::Device) as &Device, (p_info: *const vk::ImageCaptureDescriptorDataInfoEXT<'static>, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::ImageCaptureDescriptorDataInfoEXT<'static>> = required(p_info, "VUID-vkGetImageOpaqueCaptureDescriptorDataEXT-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkGetImageSparseMemoryRequirements: enter(handle: vk::Device) as &Device, (image: vk::Image, p_sparse_memory_requirement_count: *mut u32, p_sparse_memory_requirements: *mut vk::SparseImageMemoryRequirements) -> () => |reporter| (vk::Image = image, Enumeration<'_, vk::SparseImageMemoryRequirements, u32> = enumeration(p_sparse_memory_requirements, p_sparse_memory_requirement_count, "VUID-vkGetImageSparseMemoryRequirements-pSparseMemoryRequirementCount-parameter")?) -> () }
command! { vkGetImageSparseMemoryRequirements2: enter(handle: vk::Device) as &Device, (p_info: *const vk::ImageSparseMemoryRequirementsInfo2<'static>, p_sparse_memory_requirement_count: *mut u32, p_sparse_memory_requirements: *mut vk::SparseImageMemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::ImageSparseMemoryRequirementsInfo2<'static>> = required(p_info, "VUID-vkGetImageSparseMemoryRequirements2-pInfo-parameter")?, Enumeration<'_, Output<vk::SparseImageMemoryRequirements2<'static>>, u32> = tagged(enumeration(p_sparse_memory_requirements, p_sparse_memory_requirement_count, "VUID-vkGetImageSparseMemoryRequirements2-pSparseMemoryRequirementCount-parameter")?, reporter, "VkSparseImageMemoryRequirements2")) -> () }
command! { vkGetImageSubresourceLayout: enter(handle: vk::Device) as &Device, (image: vk::Image, p_subresource: *const vk::ImageSubresource, p_layout: *mut vk::SubresourceLayout) -> () => |reporter| (vk::Image = image, &vk::ImageSubresource = required(p_subresource, "VUID-vkGetImageSubresourceLayout-pSubresource-parameter")?, &mut vk::SubresourceLayout = required_mut(p_layout, "VUID-vkGetImageSubresourceLayout-pLayout-parameter")?) -> () }
command! { vkGetImageSubresourceLayout2: enter(handle: vk::Device) as &Device, (image: vk::Image, p_subresource: *const vk::ImageSubresource2KHR<'static>, p_layout: *mut vk::SubresourceLayout2KHR<'static>) -> () => |reporter| (vk::Image = image, &Input<vk::ImageSubresource2KHR<'static>> = required(p_subresource, "VUID-vkGetImageSubresourceLayout2-pSubresource-parameter")?, &mut Output<vk::SubresourceLayout2KHR<'static>> = tagged(required_mut(p_layout, "VUID-vkGetImageSubresourceLayout2-pLayout-parameter")?, reporter, "VkSubresourceLayout2")) -> () }
command! { vkGetImageViewOpaqueCaptureDescriptorDataEXT: enter(handle: vk::Device) as &Device, (p_info: *const vk::ImageViewCaptureDescriptorDataInfoEXT<'static>, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::ImageViewCaptureDescriptorDataInfoEXT<'static>> = required(p_info, "VUID-vkGetImageViewOpaqueCaptureDescriptorDataEXT-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkGetMemoryFdKHR: enter(handle: vk::Device) as &Device, (p_get_fd_info: *const vk::MemoryGetFdInfoKHR<'static>, p_fd: *mut i32) -> vk::Result => |reporter| (&Input<vk::MemoryGetFdInfoKHR<'static>> = required(p_get_fd_info, "VUID-vkGetMemoryFdKHR-pGetFdInfo-parameter")?, &mut i32 = required_mut(p_fd, "VUID-vkGetMemoryFdKHR-pFd-parameter")?) -> () }
command! { vkGetMemoryFdPropertiesKHR: enter(handle: vk::Device) as &Device, (handle_type: vk::ExternalMemoryHandleTypeFlags, fd: i32, p_memory_fd_properties: *mut vk::MemoryFdPropertiesKHR<'static>) -> vk::Result => |reporter| (vk::ExternalMemoryHandleTypeFlags = handle_type, i32 = fd, &mut Output<vk::MemoryFdPropertiesKHR<'static>> = tagged(required_mut(p_memory_fd_properties, "VUID-vkGetMemoryFdPropertiesKHR-pMemoryFdProperties-parameter")?, reporter, "VkMemoryFdPropertiesKHR")) -> () }
command! { vkGetMemoryHostPointerPropertiesEXT: enter(handle: vk::Device) as &Device, (handle_type: vk::ExternalMemoryHandleTypeFlags, p_host_pointer: *const c_void, p_memory_host_pointer_properties: *mut vk::MemoryHostPointerPropertiesEXT<'static>) -> vk::Result => |reporter| (vk::ExternalMemoryHandleTypeFlags = handle_type, *const c_void = p_host_pointer, &mut Output<vk::MemoryHostPointerPropertiesEXT<'static>> = tagged(required_mut(p_memory_host_pointer_properties, "VUID-vkGetMemoryHostPointerPropertiesEXT-pMemoryHostPointerProperties-parameter")?, reporter, "VkMemoryHostPointerPropertiesEXT")) -> () }
command! { vkGetPhysicalDeviceDescriptorSizeEXT: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (descriptor_type: vk::DescriptorType) -> vk::DeviceSize => |reporter| (vk::DescriptorType = descriptor_type) -> vk::DeviceSize }
command! { vkGetPhysicalDeviceExternalBufferProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_external_buffer_info: *const vk::PhysicalDeviceExternalBufferInfo<'static>, p_external_buffer_properties: *mut vk::ExternalBufferProperties<'static>) -> () => |reporter| (&Input<vk::PhysicalDeviceExternalBufferInfo<'static>> = required(p_external_buffer_info, "VUID-vkGetPhysicalDeviceExternalBufferProperties-pExternalBufferInfo-parameter")?, &mut Output<vk::ExternalBufferProperties<'static>> = tagged(required_mut(p_external_buffer_properties, "VUID-vkGetPhysicalDeviceExternalBufferProperties-pExternalBufferProperties-parameter")?, reporter, "VkExternalBufferProperties")) -> () }
command! { vkGetPhysicalDeviceExternalFenceProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_external_fence_info: *const vk::PhysicalDeviceExternalFenceInfo<'static>, p_external_fence_properties: *mut vk::ExternalFenceProperties<'static>) -> () => |reporter| (&Input<vk::PhysicalDeviceExternalFenceInfo<'static>> = required(p_external_fence_info, "VUID-vkGetPhysicalDeviceExternalFenceProperties-pExternalFenceInfo-parameter")?, &mut Output<vk::ExternalFenceProperties<'static>> = tagged(required_mut(p_external_fence_properties, "VUID-vkGetPhysicalDeviceExternalFenceProperties-pExternalFenceProperties-parameter")?, reporter, "VkExternalFenceProperties")) -> () }
command! { vkGetPhysicalDeviceExternalSemaphoreProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_external_semaphore_info: *const vk::PhysicalDeviceExternalSemaphoreInfo<'static>, p_external_semaphore_properties: *mut vk::ExternalSemaphoreProperties<'static>) -> () => |reporter| (&Input<vk::PhysicalDeviceExternalSemaphoreInfo<'static>> = required(p_external_semaphore_info, "VUID-vkGetPhysicalDeviceExternalSemaphoreProperties-pExternalSemaphoreInfo-parameter")?, &mut Output<vk::ExternalSemaphoreProperties<'static>> = tagged(required_mut(p_external_semaphore_properties, "VUID-vkGetPhysicalDeviceExternalSemaphoreProperties-pExternalSemaphoreProperties-parameter")?, reporter, "VkExternalSemaphoreProperties")) -> () }
command! { vkGetPhysicalDeviceExternalTensorPropertiesARM: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_external_tensor_info: *const vk::PhysicalDeviceExternalTensorInfoARM, p_external_tensor_properties: *mut vk::ExternalTensorPropertiesARM) -> () => |reporter| (&Input<vk::PhysicalDeviceExternalTensorInfoARM> = required(p_external_tensor_info, "VUID-vkGetPhysicalDeviceExternalTensorPropertiesARM-pExternalTensorInfo-parameter")?, &mut Output<vk::ExternalTensorPropertiesARM> = tagged(required_mut(p_external_tensor_properties, "VUID-vkGetPhysicalDeviceExternalTensorPropertiesARM-pExternalTensorProperties-parameter")?, reporter, "VkExternalTensorPropertiesARM")) -> () }
command! { vkGetPhysicalDeviceFeatures: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_features: *mut vk::PhysicalDeviceFeatures) -> () => |reporter| (&mut vk::PhysicalDeviceFeatures = required_mut(p_features, "VUID-vkGetPhysicalDeviceFeatures-pFeatures-parameter")?) -> () }
command! { vkGetPhysicalDeviceFeatures2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_features: *mut vk::PhysicalDeviceFeatures2<'static>) -> () => |reporter| (&mut Output<vk::PhysicalDeviceFeatures2<'static>> = tagged(required_mut(p_features, "VUID-vkGetPhysicalDeviceFeatures2-pFeatures-parameter")?, reporter, "VkPhysicalDeviceFeatures2")) -> () }
command! { vkGetPhysicalDeviceFormatProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (format: vk::Format, p_format_properties: *mut vk::FormatProperties) -> () => |reporter| (vk::Format = format, &mut vk::FormatProperties = required_mut(p_format_properties, "VUID-vkGetPhysicalDeviceFormatProperties-pFormatProperties-parameter")?) -> () }
command! { vkGetPhysicalDeviceFormatProperties2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (format: vk::Format, p_format_properties: *mut vk::FormatProperties2<'static>) -> () => |reporter| (vk::Format = format, &mut Output<vk::FormatProperties2<'static>> = tagged(required_mut(p_format_properties, "VUID-vkGetPhysicalDeviceFormatProperties2-pFormatProperties-parameter")?, reporter, "VkFormatProperties2")) -> () }
command! { vkGetPhysicalDeviceImageFormatProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (format: vk::Format, ty: vk::ImageType, tiling: vk::ImageTiling, usage: vk::ImageUsageFlags, flags: vk::ImageCreateFlags, p_image_format_properties: *mut vk::ImageFormatProperties) -> vk::Result => |reporter| (vk::Format = format, vk::ImageType = ty, vk::ImageTiling = tiling, vk::ImageUsageFlags = usage, vk::ImageCreateFlags = flags, &mut vk::ImageFormatProperties = required_mut(p_image_format_properties, "VUID-vkGetPhysicalDeviceImageFormatProperties-pImageFormatProperties-parameter")?) -> () }
command! { vkGetPhysicalDeviceImageFormatProperties2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_image_format_info: *const vk::PhysicalDeviceImageFormatInfo2<'static>, p_image_format_properties: *mut vk::ImageFormatProperties2<'static>) -> vk::Result => |reporter| (&Input<vk::PhysicalDeviceImageFormatInfo2<'static>> = required(p_image_format_info, "VUID-vkGetPhysicalDeviceImageFormatProperties2-pImageFormatInfo-parameter")?, &mut Output<vk::ImageFormatProperties2<'static>> = tagged(required_mut(p_image_format_properties, "VUID-vkGetPhysicalDeviceImageFormatProperties2-pImageFormatProperties-parameter")?, reporter, "VkImageFormatProperties2")) -> () }
command! { vkGetPhysicalDeviceMemoryProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_memory_properties: *mut vk::PhysicalDeviceMemoryProperties) -> () => |reporter| (&mut vk::PhysicalDeviceMemoryProperties = required_mut(p_memory_properties, "VUID-vkGetPhysicalDeviceMemoryProperties-pMemoryProperties-parameter")?) -> () }
command! { vkGetPhysicalDeviceMemoryProperties2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_memory_properties: *mut vk::PhysicalDeviceMemoryProperties2<'static>) -> () => |reporter| (&mut Output<vk::PhysicalDeviceMemoryProperties2<'static>> = tagged(required_mut(p_memory_properties, "VUID-vkGetPhysicalDeviceMemoryProperties2-pMemoryProperties-parameter")?, reporter, "VkPhysicalDeviceMemoryProperties2")) -> () }
command! { vkGetPhysicalDevicePresentRectanglesKHR: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (surface: vk::SurfaceKHR, p_rect_count: *mut u32, p_rects: *mut vk::Rect2D) -> vk::Result => |reporter| (vk::SurfaceKHR = surface, Enumeration<'_, vk::Rect2D, u32> = enumeration(p_rects, p_rect_count, "VUID-vkGetPhysicalDevicePresentRectanglesKHR-pRectCount-parameter")?) -> () }
command! { vkGetPhysicalDeviceProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_properties: *mut vk::PhysicalDeviceProperties) -> () => |reporter| (&mut vk::PhysicalDeviceProperties = required_mut(p_properties, "VUID-vkGetPhysicalDeviceProperties-pProperties-parameter")?) -> () }
command! { vkGetPhysicalDeviceProperties2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_properties: *mut vk::PhysicalDeviceProperties2<'static>) -> () => |reporter| (&mut Output<vk::PhysicalDeviceProperties2<'static>> = tagged(required_mut(p_properties, "VUID-vkGetPhysicalDeviceProperties2-pProperties-parameter")?, reporter, "VkPhysicalDeviceProperties2")) -> () }
command! { vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (queue_family_index: u32, p_queue_family_data_graph_properties: *const vk::QueueFamilyDataGraphPropertiesARM, p_properties: *mut vk::BaseOutStructure<'static>) -> vk::Result => |reporter| (u32 = queue_family_index, &Input<vk::QueueFamilyDataGraphPropertiesARM> = required(p_queue_family_data_graph_properties, "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-pQueueFamilyDataGraphProperties-parameter")?, &mut vk::BaseOutStructure<'static> = required_mut(p_properties, "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-pProperties-parameter")?) -> () }
command! { vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_queue_family_data_graph_processing_engine_info: *const vk::PhysicalDeviceQueueFamilyDataGraphProcessingEngineInfoARM, p_queue_family_data_graph_processing_engine_properties: *mut vk::QueueFamilyDataGraphProcessingEnginePropertiesARM) -> () => |reporter| (&Input<vk::PhysicalDeviceQueueFamilyDataGraphProcessingEngineInfoARM> = required(p_queue_family_data_graph_processing_engine_info, "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM-pQueueFamilyDataGraphProcessingEngineInfo-parameter")?, &mut Output<vk::QueueFamilyDataGraphProcessingEnginePropertiesARM> = tagged(required_mut(p_queue_family_data_graph_processing_engine_properties, "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM-pQueueFamilyDataGraphProcessingEngineProperties-parameter")?, reporter, "VkQueueFamilyDataGraphProcessingEnginePropertiesARM")) -> () }
command! { vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (queue_family_index: u32, p_queue_family_data_graph_property_count: *mut u32, p_queue_family_data_graph_properties: *mut vk::QueueFamilyDataGraphPropertiesARM) -> vk::Result => |reporter| (u32 = queue_family_index, Enumeration<'_, Output<vk::QueueFamilyDataGraphPropertiesARM>, u32> = tagged(enumeration(p_queue_family_data_graph_properties, p_queue_family_data_graph_property_count, "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM-pQueueFamilyDataGraphPropertyCount-parameter")?, reporter, "VkQueueFamilyDataGraphPropertiesARM")) -> () }
command! { vkGetPhysicalDeviceQueueFamilyProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_queue_family_property_count: *mut u32, p_queue_family_properties: *mut vk::QueueFamilyProperties) -> () => |reporter| (Enumeration<'_, vk::QueueFamilyProperties, u32> = enumeration(p_queue_family_properties, p_queue_family_property_count, "VUID-vkGetPhysicalDeviceQueueFamilyProperties-pQueueFamilyPropertyCount-parameter")?) -> () }
command! { vkGetPhysicalDeviceQueueFamilyProperties2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_queue_family_property_count: *mut u32, p_queue_family_properties: *mut vk::QueueFamilyProperties2<'static>) -> () => |reporter| (Enumeration<'_, Output<vk::QueueFamilyProperties2<'static>>, u32> = tagged(enumeration(p_queue_family_properties, p_queue_family_property_count, "VUID-vkGetPhysicalDeviceQueueFamilyProperties2-pQueueFamilyPropertyCount-parameter")?, reporter, "VkQueueFamilyProperties2")) -> () }
command! { vkGetPhysicalDeviceSparseImageFormatProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (format: vk::Format, ty: vk::ImageType, samples: vk::SampleCountFlags, usage: vk::ImageUsageFlags, tiling: vk::ImageTiling, p_property_count: *mut u32, p_properties: *mut vk::SparseImageFormatProperties) -> () => |reporter| (vk::Format = format, vk::ImageType = ty, vk::SampleCountFlags = samples, vk::ImageUsageFlags = usage, vk::ImageTiling = tiling, Enumeration<'_, vk::SparseImageFormatProperties, u32> = enumeration(p_properties, p_property_count, "VUID-vkGetPhysicalDeviceSparseImageFormatProperties-pPropertyCount-parameter")?) -> () }
command! { vkGetPhysicalDeviceSparseImageFormatProperties2: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_format_info: *const vk::PhysicalDeviceSparseImageFormatInfo2<'static>, p_property_count: *mut u32, p_properties: *mut vk::SparseImageFormatProperties2<'static>) -> () => |reporter| (&Input<vk::PhysicalDeviceSparseImageFormatInfo2<'static>> = required(p_format_info, "VUID-vkGetPhysicalDeviceSparseImageFormatProperties2-pFormatInfo-parameter")?, Enumeration<'_, Output<vk::SparseImageFormatProperties2<'static>>, u32> = tagged(enumeration(p_properties, p_property_count, "VUID-vkGetPhysicalDeviceSparseImageFormatProperties2-pPropertyCount-parameter")?, reporter, "VkSparseImageFormatProperties2")) -> () }
command! { vkGetPhysicalDeviceToolProperties: enter(handle: vk::PhysicalDevice) as &PhysicalDevice, (p_tool_count: *mut u32, p_tool_properties: *mut vk::PhysicalDeviceToolProperties<'static>) -> vk::Result => |reporter| (Enumeration<'_, Output<vk::PhysicalDeviceToolProperties<'static>>, u32> = tagged(enumeration(p_tool_properties, p_tool_count, "VUID-vkGetPhysicalDeviceToolProperties-pToolCount-parameter")?, reporter, "VkPhysicalDeviceToolProperties")) -> () }
command! { vkGetPipelineCacheData: enter(handle: vk::Device) as &Device, (pipeline_cache: vk::PipelineCache, p_data_size: *mut usize, p_data: *mut c_void) -> vk::Result => |reporter| (vk::PipelineCache = pipeline_cache, Enumeration<'_, u8, usize> = enumeration(p_data, p_data_size, "VUID-vkGetPipelineCacheData-pDataSize-parameter")?) -> () }
command! { vkGetPrivateData: enter(handle: vk::Device) as &Device, (object_type: vk::ObjectType, object_handle: u64, private_data_slot: vk::PrivateDataSlot, p_data: *mut u64) -> () => |reporter| (vk::ObjectType = object_type, u64 = object_handle, vk::PrivateDataSlot = private_data_slot, &mut u64 = required_mut(p_data, "VUID-vkGetPrivateData-pData-parameter")?) -> () }
command! { vkGetQueryPoolResults: enter(handle: vk::Device) as &Device, (query_pool: vk::QueryPool, first_query: u32, query_count: u32, data_size: usize, p_data: *mut c_void, stride: vk::DeviceSize, flags: vk::QueryResultFlags) -> vk::Result => |reporter| (vk::QueryPool = query_pool, u32 = first_query, u32 = query_count, &mut [u8] = slice_mut(p_data, data_size as usize, "VUID-vkGetQueryPoolResults-pData-parameter")?, vk::DeviceSize = stride, vk::QueryResultFlags = flags) -> () }
command! { vkGetRenderAreaGranularity: enter(handle: vk::Device) as &Device, (render_pass: vk::RenderPass, p_granularity: *mut vk::Extent2D) -> () => |reporter| (vk::RenderPass = render_pass, &mut vk::Extent2D = required_mut(p_granularity, "VUID-vkGetRenderAreaGranularity-pGranularity-parameter")?) -> () }
command! { vkGetRenderingAreaGranularity: enter(handle: vk::Device) as &Device, (p_rendering_area_info: *const vk::RenderingAreaInfoKHR<'static>, p_granularity: *mut vk::Extent2D) -> () => |reporter| (&Input<vk::RenderingAreaInfoKHR<'static>> = required(p_rendering_area_info, "VUID-vkGetRenderingAreaGranularity-pRenderingAreaInfo-parameter")?, &mut vk::Extent2D = required_mut(p_granularity, "VUID-vkGetRenderingAreaGranularity-pGranularity-parameter")?) -> () }
command! { vkGetSamplerOpaqueCaptureDescriptorDataEXT: enter(handle: vk::Device) as &Device, (p_info: *const vk::SamplerCaptureDescriptorDataInfoEXT<'static>, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::SamplerCaptureDescriptorDataInfoEXT<'static>> = required(p_info, "VUID-vkGetSamplerOpaqueCaptureDescriptorDataEXT-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkGetSemaphoreCounterValue: enter(handle: vk::Device) as &Device, (semaphore: vk::Semaphore, p_value: *mut u64) -> vk::Result => |reporter| (vk::Semaphore = semaphore, &mut u64 = required_mut(p_value, "VUID-vkGetSemaphoreCounterValue-pValue-parameter")?) -> () }
command! { vkGetTensorMemoryRequirementsARM: enter(handle: vk::Device) as &Device, (p_info: *const vk::TensorMemoryRequirementsInfoARM, p_memory_requirements: *mut vk::MemoryRequirements2<'static>) -> () => |reporter| (&Input<vk::TensorMemoryRequirementsInfoARM> = required(p_info, "VUID-vkGetTensorMemoryRequirementsARM-pInfo-parameter")?, &mut Output<vk::MemoryRequirements2<'static>> = tagged(required_mut(p_memory_requirements, "VUID-vkGetTensorMemoryRequirementsARM-pMemoryRequirements-parameter")?, reporter, "VkMemoryRequirements2")) -> () }
command! { vkGetTensorOpaqueCaptureDataARM: enter(handle: vk::Device) as &Device, (tensor_count: u32, p_tensors: *const vk::TensorARM, p_datas: *mut vk::HostAddressRangeEXT) -> vk::Result => |reporter| (&[vk::TensorARM] = required_slice(p_tensors, tensor_count as usize, "VUID-vkGetTensorOpaqueCaptureDataARM-pTensors-parameter")?, &mut [Input<vk::HostAddressRangeEXT>] = slice_mut(p_datas, tensor_count as usize, "VUID-vkGetTensorOpaqueCaptureDataARM-pDatas-parameter")?) -> () }
command! { vkGetTensorOpaqueCaptureDescriptorDataARM: enter(handle: vk::Device) as &Device, (p_info: *const vk::TensorCaptureDescriptorDataInfoARM, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::TensorCaptureDescriptorDataInfoARM> = required(p_info, "VUID-vkGetTensorOpaqueCaptureDescriptorDataARM-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkGetTensorViewOpaqueCaptureDescriptorDataARM: enter(handle: vk::Device) as &Device, (p_info: *const vk::TensorViewCaptureDescriptorDataInfoARM, p_data: *mut c_void) -> vk::Result => |reporter| (&Input<vk::TensorViewCaptureDescriptorDataInfoARM> = required(p_info, "VUID-vkGetTensorViewOpaqueCaptureDescriptorDataARM-pInfo-parameter")?, *mut c_void = p_data) -> () }
command! { vkInvalidateMappedMemoryRanges: enter(handle: vk::Device) as &Device, (memory_range_count: u32, p_memory_ranges: *const vk::MappedMemoryRange<'static>) -> vk::Result => |reporter| (&[Input<vk::MappedMemoryRange<'static>>] = required_slice(p_memory_ranges, memory_range_count as usize, "VUID-vkInvalidateMappedMemoryRanges-pMemoryRanges-parameter")?) -> () }
command! { vkMapMemory: enter(handle: vk::Device) as &Device, (memory: vk::DeviceMemory, offset: vk::DeviceSize, size: vk::DeviceSize, flags: vk::MemoryMapFlags, pp_data: *mut *mut c_void) -> vk::Result => |reporter| (vk::DeviceMemory = memory, vk::DeviceSize = offset, vk::DeviceSize = size, vk::MemoryMapFlags = flags, &mut *mut c_void = required_mut(pp_data, "VUID-vkMapMemory-ppData-parameter")?) -> () }
command! { vkMergePipelineCaches: enter(handle: vk::Device) as &Device, (dst_cache: vk::PipelineCache, src_cache_count: u32, p_src_caches: *const vk::PipelineCache) -> vk::Result => |reporter| (vk::PipelineCache = dst_cache, &[vk::PipelineCache] = required_slice(p_src_caches, src_cache_count as usize, "VUID-vkMergePipelineCaches-pSrcCaches-parameter")?) -> () }
command! { vkQueueBeginDebugUtilsLabelEXT: enter(handle: vk::Queue) as &Queue, (p_label_info: *const vk::DebugUtilsLabelEXT<'static>) -> () => |reporter| (&Input<vk::DebugUtilsLabelEXT<'static>> = required(p_label_info, "VUID-vkQueueBeginDebugUtilsLabelEXT-pLabelInfo-parameter")?) -> () }
command! { vkQueueBindSparse: enter(handle: vk::Queue) as &Queue, (bind_info_count: u32, p_bind_info: *const vk::BindSparseInfo<'static>, fence: vk::Fence) -> vk::Result => |reporter| (&[Input<vk::BindSparseInfo<'static>>] = required_slice(p_bind_info, bind_info_count as usize, "VUID-vkQueueBindSparse-pBindInfo-parameter")?, vk::Fence = fence) -> () }
command! { vkQueueEndDebugUtilsLabelEXT: enter(handle: vk::Queue) as &Queue, () -> () => |reporter| () -> () }
command! { vkQueueInsertDebugUtilsLabelEXT: enter(handle: vk::Queue) as &Queue, (p_label_info: *const vk::DebugUtilsLabelEXT<'static>) -> () => |reporter| (&Input<vk::DebugUtilsLabelEXT<'static>> = required(p_label_info, "VUID-vkQueueInsertDebugUtilsLabelEXT-pLabelInfo-parameter")?) -> () }
command! { vkQueueSubmit: enter(handle: vk::Queue) as &Queue, (submit_count: u32, p_submits: *const vk::SubmitInfo<'static>, fence: vk::Fence) -> vk::Result => |reporter| (&[Input<vk::SubmitInfo<'static>>] = required_slice(p_submits, submit_count as usize, "VUID-vkQueueSubmit-pSubmits-parameter")?, vk::Fence = fence) -> () }
command! { vkQueueSubmit2: enter(handle: vk::Queue) as &Queue, (submit_count: u32, p_submits: *const vk::SubmitInfo2<'static>, fence: vk::Fence) -> vk::Result => |reporter| (&[Input<vk::SubmitInfo2<'static>>] = required_slice(p_submits, submit_count as usize, "VUID-vkQueueSubmit2-pSubmits-parameter")?, vk::Fence = fence) -> () }
command! { vkQueueWaitIdle: enter(handle: vk::Queue) as &Queue, () -> vk::Result => |reporter| () -> () }
command! { vkRegisterCustomBorderColorEXT: enter(handle: vk::Device) as &Device, (p_border_color: *const vk::SamplerCustomBorderColorCreateInfoEXT<'static>, request_index: vk::Bool32, p_index: *mut u32) -> vk::Result => |reporter| (&Input<vk::SamplerCustomBorderColorCreateInfoEXT<'static>> = required(p_border_color, "VUID-vkRegisterCustomBorderColorEXT-pBorderColor-parameter")?, vk::Bool32 = request_index, &mut u32 = required_mut(p_index, "VUID-vkRegisterCustomBorderColorEXT-pIndex-parameter")?) -> () }
command! { vkResetCommandBuffer: enter(handle: vk::CommandBuffer) as &CommandBuffer, (flags: vk::CommandBufferResetFlags) -> vk::Result => |reporter| (vk::CommandBufferResetFlags = flags) -> () }
command! { vkResetCommandPool: enter(handle: vk::Device) as &Device, (command_pool: vk::CommandPool, flags: vk::CommandPoolResetFlags) -> vk::Result => |reporter| (vk::CommandPool = command_pool, vk::CommandPoolResetFlags = flags) -> () }
command! { vkResetDescriptorPool: enter(handle: vk::Device) as &Device, (descriptor_pool: vk::DescriptorPool, flags: vk::DescriptorPoolResetFlags) -> vk::Result => |reporter| (vk::DescriptorPool = descriptor_pool, vk::DescriptorPoolResetFlags = flags) -> () }
command! { vkResetEvent: enter(handle: vk::Device) as &Device, (event: vk::Event) -> vk::Result => |reporter| (vk::Event = event) -> () }
command! { vkResetFences: enter(handle: vk::Device) as &Device, (fence_count: u32, p_fences: *const vk::Fence) -> vk::Result => |reporter| (&[vk::Fence] = required_slice(p_fences, fence_count as usize, "VUID-vkResetFences-pFences-parameter")?) -> () }
command! { vkResetQueryPool: enter(handle: vk::Device) as &Device, (query_pool: vk::QueryPool, first_query: u32, query_count: u32) -> () => |reporter| (vk::QueryPool = query_pool, u32 = first_query, u32 = query_count) -> () }
command! { vkSetDebugUtilsObjectNameEXT: enter(handle: vk::Device) as &Device, (p_name_info: *const vk::DebugUtilsObjectNameInfoEXT<'static>) -> vk::Result => |reporter| (&Input<vk::DebugUtilsObjectNameInfoEXT<'static>> = required(p_name_info, "VUID-vkSetDebugUtilsObjectNameEXT-pNameInfo-parameter")?) -> () }
command! { vkSetDebugUtilsObjectTagEXT: enter(handle: vk::Device) as &Device, (p_tag_info: *const vk::DebugUtilsObjectTagInfoEXT<'static>) -> vk::Result => |reporter| (&Input<vk::DebugUtilsObjectTagInfoEXT<'static>> = required(p_tag_info, "VUID-vkSetDebugUtilsObjectTagEXT-pTagInfo-parameter")?) -> () }
command! { vkSetEvent: enter(handle: vk::Device) as &Device, (event: vk::Event) -> vk::Result => |reporter| (vk::Event = event) -> () }
command! { vkSetPrivateData: enter(handle: vk::Device) as &Device, (object_type: vk::ObjectType, object_handle: u64, private_data_slot: vk::PrivateDataSlot, data: u64) -> vk::Result => |reporter| (vk::ObjectType = object_type, u64 = object_handle, vk::PrivateDataSlot = private_data_slot, u64 = data) -> () }
command! { vkSignalSemaphore: enter(handle: vk::Device) as &Device, (p_signal_info: *const vk::SemaphoreSignalInfo<'static>) -> vk::Result => |reporter| (&Input<vk::SemaphoreSignalInfo<'static>> = required(p_signal_info, "VUID-vkSignalSemaphore-pSignalInfo-parameter")?) -> () }
command! { vkSubmitDebugUtilsMessageEXT: enter(handle: vk::Instance) as &Instance, (message_severity: vk::DebugUtilsMessageSeverityFlagsEXT, message_types: vk::DebugUtilsMessageTypeFlagsEXT, p_callback_data: *const vk::DebugUtilsMessengerCallbackDataEXT<'static>) -> () => |reporter| (vk::DebugUtilsMessageSeverityFlagsEXT = message_severity, vk::DebugUtilsMessageTypeFlagsEXT = message_types, &Input<vk::DebugUtilsMessengerCallbackDataEXT<'static>> = required(p_callback_data, "VUID-vkSubmitDebugUtilsMessageEXT-pCallbackData-parameter")?) -> () }
command! { vkTrimCommandPool: enter(handle: vk::Device) as &Device, (command_pool: vk::CommandPool, flags: vk::CommandPoolTrimFlags) -> () => |reporter| (vk::CommandPool = command_pool, vk::CommandPoolTrimFlags = flags) -> () }
command! { vkUnmapMemory: enter(handle: vk::Device) as &Device, (memory: vk::DeviceMemory) -> () => |reporter| (vk::DeviceMemory = memory) -> () }
command! { vkUnregisterCustomBorderColorEXT: enter(handle: vk::Device) as &Device, (index: u32) -> () => |reporter| (u32 = index) -> () }
command! { vkUpdateDescriptorSetWithTemplate: enter(handle: vk::Device) as &Device, (descriptor_set: vk::DescriptorSet, descriptor_update_template: vk::DescriptorUpdateTemplate, p_data: *const c_void) -> () => |reporter| (vk::DescriptorSet = descriptor_set, vk::DescriptorUpdateTemplate = descriptor_update_template, *const c_void = p_data) -> () }
command! { vkUpdateDescriptorSets: enter(handle: vk::Device) as &Device, (descriptor_write_count: u32, p_descriptor_writes: *const vk::WriteDescriptorSet<'static>, descriptor_copy_count: u32, p_descriptor_copies: *const vk::CopyDescriptorSet<'static>) -> () => |reporter| (&[Input<vk::WriteDescriptorSet<'static>>] = required_slice(p_descriptor_writes, descriptor_write_count as usize, "VUID-vkUpdateDescriptorSets-pDescriptorWrites-parameter")?, &[Input<vk::CopyDescriptorSet<'static>>] = required_slice(p_descriptor_copies, descriptor_copy_count as usize, "VUID-vkUpdateDescriptorSets-pDescriptorCopies-parameter")?) -> () }
command! { vkWaitForFences: enter(handle: vk::Device) as &Device, (fence_count: u32, p_fences: *const vk::Fence, wait_all: vk::Bool32, timeout: u64) -> vk::Result => |reporter| (&[vk::Fence] = required_slice(p_fences, fence_count as usize, "VUID-vkWaitForFences-pFences-parameter")?, vk::Bool32 = wait_all, u64 = timeout) -> () }
command! { vkWaitSemaphores: enter(handle: vk::Device) as &Device, (p_wait_info: *const vk::SemaphoreWaitInfo<'static>, timeout: u64) -> vk::Result => |reporter| (&Input<vk::SemaphoreWaitInfo<'static>> = required(p_wait_info, "VUID-vkWaitSemaphores-pWaitInfo-parameter")?, u64 = timeout) -> () }
command! { vkWriteResourceDescriptorsEXT: enter(handle: vk::Device) as &Device, (resource_count: u32, p_resources: *const vk::ResourceDescriptorInfoEXT, p_descriptors: *const vk::HostAddressRangeEXT) -> vk::Result => |reporter| (&[Input<vk::ResourceDescriptorInfoEXT>] = required_slice(p_resources, resource_count as usize, "VUID-vkWriteResourceDescriptorsEXT-pResources-parameter")?, &[Input<vk::HostAddressRangeEXT>] = required_slice(p_descriptors, resource_count as usize, "VUID-vkWriteResourceDescriptorsEXT-pDescriptors-parameter")?) -> () }
command! { vkWriteSamplerDescriptorsEXT: enter(handle: vk::Device) as &Device, (sampler_count: u32, p_samplers: *const vk::SamplerCreateInfo<'static>, p_descriptors: *const vk::HostAddressRangeEXT) -> vk::Result => |reporter| (&[Input<vk::SamplerCreateInfo<'static>>] = required_slice(p_samplers, sampler_count as usize, "VUID-vkWriteSamplerDescriptorsEXT-pSamplers-parameter")?, &[Input<vk::HostAddressRangeEXT>] = required_slice(p_descriptors, sampler_count as usize, "VUID-vkWriteSamplerDescriptorsEXT-pDescriptors-parameter")?) -> () }
