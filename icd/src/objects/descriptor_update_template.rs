//! `VkDescriptorUpdateTemplate`. Vulkan gives no layout for tensor entries; ours are one `VkTensorViewARM` each.

use std::ffi::c_void;

use super::descriptor::update::{DescriptorInfo, Destination, InfoKind, Target, Update};
use super::prelude::*;

pub struct Template {
    entries: Vec<vk::DescriptorUpdateTemplateEntry>,
    pub bind_point: vk::PipelineBindPoint,
}

object_kind!(
    Template,
    vk::DescriptorUpdateTemplate,
    "update template",
    "VUID-vkDestroyDescriptorUpdateTemplate-descriptorUpdateTemplate-parameter"
);

impl Template {
    /// `data` is the pointer that the application passed with this template.
    pub fn apply(&self, update: &mut Update<impl Target>, data: *const c_void) -> Result {
        require!(
            !data.is_null(),
            "VUID-vkUpdateDescriptorSetWithTemplate-pData-01685",
            [],
            "the data is null"
        );
        for entry in &self.entries {
            let at = Destination {
                binding: entry.dst_binding,
                element: entry.dst_array_element,
                ty: entry.descriptor_type,
            };
            let first = data.wrapping_byte_add(entry.offset);
            let count = entry.descriptor_count as usize;
            let items = (0..count).map(|index| first.wrapping_byte_add(index * entry.stride));
            // SAFETY: the application vouches that the data holds, at each place that the entry names, the
            // structure that the entry's descriptor type takes.
            unsafe {
                match InfoKind::of(at.ty) {
                    InfoKind::Image => update.store(at, items.map(|item| DescriptorInfo::Image(read(item)))),
                    InfoKind::Buffer => {
                        update.store(at, items.map(|item| DescriptorInfo::Buffer(read(item))))
                    }
                    InfoKind::TexelBuffer => {
                        update.store(at, items.map(|item| DescriptorInfo::TexelBuffer(read(item))))
                    }
                    InfoKind::Tensor => {
                        update.store(at, items.map(|item| DescriptorInfo::Tensor(read(item))))
                    }
                    InfoKind::Bytes => {
                        update.store_bytes(at, std::slice::from_raw_parts(first.cast(), count))
                    }
                }
            }?;
        }
        Ok(())
    }
}

/// # Safety
///
/// `item` must point to a `T`, which need not be aligned.
unsafe fn read<T>(item: *const c_void) -> T {
    // SAFETY: the caller's promise.
    unsafe { item.cast::<T>().read_unaligned() }
}

pub fn create(
    device: &Device,
    info: &Input<vk::DescriptorUpdateTemplateCreateInfo>,
    handle: &mut vk::DescriptorUpdateTemplate,
) -> Result {
    device.create(
        Template {
            entries: try_collect(info.descriptor_update_entries().iter().copied())?,
            bind_point: info.pipeline_bind_point,
        },
        handle,
    )
}

pub fn update(
    device: &Device,
    set: vk::DescriptorSet,
    template: vk::DescriptorUpdateTemplate,
    data: *const c_void,
) -> Result {
    let objects = &device.objects.read();
    let set = objects.get(set, "VUID-vkUpdateDescriptorSetWithTemplate-descriptorSet-parameter")?;
    let template =
        objects.get(template, "VUID-vkUpdateDescriptorSetWithTemplate-descriptorUpdateTemplate-parameter")?;
    template.apply(&mut set.update(device, objects), data)
}
