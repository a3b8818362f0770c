//! Blits from compressed images, and between depth and stencil images. `kernels/image` tests the other formats.

use fastrand::Rng;
use softtensor_conformance::*;
use vk::{Filter, ImageAspectFlags as Aspect, ImageLayout};

use super::blocks::Codec;
use super::texture::Texture;

type Corners = [[i32; 2]; 2];

fn layers(aspect_mask: Aspect) -> vk::ImageSubresourceLayers {
    info!(ImageSubresourceLayers { aspect_mask, layer_count: 1 })
}

fn blit(gpu: &Gpu, aspect: Aspect, [source, target]: [&Image; 2], corners: [Corners; 2], filter: Filter) {
    let [src_offsets, dst_offsets] = corners.map(|[[left, top], [right, bottom]]| {
        [vk::Offset3D { x: left, y: top, z: 0 }, vk::Offset3D { x: right, y: bottom, z: 1 }]
    });
    let region = vk::ImageBlit {
        src_subresource: layers(aspect),
        src_offsets,
        dst_subresource: layers(aspect),
        dst_offsets,
    };
    let layout = ImageLayout::GENERAL;
    gpu.run(|cmd| unsafe {
        gpu.cmd_blit_image(cmd, source.handle, layout, target.handle, layout, &[region], filter)
    });
}

/// Where the centre of the texel `index` of a whole target of `size` lies in the source.
fn source_of(from: Corners, size: [i32; 2], index: usize) -> [f64; 2] {
    let texel = [index as i32 % size[0], index as i32 / size[0]];
    [0, 1].map(|axis| {
        let share = (f64::from(texel[axis]) + 0.5) / f64::from(size[axis]);
        f64::from(from[0][axis]) + share * f64::from(from[1][axis] - from[0][axis])
    })
}

#[test]
fn blits_decode_compressed_formats() {
    let gpu = Gpu::open();
    let target = gpu.image(image_2d(Format::R32G32B32A32_SFLOAT, 16, 8));
    for format in Codec::formats() {
        let texture = Texture::new(&gpu, &mut Rng::with_seed(2), format, [30, 14]);
        // No centre of a texel falls on an edge in the source.
        for (from, filter) in [
            ([[5, 3], [21, 11]], Filter::NEAREST),
            ([[30, 14], [1, 1]], Filter::NEAREST),
            ([[0, 0], [30, 14]], Filter::LINEAR),
            ([[9, 14], [2, 9]], Filter::LINEAR),
        ] {
            blit(&gpu, Aspect::COLOR, [&texture.image, &target], [from, [[0, 0], [16, 8]]], filter);
            let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
            let sampler =
                info!(SamplerCreateInfo { mag_filter: filter, address_mode_u: edge, address_mode_v: edge });
            for (index, result) in gpu.read_image::<[f32; 4]>(&target, 0).into_iter().enumerate() {
                let [x, y] = source_of(from, [16, 8], index);
                let expected = texture.sample(&sampler, [x / 30.0, y / 14.0, 0.0, 0.0]);
                assert!(
                    texture.accepts_filtered(result, expected),
                    "{format:?}, {from:?}, {index}: {result:?} for {expected:?}"
                );
            }
        }
    }
}

/// The copy of one aspect of a whole image to or from a buffer.
fn whole(image: &Image, aspect: Aspect) -> [vk::BufferImageCopy; 1] {
    [image.level(0).image_subresource(layers(aspect))]
}

#[test]
fn blits_of_depth_or_stencil_keep_the_bits_and_leave_the_other_aspect() {
    const FROM: Corners = [[13, 0], [0, 5]];
    let gpu = Gpu::open();
    let mut rng = Rng::with_seed(3);
    let layout = ImageLayout::GENERAL;
    // Each aspect with the bytes of its texels in a buffer, and the bits that it may have there.
    let stencil = (Aspect::STENCIL, 1, 0xff);
    let [depth16, depth24, depth32] =
        [(2, 0xffff), (4, 0xff_ffff), (4, 0x3eff_ffff)].map(|(size, mask)| (Aspect::DEPTH, size, mask));
    for (format, aspects) in [
        (Format::D16_UNORM, vec![depth16]),
        (Format::X8_D24_UNORM_PACK32, vec![depth24]),
        (Format::D32_SFLOAT, vec![depth32]),
        (Format::S8_UINT, vec![stencil]),
        (Format::D16_UNORM_S8_UINT, vec![depth16, stencil]),
        (Format::D24_UNORM_S8_UINT, vec![depth24, stencil]),
        (Format::D32_SFLOAT_S8_UINT, vec![depth32, stencil]),
    ] {
        use vk::ImageUsageFlags as Usage;
        let usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let [source, target] =
            [[13, 5], [16, 8]].map(|[x, y]| gpu.image(image_2d(format, x, y).usage(usage)));
        let mut fill = |image: &Image, (aspect, size, mask): (Aspect, usize, u32)| {
            let texels = Vec::from_iter((0..16 * 8).map(|_| rng.u32(..) & mask));
            let bytes =
                Vec::from_iter(texels.iter().flat_map(|texel| texel.to_le_bytes().into_iter().take(size)));
            let buffer = gpu.buffer_from(&bytes);
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_buffer_to_image(cmd, buffer.handle, image.handle, layout, &whole(image, aspect))
            });
            texels
        };
        let read = |(aspect, size, mask): (Aspect, usize, u32)| {
            let buffer = gpu.buffer(16 * 8 * size as u64);
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_image_to_buffer(
                    cmd,
                    target.handle,
                    layout,
                    buffer.handle,
                    &whole(&target, aspect),
                )
            });
            let texel =
                |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte)) & mask;
            Vec::from_iter(buffer.read::<u8>().chunks(size).map(texel))
        };
        let all = aspects.iter().fold(Aspect::empty(), |all, aspect| all | aspect.0);
        for blitted in aspects.iter().map(|aspect| aspect.0).chain([all]) {
            let before =
                Vec::from_iter(aspects.iter().map(|&aspect| [fill(&source, aspect), fill(&target, aspect)]));
            blit(&gpu, blitted, [&source, &target], [FROM, [[0, 0], [16, 8]]], Filter::NEAREST);
            for (&aspect, [source, target]) in aspects.iter().zip(before) {
                let nearest = |index| {
                    let [x, y] = source_of(FROM, [16, 8], index);
                    source[y as usize * 13 + x as usize]
                };
                let expected =
                    if blitted.contains(aspect.0) { (0..16 * 8).map(nearest).collect() } else { target };
                assert_eq!(
                    read(aspect),
                    expected,
                    "{:?} of {format:?} after a blit of {blitted:?}",
                    aspect.0
                );
            }
        }
    }
}
