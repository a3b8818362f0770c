//! `VkPrivateDataSlot`. The values live in the objects that they annotate.

use super::prelude::*;

pub struct PrivateDataSlot;

object_kind!(
    PrivateDataSlot,
    vk::PrivateDataSlot,
    "private data slot",
    "VUID-vkDestroyPrivateDataSlot-privateDataSlot-parameter"
);

pub fn create(
    device: &Device,
    _: &Input<vk::PrivateDataSlotCreateInfo>,
    handle: &mut vk::PrivateDataSlot,
) -> Result {
    device.create(PrivateDataSlot, handle)
}

pub fn set(
    device: &Device,
    object_type: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    value: u64,
) -> Result {
    device.get(slot, "VUID-vkSetPrivateData-privateDataSlot-parameter")?;
    ensure_room(0)?;
    device.with_header(object_type, object, "VUID-vkSetPrivateData-objectHandle-04017", |header| {
        let values = &mut header.annotations().private_data;
        values.retain(|(own, _)| *own != slot);
        values.push((slot, value));
    })
}

pub fn get(
    device: &Device,
    object_type: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    value: &mut u64,
) -> Result {
    *value = 0;
    device.with_header(object_type, object, "VUID-vkGetPrivateData-objectHandle-09498", |header| {
        let values = &header.annotations().private_data;
        *value = values.iter().find(|(own, _)| *own == slot).map_or(0, |(_, value)| *value);
    })
}
