//! The one table of formats: what each is as a texel and as a tensor element, and what it can be used for.

mod ycbcr;

use std::fmt;
use std::sync::LazyLock;

use softtensor_image::{Codec, Encoding, Field, Format as Texel, Numeric};
use softtensor_sys::registry::{self, FORMATS};
use softtensor_tensor::Element;
use vk::FormatFeatureFlags2 as Feature;

pub use ycbcr::{Channel, PlaneFormat, Ycbcr};

use super::prelude::*;

pub struct Format {
    pub vulkan: vk::Format,
    name: &'static str,
    /// The compatibility class.
    pub class: &'static str,
    /// What shaders and graphs see in a tensor of this format.
    element: Option<Element>,
    /// What copies move in a tensor of this format, which may be any that has one component.
    stored_element: Option<Element>,
    /// The colour or the depth; for a stencil-only format, the stencil. A Y'CbCr format has none.
    texel: Option<Texel>,
    pub stencil: Option<Texel>,
    pub has_depth: bool,
    pub ycbcr: Option<Ycbcr>,
    is_padded: bool,
}

#[derive(Clone, Copy)]
pub struct TensorFormat {
    pub format: &'static Format,
    pub element: Element,
}

/// Both tilings have the same features.
#[derive(Default)]
pub struct Features {
    pub image: Feature,
    pub buffer: Feature,
    pub tensor: Feature,
}

static TABLE: LazyLock<Vec<Format>> = LazyLock::new(|| {
    let mut table: Vec<_> = FORMATS.iter().map(Format::new).collect();
    table.sort_by_key(|format| format.vulkan);
    table
});

const CODECS: [(&str, Codec); 9] = [
    ("BC1_RGB_", Codec::Bc1Opaque),
    ("BC1", Codec::Bc1),
    ("BC2", Codec::Bc2),
    ("BC3", Codec::Bc3),
    ("BC4", Codec::Bc4),
    ("BC5", Codec::Bc5),
    ("BC6H_U", Codec::Bc6),
    ("BC6H_S", Codec::Bc6Signed),
    ("BC7", Codec::Bc7),
];

impl Format {
    fn new(entry: &'static registry::Format) -> Self {
        let has = |letter| entry.components.iter().any(|component| component.0 == letter);
        let stencil = has(b'S').then(|| texel(entry, b"S", Numeric::Uint)).flatten();
        let numeric = match entry.numeric {
            registry::Numeric::Unorm => Some(Numeric::Unorm),
            registry::Numeric::Snorm => Some(Numeric::Snorm),
            registry::Numeric::Uint => Some(Numeric::Uint),
            registry::Numeric::Sint => Some(Numeric::Sint),
            registry::Numeric::Ufloat | registry::Numeric::Sfloat => Some(Numeric::Float),
            registry::Numeric::Srgb => Some(Numeric::Srgb),
            _ => None,
        };
        let letters: &[u8] = if has(b'D') { b"D" } else { b"RGBA" };
        Self {
            vulkan: vk::Format::from_raw(entry.value),
            name: entry.name,
            class: entry.class,
            element: element(entry),
            stored_element: element(entry).or_else(|| raw_element(entry)),
            texel: numeric.and_then(|numeric| texel(entry, letters, numeric)).or(stencil),
            stencil,
            has_depth: has(b'D'),
            ycbcr: Ycbcr::new(entry),
            is_padded: is_padded(entry),
        }
    }

    pub fn find(format: vk::Format) -> Option<&'static Self> {
        TABLE.get(TABLE.binary_search_by_key(&format, |entry| entry.vulkan).ok()?)
    }

    pub fn name_of(format: vk::Format) -> impl fmt::Display {
        fmt::from_fn(move |formatter| match Self::find(format) {
            Some(known) => formatter.write_str(known.name),
            None => write!(formatter, "format {format:?}"),
        })
    }

    /// The format of a tensor itself, whose views may have another.
    pub fn for_tensors(format: vk::Format) -> Result<TensorFormat> {
        let found = Self::find(format)
            .and_then(|format| Some(TensorFormat { format, element: format.stored_element? }));
        found.ok_or_else(|| {
            invalid!(
                "VUID-VkTensorDescriptionARM-format-09735",
                [],
                "{} is not a tensor format: those have one component",
                Self::name_of(format)
            )
        })
    }

    /// `None` unless shaders or graphs can use it.
    pub fn as_tensor_format(&'static self) -> Option<TensorFormat> {
        Some(TensorFormat { format: self, element: self.element? })
    }

    /// A format that is not supported breaks the rule `vuid`.
    pub fn for_images(format: vk::Format, vuid: &'static str) -> Result<&'static Self> {
        Self::find(format)
            .filter(|format| format.planes().next().is_some())
            .ok_or_else(|| invalid!(vuid, [], "{} is not supported for images", Self::name_of(format)))
    }

    /// Likewise for texel buffers.
    pub fn for_texels(format: vk::Format, vuid: &'static str) -> Result<&'static Self> {
        Self::find(format)
            .filter(|format| format.texel.is_some())
            .ok_or_else(|| invalid!(vuid, [], "{} is not supported for texel buffers", Self::name_of(format)))
    }

    /// Empty if images cannot have this format.
    pub fn planes(&self) -> impl Iterator<Item = PlaneFormat> {
        let of_ycbcr = self.ycbcr.iter().flat_map(|ycbcr| ycbcr.planes.iter().copied());
        self.texel.map(PlaneFormat::whole).into_iter().chain(of_ycbcr)
    }

    /// How one aspect is encoded. `None` if the format lacks it, is Y'CbCr, or is not for images.
    pub fn texel(&self, stencil: bool) -> Option<Texel> {
        if stencil { self.stencil } else { self.texel }
    }

    pub fn features(&self) -> Features {
        Self::features_of(self.vulkan)
    }

    pub fn has_color(&self) -> bool {
        !self.has_depth && self.stencil.is_none()
    }

    pub fn features_of(format: vk::Format) -> Features {
        let Some(format) = Self::find(format) else { return Features::default() };
        let mut features = match (format.texel, &format.ycbcr) {
            (_, Some(ycbcr)) => Features { image: FILTERED | ycbcr.features(), ..Features::default() },
            // These are for views of the planes of Y'CbCr images.
            (Some(_), _) if format.is_padded => Features { image: FILTERED, ..Features::default() },
            (Some(texel), _) => format.texel_features(texel),
            _ => Features::default(),
        };
        if format.stored_element.is_some() {
            features.tensor = TRANSFER | features.image & Feature::TENSOR_IMAGE_ALIASING_ARM;
        }
        if format.element.is_some() {
            features.tensor |= Feature::TENSOR_SHADER_ARM | Feature::TENSOR_IMAGE_ALIASING_ARM;
            // TOSA has no 64-bit floats.
            if format.element != Some(Element::F64) {
                features.tensor |= Feature::TENSOR_DATA_GRAPH_ARM;
            }
        }
        features
    }

    fn texel_features(&self, texel: Texel) -> Features {
        let mut image =
            TRANSFER | Feature::HOST_IMAGE_TRANSFER_EXT | Feature::SAMPLED_IMAGE | Feature::BLIT_SRC;
        let mut buffer = Feature::empty();
        if !texel.is_integer() {
            image |= Feature::SAMPLED_IMAGE_FILTER_LINEAR;
        }
        if self.has_depth {
            image |= Feature::SAMPLED_IMAGE_DEPTH_COMPARISON;
        }
        if self.has_depth || self.stencil.is_some() {
            image |= Feature::DEPTH_STENCIL_ATTACHMENT | Feature::BLIT_DST;
        } else if let Encoding::Fields(fields) = texel.encoding {
            image |= Feature::BLIT_DST | Feature::TENSOR_IMAGE_ALIASING_ARM;
            if texel.size.is_power_of_two() {
                image |= Feature::COLOR_ATTACHMENT;
                if !texel.is_integer() {
                    image |= Feature::COLOR_ATTACHMENT_BLEND;
                }
            }
            // SPIR-V has no signed format with a 2-bit alpha, and the CTS has no consistent reference for storing one.
            let tiny_signed_alpha = texel.numeric == Numeric::Sint && fields[3].bits == 2;
            if texel.numeric != Numeric::Srgb && !tiny_signed_alpha {
                let formatless = Feature::STORAGE_READ_WITHOUT_FORMAT | Feature::STORAGE_WRITE_WITHOUT_FORMAT;
                image |= Feature::STORAGE_IMAGE | formatless;
                buffer |= Feature::UNIFORM_TEXEL_BUFFER
                    | Feature::STORAGE_TEXEL_BUFFER
                    | Feature::VERTEX_BUFFER
                    | formatless;
            }
            if texel.size == 4 && fields[0].bits == 32 {
                image |= Feature::STORAGE_IMAGE_ATOMIC;
                buffer |= Feature::STORAGE_TEXEL_BUFFER_ATOMIC;
            }
        }
        Features { image, buffer, tensor: Feature::empty() }
    }
}

const TRANSFER: Feature = Feature::from_raw(Feature::TRANSFER_SRC.as_raw() | Feature::TRANSFER_DST.as_raw());

/// What an image needs to be filled and then sampled.
const FILTERED: Feature = Feature::from_raw(
    TRANSFER.as_raw()
        | Feature::HOST_IMAGE_TRANSFER_EXT.as_raw()
        | Feature::SAMPLED_IMAGE.as_raw()
        | Feature::SAMPLED_IMAGE_FILTER_LINEAR.as_raw(),
);

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

fn element(entry: &registry::Format) -> Option<Element> {
    use registry::Numeric::{Bool, Sfloat, Sint, Uint};
    let &[(b'R', bits)] = entry.components else { return None };
    Some(match (vk::Format::from_raw(entry.value), entry.numeric, bits) {
        (vk::Format::R16_SFLOAT_FPENCODING_BFLOAT16_ARM, ..) => Element::Bf16,
        (vk::Format::R8_SFLOAT_FPENCODING_FLOAT8E4M3_ARM, ..) => Element::F8E4M3,
        (vk::Format::R8_SFLOAT_FPENCODING_FLOAT8E5M2_ARM, ..) => Element::F8E5M2,
        (_, Bool, 8) => Element::Bool,
        (_, Uint, 8) => Element::U8,
        (_, Sint, 8) => Element::I8,
        (_, Uint, 16) => Element::U16,
        (_, Sint, 16) => Element::I16,
        (_, Uint, 32) => Element::U32,
        (_, Sint, 32) => Element::I32,
        (_, Uint, 64) => Element::U64,
        (_, Sint, 64) => Element::I64,
        (_, Sfloat, 16) => Element::F16,
        (_, Sfloat, 32) => Element::F32,
        (_, Sfloat, 64) => Element::F64,
        _ => return None,
    })
}

/// The bits of a format with one component. Compressed formats have components of no width.
fn raw_element(entry: &registry::Format) -> Option<Element> {
    let &[(_, 1..)] = entry.components else { return None };
    [Element::U8, Element::U16, Element::U32, Element::U64]
        .into_iter()
        .find(|element| element.size() == entry.size)
}

/// Whether a colour has bits that are not used, as `R10X6` has.
fn is_padded(entry: &registry::Format) -> bool {
    matches!(entry.components, [(b'R', 10 | 12 | 14), ..])
}

/// The components named by `letters` as red, green, blue and alpha.
fn texel(entry: &registry::Format, letters: &[u8], numeric: Numeric) -> Option<Texel> {
    let name = entry.name.strip_prefix("VK_FORMAT_")?;
    if let Some(&(_, codec)) = CODECS.iter().find(|(prefix, _)| name.starts_with(prefix)) {
        return Some(Texel { size: entry.size, numeric, encoding: Encoding::Blocks(codec) });
    }
    if name.starts_with("E5B9G9R9") {
        return Some(Texel { size: entry.size, numeric, encoding: Encoding::SharedExponent });
    }
    if entry.subsampling.is_some() {
        return None;
    }
    if is_padded(entry) {
        let count = entry.components.len();
        let bits = entry.components[0].1;
        return (!name.ends_with("_ARM")).then(|| ycbcr::texel_of(bits, count as u8, &[0, 1][..count]));
    }
    if name.contains("FPENCODING") || entry.components.iter().any(|&(_, bits)| bits > 32) {
        return None;
    }
    let mut fields = [Field::default(); 4];
    let total: u8 = entry.components.iter().map(|(_, bits)| bits).sum();
    let mut before = 0;
    for &(letter, bits) in entry.components {
        if let Some(index) = letters.iter().position(|&wanted| wanted == letter) {
            fields[index] = Field { offset: if entry.packed { total - before - bits } else { before }, bits };
        }
        before += bits;
    }
    // Depth with stencil is padded so that its depth stays aligned.
    let size = if entry.components.iter().any(|&(letter, _)| letter == b'S') {
        entry.size.next_power_of_two()
    } else {
        entry.size
    };
    (fields != [Field::default(); 4]).then_some(Texel { size, numeric, encoding: Encoding::Fields(fields) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_has_the_numeric_type_that_its_name_gives() {
        let names = [
            ("_SRGB", Numeric::Srgb),
            ("_SNORM", Numeric::Snorm),
            ("_SINT", Numeric::Sint),
            ("FLOAT", Numeric::Float),
        ];
        for (format, texel) in TABLE.iter().filter_map(|format| Some((format, format.texel?))) {
            assert!(
                names.iter().all(|&(part, numeric)| format.name.contains(part) == (texel.numeric == numeric)),
                "{format}"
            );
        }
    }
}
