//! The parts of images and buffers that image transfers read and write.

use softtensor_image::{Corners, Dimension, Encoding, Format as Texel, Level, View};
use softtensor_tensor::{Element, Layout, Span, TensorRef};
use vk::ImageAspectFlags as Aspect;

use super::UsedObjects;
use crate::objects::image::Image;
use crate::objects::image_view::subrange;
use crate::objects::memory::{Bindable, MemoryBinding};
use crate::objects::prelude::*;

/// Slices, rows, texels and the bytes of a texel.
pub type Dims = [usize; 4];

/// Where a box of texels lies in a buffer or an image.
#[derive(Clone, Copy)]
pub struct BoxLayout {
    /// Among the resource's memory bindings.
    part: usize,
    offset: usize,
    /// Of slices, rows and texels.
    pitches: [usize; 3],
}

impl BoxLayout {
    /// `None` unless the texels lie apart and inside the resource.
    pub fn new(
        resource: &impl Bindable,
        part: usize,
        offset: usize,
        dims: Dims,
        pitches: [usize; 3],
    ) -> Option<Self> {
        let (layout, end) = Self::with_end(offset, dims, pitches)?;
        (end as u64 <= resource.memory_bindings()[part].requirements.size).then_some(Self { part, ..layout })
    }

    /// The bytes that its offset counts from.
    pub fn span_in(self, parts: &[MemoryBinding]) -> Span<'_> {
        parts[self.part].span()
    }

    /// With the end of the last texel. `None` unless the texels lie apart.
    pub fn with_end(offset: usize, dims: Dims, pitches: [usize; 3]) -> Option<(Self, usize)> {
        // The bytes that the next axis must step over, and the end of the last texel.
        let mut inner = dims[3];
        let mut end = offset.checked_add(dims[3])?;
        for axis in [2, 1, 0] {
            if pitches[axis] < inner || pitches[axis] == 0 || dims[axis] == 0 {
                return None;
            }
            inner = pitches[axis].checked_mul(dims[axis])?;
            end = end.checked_add(inner - pitches[axis])?;
        }
        Some((Self { part: 0, offset, pitches }, end))
    }
}

/// One region of a copy of images.
pub struct TexelRegion {
    pub dims: Dims,
    pub source: BoxLayout,
    pub destination: BoxLayout,
}

/// The VUIDs of a copy between images. Pairs are for the source and for the destination.
pub struct ImageCopyRules {
    pub subresource: [&'static str; 2],
    pub same_size: &'static str,
    pub inside: [&'static str; 2],
}

impl TexelRegion {
    pub fn between_images(
        source: &Object<Image>,
        destination: &Object<Image>,
        region: &vk::ImageCopy,
        rules: &ImageCopyRules,
    ) -> Result<Self> {
        let from = Subresource::new(source, region.src_subresource, rules.subresource[0])?;
        let to = Subresource::new(destination, region.dst_subresource, rules.subresource[1])?;
        require!(
            from.aspect_size == to.aspect_size,
            rules.same_size,
            [source, destination],
            "the texels of {source} ({}) have {} bytes, but those of {destination} ({}) have {}",
            source.format,
            from.aspect_size,
            destination.format,
            to.aspect_size
        );
        let dims = from.dims(region.extent);
        Ok(Self {
            dims,
            source: from.box_layout(source, region.src_offset, dims, rules.inside[0])?,
            destination: to.box_layout(destination, region.dst_offset, dims, rules.inside[1])?,
        })
    }

    /// Imported host memory is gone once it is freed, even under work in flight, which then does nothing.
    pub fn copy(&self, device: &Device, source: Span, destination: Span) {
        if let (Some(source), Some(destination)) = (self.source_in(source), self.destination_in(destination))
        {
            softtensor_tensor::copy(device.settings.isa, &device.pool, &source, &destination);
        }
    }

    /// The same between two resources.
    pub fn copy_between(&self, device: &Device, source: &[MemoryBinding], destination: &[MemoryBinding]) {
        self.copy(device, self.source.span_in(source), self.destination.span_in(destination));
    }

    pub fn bytes(&self) -> usize {
        self.dims.iter().product()
    }

    pub fn source_in<'a>(&self, resource: Span<'a>) -> Option<TensorRef<'a>> {
        self.bytes_in(self.source, resource)
    }

    pub fn destination_in<'a>(&self, resource: Span<'a>) -> Option<TensorRef<'a>> {
        self.bytes_in(self.destination, resource)
    }

    fn bytes_in<'a>(&self, layout: BoxLayout, whole: Span<'a>) -> Option<TensorRef<'a>> {
        let BoxLayout { offset, pitches: [slice, row, texel], .. } = layout;
        let layout = Layout::strided(&self.dims, &[slice, row, texel, 1])?;
        TensorRef::new(whole.clamped(offset, usize::MAX), Element::U8, layout)
    }
}

/// One aspect of some layers of one level of an image.
pub struct Subresource {
    pub image: vk::Image,
    volume: bool,
    samples: u32,
    part: usize,
    pub texel: Texel,
    /// The width and the height of a block in texels.
    block: [u32; 2],
    pub level: Level,
    /// Where the aspect lies in a texel, in bytes.
    aspect_offset: usize,
    pub aspect_size: usize,
}

impl Subresource {
    pub fn new(image: &Object<Image>, at: vk::ImageSubresourceLayers, vuid: &'static str) -> Result<Self> {
        let missing = || {
            invalid!(
                vuid,
                [image],
                "{image} has {} levels and {} layers of {}, and so lacks {at:?}",
                image.levels().len(),
                image.layers,
                image.format
            )
        };
        let plane = image.plane(at.aspect_mask, vuid)?;
        let mut level = *plane.layout.levels.get(at.mip_level as usize).ok_or_else(missing)?;
        let layers = subrange(at.base_array_layer, at.layer_count, image.layers).ok_or_else(missing)?;
        if !image.volume {
            level.offset = level.offset_of([0, 0, layers.start * image.samples], 0);
            level.extent[2] = layers.len() as u32 * image.samples;
        }
        let texel = if at.aspect_mask == Aspect::STENCIL {
            image.format.stencil.ok_or_else(missing)?
        } else {
            plane.texel
        };
        let (aspect_offset, aspect_size) = match texel.encoding {
            Encoding::Fields([field, ..]) if [Aspect::DEPTH, Aspect::STENCIL].contains(&at.aspect_mask) => {
                (usize::from(field.offset / 8), usize::from(field.bits / 8))
            }
            _ => (0, texel.size),
        };
        Ok(Self {
            image: image.handle(),
            volume: image.volume,
            samples: image.samples,
            part: plane.part,
            texel,
            block: plane.block,
            level,
            aspect_offset,
            aspect_size,
        })
    }

    pub fn view<'a>(&self, objects: &'a UsedObjects) -> Option<View<'a>> {
        let dimension = if self.volume { Dimension::Volume } else { Dimension::Plane };
        let span = objects[self.image].memory_bindings()[self.part].span();
        let mut view = View::new(span, self.texel, dimension, [self.level])?;
        view.samples = self.samples;
        Some(view)
    }

    /// The corners of all of it.
    pub fn whole(&self) -> Corners {
        [[0; 3], self.level.extent.map(|side| side as i32)]
    }

    /// Only the box of `extent` at `offset`, which must lie inside by the rule `vuid`. It is of single texels.
    pub fn cropped(
        mut self,
        image: &Object<Image>,
        offset: vk::Offset3D,
        extent: vk::Extent3D,
        vuid: &'static str,
    ) -> Result<Self> {
        let dims = self.dims(extent);
        self.level.offset = self.box_layout(image, offset, dims, vuid)?.offset;
        self.level.extent = [extent.width, extent.height, dims[0] as u32];
        Ok(self)
    }

    /// An extent in blocks, with the layers as its slices unless the image is 3D.
    pub fn dims(&self, extent: vk::Extent3D) -> Dims {
        let slices = if self.volume { extent.depth } else { self.level.extent[2] };
        [slices as usize, self.blocks(1, extent.height), self.blocks(0, extent.width), self.aspect_size]
    }

    /// The pitches of a box of `dims` in a buffer or in the host's memory. A length or a height of 0 is the box's own.
    pub fn linear_pitches(&self, dims: Dims, row_length: u32, image_height: u32) -> [usize; 3] {
        // 24-bit depth takes four bytes there.
        let size = if self.aspect_size == self.texel.size {
            self.aspect_size
        } else {
            self.aspect_size.next_power_of_two()
        };
        let pitch = |axis, given: u32| if given == 0 { dims[2 - axis] } else { self.blocks(axis, given) };
        let row_pitch = pitch(0, row_length) * size;
        [row_pitch.saturating_mul(pitch(1, image_height)), row_pitch, size]
    }

    /// How many blocks cover so many texels along x or y.
    fn blocks(&self, axis: usize, texels: u32) -> usize {
        texels.div_ceil(self.block[axis]) as usize
    }

    pub fn box_layout(
        &self,
        image: &Object<Image>,
        offset: vk::Offset3D,
        dims: Dims,
        vuid: &'static str,
    ) -> Result<BoxLayout> {
        let level = &self.level;
        let size = self.texel.size;
        let start = [offset.x as u32 / self.block[0], offset.y as u32 / self.block[1], offset.z as u32];
        let total =
            [self.blocks(0, level.extent[0]), self.blocks(1, level.extent[1]), level.extent[2] as usize];
        let pitches = [level.slice_pitch, level.row_pitch, size];
        if (0..3).all(|axis| start[axis] as usize + dims[2 - axis] <= total[axis])
            && let Some(box_layout) = BoxLayout::new(
                &**image,
                self.part,
                level.offset_of(start, size) + self.aspect_offset,
                dims,
                pitches,
            )
        {
            return Ok(box_layout);
        }
        let blocks = [dims[2], dims[1], dims[0]];
        Err(invalid!(
            vuid,
            [image],
            "{blocks:?} texels or blocks at {offset:?} are not inside the {total:?} of {image}"
        ))
    }

    /// A blit's corners, with the layers as the third axis unless the image is 3D.
    pub fn corners(
        &self,
        image: &Object<Image>,
        offsets: [vk::Offset3D; 2],
        vuid: &'static str,
    ) -> Result<Corners> {
        let mut corners = offsets.map(|corner| [corner.x, corner.y, corner.z]);
        let extent = self.level.extent;
        if !image.volume {
            corners.iter_mut().for_each(|corner| corner[2] = corner[2].saturating_mul(extent[2] as i32));
        }
        let inside = corners.iter().all(|corner| (0..3).all(|axis| corner[axis] as u32 <= extent[axis]));
        require!(inside, vuid, [image], "the corners {corners:?} are not inside the {extent:?} of {image}");
        Ok(corners)
    }
}
