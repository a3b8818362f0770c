//! Writing descriptors and binding them, in each model.

use softtensor_conformance::*;

use super::TINY_BUFFER_SHADER;
use crate::{measure, measure_commands, measure_recording};

const TINY_TENSOR_SHADER: &str = "
    layout(binding = 0) uniform tensorARM<uint, 1> a;
    layout(binding = 1) uniform tensorARM<uint, 1> b;
    void main() { uint v; tensorReadARM(a, uint[](0), v); tensorWriteARM(b, uint[](0), v + 1); }";

pub fn two(model: Model, tensors: bool) {
    let gpu = Gpu::open();
    let (kind, source, bindings, output) = if tensors {
        let [a, b] = [41u32, 0].map(|value| gpu.tensor_from(&Desc::linear(Format::R32_UINT, &[1]), &[value]));
        ("tensors", TINY_TENSOR_SHADER, bindings![&a, &b], b.memory)
    } else {
        let [a, b] = [41u32, 0].map(|value| gpu.buffer_from(&[value]));
        ("buffers", TINY_BUFFER_SHADER, bindings![&a, &b], b.memory)
    };
    let kernel = gpu.kernel(&glsl(source), model, bindings);
    gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(output.read::<u32>(0, 1), [42]);

    let name = |step| format!("{model:?}, two {kind}: {step}");
    if model != Model::Push {
        measure(&name("update"), 200, || kernel.bound.update(&gpu));
    }
    measure_recording(&gpu, &name("record bind and dispatch"), |cmd, _| kernel.dispatch(&gpu, cmd, [1; 3]));
    measure_commands(&gpu, &name("submit to fence"), 50, |cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
}

pub fn many_descriptors() {
    let gpu = Gpu::open();
    let buffers: Vec<_> = (0..1000).map(|_| gpu.buffer(4)).collect();
    let bound = gpu.bound(Model::UpdateAfterBind, vec![Binding::buffers(&buffers)]);
    measure("update an array of 1000 buffers", 5, || bound.update(&gpu));
    let (image, sampler) = (
        gpu.image(image_2d(Format::R8G8B8A8_UNORM, 4, 4)),
        gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::REPEAT),
    );
    let bound = gpu.bound(Model::Set, vec![Binding::sampled(&image, sampler); 12]);
    measure("update 12 bindings of an image and a sampler", 50, || bound.update(&gpu));
    // What an update puts off until the submit counts here.
    let mut kernel = gpu.kernel(&glsl(TINY_BUFFER_SHADER), Model::Set, bindings![&buffers[0], &buffers[1]]);
    let (cmd, mut pairs) = (gpu.record(|_| {}).unwrap(), buffers.chunks(2).cycle());
    measure("update, record, submit and wait", 50, || {
        kernel.bound.set_bindings(&gpu, pairs.next().unwrap().iter().map(Binding::from).collect());
        gpu.record_into(cmd, |cmd| kernel.dispatch(&gpu, cmd, [1; 3])).unwrap();
        gpu.submit(cmd).unwrap();
    });
}
