//! `VkInstance`.

use std::ffi::CStr;
use std::sync::Arc;

use softtensor_tensor::{Isa, os};

use super::observer::ObserverFactory;
use super::physical_device::PhysicalDevice;
use super::prelude::*;
use crate::core::arguments::Enumeration;
use crate::core::capabilities;
use crate::core::format::Format;
use crate::core::handle::{Dispatchable, LoaderSlot};
use crate::core::messenger::Messenger;
use crate::core::reporter::Reporter;
use crate::core::settings::Settings;

#[repr(C)]
pub struct Instance {
    loader: LoaderSlot,
    pub physical: PhysicalDevice,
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
    make_observer: ObserverFactory,
) -> Result {
    ensure_room(0)?;
    os::stay_loaded();
    initialize_statics();
    // Chained messengers hear of this call alone.
    reporter.messengers.lock().extend(info.all_chained().map(|messenger| (0, Messenger::new(messenger))));
    capabilities::select_extensions(capabilities::INSTANCE_EXTENSIONS, &info.enabled_extension_names())?;
    let minor =
        info.application_info().map_or(0, |application| vk::api_version_minor(application.api_version));
    let settings = Arc::new(Settings::from_environment(reporter)?);
    // A path that cannot be written fails the instance, as any bad setting does.
    make_observer(&settings, reporter)?;
    let physical = PhysicalDevice::new(settings, minor, make_observer);
    *handle = Box::leak(Box::new(Instance { loader: LoaderSlot::default(), physical })).handle();
    Ok(())
}

/// A child that is forked while another thread initialises a static would wait for that thread for ever.
fn initialize_statics() {
    os::without_fork(|| {
        Format::find(vk::Format::UNDEFINED);
        Isa::best();
        // The first hasher draws a seed for the process.
        hashbrown::DefaultHashBuilder::default();
        // Rayon's workers share this.
        crossbeam::epoch::default_collector();
    });
}

pub fn version(_: &Reporter, version: &mut u32) -> Result {
    *version = capabilities::API_VERSION;
    Ok(())
}

pub fn extensions(_: &Reporter, layer: Option<&CStr>, list: Enumeration<vk::ExtensionProperties>) -> Result {
    capabilities::list_extensions(&capabilities::INSTANCE_EXTENSION_LIST, layer, list)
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
