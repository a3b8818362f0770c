//! What the queue family says of data graphs.

use super::PhysicalDevice;
use crate::core::arguments::Enumeration;
use crate::core::structures::fill_text;
use crate::objects::prelude::*;

const INSTRUCTION_SET: [std::ffi::c_char; 128] = fill_text("TOSA.001000.1");

/// No quality flag is set: the profiles are not hardware-accelerated, and not certified.
const fn unqualified(name: &str) -> vk::DataGraphTOSANameQualityARM {
    vk::DataGraphTOSANameQualityARM {
        name: fill_text(name),
        quality_flags: vk::DataGraphTOSAQualityFlagsARM::empty(),
    }
}

static PROFILES: [vk::DataGraphTOSANameQualityARM; 2] = [unqualified("PRO-INT"), unqualified("PRO-FP")];
static EXTENSIONS: [vk::DataGraphTOSANameQualityARM; 7] = [
    unqualified("EXT-INT16"),
    unqualified("EXT-BF16"),
    unqualified("EXT-FP8E4M3"),
    unqualified("EXT-FP8E5M2"),
    unqualified("EXT-FFT"),
    unqualified("EXT-DOUBLEROUND"),
    unqualified("EXT-INEXACTROUND"),
];

pub fn operations(
    _: &PhysicalDevice,
    family: u32,
    list: Enumeration<Output<vk::QueueFamilyDataGraphPropertiesARM>>,
) -> Result {
    let operation =
        vk::PhysicalDeviceDataGraphOperationSupportARM { name: INSTRUCTION_SET, ..Default::default() };
    let tosa = vk::QueueFamilyDataGraphPropertiesARM { operation, ..Default::default() };
    list.fill_with(&[tosa][..usize::from(family == 0)], |item, properties| item.set(*properties))
}

pub fn engine_properties(
    _: &PhysicalDevice,
    _: &Input<vk::PhysicalDeviceQueueFamilyDataGraphProcessingEngineInfoARM>,
    properties: &mut Output<vk::QueueFamilyDataGraphProcessingEnginePropertiesARM>,
) -> Result {
    // The engine is not foreign, so it has no foreign handle types.
    properties.set(Default::default());
    Ok(())
}

pub fn operation_properties(
    _: &PhysicalDevice,
    family: u32,
    selection: &Input<vk::QueueFamilyDataGraphPropertiesARM>,
    properties: &mut vk::BaseOutStructure,
) -> Result {
    let name = selection.operation.name.iter().take_while(|&&letter| letter != 0);
    require!(
        family == 0 && name.eq(INSTRUCTION_SET.iter().take_while(|&&letter| letter != 0)),
        "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-pQueueFamilyDataGraphProperties-09957",
        [],
        "queue family {family} does not list that operation set"
    );
    let tosa =
        Output::<vk::QueueFamilyDataGraphTOSAPropertiesARM>::downcast(properties).ok_or_else(|| {
            invalid!(
                "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-pProperties-09958",
                [],
                "TOSA's properties need a VkQueueFamilyDataGraphTOSAPropertiesARM"
            )
        })?;
    tosa.set(vk::QueueFamilyDataGraphTOSAPropertiesARM {
        profile_count: PROFILES.len() as u32,
        p_profiles: PROFILES.as_ptr(),
        extension_count: EXTENSIONS.len() as u32,
        p_extensions: EXTENSIONS.as_ptr(),
        level: vk::DataGraphTOSALevelARM::TYPE_8K,
        ..Default::default()
    });
    Ok(())
}
