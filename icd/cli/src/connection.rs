//! Opens the driver for the command's own use.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use softtensor_client::{Config, Device, Entry, Instance, vk};

use crate::environment;

const NO_LOADER: &str = if cfg!(windows) {
    "no Vulkan loader: vulkan-1.dll comes with GPU drivers, and with LunarG's Vulkan Runtime"
} else {
    "no Vulkan loader: install libvulkan1 (Debian, Ubuntu), vulkan-loader (Fedora) or libvulkan-loader (conda-forge)"
};

pub struct Connection {
    pub device: Device,
    pub device_name: String,
}

fn start(entry: &Entry) -> Result<Instance> {
    Instance::new(entry)
        .context("the driver did not start; if no message above says why, VK_LOADER_DEBUG=error will")
}

fn name_of(instance: &Instance, physical: vk::PhysicalDevice) -> String {
    // SAFETY: callers pass a physical device of this instance.
    let properties = unsafe { instance.get_physical_device_properties(physical) };
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into()
}

/// On Windows this goes around the loader. A machine with no GPU has none, and for an administrator it would ignore
/// the choice of driver.
pub fn connect() -> Result<Connection> {
    let entry = if cfg!(windows) {
        let library = environment::library()?;
        Instance::without_loader(&library).with_context(|| format!("cannot load {}", library.display()))?
    } else {
        Instance::loader().context(NO_LOADER)?.clone()
    };
    let instance = start(&entry)?;
    Ok(Connection {
        device_name: name_of(&instance, instance.physical),
        device: Device::new(Arc::new(instance), Config::default()).context("cannot create the device")?,
    })
}

/// The loader's version, if it offers this driver.
pub fn check_loader() -> Result<String> {
    let loader = Instance::loader().context(NO_LOADER)?;
    let instance = Instance::new(loader).context("the Vulkan loader finds no driver")?;
    // SAFETY: neither query takes anything.
    let (version, devices) =
        unsafe { (loader.try_enumerate_instance_version()?, instance.enumerate_physical_devices()?) };
    let names = Vec::from_iter(devices.into_iter().map(|physical| name_of(&instance, physical)));
    ensure!(
        names.iter().any(|name| name.starts_with("Softtensor")),
        "the Vulkan loader offers only {}",
        names.join(", ")
    );
    let version = version.unwrap_or(vk::API_VERSION_1_0);
    Ok(format!("1.{}.{}", vk::api_version_minor(version), vk::api_version_patch(version)))
}
