//! `VkImage`.

pub mod host_copy;
mod planes;

use softtensor_image::Level;

pub use planes::{Plane, plane_index};

use super::memory::{
    Address, AddressRequest, Addressable, BindRules, Bindable, MemoryBinding, Requirements, bind_parts,
    give_status,
};
use super::object::AnyObject;
use super::physical_device::formats::is_known_kind;
use super::prelude::*;
use super::swapchain;
use crate::core::format::Format;
use crate::core::limits::{MAX_IMAGE_EXTENT, MAX_IMAGE_LAYERS, SAMPLE_COUNTS};

pub struct Image {
    pub format: &'static Format,
    pub volume: bool,
    pub layers: u32,
    pub samples: u32,
    pub planes: Vec<Plane>,
    /// One, or one for each plane.
    memory_bindings: Vec<MemoryBinding>,
    address: Address,
}

object_kind!(
    Image,
    vk::Image,
    "image",
    "VUID-vkDestroyImage-image-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        self.memory_bindings
            .iter()
            .filter_map(MemoryBinding::memory)
            .find(|memory| memory.dead_object().is_some())
    },
    fn on_destroy(image: &Ref<Self>, device: &Device) {
        device.addresses.remove(image);
    }
);

impl Bindable for Image {
    const RULES: BindRules = BindRules {
        resource: "VUID-VkBindImageMemoryInfo-image-parameter",
        memory: "VUID-VkBindImageMemoryInfo-pNext-01632",
        same_device: "VUID-VkBindImageMemoryInfo-commonparent",
        unbound: "VUID-VkBindImageMemoryInfo-image-07460",
        offset_inside: "VUID-VkBindImageMemoryInfo-memoryOffset-01046",
        memory_type: "VUID-VkBindImageMemoryInfo-pNext-01615",
        alignment: "VUID-VkBindImageMemoryInfo-pNext-01616",
        size: "VUID-VkBindImageMemoryInfo-pNext-01617",
        needs_dedicated: "VUID-VkBindImageMemoryInfo-image-01445",
        dedicated_elsewhere: "VUID-VkBindImageMemoryInfo-memory-02628",
        dedicated_to_other_type: Some((vk::ObjectType::BUFFER, "VUID-VkBindImageMemoryInfo-memory-10926")),
        handle_types: None,
        protected: "VUID-VkBindImageMemoryInfo-None-01901",
        unprotected: "VUID-VkBindImageMemoryInfo-None-01902",
    };

    fn memory_binding(&self) -> &MemoryBinding {
        &self.memory_bindings[0]
    }

    fn memory_bindings(&self) -> &[MemoryBinding] {
        &self.memory_bindings
    }
}

impl Addressable for Image {
    fn address(&self) -> &Address {
        &self.address
    }
}

impl Image {
    fn new(device: &Device, info: &Input<vk::ImageCreateInfo>) -> Result<Self> {
        let vuid = "VUID-VkImageCreateInfo-imageCreateMaxMipLevels-02251";
        require!(
            is_known_kind(info.image_type, info.tiling),
            vuid,
            [],
            "the image is {:?} and {:?}, but images are 1D, 2D or 3D, and linear or optimal",
            info.image_type,
            info.tiling
        );
        let format = Format::for_images(info.format, vuid)?;
        let vk::Extent3D { width, height, depth } = info.extent;
        let layers = info.array_layers;
        let levels = info.mip_levels;
        let extent = [width, height, depth];
        let volume = info.image_type == vk::ImageType::TYPE_3D;
        let samples = info.samples;
        let sides = 1..=MAX_IMAGE_EXTENT;
        require!(
            extent.iter().all(|side| sides.contains(side)),
            "VUID-VkImageCreateInfo-extent-02252",
            [],
            "the extent {extent:?} is not within {sides:?}"
        );
        let most_layers = if volume { 1 } else { MAX_IMAGE_LAYERS };
        require!(
            (1..=most_layers).contains(&layers),
            "VUID-VkImageCreateInfo-arrayLayers-02256",
            [],
            "the image has {layers} layers, and may have 1 to {most_layers}"
        );
        let most_levels = width.max(height).max(depth).ilog2() + 1;
        require!(
            (1..=most_levels).contains(&levels),
            "VUID-VkImageCreateInfo-mipLevels-00958",
            [],
            "the image has {levels} levels, and may have 1 to {most_levels}"
        );
        let supported = samples.as_raw().is_power_of_two() && SAMPLE_COUNTS.contains(samples);
        require!(
            supported,
            "VUID-VkImageCreateInfo-samples-02258",
            [],
            "images have 1 or 4 samples, not {}",
            samples.as_raw()
        );

        planes::check_ycbcr(format, info)?;

        let planes = planes::lay_out(device.profile, format, info);
        let alignment = device.profile.resource_alignment;
        // Applications place disjoint planes by adding up their sizes.
        let granule = if info.flags.contains(vk::ImageCreateFlags::DISJOINT) { alignment } else { 1 };
        let requirements = |part: &[Plane]| Requirements {
            size: (part[part.len() - 1].layout.size as u64).next_multiple_of(granule),
            alignment,
            protected: info.flags.contains(vk::ImageCreateFlags::PROTECTED),
            handle_types: info
                .chained::<vk::ExternalMemoryImageCreateInfo>()
                .map(|shared| shared.handle_types)
                .unwrap_or_default(),
            ..Requirements::default()
        };
        let parts = planes.chunk_by(|first, second| first.part == second.part);
        let memory_bindings = parts.map(requirements).map(MemoryBinding::new).collect();
        let samples = samples.as_raw();
        Ok(Self { format, volume, layers, samples, planes, memory_bindings, address: Address::default() })
    }

    /// Those of the first plane. Every plane has as many.
    pub fn levels(&self) -> &[Level] {
        &self.planes[0].layout.levels
    }

    fn requirements(
        &self,
        aspect: Option<vk::ImageAspectFlags>,
        rules: [&'static str; 2],
    ) -> Result<&Requirements> {
        Ok(&self.memory_bindings[self.part(aspect, rules)?].requirements)
    }

    fn describe_subresource(
        &self,
        subresource: &vk::ImageSubresource,
        out: &mut Output<vk::SubresourceLayout2KHR>,
    ) -> Result {
        let layout = self.subresource_layout(subresource)?;
        out.subresource_layout = layout;
        // A raw copy on the host is of packed texels, which take no more than this.
        out.offer(vk::SubresourceHostMemcpySizeEXT::default().size(layout.size));
        Ok(())
    }

    fn subresource_layout(&self, subresource: &vk::ImageSubresource) -> Result<vk::SubresourceLayout> {
        let vk::ImageSubresource { aspect_mask, mip_level, array_layer } = *subresource;
        let plane = self.plane(aspect_mask, "VUID-vkGetImageSubresourceLayout-tiling-08717")?;
        let level = plane.layout.levels.get(mip_level as usize);
        let level = level.ok_or_else(|| {
            invalid!(
                "VUID-vkGetImageSubresourceLayout-mipLevel-01716",
                [],
                "the image has no level {mip_level}, but only {}",
                self.levels().len()
            )
        })?;
        require!(
            array_layer < self.layers,
            "VUID-vkGetImageSubresourceLayout-arrayLayer-01717",
            [],
            "the image has no layer {array_layer}, but only {}",
            self.layers
        );
        let layer_size = (level.slice_pitch * (level.extent[2] / self.layers) as usize) as u64;
        Ok(vk::SubresourceLayout {
            offset: level.offset as u64 + u64::from(array_layer) * layer_size,
            size: layer_size,
            row_pitch: level.row_pitch as u64,
            array_pitch: layer_size,
            depth_pitch: level.slice_pitch as u64,
        })
    }
}

pub fn create(device: &Device, info: &Input<vk::ImageCreateInfo>, handle: &mut vk::Image) -> Result {
    let replayable = info.flags.contains(vk::ImageCreateFlags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY_EXT);
    let request = AddressRequest::read(info, replayable, "VUID-VkImageCreateInfo-pData-11286")?;
    device.create_addressable(Image::new(device, info)?, request, handle)
}

pub fn requirements(device: &Device, image: vk::Image, out: &mut vk::MemoryRequirements) -> Result {
    let image = device.get(image, "VUID-vkGetImageMemoryRequirements-image-parameter")?;
    *out = image.requirements(None, ["VUID-vkGetImageMemoryRequirements-image-01588"; 2])?.to_vulkan(device);
    Ok(())
}

pub fn requirements2(
    device: &Device,
    info: &Input<vk::ImageMemoryRequirementsInfo2>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    let image = device.get(info.image, "VUID-VkImageMemoryRequirementsInfo2-image-parameter")?;
    let aspect = info.chained::<vk::ImagePlaneMemoryRequirementsInfo>().map(|plane| plane.plane_aspect);
    let rules = [
        "VUID-VkImageMemoryRequirementsInfo2-image-01589",
        "VUID-VkImagePlaneMemoryRequirementsInfo-planeAspect-02281",
    ];
    image.requirements(aspect, rules)?.fill(device, out)
}

pub fn requirements_of_info(
    device: &Device,
    info: &Input<vk::DeviceImageMemoryRequirements>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    let image = present(info.create_info(), "VUID-VkDeviceImageMemoryRequirements-pCreateInfo-parameter")?;
    let rules = [
        "VUID-VkDeviceImageMemoryRequirements-pCreateInfo-06417",
        "VUID-VkDeviceImageMemoryRequirements-pCreateInfo-06419",
    ];
    Image::new(device, image)?.requirements(Some(info.plane_aspect), rules)?.fill(device, out)
}

pub fn bind_one(device: &Device, image: vk::Image, memory: vk::DeviceMemory, offset: u64) -> Result {
    // This form has a rule for each handle's parent, where the structure has one for both.
    let object = device.get(image, "VUID-vkBindImageMemory-image-parameter")?;
    device.get(memory, "VUID-vkBindImageMemory-memory-parameter")?;
    let part = object.part(None, ["VUID-vkBindImageMemory-image-01608"; 2])?;
    bind_parts::<Image>(device, "vkBindImageMemory", [(image, part, memory, offset)].into_iter())
}

pub fn bind(device: &Device, infos: &[Input<vk::BindImageMemoryInfo>]) -> Result {
    let outcome = bind_listed(device, infos);
    infos.iter().for_each(|info| give_status(info, &outcome));
    outcome
}

fn bind_listed(device: &Device, infos: &[Input<vk::BindImageMemoryInfo>]) -> Result {
    let rules =
        ["VUID-VkBindImageMemoryInfo-image-07736", "VUID-VkBindImagePlaneMemoryInfo-planeAspect-02283"];
    let mut requests = Vec::new();
    for info in infos {
        let aspect = info.chained::<vk::BindImagePlaneMemoryInfo>().map(|plane| plane.plane_aspect);
        // `bind_parts` says what is wrong with a handle.
        let image = device.get(info.image, Image::RULES.resource);
        let part = image.map_or(Ok(0), |image| image.part(aspect, rules))?;
        requests.try_push(match info.chained::<vk::BindImageMemorySwapchainInfoKHR>() {
            Some(alias) if alias.swapchain != vk::SwapchainKHR::null() => {
                (info.image, part, swapchain::memory_of(device, alias)?, 0)
            }
            _ => (info.image, part, info.memory, info.memory_offset),
        })?;
    }
    bind_parts::<Image>(device, "vkBindImageMemory2", requests.into_iter())
}

pub fn subresource_layout(
    device: &Device,
    image: vk::Image,
    subresource: &vk::ImageSubresource,
    out: &mut vk::SubresourceLayout,
) -> Result {
    *out = device
        .get(image, "VUID-vkGetImageSubresourceLayout-image-parameter")?
        .subresource_layout(subresource)?;
    Ok(())
}

pub fn subresource_layout_of_info(
    device: &Device,
    info: &Input<vk::DeviceImageSubresourceInfoKHR>,
    out: &mut Output<vk::SubresourceLayout2KHR>,
) -> Result {
    let image = Image::new(
        device,
        present(info.create_info(), "VUID-VkDeviceImageSubresourceInfo-pCreateInfo-parameter")?,
    )?;
    let subresource =
        present(info.subresource(), "VUID-VkDeviceImageSubresourceInfo-pSubresource-parameter")?;
    image.describe_subresource(&subresource.image_subresource, out)
}

pub fn subresource_layout2(
    device: &Device,
    image: vk::Image,
    subresource: &Input<vk::ImageSubresource2KHR>,
    out: &mut Output<vk::SubresourceLayout2KHR>,
) -> Result {
    let image = device.get(image, "VUID-vkGetImageSubresourceLayout-image-parameter")?;
    image.describe_subresource(&subresource.image_subresource, out)
}
