//! Device memory and buffers.

use std::ffi::c_void;

use bytemuck::Pod;

use crate::*;

/// Memory that tests can read and write without flushes.
pub const HOST: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    vk::MemoryPropertyFlags::HOST_VISIBLE.as_raw() | vk::MemoryPropertyFlags::HOST_COHERENT.as_raw(),
);

/// An allocation, mapped if its type allows.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub handle: vk::DeviceMemory,
    pub size: u64,
    mapping: Option<usize>,
}

impl Memory {
    pub fn is_mapped(&self) -> bool {
        self.mapping.is_some()
    }

    /// The host address of a range.
    pub fn at(&self, offset: u64, bytes: usize) -> *mut u8 {
        assert!(offset + bytes as u64 <= self.size);
        (self.mapping.expect("the memory is not host-visible") + offset as usize) as *mut u8
    }

    pub fn write<T: Pod>(&self, offset: u64, data: &[T]) {
        unsafe { self.at(offset, size_of_val(data)).copy_from(data.as_ptr().cast(), size_of_val(data)) }
    }

    pub fn read<T: Pod>(&self, offset: u64, count: usize) -> Vec<T> {
        let bytes = count * size_of::<T>();
        bytemuck::pod_collect_to_vec(unsafe { std::slice::from_raw_parts(self.at(offset, bytes), bytes) })
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.read(0, self.size as usize)
    }

    pub fn fill(&self, byte: u8) {
        unsafe { self.at(0, self.size as usize).write_bytes(byte, self.size as usize) }
    }
}

/// A buffer at the start of its own host-visible allocation.
#[derive(Clone, Copy, Debug)]
pub struct Buffer {
    pub handle: vk::Buffer,
    pub memory: Memory,
    pub size: u64,
    pub address: vk::DeviceAddress,
}

impl Buffer {
    pub fn read<T: Pod>(&self) -> Vec<T> {
        self.memory.read(0, self.size as usize / size_of::<T>())
    }
}

impl Device {
    /// The first allowed type with these properties.
    pub fn try_memory_type(&self, allowed: u32, wanted: vk::MemoryPropertyFlags) -> VkResult<u32> {
        (0..self.memory_types.len() as u32)
            .find(|&index| allowed >> index & 1 == 1 && self.memory_types[index as usize].contains(wanted))
            .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)
    }

    pub fn try_allocate(&self, size: u64, memory_type_index: u32, p_next: *const c_void) -> VkResult<Memory> {
        let info = info!(MemoryAllocateInfo { p_next, allocation_size: size, memory_type_index });
        let handle = self.own(unsafe { self.allocate_memory(&info, None) }?);
        let mapping = match self.memory_types[memory_type_index as usize].contains(HOST) {
            true => Some(unsafe { self.map_memory(handle, 0, vk::WHOLE_SIZE, Default::default()) }? as usize),
            false => None,
        };
        Ok(Memory { handle, size, mapping })
    }

    /// Host-visible memory that meets the requirements.
    pub fn try_allocate_with(
        &self,
        needs: vk::MemoryRequirements,
        p_next: *const c_void,
    ) -> VkResult<Memory> {
        self.try_allocate(needs.size, self.try_memory_type(needs.memory_type_bits, HOST)?, p_next)
    }

    pub fn try_unbound_buffer(
        &self,
        size: u64,
        usage: vk::BufferUsageFlags,
    ) -> VkResult<(vk::Buffer, vk::MemoryRequirements)> {
        let buffer = self.own(unsafe { self.create_buffer(&info!(BufferCreateInfo { size, usage }), None) }?);
        Ok((buffer, unsafe { self.get_buffer_memory_requirements(buffer) }))
    }

    pub fn try_buffer_for(&self, size: u64, usage: vk::BufferUsageFlags) -> VkResult<Buffer> {
        let (handle, needs) =
            self.try_unbound_buffer(size, usage | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS)?;
        let flags = info!(MemoryAllocateFlagsInfo { flags: vk::MemoryAllocateFlags::DEVICE_ADDRESS });
        let memory = self.try_allocate_with(needs, next(&flags))?;
        memory.fill(0);
        unsafe { self.bind_buffer_memory(handle, memory.handle, 0) }?;
        let address =
            unsafe { self.get_buffer_device_address(&info!(BufferDeviceAddressInfo { buffer: handle })) };
        Ok(Buffer { handle, memory, size, address })
    }
}
