//! Opaque capture data, with which a replay gets the same descriptor bytes as its capture.
//!
//! For a tensor or an image it is the object's address. Descriptors take nothing else from any object that
//! could differ between runs, so for buffers, views and samplers it is zero.

use std::ffi::c_void;
use std::iter;

use vk::TensorCreateFlagsARM as TensorFlags;

use super::encoded::store;
use crate::objects::prelude::*;

fn put(command: &str, out: *mut c_void, value: u64) -> Result {
    require!(!out.is_null(), format!("VUID-{command}-pData-parameter"), [], "pData is null");
    // SAFETY: the application vouches for as many bytes as the device's properties say that captured data has.
    unsafe { out.cast::<u64>().write_unaligned(value) };
    Ok(())
}

pub fn buffer(
    device: &Device,
    info: &Input<vk::BufferCaptureDescriptorDataInfoEXT>,
    out: *mut c_void,
) -> Result {
    device.get(info.buffer, "VUID-VkBufferCaptureDescriptorDataInfoEXT-buffer-parameter")?;
    put("vkGetBufferOpaqueCaptureDescriptorDataEXT", out, 0)
}

pub fn image_view(
    device: &Device,
    info: &Input<vk::ImageViewCaptureDescriptorDataInfoEXT>,
    out: *mut c_void,
) -> Result {
    device.get(info.image_view, "VUID-VkImageViewCaptureDescriptorDataInfoEXT-imageView-parameter")?;
    put("vkGetImageViewOpaqueCaptureDescriptorDataEXT", out, 0)
}

pub fn sampler(
    device: &Device,
    info: &Input<vk::SamplerCaptureDescriptorDataInfoEXT>,
    out: *mut c_void,
) -> Result {
    device.get(info.sampler, "VUID-VkSamplerCaptureDescriptorDataInfoEXT-sampler-parameter")?;
    put("vkGetSamplerOpaqueCaptureDescriptorDataEXT", out, 0)
}

fn tensor_address(
    device: &Device,
    tensor: vk::TensorARM,
    flag: TensorFlags,
    [live, flagged]: [&'static str; 2],
) -> Result<u64> {
    let tensor = device.get(tensor, live)?;
    require!(
        tensor.flags.contains(flag),
        flagged,
        [tensor],
        "{tensor} was created without the capture/replay flag"
    );
    device.addresses.address_of(&tensor)
}

fn expect_tensor_capture(device: &Device, vuid: &str) {
    for feature in ["descriptorBufferCaptureReplay", "descriptorBufferTensorDescriptors"] {
        device.expect_feature(feature, vuid);
    }
}

pub fn tensor(
    device: &Device,
    info: &Input<vk::TensorCaptureDescriptorDataInfoARM>,
    out: *mut c_void,
) -> Result {
    expect_tensor_capture(
        device,
        "VUID-vkGetTensorOpaqueCaptureDescriptorDataARM-descriptorBufferCaptureReplay-09702",
    );
    let rules = [
        "VUID-VkTensorCaptureDescriptorDataInfoARM-tensor-parameter",
        "VUID-VkTensorCaptureDescriptorDataInfoARM-tensor-09705",
    ];
    let address = tensor_address(device, info.tensor, TensorFlags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY, rules)?;
    put("vkGetTensorOpaqueCaptureDescriptorDataARM", out, address)
}

pub fn tensor_view(
    device: &Device,
    info: &Input<vk::TensorViewCaptureDescriptorDataInfoARM>,
    out: *mut c_void,
) -> Result {
    expect_tensor_capture(
        device,
        "VUID-vkGetTensorViewOpaqueCaptureDescriptorDataARM-descriptorBufferCaptureReplay-09706",
    );
    let view =
        device.get(info.tensor_view, "VUID-VkTensorViewCaptureDescriptorDataInfoARM-tensorView-parameter")?;
    let flagged = view.flags.contains(vk::TensorViewCreateFlagsARM::DESCRIPTOR_BUFFER_CAPTURE_REPLAY);
    advise!(
        device.reporter,
        flagged,
        "VUID-VkTensorViewCaptureDescriptorDataInfoARM-tensorView-09709",
        [view],
        "{view} was created without the capture/replay flag"
    );
    put("vkGetTensorViewOpaqueCaptureDescriptorDataARM", out, 0)
}

pub fn image(
    device: &Device,
    info: &Input<vk::ImageCaptureDescriptorDataInfoEXT>,
    out: *mut c_void,
) -> Result {
    let image = device.get(info.image, "VUID-VkImageCaptureDescriptorDataInfoEXT-image-parameter")?;
    put("vkGetImageOpaqueCaptureDescriptorDataEXT", out, device.addresses.address_of(&image)?)
}

pub fn heap_tensors(
    device: &Device,
    tensors: &[vk::TensorARM],
    ranges: &mut [Input<vk::HostAddressRangeEXT>],
) -> Result {
    device.expect_feature(
        "descriptorHeapCaptureReplay",
        "VUID-vkGetTensorOpaqueCaptureDataARM-descriptorHeapCaptureReplay-11391",
    );
    let rules = [
        "VUID-vkGetTensorOpaqueCaptureDataARM-pTensors-parameter",
        "VUID-vkGetTensorOpaqueCaptureDataARM-pTensors-11394",
    ];
    iter::zip(tensors, ranges).try_for_each(|(&tensor, range)| {
        let address = tensor_address(device, tensor, TensorFlags::DESCRIPTOR_HEAP_CAPTURE_REPLAY, rules)?;
        store(range.address(), address, "VUID-vkGetTensorOpaqueCaptureDataARM-size-11392")
    })
}

pub fn heap_images(
    device: &Device,
    images: &[vk::Image],
    ranges: &mut [Input<vk::HostAddressRangeEXT>],
) -> Result {
    iter::zip(images, ranges).try_for_each(|(&image, range)| {
        let address = device
            .addresses
            .address_of(&device.get(image, "VUID-vkGetImageOpaqueCaptureDataEXT-pImages-parameter")?)?;
        store(range.address(), address, "VUID-vkGetImageOpaqueCaptureDataEXT-size-11283")
    })
}
