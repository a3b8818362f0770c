//! `VkDeviceMemory`.

mod address;
mod backing;
mod binding;
#[cfg(unix)]
pub mod fd;
mod heap;
mod mapping_cache;
#[cfg(windows)]
pub mod win32;

use std::ffi::c_void;

use softtensor_sys::vk::Handle as _;
use softtensor_tensor::Span;
use softtensor_tensor::os::SharedMemory;
use vk::{ExternalMemoryHandleTypeFlags as HandleType, MemoryAllocateFlags as Flags};

pub use address::{Address, AddressRequest, AddressSpace, Addressable, Addresses, CAPTURE_DATA_SIZE};
pub use backing::HOST_POINTER_ALIGNMENT;
pub use binding::{
    BindRules, Bindable, MemoryBinding, Region, Requirements, bind_all, bind_parts, give_status,
};
pub use heap::Heap;

use super::prelude::*;
use crate::core::capabilities::OPAQUE_HANDLE;
use backing::Backing;
#[cfg(unix)]
use fd as sharing;
use heap::Reservation;
#[cfg(windows)]
use win32 as sharing;

pub struct Memory {
    backing: Backing,
    pub size: u64,
    type_index: u32,
    properties: vk::MemoryPropertyFlags,
    flags: Flags,
    /// The type and the raw handle of a resource.
    dedicated_to: Option<(vk::ObjectType, u64)>,
    exports: HandleType,
    imported_from: HandleType,
    address: Address,
    reservation: Reservation,
}

object_kind!(
    Memory,
    vk::DeviceMemory,
    "memory",
    "VUID-vkFreeMemory-memory-parameter",
    fn on_destroy(memory: &Ref<Self>, device: &Device) {
        device.addresses.remove(memory);
        memory.reservation.release();
        if Ref::strong_count(memory) == 1 {
            return;
        }
        if matches!(memory.backing, Backing::Host(_)) {
            // The application may unmap its pages next, so wait for running commands. Later ones find no bytes.
            drop(device.memory_in_use.write());
        } else if device.is_idle() {
            // Resources may outlive their memory. Work in flight keeps the contents, though that is misuse.
            memory.backing.release_pages();
        }
    }
);

impl Addressable for Memory {
    fn address(&self) -> &Address {
        &self.address
    }
}

impl Object<Memory> {
    /// Empty once imported host memory is freed, because the application may then unmap it.
    pub fn span(&self) -> Span<'_> {
        let withdrawn = matches!(self.backing, Backing::Host(_)) && self.header().is_destroyed();
        if withdrawn { Span::EMPTY } else { self.backing.span().clamped(0, self.size as usize) }
    }

    pub fn is_dma_buf(&self) -> bool {
        self.imported_from == HandleType::DMA_BUF_EXT
    }

    /// Keeps a dma-buf coherent when the queue takes it from another device, or gives it back.
    pub fn change_owner(&self, device: &Device, is_acquired: bool) {
        if let Backing::Shared(shared) = &self.backing
            && let Err(cause) = shared.change_owner(is_acquired)
        {
            let text = format_args!("the kernel cannot synchronise the dma-buf of {self}: {cause}");
            device.reporter.warn_once("external-handle", &[self.header()], text);
        }
    }

    pub fn is_protected(&self) -> bool {
        self.properties.contains(vk::MemoryPropertyFlags::PROTECTED)
    }
}

pub fn allocate(
    device: &Device,
    info: &Input<vk::MemoryAllocateInfo>,
    handle: &mut vk::DeviceMemory,
) -> Result {
    let size = info.allocation_size;
    let type_index = info.memory_type_index;
    require!(
        size > 0,
        "VUID-VkMemoryAllocateInfo-allocationSize-07897",
        [],
        "allocationSize is 0, and must be positive"
    );
    let Some(&properties) = device.profile.memory_types.get(type_index as usize) else {
        return Err(invalid!(
            "VUID-vkAllocateMemory-pAllocateInfo-01714",
            [],
            "there is no memory type {type_index}; the device has {}",
            device.profile.memory_types.len()
        ));
    };
    let exports = info
        .chained::<vk::ExportMemoryAllocateInfo>()
        .map_or(HandleType::empty(), |export| export.handle_types);
    require!(
        OPAQUE_HANDLE.contains(exports),
        "VUID-VkExportMemoryAllocateInfo-handleTypes-09860",
        [],
        "memory can be exported as {OPAQUE_HANDLE:?} only, not as {exports:?}"
    );
    let flags = info.chained::<vk::MemoryAllocateFlagsInfo>().map_or(Flags::empty(), |chained| chained.flags);
    let captured = info
        .chained::<vk::MemoryOpaqueCaptureAddressAllocateInfo>()
        .map_or(0, |chained| chained.opaque_capture_address);
    let request = AddressRequest::new(flags.contains(Flags::DEVICE_ADDRESS_CAPTURE_REPLAY), captured);
    let dedicated_to = dedication(device, info)?;
    device.faults.allocate()?;
    let reservation = device.heap.reserve(size)?;
    let (backing, imported_from) = backing(device, info, exports)?;
    let address = Address::default();
    let memory = Memory {
        backing,
        size,
        type_index,
        properties,
        flags,
        dedicated_to,
        exports,
        imported_from,
        address,
        reservation,
    };
    let bytes = memory.backing.span().clamped(0, size as usize);
    device.notify(|observer| observer.memory_allocated(device, bytes, !imported_from.is_empty()));
    device.create_addressable(memory, request, handle)
}

/// Memory that the driver itself needs for a resource.
pub fn allocate_for(device: &Device, requirements: &Requirements) -> Result<vk::DeviceMemory> {
    let vk::MemoryRequirements { size, memory_type_bits, .. } = requirements.to_vulkan(device);
    let type_index = memory_type_bits.trailing_zeros();
    let memory = Memory {
        reservation: device.heap.reserve(size)?,
        backing: Backing::private(size as usize, &device.heap.mapping_cache)?,
        size,
        type_index,
        properties: device.profile.memory_types[type_index as usize],
        flags: Flags::empty(),
        dedicated_to: None,
        exports: HandleType::empty(),
        imported_from: HandleType::empty(),
        address: Address::default(),
    };
    device.notify(|observer| observer.memory_allocated(device, memory.backing.span(), false));
    device.objects.insert(memory)
}

fn dedication(
    device: &Device,
    info: &Input<vk::MemoryAllocateInfo>,
) -> Result<Option<(vk::ObjectType, u64)>> {
    if let Some(chained) = info.chained::<vk::MemoryDedicatedAllocateInfoTensorARM>()
        && let Some(tensor) = device
            .get_optional(chained.tensor, "VUID-VkMemoryDedicatedAllocateInfoTensorARM-tensor-parameter")?
    {
        let size = info.allocation_size;
        let needed = tensor.memory_binding().requirements.size;
        advise!(
            device.reporter,
            size == needed,
            "VUID-VkMemoryDedicatedAllocateInfoTensorARM-allocationSize-09710",
            [tensor],
            "{tensor} needs {needed} bytes, but its dedicated allocation has {size}"
        );
        return Ok(Some((vk::ObjectType::TENSOR_ARM, chained.tensor.as_raw())));
    }
    let Some(chained) = info.chained::<vk::MemoryDedicatedAllocateInfo>() else { return Ok(None) };
    let named =
        [(vk::ObjectType::IMAGE, chained.image.as_raw()), (vk::ObjectType::BUFFER, chained.buffer.as_raw())];
    Ok(named.into_iter().find(|&(_, handle)| handle != 0))
}

fn backing(
    device: &Device,
    info: &Input<vk::MemoryAllocateInfo>,
    exports: HandleType,
) -> Result<(Backing, HandleType)> {
    let size = info.allocation_size as usize;
    if let Some((shared, handle_type)) = sharing::import(info)? {
        return Ok((Backing::Shared(shared), handle_type));
    }
    if let Some(import) =
        info.chained::<vk::ImportMemoryHostPointerInfoEXT>().filter(|import| !import.handle_type.is_empty())
    {
        expect_handle_type(import.handle_type, HandleType::HOST_ALLOCATION_EXT)?;
        let pointer = import.p_host_pointer;
        require!(
            (pointer.addr() as u64).is_multiple_of(HOST_POINTER_ALIGNMENT),
            "VUID-VkImportMemoryHostPointerInfoEXT-pHostPointer-01749",
            [],
            "{pointer:p} is not a multiple of {HOST_POINTER_ALIGNMENT}"
        );
        return Ok((Backing::import_host(pointer, size)?, import.handle_type));
    }
    let backing = if exports.is_empty() {
        Backing::private(size, &device.heap.mapping_cache)?
    } else {
        Backing::Shared(sharing::create(info)?)
    };
    Ok((backing, HandleType::empty()))
}

fn expect_handle_type(given: HandleType, supported: HandleType) -> Result {
    if !given.as_raw().is_power_of_two() || !supported.contains(given) {
        let text =
            format!("memory cannot be imported from a handle of type {given:?}, only from {supported:?}");
        return Err(Error::unsupported(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, text));
    }
    Ok(())
}

pub fn map(
    device: &Device,
    memory: vk::DeviceMemory,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
    pointer: &mut *mut c_void,
) -> Result {
    let memory = device.get(memory, "VUID-vkMapMemory-memory-parameter")?;
    let total = memory.size;
    let index = memory.type_index;
    require!(
        memory.properties.contains(vk::MemoryPropertyFlags::HOST_VISIBLE),
        "VUID-vkMapMemory-memory-00682",
        [memory],
        "{memory} is of type {index}, which is not host-visible"
    );
    require!(
        offset < total,
        "VUID-vkMapMemory-offset-00679",
        [memory],
        "offset {offset} is outside the {total} bytes of {memory}"
    );
    require!(
        size == vk::WHOLE_SIZE || size <= total - offset,
        "VUID-vkMapMemory-size-00681",
        [memory],
        "{size} bytes at offset {offset} exceed the {total} bytes of {memory}"
    );
    *pointer = memory.span().clamped(offset as usize, 0).as_ptr().cast();
    Ok(())
}

/// Memory stays mapped, because the device is the host.
pub fn unmap(device: &Device, memory: vk::DeviceMemory) -> Result {
    device.get(memory, "VUID-vkUnmapMemory-memory-parameter").map(drop)
}

/// Flushes or invalidates. All memory is coherent, so there is only the handle to check.
pub fn synchronize_ranges(device: &Device, ranges: &[Input<vk::MappedMemoryRange>]) -> Result {
    ranges
        .iter()
        .try_for_each(|range| device.get(range.memory, "VUID-VkMappedMemoryRange-memory-parameter").map(drop))
}

pub fn commitment(device: &Device, memory: vk::DeviceMemory, bytes: &mut u64) -> Result {
    *bytes = device.get(memory, "VUID-vkGetDeviceMemoryCommitment-memory-parameter")?.size;
    Ok(())
}

pub fn capture_address(
    device: &Device,
    info: &Input<vk::DeviceMemoryOpaqueCaptureAddressInfo>,
) -> Result<u64> {
    device
        .addresses
        .address_of(&device.get(info.memory, "VUID-VkDeviceMemoryOpaqueCaptureAddressInfo-memory-parameter")?)
}

/// Memory that cannot be exported as `handle_type` breaks the rule `vuid`.
fn exportable<'a>(
    memory: &'a Ref<Memory>,
    handle_type: HandleType,
    vuid: &'static str,
) -> Result<&'a SharedMemory> {
    match &memory.backing {
        Backing::Shared(shared) if handle_type == OPAQUE_HANDLE && !memory.is_dma_buf() => Ok(shared),
        _ => Err(invalid!(vuid, [memory], "{memory} was not allocated for export as {handle_type:?}")),
    }
}

pub fn host_pointer_properties(
    device: &Device,
    handle_type: HandleType,
    pointer: *const c_void,
    properties: &mut Output<vk::MemoryHostPointerPropertiesEXT>,
) -> Result {
    expect_handle_type(handle_type, HandleType::HOST_ALLOCATION_EXT)?;
    Backing::import_host(pointer.cast_mut(), 1)?;
    properties.memory_type_bits = device.profile.type_bits(vk::MemoryPropertyFlags::HOST_VISIBLE, false);
    Ok(())
}
