//! What surfaces can do.

use vk::ImageUsageFlags as Usage;

use crate::core::arguments::Enumeration;
use crate::core::limits::MAX_IMAGE_EXTENT;
use crate::objects::physical_device::PhysicalDevice;
use crate::objects::prelude::*;
use crate::objects::surface::Surface;

pub const FORMATS: [vk::Format; 4] = [
    vk::Format::B8G8R8A8_SRGB,
    vk::Format::B8G8R8A8_UNORM,
    vk::Format::R8G8B8A8_SRGB,
    vk::Format::R8G8B8A8_UNORM,
];

/// Nothing waits for a display, so they all act alike.
const PRESENT_MODES: [vk::PresentModeKHR; 4] = [
    vk::PresentModeKHR::FIFO,
    vk::PresentModeKHR::FIFO_RELAXED,
    vk::PresentModeKHR::MAILBOX,
    vk::PresentModeKHR::IMMEDIATE,
];

pub const MIN_IMAGES: u32 = 2;

fn extent([width, height]: [u32; 2]) -> vk::Extent2D {
    vk::Extent2D { width, height }
}

/// `None` if the swapchain decides it.
pub fn size_of(surface: &Surface) -> Result<Option<[u32; 2]>> {
    surface.window.as_ref().map(|window| window.size()).transpose()
}

pub fn support(
    physical: &PhysicalDevice,
    family: u32,
    surface: vk::SurfaceKHR,
    supported: &mut vk::Bool32,
) -> Result {
    let surface =
        physical.surfaces.get(surface, "VUID-vkGetPhysicalDeviceSurfaceSupportKHR-surface-parameter")?;
    *supported =
        (family == 0 && surface.window.as_ref().map_or(Ok(true), |window| window.is_supported())?).into();
    Ok(())
}

fn capabilities_of(surface: &Surface) -> Result<vk::SurfaceCapabilitiesKHR> {
    let size = size_of(surface)?;
    let transfers = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    Ok(vk::SurfaceCapabilitiesKHR {
        min_image_count: MIN_IMAGES,
        max_image_count: 0,
        current_extent: extent(size.unwrap_or([u32::MAX; 2])),
        min_image_extent: extent(size.unwrap_or([1; 2])),
        max_image_extent: extent(size.unwrap_or([MAX_IMAGE_EXTENT; 2])),
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE,
        supported_usage_flags: transfers
            | Usage::SAMPLED
            | Usage::STORAGE
            | Usage::COLOR_ATTACHMENT
            | Usage::INPUT_ATTACHMENT,
    })
}

pub fn capabilities(
    physical: &PhysicalDevice,
    surface: vk::SurfaceKHR,
    out: &mut vk::SurfaceCapabilitiesKHR,
) -> Result {
    let vuid = "VUID-vkGetPhysicalDeviceSurfaceCapabilitiesKHR-surface-parameter";
    *out = capabilities_of(&*physical.surfaces.get(surface, vuid)?)?;
    Ok(())
}

pub fn capabilities2(
    physical: &PhysicalDevice,
    info: &Input<vk::PhysicalDeviceSurfaceInfo2KHR>,
    out: &mut Output<vk::SurfaceCapabilities2KHR>,
) -> Result {
    let vuid = "VUID-vkGetPhysicalDeviceSurfaceCapabilities2KHR-pSurfaceInfo-06521";
    out.surface_capabilities = capabilities_of(&*physical.surfaces.get(info.surface, vuid)?)?;
    Ok(())
}

fn surface_formats() -> [vk::SurfaceFormatKHR; FORMATS.len()] {
    FORMATS.map(|format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
}

pub fn formats(_: &PhysicalDevice, _: vk::SurfaceKHR, list: Enumeration<vk::SurfaceFormatKHR>) -> Result {
    list.fill(&surface_formats())
}

pub fn formats2(
    _: &PhysicalDevice,
    _: &Input<vk::PhysicalDeviceSurfaceInfo2KHR>,
    list: Enumeration<Output<vk::SurfaceFormat2KHR>>,
) -> Result {
    list.fill_with(&surface_formats(), |item, format| item.surface_format = *format)
}

pub fn present_modes(_: &PhysicalDevice, _: vk::SurfaceKHR, list: Enumeration<vk::PresentModeKHR>) -> Result {
    list.fill(&PRESENT_MODES)
}

pub fn present_rectangles(
    physical: &PhysicalDevice,
    surface: vk::SurfaceKHR,
    list: Enumeration<vk::Rect2D>,
) -> Result {
    let surface =
        physical.surfaces.get(surface, "VUID-vkGetPhysicalDevicePresentRectanglesKHR-surface-parameter")?;
    list.fill(&[capabilities_of(&surface)?.current_extent.into()])
}

pub fn group_capabilities(_: &Device, out: &mut Output<vk::DeviceGroupPresentCapabilitiesKHR>) -> Result {
    out.present_mask = std::array::from_fn(|device| (device == 0).into());
    out.modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}

pub fn group_present_modes(
    _: &Device,
    _: vk::SurfaceKHR,
    modes: &mut vk::DeviceGroupPresentModeFlagsKHR,
) -> Result {
    *modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    Ok(())
}
