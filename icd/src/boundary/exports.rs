//! The loader interface, version 7, and the commands that end a dispatchable object.

use std::ffi::c_char;
use std::sync::{Arc, LazyLock};

use hashbrown::HashMap;
use softtensor_sys::registry::{self, Command, Level};

use super::entry_points::{erase, shim_named};
use super::frame::{address_of, enter};
use crate::core::arguments::string;
use crate::core::capabilities;
use crate::objects::instance::Instance;
use crate::objects::prelude::*;

const INTERFACE_VERSION: u32 = 7;
/// Earlier loaders expect the driver to check the application's API version and to own surfaces.
const OLDEST_INTERFACE_VERSION: u32 = 5;

#[unsafe(export_name = "vk_icdNegotiateLoaderICDInterfaceVersion")]
unsafe extern "system" fn negotiate_version(version: *mut u32) -> vk::Result {
    // SAFETY: the loader passes a pointer to its version.
    match unsafe { version.as_mut() } {
        Some(version) if *version >= OLDEST_INTERFACE_VERSION => {
            *version = INTERFACE_VERSION.min(*version);
            vk::Result::SUCCESS
        }
        _ => vk::Result::ERROR_INCOMPATIBLE_DRIVER,
    }
}

#[unsafe(export_name = "vk_icdGetInstanceProcAddr")]
unsafe extern "system" fn instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a C string.
    match unsafe { string(name) }?.to_str().ok()? {
        "vk_icdNegotiateLoaderICDInterfaceVersion" => erase(negotiate_version as _),
        "vk_icdGetPhysicalDeviceProcAddr" => erase(physical_device_proc_addr as _),
        "vkGetInstanceProcAddr" => erase(instance_proc_addr as _),
        name => lookup(name, |command| command.level == Level::Global || instance != vk::Instance::null()),
    }
}

/// A loader that does not know a command takes an answer from here to mean that the command's first
/// argument is a physical device, so every other command must give null.
#[unsafe(export_name = "vk_icdGetPhysicalDeviceProcAddr")]
unsafe extern "system" fn physical_device_proc_addr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a C string.
    lookup(unsafe { string(name) }?.to_str().ok()?, |command| command.level == Level::PhysicalDevice)
}

unsafe extern "system" fn device_proc_addr(
    device: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the loader passes a live device and a C string.
    let (device, name) = unsafe { (address_of::<Device>(device).as_ref()?, string(name)?) };
    lookup(name.to_str().ok()?, |command| command.level == Level::Device && device.enables(&command.origin))
}

/// The loader and the application each ask for hundreds of names, for every instance and every device.
static PROVIDED: LazyLock<HashMap<&str, (&Command, vk::PFN_vkVoidFunction)>> = LazyLock::new(|| {
    let provided = registry::COMMANDS.iter().filter(|command| capabilities::provides(&command.origin));
    provided.map(|command| (command.name, (command, entry_point(command)))).collect()
});

fn lookup(name: &str, allowed: impl Fn(&Command) -> bool) -> vk::PFN_vkVoidFunction {
    let &(command, function) = PROVIDED.get(name)?;
    function.filter(|_| allowed(command))
}

fn entry_point(command: &Command) -> vk::PFN_vkVoidFunction {
    match command.target {
        "vkGetDeviceProcAddr" => erase(device_proc_addr as _),
        "vkDestroyInstance" => erase(destroy_instance as _),
        "vkDestroyDevice" => erase(destroy_device as _),
        target => shim_named(target),
    }
}

unsafe extern "system" fn destroy_instance(instance: vk::Instance, _: *const vk::AllocationCallbacks) {
    if instance != vk::Instance::null() {
        // SAFETY: `vkCreateInstance` leaked this box, and the loader destroys an instance once.
        drop(unsafe { Box::from_raw(address_of::<Instance>(instance).cast_mut()) });
    }
}

unsafe extern "system" fn destroy_device(device: vk::Device, _: *const vk::AllocationCallbacks) {
    // SAFETY: `vkCreateDevice` leaked one reference, and the loader destroys a device once. Null fails
    // `enter`, and so does an inherited device, which is left as it is.
    unsafe {
        if enter(device, "vkDestroyDevice", |device: &Device, _| device.shut_down()).is_ok() {
            Arc::decrement_strong_count(address_of::<Device>(device));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_of_what_is_advertised_has_an_entry_point() {
        // These come with an advertised extension only when a second one, which we lack, is there too.
        let interactions = ["AccelerationStructure"];
        let missing: Vec<_> = registry::COMMANDS
            .iter()
            .filter(|command| {
                capabilities::provides(&command.origin) && lookup(command.name, |_| true).is_none()
            })
            .map(|command| command.name)
            .filter(|name| {
                *name != "vkGetInstanceProcAddr" && !interactions.iter().any(|part| name.contains(part))
            })
            .collect();
        assert_eq!(missing, [""; 0]);
    }
}
