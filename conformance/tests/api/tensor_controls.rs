//! `VK_ARM_tensor_controls`: explicit tilings and rolling backings.

use std::collections::HashMap;

use fastrand::Rng;
use softtensor_conformance::*;
use vk::{FormatFeatureFlags2 as Feature, TensorTilingARM as Tiling};

use crate::common::*;

pub const EXPLICIT_TILINGS: [Tiling; 5] = [
    Tiling::BRICK_16_WIDE,
    Tiling::BRICK_8_WIDE,
    Tiling::BRICK_4_WIDE,
    Tiling::BLOCK_U_INTERLEAVED,
    Tiling::BLOCK_U_INTERLEAVED_64K,
];

pub fn open() -> Gpu {
    Gpu::with(Config { with: &["VK_ARM_tensor_controls"], ..Default::default() })
}

pub fn tiled(tiling: Tiling, shape: &[i64]) -> Desc {
    Desc { tiling, ..words(shape) }
}

/// Each element's coordinates modulo the wraps, in row-major order.
fn places(desc: &Desc) -> impl Iterator<Item = Vec<i64>> {
    (0..desc.elements() as i64).map(|mut rest| {
        let mut place = vec![0; desc.shape.len()];
        for (axis, &dim) in desc.shape.iter().enumerate().rev() {
            place[axis] = rest % dim % desc.wraps.map_or(dim, |wraps| wraps[axis].into());
            rest /= dim;
        }
        place
    })
}

/// What a tensor holds after `values` have been written to it one by one.
fn held<T: Copy>(desc: &Desc, values: &[T]) -> Vec<T> {
    let memory: HashMap<_, _> = places(desc).zip(values).collect();
    places(desc).map(|place| *memory[&place]).collect()
}

#[test]
fn newer_than_the_layer_explicit_tilings_have_the_features_of_tensors() {
    let instance = Instance::new().unwrap();
    for format in all_formats().into_iter().chain([Format::R8G8_UINT]) {
        let mut tiled = vk::TensorExplicitTilingFormatPropertiesARM::default();
        let mut all = vk::FormatProperties2::default().push_next(&mut tiled);
        unsafe { instance.get_physical_device_format_properties2(instance.physical, format, &mut all) };
        let features = [
            tiled.brick16_tiling_tensor_features,
            tiled.brick8_tiling_tensor_features,
            tiled.brick4_tiling_tensor_features,
            tiled.block_utiling_tensor_features,
            tiled.block_u64k_tiling_tensor_features,
        ];
        let optimal = instance.tensor_format(format).optimal_tiling_tensor_features;
        assert_eq!(features, [optimal & !Feature::TENSOR_IMAGE_ALIASING_ARM; 5]);
        assert_eq!(features[0].contains(Feature::TENSOR_SHADER_ARM), format != Format::R8G8_UINT);
    }
}

#[test]
fn newer_than_the_layer_memory_holds_whole_tiles_of_the_window() {
    with_profile("default", || {
        let gpu = open();
        let shape = [2, 17, 3];
        for (desc, size) in [
            (tiled(Tiling::BRICK_16_WIDE, &shape), 2 * 32 * 3 * 4),
            (tiled(Tiling::BRICK_8_WIDE, &shape), 2 * 24 * 4 * 4),
            (tiled(Tiling::BRICK_4_WIDE, &shape), 2 * 20 * 4 * 4),
            (tiled(Tiling::BLOCK_U_INTERLEAVED, &shape), 16 * 32 * 3 * 4),
            (tiled(Tiling::BLOCK_U_INTERLEAVED_64K, &shape), 65536),
            (words(&[1000, 1000]).rolling(&[3, 8]), 3 * 8 * 4),
            (Desc::strided(Format::R32_UINT, &[1000, 10], &[48, 4]).rolling(&[3, 8]), 3 * 48),
            (tiled(Tiling::BRICK_4_WIDE, &[1000, 1000, 3]).rolling(&[2, 8, 3]), 2 * 8 * 4 * 4),
        ] {
            let (needs, dedicated) = gpu.needs_in_full(gpu.unbound(&desc));
            assert_eq!(needs.size, size, "{desc:?}");
            assert_eq!(dedicated, desc.tiling == Tiling::BLOCK_U_INTERLEAVED_64K);
        }
    });
}

#[test]
fn newer_than_the_layer_shaders_and_graphs_take_every_tiling() {
    let gpu = open();
    let increment = glsl(INCREMENT);
    for (index, tiling) in EXPLICIT_TILINGS.into_iter().enumerate() {
        let other = EXPLICIT_TILINGS[(index + 1) % 5];
        let source = gpu.tensor_from(&tiled(tiling, &[4]), &iota(4));
        let result = gpu.tensor(&tiled(other, &[4]));
        gpu.compute(&increment, bindings![&source, &result], [4, 1, 1]);
        assert_eq!(gpu.read::<u32>(&result), [1, 2, 3, 4]);

        let [first, second] = [tiling, other].map(|tiling| tiled(tiling, &[2, 19, 21, 3]));
        let graph = sum_graph_of([&first, &second, &first]);
        let tensors = gpu.graph_tensors(&graph);
        check_sum(&gpu, &gpu.graph(&graph, Model::Set, &tensors), &tensors, 1);
    }
}

/// Bytes, in a linear or a brick tiling, with valid wraps or none.
fn random_backing(rng: &mut Rng, shape: &[i64]) -> Desc {
    let (tiling, brick) = if rng.u8(..4) == 0 { (Tiling::BRICK_8_WIDE, 8) } else { (Tiling::LINEAR, 1) };
    let mut wraps: Vec<u32> = Vec::new();
    for (axis, &dim) in shape.iter().enumerate() {
        let any = rng.u32(1..=dim as u32);
        let wrap = if wraps.iter().all(|outer| outer.is_power_of_two()) { any } else { 1 << any.ilog2() };
        let cuts_bricks = shape.len() - axis <= 2 && !wrap.is_multiple_of(brick);
        wraps.push(if cuts_bricks || rng.u8(..4) == 0 { dim as u32 } else { wrap });
    }
    let desc = Desc { tiling, ..Desc::linear(Format::R8_UINT, shape) };
    if rng.u8(..5) == 0 { desc } else { desc.rolling(&wraps) }
}

#[test]
fn newer_than_the_layer_copies_wrap_round_on_both_sides() {
    let gpu = open();
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let rank = rng.usize(1..=4);
        let shape = Vec::from_iter((0..rank).map(|_| rng.i64(1..[200, 50, 20, 11][rank - 1])));
        let [from, to] = [(); 2].map(|()| random_backing(rng, &shape));
        let values = random_bytes(seed, from.elements());
        let (source, destination) = (gpu.tensor_from(&from, &values), gpu.tensor(&to));
        gpu.run(|cmd| gpu.copy(cmd, source.handle, destination.handle));
        assert_eq!(gpu.read::<u8>(&destination), held(&to, &held(&from, &values)), "{from:?} to {to:?}");
    }
}

#[test]
fn newer_than_the_layer_a_linear_window_has_the_given_strides_or_is_packed() {
    let gpu = open();
    let packed = gpu.tensor_from(&words(&[3, 3]).rolling(&[2, 2]), &iota(9));
    assert_eq!(packed.memory.read::<u32>(0, 4), [8, 7, 5, 4]);
    let strided = gpu.tensor(&Desc::strided(Format::R32_UINT, &[3, 3], &[12, 4]).rolling(&[2, 2]));
    strided.memory.fill(0);
    gpu.write(&strided, &iota(9));
    assert_eq!(strided.memory.read::<u32>(0, 6), [8, 7, 0, 5, 4, 0]);
}

/// Reads 8 by 32 elements of one of two tensors, or 77 where there is none, and adds 1000 times its size.
const GATHER: &str = "
    #extension GL_EXT_nonuniform_qualifier : enable
    layout(local_size_x = 32) in;
    layout(binding = 0) uniform tensorARM<uint, 2> sources[2];
    layout(binding = 1) uniform tensorARM<uint, 2> result;
    void main() {
        uint x = gl_LocalInvocationID.x, y = gl_WorkGroupID.x, value;
        tensorReadARM(sources[WHICH], uint[](y, x), value, gl_TensorOperandsOutOfBoundsValueARM, 77u);
        uint size = tensorSizeARM(sources[WHICH], 0) * tensorSizeARM(sources[WHICH], 1);
        tensorWriteARM(result, uint[](y, x), value + 1000 * size);
    }";

fn check_reads(gpu: &Gpu) {
    type Choice = fn(usize, usize) -> usize;
    let choices: [(&str, Choice); 4] =
        [("0", |_, _| 0), ("1", |_, _| 1), ("y%2", |y, _| y % 2), ("nonuniformEXT(x%2)", |_, x| x % 2)];
    let values = iota(7 * 29);
    for rolling in [words(&[7, 29]).rolling(&[4, 5]), tiled(Tiling::BRICK_4_WIDE, &[7, 29]).rolling(&[4, 12])]
    {
        let sources = [&rolling, &words(&[7, 29])].map(|desc| gpu.tensor_from(desc, &values));
        let contents = [held(&rolling, &values), values.clone()];
        for (which, choose) in choices {
            let shader = glsl_with(GATHER, &[&format!("-DWHICH={which}")]);
            let element = |y, x| if y < 7 && x < 29 { contents[choose(y, x)][y * 29 + x] } else { 77 };
            let expected = Vec::from_iter((0..256).map(|i| element(i / 32, i % 32) + 1000 * 7 * 29));
            for model in tensor_models() {
                let result = gpu.tensor(&words(&[8, 32]));
                let kernel = gpu.kernel(&shader, model, bindings![Binding::tensors(&sources), &result]);
                gpu.run(|cmd| kernel.dispatch(gpu, cmd, [8, 1, 1]));
                assert_eq!(gpu.read::<u32>(&result), expected, "{which} in {model:?}");
            }
        }
    }
}

#[test]
fn newer_than_the_layer_shaders_read_modulo_the_wraps_within_the_full_shape() {
    check_reads(&open());
}

/// One pipeline, which is first run before the device has any rolling tensor.
#[test]
fn newer_than_the_layer_shaders_write_modulo_the_wraps_within_the_full_shape() {
    let source = "
        layout(local_size_x = 4) in;
        layout(binding = 0) uniform tensorARM<uint, 4> results[1];
        void main() {
            uint x = gl_LocalInvocationID.x, y = gl_WorkGroupID.x;
            tensorWriteARM(results[WHICH], uint[](2, 1, 4 + y, 6 + 2 * x), uint[](10 * y + x + 1, 100 + x));
        }";
    let shape = [3, 2, 7, 12];
    for which in ["0", "gl_WorkGroupID.y"] {
        let gpu = open();
        let shader = glsl_with(source, &[&format!("-DWHICH={which}")]);
        let mut kernel = gpu.kernel(&shader, Model::Set, bindings![&gpu.tensor(&words(&shape))]);
        for desc in [words(&shape), words(&shape).rolling(&[2, 1, 4, 6]), words(&shape)] {
            let tensor = gpu.tensor_from(&desc, &vec![0u32; desc.elements()]);
            kernel.bound.set_bindings(&gpu, bindings![&tensor]);
            kernel.bound.update(&gpu);
            gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [4, 1, 1]));

            // The last row and the last pair of columns are outside the tensor.
            let places = Vec::from_iter(places(&desc));
            let mut memory = HashMap::new();
            for (y, x) in (0..3).flat_map(|y| (0..3).map(move |x| (y, x))) {
                let first = (5 * 7 + 4 + y) * 12 + 6 + 2 * x;
                memory.extend([(&places[first], 10 * y + x + 1), (&places[first + 1], 100 + x)]);
            }
            let expected = places.iter().map(|place| memory.get(place).map_or(0, |&value| value as u32));
            assert_eq!(gpu.read::<u32>(&tensor), Vec::from_iter(expected), "{which} of {desc:?}");
        }
    }
}

#[test]
fn newer_than_the_layer_a_small_window_backs_more_than_32_bits_of_coordinates() {
    let gpu = open();
    let length = (1i64 << 35) + 2;
    let [source, destination] = [5, 3].map(|wrap| gpu.tensor(&words(&[length]).rolling(&[wrap])));
    source.memory.write(0, &iota(5));
    let result = gpu.buffer(16);
    let shader = glsl(
        "layout(local_size_x = 4) in;
        layout(binding = 0) uniform tensorARM<uint, 1> source;
        layout(binding = 1) buffer Result { uint result[]; };
        void main() {
            uint x = gl_LocalInvocationID.x, value;
            tensorReadARM(source, uint[](4000000000u + x), value);
            result[x] = value;
        }",
    );
    gpu.compute(&shader, bindings![&source, &result], [1; 3]);
    assert_eq!(result.read::<u32>(), [0, 1, 2, 3]);

    gpu.run(|cmd| gpu.copy(cmd, source.handle, destination.handle));
    let window = destination.memory.read::<u32>(0, 3);
    for coordinate in length - 3..length {
        assert_eq!(i64::from(window[coordinate as usize % 3]), coordinate % 5);
    }
}

fn check_graph(gpu: &Gpu) {
    let shape = [5, 19, 6];
    let first = words(&shape).rolling(&[3, 4, 6]);
    let second = tiled(Tiling::BRICK_8_WIDE, &shape).rolling(&[2, 8, 4]);
    let [a, b] = [1, 1000].map(|step| Vec::from_iter((0..first.elements() as u32).map(|i| i * step)));
    let sums = Vec::from_iter(held(&first, &a).iter().zip(held(&second, &b)).map(|(a, b)| a + 2 * b));
    for result in [words(&shape), words(&shape).rolling(&[4, 7, 2])] {
        for model in [Model::Set, Model::DescriptorBuffer] {
            let graph = sum_graph_of([&first, &second, &result]);
            let tensors = gpu.graph_tensors(&graph);
            gpu.write(&tensors[0], &a);
            gpu.write(&tensors[1], &b);
            let session = gpu.graph(&graph, model, &tensors);
            gpu.run(|cmd| session.dispatch(gpu, cmd));
            assert_eq!(gpu.read::<u32>(&tensors[2]), held(&result, &sums));
        }
    }
}

#[test]
fn newer_than_the_layer_graphs_take_rolling_inputs_and_outputs() {
    check_graph(&open());
}

#[test]
fn newer_than_the_layer_checks_are_silent_and_dumps_hold_the_window() {
    let folder = tempfile::tempdir().unwrap();
    let checks = ("SOFTTENSOR_CHECK", "hazards,uninitialized,bounds,views");
    isolated(&[&[checks, ("SOFTTENSOR_DUMP", folder.path().to_str().unwrap())]], || {
        let gpu = open();
        check_graph(&gpu);
        check_reads(&gpu);
        Vec::new()
    });
    let index = std::fs::read(folder.path().join("index.json")).unwrap();
    let index: Vec<serde_json::Value> = serde_json::from_slice(&index).unwrap();
    let has = |window: &[u32], full: &[u32]| {
        let wanted = [window, full].map(|shape| serde_json::json!(shape));
        index.iter().any(|entry| entry["shape"] == wanted[0] && entry["full_shape"] == wanted[1])
    };
    assert!(has(&[4, 7, 2], &[5, 19, 6]) && has(&[4, 5], &[7, 29]));
}
