//! Objects on a plain, a camera among them, and a sun.

use glam::{Mat4, Quat, Vec3, vec2, vec3};
use softtensor_conformance::*;

use super::assets::{self, MESH_VERTEX, Mesh};
use super::studio::{SIZE, Studio};

pub const SKY: Start = Start::Cleared([0.35, 0.5, 0.8, 1.0]);
const TEXTURES: usize = 12;

/// The uniform block of `camera.glsl`.
pub fn camera(studio: &Studio, eye: Vec3, target: Vec3) -> Binding {
    let flip = Mat4::from_scale(vec3(1.0, -1.0, 1.0));
    let lens = Mat4::perspective_rh(1.0, SIZE[0] as f32 / SIZE[1] as f32, 0.1, 300.0);
    let view = flip * lens * Mat4::look_at_rh(eye, target, Vec3::Y);
    let sun = vec3(0.5, 0.7, 0.4).normalize();
    let sun_lens = Mat4::orthographic_rh(-32.0, 32.0, -32.0, 32.0, 1.0, 120.0);
    let sun_view = flip * sun_lens * Mat4::look_at_rh(sun * 60.0, Vec3::ZERO, Vec3::Y);
    // In singles, glam rounds an inverse differently on each architecture, and the pictures would differ.
    let from_clip = view.as_dmat4().inverse().as_mat4();
    let mut block = [view, from_clip, sun_view].map(|matrix| matrix.to_cols_array()).concat();
    block.extend([eye.extend(1.0).to_array(), sun.extend(0.0).to_array()].concat());
    Binding::uniform(&studio.gpu.buffer_from(&block))
}

/// For meshes that hide what lies behind them.
pub fn opaque() -> DrawOptions<'static> {
    let state = DrawOptions::default().with_vertices(&[MESH_VERTEX]);
    DrawOptions { rasterization: state.rasterization.cull_mode(vk::CullModeFlags::BACK), ..state }
        .with_depth(vk::CompareOp::LESS)
}

struct Object {
    mesh: Mesh,
    transform: Mat4,
    texture: usize,
}

pub struct World {
    pub camera: Binding,
    textures: Vec<Binding>,
    /// By texture, with the ground last.
    objects: Vec<Object>,
}

/// A pipeline for the world's objects, with a set for each texture.
pub struct Look {
    material: Kernel,
    sets: Vec<Bound>,
}

impl World {
    /// Each of the 100 objects has twice `detail` squared triangles, and the ground 32,768.
    pub fn new(studio: &Studio, detail: u32) -> Self {
        let gpu = &studio.gpu;
        let shapes = [assets::rock, assets::ring, assets::column];
        let meshes = shapes.map(|shape| Mesh::surface(gpu, [detail; 2], vec2(3.0, 2.0), shape));
        let mut rng = fastrand::Rng::with_seed(1);
        let object = |index: usize| {
            let place =
                vec3((index % 10) as f32 - 4.5 + 0.4 * rng.f32(), 0.0, (index / 10) as f32 - 4.5) * 4.5;
            let turn = Quat::from_rotation_y(6.0 * rng.f32());
            let transform =
                Mat4::from_scale_rotation_translation(Vec3::splat(0.8 + 0.7 * rng.f32()), turn, place);
            Object { mesh: meshes[index % 3], transform, texture: rng.usize(1..TEXTURES) }
        };
        let mut objects: Vec<_> = (0..100).map(object).collect();
        objects.sort_by_key(|object| object.texture);
        let mesh = Mesh::surface(gpu, [128; 2], vec2(30.0, 30.0), assets::ground);
        objects.push(Object { mesh, transform: Mat4::IDENTITY, texture: 0 });
        Self {
            camera: camera(studio, vec3(1.0, 5.5, 27.0), vec3(-1.0, 0.0, 8.0)),
            textures: (0..TEXTURES).map(|seed| studio.texture(512, assets::bricks(seed as u64))).collect(),
            objects,
        }
    }

    /// The shaders find the camera, the texture and the `further` resources, in that order.
    pub fn look(
        &self,
        studio: &Studio,
        shaders: &[&str],
        further: &[Binding],
        state: DrawOptions,
        to: &Targets,
    ) -> Look {
        let bindings = |texture: &Binding| [&[self.camera.clone(), texture.clone()], further].concat();
        Look {
            material: studio.material(shaders, bindings(&self.textures[0]), state, to),
            sets: self
                .textures
                .iter()
                .map(|texture| {
                    studio.gpu.bound_at(vk::PipelineBindPoint::GRAPHICS, Model::Set, bindings(texture))
                })
                .collect(),
        }
    }

    pub fn draw(&self, gpu: &Gpu, cmd: vk::CommandBuffer, look: &Look) {
        look.material.bind(gpu, cmd);
        for objects in self.objects.chunk_by(|first, second| first.texture == second.texture) {
            let set = &look.sets[objects[0].texture];
            set.bind(gpu, cmd);
            for object in objects {
                set.push_constants(gpu, cmd, &[object.transform]);
                object.mesh.draw(gpu, cmd, 1);
            }
        }
    }
}
