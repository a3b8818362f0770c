//! The planes of an image. Only Y'CbCr formats have more than one.

use softtensor_image::{Format as Texel, ImageLayout};
use softtensor_tensor::Span;
use vk::ImageAspectFlags as Aspect;

use super::Image;
use crate::core::format::Format;
use crate::core::profile::Profile;
use crate::objects::prelude::*;

pub struct Plane {
    /// Of one block.
    pub texel: Texel,
    /// The width and the height of a block in texels.
    pub block: [u32; 2],
    pub layout: ImageLayout,
    /// Which of the image's memory bindings holds it.
    pub part: usize,
}

/// The planes follow one another, unless they are disjoint. Then each is laid out as an image of its own would be.
pub(super) fn lay_out(profile: &Profile, format: &Format, info: &vk::ImageCreateInfo) -> Vec<Plane> {
    let volume = info.image_type == vk::ImageType::TYPE_3D;
    let is_disjoint = info.flags.contains(vk::ImageCreateFlags::DISJOINT);
    let prefix = if info.tiling == vk::ImageTiling::OPTIMAL { profile.optimal_prefix } else { 0 };
    let slices = if volume { info.extent.depth } else { info.array_layers * info.samples.as_raw() };
    let mut planes: Vec<Plane> = Vec::new();
    for (index, own) in format.planes().enumerate() {
        let extent = [info.extent.width / own.divisors[0], info.extent.height / own.divisors[1], slices];
        let start = planes.last().filter(|_| !is_disjoint).map_or(prefix, |before| before.layout.size);
        let row_pitch = |row| profile.row_pitch(row);
        let layout =
            ImageLayout::new(own.texel.size, own.block, extent, volume, info.mip_levels, start, row_pitch);
        planes.push(Plane {
            texel: own.texel,
            block: own.block,
            layout,
            part: if is_disjoint { index } else { 0 },
        });
    }
    planes
}

/// The rules that only Y'CbCr images have.
pub(super) fn check_ycbcr(format: &Format, info: &vk::ImageCreateInfo) -> Result {
    let Some(ycbcr) = &format.ycbcr else { return Ok(()) };
    let vk::Extent3D { width, height, .. } = info.extent;
    let rules = [
        (info.mip_levels == 1, "VUID-VkImageCreateInfo-format-06410", "one level"),
        (info.samples == vk::SampleCountFlags::TYPE_1, "VUID-VkImageCreateInfo-format-06411", "one sample"),
        (info.image_type == vk::ImageType::TYPE_2D, "VUID-VkImageCreateInfo-format-06412", "two dimensions"),
        (width % ycbcr.subsampling[0] == 0, "VUID-VkImageCreateInfo-format-04712", "an even width"),
        (height % ycbcr.subsampling[1] == 0, "VUID-VkImageCreateInfo-format-04713", "an even height"),
    ];
    for (holds, vuid, wanted) in rules {
        require!(
            holds,
            vuid,
            [],
            "an image of {format} must have {wanted}, and this one of {width} by {height} has not"
        );
    }
    Ok(())
}

/// The plane that an aspect mask names. Any aspect that is not a plane lies in the first.
pub fn plane_index(aspect: Aspect) -> usize {
    [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2].iter().position(|&plane| plane == aspect).unwrap_or(0)
}

impl Image {
    /// An aspect that the image lacks breaks the rule `vuid`.
    pub fn plane(&self, aspect: Aspect, vuid: &'static str) -> Result<&Plane> {
        let missing = || invalid!(vuid, [], "an image of {} has no aspect {aspect:?}", self.format);
        self.planes.get(plane_index(aspect)).ok_or_else(missing)
    }

    /// The bytes that the offsets of a plane's layout count from.
    pub fn span_of(&self, plane: &Plane) -> Span<'_> {
        self.memory_bindings[plane.part].span()
    }

    /// The memory binding that an `aspect` chooses, which a disjoint image needs by the first rule, and must have by the second.
    pub(super) fn part(&self, aspect: Option<Aspect>, [named, exists]: [&'static str; 2]) -> Result<usize> {
        if self.memory_bindings.len() == 1 {
            return Ok(0);
        }
        let aspect = aspect.filter(|aspect| !aspect.is_empty());
        let aspect =
            aspect.ok_or_else(|| invalid!(named, [], "the image is disjoint, but no plane is named"))?;
        Ok(self.plane(aspect, exists)?.part)
    }
}
