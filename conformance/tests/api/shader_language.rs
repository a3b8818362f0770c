//! What shaders compute: control flow, variables, conversions, subgroups, atomics and filtering.

use softtensor_conformance::*;

use crate::common::*;

const INVOCATIONS: u32 = 192;
const PRELUDE: &str = "
    #extension GL_KHR_shader_subgroup_arithmetic : enable
    #extension GL_KHR_shader_subgroup_ballot : enable
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Result { uint result[]; };
    uint i = gl_GlobalInvocationID.x;";

/// Runs `uint f()` in each invocation, before and after `spirv-opt`, and compares it with `expected(i)`.
#[track_caller]
fn check(source: &str, expected: impl Fn(u32) -> u32) {
    let gpu = Gpu::open();
    let plain = glsl(&format!("{PRELUDE}\n{source}\nvoid main() {{ result[i] = f(); }}"));
    let optimised = run_spirv_tool("spirv-opt", &["-O"], bytemuck::cast_slice(&plain));
    for shader in [plain, optimised] {
        let result = gpu.buffer(4 * u64::from(INVOCATIONS));
        gpu.compute(&shader, bindings![&result], [INVOCATIONS / 64, 1, 1]);
        assert_eq!(result.read::<u32>(), Vec::from_iter((0..INVOCATIONS).map(&expected)));
    }
}

#[test]
fn returns_breaks_and_continues_leave_nested_constructs() {
    let source = "uint f() {
        uint sum = 0;
        for (uint a = 0; a < i % 7; a++) {
            for (uint b = 0; ; b++) {
                if (b > a) break;
                switch ((i + b) % 5) {
                case 0: sum += 1;
                case 1: sum += 10; break;
                case 2: continue;
                default: if (sum > 3000) return sum + a;
                }
                sum += 500;
            }
        }
        return sum;
    }";
    check(source, |i| {
        let mut sum = 0;
        for (a, b) in (0..i % 7).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            sum += match (i + b) % 5 {
                0 => 511,
                1 => 510,
                2 => 0,
                _ if sum > 3000 => return sum + a,
                _ => 500,
            };
        }
        sum
    });
}

#[test]
fn a_flag_set_under_two_equal_conditions_is_clear_where_they_fail() {
    let source = "uint f() {
        bool far = i >= 128, found = false;
        if (far) { if (far) { for (uint k = 0; k < i; k++) found = k * k == i || found; } }
        return found ? 1 : 0;
    }";
    check(source, |i| u32::from(i == 144 || i == 169));
}

#[test]
fn arrays_live_in_registers_tables_or_private_memory() {
    let source = "const uint SQUARES[12] = uint[](0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121);
    struct Pair { uint64_t wide; bool odd; };
    uint f() {
        uvec4 small = uvec4(1);
        Pair pairs[300];
        small[i % 4] = 7;
        for (uint k = 0; k < 300; k++) pairs[k] = Pair(uint64_t(k + i) << 32, k % 2 == 1);
        Pair chosen = pairs[i + 100];
        return SQUARES[i % 12] + 1000 * small[i % 3] + 10000 * uint(chosen.wide >> 32) * uint(chosen.odd);
    }";
    check(source, |i| {
        (i % 12).pow(2) + 1000 * if i % 4 == i % 3 { 7 } else { 1 } + 10000 * (2 * i + 100) * (i % 2)
    });
}

#[test]
fn division_rounds_toward_zero_at_every_width() {
    let source = "uint f() {
        int x = int(i) - 100, d = int(gl_NumWorkGroups.x) + 4;
        return uint(x / 8 + 100 * (x / d) + 10000 * int(int8_t(x) / int8_t(-3))) + uint(int64_t(x) * 5000000000l / d);
    }";
    check(source, |i| {
        let x = i as i32 - 100;
        ((x / 8 + 100 * (x / 7) + 10000 * (x / -3)) as u32)
            .wrapping_add((i64::from(x) * 5_000_000_000 / 7) as u32)
    });
}

#[test]
fn a_double_is_rounded_to_a_half_once() {
    // Just above the middle between two halves, by less than a single can tell.
    let source = "layout(constant_id = 0) const double ABOVE_TIE = 1.00048828125000090949lf;
    const float16_t FOLDED = float16_t(ABOVE_TIE);
    uint f() { return packFloat2x16(f16vec2(FOLDED, float16_t(ABOVE_TIE + double(i % 2)))); }";
    check(source, |i| 0x3c01 | [0x3c01, 0x4000][i as usize % 2] << 16);
}

#[test]
fn subgroup_operations_see_only_active_invocations() {
    let source = "uint f() {
        if (i % 3 == 0) return 0;
        uint first = i - gl_SubgroupInvocationID, before = 0;
        for (uint k = first; k < i; k++) before += k % 3 == 0 ? 0 : k;
        bool scans = subgroupExclusiveAdd(i) == before;
        bool elects = subgroupBroadcastFirst(i) == (first % 3 == 0 ? first + 1 : first);
        return uint(scans) + 2 * uint(elects) + 4 * uint(subgroupMin(i % 3) == 1);
    }";
    check(source, |i| if i % 3 == 0 { 0 } else { 7 });
}

#[test]
fn subgroups_have_the_chosen_size() {
    let sizes = ["8", "32", "64"].map(|size| [("SOFTTENSOR_SUBGROUP_SIZE", size)]);
    let runs = isolated(&sizes.each_ref().map(|setting| &setting[..]), || {
        let gpu = Gpu::open();
        let size = gpu.instance.properties::<vk::PhysicalDeviceSubgroupProperties>().subgroup_size;
        let control = gpu.instance.properties::<vk::PhysicalDeviceSubgroupSizeControlProperties>();
        assert_eq!([control.min_subgroup_size, control.max_subgroup_size], [size; 2]);
        assert_eq!(control.max_compute_workgroup_subgroups, 1024 / size);
        check("uint f() { return subgroupAdd(i); }", |i| (i / size * size..).take(size as usize).sum());
        check("uint f() { return gl_NumSubgroups * 100 + gl_SubgroupID; }", |i| 6400 / size + i % 64 / size);
        check(
            "uint f() { return subgroupBallot(i % 2 == 1).y; }",
            |_| if size == 64 { 0xaaaa_aaaa } else { 0 },
        );
        vec![size as u8]
    });
    assert_eq!(Vec::from_iter(runs.iter().map(|run| run.result[0])), [8, 32, 64]);
}

#[test]
fn shared_atomics_return_distinct_old_values() {
    let source = "shared uint counters[3], seen[3];
    uint f() {
        if (i % 64 < 3) counters[i % 64] = seen[i % 64] = 0;
        barrier();
        atomicOr(seen[i % 64 % 3], 1u << atomicAdd(counters[i % 64 % 3], 1));
        barrier();
        return seen[i % 3];
    }";
    check(source, |i| (1 << if i % 3 == 0 { 22 } else { 21 }) - 1);
}

#[test]
fn atomics_all_arrive_whether_or_not_their_results_are_used() {
    let gpu = Gpu::open();
    let shader = |call: &str| {
        glsl(&format!(
            "layout(local_size_x = 100) in;
            layout(binding = 0) buffer Bins {{ uint bins[]; }};
            layout(binding = 1) buffer Olds {{ uint olds[]; }};
            void main() {{ uint i = gl_GlobalInvocationID.x; {call} atomicAdd(bins[i % 10], i % 10); }}"
        ))
    };
    let (bins, olds) = (gpu.buffer(40), gpu.buffer(4 * 200_000));
    for call in ["", "olds[i] ="] {
        gpu.compute(&shader(call), bindings![&bins, &olds], [2000, 1, 1]);
    }
    assert_eq!(bins.read::<u32>(), Vec::from_iter((0..10).map(|bin| 40_000 * bin)));
    let mut ones: Vec<u32> = olds.read::<u32>().into_iter().skip(1).step_by(10).collect();
    ones.sort_unstable();
    assert_eq!(ones, Vec::from_iter(20_000..40_000));
}

#[test]
fn filtering_gives_the_same_whether_or_not_the_sampler_is_known_in_advance() {
    use vk::SamplerAddressMode as Mode;
    let gpu = Gpu::open();
    // An index that is not a constant keeps the descriptor from being compiled in.
    let shader = glsl(
        "layout(local_size_x = 64) in;
        layout(binding = 0) uniform sampler2D pictures[1];
        layout(binding = 1) buffer Result { vec4 result[][2]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            vec2 at = vec2(i % 16, i / 16) * 0.1873 - 0.9;
            result[i][0] = textureLodOffset(pictures[0], at, 0, ivec2(1, -2));
            result[i][1] = textureLodOffset(pictures[gl_NumWorkGroups.y - 1], at, 0, ivec2(1, -2));
            result[256 + i][0] = textureGather(pictures[0], at, 1);
            result[256 + i][1] = textureGather(pictures[gl_NumWorkGroups.y - 1], at, 1);
        }",
    );
    let formats = [(Format::R8G8B8A8_UNORM, 4), (Format::R8G8_SNORM, 2), (Format::R5G6B5_UNORM_PACK16, 2)];
    for ((format, bytes), width) in formats.into_iter().zip([5, 1, 2]) {
        let image = gpu.image(image_2d(format, width, 3).usage(vk::ImageUsageFlags::from_raw(0b111)));
        gpu.write_image(&image, 0, &random_bytes(1, (3 * width * bytes) as usize));
        for filter in [vk::Filter::NEAREST, vk::Filter::LINEAR] {
            for mode in [Mode::REPEAT, Mode::CLAMP_TO_EDGE, Mode::CLAMP_TO_BORDER] {
                let result = gpu.buffer(32 * 512);
                gpu.compute(
                    &shader,
                    bindings![Binding::sampled(&image, gpu.sampler(filter, mode)), &result],
                    [4, 1, 1],
                );
                for [inline, general] in result.read::<[[f32; 4]; 2]>() {
                    let is_close = inline.iter().zip(general).all(|(a, b)| (a - b).abs() < 1e-5);
                    assert!(is_close, "{format:?} {filter:?} {mode:?}: {inline:?} and {general:?}");
                }
            }
        }
    }
}

#[test]
fn address_arithmetic_may_lead_into_another_allocation() {
    let gpu = Gpu::open();
    let shader = glsl(
        "#extension GL_EXT_buffer_reference : require
        layout(local_size_x = 64) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
        layout(binding = 0) buffer Arguments { uint64_t base; int steps[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            Word(base + int64_t(steps[i % 2]) * 64 + i * 4).value += i;
        }",
    );
    let buffers = [(); 2].map(|()| gpu.buffer_from(&[7u32; 64]));
    let [base, other] = buffers.each_ref().map(|buffer| buffer.address);
    let step = i32::try_from(other.wrapping_sub(base) as i64 / 64).unwrap();
    gpu.compute(&shader, bindings![&gpu.buffer_from(&[base, (step as u64) << 32])], [1; 3]);
    for (parity, buffer) in (0..).zip(buffers) {
        assert_eq!(
            buffer.read::<u32>(),
            Vec::from_iter((0..64).map(|i| if i % 2 == parity { 7 + i } else { 7 }))
        );
    }
}

#[test]
fn a_scaled_64_bit_index_reaches_its_own_allocation_or_none() {
    let gpu = Gpu::open();
    let shader = glsl(
        "#extension GL_EXT_buffer_reference : require
        layout(local_size_x = 64) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
        layout(binding = 0) buffer Arguments { uint64_t base; uint64_t rows[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            Word(base + 4 * (rows[i % 2] * 64 + i)).value = i;
        }",
    );
    let buffer = gpu.buffer_from(&[7u32; 128]);
    // The second row is the first but for bits that 32 would lose.
    gpu.compute(&shader, bindings![&gpu.buffer_from(&[buffer.address, 1, 1 + (1 << 54)])], [1; 3]);
    gpu.instance.forgive("out-of-bounds");
    let expected = (0..128).map(|i| if i >= 64 && i % 2 == 0 { i - 64 } else { 7 });
    assert_eq!(buffer.read::<u32>(), Vec::from_iter(expected));
}

#[test]
fn newer_than_the_layer_a_shader_indexes_the_descriptor_heap_itself() {
    let gpu = Gpu::open();
    let buffers = [0, 100, 200].map(|first| gpu.buffer_from(&Vec::from_iter(first..first + 64u32)));
    let bound = gpu.bound(Model::Heap, bindings![&buffers[0], &buffers[1], &buffers[2]]);
    let heaps: vk::PhysicalDeviceDescriptorHeapPropertiesEXT = gpu.instance.properties();
    let shader = glsl(&format!(
        "#extension GL_EXT_descriptor_heap : require
        layout(local_size_x = 64) in;
        layout(descriptor_heap) buffer Words {{ uint words[]; }} heap[];
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            heap[0].words[i] = heap[nonuniformEXT((1 + i % 2) * {})].words[i];
        }}",
        bound.offset(1) / heaps.buffer_descriptor_size
    ));
    let kernel = Kernel { pipeline: gpu.try_pipeline(&shader, &bound, Default::default()).unwrap(), bound };
    gpu.run(|cmd| kernel.dispatch(&gpu, cmd, [1; 3]));
    assert_eq!(buffers[0].read::<u32>(), Vec::from_iter((0..64).map(|i| 100 + i % 2 * 100 + i)));
}

#[test]
fn cosh_overflows_where_the_exponential_does() {
    check("uint f() { return uint(isinf(cosh(float(i)))); }", |i| u32::from(i > 88));
}

#[test]
fn newer_than_the_layer_pointers_into_shared_memory_ignore_a_stride_outside_blocks() {
    let gpu = Gpu::open();
    let shader = assemble(
        "OpCapability Shader OpCapability VariablePointers OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" %pair %result OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %shared_word ArrayStride 8 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpDecorate %result DescriptorSet 0 OpDecorate %result Binding 0
        %void = OpTypeVoid %procedure = OpTypeFunction %void %word = OpTypeInt 32 0
        %0 = OpConstant %word 0 %1 = OpConstant %word 1 %2 = OpConstant %word 2
        %words = OpTypeArray %word %2 %contents = OpConstantComposite %words %1 %2 %block = OpTypeStruct %word
        %shared_words = OpTypePointer Workgroup %words %shared_word = OpTypePointer Workgroup %word
        %stored_block = OpTypePointer StorageBuffer %block %stored_word = OpTypePointer StorageBuffer %word
        %pair = OpVariable %shared_words Workgroup %result = OpVariable %stored_block StorageBuffer
        %main = OpFunction %void None %procedure %entry = OpLabel OpStore %pair %contents
        %first = OpAccessChain %shared_word %pair %0 %second = OpPtrAccessChain %shared_word %first %1
        %value = OpLoad %word %second %target = OpAccessChain %stored_word %result %0 OpStore %target %value
        OpReturn OpFunctionEnd",
    );
    let result = gpu.buffer(4);
    gpu.compute(&shader, bindings![&result], [1; 3]);
    assert_eq!(result.read::<u32>(), [2]);
}

#[test]
fn newer_than_the_layer_untyped_pointers_differ_in_bytes_and_shared_blocks_overlap_only_if_aliased() {
    let gpu = Gpu::open();
    let aliased = "OpDecorate %first Aliased OpDecorate %second Aliased";
    for (decorations, expected) in [("", [1, 4]), (aliased, [2, 4])] {
        let shader = assemble(&format!(
            "OpCapability Shader OpCapability VariablePointers OpCapability UntypedPointersKHR
            OpCapability WorkgroupMemoryExplicitLayoutKHR OpExtension \"SPV_KHR_untyped_pointers\"
            OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\" OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" %first %second %result OpExecutionMode %main LocalSize 1 1 1
            OpDecorate %words ArrayStride 4 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
            OpDecorate %result DescriptorSet 0 OpDecorate %result Binding 0 {decorations}
            %void = OpTypeVoid %procedure = OpTypeFunction %void %word = OpTypeInt 32 0
            %0 = OpConstant %word 0 %1 = OpConstant %word 1 %2 = OpConstant %word 2
            %words = OpTypeArray %word %2 %block = OpTypeStruct %words
            %shared = OpTypeUntypedPointerKHR Workgroup %stored = OpTypeUntypedPointerKHR StorageBuffer
            %first = OpUntypedVariableKHR %shared Workgroup %block
            %second = OpUntypedVariableKHR %shared Workgroup %block
            %result = OpUntypedVariableKHR %stored StorageBuffer %block
            %main = OpFunction %void None %procedure %entry = OpLabel
            OpStore %first %1 OpStore %second %2 %value = OpLoad %word %first
            %low = OpUntypedAccessChainKHR %stored %block %result %0 %0
            %high = OpUntypedAccessChainKHR %stored %block %result %0 %1
            %distance = OpPtrDiff %word %high %low OpStore %low %value OpStore %high %distance
            OpReturn OpFunctionEnd"
        ));
        let result = gpu.buffer(8);
        gpu.compute(&shader, bindings![&result], [1; 3]);
        assert_eq!(result.read::<u32>(), expected);
    }
}

#[test]
fn a_shader_of_twenty_thousand_statements_runs() {
    let steps: String =
        (0..20_000).map(|k| format!("x = x % 3 == {} ? x * 5 + {k}u : x ^ (x >> 3);\n", k % 3)).collect();
    let gpu = Gpu::open();
    let result = gpu.buffer(4 * 64);
    gpu.compute(
        &glsl(&format!("{PRELUDE} void main() {{ uint x = i; {steps} result[i] = x; }}")),
        bindings![&result],
        [1; 3],
    );
    let step = |x: u32, k| if x % 3 == k % 3 { x.wrapping_mul(5).wrapping_add(k) } else { x ^ x >> 3 };
    assert_eq!(result.read::<u32>(), Vec::from_iter(iota(64).into_iter().map(|i| (0..20_000).fold(i, step))));
}

#[test]
fn doubles_saturate_when_converted_to_32_bit_integers() {
    let value = |i: u32| (f64::from(i) - 96.0) * 50_000_000.25;
    let source = |ty| format!("uint f() {{ return uint({ty}((double(i) - 96.0lf) * 50000000.25lf)); }}");
    check(&source("int"), |i| value(i) as i32 as u32);
    check(&source("uint"), |i| value(i) as u32);
}

#[test]
fn a_case_that_is_fallen_into_gives_each_invocation_its_own_values() {
    check("uint f() { uint a = 1; switch (i % 4) { case 0: a = 10; default: a += 100; } return a; }", |i| {
        if i % 4 == 0 { 110 } else { 101 }
    });
    let source = "uint f() {
        uint a = i;
        for (uint k = 0; k < 2 + i % 2; k++) {
            switch ((i + k) % 7) {
                case 5: a *= 3; if (i % 3 == 0) break;
                default: a += 7; if (i % 5 == 0) continue;
                case 1: case 2: while (a % 4 != 0) a++;
                case 3: a ^= 64; break;
                case 4: if (k == 1) return a;
            }
            a += 1000;
        }
        return a;
    }";
    check(source, |i| {
        let mut a = i;
        for k in 0..2 + i % 2 {
            let case = (i + k) % 7;
            if case == 4 && k == 1 {
                return a;
            }
            a *= if case == 5 { 3 } else { 1 };
            let goes_on = case != 4 && (case != 5 || i % 3 != 0);
            if goes_on && !matches!(case, 1..=3) {
                a += 7;
                if i % 5 == 0 {
                    continue;
                }
            }
            if goes_on {
                a = if case == 3 { a } else { a.next_multiple_of(4) } ^ 64;
            }
            a += 1000;
        }
        a
    });
}

#[test]
fn a_long_chain_of_cases_that_fall_through_is_within_the_limits() {
    let cases: String = (0..2000).map(|case| format!("case {case}: a = a * 3 + {case};\n")).collect();
    let source = format!("uint f() {{ uint a = 0; switch (11 * i) {{ {cases} }} return a; }}");
    check(&source, |i| (11 * i..2000).fold(0u32, |a, case| a.wrapping_mul(3).wrapping_add(case)));
}

/// What `statements` make of `x`, for each input.
fn evaluate(statements: &str, inputs: &[f32]) -> Vec<f32> {
    let gpu = Gpu::open();
    let values = gpu.buffer_from(inputs);
    let shader = glsl(&format!(
        "layout(binding = 0) buffer Values {{ float values[]; }};
        void main() {{ float x = values[gl_WorkGroupID.x]; {statements} values[gl_WorkGroupID.x] = x; }}"
    ));
    gpu.compute(&shader, bindings![&values], [inputs.len() as u32, 1, 1]);
    values.read()
}

#[test]
fn exp_takes_a_precise_product_as_it_was_rounded() {
    let inputs = Vec::from_iter((0..20_000).map(|step| 64.79503 + step as f32 * 1e-3));
    for (x, got) in inputs.iter().zip(evaluate("precise float p = x * 0.6949; x = exp(p);", &inputs)) {
        let product = f64::from(x * 0.6949);
        let unit = f64::from(got.next_up() - got);
        assert!((f64::from(got) - product.exp()).abs() <= (3.0 + 2.0 * product) * unit, "at {x}");
    }
}

#[test]
fn the_difference_of_equal_products_is_zero() {
    let inputs = Vec::from_iter((1..100).map(|step| step as f32 / 7.0));
    assert_eq!(evaluate("x = x * 0.37 - abs(x) * 0.37;", &inputs), [0.0; 99]);
}

#[test]
fn sines_and_cosines_are_accurate_at_any_angle() {
    let magnitudes = (0..1270).map(|step| 2f32.powf(step as f32 / 10.0)).chain([2e7, f32::MAX]);
    let inputs = Vec::from_iter(magnitudes.flat_map(|x| [x, -x]));
    // Not every C library is accurate at large angles.
    for (name, function) in [("sin", libm::sin as fn(f64) -> f64), ("cos", libm::cos)] {
        for (&x, got) in inputs.iter().zip(evaluate(&format!("x = {name}(x);"), &inputs)) {
            assert!((f64::from(got) - function(x.into())).abs() < 3e-7, "{name}({x}) gives {got}");
        }
        assert!(evaluate(&format!("x = {name}(x);"), &[f32::INFINITY])[0].is_nan());
    }
}
