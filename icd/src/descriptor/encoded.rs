//! Descriptors as bytes in application memory, for descriptor buffers and heaps.
//!
//! They hold device addresses and plain values, never a pointer. Decoding checks everything, so forged or stale
//! bytes act as a null descriptor at worst.

use std::cell::Cell;
use std::iter;

use bytemuck::{Pod, Zeroable, bytes_of};
use softtensor_image::View;
use softtensor_tensor::{Span, TensorRef};
use vk::DescriptorType as Type;

use super::update::{SourceKind, type_name};
use crate::format::Format;
use crate::image::view::{ImageView, Selection};
use crate::memory::{Addressee, Addresses};
use crate::physical::PhysicalDevice;
use crate::prelude::*;
use crate::sampler::Sampler;
use crate::tensor::Tensor;
use crate::tensor::view::TensorView;

pub const ENCODED_SIZE: usize = softtensor_shader::DESCRIPTOR_SIZE as usize;
const _: () = assert!(size_of::<Encoded>() == ENCODED_SIZE && size_of::<Sampler>() == ENCODED_SIZE);

/// Any descriptor but a sampler. All zeros is the null descriptor.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Encoded {
    /// Of the first byte of a buffer, or of a tensor or an image as an object.
    address: u64,
    format: i64,
    /// The size of a buffer and a zero, or an image's [`Selection`].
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

impl Encoded {
    fn buffer(address: u64, size: u64, format: vk::Format) -> Self {
        Self { address, format: format.as_raw().into(), detail: [size, 0] }
    }

    fn tensor(device: &Device, view: &TensorView) -> Result<Self> {
        let address = device.addresses.address_of(&view.tensor)?;
        Ok(Self { address, format: view.format.format.vulkan.as_raw().into(), detail: [0; 2] })
    }

    fn image(device: &Device, view: &ImageView) -> Result<Self> {
        let address = device.addresses.address_of(&view.image)?;
        Ok(Self {
            address,
            format: view.format.vulkan.as_raw().into(),
            detail: bytemuck::cast(view.selection),
        })
    }

    fn format(&self) -> Option<&'static Format> {
        Format::find(vk::Format::from_raw(self.format as i32))
    }

    pub fn as_buffer<'a>(&self, addresses: &'a Addresses) -> Span<'a> {
        addresses.span(self.address, self.detail[0])
    }

    pub fn tensor_object<'a>(&self, addresses: &'a Addresses) -> Option<&'a Ref<Tensor>> {
        if let Addressee::Tensor(tensor) = addresses.get(self.address)? { Some(tensor) } else { None }
    }

    pub fn as_tensor<'a>(&self, addresses: &'a Addresses) -> Option<TensorRef<'a>> {
        self.tensor_object(addresses)?.elements(self.format()?.as_tensor_format()?.element)
    }

    /// An image or a texel buffer.
    pub fn as_texels<'a>(&self, addresses: &'a Addresses) -> Option<View<'a>> {
        match addresses.get(self.address) {
            Some(Addressee::Image(image)) => {
                bytemuck::cast::<_, Selection>(self.detail).of(image, self.format()?)
            }
            _ => View::texel_buffer(self.as_buffer(addresses), self.format()?.texel(false)?),
        }
    }
}

pub fn size_of_type(_: &PhysicalDevice, ty: Type) -> Result<u64> {
    Ok(encoded_size(ty).unwrap_or(0) as u64)
}

/// For a descriptor buffer.
pub fn get(device: &Device, info: &Input<vk::DescriptorGetInfoEXT>, out: &mut [u8]) -> Result {
    let (ty, data) = (info.ty, info.data());
    let size = encoded_size(ty).filter(|&size| size >= ENCODED_SIZE);
    let size = size.ok_or_else(|| {
        invalid!("VUID-VkDescriptorGetInfoEXT-type-08018", [], "{} has no descriptor to get", type_name(ty))
    })?;
    require!(
        out.len() >= size,
        "VUID-vkGetDescriptorEXT-dataSize-08125",
        [],
        "a descriptor of type {} takes {size} bytes, not {}",
        type_name(ty),
        out.len()
    );
    let sampler = |handle| {
        device.get(handle, "VUID-VkDescriptorGetInfoEXT-type-08019").map(|sampler| bytemuck::cast(**sampler))
    };
    // The members of the union that are of one kind are the same pointer.
    let encoded = match SourceKind::of(ty) {
        _ if ty == Type::SAMPLER => {
            Some(sampler(*present(data.sampler(), "VUID-VkDescriptorGetInfoEXT-pSampler-parameter")?)?)
        }
        SourceKind::Buffer => {
            data.storage_buffer().map(|info| Encoded::buffer(info.address, info.range, vk::Format::UNDEFINED))
        }
        SourceKind::TexelBuffer => {
            data.storage_texel_buffer().map(|info| Encoded::buffer(info.address, info.range, info.format))
        }
        SourceKind::Tensor => {
            let view = present(
                info.chained::<vk::DescriptorGetTensorInfoARM>(),
                "VUID-VkDescriptorGetInfoEXT-type-09701",
            )?
            .tensor_view;
            let view = device.get_optional(view, "VUID-VkDescriptorGetTensorInfoARM-tensorView-parameter")?;
            if view.is_none() {
                device.expect_feature(
                    "nullDescriptor",
                    "VUID-VkDescriptorGetTensorInfoARM-nullDescriptor-09899",
                );
            }
            view.map(|view| Encoded::tensor(device, &view)).transpose()?
        }
        SourceKind::Image | SourceKind::Bytes => {
            let info = data.sampled_image().copied().unwrap_or_default();
            if ty == Type::COMBINED_IMAGE_SAMPLER {
                out[ENCODED_SIZE..size].copy_from_slice(bytes_of::<Encoded>(&sampler(info.sampler)?));
            }
            let view = device.get_optional(info.image_view, "VUID-VkDescriptorGetInfoEXT-type-08022")?;
            view.map(|view| Encoded::image(device, &view)).transpose()?
        }
    };
    out[..ENCODED_SIZE].copy_from_slice(bytes_of(&encoded.unwrap_or(Encoded::zeroed())));
    Ok(())
}

/// Copies `bytes` to the start of a range that the application lent, which the rule `vuid` needs to have room.
pub fn store(out: &[Cell<u8>], bytes: &[u8], vuid: &'static str) -> Result {
    require!(
        out.len() >= bytes.len(),
        vuid,
        [],
        "{} bytes are to be written, but the range has {}",
        bytes.len(),
        out.len()
    );
    iter::zip(out, bytes).for_each(|(cell, &byte)| cell.set(byte));
    Ok(())
}

/// For a heap.
pub fn write_samplers(
    _: &Device,
    infos: &[Input<vk::SamplerCreateInfo>],
    ranges: &[Input<vk::HostAddressRangeEXT>],
) -> Result {
    iter::zip(infos, ranges).try_for_each(|(info, range)| {
        store(range.address(), bytes_of(&Sampler::new(info)), "VUID-vkWriteSamplerDescriptorsEXT-size-11203")
    })
}

/// For a heap.
pub fn write_resources(
    device: &Device,
    infos: &[Input<vk::ResourceDescriptorInfoEXT>],
    ranges: &[Input<vk::HostAddressRangeEXT>],
) -> Result {
    for (info, range) in iter::zip(infos, ranges) {
        let data = info.data();
        let encoded = match SourceKind::of(info.ty) {
            SourceKind::Buffer if matches!(info.ty, Type::UNIFORM_BUFFER | Type::STORAGE_BUFFER) => data
                .address_range()
                .map(|range| Encoded::buffer(range.address, range.size, vk::Format::UNDEFINED)),
            SourceKind::TexelBuffer => data.texel_buffer().map(|info| {
                Encoded::buffer(info.address_range.address, info.address_range.size, info.format)
            }),
            SourceKind::Tensor => data
                .tensor_arm()
                .map(|info| Encoded::tensor(device, &TensorView::new(device, info)?))
                .transpose()?,
            SourceKind::Image
                if matches!(info.ty, Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT) =>
            {
                let info = data.image().and_then(|info| info.view());
                info.map(|info| Encoded::image(device, &ImageView::new(device, info)?)).transpose()?
            }
            _ => {
                return Err(invalid!(
                    "VUID-VkResourceDescriptorInfoEXT-type-11210",
                    [],
                    "a resource heap holds no {}",
                    type_name(info.ty)
                ));
            }
        };
        store(
            range.address(),
            bytes_of(&encoded.unwrap_or(Encoded::zeroed())),
            "VUID-vkWriteResourceDescriptorsEXT-size-11207",
        )?;
    }
    Ok(())
}
