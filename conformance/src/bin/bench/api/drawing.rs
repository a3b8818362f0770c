//! What drawing costs besides its pixels: commands, passes, queries, resolves and presenting.

use softtensor_conformance::*;

use crate::{measure, measure_commands, measure_recording};

const FORMAT: Format = Format::B8G8R8A8_UNORM;
const SIZES: [[u32; 2]; 2] = [[100, 60], [1920, 1080]];

/// A small triangle, whose place the push constants give.
const MARKER: [&str; 2] = [
    "layout(push_constant) uniform Marker { uint index; };
    void main() {
        vec2 corner = vec2(index % 47, index / 47 % 47) + vec2(gl_VertexIndex == 1, gl_VertexIndex == 2);
        gl_Position = vec4(corner / 24 - 1, 0, 1);
    }",
    "layout(location = 0) out vec4 color;
    void main() { color = vec4(1, 0.5, 0, 1); }",
];

pub fn commands() {
    let gpu = Gpu::open();
    let targets = Targets::color(gpu.image(attachment_2d(FORMAT, [400, 300], 1)));
    let pipelines = [DrawOptions::default(), DrawOptions::default().with_transparency()]
        .map(|options| gpu.graphics(MARKER, Model::Set, bindings![], &targets, options));
    let draw = |cmd, index: u32| {
        let pipeline = &pipelines[index as usize % 2];
        pipeline.bind(&gpu, cmd);
        pipeline.bound.push_constants(&gpu, cmd, &[index]);
        unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) };
    };
    measure_recording(&gpu, "record a pass of ten draws", |cmd, _| {
        targets.render(&gpu, cmd, || (0..10).for_each(|index| draw(cmd, index)))
    });
    for (passes, draws) in [(1, 1), (1, 2000), (100, 1)] {
        measure_commands(
            &gpu,
            &format!("submit to fence: {passes} x {draws} draws of a small triangle"),
            1,
            |cmd| {
                for _ in 0..passes {
                    gpu.pass(cmd, &targets, Start::Kept, || (0..draws).for_each(|index| draw(cmd, index)));
                }
            },
        );
    }
    let pool = info!(QueryPoolCreateInfo { query_type: vk::QueryType::OCCLUSION, query_count: 200 });
    let pool = gpu.own(unsafe { gpu.create_query_pool(&pool, None) }.unwrap());
    measure_commands(&gpu, "submit to fence: 200 draws with occlusion queries", 1, |cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 200);
        gpu.pass(cmd, &targets, Start::Kept, || {
            for index in 0..200 {
                gpu.cmd_begin_query(cmd, pool, index, Default::default());
                draw(cmd, index);
                gpu.cmd_end_query(cmd, pool, index);
            }
        });
    });
}

pub fn resolves() {
    let gpu = Gpu::open();
    let formats =
        [("BGRA8", FORMAT), ("sRGB", Format::R8G8B8A8_SRGB), ("RGBA16F", Format::R16G16B16A16_SFLOAT)];
    for (name, format) in formats {
        for size @ [width, height] in SIZES {
            let [samples, pixels] = [4, 1].map(|count| gpu.image(attachment_2d(format, size, count)));
            let targets = Targets::color(samples);
            measure_commands(&gpu, &format!("clear 4 samples, {width}x{height} {name}"), 1, |cmd| {
                gpu.pass(cmd, &targets, Start::Cleared([0.1, 0.2, 0.3, 1.0]), || ())
            });
            let vk::BufferImageCopy { image_subresource: level, image_extent: extent, .. } = pixels.level(0);
            let region = info!(ImageResolve { src_subresource: level, dst_subresource: level, extent });
            let layout = vk::ImageLayout::GENERAL;
            measure_commands(&gpu, &format!("resolve 4 samples, {width}x{height} {name}"), 1, |cmd| unsafe {
                gpu.cmd_resolve_image(cmd, samples.handle, layout, pixels.handle, layout, &[region])
            });
        }
    }
}

pub fn presenting() {
    let gpu = Gpu::open();
    for [width, height] in SIZES {
        let screen = Screen::headless(&gpu, vk::Extent2D { width, height });
        let info =
            screen.swapchain_info(FORMAT).min_image_count(screen.capabilities().unwrap().min_image_count);
        let create = || unsafe { screen.swapchains.create_swapchain(&info, None) }.unwrap();
        measure(&format!("swapchain: create and destroy, {width}x{height}"), 1, || unsafe {
            screen.swapchains.destroy_swapchain(create(), None)
        });
        let swapchain = create();
        let images = unsafe { screen.swapchains.get_swapchain_images(swapchain) }.unwrap();
        let mut is_ready = vec![false; images.len()];
        measure(&format!("acquire and present with no display, {width}x{height}"), 10, || {
            let index = screen.acquire(swapchain, u64::MAX).unwrap();
            if !std::mem::replace(&mut is_ready[index as usize], true) {
                let info = image_2d(FORMAT, width, height);
                let image = Image { handle: images[index as usize], view: Default::default(), info };
                gpu.run(|cmd| {
                    gpu.transition(cmd, &image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::PRESENT_SRC_KHR)
                });
            }
            screen.present(swapchain, index, &[]).unwrap();
        });
        screen.close(&[swapchain]);
    }
}
