//! SPV_ARM_tensors in compute shaders.

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn finite_values_of_every_format_pass_through_a_shader_unchanged() {
    let gpu = Gpu::open();
    let source = "
        #extension GL_ARM_tensors_bfloat16 : enable
        #extension GL_ARM_tensors_float_e4m3 : enable
        #extension GL_ARM_tensors_float_e5m2 : enable
        #extension GL_EXT_bfloat16 : enable
        #extension GL_EXT_float_e4m3 : enable
        #extension GL_EXT_float_e5m2 : enable
        layout(local_size_x = 7) in;
        layout(binding = 0) uniform tensorARM<T, 2> source;
        layout(binding = 1) uniform tensorARM<T, 2> result;
        void main() {
            T value;
            tensorReadARM(source, uint[](gl_GlobalInvocationID.y, gl_GlobalInvocationID.x), value);
            tensorWriteARM(result, uint[](gl_GlobalInvocationID.y, gl_GlobalInvocationID.x), value);
        }";
    for (format, name) in number_formats() {
        let optimal = Desc::optimal(format, &[5, 21]);
        let size = optimal.element_size();
        let mut data = random_bytes(3, optimal.packed_size());
        if name.contains("float") || name == "double" {
            // In every one of these formats, this is a bit of the exponent.
            data.chunks_mut(size).for_each(|element| element[size - 1] &= !0x40);
        }
        let strided = Desc::strided(format, &[5, 21], &[23 * size as i64, size as i64]);
        let (from, to) = (gpu.tensor_from(&optimal, &data), gpu.tensor(&strided));
        gpu.compute(&glsl_with(source, &[&format!("-DT={name}")]), bindings![&from, &to], [3, 5, 1]);
        assert_eq!(gpu.read::<u8>(&to), data, "{name}");
    }
}

#[test]
fn any_non_zero_byte_is_true() {
    let gpu = Gpu::open();
    let (flags, result) =
        (gpu.tensor_from(&Desc::linear(Format::R8_BOOL_ARM, &[4]), &[0u8, 1, 2, 128]), gpu.buffer(16));
    let shader = glsl(
        "layout(binding = 0) uniform tensorARM<bool, 1> flags;
        layout(binding = 1) buffer Result { uint result[]; };
        void main() {
            bool flag;
            tensorReadARM(flags, uint[](gl_WorkGroupID.x), flag);
            result[gl_WorkGroupID.x] = flag == true ? 7 : 3;
            tensorWriteARM(flags, uint[](gl_WorkGroupID.x), !flag);
        }",
    );
    gpu.compute(&shader, bindings![&flags, &result], [4, 1, 1]);
    assert_eq!(result.read::<u32>(), [3, 7, 7, 7]);
    assert_eq!(
        Vec::from_iter(gpu.read::<u8>(&flags).iter().map(|&byte| byte != 0)),
        [true, false, false, false]
    );
}

#[test]
fn every_rank_is_addressed_outermost_first_with_its_queried_sizes() {
    let gpu = Gpu::open();
    for rank in 1..=8 {
        let desc = Desc::optimal(Format::R32_UINT, &[3, 2, 1, 4, 2, 3, 1, 5][..rank]);
        let split =
            |axis| format!("at[{axis}] = rest % tensorSizeARM(t, {axis}); rest /= tensorSizeARM(t, {axis});");
        let splits: String = (0..rank).rev().map(split).collect();
        let shader = glsl(&format!(
            "layout(binding = 0) uniform tensorARM<uint, {rank}> t;
            void main() {{
                uint at[{rank}], rest = gl_WorkGroupID.x;
                {splits}
                tensorWriteARM(t, at, gl_WorkGroupID.x);
            }}"
        ));
        let (tensor, count) = (gpu.tensor(&desc), desc.elements() as u32);
        gpu.compute(&shader, bindings![&tensor], [count, 1, 1]);
        assert_eq!(gpu.read::<u32>(&tensor), iota(count), "rank {rank}");
    }
}

/// Coordinates around and far outside a [3, 4, 6] tensor. Some would land inside it if only the offset were checked.
fn probes() -> Vec<[u32; 4]> {
    let around = |extent: u32| (0..extent + 2).chain([1 << 30, 1 << 31]);
    around(3).flat_map(|z| around(4).flat_map(move |y| around(6).map(move |x| [z, y, x, 0]))).collect()
}

fn padded_block() -> Desc {
    Desc::strided(Format::R32_UINT, &[3, 4, 6], &[160, 32, 4])
}

#[test]
fn reads_are_out_of_bounds_per_element_and_per_axis_on_every_isa() {
    each_isa(|| {
        let (gpu, probes) = (Gpu::open(), probes());
        let tensor = gpu.tensor(&padded_block());
        tensor.memory.fill(0xEE);
        gpu.write(&tensor, &Vec::from_iter(100..172u32));
        let result = gpu.buffer(probes.len() as u64 * 20);
        let shader = glsl(
            "layout(local_size_x = 10) in;
            layout(binding = 0) uniform tensorARM<uint, 3> t;
            layout(binding = 1) buffer Probes { uvec4 probes[]; };
            layout(binding = 2) buffer Result { uint result[][5]; };
            void main() {
                uvec4 p = probes[gl_GlobalInvocationID.x];
                uint run[4], single;
                tensorReadARM(t, uint[](p.x, p.y, p.z), run, gl_TensorOperandsOutOfBoundsValueARM, 9u);
                tensorReadARM(t, uint[](p.x, p.y, p.z), single);
                result[gl_GlobalInvocationID.x] = uint[](run[0], run[1], run[2], run[3], single);
            }",
        );
        gpu.compute(
            &shader,
            bindings![&tensor, &gpu.buffer_from(&probes), &result],
            [probes.len() as u32 / 10, 1, 1],
        );
        gpu.instance.forgive("out-of-bounds");
        for ([z, y, x, _], got) in probes.into_iter().zip(result.read::<[u32; 5]>()) {
            let at =
                |x: u32, outside| if z < 3 && y < 4 && x < 6 { 100 + z * 24 + y * 6 + x } else { outside };
            assert_eq!(
                got,
                [at(x, 9), at(x + 1, 9), at(x + 2, 9), at(x + 3, 9), at(x, 0)],
                "at {z}, {y}, {x}"
            );
        }
        Vec::new()
    });
}

#[test]
fn writes_outside_the_tensor_reach_neither_padding_nor_other_rows() {
    let gpu = Gpu::open();
    let mut probes = probes();
    probes.retain(|&[z, y, x, _]| z >= 3 || y >= 4 || x >= 6 || [z, y, x] == [1, 2, 4]);
    let tensor = gpu.tensor(&padded_block());
    tensor.memory.fill(0xEE);
    let mut expected = tensor.memory.read::<u32>(0, tensor.memory.size as usize / 4);
    let shader = glsl(
        "layout(binding = 0) uniform tensorARM<uint, 3> t;
        layout(binding = 1) buffer Probes { uvec4 probes[]; };
        void main() {
            uvec4 p = probes[gl_WorkGroupID.x];
            tensorWriteARM(t, uint[](p.x, p.y, p.z), uint[](1, 2, 3, 4));
        }",
    );
    gpu.compute(&shader, bindings![&tensor, &gpu.buffer_from(&probes)], [probes.len() as u32, 1, 1]);
    gpu.instance.forgive("out-of-bounds");
    expected[40 + 16 + 4..][..2].copy_from_slice(&[1, 2]);
    assert_eq!(tensor.memory.read::<u32>(0, expected.len()), expected);
}

#[test]
fn newer_than_the_layer_a_shader_of_unsigned_integers_reads_a_signed_tensor() {
    let gpu = Gpu::open();
    let tensor = gpu.tensor_from(&Desc::linear(Format::R32_SINT, &[2]), &[-1i32, -7]);
    gpu.compute(&glsl(INCREMENT), bindings![&tensor, &tensor], [2, 1, 1]);
    assert_eq!(gpu.read::<i32>(&tensor), [0, -6]);
}

#[test]
fn tensors_pass_to_functions() {
    let gpu = Gpu::open();
    let [a, b] = [[5u32], [11]].map(|value| gpu.tensor_from(&words(&[1]), &value));
    let shader = glsl(
        "layout(binding = 0) uniform tensorARM<uint, 1> a;
        layout(binding = 1) uniform tensorARM<uint, 1> b;
        uint first(tensorARM<uint, 1> t) { uint value; tensorReadARM(t, uint[](0), value); return value; }
        void main() { tensorWriteARM(a, uint[](0), first(a) * 100 + first(b)); }",
    );
    gpu.compute(&shader, bindings![&a, &b], [1; 3]);
    assert_eq!(gpu.read::<u32>(&a), [511]);
}
