//! Runs one file of `conformance/shaders`. Its `//!` lines are described in docs/benchmarks.md.

use std::path::Path;
use std::time::Instant;

use half::f16;
use softtensor_conformance::*;

use crate::{measure_commands, report};

/// An element type: its formats in a tensor and in a four-channel image, and its bytes for a value.
type Element = (Format, Format, fn(f64) -> Vec<u8>);

fn element(name: &str) -> Element {
    match name {
        "u8" => (Format::R8_UINT, Format::R8G8B8A8_UNORM, |v| vec![v as u8]),
        "i8" => (Format::R8_SINT, Format::R8G8B8A8_SNORM, |v| vec![v.floor() as i8 as u8]),
        "u32" => (Format::R32_UINT, Format::R32G32B32A32_UINT, |v| (v as u32).to_ne_bytes().into()),
        "i32" => (Format::R32_SINT, Format::R32G32B32A32_SINT, |v| (v.floor() as i32).to_ne_bytes().into()),
        "f16" => (Format::R16_SFLOAT, Format::R16G16B16A16_SFLOAT, |v| f16::from_f64(v).to_ne_bytes().into()),
        "f32" => (Format::R32_SFLOAT, Format::R32G32B32A32_SFLOAT, |v| (v as f32).to_ne_bytes().into()),
        _ => panic!("unknown element type {name}"),
    }
}

type Reader<'a> = Box<dyn Fn() -> Vec<u8> + 'a>;

fn resource<'a>(
    gpu: &'a Gpu,
    seed: u64,
    kind: &str,
    ty: &str,
    shape: &str,
    fill: &[&str],
) -> (Binding, Reader<'a>) {
    let (format, image_format, encode) = element(ty);
    let shape: Vec<i64> = shape.split(',').map(|extent| extent.parse().unwrap()).collect();
    let desc = Desc::linear(format, &shape);
    let bytes = match fill {
        ["out"] => vec![0; desc.packed_size()],
        ["random", low, high] => {
            let (low, high): (f64, f64) = (low.parse().unwrap(), high.parse().unwrap());
            let mut rng = fastrand::Rng::with_seed(seed);
            (0..desc.elements()).flat_map(|_| encode(low + (high - low) * rng.f64())).collect()
        }
        _ => panic!("unknown contents {fill:?}"),
    };
    match kind {
        "tensor" => {
            let tensor = gpu.tensor_from(&desc, &bytes);
            (Binding::from(&tensor), Box::new(move || gpu.read(&tensor)))
        }
        "buffer" => {
            let buffer = gpu.buffer_from(&bytes);
            (Binding::from(&buffer), Box::new(move || buffer.read()))
        }
        "image" | "sampled" => {
            let image = gpu.image(image_2d(image_format, shape[1] as u32, shape[0] as u32));
            gpu.write_image(&image, 0, &bytes);
            let sampler = gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE);
            let binding =
                if kind == "image" { Binding::from(&image) } else { Binding::sampled(&image, sampler) };
            (binding, Box::new(move || gpu.read_image(&image, 0)))
        }
        _ => panic!("unknown resource {kind}"),
    }
}

pub fn run(path: &Path, directory: &Path) {
    let source = std::fs::read_to_string(path).unwrap();
    let gpu = &Gpu::open();
    let (mut groups, mut push, mut bindings, mut outputs) = ([1; 3], vec![0], Vec::new(), Vec::new());
    let numbers = |words: &[&str]| Vec::<u32>::from_iter(words.iter().map(|word| word.parse().unwrap()));
    for line in source.lines().filter_map(|line| line.strip_prefix("//!")) {
        match Vec::from_iter(line.split_whitespace())[..] {
            ["dispatch", ref counts @ ..] => groups = numbers(counts).try_into().unwrap(),
            ["push", ref values @ ..] => push = numbers(values),
            ["tolerance" | "outliers", _] => {}
            [kind, ty, shape, ref fill @ ..] => {
                let (binding, reader) = resource(gpu, bindings.len() as u64, kind, ty, shape, fill);
                if fill == ["out"] {
                    outputs.push((format!("{}.{ty}", bindings.len()), reader));
                }
                bindings.push(binding);
            }
            _ => panic!("cannot read //!{line}"),
        }
    }
    let (spirv, bound) = (glsl(&source), gpu.bound(Model::Set, bindings));

    // Work that a driver does once in a process is not this shader's.
    let warm_up =
        glsl("layout(binding = 0) buffer B { uint b[]; }; void main() { b[gl_WorkGroupID.x] = 1; }");
    gpu.compute(&warm_up, bindings![&gpu.buffer(1 << 16)], [1 << 14, 1, 1]);

    let start = Instant::now();
    let kernel = Kernel { pipeline: gpu.try_pipeline(&spirv, &bound, Default::default()).unwrap(), bound };
    let dispatch = |cmd| {
        kernel.bound.push_constants(gpu, cmd, &push);
        kernel.dispatch(gpu, cmd, groups);
    };
    gpu.run(dispatch);
    report("first result", start.elapsed().as_secs_f64());
    for (name, read) in outputs {
        std::fs::write(directory.join(name), read()).unwrap();
    }
    measure_commands(gpu, "dispatch", 1, dispatch);
}
