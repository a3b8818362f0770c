//! Times one file of `conformance/shaders`, and saves its outputs.

use std::path::Path;
use std::time::Instant;

use softtensor_conformance::*;

use crate::{measure_commands, report};

pub fn run(path: &Path, directory: &Path) {
    let (gpu, ShaderFile { source, groups, push, resources }) = (&Gpu::open(), ShaderFile::read(path));
    let (bindings, readers): (_, Vec<_>) =
        (0..).zip(&resources).map(|(seed, resource)| resource.create(gpu, seed)).unzip();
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
    for (index, (resource, read)) in resources.iter().zip(readers).enumerate() {
        if resource.range.is_none() {
            std::fs::write(directory.join(format!("{index}.{}", resource.element)), read()).unwrap();
        }
    }
    measure_commands(gpu, "dispatch", 1, dispatch);
}
