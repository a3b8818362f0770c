//! `vkCmdCopyTensorARM` against an element-by-element copy.

use fastrand::Rng;
use softtensor_conformance::*;

use crate::common::*;

fn random_layout(rng: &mut Rng, format: Format, shape: &[i64]) -> Desc {
    let packed = Desc::linear(format, shape);
    if rng.u8(..4) == 0 {
        return packed;
    }
    let element = packed.element_size() as i64;
    let mut strides = vec![element; shape.len()];
    for axis in (1..shape.len()).rev() {
        let padding = [0, 0, 0, 1, 1, rng.i64(1..6), rng.i64(1..70)][rng.usize(..7)];
        strides[axis - 1] = strides[axis] * shape[axis] + padding * element;
    }
    Desc::strided(format, shape, &strides)
}

/// A tensor at a random offset of an allocation that is full of noise.
fn in_noise(gpu: &Gpu, rng: &mut Rng, desc: &Desc) -> Tensor {
    let tensor = gpu.unbound(desc);
    let needs = gpu.needs(tensor);
    let offset = needs.alignment * rng.u64(..4);
    let memory = gpu.allocate(needs.size(offset + needs.size + [0, 100][rng.usize(..2)]));
    memory.write(0, &random_bytes(rng.u64(..), memory.size as usize));
    gpu.place(tensor, desc, memory, offset)
}

/// Compares the destination's whole allocation, so that a write to padding shows.
fn check_copy(gpu: &Gpu, rng: &mut Rng, from: &Desc, to: &Desc) {
    let (source, destination) = (in_noise(gpu, rng, from), in_noise(gpu, rng, to));
    let (data, mut expected, size) = (source.memory.bytes(), destination.memory.bytes(), from.element_size());
    for (read, write) in from.offsets().zip(to.offsets()) {
        expected[destination.offset as usize + write..][..size]
            .copy_from_slice(&data[source.offset as usize + read..][..size]);
    }
    let optimal = (rng.u8(..5) == 0).then(|| gpu.tensor(&Desc::optimal(from.format, &from.shape)));
    gpu.run(|cmd| match &optimal {
        Some(middle) => {
            gpu.copy(cmd, source.handle, middle.handle);
            gpu.barrier(cmd);
            gpu.copy(cmd, middle.handle, destination.handle);
        }
        None => gpu.copy(cmd, source.handle, destination.handle),
    });
    assert!(
        destination.memory.bytes() == expected,
        "{from:?} to {to:?}, through optimal: {}",
        optimal.is_some()
    );
    assert!(source.memory.bytes() == data);
}

#[test]
fn random_shapes_strides_and_offsets_on_every_isa() {
    each_isa(|| {
        let (gpu, formats, rng) = (Gpu::open(), all_formats(), &mut Rng::with_seed(1));
        for case in 0..400 {
            let (rank, format) = (case % 8 + 1, formats[rng.usize(..formats.len())]);
            let mut shape: Vec<_> = (0..rank).map(|_| rng.i64(1..=if rank < 5 { 7 } else { 3 })).collect();
            shape[rank - 1 - rng.usize(..rank.min(2))] = rng.i64(1..130);
            let (from, to) = (random_layout(rng, format, &shape), random_layout(rng, format, &shape));
            check_copy(&gpu, rng, &from, &to);
        }
        Vec::new()
    });
}

#[test]
fn every_short_row_length_and_copies_large_enough_for_threads_on_every_isa() {
    each_isa(|| {
        let (gpu, rng) = (Gpu::open(), &mut Rng::with_seed(2));
        let small = (1..=70).flat_map(|row| [(67, row, 0, 1), (67, row, 1, 0), (67, row, 3, 2)]);
        let large = [
            (700_001, 3, 0, 1),
            (700_001, 3, 1, 0),
            (40_001, 48, 0, 16),
            (3, 700_001, 5, 0),
            (1, 3_000_001, 0, 0),
        ];
        for (rows, row, from, to) in small.chain(large) {
            let [from, to] =
                [from, to].map(|padding| Desc::strided(Format::R8_UINT, &[rows, row], &[row + padding, 1]));
            check_copy(&gpu, rng, &from, &to);
        }
        Vec::new()
    });
}

#[test]
fn a_region_may_spell_out_the_whole_tensor_and_formats_may_differ_within_a_class() {
    let gpu = Gpu::open();
    let source = gpu.tensor_from(&words(&[2, 3]), &iota(6));
    let destination = gpu.tensor(&Desc::optimal(Format::R32_SFLOAT, &[2, 3]));
    let (zero, extent) = ([0, 0], [2, 3]);
    let region = info!(TensorCopyARM {
        dimension_count: 2,
        p_src_offset: zero.as_ptr(),
        p_dst_offset: zero.as_ptr(),
        p_extent: extent.as_ptr(),
    });
    gpu.run(|cmd| gpu.copy_regions(cmd, source.handle, destination.handle, &[region]));
    assert_eq!(gpu.read::<u32>(&destination), iota(6));
}

#[test]
fn one_call_copies_many_regions_of_a_buffer_and_of_an_image() {
    let (gpu, side, tile) = (Gpu::open(), 600, 24);
    let texels = iota(side * side);
    let (source, reversed) = (gpu.buffer_from(&texels), gpu.buffer(4 * texels.len() as u64));
    let (count, size) = ((side / tile).pow(2), u64::from(4 * tile * tile));
    let region = |index: u32| vk::BufferCopy {
        src_offset: u64::from(index) * size,
        dst_offset: u64::from(count - 1 - index) * size,
        size,
    };
    let image = gpu.image(image_2d(Format::R32_UINT, side, side));
    let place = |index: u32| vk::BufferImageCopy {
        buffer_offset: u64::from(index) * size,
        image_offset: vk::Offset3D {
            x: (index * tile % side) as i32,
            y: (index * tile / side * tile) as i32,
            z: 0,
        },
        image_extent: vk::Extent3D { width: tile, height: tile, depth: 1 },
        ..image.level(0)
    };
    gpu.run(|cmd| unsafe {
        gpu.cmd_copy_buffer(cmd, source.handle, reversed.handle, &Vec::from_iter((0..count).map(region)));
        gpu.barrier(cmd);
        let places: Vec<_> = (0..count).map(place).collect();
        gpu.cmd_copy_buffer_to_image(cmd, reversed.handle, image.handle, vk::ImageLayout::GENERAL, &places);
    });
    let expected = texels.iter().map(|at| {
        let (x, y) = (at % side, at / side);
        (count - 1 - (y / tile * (side / tile) + x / tile)) * tile * tile + y % tile * tile + x % tile
    });
    assert!(expected.eq(gpu.read_image::<u32>(&image, 0)));
}
