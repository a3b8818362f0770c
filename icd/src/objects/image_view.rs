//! `VkImageView`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use softtensor_image::{Component, Dimension, Level, View};
use softtensor_render::Aspect;

use super::image::Image;
use super::memory::Bindable;
use super::object::AnyObject;
use super::prelude::*;
use crate::core::format::Format;

pub struct ImageView {
    pub image: Ref<Image>,
    pub format: &'static Format,
    pub parameters: ViewParameters,
}

object_kind!(
    ImageView,
    vk::ImageView,
    "image view",
    "VUID-vkDestroyImageView-imageView-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        Some(&*self.image)
    }
);

/// The part of an image that a view shows, in the form that encoded descriptors hold too. It is checked again
/// on each use, so any bytes are safe.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ViewParameters {
    view_type: u8,
    stencil: u8,
    levels: [u8; 2],
    swizzle: [u8; 4],
    layers: [u32; 2],
}

/// `count` items from `first`, or all that remain, if they are among `total`.
pub fn subrange(first: u32, count: u32, total: u32) -> Option<Range<u32>> {
    let end = if count == vk::REMAINING_ARRAY_LAYERS { total } else { first.checked_add(count)? };
    (first < end && end <= total).then_some(first..end)
}

impl ImageView {
    pub fn new(device: &Device, info: &Input<vk::ImageViewCreateInfo>) -> Result<Self> {
        let image = device.get(info.image, "VUID-VkImageViewCreateInfo-image-parameter")?;
        image.bound_region("VUID-VkImageViewCreateInfo-image-01020")?;
        let format = Format::for_texels(info.format, "VUID-VkImageViewCreateInfo-None-02273")?;
        let range = info.subresource_range;
        let same_size = format.texel(false).is_some_and(|texel| texel.size == image.texel.size);
        require!(
            same_size,
            "VUID-VkImageViewCreateInfo-image-01761",
            [image],
            "{format} is not compatible with {}, the format of {image}",
            image.format
        );
        let levels = subrange(range.base_mip_level, range.level_count, image.layout.levels.len() as u32)
            .ok_or_else(|| {
                invalid!(
                    "VUID-VkImageViewCreateInfo-subresourceRange-01718",
                    [image],
                    "{image} has {} levels, too few for {range:?}",
                    image.layout.levels.len()
                )
            })?;
        // A 2D view of a 3D image counts slices as layers.
        let sliced = image.volume && info.view_type != vk::ImageViewType::TYPE_3D;
        let total = if sliced { image.layout.levels[levels.start as usize].extent[2] } else { image.layers };
        let layers = subrange(range.base_array_layer, range.layer_count, total).ok_or_else(|| {
            invalid!(
                "VUID-VkImageViewCreateInfo-subresourceRange-06725",
                [image],
                "{image} has {total} layers, too few for {range:?}"
            )
        })?;
        let vk::ComponentMapping { r, g, b, a } = info.components;
        let parameters = ViewParameters {
            view_type: info.view_type.as_raw() as u8,
            stencil: (range.aspect_mask == vk::ImageAspectFlags::STENCIL).into(),
            levels: [levels.start as u8, levels.end as u8],
            swizzle: [r, g, b, a].map(|source| source.as_raw() as u8),
            layers: [layers.start, layers.end],
        };
        Ok(Self { image, format, parameters })
    }

    pub fn texels(&self) -> Option<View<'_>> {
        self.parameters.of(&self.image, self.format)
    }

    /// An attachment has all the aspects of its format, whichever the view names.
    pub fn as_attachment(&self, aspect: Aspect) -> Option<View<'_>> {
        let [first_level, _] = self.parameters.levels;
        let stencil = (aspect == Aspect::Stencil).into();
        ViewParameters { stencil, levels: [first_level, first_level + 1], ..self.parameters }
            .of(&self.image, self.format)
    }
}

impl ViewParameters {
    pub fn of<'a>(&self, image: &'a Image, format: &Format) -> Option<View<'a>> {
        let texel = format.texel(self.stencil != 0)?;
        let dimension = match vk::ImageViewType::from_raw(self.view_type.into()) {
            vk::ImageViewType::TYPE_1D | vk::ImageViewType::TYPE_1D_ARRAY => Dimension::Line,
            vk::ImageViewType::TYPE_3D => Dimension::Volume,
            vk::ImageViewType::CUBE | vk::ImageViewType::CUBE_ARRAY => Dimension::Cube,
            _ => Dimension::Plane,
        };
        let [first, end] = self.layers.map(|layer| layer.saturating_mul(image.samples));
        // An uncompressed view of a compressed image has a texel for each block.
        let block = (image.texel.block_side() / texel.block_side()).max(1);
        let levels =
            image.layout.levels.get(self.levels[0].into()..self.levels[1].into())?.iter().map(|level| {
                let [width, height, depth] = level.extent;
                let depth =
                    if dimension == Dimension::Volume { depth } else { end.min(depth).saturating_sub(first) };
                Level {
                    offset: level.offset_of([0, 0, first], 0),
                    extent: [width.div_ceil(block), height.div_ceil(block), depth],
                    ..*level
                }
            });
        let mut view = View::new(image.memory_binding().span(), texel, dimension, levels)?;
        view.samples = image.samples;
        for (component, source) in view.swizzle.iter_mut().zip(self.swizzle) {
            // In the order of `VkComponentSwizzle`.
            let sources = [
                *component,
                Component::Zero,
                Component::One,
                Component::R,
                Component::G,
                Component::B,
                Component::A,
            ];
            *component = *sources.get(usize::from(source))?;
        }
        Some(view)
    }
}

pub fn create(device: &Device, info: &Input<vk::ImageViewCreateInfo>, handle: &mut vk::ImageView) -> Result {
    device.create(ImageView::new(device, info)?, handle)
}
