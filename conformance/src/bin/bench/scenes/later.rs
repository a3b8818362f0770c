//! Scenes that were written after the tuning, to show whether it carries over.

use fastrand::Rng;
use glam::{Vec2, vec2};
use softtensor_conformance::*;

use super::flat::{DARK, EXTENT, Sprite, instances, random_color};
use super::post::in_turn;
use super::studio::{SCREEN, SIZE, Studio};
use super::{Scene, assets};

pub fn ray_march(studio: &Studio) -> Scene<'_> {
    in_turn(studio, vec![studio.full_screen("ray_march.frag", vec![], SCREEN, SIZE)])
}

pub fn depth_of_field(studio: &Studio) -> Scene<'_> {
    let format = Format::R16G16B16A16_SFLOAT;
    let source = studio.clamped(&studio.photo(format, SIZE, 0.0));
    in_turn(studio, vec![studio.full_screen("depth_of_field.frag", vec![source], format, SIZE)])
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
