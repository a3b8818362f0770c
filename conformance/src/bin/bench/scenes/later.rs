//! Scenes that were written after the tuning, to show whether it carries over.

use glam::{Mat4, Vec2, Vec3, vec2, vec3};
use softtensor_conformance::*;

use super::Scene;
use super::assets::{self, MESH_VERTEX, Mesh};
use super::post::in_turn;
use super::studio::{SCREEN, SIZE, Studio};
use super::world::{SKY, World, camera, opaque};

const HALF: Format = Format::R16G16B16A16_SFLOAT;

/// A pass of depth alone, and ambient occlusion from it.
pub fn occlusion(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, 20);
    let depth = studio.target(Format::D32_SFLOAT, SIZE);
    let targets = Targets { depth_stencil: Some(depth), ..Targets::default() };
    let look = world.look(studio, &["mesh.vert"], &[], opaque(), &targets);
    let nearest = gpu.sampler(vk::Filter::NEAREST, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let shade =
        studio.full_screen("occlusion.frag", vec![Binding::sampled(&depth, nearest)], Format::R8_UNORM, SIZE);
    let output = shade.output;
    let frame = move |cmd| {
        gpu.pass(cmd, &targets, SKY, || world.draw(gpu, cmd, &look));
        shade.record(gpu, cmd);
    };
    Scene(output, Box::new(frame))
}

/// Shading in bands, and outlines from a second draw of each mesh.
pub fn toon(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, 24);
    let screen = studio.with_depth(SCREEN, SIZE, 1);
    let backs =
        DrawOptions { rasterization: opaque().rasterization.cull_mode(vk::CullModeFlags::FRONT), ..opaque() };
    let looks = [(["mesh.vert", "toon.frag"], opaque()), (["hull.vert", "plain.frag"], backs)]
        .map(|(shaders, state)| world.look(studio, &shaders, &[], state, &screen));
    let output = screen.colors[0];
    let frame =
        move |cmd| gpu.pass(cmd, &screen, SKY, || looks.iter().for_each(|look| world.draw(gpu, cmd, look)));
    Scene(output, Box::new(frame))
}

/// Colour grading through a table of 32 entries a side.
pub fn grading(studio: &Studio) -> Scene<'_> {
    let extent = vk::Extent3D { width: 32, height: 32, depth: 32 };
    let table = studio
        .gpu
        .image(image_2d(Format::R8G8B8A8_UNORM, 1, 1).image_type(vk::ImageType::TYPE_3D).extent(extent));
    let entry = |index: u32| {
        let color = Vec3::from([0, 5, 10].map(|shift| (index >> shift & 31) as f32 / 31.0));
        let warm =
            (color * color * (3.0 - 2.0 * color) * vec3(1.0, 0.92, 0.8)).lerp(Vec3::splat(color.y), 0.2);
        warm.extend(1.0).to_array().map(|component| (255.0 * component) as u8)
    };
    studio.gpu.write_image(&table, 0, &Vec::from_iter((0..1 << 15).map(entry)));
    let sources = vec![studio.clamped(&studio.photo(HALF, SIZE, 0.0)), studio.clamped(&table)];
    in_turn(studio, vec![studio.full_screen("grade.frag", sources, Format::B8G8R8A8_UNORM, SIZE)])
}

/// Hills of 131,000 triangles, with four textures on each pixel.
pub fn terrain(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let hills = |uv: Vec2| {
        let [x, z] = ((uv - 0.5) * 160.0).to_array();
        vec3(x, 4.0 * (x * 0.11).sin() * (z * 0.09).cos() + 0.7 * (x * 0.5 + z * 0.3).sin(), z)
    };
    let mesh = Mesh::surface(gpu, [256; 2], vec2(16.0, 16.0), hills);
    let mut bindings = vec![camera(studio, vec3(0.0, 16.0, 60.0), vec3(0.0, 0.0, 25.0))];
    bindings.extend((20..24).map(|seed| studio.texture(256, assets::bricks(seed))));
    let screen = studio.with_depth(SCREEN, SIZE, 1);
    let material = studio.material(&["mesh.vert", "terrain.frag"], bindings, opaque(), &screen);
    let output = screen.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &screen, SKY, || {
            material.bind(gpu, cmd);
            material.bound.push_constants(gpu, cmd, &[Mat4::IDENTITY]);
            mesh.draw(gpu, cmd, 1);
        });
    };
    Scene(output, Box::new(frame))
}

/// Both sides of every mesh are added into two targets of halves, which a last pass resolves.
pub fn glass(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let world = World::new(studio, 16);
    let colors = [HALF, Format::R16_SFLOAT].map(|format| studio.target(format, SIZE));
    let sums = Targets { colors: colors.into(), ..Targets::default() };
    let one = vk::BlendFactor::ONE;
    let blend = OPAQUE.blend_enable(true).dst_color_blend_factor(one).dst_alpha_blend_factor(one);
    let state = DrawOptions { blend, ..DrawOptions::default() }.with_vertices(&[MESH_VERTEX]);
    let look = world.look(studio, &["mesh.vert", "glass.frag"], &[], state, &sums);
    let resolve = studio.full_screen(
        "glass_resolve.frag",
        colors.map(|image| studio.clamped(&image)).into(),
        SCREEN,
        SIZE,
    );
    let output = resolve.output;
    let frame = move |cmd| {
        gpu.pass(cmd, &sums, Start::Cleared([0.0; 4]), || world.draw(gpu, cmd, &look));
        resolve.record(gpu, cmd);
    };
    Scene(output, Box::new(frame))
}
