//! Cube maps.

use fastrand::Rng;
use softtensor_conformance::*;
use vk::{Filter, SamplerAddressMode as Address};

/// The direction of a point of a face, from the specification's table of face selection.
fn on_cube(face: usize, s: f32, t: f32) -> [f32; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face]
}

#[test]
fn cube_maps_blend_across_their_edges_and_corners() {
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
    for signs in 0..8 {
        let corner = [0, 1, 2].map(|axis| if signs >> axis & 1 == 0 { 1.0 } else { -1.0 });
        let touches = |centre: &[f32; 3]| (0..3).all(|axis| centre[axis] * corner[axis] >= 0.75);
        let around = centres.iter().zip(&values).filter(|(centre, _)| touches(centre));
        probes.push((corner, around.map(|(_, value)| value / 3.0).sum()));
    }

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

/// The length of the change on a face of `side` texels, by a finite difference of the projection.
fn texels_crossed(direction: [f64; 3], gradient: [f64; 3], major: usize, side: u32) -> f64 {
    const STEP: f64 = 1e-6;
    let projected = |axis: usize, step: f64| {
        (direction[axis] + step * gradient[axis]) / (direction[major] + step * gradient[major])
    };
    let squares = (0..3).map(|axis| ((projected(axis, STEP) - projected(axis, 0.0)) / STEP).powi(2));
    squares.sum::<f64>().sqrt() * f64::from(side) / 2.0
}

#[test]
fn gradients_of_a_direction_are_projected_onto_its_face() {
    const SIDE: u32 = 32;
    const LEVELS: u32 = 6;
    let gpu = Gpu::open();
    let mut rng = Rng::with_seed(6);
    let info = image_2d(Format::R32G32_SFLOAT, SIDE, SIDE).array_layers(6).mip_levels(LEVELS);
    let image = gpu.image(info.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE));
    // Each texel tells its level and its face.
    for level in 0..LEVELS {
        let per_face = (SIDE >> level).pow(2);
        let texels = (0..6 * per_face).map(|index| [level as f32, (index / per_face) as f32]);
        gpu.write_image(&image, level, &Vec::from_iter(texels));
    }
    let mut vector = |_| {
        let length = 2f32.powi(rng.i32(-3..1));
        [(); 4].map(|()| length * (2.0 * rng.f32() - 1.0))
    };
    let probes = Vec::from_iter((0..512).map(|_| [0, 1, 2].map(&mut vector)));
    let shader = glsl(
        "layout(local_size_x = 512) in;
        layout(binding = 0) uniform samplerCube image;
        layout(binding = 1) buffer Probes { vec4 probes[][3]; };
        void main() {
            vec4 p[3] = probes[gl_LocalInvocationIndex];
            probes[gl_LocalInvocationIndex][0] = textureGrad(image, 4 * p[0].xyz, p[1].xyz, p[2].xyz);
        }",
    );
    let sampler =
        info!(SamplerCreateInfo { mipmap_mode: vk::SamplerMipmapMode::LINEAR, max_lod: vk::LOD_CLAMP_NONE });
    let sampler = gpu.own(unsafe { gpu.create_sampler(&sampler, None) }.unwrap());
    let buffer = gpu.buffer_from(&probes);
    gpu.compute(&shader, bindings![Binding::sampled(&image, sampler), &buffer], [1; 3]);
    for (probe, [[level, face, ..], ..]) in probes.into_iter().zip(buffer.read::<[[f32; 4]; 3]>()) {
        let [direction, along_x, along_y] = probe.map(|[x, y, z, _]| [x, y, z].map(f64::from));
        let direction = direction.map(|component| 4.0 * component);
        let major = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs())).unwrap();
        let [x, y] = [along_x, along_y].map(|gradient| texels_crossed(direction, gradient, major, SIDE));
        let expected = x.max(y).log2().clamp(0.0, f64::from(LEVELS - 1));
        assert!((f64::from(level) - expected).abs() < 1e-3, "level {level} for {expected} at {probe:?}");
        assert_eq!(face.round() as usize, 2 * major + usize::from(direction[major] < 0.0), "{probe:?}");
    }
}
