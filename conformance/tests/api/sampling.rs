//! Sampling against a plain reading of the specification's "Image Operations" chapter.

use fastrand::Rng;
use softtensor_conformance::*;
use vk::{Filter, SamplerAddressMode as Address, SamplerMipmapMode as Mipmap};

const SIZE: [u32; 2] = [13, 6];
const LEVELS: u32 = 4;
const PROBES: usize = 64;

/// The first component of each level's texels.
struct Texture(Vec<Vec<f64>>);

impl Texture {
    /// `encode` makes a texel from random bits, and says what its first component is.
    fn new(gpu: &Gpu, rng: &mut Rng, format: Format, encode: fn(u32) -> (u32, f64)) -> (Self, Image) {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let image = gpu.image(image_2d(format, SIZE[0], SIZE[1]).mip_levels(LEVELS).usage(usage));
        let level = |level| {
            let (texels, values): (Vec<_>, _) =
                (0..image.bytes(level) / 4).map(|_| encode(rng.u32(..))).unzip();
            gpu.write_image(&image, level, &texels);
            values
        };
        (Self((0..LEVELS).map(level).collect()), image)
    }

    fn texel(
        &self,
        sampler: &vk::SamplerCreateInfo,
        level: usize,
        position: [i64; 2],
        reference: f64,
    ) -> f64 {
        let sides = SIZE.map(|side| i64::from(side >> level).max(1));
        let mirror = |n: i64| if n >= 0 { n } else { -(1 + n) };
        let [x, y] = [0, 1].map(|axis| {
            match ([sampler.address_mode_u, sampler.address_mode_v][axis], position[axis], sides[axis]) {
                (Address::REPEAT, i, size) => i.rem_euclid(size),
                (Address::MIRRORED_REPEAT, i, size) => size - 1 - mirror(i.rem_euclid(2 * size) - size),
                (Address::CLAMP_TO_EDGE, i, size) => i.clamp(0, size - 1),
                (Address::MIRROR_CLAMP_TO_EDGE, i, size) => mirror(i).clamp(0, size - 1),
                (_, i, _) => i,
            }
        });
        let is_inside = (0..sides[0]).contains(&x) && (0..sides[1]).contains(&y);
        let value = if is_inside { self.0[level][(y * sides[0] + x) as usize] } else { 1.0 };
        if sampler.compare_enable != 0 { f64::from(reference < value) } else { value }
    }

    fn sample(&self, sampler: &vk::SamplerCreateInfo, [u, v, lod, reference]: [f64; 4]) -> f64 {
        let lod =
            (lod + f64::from(sampler.mip_lod_bias)).clamp(sampler.min_lod.into(), sampler.max_lod.into());
        let filter = if lod <= 0.0 { sampler.mag_filter } else { sampler.min_filter };
        let in_level = |level: f64| {
            let level = (level as usize).min(self.0.len() - 1);
            let [x, y] =
                [(u, SIZE[0]), (v, SIZE[1])].map(|(at, side)| at * f64::from((side >> level).max(1)));
            let texel =
                |x: f64, y: f64| self.texel(sampler, level, [x.floor() as i64, y.floor() as i64], reference);
            let mix = |at: f64, value: &dyn Fn(f64) -> f64| {
                let weight = (at - 0.5).rem_euclid(1.0);
                (1.0 - weight) * value(at - 0.5) + weight * value(at + 0.5)
            };
            if filter == Filter::NEAREST { texel(x, y) } else { mix(y, &|y| mix(x, &|x| texel(x, y))) }
        };
        let depth = lod.clamp(0.0, f64::from(LEVELS - 1));
        match sampler.mipmap_mode {
            Mipmap::NEAREST => in_level((depth + 0.5).ceil() - 1.0),
            _ => {
                (1.0 - depth.fract()) * in_level(depth.floor())
                    + depth.fract() * in_level(depth.floor() + 1.0)
            }
        }
    }
}

/// `lookup` reads `image` at `p`, whose components are the coordinates, the level of detail and the reference.
fn check(format: Format, encode: fn(u32) -> (u32, f64), kind: &str, lookup: &str) {
    let (gpu, mut rng) = (Gpu::open(), Rng::with_seed(format.as_raw() as u64));
    let (texture, image) = Texture::new(&gpu, &mut rng, format, encode);
    let shader = glsl(&format!(
        "layout(local_size_x = {PROBES}) in;
        layout(binding = 0) uniform {kind} image;
        layout(binding = 1) buffer Probes {{ vec4 probes[]; }};
        void main() {{ vec4 p = probes[gl_LocalInvocationIndex]; probes[gl_LocalInvocationIndex].x = {lookup}; }}"
    ));
    for _ in 0..30 {
        let [mag_filter, min_filter] = [(); 2].map(|()| Filter::from_raw(rng.i32(0..2)));
        let [address_mode_u, address_mode_v] = [(); 2].map(|()| Address::from_raw(rng.i32(0..5)));
        let sampler = info!(SamplerCreateInfo {
            mag_filter,
            min_filter,
            mipmap_mode: Mipmap::from_raw(rng.i32(0..2)),
            address_mode_u,
            address_mode_v,
            mip_lod_bias: rng.choice([0.0, 0.0, -0.75, 0.5]).unwrap(),
            min_lod: 0.0,
            max_lod: rng.choice([0.0, 1.25, vk::LOD_CLAMP_NONE, vk::LOD_CLAMP_NONE]).unwrap(),
            compare_enable: kind.ends_with("Shadow").into(),
            compare_op: vk::CompareOp::LESS,
            border_color: vk::BorderColor::FLOAT_OPAQUE_WHITE,
        });
        let handle = gpu.own(unsafe { gpu.create_sampler(&sampler, None) }.unwrap());
        let probe = |_| {
            [[-2.0, 5.0], [-2.0, 5.0], [-1.0, 5.0], [0.0, 1.0]].map(|[low, range]| low + range * rng.f32())
        };
        let probes: Vec<_> = (0..PROBES).map(probe).collect();
        let buffer = gpu.buffer_from(&probes);
        gpu.compute(&shader, bindings![Binding::sampled(&image, handle), &buffer], [1; 3]);
        for (probe, result) in probes.into_iter().zip(buffer.read::<[f32; 4]>()) {
            let expected = texture.sample(&sampler, probe.map(f64::from));
            let error = (f64::from(result[0]) - expected).abs();
            assert!(error < 1e-4, "{} for {expected} at {probe:?} with {sampler:?}", result[0]);
        }
    }
}

fn unorm(bits: u32) -> (u32, f64) {
    (bits, f64::from(bits as u8) / 255.0)
}

#[test]
fn levels_filters_and_address_modes_combine_as_specified() {
    check(Format::R8G8B8A8_UNORM, unorm, "sampler2D", "textureLod(image, p.xy, p.z).r");
}

#[test]
fn the_longer_gradient_gives_the_level() {
    let lookup =
        "textureGrad(image, p.xy, vec2(0.5 / 13, 0) * exp2(p.z), vec2(0.6 / 13, 0.8 / 6) * exp2(p.z)).r";
    check(Format::R8G8B8A8_UNORM, unorm, "sampler2D", lookup);
}

#[test]
fn srgb_is_decoded_before_filtering() {
    let srgb = |bits| match unorm(bits).1 {
        encoded @ ..=0.04045 => (bits, encoded / 12.92),
        encoded => (bits, ((encoded + 0.055) / 1.055).powf(2.4)),
    };
    check(Format::R8G8B8A8_SRGB, srgb, "sampler2D", "textureLod(image, p.xy, p.z).r");
}

#[test]
fn packed_floats_are_filtered() {
    let red = |bits: u32| {
        let (exponent, mantissa) = (10 + (bits >> 6 & 3), bits & 63);
        (
            bits & !0x7ff | exponent << 6 | mantissa,
            (1.0 + f64::from(mantissa) / 64.0) * 2f64.powi(exponent as i32 - 15),
        )
    };
    check(Format::B10G11R11_UFLOAT_PACK32, red, "sampler2D", "textureLod(image, p.xy, p.z).r");
}

#[test]
fn uploaded_depths_are_compared_before_filtering() {
    let depth = |bits| Some(unorm(bits).1 as f32).map(|depth| (depth.to_bits(), depth.into())).unwrap();
    check(Format::D32_SFLOAT, depth, "sampler2DShadow", "textureLod(image, p.xyw, p.z)");
}

/// The direction of a point of a face, from the specification's table of face selection.
fn on_cube(face: usize, s: f32, t: f32) -> [f32; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face]
}

#[test]
fn cube_maps_blend_across_their_edges() {
    const SIDE: usize = 4;
    let (gpu, mut rng) = (Gpu::open(), Rng::with_seed(5));
    let info = image_2d(Format::R32_SFLOAT, SIDE as u32, SIDE as u32).array_layers(6);
    let image = gpu.image(info.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    let centre = |index: usize| (2 * (index % SIDE) + 1) as f32 / SIDE as f32 - 1.0;
    let texel = |index| (on_cube(index / (SIDE * SIDE), centre(index), centre(index / SIDE)), rng.f32());
    let (centres, values): (Vec<_>, Vec<_>) = (0..6 * SIDE * SIDE).map(texel).unzip();
    gpu.write_image(&image, 0, &values);

    // Each texel's centre, and the point on an edge between two texels of different faces.
    let mut probes: Vec<_> = centres.iter().copied().zip(values.iter().copied()).collect();
    for (first, second) in (0..centres.len()).flat_map(|first| (0..first).map(move |second| (first, second)))
    {
        let [a, b] = [centres[first], centres[second]];
        let distance: f32 = (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum();
        if distance == 2.0 / (SIDE * SIDE) as f32 {
            let edge = [0, 1, 2].map(|axis| if a[axis].abs() > b[axis].abs() { a[axis] } else { b[axis] });
            probes.push((edge, (values[first] + values[second]) / 2.0));
        }
    }
    assert_eq!(probes.len(), 6 * SIDE * SIDE + 12 * SIDE);

    let shader = glsl(
        "layout(binding = 0) uniform samplerCube image;
        layout(binding = 1) buffer Probes { vec4 probes[]; };
        void main() { probes[gl_WorkGroupID.x].w = textureLod(image, 3 * probes[gl_WorkGroupID.x].xyz, 0).r; }",
    );
    let buffer = gpu.buffer_from(&Vec::from_iter(probes.iter().map(|&([x, y, z], _)| [x, y, z, 0.0])));
    let sampled = Binding::sampled(&image, gpu.sampler(Filter::LINEAR, Address::REPEAT));
    gpu.compute(&shader, bindings![sampled, &buffer], [probes.len() as u32, 1, 1]);
    for ((direction, expected), [.., result]) in probes.into_iter().zip(buffer.read::<[f32; 4]>()) {
        assert!((result - expected).abs() < 1e-5, "{result} for {expected} towards {direction:?}");
    }
}
