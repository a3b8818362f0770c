//! Copies, clears and blits of images.

use softtensor_conformance::*;
use vk::Filter;

use crate::{measure, measure_commands, measure_transfer};

const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;
const IMAGES: [(&str, Format, [u32; 2]); 4] = [
    ("1080p RGBA8", Format::R8G8B8A8_UNORM, [1920, 1080]),
    ("1001x701 R8", Format::R8_UNORM, [1001, 701]),
    ("333x555 RGBA32F", Format::R32G32B32A32_SFLOAT, [333, 555]),
    ("31x17 RG16F", Format::R16G16_SFLOAT, [31, 17]),
];

/// An image for transfers, full of bytes that make ordinary numbers in any format.
fn filled(gpu: &Gpu, format: Format, [width, height]: [u32; 2]) -> (Image, Buffer) {
    let usage =
        vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
    let image = gpu.image(image_2d(format, width, height).usage(usage));
    let bytes = random_bytes(1, image.bytes(0) as usize);
    let buffer = gpu.buffer_from(&Vec::from_iter(bytes.iter().map(|byte| byte % 40 + 24)));
    gpu.run(|cmd| gpu.upload(cmd, &buffer, &image, 0));
    (image, buffer)
}

pub fn transfers() {
    let gpu = Gpu::open();
    for (name, format, size) in IMAGES {
        let [(image, buffer), (other, _)] = [(); 2].map(|()| filled(&gpu, format, size));
        let (bytes, whole) = (buffer.size as usize, image.level(0));
        let (subresource, extent) = (whole.image_subresource, whole.image_extent);
        let region = info!(ImageCopy { src_subresource: subresource, dst_subresource: subresource, extent });
        let time = |what: &str, commands: &dyn Fn(vk::CommandBuffer)| {
            measure_transfer(&gpu, &format!("image {what}, {name}"), bytes, commands)
        };
        time("upload", &|cmd| gpu.upload(cmd, &buffer, &image, 0));
        time("download", &|cmd| gpu.download(cmd, &image, 0, &buffer));
        time("copy", &|cmd| unsafe {
            gpu.cmd_copy_image(cmd, image.handle, LAYOUT, other.handle, LAYOUT, &[region])
        });
        let colour = vk::ClearColorValue { float32: [0.1, 0.2, 0.3, 1.0] };
        time("clear", &|cmd| unsafe {
            gpu.cmd_clear_color_image(cmd, image.handle, LAYOUT, &colour, &[Image::ALL])
        });
    }
    let (atlas, buffer) = filled(&gpu, Format::R8G8B8A8_UNORM, [960, 960]);
    let tile = |index: i32| vk::BufferImageCopy {
        buffer_offset: index as u64 * 24 * 24 * 4,
        image_offset: vk::Offset3D { x: index % 40 * 24, y: index / 40 * 24, z: 0 },
        image_extent: vk::Extent3D { width: 24, height: 24, depth: 1 },
        ..atlas.level(0)
    };
    let tiles: Vec<_> = (0..1600).map(tile).collect();
    measure_transfer(&gpu, "image upload, 1600 tiles of 24x24", buffer.size as usize, |cmd| unsafe {
        gpu.cmd_copy_buffer_to_image(cmd, buffer.handle, atlas.handle, LAYOUT, &tiles)
    });
}

pub fn host_copies() {
    let gpu = Gpu::open();
    let host = ash::ext::host_image_copy::Device::new(&gpu.instance, &gpu);
    for (name, format, [width, height]) in IMAGES {
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::HOST_TRANSFER_EXT;
        let image = gpu.image(image_2d(format, width, height).usage(usage));
        let mut bytes = random_bytes(1, image.bytes(0) as usize);
        let vk::BufferImageCopy { image_subresource, image_extent, .. } = image.level(0);
        let place = bytes.as_mut_ptr().cast();
        let sources =
            [info!(MemoryToImageCopyEXT { p_host_pointer: place, image_subresource, image_extent })];
        let targets =
            [info!(ImageToMemoryCopyEXT { p_host_pointer: place, image_subresource, image_extent })];
        let upload = info!(CopyMemoryToImageInfoEXT { dst_image: image.handle, dst_image_layout: LAYOUT });
        let download = info!(CopyImageToMemoryInfoEXT { src_image: image.handle, src_image_layout: LAYOUT });
        measure(&format!("host copy to an image, {name}"), 10, || unsafe {
            host.copy_memory_to_image(&upload.regions(&sources)).unwrap()
        });
        measure(&format!("host copy from an image, {name}"), 10, || unsafe {
            host.copy_image_to_memory(&download.regions(&targets)).unwrap()
        });
    }
}

pub fn blits() {
    let gpu = Gpu::open();
    let [rgba8, bgra8, srgb] = [Format::R8G8B8A8_UNORM, Format::B8G8R8A8_UNORM, Format::R8G8B8A8_SRGB];
    let [r8, rgba16f, rgba32f] = [Format::R8_UNORM, Format::R16G16B16A16_SFLOAT, Format::R32G32B32A32_SFLOAT];
    let blits = [
        ("RGBA8, 1080p to half", [rgba8; 2], [[1920, 1080], [960, 540]], Filter::LINEAR),
        ("RGBA8, 1080p to 224x224", [rgba8; 2], [[1920, 1080], [224, 224]], Filter::LINEAR),
        ("RGBA8, 720p to 1080p", [rgba8; 2], [[1280, 720], [1920, 1080]], Filter::LINEAR),
        ("RGBA8, 50x30 to 37x41", [rgba8; 2], [[50, 30], [37, 41]], Filter::LINEAR),
        ("RGBA8, 720p to 1080p", [rgba8; 2], [[1280, 720], [1920, 1080]], Filter::NEAREST),
        ("RGBA8 to BGRA8, 1080p", [rgba8, bgra8], [[1920, 1080]; 2], Filter::NEAREST),
        ("sRGB, 1024x1024 to half", [srgb; 2], [[1024, 1024], [512, 512]], Filter::LINEAR),
        ("R8, 1001x701 to 640x480", [r8; 2], [[1001, 701], [640, 480]], Filter::LINEAR),
        ("RGBA16F, 540p to 1080p", [rgba16f; 2], [[960, 540], [1920, 1080]], Filter::LINEAR),
        ("RGBA16F to sRGB, 720p", [rgba16f, srgb], [[1280, 720]; 2], Filter::NEAREST),
        ("RGBA8 to RGBA32F, 720p to 513x513", [rgba8, rgba32f], [[1280, 720], [513, 513]], Filter::LINEAR),
        ("RGBA32F, 800x600 to 300x500", [rgba32f; 2], [[800, 600], [300, 500]], Filter::LINEAR),
    ];
    for (name, formats, sizes, filter) in blits {
        let [source, destination] = [0, 1].map(|side| filled(&gpu, formats[side], sizes[side]).0);
        let [src_offsets, dst_offsets] =
            sizes.map(|[x, y]| [Default::default(), vk::Offset3D { x: x as i32, y: y as i32, z: 1 }]);
        let level = source.level(0).image_subresource;
        let blit = vk::ImageBlit { src_subresource: level, src_offsets, dst_subresource: level, dst_offsets };
        let name = format!("{} blit, {name}", format!("{filter:?}").to_lowercase());
        measure_commands(&gpu, &name, 1, |cmd| unsafe {
            gpu.cmd_blit_image(cmd, source.handle, LAYOUT, destination.handle, LAYOUT, &[blit], filter)
        });
    }
}
