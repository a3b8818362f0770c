//! Textures and meshes from formulas.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec4, vec2, vec3};
use softtensor_conformance::*;

use super::studio::{SIZE, Studio};

/// Bricks of varied colours, with a grain.
pub fn bricks(seed: u64) -> impl Fn(Vec2) -> Vec4 {
    move |uv| {
        let row = (uv.y * 8.0).floor();
        let at = vec2(uv.x * 4.0 + row * 0.5, uv.y * 8.0);
        let mut rng = fastrand::Rng::with_seed(seed * 1000 + row as u64 * 4 + at.x as u64 % 4);
        let hue = Vec3::from([0.0, 2.0, 4.0].map(|phase| 0.55 + 0.2 * (seed as f32 + phase).cos()));
        let grain = 0.05 * (uv.x * TAU * 23.0).sin() * (uv.y * TAU * 17.0).sin();
        let is_mortar = at.x.fract() < 0.05 || at.y.fract() < 0.1;
        (if is_mortar { Vec3::splat(0.8) } else { hue + 0.25 * rng.f32() + grain }).extend(1.0)
    }
}

/// A soft white disc.
pub fn puff(uv: Vec2) -> Vec4 {
    Vec3::ONE.extend((1.0 - 2.0 * uv.distance(Vec2::splat(0.5))).max(0.0))
}

/// A plant with gaps between its leaves.
pub fn fern(uv: Vec2) -> Vec4 {
    let from_root = uv - vec2(0.5, 1.0);
    let leaf = (from_root.to_angle() * 14.0).sin().abs() * 0.9 - (from_root * vec2(2.0, 1.0)).length() + 0.1;
    vec3(0.2 + 0.4 * leaf, 0.75 - 0.4 * uv.y, 0.15).extend(0.5 + 4.0 * leaf)
}

impl Studio {
    fn painted(&self, info: vk::ImageCreateInfo<'static>, color: impl Fn(Vec2) -> Vec4) -> Image {
        let image = self.gpu.image(info.usage(info.usage & !vk::ImageUsageFlags::STORAGE));
        let vk::Extent3D { width, height, .. } = info.extent;
        let texel = |index: u32| {
            let uv = (vec2((index % width) as f32, (index / width) as f32) + 0.5)
                / vec2(width as f32, height as f32);
            color(uv).to_array().map(|component| (component * 255.0) as u8)
        };
        self.gpu.write_image(&image, 0, &Vec::from_iter((0..width * height).map(texel)));
        image
    }

    /// A square sRGB texture with all its mip levels.
    pub fn texture(&self, side: u32, color: impl Fn(Vec2) -> Vec4) -> Binding {
        let levels = side.ilog2() + 1;
        let image = self.painted(image_2d(Format::R8G8B8A8_SRGB, side, side).mip_levels(levels), color);
        self.gpu
            .run(|cmd| (1..levels).for_each(|level| self.blit(cmd, (&image, level - 1), (&image, level))));
        Binding::sampled(&image, self.repeating)
    }

    /// Stands in for a rendered frame: slanted edges, gradients and fine detail.
    pub fn photo(&self, format: Format, size: [u32; 2], shift: f32) -> Image {
        let wall = bricks(3);
        let color = |uv: Vec2| {
            let turned = Vec2::from_angle(0.2).rotate(uv * vec2(3.0, 1.7)) + shift + 1.0;
            (wall(turned.fract()) * (1.2 - uv.distance(vec2(0.6, 0.4)))).with_w(1.0)
        };
        let bytes = self.painted(image_2d(Format::R8G8B8A8_UNORM, SIZE[0], SIZE[1]), color);
        let image = self.target(format, size);
        self.gpu.run(|cmd| self.blit(cmd, (&bytes, 0), (&image, 0)));
        image
    }
}

/// Position, normal and texture coordinates.
pub const MESH_VERTEX: VertexBuffer = VertexBuffer {
    formats: &[Format::R32G32B32_SFLOAT, Format::R32G32B32_SFLOAT, Format::R32G32_SFLOAT],
    rate: vk::VertexInputRate::VERTEX,
};

#[derive(Clone, Copy)]
pub struct Mesh {
    vertices: Buffer,
    indices: Buffer,
}

impl Mesh {
    /// A grid over a surface, in bands of columns as a vertex cache optimiser leaves it.
    pub fn surface(
        gpu: &Gpu,
        [columns, rows]: [u32; 2],
        repeats: Vec2,
        surface: impl Fn(Vec2) -> Vec3,
    ) -> Self {
        const BAND: u32 = 16;
        let vertex = |index: u32| {
            let uv = vec2(
                (index % (columns + 1)) as f32 / columns as f32,
                (index / (columns + 1)) as f32 / rows as f32,
            );
            let slope = |step: Vec2| surface(uv + step * 1e-3) - surface(uv - step * 1e-3);
            let normal = slope(Vec2::Y).cross(slope(Vec2::X)).normalize_or(Vec3::Y);
            [&surface(uv).to_array()[..], &normal.to_array(), &(uv * repeats).to_array()].concat()
        };
        let vertices: Vec<f32> = (0..(columns + 1) * (rows + 1)).flat_map(vertex).collect();
        let mut indices = Vec::new();
        for (band, row) in
            (0..columns).step_by(BAND as usize).flat_map(|band| (0..rows).map(move |row| (band, row)))
        {
            for column in band..columns.min(band + BAND) {
                let first = row * (columns + 1) + column;
                let below = first + columns + 1;
                indices.extend([first, below, first + 1, first + 1, below, below + 1]);
            }
        }
        Self { vertices: gpu.buffer_from(&vertices), indices: gpu.buffer_from(&indices) }
    }

    pub fn draw(&self, gpu: &Gpu, cmd: vk::CommandBuffer, instances: u32) {
        unsafe {
            gpu.cmd_bind_vertex_buffers(cmd, 0, &[self.vertices.handle], &[0]);
            gpu.cmd_bind_index_buffer(cmd, self.indices.handle, 0, vk::IndexType::UINT32);
            gpu.cmd_draw_indexed(cmd, self.indices.size as u32 / 4, instances, 0, 0, 0);
        }
    }
}

/// Revolves a radius and a height about the y axis.
fn revolved(turn: f32, radius: f32, height: f32) -> Vec3 {
    vec3(radius * (turn * TAU).cos(), height, radius * (turn * TAU).sin())
}

pub fn rock(uv: Vec2) -> Vec3 {
    let (sin, cos) = (uv.y * PI).sin_cos();
    revolved(uv.x, sin, -cos) * (1.0 + 0.08 * sin * (uv.x * TAU * 5.0).sin() * (uv.y * PI * 7.0).sin())
        + 0.8 * Vec3::Y
}

pub fn ring(uv: Vec2) -> Vec3 {
    let (sin, cos) = (uv.y * TAU).sin_cos();
    let flat = revolved(uv.x, 1.0 + 0.35 * cos, 0.35 * sin);
    vec3(flat.x, 1.35 - flat.z, flat.y)
}

pub fn column(uv: Vec2) -> Vec3 {
    let radius = (0.5 + 0.12 * (uv.y * 19.0).cos()) * (8.0 - 8.0 * uv.y).min(1.0);
    revolved(uv.x, radius, 4.0 * uv.y)
}

pub fn ground(uv: Vec2) -> Vec3 {
    let [x, z] = ((uv - 0.5) * 120.0).to_array();
    vec3(x, 0.25 * (x * 0.4).sin() * (z * 0.3).cos(), z)
}
