//! `VkSamplerYcbcrConversion`. A sampler and its image view must name equal ones, so only the view keeps it.

use bytemuck::{Pod, Zeroable};
use softtensor_image::{ColorModel, Component, Conversion};

use super::prelude::*;
use crate::core::format::Format;

pub struct YcbcrConversion {
    pub format: &'static Format,
    pub components: vk::ComponentMapping,
    pub parameters: ConversionParameters,
}

object_kind!(
    YcbcrConversion,
    vk::SamplerYcbcrConversion,
    "Y'CbCr conversion",
    "VUID-vkDestroySamplerYcbcrConversion-ycbcrConversion-parameter"
);

/// In the form that encoded descriptors hold too. Any bytes are safe, and zeros convert nothing.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct ConversionParameters {
    model: u8,
    is_narrow: u8,
    /// A bit for x, and one for y.
    cosited_axes: u8,
    is_chroma_linear: u8,
}

/// In the order of `VkSamplerYcbcrModelConversion`.
const MODELS: [ColorModel; 5] =
    [ColorModel::Rgb, ColorModel::Ycbcr, ColorModel::Bt709, ColorModel::Bt601, ColorModel::Bt2020];

impl ConversionParameters {
    pub fn state(self, swizzle: [Component; 4]) -> Option<Conversion> {
        Some(Conversion {
            model: *MODELS.get(usize::from(self.model))?,
            is_narrow: self.is_narrow != 0,
            is_cosited: [1, 2].map(|bit| self.cosited_axes & bit != 0),
            is_chroma_linear: self.is_chroma_linear != 0,
            swizzle,
        })
    }
}

pub fn create(
    device: &Device,
    info: &Input<vk::SamplerYcbcrConversionCreateInfo>,
    handle: &mut vk::SamplerYcbcrConversion,
) -> Result {
    device.expect_feature("samplerYcbcrConversion", "VUID-vkCreateSamplerYcbcrConversion-None-01648");
    let Some(format @ Format { ycbcr: Some(ycbcr), .. }) = Format::find(info.format) else {
        return Err(invalid!(
            "VUID-VkSamplerYcbcrConversionCreateInfo-format-01650",
            [],
            "{} is not a Y'CbCr format of this device",
            Format::name_of(info.format)
        ));
    };
    require!(
        (info.ycbcr_model.as_raw() as usize) < MODELS.len(),
        "VUID-VkSamplerYcbcrConversionCreateInfo-ycbcrModel-parameter",
        [],
        "{:?} is not a colour model",
        info.ycbcr_model
    );
    advise!(
        device.reporter,
        info.force_explicit_reconstruction == vk::FALSE,
        "VUID-VkSamplerYcbcrConversionCreateInfo-forceExplicitReconstruction-01656",
        [],
        "{format} cannot be reconstructed explicitly, so its planes are filtered one by one"
    );
    let offsets = [info.x_chroma_offset, info.y_chroma_offset];
    let is_cosited =
        |axis: usize| offsets[axis] == vk::ChromaLocation::COSITED_EVEN && ycbcr.subsampling[axis] > 1;
    let parameters = ConversionParameters {
        model: info.ycbcr_model.as_raw() as u8,
        is_narrow: (info.ycbcr_range == vk::SamplerYcbcrRange::ITU_NARROW).into(),
        cosited_axes: u8::from(is_cosited(0)) | u8::from(is_cosited(1)) << 1,
        is_chroma_linear: (info.chroma_filter == vk::Filter::LINEAR).into(),
    };
    device.create(YcbcrConversion { format, components: info.components, parameters }, handle)
}
