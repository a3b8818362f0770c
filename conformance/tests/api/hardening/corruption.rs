//! Damaged modules and caches: each gives an error, a miss or a pipeline that runs harmlessly.

use std::time::{Duration, Instant};

use fastrand::Rng;
use softtensor_conformance::*;

use super::{expect_no_internal_error, seeds};
use crate::common::*;

/// Changes a few operands or instructions, mostly so that the module still parses.
fn damage(rng: &mut Rng, module: &[u32]) -> Vec<u32> {
    let (mut instructions, mut rest) = (Vec::new(), &module[5..]);
    while let Some(first) = rest.first() {
        instructions.push(rest.split_off(..(first >> 16) as usize).unwrap().to_vec());
    }
    for _ in 0..rng.u8(1..4) {
        let (at, other) = (rng.usize(..instructions.len()), rng.usize(..instructions.len()));
        let donor = instructions[other].clone();
        let target = &mut instructions[at];
        let operand = rng.usize(..target.len()).max(1).min(target.len() - 1);
        match rng.u8(..12) {
            0..3 => target[operand] = rng.u32(..module[3]),
            3 | 4 => target[operand] = target[operand].wrapping_add_signed(rng.i32(-2..3)),
            5 => target[operand] = rng.choice([0, 1, 8, 64, 1 << 16, 1 << 30, 1 << 31, u32::MAX]).unwrap(),
            6 => target[operand] = donor[operand.min(donor.len() - 1)],
            7 => target[0] = target[0] & !0xFFFF | donor[0] & 0xFFFF,
            8 => target[0] = target[0].wrapping_add_signed(rng.i32(-3..4)),
            9 => instructions.swap(at, other),
            10 => instructions.insert(at, donor),
            _ => drop(instructions.remove(at)),
        }
    }
    let mut words = [&module[..5], &instructions.concat()].concat();
    match rng.u8(..40) {
        0 => words.truncate(rng.usize(1..words.len())),
        1 => words[rng.usize(..5)] = rng.u32(..),
        _ => {}
    }
    words
}

/// Runs each seed under caps on time and memory. A case may lose its device to the time limit.
fn for_each_seed<T>(
    count: u64,
    prepare: impl Fn(&Gpu) -> T,
    case: impl Fn(&Gpu, &T, &mut Rng) -> VkResult<()>,
) {
    // The verifier holds the compiler to rules that only valid modules keep.
    let runs = isolated(&[&[("SOFTTENSOR_TIME_LIMIT", "1"), ("SOFTTENSOR_SHADER_VERIFY", "off")]], || {
        let open = || {
            let gpu = Gpu::open();
            let prepared = prepare(&gpu);
            (gpu, prepared)
        };
        let (mut state, mut ran) = (open(), 0);
        #[cfg(unix)]
        super::limit_address_space(4 << 30);
        for seed in seeds(count) {
            eprintln!("seed {seed}");
            let start = Instant::now();
            let outcome = case(&state.0, &state.1, &mut Rng::with_seed(seed));
            assert!(start.elapsed() < Duration::from_secs(20), "seed {seed} took {:?}", start.elapsed());
            expect_no_internal_error(&state.0, format_args!("seed {seed}"));
            ran += u64::from(outcome.is_ok());
            if outcome == Err(vk::Result::ERROR_DEVICE_LOST) || seed % 1000 == 999 {
                state = open();
            }
        }
        assert!(ran > seeds(count).count() as u64 / 50, "the damage was too heavy to reach execution");
        Vec::new()
    });
    assert!(!runs[0].stderr.contains("panicked"));
}

#[test]
fn shader_modules() {
    let files = ShaderFile::all();
    let modules: Vec<_> = files.iter().map(|file| std::sync::LazyLock::new(|| glsl(&file.source))).collect();
    let prepare = |gpu: &Gpu| {
        let bound = |file: &ShaderFile| {
            let small = |resource: &Resource| {
                let limit = if resource.kind == "buffer" { 1024 } else { 9 };
                Resource {
                    shape: resource.shape.iter().map(|&extent| extent.min(limit)).collect(),
                    ..resource.clone()
                }
            };
            gpu.bound(
                Model::Set,
                file.resources.iter().map(|resource| small(resource).create(gpu, 1).0).collect(),
            )
        };
        Vec::from_iter(files.iter().map(bound))
    };
    for_each_seed(3000, prepare, |gpu, bounds, rng| {
        let index = rng.usize(..files.len());
        let (bound, options) = (&bounds[index], ShaderOptions::default());
        let pipeline = gpu.try_pipeline(&damage(rng, &modules[index]), bound, options)?;
        gpu.try_run(|cmd| unsafe {
            gpu.cmd_bind_pipeline(cmd, bound.point, pipeline);
            bound.bind(gpu, cmd);
            bound.push_constants(gpu, cmd, &[16u32; 4]);
            gpu.cmd_dispatch(cmd, 2, 1, 1);
        })
    });
}

/// A small quantised network, with operators of every family.
pub(super) fn network() -> GraphModule {
    network_in(GraphModule::default())
}

fn network_in(mut g: GraphModule) -> GraphModule {
    let (byte, word) = (Format::R8_UINT, Format::R32_UINT);
    let bytes = |shape: &[i64]| Desc::linear(byte, shape);
    let input = g.input(&bytes(&[1, 6, 6, 4]));
    let (weights, bias) =
        (g.constant(&bytes(&[8, 3, 3, 4]), &random_bytes(1, 288)), g.constant(&words(&[8]), &iota(8)));
    let (one, two, three, yes, no) = (g.uint(1), g.uint(2), g.uint(3), g.boolean(true), g.boolean(false));
    let (pad, unit, pair, zero) =
        (g.list(word, &[1; 4]), g.list(word, &[1, 1]), g.list(word, &[2, 2]), g.list(byte, &[0]));
    let sums = g.op(
        "CONV2D",
        &words(&[1, 6, 6, 8]),
        &[&pad, &unit, &unit, &one, &no, &input, &weights, &bias, &zero, &zero],
    );
    let (multiplier, shift, wide_zero) = (g.list(word, &[1 << 30]), g.list(byte, &[38]), g.list(word, &[0]));
    let full = bytes(&[1, 6, 6, 8]);
    let scaled =
        g.op("RESCALE", &full, &[&yes, &one, &no, &no, &no, &sums, &multiplier, &shift, &wide_zero, &zero]);
    let table = g.constant(&bytes(&[256]), &random_bytes(2, 256));
    let mapped = g.op("TABLE", &full, &[&scaled, &table]);
    let no_pad = g.list(word, &[0; 4]);
    let pooled = g.op("MAX_POOL2D", &bytes(&[1, 3, 3, 8]), &[&pair, &pair, &no_pad, &one, &mapped]);
    let (order, padding) = (g.list(word, &[0, 3, 1, 2]), g.list(word, &[0, 0, 0, 0, 1, 0, 0, 1]));
    let planar = g.op("TRANSPOSE", &bytes(&[1, 8, 3, 3]), &[&order, &pooled]);
    let padded = g.op("PAD", &bytes(&[1, 8, 4, 4]), &[&planar, &padding, &zero]);
    let joined = g.op("CONCAT", &bytes(&[1, 8, 8, 4]), &[&two, &padded, &padded]);
    let (start, size, flat) =
        (g.list(word, &[0, 1, 2, 0]), g.list(word, &[1, 4, 4, 4]), g.list(word, &[1, 8, 8]));
    let part = g.op("SLICE", &bytes(&[1, 4, 4, 4]), &[&joined, &start, &size]);
    let matrix = g.op("RESHAPE", &bytes(&[1, 8, 8]), &[&part, &flat]);
    let product = g.op("MATMUL", &words(&[1, 8, 8]), &[&matrix, &matrix, &zero, &zero]);
    let total = g.op("REDUCE_SUM", &words(&[1, 8, 1]), &[&two, &product]);
    let centred = g.op("SUB", &words(&[1, 8, 8]), &[&product, &total]);
    let best = g.op("ARGMAX", &words(&[1, 4, 4]), &[&three, &one, &part]);
    g.output(&words(&[1, 8, 8]), &centred);
    g.output(&words(&[1, 4, 4]), &best);
    g
}

#[test]
fn graph_modules() {
    damage_and_run(&network(), 10_000);
}

/// With no declared shape to contradict, far more damaged graphs reach the kernels.
#[test]
fn graph_modules_without_shapes() {
    damage_and_run(&network_in(GraphModule::unshaped()), 5000);
}

#[test]
fn motion_engine_modules() {
    damage_and_run(&BlockMatching::dense("MIN_SAD_COST", [6, 9], 3, 2).add_to(GraphModule::unshaped()), 4000);
}

#[test]
fn motion_engine_modules_of_all_costs() {
    damage_and_run(&BlockMatching::dense("RAW_SAD", [6, 9], 3, 2).add_to(GraphModule::default()), 2000);
}

fn damage_and_run(graph: &GraphModule, count: u64) {
    let spirv = graph.spirv();
    for_each_seed(
        count,
        |gpu| gpu.graph_tensors(graph),
        |gpu, tensors, rng| {
            let (bound, damaged) = (gpu.graph_bound(Model::Set, tensors), damage(rng, &spirv));
            let pipeline =
                gpu.try_graph(graph, &bound, GraphOptions { spirv: Some(&damaged), ..Default::default() })?;
            // Damage may leave a valid graph whose tensors take gigabytes.
            let needs = gpu.session_needs(gpu.try_unbound_session(pipeline, Default::default())?);
            if needs[0].1.size > 256 << 20 {
                return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
            }
            let session = gpu.session(pipeline, bound);
            gpu.try_run(|cmd| session.dispatch(gpu, cmd))
        },
    );
}

/// Noise for pictures, hints and the session's memory, under any settings and any claims about the last dispatch.
#[test]
fn optical_flow_of_garbage() {
    let formats =
        [Format::R8_UNORM, Format::B8G8R8_UNORM, Format::R8G8B8A8_UNORM, Format::B10G11R11_UFLOAT_PACK32];
    for_each_seed(
        150,
        |_| (),
        |gpu, (), rng| {
            let size = [(); 2].map(|()| if rng.u8(..8) == 0 { rng.u32(250..300) } else { rng.u32(14..70) });
            let mut node = FlowNode::new(rng.choice(formats).unwrap(), size, 1 << rng.u8(..4));
            node.info.performance_level =
                vk::DataGraphOpticalFlowPerformanceLevelARM::from_raw(rng.i32(0..5));
            let images = gpu.flow_images(&node);
            let bound = gpu.flow_bound(Model::Set, &images);
            let pipeline = gpu.try_flow(&node, &bound, Default::default(), &|_| {})?;
            let handle = gpu.try_unbound_session(
                pipeline,
                vk::DataGraphPipelineSessionCreateFlagsARM::OPTICAL_FLOW_CACHE,
            )?;
            let mut memories = Vec::new();
            for (bind, needs) in gpu.session_needs(handle) {
                let memory = gpu.allocate(needs);
                gpu.try_bind_session(&[vk::BindDataGraphPipelineSessionMemoryInfoARM {
                    memory: memory.handle,
                    ..bind
                }])?;
                memories.push((memory, needs.size as usize));
            }
            let session = Session { handle, pipeline, bound };
            for _ in 0..2 {
                for image in &images {
                    gpu.write_image(image, 0, &random_bytes(rng.u64(..), image.bytes(0) as usize));
                }
                memories.iter().for_each(|(memory, size)| memory.write(0, &random_bytes(rng.u64(..), *size)));
                let flags = vk::DataGraphOpticalFlowExecuteFlagsARM::from_raw(rng.u32(..32));
                session.try_run_flow(gpu, flags, rng.u32(..) >> rng.u8(..32))?;
            }
            Ok(())
        },
    );
}

/// The recipe of a cache's one entry, after the header, the checksum and the length.
const RECIPE: usize = 32 + 16 + 8;

#[test]
fn cache_data_with_a_right_checksum() {
    let shader = glsl(INCREMENT);
    let graph = network();
    let prepare = |gpu: &Gpu| {
        let tensor = gpu.tensor(&words(&[1]));
        let caches = [(); 3].map(|()| cache_from(gpu, &[]));
        let bound = gpu.bound(Model::Set, bindings![&tensor, &tensor]);
        gpu.try_pipeline(&shader, &bound, ShaderOptions { cache: caches[0], ..Default::default() }).unwrap();
        let bound = gpu.graph_bound(Model::Set, &gpu.graph_tensors(&graph));
        gpu.try_graph(&graph, &bound, GraphOptions { cache: caches[1], ..Default::default() }).unwrap();
        let node = FlowNode::new(Format::R8_UNORM, [32, 32], 4);
        gpu.try_flow(&node, &gpu.flow_bound(Model::Set, &gpu.flow_images(&node)), caches[2], &|_| {})
            .unwrap();
        caches.map(|cache| unsafe { gpu.get_pipeline_cache_data(cache) }.unwrap())
    };
    for_each_seed(2000, prepare, |gpu, saved, rng| {
        let (head, recipe) = saved[rng.usize(..saved.len())].split_at(RECIPE);
        let mut recipe = recipe.to_vec();
        // The shapes and the lengths of lists are near the end, and the module's words before them.
        let at = if rng.bool() {
            rng.usize(..recipe.len())
        } else {
            recipe.len() - 1 - rng.usize(..recipe.len().min(300))
        };
        match rng.u8(..4) {
            0 => recipe.truncate(at),
            1 => recipe[at..].iter_mut().take(4).for_each(|byte| *byte = 0xFF),
            2 => recipe[at] = 0,
            _ => recipe[at] ^= 1 << rng.u8(..8),
        }
        let checksum = xxhash_rust::xxh3::xxh3_128(&recipe).to_le_bytes();
        let cache = cache_from(gpu, &[&head[..32], &checksum, &recipe.len().to_le_bytes(), &recipe].concat());
        let was_compiled = unsafe { gpu.get_pipeline_cache_data(cache) }?.len() > RECIPE;
        gpu.destroy(cache);
        if was_compiled { Ok(()) } else { Err(vk::Result::PIPELINE_COMPILE_REQUIRED) }
    });
}

#[test]
fn cache_data() {
    let shader = glsl(INCREMENT);
    let prepare = |gpu: &Gpu| {
        let (tensor, cache) = (gpu.tensor(&words(&[1])), cache_from(gpu, &[]));
        let bound = gpu.bound(Model::Set, bindings![&tensor, &tensor]);
        gpu.try_pipeline(&shader, &bound, ShaderOptions { cache, ..Default::default() }).unwrap();
        (tensor, unsafe { gpu.get_pipeline_cache_data(cache) }.unwrap())
    };
    for_each_seed(1000, prepare, |gpu, (tensor, data), rng| {
        let (mut data, at) = (data.clone(), rng.usize(..data.len()));
        match rng.u8(..4) {
            0 => data.truncate(at),
            1 => data[at..].iter_mut().take(8).for_each(|byte| *byte = 0xFF),
            2 => data.extend_from_within(at..),
            _ => data[at] ^= 1 << rng.u8(..8),
        }
        let (bound, cache) = (gpu.bound(Model::Set, bindings![tensor, tensor]), cache_from(gpu, &data));
        let pipeline =
            gpu.try_pipeline(&shader, &bound, ShaderOptions { cache, ..Default::default() }).unwrap();
        gpu.write(tensor, &[41u32]);
        gpu.run(|cmd| Kernel { pipeline, bound }.dispatch(gpu, cmd, [1; 3]));
        assert_eq!(gpu.read::<u32>(tensor), [42]);
        Ok(())
    });
}
