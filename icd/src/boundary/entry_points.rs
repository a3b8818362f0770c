//! The handler of each command. Aliases follow from the registry.

use super::generated::*;
use crate::command::image::{blit, clear, copy};
use crate::command::{self, CommandBuffer, bind, dispatch, push, transfer};
use crate::descriptor::{self, capture, encoded};

use crate::physical::{self, external, formats, graph_support};
use crate::prelude::*;
use crate::sync::{event, fence, semaphore};
use crate::{
    buffer, debug_utils, deferred, device, graphics, image, instance, memory, pipeline, private_data, query,
    queue, sampler, session, tensor,
};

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

macro_rules! entry_points {
    ($($($command:ident)|+ => $handler:expr,)*) => {
        $($(impl Implements<$command> for Driver {
            const HANDLER: <$command as Command>::Handler = $handler;
        })+)*

        pub fn shim_named(name: &str) -> vk::PFN_vkVoidFunction {
            match name {
                $($(stringify!($command) => erase($command::shim::<Driver> as _),)+)*
                _ => None,
            }
        }
    };
}

entry_points! {
    // Instances and physical devices.
    vkCreateInstance => instance::create,
    vkEnumerateInstanceVersion => instance::version,
    vkEnumerateInstanceExtensionProperties => instance::extensions,
    vkEnumerateInstanceLayerProperties | vkEnumerateDeviceLayerProperties => |_, list| list.fill(&[]),
    vkEnumeratePhysicalDevices => instance::physical_devices,
    vkEnumeratePhysicalDeviceGroups => instance::physical_device_groups,
    vkEnumerateDeviceExtensionProperties => physical::extensions,
    vkGetPhysicalDeviceFeatures => physical::features,
    vkGetPhysicalDeviceFeatures2 => physical::features2,
    vkGetPhysicalDeviceProperties => physical::properties::properties,
    vkGetPhysicalDeviceProperties2 => physical::properties::properties2,
    vkGetPhysicalDeviceQueueFamilyProperties => physical::queue_families,
    vkGetPhysicalDeviceQueueFamilyProperties2 => physical::queue_families2,
    vkGetPhysicalDeviceMemoryProperties => physical::memory_properties,
    vkGetPhysicalDeviceMemoryProperties2 => |physical, out| {
        physical::memory_properties(physical, &mut out.memory_properties)
    },
    vkGetPhysicalDeviceFormatProperties => formats::properties,
    vkGetPhysicalDeviceFormatProperties2 => formats::properties2,
    vkGetPhysicalDeviceImageFormatProperties => formats::image_properties,
    vkGetPhysicalDeviceImageFormatProperties2 => formats::image_properties2,
    vkGetPhysicalDeviceExternalBufferProperties => external::buffer_properties,
    vkGetPhysicalDeviceExternalTensorPropertiesARM => external::tensor_properties,
    vkGetPhysicalDeviceExternalFenceProperties
        | vkGetPhysicalDeviceExternalSemaphoreProperties => external::nothing_shared,
    vkGetPhysicalDeviceToolProperties => |_, list| list.fill_with::<()>(&[], |_, _| ()),
    vkGetPhysicalDeviceDescriptorSizeEXT => encoded::size_of_type,
    vkGetPhysicalDeviceQueueFamilyDataGraphPropertiesARM => graph_support::operations,
    vkGetPhysicalDeviceQueueFamilyDataGraphProcessingEnginePropertiesARM => graph_support::engine_properties,
    vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM => graph_support::operation_properties,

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
    vkDeviceWaitIdle => device::wait_idle,
    vkQueueSubmit => queue::submit::submit,
    vkQueueSubmit2 => queue::submit::submit2,
    vkQueueWaitIdle => queue::Queue::wait_idle,
    // The device is a group of one.
    vkCmdSetDeviceMask => |_, _| Ok(()),
    vkGetDeviceGroupPeerMemoryFeatures => |_, _, _, _, features| {
        *features = vk::PeerMemoryFeatureFlags::COPY_DST;
        Ok(())
    },

    // Annotations. The loader passes an application's own messages to its messengers; labels and tags are for tools.
    vkCreateDebugUtilsMessengerEXT => debug_utils::create_messenger,
    vkDestroyDebugUtilsMessengerEXT => debug_utils::destroy_messenger,
    vkSetDebugUtilsObjectNameEXT => debug_utils::set_object_name,
    vkSubmitDebugUtilsMessageEXT => |_, _, _, _| Ok(()),
    vkSetDebugUtilsObjectTagEXT | vkQueueBeginDebugUtilsLabelEXT | vkQueueInsertDebugUtilsLabelEXT
        | vkCmdBeginDebugUtilsLabelEXT | vkCmdInsertDebugUtilsLabelEXT => |_, _| Ok(()),
    vkQueueEndDebugUtilsLabelEXT | vkCmdEndDebugUtilsLabelEXT => |_| Ok(()),
    vkCreatePrivateDataSlot => private_data::create,
    vkSetPrivateData => private_data::set,
    vkGetPrivateData => private_data::get,

    vkFreeMemory | vkDestroyBuffer | vkDestroyBufferView | vkDestroyImage | vkDestroyImageView | vkDestroySampler
        | vkDestroyTensorARM | vkDestroyTensorViewARM | vkDestroyDataGraphPipelineSessionARM | vkDestroyFence
        | vkDestroySemaphore | vkDestroyEvent | vkDestroyQueryPool | vkDestroyShaderModule | vkDestroyPipeline
        | vkDestroyPipelineCache | vkDestroyPipelineLayout | vkDestroyDescriptorSetLayout | vkDestroyDescriptorPool
        | vkDestroyDescriptorUpdateTemplate | vkDestroyCommandPool | vkDestroyPrivateDataSlot
        | vkDestroyDeferredOperationKHR | vkDestroyRenderPass | vkDestroyFramebuffer => Device::destroy,

    // Memory.
    vkAllocateMemory => memory::allocate,
    vkMapMemory => memory::map,
    vkUnmapMemory => memory::unmap,
    vkFlushMappedMemoryRanges | vkInvalidateMappedMemoryRanges => memory::synchronize_ranges,
    vkGetDeviceMemoryCommitment => memory::commitment,
    vkGetDeviceMemoryOpaqueCaptureAddress => memory::capture_address,
    vkGetMemoryFdKHR => memory::export_fd,
    vkGetMemoryFdPropertiesKHR => memory::fd_properties,
    vkGetMemoryHostPointerPropertiesEXT => memory::host_pointer_properties,

    // Tensors.
    vkCreateTensorARM => tensor::create,
    vkCreateTensorViewARM => tensor::view::create,
    vkGetTensorMemoryRequirementsARM => tensor::requirements,
    vkGetDeviceTensorMemoryRequirementsARM => tensor::requirements_of_info,
    vkBindTensorMemoryARM => tensor::bind,

    // Buffers.
    vkCreateBuffer => buffer::create,
    vkCreateBufferView => buffer::create_view,
    vkGetBufferMemoryRequirements => buffer::requirements,
    vkGetBufferMemoryRequirements2 => buffer::requirements2,
    vkGetDeviceBufferMemoryRequirements => buffer::requirements_of_info,
    vkBindBufferMemory => buffer::bind_one,
    vkBindBufferMemory2 => buffer::bind,
    vkGetBufferDeviceAddress => buffer::device_address,
    vkGetBufferOpaqueCaptureAddress => buffer::capture_address,

    // Images and samplers.
    vkCreateImage => image::create,
    vkCreateImageView => image::view::create,
    vkGetImageMemoryRequirements => image::requirements,
    vkGetImageMemoryRequirements2 => image::requirements2,
    vkGetDeviceImageMemoryRequirements => image::requirements_of_info,
    vkBindImageMemory => image::bind_one,
    vkBindImageMemory2 => image::bind,
    vkGetImageSubresourceLayout => image::subresource_layout,
    vkGetImageSubresourceLayout2 => |device, image, subresource, out| {
        image::subresource_layout(device, image, &subresource.image_subresource, &mut out.subresource_layout)
    },
    vkGetDeviceImageSubresourceLayout => image::subresource_layout_of_info,
    vkCreateSampler => sampler::create,
    vkRegisterCustomBorderColorEXT => sampler::register_border_color,
    vkUnregisterCustomBorderColorEXT => |_, _| Ok(()),
    vkCreateSamplerYcbcrConversion => |_, _, _| {
        Err(invalid!("VUID-vkCreateSamplerYcbcrConversion-None-01648", [], "the device lacks samplerYcbcrConversion"))
    },
    vkDestroySamplerYcbcrConversion => |_, _| Ok(()),

    // Synchronisation and queries.
    vkCreateFence => fence::create,
    vkResetFences => fence::reset,
    vkGetFenceStatus => fence::status,
    vkWaitForFences => fence::wait,
    vkCreateSemaphore => semaphore::create,
    vkGetSemaphoreCounterValue => semaphore::counter_value,
    vkSignalSemaphore => semaphore::signal,
    vkWaitSemaphores => semaphore::wait,
    vkCreateEvent => event::create,
    vkGetEventStatus => event::status,
    vkSetEvent => event::set,
    vkResetEvent => event::reset,
    vkCreateQueryPool => query::create,
    vkResetQueryPool => query::reset,
    vkGetQueryPoolResults => query::results,

    // Descriptors.
    vkCreateDescriptorSetLayout => descriptor::layout::create,
    vkGetDescriptorSetLayoutSupport => descriptor::layout::support,
    vkGetDescriptorSetLayoutSizeEXT => descriptor::layout::byte_size,
    vkGetDescriptorSetLayoutBindingOffsetEXT => descriptor::layout::byte_offset,
    vkCreatePipelineLayout => descriptor::layout::create_pipeline_layout,
    vkCreateDescriptorPool => descriptor::pool::create,
    vkResetDescriptorPool => descriptor::pool::reset,
    vkAllocateDescriptorSets => descriptor::pool::allocate,
    vkFreeDescriptorSets => descriptor::pool::free,
    vkUpdateDescriptorSets => descriptor::set::update,
    vkCreateDescriptorUpdateTemplate => descriptor::template::create,
    vkUpdateDescriptorSetWithTemplate => descriptor::template::update,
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
    vkCreateShaderModule => pipeline::module::create,
    vkCreatePipelineCache => pipeline::cache::create,
    vkGetPipelineCacheData => pipeline::cache::data,
    vkMergePipelineCaches => pipeline::cache::merge,
    vkCreateComputePipelines => pipeline::compute::create,
    vkCreateDataGraphPipelinesARM => pipeline::graph::create,
    vkGetDataGraphPipelineAvailablePropertiesARM => pipeline::properties::available_properties,
    vkGetDataGraphPipelinePropertiesARM => pipeline::properties::properties,
    vkCreateDataGraphPipelineSessionARM => session::create,
    vkGetDataGraphPipelineSessionBindPointRequirementsARM => session::bind_points,
    vkGetDataGraphPipelineSessionMemoryRequirementsARM => session::requirements,
    vkBindDataGraphPipelineSessionMemoryARM => session::bind,
    vkCreateDeferredOperationKHR => deferred::create,
    vkGetDeferredOperationMaxConcurrencyKHR => deferred::max_concurrency,
    vkGetDeferredOperationResultKHR => deferred::result,
    vkDeferredOperationJoinKHR => deferred::join,

    // Command buffers.
    vkCreateCommandPool => command::pool::create,
    vkResetCommandPool => command::pool::reset,
    vkTrimCommandPool => command::pool::trim,
    vkAllocateCommandBuffers => command::pool::allocate,
    vkFreeCommandBuffers => command::pool::free,
    vkBeginCommandBuffer => CommandBuffer::begin,
    vkEndCommandBuffer => CommandBuffer::end,
    vkResetCommandBuffer => |buffer, flags| {
        buffer.reset(flags.contains(vk::CommandBufferResetFlags::RELEASE_RESOURCES));
        Ok(())
    },
    vkCmdExecuteCommands => command::buffer::execute_secondaries,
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
    vkCmdClearColorImage => clear::color,
    vkCmdClearDepthStencilImage => clear::depth_stencil,
    vkCmdPipelineBarrier => command::sync::pipeline_barrier,
    vkCmdPipelineBarrier2 => command::sync::pipeline_barrier2,
    vkCmdSetEvent => command::sync::set_event,
    vkCmdSetEvent2 => |recorder, event, info| command::sync::set_event(recorder, event, info),
    vkCmdResetEvent | vkCmdResetEvent2 => command::sync::reset_event,
    vkCmdWaitEvents => command::sync::wait_events,
    vkCmdWaitEvents2 => command::sync::wait_events2,
    vkCmdResetQueryPool => command::query::reset_queries,
    vkCmdWriteTimestamp | vkCmdWriteTimestamp2 => command::query::write_timestamp,
    vkCmdCopyQueryPoolResults => command::query::copy_queries,
    vkCmdBindPipeline => bind::pipeline,
    vkCmdBindDescriptorSets => bind::descriptor_sets,
    vkCmdPushDescriptorSet => push::descriptors,
    vkCmdPushDescriptorSetWithTemplate => push::with_template,
    vkCmdPushConstants => bind::push_constants,
    vkCmdPushDataEXT => bind::push_data,
    vkCmdBindDescriptorBuffersEXT => bind::descriptor_buffers,
    vkCmdSetDescriptorBufferOffsetsEXT => bind::descriptor_buffer_offsets,
    vkCmdBindDescriptorBufferEmbeddedSamplersEXT => bind::embedded_samplers,
    vkCmdBindResourceHeapEXT => bind::resource_heap,
    vkCmdBindSamplerHeapEXT => bind::sampler_heap,
    vkCmdDispatch => dispatch::groups,
    vkCmdDispatchBase => dispatch::groups_from,
    vkCmdDispatchIndirect => dispatch::indirect,
    vkCmdDispatchDataGraphARM => dispatch::graph,

    // Graphics.
    vkCreateGraphicsPipelines => graphics::create_pipelines,
    vkCreateRenderPass | vkCreateRenderPass2 => |device, _, handle| device.create(graphics::RenderPass, handle),
    vkCreateFramebuffer => |device, _, handle| device.create(graphics::Framebuffer, handle),
    vkGetRenderAreaGranularity => graphics::render_area_granularity,
    vkGetRenderingAreaGranularity => |device, info, out| graphics::render_area_granularity(device, info, out),
    vkCmdEndRenderPass | vkCmdEndRendering => graphics::refuse,
    vkCmdBeginRendering | vkCmdEndRenderPass2 | vkCmdNextSubpass | vkCmdResolveImage2 | vkCmdSetBlendConstants
        | vkCmdSetCullMode | vkCmdSetDepthBiasEnable | vkCmdSetDepthBoundsTestEnable | vkCmdSetDepthCompareOp
        | vkCmdSetDepthTestEnable | vkCmdSetDepthWriteEnable | vkCmdSetFrontFace | vkCmdSetLineWidth
        | vkCmdSetPrimitiveRestartEnable | vkCmdSetPrimitiveTopology | vkCmdSetRasterizerDiscardEnable
        | vkCmdSetScissorWithCount | vkCmdSetStencilTestEnable
        | vkCmdSetViewportWithCount => |recorder, _| graphics::refuse(recorder),
    vkCmdBeginRenderPass | vkCmdBeginRenderPass2 | vkCmdClearAttachments | vkCmdEndQuery | vkCmdNextSubpass2
        | vkCmdSetDepthBounds | vkCmdSetScissor | vkCmdSetStencilCompareMask | vkCmdSetStencilReference
        | vkCmdSetStencilWriteMask | vkCmdSetViewport => |recorder, _, _| graphics::refuse(recorder),
    vkCmdBeginQuery | vkCmdBindIndexBuffer | vkCmdBindVertexBuffers
        | vkCmdSetDepthBias => |recorder, _, _, _| graphics::refuse(recorder),
    vkCmdBindIndexBuffer2 | vkCmdDraw | vkCmdDrawIndexedIndirect
        | vkCmdDrawIndirect => |recorder, _, _, _, _| graphics::refuse(recorder),
    vkCmdBindVertexBuffers2 | vkCmdDrawIndexed | vkCmdResolveImage
        | vkCmdSetStencilOp => |recorder, _, _, _, _, _| graphics::refuse(recorder),
    vkCmdDrawIndexedIndirectCount | vkCmdDrawIndirectCount => |recorder, _, _, _, _, _, _| graphics::refuse(recorder),
}
