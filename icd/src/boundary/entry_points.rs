//! The handler of each command. Aliases follow from the registry.

use super::generated::*;
use crate::objects::descriptor::{capture, encoded};
use crate::objects::physical_device::{
    self, cooperative_matrix, external, formats, graph_support, properties,
};
use crate::objects::prelude::*;
use crate::objects::{
    buffer, buffer_view, command_buffer, command_pool, debug_messenger, deferred_operation, descriptor_pool,
    descriptor_set, descriptor_set_layout, descriptor_update_template, device, event, fence, framebuffer,
    graph_session, image, image_view, instance, memory, pipeline, pipeline_cache, pipeline_layout,
    private_data_slot, query_pool, render_pass, sampler, semaphore, shader_module, tensor, tensor_view,
    ycbcr_conversion,
};
#[cfg(windows)]
use crate::present::win32;
#[cfg(unix)]
use crate::present::x11;
use crate::present::{surface, swapchain};
use crate::record::image::{blit, clear, copy, resolve};
use crate::record::{self, bind, dispatch, draw, dynamic_state, push, rendering, sync, transfer};
use crate::{execute, inspect};

pub trait Command {
    type Handler;
}

pub trait Implements<C: Command> {
    const HANDLER: C::Handler;
}

struct Driver;

pub fn erase(function: *const ()) -> vk::PFN_vkVoidFunction {
    // SAFETY: callers pass a function, which the application casts back to its real type before the call.
    unsafe { std::mem::transmute(function) }
}

/// Declares the handlers, and a function of the given name that finds their shims.
macro_rules! entry_points {
    (fn $lookup:ident; $($($command:ident)|+ => $handler:expr,)*) => {
        $($(impl Implements<$command> for Driver {
            const HANDLER: <$command as Command>::Handler = $handler;
        })+)*

        fn $lookup(name: &str) -> vk::PFN_vkVoidFunction {
            match name {
                $($(stringify!($command) => erase($command::shim::<Driver> as _),)+)*
                _ => None,
            }
        }
    };
}

pub fn shim_named(name: &str) -> vk::PFN_vkVoidFunction {
    common_shim(name).or_else(|| platform_shim(name))
}

#[cfg(unix)]
entry_points! {
    fn platform_shim;
    vkGetMemoryFdKHR => memory::fd::export,
    vkGetMemoryFdPropertiesKHR => memory::fd::properties,
    vkCreateXcbSurfaceKHR => x11::create_xcb_surface,
    vkCreateXlibSurfaceKHR => x11::create_xlib_surface,
    vkGetPhysicalDeviceXcbPresentationSupportKHR => x11::xcb_support,
    vkGetPhysicalDeviceXlibPresentationSupportKHR => x11::xlib_support,
}

#[cfg(windows)]
entry_points! {
    fn platform_shim;
    vkGetMemoryWin32HandleKHR => memory::win32::export,
    vkGetMemoryWin32HandlePropertiesKHR => memory::win32::properties,
    vkCreateWin32SurfaceKHR => win32::create_surface,
    vkGetPhysicalDeviceWin32PresentationSupportKHR => win32::support,
}

entry_points! {
    fn common_shim;

    // Instances and physical devices.
    vkCreateInstance => |reporter, info, handle| instance::create(reporter, info, handle, inspect::make_observer),
    vkEnumerateInstanceVersion => instance::version,
    vkEnumerateInstanceExtensionProperties => instance::extensions,
    vkEnumerateInstanceLayerProperties | vkEnumerateDeviceLayerProperties => |_, list| list.fill(&[]),
    vkEnumeratePhysicalDevices => instance::physical_devices,
    vkEnumeratePhysicalDeviceGroups => instance::physical_device_groups,
    vkEnumerateDeviceExtensionProperties => physical_device::extensions,
    vkGetPhysicalDeviceFeatures => physical_device::features,
    vkGetPhysicalDeviceFeatures2 => physical_device::features2,
    vkGetPhysicalDeviceProperties => properties::properties,
    vkGetPhysicalDeviceProperties2 => properties::properties2,
    vkGetPhysicalDeviceQueueFamilyProperties => physical_device::queue_families,
    vkGetPhysicalDeviceQueueFamilyProperties2 => physical_device::queue_families2,
    vkGetPhysicalDeviceMemoryProperties => physical_device::memory_properties,
    vkGetPhysicalDeviceMemoryProperties2 => physical_device::memory_properties2,
    vkGetPhysicalDeviceFormatProperties => formats::properties,
    vkGetPhysicalDeviceFormatProperties2 => formats::properties2,
    vkGetPhysicalDeviceImageFormatProperties => formats::image_properties,
    vkGetPhysicalDeviceImageFormatProperties2 => formats::image_properties2,
    vkGetPhysicalDeviceExternalBufferProperties => external::buffer_properties,
    vkGetPhysicalDeviceExternalTensorPropertiesARM => external::tensor_properties,
    vkGetPhysicalDeviceExternalFenceProperties
        | vkGetPhysicalDeviceExternalSemaphoreProperties => external::nothing_shared,
    vkGetPhysicalDeviceToolProperties => |_, list| list.fill_with::<()>(&[], |_, _| ()),
    vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR => cooperative_matrix::properties,
    vkGetPhysicalDeviceDescriptorSizeEXT => encoded::size_of_type,
    vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM => graph_support::operations,
    vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM => graph_support::engine_properties,
    vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM => graph_support::operation_properties,
    vkGetPhysicalDeviceQueueFamilyDataGraphOpticalFlowImageFormatsARM => graph_support::flow_formats,

    // Nothing is sparse.
    vkGetPhysicalDeviceSparseImageFormatProperties => |_, _, _, _, _, _, list| list.fill(&[]),
    vkGetImageSparseMemoryRequirements => |_, _, list| list.fill(&[]),
    vkGetPhysicalDeviceSparseImageFormatProperties2 | vkGetImageSparseMemoryRequirements2
        | vkGetDeviceImageSparseMemoryRequirements => |_, _, list| list.fill_with::<()>(&[], |_, _| ()),
    vkQueueBindSparse => |_, _, _| {
        Err(invalid!("VUID-vkQueueBindSparse-queuetype", [], "the queue cannot bind sparse memory"))
    },

    // Devices and queues.
    vkCreateDevice => device::create,
    vkGetDeviceQueue => device::queue,
    vkGetDeviceQueue2 => device::queue2,
    vkDeviceWaitIdle => execute::queue::wait_device_idle,
    vkQueueSubmit => execute::submit::submit,
    vkQueueSubmit2 => execute::submit::submit2,
    vkQueueWaitIdle => execute::queue::wait_idle,
    // The device is a group of one.
    vkCmdSetDeviceMask => |_, _| Ok(()),
    vkGetDeviceGroupPeerMemoryFeatures => |_, _, _, _, features| {
        *features = vk::PeerMemoryFeatureFlags::COPY_DST;
        Ok(())
    },

    // Annotations. The loader passes an application's own messages to its messengers; labels and tags are for tools.
    vkCreateDebugUtilsMessengerEXT => debug_messenger::create_messenger,
    vkDestroyDebugUtilsMessengerEXT => debug_messenger::destroy_messenger,
    vkSetDebugUtilsObjectNameEXT => debug_messenger::set_object_name,
    vkSubmitDebugUtilsMessageEXT => |_, _, _, _| Ok(()),
    vkSetDebugUtilsObjectTagEXT | vkQueueBeginDebugUtilsLabelEXT | vkQueueInsertDebugUtilsLabelEXT
        | vkCmdBeginDebugUtilsLabelEXT | vkCmdInsertDebugUtilsLabelEXT => |_, _| Ok(()),
    vkQueueEndDebugUtilsLabelEXT | vkCmdEndDebugUtilsLabelEXT => |_| Ok(()),
    vkCreatePrivateDataSlot => private_data_slot::create,
    vkSetPrivateData => private_data_slot::set,
    vkGetPrivateData => private_data_slot::get,

    vkFreeMemory | vkDestroyBuffer | vkDestroyBufferView | vkDestroyImage | vkDestroyImageView | vkDestroySampler
        | vkDestroyTensorARM | vkDestroyTensorViewARM | vkDestroyDataGraphPipelineSessionARM | vkDestroyFence
        | vkDestroySemaphore | vkDestroyEvent | vkDestroyQueryPool | vkDestroyShaderModule | vkDestroyPipeline
        | vkDestroyPipelineCache | vkDestroyPipelineLayout | vkDestroyDescriptorSetLayout | vkDestroyDescriptorPool
        | vkDestroyDescriptorUpdateTemplate | vkDestroyCommandPool | vkDestroyPrivateDataSlot
        | vkDestroyDeferredOperationKHR | vkDestroyRenderPass | vkDestroyFramebuffer | vkDestroySwapchainKHR => Device::destroy,

    // Memory.
    vkAllocateMemory => memory::allocate,
    vkMapMemory => memory::map,
    vkMapMemory2 => |device, info, pointer| memory::map(device, info.memory, info.offset, info.size, info.flags, pointer),
    vkUnmapMemory => memory::unmap,
    vkUnmapMemory2 => |device, info| memory::unmap(device, info.memory),
    vkFlushMappedMemoryRanges | vkInvalidateMappedMemoryRanges => memory::synchronize_ranges,
    vkGetDeviceMemoryCommitment => memory::commitment,
    vkGetDeviceMemoryOpaqueCaptureAddress => memory::capture_address,
    vkGetMemoryHostPointerPropertiesEXT => memory::host_pointer_properties,

    // Tensors.
    vkCreateTensorARM => tensor::create,
    vkCreateTensorViewARM => tensor_view::create,
    vkGetTensorMemoryRequirementsARM => tensor::requirements,
    vkGetDeviceTensorMemoryRequirementsARM => tensor::requirements_of_info,
    vkBindTensorMemoryARM => tensor::bind,

    // Buffers.
    vkCreateBuffer => buffer::create,
    vkCreateBufferView => buffer_view::create,
    vkGetBufferMemoryRequirements => buffer::requirements,
    vkGetBufferMemoryRequirements2 => buffer::requirements2,
    vkGetDeviceBufferMemoryRequirements => buffer::requirements_of_info,
    vkBindBufferMemory => buffer::bind_one,
    vkBindBufferMemory2 => buffer::bind,
    vkGetBufferDeviceAddress => buffer::device_address,
    vkGetBufferOpaqueCaptureAddress => buffer::capture_address,

    // Images and samplers.
    vkCreateImage => image::create,
    vkCreateImageView => image_view::create,
    vkGetImageMemoryRequirements => image::requirements,
    vkGetImageMemoryRequirements2 => image::requirements2,
    vkGetDeviceImageMemoryRequirements => image::requirements_of_info,
    vkBindImageMemory => image::bind_one,
    vkBindImageMemory2 => image::bind,
    vkGetImageSubresourceLayout => image::subresource_layout,
    vkGetImageSubresourceLayout2 => image::subresource_layout2,
    vkGetDeviceImageSubresourceLayout => image::subresource_layout_of_info,
    vkCopyMemoryToImage => image::host_copy::upload,
    vkCopyImageToMemory => image::host_copy::download,
    vkCopyImageToImage => image::host_copy::copy,
    vkTransitionImageLayout => image::host_copy::transition,
    vkCreateSampler => sampler::create,
    vkRegisterCustomBorderColorEXT => sampler::register_border_color,
    vkUnregisterCustomBorderColorEXT => |_, _| Ok(()),
    vkCreateSamplerYcbcrConversion => ycbcr_conversion::create,
    vkDestroySamplerYcbcrConversion => Device::destroy,

    // Synchronisation and queries.
    vkCreateFence => fence::create,
    vkResetFences => fence::reset,
    vkGetFenceStatus => fence::status,
    vkWaitForFences => execute::queue::wait_for_fences,
    vkCreateSemaphore => semaphore::create,
    vkGetSemaphoreCounterValue => semaphore::counter_value,
    vkSignalSemaphore => semaphore::signal,
    vkWaitSemaphores => semaphore::wait,
    vkCreateEvent => event::create,
    vkGetEventStatus => event::status,
    vkSetEvent => event::set,
    vkResetEvent => event::reset,
    vkCreateQueryPool => query_pool::create,
    vkResetQueryPool => query_pool::reset,
    vkGetQueryPoolResults => query_pool::results,

    // Descriptors.
    vkCreateDescriptorSetLayout => descriptor_set_layout::create,
    vkGetDescriptorSetLayoutSupport => descriptor_set_layout::support,
    vkGetDescriptorSetLayoutSizeEXT => descriptor_set_layout::byte_size,
    vkGetDescriptorSetLayoutBindingOffsetEXT => descriptor_set_layout::byte_offset,
    vkCreatePipelineLayout => pipeline_layout::create,
    vkCreateDescriptorPool => descriptor_pool::create,
    vkResetDescriptorPool => descriptor_pool::reset,
    vkAllocateDescriptorSets => descriptor_pool::allocate,
    vkFreeDescriptorSets => descriptor_pool::free,
    vkUpdateDescriptorSets => descriptor_set::update,
    vkCreateDescriptorUpdateTemplate => descriptor_update_template::create,
    vkUpdateDescriptorSetWithTemplate => descriptor_update_template::update,
    vkGetDescriptorEXT => encoded::get,
    vkWriteSamplerDescriptorsEXT => encoded::write_samplers,
    vkWriteResourceDescriptorsEXT => encoded::write_resources,
    vkGetTensorOpaqueCaptureDescriptorDataARM => capture::tensor,
    vkGetTensorViewOpaqueCaptureDescriptorDataARM => capture::tensor_view,
    vkGetImageOpaqueCaptureDescriptorDataEXT => capture::image,
    vkGetTensorOpaqueCaptureDataARM => capture::heap_tensors,
    vkGetImageOpaqueCaptureDataEXT => capture::heap_images,
    vkGetBufferOpaqueCaptureDescriptorDataEXT => capture::buffer,
    vkGetImageViewOpaqueCaptureDescriptorDataEXT => capture::image_view,
    vkGetSamplerOpaqueCaptureDescriptorDataEXT => capture::sampler,

    // Pipelines and sessions.
    vkCreateShaderModule => shader_module::create,
    vkCreatePipelineCache => pipeline_cache::create,
    vkGetPipelineCacheData => pipeline_cache::data,
    vkMergePipelineCaches => pipeline_cache::merge,
    vkCreateComputePipelines => pipeline::compute::create,
    vkCreateDataGraphPipelinesARM => pipeline::graph::create,
    vkGetDataGraphPipelineAvailablePropertiesARM => pipeline::properties::available_properties,
    vkGetDataGraphPipelinePropertiesARM => pipeline::properties::properties,
    vkCreateDataGraphPipelineSessionARM => graph_session::create,
    vkGetDataGraphPipelineSessionBindPointRequirementsARM => graph_session::bind_points,
    vkGetDataGraphPipelineSessionMemoryRequirementsARM => graph_session::requirements,
    vkBindDataGraphPipelineSessionMemoryARM => graph_session::bind,
    vkCreateDeferredOperationKHR => deferred_operation::create,
    vkGetDeferredOperationMaxConcurrencyKHR => deferred_operation::max_concurrency,
    vkGetDeferredOperationResultKHR => deferred_operation::result,
    vkDeferredOperationJoinKHR => deferred_operation::join,

    // Command buffers.
    vkCreateCommandPool => command_pool::create,
    vkResetCommandPool => command_pool::reset,
    vkTrimCommandPool => command_pool::trim,
    vkAllocateCommandBuffers => command_pool::allocate,
    vkFreeCommandBuffers => command_pool::free,
    vkBeginCommandBuffer => record::begin,
    vkEndCommandBuffer => record::end,
    vkResetCommandBuffer => command_buffer::reset,
    vkCmdExecuteCommands => record::execute_secondaries,
    vkCmdCopyTensorARM => transfer::copy_tensor,
    vkCmdCopyBuffer => transfer::copy_buffer,
    vkCmdCopyBuffer2 => transfer::copy_buffer2,
    vkCmdFillBuffer => transfer::fill_buffer,
    vkCmdUpdateBuffer => transfer::update_buffer,
    vkCmdCopyImage => copy::copy_image,
    vkCmdCopyImage2 => copy::copy_image2,
    vkCmdCopyBufferToImage => copy::upload,
    vkCmdCopyBufferToImage2 => copy::upload2,
    vkCmdCopyImageToBuffer => copy::download,
    vkCmdCopyImageToBuffer2 => copy::download2,
    vkCmdBlitImage => blit::blit,
    vkCmdBlitImage2 => blit::blit2,
    vkCmdResolveImage => resolve::resolve,
    vkCmdResolveImage2 => resolve::resolve2,
    vkCmdClearColorImage => clear::color,
    vkCmdClearDepthStencilImage => clear::depth_stencil,
    vkCmdPipelineBarrier => sync::pipeline_barrier,
    vkCmdPipelineBarrier2 => sync::pipeline_barrier2,
    vkCmdSetEvent => sync::set_event,
    vkCmdSetEvent2 => |recorder, event, info| sync::set_event(recorder, event, info),
    vkCmdResetEvent | vkCmdResetEvent2 => sync::reset_event,
    vkCmdWaitEvents => sync::wait_events,
    vkCmdWaitEvents2 => sync::wait_events2,
    vkCmdResetQueryPool => record::query::reset_queries,
    vkCmdWriteTimestamp | vkCmdWriteTimestamp2 => record::query::write_timestamp,
    vkCmdBeginQuery => record::query::begin,
    vkCmdEndQuery => record::query::end,
    vkCmdCopyQueryPoolResults => record::query::copy_queries,
    vkCmdBindPipeline => bind::pipeline,
    vkCmdBindDescriptorSets => bind::descriptor_sets,
    vkCmdBindDescriptorSets2 => bind::descriptor_sets2,
    vkCmdPushDescriptorSet => push::descriptors,
    vkCmdPushDescriptorSet2 => push::descriptors2,
    vkCmdPushDescriptorSetWithTemplate => push::with_template,
    vkCmdPushDescriptorSetWithTemplate2 => push::with_template2,
    vkCmdPushConstants => bind::push_constants,
    vkCmdPushConstants2 => bind::push_constants2,
    vkCmdPushDataEXT => bind::push_data,
    vkCmdBindDescriptorBuffersEXT => bind::descriptor_buffers,
    vkCmdSetDescriptorBufferOffsetsEXT => bind::descriptor_buffer_offsets,
    vkCmdSetDescriptorBufferOffsets2EXT => bind::descriptor_buffer_offsets2,
    vkCmdBindDescriptorBufferEmbeddedSamplersEXT => bind::embedded_samplers,
    vkCmdBindDescriptorBufferEmbeddedSamplers2EXT => bind::embedded_samplers2,
    vkCmdBindResourceHeapEXT => bind::resource_heap,
    vkCmdBindSamplerHeapEXT => bind::sampler_heap,
    vkCmdDispatch => dispatch::groups,
    vkCmdDispatchBase => dispatch::groups_from,
    vkCmdDispatchIndirect => dispatch::indirect,
    vkCmdDispatchDataGraphARM => dispatch::graph,

    // Graphics.
    vkCreateGraphicsPipelines => pipeline::graphics::create,
    vkCreateRenderPass => render_pass::create,
    vkCreateRenderPass2 => render_pass::create2,
    vkCreateFramebuffer => framebuffer::create,
    vkGetRenderAreaGranularity => render_pass::render_area_granularity,
    vkGetRenderingAreaGranularity => |device, info, out| render_pass::render_area_granularity(device, info, out),
    vkCmdBeginRendering => rendering::begin,
    vkCmdEndRendering => rendering::end,
    vkCmdClearAttachments => rendering::clear_attachments,
    vkCmdSetRenderingAttachmentLocations => rendering::set_locations,
    // Shaders find their input attachments by descriptors, never by index.
    vkCmdSetRenderingInputAttachmentIndices => |_, _| Ok(()),
    vkCmdBeginRenderPass => record::render_pass::begin,
    vkCmdBeginRenderPass2 => |recorder, info, contents| record::render_pass::begin(recorder, info, contents),
    vkCmdNextSubpass => |recorder, _| record::render_pass::next_subpass(recorder),
    vkCmdNextSubpass2 => |recorder, _, _| record::render_pass::next_subpass(recorder),
    vkCmdEndRenderPass => record::render_pass::end,
    vkCmdEndRenderPass2 => |recorder, _| record::render_pass::end(recorder),
    vkCmdBindVertexBuffers => |recorder, first, buffers, offsets| {
        draw::bind_vertex_buffers(recorder, first, buffers, offsets, &[], &[])
    },
    vkCmdBindVertexBuffers2 => draw::bind_vertex_buffers,
    vkCmdBindIndexBuffer => |recorder, buffer, offset, index_type| {
        draw::bind_index_buffer(recorder, buffer, offset, vk::WHOLE_SIZE, index_type)
    },
    vkCmdBindIndexBuffer2 => draw::bind_index_buffer,
    vkCmdDraw => draw::vertices,
    vkCmdDrawIndexed => draw::indexed,
    vkCmdDrawIndirect => draw::indirect::<false>,
    vkCmdDrawIndexedIndirect => draw::indirect::<true>,
    vkCmdDrawIndirectCount => draw::indirect_count::<false>,
    vkCmdDrawIndexedIndirectCount => draw::indirect_count::<true>,

    // Presentation.
    vkCreateHeadlessSurfaceEXT => |instance, _, handle| instance.physical.surfaces.create(None, handle),
    vkDestroySurfaceKHR => |instance, surface| instance.physical.surfaces.destroy(surface),
    vkGetPhysicalDeviceSurfaceSupportKHR => surface::support,
    vkGetPhysicalDeviceSurfaceCapabilitiesKHR => surface::capabilities,
    vkGetPhysicalDeviceSurfaceCapabilities2KHR => surface::capabilities2,
    vkGetPhysicalDeviceSurfaceFormatsKHR => surface::formats,
    vkGetPhysicalDeviceSurfaceFormats2KHR => surface::formats2,
    vkGetPhysicalDeviceSurfacePresentModesKHR => surface::present_modes,
    vkGetPhysicalDevicePresentRectanglesKHR => surface::present_rectangles,
    vkGetDeviceGroupPresentCapabilitiesKHR => surface::group_capabilities,
    vkGetDeviceGroupSurfacePresentModesKHR => surface::group_present_modes,
    vkCreateSwapchainKHR => swapchain::create,
    vkGetSwapchainImagesKHR => swapchain::images,
    vkAcquireNextImageKHR => swapchain::acquire,
    vkAcquireNextImage2KHR => swapchain::acquire2,
    vkQueuePresentKHR => swapchain::present,

    // Dynamic state.
    vkCmdSetViewport => dynamic_state::viewports,
    vkCmdSetViewportWithCount => |recorder, viewports| dynamic_state::viewports(recorder, 0, viewports),
    vkCmdSetScissor => dynamic_state::scissors,
    vkCmdSetScissorWithCount => |recorder, scissors| dynamic_state::scissors(recorder, 0, scissors),
    vkCmdSetPrimitiveTopology => dynamic_state::topology,
    vkCmdSetPrimitiveRestartEnable => dynamic_state::restarts,
    vkCmdSetRasterizerDiscardEnable => dynamic_state::discards,
    vkCmdSetCullMode => dynamic_state::cull_mode,
    vkCmdSetFrontFace => dynamic_state::front_face,
    vkCmdSetLineWidth => dynamic_state::line_width,
    vkCmdSetDepthBiasEnable => dynamic_state::biases_depth,
    vkCmdSetDepthBias => dynamic_state::depth_bias,
    vkCmdSetDepthTestEnable => dynamic_state::tests_depth,
    vkCmdSetDepthWriteEnable => dynamic_state::writes_depth,
    vkCmdSetDepthCompareOp => dynamic_state::depth_test,
    vkCmdSetDepthBoundsTestEnable => dynamic_state::tests_depth_bounds,
    vkCmdSetDepthBounds => dynamic_state::depth_bounds,
    vkCmdSetStencilTestEnable => dynamic_state::tests_stencil,
    vkCmdSetStencilOp => dynamic_state::stencil_ops,
    vkCmdSetStencilCompareMask => dynamic_state::stencil_compare_mask,
    vkCmdSetStencilWriteMask => dynamic_state::stencil_write_mask,
    vkCmdSetStencilReference => dynamic_state::stencil_reference,
    vkCmdSetLogicOpEXT => dynamic_state::logic_op,
    vkCmdSetBlendConstants => dynamic_state::blend_constants,
    // No pipeline can use these: there are no stippled lines and no patches.
    vkCmdSetLineStipple => |_, _, _| Ok(()),
    vkCmdSetPatchControlPointsEXT => |_, _| Ok(()),
}
