//! Copies and fills of tensors and buffers.

use softtensor_conformance::*;

use crate::{measure_commands, measure_transfer};

pub fn tensors() {
    let gpu = Gpu::open();
    let (byte, float) = (Format::R8_UINT, Format::R32_SFLOAT);
    let (pixels, features) = ([1, 2048, 2048, 3], [1, 512, 512, 12]);
    let padded_pixels = Desc::strided(byte, &pixels, &[1 << 24, 1 << 13, 4, 1]);
    let padded_features = Desc::strided(float, &features, &[1 << 24, 1 << 15, 64, 4]);
    let packed = |format, shape: &[i64]| (Desc::linear(format, shape), Desc::linear(format, shape));
    let copies = [
        ("packed, 64 MiB", packed(float, &[16, 1024, 1024])),
        ("packed, 1 MiB", packed(float, &[4, 256, 256])),
        ("3-byte rows into padding, 12 MiB", (Desc::linear(byte, &pixels), padded_pixels.clone())),
        ("3-byte rows out of padding, 12 MiB", (padded_pixels, Desc::linear(byte, &pixels))),
        ("48-byte rows into padding, 12 MiB", (Desc::linear(float, &features), padded_features)),
        (
            "4000-byte rows, 16 MB",
            (Desc::linear(float, &[4000, 1000]), Desc::strided(float, &[4000, 1000], &[4096, 4])),
        ),
    ];
    for (name, (from, to)) in copies {
        let (source, destination) = (gpu.tensor(&from), gpu.tensor(&to));
        source.memory.fill(7);
        let name = format!("tensor copy: {name}");
        measure_transfer(&gpu, &name, from.packed_size(), |cmd| {
            gpu.copy(cmd, source.handle, destination.handle)
        });
        assert_eq!(destination.memory.read::<u8>(to.offsets().last().unwrap() as u64, 1), [7]);
    }
}

pub fn buffers() {
    let gpu = Gpu::open();
    let [source, destination] = [1, 2].map(|seed| gpu.buffer_from(&random_bytes(seed, 32 << 20)).handle);
    for (name, size) in [("200 bytes", 200), ("700 kB", 700_000), ("32 MiB", 32 << 20)] {
        measure_transfer(&gpu, &format!("buffer copy, {name}"), size as usize, |cmd| unsafe {
            gpu.cmd_copy_buffer(cmd, source, destination, &[info!(BufferCopy { size })])
        });
        measure_transfer(&gpu, &format!("buffer fill, {name}"), size as usize, |cmd| unsafe {
            gpu.cmd_fill_buffer(cmd, destination, 0, size, 0x01020304)
        });
    }
    for (count, size) in [(5000, 52), (500, 20_000)] {
        let region =
            |at| vk::BufferCopy { src_offset: at * size, dst_offset: (count - at) * (size + 12), size };
        let (regions, name) =
            (Vec::from_iter((0..count).map(region)), format!("{count} regions of {size} bytes"));
        measure_transfer(&gpu, &format!("buffer copy, {name}"), (count * size) as usize, |cmd| unsafe {
            gpu.cmd_copy_buffer(cmd, source, destination, &regions)
        });
    }
    measure_commands(&gpu, "buffer update, 60 kB", 1, |cmd| unsafe {
        gpu.cmd_update_buffer(cmd, destination, 0, &[7; 60_000])
    });
}
