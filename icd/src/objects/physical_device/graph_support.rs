//! What the queue family says of data graphs.

use softtensor_flow::{GRIDS, MAX_SIDE, MIN_SIDE};
use vk::{
    DataGraphOpticalFlowImageUsageFlagsARM as FlowUsage, FormatFeatureFlags2 as Feature,
    PhysicalDeviceDataGraphOperationTypeARM as OperationType,
};

use super::PhysicalDevice;
use crate::core::arguments::Enumeration;
use crate::core::structures::fill_text;
use crate::objects::pipeline::optical_flow::formats_for;
use crate::objects::prelude::*;

const TOSA: &str = "TOSA.001000.1";
const OPTICAL_FLOW: &str = "OpticalFlow";

/// The name, the type and the version of each.
const OPERATIONS: &[(&str, OperationType, u32)] = &[
    (TOSA, OperationType::SPIRV_EXTENDED_INSTRUCTION_SET, 0),
    ("Arm.MotionEngine.100", OperationType::SPIRV_EXTENDED_INSTRUCTION_SET, 0),
    (OPTICAL_FLOW, OperationType::OPTICAL_FLOW, 1),
];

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
    list.fill_with(if family == 0 { OPERATIONS } else { &[] }, |item, &(name, operation_type, version)| {
        let operation =
            vk::PhysicalDeviceDataGraphOperationSupportARM { operation_type, name: fill_text(name), version };
        item.set(vk::QueueFamilyDataGraphPropertiesARM { operation, ..Default::default() });
    })
}

/// The name of the operation, if the family lists it.
fn selected(family: u32, selection: &vk::QueueFamilyDataGraphPropertiesARM) -> Option<&'static str> {
    let given = || {
        selection
            .operation
            .name
            .iter()
            .map(|letter| letter.to_ne_bytes()[0])
            .take_while(|&letter| letter != 0)
    };
    OPERATIONS.iter().map(|&(name, ..)| name).find(|name| family == 0 && given().eq(name.bytes()))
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
    let name = selected(family, selection).ok_or_else(|| {
        invalid!(
            "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-pQueueFamilyDataGraphProperties-09957",
            [],
            "queue family {family} does not list that operation set"
        )
    })?;
    let filled = match name {
        TOSA => fill(properties, tosa_properties()),
        OPTICAL_FLOW => fill(properties, flow_properties()),
        _ => None,
    };
    filled.ok_or_else(|| {
        invalid!(
            "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphEngineOperationPropertiesARM-pProperties-09958",
            [],
            "the structure is not one for {name}; TOSA takes a VkQueueFamilyDataGraphTOSAPropertiesARM, and optical flow a \
             VkQueueFamilyDataGraphOpticalFlowPropertiesARM"
        )
    })
}

/// `None` if the application's structure is of another type.
fn fill<T: vk::TaggedStructure>(structure: &mut vk::BaseOutStructure, properties: T) -> Option<()> {
    Output::<T>::downcast(structure).map(|out| out.set(properties))
}

fn tosa_properties() -> vk::QueueFamilyDataGraphTOSAPropertiesARM {
    vk::QueueFamilyDataGraphTOSAPropertiesARM {
        profile_count: PROFILES.len() as u32,
        p_profiles: PROFILES.as_ptr(),
        extension_count: EXTENSIONS.len() as u32,
        p_extensions: EXTENSIONS.as_ptr(),
        level: vk::DataGraphTOSALevelARM::TYPE_8K,
        ..Default::default()
    }
}

fn flow_properties() -> vk::QueueFamilyDataGraphOpticalFlowPropertiesARM {
    // The bit of each grid size is its side.
    let grids = vk::DataGraphOpticalFlowGridSizeFlagsARM::from_raw(GRIDS.iter().sum::<usize>() as u32);
    vk::QueueFamilyDataGraphOpticalFlowPropertiesARM {
        supported_output_grid_sizes: grids,
        supported_hint_grid_sizes: grids,
        hint_supported: vk::TRUE,
        cost_supported: vk::TRUE,
        min_width: MIN_SIDE as u32,
        min_height: MIN_SIDE as u32,
        max_width: MAX_SIDE as u32,
        max_height: MAX_SIDE as u32,
        ..Default::default()
    }
}

pub fn flow_formats(
    _: &PhysicalDevice,
    family: u32,
    selection: &Input<vk::QueueFamilyDataGraphPropertiesARM>,
    info: &Input<vk::DataGraphOpticalFlowImageFormatInfoARM>,
    list: Enumeration<Output<vk::DataGraphOpticalFlowImageFormatPropertiesARM>>,
) -> Result {
    require!(
        selected(family, selection) == Some(OPTICAL_FLOW),
        "VUID-vkGetPhysicalDeviceQueueFamilyDataGraphOpticalFlowImageFormatsARM-pQueueFamilyDataGraphProperties-09965",
        [],
        "the operation must be {OPTICAL_FLOW}, of queue family 0"
    );
    list.fill_with(&Vec::from_iter(formats_for(info.usage)), |item, &format| item.format = format)
}

pub fn serves_flow(format: vk::Format, usage: FlowUsage) -> bool {
    formats_for(usage).any(|offered| offered == format)
}

/// The format features that stand for optical flow's usages.
pub fn flow_features(format: vk::Format) -> Feature {
    let features = [
        (FlowUsage::INPUT, Feature::DATA_GRAPH_OPTICAL_FLOW_IMAGE_ARM),
        (FlowUsage::OUTPUT, Feature::DATA_GRAPH_OPTICAL_FLOW_VECTOR_ARM),
        (FlowUsage::COST, Feature::DATA_GRAPH_OPTICAL_FLOW_COST_ARM),
    ];
    features
        .into_iter()
        .find(|&(usage, _)| serves_flow(format, usage))
        .map_or(Feature::empty(), |(_, feature)| feature)
}
