//! `VkImageView`.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use softtensor_image::{Component, Dimension, Format as Texel, Level, View};
use softtensor_render::Aspect;

use super::image::{Image, Plane, plane_index};
use super::object::AnyObject;
use super::prelude::*;
use super::ycbcr_conversion::{ConversionParameters, YcbcrConversion};
use crate::core::format::{Channel, Format, Ycbcr};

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
    /// The number of a plane, or [`STENCIL`].
    aspect: u8,
    levels: [u8; 2],
    /// With a Y'CbCr format, the conversion's.
    swizzle: [u8; 4],
    layers: [u16; 2],
    conversion: ConversionParameters,
}

const STENCIL: u8 = u8::MAX;

/// `count` items from `first`, or all that remain, if they are among `total`.
pub fn subrange(first: u32, count: u32, total: u32) -> Option<Range<u32>> {
    let end = if count == vk::REMAINING_ARRAY_LAYERS { total } else { first.checked_add(count)? };
    (first < end && end <= total).then_some(first..end)
}

impl ImageView {
    pub fn new(device: &Device, info: &Input<vk::ImageViewCreateInfo>) -> Result<Self> {
        let image = device.get(info.image, "VUID-VkImageViewCreateInfo-image-parameter")?;
        image.bound_region("VUID-VkImageViewCreateInfo-image-01020")?;
        let format = Format::for_images(info.format, "VUID-VkImageViewCreateInfo-None-02273")?;
        let range = info.subresource_range;
        check_format(&image, format, range.aspect_mask)?;
        let levels = subrange(range.base_mip_level, range.level_count, image.levels().len() as u32)
            .ok_or_else(|| {
                invalid!(
                    "VUID-VkImageViewCreateInfo-subresourceRange-01718",
                    [image],
                    "{image} has {} levels, too few for {range:?}",
                    image.levels().len()
                )
            })?;
        // A 2D view of a 3D image counts slices as layers.
        let sliced = image.volume && info.view_type != vk::ImageViewType::TYPE_3D;
        let total = if sliced { image.levels()[levels.start as usize].extent[2] } else { image.layers };
        let layers = subrange(range.base_array_layer, range.layer_count, total).ok_or_else(|| {
            invalid!(
                "VUID-VkImageViewCreateInfo-subresourceRange-06725",
                [image],
                "{image} has {total} layers, too few for {range:?}"
            )
        })?;
        let conversion = conversion_of(device, info, format)?;
        let vk::ComponentMapping { r, g, b, a } =
            conversion.as_ref().map_or(info.components, |own| own.components);
        let is_stencil = range.aspect_mask == vk::ImageAspectFlags::STENCIL;
        let parameters = ViewParameters {
            view_type: info.view_type.as_raw() as u8,
            aspect: if is_stencil { STENCIL } else { plane_index(range.aspect_mask) as u8 },
            levels: [levels.start as u8, levels.end as u8],
            swizzle: [r, g, b, a].map(|source| source.as_raw() as u8),
            layers: [layers.start as u16, layers.end as u16],
            conversion: conversion.map(|own| own.parameters).unwrap_or_default(),
        };
        Ok(Self { image, format, parameters })
    }

    pub fn texels(&self) -> Option<View<'_>> {
        self.parameters.of(&self.image, self.format)
    }

    /// An attachment has all the aspects of its format, whichever the view names.
    pub fn as_attachment(&self, aspect: Aspect) -> Option<View<'_>> {
        let [first_level, _] = self.parameters.levels;
        // Each face of a cube is a layer.
        let view_type = vk::ImageViewType::TYPE_2D_ARRAY.as_raw() as u8;
        let aspect = match (aspect, self.parameters.aspect) {
            (Aspect::Stencil, _) => STENCIL,
            (_, STENCIL) => 0,
            (_, plane) => plane,
        };
        ViewParameters { view_type, aspect, levels: [first_level, first_level + 1], ..self.parameters }
            .of_one_plane(&self.image, self.format)
    }
}

fn check_format(image: &Object<Image>, format: &Format, aspect: vk::ImageAspectFlags) -> Result {
    let plane = image.plane(aspect, "VUID-VkImageViewCreateInfo-subresourceRange-07818")?;
    let is_compatible = match format.texel(false) {
        Some(texel) => texel.size == plane.texel.size,
        None => format.vulkan == image.format.vulkan,
    };
    let vuid = match image.planes.len() {
        1 => "VUID-VkImageViewCreateInfo-image-01761",
        _ if aspect == vk::ImageAspectFlags::COLOR => "VUID-VkImageViewCreateInfo-image-01762",
        _ => "VUID-VkImageViewCreateInfo-image-01586",
    };
    require!(
        is_compatible,
        vuid,
        [image],
        "{format} is not compatible with the aspect {aspect:?} of {}, the format of {image}",
        image.format
    );
    Ok(())
}

fn conversion_of(
    device: &Device,
    info: &Input<vk::ImageViewCreateInfo>,
    format: &Format,
) -> Result<Option<Ref<YcbcrConversion>>> {
    // Applications chain the same structure to the views of single planes, or a null handle to any view.
    let chained = info.chained::<vk::SamplerYcbcrConversionInfo>().filter(|_| format.ycbcr.is_some());
    let Some(chained) = chained else { return Ok(None) };
    let conversion =
        device.get(chained.conversion, "VUID-VkSamplerYcbcrConversionInfo-conversion-parameter")?;
    require!(
        conversion.format.vulkan == format.vulkan,
        "VUID-VkImageViewCreateInfo-pNext-06658",
        [conversion],
        "the view has the format {format}, but {conversion} has {}",
        conversion.format
    );
    Ok(Some(conversion))
}

impl ViewParameters {
    pub fn of<'a>(&self, image: &'a Image, format: &Format) -> Option<View<'a>> {
        match &format.ycbcr {
            Some(ycbcr) => self.of_all_planes(image, ycbcr),
            None => self.of_one_plane(image, format),
        }
    }

    fn of_one_plane<'a>(&self, image: &'a Image, format: &Format) -> Option<View<'a>> {
        let is_stencil = self.aspect == STENCIL;
        let plane = image.planes.get(if is_stencil { 0 } else { self.aspect.into() })?;
        let mut view = self.select(image, plane, format.texel(is_stencil)?)?;
        view.swizzle = self.sources()?;
        Some(view)
    }

    fn of_all_planes<'a>(&self, image: &'a Image, ycbcr: &Ycbcr) -> Option<View<'a>> {
        let view_of = |channel: &Channel| self.select(image, image.planes.get(channel.plane)?, channel.texel);
        let first = view_of(&ycbcr.chroma[0])?;
        let second = match ycbcr.chroma.get(1) {
            Some(channel) => Some(view_of(channel)?),
            None => None,
        };
        let conversion = self.conversion.state(self.sources()?)?;
        Some(view_of(&ycbcr.luma)?.with_chroma(&first, second.as_ref(), conversion))
    }

    /// The levels and layers of a plane, read as `texel`.
    fn select<'a>(&self, image: &'a Image, plane: &Plane, texel: Texel) -> Option<View<'a>> {
        let dimension = match vk::ImageViewType::from_raw(self.view_type.into()) {
            vk::ImageViewType::TYPE_1D | vk::ImageViewType::TYPE_1D_ARRAY => Dimension::Line,
            vk::ImageViewType::TYPE_3D => Dimension::Volume,
            vk::ImageViewType::CUBE | vk::ImageViewType::CUBE_ARRAY => Dimension::Cube,
            _ => Dimension::Plane,
        };
        let [first, end] = self.layers.map(|layer| u32::from(layer) * image.samples);
        // A texel that is as large as a block stands for the block, as in an uncompressed view of a compressed image.
        let is_block = texel.size == plane.texel.size && texel.block_side() == 1;
        let block = if is_block { plane.block } else { [1; 2] };
        let levels =
            plane.layout.levels.get(self.levels[0].into()..self.levels[1].into())?.iter().map(|level| {
                let [width, height, depth] = level.extent;
                let depth =
                    if dimension == Dimension::Volume { depth } else { end.min(depth).saturating_sub(first) };
                Level {
                    offset: level.offset_of([0, 0, first], 0),
                    extent: [width.div_ceil(block[0]), height.div_ceil(block[1]), depth],
                    ..*level
                }
            });
        let mut view = View::new(image.span_of(plane), texel, dimension, levels)?;
        view.samples = image.samples;
        Some(view)
    }

    fn sources(&self) -> Option<[Component; 4]> {
        let mut swizzle = View::IDENTITY;
        for (component, source) in swizzle.iter_mut().zip(self.swizzle) {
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
        Some(swizzle)
    }
}

pub fn create(device: &Device, info: &Input<vk::ImageViewCreateInfo>, handle: &mut vk::ImageView) -> Result {
    device.create(ImageView::new(device, info)?, handle)
}
