//! Sampling Y'CbCr frames, as a network's input is made from a camera's picture.

use softtensor_conformance::*;
use vk::{Filter, ImageAspectFlags as Aspect};

use crate::measure_commands;

const TO_RGB: &str = "
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0) uniform sampler2D frame;
    layout(binding = 1) writeonly buffer Pixels { uint pixels[]; };
    void main() {
        uvec2 place = gl_GlobalInvocationID.xy, size = 8 * gl_NumWorkGroups.xy;
        pixels[place.y * size.x + place.x] = packUnorm4x8(textureLod(frame, (place + 0.5) / size, 0));
    }";

/// A 1080p frame of random samples. Its chroma planes have half its width and height.
fn frame(gpu: &Gpu, format: Format, planes: &[Aspect]) -> Image {
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let info = image_2d(format, 1920, 1080).usage(usage);
    let (handle, needs) = gpu.unbound_image(&info);
    unsafe { gpu.bind_image_memory(handle, gpu.allocate(needs).handle, 0) }.unwrap();
    let image = Image { handle, view: vk::ImageView::null(), info };
    let samples = gpu.buffer_from(&random_bytes(1, 1920 * 1080 * 2));
    gpu.run(|cmd| {
        gpu.transition(cmd, &image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL);
        for (plane, &aspect) in planes.iter().enumerate() {
            let mut region = image.level(plane.min(1) as u32);
            region.image_subresource = region.image_subresource.aspect_mask(aspect).mip_level(0);
            unsafe {
                gpu.cmd_copy_buffer_to_image(cmd, samples.handle, handle, vk::ImageLayout::GENERAL, &[region])
            };
        }
    });
    image
}

pub fn conversions() {
    let gpu = Gpu::open();
    let planes = [Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2];
    let kinds = [
        ("NV12", Format::G8_B8R8_2PLANE_420_UNORM, &planes[..2]),
        ("I420", Format::G8_B8_R8_3PLANE_420_UNORM, &planes),
        ("P016", Format::G16_B16R16_2PLANE_420_UNORM, &planes[..2]),
    ];
    let uses = [
        ("nearest", Filter::NEAREST, [1920, 1080]),
        ("linear", Filter::LINEAR, [1920, 1080]),
        ("linear", Filter::LINEAR, [224, 224]),
    ];
    let shader = glsl(TO_RGB);
    for (name, format, planes) in kinds {
        let image = frame(&gpu, format, planes);
        for (way, filter, [width, height]) in uses {
            let conversion = info!(SamplerYcbcrConversionCreateInfo {
                format,
                ycbcr_model: vk::SamplerYcbcrModelConversion::YCBCR_709,
                ycbcr_range: vk::SamplerYcbcrRange::ITU_NARROW,
                y_chroma_offset: vk::ChromaLocation::MIDPOINT,
                chroma_filter: filter,
            });
            let pixels = gpu.buffer(u64::from(4 * width * height));
            let kernel = gpu.kernel(
                &shader,
                Model::Set,
                bindings![converted(&gpu, &image, filter, &conversion), &pixels],
            );
            measure_commands(&gpu, &format!("sample {name}, {way}, 1080p to {width}x{height}"), 1, |cmd| {
                kernel.dispatch(&gpu, cmd, [width / 8, height / 8, 1])
            });
        }
    }
}
