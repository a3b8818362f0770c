//! The parts of images and buffers that image transfers read and write.

use softtensor_image::{Corners, Dimension, Encoding, Format as Texel, Level, View};
use softtensor_tensor::{Element, Layout, TensorRef};
use vk::Handle as _;
use vk::ImageAspectFlags as Aspect;

use super::UsedObjects;
use crate::image::Image;
use crate::image::view::subrange;
use crate::memory::{Bindable, Placement};
use crate::object::Header;
use crate::prelude::*;

/// Bytes of a buffer or an image, as slices of rows of texels.
pub struct Window {
    /// Its type and its handle.
    owner: (vk::ObjectType, u64),
    offset: usize,
    pub layout: Layout,
}

impl Window {
    /// `None` unless the texels lie apart and inside the resource.
    #[inline]
    pub fn new<T: Bindable>(
        resource: &Object<T>,
        offset: usize,
        dims: [usize; 4],
        strides: [usize; 4],
    ) -> Option<Self> {
        let (owner, layout) =
            ((T::Handle::TYPE, resource.header().raw_handle()), Layout::strided(&dims, &strides)?);
        let end = offset.checked_add(layout.extent())?;
        (end as u64 <= resource.placement().needs.size).then_some(Self { owner, offset, layout })
    }

    pub fn owner<'a>(&self, objects: &'a UsedObjects) -> (&'a Header, &'a Placement) {
        match self.owner {
            (vk::ObjectType::IMAGE, handle) => objects[vk::Image::from_raw(handle)].with_placement(),
            (_, handle) => objects[vk::Buffer::from_raw(handle)].with_placement(),
        }
    }

    #[inline]
    pub fn bytes<'a>(&self, objects: &'a UsedObjects) -> Option<TensorRef<'a>> {
        TensorRef::new(
            self.owner(objects).1.span().clamped(self.offset, usize::MAX),
            Element::U8,
            self.layout,
        )
    }
}

/// One aspect of some layers of one level of an image.
pub struct Surface {
    pub image: vk::Image,
    volume: bool,
    pub texel: Texel,
    pub level: Level,
    /// The first byte of the aspect in a texel, and how many it has.
    pub bytes: (usize, usize),
}

impl Surface {
    pub fn new(image: &Object<Image>, at: vk::ImageSubresourceLayers, vuid: &'static str) -> Result<Self> {
        let missing = || invalid!(vuid, [image], "{image} does not have {at:?}");
        let mut level = *image.layout.levels.get(at.mip_level as usize).ok_or_else(missing)?;
        let layers = subrange(at.base_array_layer, at.layer_count, image.layers).ok_or_else(missing)?;
        if !image.volume {
            level.offset = level.offset_of([0, 0, layers.start * image.samples], 0);
            level.extent[2] = layers.len() as u32 * image.samples;
        }
        let texel = image.format.texel(at.aspect_mask == Aspect::STENCIL).ok_or_else(missing)?;
        let bytes = match texel.encoding {
            Encoding::Fields([field, ..]) if [Aspect::DEPTH, Aspect::STENCIL].contains(&at.aspect_mask) => {
                (usize::from(field.offset / 8), usize::from(field.bits / 8))
            }
            _ => (0, texel.size),
        };
        Ok(Self { image: image.handle(), volume: image.volume, texel, level, bytes })
    }

    pub fn view<'a>(&self, objects: &'a UsedObjects) -> Option<View<'a>> {
        let dimension = if self.volume { Dimension::Volume } else { Dimension::Plane };
        View::new(objects[self.image].placement().span(), self.texel, dimension, [self.level])
    }

    /// An extent as blocks, with the layers as its depth unless the image is 3D.
    pub fn blocks(&self, extent: vk::Extent3D) -> [u32; 3] {
        let side = self.texel.block_side();
        [
            extent.width.div_ceil(side),
            extent.height.div_ceil(side),
            if self.volume { extent.depth } else { self.level.extent[2] },
        ]
    }

    pub fn window(
        &self,
        image: &Object<Image>,
        offset: vk::Offset3D,
        blocks: [u32; 3],
        vuid: &'static str,
    ) -> Result<Window> {
        let (side, level) = (self.texel.block_side(), &self.level);
        let start = [offset.x as u32 / side, offset.y as u32 / side, offset.z as u32];
        let total = [level.extent[0].div_ceil(side), level.extent[1].div_ceil(side), level.extent[2]];
        let inside =
            (0..3).all(|axis| u64::from(start[axis]) + u64::from(blocks[axis]) <= total[axis].into());
        let [columns, rows, slices] = blocks.map(|count| count as usize);
        let strides = [level.slice_pitch, level.row_pitch, self.texel.size, 1];
        let window = || {
            Window::new(
                image,
                level.offset_of(start, self.texel.size) + self.bytes.0,
                [slices, rows, columns, self.bytes.1],
                strides,
            )
        };
        inside.then(window).flatten().ok_or_else(|| {
            invalid!(
                vuid,
                [image],
                "{blocks:?} texels or blocks at {offset:?} are not inside the {total:?} of {image}"
            )
        })
    }

    /// A blit's corners, with the layers as the third axis unless the image is 3D.
    pub fn corners(
        &self,
        image: &Object<Image>,
        offsets: [vk::Offset3D; 2],
        vuid: &'static str,
    ) -> Result<Corners> {
        let (mut corners, extent) = (offsets.map(|corner| [corner.x, corner.y, corner.z]), self.level.extent);
        if !image.volume {
            corners.iter_mut().for_each(|corner| corner[2] = corner[2].saturating_mul(extent[2] as i32));
        }
        let inside = corners.iter().all(|corner| (0..3).all(|axis| corner[axis] as u32 <= extent[axis]));
        require!(inside, vuid, [image], "the corners {corners:?} are not inside the {extent:?} of {image}");
        Ok(corners)
    }
}
