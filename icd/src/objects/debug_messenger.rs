//! `VK_EXT_debug_utils`: messengers and the names of objects.

use std::sync::atomic::{AtomicU64, Ordering};

use softtensor_sys::vk::Handle as _;

use super::instance::Instance;
use super::prelude::*;
use crate::core::handle::Dispatchable;
use crate::core::messenger::Messenger;

static NEXT_MESSENGER: AtomicU64 = AtomicU64::new(1);

pub fn create_messenger(
    instance: &Instance,
    info: &Input<vk::DebugUtilsMessengerCreateInfoEXT>,
    handle: &mut vk::DebugUtilsMessengerEXT,
) -> Result {
    *handle = vk::DebugUtilsMessengerEXT::from_raw(NEXT_MESSENGER.fetch_add(1, Ordering::Relaxed));
    instance.reporter().messengers.lock().push((handle.as_raw(), Messenger::new(info)));
    Ok(())
}

pub fn destroy_messenger(instance: &Instance, handle: vk::DebugUtilsMessengerEXT) -> Result {
    instance.reporter().messengers.lock().retain(|(own, _)| *own != handle.as_raw());
    Ok(())
}

pub fn set_object_name(device: &Device, info: &Input<vk::DebugUtilsObjectNameInfoEXT>) -> Result {
    // No message speaks of these.
    let instance_level = [
        vk::ObjectType::INSTANCE,
        vk::ObjectType::PHYSICAL_DEVICE,
        vk::ObjectType::SURFACE_KHR,
        vk::ObjectType::DEBUG_REPORT_CALLBACK_EXT,
        vk::ObjectType::DEBUG_UTILS_MESSENGER_EXT,
    ];
    if instance_level.contains(&info.object_type) {
        return Ok(());
    }
    ensure_room(info.object_name().map_or(0, |name| name.count_bytes()))?;
    let name =
        info.object_name().filter(|name| !name.is_empty()).map(|name| name.to_string_lossy().into_owned());
    device.with_header(
        info.object_type,
        info.object_handle,
        "VUID-VkDebugUtilsObjectNameInfoEXT-objectType-02590",
        |header| {
            header.annotations().name = name;
        },
    )
}
