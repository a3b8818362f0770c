//! `VkInstance`.

use std::ffi::CStr;
use std::sync::Arc;

use crate::boundary::{Dispatchable, Enumeration, LoaderSlot, Messenger};
use crate::physical::{PhysicalDevice, capabilities};
use crate::prelude::*;
use crate::reporter::Reporter;
use crate::settings::Settings;

#[repr(C)]
pub struct Instance {
    loader: LoaderSlot,
    physical: PhysicalDevice,
}

impl Dispatchable for Instance {
    type Handle = vk::Instance;

    fn reporter(&self) -> &Reporter {
        &self.physical.reporter
    }
}

pub fn create(
    reporter: &Reporter,
    info: &Input<vk::InstanceCreateInfo>,
    handle: &mut vk::Instance,
) -> Result {
    // Chained messengers hear of this call alone.
    reporter.messengers.lock().extend(info.all_chained().map(|messenger| (0, Messenger::new(messenger))));
    capabilities::select_extensions(capabilities::INSTANCE_EXTENSIONS, &info.enabled_extension_names())?;
    let minor =
        info.application_info().map_or(0, |application| vk::api_version_minor(application.api_version));
    let physical = PhysicalDevice::new(Arc::new(Settings::from_environment()?), minor);
    *handle = Box::leak(Box::new(Instance { loader: LoaderSlot::default(), physical })).handle();
    Ok(())
}

pub fn version(_: &Reporter, version: &mut u32) -> Result {
    *version = capabilities::API_VERSION;
    Ok(())
}

pub fn extensions(_: &Reporter, layer: Option<&CStr>, list: Enumeration<vk::ExtensionProperties>) -> Result {
    capabilities::list_extensions(capabilities::INSTANCE_EXTENSIONS, layer, list)
}

pub fn physical_devices(instance: &Instance, list: Enumeration<vk::PhysicalDevice>) -> Result {
    list.fill(&[instance.physical.handle()])
}

pub fn physical_device_groups(
    instance: &Instance,
    list: Enumeration<Output<vk::PhysicalDeviceGroupProperties>>,
) -> Result {
    list.fill_with(&[instance.physical.handle()], |group, &physical| {
        group.set(vk::PhysicalDeviceGroupProperties::default().physical_devices(&[physical]));
    })
}
