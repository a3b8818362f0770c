//! Commands that share a handler share its checks, but Vulkan names each command's rules apart.

/// A command, how one or more of the handler's VUIDs start, and how the command's own do. The first match counts.
const OWN_NAMES: &[(&str, &str, &str)] = &[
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
    ("vkCmdDispatchIndirect", "vkCmdDispatch-", "vkCmdDispatchIndirect-"),
    ("vkCmdResetEvent2", "vkCmdResetEvent-", "vkCmdResetEvent2-"),
    ("vkCmdSetEvent2", "vkCmdSetEvent-", "vkCmdSetEvent2-"),
    ("vkCmdWaitEvents2", "vkCmdWaitEvents-", "vkCmdWaitEvents2-"),
    ("vkCmdWriteTimestamp2", "vkCmdWriteTimestamp-query-04904", "vkCmdWriteTimestamp2-query-04903"),
    ("vkCmdWriteTimestamp2", "vkCmdWriteTimestamp-", "vkCmdWriteTimestamp2-"),
];

/// The name that `command` has for the rule `vuid`, if it has one of its own.
pub fn own_name(command: &str, vuid: &str) -> Option<String> {
    let rule = vuid.strip_prefix("VUID-")?;
    let mut names = OWN_NAMES.iter().filter(|(owner, ..)| *owner == command);
    names.find_map(|(_, shared, own)| Some(format!("VUID-{own}{}", rule.strip_prefix(shared)?)))
}
