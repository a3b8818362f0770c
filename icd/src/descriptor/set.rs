//! `VkDescriptorSet`, and writes to sets and to push descriptors.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use parking_lot::Mutex;
use smallvec::SmallVec;
use softtensor_tensor::Span;
use vk::DescriptorType as Type;

use super::Descriptor;
use super::layout::{Binding, SetLayout};
use crate::buffer::BufferRange;
use crate::prelude::*;

/// Copied on write while a dispatch reads it, so updates after binding never wait for the device.
pub type Contents = Arc<Vec<Descriptor>>;

pub struct DescriptorSet {
    pub layout: Ref<SetLayout>,
    variable_count: u32,
    pub contents: Mutex<Contents>,
}

object_kind!(
    DescriptorSet,
    vk::DescriptorSet,
    "descriptor set",
    "VUID-vkFreeDescriptorSets-pDescriptorSets-00310"
);

impl DescriptorSet {
    pub fn new(layout: Ref<SetLayout>, variable_count: u32) -> Self {
        let mut set = Self { layout, variable_count, contents: Mutex::default() };
        let mut contents = Vec::new();
        for binding in &set.layout.bindings {
            let count = set.count_of(binding) as usize;
            if binding.is_inline() {
                contents.resize(
                    binding.first + binding.descriptors(),
                    Descriptor::Inline((0..count).map(|_| AtomicU8::new(0)).collect()),
                );
            } else {
                contents.resize(binding.first + count, Descriptor::Unwritten);
            }
        }
        *set.contents.get_mut() = Arc::new(contents);
        set
    }

    pub fn count_of(&self, binding: &Binding) -> u32 {
        if binding.is_variable() { binding.count.min(self.variable_count) } else { binding.count }
    }
}

/// What an update gives for one descriptor.
#[derive(Clone, Copy)]
pub enum Source {
    Image(vk::DescriptorImageInfo),
    Buffer(vk::DescriptorBufferInfo),
    TexelBuffer(vk::BufferView),
    Tensor(vk::TensorViewARM),
}

/// The kind of [`Source`] that a descriptor type takes.
pub enum SourceKind {
    Image,
    Buffer,
    TexelBuffer,
    Tensor,
    Bytes,
}

impl SourceKind {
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

/// The descriptors of a set, or of a push, while they are updated.
pub struct Update<'a> {
    pub device: &'a Device,
    pub layout: &'a Object<SetLayout>,
    pub contents: &'a mut Vec<Descriptor>,
}

/// The binding and the element of each of `count` descriptors, or bytes, from `at` on.
fn positions(
    layout: &Object<SetLayout>,
    at: Destination,
    count: usize,
) -> Result<SmallVec<[(&Binding, usize); 4]>> {
    let Destination { binding, element, ty } = at;
    let bindings = layout.bindings_from(binding);
    let first = bindings.first().ok_or_else(|| {
        invalid!("VUID-VkWriteDescriptorSet-dstBinding-00315", [layout], "{layout} has no binding {binding}")
    })?;
    require!(
        first.ty == ty,
        "VUID-VkWriteDescriptorSet-descriptorType-00319",
        [layout],
        "binding {binding} of {layout} is of type {}, not {}",
        type_name(first.ty),
        type_name(ty)
    );
    let alike = bindings.iter().filter(|binding| binding.count > 0).take_while(|binding| binding.ty == ty);
    let all = alike.flat_map(|binding| (0..binding.count as usize).map(move |index| (binding, index)));
    let positions: SmallVec<_> = all.skip(element as usize).take(count).collect();
    if positions.len() < count { Err(overrun(layout, at, count)) } else { Ok(positions) }
}

fn overrun(layout: &Object<SetLayout>, at: Destination, count: usize) -> Error {
    let Destination { binding, element, .. } = at;
    invalid!(
        "VUID-VkWriteDescriptorSet-dstArrayElement-00321",
        [layout],
        "binding {binding} of {layout} has no room for {count} from element {element}"
    )
}

pub fn type_name(ty: Type) -> String {
    if ty == Type::TENSOR_ARM { "TENSOR_ARM".into() } else { format!("{ty:?}") }
}

fn inline_byte<'a>(contents: &'a [Descriptor], binding: &Binding, index: usize) -> Span<'a> {
    match contents.get(binding.first) {
        Some(Descriptor::Inline(bytes)) => Span::from_atomic(bytes).clamped(index, 1),
        _ => Span::EMPTY,
    }
}

impl Update<'_> {
    pub fn write(&mut self, write: &Input<vk::WriteDescriptorSet>) -> Result {
        let at = Destination {
            binding: write.dst_binding,
            element: write.dst_array_element,
            ty: write.descriptor_type,
        };
        match SourceKind::of(at.ty) {
            SourceKind::Image => self.store(at, write.image_info().iter().map(|&info| Source::Image(info))),
            SourceKind::Buffer => {
                self.store(at, write.buffer_info().iter().map(|&info| Source::Buffer(info)))
            }
            SourceKind::TexelBuffer => {
                self.store(at, write.texel_buffer_view().iter().map(|&view| Source::TexelBuffer(view)))
            }
            SourceKind::Tensor => {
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
                self.store(at, views.iter().map(|&view| Source::Tensor(view)))
            }
            SourceKind::Bytes => {
                let block = write.chained::<vk::WriteDescriptorSetInlineUniformBlock>();
                self.store_bytes(at, present(block, "VUID-VkWriteDescriptorSet-descriptorType-02221")?.data())
            }
        }
    }

    pub fn store(&mut self, at: Destination, sources: impl ExactSizeIterator<Item = Source>) -> Result {
        let positions = positions(self.layout, at, sources.len())?;
        let descriptors =
            positions.iter().zip(sources).map(|((binding, _), source)| self.describe(binding, source));
        let descriptors = descriptors.collect::<Result<SmallVec<[_; 4]>>>()?;
        self.put(at, &positions, descriptors)
    }

    fn put(
        &mut self,
        at: Destination,
        positions: &[(&Binding, usize)],
        descriptors: impl IntoIterator<Item = Descriptor>,
    ) -> Result {
        // A variable-sized binding may be shorter than its layout says.
        if positions.last().is_some_and(|(binding, index)| binding.first + index >= self.contents.len()) {
            return Err(overrun(self.layout, at, positions.len()));
        }
        for ((binding, index), descriptor) in positions.iter().zip(descriptors) {
            self.contents[binding.first + index] = descriptor;
        }
        Ok(())
    }

    pub fn store_bytes(&mut self, at: Destination, bytes: &[u8]) -> Result {
        for ((binding, index), &byte) in positions(self.layout, at, bytes.len())?.into_iter().zip(bytes) {
            inline_byte(self.contents, binding, index).write(0, byte);
        }
        Ok(())
    }

    fn describe(&self, binding: &Binding, source: Source) -> Result<Descriptor> {
        let device = self.device;
        let descriptor = match source {
            Source::Buffer(info) => {
                let rules = [
                    "VUID-VkWriteDescriptorSet-descriptorType-00329",
                    "VUID-VkDescriptorBufferInfo-range-00342",
                ];
                let buffer =
                    device.get_optional(info.buffer, "VUID-VkDescriptorBufferInfo-buffer-parameter")?;
                buffer
                    .map(|buffer| BufferRange::new(buffer, info.offset, info.range, rules))
                    .transpose()?
                    .map(Descriptor::Buffer)
            }
            Source::TexelBuffer(view) => device
                .get_optional(view, "VUID-VkWriteDescriptorSet-descriptorType-02994")?
                .map(Descriptor::TexelBuffer),
            Source::Tensor(view) => {
                let view =
                    device.get_optional(view, "VUID-VkWriteDescriptorSetTensorARM-pTensorViews-parameter")?;
                if view.is_none() {
                    device.expect_feature(
                        "nullDescriptor",
                        "VUID-VkWriteDescriptorSetTensorARM-nullDescriptor-09898",
                    );
                }
                view.map(Descriptor::Tensor)
            }
            Source::Image(info) => {
                // The members that the type does not use may be garbage.
                let has_sampler = matches!(binding.ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER)
                    && binding.immutable_samplers.is_empty();
                let sampler = has_sampler
                    .then(|| device.get(info.sampler, "VUID-VkWriteDescriptorSet-descriptorType-00325"));
                let view = if binding.ty == Type::SAMPLER { vk::ImageView::null() } else { info.image_view };
                Some(Descriptor::Image(
                    device.get_optional(view, "VUID-VkWriteDescriptorSet-descriptorType-02996")?,
                    sampler.transpose()?,
                ))
            }
        };
        Ok(descriptor.unwrap_or(Descriptor::Null))
    }
}

impl Object<DescriptorSet> {
    pub fn update(&self, device: &Device, change: impl FnOnce(&mut Update) -> Result) -> Result {
        change(&mut Update {
            device,
            layout: &self.layout,
            contents: Arc::make_mut(&mut self.contents.lock()),
        })
    }
}

fn copy(device: &Device, info: &vk::CopyDescriptorSet) -> Result {
    let source = device.get(info.src_set, "VUID-VkCopyDescriptorSet-srcSet-parameter")?;
    let target = device.get(info.dst_set, "VUID-VkCopyDescriptorSet-dstSet-parameter")?;
    let (number, count) = (info.src_binding, info.descriptor_count as usize);
    let binding = source.layout.binding(number);
    let ty = binding
        .ok_or_else(|| {
            invalid!(
                "VUID-VkCopyDescriptorSet-srcBinding-00345",
                [source],
                "{source} has no binding {number}"
            )
        })?
        .ty;
    let from = positions(
        &source.layout,
        Destination { binding: number, element: info.src_array_element, ty },
        count,
    )?;
    let at = Destination { binding: info.dst_binding, element: info.dst_array_element, ty };
    let contents = source.contents.lock();
    if ty == Type::INLINE_UNIFORM_BLOCK {
        let bytes: Vec<u8> = from
            .iter()
            .map(|(binding, index)| inline_byte(&contents, binding, *index).read(0).unwrap_or(0))
            .collect();
        drop(contents);
        return target.update(device, |update| update.store_bytes(at, &bytes));
    }
    let descriptors: Vec<_> = from
        .iter()
        .map(|(binding, index)| contents.get(binding.first + index).cloned().unwrap_or_default())
        .collect();
    drop(contents);
    target.update(device, |update| update.put(at, &positions(&target.layout, at, count)?, descriptors))
}

pub fn update(
    device: &Device,
    writes: &[Input<vk::WriteDescriptorSet>],
    copies: &[Input<vk::CopyDescriptorSet>],
) -> Result {
    // Applications write one set many times in a row, so it is looked up and locked once for the run.
    for run in writes.chunk_by(|first, second| first.dst_set == second.dst_set) {
        let set = device.get(run[0].dst_set, "VUID-VkWriteDescriptorSet-dstSet-00320")?;
        set.update(device, |update| run.iter().try_for_each(|write| update.write(write)))?;
    }
    copies.iter().try_for_each(|info| copy(device, info))
}
