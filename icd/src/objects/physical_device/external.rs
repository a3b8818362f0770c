//! Which handle types can share memory.

use vk::{ExternalMemoryFeatureFlags as Feature, ExternalMemoryHandleTypeFlags as HandleType};

use super::PhysicalDevice;
use crate::core::capabilities::OPAQUE_HANDLE;
use crate::core::profile::Profile;
use crate::objects::prelude::*;
use crate::objects::tensor::needs_dedicated_memory;

/// The same for buffers, images and tensors. `None` for a type that is not supported.
pub fn support(profile: &Profile, handle_type: HandleType) -> Option<vk::ExternalMemoryProperties> {
    let (mut features, exportable) = match handle_type {
        OPAQUE_HANDLE => (Feature::IMPORTABLE | Feature::EXPORTABLE, handle_type),
        HandleType::HOST_ALLOCATION_EXT => (Feature::IMPORTABLE, HandleType::empty()),
        HandleType::DMA_BUF_EXT if cfg!(unix) => (Feature::IMPORTABLE, HandleType::empty()),
        _ => return None,
    };
    if profile.dedicated_handle_types.contains(handle_type) {
        features |= Feature::DEDICATED_ONLY;
    }
    Some(vk::ExternalMemoryProperties {
        external_memory_features: features,
        export_from_imported_handle_types: exportable,
        compatible_handle_types: handle_type,
    })
}

fn answer(physical: &PhysicalDevice, handle_type: HandleType) -> vk::ExternalMemoryProperties {
    let unsupported = vk::ExternalMemoryProperties::default().compatible_handle_types(handle_type);
    support(physical.settings.profile, handle_type).unwrap_or(unsupported)
}

pub fn buffer_properties(
    physical: &PhysicalDevice,
    info: &Input<vk::PhysicalDeviceExternalBufferInfo>,
    properties: &mut Output<vk::ExternalBufferProperties>,
) -> Result {
    properties.external_memory_properties = answer(physical, info.handle_type);
    Ok(())
}

pub fn tensor_properties(
    physical: &PhysicalDevice,
    info: &Input<vk::PhysicalDeviceExternalTensorInfoARM>,
    properties: &mut Output<vk::ExternalTensorPropertiesARM>,
) -> Result {
    let mut memory = answer(physical, info.handle_type);
    let dedicated = info.description().is_some_and(|description| needs_dedicated_memory(description.tiling));
    if dedicated && !memory.external_memory_features.is_empty() {
        memory.external_memory_features |= Feature::DEDICATED_ONLY;
    }
    properties.external_memory_properties = memory;
    Ok(())
}

/// Fences and semaphores cannot be shared, which their properties say by being all zero.
pub fn nothing_shared<Info, Properties: vk::TaggedStructure + Default>(
    _: &PhysicalDevice,
    _: &Input<Info>,
    properties: &mut Output<Properties>,
) -> Result {
    properties.set(Properties::default());
    Ok(())
}
