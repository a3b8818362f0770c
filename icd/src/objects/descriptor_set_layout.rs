//! `VkDescriptorSetLayout`.

use std::iter;

use vk::DescriptorType as Type;

use super::descriptor::encoded::encoded_size;
use super::prelude::*;
use super::sampler::Sampler;
use crate::core::limits::{MAX_DESCRIPTORS, MAX_INLINE_BLOCK_SIZE};

pub struct LayoutBinding {
    pub number: u32,
    pub ty: Type,
    /// Of descriptors, or of the bytes of an inline uniform block.
    pub count: u32,
    pub flags: vk::DescriptorBindingFlags,
    pub immutable_samplers: Vec<Ref<Sampler>>,
    /// How many an update can write from here on, running into the following bindings of this type.
    pub room: usize,
    /// Where the binding starts among a set's descriptors or inline bytes, among its dynamic offsets, and in a
    /// descriptor buffer.
    pub first: usize,
    pub first_dynamic: usize,
    pub byte_offset: usize,
}

impl LayoutBinding {
    pub fn is_inline(&self) -> bool {
        self.ty == Type::INLINE_UNIFORM_BLOCK
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self.ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC)
    }

    pub fn is_variable(&self) -> bool {
        self.flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT)
    }

    /// The descriptors that a shader sees. An inline uniform block is one.
    pub fn descriptors(&self) -> usize {
        (if self.is_inline() { self.count.min(1) } else { self.count }) as usize
    }
}

#[derive(Default)]
pub struct SetLayout {
    /// Sorted by number.
    pub bindings: Vec<LayoutBinding>,
    pub descriptors: usize,
    pub inline_bytes: usize,
    pub dynamic_offsets: usize,
    pub byte_size: usize,
}

object_kind!(
    SetLayout,
    vk::DescriptorSetLayout,
    "descriptor set layout",
    "VUID-vkDestroyDescriptorSetLayout-descriptorSetLayout-parameter"
);

impl SetLayout {
    fn new(device: &Device, info: &Input<vk::DescriptorSetLayoutCreateInfo>) -> Result<Self> {
        let flags = info
            .chained::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>()
            .map_or(&[][..], |chained| chained.binding_flags());
        let flags = flags.iter().copied().chain(iter::repeat(vk::DescriptorBindingFlags::empty()));
        ensure_room_for::<LayoutBinding>(info.bindings().len())?;
        let mut declared: Vec<_> = iter::zip(info.bindings(), flags).collect();
        declared.sort_by_key(|(binding, _)| binding.binding);
        let mut layout = Self::default();
        for (info, flags) in declared {
            let number = info.binding;
            let ty = info.descriptor_type;
            let count = info.descriptor_count;
            if let Some(earlier) = layout.binding(number) {
                let vuid = "VUID-VkDescriptorSetLayoutCreateInfo-binding-00279";
                require!(
                    (earlier.ty, earlier.count) == (ty, count),
                    vuid,
                    [],
                    "binding {number} is declared as {} of {:?}, and again as {count} of {ty:?}",
                    earlier.count,
                    earlier.ty
                );
                // Arm's tools do this for a network with two equal outputs.
                device.reporter.warn_once(vuid, &[], format_args!("binding {number} is declared twice"));
                continue;
            }
            let Some(size) = encoded_size(ty) else {
                return Err(invalid!(
                    "VUID-VkDescriptorSetLayoutBinding-descriptorType-parameter",
                    [],
                    "binding {number} has the unsupported type {ty:?}"
                ));
            };
            let samplers = if matches!(ty, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER) {
                info.immutable_samplers()
            } else {
                &[]
            };
            ensure_room_for::<Ref<Sampler>>(samplers.len())?;
            let samplers = samplers.iter().map(|&sampler| {
                device.get(sampler, "VUID-VkDescriptorSetLayoutBinding-descriptorType-00282")
            });
            let total = if ty == Type::INLINE_UNIFORM_BLOCK {
                &mut layout.inline_bytes
            } else {
                &mut layout.descriptors
            };
            let binding = LayoutBinding {
                number,
                ty,
                count,
                flags,
                immutable_samplers: samplers.collect::<Result<_>>()?,
                room: count as usize,
                first: *total,
                first_dynamic: layout.dynamic_offsets,
                byte_offset: layout.byte_size.next_multiple_of(16),
            };
            *total += count as usize;
            layout.dynamic_offsets += if binding.is_dynamic() { count as usize } else { 0 };
            layout.byte_size = binding.byte_offset + size * count as usize;
            layout.bindings.push(binding);
        }
        let mut following = (None, 0);
        for binding in layout.bindings.iter_mut().rev() {
            binding.room += if following.0 == Some(binding.ty) { following.1 } else { 0 };
            if binding.count > 0 {
                following = (Some(binding.ty), binding.room);
            }
        }
        Ok(layout)
    }

    pub fn binding(&self, number: u32) -> Option<&LayoutBinding> {
        self.bindings.get(self.bindings.binary_search_by_key(&number, |binding| binding.number).ok()?)
    }

    fn is_within_limits(&self) -> bool {
        let inline_blocks_fit = self
            .bindings
            .iter()
            .all(|binding| !binding.is_inline() || binding.count <= MAX_INLINE_BLOCK_SIZE);
        // Each type may reach its own limit.
        inline_blocks_fit && self.descriptors <= 8 * MAX_DESCRIPTORS as usize
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::DescriptorSetLayoutCreateInfo>,
    handle: &mut vk::DescriptorSetLayout,
) -> Result {
    let layout = SetLayout::new(device, info)?;
    require!(
        layout.is_within_limits(),
        "VUID-vkCreateDescriptorSetLayout-support-09582",
        [],
        "the layout has {} descriptors and {} inline bytes; the limits are {} and {MAX_INLINE_BLOCK_SIZE} a block",
        layout.descriptors,
        layout.inline_bytes,
        8 * MAX_DESCRIPTORS
    );
    device.create(layout, handle)
}

pub fn support(
    device: &Device,
    info: &Input<vk::DescriptorSetLayoutCreateInfo>,
    out: &mut Output<vk::DescriptorSetLayoutSupport>,
) -> Result {
    out.supported = vk::FALSE;
    let layout = SetLayout::new(device, info)?;
    out.supported = layout.is_within_limits().into();
    let variable = layout.bindings.iter().find(|binding| binding.is_variable());
    let most = variable
        .map_or(0, |binding| if binding.is_inline() { MAX_INLINE_BLOCK_SIZE } else { MAX_DESCRIPTORS });
    out.offer(
        vk::DescriptorSetVariableDescriptorCountLayoutSupport::default().max_variable_descriptor_count(most),
    );
    Ok(())
}

pub fn byte_size(device: &Device, layout: vk::DescriptorSetLayout, size: &mut u64) -> Result {
    *size = device.get(layout, "VUID-vkGetDescriptorSetLayoutSizeEXT-layout-parameter")?.byte_size as u64;
    Ok(())
}

pub fn byte_offset(
    device: &Device,
    layout: vk::DescriptorSetLayout,
    binding: u32,
    offset: &mut u64,
) -> Result {
    let layout = device.get(layout, "VUID-vkGetDescriptorSetLayoutBindingOffsetEXT-layout-parameter")?;
    *offset = layout.binding(binding).map_or(0, |binding| binding.byte_offset as u64);
    Ok(())
}
