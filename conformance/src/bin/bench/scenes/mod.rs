//! Whole frames as engines draw them, with the shaders of `conformance/scenes`.

mod assets;
mod flat;
mod later;
mod neural;
mod post;
mod solid;
mod studio;
mod world;

use std::path::Path;
use std::time::Instant;

use softtensor_conformance::*;

use self::studio::{SIZE, Studio};
use crate::{measure, report};

/// Records a frame.
type Frame<'a> = Box<dyn Fn(vk::CommandBuffer) + 'a>;

/// The image that a frame ends in, and its commands.
pub struct Scene<'a>(Image, Frame<'a>);

type Build = for<'a> fn(&'a Studio) -> Scene<'a>;

pub const ALL: &[(&str, Build)] = &[
    ("stretch", post::stretch),
    ("antialias_8bit", post::antialias),
    ("bloom_half", post::bloom),
    ("temporal_packed", post::temporal),
    ("model_7k", solid::model),
    ("world_250k", solid::world),
    ("subpixel_1m", solid::subpixel),
    ("skinned_crowd", solid::crowd),
    ("shadows", solid::shadows),
    ("deferred", solid::deferred),
    ("multisampled", solid::multisampled),
    ("foliage", solid::foliage),
    ("overdraw", flat::overdraw),
    ("sprites", flat::sprites),
    ("overlay", flat::overlay),
    ("plot", flat::plot),
    ("tensor_reads", neural::tensor_reads),
    ("upscaling", neural::upscaling),
    ("ray_march", post::ray_march),
    ("depth_of_field", post::depth_of_field),
    ("tile_map", flat::tile_map),
    ("cards", flat::cards),
    ("ocean", solid::ocean),
    ("later/occlusion", later::occlusion),
    ("later/toon", later::toon),
    ("later/grading", later::grading),
    ("later/terrain", later::terrain),
    ("later/glass", later::glass),
];

/// Times a scene's first frame and its later ones, and saves its picture as RGBA bytes.
pub fn run(name: &str, directory: &Path) {
    let studio = &Studio::new();
    let gpu = &studio.gpu;
    let cmds = [gpu.command_buffer(vk::CommandBufferLevel::PRIMARY, Default::default())];
    let fence = gpu.fence();
    // Engines record each frame afresh.
    let draw = |frame: &Frame| unsafe {
        gpu.record_into(cmds[0], frame).unwrap();
        gpu.queue_submit(gpu.queues[0], &[vk::SubmitInfo::default().command_buffers(&cmds)], fence).unwrap();
        gpu.wait(fence).unwrap();
        gpu.reset_fences(&[fence]).unwrap();
    };
    // Work that a driver does once in a process is not this scene's.
    draw(&post::warm_up(studio).1);
    studio.creation_time.take();

    let Scene(output, frame) = ALL.iter().find(|scene| scene.0 == name).expect("no such scene").1(studio);
    let start = Instant::now();
    draw(&frame);
    report("first frame", (studio.creation_time.get() + start.elapsed()).as_secs_f64());
    measure("frame", 1, || draw(&frame));

    let picture = gpu.image(attachment_2d(Format::R8G8B8A8_SRGB, SIZE, 1));
    gpu.run(|cmd| studio.blit(cmd, (&output, 0), (&picture, 0)));
    std::fs::write(directory.join("picture.u8"), gpu.read_image::<u8>(&picture, 0)).unwrap();
}
