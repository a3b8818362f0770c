//! Descriptors as bytes in application memory, for descriptor buffers and heaps.
//!
//! They hold device addresses and plain values, never a pointer. Decoding checks everything, so forged or stale
//! bytes act as a null descriptor at worst.

use std::cell::Cell;
use std::iter;

use bytemuck::{Pod, Zeroable, bytes_of};
use softtensor_image::View;
use softtensor_tensor::{BackedTensor, Span};
use vk::DescriptorType as Type;
use vk::Handle as _;

use super::update::{InfoKind, type_name};
use crate::core::format::Format;
use crate::core::handle::Header;
use crate::objects::image::Image;
use crate::objects::image_view::{ImageView, ViewParameters};
use crate::objects::memory::Addresses;
use crate::objects::object::AnyRef;
use crate::objects::physical_device::PhysicalDevice;
use crate::objects::prelude::*;
use crate::objects::sampler::Sampler;
use crate::objects::tensor::Tensor;
use crate::objects::tensor_view::TensorView;

pub const ENCODED_SIZE: usize = softtensor_shader::DESCRIPTOR_SIZE as usize;
const _: () = assert!(size_of::<EncodedDescriptor>() == ENCODED_SIZE && size_of::<Sampler>() == ENCODED_SIZE);

/// Any descriptor but a sampler. All zeros is the null descriptor.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct EncodedDescriptor {
    /// Of the first byte of a buffer, or of a tensor or an image as an object.
    address: u64,
    format: i64,
    /// The size of a buffer and a zero, or an image's [`ViewParameters`].
    detail: [u64; 2],
}

/// The bytes of one descriptor, or of one byte of an inline block. `None` for a type that the device lacks.
pub fn encoded_size(ty: Type) -> Option<usize> {
    match ty {
        Type::COMBINED_IMAGE_SAMPLER => Some(2 * ENCODED_SIZE),
        Type::INLINE_UNIFORM_BLOCK => Some(1),
        _ => ((Type::SAMPLER..=Type::INPUT_ATTACHMENT).contains(&ty) || ty == Type::TENSOR_ARM)
            .then_some(ENCODED_SIZE),
    }
}

impl EncodedDescriptor {
    fn buffer(address: u64, size: u64, format: vk::Format) -> Self {
        Self { address, format: format.as_raw().into(), detail: [size, 0] }
    }

    fn tensor(device: &Device, tensor: &Ref<Tensor>, format: vk::Format) -> Result<Self> {
        Ok(Self {
            address: device.addresses.address_of(tensor)?,
            format: format.as_raw().into(),
            detail: [0; 2],
        })
    }

    fn image(device: &Device, view: &ImageView) -> Result<Self> {
        let address = device.addresses.address_of(&view.image)?;
        let format = view.format.vulkan.as_raw().into();
        Ok(Self { address, format, detail: bytemuck::cast(view.parameters) })
    }

    /// Whether it refers to memory, a tensor or an image that the application has freed or destroyed.
    pub fn is_stale(&self, addresses: &Addresses) -> bool {
        let object = addresses.get(self.address);
        object.map_or_else(|| addresses.was_freed(self.address), |object| object.dead_object().is_some())
    }

    /// The memory, tensor or image that it refers to, and whether that is protected.
    pub fn protection<'a>(&self, addresses: &'a Addresses) -> Option<(&'a Header, bool)> {
        if let Some((_, memory)) = addresses.memory(self.address) {
            return Some((memory.header(), memory.is_protected()));
        }
        let object = addresses.get(self.address)?;
        let (header, memory_binding) = match object.get::<Tensor>() {
            Some(tensor) => tensor.with_memory_binding(),
            None => object.get::<Image>()?.with_memory_binding(),
        };
        Some((header, memory_binding.requirements.protected))
    }

    fn format(&self) -> Option<&'static Format> {
        Format::find(vk::Format::from_raw(self.format as i32))
    }

    pub fn as_buffer<'a>(&self, addresses: &'a Addresses) -> Span<'a> {
        addresses.span(self.address, self.detail[0])
    }

    pub fn tensor_object<'a>(&self, addresses: &'a Addresses) -> Option<&'a Object<Tensor>> {
        addresses.get(self.address)?.get()
    }

    pub fn as_tensor<'a>(&self, addresses: &'a Addresses) -> Option<BackedTensor<'a>> {
        self.tensor_object(addresses)?.elements(self.format()?.as_tensor_format()?.element)
    }

    /// An image or a texel buffer.
    pub fn as_texels<'a>(&self, addresses: &'a Addresses) -> Option<View<'a>> {
        match addresses.get(self.address).and_then(AnyRef::get::<Image>) {
            Some(image) => bytemuck::cast::<_, ViewParameters>(self.detail).of(image, self.format()?),
            _ => View::texel_buffer(self.as_buffer(addresses), self.format()?.texel(false)?),
        }
    }
}

pub fn size_of_type(_: &PhysicalDevice, ty: Type) -> Result<u64> {
    Ok(encoded_size(ty).unwrap_or(0) as u64)
}

/// For a descriptor buffer.
pub fn get(device: &Device, info: &Input<vk::DescriptorGetInfoEXT>, out: &mut [u8]) -> Result {
    let ty = info.ty;
    let data = info.data();
    let Some(size) = encoded_size(ty).filter(|&size| size >= ENCODED_SIZE) else {
        return Err(invalid!(
            "VUID-VkDescriptorGetInfoEXT-type-08018",
            [],
            "{} has no descriptor to get",
            type_name(ty)
        ));
    };
    require!(
        size <= out.len(),
        "VUID-vkGetDescriptorEXT-dataSize-08125",
        [],
        "a descriptor of type {} takes {size} bytes, not {}",
        type_name(ty),
        out.len()
    );
    // The members of the union that are of one kind are the same pointer.
    let (range, format) = match InfoKind::of(ty) {
        InfoKind::Buffer => (data.storage_buffer(), vk::Format::UNDEFINED),
        InfoKind::TexelBuffer => (
            data.storage_texel_buffer(),
            data.storage_texel_buffer().map(|info| info.format).unwrap_or_default(),
        ),
        InfoKind::Tensor => return get_tensor(device, info, out),
        InfoKind::Image | InfoKind::Bytes => return get_image(device, info, out),
    };
    let (address, size) = range.map_or((0, 0), |info| (info.address, info.range));
    put(EncodedDescriptor::buffer(address, size, format), out)
}

fn put(encoded: EncodedDescriptor, out: &mut [u8]) -> Result {
    out[..ENCODED_SIZE].copy_from_slice(bytes_of(&encoded));
    Ok(())
}

fn get_tensor(device: &Device, info: &Input<vk::DescriptorGetInfoEXT>, out: &mut [u8]) -> Result {
    let chained = info.chained::<vk::DescriptorGetTensorInfoARM>();
    let view = present(chained, "VUID-VkDescriptorGetInfoEXT-type-09701")?.tensor_view;
    if view.is_null() {
        device.expect_feature("nullDescriptor", "VUID-VkDescriptorGetTensorInfoARM-nullDescriptor-09899");
        return put(EncodedDescriptor::default(), out);
    }
    let objects = device.objects.read();
    let view = objects.get(view, "VUID-VkDescriptorGetTensorInfoARM-tensorView-parameter")?;
    put(EncodedDescriptor::tensor(device, &view.tensor, view.format.format.vulkan)?, out)
}

/// An image, a sampler or both.
fn get_image(device: &Device, info: &Input<vk::DescriptorGetInfoEXT>, out: &mut [u8]) -> Result {
    let objects = device.objects.read();
    let data = info.data();
    let put_sampler = |handle: vk::Sampler, out: &mut [u8]| {
        put(bytemuck::cast(**objects.get(handle, "VUID-VkDescriptorGetInfoEXT-type-08019")?), out)
    };
    if info.ty == Type::SAMPLER {
        return put_sampler(*present(data.sampler(), "VUID-VkDescriptorGetInfoEXT-pSampler-parameter")?, out);
    }
    let vk::DescriptorImageInfo { sampler, image_view, .. } =
        data.sampled_image().copied().unwrap_or_default();
    if info.ty == Type::COMBINED_IMAGE_SAMPLER {
        put_sampler(sampler, &mut out[ENCODED_SIZE..])?;
    }
    if image_view.is_null() {
        return put(EncodedDescriptor::default(), out);
    }
    let view = objects.get(image_view, "VUID-VkDescriptorGetInfoEXT-type-08022")?;
    put(EncodedDescriptor::image(device, view)?, out)
}

/// Copies `value` to the start of a range that the application lent, which the rule `vuid` needs to have room.
pub fn store<T: Pod>(out: &[Cell<u8>], value: T, vuid: &'static str) -> Result {
    let size = size_of::<T>();
    require!(size <= out.len(), vuid, [], "{size} bytes are to be written, but the range has {}", out.len());
    iter::zip(out, bytes_of(&value)).for_each(|(cell, &byte)| cell.set(byte));
    Ok(())
}

/// For a heap.
pub fn write_samplers(
    _: &Device,
    infos: &[Input<vk::SamplerCreateInfo>],
    ranges: &[Input<vk::HostAddressRangeEXT>],
) -> Result {
    iter::zip(infos, ranges).try_for_each(|(info, range)| {
        store(range.address(), Sampler::new(info), "VUID-vkWriteSamplerDescriptorsEXT-size-11203")
    })
}

/// For a heap.
pub fn write_resources(
    device: &Device,
    infos: &[Input<vk::ResourceDescriptorInfoEXT>],
    ranges: &[Input<vk::HostAddressRangeEXT>],
) -> Result {
    iter::zip(infos, ranges).try_for_each(|(info, range)| {
        store(
            range.address(),
            encode_for_heap(device, info)?,
            "VUID-vkWriteResourceDescriptorsEXT-size-11207",
        )
    })
}

fn encode_for_heap(
    device: &Device,
    info: &Input<vk::ResourceDescriptorInfoEXT>,
) -> Result<EncodedDescriptor> {
    let data = info.data();
    let encoded = match info.ty {
        Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER => data
            .address_range()
            .map(|range| EncodedDescriptor::buffer(range.address, range.size, vk::Format::UNDEFINED)),
        Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => data.texel_buffer().map(|info| {
            EncodedDescriptor::buffer(info.address_range.address, info.address_range.size, info.format)
        }),
        Type::TENSOR_ARM => data
            .tensor_arm()
            .map(|info| {
                EncodedDescriptor::tensor(device, &TensorView::new(device, info)?.tensor, info.format)
            })
            .transpose()?,
        Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT => {
            let info = data.image().and_then(|info| info.view());
            info.map(|info| EncodedDescriptor::image(device, &ImageView::new(device, info)?)).transpose()?
        }
        ty => {
            let vuid = "VUID-VkResourceDescriptorInfoEXT-type-11210";
            return Err(invalid!(vuid, [], "a resource heap holds no {}", type_name(ty)));
        }
    };
    Ok(encoded.unwrap_or_default())
}
