//! Tensors: descriptions, creation, binding, and access that assumes nothing about the layout.

use std::ffi::c_void;
use std::ptr::null;

use bytemuck::Pod;

use vk::{TensorTilingARM as Tiling, TensorUsageFlagsARM as Usage};

use crate::*;

/// What a tensor is created from.
#[derive(Clone, Debug)]
pub struct Desc {
    pub format: Format,
    pub shape: Vec<i64>,
    /// In bytes; none for a packed or optimal tensor.
    pub strides: Option<Vec<i64>>,
    pub tiling: Tiling,
    pub usage: Usage,
    pub flags: vk::TensorCreateFlagsARM,
    /// The window of a rolling backing.
    pub wraps: Option<[u32; 4]>,
}

impl Desc {
    /// A packed linear tensor for shaders and copies.
    pub fn linear(format: Format, shape: &[i64]) -> Self {
        let usage = Usage::SHADER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        Self {
            format,
            shape: shape.to_vec(),
            strides: None,
            tiling: Tiling::LINEAR,
            usage,
            flags: Default::default(),
            wraps: None,
        }
    }

    pub fn optimal(format: Format, shape: &[i64]) -> Self {
        Self { tiling: Tiling::OPTIMAL, ..Self::linear(format, shape) }
    }

    pub fn strided(format: Format, shape: &[i64], strides: &[i64]) -> Self {
        Self { strides: Some(strides.to_vec()), ..Self::linear(format, shape) }
    }

    pub fn usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    pub fn also(self, usage: Usage) -> Self {
        Self { usage: self.usage | usage, ..self }
    }

    pub fn flags(self, flags: vk::TensorCreateFlagsARM) -> Self {
        Self { flags, ..self }
    }

    /// Gives the tensor a rolling backing, with a wrap for each axis.
    pub fn rolling(self, wraps: &[u32]) -> Self {
        Self { wraps: Some(std::array::from_fn(|axis| wraps.get(axis).copied().unwrap_or(0))), ..self }
    }

    pub fn element_size(&self) -> usize {
        registry::format(self.format).expect("a format of the registry").size
    }

    pub fn elements(&self) -> usize {
        self.shape.iter().product::<i64>() as usize
    }

    pub fn packed_size(&self) -> usize {
        self.elements() * self.element_size()
    }

    /// The byte offset of each element of a linear tensor, in row-major order.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        let size = self.element_size();
        (0..self.elements()).map(move |index| {
            let Some(strides) = &self.strides else { return index * size };
            let mut rest = index as i64;
            let mut offset = 0;
            for (extent, stride) in self.shape.iter().zip(strides).rev() {
                offset += rest % extent * stride;
                rest /= extent;
            }
            offset as usize
        })
    }

    /// The result points into `self`.
    pub fn description(&self) -> vk::TensorDescriptionARM {
        info!(TensorDescriptionARM {
            tiling: self.tiling,
            format: self.format,
            dimension_count: self.shape.len() as u32,
            p_dimensions: self.shape.as_ptr(),
            p_strides: self.strides.as_ref().map_or(null(), |strides| strides.as_ptr()),
            usage: self.usage,
        })
    }
}

/// A bound tensor.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub handle: vk::TensorARM,
    /// Null if the usage allows no view.
    pub view: vk::TensorViewARM,
    pub desc: Desc,
    pub memory: Memory,
    pub offset: u64,
}

impl Tensor {
    fn is_host_addressable(&self) -> bool {
        self.desc.tiling == Tiling::LINEAR && self.desc.wraps.is_none() && self.memory.is_mapped()
    }
}

impl Device {
    pub fn try_tensor_info(&self, info: &vk::TensorCreateInfoARM) -> VkResult<vk::TensorARM> {
        self.create(|out| unsafe { self.arm.create_tensor_arm(self.handle(), info, null(), out) })
    }

    pub fn try_tensor(&self, desc: &Desc, p_next: *const c_void) -> VkResult<vk::TensorARM> {
        let description = desc.description();
        let backing = desc.wraps.map(|wraps| info!(TensorRollingBackingCreateInfoARM { p_next, wraps }));
        self.try_tensor_info(&info!(TensorCreateInfoARM {
            p_next: backing.as_ref().map_or(p_next, next),
            flags: desc.flags,
            p_description: &description
        }))
    }

    /// The requirements, and whether the tensor requires a dedicated allocation.
    pub fn needs_in_full(&self, tensor: vk::TensorARM) -> (vk::MemoryRequirements, bool) {
        let mut dedicated = vk::MemoryDedicatedRequirements::default();
        let mut all = vk::MemoryRequirements2::default().push_next(&mut dedicated);
        let info = info!(TensorMemoryRequirementsInfoARM { tensor });
        unsafe { self.arm.get_tensor_memory_requirements_arm(self.handle(), &info, &mut all) };
        (all.memory_requirements, dedicated.requires_dedicated_allocation == vk::TRUE)
    }

    pub fn needs(&self, tensor: vk::TensorARM) -> vk::MemoryRequirements {
        self.needs_in_full(tensor).0
    }

    pub fn try_bind_all(&self, binds: &[vk::BindTensorMemoryInfoARM]) -> VkResult<()> {
        unsafe { self.arm.bind_tensor_memory_arm(self.handle(), binds.len() as u32, binds.as_ptr()) }.result()
    }

    pub fn try_bind(
        &self,
        tensor: vk::TensorARM,
        memory: vk::DeviceMemory,
        memory_offset: u64,
    ) -> VkResult<()> {
        self.try_bind_all(&[info!(BindTensorMemoryInfoARM { tensor, memory, memory_offset })])
    }

    pub fn try_view_info(&self, info: &vk::TensorViewCreateInfoARM) -> VkResult<vk::TensorViewARM> {
        self.create(|out| unsafe { self.arm.create_tensor_view_arm(self.handle(), info, null(), out) })
    }

    pub fn try_view(&self, tensor: vk::TensorARM, format: Format) -> VkResult<vk::TensorViewARM> {
        self.try_view_info(&info!(TensorViewCreateInfoARM { tensor, format }))
    }

    /// Binds a tensor and gives it a view.
    pub fn try_place(
        &self,
        handle: vk::TensorARM,
        desc: &Desc,
        memory: Memory,
        offset: u64,
    ) -> VkResult<Tensor> {
        self.try_bind(handle, memory.handle, offset)?;
        let view = match desc.usage.intersects(Usage::SHADER | Usage::DATA_GRAPH) {
            true => self.try_view(handle, desc.format)?,
            false => vk::TensorViewARM::null(),
        };
        Ok(Tensor { handle, view, desc: desc.clone(), memory, offset })
    }

    /// A tensor in memory of its own: host-visible if it is linear, else as far from the host as it can be.
    pub fn try_bound_tensor(&self, desc: &Desc) -> VkResult<Tensor> {
        use vk::MemoryPropertyFlags as Property;
        let tensor = self.try_tensor(desc, null())?;
        let (needs, requires_dedicated) = self.needs_in_full(tensor);
        let dedicated = info!(MemoryDedicatedAllocateInfoTensorARM { tensor });
        let p_next = if requires_dedicated { next(&dedicated) } else { null() };
        let wanted = match desc.tiling {
            _ if desc.flags.contains(vk::TensorCreateFlagsARM::PROTECTED) => Property::PROTECTED,
            Tiling::LINEAR => HOST,
            _ => Property::DEVICE_LOCAL,
        };
        let memory =
            self.try_allocate(needs.size, self.try_memory_type(needs.memory_type_bits, wanted)?, p_next)?;
        self.try_place(tensor, desc, memory, 0)
    }

    fn staging(&self, tensor: &Tensor) -> VkResult<Tensor> {
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        self.try_bound_tensor(&Desc::linear(tensor.desc.format, &tensor.desc.shape).usage(usage))
    }

    /// Sets every element, from row-major order.
    pub fn try_write<T: Pod>(&self, tensor: &Tensor, elements: &[T]) -> VkResult<()> {
        let bytes: &[u8] = bytemuck::cast_slice(elements);
        assert_eq!(bytes.len(), tensor.desc.packed_size());
        if !tensor.is_host_addressable() {
            let staging = self.staging(tensor)?;
            self.try_write(&staging, bytes)?;
            self.try_run(|cmd| self.copy(cmd, staging.handle, tensor.handle))?;
        } else if tensor.desc.strides.is_none() {
            tensor.memory.write(tensor.offset, bytes);
        } else {
            for (offset, element) in tensor.desc.offsets().zip(bytes.chunks(tensor.desc.element_size())) {
                tensor.memory.write(tensor.offset + offset as u64, element);
            }
        }

        Ok(())
    }

    /// Every element, in row-major order.
    pub fn try_read<T: Pod>(&self, tensor: &Tensor) -> VkResult<Vec<T>> {
        Ok(if !tensor.is_host_addressable() {
            let staging = self.staging(tensor)?;
            self.try_run(|cmd| self.copy(cmd, tensor.handle, staging.handle))?;
            self.try_read(&staging)?
        } else if tensor.desc.strides.is_none() {
            tensor.memory.read(tensor.offset, tensor.desc.packed_size() / size_of::<T>())
        } else {
            let size = tensor.desc.element_size();
            let element = |offset| tensor.memory.read::<u8>(tensor.offset + offset as u64, size);
            bytemuck::pod_collect_to_vec(&tensor.desc.offsets().flat_map(element).collect::<Vec<_>>())
        })
    }

    pub fn copy(&self, cmd: vk::CommandBuffer, source: vk::TensorARM, destination: vk::TensorARM) {
        self.copy_regions(cmd, source, destination, &[Default::default()]);
    }

    pub fn copy_regions(
        &self,
        cmd: vk::CommandBuffer,
        src_tensor: vk::TensorARM,
        dst_tensor: vk::TensorARM,
        regions: &[vk::TensorCopyARM],
    ) {
        let region_count = regions.len() as u32;
        let p_regions = regions.as_ptr();
        let info = info!(CopyTensorInfoARM { src_tensor, dst_tensor, region_count, p_regions });
        unsafe { self.arm.cmd_copy_tensor_arm(cmd, &info) }
    }
}
