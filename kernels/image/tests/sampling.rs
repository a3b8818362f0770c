//! Holds the batch calls against the Vulkan specification's formulas, evaluated one texel at a time.

use softtensor_image::*;
use softtensor_tensor::{Isa, Pool, Span};

fn fields(numeric: Numeric, bits: &[u8]) -> Format {
    let (mut fields, mut offset) = ([Field::default(); 4], 0);
    for (field, &bits) in fields.iter_mut().zip(bits) {
        *field = Field { offset, bits };
        offset += bits;
    }
    Format { size: usize::from(offset / 8), numeric, encoding: Encoding::Fields(fields) }
}

fn sampler(linear: bool, mode: AddressMode) -> Sampler {
    Sampler {
        linear_magnification: linear,
        linear_minification: linear,
        linear_mipmaps: linear,
        unnormalized: false,
        address_modes: [mode; 3],
        lod_bias: 0.0,
        min_lod: 0.0,
        max_lod: 100.0,
        comparison: Comparison { less: true, equal: false, greater: false },
        border: [0.5f32.to_bits(); 4],
    }
}

fn red(view: &View, isa: Isa, sampler: &Sampler, lookup: &Lookup, lanes: usize) -> Vec<f32> {
    let mut bits = vec![0; lanes];
    view.sample(isa, sampler, lookup, &mut [&mut bits, &mut [], &mut [], &mut []]);
    bits.into_iter().map(f32::from_bits).collect()
}

fn wrapped(index: i32, side: i32, mode: AddressMode) -> Option<i32> {
    let mirror = |n: i32| if n >= 0 { n } else { -(1 + n) };
    match mode {
        AddressMode::Repeat => Some(index.rem_euclid(side)),
        AddressMode::MirroredRepeat => Some(side - 1 - mirror(index.rem_euclid(2 * side) - side)),
        AddressMode::ClampToEdge => Some(index.clamp(0, side - 1)),
        AddressMode::ClampToBorder => (0..side).contains(&index).then_some(index),
        AddressMode::MirrorClampToEdge => Some(mirror(index).min(side - 1)),
    }
}

#[test]
fn filtering_matches_the_formulas_in_every_address_mode() {
    use AddressMode::*;
    let (format, mut rng) = (fields(Numeric::Unorm, &[8, 8, 8]), fastrand::Rng::with_seed(1));
    let layout = ImageLayout::new(&format, [13, 8, 5], true, 4, 0, |row| row + 3);
    let mut bytes: Vec<u8> = (0..layout.size).map(|_| rng.u8(..)).collect();
    let texels = bytes.clone();
    let view =
        View::new(Span::from_mut(&mut bytes), format, Dimension::Volume, layout.levels.clone()).unwrap();
    // Sixty-fourths are exact, so both sides pick the same texels.
    let [s, t, r, lod] =
        [(); 4].map(|()| (0..150).map(|_| rng.i32(-200..200) as f32 / 64.0).collect::<Vec<_>>());
    let lookup = Lookup { coordinates: [&s, &t, &r], lod: Lod::Level(&lod), ..Lookup::default() };
    for mode in [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge] {
        for linear in [false, true] {
            let in_level = |level: &Level, point: [f32; 3]| -> f32 {
                let corner = |corner: usize| {
                    let (mut weight, mut at) = (1.0, Some([0; 3]));
                    for axis in 0..3 {
                        let place = point[axis] * level.extent[axis] as f32 - if linear { 0.5 } else { 0.0 };
                        let (upper, fraction) =
                            (corner >> axis & 1, if linear { place - place.floor() } else { 0.0 });
                        weight *= [1.0 - fraction, fraction][upper];
                        match wrapped(place.floor() as i32 + upper as i32, level.extent[axis] as i32, mode) {
                            Some(index) => at.iter_mut().for_each(|at| at[axis] = index as u32),
                            None => at = None,
                        }
                    }
                    weight * at.map_or(0.5, |at| f32::from(texels[level.offset_of(at, 3)]) / 255.0)
                };
                (0..8).map(corner).sum()
            };
            for isa in Isa::available() {
                for (lane, actual) in
                    red(&view, isa, &sampler(linear, mode), &lookup, s.len()).into_iter().enumerate()
                {
                    let depth = lod[lane].clamp(0.0, 3.0);
                    let depth = if linear { depth } else { (depth + 0.5).ceil() - 1.0 };
                    let [low, high] = [depth.floor(), depth.ceil()]
                        .map(|level| in_level(&layout.levels[level as usize], [s[lane], t[lane], r[lane]]));
                    let expected = low + (high - low) * depth.fract();
                    assert!(
                        (actual - expected).abs() < 1e-5,
                        "{isa} {mode:?} {linear} lane {lane}: {actual} != {expected}"
                    );
                }
            }
        }
    }
}

#[test]
fn cube_edges_blend_with_the_neighbouring_face() {
    let format = fields(Numeric::Float, &[32]);
    let layout = ImageLayout::new(&format, [2, 2, 6], false, 1, 0, |row| row);
    let mut texels: Vec<f32> = (0..24).map(|index| index as f32).collect();
    let view = View::new(Span::from_mut(&mut texels), format, Dimension::Cube, layout.levels).unwrap();
    // The middle of -Y; then the edge between +Z's upper right texel (17) and +X's upper left one (0).
    let lookup = Lookup { coordinates: [&[0.0, 1.0], &[-3.0, 0.5], &[0.0, 1.0]], ..Lookup::default() };
    assert_eq!(red(&view, Isa::best(), &sampler(true, AddressMode::Repeat), &lookup, 2), [13.5, 8.5]);
}

#[test]
fn gathers_go_anticlockwise_from_the_lower_left() {
    let (format, mut texels) = (fields(Numeric::Uint, &[8]), [10u8, 11, 12, 13]);
    let levels = ImageLayout::new(&format, [2, 2, 1], false, 1, 0, |row| row).levels;
    let view = View::new(Span::from_mut(&mut texels), format, Dimension::Plane, levels).unwrap();
    let (lookup, mut out) =
        (Lookup { coordinates: [&[0.5], &[0.5], &[]], gather: Some(0), ..Lookup::default() }, [[0]; 4]);
    view.sample(
        Isa::best(),
        &sampler(false, AddressMode::Repeat),
        &lookup,
        &mut out.each_mut().map(|out| &mut out[..]),
    );
    assert_eq!(out, [[12], [13], [11], [10]]);
}

#[test]
fn texels_have_the_encodings_that_vulkan_defines() {
    let shared = Format { size: 4, numeric: Numeric::Float, encoding: Encoding::SharedExponent };
    let cases: [(Format, [f32; 4], u32, [f32; 4]); 6] = [
        (fields(Numeric::Unorm, &[8; 4]), [0.2, 2.0, -1.0, f32::NAN], 0x0000_ff33, [0.2, 1.0, 0.0, 0.0]),
        (fields(Numeric::Snorm, &[16; 2]), [-2.0, 1.0, 0.0, 0.0], 0x7fff_8001, [-1.0, 1.0, 0.0, 1.0]),
        (
            fields(Numeric::Float, &[16; 2]),
            [-1.5, 1e6, 0.0, 0.0],
            0x7c00_be00,
            [-1.5, f32::INFINITY, 0.0, 1.0],
        ),
        (
            fields(Numeric::Float, &[11, 11, 10]),
            [1.0, -1.0, 2.0, 0.0],
            16 << 27 | 15 << 6,
            [1.0, 0.0, 2.0, 1.0],
        ),
        (fields(Numeric::Srgb, &[8; 4]), [0.5, 0.0, 1.0, 0.2], 0x33ff_00bc, [0.502_886_5, 0.0, 1.0, 0.2]),
        (shared, [1.0, 0.5, 0.0, 0.0], 16 << 27 | 128 << 9 | 256, [1.0, 0.5, 0.0, 1.0]),
    ];
    for isa in Isa::available() {
        for (format, color, encoded, decoded) in cases {
            let (mut word, mut out) = ([0u32], [[9; 2]; 4]);
            let view = View::texel_buffer(Span::from_mut(&mut word), format).unwrap();
            view.clear(isa, &Pool::new(1), color.map(f32::to_bits));
            view.fetch(isa, [&[0, 1], &[], &[]], &[], &mut out.each_mut().map(|out| &mut out[..]));
            assert_eq!(word[0], encoded, "{format:?}");
            assert!(out.iter().zip(decoded).all(|(lanes, expected)| f32::from_bits(lanes[0]) == expected
                || (f32::from_bits(lanes[0]) - expected).abs() < 1e-7));
            assert_eq!(out[0][1], 0, "a fetch outside gives zero");
        }
    }
}
