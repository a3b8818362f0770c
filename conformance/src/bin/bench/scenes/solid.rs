//! Meshes in perspective.

use glam::{Mat4, Quat, Vec2, Vec3, vec2, vec3};
use softtensor_conformance::*;

use super::Scene;
use super::assets::{self, MESH_VERTEX, Mesh};
use super::flat::DARK;
use super::studio::{SCREEN, SIZE, Studio};
use super::world::{SKY, World, camera, opaque};

pub const LIT: &[&str] = &["mesh.vert", "lit.frag"];

/// One draw of a mesh, which is instanced if it has `places`.
fn one_draw<'a>(gpu: &'a Gpu, targets: Targets, material: Kernel, mesh: Mesh, places: &[Mat4]) -> Scene<'a> {
    let instances = places.len() as u32;
    let places = gpu.buffer_from(places);
    let output = targets.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &targets, SKY, || {
            material.bind(gpu, cmd);
            unsafe { gpu.cmd_bind_vertex_buffers(cmd, 1, &[places.handle], &[0]) };
            mesh.draw(gpu, cmd, instances);
        });
    };
    Scene(output, Box::new(frame))
}

fn instanced(state: DrawOptions<'static>) -> DrawOptions<'static> {
    const TRANSFORM: VertexBuffer =
        VertexBuffer { formats: &[Format::R32G32B32A32_SFLOAT; 4], rate: vk::VertexInputRate::INSTANCE };
    state.with_vertices(&[MESH_VERTEX, TRANSFORM])
}

/// A square of `side` by `side` places, each turned and moved a little.
fn scattered(side: u32, spacing: f32) -> Vec<Mat4> {
    let mut rng = fastrand::Rng::with_seed(2);
    let place = |index: u32| {
        let cell = vec2((index % side) as f32 + 0.5 * rng.f32(), (index / side) as f32 + 0.5 * rng.f32());
        let [x, z] = ((cell - 0.5 * side as f32) * spacing).to_array();
        Mat4::from_rotation_translation(Quat::from_rotation_y(6.0 * rng.f32()), vec3(x, 0.0, z))
    };
    (0..side * side).map(place).collect()
}

/// Lit instances of a brick mesh, seen from `eye`.
fn lit_instances<'a>(studio: &'a Studio, eye: Vec3, mesh: Mesh, places: &[Mat4]) -> Scene<'a> {
    let targets = studio.with_depth(SCREEN, SIZE, 1);
    let bindings = vec![camera(studio, eye, 1.3 * Vec3::Y), studio.texture(512, assets::bricks(1))];
    let material =
        studio.material(&["mesh.vert -DINSTANCED", "lit.frag"], bindings, instanced(opaque()), &targets);
    one_draw(&studio.gpu, targets, material, mesh, places)
}

pub fn model(studio: &Studio) -> Scene<'_> {
    let mesh = Mesh::surface(&studio.gpu, [88, 40], vec2(4.0, 1.0), assets::ring);
    lit_instances(studio, vec3(1.0, 1.8, 2.6), mesh, &[Mat4::IDENTITY])
}

/// A million triangles on a tenth of the screen.
pub fn subpixel(studio: &Studio) -> Scene<'_> {
    let mesh = Mesh::surface(&studio.gpu, [100, 50], vec2(3.0, 2.0), assets::rock);
    lit_instances(studio, vec3(0.0, 24.0, 22.0), mesh, &scattered(10, 2.6))
}

/// Columns that bend, each with 16 joints in a storage buffer.
pub fn crowd(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let places = scattered(12, 2.0);
    let joint =
        |index: usize| Mat4::from_rotation_z(0.02 * (index % 16) as f32 * ((index / 16) as f32).sin());
    let joints = gpu.buffer_from(&Vec::from_iter((0..16 * places.len()).map(joint)));
    let targets = studio.with_depth(SCREEN, SIZE, 1);
    let eye = camera(studio, vec3(0.0, 11.0, 20.0), Vec3::ZERO);
    let bindings = bindings![eye, studio.texture(256, assets::bricks(2)), &joints];
    let shaders = ["mesh.vert -DINSTANCED -DSKINNED", "lit.frag"];
    let material = studio.material(&shaders, bindings, instanced(opaque()), &targets);
    one_draw(gpu, targets, material, Mesh::surface(gpu, [20, 32], vec2(2.0, 3.0), assets::column), &places)
}

/// Cards whose shader discards the gaps between leaves.
pub fn foliage(studio: &Studio) -> Scene<'_> {
    let card = |uv: Vec2| vec3(1.6 * uv.x - 0.8, 1.2 - 1.2 * uv.y, 0.0);
    let targets = studio.with_depth(SCREEN, SIZE, 1);
    let bindings =
        vec![camera(studio, vec3(0.0, 3.0, 17.0), vec3(0.0, 0.0, 9.0)), studio.texture(256, assets::fern)];
    let state = DrawOptions { rasterization: DrawOptions::default().rasterization, ..instanced(opaque()) };
    let material = studio.material(&["mesh.vert -DINSTANCED", "leaves.frag"], bindings, state, &targets);
    one_draw(
        &studio.gpu,
        targets,
        material,
        Mesh::surface(&studio.gpu, [1, 1], Vec2::ONE, card),
        &scattered(64, 0.5),
    )
}

fn lit_world(studio: &Studio, detail: u32, targets: Targets) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, detail);
    let look = world.look(studio, LIT, &[], opaque(), &targets);
    let output = targets.resolve.unwrap_or(targets.colors[0]);
    Scene(output, Box::new(move |cmd| gpu.pass(cmd, &targets, SKY, || world.draw(gpu, cmd, &look))))
}

pub fn world(studio: &Studio) -> Scene<'_> {
    lit_world(studio, 33, studio.with_depth(SCREEN, SIZE, 1))
}

pub fn multisampled(studio: &Studio) -> Scene<'_> {
    let resolve = Some(studio.target(SCREEN, SIZE));
    lit_world(studio, 16, Targets { resolve, ..studio.with_depth(SCREEN, SIZE, 4) })
}

/// A biased shadow map, filtered with nine comparisons.
pub fn shadows(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, 16);
    let map = studio.target(Format::D16_UNORM, [2048; 2]);
    let sun = Targets { depth_stencil: Some(map), ..Targets::default() };
    let rasterization = opaque()
        .rasterization
        .depth_bias_enable(true)
        .depth_bias_constant_factor(4.0)
        .depth_bias_slope_factor(2.5);
    let caster = world.look(studio, &["shadow.vert"], &[], DrawOptions { rasterization, ..opaque() }, &sun);

    let comparing = info!(SamplerCreateInfo {
        mag_filter: vk::Filter::LINEAR,
        min_filter: vk::Filter::LINEAR,
        address_mode_u: vk::SamplerAddressMode::CLAMP_TO_EDGE,
        address_mode_v: vk::SamplerAddressMode::CLAMP_TO_EDGE,
        compare_enable: vk::TRUE,
        compare_op: vk::CompareOp::LESS_OR_EQUAL,
    });
    let map = Binding::sampled(&map, gpu.own(unsafe { gpu.create_sampler(&comparing, None) }.unwrap()));
    let screen = studio.with_depth(SCREEN, SIZE, 1);
    let receiver = world.look(studio, &["mesh.vert", "lit.frag -DSHADOWS"], &[map], opaque(), &screen);
    let output = screen.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &sun, SKY, || world.draw(gpu, cmd, &caster));
        gpu.pass(cmd, &screen, SKY, || world.draw(gpu, cmd, &receiver));
    };
    Scene(output, Box::new(frame))
}

/// Three render targets and depth, and then a pass that lights them with the sun and eight lamps.
pub fn deferred(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, 16);
    let formats = [Format::R8G8B8A8_SRGB, Format::A2B10G10R10_UNORM_PACK32, Format::R16G16B16A16_SFLOAT];
    let colors = formats.map(|format| studio.target(format, SIZE)).to_vec();
    let depth_stencil = Some(studio.target(Format::D32_SFLOAT, SIZE));
    let surfaces = Targets { colors, depth_stencil, ..Targets::default() };
    let look = world.look(studio, &["mesh.vert", "surfaces.frag"], &[], opaque(), &surfaces);

    let lamp = |index: u8| {
        let (sin, cos) = (f32::from(index) * 0.8).sin_cos();
        [9.0 * sin, 2.5, 10.0 + 9.0 * cos, 0.0, 12.0 + 12.0 * sin, 8.0, 12.0 + 12.0 * cos, 0.0]
    };
    let lamps = gpu.buffer_from(&Vec::from_iter((0..8).flat_map(lamp)));
    let mut bindings = vec![world.camera.clone(), Binding::uniform(&lamps)];
    let nearest = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    bindings
        .extend(surfaces.colors.iter().chain(&depth_stencil).map(|image| Binding::sampled(image, nearest)));
    let lighting = studio.full_screen("deferred.frag", bindings, SCREEN, SIZE);
    let output = lighting.output;
    let frame = move |cmd| {
        gpu.pass(cmd, &surfaces, SKY, || world.draw(gpu, cmd, &look));
        lighting.record(gpu, cmd);
    };
    Scene(output, Box::new(frame))
}

/// 65,000 triangles that the vertex shader lifts into waves.
pub fn ocean(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let targets = studio.with_depth(SCREEN, SIZE, 1);
    let sky = studio.photo(Format::R8G8B8A8_UNORM, [256; 2], 0.0);
    let textures = vec![studio.texture(256, assets::bricks(9)), studio.clamped(&sky)];
    let state = DrawOptions { topology: vk::PrimitiveTopology::TRIANGLE_STRIP, ..DrawOptions::default() };
    let material = studio.material(
        &["ocean.vert", "ocean.frag"],
        textures,
        state.with_depth(vk::CompareOp::LESS),
        &targets,
    );
    let output = targets.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &targets, DARK, || {
            material.bind(gpu, cmd);
            unsafe { gpu.cmd_draw(cmd, 2 * 257, 128, 0, 0) };
        });
    };
    Scene(output, Box::new(frame))
}
