//! The format queries.

use vk::{FormatFeatureFlags2 as Feature, ImageUsageFlags as Usage};

use super::{PhysicalDevice, external, graph_support};
use crate::core::format::Format;
use crate::core::limits::{
    MAX_IMAGE_EXTENT, MAX_IMAGE_EXTENT_3D, MAX_IMAGE_LAYERS, MAX_IMAGE_SIZE, SAMPLE_COUNTS,
};
use crate::objects::prelude::*;

pub fn properties(_: &PhysicalDevice, format: vk::Format, properties: &mut vk::FormatProperties) -> Result {
    let features = Format::features_of(format);
    // Bit 31 and those above exist in the 64-bit flags only.
    let narrow = |flags: Feature| vk::FormatFeatureFlags::from_raw(flags.as_raw() as u32 & 0x7fff_ffff);
    *properties = vk::FormatProperties {
        linear_tiling_features: narrow(features.image),
        optimal_tiling_features: narrow(features.image),
        buffer_features: narrow(features.buffer),
    };
    Ok(())
}

pub fn properties2(
    physical: &PhysicalDevice,
    format: vk::Format,
    out: &mut Output<vk::FormatProperties2>,
) -> Result {
    let mut features = Format::features_of(format);
    features.image |= graph_support::flow_features(format);
    out.offer(vk::FormatProperties3 {
        linear_tiling_features: features.image,
        optimal_tiling_features: features.image,
        buffer_features: features.buffer,
        ..Default::default()
    });
    out.offer(vk::TensorFormatPropertiesARM {
        optimal_tiling_tensor_features: features.tensor,
        linear_tiling_tensor_features: features.tensor,
        ..Default::default()
    });
    // Only optimal tensors are laid out as images are.
    let tiled = features.tensor & !vk::FormatFeatureFlags2::TENSOR_IMAGE_ALIASING_ARM;
    out.offer(vk::TensorExplicitTilingFormatPropertiesARM {
        brick16_tiling_tensor_features: tiled,
        brick8_tiling_tensor_features: tiled,
        brick4_tiling_tensor_features: tiled,
        block_utiling_tensor_features: tiled,
        block_u64k_tiling_tensor_features: tiled,
        ..Default::default()
    });
    properties(physical, format, &mut out.format_properties)
}

const ATTACHMENT: Feature =
    Feature::from_raw(Feature::COLOR_ATTACHMENT.as_raw() | Feature::DEPTH_STENCIL_ATTACHMENT.as_raw());

/// Each usage with the format features of which it needs one.
const USAGE_NEEDS: [(Usage, Feature); 7] = [
    (Usage::TRANSFER_SRC, Feature::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Feature::TRANSFER_DST),
    (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
    (Usage::STORAGE, Feature::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, Feature::DEPTH_STENCIL_ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, ATTACHMENT),
];

/// The eight usages of core Vulkan, copying on the host, and aliasing a tensor.
const KNOWN_USAGES: Usage =
    Usage::from_raw(0xff | Usage::HOST_TRANSFER_EXT.as_raw() | Usage::TENSOR_ALIASING_ARM.as_raw());

/// The flags of core Vulkan less the three of sparse images, and capture for replay.
const KNOWN_FLAGS: vk::ImageCreateFlags = vk::ImageCreateFlags::from_raw(
    0xff8 | vk::ImageCreateFlags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY_EXT.as_raw(),
);

pub fn is_known_kind(image_type: vk::ImageType, tiling: vk::ImageTiling) -> bool {
    (vk::ImageType::TYPE_1D..=vk::ImageType::TYPE_3D).contains(&image_type)
        && [vk::ImageTiling::OPTIMAL, vk::ImageTiling::LINEAR].contains(&tiling)
}

pub fn image_properties(
    _: &PhysicalDevice,
    format: vk::Format,
    image_type: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    flags: vk::ImageCreateFlags,
    properties: &mut vk::ImageFormatProperties,
) -> Result {
    *properties = Default::default();
    let features = Format::features_of(format).image;
    let usable = flags.contains(vk::ImageCreateFlags::EXTENDED_USAGE)
        || USAGE_NEEDS.iter().all(|&(wanted, needs)| !usage.contains(wanted) || features.intersects(needs));
    let known =
        is_known_kind(image_type, tiling) && KNOWN_USAGES.contains(usage) && KNOWN_FLAGS.contains(flags);
    let is_ycbcr = features.contains(Feature::MIDPOINT_CHROMA_SAMPLES);
    let is_flat =
        image_type == vk::ImageType::TYPE_2D && !flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
    if features.is_empty() || !usable || !known || (is_ycbcr && !is_flat) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
    }
    let ([width, height, depth], max_array_layers) = match image_type {
        vk::ImageType::TYPE_1D => ([MAX_IMAGE_EXTENT, 1, 1], MAX_IMAGE_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_IMAGE_EXTENT, MAX_IMAGE_EXTENT, 1], MAX_IMAGE_LAYERS),
        _ => ([MAX_IMAGE_EXTENT_3D; 3], 1),
    };
    let multisampled = is_flat
        && tiling == vk::ImageTiling::OPTIMAL
        && !usage.contains(Usage::STORAGE)
        && features.intersects(ATTACHMENT);
    *properties = vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: if is_ycbcr { 1 } else { width.ilog2() + 1 },
        max_array_layers,
        sample_counts: if multisampled { SAMPLE_COUNTS } else { vk::SampleCountFlags::TYPE_1 },
        max_resource_size: MAX_IMAGE_SIZE,
    };
    Ok(())
}

pub fn image_properties2(
    physical: &PhysicalDevice,
    info: &Input<vk::PhysicalDeviceImageFormatInfo2>,
    out: &mut Output<vk::ImageFormatProperties2>,
) -> Result {
    out.image_format_properties = Default::default();
    out.offer(
        vk::HostImageCopyDevicePerformanceQueryEXT::default()
            .optimal_device_access(true)
            .identical_memory_layout(true),
    );
    out.offer(
        vk::SamplerYcbcrConversionImageFormatProperties::default().combined_image_sampler_descriptor_count(1),
    );
    let flow =
        info.chained::<vk::DataGraphOpticalFlowImageFormatInfoARM>().filter(|flow| flow.usage.as_raw() != 0);
    if flow.is_some_and(|flow| !graph_support::serves_flow(info.format, flow.usage)) {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
    }
    let shared = info
        .chained::<vk::PhysicalDeviceExternalImageFormatInfo>()
        .filter(|shared| !shared.handle_type.is_empty());
    if let Some(shared) = shared {
        let support = external::support(physical.settings.profile, shared.handle_type);
        let support = support.ok_or(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)?;
        out.offer(vk::ExternalImageFormatProperties::default().external_memory_properties(support));
    }
    image_properties(
        physical,
        info.format,
        info.ty,
        info.tiling,
        info.usage,
        info.flags,
        &mut out.image_format_properties,
    )
}
