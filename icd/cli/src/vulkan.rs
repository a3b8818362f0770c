//! The little of Vulkan that the demo needs. Objects live until the process ends.

use std::ptr::null;

use anyhow::{Context, Result};
use softtensor_sys::prelude::*;
use softtensor_sys::vk;

pub struct Device {
    pub name: String,
    pub loader_version: String,
    device: ash::Device,
    arm: vk::DeviceFunctions,
    memory_types: Vec<vk::MemoryType>,
    _loader: ash::Entry,
}

/// A bound tensor of bytes, with its mapped memory.
pub struct Tensor {
    pub handle: vk::TensorARM,
    pub memory: vk::DeviceMemory,
    pub bytes: &'static mut [u8],
}

impl Device {
    pub fn open() -> Result<Self> {
        // SAFETY: the library of that name is the Vulkan loader.
        let loader = unsafe { ash::Entry::load() }.context(
            "no Vulkan loader: install libvulkan1 (Debian, Ubuntu), vulkan-loader (Fedora) or libvulkan-loader (conda-forge)",
        )?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
        let mut tensors = vk::PhysicalDeviceTensorFeaturesARM {
            tensors: vk::TRUE,
            tensor_non_packed: vk::TRUE,
            shader_tensor_access: vk::TRUE,
            ..Default::default()
        };
        let mut bytes = vk::PhysicalDeviceVulkan12Features::default().shader_int8(true);
        let mut local_size = vk::PhysicalDeviceVulkan13Features::default().maintenance4(true);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let extensions = [c"VK_ARM_tensors".as_ptr()];
        let info =
            vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let info = info.push_next(&mut tensors).push_next(&mut bytes).push_next(&mut local_size);
        // SAFETY: each call gets live structures, and handles from the calls before it.
        unsafe {
            let version = loader.try_enumerate_instance_version()?.unwrap_or(vk::API_VERSION_1_0);
            let instance = loader
                .create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)
                .context(
                    "the driver did not start; if no message above says why, VK_LOADER_DEBUG=error will",
                )?;
            let physical =
                *instance.enumerate_physical_devices()?.first().context("the loader found no device")?;
            let device = instance.create_device(physical, &info, None).context("cannot create the device")?;
            Ok(Self {
                name: instance
                    .get_physical_device_properties(physical)
                    .device_name_as_c_str()?
                    .to_str()?
                    .into(),
                loader_version: format!(
                    "1.{}.{}",
                    vk::api_version_minor(version),
                    vk::api_version_patch(version)
                ),
                arm: vk::DeviceFunctions::load(|name| {
                    instance.get_device_proc_addr(device.handle(), name.as_ptr())
                }),
                memory_types: instance
                    .get_physical_device_memory_properties(physical)
                    .memory_types_as_slice()
                    .into(),
                device,
                _loader: loader,
            })
        }
    }

    /// Without strides, the tiling is optimal.
    pub fn unbound_tensor(&self, shape: [i64; 3], strides: Option<[i64; 3]>) -> Result<vk::TensorARM> {
        use vk::{TensorTilingARM as Tiling, TensorUsageFlagsARM as Usage};
        let description = vk::TensorDescriptionARM {
            tiling: if strides.is_some() { Tiling::LINEAR } else { Tiling::OPTIMAL },
            format: vk::Format::R8_UINT,
            dimension_count: 3,
            p_dimensions: shape.as_ptr(),
            p_strides: strides.as_ref().map_or(null(), |strides| strides.as_ptr()),
            usage: Usage::SHADER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST,
            ..Default::default()
        };
        let info = vk::TensorCreateInfoARM { p_description: &description, ..Default::default() };
        let mut tensor = vk::TensorARM::null();
        // SAFETY: the description and its arrays outlive the call.
        unsafe { self.arm.create_tensor_arm(self.device.handle(), &info, null(), &mut tensor) }.result()?;
        Ok(tensor)
    }

    pub fn bind(&self, tensor: vk::TensorARM, memory: vk::DeviceMemory) -> vk::Result {
        let info = vk::BindTensorMemoryInfoARM { tensor, memory, ..Default::default() };
        // SAFETY: Softtensor checks every rule of a bind.
        unsafe { self.arm.bind_tensor_memory_arm(self.device.handle(), 1, &info) }
    }

    pub fn tensor(&self, shape: [i64; 3], strides: Option<[i64; 3]>) -> Result<Tensor> {
        let handle = self.unbound_tensor(shape, strides)?;
        let info = vk::TensorMemoryRequirementsInfoARM { tensor: handle, ..Default::default() };
        let mut needs = vk::MemoryRequirements2::default();
        // SAFETY: the tensor is live.
        unsafe { self.arm.get_tensor_memory_requirements_arm(self.device.handle(), &info, &mut needs) };
        let vk::MemoryRequirements { size, memory_type_bits, .. } = needs.memory_requirements;
        let host = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let (index, _) = (0..)
            .zip(&self.memory_types)
            .find(|(index, ty)| memory_type_bits >> index & 1 == 1 && ty.property_flags.contains(host))
            .context("no host-visible memory for tensors")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(index);
        // SAFETY: the mapping is never undone, and `copy_and_dispatch` returns only when the device is idle.
        unsafe {
            let memory = self.device.allocate_memory(&info, None)?;
            self.bind(handle, memory).result()?;
            let start = self.device.map_memory(memory, 0, size, Default::default())?;
            Ok(Tensor { handle, memory, bytes: std::slice::from_raw_parts_mut(start.cast(), size as usize) })
        }
    }

    /// A set whose binding 0 is an array of the two tensors.
    fn descriptors(&self, tensors: [&Tensor; 2]) -> Result<(vk::DescriptorSet, vk::PipelineLayout)> {
        let (device, ty) = (&self.device, vk::DescriptorType::TENSOR_ARM);
        let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(ty).descriptor_count(2);
        let (bindings, sizes) = (
            [binding.stage_flags(vk::ShaderStageFlags::COMPUTE)],
            [vk::DescriptorPoolSize { ty, descriptor_count: 2 }],
        );
        let mut views = [vk::TensorViewARM::null(); 2];
        // SAFETY: each call gets live structures, and handles from the calls before it.
        unsafe {
            for (tensor, view) in tensors.iter().zip(&mut views) {
                let info = vk::TensorViewCreateInfoARM {
                    tensor: tensor.handle,
                    format: vk::Format::R8_UINT,
                    ..Default::default()
                };
                self.arm.create_tensor_view_arm(device.handle(), &info, null(), view).result()?;
            }
            let layouts = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?[0];
            let mut tensors = vk::WriteDescriptorSetTensorARM {
                tensor_view_count: 2,
                p_tensor_views: views.as_ptr(),
                ..Default::default()
            };
            let write =
                vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(ty).descriptor_count(2);
            device.update_descriptor_sets(&[write.push_next(&mut tensors)], &[]);
            Ok((
                set,
                device.create_pipeline_layout(
                    &vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts),
                    None,
                )?,
            ))
        }
    }

    /// Copies the first tensor to the second, runs the shader on the second and third, and waits.
    pub fn copy_and_dispatch(
        &self,
        [source, middle, result]: [&Tensor; 3],
        spirv: &[u8],
        [x, y]: [u32; 2],
    ) -> Result<()> {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stage};
        let (device, point) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        let (set, layout) = self.descriptors([middle, result])?;
        let code = ash::util::read_spv(&mut std::io::Cursor::new(spirv))?;
        let copy = vk::CopyTensorInfoARM {
            src_tensor: source.handle,
            dst_tensor: middle.handle,
            region_count: 1,
            p_regions: &vk::TensorCopyARM::default(),
            ..Default::default()
        };
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ)];
        // SAFETY: each call gets live structures, and handles from the calls before it.
        unsafe {
            let module =
                device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage.module(module).name(c"main"))
                .layout(layout);
            let pipeline = device
                .create_compute_pipelines(Default::default(), &[info], None)
                .map_err(|(_, error)| error)?[0];
            let pool = device.create_command_pool(&Default::default(), None)?;
            let cmds = device.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )?;
            let (cmd, queue) = (cmds[0], device.get_device_queue(0, 0));
            let order = |before, after| {
                device.cmd_pipeline_barrier(cmd, before, after, Default::default(), &barrier, &[], &[])
            };
            device.begin_command_buffer(cmd, &Default::default())?;
            self.arm.cmd_copy_tensor_arm(cmd, &copy);
            order(Stage::TRANSFER, Stage::COMPUTE_SHADER);
            device.cmd_bind_pipeline(cmd, point, pipeline);
            device.cmd_bind_descriptor_sets(cmd, point, layout, 0, &[set], &[]);
            device.cmd_dispatch(cmd, x, y, 1);
            order(Stage::COMPUTE_SHADER, Stage::HOST);
            device.end_command_buffer(cmd)?;
            device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&cmds)],
                Default::default(),
            )?;
            Ok(device.queue_wait_idle(queue)?)
        }
    }
}
