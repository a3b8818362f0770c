//! Sampling and fetching in shaders, and blits, against the model in `texture`.

mod blits;
mod blocks;
mod bptc;
mod cubes;
mod texture;

use fastrand::Rng;
use softtensor_conformance::*;

use self::blocks::Codec;
use self::texture::{Texture, random_probes, random_sampler};

const PROBES: usize = 64;
const AT_LEVEL: &str = "textureLod(image, p.xy, p.z)";

/// A shader that replaces each probe `p` by the result of a `lookup`. The probes are binding 0.
fn prober(declarations: &str, lookup: &str) -> Vec<u32> {
    glsl(&format!(
        "layout(local_size_x = {PROBES}) in;
        layout(binding = 0) buffer Probes {{ vec4 probes[]; }};
        {declarations}
        void main() {{ uint i = gl_GlobalInvocationID.x; vec4 p = probes[i]; probes[i] = vec4({lookup}); }}"
    ))
}

/// Each probe with its result. They fill whole workgroups.
fn probe(
    gpu: &Gpu,
    shader: &[u32],
    bindings: Vec<Binding>,
    probes: Vec<[f32; 4]>,
) -> Vec<([f64; 4], [f32; 4])> {
    let buffer = gpu.buffer_from(&probes);
    gpu.compute(shader, [bindings![&buffer], bindings].concat(), [(probes.len() / PROBES) as u32, 1, 1]);
    probes.into_iter().map(|probe| probe.map(f64::from)).zip(buffer.read()).collect()
}

/// Runs a `lookup` in an `image` of each format, with some random samplers.
fn check(formats: impl IntoIterator<Item = Format>, samplers: usize, kind: &str, lookup: &str) {
    const SIZE: [u32; 2] = [13, 6];
    let gpu = Gpu::open();
    let shader = prober(&format!("layout(binding = 1) uniform {kind} image;"), lookup);
    for format in formats {
        let rng = &mut Rng::with_seed(format.as_raw() as u64);
        let texture = Texture::new(&gpu, rng, format, SIZE);
        for _ in 0..samplers {
            let (sampler, handle) = random_sampler(&gpu, rng, kind.ends_with("Shadow"));
            let bindings = vec![Binding::sampled(&texture.image, handle)];
            let mut probes = random_probes(rng, 4 * PROBES);
            // Texels' centres take a shorter way: in all of a workgroup, along one axis only, and in some lanes only.
            for (index, probe) in probes.iter_mut().enumerate().skip(PROBES) {
                let axes = [0..2, 0..1, index % 2..2][index / PROBES - 1].clone();
                for axis in axes {
                    let side = SIZE[axis] as f32;
                    probe[axis] = ((probe[axis] * side).floor() + 0.5) / side;
                }
                // Coarser levels have edges there, and either side of one would be right.
                probe[2] = -1.0;
            }
            for (at, result) in probe(&gpu, &shader, bindings, probes) {
                let expected = texture.sample(&sampler, at);
                assert!(
                    texture.accepts_filtered(result, expected),
                    "{format:?}: {result:?} for {expected:?} at {at:?} with {sampler:?}"
                );
            }
        }
    }
}

#[test]
fn levels_filters_and_address_modes_combine_as_specified() {
    check([Format::R8G8B8A8_UNORM], 30, "sampler2D", AT_LEVEL);
}

#[test]
fn the_longer_gradient_gives_the_level() {
    let lookup =
        "textureGrad(image, p.xy, vec2(0.5 / 13, 0) * exp2(p.z), vec2(0.6 / 13, 0.8 / 6) * exp2(p.z))";
    check([Format::R8G8B8A8_UNORM], 30, "sampler2D", lookup);
}

#[test]
fn srgb_is_decoded_before_filtering() {
    check([Format::R8G8B8A8_SRGB], 30, "sampler2D", AT_LEVEL);
}

#[test]
fn packed_floats_are_filtered() {
    check([Format::B10G11R11_UFLOAT_PACK32], 30, "sampler2D", AT_LEVEL);
}

#[test]
fn uploaded_depths_are_compared_before_filtering() {
    check([Format::D32_SFLOAT], 30, "sampler2DShadow", "textureLod(image, p.xyw, p.z)");
}

#[test]
fn compressed_formats_are_filtered() {
    check(Codec::formats(), 6, "sampler2D", AT_LEVEL);
}

#[test]
fn every_texel_of_random_compressed_blocks_is_fetched_on_every_isa() {
    each_isa(|| {
        let gpu = Gpu::open();
        let shader = prober(
            "layout(binding = 1) uniform sampler2D image;",
            "texelFetch(image, ivec2(p.xy), int(p.z))",
        );
        let sampler = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::REPEAT);
        let mut results = Vec::new();
        for format in Codec::formats() {
            let texture = Texture::new(&gpu, &mut Rng::with_seed(1), format, [150, 90]);
            let texels = (0..8).flat_map(|level| {
                let [width, height] = texture.size(level);
                (0..width * height).map(move |i| [i % width, i / width, level as i64, 0].map(|n| n as f32))
            });
            let mut probes = Vec::from_iter(texels);
            probes.resize(probes.len().next_multiple_of(PROBES), [0.0; 4]);
            for (at, result) in probe(&gpu, &shader, vec![Binding::sampled(&texture.image, sampler)], probes)
            {
                let expected = texture.fetch(at[2] as usize, [at[0] as i64, at[1] as i64]);
                assert!(
                    texture.accepts_texel(result, expected),
                    "{format:?}: {result:?} for {expected:?} at {at:?}"
                );
                results.extend_from_slice(bytemuck::bytes_of(&result));
            }
        }
        results
    });
}

/// Samples arrays of images and of samplers that all differ. `index` is the GLSL for `choose`, given the invocation `i`.
fn check_indexed(index: &str, qualifier: &str, choose: fn(usize) -> usize) {
    use vk::DescriptorType as Type;
    const FORMATS: [Format; 7] = [
        Format::R8G8B8A8_UNORM,
        Format::BC1_RGBA_UNORM_BLOCK,
        Format::R8G8B8A8_SRGB,
        Format::R32_SFLOAT,
        Format::BC7_UNORM_BLOCK,
        Format::B8G8R8A8_UNORM,
        Format::R8G8B8A8_UNORM,
    ];
    let gpu = Gpu::open();
    let rng = &mut Rng::with_seed(7);
    let textures = FORMATS.map(|format| {
        let size = [rng.u32(1..20), rng.u32(1..20)];
        Texture::new(&gpu, rng, format, size)
    });
    let samplers = [(); 5].map(|()| random_sampler(&gpu, rng, false));
    let array = |ty, count| {
        Binding::array((0..count).map(|n| Binding::separate(ty, &textures[n].image, samplers[n % 5].1)))
    };
    let declarations = "layout(binding = 1) uniform texture2D images[7];
        layout(binding = 2) uniform sampler samplers[5];
        layout(binding = 3) uniform sampler2D combined[7];";
    for (image, is_combined) in [
        (
            format!(
                "{qualifier}(sampler2D(images[{qualifier}({index} % 7)], samplers[{qualifier}({index} % 5)]))"
            ),
            false,
        ),
        (format!("combined[{qualifier}({index} % 7)]"), true),
    ] {
        let shader = prober(declarations, &format!("textureLod({image}, p.xy, p.z)"));
        let bindings = vec![
            array(Type::SAMPLED_IMAGE, 7),
            array(Type::SAMPLER, 5),
            array(Type::COMBINED_IMAGE_SAMPLER, 7),
        ];
        for (i, (at, result)) in
            probe(&gpu, &shader, bindings, random_probes(rng, 35 * PROBES)).into_iter().enumerate()
        {
            let texture = &textures[choose(i) % 7];
            let (sampler, _) = &samplers[if is_combined { choose(i) % 7 } else { choose(i) } % 5];
            let expected = texture.sample(sampler, at);
            assert!(
                texture.accepts_filtered(result, expected),
                "{image}, {i}: {result:?} for {expected:?} at {at:?}"
            );
        }
    }
}

#[test]
fn each_workgroup_samples_the_descriptors_that_it_computes() {
    check_indexed("gl_WorkGroupID.x", "", |i| i / PROBES);
}

#[test]
fn each_invocation_samples_the_descriptors_that_it_computes() {
    check_indexed("(i * i / 3)", "nonuniformEXT", |i| i * i / 3);
    check_indexed("(i / 23)", "nonuniformEXT", |i| i / 23);
}
