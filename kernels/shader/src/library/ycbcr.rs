//! Sampling of Y'CbCr images. Each plane is filtered on its own, which Vulkan calls implicit reconstruction.

use softtensor_image::{ColorModel, Component, Conversion, Sampler};

use super::image::Request;
use super::texels::Level;
use super::{formats, sampling};
use crate::ir::{Alu, Builder, Role, Value, Values};

/// The requests differ in their images alone. Cb is the first component of the `chroma` planes, and Cr the last.
/// Any alpha is the second component of `luma`.
pub fn sample(
    b: &Builder,
    luma: &Request,
    chroma: &[Request],
    sampler: Sampler,
    conversion: Conversion,
) -> Values {
    let mut differences = Values::new();
    for plane in chroma {
        let values = sample_chroma(b, luma, plane, sampler, conversion);
        differences.extend(values.into_iter().take(2 / chroma.len()));
    }
    let one = b.word(1f32.to_bits());
    let with_alpha = sampling::sample(b, luma, sampler);
    let alpha = if luma.view.format.has_component(1) { with_alpha[1] } else { one };
    let stored = [differences[1], with_alpha[0], differences[0], alpha];
    let [red, green, blue, alpha] = conversion.swizzle.map(|source| match source {
        Component::Zero => b.word(0),
        Component::One => one,
        _ => stored[source as usize],
    });
    if conversion.model == ColorModel::Rgb {
        return [red, green, blue, alpha].into();
    }

    let largest = formats::unit(luma.view.format, 0).expect("the planes are normalised");
    let [cr, y, cb] = expand_range(b, [red, green, blue], largest, conversion.is_narrow);
    let Some([red_share, blue_share]) = conversion.model.luma_weights() else {
        return [cr, y, cb, alpha].into();
    };
    let green_share = 1.0 - red_share - blue_share;
    let cr_to_red = 2.0 - 2.0 * red_share;
    let cb_to_blue = 2.0 - 2.0 * blue_share;
    let less_blue = b.fma(cb, -cb_to_blue * blue_share / green_share, y);
    let green = b.fma(cr, -cr_to_red * red_share / green_share, less_blue);
    [b.fma(cr, cr_to_red, y), green, b.fma(cb, cb_to_blue, y), alpha].into()
}

fn sample_chroma(
    b: &Builder,
    luma: &Request,
    plane: &Request,
    sampler: Sampler,
    conversion: Conversion,
) -> Values {
    let is_linear = conversion.is_chroma_linear;
    let luma_extents = Level::first(b, luma.image, false).extents;
    let mut plane = plane.clone();
    for axis in 0..2 {
        // Wherever it lies, the nearest sample is taken to be that of the texel's own pair.
        let is_shifted = is_linear && conversion.is_cosited[usize::from(axis)];
        if let Some(coordinate) = plane.get(Role::Coordinate(axis)).filter(|_| is_shifted) {
            let side = b.unary(Alu::SToF, luma_extents[usize::from(axis)]);
            let half_texel = b.fdiv(b.like(side, 0.5), side);
            plane.set(Role::Coordinate(axis), b.fadd(coordinate, half_texel));
        }
    }
    let sampler = Sampler { linear_magnification: is_linear, linear_minification: is_linear, ..sampler };
    sampling::sample(b, &plane, sampler)
}

/// Takes luma to [0, 1] and chroma to [-1/2, 1/2], from codes that were divided by the `largest`.
fn expand_range(b: &Builder, [cr, y, cb]: [Value; 3], largest: f64, is_narrow: bool) -> [Value; 3] {
    // The ranges are defined in 8-bit codes.
    let step = (largest + 1.0) / 256.0;
    let [black, luma_span, chroma_span] =
        if is_narrow { [16.0 * step, 219.0 * step, 224.0 * step] } else { [0.0, largest, largest] };
    let expand = |value, zero: f64, span: f64| b.fma(value, largest / span, -zero / span);
    let grey = 128.0 * step;
    [expand(cr, grey, chroma_span), expand(y, black, luma_span), expand(cb, grey, chroma_span)]
}
