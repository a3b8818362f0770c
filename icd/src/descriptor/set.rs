//! `VkDescriptorSet`, and writes to sets and to push descriptors.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use softtensor_tensor::Span;
use vk::DescriptorType as Type;

use super::Descriptor;
use super::layout::{Binding, SetLayout};
use crate::buffer::BufferRange;
use crate::object::{BriefLock, Objects};
use crate::prelude::*;

/// Copied on write while a dispatch reads it, so updates after binding never wait for the device.
pub type Contents = Arc<Vec<Descriptor>>;

pub struct DescriptorSet {
    pub layout: Ref<SetLayout>,
    variable_count: u32,
    pub contents: BriefLock<Contents>,
}

object_kind!(
    DescriptorSet,
    vk::DescriptorSet,
    "descriptor set",
    "VUID-vkFreeDescriptorSets-pDescriptorSets-00310"
);

impl DescriptorSet {
    pub fn new(layout: Ref<SetLayout>, variable_count: u32) -> Self {
        let mut set = Self { layout, variable_count, contents: BriefLock::default() };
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

/// Where an update puts descriptors.
pub enum Target<'a> {
    Set(&'a mut Vec<Descriptor>),
    /// Each with its index in the set.
    Push(&'a mut Vec<(usize, Descriptor)>),
}

/// An update of a set, or a push.
pub struct Update<'a> {
    pub device: &'a Device,
    pub objects: &'a Objects<'a>,
    pub layout: &'a Object<SetLayout>,
    pub target: Target<'a>,
}

/// The binding and the element of each of `count` descriptors, or bytes, from `at` on.
#[inline(always)]
fn positions(
    layout: &Object<SetLayout>,
    at: Destination,
    count: usize,
) -> Result<impl Iterator<Item = (&Binding, usize)>> {
    let Destination { binding, element, ty } = at;
    let mut bindings = layout.bindings_from(binding);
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
    let mut index = element as usize;
    let alike = bindings.iter().take_while(|binding| binding.ty == ty || binding.count == 0);
    let mut room = alike.scan(0, |room, binding| {
        *room += binding.count as usize;
        Some(*room)
    });
    require!(
        room.any(|room| room >= index + count),
        "VUID-VkWriteDescriptorSet-dstArrayElement-00321",
        [layout],
        "binding {binding} of {layout} has no room for {count} from element {element}"
    );
    Ok((0..count).map(move |_| {
        while index >= bindings[0].count as usize {
            index -= bindings[0].count as usize;
            bindings = &bindings[1..];
        }
        index += 1;
        (&bindings[0], index - 1)
    }))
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

    #[inline]
    pub fn store(&mut self, at: Destination, sources: impl ExactSizeIterator<Item = Source>) -> Result {
        for ((binding, index), source) in positions(self.layout, at, sources.len())?.zip(sources) {
            let descriptor = self.describe(binding, source)?;
            self.put(binding, index, descriptor)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, binding: &Binding, index: usize, descriptor: Descriptor) -> Result {
        match &mut self.target {
            Target::Push(pushed) => pushed.push((binding.first + index, descriptor)),
            Target::Set(contents) => {
                let (layout, number) = (self.layout, binding.number);
                *contents.get_mut(binding.first + index).ok_or_else(|| {
                    invalid!(
                        "VUID-VkWriteDescriptorSet-dstArrayElement-00321",
                        [layout],
                        "the variable-sized binding {number} was allocated without element {index}"
                    )
                })? = descriptor;
            }
        }
        Ok(())
    }

    pub fn store_bytes(&mut self, at: Destination, bytes: &[u8]) -> Result {
        let Target::Set(contents) = &self.target else {
            return Err(invalid!(
                "VUID-VkDescriptorSetLayoutCreateInfo-flags-02208",
                [],
                "inline uniform blocks cannot be pushed"
            ));
        };
        for ((binding, index), &byte) in positions(self.layout, at, bytes.len())?.zip(bytes) {
            inline_byte(contents, binding, index).write(0, byte);
        }
        Ok(())
    }

    #[inline(always)]
    fn describe(&self, binding: &Binding, source: Source) -> Result<Descriptor> {
        let objects = self.objects;
        let descriptor = match source {
            Source::Buffer(info) => {
                let rules = [
                    "VUID-VkWriteDescriptorSet-descriptorType-00329",
                    "VUID-VkDescriptorBufferInfo-range-00342",
                ];
                let buffer =
                    objects.share_optional(info.buffer, "VUID-VkDescriptorBufferInfo-buffer-parameter")?;
                buffer
                    .map(|buffer| BufferRange::new(buffer, info.offset, info.range, rules))
                    .transpose()?
                    .map(Descriptor::Buffer)
            }
            Source::TexelBuffer(view) => objects
                .share_optional(view, "VUID-VkWriteDescriptorSet-descriptorType-02994")?
                .map(Descriptor::TexelBuffer),
            Source::Tensor(view) => {
                let view = objects
                    .share_optional(view, "VUID-VkWriteDescriptorSetTensorARM-pTensorViews-parameter")?;
                if view.is_none() {
                    self.device.expect_feature(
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
                    .then(|| objects.share(info.sampler, "VUID-VkWriteDescriptorSet-descriptorType-00325"));
                let view = if binding.ty == Type::SAMPLER { vk::ImageView::null() } else { info.image_view };
                Some(Descriptor::Image(
                    objects.share_optional(view, "VUID-VkWriteDescriptorSet-descriptorType-02996")?,
                    sampler.transpose()?,
                ))
            }
        };
        Ok(descriptor.unwrap_or(Descriptor::Null))
    }
}

impl Object<DescriptorSet> {
    #[inline]
    pub fn update(
        &self,
        device: &Device,
        objects: &Objects,
        change: impl FnOnce(&mut Update) -> Result,
    ) -> Result {
        change(&mut Update {
            device,
            objects,
            layout: &self.layout,
            target: Target::Set(Arc::make_mut(&mut self.contents.lock())),
        })
    }
}

fn copy(device: &Device, objects: &Objects, info: &vk::CopyDescriptorSet) -> Result {
    let source = objects.get(info.src_set, "VUID-VkCopyDescriptorSet-srcSet-parameter")?;
    let target = objects.get(info.dst_set, "VUID-VkCopyDescriptorSet-dstSet-parameter")?;
    let (number, count) = (info.src_binding, info.descriptor_count as usize);
    let binding = source.layout.binding(number);
    let ty = binding
        .ok_or_else(|| {
            invalid!(
                "VUID-VkCopyDescriptorSet-srcBinding-00345",
                [source],
                "{} has no binding {number}",
                *source
            )
        })?
        .ty;
    let from = positions(
        &source.layout,
        Destination { binding: number, element: info.src_array_element, ty },
        count,
    )?;
    let at = Destination { binding: info.dst_binding, element: info.dst_array_element, ty };
    // The two sets may be one, so the source is read whole first.
    let contents = source.contents.lock();
    if ty == Type::INLINE_UNIFORM_BLOCK {
        let bytes: Vec<u8> = from
            .map(|(binding, index)| inline_byte(&contents, binding, index).read(0).unwrap_or(0))
            .collect();
        drop(contents);
        return target.update(device, objects, |update| update.store_bytes(at, &bytes));
    }
    let descriptors: Vec<_> = from
        .map(|(binding, index)| contents.get(binding.first + index).cloned().unwrap_or_default())
        .collect();
    drop(contents);
    let mut copies = positions(&target.layout, at, count)?.zip(descriptors);
    target.update(device, objects, |update| {
        copies.try_for_each(|((binding, index), descriptor)| update.put(binding, index, descriptor))
    })
}

pub fn update(
    device: &Device,
    writes: &[Input<vk::WriteDescriptorSet>],
    copies: &[Input<vk::CopyDescriptorSet>],
) -> Result {
    let objects = &device.objects.read();
    // Applications write one set many times in a row, so it is looked up and locked once for the run.
    for run in writes.chunk_by(|first, second| first.dst_set == second.dst_set) {
        let set = objects.get(run[0].dst_set, "VUID-VkWriteDescriptorSet-dstSet-00320")?;
        set.update(device, objects, |update| run.iter().try_for_each(|write| update.write(write)))?;
    }
    copies.iter().try_for_each(|info| copy(device, objects, info))
}
