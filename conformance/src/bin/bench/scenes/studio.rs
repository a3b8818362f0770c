//! What all scenes are built with.

use std::cell::Cell;
use std::time::{Duration, Instant};

use softtensor_conformance::*;

pub const SIZE: [u32; 2] = [1280, 720];
/// The format of a usual swapchain.
pub const SCREEN: Format = Format::B8G8R8A8_SRGB;
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes");

pub struct Studio {
    pub gpu: Gpu,
    /// Spent in creating pipelines.
    pub creation_time: Cell<Duration>,
    pub repeating: vk::Sampler,
    pub clamping: vk::Sampler,
}

/// A pass of one triangle that covers its image.
pub struct FullScreen {
    material: Kernel,
    targets: Targets,
    pub output: Image,
}

impl FullScreen {
    pub fn record(&self, gpu: &Gpu, cmd: vk::CommandBuffer) {
        gpu.pass(cmd, &self.targets, Start::Undefined, || {
            self.material.bind(gpu, cmd);
            unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) };
        });
    }
}

impl Studio {
    pub fn new() -> Self {
        let gpu = Gpu::open();
        Self {
            repeating: gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT),
            clamping: gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE),
            creation_time: Cell::default(),
            gpu,
        }
    }

    /// `name` is that of a file, and then any options for glslang.
    pub fn shader(&self, name: &str) -> Vec<u32> {
        let mut words = name.split(' ');
        let file = words.next().unwrap();
        let source = std::fs::read_to_string(format!("{SOURCES}/{file}")).unwrap();
        let include = format!("-I{SOURCES}");
        let preamble = "-P#extension GL_GOOGLE_include_directive : enable\n";
        let options = ["-S", file.rsplit('.').next().unwrap(), &include, preamble];
        glsl_with(&source, &Vec::from_iter(options.into_iter().chain(words)))
    }

    pub fn timed<T>(&self, create: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let created = create();
        self.creation_time.update(|time| time + start.elapsed());
        created
    }

    pub fn material(
        &self,
        shaders: &[&str],
        bindings: Vec<Binding>,
        state: DrawOptions,
        to: &Targets,
    ) -> Kernel {
        let vertex = self.shader(shaders[0]);
        let fragment = shaders.get(1).map(|name| self.shader(name)).unwrap_or_default();
        let bound = self.gpu.bound_at(vk::PipelineBindPoint::GRAPHICS, Model::Set, bindings);
        let pipeline = self.timed(|| self.gpu.try_graphics_pipeline([&vertex, &fragment], &bound, to, state));
        Kernel { pipeline: pipeline.unwrap(), bound }
    }

    pub fn full_screen(
        &self,
        shader: &str,
        bindings: Vec<Binding>,
        format: Format,
        size: [u32; 2],
    ) -> FullScreen {
        let output = self.target(format, size);
        let targets = Targets::color(output);
        let material =
            self.material(&["full_screen.vert", shader], bindings, DrawOptions::default(), &targets);
        FullScreen { material, targets, output }
    }

    pub fn target(&self, format: Format, size: [u32; 2]) -> Image {
        self.gpu.image(attachment_2d(format, size, 1))
    }

    /// One colour, and depth that is not kept.
    pub fn with_depth(&self, format: Format, size: [u32; 2], samples: u32) -> Targets {
        let [color, depth] =
            [format, Format::D32_SFLOAT].map(|format| self.gpu.image(attachment_2d(format, size, samples)));
        Targets { depth_stencil: Some(depth), is_transient: true, ..Targets::color(color) }
    }

    pub fn clamped(&self, image: &Image) -> Binding {
        Binding::sampled(image, self.clamping)
    }

    /// Stretches one level over another.
    pub fn blit(&self, cmd: vk::CommandBuffer, from: (&Image, u32), to: (&Image, u32)) {
        let [source, destination] = [from, to].map(|(image, level)| image.level(level));
        let corners = |vk::Extent3D { width, height, .. }| {
            [vk::Offset3D::default(), vk::Offset3D { x: width as i32, y: height as i32, z: 1 }]
        };
        let region = vk::ImageBlit {
            src_subresource: source.image_subresource,
            src_offsets: corners(source.image_extent),
            dst_subresource: destination.image_subresource,
            dst_offsets: corners(destination.image_extent),
        };
        let general = vk::ImageLayout::GENERAL;
        unsafe {
            self.gpu.cmd_blit_image(
                cmd,
                from.0.handle,
                general,
                to.0.handle,
                general,
                &[region],
                vk::Filter::LINEAR,
            )
        };
        self.gpu.barrier(cmd);
    }
}
