//! Compute pipelines through the API. The engine's own crate tests each instruction.

mod atomics;
mod bounds;
mod cooperative_matrices;
mod float_controls;
mod narrow_numbers;
mod repeats;

use softtensor_conformance::*;

use crate::common::*;

#[test]
fn built_ins_cover_base_and_indirect_dispatches() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(local_size_x = 3, local_size_y = 2, local_size_z = 2) in;
        layout(binding = 0) buffer Result { uvec2 result[6][8][15]; };
        void main() {
            uvec3 id = gl_GlobalInvocationID;
            result[id.z][id.y][id.x] += uvec2(1 + gl_LocalInvocationIndex, gl_NumWorkGroups.x);
        }",
    );
    let (result, arguments) = (gpu.buffer(6 * 8 * 15 * 8), gpu.buffer(16));
    let bound = gpu.bound(Model::Set, bindings![&result]);
    let options = ShaderOptions { flags: vk::PipelineCreateFlags::DISPATCH_BASE, ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
    gpu.run(|cmd| unsafe {
        gpu.cmd_update_buffer(cmd, arguments.handle, 4, bytemuck::cast_slice(&[2u32, 4, 3]));
        gpu.barrier(cmd);
        kernel.dispatch(&gpu, cmd, [0, 1, 1]);
        gpu.cmd_dispatch_indirect(cmd, arguments.handle, 4);
        gpu.barrier(cmd);
        gpu.cmd_dispatch_base(cmd, 2, 0, 0, 3, 4, 3);
    });
    for (index, got) in (0..).zip(result.read::<[u32; 2]>()) {
        let (x, y, z) = (index % 15, index / 15 % 8, index / 120);
        assert_eq!(got, [1 + x % 3 + y % 2 * 3 + z % 2 * 6, if x < 6 { 2 } else { 3 }]);
    }
}

#[test]
fn specialisation_sets_values_array_lengths_and_the_local_size() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const uint STEP = 1;
        layout(constant_id = 2) const bool NEGATE = false;
        layout(constant_id = 3) const int UNSET = 1000;
        layout(binding = 0) buffer Result { int result[]; };
        shared uint slots[gl_WorkGroupSize.x * STEP];
        void main() {
            uint t = gl_LocalInvocationID.x;
            slots[t * STEP] = t;
            barrier();
            int mirrored = int(slots[(gl_WorkGroupSize.x - 1 - t) * STEP]) + UNSET;
            result[t] = NEGATE ? -mirrored : mirrored;
        }",
    );
    let result = gpu.buffer(24);
    let bound = gpu.bound(Model::Set, bindings![&result]);
    let options = ShaderOptions { specialization: &[5, 3, 1], ..Default::default() };
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, options).unwrap(), bound };
    gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(result.read::<i32>(), [-1004, -1003, -1002, -1001, -1000, 0]);
}

#[test]
fn each_dispatch_sees_the_push_constants_and_dynamic_offsets_of_its_moment() {
    let gpu = Gpu::open();
    let step = gpu.instance.limits().min_storage_buffer_offset_alignment.max(4);
    let (result, scale) = (gpu.buffer(3 * step), gpu.buffer_from(&[10u32]));
    let shader = glsl(
        "layout(push_constant) uniform Push { uint first, second; };
        layout(binding = 0) buffer Result { uint result; };
        layout(binding = 1) uniform Scale { uint scale; };
        void main() { result = first * scale + second; }",
    );
    let window = Binding::buffer_range(vk::DescriptorType::STORAGE_BUFFER_DYNAMIC, &result, 0, 4);
    let Kernel { pipeline, bound } = gpu.kernel(&shader, Model::Set, vec![window, Binding::uniform(&scale)]);
    gpu.run(|cmd| unsafe {
        bound.push_constants(&gpu, cmd, &[0u32, 7]);
        gpu.cmd_bind_pipeline(cmd, bound.point, pipeline);
        for index in 0..3 {
            bound.push_constants(&gpu, cmd, &[index + 1]);
            gpu.cmd_bind_descriptor_sets(
                cmd,
                bound.point,
                bound.layout,
                0,
                &[bound.set],
                &[index * step as u32],
            );
            gpu.cmd_dispatch(cmd, 1, 1, 1);
        }
    });
    assert_eq!([0, 1, 2].map(|index| result.memory.read::<u32>(index * step, 1)[0]), [17, 27, 37]);
}

const COLLATZ: &str = "
    layout(local_size_x = 50) in;
    layout(binding = 0) buffer Result { uint result[]; };
    bool advance(inout uint64_t n) {
        switch (uint(n % 2)) {
            case 0: n /= 2; return true;
            default: if (n == 1) return false;
        }
        n = 3 * n + 1;
        return true;
    }
    void main() {
        uint64_t n = gl_GlobalInvocationID.x + 1;
        uint steps[4] = uint[](0, 0, 0, 0);
        while (advance(n)) {
            if (n % 5 == 0) continue;
            steps[uint(n % 4)]++;
        }
        result[gl_GlobalInvocationID.x] = steps[0] + 1000 * steps[3];
    }";

#[test]
fn divergent_code_runs_the_same_before_and_after_spirv_opt_on_every_isa() {
    each_isa(|| {
        let gpu = Gpu::open();
        let expected = |start: u64| {
            let path = std::iter::successors(Some(start), |&n| {
                (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 })
            });
            path.skip(1).filter(|n| n % 5 != 0).map(|n| [1, 0, 0, 1000][n as usize % 4]).sum::<u32>()
        };
        let plain = glsl(COLLATZ);
        let optimised = run_spirv_tool("spirv-opt", &["-O"], bytemuck::cast_slice(&plain));
        for shader in [plain, optimised, glsl_with(COLLATZ, &["-gVS"])] {
            let result = gpu.buffer(4 * 5000);
            gpu.compute(&shader, bindings![&result], [100, 1, 1]);
            assert_eq!(result.read::<u32>(), Vec::from_iter((1..=5000).map(expected)));
        }
        Vec::new()
    });
}

#[test]
fn a_workgroup_can_wait_for_an_earlier_one() {
    let gpu = Gpu::open();
    let shader = glsl(
        "layout(binding = 0) coherent buffer State { uint tickets, turn, order[]; };
        void main() {
            uint ticket = atomicAdd(tickets, 1);
            while (atomicAdd(turn, 0) != ticket) {}
            order[ticket] = ticket;
            atomicAdd(turn, 1);
        }",
    );
    let state = gpu.buffer(4 * 102);
    gpu.compute(&shader, bindings![&state], [100, 1, 1]);
    assert_eq!(state.read::<u32>(), [vec![100, 100], iota(100)].concat());
}

#[test]
fn robust_buffer_access_reads_zero_and_drops_writes() {
    let gpu = Gpu::with(Config { robust: true, ..Default::default() });
    let (data, result) = (gpu.buffer_from(&[5u32; 256]), gpu.buffer(4 * 256));
    let shader = glsl(
        "layout(local_size_x = 128) in;
        layout(binding = 0) buffer Data { uint data[]; };
        layout(binding = 1) buffer Result { uint result[]; };
        void main() { result[gl_GlobalInvocationID.x] = data[gl_GlobalInvocationID.x]++; }",
    );
    let half = Binding::buffer_range(vk::DescriptorType::STORAGE_BUFFER, &data, 0, 4 * 64);
    gpu.compute(&shader, bindings![half, &result], [2, 1, 1]);
    gpu.instance.forgive("out-of-bounds");
    assert_eq!(data.read::<u32>(), [vec![6; 64], vec![5; 192]].concat());
    assert_eq!(result.read::<u32>(), [vec![5; 64], vec![0; 192]].concat());
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_applications_rounding_mode_does_not_reach_shaders() {
    unsafe extern "C" {
        fn fesetround(mode: i32) -> i32;
    }
    /// The same in glibc and MinGW.
    const UPWARD: i32 = 0x800;
    let shader = glsl("layout(binding = 0) buffer B { float a, b; }; void main() { a += b; }");
    // New threads inherit the mode, so it is set before the driver starts any.
    assert_eq!(unsafe { fesetround(UPWARD) }, 0);
    let gpu = Gpu::open();
    let operands = gpu.buffer_from(&[1.0f32, 1e-10]);
    gpu.compute(&shader, bindings![&operands], [1; 3]);
    assert_eq!(operands.read::<f32>()[0], 1.0);
}

#[test]
fn hlsl_runs() {
    let source = "
        [[vk::binding(0)]] StructuredBuffer<uint> values;
        [[vk::binding(1)]] RWStructuredBuffer<uint> sums;
        groupshared uint total;
        [numthreads(64, 1, 1)]
        void main(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint t : SV_GroupIndex) {
            if (t == 0) total = 0;
            GroupMemoryBarrierWithGroupSync();
            uint count, stride;
            values.GetDimensions(count, stride);
            if (id.x < count) InterlockedAdd(total, values[id.x] * values[id.x]);
            GroupMemoryBarrierWithGroupSync();
            if (t == 0) sums[group.x] = total;
        }";
    check_block_sums(&run_spirv_tool("glslang", &["-V", "-D", "-e", "main"], source.as_bytes()));
}
