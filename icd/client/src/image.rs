//! Images, kept in the GENERAL layout, and samplers.

use crate::*;

/// A bound image with a view of all of it.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub handle: vk::Image,
    pub view: vk::ImageView,
    pub info: vk::ImageCreateInfo<'static>,
}

/// An optimal image for sampling, storage and transfers.
pub fn image_2d(format: Format, width: u32, height: u32) -> vk::ImageCreateInfo<'static> {
    use vk::ImageUsageFlags as U;
    info!(ImageCreateInfo {
        image_type: vk::ImageType::TYPE_2D,
        format,
        extent: vk::Extent3D { width, height, depth: 1 },
        mip_levels: 1,
        array_layers: 1,
        samples: vk::SampleCountFlags::TYPE_1,
        usage: U::SAMPLED | U::STORAGE | U::TRANSFER_SRC | U::TRANSFER_DST,
    })
}

pub(crate) fn aspect(format: Format) -> vk::ImageAspectFlags {
    use vk::ImageAspectFlags as Aspect;
    match format {
        Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Aspect::DEPTH,
        Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
            Aspect::DEPTH | Aspect::STENCIL
        }
        Format::S8_UINT => Aspect::STENCIL,
        _ => Aspect::COLOR,
    }
}

impl Image {
    pub const ALL: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        base_mip_level: 0,
        level_count: vk::REMAINING_MIP_LEVELS,
        base_array_layer: 0,
        layer_count: vk::REMAINING_ARRAY_LAYERS,
    };

    /// A copy region for all layers of one level.
    pub fn level(&self, mip_level: u32) -> vk::BufferImageCopy {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        let [width, height, depth] = [width, height, depth].map(|extent| (extent >> mip_level).max(1));
        let aspect_mask = aspect(self.info.format);
        let layer_count = self.info.array_layers;
        info!(BufferImageCopy {
            image_subresource: info!(ImageSubresourceLayers { aspect_mask, mip_level, layer_count }),
            image_extent: vk::Extent3D { width, height, depth },
        })
    }

    /// The size of all layers of one level, packed.
    pub fn bytes(&self, level: u32) -> u64 {
        let vk::Extent3D { width, height, depth } = self.level(level).image_extent;
        let format = registry::format(self.info.format).expect("a format of the registry");
        let side = if format.class.starts_with("BC") { 4 } else { 1 };
        u64::from(width.div_ceil(side) * height.div_ceil(side) * depth * self.info.array_layers)
            * format.size as u64
    }
}

impl Device {
    pub fn try_unbound_image(
        &self,
        info: &vk::ImageCreateInfo,
    ) -> VkResult<(vk::Image, vk::MemoryRequirements)> {
        let image = self.own(unsafe { self.create_image(info, None) }?);
        Ok((image, unsafe { self.get_image_memory_requirements(image) }))
    }

    /// Binds an image, gives it a view and moves it to GENERAL.
    pub fn try_place_image(
        &self,
        image: vk::Image,
        info: vk::ImageCreateInfo<'static>,
        memory: Memory,
    ) -> VkResult<Image> {
        use vk::{ImageType as Type, ImageViewType as View};
        unsafe { self.bind_image_memory(image, memory.handle, 0) }?;
        let is_cube = info.flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE);
        let view_type = match (info.image_type, info.array_layers) {
            (_, 6) if is_cube => View::CUBE,
            _ if is_cube => View::CUBE_ARRAY,
            (Type::TYPE_1D, 1) => View::TYPE_1D,
            (Type::TYPE_1D, _) => View::TYPE_1D_ARRAY,
            (Type::TYPE_2D, 1) => View::TYPE_2D,
            (Type::TYPE_2D, _) => View::TYPE_2D_ARRAY,
            _ => View::TYPE_3D,
        };
        let view = info!(ImageViewCreateInfo {
            image,
            view_type,
            format: info.format,
            subresource_range: Image::ALL.aspect_mask(aspect(info.format))
        });
        let view = self.own(unsafe { self.create_image_view(&view, None) }?);
        let image = Image { handle: image, view, info };
        self.try_run(|cmd| self.transition(cmd, &image, info.initial_layout, vk::ImageLayout::GENERAL))?;
        Ok(image)
    }

    pub fn transition(
        &self,
        cmd: vk::CommandBuffer,
        image: &Image,
        old: vk::ImageLayout,
        new: vk::ImageLayout,
    ) {
        let stage = vk::PipelineStageFlags2::ALL_COMMANDS;
        let access = vk::AccessFlags2::MEMORY_WRITE;
        let barrier = [info!(ImageMemoryBarrier2 {
            src_stage_mask: stage,
            src_access_mask: access,
            dst_stage_mask: stage,
            dst_access_mask: access | vk::AccessFlags2::MEMORY_READ,
            old_layout: old,
            new_layout: new,
            image: image.handle,
            subresource_range: Image::ALL.aspect_mask(aspect(image.info.format)),
        })];
        unsafe {
            self.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().image_memory_barriers(&barrier))
        }
    }

    pub fn upload(&self, cmd: vk::CommandBuffer, buffer: &Buffer, image: &Image, level: u32) {
        let layout = vk::ImageLayout::GENERAL;
        unsafe {
            self.cmd_copy_buffer_to_image(cmd, buffer.handle, image.handle, layout, &[image.level(level)])
        }
    }

    pub fn download(&self, cmd: vk::CommandBuffer, image: &Image, level: u32, buffer: &Buffer) {
        let layout = vk::ImageLayout::GENERAL;
        unsafe {
            self.cmd_copy_image_to_buffer(cmd, image.handle, layout, buffer.handle, &[image.level(level)])
        }
    }

    pub fn try_sampler(&self, filter: vk::Filter, address: vk::SamplerAddressMode) -> VkResult<vk::Sampler> {
        let info = info!(SamplerCreateInfo {
            mag_filter: filter,
            min_filter: filter,
            mipmap_mode: vk::SamplerMipmapMode::from_raw(filter.as_raw()),
            address_mode_u: address,
            address_mode_v: address,
            address_mode_w: address,
            max_lod: vk::LOD_CLAMP_NONE,
            border_color: vk::BorderColor::FLOAT_OPAQUE_WHITE,
        });
        Ok(self.own(unsafe { self.create_sampler(&info, None) }?))
    }
}
