//! `VkBuffer`.

use softtensor_tensor::Span;

use super::memory::{BindRules, Bindable, MemoryBinding, Region, Requirements, bind_all, give_status};
use super::object::AnyObject;
use super::prelude::*;
use crate::core::limits::MAX_BUFFER_SIZE;

pub struct Buffer {
    pub size: u64,
    memory_binding: MemoryBinding,
}

object_kind!(
    Buffer,
    vk::Buffer,
    "buffer",
    "VUID-vkDestroyBuffer-buffer-parameter",
    fn depends_on(&self) -> Option<&dyn AnyObject> {
        self.memory_binding.memory()
    }
);

impl Bindable for Buffer {
    const RULES: BindRules = BindRules {
        resource: "VUID-VkBindBufferMemoryInfo-buffer-parameter",
        memory: "VUID-VkBindBufferMemoryInfo-memory-parameter",
        same_device: "VUID-VkBindBufferMemoryInfo-commonparent",
        unbound: "VUID-VkBindBufferMemoryInfo-buffer-07459",
        offset_inside: "VUID-VkBindBufferMemoryInfo-memoryOffset-01031",
        memory_type: "VUID-VkBindBufferMemoryInfo-memory-01035",
        alignment: "VUID-VkBindBufferMemoryInfo-None-10739",
        size: "VUID-VkBindBufferMemoryInfo-None-10741",
        needs_dedicated: "VUID-VkBindBufferMemoryInfo-buffer-01444",
        dedicated_elsewhere: "VUID-VkBindBufferMemoryInfo-memory-01508",
        dedicated_to_other_type: Some((vk::ObjectType::IMAGE, "VUID-VkBindBufferMemoryInfo-memory-10925")),
        // Applications commonly alias shared memory with a plain staging buffer, which does no harm here.
        handle_types: None,
        protected: "VUID-VkBindBufferMemoryInfo-None-01898",
        unprotected: "VUID-VkBindBufferMemoryInfo-None-01899",
    };

    fn memory_binding(&self) -> &MemoryBinding {
        &self.memory_binding
    }
}

/// Part of a bound buffer.
#[derive(Clone, Copy)]
pub struct BufferRange {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub size: u64,
}

impl Object<Buffer> {
    /// `size` may be `VK_WHOLE_SIZE`. The buffer must be bound, by the rule `bound`, and hold the range, by `inside`.
    pub fn range(&self, offset: u64, size: u64, [bound, inside]: [&'static str; 2]) -> Result<BufferRange> {
        self.bound_region(bound)?;
        match self.size.checked_sub(offset) {
            Some(rest) if size <= rest || size == vk::WHOLE_SIZE => {
                Ok(BufferRange { buffer: self.handle(), offset, size: size.min(rest) })
            }
            _ => Err(self.overrun(offset, size, inside)),
        }
    }

    #[cold]
    fn overrun(&self, offset: u64, size: u64, vuid: &'static str) -> Error {
        let size = if size == vk::WHOLE_SIZE { 0 } else { size };
        invalid!(vuid, [self], "{size} bytes at offset {offset} exceed the {} bytes of {self}", self.size)
    }
}

impl Buffer {
    /// Cut off at the end of the buffer.
    pub fn span(&self, offset: u64, size: u64) -> Span<'_> {
        self.memory_binding.span().clamped(offset as usize, size as usize)
    }
}

fn requirements_for(device: &Device, info: &Input<vk::BufferCreateInfo>) -> Requirements {
    Requirements {
        size: info.size,
        alignment: device.profile.buffer_alignment,
        protected: info.flags.contains(vk::BufferCreateFlags::PROTECTED),
        handle_types: info
            .chained::<vk::ExternalMemoryBufferCreateInfo>()
            .map(|shared| shared.handle_types)
            .unwrap_or_default(),
        ..Requirements::default()
    }
}

pub fn create(device: &Device, info: &Input<vk::BufferCreateInfo>, handle: &mut vk::Buffer) -> Result {
    let size = info.size;
    require!(size > 0, "VUID-VkBufferCreateInfo-size-00912", [], "the size is 0, and must be positive");
    let sparse = info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING);
    require!(!sparse, "VUID-VkBufferCreateInfo-flags-00915", [], "sparse buffers are not supported");
    if size > MAX_BUFFER_SIZE {
        let text = format!("the buffer has {size} bytes, and the limit is {MAX_BUFFER_SIZE}");
        return Err(Error::unsupported(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, text));
    }
    device.create(Buffer { size, memory_binding: MemoryBinding::new(requirements_for(device, info)) }, handle)
}

pub fn requirements(device: &Device, buffer: vk::Buffer, out: &mut vk::MemoryRequirements) -> Result {
    let buffer = device.get(buffer, "VUID-vkGetBufferMemoryRequirements-buffer-parameter")?;
    *out = buffer.memory_binding.requirements.to_vulkan(device);
    Ok(())
}

pub fn requirements2(
    device: &Device,
    info: &Input<vk::BufferMemoryRequirementsInfo2>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    let buffer = device.get(info.buffer, "VUID-VkBufferMemoryRequirementsInfo2-buffer-parameter")?;
    buffer.memory_binding.requirements.fill(device, out)
}

pub fn requirements_of_info(
    device: &Device,
    info: &Input<vk::DeviceBufferMemoryRequirements>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    let info = present(info.create_info(), "VUID-VkDeviceBufferMemoryRequirements-pCreateInfo-parameter")?;
    requirements_for(device, info).fill(device, out)
}

pub fn bind_one(device: &Device, buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> Result {
    // This form has a rule for each handle's parent, where the structure has one for both.
    device.get(buffer, "VUID-vkBindBufferMemory-buffer-parameter")?;
    device.get(memory, "VUID-vkBindBufferMemory-memory-parameter")?;
    bind_all::<Buffer>(device, "vkBindBufferMemory", [(buffer, memory, offset)].into_iter())
}

pub fn bind(device: &Device, infos: &[Input<vk::BindBufferMemoryInfo>]) -> Result {
    let requests = infos.iter().map(|info| (info.buffer, info.memory, info.memory_offset));
    let outcome = bind_all::<Buffer>(device, "vkBindBufferMemory2", requests);
    infos.iter().for_each(|info| give_status(info, &outcome));
    outcome
}

pub fn device_address(device: &Device, info: &Input<vk::BufferDeviceAddressInfo>) -> Result<u64> {
    let buffer = device.get(info.buffer, "VUID-VkBufferDeviceAddressInfo-buffer-parameter")?;
    let Region { memory, offset, .. } =
        buffer.bound_region("VUID-vkGetBufferDeviceAddress-bufferDeviceAddress-03324")?;
    Ok(device.addresses.address_of(memory)? + offset)
}

/// A buffer's address follows from its memory's, so a replay needs nothing of the buffer's own.
pub fn capture_address(device: &Device, info: &Input<vk::BufferDeviceAddressInfo>) -> Result<u64> {
    device.get(info.buffer, "VUID-VkBufferDeviceAddressInfo-buffer-parameter").map(|_| 0)
}
