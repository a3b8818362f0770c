//! Commands that share a handler share its checks, but Vulkan names each command's rules apart.

use super::prelude::*;

/// A command, how one or more of the handler's VUIDs start, and how the command's own do. The first match counts.
const OWN_NAMES: &[(&str, &str, &str)] = &[
    (
        "vkAcquireNextImage2KHR",
        "vkAcquireNextImageKHR-semaphore-03265",
        "VkAcquireNextImageInfoKHR-semaphore-03266",
    ),
    ("vkAcquireNextImage2KHR", "vkAcquireNextImageKHR-surface-07783", "vkAcquireNextImage2KHR-surface-07784"),
    ("vkAcquireNextImage2KHR", "vkAcquireNextImageKHR-", "VkAcquireNextImageInfoKHR-"),
    ("vkBindBufferMemory", "VkBindBufferMemoryInfo-", "vkBindBufferMemory-"),
    ("vkBindImageMemory", "VkBindImageMemoryInfo-image-07736", "vkBindImageMemory-image-01608"),
    ("vkBindImageMemory", "VkBindImageMemoryInfo-pNext-01615", "vkBindImageMemory-memory-01047"),
    ("vkBindImageMemory", "VkBindImageMemoryInfo-pNext-01616", "vkBindImageMemory-None-10735"),
    ("vkBindImageMemory", "VkBindImageMemoryInfo-pNext-01617", "vkBindImageMemory-None-10737"),
    ("vkBindImageMemory", "VkBindImageMemoryInfo-pNext-01632", "vkBindImageMemory-memory-parameter"),
    ("vkBindImageMemory", "VkBindImageMemoryInfo-", "vkBindImageMemory-"),
    (
        "vkCmdBindDescriptorBufferEmbeddedSamplers2EXT",
        "vkCmdBindDescriptorSets-firstSet-00360",
        "VkBindDescriptorBufferEmbeddedSamplersInfoEXT-set-08071",
    ),
    (
        "vkCmdBindDescriptorBufferEmbeddedSamplersEXT",
        "vkCmdBindDescriptorSets-firstSet-00360",
        "vkCmdBindDescriptorBufferEmbeddedSamplersEXT-set-08071",
    ),
    (
        "vkCmdBindDescriptorBufferEmbeddedSamplersEXT",
        "vkCmdBindDescriptorSets-pipelineBindPoint-00361",
        "vkCmdBindDescriptorBufferEmbeddedSamplersEXT-pipelineBindPoint-08069",
    ),
    ("vkCmdBindDescriptorSets2", "vkCmdBindDescriptorSets-firstSet-", "VkBindDescriptorSetsInfo-firstSet-"),
    (
        "vkCmdBindDescriptorSets2",
        "vkCmdBindDescriptorSets-dynamicOffsetCount-",
        "VkBindDescriptorSetsInfo-dynamicOffsetCount-",
    ),
    (
        "vkCmdBindDescriptorSets2",
        "vkCmdBindDescriptorSets-pDescriptorSets-",
        "VkBindDescriptorSetsInfo-pDescriptorSets-",
    ),
    ("vkCmdBindIndexBuffer2", "vkCmdBindIndexBuffer-", "vkCmdBindIndexBuffer2-"),
    (
        "vkCmdBindVertexBuffers2",
        "vkCmdBindVertexBuffers-firstBinding-00625",
        "vkCmdBindVertexBuffers2-firstBinding-03356",
    ),
    (
        "vkCmdBindVertexBuffers2",
        "vkCmdBindVertexBuffers-pOffsets-00626",
        "vkCmdBindVertexBuffers2-pSizes-03358",
    ),
    (
        "vkCmdBindVertexBuffers2",
        "vkCmdBindVertexBuffers-pBuffers-00628",
        "vkCmdBindVertexBuffers2-pBuffers-03360",
    ),
    ("vkCmdBindVertexBuffers2", "vkCmdBindVertexBuffers-", "vkCmdBindVertexBuffers2-"),
    ("vkCmdBlitImage2", "vkCmdBlitImage-", "VkBlitImageInfo2-"),
    ("vkCmdCopyBuffer2", "vkCmdCopyBuffer-", "VkCopyBufferInfo2-"),
    (
        "vkCmdCopyBufferToImage2",
        "vkCmdCopyBufferToImage-imageSubresource-07971",
        "VkCopyBufferToImageInfo2-pRegions-06223",
    ),
    ("vkCmdCopyBufferToImage2", "vkCmdCopyBufferToImage-", "VkCopyBufferToImageInfo2-"),
    ("vkCmdCopyImage2", "vkCmdCopyImage-", "VkCopyImageInfo2-"),
    (
        "vkCmdCopyImageToBuffer2",
        "vkCmdCopyImageToBuffer-imageSubresource-07971",
        "VkCopyImageToBufferInfo2-imageOffset-00197",
    ),
    ("vkCmdCopyImageToBuffer2", "vkCmdCopyImageToBuffer-", "VkCopyImageToBufferInfo2-"),
    ("vkCmdDispatchBase", "vkCmdDispatch-groupCountX-00386", "vkCmdDispatchBase-groupCountX-00424"),
    ("vkCmdDispatchBase", "vkCmdDispatch-groupCountY-00387", "vkCmdDispatchBase-groupCountY-00425"),
    ("vkCmdDispatchBase", "vkCmdDispatch-groupCountZ-00388", "vkCmdDispatchBase-groupCountZ-00426"),
    ("vkCmdDispatchBase", "vkCmdDispatch-", "vkCmdDispatchBase-"),
    ("vkCmdDispatchIndirect", "vkCmdDispatch-None-", "vkCmdDispatchIndirect-None-"),
    (
        "vkCmdDispatchIndirect",
        "vkCmdDispatch-commandBuffer-02707",
        "vkCmdDispatchIndirect-commandBuffer-02707",
    ),
    (
        "vkCmdDispatchIndirect",
        "vkCmdDispatch-commandBuffer-02712",
        "vkCmdDispatchIndirect-commandBuffer-02711",
    ),
    ("vkCmdDispatchIndirect", "vkCmdDispatch-pDescription-", "vkCmdDispatchIndirect-pDescription-"),
    ("vkCmdDrawIndexed", "vkCmdDraw-", "vkCmdDrawIndexed-"),
    (
        "vkCmdDrawIndexedIndirect",
        "vkCmdDrawIndirect-drawCount-00488",
        "vkCmdDrawIndexedIndirect-drawCount-00540",
    ),
    (
        "vkCmdDrawIndexedIndirect",
        "vkCmdDraw-commandBuffer-02712",
        "vkCmdDrawIndexedIndirect-commandBuffer-02711",
    ),
    ("vkCmdDrawIndexedIndirect", "vkCmdDraw-", "vkCmdDrawIndexedIndirect-"),
    ("vkCmdDrawIndexedIndirect", "vkCmdDrawIndirect-", "vkCmdDrawIndexedIndirect-"),
    ("vkCmdDrawIndexedIndirect", "vkCmdDrawIndexed-", "vkCmdDrawIndexedIndirect-"),
    (
        "vkCmdDrawIndexedIndirectCount",
        "vkCmdDrawIndirect-drawCount-00488",
        "vkCmdDrawIndexedIndirectCount-maxDrawCount-03143",
    ),
    ("vkCmdDrawIndexedIndirectCount", "vkCmdDrawIndirectCount-", "vkCmdDrawIndexedIndirectCount-"),
    (
        "vkCmdDrawIndexedIndirectCount",
        "vkCmdDraw-commandBuffer-02712",
        "vkCmdDrawIndexedIndirectCount-commandBuffer-02711",
    ),
    ("vkCmdDrawIndexedIndirectCount", "vkCmdDraw-", "vkCmdDrawIndexedIndirectCount-"),
    ("vkCmdDrawIndexedIndirectCount", "vkCmdDrawIndirect-", "vkCmdDrawIndexedIndirectCount-"),
    ("vkCmdDrawIndexedIndirectCount", "vkCmdDrawIndexed-", "vkCmdDrawIndexedIndirectCount-"),
    ("vkCmdDrawIndirect", "vkCmdDraw-commandBuffer-02712", "vkCmdDrawIndirect-commandBuffer-02711"),
    ("vkCmdDrawIndirect", "vkCmdDraw-", "vkCmdDrawIndirect-"),
    (
        "vkCmdDrawIndirectCount",
        "vkCmdDrawIndirect-drawCount-00488",
        "vkCmdDrawIndirectCount-maxDrawCount-03111",
    ),
    ("vkCmdDrawIndirectCount", "vkCmdDraw-commandBuffer-02712", "vkCmdDrawIndirectCount-commandBuffer-02711"),
    ("vkCmdDrawIndirectCount", "vkCmdDraw-", "vkCmdDrawIndirectCount-"),
    ("vkCmdDrawIndirectCount", "vkCmdDrawIndirect-", "vkCmdDrawIndirectCount-"),
    ("vkCmdEndRenderPass2", "vkCmdEndRenderPass-None-00910", "vkCmdEndRenderPass2-None-03103"),
    ("vkCmdEndRenderPass2", "vkCmdEndRenderPass-None-06170", "vkCmdEndRenderPass2-None-06171"),
    ("vkCmdNextSubpass2", "vkCmdNextSubpass-None-00909", "vkCmdNextSubpass2-None-03102"),
    ("vkCmdNextSubpass2", "vkCmdNextSubpass-", "vkCmdNextSubpass2-"),
    ("vkCmdPushConstants2", "vkCmdPushConstants-", "VkPushConstantsInfo-"),
    (
        "vkCmdPushDescriptorSet",
        "vkCmdBindDescriptorSets-pipelineBindPoint-00361",
        "vkCmdPushDescriptorSet-pipelineBindPoint-00363",
    ),
    ("vkCmdPushDescriptorSet2", "vkCmdPushDescriptorSet-", "VkPushDescriptorSetInfo-"),
    (
        "vkCmdPushDescriptorSetWithTemplate",
        "vkCmdBindDescriptorSets-pipelineBindPoint-00361",
        "vkCmdPushDescriptorSetWithTemplate-commandBuffer-00366",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate",
        "vkCmdPushDescriptorSet-layout-parameter",
        "vkCmdPushDescriptorSetWithTemplate-layout-parameter",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate",
        "vkCmdPushDescriptorSet-set-00364",
        "vkCmdPushDescriptorSetWithTemplate-set-07304",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate",
        "vkUpdateDescriptorSetWithTemplate-pData-01685",
        "vkCmdPushDescriptorSetWithTemplate-pData-01686",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate2",
        "vkCmdPushDescriptorSet-set-00364",
        "VkPushDescriptorSetWithTemplateInfo-set-07304",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate2",
        "vkCmdPushDescriptorSet-",
        "VkPushDescriptorSetWithTemplateInfo-",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate2",
        "vkCmdPushDescriptorSetWithTemplate-",
        "VkPushDescriptorSetWithTemplateInfo-",
    ),
    (
        "vkCmdPushDescriptorSetWithTemplate2",
        "vkUpdateDescriptorSetWithTemplate-pData-01685",
        "VkPushDescriptorSetWithTemplateInfo-pData-01686",
    ),
    ("vkCmdResetEvent2", "vkCmdResetEvent-", "vkCmdResetEvent2-"),
    ("vkCmdResolveImage2", "vkCmdResolveImage-", "VkResolveImageInfo2-"),
    (
        "vkCmdSetDescriptorBufferOffsets2EXT",
        "vkCmdBindDescriptorSets-firstSet-00360",
        "VkSetDescriptorBufferOffsetsInfoEXT-firstSet-08066",
    ),
    (
        "vkCmdSetDescriptorBufferOffsets2EXT",
        "vkCmdSetDescriptorBufferOffsetsEXT-",
        "VkSetDescriptorBufferOffsetsInfoEXT-",
    ),
    (
        "vkCmdSetDescriptorBufferOffsetsEXT",
        "vkCmdBindDescriptorSets-firstSet-00360",
        "vkCmdSetDescriptorBufferOffsetsEXT-firstSet-08066",
    ),
    (
        "vkCmdSetDescriptorBufferOffsetsEXT",
        "vkCmdBindDescriptorSets-pipelineBindPoint-00361",
        "vkCmdSetDescriptorBufferOffsetsEXT-pipelineBindPoint-08067",
    ),
    ("vkCmdSetEvent2", "vkCmdSetEvent-", "vkCmdSetEvent2-"),
    ("vkCmdWaitEvents2", "vkCmdWaitEvents-", "vkCmdWaitEvents2-"),
    ("vkCmdWriteTimestamp2", "vkCmdWriteTimestamp-query-04904", "vkCmdWriteTimestamp2-query-04903"),
    ("vkCmdWriteTimestamp2", "vkCmdWriteTimestamp-", "vkCmdWriteTimestamp2-"),
    (
        "vkCreateRenderPass2",
        "VkRenderPassCreateInfo-attachment-00834",
        "VkRenderPassCreateInfo2-attachment-03051",
    ),
    ("vkCreateRenderPass2", "VkRenderPassCreateInfo-subpassCount-", "VkRenderPassCreateInfo2-subpassCount-"),
    (
        "vkCreateRenderPass2",
        "VkSubpassDescription-pResolveAttachments-00850",
        "VkSubpassDescription2-pResolveAttachments-03067",
    ),
    ("vkCreateRenderPass2", "VkSubpassDescription-", "VkSubpassDescription2-"),
    (
        "vkGetDeviceImageSubresourceLayout",
        "vkGetImageSubresourceLayout-arrayLayer-",
        "VkDeviceImageSubresourceInfo-arrayLayer-",
    ),
    (
        "vkGetDeviceImageSubresourceLayout",
        "vkGetImageSubresourceLayout-mipLevel-",
        "VkDeviceImageSubresourceInfo-mipLevel-",
    ),
    ("vkGetImageSubresourceLayout2", "vkGetImageSubresourceLayout-", "vkGetImageSubresourceLayout2-"),
    ("vkMapMemory2", "vkMapMemory-memory-00682", "VkMemoryMapInfo-memory-07962"),
    ("vkMapMemory2", "vkMapMemory-offset-00679", "VkMemoryMapInfo-offset-07959"),
    ("vkMapMemory2", "vkMapMemory-size-00681", "VkMemoryMapInfo-size-07961"),
    ("vkMapMemory2", "vkMapMemory-", "VkMemoryMapInfo-"),
    ("vkUnmapMemory2", "vkUnmapMemory-", "VkMemoryUnmapInfo-"),
];

/// The name that `command` has for the rule `vuid`.
pub fn own_name(command: &str, vuid: &str) -> String {
    let rename = |&(owner, shared, own): &(&str, &str, &str)| {
        let rest = vuid.strip_prefix("VUID-")?.strip_prefix(shared)?;
        (owner == command).then(|| format!("VUID-{own}{rest}"))
    };
    OWN_NAMES.iter().find_map(rename).unwrap_or_else(|| vuid.into())
}

pub fn rename_rule(command: &str, error: &mut Error) {
    if let Some(message) = &mut error.message {
        message.id = own_name(command, &message.id).into();
    }
}
