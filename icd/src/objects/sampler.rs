//! `VkSampler`.

use bytemuck::{Pod, Zeroable};
use softtensor_image::{AddressMode, Comparison};

use super::prelude::*;
use crate::core::limits::{MAX_ANISOTROPY, MAX_LOD_BIAS};

/// A sampler, in the form that descriptor buffers and heaps hold too. Any bytes make a valid one.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Sampler {
    /// A `VkSamplerAddressMode` for each axis, in four bits.
    address_modes: u16,
    /// In steps of [`ANISOTROPY_STEP`] above 1.
    anisotropy: u8,
    /// The three bits of a `VkCompareOp`, then the switches below.
    switches: u8,
    lod_bias: f32,
    min_lod: f32,
    max_lod: f32,
    border: [u32; 4],
}

const ANISOTROPY_STEP: f32 = 1.0 / 16.0;

const LINEAR_MAGNIFICATION: u8 = 1 << 3;
const LINEAR_MINIFICATION: u8 = 1 << 4;
const LINEAR_MIPMAPS: u8 = 1 << 5;
const UNNORMALIZED: u8 = 1 << 6;

/// In the order of `VkSamplerAddressMode`.
const ADDRESS_MODES: [AddressMode; 5] = [
    AddressMode::Repeat,
    AddressMode::MirroredRepeat,
    AddressMode::ClampToEdge,
    AddressMode::ClampToBorder,
    AddressMode::MirrorClampToEdge,
];

object_kind!(Sampler, vk::Sampler, "sampler", "VUID-vkDestroySampler-sampler-parameter");

/// The low three bits of a `VkCompareOp` say which outcomes pass.
pub fn comparison(op: vk::CompareOp) -> Comparison {
    let [less, equal, greater] = [1, 2, 4].map(|bit| op.as_raw() & bit != 0);
    Comparison { less, equal, greater }
}

impl Sampler {
    pub fn new(info: &Input<vk::SamplerCreateInfo>) -> Self {
        let switches = [
            (info.mag_filter == vk::Filter::LINEAR, LINEAR_MAGNIFICATION),
            (info.min_filter == vk::Filter::LINEAR, LINEAR_MINIFICATION),
            (info.mipmap_mode == vk::SamplerMipmapMode::LINEAR, LINEAR_MIPMAPS),
            (info.unnormalized_coordinates != vk::FALSE, UNNORMALIZED),
            (info.compare_enable != vk::FALSE, info.compare_op.as_raw() as u8 & 7),
        ];
        let one = 1f32.to_bits();
        let custom = info.chained::<vk::SamplerCustomBorderColorCreateInfoEXT>();
        let [u, v, w] = [info.address_mode_u, info.address_mode_v, info.address_mode_w]
            .map(|mode| mode.as_raw() as u16 & 0xf);
        let anisotropy = if info.anisotropy_enable == vk::FALSE { 1.0 } else { info.max_anisotropy };
        Self {
            address_modes: u | v << 4 | w << 8,
            anisotropy: ((anisotropy - 1.0) / ANISOTROPY_STEP) as u8,
            switches: switches.iter().filter(|(on, _)| *on).map(|(_, bits)| bits).sum(),
            lod_bias: info.mip_lod_bias.clamp(-MAX_LOD_BIAS, MAX_LOD_BIAS),
            min_lod: info.min_lod,
            max_lod: info.max_lod,
            border: match (info.border_color, custom) {
                (vk::BorderColor::FLOAT_OPAQUE_BLACK, _) => [0, 0, 0, one],
                (vk::BorderColor::INT_OPAQUE_BLACK, _) => [0, 0, 0, 1],
                (vk::BorderColor::FLOAT_OPAQUE_WHITE, _) => [one; 4],
                (vk::BorderColor::INT_OPAQUE_WHITE, _) => [1; 4],
                (vk::BorderColor::FLOAT_CUSTOM_EXT | vk::BorderColor::INT_CUSTOM_EXT, Some(custom)) => {
                    *custom.custom_border_color().uint32()
                }
                _ => [0; 4],
            },
        }
    }

    pub fn state(&self) -> softtensor_image::Sampler {
        let on = |bit: u8| self.switches & bit != 0;
        softtensor_image::Sampler {
            linear_magnification: on(LINEAR_MAGNIFICATION),
            linear_minification: on(LINEAR_MINIFICATION),
            linear_mipmaps: on(LINEAR_MIPMAPS),
            unnormalized: on(UNNORMALIZED),
            address_modes: [0, 4, 8].map(|shift| {
                ADDRESS_MODES[usize::from(self.address_modes >> shift & 0xf) % ADDRESS_MODES.len()]
            }),
            lod_bias: self.lod_bias,
            min_lod: self.min_lod,
            max_lod: self.max_lod,
            max_anisotropy: (1.0 + f32::from(self.anisotropy) * ANISOTROPY_STEP).min(MAX_ANISOTROPY),
            comparison: comparison(vk::CompareOp::from_raw(self.switches.into())),
            border: self.border,
        }
    }
}

pub fn create(device: &Device, info: &Input<vk::SamplerCreateInfo>, handle: &mut vk::Sampler) -> Result {
    device.create(Sampler::new(info), handle)
}

/// A sampler descriptor holds its border colour itself, so any index serves, and none is ever taken.
pub fn register_border_color(
    _: &Device,
    _: &Input<vk::SamplerCustomBorderColorCreateInfoEXT>,
    requested: vk::Bool32,
    index: &mut u32,
) -> Result {
    if requested == vk::FALSE {
        *index = 0;
    }
    Ok(())
}
