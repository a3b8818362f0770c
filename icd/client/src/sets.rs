//! Descriptor sets whose numbers and bindings someone else has chosen, such as a model file.

use crate::*;

/// Written sets, from 0 on, and a pipeline layout for them.
pub struct Sets {
    pub layout: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSet>,
}

impl Device {
    /// Each entry is a set, a binding and its descriptors. The push constants are for compute shaders.
    pub fn try_sets(&self, entries: &[(u32, u32, Binding)], push_constant_bytes: u32) -> VkResult<Sets> {
        let mut layouts = Vec::new();
        for set in 0..=entries.iter().map(|entry| entry.0).max().unwrap_or(0) {
            let slots = entries.iter().filter(|entry| entry.0 == set).map(|(_, binding, descriptors)| {
                info!(DescriptorSetLayoutBinding {
                    binding: *binding,
                    descriptor_type: descriptors.ty,
                    descriptor_count: descriptors.count(),
                    stage_flags: vk::ShaderStageFlags::ALL,
                })
            });
            let slots = Vec::from_iter(slots);
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
            layouts.push(self.own(unsafe { self.create_descriptor_set_layout(&info, None) }?));
        }
        let range = [info!(PushConstantRange {
            stage_flags: vk::ShaderStageFlags::COMPUTE,
            size: push_constant_bytes
        })];
        let ranges = if push_constant_bytes > 0 { &range[..] } else { &[] };
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(ranges);
        let layout = self.own(unsafe { self.create_pipeline_layout(&info, None) }?);

        let sizes =
            entries.iter().map(|(.., b)| vk::DescriptorPoolSize { ty: b.ty, descriptor_count: b.count() });
        let sizes = Vec::from_iter(sizes);
        let info = info!(DescriptorPoolCreateInfo { max_sets: layouts.len() as u32 }).pool_sizes(&sizes);
        let descriptor_pool = self.own(unsafe { self.create_descriptor_pool(&info, None) }?);
        let info = info!(DescriptorSetAllocateInfo { descriptor_pool }).set_layouts(&layouts);
        let sets = unsafe { self.allocate_descriptor_sets(&info) }?;
        for (set, binding, descriptors) in entries {
            let tensors = descriptors.tensor_write();
            unsafe {
                self.update_descriptor_sets(
                    &[descriptors.write(sets[*set as usize], *binding, &tensors)],
                    &[],
                )
            };
        }
        Ok(Sets { layout, sets })
    }
}
