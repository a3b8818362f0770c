//! `VkBuffer` and `VkBufferView`.

use softtensor_tensor::Span;

use crate::format::Format;
use crate::memory::{BindRules, Bindable, Needs, Placement, Region, bind_all, needs_of};
use crate::physical::limits::MAX_BUFFER_SIZE;
use crate::prelude::*;

pub struct Buffer {
    pub size: u64,
    placement: Placement,
}

object_kind!(Buffer, vk::Buffer, "buffer", "VUID-vkDestroyBuffer-buffer-parameter");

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
        // Applications commonly alias shared memory with a plain staging buffer, which does no harm here.
        handle_types: None,
        protected: "VUID-VkBindBufferMemoryInfo-None-01898",
        unprotected: "VUID-VkBindBufferMemoryInfo-None-01899",
    };

    fn placement(&self) -> &Placement {
        &self.placement
    }
}

/// Part of a bound buffer.
#[derive(Clone)]
pub struct BufferRange {
    pub buffer: Ref<Buffer>,
    pub offset: u64,
    pub size: u64,
}

impl BufferRange {
    /// `size` may be `VK_WHOLE_SIZE`. The buffer must be bound, by the rule `bound`, and hold the range, by `inside`.
    pub fn new(
        buffer: Ref<Buffer>,
        offset: u64,
        size: u64,
        [bound, inside]: [&'static str; 2],
    ) -> Result<Self> {
        buffer.bound_region(bound)?;
        let total = buffer.size;
        let size = if size == vk::WHOLE_SIZE { total.saturating_sub(offset) } else { size };
        require!(
            offset <= total && size <= total - offset,
            inside,
            [buffer],
            "{size} bytes at offset {offset} exceed the {total} bytes of {buffer}"
        );
        Ok(Self { buffer, offset, size })
    }

    pub fn span(&self) -> Span<'_> {
        self.span_moved_by(0)
    }

    /// The range after a dynamic offset, cut off at the end of the buffer.
    pub fn span_moved_by(&self, offset: u32) -> Span<'_> {
        self.buffer.placement.span().clamped(self.offset as usize + offset as usize, self.size as usize)
    }
}

fn needs(device: &Device, info: &Input<vk::BufferCreateInfo>) -> Needs {
    Needs {
        size: info.size,
        alignment: device.profile.buffer_alignment,
        protected: info.flags.contains(vk::BufferCreateFlags::PROTECTED),
        handle_types: info
            .chained::<vk::ExternalMemoryBufferCreateInfo>()
            .map(|shared| shared.handle_types)
            .unwrap_or_default(),
        ..Needs::default()
    }
}

pub fn create(device: &Device, info: &Input<vk::BufferCreateInfo>, handle: &mut vk::Buffer) -> Result {
    let size = info.size;
    require!(size > 0, "VUID-VkBufferCreateInfo-size-00912", [], "the size is 0");
    let sparse = info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING);
    require!(!sparse, "VUID-VkBufferCreateInfo-flags-00915", [], "sparse buffers are not supported");
    if size > MAX_BUFFER_SIZE {
        return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into());
    }
    device.create(Buffer { size, placement: Placement::new(needs(device, info)) }, handle)
}

pub fn requirements(device: &Device, buffer: vk::Buffer, out: &mut vk::MemoryRequirements) -> Result {
    *out = needs_of::<Buffer>(
        &device.objects.read(),
        buffer,
        "VUID-vkGetBufferMemoryRequirements-buffer-parameter",
    )?
    .requirements(device);
    Ok(())
}

pub fn requirements2(
    device: &Device,
    info: &Input<vk::BufferMemoryRequirementsInfo2>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    needs_of::<Buffer>(
        &device.objects.read(),
        info.buffer,
        "VUID-VkBufferMemoryRequirementsInfo2-buffer-parameter",
    )?
    .answer(device, out)
}

pub fn requirements_of_info(
    device: &Device,
    info: &Input<vk::DeviceBufferMemoryRequirements>,
    out: &mut Output<vk::MemoryRequirements2>,
) -> Result {
    needs(device, present(info.create_info(), "VUID-VkDeviceBufferMemoryRequirements-pCreateInfo-parameter")?)
        .answer(device, out)
}

pub fn bind(device: &Device, infos: &[Input<vk::BindBufferMemoryInfo>]) -> Result {
    bind_all::<Buffer>(device, infos.iter().map(|info| (info.buffer, info.memory, info.memory_offset)))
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

pub struct BufferView {
    pub range: BufferRange,
    pub format: &'static Format,
}

object_kind!(BufferView, vk::BufferView, "buffer view", "VUID-vkDestroyBufferView-bufferView-parameter");

pub fn create_view(
    device: &Device,
    info: &Input<vk::BufferViewCreateInfo>,
    handle: &mut vk::BufferView,
) -> Result {
    let buffer = device.get(info.buffer, "VUID-VkBufferViewCreateInfo-buffer-parameter")?;
    let rules = ["VUID-VkBufferViewCreateInfo-buffer-00935", "VUID-VkBufferViewCreateInfo-offset-00931"];
    let range = BufferRange::new(buffer, info.offset, info.range, rules)?;
    device.create(BufferView { range, format: Format::for_texels(info.format)? }, handle)
}
