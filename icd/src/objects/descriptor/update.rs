//! Reads and checks writes of descriptors, for sets and for pushes.

use std::ops::Range;

use vk::DescriptorType as Type;
use vk::Handle as _;

use super::RawDescriptor;
use crate::objects::descriptor_set_layout::{LayoutBinding, SetLayout};
use crate::objects::object::HandleOf;
use crate::objects::prelude::*;

/// What an update gives for one descriptor.
#[derive(Clone, Copy)]
pub enum DescriptorInfo {
    Image(vk::DescriptorImageInfo),
    Buffer(vk::DescriptorBufferInfo),
    TexelBuffer(vk::BufferView),
    Tensor(vk::TensorViewARM),
}

/// The kind of [`DescriptorInfo`] that a descriptor type takes.
pub enum InfoKind {
    Image,
    Buffer,
    TexelBuffer,
    Tensor,
    Bytes,
}

impl InfoKind {
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => Self::Buffer,
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::TexelBuffer,
            Type::TENSOR_ARM => Self::Tensor,
            Type::INLINE_UNIFORM_BLOCK => Self::Bytes,
            _ => Self::Image,
        }
    }
}

/// Where an update starts. It runs on into the following bindings.
#[derive(Clone, Copy)]
pub struct Destination {
    pub binding: u32,
    pub element: u32,
    pub ty: Type,
}

/// Where an update finds objects and puts descriptors.
pub trait Target {
    /// The live object that `handle` names. Anything else breaks the rule `vuid`.
    fn get<H: HandleOf>(&mut self, handle: H, vuid: &'static str) -> Result<&Object<H::Object>>;

    /// `index` counts among all the descriptors of the set.
    fn put(&mut self, binding: &LayoutBinding, index: usize, raw: RawDescriptor) -> Result;

    /// `start` counts among all the inline bytes of the set.
    fn put_bytes(&mut self, start: usize, bytes: &[u8]) -> Result;
}

/// An update of a set, or a push.
pub struct Update<'a, T> {
    pub device: &'a Device,
    pub layout: &'a Object<SetLayout>,
    pub target: T,
}

/// The VUIDs for a binding that is missing, of another type, or too short.
pub struct LocationRules {
    pub binding: &'static str,
    pub ty: &'static str,
    pub room: &'static str,
}

const WRITE: LocationRules = LocationRules {
    binding: "VUID-VkWriteDescriptorSet-dstBinding-00315",
    ty: "VUID-VkWriteDescriptorSet-descriptorType-00319",
    room: "VUID-VkWriteDescriptorSet-dstArrayElement-00321",
};

impl Destination {
    /// The first binding and the indices in the set of `count` descriptors, or inline bytes, from here on.
    pub fn locate<'a>(
        self,
        layout: &'a Object<SetLayout>,
        count: usize,
        rules: &LocationRules,
    ) -> Result<(&'a LayoutBinding, Range<usize>)> {
        let number = self.binding;
        let element = self.element as usize;
        let Some(binding) = layout.binding(number) else {
            return Err(invalid!(rules.binding, [layout], "{layout} has no binding {number}"));
        };
        require!(
            binding.ty == self.ty,
            rules.ty,
            [layout],
            "binding {number} of {layout} is of type {}, not {}",
            type_name(binding.ty),
            type_name(self.ty)
        );
        require!(
            element + count <= binding.room,
            rules.room,
            [layout],
            "binding {number} of {layout} has room for {}, not for {count} from element {element}",
            binding.room
        );
        let start = binding.first + element;
        Ok((binding, start..start + count))
    }
}

pub fn type_name(ty: Type) -> String {
    if ty == Type::TENSOR_ARM { "TENSOR_ARM".into() } else { format!("{ty:?}") }
}

impl<T: Target> Update<'_, T> {
    pub fn write(&mut self, write: &Input<vk::WriteDescriptorSet>) -> Result {
        let at = Destination {
            binding: write.dst_binding,
            element: write.dst_array_element,
            ty: write.descriptor_type,
        };
        match InfoKind::of(at.ty) {
            InfoKind::Image => {
                self.store(at, write.image_info().iter().map(|&info| DescriptorInfo::Image(info)))
            }
            InfoKind::Buffer => {
                self.store(at, write.buffer_info().iter().map(|&info| DescriptorInfo::Buffer(info)))
            }
            InfoKind::TexelBuffer => self
                .store(at, write.texel_buffer_view().iter().map(|&view| DescriptorInfo::TexelBuffer(view))),
            InfoKind::Tensor => {
                let views = write
                    .chained::<vk::WriteDescriptorSetTensorARM>()
                    .map_or(&[][..], |chained| chained.tensor_views());
                let count = write.descriptor_count as usize;
                require!(
                    views.len() == count,
                    "VUID-VkWriteDescriptorSet-descriptorType-09945",
                    [],
                    "the write is of {count} tensors, but {} views are chained to it",
                    views.len()
                );
                self.store(at, views.iter().map(|&view| DescriptorInfo::Tensor(view)))
            }
            InfoKind::Bytes => {
                let block = write.chained::<vk::WriteDescriptorSetInlineUniformBlock>();
                self.store_bytes(at, present(block, "VUID-VkWriteDescriptorSet-descriptorType-02221")?.data())
            }
        }
    }

    pub fn store(&mut self, at: Destination, infos: impl ExactSizeIterator<Item = DescriptorInfo>) -> Result {
        let (binding, indices) = at.locate(self.layout, infos.len(), &WRITE)?;
        for (index, info) in indices.zip(infos) {
            let raw = self.describe(binding, info)?;
            self.target.put(binding, index, raw)?;
        }
        Ok(())
    }

    pub fn store_bytes(&mut self, at: Destination, bytes: &[u8]) -> Result {
        let (_, indices) = at.locate(self.layout, bytes.len(), &WRITE)?;
        self.target.put_bytes(indices.start, bytes)
    }

    /// A descriptor of a view that is null or live.
    fn view<H: HandleOf>(&mut self, view: H, vuid: &'static str) -> Result<RawDescriptor> {
        if !view.is_null() {
            self.target.get(view, vuid)?;
        }
        Ok(RawDescriptor { resource: view.as_raw(), ..RawDescriptor::NULL })
    }

    fn describe(&mut self, binding: &LayoutBinding, info: DescriptorInfo) -> Result<RawDescriptor> {
        match info {
            DescriptorInfo::Buffer(info) if info.buffer.is_null() => Ok(RawDescriptor::NULL),
            DescriptorInfo::Buffer(vk::DescriptorBufferInfo { buffer, offset, range }) => {
                let rules = [
                    "VUID-VkWriteDescriptorSet-descriptorType-00329",
                    "VUID-VkDescriptorBufferInfo-range-00342",
                ];
                let object = self.target.get(buffer, "VUID-VkDescriptorBufferInfo-buffer-parameter")?;
                Ok(RawDescriptor {
                    resource: buffer.as_raw(),
                    sampler: 0,
                    offset,
                    size: object.range(offset, range, rules)?.size,
                })
            }
            DescriptorInfo::TexelBuffer(view) => {
                self.view(view, "VUID-VkWriteDescriptorSet-descriptorType-02994")
            }
            DescriptorInfo::Tensor(view) => {
                if view.is_null() {
                    self.device.expect_feature(
                        "nullDescriptor",
                        "VUID-VkWriteDescriptorSetTensorARM-nullDescriptor-09898",
                    );
                }
                self.view(view, "VUID-VkWriteDescriptorSetTensorARM-pTensorViews-parameter")
            }
            DescriptorInfo::Image(info) => {
                // The members that the type does not use may be garbage.
                let view = if binding.ty == Type::SAMPLER { vk::ImageView::null() } else { info.image_view };
                let raw = self.view(view, "VUID-VkWriteDescriptorSet-descriptorType-02996")?;
                let has_sampler = matches!(binding.ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
                    && binding.immutable_samplers.is_empty();
                if !has_sampler {
                    return Ok(raw);
                }
                self.target.get(info.sampler, "VUID-VkWriteDescriptorSet-descriptorType-00325")?;
                Ok(RawDescriptor { sampler: info.sampler.as_raw(), ..raw })
            }
        }
    }
}
