//! `VkDeferredOperationKHR`. No command of this device defers, so every operation is always complete.

use super::prelude::*;

pub struct DeferredOperation;

object_kind!(
    DeferredOperation,
    vk::DeferredOperationKHR,
    "deferred operation",
    "VUID-vkDestroyDeferredOperationKHR-operation-parameter"
);

pub fn create(device: &Device, handle: &mut vk::DeferredOperationKHR) -> Result {
    device.create(DeferredOperation, handle)
}

pub fn max_concurrency(device: &Device, handle: vk::DeferredOperationKHR) -> Result<u32> {
    device.get(handle, "VUID-vkGetDeferredOperationMaxConcurrencyKHR-operation-parameter").map(|_| 0)
}

pub fn result(device: &Device, handle: vk::DeferredOperationKHR) -> Result {
    device.get(handle, "VUID-vkGetDeferredOperationResultKHR-operation-parameter").map(drop)
}

pub fn join(device: &Device, handle: vk::DeferredOperationKHR) -> Result {
    device.get(handle, "VUID-vkDeferredOperationJoinKHR-operation-parameter").map(drop)
}
