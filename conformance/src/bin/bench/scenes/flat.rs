//! Layers, sprites, widgets and plots, placed in pixels.

use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use glam::{Vec2, Vec3, Vec4, vec2};
use softtensor_conformance::*;
use vk::PrimitiveTopology;

use super::Scene;
use super::assets;
use super::studio::{SCREEN, SIZE, Studio};

pub const DARK: Start = Start::Cleared([0.02, 0.02, 0.04, 1.0]);
pub const EXTENT: Vec2 = vec2(SIZE[0] as f32, SIZE[1] as f32);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sprite {
    pub center: Vec2,
    pub half_size: Vec2,
    pub angle: f32,
    pub depth: f32,
    pub color: [u8; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    place: Vec2,
    uv: Vec2,
    color: [u8; 4],
}

const VERTEX: VertexBuffer = VertexBuffer {
    formats: &[Format::R32G32_SFLOAT, Format::R32G32_SFLOAT, Format::R8G8B8A8_UNORM],
    rate: vk::VertexInputRate::VERTEX,
};

pub fn random_color(rng: &mut Rng, alpha: u8) -> [u8; 4] {
    [rng.u8(60..), rng.u8(60..), rng.u8(60..), alpha]
}

fn bind(gpu: &Gpu, cmd: vk::CommandBuffer, material: &Kernel, vertices: &Buffer) {
    material.bind(gpu, cmd);
    material.bound.push_constants(gpu, cmd, &[2.0 / EXTENT]);
    unsafe { gpu.cmd_bind_vertex_buffers(cmd, 0, &[vertices.handle], &[0]) };
}

pub fn instances<'a>(
    studio: &'a Studio,
    sprites: &[Sprite],
    fragment_shader: &str,
    textures: Vec<Binding>,
    state: DrawOptions,
    to: Targets,
) -> Scene<'a> {
    const SPRITE: VertexBuffer = VertexBuffer {
        formats: &[Format::R32G32B32A32_SFLOAT, Format::R32G32_SFLOAT, Format::R8G8B8A8_UNORM],
        rate: vk::VertexInputRate::INSTANCE,
    };
    let gpu = &studio.gpu;
    let state = DrawOptions { topology: PrimitiveTopology::TRIANGLE_STRIP, ..state }.with_vertices(&[SPRITE]);
    let material = studio.material(&["sprite.vert", fragment_shader], textures, state, &to);
    let count = sprites.len() as u32;
    let sprites = gpu.buffer_from(sprites);
    let output = to.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &to, DARK, || {
            bind(gpu, cmd, &material, &sprites);
            unsafe { gpu.cmd_draw(cmd, 4, count, 0, 0) };
        });
    };
    Scene(output, Box::new(frame))
}

/// Large opaque sheets in no order of depth, about 20 to a pixel.
pub fn overdraw(studio: &Studio) -> Scene<'_> {
    let rng = &mut Rng::with_seed(3);
    let sheet = |_| Sprite {
        center: vec2(rng.f32(), rng.f32()) * EXTENT,
        half_size: Vec2::splat(250.0 + 200.0 * rng.f32()),
        angle: 6.0 * rng.f32(),
        depth: rng.f32(),
        color: random_color(rng, 255),
    };
    let sheets: Vec<_> = (0..56).map(sheet).collect();
    let state = DrawOptions::default().with_depth(vk::CompareOp::LESS);
    instances(
        studio,
        &sheets,
        "tinted.frag",
        vec![studio.texture(512, assets::bricks(5))],
        state,
        studio.with_depth(SCREEN, SIZE, 1),
    )
}

/// 6,000 blended particles.
pub fn sprites(studio: &Studio) -> Scene<'_> {
    let rng = &mut Rng::with_seed(4);
    let particle = |_| Sprite {
        center: vec2(rng.f32(), rng.f32()) * EXTENT,
        half_size: Vec2::splat(4.0 + 20.0 * rng.f32()),
        angle: 6.0 * rng.f32(),
        depth: 0.0,
        color: random_color(rng, 200),
    };
    let particles: Vec<_> = (0..6000).map(particle).collect();
    let state = DrawOptions::default().with_transparency();
    instances(
        studio,
        &particles,
        "tinted.frag",
        vec![studio.texture(64, assets::puff)],
        state,
        Targets::color(studio.target(SCREEN, SIZE)),
    )
}

/// 16 by 16 made-up glyphs, of which the first is solid.
fn font(uv: Vec2) -> Vec4 {
    let dot = (uv * 64.0).floor();
    let is_inked = Rng::with_seed((dot.y * 64.0 + dot.x) as u64).bool() && dot.x % 4.0 < 3.0;
    Vec3::ONE.extend(f32::from(is_inked || dot.max_element() < 4.0))
}

/// 3,000 labels, each a draw with a scissor of its own, as an immediate-mode interface makes them.
pub fn overlay(studio: &Studio) -> Scene<'_> {
    const QUADS: u16 = 5;
    let gpu = &studio.gpu;
    let rng = &mut Rng::with_seed(5);
    let places: Vec<_> = (0..3000).map(|label| [label % 40 * 32, label / 40 * 9 + 20]).collect();
    let mut vertices = Vec::new();
    for place in places.iter().map(|&[x, y]| vec2(x as f32, y as f32)) {
        let mut quad = |start: Vec2, size: Vec2, uv: Vec2, uv_size: f32, color| {
            let corner = |step: Vec2| Vertex { place: start + step * size, uv: uv + step * uv_size, color };
            vertices.extend([Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(corner));
        };
        quad(place, vec2(31.0, 9.0), Vec2::splat(0.03), 0.0, random_color(rng, 90));
        for glyph in 1..QUADS {
            let uv = vec2(rng.u8(1..16).into(), rng.u8(..16).into()) / 16.0;
            quad(place + vec2(f32::from(8 * glyph - 7), 0.0), Vec2::splat(8.0), uv, 1.0 / 16.0, [255; 4]);
        }
    }
    let vertices = gpu.buffer_from(&vertices);
    let indices = (0..QUADS).flat_map(|quad| [0, 1, 2, 0, 2, 3].map(|corner| 4 * quad + corner));
    let indices = gpu.buffer_from(&Vec::from_iter(indices));
    let screen = Targets::color(studio.target(Format::B8G8R8A8_UNORM, SIZE));
    let state = DrawOptions::default().with_transparency().with_vertices(&[VERTEX]);
    let material =
        studio.material(&["flat.vert", "tinted.frag"], vec![studio.texture(128, font)], state, &screen);
    let output = screen.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &screen, DARK, || unsafe {
            bind(gpu, cmd, &material, &vertices);
            gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT16);
            for (label, &place) in (0..).zip(&places) {
                gpu.cmd_set_scissor(cmd, 0, &[rect(place, [30, 8])]);
                gpu.cmd_draw_indexed(cmd, 6 * u32::from(QUADS), 1, 0, label * 4 * i32::from(QUADS), 0);
            }
        });
    };
    Scene(output, Box::new(frame))
}

/// A scatter plot of 200,000 points, under 40 curves of 500 lines each.
pub fn plot(studio: &Studio) -> Scene<'_> {
    const POINTS: u32 = 200_000;
    let gpu = &studio.gpu;
    let rng = &mut Rng::with_seed(6);
    let mut vertices = Vec::new();
    for _ in 0..POINTS {
        let place = (vec2(rng.f32(), rng.f32()) + vec2(rng.f32(), rng.f32())) * 0.5 * EXTENT;
        vertices.push(Vertex { place, uv: Vec2::ZERO, color: random_color(rng, 40) });
    }
    for curve in 0..40 {
        let color = random_color(rng, 255);
        let height = |x: f32| 17.0 * curve as f32 + 30.0 + 25.0 * (x * 0.002 * (curve + 5) as f32).sin();
        let places = (0..=500).map(|step| step as f32 * 2.56).map(|x| vec2(x, height(x)));
        vertices.extend(places.map(|place| Vertex { place, uv: Vec2::ZERO, color }));
    }
    let vertices = gpu.buffer_from(&vertices);
    let screen = Targets::color(studio.target(Format::B8G8R8A8_UNORM, SIZE));
    let [points, lines] = [PrimitiveTopology::POINT_LIST, PrimitiveTopology::LINE_STRIP].map(|topology| {
        let state =
            DrawOptions { topology, ..DrawOptions::default() }.with_transparency().with_vertices(&[VERTEX]);
        studio.material(&["flat.vert", "plain.frag"], vec![], state, &screen)
    });
    let output = screen.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &screen, DARK, || unsafe {
            bind(gpu, cmd, &points, &vertices);
            gpu.cmd_draw(cmd, POINTS, 1, 0, 0);
            lines.bind(gpu, cmd);
            (0..40).for_each(|curve| gpu.cmd_draw(cmd, 501, 1, POINTS + 501 * curve, 0));
        });
    };
    Scene(output, Box::new(frame))
}

/// Three layers of 32-pixel tiles that scroll at different speeds, each sparser than the one behind it.
pub fn tile_map(studio: &Studio) -> Scene<'_> {
    let rng = &mut Rng::with_seed(7);
    let mut tiles = Vec::new();
    for layer in 1..=3u8 {
        for cell in (0..41 * 23u16).filter(|cell| cell % u16::from(layer) == 0) {
            let corner =
                32.0 * vec2((cell % 41).into(), (cell / 41).into()) - vec2(5.0 * f32::from(layer), 0.0);
            let color = random_color(rng, 255 / layer);
            tiles.push(Sprite {
                center: corner + 16.0,
                half_size: Vec2::splat(16.0),
                angle: 0.0,
                depth: 0.0,
                color,
            });
        }
    }
    let screen = Targets::color(studio.target(Format::B8G8R8A8_UNORM, SIZE));
    let texture = studio.texture(32, assets::bricks(2));
    instances(
        studio,
        &tiles,
        "tinted.frag",
        vec![texture],
        DrawOptions::default().with_transparency(),
        screen,
    )
}

/// 300 rounded, shadowed and anti-aliased cards, as a retained interface draws them.
pub fn cards(studio: &Studio) -> Scene<'_> {
    let rng = &mut Rng::with_seed(8);
    let card = |_| Sprite {
        center: (vec2(rng.f32(), rng.f32()) * EXTENT).round(),
        half_size: vec2(rng.u8(30..120).into(), rng.u8(15..60).into()),
        angle: 0.0,
        depth: 0.0,
        color: random_color(rng, 240),
    };
    let cards: Vec<_> = (0..300).map(card).collect();
    let screen = Targets::color(studio.target(Format::B8G8R8A8_UNORM, SIZE));
    instances(studio, &cards, "card.frag", vec![], DrawOptions::default().with_transparency(), screen)
}
