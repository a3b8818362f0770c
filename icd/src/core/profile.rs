//! The choices that Vulkan leaves to a device, made once kindly and once as harshly as is legal.

use softtensor_sys::vk::{self, MemoryPropertyFlags as Memory};

use super::limits::MAX_IMAGE_EXTENT;

const HOST: u32 =
    Memory::HOST_VISIBLE.as_raw() | Memory::HOST_COHERENT.as_raw() | Memory::HOST_CACHED.as_raw();
const LOCAL: u32 = Memory::DEVICE_LOCAL.as_raw();
const UNIFIED: Memory = Memory::from_raw(LOCAL | HOST);

pub struct Profile {
    pub device_name: &'static str,
    /// Tensors and sessions can use only the device-local ones.
    pub memory_types: &'static [Memory],
    /// Of tensors, images and sessions in memory.
    pub resource_alignment: u64,
    pub buffer_alignment: u64,
    /// Of the offsets in buffer descriptors.
    pub descriptor_offset_alignment: u64,
    /// Unused bytes before the data of a tensor or an image in optimal tiling.
    pub optimal_prefix: usize,
    pads_rows: bool,
    /// Resources that can be shared through these handle types need an allocation of their own.
    pub dedicated_handle_types: vk::ExternalMemoryHandleTypeFlags,
    /// Whether descriptor pools run out at the size that they were created with.
    pub exact_pools: bool,
}

pub static DEFAULT: Profile = Profile {
    device_name: "Softtensor",
    memory_types: &[UNIFIED],
    resource_alignment: 64,
    buffer_alignment: 64,
    descriptor_offset_alignment: 16,
    optimal_prefix: 0,
    pads_rows: false,
    dedicated_handle_types: vk::ExternalMemoryHandleTypeFlags::empty(),
    exact_pools: false,
};

pub static STRICT: Profile = Profile {
    device_name: "Softtensor (strict)",
    memory_types: &[
        Memory::DEVICE_LOCAL,
        Memory::from_raw(HOST),
        UNIFIED,
        Memory::from_raw(LOCAL | Memory::PROTECTED.as_raw()),
    ],
    resource_alignment: 4096,
    buffer_alignment: 256,
    descriptor_offset_alignment: 256,
    optimal_prefix: 64,
    pads_rows: true,
    dedicated_handle_types: super::capabilities::OPAQUE_HANDLE,
    exact_pools: true,
};

impl Profile {
    /// The distance between rows of `row_bytes`, where the device chooses it.
    pub fn row_pitch(&self, row_bytes: usize) -> usize {
        // With padding, the largest image would have slices of over 4 GiB, which 32-bit offsets do not reach.
        const LONGEST_IMAGE_ROW: usize = 16 * MAX_IMAGE_EXTENT as usize;
        if self.pads_rows && row_bytes != LONGEST_IMAGE_ROW {
            (row_bytes + 1).next_multiple_of(16)
        } else {
            row_bytes
        }
    }

    pub fn has_protected_memory(&self) -> bool {
        self.type_bits(Memory::PROTECTED, true) != 0
    }

    /// The memory types that have `flags`, among the protected or the unprotected ones.
    pub fn type_bits(&self, flags: Memory, protected: bool) -> u32 {
        let fits = |types: &Memory| types.contains(flags) && types.contains(Memory::PROTECTED) == protected;
        self.memory_types.iter().enumerate().map(|(index, types)| u32::from(fits(types)) << index).sum()
    }
}
