//! Compute pipelines.

use std::ffi::c_void;
use std::ptr::null;

use crate::*;

/// The less usual inputs of pipeline creation.
#[derive(Clone, Copy)]
pub struct ShaderOptions<'a> {
    /// The values of the 32-bit specialisation constants 0, 1 and so on.
    pub specialization: &'a [u32],
    pub cache: vk::PipelineCache,
    pub flags: vk::PipelineCreateFlags,
    pub p_next: *const c_void,
    /// Replaces the heap mappings of the bindings.
    pub mappings: Option<&'a [vk::DescriptorSetAndBindingMappingEXT]>,
}

impl Default for ShaderOptions<'_> {
    fn default() -> Self {
        Self {
            specialization: &[],
            cache: Default::default(),
            flags: Default::default(),
            p_next: null(),
            mappings: None,
        }
    }
}

/// Lends `consume` the values of the 32-bit specialisation constants 0, 1 and so on.
pub fn with_specialization<R>(values: &[u32], consume: impl FnOnce(&vk::SpecializationInfo) -> R) -> R {
    let entry = |constant_id| vk::SpecializationMapEntry { constant_id, offset: 4 * constant_id, size: 4 };
    let entries: Vec<_> = (0..values.len() as u32).map(entry).collect();
    consume(&vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(values)))
}

/// A pipeline with its resources.
pub struct Kernel {
    pub pipeline: vk::Pipeline,
    pub bound: Bound,
}

impl Kernel {
    pub fn bind(&self, device: &Device, cmd: vk::CommandBuffer) {
        unsafe { device.cmd_bind_pipeline(cmd, self.bound.point, self.pipeline) };
        self.bound.bind(device, cmd);
    }

    pub fn dispatch(&self, device: &Device, cmd: vk::CommandBuffer, [x, y, z]: [u32; 3]) {
        self.bind(device, cmd);
        unsafe { device.cmd_dispatch(cmd, x, y, z) }
    }
}

impl Device {
    pub fn module(&self, spirv: &[u32]) -> VkResult<vk::ShaderModule> {
        Ok(self.own(unsafe {
            self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)
        }?))
    }

    pub fn try_pipeline(
        &self,
        spirv: &[u32],
        bound: &Bound,
        options: ShaderOptions,
    ) -> VkResult<vk::Pipeline> {
        let module = self.module(spirv)?;
        let mut stage = info!(PipelineShaderStageCreateInfo { stage: vk::ShaderStageFlags::COMPUTE, module })
            .name(c"main");
        let mut info = info!(ComputePipelineCreateInfo {
            p_next: options.p_next,
            flags: options.flags,
            layout: bound.layout
        });
        let mappings = options.mappings.map_or_else(|| bound.heap_mappings(), <[_]>::to_vec);
        let mapping_count = mappings.len() as u32;
        let p_mappings = mappings.as_ptr();
        let mapped = info!(ShaderDescriptorSetAndBindingMappingInfoEXT { mapping_count, p_mappings });
        let heap =
            info!(PipelineCreateFlags2CreateInfoKHR { p_next: options.p_next, flags: DESCRIPTOR_HEAP });
        match bound.model {
            Model::DescriptorBuffer => info.flags |= vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT,
            Model::Heap => (info.p_next, stage.p_next) = (next(&heap), next(&mapped)),
            _ => {}
        }
        let created = with_specialization(options.specialization, |specialization| unsafe {
            self.create_compute_pipelines(
                options.cache,
                &[info.stage(stage.specialization_info(specialization))],
                None,
            )
        });
        self.destroy(module);
        Ok(self.own(created.map_err(|(_, error)| error)?[0]))
    }
}

/// `VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT`
pub(crate) const DESCRIPTOR_HEAP: vk::PipelineCreateFlags2KHR =
    vk::PipelineCreateFlags2KHR::from_raw(1 << 36);
