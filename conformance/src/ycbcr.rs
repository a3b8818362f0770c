//! Views and samplers that convert from Y'CbCr.

use vk::{Filter, ImageAspectFlags as Aspect};

use crate::*;

/// A view of the last layer.
pub fn try_view(
    gpu: &Gpu,
    image: &Image,
    format: Format,
    aspect: Aspect,
    p_next: *const std::ffi::c_void,
) -> VkResult<Image> {
    let info = info!(ImageViewCreateInfo {
        p_next,
        image: image.handle,
        view_type: vk::ImageViewType::TYPE_2D,
        format,
        subresource_range: Image::ALL.aspect_mask(aspect).base_array_layer(image.info.array_layers - 1)
    });
    Ok(Image { view: gpu.own(unsafe { gpu.create_image_view(&info, None) }?), ..*image })
}

/// The image with an immutable sampler that converts it as `info` says.
pub fn converted(
    gpu: &Gpu,
    image: &Image,
    filter: Filter,
    info: &vk::SamplerYcbcrConversionCreateInfo,
) -> Binding {
    let conversion = gpu.own(unsafe { gpu.create_sampler_ycbcr_conversion(info, None) }.unwrap());
    let link = info!(SamplerYcbcrConversionInfo { conversion });
    let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let sampler = info!(SamplerCreateInfo {
        p_next: next(&link),
        mag_filter: filter,
        min_filter: filter,
        address_mode_u: clamp,
        address_mode_v: clamp,
        address_mode_w: clamp
    });
    let sampler = gpu.own(unsafe { gpu.create_sampler(&sampler, None) }.unwrap());
    Binding::immutably_sampled(
        &try_view(gpu, image, info.format, Aspect::COLOR, next(&link)).unwrap(),
        sampler,
    )
}
