//! `VkBufferView`.

use softtensor_image::View;

use super::buffer::{Buffer, BufferRange};
use super::object::AnyObject;
use super::prelude::*;
use crate::core::format::Format;

pub struct BufferView {
    pub buffer: Ref<Buffer>,
    range: BufferRange,
    format: &'static Format,
}

impl BufferView {
    pub fn texels(&self) -> Option<View<'_>> {
        View::texel_buffer(self.buffer.span(self.range.offset, self.range.size), self.format.texel(false)?)
    }
}

object_kind!(
    BufferView,
    vk::BufferView,
    "buffer view",
    "VUID-vkDestroyBufferView-bufferView-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        Some(&*self.buffer)
    }
);

pub fn create(
    device: &Device,
    info: &Input<vk::BufferViewCreateInfo>,
    handle: &mut vk::BufferView,
) -> Result {
    let buffer = device.get(info.buffer, "VUID-VkBufferViewCreateInfo-buffer-parameter")?;
    let rules = ["VUID-VkBufferViewCreateInfo-buffer-00935", "VUID-VkBufferViewCreateInfo-offset-00931"];
    let range = buffer.range(info.offset, info.range, rules)?;
    let format = Format::for_texels(info.format, "VUID-VkBufferViewCreateInfo-format-08778")?;
    device.create(BufferView { buffer, range, format }, handle)
}
