//! The cost of Vulkan calls and transfers. The peer runs cases named `tensor-*` under its layers.

mod binding;
mod commands;
mod drawing;
mod images;
mod motion_engine;
mod objects;
mod transfers;
mod video;

use softtensor_conformance::*;

pub fn cases() -> Vec<(String, Box<dyn Fn()>)> {
    let plain: [(&str, fn()); _] = [
        ("tensor-start-up", objects::start_up),
        ("tensor-objects", objects::tensors),
        ("objects", objects::resources),
        ("pools", objects::pools),
        ("memory", objects::memory),
        ("external-memory", objects::external_memory),
        ("pipeline-cache", objects::pipeline_cache),
        ("tensor-copies", transfers::tensors),
        ("tensor-block-matching", motion_engine::searches),
        ("buffer-transfers", transfers::buffers),
        ("image-transfers", images::transfers),
        ("image-blits", images::blits),
        ("host-image-copies", images::host_copies),
        ("video", video::conversions),
        ("drawing", drawing::commands),
        ("resolves", drawing::resolves),
        ("presenting", drawing::presenting),
        ("recording", commands::recording),
        ("execution", commands::execution),
        ("synchronisation", commands::synchronisation),
        ("many-descriptors", binding::many_descriptors),
    ];
    let mut cases: Vec<(String, Box<dyn Fn()>)> =
        plain.map(|(name, run)| (name.into(), Box::new(run) as _)).into();
    for model in Model::ALL {
        cases.push((format!("tensor-binding-{model:?}"), Box::new(move || binding::two(model, true))));
        cases.push((format!("buffer-binding-{model:?}"), Box::new(move || binding::two(model, false))));
    }
    cases
}

const TINY_BUFFER_SHADER: &str = "
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 1) buffer B { uint b[]; };
    void main() { b[0] = a[0] + 1; }";

/// Adds 1 to a word, from one buffer into another.
fn tiny_kernel(gpu: &Gpu) -> Kernel {
    gpu.kernel(&glsl(TINY_BUFFER_SHADER), Model::Set, bindings![&gpu.buffer(4), &gpu.buffer(4)])
}
